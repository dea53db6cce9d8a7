"""The state of many trials of one fight, and running a program on some of them."""

from collections.abc import Hashable, Mapping
from typing import Protocol

import numpy as np

from rollunder.arrays import Flags, Ints, signed_type
from rollunder.game.combat.endings import STANDING
from rollunder.game.combat.engine.frames import Frame
from rollunder.game.combat.engine.order import TurnOrder
from rollunder.game.combat.engine.randomness import RandomSource
from rollunder.game.combat.engine.surveys import surveyed
from rollunder.game.combat.engine.targeting import picker_for
from rollunder.game.combat.model import Fight, InitiativeGroup
from rollunder.game.combat.program.instructions import Instruction, Program
from rollunder.game.combat.program.nodes import ACTOR, OPPONENT, Node

_PLACE = "place in the repeating frame"


class Observer(Protocol):
    """Is told what happens, to write a replay or to weigh an attack."""

    def note(self, instruction: Instruction, frame: Frame) -> None:
        """A "note" or an "out" instruction has run, in the trials of this frame."""

    def rolled(self, node: Node, rows: Ints | int, totals: Ints) -> None:
        """A die has been rolled, on these rows of it."""

    def ordered(self, group: InitiativeGroup, thrown: Ints, order: TurnOrder) -> None:
        """Initiative has been rolled. `thrown` is [member, trial]: which roll came up."""


class Batch:
    """Many trials of a fight, side by side. Those of each line-up lie together, in order."""

    def __init__(
        self,
        fight: Fight,
        trials: Ints | int,
        random: RandomSource,
        observer: Observer | None = None,
    ) -> None:
        """`trials` is how many each line-up gets."""
        self.fight, self.random, self.observer = fight, random, observer
        self.round = 1
        # Line-up n has the trials from edges[n] up to edges[n + 1].
        self.edges = np.r_[0, np.cumsum(trials)]
        self.line_up = self.spread(np.arange(fight.line_ups, dtype=signed_type(fight.line_ups)))
        # Health and every other state, each as [location, fighter, trial].
        self.state = {name: self.spread(start) for name, start in fight.starts.items()}
        self.fate = self.spread(fight.fates)  # [fighter, trial]
        self.standing = self.spread(fight.standing)  # [side, trial]
        # What `allies` and `foes` read. It lags behind `standing` while several act at once.
        self.head_counts = self.standing
        self.targets = [picker_for(fight, side, self.spread) for side in (0, 1)]
        self.groups = fight.groups
        # With a changed order: Initiative, and each one's first column in the group's table. Both
        # are [fighter, trial], and the first is kept only for an observer.
        self.initiative: Ints | None = None
        self.first_columns: Ints | None = None
        self.orders: dict[InitiativeGroup, TurnOrder] = {}
        self.decided: list[Ints] = []  # [round][line-up]: how many trials were decided in it
        # Where ties act together: the frames of the blows so far, and what will land each.
        self.unsettled: list[tuple[Program, Frame, tuple[Hashable, ...]]] = []
        self.is_over = False  # while the steps after a fight run, which cannot change who won

    def spread(self, by_line_up: Ints) -> Ints:
        """A new array with a last axis of trials, from one with a last axis of line-ups."""
        return np.repeat(by_line_up, np.diff(self.edges), axis=-1)

    def count(self, flags: Flags) -> Ints:
        """[line-up]: in how many of its trials a flag is set."""
        if self.fight.line_ups == 1:
            return np.array([np.count_nonzero(flags)])
        return np.diff(flags.nonzero()[0].searchsorted(self.edges))

    @property
    def trials(self) -> int:
        return len(self.fate[0])

    @property
    def going(self) -> Flags:
        """[trial]: whether both sides still stand."""
        return np.asarray(np.minimum(self.standing[0], self.standing[1]) > 0)

    @property
    def health(self) -> Ints:
        """[fighter, trial], summed over the locations."""
        health = self.state["health"]
        return np.asarray(health[0] if len(health) == 1 else health.sum(axis=0, dtype=np.int32))

    def frame(self, trials: Ints, fighters: Mapping[int, Ints | int]) -> Frame:
        """A frame of these trials. `Frame.of` says what `fighters` holds."""
        return Frame.of(self, trials, fighters)

    def frame_where(self, flags: Flags, fighters: Mapping[int, Ints | int]) -> Frame:
        """The same for the trials in which a flag is set."""
        fixed = {role: who for role, who in fighters.items() if isinstance(who, int)}
        if len(fixed) == len(fighters):
            return Frame.among(self, flags, fixed)
        return self.frame(flags.nonzero()[0], fighters)

    def keep(self, trials: Ints) -> None:
        """Between rounds, drop all the other trials, which are over."""
        for name, state in self.state.items():
            if name in self.fight.resets["melee"]:
                # It is about to start afresh, and so need not be copied.
                self.state[name] = np.empty((*state.shape[:2], len(trials)), state.dtype)
            else:
                self.state[name] = state.take(trials, axis=-1, mode="wrap")
        self.edges = trials.searchsorted(self.edges)
        self.line_up = self.line_up.take(trials, mode="wrap")
        self.fate = self.fate.take(trials, axis=-1, mode="wrap")
        self.standing = self.head_counts = self.standing.take(trials, axis=-1, mode="wrap")
        if self.first_columns is not None:
            self.first_columns = self.first_columns.take(trials, axis=-1, mode="wrap")
        for targets in self.targets:
            targets.keep(trials)
        lasting = self.orders if self.fight.order_once else {}
        self.orders = {group: order.only(trials) for group, order in lasting.items()}
        self.random.keep(trials)

    def roll(self, node: Node, rows: Ints | int, frame: Frame) -> Ints:
        totals = self.random.roll(node, rows, frame)
        if self.observer:
            self.observer.rolled(node, rows, totals)
        return totals

    def survey(self, node: Node, frame: Frame) -> Ints:
        if node.op != "target":
            return surveyed(node, frame, self.random)
        side = "ab".index(node.label)
        return self.targets[side].aim(frame, self.standing[side], self.random)

    def run(self, program: Program, frame: Frame) -> Frame:
        """Run a program in the trials of a frame, and return those that it did not stop."""
        for instruction in program:
            node = instruction.value
            match instruction.opcode:
                case "keep":
                    frame.value(node)
                case "set" if instruction.name in self.state:
                    location = instruction.operands.get("location")
                    frame.write(self.state[instruction.name], instruction.role, location, node)
                case "stop":
                    frame = frame.where(~frame.flags(node))
                    if not frame.size:
                        break
                case "where":
                    if (part := frame.where(frame.flags(node))).size:
                        self.run(instruction.body, part)
                case "repeat":
                    self._repeat(instruction, frame)
                case "out":
                    self._out(instruction, frame)
                case "fate":
                    self._change_fate(instruction, frame)
                case "call":
                    self._call(instruction, frame)
                case "note":
                    if self.observer and (part := frame.picked(frame.flags(node))).size:
                        self.observer.note(instruction, part)
        return frame

    def results(self, program: Program, frame: Frame) -> dict[str, Ints]:
        """Run a program that stops no trial, and give its last instruction's operands by name."""
        self.run(program, frame)
        return {name: frame.numbers(node) for name, node in program[-1].operands.items()}

    def _repeat(self, instruction: Instruction, frame: Frame) -> None:
        times = frame.numbers(instruction.value)
        if frame.mask is not None:
            times = times * frame.mask
        moment, picks = self.random.moment, np.flatnonzero(times)
        for nth in range(1, int(times.max()) + 1):
            self.random.moment = (*moment, nth)
            # Always a new frame, so that each repeat rolls its own dice.
            part = frame.part(picks)
            part.values[instruction.operands["nth"]] = part.filled(nth, np.int8)
            part.values[_PLACE] = picks
            picks = self.run(instruction.body, part).input(_PLACE)
            if not (picks := picks[times.take(picks) > nth]).size:
                break
        self.random.moment = moment

    def _call(self, instruction: Instruction, frame: Frame) -> None:
        assert instruction.routine is not None
        other, routine = instruction.operands.get("other"), instruction.routine
        # A mask needs one fighter in each role.
        varies = other is not None and not other.constant and other.op != "who"
        if not instruction.value.constant or (varies and frame.mask is not None):
            flags = frame.flags(instruction.value)
            if not (frame := frame.picked(flags) if varies else frame.where(flags)).size:
                return
        fighters, known = {ACTOR: frame.fighter(instruction.role)}, None
        if other is not None:
            if other.op == "target":
                known = self.targets["ab".index(other.label)].known
            if known is None:
                who = frame.fighter(other.role) if other.op == "who" else frame.value(other)
                fighters[OPPONENT] = (
                    who if isinstance(who, int) else who.astype(np.uint8, copy=False)
                )
        operands = instruction.operands.items()
        inner = frame.recast(
            fighters, {op: frame.numbers(n) for op, n in operands if op != "other"}
        )
        if known is not None:
            inner.cast_lazily(OPPONENT, known)
        self.random.pass_on(frame, inner)
        moment = self.random.moment
        if instruction.name and other is not None:
            self.random.moment = (
                *moment,
                other.site,
            )  # one routine can be called for several picks
        if routine.settle:
            self.unsettled.append((routine.settle, inner, self.random.moment))
        self.run(routine.program, inner)
        self.random.moment = moment

    def _change_fate(self, instruction: Instruction, frame: Frame) -> None:
        role, fate = instruction.role, instruction.operands["fate"]
        if not (frame := frame.picked(frame.flags(instruction.value))).size:
            return
        old, new = frame.read(self.fate[None], role), frame.numbers(fate)
        if (falling := frame.picked((old == STANDING) & (new != STANDING))).size:
            self.take_out(falling, role, falling.numbers(fate))
        self.fate.reshape(-1)[frame.cells(role)] = new
        rising = frame.picked((old != STANDING) & (new == STANDING))
        if rising.size and not self.is_over:
            side = self._side_of(rising, role)
            others = self.standing[side].take(rising.trials, mode="wrap")
            self.targets[side].add(rising, role, others)
            self.standing[side][rising.trials] = others + 1
        if self.observer and (changed := frame.picked(old != new)).size:
            self.observer.note(instruction, changed)

    def _out(self, instruction: Instruction, frame: Frame) -> None:
        frame = frame.picked(frame.flags(instruction.value))
        if frame.size and (fallen := instruction.operands["fallen"]).high:
            frame = frame.where(~frame.flags(fallen))
        if frame.size:
            self.take_out(frame, instruction.role, frame.numbers(instruction.operands["fate"]))
            if self.observer:
                self.observer.note(instruction, frame)

    def take_out(self, frame: Frame, role: int, fates: Ints) -> None:
        """Give these fates to the fighters in one role of a frame, who must be standing."""
        cells, trials = frame.cells(role), frame.trials
        self.fate.reshape(-1)[cells] = fates
        for name in self.fight.remembering:
            # It forgets, and is forgotten.
            self.state[name].reshape(-1)[cells] = 0
            known = self.state[name][0].take(trials, axis=1)
            self.state[name][0][:, trials] = known * (known != frame.who(role).astype(np.int16) + 1)
        if self.is_over:
            return
        side = self._side_of(frame, role)
        self.standing[side][trials] = left = self.standing[side].take(trials, mode="wrap") - 1
        self.targets[side].remove(frame, role, left)

    def _side_of(self, frame: Frame, role: int) -> int:
        """All who have one role in a frame are of one side."""
        return int(frame.cells(role)[0] >= self.fight.sizes[0] * self.trials)
