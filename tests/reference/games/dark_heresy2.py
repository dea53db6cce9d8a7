"""Dark Heresy, 2nd edition. Armour is the same everywhere, so no place is rolled."""

from reference.games.fight import Fighter
from reference.games.weapons import Weapon, gun, terms

AIM = 10
WEAPONS = {
    "sword": Weapon("1D10", "balanced"),
    "chainsword": Weapon("1D10+2", "balanced tearing", piercing=2),
    "power sword": Weapon("1D10+5", "balanced", piercing=5),
    "lasgun": gun("1D10+3", "semi-auto", rate=3),
    "autogun": gun("1D10+3", "full-auto", rate=10),
    "boltgun": gun("1D10+5", "semi-auto tearing", piercing=4, rate=3),
    "laspistol": gun("1D10+2", "pistol"),
}


class DarkHeresy2(Fighter):
    game, weapons, order_is_rolled_once = "dark-heresy2", WEAPONS, True
    volleys = 2

    def __init__(self, row, fight):
        super().__init__(row, fight)
        self.dodge = row.get("dodge", row["Ag"] - 20)
        self.parry = row.get("Parry", row["WS"] if self.defence == "parry" else row["WS"] - 20)
        self.parry += 10 * ("balanced" in self.weapon.kind)
        self.defence = self.defence or ("parry" if self.parry > self.dodge else "dodge")

    def damage_bonus(self):
        return self.row["S"] // 10

    def usual_skill(self, weapon):
        return self.row["BS" if weapon.shot else "WS"]

    def last_resorts(self):
        """It clubs with its gun."""
        return [Weapon("1D10-2", chance=self.row["WS"])]

    def fires_when_engaged(self, weapon):
        return "pistol" in weapon.kind

    def usual_health(self):
        return 10

    def rank(self):
        return self.die(10) + self.row["Ag"] // 10, self.row["Ag"]

    def start_fight(self):
        super().start_fight()
        self.stunned = False

    def start_round(self):
        self.has_reaction = True

    def take_turn(self):
        if self.stunned:
            self.stunned = False
        else:
            super().take_turn()

    def hits_avoided(self, shot):
        if self.stunned or not self.has_reaction:
            return 0
        self.has_reaction = False
        reaction = self.test(self.parry if self.defence == "parry" and not shot else self.dodge)
        return reaction.margin if reaction.passed else 0

    def attack(self, foe, weapon):
        semi, full = "semi-auto" in weapon.kind, "full-auto" in weapon.kind
        modifier = AIM + (0 if semi else -10 if full else 10) + 20 * foe.stunned
        if not weapon.shot:
            modifier += 10 * self.outnumbering()
        mine = self.attack_test(weapon.chance + min(modifier, 60))
        if not mine.passed:
            return
        degrees = mine.margin
        hits = min(1 + (degrees - 1) // 2 if semi else degrees if full else 1, weapon.rate)
        for hit in range(hits - foe.hits_avoided(weapon.shot)):
            if foe.fate == "standing":
                self.land(foe, weapon, at_least=degrees if hit == 0 else 0)

    def land(self, foe, weapon, at_least):
        die = max(self.die(10), self.die(10)) if "tearing" in weapon.kind else self.die(10)
        damage = max(die, at_least) + terms(weapon.dice)[1] + weapon.share(self.bonus)
        wound = damage - foe.row["T"] // 10 - max(foe.armour - weapon.piercing, 0)
        if die == 10 and wound < 1:
            wound = 1
        elif die == 10 and self.die(5) >= 3:
            foe.stunned = True
        if wound >= 1:
            foe.suffer(wound)

    def suffer(self, wound):
        self.health -= wound
        if self.health <= -6:
            self.fate = "dead" if self.health <= -8 else "down"
        elif self.health <= -3:
            self.stunned = True
