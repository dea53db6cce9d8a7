"""A notebook's first cell of plain numbers and names, which is filled in for each study."""

import ast
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

# A notebook or one of its cells, as JSON with each source in one string.
Node: TypeAlias = dict[str, Any]


def assignments(cell: Node) -> dict[str, ast.expr]:
    """What a cell tagged "parameters" sets. Empty unless each line sets one name to a literal."""
    source = cell["source"]
    # IPython ends a line at more characters than Python does, so those could hide a command.
    plain = source.replace("\n", "").isprintable()
    if not (plain and "parameters" in cell["metadata"].get("tags", ())):
        return {}
    found = {}
    try:
        for line in ast.parse(source).body:
            match line:
                case ast.Assign([ast.Name(name)], value) if line.lineno == line.end_lineno:
                    ast.literal_eval(value)
                    found[name] = value
                case _:
                    return {}
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return {}
    return found


def fill(notebook: Node, suggested: Callable[[str], object], ours: bool = False) -> None:
    """Give each parameter what is `suggested` for its name, unless the user has changed it.

    A cell remembers what was filled in. In a notebook of `ours`, nothing is the user's yet.
    """
    for cell in notebook["cells"]:
        filled = cell["metadata"].get("rollunder", {}).get("filled", {})
        lines = cell["source"].encode().split(b"\n")
        for name, old in _untouched(cell, filled, ours):
            try:
                filled[name] = suggested(name)
            except KeyError:
                continue
            line, new = lines[old.lineno - 1], repr(filled[name]).encode()
            lines[old.lineno - 1] = line[: old.col_offset] + new + line[old.end_col_offset :]
        if filled:
            cell["source"] = b"\n".join(lines).decode()
            cell["metadata"]["rollunder"] = {"filled": filled}


def mark_as_filled(cell: Node) -> None:
    """Record a cell's values as ours, so that `fill` replaces them."""
    if values := assignments(cell):
        filled = {name: ast.literal_eval(value) for name, value in values.items()}
        cell["metadata"]["rollunder"] = {"filled": filled}


def _untouched(cell: Node, filled: Node, ours: bool) -> Iterator[tuple[str, ast.expr]]:
    """The parameters that still hold what was last filled in, or all of them if `ours`."""
    # From the end, so that a new value does not move another on the same line.
    for name, value in reversed(assignments(cell).items()):
        if ours or (name in filled and filled[name] == ast.literal_eval(value)):
            yield name, value
