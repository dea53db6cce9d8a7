"""One fight engine and the exact duel, both driven by the rule file."""
