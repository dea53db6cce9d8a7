"""Numbers, ranges and shares as people type them."""

import itertools
import re
from collections.abc import Iterable
from decimal import Decimal, InvalidOperation
from numbers import Real
from typing import TypeAlias

from rollunder import limits
from rollunder.errors import RollunderError, quoted

Values: TypeAlias = int | str | Iterable[int | str]
Names: TypeAlias = str | Iterable[str] | None
Sides: TypeAlias = str | Iterable[str]
Share: TypeAlias = float | str

# FIRST..LAST, or FIRST..LAST:STEP
_RANGE = re.compile(r"(.+?)\.\.(.+?)(?::(.+))?")


def _decimal(typed: object, what: str, example: str) -> Decimal:
    """A finite number, read exactly. A refusal names `what`, and shows the `example`."""
    try:
        number = Decimal(str(typed).strip().replace("\N{MINUS SIGN}", "-"))
    except InvalidOperation:
        number = Decimal("nan")
    if not number.is_finite() or abs(number.adjusted()) > 400:
        raise RollunderError(f"The {what} {quoted(typed)} is not a number. Write it as {example}.")
    return number


def whole(
    typed: object, what: str = "value", least: int = -limits.VALUE, most: int = limits.VALUE
) -> int:
    """A whole number from `least` to `most`. `what` names it in a refusal."""
    number = _decimal(typed, what, f"a whole number such as {min(max(least, 5), most)}")
    if number != number.to_integral_value():
        raise RollunderError(f"The {what} {quoted(typed)} is not a whole number.")
    if not least <= number <= most:
        raise RollunderError(
            f"The {what} {quoted(typed)} is past the limit: it must be from {least:,} to {most:,}."
        )
    return int(number)


def number(typed: object, what: str) -> float:
    """Any number, whole or not."""
    return float(_decimal(typed, what, "10 or 2.5"))


def values(typed: Values, what: str = "value") -> list[int]:
    """Whole numbers from `50`, `30..70`, `5..95:5` or a list of those, each given once.

    >>> values(["5..15:5", -20])
    [5, 10, 15, -20]
    """
    if isinstance(typed, range) and typed:
        return list(range(whole(typed[0], what), whole(typed[-1], what) + typed.step, typed.step))
    items = typed if isinstance(typed, Iterable) and not isinstance(typed, str) else [typed]
    found: dict[int, None] = {}
    for item in itertools.islice(items, limits.ROWS):
        span = _RANGE.fullmatch(item.strip()) if isinstance(item, str) else None
        if not span:
            found[whole(str(item).removesuffix("%"), what)] = None
            continue
        first, last = whole(span[1], what), whole(span[2], what)
        step = whole(span[3] or 1, "step of a range", least=1)
        direction = 1 if first <= last else -1
        found.update(dict.fromkeys(range(first, last + direction, step * direction)))
    if not found:
        raise RollunderError(f"Give at least one {what}, such as 50 or 30..70.")
    return list(found)


def trials(typed: object) -> int:
    """A count of trials, written as `2e6`, `2M` or `2_000_000`."""
    text = str(typed).strip()
    if re.fullmatch(r"\d{1,3}(,\d{3})+", text):
        text = text.replace(",", "")
    power = {"k": 3, "m": 6, "b": 9}.get(text[-1:].lower(), 0)
    number = _decimal(text[:-1] if power else text, "number of trials", "2M, 2e6 or 2_000_000")
    return whole(f"{number.scaleb(power):f}", "number of trials", 1, limits.TRIALS)


def share(typed: object, what: str) -> float:
    """A fraction from `45%` or `0.45`."""
    text = str(typed).strip()
    number = _decimal(text.removesuffix("%"), what, "45% or 0.45")
    if text.endswith("%"):
        number /= 100
    if not 0 <= number <= 1:
        raise RollunderError(
            f"The {what} {quoted(typed)} is not from 0% to 100%. Write it as 45% or 0.45."
        )
    return float(number)


def band(typed: str | Iterable[float | str]) -> tuple[float, float]:
    """The two ends of `45%..55%`."""
    ends: list[float | str] = []
    if isinstance(typed, str):
        ends += typed.split("..")
        if typed.strip().endswith("%"):
            ends = [f"{str(end).strip().removesuffix('%')}%" for end in ends]
    elif not isinstance(typed, Real):
        ends += typed
    shares = [share(end, "end of the band") for end in ends]
    if len(shares) != 2 or shares[0] > shares[1]:
        raise RollunderError(f"The band {quoted(typed)} must run from low to high, as 45%..55%.")
    return shares[0], shares[1]


def entries(typed: Names) -> list[str]:
    """Names that may also be joined by commas, as `WS,T`."""
    return [entry.strip() for text in names(typed) for entry in text.split(",") if entry.strip()]


def names(typed: Names) -> list[str]:
    """One name or several, as a list."""
    if typed is None:
        return []
    if isinstance(typed, str) or not isinstance(typed, Iterable):
        return [str(typed)]
    return [str(name) for name in typed]
