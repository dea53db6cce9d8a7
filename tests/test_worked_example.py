"""The house rule of the manual does what its page says, by a plain simulation of its words."""

import math
import random
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import pytest

import rollunder as ru

TESTS = Path(__file__).parent
SAMPLE = TESTS / "samples" / "parry-and-wounds.toml"
# The highest roll for each of Imperium's hit locations.
LOCATIONS = {10: "right leg", 20: "left leg", 60: "body", 75: "right arm", 90: "left arm"}
FIGHTS = 20_000


@dataclass
class Fighter:
    ws: int
    toughness: int
    armour: int
    dice: tuple[int, ...]
    plus: int
    to_hit: int
    to_parry: int
    parries: int = 0
    fate: str = "standing"
    damage: Counter = field(default_factory=Counter)

    @property
    def skill(self):
        injured = max(self.damage["right arm"], self.damage["left arm"]) > self.toughness / 10
        return math.ceil(self.ws / 2) if injured else self.ws


def passes(roll, target):
    return roll <= 5 or roll <= min(target, 95)


def strike(rng, attacker, foe):
    roll = rng.randint(1, 100)
    if not passes(roll, attacker.skill + attacker.to_hit):
        return
    target = foe.skill + foe.to_parry - 20 * foe.parries
    foe.parries += 1
    if passes(rng.randint(1, 100), target):
        return
    tens, units = divmod(roll, 10)
    swapped = 10 * units + tens
    place = next((name for top, name in LOCATIONS.items() if swapped <= top), "head")
    blow = sum(rng.randint(1, sides) for sides in attacker.dice) + attacker.plus
    foe.damage[place] += max(blow * (2 if tens == units else 1) - foe.armour, 0)
    if foe.damage["head"] > foe.toughness / 5:
        foe.fate = "dead"
    elif foe.damage.total() >= foe.toughness / 2:
        foe.fate = "down"


def duel(rng):
    """The Duellist, who is the quicker, and the Cultist. Neither has a Strength bonus."""
    duellist = Fighter(ws=72, toughness=44, armour=1, dice=(10,), plus=0, to_hit=15, to_parry=30)
    cultist = Fighter(ws=46, toughness=48, armour=0, dice=(6, 6), plus=2, to_hit=10, to_parry=10)
    while True:
        duellist.parries = cultist.parries = 0
        for attacker, foe in [(duellist, cultist)] * 2 + [(cultist, duellist)] * 2:
            strike(rng, attacker, foe)
            if foe.fate != "standing":
                return duellist.fate, cultist.fate


def test_the_fates_match_a_plain_simulation(here):
    rng = random.Random(1)
    duels = [duel(rng) for _ in range(FIGHTS)]
    result = ru.fight(
        "warband.csv", "Duellist", "Cultist", by="fate", rules=SAMPLE, seed=1, workers=1
    )
    chances = result.table.set_index(["side", "fate"]).p
    for side, fates in zip("ab", zip(*duels, strict=True), strict=True):
        for fate in ("standing", "down", "dead"):
            share = fates.count(fate) / FIGHTS
            error = math.sqrt(share * (1 - share) / FIGHTS)
            assert chances[side, fate] == pytest.approx(share, abs=4 * error)


def test_the_sample_is_the_three_files_of_the_page(here):
    page = (TESTS.parent / "docs" / "guide" / "combat-rules.md").read_text("utf-8")
    for text, name in re.findall(r"^```toml\n(# (\S+)\n.*?)^```", page, re.DOTALL | re.MULTILINE):
        (here / name).write_text(text, "utf-8")
    assert ru.load_rules("arms.toml").resolved == ru.load_rules(SAMPLE).resolved
