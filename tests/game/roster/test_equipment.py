"""Tables of weapons and armour, from a file that the rules name or a sheet beside the roster."""

from pathlib import Path

import openpyxl
import pytest

import rollunder as ru

ROSTER = [
    ["name", "WS", "BS", "S", "T", "Ag", "weapon", "armour"],
    ["Ash", 40, 50, 30, 30, 30, "Needler", "Flak coat"],
]
WEAPONS = [
    ["Name", "Range", "RoF", "Dam", "Pen", "Special", "Weight", "Price"],
    ["Needler", "30m", "S/2/-", "1d10+1 R", 3, "Tearing, Toxic", "1 kg", "1,250 gelt"],
    ["Cudgel", "-", "-", "1d10 I", 0, "", "2 kg", "5 gelt"],
]
ARMOUR = [["Armour", "Head", "Arms", "Body", "Legs", "Cost"], ["Flak coat", "-", 3, 4, 2, 80]]


def write(path, rows, separator=","):
    lines = (separator.join(f'"{cell}"' for cell in row) for row in rows)
    Path(path).write_text("\n".join(lines))


def check(roster):
    settings, row = roster.rules.settings, ru.sheet(roster).table.iloc[0]
    assert {*row.attack.split(", ")} == {
        "Needler 50%",
        "1d10+1",
        "ranged",
        "rate 2",
        "pen 3",
        "tearing",
    }
    assert row[["armour", "armour_left_arm", "armour_body", "armour_right_leg"]].tolist() == [
        0,
        3,
        4,
        2,
    ]
    assert (settings.weapons["Needler"].price, settings.armours["Flak coat"]["price"]) == (1250, 80)
    assert not settings.weapons["Cudgel"].ranged
    assert 'no use for "Weight" and "Toxic"' in roster.notices[0]


@pytest.mark.parametrize("separator", [",", ";"])
def test_a_rule_file_names_its_tables(here, separator):
    Path("game").mkdir()
    Path("game/house.toml").write_text('extends = "dark-heresy2"\nequipment = ["w.csv", "a.csv"]')
    for path, rows in (("r.csv", ROSTER), ("game/w.csv", WEAPONS), ("game/a.csv", ARMOUR)):
        write(path, rows, separator)
    check(roster := ru.load_roster("r.csv", "game/house.toml"))
    with pytest.raises(ru.RollunderError, match=r"w\.csv"):
        ru.sheet(roster).save("game/w.csv")


def test_a_workbooks_own_sheets_are_read_under_any_rules(here):
    book = openpyxl.Workbook()
    for name, rows in (("Cast", ROSTER), ("Weapons", WEAPONS), ("Armour", ARMOUR)):
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("game.xlsx")
    check(roster := ru.load_roster("game.xlsx", "dark-heresy2"))
    again = ru.load_roster(roster, "dark-heresy2", set={"weapons.Needler.damage": "D9"})
    assert "D9, ranged" in ru.sheet(again).table.attack[0]


def test_a_table_gives_a_fight_section_exact_duels(here):
    write("w.csv", [["Weapon", "Damage", "Modifier", "Parry"], ["Sabre", "2D6", "+15", -25]])
    rows = [
        {"name": weapon, "WS": 50, "S": 50, "T": 30, "I": 50, "weapon": weapon}
        for weapon in ("sabre", "sword")
    ]
    result = ru.fight(rows, "sabre", "sword", rules="imperium", set={"equipment": ["w.csv"]})
    assert (result.method, result.table.p[0]) == ("exact", pytest.approx(0.5))


def loaded(rows):
    write("r.csv", ROSTER)
    write("w.csv", rows)
    return ru.load_roster("r.csv", "dark-heresy2", set={"equipment": ["w.csv"]})


def test_one_odd_row_is_skipped_with_a_notice(here):
    roster = loaded([*WEAPONS, ["Net", "", "", "special", "", "", "", ""]])
    assert ("Net" in roster.rules.settings.weapons, "Cudgel" in roster.rules.settings.weapons) == (
        False,
        True,
    )
    assert 'row 4: "Net" is skipped' in roster.notices[0]


def test_prices_in_two_units_are_not_read_but_their_weapons_are(here):
    roster = loaded([*WEAPONS, ["Rock", "", "", "D3", "", "", "", "2 pence"]])
    weapons = roster.rules.settings.weapons
    assert (weapons["Needler"].price, weapons["Rock"].price) == (None, None)
    assert any("Use one unit" in notice for notice in roster.notices)


@pytest.mark.parametrize(
    ("rows", "says"),
    [
        ([*WEAPONS, WEAPONS[1]], "twice"),
        ([["Name", "Colour"], ["Rock", "grey"]], "no table with names"),
        ([["Name", "Damage"], *([f"W{n}", "D6"] for n in range(501))], "limit"),
    ],
)
def test_an_unclear_table_is_refused(here, rows, says):
    with pytest.raises(ru.RollunderError, match=says):
        loaded(rows)


def test_a_pages_own_tables_are_read(here):
    def table(title, rows):
        lines = [" | ".join(map(str, row)) for row in (rows[0], ["---"] * len(rows[0]), *rows[1:])]
        return f"## {title}\n\n" + "".join(f"| {line} |\n" for line in lines) + "\n"

    page = table("Cast", ROSTER) + table("Weapons", WEAPONS) + table("Armour", ARMOUR)
    Path("game.md").write_text(page)
    check(roster := ru.load_roster("game.md", "dark-heresy2"))
    assert "passed over" not in " ".join(roster.notices)
