"""Stat blocks in plain text and Markdown. Every block here is invented."""

import json
import pickle
import re
import textwrap
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rollunder as ru
from game.roster.kit import SAMPLES, held, refusal
from rollunder import limits

LAYOUTS = SAMPLES / "layouts"
pytestmark = pytest.mark.usefixtures("here")


def pasted(text, rules=None, name="page.md"):
    Path(name).write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
    return ru.load_roster(name, rules)


def row(name, keys, values, **others):
    return {"name": name, **dict(zip(keys.split(), values, strict=True)), **others}


def tallies(source, rules):
    roster = ru.load_roster(source, rules)
    names = roster.names
    return ru.fight(roster, names[0], names[-1], trials=400, seed=1, by="rounds").table


BRP, WFRP = "STR CON SIZ POW DEX", "WS BS S T I Ag Dex Int WP Fel"
PLACES = {"right_leg": (2, 6), "left_leg": (2, 6), "abdomen": (3, 7), "chest": (3, 8)}
PLACES |= {"right_arm": (1, 5), "left_arm": (1, 5), "head": (4, 6)}
MORWEN = row(
    "Morwen Tace",
    "STR CON SIZ DEX INT APP POW EDU",
    [65, 55, 70, 50, 60, 45, 55, 50],
    health=12,
    armour=1,
    dodge=40,
    weapon="Brawl 45%, 1D3+1D4; .32 pistol 35%, 1D8",
)
MOTHERSHIP = "Strength Speed Intellect Combat wounds health armour weapon"
TWINS = {
    "coc-prose.txt": ("coc7", [MORWEN]),
    "brp-prose.md": (
        "brp",
        [
            row("Reed Cat", BRP, [13, 11, 10, 11, 17], health=11, armour=1, dodge=45)
            | {"weapon": "Bite 35%, 1D6; Claw 50%, 1D4", "DM": 0},
            row("Bog Wight", BRP, [17, 11, 13, 11, 7], INT=11, health=12, armour=2)
            | {"weapon": "Grip 40%, 1D6+dm", "DM": "1D4"},
        ],
    ),
    "wfrp-heading-blocks.md": (
        "wfrp4",
        [
            row("Ferry Guard", WFRP, [42, 31, 38, 37, 29, 33, 28, 26, 31, 27], health=12)
            | {"weapon": "+7", "armour": 2},
            row("Marsh Ogrelet", WFRP, [36, 15, 52, 48, 19, 22, 15, 14, 28, 10], health=15)
            | {"weapon": "+9"},
        ],
    ),
    "mythras-block.md": (
        "mythras",
        [
            row("Fen Brute", "STR CON SIZ DEX INT POW CHA", [17, 14, 16, 10, 8, 9, 5])
            | {"actions": 2, "initiative": 9, "endurance": 60, "dodge": 35, "skill": 58}
            | {"weapon": "Cudgel 58%, 1d8+1d4, size 3"}
            | {place: f"{armour}/{health}" for place, (armour, health) in PLACES.items()}
        ],
    ),
    "mosh-lines.csv": (
        "mothership",
        [
            row("Vent Crawler", MOTHERSHIP, [40, 40, 40, 55, 3, 20, 5, "3d10"]),
            row("Dock Guard", MOTHERSHIP, [25, 25, 25, 30, 1, 10, 0, "1d5"]),
        ],
    ),
}


@pytest.mark.parametrize("file", TWINS)
def test_a_block_finds_its_game_and_fights_as_its_plain_twin(file):
    rules, twin = TWINS[file]
    roster = ru.load_roster(LAYOUTS / file)
    assert (roster.rules.name, roster.names) == (rules, [each["name"] for each in twin])
    assert tallies(roster, rules).equals(tallies(twin, rules))


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".md", ".json"])
@pytest.mark.parametrize("file", [*TWINS, "foundry-dg.json", "mythras-meg.json", "dhole.json"])
def test_sheet_writes_a_clean_roster_that_fights_the_same(file, suffix):
    roster = ru.load_roster(LAYOUTS / file)
    clean = ru.load_roster(ru.sheet(roster).save(f"clean{suffix}"), roster.rules)
    assert tallies(clean, roster.rules).equals(tallies(roster, roster.rules))
    assert [{k.lower(): v for k, v in c.items()} for c in held(clean)] == [
        {k.lower(): v for k, v in c.items()} for c in held(roster)
    ]


STATISTICS = "STR 60 CON 50 SIZ 65 DEX 45 INT 55 POW 50"
# A game, a block, and what a fight should have of it.
BLOCKS = {
    "Delta Green, with a full stop after each attack": (
        "delta-green",
        """
        Agent Quill
        Tired courier
        STR 12 CON 11 DEX 13 INT 14 POW 10 CHA 9
        HP 12 WP 10 SAN 50 BREAKING POINT 40
        ARMOR: Kevlar vest (Armor 3).
        SKILLS: Alertness 40%, Craft (Locks) 30%, Dodge 50%.
        ATTACKS: Carbine 45%, damage 1D12, Armor Piercing 3. Grenade 30%,
        Lethality 15%, Armor Piercing 1 (see BANG). Pepper spray 50%, stuns target.
        """,
        {"name": "Agent Quill", "health": 12, "armour": 3, "Craft (Locks)": 30}
        | {
            "attack": "Carbine 45%, 1D12, ranged, piercing 3; "
            "Grenade 30%, 2D10, ranged, piercing 1, lethality 15"
        },
    ),
    "WFRP, pasted from a PDF": (
        "wfrp4",
        """
        OTTO BRANDT — TOLL KEEPER (SILVER 3)
        M WS BS S T I
        Agi Dex Int WP Fel W
        4 41 33 32 35 38 41
        - 33 37 38 12
        Traits: Armour 2, Night
        Vision, Weapon (Dagger +5, Sword +7)
        Skills: Dodge 48, Gossip 43
        """,
        {"name": "OTTO BRANDT", "Ag": 41, "Int": 33, "health": 12, "armour": 2, "Dodge": 48}
        | {"attack": "41%, 5; 41%, 7"},
    ),
    "Dark Heresy": (
        "dark-heresy2",
        """
        Sump Brute Profile
        WS BS S T Ag Int Per WP Fel Inf
        42 01 45 40 30 15 36 28 05 --
        Movement: 3/6/9/18 Wounds: 20
        Skills: Awareness (Per), Dodge (Ag) +10
        Traits: Unnatural Toughness (3). Armour: Plates (Arms and Legs 2, Body 4).
        Weapons: Rivet gun (Pistol; 30m; S/2/−; 1d10+2 I; Pen 1; Clip 6; Reload Full) or
        Maul (1d10+6 R; Pen 2)
        Gear: Coins worth 2d10 scrip
        """,
        {"name": "Sump Brute", "BS": 1, "health": 20, "dodge": 40, "TB": 7, "armour": 0}
        | {"armour_body": 4, "armour_left_leg": 2}
        | {
            "attack": "Rivet gun 1%, 1d10+2, ranged, pistol, pen 1, rate 2; Maul 42%, 1d10+6, pen 2"
        },
    ),
    "BRP, with dice over averages": (
        "brp",
        """
        **Reed Horse**

        It grazes in the shallows, and is shy of people.

        | STR | CON | SIZ | POW | DEX |
        |---|---|---|---|---|
        | 3D6+6 | 3D6 | 4D6+12 | 3D6 | 3D6+3 |
        | 16–17 | 10–11 | 26 | 10–11 | 13–14 |

        | | |
        |---|---|
        | **Move** 12 | **Hit Points** 19 |
        | **Damage Modifier** +1D6 | **Armor** 1-point hide |

        | Attack and %, Damage |
        |---|
        | Kick 50%, 1D6+dm |
        """,
        {"name": "Reed Horse", "STR": 17, "DEX": 14, "health": 19, "armour": 1}
        | {"attack": "Kick 50%, 1D6+1D6"},
    ),
    "Homebrewery": (
        "coc7",
        """
        > ## Tide Mother
        > *Old and patient*
        > ___
        > | STR 400 | CON 600 | SIZ 700 |
        > |:-:|:-:|:-:|
        > | DEX 50 | INT 80 | POW 150 |
        >
        > - **Hit Points** ::: 130
        > - **Armor** 6-point shell, but fire does double damage
        > - **Attacks per round** 2 (crush, drag)
        > - **Fighting** 80% (40/16), damage 4D6
        > - **Sanity loss** 1D6/1D20
        """,
        {"name": "Tide Mother", "SIZ": 700, "POW": 150, "health": 130, "armour": 6, "attacks": 2}
        | {"attack": "Fighting 80%, 4D6"},
    ),
    "one character down a table": (
        "coc7",
        """
        ---
        title: Ida Fenn
        STR: 1
        ---
        ## Background
        She keeps bees.
        ## Characteristics
        | Stat | Value | Half | Fifth |
        |---|---|---|---|
        | STR | 60 | 30 | 12 |
        | CON | 50 | 25 | 10 |
        | SIZ | 65 | 32 | 13 |
        | DEX | 45 | 22 | 9 |
        ## Combat
        HP: 7/11

        | Weapon | % | Damage | Range | Malf |
        |---|---|---|---|---|
        | Old Betsy | 40 | 2D6 | 50 yards | 100 |
        | Smoker | 35 | 1D4+DB | - | - |
        | Dodge | 30 | - | - | - |
        """,
        {"name": "Ida Fenn", "STR": 60, "health": 11, "Dodge": 30}
        | {"attack": "Old Betsy 40%, 2D6, ranged; Smoker 35%, 1D4+1D4"},
    ),
    "Mothership, in a sentence": (
        "mothership",
        "Below waits the Vent Crawler [C:55 Claws 3d10 DMG I:40 AP:5 W:3(20)], asleep.",
        {"name": "Vent Crawler", "Combat": 55, "Speed": 40, "armour": 5, "wounds": 3, "health": 20}
        | {"attack": "Claws 55%, 3d10"},
    ),
    "Mythras, with two styles and damage that lacks the modifier": (
        "mythras",
        """
        ## Marsh Hunter
        STR 14, CON 12, SIZ 13, DEX 12, INT 11, POW 9, CHA 8
        - Action Points 2 · Damage Modifier +1d2 · Move 6m
        - Combat Styles: Skirmisher (Sling) 45%, Reed Guard (Pike) 60%
        - Weapons: Pike 1d8 (L), Sling 1d6
        - Armour: quilt, 2 AP on the chest
        """,
        {"name": "Marsh Hunter", "armour_chest": 2, "armour": 0}
        | {"attack": "Pike 60%, 1d8+1d2, size 3; Sling 45%, 1d6+1d2, ranged"},
    ),
    "Mythras, with each style's chance before its weapons": (
        "mythras",
        """
        ## Cliff Giant
        STR- 25, CON- 25, SIZ- 32, DEX- 11, INT- 10, POW- 11
        **Combat Skill:** 76% -- Club; 66% -- Trample
        **Weapons:** Club 1d12+1d12, Trample 2d12
        """,
        {"STR": 25, "attack": "Club 76%, 1d12+1d12; Trample 66%, 2d12"},
    ),
    "Delta Green, with a line for each skill and weapon": (
        "delta-green",
        """
        Constable Roe:
        STR: 10
        CON: 14
        DEX: 15
        Melee Weapons: 40
        Firearms: 50
        Medium Pistol: 1d10
        Nightstick: 1d6
        """,
        {"name": "Constable Roe", "attack": "Medium Pistol 50%, 1d10, ranged; Nightstick 40%, 1d6"},
    ),
    "Delta Green, with an attack in a sentence": (
        "delta-green",
        """
        **Loom Mother** //Keeper of webs//
        STR 25 (125) CON 18 (90) DEX 24 (120)
        HP-22
        2 attacks per round
        ARMOR: See CHITIN.
        **Skills:** Claw 70, Track 80
        **Claw:** She rakes one target, and deals 1d8 damage.
        **CHITIN:** 3 points of shell.
        """,
        {"name": "Loom Mother", "health": 22, "attacks": 2, "armour": 3, "attack": "Claw 70%, 1d8"},
    ),
    "a beast with other hit locations": (
        "mythras",
        """
        ## Fen Ox
        STR 24, CON 15, SIZ 30, DEX 8, INT 6, POW 6
        Combat Style: Gore 50%
        Weapons: Horns 1d8+1d12

        | 1d20 | Location | AP/HP |
        |---|---|---|
        | 1-8 | Hindquarters | 3/11 |
        | 9-16 | Forequarters | 3/12 |
        | 17-20 | Head | 3/1 |
        """,
        {"name": "Fen Ox", "armour": 3, "health_head": 9, "attack": "Horns 50%, 1d8+1d12"},
    ),
    "in a code fence, with no name": (
        "coc7",
        f"Use this:\n```\n{STATISTICS}\nKnife 40 (1D4), Hook 30 (1D6)\n```\n".replace(
            "Knife", "Attacks: Knife"
        ),
        {"name": "page", "attack": "Knife 40%, 1D4, impaling; Hook 30%, 1D6"},
    ),
}


@pytest.mark.parametrize("title", BLOCKS)
def test_as_each_game_prints_it(title):
    rules, text, right = BLOCKS[title]
    result = ru.sheet(pasted(text, rules))
    (read,) = result.table.to_dict("records")
    assert {key: read.get(key) for key in right} == right
    assert result.unable.empty


def test_a_page_can_be_sent_to_a_report_and_read_there_under_other_rules():
    roster = pasted(CHAPTER, "coc7")
    assert ru.load_roster(pickle.loads(pickle.dumps(roster)), "brp").names == roster.names


def test_a_game_of_ones_own_has_its_labels_in_its_rule_file():
    Path("mine.toml").write_text(
        'format = 1\nextends = "imperium"\n[headings]\nhealth = ["Leben"]\nweapon = ["Waffe"]\n'
        '[statistics]\nWS = { aliases = ["KG"] }\n'
    )
    (read,) = held(pasted("Wache\nKG 41 S 30 T 35\nLeben: 12\nWaffe: sword\n", "mine.toml"))
    assert read == {"name": "Wache", "WS": 41, "S": 30, "T": 35, "health": 12, "weapon": "sword"}


CHAPTER = f"""
# The Mill

There is a 50% chance of 1D6 rats. Make a STR 50 roll, or lose 2 HP.

## Bear (Brown)
{STATISTICS}
Claw 45%, damage 1D6

Its hug needs a CON 70 roll to escape, and does 2D6 damage in each later round.

## Bear (Black)
STR 60 CON 6O SIZ 65 DEX 45 INT 55 POW 50
Claw 40%, damage 1D6

## The Cellar

A trap: the floor gives way. Spikes 60%, damage 1D8.

Miller Joss, age 60
{STATISTICS}
Armor: 2 against bullets only
Flail 30%, damage 1D8

**Rat**
{STATISTICS}
Bite 20%, damage 1D2
Sanity loss: 0/1D3

| Name | STR | CON | SIZ | DEX | weapon |
|---|---|---|---|---|---|
| Mill hand | 50 | 50 | 50 | 50 | Fist 30%, 1D3 |
"""


def test_a_chapter():
    roster = pasted(CHAPTER, "coc7")
    assert roster.names == ["Bear (Brown)", "Bear (Black)", "Miller Joss", "Rat", "Mill hand"]
    assert [len(each.attacks("weapon", roster.rules)) for each in roster] == [1] * 5
    assert roster["Bear (Brown)"].numbers["CON"] == 50
    result = ru.sheet(roster)
    assert result.unable.to_numpy().tolist() == [
        ["Bear (Black)", 'page.md, line 12: "6O" is not a number. Did you mean 60?'],
        ["Miller Joss", 'page.md, line 21: "2 against bullets only" is not a number.'],
    ]
    unused = dict(zip(result.unused.place, result.unused.text, strict=True))
    assert unused["line 9"].startswith("Its hug needs")
    assert unused["line 27"] == "Sanity loss: 0/1D3"


@pytest.mark.parametrize(
    "ask",
    [
        lambda roster: ru.tournament(roster, trials=50),
        lambda roster: ru.encounters(roster, "Rat", count=1, trials=50),
        lambda roster: ru.price(roster, line_ups=20, trials=50, seed=1),
    ],
)
def test_a_question_about_everyone_goes_on_without_those_who_cannot_fight(ask):
    result = ask(pasted(CHAPTER, "coc7"))
    assert "Left out: Bear (Black) and Miller Joss. page.md, line 12" in " ".join(result.notes)
    assert "Miller" not in result.table.to_csv()


def test_what_stopped_a_fight_still_does_in_the_clean_roster():
    text = f"{CHAPTER}\n## Cook\n{STATISTICS}\nShe throws pots, for 1D4 damage.\n"
    path = ru.sheet(pasted(text, "coc7")).save("clean.csv")
    again = ru.sheet(path, rules="coc7")
    assert {*again.unable.name} == {"Bear (Black)", "Miller Joss", "Cook"}
    assert "Its hug needs" in path.read_text("utf-8-sig")


def test_a_block_that_is_too_broken_to_read_is_named_and_spoils_no_other():
    broken = "Rat\nSTR 10 CON 20 S1Z 5 DFX 50\nBite 90%, damage 9D6"
    roster = pasted(f"Al\n{STATISTICS}\nFist 30%, damage 1D3\n\n{broken}", "coc7")
    assert [each.weapons for each in roster] == [{"weapon": "Fist 30%, damage 1D3"}]
    assert "page.md, line 6 and line 7: not read" in roster.notices[0]


LABELS, VALUES = "M WS BS S T I Ag Dex Int WP Fel W", "4 40 38 36 35 33 34 30 29 35 32 12"


@pytest.mark.parametrize(
    ("profile", "says"),
    [
        (f"{LABELS}\n{VALUES.replace('40', '4O')}", '"4O" is not a number'),
        (f"{LABELS}\n{VALUES.replace('40', 'l0')}", '"l0" is not a number'),
        (f"{LABELS.replace('WS', 'WZ')}\n{VALUES}", "WS"),
        (LABELS, "12 labels stand over no values"),
        (f"{LABELS}\nCHAPTER NINE 112\n{VALUES}", "line 8 and line 11: not read"),
        (VALUES, "line 6 and line 9: not read"),
        ("WS: 4O0x\nBS: 38", "not read"),
    ],
)
def test_a_slip_in_a_profile_gives_nothing_to_the_block_above(profile, says):
    troll = f"Troll\n{LABELS}\n{VALUES}\nTraits: Weapon +9"
    alone = held(pasted(troll, "wfrp4"))
    page = f"{troll}\n\nAl\n{profile}\nSkills: Dodge 44, Climb 50\nTraits: Weapon +7"
    roster = pasted(page, "wfrp4")
    assert held(roster)[:1] == alone
    assert says in " ".join([*ru.sheet(roster).unable.why, *roster.notices])


@pytest.mark.parametrize(
    "options",
    [
        "\nOptional: Armour 2, Corruption (Minor), Ranged +8, Size (Large)",
        "\n\n**Optional Traits:** Armour 2, Ranged +8 (50)",
        "\nOptional: Night\nVision, Fear 2,\nRanged +8, Armour 2",
        " Optional: Armour 2, Ranged +8",
    ],
)
@pytest.mark.parametrize("armour", ["", "Armour 1, "])
def test_optional_traits_are_named_and_not_used(armour, options):
    block = f"Gor\n{LABELS}\n{VALUES}\nTraits: {armour}Weapon +7"
    plain = held(pasted(block, "wfrp4"))
    result = ru.sheet(roster := pasted(block + options, "wfrp4"))
    assert held(roster) == plain
    assert result.unable.empty
    assert "What is optional is not used" in " ".join(roster.notices)


def test_a_clean_roster_keeps_the_tables_of_weapons_that_it_needs():
    page = "|name|STR|CON|SIZ|DEX|skill|weapon|\n|-|-|-|-|-|-|-|\n|Al|50|50|50|50|40|Gaff|\n"
    roster = pasted(f"{page}\n## Weapons\n|Name|Damage|\n|-|-|\n|Gaff|1D6+1|\n", "coc7")
    with pytest.raises(ru.RollunderError, match="cannot hold the table Weapons"):
        ru.sheet(roster).save("clean.csv")
    for name in ("clean.xlsx", "clean.md"):
        assert (
            ru.sheet(ru.sheet(roster).save(name), rules="coc7").table.attack[0] == "Gaff 40%, 1D6+1"
        )


def test_text_under_the_name_of_one_who_is_in_a_table():
    page = """
    | name | WS | S | T |
    |---|---|---|---|
    | Al | 40 | 30 | 30 |
    | Bo | 30 | 30 | 30 |

    ## Al (brass 4)
    **Traits:** [[Rules/Weapon\\|Weapon]] (Boathook) +7

    Bo: Armour 2
    """
    al, bo = pasted(page, "wfrp4")
    assert (al.weapons, bo.numbers.get("armour")) == ({"weapon": "+7"}, 2)


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("WS BS S T I Ag\n30 30 30 30 30", "6 labels stand over a line of 5 values"),
        ("WS 30 35 40 BS 30 31 32 S 30 T 30 I 30 Ag 30 WP 30", '"30 35 40" is not a number'),
        ("WS 30 BS 30 S 30 T 30 I 30 Ag 30 WP 30\nTrappings: Hand weapon", "may give Al's weapon"),
        (
            "WS 30 BS 30 S 30 T 30 I 30 Ag 30 WP 30\nWeapon +7\nTrappings: Mail shirt",
            "may give Al's armour",
        ),
    ],
)
def test_nothing_is_guessed(line, says):
    roster = pasted(f"Al\n{line}\n\nBo\nWS 30 BS 30 S 30 T 30 I 30 Ag 30 WP 30\nWeapon +7", "wfrp4")
    assert says in "".join(ru.sheet(roster).unable.why)


FIELDS = [
    "Hit Points: 12",
    "Damage Bonus: +1D4",
    "Armor: 2-point boiled leather.",
    "Attacks per round: 2 (hook, bite)",
    "Dodge 40% (20/8)",
    "Skills: Climb 40%, Spot Hidden 55%, Art/Craft (Knots) 30%, Listen 25%.",
    "Sanity loss: 0/1D6 Sanity points to see it.",
    "Rusty Hook 45% (22/9), damage 1D6 + DB\n12-gauge shotgun 35% (17/7), damage 4D6",
]
SCORES = {"STR": "65", "CON": "55", "SIZ": "70", "DEX": "50", "INT": "60", "POW": "(3D6x5) 55"}
RIGHT = {"name": "Morwen Tace", "STR": 65, "CON": 55, "SIZ": 70, "DEX": 50, "INT": 60, "POW": 55}
RIGHT |= {"health": 12, "armour": 2, "attacks": 2, "Dodge": 40, "Climb": 40, "Spot Hidden": 55}
RIGHT |= {"Art/Craft (Knots)": 30, "Listen": 25}
RIGHT |= {"attack": "Rusty Hook 45%, 1D6+1D4; 12-gauge shotgun 35%, 4D6, ranged, shots 2, reload 1"}


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(
    scores=st.permutations(list(SCORES)),
    fields=st.permutations(FIELDS),
    at=st.integers(0, len(FIELDS)),
    width=st.integers(14, 90),
    gap=st.sampled_from([" ", "  ", "\t", "\N{NO-BREAK SPACE}"]),
    between=st.sampled_from(["\n", "\n\n", " \r\n"]),
    indent=st.sampled_from(["", "  ", "      "]),
)
@pytest.mark.slow
def test_wrapping_order_and_spacing_change_nothing(
    tmp_path_factory, scores, fields, at, width, gap, between, indent
):
    lines = [*fields[:at], " ".join(f"{key} {SCORES[key]}" for key in scores), *fields[at:]]
    wrapped = (
        "\n".join(textwrap.fill(part, width, break_long_words=False) for part in line.split("\n"))
        for line in lines
    )
    text = textwrap.indent(between.join(["Morwen Tace", *wrapped]), indent)
    path = tmp_path_factory.getbasetemp() / "wrapped.txt"
    path.write_bytes(re.sub(r"(?<=\S) (?=\S)", gap, text).encode())
    (read,) = ru.sheet(path, rules="coc7").table.to_dict("records")
    assert {key: read.get(key) for key in RIGHT} == RIGHT, text


WORDS = [
    *STATISTICS.split(),
    *[
        "HP",
        "Armor:",
        "Attacks:",
        "Skills:",
        "Dodge",
        "Bite",
        "45%",
        "1D6",
        "(",
        ")",
        ",",
        ".",
        "|",
        "-",
        "#",
    ],
]


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(
    st.lists(
        st.sampled_from([*WORDS, "\n", "\n", "\n\n", "**", "[", "]", "\n|-|-|\n"]), max_size=40
    )
)
@pytest.mark.slow
def test_any_text_gives_a_roster_or_a_message(tmp_path_factory, words):
    path = tmp_path_factory.getbasetemp() / "any.md"
    path.write_text(f"Al\n{STATISTICS}\n{' '.join(words)}")
    for rules in ("coc7", "mythras", "mothership"):
        try:
            json.dumps(repr(ru.sheet(path, rules=rules)))
        except ru.RollunderError as error:
            assert "any.md" in str(error)


@pytest.mark.parametrize(
    ("limit", "most", "says"),
    [
        ("CHARACTERS", 2, "Too many stat blocks: 3"),
        ("TEXT_LINES", 5, "Too many lines of stat blocks"),
        ("LINE_LENGTH", 20, "Too many characters in a line"),
    ],
)
def test_limits(monkeypatch, limit, most, says):
    Path("many.txt").write_text("".join(f"Rat {n}\n{STATISTICS}\n" for n in range(3)))
    monkeypatch.setattr(limits, limit, most)
    assert says in refusal("many.txt", rules="coc7")
