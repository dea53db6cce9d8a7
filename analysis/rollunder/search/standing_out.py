"""What sets a character apart, and the limits which that puts on `balance`.

A value *stands out* if it is over a fifth above the median of the character's peers, or over a
third below. So does the roster's one highest or lowest, if it is that far from the roster's median.

- A value that stands out is never changed.
- No other is moved as far as one that stands out, so the strongest stays the strongest.
- None is moved past the roster's highest or lowest, unless the roster has only one or two
  different values, which say little about what is usual.
"""

from collections.abc import Mapping, Sequence
from statistics import median
from typing import NamedTuple

from rollunder import limits
from rollunder.game.combat.compile.compiler import Compiler
from rollunder.game.roster.characters import Character, Roster
from rollunder.search.levers.base import Lever, NumberLever

# As shares of the median. A strength marks a character out sooner than a weakness does.
_ABOVE, _BELOW = 1 / 5, 1 / 3
# A median below this counts as this, so that 1 does not stand out beside 0.
_LEAST_SCALE = 5


class Room(NamedTuple):
    """How far one character's value may move."""

    least: int
    most: int
    # Its distance from the median as a share of that, below 0 if it is low. 0 if it is usual.
    stands_out: float


def rooms_of(
    free: Sequence[tuple[Character, Lever]], roster: Roster, compiler: Compiler
) -> dict[tuple[Character, Lever], Room]:
    """The room of each of these characters' levers, apart from equipment."""
    # Those who are locked or have no peer count too, unless their values cannot be worked out.
    fighters = [character for character in roster if not compiler.faults([character])]
    tiers = roster.tiers.values()
    found: dict[tuple[Character, Lever], Room] = {}
    for lever in dict.fromkeys(lever for _, lever in free):
        if isinstance(lever, NumberLever) and "equipment" not in lever.kinds:
            values = {each: n for each in fighters if (n := lever.value(each)) is not None}
            for peers in tiers:
                found |= {(each, lever): room for each, room in _rooms(values, peers).items()}
    return {pair: found[pair] for pair in free if pair in found}


def _rooms(values: Mapping[Character, int], peers: Sequence[Character]) -> dict[Character, Room]:
    """The room of each of `peers` who has a value. `values` has the whole roster's, of one kind."""
    everyones = list(values.values())
    own = {each: values[each] for each in peers if each in values}
    if not own:
        return {}
    lowest, highest = min(everyones), max(everyones)
    of_peers, of_roster = median(own.values()), median(everyones)

    distances = {}
    for character, value in own.items():
        holds_a_record = value in (lowest, highest) and everyones.count(value) == 1
        in_roster = _distance(value, of_roster) if holds_a_record else 0
        distances[character] = _distance(value, of_peers) or in_roster

    if len(set(everyones)) <= 2:
        lowest, highest = -limits.VALUE, limits.VALUE
    strengths = [own[each] for each in own if distances[each] > 0]
    weaknesses = [own[each] for each in own if distances[each] < 0]
    found = {}
    for character, value in own.items():
        least = max([lowest, *(theirs + 1 for theirs in weaknesses if theirs < value)])
        most = min([highest, *(theirs - 1 for theirs in strengths if theirs > value)])
        distance = distances[character]
        found[character] = Room(value, value, distance) if distance else Room(least, most, 0)
    return found


def _distance(value: int, middle: float) -> float:
    """From the median, as a share of it, if that is enough to stand out. Otherwise 0."""
    share = (value - middle) / max(abs(middle), _LEAST_SCALE)
    return 0 if -_BELOW - 1e-9 <= share <= _ABOVE + 1e-9 else share
