"""A chart for each question, in one style."""
