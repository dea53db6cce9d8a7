"""Random streams, blocks, workers and intervals. Nothing here knows a game."""
