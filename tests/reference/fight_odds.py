"""The exact odds of a fight, by following every way it can go.

This only suits fighters with little health, but it shows faults far too small for the few thousand
plain fights that there is time to play. A state is everyone's health, who is knocked down, and for
how many rounds each shooter is engaged. Nobody retreats.
"""

from collections import Counter
from functools import cache
from itertools import product
from math import prod

from reference.battles import CLOSE, ENGAGED_FOR, ROUND_LIMIT, Endings
from reference.initiative import orders
from reference.percentile import pass_chance


def jointly(choices):
    """Each way that independent things can turn out, with its chance."""
    for picks in product(*(choice.items() for choice in choices)):
        if chance := prod(chance for _, chance in picks):
            yield [pick for pick, _ in picks], chance


class Odds:
    def __init__(self, battle):
        assert battle.retreat_a is None and battle.retreat_b is None
        self.battle = battle
        found = orders(battle.scores, battle.tied_together)
        self.orders = {order: float(chance) for order, chance in found.items()}
        self.passes = cache(lambda target: float(pass_chance(battle.game, target)))
        self.after_strikes, self.after_wound = cache(self._after_strikes), cache(self._after_wound)

    def _after_wound(self, n, health):
        """The chance of each (health, knocked down) once any zone has been tested."""
        zone = self.battle.zone(n, health)
        if not zone:
            return {(health, False): 1}
        passes = self.passes(self.battle.zone_target(n))
        failed = (0, False) if zone == "unconscious" else (health, True)
        return {(health, False): passes, failed: 1 - passes}

    def _after_strikes(self, state, phase, group):
        battle, (health, down, engaged) = self.battle, state
        if battle.outcome(health) != "unfinished":
            return {state: 1}
        ways = {n: way for n in group if (way := battle.way(n, phase, health, engaged))}
        attacks = []
        for n, way in ways.items():
            if health[n] and n not in down:
                foes, attack = battle.choices(n, way, health), Counter()
                for foe in foes:
                    for loss, chance in battle.losses[way, n, foe].items():
                        attack[way, foe, min(loss, health[foe])] += chance / len(foes)
                attacks.append(attack)

        wounded = Counter()
        for landed, chance in jointly(attacks):
            left, now_engaged = list(health), list(engaged)
            for way, foe, loss in landed:
                left[foe] = max(left[foe] - loss, 0)
                if way in CLOSE and battle.shoots[foe]:
                    now_engaged[foe] = ENGAGED_FOR
            wounded[tuple(left), tuple(now_engaged)] += chance

        after, still_down = Counter(), down.difference(ways)
        for (left, now_engaged), chance in wounded.items():
            fates = [
                self.after_wound(n, left[n]) if left[n] < health[n] else {(left[n], False): 1}
                for n in battle.everyone
            ]
            for fate, likely in jointly(fates):
                now_down = frozenset(
                    n for n, (alive, fell) in enumerate(fate) if alive and (fell or n in still_down)
                )
                after[tuple(alive for alive, _ in fate), now_down, now_engaged] += chance * likely
        return after

    def after_phase(self, states, phase, attacks, order, surprised):
        for group in order:
            able = tuple(
                n for n in group if self.battle.takes_part(n, phase) and n not in surprised
            )
            for _ in range(attacks if able else 0):
                before, states = states, {}
                for state, chance in before.items():
                    for after, likely in self.after_strikes(state, phase, able).items():
                        states[after] = states.get(after, 0) + chance * likely
        return states

    def after_round(self, states, number, possible_orders, surprised=()):
        for phase, attacks in self.battle.phases(number):
            before, states = states, Counter()
            for order, likely in possible_orders.items():
                after = self.after_phase(before, phase, attacks, order, surprised)
                for state, chance in after.items():
                    states[state] += chance * likely
        return states

    def first_round(self, weight, possible_orders):
        battle, states, tests = self.battle, Counter(), []
        for n in battle.everyone:
            if battle.sides[n] == battle.ambush:
                passes = self.passes(battle.ambush_target(n))
                tests.append({None: passes, n: 1 - passes})
        for surprised, chance in jointly(tests):
            start = {(battle.health, frozenset(), (0,) * len(battle.rows)): weight * chance}
            states.update(self.after_round(start, 1, possible_orders, surprised))
        return states

    def follow(self, endings, weight, possible_orders, negligible):
        battle, states = self.battle, self.first_round(weight, possible_orders)
        for number in range(1, ROUND_LIMIT + 1):
            going_on = Counter()
            for (health, down, engaged), chance in states.items():
                over = battle.outcome(health) != "unfinished" or number == ROUND_LIMIT
                if over or battle.stalemate(health, number + 1):
                    endings.add(health, number, chance)
                elif chance > negligible:
                    later = tuple(max(rounds - 1, 0) for rounds in engaged)
                    going_on[health, down, later] += chance
            if not going_on:
                return
            states = self.after_round(going_on, number + 1, possible_orders)


def fight_odds(battle, negligible=1e-14):
    """States rarer than `negligible` are dropped, since most fights have no last round."""
    odds, endings = Odds(battle), Endings(battle)
    if battle.once:
        for order, chance in odds.orders.items():
            odds.follow(endings, chance, {order: 1}, negligible)
    else:
        odds.follow(endings, 1, odds.orders, negligible)
    return endings
