"""A mistake in a TOML file is told in our words, and at the key that the user wrote."""

from pathlib import Path

import pytest

import rollunder as ru

MANY = ", ".join(['"roll"'] * 21)
MISTAKES = [
    (
        "situations.fog.modifier = 10001",
        "situations.fog.modifier: 10001 is past the limit: it must be at most 10,000.",
    ),
    ("fight.attacks = 0", "fight.attacks: 0 is past the limit: it must be at least 1."),
    ("costs.WS = 0", "costs.WS: 0 is past the limit: it must be above 0."),
    (
        "weapons.axe.price = 1e13",
        "weapons.axe.price: 10000000000000.0 is past the limit: it must be at most "
        "1,000,000,000,000.",
    ),
    (f"opposed.rank = [{MANY}]", "opposed.rank: 21 entries are past the limit of 20."),
    ("opposed.rank = []", "opposed.rank: This needs at least 1 entry."),
    ('opposed.rank = "roll"', 'opposed.rank: "roll" should be a list in square brackets.'),
    ("fight.attacks = 1.5", "fight.attacks: 1.5 should be a whole number."),
    ('fight.attacks = "2"', 'fight.attacks: "2" should be a whole number without quotes.'),
    ("costs.WS = true", "costs.WS: true should be a number."),
    ('situations.fog.plain = "maybe"', 'situations.fog.plain: "maybe" should be true or false.'),
    ("situations.fog.group = 3", "situations.fog.group: 3 should be text in quotes."),
    (
        'test.outcomes = [{name = "", when = "true"}]',
        "test.outcomes[1].name: This cannot be empty.",
    ),
    ("armours.mail = 1.5", "armours.mail: 1.5 should be a whole number or a table of settings."),
    ("armours.mail = 20000", "armours.mail: 20000 is past the limit: it must be at most 10,000."),
    ("armours.mail.head = []", "armours.mail.head: [] should be a whole number or a number."),
    (
        f"combat.printed.{'x' * 61}.heavy = true",
        f"combat.printed.{'x' * 61}: 61 letters are past the limit of 60.",
    ),
]


@pytest.mark.parametrize(("line", "told"), MISTAKES, ids=[line[:30] for line, _ in MISTAKES])
def test_a_mistake_in_a_rule_file(here, line, told):
    Path("house.toml").write_text(f'extends = "imperium"\n{line}')
    with pytest.raises(ru.RollunderError) as refusal:
        ru.load_rules("house.toml")
    assert str(refusal.value) == f"house.toml, {told}"


@pytest.mark.parametrize(
    ("party", "told"),
    [
        ("3", "party: 3 should be text in quotes or a list in square brackets."),
        ('["Ogryn", 3]', "party[2]: 3 should be text in quotes."),
    ],
)
def test_a_setting_of_two_forms_is_one_mistake(here, party, told):
    Path("a.toml").write_text(f"party = {party}\nstep = [{{ rest = 1 }}]")
    with pytest.raises(ru.RollunderError) as refusal:
        ru.adventure("a.toml")
    assert str(refusal.value) == f"a.toml, {told}"
