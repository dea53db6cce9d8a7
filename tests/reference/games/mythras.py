"""Mythras Imperative."""

from math import ceil

from reference.games.fight import Fighter
from reference.games.weapons import Weapon, band, gun, half_up, terms
from reference.percentile import Roll

LEVELS = {"fumble": 0, "failure": 1, "success": 2, "critical": 3}
NO_ATTACK = Roll(0, 0, False, "fumble", -3, 0)
SIZES = "SMLH"
PLACES = {3: "right leg", 6: "left leg", 9: "abdomen", 12: "chest"}
PLACES |= {15: "right arm", 18: "left arm", 20: "head"}
MORE_HEALTH = {"abdomen": 1, "chest": 2, "right arm": -1, "left arm": -1}
MODIFIERS = {5: "-1D8", 10: "-1D6", 15: "-1D4", 20: "-1D2", 25: "0", 30: "1D2", 35: "1D4"}
MODIFIERS |= {40: "1D6", 45: "1D8", 50: "1D10", 60: "1D12", 70: "2D6", 80: "1D8+1D6"}
MODIFIERS |= {90: "2D8", 100: "1D10+1D8"}
WEAPONS = {
    "unarmed": Weapon("1D3", size="S"),
    "dagger": Weapon("1D4+1", "impaling", size="S"),
    "shortsword": Weapon("1D6", "impaling"),
    "broadsword": Weapon("1D8", "impaling"),
    "mace": Weapon("1D8"),
    "long spear": Weapon("1D10+1", "impaling", size="L"),
    "bow": Weapon("1D8", shot=True, shots=1),
    "pistol": gun("1D6", "pistol"),
    "rifle": gun("2D6"),
}


class Mythras(Fighter):
    game, weapons, order_is_rolled_once = "mythras", WEAPONS, True
    volleys = 1

    def __init__(self, row, fight):
        super().__init__(row, fight)
        self.dodge = row.get("dodge", 2 * row["DEX"])
        self.endurance = row.get("endurance", 2 * row["CON"])
        self.initiative = row.get("initiative", half_up(row["DEX"] + row["INT"]) - self.armour)
        self.full_at = {at: max(1, self.full + MORE_HEALTH.get(at, 0)) for at in PLACES.values()}

    def damage_bonus(self):
        return self.row.get("DM", band(self.row["STR"] + self.row["SIZ"], MODIFIERS) or "2D10")

    def fires_when_engaged(self, weapon):
        return "pistol" in weapon.kind

    def usual_health(self):
        return ceil((self.row["CON"] + self.row["SIZ"]) / 5)

    def rank(self):
        return self.die(10) + self.initiative, self.row["DEX"]

    def start_fight(self):
        super().start_fight()
        self.health_at, self.prone, self.reeling = dict(self.full_at), False, 0
        self.health = sum(self.health_at.values())

    def start_round(self):
        self.points = self.row.get("actions", 2)

    def is_badly_hurt(self):
        return any(
            100 * self.health_at[at] <= self.flees_at * full for at, full in self.full_at.items()
        )

    @classmethod
    def turns(cls, order):
        while any(one.points and one.fate == "standing" for one in order):
            yield from (one for one in order if one.points)

    def take_turn(self):
        self.points -= 1
        if self.prone:
            self.prone = False
        elif self.reeling:
            self.reeling -= 1
        else:
            super().take_turn()

    def wins_against(self, target, other):
        mine = self.test(target)
        return mine.passed and (mine.level, mine.roll) > (other.level, other.roll)

    def attack(self, foe, weapon):
        mine = self.attack_test(weapon.chance)
        if not mine.passed:
            return
        parry = None
        if foe.points and not weapon.shot:
            foe.points -= 1
            parry = foe.test(half_up(foe.skill) if foe.prone else foe.skill)
        lead = LEVELS[mine.outcome] - LEVELS[parry.outcome if parry else "failure"]
        if lead < 0 and not self.wins_against(self.dodge, parry):
            self.prone = True
        effects = self.effects(foe, weapon, mine.outcome == "critical")[: max(lead, 0)]
        damage = self.damage(weapon, effects)
        if parry and parry.passed:
            smaller_by = SIZES.index(weapon.size) - SIZES.index(foe.weapon.size)
            damage = 0 if smaller_by <= 0 else half_up(damage) if smaller_by == 1 else damage
        wound = damage if "bypass" in effects else damage - foe.armour
        if wound >= 1:
            foe.suffer(wound, "head" if "choose" in effects else band(self.die(20), PLACES), mine)

    def effects(self, foe, weapon, critical):
        allowed = {
            "bypass": critical and foe.armour > 0,
            "choose": critical or not weapon.shot,
            "maximize": critical,
            "impale": "impaling" in weapon.kind,
        }
        return [effect for effect, may in allowed.items() if may]

    def damage(self, weapon, effects):
        def weapon_roll():
            sizes, flat = terms(weapon.dice)
            dice = [self.die(size) for size in sizes]
            if "maximize" in effects:
                dice[0] = sizes[0]
            return sum(dice) + flat

        blow = max(weapon_roll(), weapon_roll()) if "impale" in effects else weapon_roll()
        return max(blow + weapon.share(self.roll(self.bonus)), 0)

    def take_wound(self, wound):
        """With no attack to beat, any pass of `endurance` wins."""
        self.suffer(wound, band(self.die(20), PLACES), NO_ATTACK)

    def suffer(self, wound, at, attack):
        self.health -= wound
        self.health_at[at] -= wound
        if self.health_at[at] <= -self.full_at[at]:
            limb = at.endswith(("arm", "leg"))
            self.fate = "down" if limb or self.wins_against(self.endurance, attack) else "dead"
        elif self.health_at[at] <= 0:
            self.reeling = max(self.reeling, self.die(3))
            if not self.wins_against(self.endurance, attack):
                self.fate = "down"
