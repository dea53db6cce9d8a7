"""An opposed test of Imperium or Tempestas, one pair of rolls at a time."""

from collections import Counter


def by_margin(roll):
    return roll.margin


def winner(a, b, both_fail="neither", score=by_margin):
    if a.passed != b.passed:
        return "a_wins" if a.passed else "b_wins"
    if not a.passed and both_fail != "compare":
        return "neither"
    if score(a) == score(b):
        return "tie"
    return "a_wins" if score(a) > score(b) else "b_wins"


def contest(rolls_a, rolls_b, both_fail="neither", tie="tie", score=by_margin):
    # Floats, because 10,000 sums of fractions for each contest would be most of the suite's time.
    theirs = [(b, float(chance)) for b, chance in rolls_b.items()]
    odds = Counter()
    for a, chance in rolls_a.items():
        mine = float(chance)
        for b, other in theirs:
            odds[winner(a, b, both_fail, score)] += mine * other

    tied = 0 if tie == "tie" else odds.pop("tie", 0)
    share_a, share_b = {"a": (1, 0), "b": (0, 1), "coin": (0.5, 0.5)}.get(tie, (0, 0))
    odds["a_wins"] += tied * share_a
    odds["b_wins"] += tied * share_b
    if both_fail == "reroll":
        odds.pop("neither", None)
    # Rolling again until it is settled shares out what was dropped in proportion.
    return {outcome: chance / odds.total() for outcome, chance in odds.items()}
