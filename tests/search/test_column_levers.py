"""A designer's own columns are levers, in a toy game whose odds are worked out by hand.

The Hero acts first, and any hit wins. It hits with a chance h of (Body + 10 * edge) in 100, and
the Foe with a half. So the Hero wins h / (h + (1 - h) / 2) of the fights, which is 2h / (1 + h).
"""

import pytest

import rollunder as ru
from rollunder.search.levers import catalogue
from rollunder.search.levers.base import NumberLever

TOY = """
format = 1

[characters]
other_columns = "skills"

[statistics]
Body = {}
Speed = {}

[test]
passes = "roll <= target"
outcomes = [{ name = "success", when = "passed" }, { name = "failure", when = "true" }]

[initiative]
value = "Speed"

[combat]
health = "1"
unarmed = "1"
columns = { edge = { default = "0" }, unread = { default = "3" } }

[combat.attack.attack]
test = "Body"
modifier = "10 * edge"
stop = "not attack_passed"

[combat.attack.hit]
hurt.foe = "100"

[combat.wound.falls]
out.down = "health <= 0"
"""
HERO = {"name": "Hero", "Body": 20, "Speed": 60, "edge": 1}
FOE = {"name": "Foe", "Body": 50, "Speed": 10, "edge": 0}
DICE = {"trials": 20_000, "seed": 1}
MODIFIER = "combat.attack.attack.modifier"


def wins(percent_to_hit):
    hit = percent_to_hit / 100
    return 2 * hit / (1 + hit)


@pytest.fixture
def toy(tmp_path):
    (tmp_path / "toy.toml").write_text(TOY)

    def roster(changes=None, rows=(HERO, FOE)):
        return ru.load_roster(list(rows), tmp_path / "toy.toml", changes)

    return roster


def gains_of(roster, **options):
    result = ru.worth(roster, "Hero", "Foe", span=1, **DICE, **options)
    return result, result.table.set_index("stat").gain


def test_worth_raises_a_column_that_is_read_and_no_other(toy):
    result, gains = gains_of(toy())
    assert gains["edge"] == pytest.approx(wins(40) - wins(30), abs=0.01)
    assert "unread" not in gains
    curve = result.curve[result.curve.stat == "edge"].set_index("step")
    assert curve.gain[-1] == pytest.approx(wins(20) - wins(30), abs=0.01)
    assert not curve.breakpoint.any()


def test_a_column_behind_a_derived_value_is_one_too(toy):
    changes = {"columns.rank.default": 0, "derived.aim": "20 * rank", MODIFIER: "aim"}
    assert gains_of(toy(changes))[1]["rank"] == pytest.approx(wins(40) - wins(20), abs=0.01)


def test_a_skill_that_a_formula_reads_is_a_skill(toy):
    rows = [HERO | {"Spot Hidden": 5, "Swim": 9}, FOE | {"Spot Hidden": 0, "Swim": 9}]
    _, gains = gains_of(toy({MODIFIER: "2 * Spot_Hidden"}, rows), change="skills")
    assert gains.tolist() == [pytest.approx(wins(40) - wins(30), abs=0.01)]


def test_tune_finds_a_columns_value(toy):
    row = ru.tune(toy(), "Hero", "Foe", stat="Edge", goal=wins(60), **DICE).table.iloc[0]
    assert (row.stat, row.before, row.value) == ("edge", 1, 4)
    assert row.p == pytest.approx(0.75, abs=0.01)


def test_values_that_a_formula_cannot_take_are_not_tried(toy):
    roster = toy({MODIFIER: "60 / edge"}, [HERO, FOE | {"edge": 1000}])
    assert ru.tune(roster, "Hero", "Foe", stat="edge", goal=wins(40), **DICE).table.value[0] == 3
    assert gains_of(roster)[1]["edge"] == pytest.approx(wins(50) - wins(80), abs=0.01)


@pytest.mark.parametrize("default", ["1D4", "2 if ranged else 0"])
def test_a_column_that_is_no_one_number_is_left_with_a_note(toy, default):
    rows = [HERO | {"edge": ""}, FOE]
    result, gains = gains_of(toy({"combat.columns.edge.default": default}, rows))
    assert "edge" not in gains
    assert "edge is not raised for Hero, since it is dice or depends on the fight." in result.notes


def test_spend_buys_a_column_only_if_it_has_a_cost(toy):
    def bought(changes):
        table = ru.spend(toy(changes), "Hero", "Foe", points=4, lock="Speed", **DICE).table
        return dict(zip(table.stat, table.after, strict=True))

    assert bought(None) == {"Body": 24}
    assert bought({"costs.edge": 2}) == {"Body": 20, "edge": 3}


def test_balance_moves_a_column_that_has_a_cost(toy):
    # Only an edge of 3 is inside the band: 2, 3 and 4 win 37%, 50% and 60% of the fights.
    roster = toy({"costs.edge": 2}, [HERO | {"Body": 3, "edge": 4}, FOE])
    result = ru.balance(roster, lock="Foe,Body,Speed", most_change="50%", reshape=True, **DICE)
    assert result.table.to_numpy().tolist() == [["Hero", "edge", 4, 3]]


def test_a_column_of_words_is_swapped(toy):
    changes = {"combat.columns.grip.one_of": ["loose", "firm"], MODIFIER: "30 if grip_firm else 0"}
    roster = toy(changes, [HERO | {"grip": "loose"}, FOE | {"grip": "loose"}])
    gain = gains_of(roster, change="equipment")[1]["grip"]
    assert gain == pytest.approx(wins(50) - wins(20), abs=0.01)
    assert ru.tune(roster, "Hero", "Foe", stat="grip", goal="65%", **DICE).table.value[0] == "firm"


def test_a_new_kind_of_lever_is_one_class(toy, monkeypatch):
    class EveryStatisticLever(NumberLever):
        @classmethod
        def keys(cls, roster):
            return ["everything"]

        def value(self, character):
            return min(character.numbers[key] for key in self.rules.settings.statistics)

        def with_more(self, character, amount):
            keys = self.rules.settings.statistics
            return character.changed({key: character.numbers[key] + amount for key in keys})

    monkeypatch.setattr(catalogue, "LEVER_CLASSES", [*catalogue.LEVER_CLASSES, EveryStatisticLever])
    _, gains = gains_of(toy(), step=10)
    assert gains["everything"] == pytest.approx(wins(40) - wins(30), abs=0.01)
    tuned = ru.tune(toy(), "Hero", "Foe", stat="everything", range="20..60:10", goal="75%", **DICE)
    assert tuned.table.value[0] == 50
