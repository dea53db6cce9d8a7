"""Compiles an adventure's steps for a party, and refuses any mistake in them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from rollunder import limits
from rollunder.errors import RollunderError, choose, notice, notices_held, quoted, refuse_all
from rollunder.game.adventure.model import (
    FAILED,
    PASSED,
    AdventurePlan,
    ChangeSet,
    PartyFight,
    PartyTest,
    Rest,
    Sheets,
    Stage,
    Takers,
)
from rollunder.game.adventure.scene import Scene
from rollunder.game.adventure.schema import AdventureStep, FightSection, Names, step_place
from rollunder.game.adventure.steps import StepPlanner
from rollunder.game.adventure.values import FULL_HEALTH, HEALTH, Values
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.assembly import Assembly
from rollunder.game.combat.compile.compiler import Compiler
from rollunder.game.combat.compile.keys import Watch
from rollunder.game.combat.compile.steps import MOST_USES
from rollunder.game.combat.model import CHANGE, REROLLS, SHOTS_FIRED, TO_HIT, USES, Fight
from rollunder.game.combat.program.instructions import Program, readers
from rollunder.game.roster.characters import Character, Roster, numbered
from rollunder.game.roster.derived import way_to
from rollunder.game.roster.zeros import keys_for_zeros, notice_zeros
from rollunder.words import listed, spaced

_FLOOR = "No change takes a value below 0."
_DAILY = "The rules give no recovery for health, so a day of rest restores 1."
_USES = "The rules give no recovery for uses, so any rest brings back all that were spent."
_STANDS = (
    "One who is down stands again once its health is above 0, and healing starts from 0. "
    "The dying are not healed."
)
_FOLLOWS = "Health rises as much as its full value does, and falls only so as not to be above it."
_LOCATED = (
    "Outside a fight, a wound lands on a random location, healing goes to the worst hurt, and "
    "rest heals each."
)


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
        self.setups: dict[Fight, tuple[Assembly, Sequence[str]]] = {}  # for a replay
        self._changed: dict[str, set[int]] = {}  # so far, with the members in whom
        self._wounded: set[int] = set()  # the members whose health a change can lower
        self._lowers = False  # whether a change can lower any other value
        self._fights: dict[tuple[object, ...], Fight] = {}
        self._compilers: dict[Circumstances, Compiler] = {}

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
        self._notice_idle(steps, stages)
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
        having = {
            key: [n for n in everyone if not self.values.faults(self.party[n], {key})]
            for key in sorted(self.scene.lost)
        }
        lost = [(key, n) for key, members in having.items() for n in members]
        try:
            sheets = self._sheets([*followed, *lost])
        except RollunderError as error:
            raise RollunderError(f"{self.source}: {error}") from None
        self._assume(stages, sheets)
        return AdventurePlan(sheets, stages, followed, lost)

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
        lost = self.values.lost_in(" ".join(str(dict(step)) for step in steps))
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
        stage = Stage(
            names[number],
            place,
            None,
            Takers([]),
            only_if,
            step.repeat,
            required,
            {},
            ChangeSet(),
            frozenset(),
        )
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
            is_first = number == 0 and step.repeat == 1
            event = self._party_fight(own, step.fight, changed - {HEALTH}, is_first)
            keys.add(HEALTH)
        elif step.rest:
            event = Rest(step.rest, self._rates(own))
            keys |= {*event.rates[-1].operands}
        stage = replace(
            stage, event=event, takers=takers, changes=own.changes(), becomes=own.becomes()
        )
        self._note_losses(stage)
        return replace(stage, touches=self._following(keys))

    def _check_changeable(self, key: str, members: Sequence[int]) -> None:
        program = self._value(key, members)
        if any(node.op == "roll" for node in readers(program)):
            raise RollunderError(
                f"{key} can be dice, so it has no one number to change. Change what it rests on."
            )

    def _value(self, key: str, members: Sequence[int]) -> Program:
        names = self.scene.for_members(members)
        return names.giving({"value": names.value(key)})

    def _note_losses(self, stage: Stage) -> None:
        """Note whose health the stage can lower, and whether it can lower anything else."""
        sets, takers = [*stage.changes.values()], stage.takers
        for retry in stage.event.retries if isinstance(stage.event, PartyTest) else ():
            sets += [retry.price, retry.on_fail]
        for changes, program in sets:
            for change, amount in zip(
                changes, program[-1].operands.values() if program else (), strict=True
            ):
                if amount.low < 0 and change.key == HEALTH and self.values.fights:
                    self._wounded.update(takers.others if change.of_the_other else takers.members)
                else:
                    self._lowers |= amount.low < 0

    def _following(self, keys: set[str]) -> frozenset[str]:
        """These values, and any that move with them."""
        known = {*self.values.keys.values()}
        derived = {key for key in known if keys & {*way_to(self.rules, key)}}
        # A combat's columns and health have formulas too, which may read any of them.
        by_the_combat = (
            {
                key
                for key in known
                if key in self.values.columns or key in ("attacks", "initiative", HEALTH)
            }
            if self.values.fights
            else set()
        )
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
            kinds = {HEALTH: HEALTH, REROLLS: "rerolls", USES: "uses", SHOTS_FIRED: "shots"}
            kind = next(
                (
                    key
                    for start, key in kinds.items()
                    if state.startswith(start) and state not in scene.combat.state
                ),
                "",
            )
            assumed = {HEALTH: "1", "uses": str(MOST_USES)}.get(kind)
            if text := stated[kind].text if kind in stated else assumed:
                texts[state] = text
        parsed = {key: self.values.formula(text, f"recovery.{key}") for key, text in texts.items()}
        own.require(
            {*texts.keys() & scene.changed}.union(*(each.own for each in parsed.values())),
            own.members,
        )
        if not (texts or own.step.changed):
            notice(f"{own.place} restores nothing: no step takes anything that has a recovery.")
        self.used.append("recovery")
        names = scene.for_members(own.members)
        return names.giving({key: names.whole(each.formula) for key, each in parsed.items()})

    def _party_fight(
        self, own: StepPlanner, named: Names, changed: frozenset[str], all_stand: bool
    ) -> PartyFight:
        """The fight against the foes `named`, in which the `changed` values vary by trial."""
        usual, foes = (
            Circumstances.read(self.rules, own.step.options(FightSection)),
            self.roster.side(named),
        )
        event = PartyFight(self._fight(usual, foes, changed), own.modifier_to_hit())
        volleys = self._compilers[usual].volleys
        shooters = [n for n, member in enumerate(self.party) if volleys([member])]
        if all_stand or volleys(foes) or len(shooters) in (0, len(self.party)):
            return event
        with notices_held():  # they would be of volleys that the file did not turn off
            without = self._fight(replace(usual, volleys=0), foes, changed)
        return replace(event, shooters=shooters, without_volleys=without)

    def _fight(
        self, circumstances: Circumstances, foes: list[Character], changed: frozenset[str]
    ) -> Fight:
        if circumstances not in self._compilers:
            self._compilers[circumstances] = Compiler(self.rules, circumstances)
        compiler = self._compilers[circumstances]
        if (key := (compiler, changed, *foes)) not in self._fights:
            compiler.admit(everyone := [*self.party, *foes])
            self.used += compiler.keys(everyone)
            self.assumed += compiler.assumed(everyone)
            assembly = replace(compiler.assembly([(self.party, foes)], self.watch), changed=changed)
            fight = self._fights[key] = assembly.fight()
            theirs = [f"{name} (foe)" if name in self.names else name for name in numbered(foes)]
            self.setups[fight] = assembly, [*self.names, *theirs]
        return self._fights[key]

    def _sheets(self, read: Sequence[tuple[str, int]]) -> Sheets:
        """`read` has each value that is looked at outside any formula, with its member."""
        scene, everyone = self.scene, range(len(self.party))
        pools = frozenset(self.values.recovery.keys() & scene.changed)
        members: dict[str, set[int]] = {}
        for key, member in read:
            members.setdefault(key, set()).add(member)
        for key in pools:
            # A rest also restores it in those whom no step changes.
            members.setdefault(key, set()).update(
                n for n in everyone if not self.values.faults(self.party[n], {key})
            )
        values = {key: self._value(key, sorted(own)) for key, own in members.items() if own}
        moving = {}
        for state in scene.carried:
            if state == HEALTH or state in scene.combat.state:
                names = scene.for_members(everyone)
                nodes = names.start_of(state)
                if not all(node.static for node in nodes):
                    moving[state] = names.giving({str(n): node for n, node in enumerate(nodes)})
        fight = scene.as_a_fight(sorted(self._wounded))
        self.setups[fight] = scene, [*self.names, ""]
        if HEALTH in scene.carried:
            self.used += ["fight.health", "combat.health"]
        self.used += ["combat.wound", "combat.after"] if self._wounded else []
        return Sheets(
            self.rules, self.names, fight, scene.carried, scene.lasting_shots, values, moving, pools
        )

    def _assume(self, stages: Sequence[Stage], sheets: Sheets) -> None:
        """Add to `assumed` what we chose where the rules are silent, if it bears on these."""
        self.assumed += [_FLOOR] if self._lowers else []
        self.assumed += [_FOLLOWS] if HEALTH in sheets.moving_starts else []
        if not self._can_be_hurt:
            return
        rests, stated = any(isinstance(s.event, Rest) for s in stages), self.values.recovery
        if len(stages) > 1 or stages[0].repeat > 1 or self._wounded:
            self.assumed.append(_STANDS)
        if rests and HEALTH not in stated:
            self.assumed.append(_DAILY)
        if rests and "uses" not in stated and any(name.startswith(USES) for name in sheets.carried):
            self.assumed.append(_USES)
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
        """Give a notice where `required`, `if_failed` or a loss that is read can have no effect."""
        for number, (step, stage) in enumerate(zip(steps, stages, strict=True)):
            if_failed = any((number, FAILED) in later.only_if for later in stages)
            if step.fight is None and step.needs is None and (step.required or if_failed):
                notice(f"{stage.place} always passes. A test with `needs` can fail.")
            elif stage.required and if_failed:
                notice(f"{stage.place} ends the adventure if it fails. Give required = false.")
            for key in sorted(self.values.lost_in(str(dict(step)))):
                if not any(key in earlier.touches for earlier in stages[:number]):
                    notice(f"{stage.place} reads the loss of {key}, which no earlier step changes.")


def _earlier(name: str, names: list[str], number: int) -> int:
    """The index of the step called `name`, which must be below `number`."""
    found = names.index(choose("step", name, names))
    if found >= number:
        raise RollunderError(f"It can depend only on an earlier step, and {quoted(name)} is not.")
    return found
