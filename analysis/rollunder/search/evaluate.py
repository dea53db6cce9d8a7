"""Answers many fights at once: exactly where that can be done, and otherwise with dice.

This is the only place that chooses between the two. Give it all of a question's fights in one
call, so that it can spread them over the workers.
"""

import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.random import Generator

from rollunder.arrays import Floats
from rollunder.errors import RollunderError
from rollunder.game.combat.compile.compiler import Compiler, Side
from rollunder.game.combat.endings import Endings, wins
from rollunder.game.combat.engine.simulate import WORK, batch_for, play, play_paired
from rollunder.game.combat.exact import duel
from rollunder.game.combat.model import Fight
from rollunder.game.roster.characters import Character
from rollunder.montecarlo.blocks import Job, Tally
from rollunder.montecarlo.intervals import Estimate, paired
from rollunder.montecarlo.sampler import Sampler

Pairing: TypeAlias = tuple[Side, Side]  # side A and side B
_Counts = TypeVar("_Counts")

_DUELS_TO_A_PIECE = 256  # exact duels go to the workers in pieces of this size
_VARIANTS_TO_A_JOB = 12  # each job plays the base fight again beside them


@dataclass(frozen=True)
class Readout(Generic[_Counts]):
    """What a caller wants to know about each fight."""

    # Picks it out of how fights ended, as counts that add up. Workers run it, so it must pickle.
    read: Callable[[Endings], _Counts]
    # From those counts and the trials, the numbers to which --precision applies.
    estimate: Callable[[_Counts, int], Estimate]
    detailed: bool = False  # whether it reads each fighter's fate or health, which takes longer


class Evaluation(NamedTuple, Generic[_Counts]):
    """One fight's readout."""

    counts: _Counts  # over all the trials or, if the answer is exact, as chances
    trials: int  # 0 if the answer is exact


class Scouting(NamedTuple):
    """A few trials to choose among candidates by, with common random numbers: all meet the same.

    Such numbers are never reported, since the candidate that is chosen was probably lucky.
    """

    trials: int
    stream: int = 1  # another number gives other dice. Stream 0 is kept for reporting.


class FightEvaluator:
    """Answers fights under one compiler's rules, with the method and effort of one sampler."""

    def __init__(self, compiler: Compiler, sampler: Sampler) -> None:
        self.compiler, self.sampler = compiler, sampler
        # A search comes back to the same fights, and the same dice give the same result.
        self._fight_keys: dict[tuple[tuple[Character, ...], ...], Hashable] = {}
        self._scouted: dict[tuple[Readout[Any], Scouting], dict[Hashable, Evaluation[Any]]] = {}

    def evaluate(
        self,
        pairings: Sequence[Pairing],
        readout: Readout[_Counts],
        *,
        scouting: Scouting | None = None,
        stream: int = 0,
        advance: Callable[[float], object] = lambda _: None,
    ) -> list[Evaluation[_Counts]]:
        """The readout of each fight, in order.

        Parameters
        ----------
        pairings
            The two sides of each fight.
        readout
            What to count.
        scouting
            Simulate on these dice, and not to the user's effort. Since nothing is reported, exact
            answers are then used even with --method simulate.
        stream
            Without `scouting`, each fight has its own dice. Another stream gives fresh ones.
        advance
            Without `scouting`, this is given 1 as each fight goes to the engine.
        """
        exact: list[_Counts | None] = [None] * len(pairings)
        if scouting or self.sampler.exact():
            exact = self._exact(pairings, readout.read)
        rest = [each for each, counts in zip(pairings, exact, strict=True) if counts is None]
        if scouting:
            played = iter(self._scout(rest, readout, scouting))
        else:
            played = iter(self._simulate(rest, readout, stream, advance))
        return [next(played) if counts is None else Evaluation(counts, 0) for counts in exact]

    def gains(
        self, base: Pairing, variants: Sequence[Pairing], scouting: Scouting | None = None
    ) -> Estimate:
        """How much more of a win share side A has in each variant than in `base`, as [variant].

        A gain is exact if both fights are. Otherwise the two are played on common random numbers,
        trial by trial, which gives a far narrower interval than two evaluations would.
        """
        found = np.full((len(variants), 3), np.nan)  # [variant]: the gain, its low and its high
        before = self._exact([base], _win_share)[0] if self.sampler.exact() else None
        if before is not None:
            for n, after in enumerate(self._exact(variants, _win_share)):
                if after is not None:
                    found[n] = round(after - before, 14) + 0.0  # adding 0.0 turns -0.0 into 0.0
        if rest := np.flatnonzero(np.isnan(found[:, 0])).tolist():
            found[rest] = self._paired(base, [variants[n] for n in rest], scouting)
        return Estimate(*found.T)

    def fight_key(self, scouted: Pairing) -> Hashable:
        """Equal for pairings that compile to the same fight. It must have been scouted."""
        return self._fight_keys[tuple(map(tuple, scouted))]

    def _exact(
        self, pairings: Sequence[Pairing], read: Callable[[Endings], _Counts]
    ) -> list[_Counts | None]:
        """Each fight's chances, or None where it needs dice."""
        insist, size = self.sampler.method == "exact", _DUELS_TO_A_PIECE
        starts = range(0, len(pairings), size)
        pieces = (
            partial(_read_exactly, self.compiler, pairings[n : n + size], insist, read)
            for n in starts
        )
        return list(itertools.chain.from_iterable(self.sampler.map(pieces, len(starts))))

    def _simulate(
        self,
        pairings: Sequence[Pairing],
        readout: Readout[_Counts],
        stream: int,
        advance: Callable[[float], object],
    ) -> list[Evaluation[_Counts]]:
        def fights() -> Iterator[Fight]:
            for a, b in pairings:
                yield self.compiler.fight(a, b)
                advance(1)

        size = WORK * sum(len(a) + len(b) for a, b in pairings)
        run = partial(self.sampler.simulate, count=len(pairings), stream=stream, size=size)
        return _played(fights(), readout, run)

    def _scout(
        self, pairings: Sequence[Pairing], readout: Readout[_Counts], scouting: Scouting
    ) -> list[Evaluation[_Counts]]:
        known = self._scouted.setdefault((readout, scouting), {})
        new: dict[Hashable, None] = {}  # the keys of the fights to play, in order

        def new_fights() -> Iterator[Fight]:
            for a, b in pairings:
                sides = tuple(a), tuple(b)
                if self._fight_keys.get(sides) in known:
                    continue
                fight = self.compiler.fight(a, b)
                self._fight_keys[sides] = fight.key
                if fight.key not in known and fight.key not in new:
                    new[fight.key] = None
                    yield fight

        def run(jobs: Iterable[Job]) -> list[Tally]:
            return self.sampler.scout(jobs, len(pairings), scouting.trials, scouting.stream)

        played = _played(new_fights(), readout, run)
        known.update(zip(new, played, strict=True))
        return [known[self.fight_key(pairing)] for pairing in pairings]

    def _paired(
        self, base: Pairing, variants: Sequence[Pairing], scouting: Scouting | None
    ) -> Floats:
        """Simulated gains, as [variant, (gain, low, high)]."""
        base_fight = self.compiler.fight(*base)
        fights = [self.compiler.fight(*variant) for variant in variants]
        # A variant that compiles to the base fight gains exactly nothing. Others are played once.
        new = list({fight.key: fight for fight in fights if fight.key != base_fight.key}.values())
        groups = [new[n : n + _VARIANTS_TO_A_JOB] for n in range(0, len(new), _VARIANTS_TO_A_JOB)]
        block = batch_for(base_fight) // 2
        jobs = [
            Job(partial(play_paired, [base_fight, *group]), block, _paired_estimate)
            for group in groups
        ]
        if scouting:
            tallies = self.sampler.scout(jobs, len(jobs), scouting.trials, scouting.stream)
        else:
            size = WORK * (len(base_fight) * len(jobs) + sum(map(len, new)))
            tallies = self.sampler.simulate(jobs, len(jobs), size=size)
        gains: dict[Hashable, Floats] = {base_fight.key: np.zeros(3)}
        for group, tally in zip(groups, tallies, strict=True):
            rows = np.c_[tally.estimate.p, tally.estimate.low, tally.estimate.high]
            gains.update(zip((fight.key for fight in group), rows, strict=True))
        return np.array([gains[fight.key] for fight in fights])


def is_quick(compiler: Compiler, a: Side, b: Side) -> bool:
    """Whether there is an exact answer, and soon."""
    found = duel.exact_duel(compiler, a, b)
    return found is not None and duel.is_quick(found)


def _exact_endings(compiler: Compiler, a: Side, b: Side, insist: bool) -> Endings | None:
    """The exact answer if it is quick, or else None. To `insist` is to wait, or to be refused."""
    if found := duel.exact_duel(compiler, a, b):
        return duel.endings_of(found) if insist or duel.is_quick(found) else None
    if not insist:
        return None
    if ends := compiler.fight(a, b).foregone:
        return ends
    if len(a) + len(b) > 2:
        raise RollunderError("Only a duel has an exact answer. Use --method simulate, or auto.")
    raise RollunderError(
        "This fight has steps, tactics or rerolls that no exact method knows. "
        "Use --method simulate, or auto."
    )


def _read_exactly(
    compiler: Compiler,
    pairings: Sequence[Pairing],
    insist: bool,
    read: Callable[[Endings], _Counts],
) -> list[_Counts | None]:
    found = (_exact_endings(compiler, a, b, insist) for a, b in pairings)
    return [None if ends is None else read(ends) for ends in found]


def _played(
    fights: Iterable[Fight], readout: Readout[_Counts], run: Callable[[Iterable[Job]], list[Tally]]
) -> list[Evaluation[_Counts]]:
    """Each fight's readout, from the engine unless its end is foregone.

    Fights are compiled only as `run` asks for their jobs, so few are in memory at a time.
    """
    foregone: list[Endings | None] = []

    def jobs() -> Iterator[Job]:
        for fight in fights:
            foregone.append(fight.foregone)
            if foregone[-1] is None:
                roll = partial(_play_and_read, fight, readout.detailed, readout.read)
                yield Job(roll, batch_for(fight), readout.estimate)

    # With no job at all the sampler is not asked, or it might give notice of a large question.
    waiting = jobs()
    first = next(waiting, None)
    tallies = iter(run(itertools.chain([first], waiting)) if first else [])
    simulated = (Evaluation(tally.counts, tally.trials) for tally in tallies)
    return [next(simulated) if e is None else Evaluation(readout.read(e), 0) for e in foregone]


def _play_and_read(
    fight: Fight, detailed: bool, read: Callable[[Endings], _Counts], rng: Generator, trials: int
) -> _Counts:
    return read(play(fight, detailed, rng, trials))


def _win_share(ends: Endings) -> float:
    return float(wins(ends.outcomes))


def _paired_estimate(sums: Floats, trials: int) -> Estimate:
    """`sums` has the sums of each variant's differences from the base, and of their squares."""
    return paired(sums[0], sums[1], trials)
