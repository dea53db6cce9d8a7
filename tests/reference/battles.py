"""The terms of a fight: who is in it, and which options are on. Fighters go by their number."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from reference import initiative
from reference.blows import PISTOLS, UNARMED, blow_with, carried, full_health, mean_harm
from reference.characters import derived_now
from reference.percentile import target_of
from reference.tactics import losses_to_retreat

ROUND_LIMIT = 1000
VOLLEYS = 1
CLOSE = ("melee", "charge")  # the ways of attacking that are melee attacks
ENGAGED_FOR = 2  # rounds: that of the melee attack, and the next
# Imperium has no ambush or risk zones of its own, so a house rule names what they test.
DODGES_AMBUSH = {"imperium": "I", "tempestas": "SPD"}
SHRUGS_OFF = {"imperium": "Wp", "tempestas": "WIL"}
# Statistics that fights never use, borrowed to give each fighter thresholds of their own.
THRESHOLDS = {
    "imperium": {"unconscious": "Nv", "knock_down": "Sg"},
    "tempestas": {"unconscious": "NOT", "knock_down": "MIN"},
}


@dataclass
class Battle:
    game: str
    a: list
    b: list
    charge: str | None = None
    ambush: str | None = None
    volleys: int | None = None
    targeting: str = "random"
    variant: str | None = None
    once: bool = False
    zones: tuple = ()
    attacks: int | None = None
    together: bool | None = None
    modifier_a: int = 0
    modifier_b: int = 0
    targeting_a: str | None = None
    targeting_b: str | None = None
    retreat_a: int | str | None = None
    retreat_b: int | str | None = None
    shooting: bool = True  # without it, a missile is only for the volleys that are asked for

    def __post_init__(self):
        self.rows = self.a + self.b
        self.everyone = range(len(self.rows))
        self.names = [row["name"] for row in self.rows]
        self.sides = "a" * len(self.a) + "b" * len(self.b)
        self.health = tuple(full_health(self.game, row) for row in self.rows)
        self.attacks_each = self.attacks or {"imperium": 2, "tempestas": 1}[self.game]
        self.tied_together = self.game == "tempestas" if self.together is None else self.together
        self.foes = [
            [foe for foe in self.everyone if self.sides[foe] != side] for side in self.sides
        ]
        self.in_back_row = [row.get("row") == "back" for row in self.rows]
        self.ranked = [self.rank_attacks(n) for n in self.everyone]
        self.shoots = [any(kind != "melee" for kind, _ in ranked) for ranked in self.ranked]
        usual = VOLLEYS if self.shooting and any(self.shoots) else 0
        self.opening = usual if self.volleys is None else self.volleys

    def of_side(self, n, option):
        return getattr(self, f"{option}_{self.sides[n]}")

    def rank_attacks(self, n):
        me = self.rows[n]
        if not self.shooting:
            missiles = [(kind, me[kind]) for kind in ("ranged", "thrown") if me.get(kind)]
            return [("melee", me.get("weapon") or "unarmed"), *missiles[:1]]

        def harm(attack):
            return sum(mean_harm(self.game, me, self.rows[foe], attack) for foe in self.foes[n])

        attacks = carried(me)
        if len(attacks) > 1:
            attacks.sort(key=harm, reverse=True)
        return attacks or [UNARMED]

    @property
    def shoots_only_in_volleys(self):
        """Whether each ranks a melee weapon first and has at most one missile."""
        return all(ranked[0][0] == "melee" and len(ranked) <= 2 for ranked in self.ranked)

    def initiative_of(self, n):
        row = self.rows[n]
        if self.game == "imperium":
            return row.get("initiative", row["I"])
        return derived_now(row, "initiative")

    def attacks_of(self, n, phase):
        in_a_turn = self.rows[n].get("attacks", self.attacks_each)
        return min(in_a_turn, 1) if phase == "charge" else in_a_turn

    def modifier_of(self, n):
        return self.of_side(n, "modifier")

    @cached_property
    def scores(self):
        if self.game == "tempestas":
            roll = initiative.plus_die
        else:
            roll = initiative.by_test if self.variant == "tested" else initiative.fixed
        return {n: roll(self.initiative_of(n)) for n in self.everyone}

    def phases(self, round_number):
        """Each stretch of a round that has an initiative order, with its number of attacks."""
        if round_number <= self.opening:
            return [("volley", self.attacks_each)]
        if round_number == self.opening + 1 and self.charge:
            return [("charge", 1), ("melee", self.attacks_each)]
        return [("melee", self.attacks_each)]

    def ways_to_attack(self, n):
        """Each way that it may come to attack, as its row, the attack and a modifier."""
        me = self.rows[n]
        close = next((attack for attack in self.ranked[n] if attack[0] == "melee"), UNARMED)
        missiles = [attack for attack in self.ranked[n] if attack[0] != "melee"]
        ways = {"melee": (me, close, 0)}
        if self.sides[n] == self.charge:
            ways["charge"] = me, close, 10
        if missiles:
            ways["shot"] = me, missiles[0], 0
        if pistols := [attack for attack in missiles if attack[1] in PISTOLS]:
            # A close-combat attack, on WS and against the foe's parry, but it engages nobody.
            ways["pistol"] = me, ("melee", pistols[0][1]), 0
        return ways

    @cached_property
    def blows(self):
        """By way of attacking, then attacker, then foe."""
        # Each parries with the attack that it ranks first.
        defenders = [
            row | {"weapon": ranked[0][1]}
            for row, ranked in zip(self.rows, self.ranked, strict=True)
        ]
        found = {"melee": {}, "charge": {}, "shot": {}, "pistol": {}}
        for n in self.everyone:
            for way, (me, attack, modifier) in self.ways_to_attack(n).items():
                modifier += self.modifier_of(n)
                found[way][n] = {
                    foe: blow_with(self.game, me, defenders[foe], attack, modifier)
                    for foe in self.foes[n]
                }
        return found

    @cached_property
    def losses(self):
        """The chance of each loss of health, by (way, attacker, foe)."""
        found = {}
        for way, attackers in self.blows.items():
            for n, foes in attackers.items():
                for foe, attack in foes.items():
                    found[way, n, foe] = Counter()
                    for (_, damage), chance in attack.odds().items():
                        found[way, n, foe][damage] += chance
        return found

    def allies(self, n):
        return self.foes[self.foes[n][0]]

    def is_sheltered(self, n, health):
        """In the back row, with some of the front row standing."""
        return self.in_back_row[n] and any(
            health[ally] and not self.in_back_row[ally] for ally in self.allies(n)
        )

    def takes_part(self, n, phase):
        if phase == "charge":
            return self.sides[n] == self.charge
        return phase == "melee" or self.shoots[n]

    def way(self, n, phase, health, engaged):
        """How it makes the best attack that it can just now, if it can make any."""
        can_strike = phase != "volley" and not self.is_sheltered(n, health)
        if phase == "charge":
            return "charge" if can_strike else None
        for kind, cell in (*self.ranked[n], UNARMED):
            if kind == "melee":
                if can_strike:
                    return "melee"
            elif not engaged[n]:
                return "shot"
            elif cell in PISTOLS:
                return "pistol"
        return None

    def choices(self, n, way, health):
        """The foes whom the next attack may go to, each as likely as the others."""
        foes = [foe for foe in self.foes[n] if health[foe] > 0]
        if way in CLOSE:
            foes = [foe for foe in foes if not self.in_back_row[foe]] or foes
        targeting = self.rows[n].get("targets") or self.of_side(n, "targeting") or self.targeting
        if targeting == "first":
            return foes[:1]
        if targeting == "weakest":
            return [foe for foe in foes if health[foe] == min(health[other] for other in foes)]
        return foes

    def retreats_at(self, n):
        return losses_to_retreat(self.of_side(n, "retreat"), len(self.allies(n)))

    def ambush_target(self, n):
        return target_of(self.game, self.rows[n][DODGES_AMBUSH[self.game]])

    def zone_target(self, n):
        return target_of(self.game, self.rows[n][SHRUGS_OFF[self.game]])

    def zone(self, n, health):
        """The deepest zone that this much health is in."""
        for zone, statistic in THRESHOLDS[self.game].items():
            if zone in self.zones and 0 < health <= self.rows[n][statistic]:
                return zone
        return None

    def outcome(self, health):
        a, b = any(health[: len(self.a)]), any(health[len(self.a) :])
        return "unfinished" if a and b else "a_wins" if a else "b_wins" if b else "draw"

    def stalemate(self, health, next_round):
        return next_round > self.opening + 1 and not any(
            max(self.losses[way, n, foe])
            for way in ("melee", "shot", "pistol")
            for n in self.blows[way]
            if health[n]
            for foe in self.choices(n, way, health)
        )


@dataclass
class Endings:
    """How fights ended. `health` holds, for each name, the weight of each health above 0."""

    battle: Battle
    outcomes: Counter = field(default_factory=Counter)
    rounds: Counter = field(default_factory=Counter)
    health: dict = field(default_factory=dict)
    fled: Counter = field(default_factory=Counter)

    def add(self, health, round_number, weight):
        outcome = self.battle.outcome(health)
        self.outcomes[outcome] += weight
        self.rounds[ROUND_LIMIT if outcome == "unfinished" else round_number] += weight
        for name, left in zip(self.battle.names, health, strict=True):
            if left:
                self.health.setdefault(name, Counter())[left] += weight

    @property
    def standing(self):
        return {name: self.health.get(name, Counter()).total() for name in self.battle.names}
