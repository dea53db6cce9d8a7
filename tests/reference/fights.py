"""A whole fight in either game, played one roll at a time."""

import random

from reference.battles import CLOSE, ENGAGED_FOR, ROUND_LIMIT, Endings
from reference.initiative import in_order
from reference.percentile import D100, READ
from reference.tactics import NEVER


class Fight:
    def __init__(self, battle, rng):
        self.battle, self.rng, self.read = battle, rng, READ[battle.game]
        self.health = list(battle.health)
        self.rerolls = [row.get("rerolls", 0) for row in battle.rows]
        self.knocked_down = set()
        self.engaged = [0] * len(battle.rows)  # for how many rounds, counting this one
        self.fled = {}  # the health that each took with it, as `health` is 0 for all who are gone
        self.retreats_at = [battle.retreats_at(n) for n in battle.everyone]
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
            for phase, _ in battle.phases(self.round):
                if order is None or not battle.once:
                    order = self.initiative([n for n in battle.everyone if self.health[n]])
                for group in order:
                    # A charge is a turn too, but only for the side that makes it.
                    turns = [n for n in group if phase != "charge" or battle.takes_part(n, phase)]
                    if self.retreat(turns):
                        return self
                    able = [n for n in group if battle.takes_part(n, phase) and n not in surprised]
                    attacks = {n: battle.attacks_of(n, phase) for n in able}
                    for made in range(max(attacks.values(), default=0)):
                        self.strike_together(phase, [n for n in able if attacks[n] > made])
                        if battle.outcome(self.health) != "unfinished":
                            return self
            if self.round == ROUND_LIMIT or battle.stalemate(self.health, self.round + 1):
                return self
            self.round, surprised = self.round + 1, []
            self.engaged = [max(rounds - 1, 0) for rounds in self.engaged]

    def retreat(self, group):
        """Those whose side has lost enough flee. Says whether that ends the fight."""
        for n in group:
            if self.health[n] and self.retreats_at[n] != NEVER:
                gone = [ally for ally in self.battle.allies(n) if not self.health[ally]]
                if sum(ally not in self.fled for ally in gone) >= self.retreats_at[n]:
                    self.fled[n], self.health[n] = self.health[n], 0
        return bool(self.fled) and self.battle.outcome(self.health) != "unfinished"

    def strike_together(self, phase, group):
        aims = []
        for n in group:
            way = self.battle.way(n, phase, self.health, self.engaged)
            if way and n in self.knocked_down:
                self.knocked_down.remove(n)
            elif way and self.health[n]:
                aims.append((way, n, self.pick(n, self.battle.choices(n, way, self.health))))
        wounded = {foe for way, n, foe in aims if self.strike(way, n, foe)}
        for n in self.in_turn(wounded):
            zone = self.battle.zone(n, self.health[n])
            if zone and not self.passes("zone", n, self.battle.zone_target(n)):
                if zone == "unconscious":
                    self.health[n] = 0
                else:
                    self.knocked_down.add(n)

    def strike(self, way, n, foe):
        blow = self.battle.blows[way][n][foe]
        if way in CLOSE:
            self.engaged[foe] = ENGAGED_FOR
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
        for n in fight.fled:
            endings.fled[battle.names[n]] += 1 / count
    return endings
