"""The exact win share in a duel, quickly enough to try hundreds.

Without zones, an ambush or shots, the wounds that each fighter deals do not depend on those taken.
So each has a chance of felling the other with a given attack, and whoever does so sooner wins.
"""

from collections import Counter

from reference.battles import ROUND_LIMIT, Battle
from reference.initiative import orders


def after_attack(healths, losses):
    """The chance of each health above 0 after one more attack."""
    after = Counter()
    for health, chance in healths.items():
        for loss, likely in losses.items():
            if loss < health:
                after[health - loss] += chance * likely
    return after


def win_share(a, b, game="imperium", charge=None):
    """The chance that `a` wins, with half of any draw or unfinished duel."""
    battle = Battle(game, [a], [b], charge=charge)
    assert not any(battle.shoots)
    order = orders(battle.scores, battle.tied_together)
    a_first, b_first, together = (order.get(o, 0) for o in [((0,), (1,)), ((1,), (0,)), ((0, 1),)])
    healths = [Counter({health: 1}) for health in battle.health]
    lead = 0  # a's chance of winning, less b's
    for number in range(1, ROUND_LIMIT + 1):
        for phase, attacks in battle.phases(number):
            # The chance that the other's attacks leave each standing, before and after each one.
            up_a, up_b = standing = [[each.total()] for each in healths]
            for n in (0, 1):
                for _ in range(attacks):
                    losses = battle.losses.get((phase, 1 - n, n), {0: 1})
                    healths[n] = after_attack(healths[n], losses)
                    standing[n].append(healths[n].total())
            a_falls, b_falls = up_a[0] - up_a[-1], up_b[0] - up_b[-1]
            lead += a_first * (b_falls * up_a[0] - a_falls * up_b[-1])
            lead += b_first * (b_falls * up_a[-1] - a_falls * up_b[0])
            for k in range(attacks):
                lead += together * (up_b[k] * up_a[k + 1] - up_a[k] * up_b[k + 1])
        if up_a[-1] * up_b[-1] < 1e-11:
            break
    return (1 + lead) / 2


def mean_shares(rows, game="imperium"):
    """Each character's mean win share against all the others, by name."""
    return {
        name: sum(win_share(row, foe, game) for foe in rows.values() if foe is not row)
        / (len(rows) - 1)
        for name, row in rows.items()
    }
