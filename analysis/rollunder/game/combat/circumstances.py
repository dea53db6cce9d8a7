"""The options of a fight."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rollunder import limits, parsing
from rollunder.game.rolls.tables import situations_named
from rollunder.game.rules.rules import Rules
from rollunder.options import SideName, Targeting


@dataclass(frozen=True)
class Edge:
    """What the user gave one side."""

    modifier: int = 0
    situations: tuple[str, ...] = ()
    bonus_dice: int = 0


@dataclass(frozen=True)
class Circumstances:
    charge: SideName | None = None
    ambush: SideName | None = None
    volleys: int = 0
    targeting: Targeting | None = None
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

        return Circumstances(
            options.get("charge"),
            options.get("ambush"),
            parsing.whole(options.get("volleys") or 0, "number of volleys", 0, limits.ROUNDS - 1),
            options.get("targeting"),
            options.get("variant"),
            (edge("a"), edge("b")),
        )
