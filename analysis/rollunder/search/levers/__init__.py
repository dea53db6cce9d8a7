"""Levers: the things about a character that advice can change. `catalogue.py` lists them."""
