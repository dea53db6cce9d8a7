"""Call of Cthulhu, 7th edition."""

from math import ceil

from reference.games.fight import Fighter, read
from reference.games.weapons import Weapon, band, gun, half_up, most
from reference.tactics import standing

LEVELS = {"fumble": 0, "failure": 0, "regular": 1, "hard": 2, "extreme": 3, "critical": 4}
BONUSES = {64: "-2", 84: "-1", 124: "0", 164: "1D4", 204: "1D6"}
WEAPONS = {
    "unarmed": Weapon("1D3"),
    "knife": Weapon("1D4+2", "impaling"),
    "club": Weapon("1D8"),
    "sword": Weapon("1D8+1", "impaling"),
    "revolver": gun("1D8", "impaling", shots=6),
    "automatic": gun("1D10+2", "impaling", shots=7),
    "rifle": gun("2D6+4", "impaling", shots=5),
    "shotgun": gun("4D6", shots=2),
    "thompson": gun("1D10+2", "impaling full-auto"),
}


class Coc7(Fighter):
    game, weapons, lasting = "coc7", WEAPONS, ("major_wound",)

    def __init__(self, row, fight):
        super().__init__(row, fight)
        self.dodge = row.get("dodge", row["DEX"] // 2)
        if self.weapon.shot and self.defence == "fight back":
            self.defence = "dodge"

    def damage_bonus(self):
        build = self.row["STR"] + self.row["SIZ"]
        return self.row.get("DB", band(build, BONUSES) or f"{1 + ceil((build - 204) / 80)}D6")

    def usual_health(self):
        return (self.row["CON"] + self.row["SIZ"]) // 10

    def rank(self):
        return self.row.get("initiative", self.row["DEX"] + 50 * self.weapon.shot), self.skill

    def start_fight(self):
        super().start_fight()
        self.major_wound = False

    def start_round(self):
        self.times_attacked = 0

    def test(self, target, bonus_dice=0):
        units = self.die(10) - 1
        numbers = [10 * (self.die(10) - 1) + units or 100 for _ in range(1 + abs(bonus_dice))]
        return read("coc7", target, min(numbers) if bonus_dice > 0 else max(numbers))

    def may_reroll(self, result):
        return result.outcome != "fumble"

    @classmethod
    def after_fight(cls, side):
        skills = [one.row["First Aid"] for one in standing(side) if "First Aid" in one.row]
        for patient in side if skills else ():
            while patient.fate == "dying":
                if patient.test(max(skills)).passed:
                    patient.fate = "down"
                elif not patient.test(patient.row["CON"]).passed:
                    patient.fate = "dead"

    def attack(self, foe, weapon):
        point_blank = int(self.engaged)
        if "full-auto" in weapon.kind:
            self.full_auto(foe, weapon, point_blank - self.attacks_made)
        elif not weapon.shot:
            self.melee(foe, weapon)
        elif level := LEVELS[self.attack_test(weapon.chance, point_blank).outcome]:
            foe.suffer(self.damage(weapon, extreme=level >= 3))

    def melee(self, foe, weapon):
        outnumbered = foe.times_attacked >= foe.attacks
        foe.times_attacked += 1
        level = LEVELS[self.attack_test(weapon.chance, int(outnumbered)).outcome]
        fights_back, answer = foe.defence == "fight back", 0
        if foe.defence != "none":
            answer = LEVELS[foe.test(foe.skill if fights_back else foe.dodge).outcome]
        if level > answer or (fights_back and level == answer > 0):
            foe.suffer(self.damage(weapon, extreme=level >= 3))
        elif fights_back and answer > level:
            self.suffer(foe.damage(foe.weapon, extreme=False))

    def full_auto(self, foe, weapon, bonus_dice):
        bullets = max(3, weapon.chance // 10)
        level = LEVELS[self.attack_test(weapon.chance, bonus_dice).outcome]
        hits = bullets if level >= 3 else bullets // 2 if level else 0
        for hit in range(hits):
            if foe.fate == "standing":
                foe.suffer(self.damage(weapon, extreme=level >= 3 and hit < bullets // 2))

    def damage(self, weapon, extreme):
        if not extreme:
            return self.roll(weapon.dice) + weapon.share(self.roll(self.bonus))
        impale = self.roll(weapon.dice) if "impaling" in weapon.kind else 0
        return most(weapon.dice) + weapon.share(most(self.bonus)) + impale

    def suffer(self, damage):
        if damage > self.armour:
            self.take_wound(damage - self.armour)

    def take_wound(self, wound):
        self.health -= wound
        major = wound >= half_up(self.full)
        self.major_wound |= major
        if wound >= self.full:
            self.fate = "dead"
        elif self.health <= 0:
            self.fate = "dying" if self.major_wound else "down"
        elif major and not self.test(self.row["CON"]).passed:
            self.fate = "down"
