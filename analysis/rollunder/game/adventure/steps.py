"""Compiles one step's own formulas: who takes it, its test, and its changes."""

import re
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from rollunder import limits
from rollunder.errors import RollunderError, notice, quoted, refuse_all
from rollunder.game.actions import action_labels, action_named, attempt_at
from rollunder.game.adventure.model import HOLDS, Change, ChangeSet, PartyTest, Retry, Takers
from rollunder.game.adventure.scene import Scene, SceneNames
from rollunder.game.adventure.schema import AdventureStep, Choosing, TestSection, as_printed
from rollunder.game.adventure.values import StepFormula
from rollunder.game.combat.endings import DOWN, FATES, STANDING
from rollunder.game.combat.program.instructions import Program
from rollunder.game.combat.program.nodes import Node
from rollunder.game.rolls.attempt import Attempt
from rollunder.game.rolls.opposed import contest, keys_for_contest
from rollunder.game.rolls.tables import Targets, notice_unused
from rollunder.game.roster.characters import Character, Roster, whose
from rollunder.game.roster.derived import Profile
from rollunder.game.roster.notices import tell
from rollunder.game.rules.combat_schema import ITS, Pick
from rollunder.game.rules.names import FATE, ROLLED, formulas
from rollunder.game.rules.schema import Action
from rollunder.words import listed

_Parsed = Sequence[tuple[Change, StepFormula]]


class StepPlanner:
    """One step, for one party. `used` gains the keys of the rules that it rests on.

    All its formulas are parsed first, since who can take it depends on what they read.
    """

    def __init__(
        self,
        step: AdventureStep,
        place: str,
        roster: Roster,
        party: Sequence[Character],
        scene: Scene,
        used: list[str],
    ) -> None:
        self.step, self.place, self.roster, self.party = step, place, roster, party
        self.scene, self.values, self.rules, self.used = scene, scene.values, roster.rules, used
        # The keys of the values that it needs of one who takes it, and of one who is picked.
        self.own, self.others = set[str](), set[str]()
        self._rolled: Container[str] = ROLLED if step.test is not None else ("passed",)
        self.action = action_named(roster, step.test) if step.test is not None else None
        self.own |= {self.values.key(self.action.tests)} if self.action else set()

        self._when = self._parsed(step.when, "when", picked=False)
        modifier = step.modifier if step.fight is None else step.modifier_a
        self._modifier = self._parsed(modifier if isinstance(modifier, str) else None, "modifier")
        self._who = self._pick(step.who, "who") if isinstance(step.who, Choosing) else None
        self._picks = self._pick(step.pick, "pick") if step.pick else None
        self._changes = {
            True: self._amounts("on_pass", step.on_pass, step.lose, 0),
            False: self._amounts("on_fail", step.on_fail, step.lose, -1),
        }
        self._fates = [self._fate(key, text) for key, text in step.becomes.items()]
        self._retries = [
            (
                self._parsed(each.when, "second_chance.when", self._rolled),
                self._amounts("second_chance", {}, each.lose, 0),
                self._amounts("second_chance.on_fail", each.on_fail, {}, 0),
            )
            for each in step.second_chance
        ]
        self.members = self._members()
        self.candidates = self._having(range(len(party)), self.others) if step.pick else []

    # Parsing.

    def _parsed(
        self, text: str | None, key: str, rolled: Container[str] = (), picked: bool = True
    ) -> StepFormula | None:
        if text is None:
            return None
        found = self.values.formula(
            text, key, rolled, "picked" if picked and self.step.pick else ""
        )
        self.own |= found.own
        self.others |= found.others
        return found

    def _pick(self, given: Choosing, key: str) -> Pick:
        parts = {}
        for part, text in given.model_dump(exclude={"among"}, exclude_none=True).items():
            other = "" if part == "count" else "anyone" if key == "who" else "candidate"
            found = self.values.formula(text, f"{key}.{part}", other=other)
            if key == "who" and found.is_personal:
                raise RollunderError(
                    f"who.{part} can read only what is the same for the whole party."
                )
            if (
                key == "pick"
                and part in ("least", "most")
                and not any(n.startswith(ITS) for n in found.formula.names)
            ):
                raise RollunderError(
                    f"pick.{part} reads nothing of a candidate. "
                    "Write its_ before a name, as its_health."
                )
            self.own |= found.own | (found.others if key == "who" else set())
            self.others |= found.others if key == "pick" else set()
            parts[part] = found.formula
        return Pick.model_construct(None, among="allies", **parts)

    def _amounts(
        self, label: str, added: Mapping[str, str], lost: Mapping[str, str], part: int
    ) -> _Parsed:
        """The changes in a table, and this `part` of each loss as it is printed."""
        for name, text in added.items():
            if re.search(r"/\s*-?\s*\d*[dw]\d", text, re.IGNORECASE):
                raise RollunderError(
                    f"{label}.{name}: {quoted(text)} may be a loss on a pass and on a fail. Write "
                    f'that as lose = {{ {name} = "1/1D6" }}. To divide, put the dice in brackets.'
                )
        entries = [(name, f"{label}.{name}", text, text) for name, text in added.items()]
        for name, text in lost.items():
            parts = as_printed(text)
            if len(parts) > (1 if label == "second_chance" else 2):
                raise RollunderError(
                    f"lose.{name}: {quoted(text)} has a slash too many. To divide, use brackets."
                )
            if parts[part].startswith("-") and not re.search(
                r"[a-ce-z_]", parts[part], re.IGNORECASE
            ):
                raise RollunderError(f"lose.{name}: a loss is written with no minus sign.")
            loss = parts[part]
            self.values.formula(loss, f"lose.{name}", self._rolled, "picked")
            shown = f"-{loss}" if loss.isalnum() else f"-({loss})"
            entries.append((name, f"lose.{name}", f"-max({loss}, 0)", shown))
        found: list[tuple[Change, StepFormula]] = []
        for name, key, text, shown in entries:
            of_the_other, value = self.values.changed(name)
            if of_the_other and not self.step.pick:
                raise RollunderError(f"{key} is for one who is picked, and this step has no pick.")
            if any(change[:2] == (value, of_the_other) for change, _ in found):
                raise RollunderError(f"{key} changes {value} a second time. Keep one change.")
            (self.others if of_the_other else self.own).add(value)
            parsed = self._parsed(text, key, self._rolled)
            assert parsed is not None
            found.append((Change(value, of_the_other, shown), parsed))
        return found

    def _fate(self, key: str, text: str) -> tuple[Change, StepFormula]:
        if key.startswith((ITS, "foe_")) and not self.step.pick:
            raise RollunderError(
                f"becomes.{key} is for one who is picked, and this step has no pick."
            )
        parsed = self._parsed(text, f"becomes.{key}", self._rolled)
        assert parsed is not None
        return Change(key.rpartition("_")[2], key not in FATES, text), parsed

    # Who can take it.

    def _members(self) -> list[int]:
        """The places in the party of all who might take the step."""
        members, who = [*range(len(self.party))], self.step.who
        if isinstance(who, Choosing):
            return self._having(members, self.own)
        if who is not None:
            named = self.roster.side(who)
            members = [n for n in members if any(map(self.party[n].is_or_extends, named))]
            absent = [
                each.name for each in named if not any(m.is_or_extends(each) for m in self.party)
            ]
            if absent:
                what = (
                    f"goes on without {listed(absent)}, who is"
                    if members
                    else f"is skipped, since {listed(absent)} is"
                )
                notice(f"{self.place} {what} not in the party.")
        self.require(self.own, members)
        return members

    def _having(self, members: Iterable[int], keys: set[str]) -> list[int]:
        """Those whose sheets have these values. Any others are never picked."""
        faults = {n: self.values.faults(self.party[n], keys) for n in members}
        if not (able := [n for n, own in faults.items() if not own]):
            refuse_all([fault for own in faults.values() for fault in own])
        for n, own in faults.items():
            if own:
                notice(f"{self.place} never picks {self.party[n].name}. {own[0]}")
        self.require(keys, able)
        return able

    def require(self, keys: set[str], members: Sequence[int]) -> None:
        """Refuse members who lack any of these values, and note that the values are used."""
        refuse_all([fault for n in members for fault in self.values.faults(self.party[n], keys)])
        tell([self.party[n] for n in members], self.rules, keys)
        self.used += self.rules.keys_behind(keys)

    @property
    def changed(self) -> Iterable[tuple[Change, Sequence[int]]]:
        """Each change that it can make, with the members in whom."""
        tables = [*self._changes.values(), *(table for _, *own in self._retries for table in own)]
        for change, _ in (entry for table in tables for entry in table):
            yield change, self.candidates if change.of_the_other and self.members else self.members

    # Compiling.

    def _program(
        self, nodes: Callable[[SceneNames], Mapping[str, Node]], picked: bool = True
    ) -> Program:
        names = self.scene.for_members(
            self.members, self.candidates if picked else (), self._rolled
        )
        return names.giving(nodes(names))

    def _condition(self, parsed: StepFormula | None, picked: bool = True) -> Program:
        return self._program(
            lambda n: {HOLDS: n.holds(parsed.formula) if parsed else n.one}, picked
        )

    def _change_set(self, parsed: _Parsed, are_conditions: bool = False) -> ChangeSet:
        def nodes(names: SceneNames) -> dict[str, Node]:
            compiled = names.holds if are_conditions else names.whole
            return {str(n): compiled(each.formula) for n, (_, each) in enumerate(parsed)}

        return ChangeSet([change for change, _ in parsed], self._program(nodes) if parsed else ())

    def changes(self) -> dict[bool, ChangeSet]:
        return {on_a_pass: self._change_set(each) for on_a_pass, each in self._changes.items()}

    def becomes(self) -> ChangeSet:
        return self._change_set(self._fates, are_conditions=True)

    def takers(self) -> Takers:
        members, scene = self.members, self.scene
        fates = [STANDING] if self.step.test is not None else [STANDING, DOWN]
        takers = Takers(members, others=self.candidates)
        if self._who:
            takers = replace(takers, chosen=scene.picking(self._who, members[:1], members, fates))
        if self._when:
            when = self._condition(self._when, picked=False)
            takers = replace(takers, when=when, when_is_personal=self._when.is_personal)
        if pick := self._picks:
            read = {name for _, formula in formulas(pick) for name in formula.names}
            asks_fates = any(name.startswith(ITS + FATE) for name in read)
            fates = [*range(len(FATES))] if asks_fates else [STANDING, DOWN]
            takers = replace(takers, pick=scene.picking(pick, members, self.candidates, fates))
        return takers

    def modifier(self, names: SceneNames) -> Node:
        """What its formula adds, if the modifier is one."""
        if not self._modifier:
            return names.zero
        with names.inside(self._modifier.formula):
            value = names.whole(self._modifier.formula)
            return names.at_least(
                names.at_most(value, limits.VALUE, "A modifier"), -limits.VALUE, "A modifier"
            )

    def modifier_to_hit(self) -> Program:
        return (
            self._program(lambda names: {"modifier": self.modifier(names)})
            if self._modifier
            else ()
        )

    def test(self, takers: Takers) -> PartyTest:
        step, action, rules = self.step, self.action, self.rules
        assert action is not None and step.test is not None
        given = Attempt.read(rules, step.options(TestSection))
        attempt = attempt_at(self.roster, action, given)
        if action.difficulty is not None:
            if step.difficulty:
                raise RollunderError(
                    f"The game gives the Difficulty of {step.test}. Use a modifier."
                )
            attempt = replace(attempt, modifier=attempt.modifier - action.difficulty)
        notice_unused(rules, given.situations, attempt.situations)
        rollers, each = (len(p[-1].operands) if p else 0 for p in (takers.chosen, takers.pick))
        most = (rollers or len(self.members)) * (each or 1)
        if isinstance(step.needs, int) and step.needs > most:
            raise RollunderError(f"It needs {step.needs} to pass, but {most} roll.")
        self.used += attempt.keys(rules) + (["test.reroll"] if step.second_chance else [])
        self.used += [f"actions.{label}" for label in action_labels(self.roster, step.test)]
        key = self.values.key(action.tests)

        def needed(names: SceneNames) -> dict[str, Node]:
            stopped = names.stopped(key)
            return {"value": names.value(key), "modifier": self.modifier(names), "stopped": stopped}

        retries = [
            Retry(
                self._condition(when),
                self._change_set(price),
                typed.passes,
                self._change_set(on_fail),
            )
            for (when, price, on_fail), typed in zip(self._retries, step.second_chance, strict=True)
        ]
        against = self._against(action, attempt)
        return PartyTest(key, attempt, step.needs, self._program(needed), against, retries)

    def _against(self, action: Action, attempt: Attempt) -> Targets | None:
        """The opponent's target, if the test is opposed."""
        rules, typed = self.rules, self.step.against
        if typed is None:
            if action.against:
                raise RollunderError(
                    f"The action {self.step.test} is opposed, and there is no opponent here. "
                    f"Name one, as against = {quoted(self.roster.names[-1])}."
                )
            return None
        tested = action.against or action.tests
        if isinstance(typed, int) or typed.strip().lstrip("-").isdigit():
            value, opposing = int(typed), action_named(self.roster, tested)
        else:
            opponent, named = (None, "") if self.roster.find(typed) else whose(typed, self.roster)
            opposing = action_named(self.roster, named if opponent else tested)
            value = self._value_of(opponent or self.roster[typed], opposing.tests)
        theirs = attempt_at(self.roster, opposing, Attempt())
        targets = replace(theirs, situations=tuple(action.situations)).targets(
            rules, np.array([value])
        )
        # This refuses a reroll that could never end.
        contest(rules, attempt.targets(rules, np.array([value])), targets)
        self.used += keys_for_contest(rules)
        return targets

    def _value_of(self, opponent: Character, name: str) -> int:
        key = self.values.key(name)
        if key not in self.rules.character_names and key not in opponent.numbers:
            raise RollunderError(opponent.lacks(key))
        self.used += self.rules.keys_behind([key])
        return Profile(opponent, self.rules)[key]
