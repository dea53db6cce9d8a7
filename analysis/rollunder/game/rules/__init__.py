"""Rule files: their schema, layers, checks and presets.

`documents` reads TOML, `layers` lays one file over another, and the two schemas give the result
its types. `references` and `combat_references` check its names, and `rules.Rules` holds it all.
`weapons` reads attacks as stat blocks print them, with `attack_lists`, `damage` and `vocabulary`.
"""
