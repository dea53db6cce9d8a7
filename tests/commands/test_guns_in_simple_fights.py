"""Guns in a roster's weapon column, in a game with [fight] and [shooting] sections."""

import pytest

import rollunder as ru

GUNNER = {"name": "Gunner", "WS": 30, "BS": 60, "S": 50, "T": 50, "I": 50}
WALL = {"name": "Wall", "WS": 30, "BS": 30, "S": 50, "T": 400, "I": 10, "weapon": "D3"}


@pytest.mark.parametrize(
    ("weapon", "shots"),
    [("Musket 1D4, ranged, shots 1", 1), ("Musket 1D4, ranged, shots 2, reload 1", 4)],
)
def test_a_weapon_cell_gives_shots_and_reloading(weapon, shots):
    """Imperium has two attacks a round, so three volleys are six shots if none are counted."""
    rows = [{**GUNNER, "weapon": weapon}, WALL]
    told = ru.fight(rows, "Gunner", "Wall", rules="imperium", volleys=3, replay=True, seed=1).table
    assert len(told[(told["round"] <= 3) & (told.event == "test")]) == shots


def test_a_pistol_is_shot_on_bs_and_used_in_close_combat_on_ws():
    rows = [{**GUNNER, "weapon": "bolt pistol"}, WALL]
    for kind, target in (("ranged", 60), ("melee", 30)):
        table = ru.attack(rows, "Gunner", "Wall", rules="imperium", kind=kind, seed=1).table
        assert set(table.target) == {target}
        assert table[table.hit].p.sum() == pytest.approx(target / 100, abs=0.005)
