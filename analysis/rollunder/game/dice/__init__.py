"""Dice: `notation` parses them, `distribution` gives exact chances, and `throw` rolls them."""
