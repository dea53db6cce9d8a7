"""The options of a fight."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from rollunder import limits, parsing
from rollunder.errors import RollunderError, choose, quoted
from rollunder.game.rolls.tables import situations_named
from rollunder.game.rules.rules import Rules
from rollunder.options import SideName


@dataclass(frozen=True)
class Edge:
    """What the user gave one side's rolls."""

    modifier: int = 0
    situations: tuple[str, ...] = ()
    bonus_dice: int = 0


class Retreat(NamedTuple):
    """A side runs once so many of it are out, or so large a share. The other of the two is 0."""

    out: int = 0
    share: Fraction = Fraction(0)


@dataclass(frozen=True)
class Circumstances:
    """Each pair is by side."""

    charge: SideName | None = None
    ambush: SideName | None = None
    volleys: int | None = None  # None leaves it to the game
    targeting: tuple[str, str] = ("random", "random")
    retreat: tuple[Retreat | None, Retreat | None] = (None, None)
    variant: str | None = None
    edges: tuple[Edge, Edge] = (Edge(), Edge())

    @staticmethod
    def read(rules: Rules, options: Mapping[str, Any]) -> "Circumstances":
        """From the keys of `FightOptions`, of which any may be missing. Other keys are not read."""

        def edge(side: str) -> Edge:
            plus, minus, dice = (
                parsing.whole(options.get(f"{name}_{side}") or 0, name.replace("_", " "))
                for name in ("modifier", "difficulty", "bonus_dice")
            )
            named = situations_named(rules, parsing.names(options.get(f"situations_{side}")))
            return Edge(plus - minus, tuple(named), dice)

        def way(key: str, otherwise: str) -> str:
            typed = options.get(key)
            return choose("targeting", typed, rules.ways_of_targeting) if typed else otherwise

        volleys, for_both = options.get("volleys"), way("targeting", "random")
        if volleys is not None:
            volleys = parsing.whole(volleys, "number of volleys", 0, limits.ROUNDS - 1)
        return Circumstances(
            options.get("charge"),
            options.get("ambush"),
            volleys,
            (way("targeting_a", for_both), way("targeting_b", for_both)),
            (_retreat(options.get("retreat_a")), _retreat(options.get("retreat_b"))),
            options.get("variant"),
            (edge("a"), edge("b")),
        )


def _retreat(typed: object) -> Retreat | None:
    if typed is None:
        return None
    text = str(typed).strip()
    if text.removesuffix(".0").isdecimal():
        return Retreat(parsing.whole(text, "number for a retreat", 1, limits.COMBATANTS))
    if not text.endswith("%") or not (share := parsing.share(text, "share for a retreat")):
        raise RollunderError(
            f"{quoted(typed)} is no point at which to retreat. Give how many are out, as 2, "
            "or a share of the side above 0, as 50%."
        )
    # As a fraction of whole numbers, so that half of four is exactly two.
    return Retreat(share=Fraction(share).limit_denominator(10**6))
