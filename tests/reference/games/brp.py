"""Basic Roleplaying. Only a bow cannot be used by the engaged, and none is listed."""

from math import ceil

from reference.games.fight import Fighter
from reference.games.weapons import Weapon, band, gun, half_up, most

LEVELS = {"fumble": 0, "failure": 0, "success": 1, "special": 2, "critical": 3}
MODIFIERS = {12: "-1D6", 16: "-1D4", 24: "0", 32: "1D4", 40: "1D6", 56: "2D6"}
WEAPONS = {
    "unarmed": Weapon("1D3", "crush"),
    "dagger": Weapon("1D4+2", "impale"),
    "short sword": Weapon("1D6+1", "impale"),
    "broadsword": Weapon("1D8+1", "bleed"),
    "battle axe": Weapon("1D8+2", "bleed"),
    "light mace": Weapon("1D6+2", "crush"),
    "long spear": Weapon("1D10+1", "impale"),
    "medium pistol": gun("1D8", "impale"),
    "assault rifle": gun("2D6+2", "impale"),
}


class Brp(Fighter):
    game, weapons, volleys = "brp", WEAPONS, 1

    def __init__(self, row, fight):
        super().__init__(row, fight)
        self.dodge = row.get("dodge", 2 * row["DEX"])

    def damage_bonus(self):
        build = self.row["STR"] + self.row["SIZ"]
        return self.row.get("DM", band(build, MODIFIERS) or f"{2 + ceil((build - 56) / 16)}D6")

    def usual_health(self):
        return half_up(self.row["CON"] + self.row["SIZ"])

    def rank(self):
        return self.row["DEX"], self.skill

    def start_fight(self):
        super().start_fight()
        self.bleeding, self.count = False, None

    def start_round(self):
        self.answers = 0
        # What begins in a round costs nothing until the end of the next.
        self.was_bleeding, self.was_counting = self.bleeding, self.count is not None

    def end_round(self):
        if self.was_bleeding:
            self.lose(1)
        if self.was_counting and self.fate == "standing":
            self.count -= 1
            if self.count == 0:
                self.fate = "down"

    def answer(self):
        target = (self.skill if self.defence == "parry" else self.dodge) - 30 * self.answers
        if target < 1:
            return 0
        self.answers += 1
        return LEVELS[self.test(target).outcome]

    def attack(self, foe, weapon):
        hit = LEVELS[self.attack_test(weapon.chance).outcome]
        if hit and not weapon.shot:
            hit -= foe.answer()
        if hit < 1:
            return
        special = weapon.kind if hit == 2 else ""
        if hit == 3:
            wound = most(weapon.dice) + weapon.share(self.roll(self.bonus))
        else:
            wound = self.damage(weapon, special) - foe.armour
        if wound < 1:
            return
        foe.lose(wound)
        foe.bleeding |= special == "bleed"
        if wound >= half_up(foe.full) and foe.count is None:
            foe.count = foe.health

    def damage(self, weapon, special):
        blow, modifier = self.roll(weapon.dice), self.roll(self.bonus)
        if special == "impale":
            blow += self.roll(weapon.dice)
        elif special == "crush" and modifier > 0:
            modifier += self.roll(self.bonus)
        elif special == "crush":
            modifier = self.die(4) if modifier == 0 else 0
        return blow + weapon.share(modifier)

    def lose(self, health):
        self.health -= health
        if self.health <= 2:
            self.fate = "dying" if self.health <= 0 else "down"
