"""Random fighters for each game, drawn so that a few fights meet every weapon and column."""

import random
from dataclasses import dataclass, field

from reference.games import GAMES

SKILLS = range(25, 116)
BONUSES = ["-1D4", "0", "+1D4", "+2D6"]


@dataclass(frozen=True)
class Kit:
    statistics: str
    values: range
    printed: list  # weapons beside the listed ones
    armour: range
    always: dict = field(default_factory=dict)
    sometimes: dict = field(default_factory=dict)  # a blank cell takes the default


KITS = {
    "coc7": Kit(
        "STR CON SIZ DEX APP INT POW EDU",
        range(20, 121, 10),
        ["1D6", "1D6+DB", "1D4+½DB", "Bite 45%, 1D10"],
        range(4),
        {"skill": SKILLS, "defence": ["dodge", "fight back", "none"]},
        {"dodge": SKILLS, "health": range(10, 31), "DB": BONUSES},
    ),
    "wfrp4": Kit(
        "WS BS S T I Ag Dex Int WP Fel",
        range(20, 61, 4),
        ["SB+4", "+7", "1D6", "Bite 45%, 1D10"],
        range(5),
        {"defence": ["parry", "dodge"]},
        {"skill": range(30, 81), "dodge": range(30, 81), "health": range(8, 31)},
    ),
    "brp": Kit(
        "STR CON SIZ DEX INT POW CHA",
        range(5, 24, 2),
        ["1D6", "1D6+DB", "1D6+½dm", "Bite 45%, 1D10"],
        range(5),
        {"skill": SKILLS, "defence": ["parry", "dodge"]},
        {"dodge": SKILLS, "health": range(8, 26), "DM": BONUSES},
    ),
    "mythras": Kit(
        "STR CON SIZ DEX INT POW CHA",
        range(5, 22),
        ["1D6", "1D6+dm", "1D6+½dm", "Bite 45%, 1D10"],
        range(5),
        {"skill": SKILLS},
        {
            "dodge": SKILLS,
            "endurance": SKILLS,
            "health": range(1, 10),
            "actions": [1, 3, 4],
            "initiative": range(25),
            "DM": BONUSES,
        },
    ),
    "delta-green": Kit(
        "STR CON DEX INT POW CHA",
        range(3, 20),
        ["2D6", "1D6+DB", "Bite 45%, 1D10"],
        range(4),
        {"skill": range(25, 100)},
        {"health": range(8, 26)},
    ),
    "dark-heresy2": Kit(
        "WS BS S T Ag Int Per WP Fel Inf",
        range(20, 61, 3),
        ["1D10+1", "1D10+SB", "Bite 45%, 1D10+4"],
        range(6),
        {"defence": ["parry", "dodge"]},
        {"skill": range(25, 81), "dodge": range(10, 71), "health": range(4, 16)},
    ),
    "eclipse-phase2": Kit(
        "COG INT REF SAV SOM WIL",
        range(5, 31),
        ["3D6", "Bite 65%, 2D10"],
        range(7),
        {"skill": range(50, 111), "dodge": range(20, 81)},
        {"health": range(8, 41), "initiative": range(15)},
    ),
    "mothership": Kit(
        "Strength Speed Intellect Combat",
        range(15, 96),
        ["2D10", "Bite 45%, 1D10"],
        range(9),
        {},
        {"skill": range(25, 100), "health": range(3, 21), "wounds": [1, 3, 4]},
    ),
}
IN_EVERY_GAME = {"attacks": [2, 3], "flees_at": ["25%", "50%"], "rerolls": [1, 3]}


def fighters(game, seed):
    """Fighters without end. Every weapon is dealt before any comes again."""
    rng, kit, count = random.Random(f"{game} {seed}"), KITS[game], 0
    weapons = [*GAMES[game].weapons, *kit.printed]
    while True:
        for weapon in rng.sample(weapons, len(weapons)):
            count += 1
            row = {"name": f"F{count}", "weapon": weapon, "armour": rng.choice(kit.armour)}
            row |= {name: rng.choice(kit.values) for name in kit.statistics.split()}
            row |= {name: rng.choice(values) for name, values in kit.always.items()}
            for name, values in (kit.sometimes | IN_EVERY_GAME).items():
                if rng.random() < 0.3:
                    row[name] = rng.choice(values)
            if "%" in weapon:
                row.pop("skill", None)
            yield row


def plain(game, weapon, **cells):
    """A middling fighter."""
    kit = KITS[game]
    row = dict.fromkeys(kit.statistics.split(), kit.values[len(kit.values) // 2])
    row |= {name: 60 if name != "defence" else values[0] for name, values in kit.always.items()}
    return row | {"weapon": weapon} | cells
