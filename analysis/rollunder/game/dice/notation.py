"""Dice notation, as virtual tabletops write it. Weapons, rosters and formulas all parse it here."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import NoReturn, TypeAlias

from rollunder import limits
from rollunder.errors import RollunderError, quoted
from rollunder.game.dice.pool import DicePool

_FACES = r"(?:[<>]?=|[<>])?\d+"
# An x before a number, a bracket or a die multiplies, and != is a formula's "not equal".
_EXPLODE = r"(?:!o|!!?)(?!=(?!=))|xo|x(?!\s*(?:[(\d]|[dw][\d%]))"
_MODIFIER = re.compile(
    rf"(?P<again>{_EXPLODE}|r[ro]?)(?P<faces>{_FACES})?|min?(?P<minimum>\d+)"
    r"|(?P<keep>[kd][hl]?)(?P<kept>\d*)"
)
# The pattern of one pool, such as 4d6ro1kh3, for finding dice in other text. Ignore case.
POOL = (
    r"(?P<count>\d*)[dw](?P<sides>\d+|%)"
    rf"(?P<modifiers>(?:(?:{_EXPLODE}|r[ro]?)(?:{_FACES})?|min?\d+|[kd][hl]?\d*){{0,4}})"
)
_TOKEN = re.compile(rf"\s*(?:{POOL}|(?P<number>\d+(?:\.\d+)?)|(?P<sign>[-+*/()x]))", re.ASCII)
# D66 is two D6 read as tens and units, as D100 is two D10.
_DIGIT_DIE = re.compile(r"([468])\1\1?")
_SPELLINGS = str.maketrans(
    {"\N{MULTIPLICATION SIGN}": "*", "\N{MINUS SIGN}": "-", "\N{EN DASH}": "-"}
)


@dataclass(frozen=True)
class Chain:
    """A first term, and then each sign and term that is applied to it in turn."""

    first: "Term"
    steps: tuple[tuple[str, "Term"], ...]


Term: TypeAlias = Fraction | DicePool | Chain


@dataclass(frozen=True)
class Dice:
    """A parsed dice expression. `term` is its syntax tree."""

    text: str
    term: Term
    count: int  # dice thrown
    doubt: str = ""  # why it must not be rolled, if the text has two meanings

    def __str__(self) -> str:
        return self.text

    @property
    def tails(self) -> list[str]:
        """A note on what a table of these dice leaves off, if it leaves off anything."""
        stops = [f"{pool.most:,}" for pool in _pools(self.term) if pool.endless]
        if not stops:
            return []
        return [
            f"{self} has no highest total, so its exploding dice are stopped at "
            f"{' and at '.join(stops)}. A higher roll counts as that, and "
            f"{'each' if stops[1:] else 'it'} has a chance of less than 1 in a trillion."
        ]

    def unexploded(self) -> "Dice":
        """The same dice, but none of them explodes."""
        return replace(self, term=_unexploded(self.term))


def _pools(term: Term) -> Iterator[DicePool]:
    if isinstance(term, DicePool):
        yield term
    elif isinstance(term, Chain):
        for part in (term.first, *(other for _, other in term.steps)):
            yield from _pools(part)


def _unexploded(term: Term) -> Term:
    if isinstance(term, Chain):
        steps = tuple((sign, _unexploded(other)) for sign, other in term.steps)
        return Chain(_unexploded(term.first), steps)
    return term.unexploded() if isinstance(term, DicePool) else term


@lru_cache(maxsize=4096)
def parse_dice(text: str, doubtful: bool = False) -> Dice:
    """Read `2d6+3`, `D100`, `d%`, `2W6`, `4d6kh3`, `1d10!`, `2d6ro1`, `2d6min2` or `3d6*5`.

    With `doubtful`, text with two meanings is refused only when it is rolled.

    >>> parse_dice("4d6kh3").term == DicePool(count=4, sides=6, kept=3)
    True
    """
    limits.expression(text, "a dice expression")
    if doubt := _two_meanings(" ".join(text.lower().split())):
        doubt = f"{quoted(text)} has two meanings. {doubt}"
        if not doubtful:
            raise RollunderError(doubt)
    parser = _Parser(text)
    term = parser.sum()
    if parser.tokens:
        parser.refuse()
    return Dice(text.strip(), term, parser.count, doubt)


def _two_meanings(text: str) -> str:
    """Where players use arithmetic's signs for something else: both readings, and what to write."""
    # 3d6x5 is a product, but an x with the die's top face or 1 may not be.
    for die in re.finditer(rf"{POOL}(?:x(?P<factor>\d+)(?![\w.]))?", text, re.ASCII):
        if (factor := die["factor"]) in (die["sides"].replace("%", "100"), "1"):
            return (
                f"On Foundry the x makes a {factor} explode: for that, write x={factor}. "
                f"To multiply, write *{factor}."
            )
    if re.search(r"/\s*\d*[dw][\d%]|^0\s*/\s*\d", text):
        return (
            "A slash can divide, or part two rolls, such as the Sanity lost on a pass and on a "
            "fail. Give one of the rolls, or to divide put the divisor in brackets, as 1d6/(1d4)."
        )
    span = re.fullmatch(r"(\d+) ?[-\N{EN DASH}] ?(\d+)", text)
    if span and int(span[1]) < int(span[2]):
        return "It can be a subtraction, or a range. Write a range as its dice, as 2d6 for 2-12."
    return ""


class _Parser:
    """A recursive-descent parser, with a method for each rule of this grammar:

        sum     = product {("+" | "-") product}
        product = signed {("*" | "x" | "/") signed}
        signed  = ["+" | "-"] single
        single  = "(" sum ")" | number | pool of dice

    `tokens` is in reverse, so that the next one is the last.
    """

    def __init__(self, text: str) -> None:
        self.text, self.count = text, 0
        plain = " ".join(text.lower().translate(_SPELLINGS).split())
        self.tokens = list(_TOKEN.finditer(plain))[::-1]
        if sum(len(token[0]) for token in self.tokens) != len(plain):
            self.refuse()

    def refuse(self) -> NoReturn:
        raise RollunderError(
            f"{quoted(self.text)} is not dice. Write them as 2d6+3, D100, 4d6kh3, 3d6*5, "
            "1d10! (exploding), 2d6ro1 (reroll once) or 2d6min2."
        )

    def sign(self, wanted: str) -> str:
        """Take the next token if it is one of the signs `wanted`, and return it. Otherwise ""."""
        if self.tokens and (self.tokens[-1]["sign"] or " ") in wanted:
            return self.tokens.pop()["sign"].replace("x", "*")
        return ""

    def sum(self) -> Term:
        return self.chain("+-", self.product)

    def product(self) -> Term:
        return self.chain("*x/", self.signed)

    def chain(self, signs: str, operand: Callable[[], Term]) -> Term:
        """One or more operands, with any of `signs` between them."""
        first, steps = operand(), []
        while sign := self.sign(signs):
            steps.append((sign, operand()))
        return Chain(first, tuple(steps)) if steps else first

    def signed(self) -> Term:
        sign, term = self.sign("+-"), self.single()
        return Chain(Fraction(0), (("-", term),)) if sign == "-" else term

    def single(self) -> Term:
        if self.sign("("):
            inner = self.sum()
            return inner if self.sign(")") else self.refuse()
        if not self.tokens or self.tokens[-1]["sign"]:
            self.refuse()
        token = self.tokens.pop()
        if not token["number"]:
            count, is_digits = int(token["count"] or 1), _DIGIT_DIE.fullmatch(token["sides"])
            self.count += count * (len(token["sides"]) if is_digits else 1)
            limits.at_most(self.count, limits.DICE, "dice")
            return self.digits(token, count) if is_digits else self.pool(token, count)
        number = Fraction(token["number"])
        if number > limits.VALUE or number.denominator > limits.VALUE:
            raise RollunderError(
                f"{quoted(token['number'])} is past the limit for a number in dice: "
                f"{limits.VALUE:,}, with four decimals."
            )
        return number

    def digits(self, token: re.Match[str], count: int) -> Term:
        """A die such as D66, as the sum 10 * D6 + D6."""
        sides, places = int(token["sides"][0]), len(token["sides"])
        if token["modifiers"] or not count:
            self.refuse()
        digit = DicePool(count, sides, count)
        return Chain(digit, (("*", Fraction(10)), ("+", digit)) * (places - 1))

    def pool(self, token: re.Match[str], count: int) -> DicePool:
        sides = 100 if token["sides"] == "%" else int(token["sides"])
        limits.at_most(sides, limits.SIDES, "sides on a die")
        if not (sides and count):
            self.impossible("it needs a die, and a die needs a side")
        pool, modifiers = DicePool(count, sides, count), [*_MODIFIER.finditer(token["modifiers"])]
        for modifier in modifiers:
            pool = self.modified(pool, modifier)
        self.check_together(modifiers)
        if pool.endless and pool.explosions > limits.DICE:
            self.impossible(f"its explosions could add more than the limit of {limits.DICE:,} dice")
        return pool

    def impossible(self, why: str) -> NoReturn:
        raise RollunderError(f"{quoted(self.text)} cannot be rolled: {why}.")

    def unclear(self, meanings: str) -> NoReturn:
        raise RollunderError(f"{quoted(self.text)} has two meanings. {meanings}")

    def modified(self, pool: DicePool, modifier: re.Match[str]) -> DicePool:
        """`pool` with one modifier applied: keep or drop, a minimum, a reroll or an explosion."""
        if keep := modifier["keep"]:
            named = int(modifier["kept"] or 1)
            kept = pool.count - named if keep.startswith("d") else named
            if not 1 <= kept <= pool.count:
                self.impossible("from one to all of the dice must be kept")
            return replace(pool, kept=kept, highest=keep not in ("kl", "dh"))
        if modifier["minimum"]:
            if int(modifier["minimum"]) > pool.sides:
                self.impossible(f"a D{pool.sides} has no face as high as that minimum")
            return replace(pool, minimum=max(int(modifier["minimum"]), 1))
        faces = self.faces(modifier["again"], modifier["faces"] or "", pool.sides)
        pool = replace(pool, once=modifier["again"].endswith("o"))
        if _kind(modifier) == "r":
            return replace(pool, rerolls=faces)
        return replace(pool, explodes=faces)

    def faces(self, again: str, written: str, sides: int) -> range:
        """The faces on which a die rolls again.

        `again` is the modifier: Roll20 writes !, r and ro, and Foundry x, r and rr. `written` is
        what follows it, such as "<=2", "6" or nothing.
        """
        sign = written.rstrip("0123456789")
        face = int(written.removeprefix(sign) or (1 if again.startswith("r") else sides))
        strict = sign in ("<", ">")
        least = 1 if "<" in sign else max(face + 1 if strict else face, 1)
        most = sides if ">" in sign else min(face - 1 if strict else face, sides)
        faces = range(least, most + 1)
        if len(faces) == sides and not again.endswith("o"):
            self.impossible("every face rolls again, so it would never stop")

        # Refuse what the tabletops read differently, and offer a spelling for each reading.
        inclusive = f"{sign}={face}"
        exclusive = f"{sign}={max(face - 1, 0) if sign == '<' else face + 1}"
        if again == "r" and strict:
            self.unclear(
                f"Roll20 rerolls for as long as it comes up, the {face} too: for that, write "
                f"rr{inclusive}. Foundry rerolls once, and not the {face}: write ro{exclusive}."
            )
        if again == "r":
            self.unclear(
                f"Roll20 rerolls for as long as it comes up: for that, write rr{written}. "
                f"Foundry rerolls once: write ro{written}."
            )
        if strict and again not in ("x", "xo", "rr"):
            self.unclear(
                f"Roll20's {written} includes the {face}: for that, write {again}{inclusive}. "
                f"Other dice rollers leave it out: write {again}{exclusive}."
            )
        if not faces:
            self.impossible(f"no face of a D{sides} is {written}")
        return faces

    def check_together(self, modifiers: list[re.Match[str]]) -> None:
        """Tabletops apply modifiers in different orders, so take only what they agree on."""
        kinds = "".join(map(_kind, modifiers))
        if len(set(kinds)) < len(kinds):
            self.impossible("it has two modifiers of one kind. For several faces, write as rr<=2")
        if "!" in kinds and {"r", "m"} & {*kinds}:
            self.unclear(
                "A reroll or a minimum can apply to the first dice alone, or also to those that "
                "explosions add. Write the dice with only one of the two modifiers."
            )
        if "!" in kinds and "k" in kinds and not any(m["again"] == "!!" for m in modifiers):
            self.unclear(
                "An explosion can be a new die to keep or drop, which rollunder cannot roll, or "
                "can add to the die that exploded: for that, write !!, as in 5d10!!kh3."
            )
        if not re.fullmatch("r?m?!?k?", kinds):
            self.unclear(
                "Modifiers can apply in the order written, or in a fixed order. Write a reroll or "
                "an explosion first, then a minimum, then what to keep, as in 4d6ro1kh3."
            )


def _kind(modifier: re.Match[str]) -> str:
    """One letter: r for a reroll, m for a minimum, ! for an explosion, k for keep or drop."""
    return modifier[0][0].replace("x", "!").replace("d", "k")


def has_dice(text: str) -> bool:
    """Whether there is a die anywhere in some text."""
    return bool(re.search(r"(?<![a-z])d[\d%]|\dw\d", text, re.IGNORECASE))
