"""Stat blocks as rulebooks print them."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rollunder as ru
from reference.agreement import Way, chances

SAMPLES = Path(__file__).parents[2] / "samples" / "combat"
BRP = dict.fromkeys(["STR", "CON", "SIZ", "DEX", "INT", "POW", "CHA"], 10)
COC = dict.fromkeys(["STR", "CON", "SIZ", "DEX", "APP", "INT", "POW", "EDU"], 50)
HERESY = dict.fromkeys(["WS", "BS", "S", "T", "Ag", "Int", "Per", "WP", "Fel", "Inf"], 30)
USUAL = {"brp": BRP, "mythras": BRP, "coc7": COC, "dark-heresy2": HERESY}
quickly = settings(max_examples=300, deadline=None, derandomize=True)


def roster(game, cells, **options):
    return ru.load_roster([{"name": "A", **USUAL[game], **cells}], game, **options)


def shown(game, cells, **options):
    return ru.sheet(roster(game, cells, **options)).table.iloc[0]


@pytest.mark.parametrize("game", ["coc7", "wfrp4", "mythras", "dark-heresy2"])
def test_a_printed_roster_fights_exactly_as_its_clean_twin(game, tmp_path):
    # The printed Reporter has a skill of her own for her fists, once her revolver is empty.
    text = (SAMPLES / f"{game}.csv").read_text()
    twin = tmp_path / "twin.csv"
    twin.write_text(text.replace("45,55,dodge,1,revolver", "25,55,dodge,1,revolver 45%"))
    names = ru.load_roster(twin, game).names
    clean, printed = (
        ru.fight(path, names[::2], names[1::2], rules=game, by="fate", trials=5000, seed=1)
        for path in (twin, SAMPLES / f"{game}-as-printed.csv")
    )
    assert clean.table.equals(printed.table)


def test_a_bestiarys_boar_fights_its_otter_as_their_clean_twins_do():
    beasts = ru.load_roster(SAMPLES / "brp-beasts.md", "brp")
    assert beasts.names == ["Marsh boar", "Fen otter"]
    keys = "name", "DEX", "health", "armour", "DM", "skill", "dodge", "weapon"
    clean = [
        dict(zip(keys, cells, strict=True))
        for cells in (
            ("Marsh boar", 7, 15, 3, "1D4", 45, 20, "1D8"),
            ("Fen otter", 19, 8, 0, "-1D6", 55, 70, "1D6+DM/2"),
        )
    ]
    printed, plain = (
        ru.fight(each, *beasts.names, rules="brp", by="rounds", trials=5000, seed=1).table
        for each in (beasts, clean)
    )
    assert printed.equals(plain)


@pytest.mark.parametrize(
    ("text", "number", "dice"),
    [
        ("45% (22/9)", 45, None),
        ("45 (4)", 45, None),
        ("13 (65%)", 13, None),
        ("7\N{EN DASH}8", 8, None),
        ("3D6+6 16\N{EN DASH}17", 17, "3D6+6"),
        ("2D6 7", 7, "2D6"),
        ("3D6 (11)", 11, "3D6"),
        ("65 (3D6x5)", 65, "3D6x5"),
        ("2D6 + 7", None, "2D6 + 7"),
    ],
)
def test_a_statistic_as_printed(text, number, dice):
    read = roster("brp", {"STR": text})
    found = read["A"].numbers.get("STR"), read["A"].dice.get("STR")
    assert (found[0], found[1] and found[1].text, read.notices) == (number, dice, ())


@pytest.mark.parametrize("text", ["2-12", "3D6 3-18", "high", "12 or 13"])
def test_an_unclear_statistic_is_refused(text):
    with pytest.raises(ru.RollunderError, match="column STR"):
        roster("brp", {"STR": text})


def test_a_population_rolls_the_dice_beside_an_average():
    table = ru.population(roster("brp", {"STR": "3D6 10-11"}), "A", trials=2000, seed=1).table
    assert table[table.stat == "STR"].value.nunique() > 10


@pytest.mark.parametrize("text", ["50 (8)", "50% (20/10)"])
def test_a_bracket_that_does_not_follow_from_the_value_is_named(text):
    [notice] = roster("coc7", {"STR": text}).notices
    assert f'"{text}" is read as 50, without its bracket' in notice


def test_a_game_can_read_the_bracket_as_its_bonus():
    # A sword's D10 + SB 3, less TB 8, where the attack's degrees may replace the die.
    rows = [
        {"name": name, **HERESY, "T": t, "weapon": "sword"}
        for name, t in (("A", "50 (8)"), ("B", 80))
    ]
    tough, plain = (
        ru.attack(rows, "B", name, rules="dark-heresy2", trials=5000, seed=1) for name in "AB"
    )
    assert tough.table.equals(plain.table)


def test_a_changed_statistic_keeps_its_bracket_and_dice(here):
    Path("r.csv").write_text("name,WS,S,T,I\nA,75 (9),60 (3D6x5),20,50\nB,45,50,20,50\n")
    ru.balance(
        "r.csv", rules="imperium", lock="B,T,I", range="30..80", reshape=True, output="out.csv"
    )
    a = Path("out.csv").read_text("utf-8-sig").splitlines()[1].split(",")
    assert (a[1] != "75 (9)", a[1][-3:], a[2][-7:]) == (True, "(9)", "(3D6x5)")


@pytest.mark.parametrize(
    ("text", "points"),
    [
        ("1-point hide", 1),
        ("3 pt. bristles", 3),
        ("2 points", 2),
        ("Mail shirt (4)", 4),
        ("5 (plate)", 5),
    ],
)
def test_armour_in_words(text, points):
    assert roster("brp", {"Armor": text})["A"].numbers["armour"] == points


@pytest.mark.parametrize(
    "text", ["2 points on head", "3 points vs fire", "1-point hide, 4-point shell"]
)
def test_armour_that_covers_only_some_blows_stops_only_a_fight(text):
    read = roster("brp", {"Armor": text, "skill": 50})
    assert text in ru.sheet(read).table.not_read[0]
    with pytest.raises(ru.RollunderError, match="column Armor"):
        ru.fight(read, "A", "A")


def test_a_locations_cell_gives_armour_and_health():
    row = shown("mythras", {"Head": "4/9", "Arms": "\N{EN DASH}/2", "Combat Style": "50%"})
    found = row[
        ["armour_head", "health_head", "armour_left_arm", "health_right_arm", "health_chest"]
    ]
    assert found.tolist() == [4, 9, 0, 2, 6]


def test_skills_in_one_cell_are_as_good_as_columns():
    skills = "Dodge 70%, Language (Latin, Greek) 40%; Fighting (Brawl) 65% (32/13), "
    skills += "keen nose, Climb +10."
    read = roster("coc7", {"Skills": skills})
    assert read.skills == ("Dodge", "Language (Latin, Greek)", "Fighting (Brawl)", "Climb")
    row = ru.sheet(read).table.iloc[0]
    assert (row["Dodge"], row["Language (Latin, Greek)"], row.attack) == (
        70,
        40,
        "unarmed 65%, 1D3",
    )
    assert '"keen nose"' in row.not_read
    assert "may be an advance" in row.not_read


@pytest.mark.parametrize(
    ("weapon", "chance"), [("knife", 25), ("revolver", 45), ("sword", 60), ("Knife 90%", 90)]
)
def test_an_attack_takes_the_skill_that_its_weapon_uses(weapon, chance):
    skills = {"Fighting (Brawl)": 25, "Firearms (Handgun)": 45, "Fighting (Sword)": 60}
    assert f" {chance}%," in shown("coc7", skills | {"Weapon": weapon}).attack


def test_a_rifle_never_borrows_the_skill_for_handguns():
    with pytest.raises(ru.RollunderError, match="Rifle/Shotgun"):
        ru.fight(roster("coc7", {"Firearms (Handgun)": 45, "Weapon": "rifle"}), "A", "A")


def test_column_maps_a_translations_headings():
    cells = {"Ausweichen": 77, "Handgemenge": 33}
    row = shown("coc7", cells, column={"Ausweichen": "dodge", "Handgemenge": "skill"})
    assert (row["Ausweichen"], row.attack) == (77, "unarmed 33%, 1D3")


def test_an_attack_in_words_is_skipped_and_the_others_are_kept():
    read = roster(
        "brp",
        {
            "Attacks": "Bite 45%, 1D8+½dm + venom; Howl, see the text",
            "DM": "+2",
        },
    )
    assert ru.sheet(read).table.attack[0] == "Bite 45%, 1D8+1"
    assert '"venom"' in read.notices[0]
    assert "is skipped" in read.notices[1]


def test_a_weapons_columns_join_it_and_the_unknown_are_named():
    cells = {
        "Weapon": "Hellgun",
        "Damage": "1d10+4 E",
        "Pen": 7,
        "RoF": "S/3/10",
        "Special": "Tearing, Reliable",
    }
    row = shown("dark-heresy2", cells)
    assert {*row.attack.split(", ")} == {
        "Hellgun 30%",
        "1d10+4",
        "ranged",
        "pen 7",
        "full auto",
        "rate 10",
        "tearing",
    }
    assert '"Reliable" is not read' in row.not_read


@pytest.mark.parametrize(
    "house",
    [
        {"combat.attack.attack.test": "Spot_Hidden"},
        {
            "fight": {
                "health": "10",
                "attacks": 1,
                "initiative": "once",
                "unarmed": "D3",
                "melee": {"tests": "Spot_Hidden"},
                "damage": "dice",
            }
        },
    ],
)
def test_a_formula_reads_a_skill_that_it_never_declared(house):
    read = roster("coc7", {"Spot Hidden": "35%", "skill": 0, "defence": "none"}, set=house)
    Way(20_000).check(
        chances(ru.attack(read, "A", "A", trials=20_000, seed=1).table, "hit"),
        {True: 0.35, False: 0.65},
    )
    with pytest.raises(ru.RollunderError, match="no column Spot_Hidden"):
        ru.attack(roster("coc7", {"skill": 0}, set=house), "A", "A")


def test_a_misspelt_statistic_is_not_taken_for_a_skill():
    with pytest.raises(ru.RollunderError, match='Did you mean "STR"'):
        ru.load_rules("coc7", set={"derived.heft": "STRR + 1"})


numbers = st.integers(1, 99)


@quickly
@given(
    numbers, st.integers(1, 9), st.sampled_from([4, 6, 10]), st.sampled_from(["-", "\N{EN DASH}"])
)
def test_any_printed_value_is_the_one_written(value, count, sides, dash):
    cells = {
        "STR": f"{value}% ({value // 2}/{value // 5})",
        "CON": f"{count}D{sides} {value}{dash}{value + 1}",
    }
    cells |= {"Armor": f"{value}-point hide", "Skills": f"Dodge {value}%, Swim {count}"}
    read = roster("coc7", cells | {"Attacks": f"Bite {value}%, {count}d{sides}+{value}+DB"})
    wanted = {"STR": value, "CON": value + 1, "armour": value, "Dodge": value, "Swim": count}
    assert (read["A"].numbers, read.notices[:-1]) == (COC | wanted, ())
    [bite] = read["A"].attacks("weapon", read.rules)
    assert (bite.chance, bite.weapon.damage.text, bite.weapon.bonus) == (
        value,
        f"{count}d{sides}+{value}",
        "full",
    )


PIECES = [
    *"0123456789%()/,;:+-. dDxS",
    "Bite",
    " or ",
    "DB",
    "Pen",
    "point",
    "45%",
    "1D6",
    "\N{EN DASH}",
    "\N{SUPERSCRIPT TWO}",
]
texts = st.one_of(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), st.text(max_size=12))
HEADINGS = [("coc7", h) for h in ("STR", "Armor", "Skills", "Attacks", "Weapon", "DB", "Damage")]
HEADINGS += [("mythras", "Head"), *(("dark-heresy2", h) for h in ("T", "Weapon", "RoF", "Special"))]


@quickly
@given(st.sampled_from(HEADINGS), texts)
@pytest.mark.slow
def test_any_text_is_read_or_gives_our_own_error(where, text):
    game, heading = where
    try:
        assert len(ru.sheet(roster(game, {heading: text})).table) == 1
    except ru.RollunderError as error:
        assert heading in USUAL[game] or "characters" in str(error), error


def test_an_unclear_quality_stops_only_a_fight():
    assert "pen 3" in shown("dark-heresy2", {"Weapon": "lasgun", "Pen": "3.0"}).attack
    read = roster("dark-heresy2", {"Weapon": "lasgun", "Pen": "about 3"})
    assert "unclear" in ru.sheet(read).table.not_read[0]
    with pytest.raises(ru.RollunderError, match="column Pen"):
        ru.fight(read, "A", "A")


def test_a_house_rules_own_names_keep_their_meaning():
    house = {"derived.DB": "STR / 10", "weapons": {"D6 blade": {"damage": "D8"}}}
    row = ru.sheet(
        roster("coc7", {"Damage Bonus": 9, "skill": 40, "weapon": "d6 Blade"}, set=house)
    ).table.iloc[0]
    assert (row.DB, row.attack) == (5, "D6 blade 40%, D8+5")


def test_a_creature_has_both_a_number_of_attacks_and_a_list_of_them():
    listing = "Brawl 35% (17/7), damage 1D3 + DB or knife 1D4 + DB"
    row = shown("coc7", {"Attacks per round": 2, "Attacks": listing, "DB": 1})
    assert (row.attacks, row.attack) == (2, "Brawl 35%, 1D3+1; knife 35%, 1D4+1, impaling")


@pytest.mark.parametrize(
    ("name", "qualities"),
    [(".38 revolver", ", ranged, shots 6, reload 1, impaling"), ("Rifle butt", "")],
)
def test_a_printed_attack_is_of_the_kind_that_its_name_ends_in(name, qualities):
    row = shown("coc7", {"Attacks": f"{name} 40%, damage 1D10"})
    assert row.attack == f"{name} 40%, 1D10{qualities}"
