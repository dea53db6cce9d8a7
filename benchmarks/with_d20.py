"""The workloads in d20, a roller of single dice. Expressions are parsed once."""

from collections import Counter

import d20
import numpy as np

_D100, _D10, _SWORD = (d20.parse(text) for text in ("1d100", "1d10", "2d6"))
# How many of each expression have been rolled, from which the benchmark knows the bits needed.
rolled = Counter[str]()


def _test(target: int) -> tuple[int, bool, bool]:
    rolled["d100"] += 1
    roll = d20.roll(_D100).total
    return roll, roll <= 5 or (roll <= target and roll < 96), roll % 11 == 0 or roll == 100


def single(trials: int) -> list[int]:
    counts = Counter(_test(55)[1:] for _ in range(trials))
    return [counts[passed, matched] for passed in (True, False) for matched in (True, False)]


def opposed(trials: int) -> list[int]:
    counts = [0, 0, 0]
    for _ in range(trials):
        (a, pass_a, _), (b, pass_b, _) = _test(60), _test(40)
        counts[0] += pass_a and (not pass_b or 60 - a > 40 - b)
        counts[1] += pass_b and (not pass_a or 40 - b > 60 - a)
        counts[2] += not (pass_a or pass_b)
    return counts


def initiative(trials: int) -> np.ndarray:
    counts = np.zeros((6, 6), int)
    for _ in range(trials):
        rolled["d10"] += 6
        scores = [value + d20.roll(_D10).total for value in (12, 10, 9, 9, 8, 7)]
        for who, score in enumerate(scores):
            counts[who, sum(other > score for other in scores)] += 1
    return counts


def fight(trials: int, size: int) -> list[int]:
    wins = [0, 0]
    for _ in range(trials):
        health = [[25] * size, [25] * size]
        while min(map(max, health)) > 0:
            for fighter in range(size):
                for side, target in enumerate((45, 40)):
                    for _ in range(2 * (health[side][fighter] > 0)):
                        _attack(target, health[1 - side])
        wins[max(health[0]) <= 0] += 1
    return wins


def _attack(target: int, foes: list[int]) -> None:
    foe = next((n for n, left in enumerate(foes) if left > 0), None)
    if foe is not None and (result := _test(target))[1]:
        rolled["d6"] += 2
        foes[foe] -= max(d20.roll(_SWORD).total * (1 + result[2]) - 2, 0)
