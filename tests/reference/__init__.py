"""The games' rules read a second time, slowly and plainly, for the tests to compare with.

The toolkit's simulators and exact forms share their tables, so their agreement says little about
the rules. Nothing in this package imports rollunder or reads its rule files.
"""
