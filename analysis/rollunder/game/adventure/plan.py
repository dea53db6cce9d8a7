"""Compiles an adventure's steps for a party, and refuses any mistake in them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from rollunder import limits
from rollunder.errors import RollunderError, choose, notice, quoted, refuse_all
from rollunder.game.actions import action_labels, attempt_at, unopposed_action
from rollunder.game.adventure.changes import ValueChange
from rollunder.game.adventure.model import FAILED, PASSED, AdventurePlan, PartyTest, Rest, Stage
from rollunder.game.adventure.party import FULL_HEALTH, HEALTH, Sheets
from rollunder.game.adventure.schema import AdventureStep, FightSection, TestSection, step_place
from rollunder.game.adventure.values import Values
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.assembly import Assembly
from rollunder.game.combat.compile.compiler import Compiler
from rollunder.game.combat.compile.keys import Watch
from rollunder.game.combat.endings import DEAD, STANDING
from rollunder.game.combat.model import REROLLS, Fight
from rollunder.game.rolls.attempt import Attempt
from rollunder.game.rolls.tables import notice_unused
from rollunder.game.roster.characters import Character, Roster, numbered
from rollunder.game.roster.notices import tell
from rollunder.game.roster.zeros import keys_for_zeros, notice_zeros, stopped
from rollunder.words import listed, spaced

_FLOOR = "No change takes a value below 0."
_DAILY = "The rules give no recovery for health, so a day of rest restores 1."
_LOCATED = (
    "Outside a fight, a wound lands on a random location, healing goes to the worst hurt, and "
    "rest heals each."
)


class Planner:
    """Compiles one adventure for one party. `source` names its file, for messages.

    After `plan`, `used` has the keys of the rules that its numbers rest on, and `assumed` has our
    assumptions in words.
    """

    def __init__(
        self, roster: Roster, party: Sequence[Character], source: str, watch: Watch = "nothing"
    ) -> None:
        limits.at_most(len(party), limits.PARTY, "members in a party")
        self.roster, self.rules, self.party, self.source = roster, roster.rules, party, source
        self.values, self.watch, self.names = Values(roster), watch, numbered(party)
        self.used = keys_for_zeros(party, self.rules)
        self.assumed: list[str] = []
        self.setups: dict[Fight, tuple[Assembly, Sequence[str]]] = {}  # for a replay
        self._changed: dict[str, set[int]] = {}  # so far, with the members in whom
        # Those changed before the last step that needs health, and that step. None if none does.
        self._before_health: tuple[frozenset[str], str] | None = None
        self._fights: dict[tuple[object, ...], Fight] = {}
        self._compilers: dict[Circumstances, Compiler] = {}

    def plan(self, steps: Sequence[AdventureStep]) -> AdventurePlan:
        """Compile the steps, or refuse them with a line for each mistake."""
        names = [step.name.strip() or f"Step {n}" for n, step in enumerate(steps, 1)]
        limits.at_most(sum(step.repeat for step in steps), limits.ALL_REPEATS, "steps with repeats")
        # Compile each step in turn, and gather the mistakes in all of them.
        stages, faults = [], []
        for number, step in enumerate(steps):
            place = step_place(self.source, number + 1, step.name)
            try:
                stages.append(self._stage(step, names, number, place))
            except RollunderError as error:
                faults += [f"{place}: {line}" for line in str(error).splitlines()]
        refuse_all(faults)
        self._notice_idle(steps, stages)
        notice_zeros(self.party, self.rules)
        # Only now is it known which values change, and so what the party must carry.
        accidents = self._accidents()
        sheets = self._sheets(accidents)
        for stage in stages:
            if isinstance(stage.event, Rest):
                self._check_rest(stage, sheets)
        # The report follows health, and each changed value in each member whom it touches.
        followed = [(HEALTH, n) for n in range(len(self.party)) if accidents]
        followed += [(key, n) for key in sheets.changing for n in sorted(self._changed[key])]
        limits.rows(len(followed) * sum(step.repeat for step in steps))
        self._assume(stages, sheets)
        return AdventurePlan(sheets, stages, accidents, followed)

    def _stage(self, step: AdventureStep, names: list[str], number: int, place: str) -> Stage:
        """Compile the step at index `number`. `names` has the name of every step."""
        refuse_all(step.faults())
        if names[number].casefold() in map(str.casefold, [*names[:number], "through"]):
            raise RollunderError("That name is taken. Give each step its own.")
        members = self._members(step)
        asked = {PASSED: step.if_passed, FAILED: step.if_failed}
        only_if = [(_earlier(n, names, number), way) for way, n in asked.items() if n is not None]
        changes = {
            way: self._changes(getattr(step, key), key, members, step.test is not None)
            for way, key in ((True, "on_pass"), (False, "on_fail"))
        }
        every = [change for each in changes.values() for change in each]
        # A fight is compiled for the values that earlier steps may have changed.
        before = frozenset(self._changed) - {HEALTH}
        for change in every:
            self._changed.setdefault(change.key, set()).update(members)
        after = frozenset(self._changed) - {HEALTH}
        # A repeated step meets its own changes.
        met = after if step.repeat > 1 else before
        event: PartyTest | Fight | Rest | None = None
        if step.test is not None:
            event = self._test(step, step.test, members)
        elif step.fight is not None:
            event = self._fight(step, step.fight, met)
            self._before_health = before, place
        elif step.rest:
            event = Rest(step.rest)
            self._before_health = self._before_health and (met, place)
        if self.values.fights and any({HEALTH, FULL_HEALTH} & {c.key, *c.reads} for c in every):
            self._before_health = after, place
        required = isinstance(event, Fight) if step.required is None else step.required
        return Stage(names[number], place, event, members, only_if, step.repeat, required, changes)

    def _members(self, step: AdventureStep) -> list[int]:
        """The places in the party of those whom a step touches."""
        if step.who is None:
            return list(range(len(self.party)))
        chosen = self.roster.side(step.who)
        refuse_all(
            [f"{each.name} is not in the party." for each in chosen if each not in self.party]
        )
        return [n for n, each in enumerate(self.party) if each in chosen]

    def _require(self, keys: set[str], members: Sequence[int]) -> None:
        """Refuse members who lack any of these values, and note that the values are used."""
        refuse_all([fault for n in members for fault in self.values.faults(self.party[n], keys)])
        tell([self.party[n] for n in members], self.rules, keys)
        self.used += self.rules.keys_behind(keys)

    def _changes(
        self, given: dict[str, str], label: str, members: Sequence[int], rolled: bool
    ) -> list[ValueChange]:
        """Compile `on_pass` or `on_fail`, as `label` says. With `rolled` it may read a roll."""
        changes, rounding = list[ValueChange](), self.rules.settings.rounding
        for name, text in given.items():
            key = self.values.key(name)
            if key in (change.key for change in changes):
                raise RollunderError(f"{label} changes {key} twice.")
            meant = partial(self.values.meant, rolled=rolled)
            changes.append(ValueChange.of(key, text, f"{label}.{name}", rounding, meant))
            self._require({key, *changes[-1].reads}, members)
        return changes

    def _test(self, step: AdventureStep, tested: str, members: Sequence[int]) -> PartyTest:
        action = unopposed_action(self.roster, tested)
        given = Attempt.read(self.rules, step.options(TestSection))
        attempt = attempt_at(self.roster, action, given)
        if action.difficulty is not None:
            if step.difficulty:
                raise RollunderError(f"The game gives the Difficulty of {tested}. Use a modifier.")
            attempt = replace(attempt, modifier=attempt.modifier - action.difficulty)
        notice_unused(self.rules, given.situations, attempt.situations)
        key = self.values.key(action.tests)
        self._require({key}, members)
        if isinstance(step.needs, int) and step.needs > len(members):
            raise RollunderError(f"It needs {step.needs} to pass, but {len(members)} roll.")
        self.used += attempt.keys(self.rules)
        self.used += [f"actions.{label}" for label in action_labels(self.roster, tested)]
        return PartyTest(key, attempt, step.needs)

    def _check_rest(self, stage: Stage, sheets: Sheets) -> None:
        read = {n for formula in sheets.recovery.values() for n in formula.names}
        keys = {*sheets.recovery, *(self.rules.character_names[name] for name in read)}
        try:
            self._require(keys, stage.members)
        except RollunderError as error:
            raise RollunderError(f"{stage.place}: {error}") from None
        if not (sheets.recovery or stage.changes[True]):
            notice(f"{stage.place} restores nothing: no step takes anything that has a recovery.")
        self.used.append("recovery")

    def _compiler(self, circumstances: Circumstances) -> Compiler:
        if circumstances not in self._compilers:
            self._compilers[circumstances] = Compiler(self.rules, circumstances)
        return self._compilers[circumstances]

    def _fight(self, step: AdventureStep, named: str | list[str], changed: frozenset[str]) -> Fight:
        """The fight against the foes `named`, in which the `changed` values vary by trial."""
        compiler = self._compiler(Circumstances.read(self.rules, step.options(FightSection)))
        foes = self.roster.side(named)
        if (key := (compiler, changed, *foes)) not in self._fights:
            self._fights[key] = self._compiled(compiler, foes, changed)
        return self._fights[key]

    def _compiled(
        self, compiler: Compiler, foes: list[Character], changed: frozenset[str]
    ) -> Fight:
        compiler.admit(everyone := [*self.party, *foes])
        self.used += compiler.keys(everyone)
        self.assumed += compiler.assumed(everyone)
        assembly = compiler.assembly([(self.party, foes)], self.watch)
        fight = _with_changes(lambda keys: replace(assembly, changed=keys).fight(), changed)
        theirs = [f"{name} (foe)" if name in self.names else name for name in numbered(foes)]
        self.setups[fight] = replace(assembly, changed=changed), [*self.names, *theirs]
        return fight

    def _accidents(self) -> Fight | None:
        """The programs for wounds from outside a fight, which also give each member's health.

        None if the party has no health that could be worked out, and no step needs any.
        """
        if not self.values.fights:
            return None
        changed, place = self._before_health or (frozenset(), "")
        try:
            assembly = self._compiler(Circumstances()).unopposed(self.party, self.watch)
            fight = _with_changes(lambda keys: replace(assembly, changed=keys).accidents(), changed)
            if not place:
                # A change to what health rests on would leave it wrong at the end.
                replace(assembly, changed=frozenset(self._changed)).accidents()
        except RollunderError as error:
            if place:
                raise RollunderError(f"{place}: {error}") from None
            notice(f"No step needs health, and it is left out: {error}")
            return None
        self.setups[fight] = assembly, [*self.names, ""]
        self.used += ["fight.health", "combat.health"]
        if HEALTH in self._changed:
            self.used.append("combat.wound")
        return fight

    def _sheets(self, accidents: Fight | None) -> Sheets:
        rules, carried = self.rules, {}
        if accidents:
            lasting = [name for name, state in rules.combat.state.items() if state.lasts]
            carried = {
                name: start[:, : len(self.party), 0]
                for name, start in accidents.starts.items()
                if name in (HEALTH, REROLLS, *lasting)
            }
        changing = [key for key in self._changed if key not in carried]
        return Sheets(
            rules,
            self.names,
            [self.values.numbers(member) for member in self.party],
            np.array(
                [DEAD if stopped(c, rules, "life") else STANDING for c in self.party], np.int8
            ),
            carried,
            changing,
            {
                key: formula
                for key, formula in self.values.recovery.items()
                if key in changing or (key in carried and self._before_health)
            },
        )

    def _assume(self, stages: Sequence[Stage], sheets: Sheets) -> None:
        """Add to `assumed` what we chose where the rules are silent, if it bears on these."""
        changes = [c for stage in stages for each in stage.changes.values() for c in each]
        if any(change.amount.low < 0 and change.key in sheets.changing for change in changes):
            self.assumed.append(_FLOOR)
        if not self._before_health:
            return
        rests = any(isinstance(stage.event, Rest) for stage in stages)
        if rests and not self.values.states_recovery:
            self.assumed.append(_DAILY)
        if self.rules.combat.health_by_location and (rests or HEALTH in self._changed):
            self.assumed.append(_LOCATED)
        states = {
            name: state for name, state in self.rules.combat.state.items() if not state.resets
        }
        if lasting := listed(spaced(name) for name in states if states[name].lasts):
            self.assumed.append(f"These last until a rest ends at full health: {lasting}.")
        if passing := listed(spaced(name) for name in states if not states[name].lasts):
            self.assumed.append(f"These last only for one fight: {passing}.")

    def _notice_idle(self, steps: Sequence[AdventureStep], stages: Sequence[Stage]) -> None:
        """Give a notice where `required` or `if_failed` can have no effect."""
        for number, (step, stage) in enumerate(zip(steps, stages, strict=True)):
            if_failed = any((number, FAILED) in later.only_if for later in stages)
            if step.fight is None and step.needs is None and (step.required or if_failed):
                notice(f"{stage.place} always passes. A test with `needs` can fail.")
            elif stage.required and if_failed:
                notice(f"{stage.place} ends the adventure if it fails. Give required = false.")


def _earlier(name: str, names: list[str], number: int) -> int:
    """The index of the step called `name`, which must be below `number`."""
    found = names.index(choose("step", name, names))
    if found >= number:
        raise RollunderError(f"It can depend only on an earlier step, and {quoted(name)} is not.")
    return found


def _with_changes(compiled: Callable[[frozenset[str]], Fight], changed: frozenset[str]) -> Fight:
    """A fight that uses the changed values. If it cannot, the refusal names one."""
    try:
        return compiled(changed)
    except RollunderError as refusal:
        compiled(frozenset())
        for key in sorted(changed):
            try:
                compiled(frozenset([key]))
            except RollunderError as error:
                raise RollunderError(
                    f"An earlier step changes {key}, and this one cannot use a changed {key}. "
                    f"{error} Make the change after the last fight or wound."
                ) from None
        raise refusal
