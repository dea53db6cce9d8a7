"""What a fight is in every game: rounds, turns, the choice of attack, fleeing and luck."""

import random
from collections import Counter
from dataclasses import replace
from functools import cache

from reference.games.weapons import mean, read_weapon, roll
from reference.systems import SYSTEMS
from reference.tactics import (
    OUT,
    candidates,
    in_reach,
    is_engaged,
    losses_to_retreat,
    standing,
    tables,
)


@cache
def read(game, target, number):
    return SYSTEMS[game].read(target, number)


class Fighter:
    """A game fills in `game`, `weapons`, `usual_health`, `rank` and `attack`.

    `weapon` and `skill` are those of the attack that it ranks first, for its order and defence.
    """

    order_is_rolled_once = False
    lasting = ()  # the states that an adventure carries from step to step
    volleys = 0
    modifier = 0  # to its rolls to hit

    def __init__(self, row, fight):
        self.row, self.fight, self.die = row, fight, fight.die
        self.bonus = self.damage_bonus()
        self.ranked = sorted(self.carried(), key=self.mean_harm, reverse=True)
        self.weapon, self.skill = self.ranked[0], self.ranked[0].chance
        self.choices = self.ranked + self.last_resorts()
        self.armour = row.get("armour", 0)
        self.attacks = row.get("attacks", 1)
        self.defence = row.get("defence")
        self.full = row.get("health") or self.usual_health()
        self.flees_at = int(row["flees_at"].rstrip("%")) if "flees_at" in row else None
        self.in_back_row = row.get("row") == "back"

    def damage_bonus(self):
        return "0"

    def usual_skill(self, weapon):
        """For a roster with no `skill`, in the games that say."""
        raise KeyError("skill")

    def with_chance(self, weapon):
        chance = weapon.chance or self.row.get("skill")
        return replace(weapon, chance=self.usual_skill(weapon) if chance is None else chance)

    def carried(self):
        for column in ("weapon", "ranged", "thrown"):
            for text in self.row[column].split(" or ") if column in self.row else ():
                weapon = read_weapon(text, self.weapons)
                yield self.with_chance(weapon if column == "weapon" else replace(weapon, shot=True))

    def last_resorts(self):
        """What a shooter fights with when it cannot shoot."""
        if "unarmed" in self.weapons and all(weapon.shot for weapon in self.ranked):
            return [self.with_chance(self.weapons["unarmed"])]
        return []

    def mean_harm(self, weapon):
        """Roughly, as it leaves out the foe. That is enough where one attack is clearly better."""
        blow = mean("2D10" if weapon.lethality else weapon.dice) + weapon.share(mean(self.bonus))
        return min(weapon.chance, 100) * blow

    def start_fight(self):
        self.fate, self.health, self.rerolls = "standing", self.full, self.row.get("rerolls", 0)
        self.shots = {weapon: weapon.shots for weapon in self.ranked if weapon.shots}
        self.attacked_in, self.turns_reloading = None, 0

    def start_round(self):
        pass

    def end_round(self):
        pass

    def roll(self, dice):
        return roll(self.die, dice)

    def test(self, target):
        return read(self.game, target, SYSTEMS[self.game].faces[self.die(100) - 1])

    def attack_test(self, target, *how):
        result = self.test(target + self.modifier, *how)
        if not result.passed and self.rerolls and self.may_reroll(result):
            self.rerolls -= 1
            return self.test(target + self.modifier, *how)
        return result

    def may_reroll(self, result):
        return True

    def is_badly_hurt(self):
        return 100 * self.health <= self.flees_at * self.full

    def wants_to_flee(self):
        if sum(ally.fate in OUT for ally in self.side) >= self.retreats_at:
            return True
        return self.flees_at is not None and self.is_badly_hurt()

    def outnumbering(self):
        """1 at twice as many standing as the foe has, and 2 at three times."""
        return min(max(len(standing(self.side)) // len(standing(self.foes)) - 1, 0), 2)

    @classmethod
    def turns(cls, order):
        """Whose turn it is, through one round."""
        return order

    @classmethod
    def after_fight(cls, side):
        pass

    @property
    def engaged(self):
        return is_engaged(self.attacked_in, self.fight.round)

    def fires_when_engaged(self, weapon):
        return True

    def is_empty(self, weapon):
        return weapon.shots is not None and self.shots[weapon] == 0

    def can_use(self, weapon):
        if not weapon.shot:
            return self.fight.round > self.fight.volleys and self in in_reach(self.side)
        return not self.is_empty(weapon) and (not self.engaged or self.fires_when_engaged(weapon))

    def take_turn(self):
        if self.is_empty(self.weapon) and not self.engaged:
            self.reload()
            return
        for made in range(self.attacks):
            self.attacks_made = made
            if self.fate == "standing" and standing(self.foes):
                self.make_best_attack()

    def reload(self):
        self.turns_reloading += 1
        if self.turns_reloading == self.weapon.reload:
            self.shots[self.weapon], self.turns_reloading = self.weapon.shots, 0

    def make_best_attack(self):
        weapon = next(filter(self.can_use, self.choices), None)
        if weapon is None:
            return
        foes = candidates(self.targeting, (standing if weapon.shot else in_reach)(self.foes))
        foe = foes[self.die(len(foes)) - 1]
        if not weapon.shot:
            foe.attacked_in = self.fight.round
        if weapon.shots:
            self.shots[weapon] -= 1
        self.attack(foe, weapon)


class Fight:
    """Two sides, each a list of a roster's rows."""

    def __init__(
        self,
        game,
        a,
        b,
        targeting="random",
        seed=1,
        *,
        targeting_a=None,
        targeting_b=None,
        retreat_a=None,
        retreat_b=None,
        volleys=None,
    ):
        self.game, self.random = game, random.Random(seed).random
        self.a, self.b = [game(row, self) for row in a], [game(row, self) for row in b]
        for side, foes, own_targeting, retreat in (
            (self.a, self.b, targeting_a, retreat_a),
            (self.b, self.a, targeting_b, retreat_b),
        ):
            for fighter in side:
                fighter.side, fighter.foes = side, foes
                fighter.targeting = fighter.row.get("targets", own_targeting or targeting)
                fighter.retreats_at = losses_to_retreat(retreat, len(side))
        if volleys is None:
            shooting = any(weapon.shot for one in self.a + self.b for weapon in one.ranked)
            volleys = game.volleys if shooting else 0
        self.volleys = volleys

    def die(self, size):
        return int(self.random() * size) + 1

    def over(self):
        return not (standing(self.a) and standing(self.b))

    def play(self):
        """Fight to the end, and say how many rounds it took."""
        self.start()
        self.play_rounds()
        for side in (self.a, self.b):
            self.game.after_fight(side)
        return self.round

    def start(self):
        for fighter in self.a + self.b:
            fighter.start_fight()

    def play_rounds(self):
        everyone, self.round = self.a + self.b, 0
        while not self.over():
            self.round += 1
            if self.round == 1 or not self.game.order_is_rolled_once:
                order = sorted(everyone, key=lambda one: (one.rank(), self.random()), reverse=True)
            for fighter in everyone:
                fighter.start_round()
            for fighter in self.game.turns(order):
                if fighter.fate != "standing":
                    continue
                if fighter.wants_to_flee():
                    fighter.fate = "fled"
                else:
                    fighter.take_turn()
                if self.over():
                    return
            for fighter in standing(everyone):
                fighter.end_round()

    def shares(self, trials):
        """The tables of `fight --by`, with each fighter known by its place in the line-up."""
        endings = Counter(
            (self.play(), tuple(one.fate for one in self.a), tuple(one.fate for one in self.b))
            for _ in range(trials)
        )
        return tables(endings)
