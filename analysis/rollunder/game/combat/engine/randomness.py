"""Where the engine's dice come from."""

import hashlib
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import lru_cache, partial

import numpy as np
from numpy.random import Generator

from rollunder.arrays import Floats, Ints, flat_indices, signed_type
from rollunder.game.combat.engine.frames import Frame
from rollunder.game.combat.program.nodes import ACTOR, Node
from rollunder.game.initiative.scores import ScoreTable
from rollunder.montecarlo import draws
from rollunder.montecarlo.blocks import generator

# Tables this small stay in the processor's cache.
_BITS = 12
# A table of pairs takes about as long to make as it saves on so many rolls.
_WORTH_PAIRING = 2**14
# The constants of SplitMix64, by Steele, Lea and Flood: its increment, and its two rounds.
_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_ROUNDS = (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)
_STEPS = "steps in the stream"


class RandomSource:
    """Draws only as many dice as are needed, one after another."""

    def __init__(self, rng: Generator) -> None:
        self.rng, self._redraw = rng, draws.afresh(rng)
        # Where the fight is, which only common random numbers need to know: the round, the moment
        # and so on, and then which time it is of each step with `times` that is running.
        self.moment: tuple[Hashable, ...] = ()
        self._dice: dict[Node, draws.Lookup | int] = {}
        self._paired_dice: dict[Node, draws.Lookup | None] = {}

    def words(self, site: int, frame: Frame) -> tuple[Ints, draws.Redraw]:
        """A random 16-bit word for each trial, for the roll at this `site` in the rules."""
        return draws.words(self.rng, frame.size), self._redraw

    def pass_on(self, frame: Frame, inner: Frame) -> None:
        """Be told that a program has opened another, on the same trials."""

    def initiative(self, table: ScoreTable, members: Sequence[int], trials: int) -> Ints:
        """[member, trial]: which of the table's rolls comes up for each of these fighters."""
        return self._for_all("initiative", table.throw, trials)

    def roll_off(self, what: str, table: ScoreTable, members: Sequence[int], trials: int) -> Ints:
        """[member, trial]: the random bits with which the table settles their ties."""
        return self._for_all(what, table.roll_off_bits, trials)

    def _for_all(self, what: str, draw: Callable[[Generator, int], Ints], trials: int) -> Ints:
        """[row, trial]: something that is drawn for all of the batch's trials."""
        return draw(self.rng, trials)

    def keep(self, trials: Ints) -> None:
        """Forget all the other trials."""

    def roll(self, node: Node, rows: Ints | int, frame: Frame) -> Ints:
        """[trial of the frame]: a roll of a "roll" node, on one of its dice or on one each."""
        if node not in self._dice:
            self._dice[node] = _lookup(node)
        if frame.size >= _WORTH_PAIRING and (pairs := self._pairs(node)):
            words = draws.words(self.rng, -(-frame.size // 2))
            rolled = pairs.read(words, self._redraw).view(np.int8)[: frame.size]
        elif isinstance(die := self._dice[node], int):
            rolled = _fair_roll(die, *self.words(node.site, frame))
        else:
            rolled = die.read(*self.words(node.site, frame), rows)
        return rolled + node.low if node.low else rolled

    def _pairs(self, node: Node) -> draws.Lookup | None:
        if node not in self._paired_dice:
            self._paired_dice[node] = _paired_lookup(node)
        return self._paired_dice[node]


class CommonRandomNumbers(RandomSource):
    """The nth trial of every line-up meets the same dice, so that luck cancels out among them.

    A roll's word is the output of SplitMix64, a generator that can jump to any place in its stream.
    The stream is set by the moment and the roll's site, and the place by the trial and the actor.
    So a fighter's attack meets the same dice even in a variant where it comes later in the round.
    """

    def __init__(self, rng: Generator, trials: Ints) -> None:
        """`trials` is [line-up]."""
        super().__init__(rng)
        self.seed, self.most = int(rng.integers(2**63)), int(trials.max())
        self.nth = np.concatenate([np.arange(count) for count in trials[trials > 0]])  # [trial]

    def _key(self, site: Hashable) -> int:
        return _hashed(self.seed, self.moment, site)

    def _steps(self, frame: Frame) -> Ints:
        """How far along a stream each trial's word is."""

        def steps() -> Ints:
            places = self.nth.take(frame.trials, mode="wrap") << 8 | frame.who(ACTOR)
            return np.asarray(places.astype(np.uint64) * _GAMMA)

        return frame.remembered(_STEPS, steps)

    def pass_on(self, frame: Frame, inner: Frame) -> None:
        """One who answers two attackers needs other dice for each, so it takes the attacker's."""
        inner.values[_STEPS] = self._steps(frame)

    def words(self, site: int, frame: Frame) -> tuple[Ints, draws.Redraw]:
        bits = _mixed(self._steps(frame) + np.uint64(self._key(site)))
        return (bits >> np.uint64(48)).astype(np.uint16), partial(_lower_bits, bits)

    def _pairs(self, node: Node) -> None:
        """Never, since each trial must keep a word of its own."""

    def _for_all(self, what: str, draw: Callable[[Generator, int], Ints], trials: int) -> Ints:
        """It is drawn for the trials that are over too, so that the others keep their own."""
        return draw(generator(self._key(what)), self.most).take(self.nth, axis=1, mode="wrap")

    def keep(self, trials: Ints) -> None:
        self.nth = self.nth.take(trials, mode="wrap")


class DiceByFighter(CommonRandomNumbers):
    """Common random numbers across questions, as for the values of --vary, but not within one.

    Each fighter of each line-up has streams of its own, so the line-ups are independent. A roll
    depends only on the seed, the line-up's number, the trial's, the moment and who rolls. So it is
    the same however the trials are cut into blocks, and whoever else has joined either side.
    """

    def __init__(
        self,
        rng: Generator,
        seed: Hashable,
        sizes: tuple[int, int],
        line_ups: Mapping[int, Sequence[Sequence[Hashable]]],
        trials: Sequence[Ints],
    ) -> None:
        """`sizes` are the fight's. `line_ups` has the two sides of each, by its number in the
        question, and `trials` the numbers of each one's trials. `rng` settles only the rarest ties.
        """
        RandomSource.__init__(self, rng)
        self.seed, self.places = _hashed(seed), sum(sizes)
        # [line-up, fighter]: where its streams start.
        self.starts = np.zeros((len(line_ups), self.places), np.uint64)
        for row, (number, sides) in zip(self.starts, line_ups.items(), strict=True):
            for side, fighters in enumerate(sides):
                for place, who in enumerate(_identities(fighters), side * sizes[0]):
                    row[place] = _hashed(self.seed, number, side, who)
        self.nth = np.concatenate(trials)
        # [trial]: where its line-up's row begins in the flattened `starts`.
        self.rows = np.repeat(np.arange(len(trials)) * self.places, [*map(len, trials)])

    def _steps(self, frame: Frame) -> Ints:
        def steps() -> Ints:
            rows, nth = (each.take(frame.trials, mode="wrap") for each in (self.rows, self.nth))
            return self._along(rows + frame.who(ACTOR), nth)

        return frame.remembered(_STEPS, steps)

    def _along(self, cells: Ints, nth: Ints) -> Ints:
        return np.asarray(self.starts.take(cells, mode="wrap") + nth.astype(np.uint64) * _GAMMA)

    def _bits(self, what: str, members: Sequence[int]) -> Iterator[Ints]:
        """For each member, 64 random bits as [trial]."""
        # After the round and phase, the moment names the group, which others may join or leave.
        key = np.uint64(_hashed(self.seed, self.moment[:2], what))
        return (_mixed(self._along(self.rows + member, self.nth) + key) for member in members)

    def initiative(self, table: ScoreTable, members: Sequence[int], trials: int) -> Ints:
        """By inverse transform sampling, from the top 53 bits."""
        sides = len(table.chances)
        thrown = np.zeros((len(members), trials), np.min_scalar_type(sides))
        if sides > 1:
            edges = table.chances.cumsum()[:-1] / table.chances.sum()
            for row, bits in zip(thrown, self._bits("initiative", members), strict=True):
                fractions = (bits >> np.uint64(11)).view(np.int64) / 2**53
                row[:] = fractions * sides if table.fair else edges.searchsorted(fractions, "right")
        return thrown

    def roll_off(self, what: str, table: ScoreTable, members: Sequence[int], trials: int) -> Ints:
        dtype = table.roll_off_type
        surplus = np.uint64(64 - 8 * dtype.itemsize)
        return np.array([(bits >> surplus).astype(dtype) for bits in self._bits(what, members)])

    def keep(self, trials: Ints) -> None:
        super().keep(trials)
        self.rows = self.rows.take(trials, mode="wrap")


def _identities(side: Sequence[Hashable]) -> Iterator[tuple[int, int]]:
    """Each fighter's kind and which copy of it this is. Neither moves when a kind grows."""
    kinds, copies = [*dict.fromkeys(side)], Counter[Hashable]()
    for fighter in side:
        yield kinds.index(fighter), copies[fighter]
        copies[fighter] += 1


class StratifiedDice(CommonRandomNumbers):
    """Fixed dice for weighing one attack, by Latin hypercube sampling.

    Over a line-up's trials, each die shows each total as often as its chance says, in an order that
    only its site decides. That is steadier than chance, and no other line-up can change it.
    """

    def __init__(self, trials: Ints) -> None:
        super().__init__(generator(0), trials)

    def pass_on(self, frame: Frame, inner: Frame) -> None:
        """One attack has only one attacker."""

    def roll(self, node: Node, rows: Ints | int, frame: Frame) -> Ints:
        quantiles = np.empty((len(node.dice), self.most), node.dtype)
        for row, die in zip(quantiles, node.dice, strict=True):
            edges = np.rint(die.chances.cumsum() * self.most + 1e-6).astype(int)
            row[:] = np.repeat(die.totals, np.diff(edges, prepend=0))
        order = _shuffled(self._key((node.site, int(frame.who(ACTOR)[0]))), self.most)
        nth = frame.remembered("nth trial", lambda: self.nth.take(frame.trials, mode="wrap"))
        return quantiles.take(order, axis=1).take(flat_indices(rows, nth, self.most), mode="wrap")


def _hashed(*parts: Hashable) -> int:
    """64 bits that are the same in every process, as those of `hash` are not."""
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest(), "little")


def _mixed(bits: Ints) -> Ints:
    """SplitMix64's two rounds, in place."""
    for shift, factor in _ROUNDS:
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    return bits


@lru_cache(maxsize=128)
def _shuffled(seed: int, count: int) -> Ints:
    return generator(seed).permutation(count)


def _lower_bits(bits: Ints, rejected: Ints) -> Floats:
    """The 48 bits below a word, as a fraction. SplitMix64's last step changes only these."""
    own = bits[rejected]
    own ^= own >> np.uint64(31)
    return np.asarray((own & np.uint64(2**48 - 1)) / 2**48)


def _fair_roll(sides: int, words: Ints, redraw: draws.Redraw) -> Ints:
    """From 0. A division is several times quicker than a look-up.

    The few highest words would favour some faces, so they are rejected and drawn again.
    """
    rolls = (words // np.uint16(65535 // sides)).astype(np.int8)
    if (surplus := (rolls == sides).nonzero()[0]).size:
        rolls[surplus] = redraw(surplus) * sides
    return rolls


def _paired_lookup(node: Node) -> draws.Lookup | None:
    """A table that gives two rolls for each random word, if the die is small enough."""
    die = node.dice[0]
    if len(node.dice) > 1 or len(die.totals) > 32 or max(-node.low, node.high) > 60:
        return None
    return draws.Lookup.doubled(die.totals - node.low, die.chances.round(14))


def _lookup(node: Node) -> draws.Lookup | int:
    """A table of the node's dice, or the sides of its one small, fair die."""
    chances, sides = node.dice[0].chances, node.high - node.low + 1
    small = len(node.dice) == 1 and max(-node.low, node.high, sides) <= 100
    if small and len(chances) == sides and np.ptp(chances) < 1e-15:
        return sides
    # Rounded, so that a seed gives the same rolls however the same dice were added up.
    rows = [(die.totals - node.low, die.chances.round(14)) for die in node.dice]
    kind = signed_type(max(node.high - node.low, node.high, -node.low))
    widest = max(len(totals) for totals, _ in rows)
    return draws.Lookup(rows, kind, 16 if widest > 40 and len(rows) <= 8 else _BITS)
