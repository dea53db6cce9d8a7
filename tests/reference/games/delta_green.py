"""Delta Green."""

from reference.games.fight import Fighter
from reference.games.weapons import Weapon, band, gun, half_up
from reference.systems import critical_then_high

BONUSES = {4: "-2", 8: "-1", 12: "0", 16: "1"}
WEAPONS = {
    "unarmed": Weapon("1D4-1"),
    "knife": Weapon("1D4"),
    "club": Weapon("1D6"),
    "sword": Weapon("1D8"),
    "pistol": gun("1D10"),
    "rifle": gun("1D12", piercing=3),
    "smg burst": gun("", lethality=10),
}


class DeltaGreen(Fighter):
    game, weapons = "delta-green", WEAPONS

    def damage_bonus(self):
        return self.row.get("DB", band(self.row["STR"], BONUSES) or "2")

    def usual_health(self):
        return half_up(self.row["STR"] + self.row["CON"])

    def rank(self):
        return self.row["DEX"]

    def start_fight(self):
        super().start_fight()
        self.guard, self.stunned = None, False

    def take_turn(self):
        self.guard = None
        if self.stunned:
            self.stunned = not self.test(5 * self.row["CON"]).passed
        else:
            super().take_turn()

    def guards_against(self, attack):
        guard = self.guard
        return guard and guard.passed and critical_then_high(guard) >= critical_then_high(attack)

    def attack(self, foe, weapon):
        mine = self.attack_test(weapon.chance)
        if not weapon.shot:
            self.guard = mine
        if not mine.passed or (not weapon.shot and foe.guards_against(mine)):
            return
        times = 2 if mine.outcome == "critical" else 1
        if weapon.lethality:
            tens, units = self.die(10), self.die(10)
            if (10 * (tens % 10) + units % 10 or 100) <= times * weapon.lethality:
                foe.fate = "dead"
                return
            damage = tens + units
        else:
            damage = self.roll(weapon.dice) + weapon.share(self.roll(self.bonus))
        foe.suffer(times * damage - max(foe.armour - weapon.piercing, 0))

    def suffer(self, wound):
        if wound < 1:
            return
        before = self.health
        self.health -= wound
        if self.health <= 2:
            self.fate = "dead" if self.health <= 0 else "down"
        elif 2 * wound >= before:
            self.stunned, self.guard = True, None
