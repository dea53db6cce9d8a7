"""Sets up the fights of a [fight] section, as tables wherever they know every rule in play."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import cast

import numpy as np

from rollunder import limits
from rollunder.arrays import Flags, Ints
from rollunder.errors import RollunderError
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.compiler import AnyFight, Compiler, Side
from rollunder.game.combat.exact.attacks import Attack, Attacks, TableFighter, names_read
from rollunder.game.combat.fast.model import NO_ATTACK, Phase, RiskZones, Step, TableFight
from rollunder.game.combat.fast.unread import notice_unread
from rollunder.game.combat.fighter import Fighter, Kind
from rollunder.game.dice.distribution import Distribution
from rollunder.game.formulas.formula import Formula
from rollunder.game.initiative.lineup import LineUp
from rollunder.game.rolls.tables import Targets, situations_for
from rollunder.game.roster.characters import Character
from rollunder.game.rules.rules import Rules


class TableCompiler(Compiler):
    WORK = 1

    def __init__(self, rules: Rules, circumstances: Circumstances | None = None) -> None:
        self.settings, self.attacks = rules.fight, Attacks(rules)
        super().__init__(rules, circumstances)
        zones = self.settings.zones
        self.zones = zones if zones and (zones.knock_down or zones.unconscious) else None
        self._lines: dict[tuple[tuple[int, ...], ...], LineUp] = {}

    def lacking(self) -> dict[str, str]:
        options = ("charge", "ambush")
        return {key: f"as fight.{key}" for key in options if not getattr(self.settings, key)}

    def new_fighter(self, character: Character) -> TableFighter:
        fighter = TableFighter(character, self.rules)
        if self.volleys and fighter.volley:
            self.check_kind(fighter.volley)
        return fighter

    def check_kind(self, kind: Kind) -> None:
        if getattr(self.settings, kind) is None:
            raise RollunderError(f"The rule set {self.rules.name} has no [fight.{kind}] section.")

    def fighter(self, character: Character) -> TableFighter:
        return cast(TableFighter, super().fighter(character))

    def health(self, character: Character) -> int:
        return self.fighter(character).health

    def value(self, character: Character, column: str) -> int | None:
        if column != "skill" or not self.settings.uses_skill:
            return super().value(character, column)
        table = self.attacks.test(self.settings.melee.tests, self.fighter(character))
        return int(table.scope["target"][0, 0])

    def kinds(self, characters: Iterable[Character]) -> list[Kind]:
        """The kinds of attack that will be made."""
        volleys = {self.fighter(c).volley for c in characters if self.volleys}
        return ["melee", *sorted(filter(None, volleys))]

    def names_read(self, character: Character) -> set[str]:
        settings, fighter = self.settings, self.fighter(character)
        formulas: list[Formula | None] = [settings.damage, *self.procedure.formulas(character)]
        formulas += [None if "health" in character.numbers else settings.health]
        formulas += [settings.ambush if self.ambush else None, *dict(self.zones or {}).values()]
        for how in (getattr(settings, kind) for kind in self.kinds([character])):
            formulas += [how.modifier, how.bonus, how.tests if fighter.skill is None else None]
        return names_read(formulas) | ({"skill"} if settings.uses_skill else set())

    def notice_unread(self, fighters: Sequence[Fighter]) -> None:
        characters = [fighter.character for fighter in fighters]
        notice_unread(self.rules, [*map(self.fighter, characters)], self.kinds(characters))

    def own_keys(self, characters: Side) -> list[str]:
        keys = ["attacks", "initiative", "damage", "uses_skill", *self.kinds(characters)]
        keys += ["health", "location", "zones"]
        keys += [option for option in ("charge", "ambush") if getattr(self, option)]
        margin = ["test.margin"] if "margin" in self.settings.damage.names else []
        return [*(f"fight.{key}" for key in keys), "initiative.value", *margin]

    @cached_property
    def knows_edges(self) -> bool:
        """Whether each side's modifiers and situations touch only its attacks' targets."""
        others = [self.settings.ambush, self.zones.tests if self.zones else None]
        tested = names_read([*others, self.rules.settings.initiative.value])
        known, edges = self.rules.settings.situations, self.circumstances.edges
        named = [[name for name in edge.situations if known[name].statistics] for edge in edges]
        touched = any(situations_for(self.rules, names, tested) for names in named)
        return not (touched or any(edge.bonus_dice for edge in edges))

    def may_be_exact(self, a: Side, b: Side) -> bool:
        return len(a) + len(b) == 2

    def attack(
        self, phase: str, attacker: TableFighter, foe: TableFighter, side: int
    ) -> Attack | None:
        edge, kind = (
            self.circumstances.edges[side],
            attacker.volley if phase == "volley" else "melee",
        )
        if kind is None or (phase == "charge" and "ab"[side] != self.charge):
            return None
        charge = (self.settings.charge,) if phase == "charge" else ()
        return self.attacks.of(kind, attacker, foe, edge.situations + charge, edge.modifier)

    def fight(self, a: Side, b: Side) -> AnyFight:
        limits.at_most(len(a) + len(b), limits.COMBATANTS, "combatants")
        fighters = [self.fighter(character) for character in (*a, *b)]
        if not (self.knows_edges and all(fighter.is_plain for fighter in fighters)):
            return super().fight(a, b)
        melee = self._phase("melee", fighters, len(a))
        opening = []
        if self.volleys:
            volley = self._phase("volley", fighters, len(a))
            opening += [(volley, number + 1) for number in range(self.volleys)]
        if self.charge:
            opening.append((self._phase("charge", fighters, len(a)), self.volleys + 1))
        if self.ambush and not self.volleys:
            opening.append((melee, 1))
        return TableFight(
            len(a),
            tuple(fighter.health for fighter in fighters),
            self._line(fighters),
            tuple(
                Step(phase, number, bool(self.ambush) and number == 1) for phase, number in opening
            ),
            melee,
            self.settings.initiative == "once",
            self.circumstances.targeting or "random",
            self._alert(fighters, len(a)),
            self._zones(fighters),
        )

    def _phase(self, kind: str, fighters: list[TableFighter], size_a: int) -> Phase:
        numbers: dict[bytes, int] = {}
        losses, table = list[Distribution](), []
        for n, attacker in enumerate(fighters):
            row = [NO_ATTACK] * len(fighters)
            for foe in range(size_a, len(fighters)) if n < size_a else range(size_a):
                if attack := self.attack(kind, attacker, fighters[foe], int(n >= size_a)):
                    loss = attack.loss_for(fighters[foe].health)
                    row[foe] = numbers.setdefault(loss.key, len(numbers))
                    if row[foe] == len(losses):
                        losses.append(loss)
            table.append(tuple(row))
        return Phase(
            kind, 1 if kind == "charge" else self.settings.attacks, tuple(losses), tuple(table)
        )

    def line_up(self, a: Side, b: Side) -> LineUp:
        return (
            self._line([*map(self.fighter, (*a, *b))])
            if self.knows_edges
            else super().line_up(a, b)
        )

    def _line(self, fighters: list[TableFighter]) -> LineUp:
        key = tuple(self.procedure.values_of(fighter.profile) for fighter in fighters)
        if key not in self._lines:
            values = np.array(key)
            self._lines[key] = self.procedure.line_up(Targets.plain(values[:, 0]), values[:, 1:])
        return self._lines[key]

    def _passes(self, tests: Formula, fighter: TableFighter) -> Flags:
        return np.asarray(self.attacks.test(tests, fighter).passed[0])

    def _alert(self, fighters: list[TableFighter], size_a: int) -> Flags | None:
        if not (self.ambush and self.settings.ambush):
            return None
        alert = np.array([self._passes(self.settings.ambush, fighter) for fighter in fighters])
        alert[slice(size_a, None) if self.ambush == "a" else slice(size_a)] = True
        return alert

    def _zones(self, fighters: list[TableFighter]) -> RiskZones | None:
        if self.zones is None:
            return None

        def top(zone: Formula | None) -> Ints:
            return np.array(
                [zone.exact(f.profile).rounded("down") if zone else 0 for f in fighters]
            )

        resists = np.array([self._passes(self.zones.tests, fighter) for fighter in fighters])
        return RiskZones(top(self.zones.knock_down), top(self.zones.unconscious), resists)
