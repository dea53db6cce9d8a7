"""--vary: asks any command at each value of one or two keys. `asking.py` is the place to start."""
