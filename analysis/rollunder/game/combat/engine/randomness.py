"""Where the engine's dice come from."""

import zlib
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from rollunder.arrays import Ints, signed_type
from rollunder.game.combat.engine.frames import Frame
from rollunder.game.combat.program.nodes import Node
from rollunder.montecarlo import draws
from rollunder.montecarlo.blocks import generator

# Tables this small stay in the processor's cache.
_BITS = 12
# A table of pairs takes about as long to make as it saves on so many rolls.
_WORTH_PAIRING = 2**14


class RandomSource:
    """Draws only as many dice as are needed, one after another."""

    def __init__(self, rng: Generator) -> None:
        self.rng = rng

    def move_to(self, round_number: int, moment: str, *place: int) -> None:
        """Be told where the fight is. Only common random numbers need to know."""

    def words(self, site: int, frame: Frame) -> Ints:
        """A random 16-bit word for each trial, for the roll at this `site` in the rules."""
        return draws.words(self.rng, frame.size)

    def for_initiative(self) -> tuple[Generator, Ints | None]:
        """The stream to roll on, and which of its trials are still played, if not just those."""
        return self.rng, None

    def keep(self, trials: Ints) -> None:
        """Forget all the other trials."""

    def roll(self, node: Node, rows: Ints | int, frame: Frame) -> Ints:
        """[trial of the frame]: a roll of a "roll" node, on one row of its die or a row each."""
        if frame.size >= _WORTH_PAIRING and (pairs := self._pairs(node)):
            words = draws.words(self.rng, -(-frame.size // 2))
            rolled = pairs.read(words, self.rng).view(np.int8)[: frame.size]
        elif isinstance(die := _lookup(node), int):
            rolled = _fair_roll(die, self.words(node.site, frame), self.rng)
        else:
            rolled = die.read(self.words(node.site, frame), self.rng, rows)
        return rolled + node.low if node.low else rolled

    def _pairs(self, node: Node) -> draws.Lookup | None:
        return _paired_lookup(node)


class CommonRandomNumbers(RandomSource):
    """Each roll of each trial is the same in every variant of a fight, so that luck cancels out.

    Each roll has a stream of its own, found from where the fight is and from the roll's site in the
    rules. It is drawn for all the trials, whichever of them need it.
    """

    def __init__(self, seed: int, trials: int) -> None:
        super().__init__(generator(seed))
        self.seed, self.trials, self.playing = seed, trials, np.arange(trials)
        self._moment: tuple[int, ...] = ()
        self._seen: dict[tuple[int, ...], int] = {}

    def move_to(self, round_number: int, moment: str, *place: int) -> None:
        self._moment = round_number, zlib.crc32(moment.encode()), *place

    def _stream(self, site: int) -> Generator:
        # A step with `times`, or a second wound, comes to one site more than once.
        key = (*self._moment, site)
        self._seen[key] = self._seen.get(key, 0) + 1
        return generator(self.seed, (*key, self._seen[key]))

    def words(self, site: int, frame: Frame) -> Ints:
        return draws.words(self._stream(site), self.trials).take(self.playing.take(frame.trials))

    def _pairs(self, node: Node) -> None:
        """Never, since each trial must keep a word of its own."""

    def for_initiative(self) -> tuple[Generator, Ints | None]:
        return self._stream(0), self.playing

    def keep(self, trials: Ints) -> None:
        self.playing = self.playing.take(trials)
        self._seen.clear()


def _fair_roll(sides: int, words: Ints, rng: Generator) -> Ints:
    """From 0. A division is several times quicker than a look-up.

    The few highest words would favour some faces, so they are rejected and drawn again.
    """
    rolls = (words // np.uint16(65535 // sides)).astype(np.int8)
    if (surplus := (rolls == sides).nonzero()[0]).size:
        rolls[surplus] = _fair_roll(sides, draws.words(rng, surplus.size), rng)
    return rolls


@lru_cache(maxsize=64)
def _paired_lookup(node: Node) -> draws.Lookup | None:
    """A table that gives two rolls for each random word, if the die is small enough."""
    die = node.dice[0][0]
    if len(node.dice) > 1 or len(die.totals) > 32 or max(-node.low, node.high) > 60:
        return None
    return draws.Lookup.doubled(die.totals - node.low, die.chances.round(14))


@lru_cache(maxsize=512)
def _lookup(node: Node) -> draws.Lookup | int:
    """A table of the node's dice, or the sides of its one small, fair die."""
    chances, sides = node.dice[0][0].chances, node.high - node.low + 1
    small = len(node.dice) == 1 and max(-node.low, node.high, sides) <= 100
    if small and len(chances) == sides and np.ptp(chances) < 1e-15:
        return sides
    # Rounded, so that a seed gives the same rolls however the same dice were added up.
    rows = [(cell.totals - node.low, cell.chances.round(14)) for (cell,) in node.dice]
    kind = signed_type(max(node.high - node.low, node.high, -node.low))
    widest = max(len(totals) for totals, _ in rows)
    return draws.Lookup(rows, kind, 16 if widest > 40 and len(rows) <= 8 else _BITS)
