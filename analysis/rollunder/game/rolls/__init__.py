"""The mathematics of tests, opposed tests and extended tests: arrays in, arrays out.

A *face* is an index from 0 to 99, and its *roll* is the number that the game reads there, which
may start from 1. `tables.py` works out what each face means, and the other files add faces up.
"""
