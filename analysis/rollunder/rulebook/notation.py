"""Dice notation, as virtual tabletops write it. Weapons, rosters and `dice` all parse it here."""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import NoReturn, TypeAlias

from rollunder import limits
from rollunder.errors import RollunderError, quoted
from rollunder.rulebook.syntax import check_size

_TOKEN = re.compile(
    r"\s*(?:(?P<count>\d*)d(?P<sides>\d+|%)(?:(?P<keep>k[hl]?|d[hl]?)(?P<kept>\d*))?"
    r"|(?P<number>\d+(?:\.\d+)?)|(?P<sign>[-+*/()]))",
    re.ASCII,
)
_SPELLINGS = str.maketrans(
    {"x": "*", "\N{MULTIPLICATION SIGN}": "*", "\N{MINUS SIGN}": "-", "\N{EN DASH}": "-"}
)


@dataclass(frozen=True)
class Handful:
    """Like dice thrown together, of which the highest or lowest `kept` are added up."""

    count: int
    sides: int
    kept: int
    highest: bool = True


@dataclass(frozen=True)
class Chain:
    """A first term, and then each sign and term that is applied to it in turn."""

    first: "Term"
    steps: tuple[tuple[str, "Term"], ...]


Term: TypeAlias = Fraction | Handful | Chain


@dataclass(frozen=True)
class Dice:
    text: str
    term: Term
    count: int  # dice thrown

    def __str__(self) -> str:
        return self.text


@lru_cache(maxsize=4096)
def parse_dice(text: str) -> Dice:
    """Read `2d6+3`, `D100`, `d%`, `4d6kh3` or `3d6*5`.

    >>> parse_dice("4d6kh3").term
    Handful(count=4, sides=6, kept=3, highest=True)
    """
    check_size(text, "a dice expression")
    reader = _Reader(text)
    term = reader.chain("+-")
    if reader.tokens:
        reader.refuse()
    return Dice(text.strip(), term, reader.count)


class _Reader:
    def __init__(self, text: str) -> None:
        self.text, self.count = text, 0
        plain = " ".join(text.lower().translate(_SPELLINGS).split())
        self.tokens = list(_TOKEN.finditer(plain))[::-1]
        if sum(len(token[0]) for token in self.tokens) != len(plain):
            self.refuse()

    def refuse(self) -> NoReturn:
        raise RollunderError(
            f"{quoted(self.text)} is not dice. Write them as 2d6+3, D100, 4d6kh3 or 3d6*5."
        )

    def sign(self, wanted: str) -> str:
        if self.tokens and (self.tokens[-1]["sign"] or " ") in wanted:
            return self.tokens.pop()["sign"]
        return ""

    def chain(self, signs: str) -> Term:
        def term() -> Term:
            return self.chain("*/") if signs == "+-" else self.signed()

        first, steps = term(), []
        while sign := self.sign(signs):
            steps.append((sign, term()))
        return Chain(first, tuple(steps)) if steps else first

    def signed(self) -> Term:
        sign, term = self.sign("+-"), self.single()
        return Chain(Fraction(0), (("-", term),)) if sign == "-" else term

    def single(self) -> Term:
        if self.sign("("):
            inner = self.chain("+-")
            return inner if self.sign(")") else self.refuse()
        if not self.tokens or self.tokens[-1]["sign"]:
            self.refuse()
        token = self.tokens.pop()
        if not token["number"]:
            return self.handful(token)
        number = Fraction(token["number"])
        if number > limits.VALUE or number.denominator > limits.VALUE:
            raise RollunderError(
                f"{quoted(token['number'])} is past the limit for a number in dice: "
                f"{limits.VALUE:,}, with four decimals."
            )
        return number

    def handful(self, token: re.Match[str]) -> Handful:
        count = int(token["count"] or 1)
        sides = 100 if token["sides"] == "%" else int(token["sides"])
        self.count += count
        limits.at_most(self.count, limits.DICE, "dice")
        limits.at_most(sides, limits.SIDES, "sides on a die")
        keep = token["keep"] or "k"
        kept = int(token["kept"] or 1) if token["keep"] else count
        if keep.startswith("d"):
            kept = count - kept
        if not (sides and 1 <= kept <= count):
            raise RollunderError(
                f"{quoted(token[0].strip())} cannot be rolled: a die needs a side, "
                "and from one to all of the dice must be kept."
            )
        return Handful(count, sides, kept, highest=keep not in ("kl", "dh"))
