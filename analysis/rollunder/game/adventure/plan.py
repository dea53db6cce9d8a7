"""Compiles an adventure's steps for a party, and refuses any mistake in them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from rollunder import limits
from rollunder.errors import RollunderError, choose, notice, quoted, refuse_all
from rollunder.game.adventure.fights import FightPlanner
from rollunder.game.adventure.model import (
    FAILED,
    PASSED,
    AdventurePlan,
    PartyFight,
    PartyTest,
    Rest,
    Sheets,
    Stage,
)
from rollunder.game.adventure.notes import assumptions, notice_idle
from rollunder.game.adventure.scene import Scene
from rollunder.game.adventure.schema import AdventureStep, FightSection, step_place
from rollunder.game.adventure.steps import StepPlanner
from rollunder.game.adventure.values import FULL_HEALTH, HEALTH, Values
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.keys import Watch
from rollunder.game.combat.compile.steps import MOST_USES
from rollunder.game.combat.model import CHANGE, REROLLS, SHOTS_FIRED, TO_HIT, USES
from rollunder.game.combat.program.instructions import Program, readers
from rollunder.game.roster.characters import Character, Roster, numbered
from rollunder.game.roster.derived import way_to
from rollunder.game.roster.zeros import keys_for_zeros, notice_zeros

# What each kind of carried state is called in a rule file's [recovery].
_RECOVERS_AS = {USES: "uses", SHOTS_FIRED: "shots", REROLLS: "rerolls", HEALTH: HEALTH}
_ASSUMED_RECOVERY = {HEALTH: "1", "uses": str(MOST_USES)}


class Planner:
    """Compiles one adventure for one party. `source` names its file, for messages.

    `own` has the file's own values. After `plan`, `used` has the keys of the rules that its
    numbers rest on, and `assumed` has our assumptions in words.
    """

    def __init__(
        self,
        roster: Roster,
        party: Sequence[Character],
        own: Mapping[str, int],
        source: str,
        watch: Watch = "nothing",
    ) -> None:
        limits.at_most(len(party), limits.PARTY, "members in a party")
        self.roster, self.rules, self.party, self.source = roster, roster.rules, party, source
        try:
            self.values = Values(roster, own)
        except RollunderError as error:
            raise RollunderError(f"{source}, {error}") from None
        self.watch, self.names = watch, numbered(party)
        self.used = keys_for_zeros(party, self.rules)
        self.assumed: list[str] = []
        self.fights = FightPlanner(self.rules, party, watch)
        self._changed: dict[str, set[int]] = {}  # so far, with the members in whom

    def plan(self, steps: Sequence[AdventureStep]) -> AdventurePlan:
        """Compile the steps, or refuse them with a line for each mistake."""
        names = [step.name.strip() or f"Step {n}" for n, step in enumerate(steps, 1)]
        limits.at_most(sum(step.repeat for step in steps), limits.ALL_REPEATS, "steps with repeats")
        self._set_the_scene(steps)
        # Compile each step in turn, and gather the mistakes in all of them.
        stages, faults = [], []
        for number, step in enumerate(steps):
            place = step_place(self.source, number + 1, step.name)
            try:
                stages.append(self._stage(step, names, number, place))
            except RollunderError as error:
                faults += [f"{place}: {line}" for line in str(error).splitlines()]
        refuse_all(faults)
        notice_idle(steps, stages, self.values)
        notice_zeros(self.party, self.rules)
        # The report follows health, and each changed value in each member whom it touches.
        everyone = range(len(self.party))
        followed = [(HEALTH, n) for n in everyone if HEALTH in self.scene.carried]
        followed += [
            (key, n)
            for key, members in self._changed.items()
            for n in sorted(members)
            if (key, n) not in followed
        ]
        limits.rows(len(followed) * sum(step.repeat for step in steps))
        lost = [(key, n) for key in sorted(self.scene.lost) for n in self._having(key)]
        try:
            plan = AdventurePlan(self._sheets(stages, [*followed, *lost]), stages, followed, lost)
        except RollunderError as error:
            raise RollunderError(f"{self.source}: {error}") from None
        self.used += self.fights.used
        self.assumed = [*self.fights.assumed, *assumptions(plan, self.values, self._can_be_hurt)]
        return plan

    def _having(self, key: str) -> list[int]:
        """The members whose sheets have a value."""
        return [n for n, each in enumerate(self.party) if not self.values.faults(each, {key})]

    def _set_the_scene(self, steps: Sequence[AdventureStep]) -> None:
        """Find what any step can change, since that is what the party must carry."""
        changed = set()
        for name in (name for step in steps for name in step.changed):
            with suppress(RollunderError):  # it is refused with its step
                changed.add(self.values.changed(name)[1])
        self._can_be_hurt = self.values.fights and (
            HEALTH in changed or any(step.fight is not None for step in steps)
        )
        changed -= {HEALTH} if self.values.fights else set()
        lost = self.values.lost_in(" ".join(step.text for step in steps))
        self.scene = Scene.of(self.party, self.values, changed, lost, self.watch)

    def _stage(self, step: AdventureStep, names: list[str], number: int, place: str) -> Stage:
        """Compile the step at index `number`. `names` has the name of every step."""
        refuse_all(step.faults())
        if names[number].casefold() in map(str.casefold, [*names[:number], "through"]):
            raise RollunderError("That name is taken. Give each step its own.")
        asked = {PASSED: step.if_passed, FAILED: step.if_failed}
        only_if = [(_earlier(n, names, number), way) for way, n in asked.items() if n is not None]
        required = step.fight is not None if step.required is None else step.required
        own = StepPlanner(step, place, self.roster, self.party, self.scene, self.used)
        stage = Stage(names[number], place, only_if, step.repeat, required)
        if not own.members:
            return stage

        # A fight is compiled for the values that earlier steps may have changed.
        before, keys = frozenset(self._changed), set[str]()
        for change, members in own.changed:
            self._check_changeable(change.key, members)
            self._changed.setdefault(change.key, set()).update(members)
            keys.add(change.key)
        takers = own.takers()
        event: PartyTest | PartyFight | Rest | None = None
        if step.test is not None:
            event = own.test(takers)
        elif step.fight is not None:
            # A repeated step meets its own changes.
            changed = frozenset(self._changed) if step.repeat > 1 else before
            changed |= {TO_HIT} if isinstance(step.modifier_a, str) else set()
            given = Circumstances.read(self.rules, step.options(FightSection))
            foes, all_stand = self.roster.side(step.fight), number == 0 and step.repeat == 1
            event = self.fights.against(foes, given, changed - {HEALTH}, all_stand)
            event = replace(event, modifier=own.modifier_to_hit())
            keys.add(HEALTH)
        elif step.rest:
            event = Rest(step.rest, self._rates(own))
            keys |= {*event.rates[-1].operands}
        stage = replace(stage, takers=takers, event=event, touches=self._following(keys))
        return replace(stage, changes=own.changes(), becomes=own.becomes())

    def _check_changeable(self, key: str, members: Sequence[int]) -> None:
        program = self._value(key, members)
        if any(node.op == "roll" for node in readers(program)):
            raise RollunderError(
                f"{key} can be dice, so it has no one number to change. Change what it rests on."
            )

    def _value(self, key: str, members: Sequence[int]) -> Program:
        names = self.scene.for_members(members)
        return names.giving({"value": names.value(key)})

    def _following(self, keys: set[str]) -> frozenset[str]:
        """These values, and any that move with them."""
        known = {*self.values.keys.values()}
        derived = {key for key in known if keys & {*way_to(self.rules, key)}}
        if not self.values.fights:
            return frozenset(keys | derived)
        # A combat's columns and health have formulas too, which may read any of them.
        by_the_combat = (*self.values.columns, "attacks", "initiative", HEALTH)
        moving = {key for key in by_the_combat if self._rests_on(key, keys)}
        return frozenset(keys | derived | moving)

    def _rests_on(self, key: str, keys: set[str]) -> bool:
        """Whether a value that the combat works out reads a change to any of `keys`."""
        if key != HEALTH and key not in self.scene.changed | self.scene.lost:
            return False
        with suppress(RollunderError):  # then nobody follows it
            program = self._value(FULL_HEALTH if key == HEALTH else key, range(len(self.party)))
            return any(node.label.removeprefix(CHANGE) in keys for node in readers(program))
        return False

    def _rates(self, own: StepPlanner) -> Program:
        """What a day of rest restores, of all that any step can take."""
        scene, stated = self.scene, self.values.recovery
        texts = {key: formula.text for key, formula in stated.items() if key in scene.changed}
        for state in scene.carried if self._can_be_hurt else ():
            if state in scene.combat.state:
                continue  # the game's own states end with full health, and not day by day
            [kind] = (kind for start, kind in _RECOVERS_AS.items() if state.startswith(start))
            if text := stated[kind].text if kind in stated else _ASSUMED_RECOVERY.get(kind):
                texts[state] = text
        parsed = {key: self.values.formula(text, f"recovery.{key}") for key, text in texts.items()}
        read = {key for formula in parsed.values() for key in formula.own}
        own.require(read | (texts.keys() & scene.changed), own.members)
        if not (texts or own.step.changed):
            notice(f"{own.place} restores nothing: no step takes anything that has a recovery.")
        self.used.append("recovery")
        names = scene.for_members(own.members)
        return names.giving({key: names.whole(each.formula) for key, each in parsed.items()})

    def _sheets(self, stages: Sequence[Stage], read: Sequence[tuple[str, int]]) -> Sheets:
        """`read` has each value that is looked at outside any formula, with its member."""
        scene, everyone = self.scene, range(len(self.party))
        pools = frozenset(self.values.recovery.keys() & scene.changed)
        members: dict[str, set[int]] = {}
        for key, member in read:
            members.setdefault(key, set()).add(member)
        for key in pools:
            # A rest also restores it in those whom no step changes.
            members.setdefault(key, set()).update(self._having(key))
        values = {key: self._value(key, sorted(own)) for key, own in members.items() if own}
        moving = {}
        for state in scene.carried:
            if state == HEALTH or state in scene.combat.state:
                names = scene.for_members(everyone)
                nodes = names.start_of(state)
                if not all(node.static for node in nodes):
                    moving[state] = names.giving({str(n): node for n, node in enumerate(nodes)})
        wounded = _wounded(stages) if self.values.fights else []
        fight = scene.as_a_fight(wounded)
        self.fights.setups[fight] = scene, [*self.names, ""]
        if HEALTH in scene.carried:
            self.used += ["fight.health", "combat.health"]
        self.used += ["combat.wound", "combat.after"] if wounded else []
        return Sheets(
            self.rules, self.names, fight, scene.carried, scene.lasting_shots, values, moving, pools
        )


def _wounded(stages: Sequence[Stage]) -> list[int]:
    """The members whose health a change can lower."""
    found = set[int]()
    for stage in stages:
        for change, amount in stage.amounts():
            if change.key == HEALTH and amount.low < 0:
                found.update(stage.takers.others if change.of_the_other else stage.takers.members)
    return sorted(found)


def _earlier(name: str, names: list[str], number: int) -> int:
    """The index of the step called `name`, which must be below `number`."""
    found = names.index(choose("step", name, names))
    if found >= number:
        raise RollunderError(f"It can depend only on an earlier step, and {quoted(name)} is not.")
    return found
