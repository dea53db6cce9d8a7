"""The exact damage of one attack under a [fight] section, from each face of the D100."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from rollunder import limits
from rollunder.arrays import Ints, dense_ranks
from rollunder.game.combat.circumstances import Edge
from rollunder.game.combat.fighter import AttackKind, Fighter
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
from rollunder.game.roster.zeros import stopped
from rollunder.game.rules.combat_schema import FOE
from rollunder.game.rules.names import WEAPON
from rollunder.game.rules.rules import Rules
from rollunder.game.rules.schema import Weapon

_MOST_CELLS = 5_000_000  # in one attack's working, and in all the attacks that are remembered
_MANY_LOSSES = 500


@dataclass(frozen=True, eq=False)
class AttackTable:
    target: int  # of the roll to hit
    hit: float  # the chance
    on_hit: Distribution  # the damage after armour. Its chances add up to `hit`.

    @cached_property
    def loss(self) -> Distribution:
        """The health that the attack costs its foe, with 0 for a miss."""
        chances = np.concatenate([[1 - self.hit], self.on_hit.chances])
        loss = Distribution.gather(np.concatenate([[0], self.on_hit.totals]), chances)
        return Distribution(loss.totals[loss.chances > 0], loss.chances[loss.chances > 0])

    def loss_for(self, health: int) -> Distribution:
        """The same, without a long list of ways to overkill."""
        if len(self.loss.totals) < _MANY_LOSSES:
            return self.loss
        return Distribution.gather(np.minimum(self.loss.totals, health), self.loss.chances)


def has_exact_answers(rules: Rules) -> bool:
    """Whether the rules' fights are a [fight] section and nothing more."""
    return rules.settings.fight is not None and rules.settings.combat is None


def exact_attack(
    kind: AttackKind, attacker: Fighter, foe: Fighter, edge: Edge
) -> AttackTable | None:
    """One attack of this kind. None if it has a rule that only the engine knows."""
    plain = attacker.strikes_plainly and foe.strikes_plainly and not edge.bonus_dice
    if not (plain and attacker.attacks[kind] and has_exact_answers(attacker.rules)):
        return None
    return _tables_for(attacker.rules).attack(kind, attacker, foe, edge)


def chance_to_pass(tests: Formula, fighter: Fighter) -> float:
    """For a test with no modifiers, such as that against an ambush."""
    rules = fighter.rules
    helpless = stopped(fighter.character, rules, tests.text)
    test = _TestKey(tests.number(fighter.profile), 0, (), rules.tested_as(tests.text), helpless)
    return float(_tables_for(rules).faces(test)[0].passed.mean())


@dataclass(frozen=True)
class _TestKey:
    value: int
    modifier: int
    situations: tuple[str, ...]
    tested_as: str
    helpless: bool


class _Tables:
    """Works out attacks under one rule set, and remembers them: a search meets each many times."""

    def __init__(self, rules: Rules) -> None:
        self.rules, self.settings = rules, rules.fight
        self._by_test: dict[_TestKey, tuple[RollTable, Ints]] = {}
        self._by_target: dict[Hashable, tuple[RollTable, Ints]] = {}
        self._attacks: dict[Hashable, AttackTable] = {}
        self._cells = 0
        self._telling = telling_names(rules, [self.settings.damage, self.settings.location])

    def faces(self, test: _TestKey) -> tuple[RollTable, Ints]:
        """What each face means in this test, and as [face] the location that it hits."""
        if test not in self._by_test:
            targets = targets_for(
                self.rules, test.value, test.modifier, test.situations, test.tested_as
            )
            if test.helpless:
                targets = replace(targets, no_roll="fail")
            # Many values and modifiers come to one target, and then share one table.
            alike = (targets.no_roll, *(int(getattr(targets, name)[0]) for name in self._telling))
            if alike not in self._by_target:
                table = roll_table(self.rules, targets)
                self._by_target[alike] = table, self._locations(table)
            self._by_test[test] = self._by_target[alike]
        return self._by_test[test]

    def attack(self, kind: AttackKind, attacker: Fighter, foe: Fighter, edge: Edge) -> AttackTable:
        how, weapon = getattr(self.settings, kind), attacker.attacks[kind][0].weapon
        scope = _AttackScope(attacker, foe, weapon, kind)
        skill = attacker.number("skill") if self.settings.uses_skill else None
        test = _TestKey(
            how.tests.number(scope) if skill is None else skill,
            edge.modifier + (how.modifier.number(scope) if how.modifier else 0),
            situations_for(self.rules, edge.situations, how.tests.names) if edge.situations else (),
            self.rules.tested_as(how.tests.text) if skill is None else "skill",
            attacker.helpless,
        )
        table, locations = self.faces(test)
        fixed = {name: scope[name] for name in self._fixed_names}
        fixed["bonus"] = how.bonus.number(scope) if how.bonus else 0
        key = (table, weapon.damage.text, foe.armour, *fixed.values())
        if key not in self._attacks:
            if self._cells > _MOST_CELLS:
                self._attacks.clear()
                self._cells = 0
            armour = np.array(foe.armour)[locations]
            self._attacks[key] = attack = self._worked_out(table, armour, weapon.damage, fixed)
            self._cells += 4 * len(attack.on_hit.totals) + FACES
        return self._attacks[key]

    @cached_property
    def _fixed_names(self) -> list[str]:
        """What the damage formula reads that does not change with the roll."""
        own = self.rules.character_names
        names = sorted(self.settings.damage.names)
        return [name for name in names if name.removeprefix(FOE) in own or name in WEAPON]

    @cached_property
    def _location_by_number(self) -> dict[int, int]:
        numbers = self.settings.locations.values()
        locations = {roll: n for n, rolls in enumerate(numbers) for roll in rolls}
        # 00 is the same roll whether the die calls it 0 or 100.
        return {100 - roll: locations[roll] for roll in (0, 100) if roll in locations} | locations

    def _locations(self, table: RollTable) -> Ints:
        formula = self.settings.location
        if not (formula and self.settings.locations):
            return np.zeros(FACES, int)
        rolled = table.broadcast(formula.whole(table.scope, table.passed))[0]
        locations = np.array([self._location_by_number.get(roll, -1) for roll in rolled.tolist()])
        nowhere = (locations < 0) & table.passed[0]
        if nowhere.any() and np.ndim(table.scope["roll"]):
            raise formula.refusal(
                "gives a number that is in none of fight.locations", table.scope, nowhere
            )
        return locations.clip(0)

    def _worked_out(
        self, table: RollTable, armour: Ints, dice: Dice, fixed: dict[str, int]
    ) -> AttackTable:
        """Cross each face that hits with each total of the weapon. `armour` is [face]."""
        formula, target = self.settings.damage, int(table.scope["target"][0, 0])
        thrown = distribution_of(dice, self.rules.settings.rounding)
        hits = np.flatnonzero(table.passed[0])
        if not hits.size:
            return AttackTable(target, 0, Distribution(hits, np.zeros(0)))
        by_hit = {
            name: table.broadcast(table.scope[name])[0, hits].astype(int)
            for name in sorted(formula.names & table.scope.keys())
        }
        by_hit["armour"] = armour[hits]
        # Hits that the formula cannot tell apart are worked out once, to keep big dice affordable.
        classes = dense_ranks(list(by_hit.values()))
        _, examples, faces = np.unique(classes, return_index=True, return_counts=True)
        shape = len(faces), len(thrown.totals)
        limits.at_most(shape[0] * shape[1], _MOST_CELLS, "ways for one attack to do damage")
        scope = {name: row[examples, None] for name, row in by_hit.items()}
        damage = np.maximum(formula.whole({**fixed, "dice": thrown.totals, **scope}), 0)
        chances = np.outer(faces / FACES, thrown.chances)
        on_hit = Distribution.gather(np.broadcast_to(damage, shape), chances)
        return AttackTable(target, len(hits) / FACES, on_hit)


_tables_for = lru_cache(maxsize=8)(_Tables)


class _AttackScope(dict[str, int]):
    """The names that an attack's formulas read."""

    def __init__(self, attacker: Fighter, foe: Fighter, weapon: Weapon, kind: AttackKind) -> None:
        ranged = weapon.ranged or kind == "ranged"
        values = (weapon.modifier, weapon.minimum, ranged, foe.attacks["melee"][0].weapon.parry)
        super().__init__(zip(WEAPON, values, strict=True))
        self.attacker, self.foe = attacker, foe

    def __missing__(self, name: str) -> int:
        if name.startswith(FOE):
            return self.foe.profile[name.removeprefix(FOE)]
        return self.attacker.profile[name]
