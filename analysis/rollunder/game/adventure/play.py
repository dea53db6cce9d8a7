"""Runs many trials of an adventure at once, and counts how they went.

A stage is one of the adventure's steps, compiled. A moment, here, is the start or the end of one
repeat of a stage. `model.py` has both, with the shapes of the counts.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.random import Generator

from rollunder import limits
from rollunder.arrays import Flags, Floats, Ints
from rollunder.errors import RollunderError
from rollunder.game.adventure.changes import ValueChange
from rollunder.game.adventure.model import (
    FAILED,
    NOT_REACHED,
    OUTCOMES,
    PASSED,
    SKIPPED,
    AdventurePlan,
    Counts,
    PartyTest,
    Rest,
    Stage,
)
from rollunder.game.adventure.party import HEALTH, Party
from rollunder.game.adventure.watcher import Watcher
from rollunder.game.combat.endings import DOWN, FATES, MEASURES
from rollunder.game.combat.engine.randomness import DiceByFighter, RandomSource
from rollunder.game.combat.engine.simulate import WORK, batch_for, played
from rollunder.game.combat.model import Fight
from rollunder.game.combat.program.nodes import ACTOR, OPPONENT
from rollunder.game.rolls.changes import Roller
from rollunder.game.rolls.tables import FACES, roll_table
from rollunder.game.roster.derived import way_to
from rollunder.montecarlo import draws
from rollunder.montecarlo.blocks import generator
from rollunder.montecarlo.histogram import Histograms

_BLOCK = 2**18


def block_for(plan: AdventurePlan) -> int:
    """As many trials as its largest fight takes at once, and fewer for a large party."""
    fights = [stage.event for stage in plan.stages if isinstance(stage.event, Fight)]
    numbers_per_trial = len(plan.followed) + len(plan.sheets.names)
    batches = (batch_for(len(each), sum(map(len, each.starts.values()))) for each in fights)
    return min([_BLOCK if numbers_per_trial <= 40 else _BLOCK // 16, *batches])


def size_of(plan: AdventurePlan) -> int:
    """The work in one trial, as `Sampler.simulate` counts it. Outside a fight there is little."""
    fights = (s.repeat * WORK * len(s.event) for s in plan.stages if isinstance(s.event, Fight))
    return sum(fights) + sum(stage.repeat * len(stage.members) for stage in plan.stages) // 4


def play(
    plan: AdventurePlan,
    rng: Generator,
    trials: int,
    watcher: Watcher | None = None,
    shared: bool = False,
) -> Counts:
    """Play one block of trials with dice from `rng`, and tally them.

    With `shared`, a trial's dice in a fight or a plain test do not depend on what went before. So
    another adventure with the same steps and `rng` meets the same dice there.
    """
    seed = int(rng.integers(2**63)) if shared else None
    return _Playthrough(plan, rng, trials, watcher, seed).counts()


class _Playthrough:
    """One block of trials, taken through the stages together.

    Flags, such as `going` and `playing`, are masks of shape [trial] over the whole block. An array
    called `trials` holds the indices of some of them. A replay's watcher follows a block of one
    trial, which is why it is told of `[0]`.
    """

    def __init__(
        self,
        plan: AdventurePlan,
        rng: Generator,
        trials: int,
        watcher: Watcher | None,
        shared_seed: int | None,
    ) -> None:
        self.shared_seed = shared_seed
        self.plan, self.rng, self.random = plan, rng, RandomSource(rng)
        self.party, self.watcher = Party(plan.sheets, trials), watcher or Watcher()
        self.everyone, self.going = np.arange(trials), np.ones(trials, bool)
        # Only the outcomes that a later stage asks about are kept, so that memory stays flat.
        self.asked = {earlier for stage in plan.stages for earlier, _ in stage.only_if}
        self.outcomes: dict[int, Ints] = {}
        # At each: how many trials are going, and [sum or sum of squares, followed value].
        self.moments: list[tuple[int, Floats]] = []

    def counts(self) -> Counts:
        """Play every stage in order, and tally the block."""
        outcomes, endings = [], []
        self._note_moment(set(self.party.sheets.changing) | {HEALTH})
        for number, stage in enumerate(self.plan.stages):
            before = np.count_nonzero(self.going)
            try:
                outcome = self._stage(stage)
            except RollunderError as error:
                raise RollunderError(f"{stage.place}: {error}") from None
            if number in self.asked:
                self.outcomes[number] = outcome
            outcomes.append([np.count_nonzero(outcome == n) for n in range(len(OUTCOMES))])
            endings.append(before - np.count_nonzero(self.going))
        fate = self.party.fate  # [member, trial]
        self.watcher.ended(bool(self.going[0]), self.party)
        going, sums = zip(*self.moments, strict=True)
        by_fate = [np.count_nonzero(fate == n, axis=1) for n in range(len(FATES))]
        worst = fate.max(axis=0)
        return Counts(
            outcomes=np.array(outcomes, float),
            endings=np.array([*endings, np.count_nonzero(self.going)], float),
            fates=np.array(by_fate, float).T,
            anyone=np.array([np.count_nonzero(worst >= f) for f in MEASURES.values()], float),
            going=np.array(going, float),
            sums=np.stack(sums, axis=1),
            values=Histograms.of([self._followed(*each) for each in self.plan.followed]),
        )

    def _followed(self, key: str, member: int) -> Ints:
        """[trial]: a member's value, as it is reported. One who is out has no health below 0."""
        party = self.party
        if key == HEALTH and key in party.carried:
            health = party.health(member)
            return np.where(party.fate[member] < DOWN, health, np.maximum(health, 0))
        return np.broadcast_to(party.value(key, member, self.everyone), len(self.everyone))

    def _note_moment(self, touched: set[str]) -> None:
        """Record each followed value's sum and sum of squares, for its mean and standard error.

        Only those that rest on a `touched` value are summed again.
        """
        followed, rules = self.plan.followed, self.party.rules
        sums = self.moments[-1][1].copy() if self.moments else np.zeros((2, len(followed)))
        for n, (key, member) in enumerate(followed):
            if touched & {*way_to(rules, key)}:
                values = self._followed(key, member).astype(float)
                sums[:, n] = values.sum(), np.einsum("i,i", values, values)
        self.moments.append((int(np.count_nonzero(self.going)), sums))

    def _stage(self, stage: Stage) -> Ints:
        """Play a stage with all its repeats. Gives [trial]: an index into `OUTCOMES`."""
        party, reached = self.party, self.going.copy()
        party.regroup(reached)  # those who fled come back
        # A trial takes the stage if it is still going, and meets each `if_passed` or `if_failed`.
        taken, failed = reached.copy(), np.zeros_like(reached)
        for earlier, outcome in stage.only_if:
            taken &= self.outcomes[earlier] == outcome
        touched = {change.key for changes in stage.changes.values() for change in changes}
        if isinstance(stage.event, Fight | Rest):
            touched |= {HEALTH, *party.sheets.recovery}
        if reached[0] and not taken[0]:
            self.watcher.skipped(stage)
        for nth in range(stage.repeat):
            if not (playing := taken & self.going).any():
                self._note_moment(set())
                continue
            party.regroup(playing)
            self.watcher.began(stage, nth)
            failing = playing & ~self._once(stage, playing)
            failed |= failing
            # The adventure ends once every member is down, or a required stage fails.
            self.going &= party.fate.min(axis=0) < DOWN
            if stage.required:
                self.going &= ~failing
            self.watcher.finished(stage, not failing[0])
            self._note_moment(touched)
        found = np.full(len(reached), NOT_REACHED, np.int8)
        for where, outcome in ((reached, SKIPPED), (taken, PASSED), (failed, FAILED)):
            # As found[where] = outcome, but without a branch for each trial.
            found += where * (outcome - found)
        return found

    def _once(self, stage: Stage, playing: Flags) -> Flags:
        """Play one repeat of a stage. Gives [trial]: whether it passed."""
        party, event, passed = self.party, stage.event, playing
        if isinstance(event, PartyTest):
            return self._test(stage, event, playing)
        if isinstance(event, Fight):
            passed = self._fight(event, playing)
        for member in stage.members:
            if isinstance(event, Rest) and (trials := party.standing(member, playing)).size:
                party.rest(member, trials, event.days)
                self.watcher.rested(party, member)
            for on_a_pass, changes in stage.changes.items():
                trials = party.standing(member, playing & (passed == on_a_pass))
                self._change(changes, member, trials, {})
        return passed

    def _test(self, stage: Stage, test: PartyTest, playing: Flags) -> Flags:
        """Each standing member rolls and takes its changes. Gives [trial]: enough passed."""
        party = self.party
        rollers, passes = np.zeros((2, len(playing)), np.int8)  # each [trial]: how many members
        read = {name for changes in stage.changes.values() for c in changes for name in c.reads}
        for member in stage.members:
            if not (trials := party.standing(member, playing)).size:
                continue
            rolled = self._rolled(test, member, trials, read | self.watcher.reads)
            rollers[trials] += 1
            passes[trials] += rolled["passed"]
            self.watcher.tested(party, member, test, rolled)
            for on_a_pass, changes in stage.changes.items():
                picks = np.flatnonzero(rolled["passed"] == on_a_pass)
                own = {name: rolled[name].take(picks) for name in read & rolled.keys()}
                self._change(changes, member, trials.take(picks), own)
        if test.needs is None:
            return playing
        shares = {"all": rollers, "any": np.ones_like(rollers), "most": rollers // 2 + 1}
        least = shares[test.needs] if isinstance(test.needs, str) else test.needs
        return np.asarray((passes >= least) & (passes > 0))

    def _rolled(
        self, test: PartyTest, member: int, trials: Ints, names: set[str]
    ) -> dict[str, Ints]:
        """One member's roll in `trials`, by name: "passed", and any of `names` that a roll has."""
        party, rules, roll_changes = self.party, self.party.rules, test.attempt.changes
        # The table has a row for each distinct value tested, and a column for each face.
        rows, values = pd.factorize(party.value(test.key, member, trials), sort=True)
        table = roll_table(rules, test.attempt.targets(rules, values))
        if roll_changes:
            faces, rows = np.zeros(len(trials), np.uint8), np.broadcast_to(rows, len(trials))
            for row, roller in enumerate(Roller.for_rows(rules, table, roll_changes)):
                picks = np.flatnonzero(rows == row)
                faces[picks] = roller(self.rng, len(picks))
        elif self.shared_seed is None:
            faces = draws.faces(self.rng, FACES, len(trials))
        else:
            own = generator(self.shared_seed, (len(self.moments), member))
            faces = draws.faces(own, FACES, len(self.everyone)).take(trials)
        cells = rows * FACES + faces
        rolled = {
            name: table.broadcast(table.scope[name]).take(cells)
            for name in (names | {"passed"}) & table.scope.keys()
        }
        rolled["passed"] &= ~party.at_zero(member, trials, {"life", "actions", test.key})
        return rolled

    def _fight(self, fight: Fight, playing: Flags) -> Flags:
        """Hand the party to the engine, and take it back. Gives [trial]: whether it won."""
        party, trials, won = self.party, np.flatnonzero(playing), np.zeros_like(playing)
        self._refuse_new_zeros(playing)
        random = self.random
        if self.shared_seed is not None:
            seed, sides = (self.shared_seed, len(self.moments)), [*map(range, fight.sizes)]
            random = DiceByFighter(self.rng, seed, fight.sizes, {0: sides}, [trials])
        batch = self.watcher.batch(fight, len(trials), random)
        party.enter(batch, trials)
        with self.watcher.fighting():
            # The batch drops trials as they end, and `trials` follows it.
            for over in played(batch):
                ended = np.flatnonzero(over)
                ended_in_block, trials = trials.take(ended), trials[~over]
                party.leave(batch, ended, ended_in_block)
                party_stands, foes_stand = batch.standing.take(ended, 1) > 0
                won[ended_in_block] = party_stands & ~foes_stand
        return won

    def _refuse_new_zeros(self, playing: Flags) -> None:
        """What a statistic at zero stops is settled when a fight is compiled."""
        party = self.party
        for key, member in self.plan.followed:
            statistic = party.rules.settings.statistics.get(key)
            if statistic and statistic.stops:
                was = party.sheets.numbers[member][key] <= 0
                if ((party.value(key, member, party.standing(member, playing)) <= 0) != was).any():
                    raise RollunderError(
                        f"{party.sheets.names[member]}'s {key} can {'leave' if was else 'reach'} 0 "
                        f"before this fight, which cannot use that. Keep it above 0, as in "
                        f'"max(1 - {key}, -1D6)".'
                    )

    def _change(
        self, changes: Sequence[ValueChange], member: int, trials: Ints, rolled: dict[str, Ints]
    ) -> None:
        """Apply changes to one member. All are rolled first, so none sees the effect of another."""
        if not (changes and trials.size):
            return
        party, read = self.party, {name for change in changes for name in change.reads}
        values = rolled | {n: party.value(n, member, trials) for n in read - rolled.keys()}
        amounts = [change.worked_out(values, len(trials), self.random) for change in changes]
        for change, amount in zip(changes, amounts, strict=True):
            if change.key == HEALTH and HEALTH in party.carried:
                party.heal(member, trials[amount > 0], amount[amount > 0])
                self.watcher.changed(party, member, change, amount)
                self._wound(member, trials[amount < 0], -amount[amount < 0])
            else:
                party.add(change.key, member, trials, amount)
                self.watcher.changed(party, member, change, amount)

    def _wound(self, member: int, trials: Ints, amounts: Ints) -> None:
        """Take `amounts` of health from a member in `trials`, by the game's own wound steps."""
        if not trials.size:
            return
        accidents, party, each = self.plan.accidents, self.party, np.arange(len(trials))
        assert accidents is not None
        batch = self.watcher.batch(accidents, len(trials), self.random)
        party.enter(batch, trials)
        # The opponent is a stand-in, who comes just after the party.
        frame = batch.frame(each, {ACTOR: member, OPPONENT: party.size})
        frame.values["amount"] = np.minimum(amounts, 2 * limits.VALUE).astype(np.int16)
        # Each location is listed once for each roll that hits it, so it is drawn as often.
        places = [n for n, at in enumerate(party.rules.combat.locations.values()) for _ in at.on]
        if places:
            frame.values["location"] = self.rng.choice(np.array(places, np.int8), len(trials))
        batch.run(accidents.phases["melee"][member].programs["accident"], frame)
        party.leave(batch, each, trials)
