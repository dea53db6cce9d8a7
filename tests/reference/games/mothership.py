"""Mothership."""

from reference.games.fight import Fighter
from reference.games.weapons import Weapon, gun

WEAPONS = {
    "crowbar": Weapon("1D5"),
    "revolver": gun("1D10+1"),
    "smg": gun("2D10"),
    "pulse rifle": gun("3D10"),
    "combat shotgun": gun("4D10"),
}


class Mothership(Fighter):
    game, weapons, lasting = "mothership", WEAPONS, ("wounds", "armour")

    def usual_skill(self, weapon):
        return self.row["Combat"]

    def usual_health(self):
        return 15

    def rank(self):
        return self.test(self.row["Speed"]).passed

    def start_fight(self):
        super().start_fight()
        self.armour, self.wounds = self.row.get("armour", 0), self.row.get("wounds", 2)

    def attack(self, foe, weapon):
        mine = self.attack_test(weapon.chance)
        if mine.passed:
            rolls = 2 if mine.outcome == "critical" else 1
            foe.suffer(max(self.roll(weapon.dice) for _ in range(rolls)))

    def suffer(self, damage):
        if damage < self.armour:
            return
        self.take_wound(damage - self.armour)
        self.armour = 0

    def take_wound(self, wound):
        self.health -= wound
        while self.health <= 0:
            self.wounds = max(self.wounds - 1, 0)
            if self.wounds == 0:
                self.fate = "dying"
                return
            self.health += self.full
            if self.die(10) == 1:
                self.fate = "dying"
