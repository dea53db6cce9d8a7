"""Repeated tests towards a Target Value, alone or as a race."""

from collections import Counter

LIMIT = 1000


def reached_on(rolls, target_value, extra=0):
    """The chance that each test, from the first to the limit, is the one that gets there."""
    gains = Counter()
    for roll, chance in rolls.items():
        gains[roll.margin + extra if roll.passed else None] += float(chance)

    earned, found = {0: 1.0}, []
    for _ in range(LIMIT):
        before, earned, reached = earned, Counter(), 0
        for total, chance in before.items():
            if chance < 1e-18:
                continue
            for gain, likely in gains.items():
                if gain is not None and total + gain >= target_value:
                    reached += chance * likely
                else:
                    earned[total + (gain or 0)] += chance * likely
        found.append(reached)
    return found


def alone(reached):
    odds = {(tests, "reached"): chance for tests, chance in enumerate(reached, 1) if chance}
    return odds | {(LIMIT, "unfinished"): max(1 - sum(reached), 0)}


def race(reached_a, reached_b, same_round="tie"):
    odds, short_a, short_b = Counter(), 1, 1
    for tests, (a, b) in enumerate(zip(reached_a, reached_b, strict=True), 1):
        short_a, short_b = max(short_a - a, 0), max(short_b - b, 0)
        odds[tests, "a_wins"] += a * short_b
        odds[tests, "b_wins"] += b * short_a
        odds[tests, {"tie": "tie", "a": "a_wins", "b": "b_wins"}[same_round]] += a * b
    odds[LIMIT, "unfinished"] = short_a * short_b
    return +odds
