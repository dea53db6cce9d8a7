"""A character in an adventure: its values as they change, its wounds, and how it fights."""

from functools import cache

from reference import fights
from reference.battles import Battle
from reference.blows import full_health
from reference.characters import FORMULAS, nearest, needs
from reference.games import GAMES
from reference.games.fight import Fight
from reference.tactics import OUT

# Tempestas' values that rest restores, each with the value that says by how much.
RECOVERS = {
    "mental_health": "mental_healing",
    "inner_health": "inner_healing",
    "fatigue": "recreation",
}


@cache
def worked_out(name, *statistics):
    return nearest(FORMULAS[name](*statistics))


class Member:
    """`full` and `health` are by location. Most games have only one."""

    def __init__(self, game, row, rng):
        self.game, self.row, self.rng = game, dict(row), rng
        self.name, self.fate, self.rerolls = row["name"], "standing", row.get("rerolls", 0)
        self.added = dict.fromkeys(FORMULAS, 0) if game == "tempestas" else {}

    @property
    def out(self):
        return self.fate in OUT

    def usual(self, name):
        """A derived value, by the statistics as they are now."""
        return worked_out(name, *(self.row[statistic] for statistic in needs(FORMULAS[name])))

    def __getitem__(self, name):
        if name == "health":
            total = sum(self.health.values())
            return max(total, 0) if self.out else total
        if name == "full_health":
            return sum(self.full.values())
        if name in self.added:
            return max(self.usual(name) + self.added[name], 0)
        return self.row[name]

    def sheet(self):
        return self.row | {name: self[name] for name in self.added}

    def change(self, name, amount):
        if name == "health" and amount < 0:
            self.take_wound(-amount)
        elif name == "health":
            self.heal(max(self.full, key=lambda at: self.full[at] - self.health[at]), amount)
        elif name in self.added:
            added = max(self[name] + amount, 0) - self.usual(name)
            self.added[name] = min(added, 0) if name in RECOVERS else added
        else:
            self.row[name] = max(self.row[name] + amount, 0)

    def heal(self, at, amount):
        self.health[at] = min(self.health[at] + amount, self.full[at])

    def rest(self, recovery):
        """One day, which gives back this much of each value."""
        for name, amount in recovery.items():
            if name == "health":
                for at in self.full:
                    self.heal(at, amount)
            elif name == "rerolls":
                self.rerolls = min(self.rerolls + amount, self.row.get("rerolls", 0))
            else:
                self.change(name, amount)


class UncheckedBattle(Battle):
    """Looking for a stalemate is slow, and the round limit ends one just as well."""

    def stalemate(self, health, next_round):
        return False


class SimpleMember(Member):
    """In Imperium and Tempestas, nothing lasts but health and rerolls."""

    def __init__(self, game, row, rng):
        super().__init__(game, row, rng)
        self.full = {"body": full_health(game, self.sheet())}
        self.health = dict(self.full)

    def take_wound(self, wound):
        self.health["body"] -= wound
        if self.health["body"] <= 0:
            self.fate = "down"

    @staticmethod
    def fight(party, foes, options):
        game, rng = party[0].game, party[0].rng
        foes = [Member(game, row, rng).sheet() for row in foes]
        battle = UncheckedBattle(game, [member.sheet() for member in party], foes, **options)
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


class PresetMember(Member):
    """In the other games, it lends its condition to a fresh fighter, and then takes it back."""

    def __init__(self, game, row, rng):
        super().__init__(game, row, rng)
        self.take_from(self.fresh_fighter())
        self.full, self.unhurt = dict(self.health), dict(self.lasting)

    def fresh_fighter(self):
        return self.line_up([self], []).a[0]

    def line_up(self, party, foes, **options):
        rows = [member.sheet() for member in party]
        fight = Fight(GAMES[self.game], rows, foes, seed=self.rng.random(), **options)
        fight.start()
        return fight

    def lend_to(self, fighter):
        fighter.health, fighter.rerolls = self["health"], self.rerolls
        if self.game == "mythras":
            fighter.health_at = dict(self.health)
        vars(fighter).update(self.lasting)

    def take_from(self, fighter):
        self.fate, self.rerolls = fighter.fate, fighter.rerolls
        self.health = fighter.health_at if self.game == "mythras" else {"body": fighter.health}
        self.lasting = {name: getattr(fighter, name) for name in fighter.lasting}

    def take_wound(self, wound):
        fighter = self.fresh_fighter()
        self.lend_to(fighter)
        fighter.take_wound(wound)
        self.take_from(fighter)

    def rest(self, recovery):
        super().rest(recovery)
        if self.health == self.full:
            self.lasting = dict(self.unhurt)

    @staticmethod
    def fight(party, foes, options):
        fight = party[0].line_up(party, foes, **options)
        for member, fighter in zip(party, fight.a, strict=True):
            member.lend_to(fighter)
        fight.play_on()
        for member, fighter in zip(party, fight.a, strict=True):
            member.take_from(fighter)
        return any(member.fate == "standing" for member in party)
