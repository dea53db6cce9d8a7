"""One fight, roll by roll, from the same engine as the millions."""

from typing import Any

import numpy as np
from numpy.random import Generator

from rollunder.arrays import Flags, Ints
from rollunder.questions.fights.arena import Arena, Side
from rollunder.questions.fights.engine import Battle, Dice
from rollunder.questions.fights.script import Band, Blows, Script
from rollunder.questions.fights.simulate import steps, still_going
from rollunder.questions.throws import throw
from rollunder.rulebook.tables import FACES, outcome_names, rolls_of
from rollunder.words import listed, spaced

COLUMNS = (
    "round",
    "event",
    "name",
    "foe",
    "target",
    "roll",
    "outcome",
    "location",
    "dice",
    "damage",
    "health",
    "text",
)
_PHASES = {"melee": "attacks", "charge": "charges", "volley": "shoots at"}


class Replay(Battle):
    """A battle of one trial that rolls every die singly, and writes each roll down."""

    def __init__(self, arena: Arena, a: Side, b: Side, names: list[str], rng: Generator) -> None:
        super().__init__(Script(arena.fight(a, b), shortcuts=False), 1, Dice(rng, rng))
        self.arena, self.names, self.rng, self.round = arena, names, rng, 1
        self.fighters = [arena.fighter(character) for character in (*a, *b)]
        self.events: list[dict[str, Any]] = []

    def tell(self, event: str, text: str, **facts: Any) -> None:
        self.events.append({"round": self.round, "event": event, "text": text, **facts})

    def told(self) -> dict[str, list[Any]]:
        """Play the fight, and give what happened as columns."""
        self.tell(
            "start",
            "; ".join(
                f"{name} has {health} health"
                for name, health in zip(self.names, self.fight.health, strict=True)
            )
            + ".",
        )
        for step in steps(self.fight):
            self.round = step.round
            self.play(step)
            a, b, going = (bool(flags[0]) for flags in still_going(self, step))
            if not going:
                break
        outcome = "unfinished" if a and b else "a_wins" if a else "b_wins" if b else "draw"
        left = [
            f"{name} ({health} health)"
            for name, health in zip(self.names, self.health[:, 0], strict=True)
            if health > 0
        ]
        verdict = {
            "a_wins": "Side A wins",
            "b_wins": "Side B wins",
            "draw": "A draw",
            "unfinished": "Unfinished",
        }[outcome]
        self.tell(
            "end", f"{verdict}. Left standing: {listed(left, 200) or 'nobody'}.", outcome=outcome
        )
        return {column: [event.get(column) for event in self.events] for column in COLUMNS}

    def initiative(self, band: Band) -> Ints:
        line = self.fight.line
        thrown = line.throw(self.rng, 1)
        scores = line.scored(thrown)
        parts = []
        for n in np.argsort(-scores[:, 0].astype(int), kind="stable"):
            rolled = f" rolls {line.rolls[thrown[n, 0]]}" if line.rolls.size else ""
            if self.health[n, 0] > 0:
                parts.append(
                    f"{self.names[n]} "
                    f"({self.arena.procedure.values_of(self.fighters[n].profile)[0]}){rolled}"
                )
        standing = scores[self.health > 0]
        ties = (
            ""
            if len(set(standing)) == len(standing)
            else " The tied act together."
            if line.together
            else " The tied roll off."
        )
        self.tell("initiative", f"Initiative: {', '.join(parts)}.{ties}")
        return scores

    def tests(self, purpose: str, passes: Flags, fighters: Ints) -> Flags:
        faces = self.rng.integers(FACES, size=fighters.shape)
        for n, face in zip(fighters.ravel().tolist(), faces.ravel().tolist(), strict=True):
            if purpose == "ambush" and self.arena.ambush != "ab"[n >= self.fight.size_a]:
                continue
            zones, roll = self.fight.zones, int(rolls_of(self.arena.rules)[face])
            if purpose == "ambush":
                danger, cost = "the ambush", "sits out the first round"
            elif zones and self.health[n, 0] <= zones.unconscious[n]:
                danger, cost = "unconsciousness", "is out"
            else:
                danger, cost = "Knock-down", "loses the next attack"
            verdict = "passes" if passes[n, face] else f"fails, and {cost}"
            text = (
                f"{self.names[n]} rolls {roll:02} against {danger} ({passes[n].sum()}% to pass): "
                f"{verdict}."
            )
            self.tell(
                purpose, text, name=self.names[n], roll=roll, outcome=verdict.partition(",")[0]
            )
        return passes[fighters, faces]

    def damage(self, blows: Blows, band: Band, able: Flags, targets: Flags) -> Ints:
        if not targets.any():
            return np.zeros(1, blows.kind)
        n, foe, rules = int(able.argmax()), int(targets.argmax()), self.arena.rules
        attack = self.arena.attack(
            blows.phase.kind, self.fighters[n], self.fighters[foe], "ab"[n >= self.fight.size_a]
        )
        assert attack is not None
        face = int(self.rng.integers(FACES))
        roll, outcome = (
            int(rolls_of(rules)[face]),
            outcome_names(rules)[-1 - attack.table.level[0, face]],
        )
        facts: dict[str, Any] = {
            "name": self.names[n],
            "foe": self.names[foe],
            "target": attack.target,
            "roll": roll,
            "outcome": outcome,
        }
        text = (
            f"{self.names[n]} {_PHASES[blows.phase.kind]} {self.names[foe]}: needs "
            f"{attack.target}, rolls {roll:02}, {spaced(outcome)}."
        )
        damage, before = 0, int(self.health[foe, 0])
        if attack.rows[face] >= 0:
            shown: list[int] = []
            total = int(throw(attack.dice, rules.settings.rounding, self.rng, 1, log=shown)[0])
            damage = int(attack.damage[attack.rows[face], attack.totals.searchsorted(total)])
            place = [*rules.fight.locations, None][attack.places[face]]
            parts = [f"{attack.dice} rolls {total} ({' '.join(map(str, shown))})"]
            parts += [f"bonus {attack.bonus:+}"] * bool(attack.bonus)
            parts += [f"hits the {spaced(place)}"] if place else []
            parts += self.arena.attacks.defences(self.fighters[foe], int(attack.places[face]))
            left = f"has {before - damage} left" if damage < before else "falls"
            text += f" {', '.join(parts)}: {damage} damage, and {self.names[foe]} {left}."
            facts |= {"location": place, "dice": total}
        self.tell("attack", text, damage=damage, health=max(before - damage, 0), **facts)
        return np.array([min(damage, max(self.fight.health))], blows.kind)
