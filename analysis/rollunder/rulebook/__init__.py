"""Rule files, their formulas and dice notation."""
