"""Compiles many things together, and only apart where that is refused."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from rollunder.errors import RollunderError

_Item = TypeVar("_Item")
_Compiled = TypeVar("_Compiled")


def in_parts(
    items: Sequence[_Item], compile_all: Callable[[Sequence[_Item]], _Compiled]
) -> Iterator[tuple[Sequence[_Item], _Compiled]]:
    """The items in order, in as few parts as bisection finds, each with what it compiles to.

    Shared programs have wider ranges and more nodes, so they can pass a limit that no line-up
    passes alone. An error is therefore raised only once it is known to be one item's own.
    """
    try:
        compiled = compile_all(items)
    except RollunderError:
        if len(items) == 1:
            raise
    else:
        yield items, compiled
        return
    half = len(items) // 2
    yield from in_parts(items[:half], compile_all)
    yield from in_parts(items[half:], compile_all)
