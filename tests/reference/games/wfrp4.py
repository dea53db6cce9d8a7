"""Warhammer Fantasy Roleplay 4. Armour is the same everywhere, so no place is rolled."""

from reference.games.fight import Fighter
from reference.games.weapons import Weapon, band, gun

CRITICALS = {30: 1, 50: 2, 70: 3, 90: 4, 99: 5}
WEAPONS = {
    "unarmed": Weapon("0"),
    "dagger": Weapon("2"),
    "hand weapon": Weapon("4"),
    "zweihander": Weapon("5", "damaging"),
    "bow": Weapon("3", shot=True),
    "crossbow": gun("9", shots=1),
}


class Wfrp4(Fighter):
    game, weapons, volleys = "wfrp4", WEAPONS, 1

    def __init__(self, row, fight):
        super().__init__(row, fight)
        self.dodge = row.get("dodge", row["Ag"])

    def damage_bonus(self):
        return self.row["S"] // 10

    def usual_skill(self, weapon):
        return self.row["BS" if weapon.shot else "WS"]

    def fires_when_engaged(self, weapon):
        """A pistol would, but none is listed."""
        return False

    def usual_health(self):
        return self.row["S"] // 10 + 2 * (self.row["T"] // 10) + self.row["WP"] // 10

    def rank(self):
        return self.row["I"], self.row["Ag"]

    def start_fight(self):
        super().start_fight()
        self.advantage = 0

    def start_round(self):
        self.has_won = False

    def end_round(self):
        if not self.has_won:
            self.advantage = max(self.advantage - 1, 0)

    def attack(self, foe, weapon):
        if weapon.shot:
            self.shoot(foe, weapon)
            return
        parries = foe.defence == "parry" and not foe.weapon.shot
        their_skill = foe.skill if parries else foe.dodge
        mine = self.attack_test(weapon.chance + 10 * self.advantage + 20 * self.outnumbering())
        theirs = foe.test(their_skill + 10 * foe.advantage)
        damage = 0
        if (mine.margin, weapon.chance) > (theirs.margin, their_skill):
            self.beat(foe)
            damage = self.damage(foe, weapon, mine, theirs.margin)
        elif (mine.margin, weapon.chance) < (theirs.margin, their_skill):
            foe.beat(self)
        foe.suffer(damage, critical=mine.outcome == "critical")
        self.suffer(0, critical=parries and theirs.outcome == "critical")

    def shoot(self, foe, weapon):
        mine = self.attack_test(weapon.chance)
        if mine.passed:
            foe.suffer(self.damage(foe, weapon, mine, 0), critical=mine.outcome == "critical")

    def beat(self, foe):
        self.advantage, self.has_won, foe.advantage = min(self.advantage + 1, 10), True, 0

    def damage(self, foe, weapon, mine, their_levels):
        levels, units = mine.margin - their_levels, mine.roll % 10 or 10
        if "damaging" in weapon.kind:
            levels = max(levels, units)
        if "impact" in weapon.kind:
            levels += units
        blow = self.roll(weapon.dice) + weapon.share(self.bonus)
        return max(blow + levels - foe.row["T"] // 10 - foe.armour, 1)

    def suffer(self, wound, critical):
        if critical:
            more = band(self.die(100), CRITICALS)
            if more is None:
                self.fate = "dead"
                return
            wound += more
        if wound:
            self.health -= wound
            self.advantage = 0
            if self.health <= 0:
                self.fate = "down"
