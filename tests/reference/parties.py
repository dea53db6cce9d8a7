"""A character in an adventure: its values as they change, its wounds, and how it fights."""

from dataclasses import dataclass, field, replace
from functools import cache, partial

from reference import embers, fights
from reference.battles import Battle
from reference.blows import full_health
from reference.characters import FORMULAS, nearest, needs
from reference.games import GAMES, coc7
from reference.games.fight import Fight
from reference.games.weapons import half_up, read_weapon
from reference.tactics import DEAD, OUT, standing

# Tempestas' values that rest restores, each with the value that says by how much.
RECOVERS = {
    "mental_health": "mental_healing",
    "inner_health": "inner_healing",
    "fatigue": "recreation",
}
# What a zero in one of Tempestas' statistics rules out, beside its own tests.
BODILY = ("attacks", "STR", "AGI", "SPD")
STOPS = {"STR": BODILY, "AGI": BODILY, "INI": ("attacks",), "INT": ("MIN", "NOT")}
STOPS_EVERYTHING = ("STA", "SPD", "WIL")
# What full health, and the start of a lasting state, follow from in any of the games.
BUILD = ("T", "STA", "PSY", "CON", "SIZ", "Might", "armour", "wounds")


@cache
def worked_out(name, *statistics):
    return nearest(FORMULAS[name](*statistics))


def derived_value(name, member):
    return worked_out(name, *(member.row[statistic] for statistic in needs(FORMULAS[name])))


# The values that a character has without its roster giving them.
USUAL = {
    "imperium": {"initiative": lambda me: me["I"], "attacks": lambda me: 2},
    "tempestas": {name: partial(derived_value, name) for name in FORMULAS},
    "coc7": {
        "initiative": lambda me: me["DEX"] + 50 * read_weapon(me["weapon"], coc7.WEAPONS).shot,
        "dodge": lambda me: me["DEX"] // 2,
    },
    "mothership": {"wounds": lambda me: 2},
    "mythras": {
        "initiative": lambda me: half_up(me["DEX"] + me["INT"]) - me["armour"],
        "actions": lambda me: 2,
    },
    "embers": {},
}
IN_EVERY_GAME = {"armour": lambda me: 0, "attacks": lambda me: 1}


class Member:
    """`full` and `health` are by location, of which most games have one. `lasting` has the states
    that carry over, and `starts` what they are when unhurt. `house` is the adventure's `set`.

    A kind of member fills in `unhurt`, `take_wound` and `fight`.
    """

    def __init__(self, game, row, rng, house):
        self.game, self.rng, self.house = game, rng, house
        self.printed, self.row = row, dict(row)
        self.name, self.fate, self.rerolls = row["name"], "standing", row.get("rerolls", 0)
        self.usual = IN_EVERY_GAME | USUAL[game]
        self.added = {}  # to usual values, which go on following their statistics
        self.lost = {}  # the most at once, in the latest step that can change each value
        self.losses = []  # what it has lost in each time through this step
        self.full, self.starts = self.unhurt()
        self.health, self.lasting = dict(self.full), dict(self.starts)

    def die(self, size):
        return int(self.rng.random() * size) + 1

    @property
    def out(self):
        return self.fate in OUT

    def __getitem__(self, name):
        if name == "health":
            total = sum(self.health.values())
            return max(total, 0) if self.out else total
        if name in self.row:
            return self.row[name]
        if name in self.usual:
            return max(self.usual[name](self) + self.added.get(name, 0), 0)
        if name == "full_health":
            return sum(self.full.values())
        if name.startswith("fate_"):
            return self.fate == name.removeprefix("fate_")
        if name.endswith("_lost"):
            return self.lost.get(name.removesuffix("_lost"), 0)
        return self.row[name.replace("_", " ")]

    def sheet(self):
        return self.row | {name: self[name] for name in self.added}

    def is_stopped_from(self, what):
        if self.game != "tempestas":
            return False
        zeros = [name for name, value in self.row.items() if value == 0 and name.isupper()]
        return any(
            zero == what or zero in STOPS_EVERYTHING or what in STOPS.get(zero, ())
            for zero in zeros
        )

    def differences(self):
        """How it is no longer the character that was printed, in words."""
        names = [name for name in self.row if self.row[name] != self.printed[name]]
        names += [name for name in self.added if self.added[name]]
        zero = ["a zero that stops attacks"] if self.is_stopped_from("attacks") else []
        return [f"changed {name}" for name in names] + zero

    def change(self, name, amount):
        before = self[name]
        if name == "health":
            self.change_health(amount)
        elif name in self.row:
            self.row[name] = max(before + amount, 0)
        else:
            added = max(before + amount, 0) - self.usual[name](self)
            self.added[name] = min(added, 0) if name in RECOVERS else added
        self.note_loss(name, before)
        if name in BUILD:
            self.follow_build()

    def note_loss(self, name, before):
        self.losses[-1][name] += max(before - self[name], 0)

    def change_health(self, amount):
        if amount > 0:
            self.heal(max(self.full, key=lambda at: self.full[at] - self.health[at]), amount)
        elif amount < 0 and not self.out:
            self.take_wound(-amount)

    def heal(self, at, amount):
        if self.fate not in DEAD:
            start = max(self.health[at], 0) if self.fate == "down" else self.health[at]
            self.health[at] = min(start + amount, self.full[at])

    def follow_build(self):
        old_full, old_starts = self.full, self.starts
        self.full, self.starts = self.unhurt()
        for at, full in self.full.items():
            if full > old_full[at]:
                self.heal(at, full - old_full[at])
            self.health[at] = min(self.health[at], full)
        for name, start in self.starts.items():
            self.lasting[name] = min(self.lasting[name] + max(start - old_starts[name], 0), start)
        if self.game == "tempestas" and self["STA"] == 0:
            self.fate = "dead"
        elif self["full_health"] == 0 and not self.out:
            self.fate = "down"

    def can_stand_again(self):
        return self.fate == "down" and min(self.health.values()) > 0

    def rest(self, recovery):
        """One day, which gives back this much of each value."""
        for at in self.full:
            self.heal(at, recovery["health"])
        self.rerolls = min(self.rerolls + recovery.get("rerolls", 0), self.row.get("rerolls", 0))
        for name in RECOVERS.keys() & recovery.keys():
            self.change(name, recovery[name])
        if self.health == self.full:
            self.lasting = dict(self.starts)

    @staticmethod
    def after_steps(party):
        pass


@cache
def ranked_as_printed(game, me, foes):
    return Battle(game, [dict(me)], [dict(foe) for foe in foes]).ranked[0]


@dataclass
class PartyBattle(Battle):
    printed: list = field(default_factory=list)  # each fighter's row, before any change
    modifiers: list = field(default_factory=list)

    def rank_attacks(self, n):
        rows = [tuple(self.printed[fighter].items()) for fighter in (n, *self.foes[n])]
        return ranked_as_printed(self.game, rows[0], tuple(rows[1:]))

    def modifier_of(self, n):
        return self.modifiers[n]

    def stalemate(self, health, next_round):
        """Looking for one is slow, and the round limit ends one just as well."""
        return False


class SimpleMember(Member):
    """In Imperium and Tempestas, nothing lasts but health and rerolls."""

    def unhurt(self):
        if self.game == "tempestas":
            return {"body": self.row.get("health", self["physical_health"])}, {}
        return {"body": full_health(self.game, self.row)}, {}

    def sheet(self):
        sheet = super().sheet() | {"health": self["full_health"]}
        if self.game == "tempestas":
            sheet |= {name: self[name] for name in ("extra_damage", "absorbency", "initiative")}
        return sheet | ({"attacks": 0} if self.is_stopped_from("attacks") else {})

    def take_wound(self, wound):
        self.health["body"] -= wound
        if self.health["body"] <= 0:
            self.fate = "down"

    @staticmethod
    def fight(party, foes, modifiers, options):
        game, rng = party[0].game, party[0].rng
        foes = [SimpleMember(game, row, rng, {}) for row in foes]
        sides = ([one.sheet() for one in side] for side in (party, foes))
        printed = [one.printed for one in party + foes]
        battle = PartyBattle(game, *sides, printed=printed, modifiers=modifiers, **options)
        fight = fights.Fight(battle, rng)
        for n, member in enumerate(party):
            fight.health[n], fight.rerolls[n] = member["health"], member.rerolls
        fight.play()
        for n, member in enumerate(party):
            member.take_wound(member["health"] - fight.fled.get(n, fight.health[n]))
            if n in fight.fled:
                member.fate = "fled"
            member.rerolls = fight.rerolls[n]
        return battle.outcome(fight.health) == "a_wins"


class LendingMember(Member):
    """It lends its condition to a fresh fighter of its game, and then takes it back.

    A kind of it fills in `fresh_fight`, `lend_to` and `take_from`.
    """

    @staticmethod
    def line_up(party, foes=(), **options):
        fight = party[0].fresh_fight([member.sheet() for member in party], foes, **options)
        for member, fighter in zip(party, fight.a, strict=True):
            member.lend_to(fighter)
        return fight

    def fresh_fighter(self):
        return self.fresh_fight([self.sheet()], []).a[0]

    @classmethod
    def fight(cls, party, foes, modifiers, options):
        fight = cls.line_up(party, foes, **options)
        for fighter, modifier in zip(fight.a + fight.b, modifiers, strict=True):
            fighter.modifier = modifier
        fight.play_rounds()
        for member, fighter in zip(party, fight.a, strict=True):
            member.take_from(fighter)
        return bool(standing(fight.a)) and not standing(fight.b)


class PresetMember(LendingMember):
    def fresh_fight(self, rows, foes, **options):
        fight = Fight(GAMES[self.game], rows, foes, seed=self.rng.random(), **options)
        fight.start()
        return fight

    def unhurt(self):
        return self.condition_of(self.fresh_fighter())

    def condition_of(self, fighter):
        health = fighter.health_at if self.game == "mythras" else {"body": fighter.health}
        return health, {name: getattr(fighter, name) for name in fighter.lasting}

    def lend_to(self, fighter):
        fighter.fate, fighter.rerolls = self.fate, self.rerolls
        fighter.health = sum(self.health.values())
        if self.game == "mythras":
            fighter.health_at = dict(self.health)
        vars(fighter).update(self.lasting)

    def take_from(self, fighter):
        self.fate, self.rerolls = fighter.fate, fighter.rerolls
        self.health, self.lasting = self.condition_of(fighter)

    def take_wound(self, wound):
        fighter = self.line_up([self]).a[0]
        fighter.take_wound(wound)
        self.take_from(fighter)

    @classmethod
    def after_steps(cls, party):
        """Those of `coc7` are the only ones, and are only for the dying."""
        if any(member.fate == "dying" for member in party):
            fight = cls.line_up(party)
            fight.game.after_fight(fight.a)
            for member, fighter in zip(party, fight.a, strict=True):
                member.take_from(fighter)


class EmbersMember(LendingMember):
    """House rules can make the uses of its talents last, and the shots of its bow."""

    def __init__(self, game, row, rng, house):
        self.weapons = {
            name: replace(weapon, shots=house.get(f"weapons.{name}.shots", weapon.shots))
            for name, weapon in embers.WEAPONS.items()
        }
        super().__init__(game, row, rng, house)
        self.spent_uses = {
            name: 0 for name in embers.USES if house.get(f"talents.{name}.actions.{name}.lasts")
        }
        self.spent_shots = {
            weapon: 0
            for name, weapon in self.weapons.items()
            if house.get(f"weapons.{name}.shots_last") and name in row.values()
        }

    def fresh_fight(self, rows, foes, targeting="random", **options):
        options = {"targeting_a": targeting, "targeting_b": targeting} | options
        fight = embers.Embers(rows, foes, seed=self.rng.random(), weapons=self.weapons, **options)
        fight.start()
        return fight

    def unhurt(self):
        return {"body": self.fresh_fighter().full}, {}

    def differences(self):
        spent = {"spent uses": self.spent_uses, "spent shots": self.spent_shots}
        return super().differences() + [words for words in spent if any(spent[words].values())]

    def lend_to(self, fighter):
        fighter.health = self.health["body"]
        for name in fighter.talents & self.spent_uses.keys():
            fighter.uses[name] -= self.spent_uses[name]
        for weapon, spent in self.spent_shots.items():
            fighter.shots[weapon] -= spent

    def take_from(self, fighter):
        self.fate, self.health["body"] = fighter.fate, fighter.health
        for name in fighter.talents & self.spent_uses.keys():
            self.spent_uses[name] = embers.USES[name] - fighter.uses[name]
        for weapon in self.spent_shots:
            self.spent_shots[weapon] = weapon.shots - fighter.shots[weapon]

    def take_wound(self, wound):
        fighter = self.line_up([self]).a[0]
        fighter.wound(fighter, wound)
        self.take_from(fighter)

    def rest(self, recovery):
        super().rest(recovery)
        for name, spent in self.spent_uses.items():
            self.spent_uses[name] = max(spent - recovery.get("uses", spent), 0)
        for weapon, spent in self.spent_shots.items():
            self.spent_shots[weapon] = max(spent - recovery.get("shots", 0), 0)


KINDS = dict.fromkeys(GAMES, PresetMember)
KINDS |= {"imperium": SimpleMember, "tempestas": SimpleMember, "embers": EmbersMember}
