"""A fight whose side A is about to be changed: what `worth`, `tune` and `spend` start from."""

from collections.abc import Callable, Iterable

from rollunder import parsing
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.compiler import Compiler, Side
from rollunder.game.combat.model import Fight
from rollunder.game.roster.characters import Character, Roster, side_label
from rollunder.search.evaluate import is_quick
from rollunder.search.levers import WEAPON, Levers
from rollunder.words import listed

ATTACKS_LEFT_OUT = (
    "Attacks are left out, since another number of them has no exact answer. "
    "--method simulate includes them."
)


class MatchUp:
    def __init__(
        self,
        roster: Roster,
        a: parsing.Sides,
        b: parsing.Sides,
        circumstances: Circumstances,
        growing: bool = False,
    ) -> None:
        self.roster, self.compiler = roster, Compiler(roster.rules, circumstances)
        self.a, self.b = roster.side(a), roster.side(b)
        self.compiler.admit([*self.a, *self.b])
        if len(self.a) + len(self.b) == 2 and not growing:
            self.compiler.notice_duels()
        self.distinct_on_a = list(dict.fromkeys(self.a))
        self.used = self.compiler.statistics_used(self.a)
        self.keys = self.compiler.keys([*self.a, *self.b])
        self.assumed = self.compiler.assumed([*self.a, *self.b])
        self.labels = side_label(self.a), side_label(self.b)
        self.levers = Levers(roster, self.compiler)
        # Then they are worth dice, even in a duel that would be exact without them.
        self.sells_attacks = "attacks" in roster.rules.settings.costs

    def fight(self, side: Side | None = None) -> Fight:
        """With side A as it stands, or as changed."""
        return self.compiler.fight(side or self.a, self.b)

    def is_quick(self, side: Side | None = None) -> bool:
        """Whether that fight has an exact answer, and soon."""
        return is_quick(self.compiler, side or self.a, self.b)

    def changed(self, change: Callable[[Character], Character]) -> Side:
        """Side A with everyone changed. Side B stays as it is, even in a mirror match."""
        new = {character: change(character) for character in self.distinct_on_a}
        return [new[character] for character in self.a]

    def raised(self, key: str, amount: int) -> Side:
        return self.changed(lambda character: self.levers.raised(character, key, amount))

    def matters(self, key: str) -> bool:
        """Whether a skill, or the number of attacks, makes a difference to side A here."""
        # A foe can call on a skill that one's own twin would not, as a gun does on Dodge.
        amounts, base = [1] if key == "attacks" else [-10, 10], self.fight().key
        return any(self.fight(self.raised(key, amount)).key != base for amount in amounts)

    def equipped(self, key: str) -> dict[str, Side]:
        """Side A with each other weapon or armour, which goes to all of them who can take it."""
        offers = {c: self.levers.equipment(c, key) for c in self.distinct_on_a}
        names = dict.fromkeys(name for offered in offers.values() for name in offered)
        return {name: [offers[c].get(name, c) for c in self.a] for name in names}

    def skill_notes(self) -> list[str]:
        """What the lever `skill` stands for, where that is not a column of that name."""
        meant = []
        for c in self.distinct_on_a:
            cells = self.levers.cells(c, "skill")
            if cells != ["skill"] and self.levers.given(c, "skill"):
                meant.append(f"{c.name}'s {listed(cells) if cells else 'printed attack chance'}")
        return [f"Here skill is {listed(meant, 20)}."] if meant else []

    def weapon_notes(self) -> list[str]:
        """Which weapons are not tried."""
        kept = [c.name for c in self.distinct_on_a if not self.levers.equipment(c, WEAPON)]
        held = {*self.equipped(WEAPON), *(self.levers.item(c, WEAPON) for c in self.a)}
        rest = [name for name in self.roster.rules.settings.weapons if name not in held]
        why = "A weapon is swapped only for one of its kind, melee or ranged, that its bearer has "
        why += "a skill for, and an attack with its own chance is kept."
        untried = f" Not tried: {listed(rest, 8)}." if rest else ""
        return [why + untried] if kept or rest else []

    def can_fight(self, side: Side) -> bool:
        return all(self.compiler.health(character) > 0 for character in side)


def left_alone(roster: Roster, used: Iterable[str]) -> list[str]:
    unused = [key for key in roster.rules.settings.statistics if key not in used]
    they_are = "it is" if len(unused) == 1 else "they are"
    note = (
        f"These fights do not use {listed(unused, 20)}, so what {they_are} worth elsewhere is not "
        "measured."
    )
    return [note] if unused else []
