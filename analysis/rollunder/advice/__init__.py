"""What to change: searches and comparisons built on the questions."""
