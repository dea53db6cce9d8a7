"""Compiles the steps of a rule file, for given fighters, into programs that hold only numbers."""
