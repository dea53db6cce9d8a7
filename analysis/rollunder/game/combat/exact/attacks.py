"""Fighters, and one fighter's attack on another as a table of damage."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rollunder import limits
from rollunder.arrays import Ints, dense_ranks
from rollunder.game.combat.fighter import Fighter, Kind
from rollunder.game.dice.distribution import Distribution, distribution_of
from rollunder.game.dice.notation import Dice
from rollunder.game.formulas.formula import Formula
from rollunder.game.rolls.tables import (
    FACES,
    RollTable,
    roll_table,
    situations_for,
    targets_for,
    telling_names,
)
from rollunder.game.roster.characters import Character
from rollunder.game.roster.zeros import stopped
from rollunder.game.rules.combat_schema import FOE
from rollunder.game.rules.names import WEAPON
from rollunder.game.rules.rules import Rules
from rollunder.game.rules.schema import Weapon

_MOST_CELLS = 5_000_000
_MANY_LOSSES = 500


class TableFighter(Fighter):
    def __init__(self, character: Character, rules: Rules) -> None:
        super().__init__(character, rules)
        self.weapons = {kind: own[0].weapon for kind, own in self.attacks.items() if own}
        self.in_hand = self.weapons["melee"]
        self.skill = character.numbers.get("skill") if rules.fight.uses_skill else None

    @cached_property
    def is_plain(self) -> bool:
        """Whether the tables know all that its roster gives."""
        usual = self.cell("attacks") in (None, self.rules.fight.attacks)
        return self.strikes_plainly and usual and not self.cell("flees_at")

    @cached_property
    def health(self) -> int:
        given = 0 if self.dead else self.character.numbers.get("health")
        return self.rules.fight.health.number(self.profile) if given is None else given


@dataclass(frozen=True, eq=False)
class Attack:
    table: RollTable  # of one row
    dice: Dice
    totals: Ints  # [total], of the dice
    bonus: int
    places: Ints  # [face]: the hit location
    rows: Ints  # [face]: its row of `damage`; -1 for a miss
    damage: Ints  # [row, total], after armour
    on_hit: Distribution  # its chances add up to the chance to hit

    @property
    def target(self) -> int:
        return int(self.table.scope["target"][0, 0])

    @property
    def hit(self) -> float:
        return np.count_nonzero(self.rows >= 0) / FACES

    @cached_property
    def loss(self) -> Distribution:
        chances = np.concatenate([[1 - self.hit], self.on_hit.chances])
        loss = Distribution.gather(np.concatenate([[0], self.on_hit.totals]), chances)
        return Distribution(loss.totals[loss.chances > 0], loss.chances[loss.chances > 0])

    def loss_for(self, health: int) -> Distribution:
        """The loss, without a long list of ways to overkill."""
        if len(self.loss.totals) < _MANY_LOSSES:
            return self.loss
        return Distribution.gather(np.minimum(self.loss.totals, health), self.loss.chances)


class Attacks:
    """Works out attacks under one rule set, and keeps them: a search meets each many times."""

    def __init__(self, rules: Rules) -> None:
        self.rules, self.settings = rules, rules.fight
        self._tests: dict[Hashable, tuple[RollTable, Ints]] = {}
        self._tables: dict[Hashable, tuple[RollTable, Ints]] = {}
        self._cells = 0
        self._telling = telling_names(rules, [self.settings.damage, self.settings.location])
        self._known: dict[Hashable, Attack] = {}

    def test(self, tests: Formula, fighter: TableFighter) -> RollTable:
        return self._test(
            tests.number(fighter.profile),
            0,
            (),
            self.rules.tested_as(tests.text),
            stopped(fighter.character, self.rules, tests.text),
        )[0]

    def _test(
        self, value: int, modifier: int, situations: tuple[str, ...], tested_as: str, helpless: bool
    ) -> tuple[RollTable, Ints]:
        """Many values and modifiers come to one target, and then share one table."""
        key = value, modifier, situations, tested_as, helpless
        if key not in self._tests:
            targets = targets_for(self.rules, value, modifier, situations, tested_as)
            if helpless:
                targets = replace(targets, no_roll="fail")
            alike = (targets.no_roll, *(int(getattr(targets, name)[0]) for name in self._telling))
            if alike not in self._tables:
                table = roll_table(self.rules, targets)
                self._tables[alike] = table, self._places(table)
            self._tests[key] = self._tables[alike]
        return self._tests[key]

    def of(
        self,
        kind: Kind,
        attacker: TableFighter,
        foe: TableFighter,
        situations: tuple[str, ...] = (),
        modifier: int = 0,
    ) -> Attack:
        how, weapon = getattr(self.settings, kind), attacker.weapons[kind]
        scope = _Exchange(attacker, foe, weapon, kind)
        value = how.tests.number(scope) if attacker.skill is None else attacker.skill
        modifier += how.modifier.number(scope) if how.modifier else 0
        tested_as = self.rules.tested_as(how.tests.text) if attacker.skill is None else "skill"
        if situations:
            situations = situations_for(self.rules, situations, how.tests.names)
        test = (value, modifier, situations, tested_as, attacker.helpless)
        bonus = how.bonus.number(scope) if how.bonus else 0
        others = {name: scope[name] for name in self._fixed_names}
        table, places = self._test(*test)
        key = (table, weapon.damage.text, bonus, foe.armour, *others.values())
        if key not in self._known:
            if self._cells > _MOST_CELLS:
                self._known.clear()
                self._cells = 0
            self._known[key] = self._worked_out(
                table, places, weapon.damage, foe.armour, {**others, "bonus": bonus}
            )
            self._cells += self._known[key].damage.size + 2 * FACES
        return self._known[key]

    @cached_property
    def _fixed_names(self) -> list[str]:
        """What the damage formula reads that does not change with the roll."""
        own = self.rules.character_names
        names = sorted(self.settings.damage.names)
        return [name for name in names if name.removeprefix(FOE) in own or name in WEAPON]

    @cached_property
    def _place_of(self) -> dict[int, int]:
        places = {
            roll: n for n, rolls in enumerate(self.settings.locations.values()) for roll in rolls
        }
        # 00 is the same roll whether the die calls it 0 or 100.
        return {100 - roll: places[roll] for roll in (0, 100) if roll in places} | places

    def _places(self, table: RollTable) -> Ints:
        location = self.settings.location
        if not (location and self.settings.locations):
            return np.zeros(FACES, int)
        rolled = table.broadcast(location.whole(table.scope, table.passed))[0]
        places = np.array([self._place_of.get(roll, -1) for roll in rolled.tolist()])
        nowhere = (places < 0) & table.passed[0]
        if nowhere.any() and np.ndim(table.scope["roll"]):
            raise location.refusal(
                "gives a number that is in none of fight.locations", table.scope, nowhere
            )
        return places.clip(0)

    def _worked_out(
        self,
        table: RollTable,
        places: Ints,
        dice: Dice,
        armour: tuple[int, ...],
        fixed: dict[str, int],
    ) -> Attack:
        formula = self.settings.damage
        thrown = distribution_of(dice, self.rules.settings.rounding)
        hits = np.flatnonzero(table.passed[0])
        rows = np.full(FACES, -1)
        if not hits.size:
            return Attack(
                table,
                dice,
                thrown.totals,
                fixed["bonus"],
                places,
                rows,
                np.zeros((0, 0), int),
                Distribution(hits, np.zeros(0)),
            )
        by_face = {
            name: table.broadcast(table.scope[name])[0, hits].astype(int)
            for name in sorted(formula.names & table.scope.keys())
        }
        by_face["armour"] = np.array(armour)[places[hits]]
        # Hits that the formula cannot tell apart share a row, which keeps big dice affordable.
        rows[hits] = dense_ranks(list(by_face.values()))
        _, examples, faces = np.unique(rows[hits], return_index=True, return_counts=True)
        limits.at_most(
            len(faces) * len(thrown.totals), _MOST_CELLS, "ways for one attack to do damage"
        )
        scope = {
            **fixed,
            "dice": thrown.totals,
            **{name: row[examples, None] for name, row in by_face.items()},
        }
        damage = np.broadcast_to(
            np.maximum(formula.whole(scope), 0), (len(faces), len(thrown.totals))
        )
        on_hit = Distribution.gather(damage, np.outer(faces / FACES, thrown.chances))
        return Attack(table, dice, thrown.totals, fixed["bonus"], places, rows, damage, on_hit)


class _Exchange(dict[str, int]):
    """The names that an attack's formulas read."""

    def __init__(
        self, attacker: TableFighter, foe: TableFighter, weapon: Weapon, kind: str
    ) -> None:
        ranged = weapon.ranged or kind == "ranged"
        values = (weapon.modifier, weapon.minimum, ranged, foe.in_hand.parry)
        super().__init__(zip(WEAPON, values, strict=True))
        self.attacker, self.foe = attacker, foe

    def __missing__(self, name: str) -> int:
        if name.startswith(FOE):
            return self.foe.profile[name.removeprefix(FOE)]
        return self.attacker.profile[name]


def names_read(formulas: list[Formula | None]) -> set[str]:
    """The character values that some formulas read, whether the attacker's or the foe's."""
    return {name.removeprefix(FOE) for formula in formulas if formula for name in formula.names}
