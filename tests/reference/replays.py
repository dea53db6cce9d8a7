"""Plays the plain fight with the rolls of a replay, to see whether it tells the same story."""

import re
from collections import deque

from reference.blows import HITS
from reference.fights import Fight
from reference.initiative import in_order


def by_roll(rows):
    """One event for each test, named by its step, and with the blow that follows an attack."""
    events = []
    for row in rows:
        if row["event"] in ("hurt", "unhurt"):
            events[-1] |= {key: row[key] for key in ("location", "dice", "damage", "health")}
        elif row["event"] in ("test", "initiative", "end"):
            events.append(row | {"event": row["step"] or row["event"], "damage": 0})
    return events


class Recorded(Fight):
    """`events` are a replay's rows, with None for an empty cell."""

    def __init__(self, battle, events):
        super().__init__(battle, rng=None)
        self.initiatives = deque(
            (event, events[at + 1 :])
            for at, event in enumerate(events)
            if event["event"] == "initiative"
        )
        self.rolls = deque(e for e in events if e["event"] in ("attack", "ambush", "zone"))
        # Simultaneous attackers all pick before the first of them rolls.
        self.picks = deque(event for event in events if event["event"] == "attack")

    def initiative(self, standing):
        battle = self.battle
        told = self.initiatives and self.initiatives[0][0]["round"] == self.round
        if not told and self.round <= battle.opening:
            assert not any(battle.shoots[n] for n in standing), "no initiative is told"
            if not battle.once:
                return []
        event, later = self.initiatives.popleft()
        assert battle.once or event["round"] == self.round, event
        groups = in_order({n: self.score(n, event["text"]) for n in standing})
        if battle.tied_together:
            return groups
        # The roll-off is not told, so it is read from who went on to attack first.
        acted = [row["name"] for row in later if row["event"] == "attack"] + battle.names
        return [
            (n,)
            for group in groups
            for n in sorted(group, key=lambda n: acted.index(battle.names[n]))
        ]

    def score(self, n, text):
        told = re.search(rf"{self.battle.names[n]} \((-?\d+)\)(?: rolls (\d+))?", text)
        assert told and int(told[1]) == self.battle.initiative_of(n), text
        scores, roll = self.battle.scores[n], int(told[2] or 1)
        assert 1 <= roll <= len(scores), text
        return scores[roll - 1]

    def strike_together(self, phase, group):
        # Those who act together may be told in any order.
        told = [event["name"] for event in self.picks] + self.battle.names
        in_turn = sorted(group, key=lambda n: told.index(self.battle.names[n]))
        super().strike_together(phase, in_turn)

    def in_turn(self, wounded):
        told = [event["name"] for event in self.rolls] + self.battle.names
        return sorted(wounded, key=lambda n: told.index(self.battle.names[n]))

    def pick(self, n, foes):
        event = self.picks.popleft()
        foe = self.battle.names.index(event["foe"])
        assert event["name"] == self.battle.names[n], f"out of turn: {event}"
        assert foe in foes, f"the wrong foe: {event}"
        return foe

    def d100(self, event, n):
        self.told = self.rolls.popleft()
        self.expect(round=self.round, event=event, name=self.battle.names[n])
        assert 1 <= self.told["roll"] <= 100, self.told
        return self.told["roll"]

    def throw(self, totals):
        assert self.told["dice"] in totals, self.told
        return self.told["dice"]

    def passes(self, event, n, target):
        passed = super().passes(event, n, target)
        assert ("success" in self.told["outcome"]) == passed, self.told
        return passed

    def struck(self, n, foe, test, total, damage):
        self.expect(
            foe=self.battle.names[foe],
            target=test.target,
            outcome=test.outcome,
            location=HITS[test.roll] if test.passed and self.battle.game == "imperium" else None,
            dice=total,
            damage=damage,
        )
        assert not damage or max(self.told["health"], 0) == self.health[foe], self.told

    def expect(self, **facts):
        assert {key: self.told[key] for key in facts} == facts, f"{self.told} should be {facts}"
