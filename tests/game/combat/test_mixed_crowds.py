"""Many different fighters in one fight."""

import pytest

import rollunder as ru


@pytest.mark.parametrize("each", [9, 15])
def test_many_different_fighters_can_tie_in_the_order(each):
    rows = [
        {"name": f"C{n}", "STR": 40 + 5 * (n % each), "CON": 50, "SIZ": 60 + n % each, "DEX": 50}
        | {"skill": 50, "defence": "dodge", "weapon": ["knife", "club", "unarmed"][n % each % 3]}
        for n in range(2 * each)
    ]
    names = [row["name"] for row in rows]
    table = ru.fight(rows, names[:each], names[each:], rules="coc7", trials=4000, seed=1).table
    assert table.p[0] == pytest.approx(0.5, abs=0.035)  # the sides are twins
