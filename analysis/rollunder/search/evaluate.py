"""Answers many fights at once: exactly where that can be done, and otherwise with dice.

This is the only place that chooses between the two. Give it all of a question's fights in one
call, so that they can share programs and batches, and be spread over the workers.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np

from rollunder.arrays import Floats
from rollunder.errors import RollunderError
from rollunder.game.combat.compile.compiler import Compiler, LineUp, Side
from rollunder.game.combat.endings import Endings
from rollunder.game.combat.engine.simulate import WORK, foregone
from rollunder.game.combat.exact import duel
from rollunder.game.roster.characters import Character
from rollunder.montecarlo.blocks import JointJob, Tally, TrialBlock
from rollunder.montecarlo.intervals import Estimate, paired
from rollunder.montecarlo.sampler import Sampler
from rollunder.search.measures import WIN_SHARE, Measure
from rollunder.search.packing import Contrast, Packer, Trials

_Counts = TypeVar("_Counts")
_Key: TypeAlias = tuple[tuple[Character, ...], tuple[Character, ...]]  # of a line-up

_DUELS_TO_A_PIECE = 256  # exact duels go to the workers in pieces of this size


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
        self._scouted: dict[tuple[Readout[Any], Scouting], dict[_Key, Evaluation[Any]]] = {}

    def evaluate(
        self,
        line_ups: Sequence[LineUp],
        readout: Readout[_Counts],
        *,
        scouting: Scouting | None = None,
        stream: int = 0,
        advance: Callable[[float], object] = lambda _: None,
    ) -> list[Evaluation[_Counts]]:
        """The readout of each fight, in order.

        Parameters
        ----------
        line_ups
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
        exact: list[_Counts | None] = [None] * len(line_ups)
        if scouting or self.sampler.exact():
            exact = self._exact(line_ups, readout.read)
        rest = [each for each, counts in zip(line_ups, exact, strict=True) if counts is None]
        if scouting:
            played = iter(self._scout(rest, readout, scouting))
        else:
            played = iter(self._simulate(rest, readout, stream, advance))
        return [next(played) if counts is None else Evaluation(counts, 0) for counts in exact]

    def gains(
        self,
        base: LineUp,
        variants: Sequence[LineUp],
        measure: Measure = WIN_SHARE,
        scouting: Scouting | None = None,
    ) -> Estimate:
        """How much more of a measure side A has in each variant than in `base`, as [variant]."""
        less_the_base = [[{n: 1, 0: -1}] for n in range(1, len(variants) + 1)]
        return self.contrasts([base, *variants], less_the_base, measure, scouting)[:, 0]

    def contrasts(
        self,
        line_ups: Sequence[LineUp],
        rows: Sequence[Sequence[Contrast]],
        measure: Measure,
        scouting: Scouting | None = None,
    ) -> Estimate:
        """Weighted sums of a measure over fights, such as one less another, as [row, contrast].

        A row is exact if all its fights are. Otherwise they are played on common random numbers,
        trial by trial, which gives a far narrower interval than separate evaluations would.
        Each row has as many contrasts, and stops when all of them are precise enough.
        """
        found = np.zeros((3, len(rows), max(map(len, rows), default=1)))  # value, low and high
        means = np.full(len(line_ups), np.nan)
        if self.sampler.exact():
            means[:] = self._exact(line_ups, partial(_exact_mean, measure))
        for n, row in enumerate(rows):
            found[:, n] = [sum(weight * means[line] for line, weight in c.items()) for c in row]
        found = found.round(14) + 0.0  # adding 0.0 turns -0.0 into 0.0
        if rest := np.flatnonzero(np.isnan(found[0]).any(axis=1)).tolist():
            found[:, rest] = self._contrasted(line_ups, [rows[n] for n in rest], measure, scouting)
        return Estimate(*found)

    def _exact(
        self, line_ups: Sequence[LineUp], read: Callable[[Endings], _Counts]
    ) -> list[_Counts | None]:
        """Each fight's chances, or None where it needs dice."""
        insist, size = self.sampler.method == "exact", _DUELS_TO_A_PIECE
        starts = range(0, len(line_ups), size)
        pieces = (
            partial(_read_exactly, self.compiler, line_ups[n : n + size], insist, read)
            for n in starts
        )
        return list(itertools.chain.from_iterable(self.sampler.map(pieces, len(starts))))

    def _simulate(
        self,
        line_ups: Sequence[LineUp],
        readout: Readout[_Counts],
        stream: int,
        advance: Callable[[float], object],
    ) -> list[Evaluation[_Counts]]:
        packer, shared_seed = Packer(self.compiler, line_ups), self.sampler.shared_seed(stream)

        def blocks(wanted: Trials) -> Iterator[TrialBlock]:
            for block in packer.own_dice(readout.read, readout.detailed, wanted, shared_seed):
                advance(sum(block.trials.values()) / self.sampler.effort.trials)
                yield block

        job = JointJob(len(line_ups), blocks, readout.estimate)
        tallies = self.sampler.simulate([job], len(line_ups), stream, _work_in(line_ups))
        return _evaluations(packer, tallies, readout)

    def _scout(
        self, line_ups: Sequence[LineUp], readout: Readout[_Counts], scouting: Scouting
    ) -> list[Evaluation[_Counts]]:
        known = self._scouted.setdefault((readout, scouting), {})
        keys = [(tuple(a), tuple(b)) for a, b in line_ups]
        new = [key for key in dict.fromkeys(keys) if key not in known]
        if new:
            packer = Packer(self.compiler, new)
            blocks = partial(packer.common_dice, readout.read, readout.detailed)
            job = JointJob(len(new), blocks, readout.estimate)
            tallies = self.sampler.scout([job], len(new), scouting.trials, scouting.stream)
            known.update(zip(new, _evaluations(packer, tallies, readout), strict=True))
        return [known[key] for key in keys]

    def _contrasted(
        self,
        line_ups: Sequence[LineUp],
        rows: Sequence[Sequence[Contrast]],
        measure: Measure,
        scouting: Scouting | None,
    ) -> Floats:
        """Simulated contrasts, as [(value, low, high), row, contrast]."""
        # Fights that play out alike are played once. Where they cancel out, no dice are needed.
        firsts = self.compiler.alike(line_ups)
        merged = [tuple(_merged(contrast, firsts) for contrast in row) for row in rows]
        new = [row for row in dict.fromkeys(merged) if any(row)]
        contrasts = [[*map(dict, row)] for row in new]
        blocks = partial(Packer(self.compiler, line_ups).contrasted, contrasts, measure.in_trials)
        job = JointJob(len(new), blocks, lambda *tally: measure.scaled(_paired_estimate(*tally)))
        if scouting:
            tallies = self.sampler.scout([job], len(new), scouting.trials, scouting.stream)
        else:
            played = {line for row in contrasts for contrast in row for line in contrast}
            size = _work_in([line_ups[n] for n in played])
            tallies = self.sampler.simulate([job], len(new), size=size)
        found = np.zeros((3, len(rows), len(rows[0])))
        by_row = dict(zip(new, tallies, strict=True))
        for n, row in enumerate(merged):
            if tally := by_row.get(row):
                estimate = _paired_estimate(tally.counts, tally.trials)
                found[:, n] = np.where([*map(bool, row)], [*vars(estimate).values()], 0)
        return found


def _merged(contrast: Contrast, firsts: Sequence[int]) -> tuple[tuple[int, float], ...]:
    """Its line-ups and weights, with each line-up's weight moved to the first that is like it."""
    weights: dict[int, float] = {}
    for line, weight in contrast.items():
        weights[firsts[line]] = weights.get(firsts[line], 0) + weight
    return tuple(sorted((line, weight) for line, weight in weights.items() if abs(weight) > 1e-9))


def _work_in(line_ups: Sequence[LineUp]) -> int:
    return WORK * sum(len(a) + len(b) for a, b in line_ups)


def _evaluations(
    packer: Packer, tallies: Sequence[Tally], readout: Readout[_Counts]
) -> list[Evaluation[_Counts]]:
    """For each of the packer's line-ups. Those whose end is foregone have no tally."""
    simulated = (Evaluation(tally.counts, tally.trials) for tally in tallies)
    certain = map(packer.foregone.get, range(len(packer.line_ups)))
    return [Evaluation(readout.read(ends), 0) if ends else next(simulated) for ends in certain]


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
    if ends := foregone(compiler.fight([(a, b)])).get(0):
        return ends
    if compiler.asking == "measures":
        raise RollunderError("Measures have no exact answer. Use --method simulate, or auto.")
    if len(a) + len(b) > 2:
        raise RollunderError("Only a duel has an exact answer. Use --method simulate, or auto.")
    raise RollunderError(
        "This fight has steps, tactics, talents, shooting or rerolls that no exact method knows. "
        "Use --method simulate, or auto."
    )


def _read_exactly(
    compiler: Compiler,
    line_ups: Sequence[LineUp],
    insist: bool,
    read: Callable[[Endings], _Counts],
) -> list[_Counts | None]:
    found = (_exact_endings(compiler, a, b, insist) for a, b in line_ups)
    return [None if ends is None else read(ends) for ends in found]


def _exact_mean(measure: Measure, ends: Endings) -> float:
    return measure.sums(ends)[0]


def _paired_estimate(sums: Floats, trials: int) -> Estimate:
    """`sums` is [contrast, sum or sum of squares]."""
    return paired(sums[:, 0], sums[:, 1], trials)
