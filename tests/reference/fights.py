"""A whole fight in either game, played one roll at a time."""

import random

from reference.battles import ROUND_LIMIT, Endings
from reference.initiative import in_order
from reference.percentile import D100, READ


class Fight:
    def __init__(self, battle, rng):
        self.battle, self.rng, self.read = battle, rng, READ[battle.game]
        self.health = list(battle.health)
        self.rerolls = [row.get("rerolls", 0) for row in battle.rows]
        self.knocked_down = set()
        self.round = 1

    def play(self):
        battle, order = self.battle, None
        surprised = [
            n
            for n in battle.everyone
            if battle.sides[n] == battle.ambush
            and not self.passes("ambush", n, battle.ambush_target(n))
        ]
        while True:
            for phase, attacks in battle.phases(self.round):
                if order is None or not battle.once:
                    order = self.initiative([n for n in battle.everyone if self.health[n]])
                for group in order:
                    able = [n for n in group if n in battle.blows[phase] and n not in surprised]
                    for _ in range(attacks):
                        self.strike_together(phase, able)
                        if battle.outcome(self.health) != "unfinished":
                            return self
            if self.round == ROUND_LIMIT or battle.stalemate(self.health, self.round + 1):
                return self
            self.round, surprised = self.round + 1, []

    def strike_together(self, phase, group):
        aims = []
        for n in group:
            if n in self.knocked_down:
                self.knocked_down.remove(n)
            elif self.health[n]:
                aims.append((n, self.pick(n, self.battle.choices(n, self.health))))
        wounded = {foe for n, foe in aims if self.strike(phase, n, foe)}
        for n in self.in_turn(wounded):
            zone = self.battle.zone(n, self.health[n])
            if zone and not self.passes("zone", n, self.battle.zone_target(n)):
                if zone == "unconscious":
                    self.health[n] = 0
                else:
                    self.knocked_down.add(n)

    def strike(self, phase, n, foe):
        blow = self.battle.blows[phase][n][foe]
        test = self.read(blow.target, self.d100("attack", n))
        if not test.passed and self.rerolls[n]:
            self.rerolls[n] -= 1
            test = self.read(blow.target, self.d100("attack", n))
        total = self.throw(blow.totals) if test.passed else None
        damage = blow.damage(test, total) if test.passed else 0
        self.health[foe] = max(self.health[foe] - damage, 0)
        self.struck(n, foe, test, total, damage)
        return damage

    def passes(self, event, n, target):
        return self.read(target, self.d100(event, n)).passed

    # All chance comes through the methods below, so that recorded rolls can stand in for it.

    def initiative(self, standing):
        groups = in_order({n: self.rng.choice(self.battle.scores[n]) for n in standing})
        if self.battle.tied_together:
            return groups
        return [(n,) for group in groups for n in self.rng.sample(group, len(group))]

    def in_turn(self, wounded):
        return sorted(wounded)

    def pick(self, n, foes):
        return self.rng.choice(foes)

    def d100(self, event, n):
        return self.rng.choice(D100)

    def throw(self, totals):
        return self.rng.choice(totals)

    def struck(self, n, foe, test, total, damage):
        pass


def many_fights(battle, count, seed):
    rng, endings = random.Random(seed), Endings(battle)
    for _ in range(count):
        fight = Fight(battle, rng).play()
        endings.add(fight.health, fight.round, 1 / count)
    return endings
