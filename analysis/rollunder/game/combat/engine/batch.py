"""The engine: many trials of one fight at once. It owns the loops, and rule files own the steps."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from rollunder.arrays import Flags, Ints
from rollunder.errors import RollunderError
from rollunder.game.combat.engine.frames import Frame
from rollunder.game.combat.engine.randomness import RandomSource
from rollunder.game.combat.engine.standing import FEW, Few, Many
from rollunder.game.combat.model import STANDING, Fight, InitiativeGroup, Troop
from rollunder.game.combat.program.instructions import Instruction, Program
from rollunder.game.combat.program.nodes import Node
from rollunder.game.combat.steps.moments import WOUND
from rollunder.game.combat.targeting import narrowed, one_at_random
from rollunder.game.combat.trials import cells_of

MOST_CYCLES = 50
# In a band of more than this, looking up who has a place is quicker than asking each member.
_FEW_MEMBERS = 12


class Observer(Protocol):
    def note(self, instruction: Instruction, frame: Frame) -> None: ...

    def rolled(self, node: Node, rows: Ints | int, totals: Ints) -> None: ...

    def ordered(self, band: InitiativeGroup, thrown: Ints, places: Ints) -> None: ...


class Turn:
    """One troop's turn, in the trials where it has come."""

    def __init__(self, troop: Troop, frame: Frame, attacks: Ints | int) -> None:
        self.troop, self.frame, self.attacks = troop, frame, attacks
        self.most = attacks if isinstance(attacks, int) else int(attacks.max())


class Batch:
    """Unless it says otherwise, every array is [fighter, trial]."""

    def __init__(
        self,
        fight: Fight,
        trials: int,
        chance: RandomSource,
        observer: Observer | None = None,
    ) -> None:
        self.fight, self.chance, self.observer = fight, chance, observer
        self.round, self._turns_taken = 1, np.zeros(trials, bool)
        self.state = {
            name: np.repeat(start[..., None], trials, 2) for name, start in fight.starts.items()
        }
        self.fate = np.repeat(fight.fates[:, None], trials, 1)
        stands = [fight.fates[fight.side(side)] == STANDING for side in (0, 1)]
        # By side, where one of it has to be found at random.
        self._targets = {
            side: (Few if size <= FEW else Many)(side * fight.sizes[0], stands[side], trials)
            for side, size in enumerate(fight.sizes)
            if size > 1 and fight.targeting == "random"
        }
        counts = np.array([each.sum() for each in stands], np.uint8)
        self.standing = np.repeat(counts[:, None], trials, 1)  # [side, trial]
        # What `allies` and `foes` read. It lags behind `standing` while everyone acts at once.
        self.head_counts = self.standing
        # [member, trial]: how many of the band act earlier. If it is queued, [place, trial]: who.
        self.places: dict[InitiativeGroup, Ints] = {}
        # [place, trial]: whether whoever has it acts together with the one before.
        self.tied: dict[InitiativeGroup, Flags] = {}

    @property
    def trials(self) -> int:
        return len(self.fate[0])

    @property
    def going(self) -> Flags:
        return np.asarray(np.minimum(*self.standing) > 0)

    @property
    def health(self) -> Ints:
        """Over all locations."""
        health = self.state["health"]
        return np.asarray(health[0] if len(health) == 1 else health.sum(axis=0, dtype=np.int32))

    def keep(self, trials: Ints) -> None:
        """Drop all the other trials, which are over."""

        def kept(array: Ints) -> Ints:
            return array.take(trials, axis=-1, mode="clip")

        for name, state in self.state.items():
            # What is about to start afresh need not be copied.
            fresh = name in self.fight.resets["melee"]
            self.state[name] = (
                np.empty((*state.shape[:2], len(trials)), state.dtype) if fresh else kept(state)
            )
        self.fate, self.standing = kept(self.fate), kept(self.standing)
        self.head_counts = self.standing
        for targets in self._targets.values():
            targets.keep(trials)
        self.places = {
            band: kept(ahead) for band, ahead in self.places.items() if self.fight.order_once
        }
        self.tied = {band: kept(tied) for band, tied in self.tied.items() if self.fight.order_once}
        self.chance.keep(trials)

    def play_round(self, number: int) -> None:
        fight, self.round = self.fight, number
        kind = "volley" if number <= fight.volleys else "melee"
        for name, start in fight.resets[kind].items():
            self.state[name][:] = start[:, None]
        if number == 1:
            self.everyone(fight.phases["melee"], "start", self.going)
        phases = [kind]
        if number == fight.volleys + 1 and "charge" in fight.phases:
            phases.insert(0, "charge")
        for phase in phases:
            self._play_phase(phase)
        self.everyone(fight.phases[kind], "end_of_round", self.going)
        self._check_health()

    def _check_health(self) -> None:
        health, floor = self.state["health"], self.fight.least_health
        if health.min() <= floor and ((health <= floor) & (self.fate == STANDING)).any():
            raise RollunderError(
                f"A fighter still stands with health at the limit of {floor:,}. "
                'Take it out with a wound step, such as out.down = "health <= 0".'
            )

    def _play_phase(self, phase: str) -> None:
        fight, wanting = self.fight, None
        for band in fight.bands:
            if band.line is not None and not (fight.order_once and band in self.places):
                self.places[band] = self._rolled_order(band, phase)
        for cycle in range(MOST_CYCLES + 1):
            self._turns_taken = np.zeros(self.trials, bool)
            for number, band in enumerate(fight.bands):
                for place in range(len(band.members)):
                    self.chance.moment = self.round, len(phase), cycle, number, place
                    self._take_turns(fight.phases[phase], band, place, wanting)
            wanting = self._turns_taken
            if not (fight.cycles and phase != "charge" and wanting.any()):
                return
        raise RollunderError(
            f"combat.turns_while still holds after {MOST_CYCLES} turns in a round."
        )

    def _rolled_order(self, band: InitiativeGroup, phase: str) -> Ints:
        assert band.line is not None
        self.chance.moment = self.round, len(phase), band.members[0]
        rng, playing = self.chance.order()
        trials = self.trials if playing is None else int(playing[-1]) + 1
        thrown = band.line.throw(rng, trials)
        scores = band.line.scored(thrown)
        places = band.line.places(scores, rng)
        if self.observer:
            self.observer.ordered(band, thrown, places)
        if self.fight.together:
            shared = places if playing is None else places.take(playing, axis=1)
            self.tied[band] = np.array([(shared != n).all(axis=0) for n in range(len(shared))])
            # Those who act together still run their steps one by one. A roll-off decides in which
            # order, or else side A would always see the fight before side B had changed it.
            places = replace(band.line, together=False).places(scores, rng)
        places = places if playing is None else places.take(playing, axis=1)
        if not self._queued(band):
            return places
        queue, each = np.empty(places.shape, np.uint8), np.arange(self.trials)
        for member, own in zip(band.members, places, strict=True):
            queue.reshape(-1)[self._cells(own, each)] = member
        return queue

    def _queued(self, band: InitiativeGroup) -> bool:
        return len(band.members) > _FEW_MEMBERS

    def _take_turns(
        self, troops: Sequence[Troop], band: InitiativeGroup, place: int, only: Flags | None
    ) -> None:
        """Those in one place of the order. More than one has it only where ties act together."""
        going = self.going if only is None else self.going & only
        moment, turns = self.chance.moment, []
        for later, (own_place, acting) in enumerate(self._sharing(band, place, going)):
            self.chance.moment = *moment, later
            for troop, frame in self._acting(troops, band, own_place, acting):
                *steps, last = troop.programs["turn"]
                if (frame := self.run(steps, frame)).size:
                    turns.append((later, Turn(troop, frame, frame.value(last.operands["count"]))))
        for nth in range(1, max((turn.most for _, turn in turns), default=0) + 1):
            for later, turn in turns:
                self.chance.moment = *moment, later, nth
                if nth <= turn.most:
                    self.attack(turn, nth)
            if self.fight.together:
                kind = "volley" if self.round <= self.fight.volleys else "melee"
                self.everyone(self.fight.phases[kind], "settle", None)

    def _sharing(
        self, band: InitiativeGroup, place: int, going: Flags
    ) -> Iterator[tuple[int, Flags]]:
        """The places whose turns are taken at once, from this one on, each with its trials."""
        if band not in self.tied:
            yield place, going
            return
        tied = self.tied[band]
        trials = going & ~tied[place]
        while trials.any():
            yield place, trials
            place += 1
            if place == len(tied):
                return
            trials = trials & tied[place]

    def _acting(
        self, troops: Sequence[Troop], band: InitiativeGroup, place: int, going: Flags
    ) -> Iterator[tuple[Troop, Frame]]:
        if self._queued(band):
            trials = going.nonzero()[0]
            who = self.places[band][place].take(trials, mode="wrap")
            frame = Frame(self, len(trials), {"trial": trials, ("who", 0): who})
            able = self.fate.take(frame[0], mode="wrap") == STANDING
            for troop in filter(band.of, troops):
                if (picks := (troop.has(who) & able).nonzero()[0]).size:
                    yield troop, frame.part(picks)
            return
        places = self.places.get(band)

        def acts(n: int) -> Flags:
            stands: Flags = self.fate[band.members[n]] == STANDING
            return stands if places is None else stands & (places[n] == place)

        for troop in troops:
            own = band.of(troop)
            if len(own) < 2:
                for n in own:
                    if (trials := (acts(n) & going).nonzero()[0]).size:
                        yield troop, self.frame(trials, band.members[n])
                continue
            # At most one of them has this place, so a sum gives its number, plus 1.
            who = np.zeros(self.trials, np.uint8)
            for n in own:
                who += acts(n).view(np.uint8) * np.uint8(band.members[n] + 1)
            if (trials := ((who > 0) & going).nonzero()[0]).size:
                frame = Frame(self, self.trials, {("who", 0): who - np.uint8(1)}).part(trials)
                frame.known["trial"] = trials
                yield troop, frame

    def frame(self, trials: Ints, who: int) -> Frame:
        return Frame(self, len(trials), {"trial": trials, 0: self._cells(who, trials)})

    def _cells(self, rows: Ints | int, trials: Ints) -> Ints:
        return cells_of(rows, trials, self.fate.shape[1])

    def everyone(self, troops: Sequence[Troop], moment: str, going: Flags | None) -> None:
        """Run a moment for all who stand at once, so none sees who else it has taken out."""
        self.head_counts = self.standing.copy()
        for troop in troops:
            for member in troop.members if troop.programs.get(moment) else ():
                acts = self.fate[member] == STANDING
                if (trials := np.flatnonzero(acts if going is None else acts & going)).size:
                    outer, self.chance.moment = (
                        self.chance.moment,
                        (self.round, len(moment), member),
                    )
                    self.run(troop.programs[moment], self.frame(trials, member))
                    self.chance.moment = outer
        self.head_counts = self.standing

    def attack(self, turn: Turn, nth: int) -> None:
        frame, side = turn.frame, 1 - turn.troop.side
        # Where ties act together, the last foe may have fled as this turn began.
        if nth > 1 or self.fight.together or not isinstance(turn.attacks, int):
            able = self.fate.take(frame[0], mode="wrap") == STANDING
            able &= self.standing[side].take(frame["trial"], mode="wrap") > 0
            if not isinstance(turn.attacks, int):
                able &= turn.attacks >= nth
            if not (frame := frame.part(able.nonzero()[0])).size:
                return
        else:
            frame = frame.afresh()
        foe = self._target(side, frame)
        frame.known["nth_attack"] = frame.filled(nth, np.int8)
        if isinstance(foe, int):
            frame.known[1] = self._cells(foe, frame["trial"])
        else:
            frame.known["who", 1] = foe
        self.run(turn.troop.programs["attack"], frame)

    def _target(self, side: int, frame: Frame) -> Ints | int:
        fight, trials = self.fight, frame["trial"]
        first, size = side * fight.sizes[0], fight.sizes[side]
        if size == 1:
            return first
        if side in self._targets:
            return self._targets[side].pick(frame, self.standing[side], self.chance)
        rows = fight.side(side)
        # Blows that land together are all aimed before any of them counts.
        health = self.health[rows] + (self.state[WOUND][0, rows] if fight.together else 0)
        health = health.take(trials, axis=1).astype(np.int64)
        standing = self.fate[rows].take(trials, axis=1) == STANDING
        targets = narrowed(standing, health - health.min() + 1, fight.targeting)
        chosen = one_at_random(targets, self.chance.rng, self.chance.rng)
        return np.asarray(chosen.argmax(axis=0).astype(np.uint8) + np.uint8(first))

    def roll(self, node: Node, rows: Ints | int, frame: Frame) -> Ints:
        totals = self.chance.roll(node, rows, frame)
        if self.observer:
            self.observer.rolled(node, rows, totals)
        return totals

    def run(self, program: Program, frame: Frame) -> Frame:
        """Returns the trials that it did not stop."""
        for instruction in program:
            node = instruction.value
            match instruction.opcode:
                case "keep":
                    frame.value(node)
                case "set":
                    cells = frame.cells(instruction.role, instruction.operands.get("location"))
                    state = self.state[instruction.name].reshape(-1)
                    state[cells] = frame.numbers(node).astype(state.dtype, copy=False)
                case "stop":
                    picks = (~frame.flags(node)).nonzero()[0]
                    frame = frame.part(picks) if picks.size < frame.size else frame
                    if not frame.size:
                        break
                case "repeat":
                    self._repeat(instruction, frame)
                case _ if (picks := frame.flags(node).nonzero()[0]).size:
                    self._where_true(instruction, frame.part(picks))
        return frame

    def _repeat(self, instruction: Instruction, frame: Frame) -> None:
        times = frame.numbers(instruction.value)
        for nth in range(1, int(times.max()) + 1):
            part = frame.part(np.flatnonzero(times >= nth))
            part.known[instruction.operands["nth"]] = np.full(part.size, nth, np.int8)
            self.run(instruction.body, part)

    def _where_true(self, instruction: Instruction, frame: Frame) -> None:
        if instruction.opcode == "where":
            self.run(instruction.body, frame)
        elif instruction.opcode == "out":
            self._take_out(instruction, frame)
        elif instruction.name == "turn":
            self._turns_taken[frame["trial"]] = True
        elif self.observer:
            self.observer.note(instruction, frame)

    def _take_out(self, instruction: Instruction, frame: Frame) -> None:
        role = instruction.role
        if fallen := instruction.operands.get("fallen"):
            standing = (~frame.flags(fallen)).nonzero()[0]
            if standing.size < frame.size and not (frame := frame.part(standing)).size:
                return
        self.take_out(frame, role, frame.numbers(instruction.value))
        if self.observer:
            self.observer.note(instruction, frame)

    def take_out(self, frame: Frame, role: int, fates: Ints) -> None:
        """Give these fates to one role of a frame, who must be standing."""
        cells, trials = frame[role], frame["trial"]
        self.fate.reshape(-1)[cells] = fates
        # All of one role are of one side.
        side = int(cells[0] >= self.fight.sizes[0] * self.trials)
        self.standing[side][trials] = left = self.standing[side].take(trials, mode="wrap") - 1
        if side in self._targets:
            self._targets[side].remove(frame.who(role), trials, left)
