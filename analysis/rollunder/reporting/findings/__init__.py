"""Plain sentences, computed from the numbers, so that they change when the rules do."""
