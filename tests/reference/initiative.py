"""Who acts first. A score is anything that compares, and the higher acts earlier."""

from collections import Counter
from fractions import Fraction
from itertools import combinations, permutations, product
from math import prod

from reference.percentile import D100, imperium


def fixed(value):
    return [value]


def plus_die(value, sides=10):
    return [value + roll for roll in range(1, sides + 1)]


def by_test(value):
    return [(imperium(value, roll).passed, value - roll) for roll in D100]


def in_order(scores):
    """The groups of equal score, the highest first."""
    return tuple(
        tuple(name for name in scores if scores[name] == score)
        for score in sorted(set(scores.values()), reverse=True)
    )


def every_throw(line_up):
    """Count the throws that give each grouping, by brute force."""
    throws = product(*line_up.values())
    return Counter(in_order(dict(zip(line_up, scores, strict=True))) for scores in throws)


def from_the_top(line_up):
    """The same count, by calling out each score from the highest down and seeing who has it."""
    counted = {name: Counter(scores) for name, scores in line_up.items()}
    ways = Counter({(): 1})
    for score in sorted(set().union(*counted.values()), reverse=True):
        for groups, count in list(ways.items()):
            placed = sum(groups, ())
            able = [name for name in line_up if name not in placed and counted[name][score]]
            for size in range(1, len(able) + 1):
                for group in combinations(able, size):
                    ways[*groups, group] += count * prod(counted[name][score] for name in group)
    return Counter({g: count for g, count in ways.items() if sum(map(len, g)) == len(line_up)})


def orders(line_up, together):
    """The chance of each order. `line_up` gives each name's equally likely scores."""
    throws = prod(map(len, line_up.values()))
    ways = every_throw(line_up) if throws <= 10_000 else from_the_top(line_up)
    odds = Counter()
    for groups, count in ways.items():
        chance = Fraction(count, throws)
        if together:
            odds[groups] += chance
            continue
        roll_offs = list(product(*map(permutations, groups)))
        for settled in roll_offs:
            odds[tuple((name,) for group in settled for name in group)] += chance / len(roll_offs)
    return odds


def written(odds):
    return {" > ".join(map(" = ".join, groups)): chance for groups, chance in odds.items()}


def positions(odds):
    """The chance of each (name, position, shared)."""
    found = Counter()
    for groups, chance in odds.items():
        ahead = 0
        for group in groups:
            for name in group:
                found[name, ahead + 1, len(group) > 1] += chance
            ahead += len(group)
    return found


def places_in_a_crowd(name, line_up):
    """One name's `positions` when the tied act together, adding the others one by one."""
    found = Counter()
    for mine in line_up[name]:
        places = {(1, False): 1 / len(line_up[name])}
        for scores in (scores for other, scores in line_up.items() if other != name):
            above = sum(score > mine for score in scores) / len(scores)
            level = sum(score == mine for score in scores) / len(scores)
            below = sum(score < mine for score in scores) / len(scores)
            before, places = places, Counter()
            for (position, shared), chance in before.items():
                if chance > 1e-16:
                    places[position + 1, shared] += chance * above
                    places[position, True] += chance * level
                    places[position, shared] += chance * below
        for place, chance in places.items():
            found[name, *place] += chance
    return found


def mean_position(name, line_up):
    """When ties are rolled off, each other combatant is ahead on half of the ties."""
    others = Counter()
    for scores in (scores for other, scores in line_up.items() if other != name):
        for score in scores:
            others[score] += 1 / len(scores)
    ahead = sum(
        count * (1 if score > mine else 0.5 if score == mine else 0)
        for mine in line_up[name]
        for score, count in others.items()
    )
    return 1 + ahead / len(line_up[name])
