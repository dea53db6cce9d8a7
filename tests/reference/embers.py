"""Embers, one fight and one die at a time. It is also the benchmark's plain Python."""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass

from reference.tactics import (
    OUT,
    candidates,
    in_reach,
    is_engaged,
    losses_to_retreat,
    standing,
    tables,
)

ROUND_LIMIT = 1000
TALENTS = [
    "tough",
    "keen",
    "savage",
    "reckless",
    "leader",
    "cleave",
    "riposte",
    "guard",
    "grab",
    "mend",
    "fireball",
    "hex",
]
USES = {"mend": 2, "fireball": 1, "hex": 1}


@dataclass(frozen=True)
class Weapon:
    die: int
    shot: bool = False
    shots: int | None = None
    reload: int = 0


WEAPONS = {
    "unarmed": Weapon(3),
    "dagger": Weapon(4),
    "staff": Weapon(6),
    "sword": Weapon(8),
    "axe": Weapon(10),
    "bow": Weapon(8, shot=True),
    "crossbow": Weapon(12, shot=True, shots=1, reload=1),
}
UNARMED = WEAPONS["unarmed"]


class Fighter:
    modifier = 0  # to its attacks

    def __init__(self, row, targeting, weapons=WEAPONS):
        self.might, self.agility, self.wits = row["Might"], row["Agility"], row["Wits"]
        self.level, self.armour = row.get("level", 1), row.get("armour", 0)
        self.talents = {name.strip() for name in row.get("talents", "").split(",")} - {""}
        assert self.talents <= set(TALENTS), self.talents
        self.full = row.get("health", 5 + self.might // 10 + 3 * self.level)
        if "tough" in self.talents:
            self.full += 4
        self.in_back_row = row.get("row") == "back"
        self.targeting = row.get("targets", targeting)
        self.flees_at = int(row["flees_at"].removesuffix("%")) if "flees_at" in row else None
        carried = [weapons[row[column]] for column in ("weapon", "ranged") if column in row]
        self.weapons = sorted(carried, key=self.mean_harm, reverse=True) or [UNARMED]
        self.melee_weapon = next((one for one in self.weapons if not one.shot), UNARMED)

    def start_fight(self):
        self.fate, self.health = "standing", self.full
        self.uses = {name: uses if name in self.talents else 0 for name, uses in USES.items()}
        self.shots = {weapon: weapon.shots for weapon in self.weapons if weapon.shots}
        self.turns_reloading = self.stunned = self.dealt = self.taken = 0
        self.holds = self.held_by = self.attacked_in = self.guarded_in = None

    def skill(self, weapon):
        skill = (self.agility if weapon.shot else self.might) + 5 * (self.level - 1)
        if "keen" in self.talents:
            skill += 10
        if "reckless" in self.talents:
            skill += 15
        return skill

    def mean_harm(self, weapon):
        """Roughly, as it leaves out the foe. That is enough where one attack is clearly better."""
        return min(self.skill(weapon), 100) * (weapon.die + 1) / 2

    def is_empty(self, weapon):
        return self.shots.get(weapon) == 0

    def can_reload(self):
        return self.is_empty(self.weapons[0]) and self.weapons[0].reload > 0

    def reload(self):
        weapon = self.weapons[0]
        self.turns_reloading += 1
        if self.turns_reloading == weapon.reload:
            self.shots[weapon], self.turns_reloading = weapon.shots, 0

    def wants_to_flee(self):
        if sum(ally.fate in OUT for ally in self.side) >= self.retreats_at:
            return True
        return self.flees_at is not None and 100 * self.health <= self.flees_at * self.full

    def break_free(self):
        self.held_by.holds = None
        self.held_by = None

    def leave(self, fate):
        self.fate, self.stunned = fate, 0
        if self.held_by:
            self.break_free()
        if self.holds:
            self.holds.break_free()

    def wound(self, foe, loss):
        self.dealt += loss
        foe.taken += loss
        foe.health -= loss
        if foe.health <= 0:
            foe.leave("dead" if foe.health <= -5 else "down")


class Embers:
    """A fight between two sides, each a list of a roster's rows."""

    def __init__(
        self,
        a,
        b,
        targeting_a="random",
        targeting_b="random",
        retreat_a=None,
        retreat_b=None,
        volleys=0,
        seed=1,
        weapons=WEAPONS,
    ):
        self.rng, self.volleys = random.Random(seed), volleys
        self.a = [Fighter(row, targeting_a, weapons) for row in a]
        self.b = [Fighter(row, targeting_b, weapons) for row in b]
        for side, foes, retreat in ((self.a, self.b, retreat_a), (self.b, self.a, retreat_b)):
            for fighter in side:
                fighter.side, fighter.foes = side, foes
                fighter.retreats_at = losses_to_retreat(retreat, len(side))

    def die(self, size):
        return int(self.rng.random() * size) + 1

    def passes(self, target):
        return self.die(100) <= target

    def dodges(self, fighter):
        return "reckless" not in fighter.talents and self.passes(fighter.agility // 2)

    def engaged(self, fighter):
        return is_engaged(fighter.attacked_in, self.round)

    def play(self):
        """Fight to the end, and say how many rounds it took."""
        self.start()
        return self.play_rounds()

    def start(self):
        for fighter in self.a + self.b:
            fighter.start_fight()

    def play_rounds(self):
        everyone = self.a + self.b
        for number in range(1, ROUND_LIMIT + 1):
            self.round = number
            for fighter in sorted(everyone, key=self.initiative, reverse=True):
                if fighter.fate == "standing":
                    self.take_turn(fighter)
                    if not (standing(self.a) and standing(self.b)):
                        return number
        return ROUND_LIMIT

    def initiative(self, fighter):
        return fighter.agility + self.die(20), self.rng.random()

    def take_turn(self, me):
        if me.stunned:
            me.stunned -= 1
        elif me.held_by:
            if self.passes(me.might):
                me.break_free()
        elif me.wants_to_flee():
            me.leave("fled")
        elif me.holds:
            me.wound(me.holds, self.die(6))
        elif me.uses["mend"] and (patients := self.patients(me.side)):
            self.mend(me, patients)
        elif me.uses["fireball"] and len(standing(me.foes)) >= 2 and not self.engaged(me):
            self.fireball(me)
        elif me.uses["hex"] and (foes := [foe for foe in standing(me.foes) if not foe.stunned]):
            self.hex(me, foes)
        elif me.can_reload() and not self.engaged(me):
            me.reload()
        else:
            self.attack(me)

    def patients(self, side):
        return [
            ally
            for ally in side
            if ally.fate == "down" or (ally.fate == "standing" and 2 * ally.health <= ally.full)
        ]

    def mend(self, me, patients):
        me.uses["mend"] -= 1
        patient = self.rng.choice(candidates("weakest", patients))
        if self.passes(me.wits):
            patient.health = min(patient.health + self.die(8) + me.level, patient.full)
            if patient.health > 0:
                patient.fate = "standing"

    def fireball(self, me):
        me.uses["fireball"] -= 1
        foes = standing(me.foes)
        blast = sum(self.die(6) for _ in range(me.level + 1))
        for foe in self.rng.sample(foes, min(len(foes), 3)):
            me.wound(foe, blast // 2 if self.dodges(foe) else blast)

    def hex(self, me, foes):
        me.uses["hex"] -= 1
        most = max(foe.health for foe in foes)
        victim = self.rng.choice([foe for foe in foes if foe.health == most])
        if self.passes(me.wits):
            victim.stunned = 2

    def can_use(self, me, weapon):
        if weapon.shot:
            return not self.engaged(me) and not me.is_empty(weapon)
        return self.round > self.volleys and me in in_reach(me.side)

    def attack(self, me):
        weapon = next((one for one in (*me.weapons, UNARMED) if self.can_use(me, one)), None)
        if weapon is None:
            return
        if weapon.shot:
            if weapon.shots:
                me.shots[weapon] -= 1
            self.strike(me, self.pick(me, standing(me.foes)), weapon)
            return
        foe = self.melee(me, weapon)
        if "cleave" in me.talents and foe.fate != "standing" and standing(me.foes):
            self.melee(me, weapon)

    def pick(self, me, foes):
        return self.rng.choice(candidates(me.targeting, foes))

    def melee(self, me, weapon):
        """One melee attack and all that it sets off. Gives the foe who was its target."""
        foe = self.guard_for(self.pick(me, in_reach(me.foes)))
        result = self.strike(me, foe, weapon)
        if result == "dodged" and "riposte" in foe.talents:
            self.strike(foe, me, foe.melee_weapon)
        if result == "wound" and "grab" in me.talents:
            self.grab(me, foe)
        return foe

    def guard_for(self, picked):
        guards = [
            ally
            for ally in standing(picked.side)
            if "guard" in ally.talents
            and ally.guarded_in != self.round
            and ally.health > picked.health
        ]
        if not guards:
            return picked
        guard = self.rng.choice(guards)
        guard.guarded_in = self.round
        return guard

    def grab(self, me, foe):
        if foe.fate == "standing" and not foe.held_by:
            me.holds, foe.held_by = foe, me

    def strike(self, me, foe, weapon):
        """The rolls of one attack, and what came of them."""
        if not weapon.shot:
            foe.attacked_in = self.round
        target = me.skill(weapon) + me.modifier
        if any("leader" in ally.talents and ally is not me for ally in standing(me.side)):
            target += 10
        roll = self.die(100)
        if roll > target:
            return "miss"
        if roll <= target // 10:
            damage = weapon.die
        elif self.dodges(foe):
            return "dodged"
        elif "savage" in me.talents:
            damage = max(self.die(weapon.die), self.die(weapon.die))
        else:
            damage = self.die(weapon.die)
        if damage <= foe.armour:
            return "stopped"
        me.wound(foe, damage - foe.armour)
        return "wound"

    def shares(self, trials):
        """The tables of `fight --by`. Under `measure` is a count of each amount of health."""
        endings, measures = Counter(), defaultdict(Counter)
        for _ in range(trials):
            rounds = self.play()
            fates = (tuple(fighter.fate for fighter in side) for side in (self.a, self.b))
            endings[rounds, *fates] += 1
            for letter, side in (("a", self.a), ("b", self.b)):
                for place, fighter in enumerate(side):
                    measures[letter, place, "dealt"][fighter.dealt] += 1
                    measures[letter, place, "taken"][fighter.taken] += 1
        return tables(endings) | {"measure": dict(measures)}
