"""One attack in either game: the number needed, where it lands and what it costs."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import product

from reference.characters import derived, derived_now
from reference.percentile import D100, READ, halved, swapped

# Damage, WS modifier and parry penalty.
WEAPONS = {
    "unarmed": ("D3", 0, 0),
    "knife": ("D6", 0, -5),
    "short sword": ("D10", 10, -15),
    "sword": ("2D6", 15, -25),
    "duelling sword": ("D10", 15, -30),
    "bastard sword": ("D10+4", 10, -15),
    "falchion": ("3D6", 5, -10),
    "axe": ("2D6+2", 10, -10),
    "great axe": ("3D6+2", 0, -5),
    "great hammer": ("2D6+2", 0, -5),
    "halberd": ("D10+2", 10, -10),
    "spear": ("D10", 20, -15),
    "staff": ("D6", 10, -15),
    "flail": ("D6+1", 20, 0),
    "whip": ("D6-4", 15, 0),
    "chainsword": ("2D10", 10, -10),
    "chain axe": ("2D10+2", 5, -5),
    "power sword": ("3D10", 15, -20),
    "power fist": ("2D10+5", 0, 0),
    "bolt pistol": ("2D10+4", 0, 0),
}
PISTOLS = ("bolt pistol",)
UNARMED = "melee", "unarmed"
# The highest number that hits each location.
LOCATIONS = {
    "right_leg": 10,
    "left_leg": 20,
    "body": 60,
    "right_arm": 75,
    "left_arm": 90,
    "head": 100,
}
HITS = {
    roll: next(place for place, top in LOCATIONS.items() if swapped(roll) <= top) for roll in D100
}


def weapon(cell):
    cell = cell or "unarmed"
    return WEAPONS.get(cell, (cell, 0, 0))


@cache
def totals(dice):
    """Every equally likely total of dice such as 2D6+2."""
    count, sides, plus = re.fullmatch(r"(\d*)D(\d+)([-+]\d+)?", dice).groups()
    throws = product(range(1, int(sides) + 1), repeat=int(count or 1))
    return [sum(throw) + int(plus or 0) for throw in throws]


def armour(row, place):
    cell = row.get(f"armour_{place}")
    if cell is None:
        cell = row.get("armour")
    return 0 if cell in (None, "-") else cell


def full_health(game, row):
    if row.get("health") is not None:
        return row["health"]
    return halved(row["T"]) if game == "imperium" else derived(row)["physical_health"]


def carried(row):
    """Each attack on a row, as its kind and its weapon."""
    attacks = [(kind, row[kind]) for kind in ("ranged", "thrown") if row.get(kind)]
    if cell := row.get("weapon"):
        attacks.insert(0, ("ranged" if cell in PISTOLS else "melee", cell))
    return list(dict.fromkeys(attacks))


@dataclass(frozen=True)
class Blow:
    game: str
    target: int
    totals: list
    bonus: int
    stopped: dict  # by location

    def damage(self, test, total):
        dealt = total + self.bonus
        if test.outcome == "matched_success":
            dealt *= 2
        return max(dealt - self.stopped[HITS[test.roll]], 0)

    def odds(self):
        """The chance of each (hit, damage)."""
        throws, ways = Counter(self.totals), Counter()
        for roll in D100:
            test = READ[self.game](self.target, roll)
            for total, count in throws.items():
                ways[test.passed, self.damage(test, total) if test.passed else 0] += count
        return {key: count / (100 * len(self.totals)) for key, count in ways.items()}


def blow(game, me, foe, kind="melee", modifier=0):
    dice, own_modifier, _ = weapon(me.get("weapon" if kind == "melee" else kind))
    if game == "tempestas":
        target = 3 * me["AGI"] if me.get("skill") is None else me["skill"]
        bonus = 0 if kind == "ranged" else derived_now(me, "extra_damage")
        stopped = dict.fromkeys(LOCATIONS, derived_now(foe, "absorbency"))
        return Blow(game, target + modifier, totals(dice), bonus, stopped)

    parry = weapon(foe.get("weapon"))[2]
    target = me["WS"] + own_modifier + parry if kind == "melee" else me["BS"]
    shot = kind == "ranged" or (kind == "melee" and me.get("weapon") in PISTOLS)
    bonus = 0 if shot else max(me["S"] - 50, 0) // 10
    stopped = {place: armour(foe, place) for place in LOCATIONS}
    return Blow(game, target + modifier, totals(dice), bonus, stopped)


def blow_with(game, me, foe, attack, modifier=0):
    kind, cell = attack
    return blow(game, me | {"weapon" if kind == "melee" else kind: cell}, foe, kind, modifier)


def mean_harm(game, me, foe, attack, most=None):
    """`most` leaves out what a blow costs beyond that much health."""
    odds = blow_with(game, me, foe, attack).odds()
    return sum(min(damage, most or damage) * chance for (_, damage), chance in odds.items())
