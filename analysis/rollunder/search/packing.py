"""Packs many line-ups' trials into blocks, each of which is compiled and played as one fight.

How they are packed depends on the question alone, so a seed gives the same result anywhere.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.random import Generator

from rollunder.arrays import Array, Floats, Ints
from rollunder.game.combat.compile.compiler import Compiler, LineUp
from rollunder.game.combat.compile.splitting import in_parts
from rollunder.game.combat.endings import Endings
from rollunder.game.combat.engine.batch import Batch
from rollunder.game.combat.engine.randomness import CommonRandomNumbers, DiceByFighter, RandomSource
from rollunder.game.combat.engine.simulate import batch_for, foregone, play, play_each
from rollunder.game.combat.model import Fight
from rollunder.montecarlo.blocks import TrialBlock

_Counts = TypeVar("_Counts")
Trials: TypeAlias = Mapping[int, int]  # by line-up
# Makes a block's dice from its generator. It goes to a worker, so it must pickle.
_Dice: TypeAlias = Callable[[Generator], RandomSource]
# A weighted sum of line-ups' results, by line-up, such as one less another.
Contrast: TypeAlias = Mapping[int, float]

# With so many trials times fighters, a line-up gains more from programs of its own, in which the
# sheets are constant, than it costs to compile them.
_WORTH_A_BLOCK = 2**19
# These bound a block's tables, which have an entry for each two places of each line-up.
_MOST_LINE_UPS, _MOST_ENTRIES = 2**11, 2**20
_FEWEST_VARIANTS = 16  # that a block on common random numbers has room for
_MOST_COMPARED = 512  # line-ups in a block of contrasts. Any more would each get too few trials.


class Packer:
    """Makes the blocks of one question. Each of its public methods suits `JointJob.blocks`."""

    def __init__(self, compiler: Compiler, line_ups: Sequence[LineUp]) -> None:
        self.compiler, self.line_ups = compiler, line_ups
        self.sizes = [(len(a), len(b)) for a, b in line_ups]
        self.foregone: dict[int, Endings] = {}  # those that were found to need no dice
        self._examined: set[int] = set()
        self._sent = Counter[int]()  # by line-up, the trials that are in blocks so far
        self._latest: tuple[Sequence[int], list[tuple[Sequence[int], Fight]]] = (), []

    def own_dice(
        self,
        read: Callable[[Endings], _Counts],
        detailed: bool,
        wanted: Trials,
        shared_seed: Hashable = None,
    ) -> Iterator[TrialBlock]:
        """Every trial of every line-up has dice of its own.

        With a `shared_seed`, they are also the dice of any other question that has that seed.
        """

        def dice(fight: Fight, trials: Trials) -> _Dice:
            return self._by_fighter(shared_seed, fight, trials) if shared_seed else RandomSource

        small = {}
        for n, left in wanted.items():
            places = sum(self.sizes[n])
            while left * places >= _WORTH_A_BLOCK or left > self._capacity(places):
                trials = min(left, self._capacity(places))
                yield from self._blocks({n: trials}, read, detailed, dice)
                left = 0 if n in self.foregone else left - trials
            if left:
                small[n] = left
        for group in self._groups(small):
            yield from self._blocks(group, read, detailed, dice)

    def _by_fighter(self, seed: Hashable, fight: Fight, trials: Trials) -> _Dice:
        # A worker needs only to tell the characters apart, so each is sent as its first place.
        line_ups = {n: [[*map(side.index, side)] for side in self.line_ups[n]] for n in trials}
        numbers = [range(self._sent[n], self._sent[n] + count) for n, count in trials.items()]
        self._sent.update(trials)
        return partial(_dice_by_fighter, seed, fight.sizes, line_ups, numbers)

    def common_dice(
        self, read: Callable[[Endings], _Counts], detailed: bool, wanted: Trials
    ) -> Iterator[TrialBlock]:
        """The nth trial of every line-up meets the same dice, if their blocks get one seed."""

        def dice(_: Fight, trials: Trials) -> _Dice:
            return partial(CommonRandomNumbers, trials=np.array([*trials.values()]))

        for group in self._in_step(wanted):
            yield from self._blocks(group, read, detailed, dice)

    def contrasted(
        self,
        contrasts: Sequence[Sequence[Contrast]],
        read: Callable[[Batch, Ints], Array],
        wanted: Trials,
    ) -> Iterator[TrialBlock]:
        """Here a simulation is not a line-up, but some `contrasts` of what is `read` from several.

        Its counts are [contrast, sum or sum of squares]. A block plays all the line-ups that its
        simulations need, on common random numbers, so that they can be compared trial by trial.
        """
        needs = {n: sorted({line for each in contrasts[n] for line in each}) for n in wanted}

        def line_ups_of(simulations: Iterable[int]) -> list[int]:
            return sorted({line for n in simulations for line in needs[n]})

        def compiled(simulations: Sequence[int]) -> Fight:
            return self.compiler.fight([self.line_ups[n] for n in line_ups_of(simulations)])

        for group in self._sharing(needs):
            for part, fight in in_parts(group, compiled):
                lines = line_ups_of(part)
                weights = {
                    n: np.array([[each.get(line, 0) for line in lines] for each in contrasts[n]])
                    for n in part
                }
                left = {n: wanted[n] for n in part}
                while left:
                    # As simulations end, the others take up their room.
                    pace = max(self._capacity(len(fight)) // len(line_ups_of(left)), 1)
                    trials = {n: min(count, pace) for n, count in left.items()}
                    asked = [(weights[n], count) for n, count in trials.items()]
                    yield TrialBlock(trials, partial(_play_contrasts, read, fight, asked))
                    left = {n: count - pace for n, count in left.items() if count > pace}

    def _sharing(self, needs: Mapping[int, Sequence[int]]) -> Iterator[list[int]]:
        """Runs of simulations whose line-ups, which they may share, fit in one block."""
        places = sum(map(max, zip(*self.sizes, strict=True)))
        most = min(_MOST_COMPARED, _MOST_ENTRIES // places**2)
        group, lines = list[int](), set[int]()
        for n, own in needs.items():
            if group and len(lines.union(own)) > most:
                yield group
                group, lines = [], set()
            group.append(n)
            lines.update(own)
        if group:
            yield group

    def _capacity(self, places: int) -> int:
        return batch_for(places, self.compiler.numbers_per_fighter)

    def _groups(self, wanted: Trials) -> Iterator[dict[int, int]]:
        """As many whole line-ups as fit. They go by size, so that few places are empty."""
        group, trials, most_a, most_b = dict[int, int](), 0, 0, 0
        for n in sorted(wanted, key=lambda n: sum(self.sizes[n])):
            a, b = self.sizes[n]
            places = max(most_a, a) + max(most_b, b)
            full = len(group) >= min(_MOST_LINE_UPS, _MOST_ENTRIES // places**2)
            if group and (full or trials + wanted[n] > self._capacity(places)):
                yield group
                group, trials, most_a, most_b = {}, 0, 0, 0
            group[n], trials = wanted[n], trials + wanted[n]
            most_a, most_b = max(most_a, a), max(most_b, b)
        if group:
            yield group

    def _in_step(self, wanted: Trials) -> Iterator[dict[int, int]]:
        """Groups whose line-ups all go through their trials at one pace."""
        pace = self._capacity(max(map(sum, self.sizes))) // _FEWEST_VARIANTS
        for group in self._groups({n: min(trials, pace) for n, trials in wanted.items()}):
            for done in range(0, max(wanted[n] for n in group), pace):
                yield {n: min(wanted[n] - done, pace) for n in group if wanted[n] > done}

    def _blocks(
        self,
        group: Trials,
        read: Callable[[Endings], _Counts],
        detailed: bool,
        dice: Callable[[Fight, Trials], _Dice],
    ) -> Iterator[TrialBlock]:
        for part, fight in self._compiled([*group]):
            if not self._examined.issuperset(part):
                self._examined.update(part)
                self.foregone |= {part[place]: ends for place, ends in foregone(fight).items()}
            if trials := {n: group[n] for n in part if n not in self.foregone}:
                of_each = {n: trials.get(n, 0) for n in part}
                counts, source = np.array([*of_each.values()]), dice(fight, of_each)
                yield TrialBlock(trials, partial(_play, read, detailed, source, fight, counts))

    def _compiled(self, numbers: Sequence[int]) -> list[tuple[Sequence[int], Fight]]:
        """One fight of these line-ups, if it can be."""

        def fight(part: Sequence[int]) -> Fight:
            return self.compiler.fight([self.line_ups[n] for n in part])

        if numbers != self._latest[0]:
            self._latest = numbers, [*in_parts(numbers, fight)]
        return self._latest[1]


def _play(
    read: Callable[[Endings], _Counts],
    detailed: bool,
    dice: _Dice,
    fight: Fight,
    trials: Ints,
    rng: Generator,
) -> list[_Counts]:
    endings = play(fight, trials, dice(rng), detailed)
    return [read(ends) for ends, count in zip(endings, trials, strict=True) if count]


def _dice_by_fighter(
    seed: Hashable,
    sizes: tuple[int, int],
    line_ups: Mapping[int, Sequence[Sequence[int]]],
    trials: Sequence[range],
    rng: Generator,
) -> DiceByFighter:
    numbers = [np.arange(each.start, each.stop) for each in trials]
    return DiceByFighter(rng, seed, sizes, line_ups, numbers)


def _play_contrasts(
    read: Callable[[Batch, Ints], Array],
    fight: Fight,
    asked: Sequence[tuple[Floats, int]],
    rng: Generator,
) -> list[Floats]:
    """`asked` has each simulation's weights, as [contrast, line-up], and its trials."""
    trials = np.max([weights.any(axis=0) * count for weights, count in asked], axis=0)
    numbers = play_each(fight, trials, CommonRandomNumbers(rng, trials), read)
    sums = []
    for weights, count in asked:
        own = weights.any(axis=0)
        contrasts = np.einsum("cl,lt->ct", weights[:, own], numbers[own, :count])
        sums.append(np.transpose([contrasts.sum(axis=1), (contrasts**2).sum(axis=1)]))
    return sums
