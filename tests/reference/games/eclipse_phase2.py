"""Eclipse Phase, 2nd edition."""

from math import ceil

from reference.games.fight import Fighter
from reference.games.weapons import Weapon, gun
from reference.systems import critical_then_high

EXTRA = {"success": "0", "superior_1": "1D6", "superior_2": "2D6"}
WEAPONS = {
    "unarmed": Weapon("1D6"),
    "club": Weapon("1D10"),
    "battle knife": Weapon("1D10+2"),
    "sword": Weapon("2D10+2", "halves armour"),
    "pistol": gun("2D10", "pistol"),
    "rifle": gun("2D10+2"),
}


class EclipsePhase2(Fighter):
    game, weapons, order_is_rolled_once = "eclipse-phase2", WEAPONS, True
    volleys = 1

    def usual_health(self):
        return 30

    def rank(self):
        return self.row.get("initiative", (self.row["REF"] + self.row["INT"]) // 5) + self.die(6)

    def start_fight(self):
        super().start_fight()
        self.traumas = 0

    def defence_against(self, weapon):
        fray = self.row["dodge"]
        if weapon.shot:
            return fray // 2
        return fray if self.weapon.shot else max(fray, self.skill)

    def attack(self, foe, weapon):
        target = weapon.chance - 10 * self.traumas
        if weapon.shot and self.engaged:
            target += 10 if "pistol" in weapon.kind else -20
        mine = self.attack_test(target)
        if not mine.passed:
            return
        theirs = foe.test(foe.defence_against(weapon) - 10 * foe.traumas)
        if theirs.passed and critical_then_high(theirs) >= critical_then_high(mine):
            return
        damage = self.roll(weapon.dice)
        damage += damage if mine.outcome == "critical" else self.roll(EXTRA[mine.outcome])
        armour = foe.armour // 2 if "halves armour" in weapon.kind else foe.armour
        foe.suffer(max(damage - armour, 0))

    def suffer(self, wound):
        self.health -= wound
        self.traumas += wound // ceil(self.full / 5)
        if self.health <= 0:
            self.fate = "dead" if 2 * self.health <= -self.full else "down"
