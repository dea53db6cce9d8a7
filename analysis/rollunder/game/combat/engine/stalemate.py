"""Finds the trials in which nothing can happen any more, so that they need not be played on.

This is abstract interpretation. Each program is read with the least and the most that every number
can be, starting from a trial's own states. A state that some step could change is widened to its
bounds, and the programs are read again, until that widens no more. A trial has stalled if no change
of health or fate was ever in reach.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from rollunder import limits
from rollunder.arrays import Flags, Ints, distinct_rows
from rollunder.game.combat.endings import EMPTY, STANDING
from rollunder.game.combat.engine.batch import Batch
from rollunder.game.combat.model import PENDING_FATE, Troop
from rollunder.game.combat.program.instructions import Instruction, Program
from rollunder.game.combat.program.nodes import ACTOR, NOBODY, OPPONENT, Node
from rollunder.game.combat.program.ranges import CellRanges, Span

_MOST_ROWS = 2**19  # pairs of fighters times trials, at once


def stalled(batch: Batch, trials: Ints) -> Flags:
    """Which of these trials can never end, after the batch's round. Round 0 is before the fight."""
    numbers = [
        batch.line_up[None],
        batch.fate,
        *(s.reshape(-1, batch.trials) for s in batch.state.values()),
    ]
    _, which = distinct_rows(np.concatenate([each[:, trials] for each in numbers]).T)
    examples = trials[np.unique(which, return_index=True)[1]]
    size = max(_MOST_ROWS // len(batch.fight) ** 2, 1)
    parts = (
        _Analysis(batch, examples[n : n + size]).stalled() for n in range(0, len(examples), size)
    )
    return np.concatenate([*parts])[which]


class _Analysis:
    """Some trials of a batch. Here they are numbered from 0."""

    def __init__(self, batch: Batch, trials: Ints) -> None:
        self.batch, self.fight = batch, batch.fight
        self.line_up, self.fate = batch.line_up[trials].astype(np.int64), batch.fate[:, trials]
        self.standing = batch.standing[:, trials].astype(np.int64)
        self.state = {
            name: state[..., trials].astype(np.int64) for name, state in batch.state.items()
        }
        self.can_change = np.zeros(len(trials), bool)
        # By state, [fighter, trial]: whether it has been widened.
        resets = {name for each in self.fight.resets.values() for name in each}
        self.loose = {name: np.full(self.fate.shape, name in resets) for name in self.state}
        self.widened = True

    def stalled(self) -> Flags:
        while self.widened and not self.can_change.all():
            self.widened = False
            for troop, members in self._turns():
                self._read_round(troop, members)
        return np.asarray(~self.can_change)

    def _turns(self) -> Iterator[tuple[Troop, Sequence[int]]]:
        """One fighter comes first and alone, since its attack nearly always settles the matter."""
        fight, number = self.fight, self.batch.round
        to_come = {
            "melee": True,
            "volley": number < fight.volleys,
            "charge": number <= fight.volleys,
        }
        for part in (slice(1), slice(1, None)):
            for phase, troops in fight.phases.items():
                yield from ((troop, troop.members[part]) for troop in troops if to_come[phase])

    def _read_round(self, troop: Troop, members: Sequence[int]) -> None:
        which, trials = np.nonzero((self.fate[[*members]] == STANDING) & ~self.can_change)
        if not trials.size:
            return
        actors, programs = np.array(members)[which], troop.programs

        def read(program: Program, reach: Flags) -> tuple["_Reading", Flags]:
            reading = _Reading(self, trials, {ACTOR: actors}, {})
            return reading, reading.read(program, reach)

        everywhere = np.ones(len(trials), bool)
        turn, reach = read(programs["turn"], read(programs["turns_while"], everywhere)[1])
        read(programs["attack"], reach & turn.ranges.can_hold(troop.attacks))
        read(programs.get("end_of_round", ()), everywhere)
        if not self.batch.round:
            read(programs.get("start", ()), everywhere)


class _Reading:
    """One program, in some *rows*. Each row is a trial, with a fighter in each role."""

    def __init__(
        self, analysis: _Analysis, trials: Ints, who: Mapping[int, Ints], inputs: Mapping[str, Span]
    ) -> None:
        self.analysis, self.trials, self.who, self.inputs = analysis, trials, who, inputs
        self.ranges = CellRanges(self._supplied)
        self._candidates: dict[Node, Flags] = {}  # for a pick: [member, row]

    def read(self, program: Program, reach: Flags) -> Flags:
        """Follow a program in the rows that can `reach` it. Returns those that reach its end."""
        analysis = self.analysis
        for instruction in program:
            if not (reach := reach & ~analysis.can_change[self.trials]).any():
                break
            opcode, node = instruction.opcode, instruction.value
            if opcode == "set":
                self._set(instruction, reach)
            elif opcode == "stop":
                reach = reach & (self.ranges.of(node).low <= 0)
            elif opcode in ("out", "fate"):
                analysis.can_change[self.trials[reach & self.ranges.can_hold(node)]] = True
            elif opcode in ("where", "repeat"):
                self.read(instruction.body, reach & self.ranges.can_hold(node))
            elif opcode == "call":
                self._call(instruction, reach & self.ranges.can_hold(node))
        return reach

    def _set(self, setting: Instruction, reach: Flags) -> None:
        analysis, name = self.analysis, setting.name
        if name not in analysis.state:
            return
        if "loss" in setting.operands:
            changes = reach & self.ranges.can_hold(setting.operands["loss"])
        else:
            old = self._now(name, setting.role, setting.operands.get("location"))
            new = self.ranges.of(setting.value)
            changes = reach & ((new.low < old.high) | (new.high > old.low))
        if name in ("health", PENDING_FATE):
            analysis.can_change[self.trials[changes]] = True
            return
        cells = self.who[setting.role][changes], self.trials[changes]
        analysis.widened |= not analysis.loose[name][cells].all()
        analysis.loose[name][cells] = True

    def _call(self, call: Instruction, reach: Flags) -> None:
        assert call.routine is not None
        inputs = {op: node for op, node in call.operands.items() if op != "other"}
        members, possible = np.zeros(1, int), reach[None]
        if (other := call.operands.get("other")) is not None:
            span = self.ranges.of(other)
            members = np.array(other.survey.members if other.survey else call.routine.others)
            possible = possible & (span.low <= members[:, None]) & (members[:, None] <= span.high)
            possible &= self._candidates.get(other, True)
            possible &= self.analysis.fate[members[:, None], self.trials] != EMPTY
        which, rows = np.nonzero(possible)
        if rows.size:
            inner = self._inner(rows, call.role, members[which], inputs)
            inner.read(call.routine.program, np.ones(len(rows), bool))

    def _inner(self, rows: Ints, role: int, others: Ints, inputs: Mapping[str, Node]) -> "_Reading":
        spans = {
            op: Span(
                *(np.broadcast_to(end, len(self.trials))[rows] for end in self.ranges.of(node))
            )
            for op, node in inputs.items()
        }
        who = {ACTOR: self.who[role][rows], OPPONENT: others}
        return _Reading(self.analysis, self.trials[rows], who, spans)

    def _now(self, name: str, role: int, location: Node | None) -> Span:
        own = self.analysis.state[name][:, self.who[role], self.trials]
        own = own[[location.low]] if location is not None and location.constant else own
        return Span(own.min(axis=0), own.max(axis=0))

    def _supplied(self, node: Node) -> Span | None:
        analysis, trials = self.analysis, self.trials
        match node.op:
            case "state":
                now = self._now(node.label, node.role, next(iter(node.args), None))
                loose = analysis.loose[node.label][self.who[node.role], trials]
                return Span(
                    np.where(loose, node.low, now.low), np.where(loose, node.high, now.high)
                )
            case "round":
                return Span(min(analysis.batch.round + 1, limits.ROUNDS), limits.ROUNDS)
            case "who":
                exact = self.who[node.role]
            case "fate":
                exact = analysis.fate[self.who[node.role], trials].astype(np.int64)
            case "line-up":
                exact = analysis.line_up[trials]
            case "standing":
                exact = analysis.standing[node.role, trials]
            case _:
                return self._surveyed(node) if node.survey else self.inputs.get(node.op)
        return Span(exact, exact)

    def _surveyed(self, node: Node) -> Span:
        assert node.survey is not None
        members, value, names = node.survey
        shape = len(members), len(self.trials)
        which, rows = np.indices(shape).reshape(2, -1)
        inputs = dict(zip(names, node.args[1:], strict=False))
        inner = self._inner(rows, node.role, np.array(members)[which], inputs)
        low, high = (
            np.broadcast_to(end, len(rows)).reshape(shape) for end in inner.ranges.of(value)
        )
        if node.op == "total":
            return Span(low.sum(axis=0), high.sum(axis=0))
        if node.op == "highest":
            return Span(low.max(axis=0), high.max(axis=0))
        # One can be picked unless another is sure to be ahead. A later pick may pass that one over.
        wanted, is_first = self.ranges.of(node.args[0]), len(node.args) == 1 + len(names)
        ahead = low.max(axis=0) * is_first
        self._candidates[node] = possible = (high > 0) & (high >= ahead) & (wanted.high > 0)
        is_sure = (ahead > 0) & (wanted.low > 0)
        return Span(np.where(is_sure, 0, NOBODY), np.where(possible.any(axis=0), node.high, NOBODY))
