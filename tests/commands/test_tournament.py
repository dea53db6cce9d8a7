"""`tournament`, against every duel fought on its own."""

import itertools

import pytest

import rollunder as ru
from reference.duels import mean_shares, win_share
from reference.samples import WARBAND, rows_of

ROWS = rows_of(WARBAND)


@pytest.mark.parametrize("options", [{}, {"charge": "a"}])
def test_a_tournament_is_every_duel_both_ways(here, options):
    result = ru.tournament("warband.csv", **options)
    assert len(result.table) == 30
    for row in result.table.itertuples():
        assert row.p == pytest.approx(win_share(ROWS[row.a], ROWS[row.b], **options), abs=1e-9)
    ranking = ru.tournament("warband.csv", by="rank", **options).table
    assert ranking.equals(result.ranking)
    assert list(ranking.p) == pytest.approx(
        sorted(result.table.groupby("a").p.mean(), reverse=True)
    )


def test_a_cycle_is_found_and_named(here):
    fixed = {"Citizen": {"WS": 77, "S": 100, "T": 61}, "Inquisitor": {"T": 20}}
    rows = {name: row | fixed.get(name, {}) for name, row in ROWS.items()}
    beats = {(a, b): win_share(rows[a], rows[b]) > 0.5 for a, b in itertools.permutations(rows, 2)}
    cycles = [
        t for t in itertools.permutations(rows, 3) if all(beats[t[n - 1], t[n]] for n in range(3))
    ]
    result = ru.tournament(list(rows.values()))
    assert result.league.cycles[0] == len(cycles) / 3 > 0
    assert any(
        f"{a} beats {b}" in result.notes[0] and f"{b} beats {c}" in result.notes[0]
        for a, b, c in cycles
    )


def test_weapons_are_ranked_in_one_characters_hands(here):
    table = ru.tournament(
        "warband.csv", character="Citizen", weapons="whip,power sword,Sword", by="rank"
    ).table
    assert list(table.name) == ["power sword", "sword", "whip"]


def tiered(**tiers):
    return [row | {"tier": tiers.get(name, "")} for name, row in ROWS.items()]


TWO_TIERS = {"Citizen": "low", "Cultist": "low", "Guardsman": "high", "Duellist": "High"}


def test_each_is_ranked_among_its_peers_and_every_pair_is_still_listed():
    roster = tiered(**TWO_TIERS, Ogryn="high")
    result = ru.tournament(roster)
    high = mean_shares({name: ROWS[name] for name in ("Guardsman", "Duellist", "Ogryn")})
    low = mean_shares({name: ROWS[name] for name in ("Cultist", "Citizen")})
    ranking = result.ranking
    assert dict(zip(ranking.name, ranking.p, strict=True)) == pytest.approx(high | low)
    assert ranking["rank"].tolist() == [1, 2, 3, 1, 2]
    assert ranking.tier.tolist() == ["high"] * 3 + ["low"] * 2
    assert result.table.equals(ru.tournament(list(ROWS.values())).table)
    assert "With no peer, and so no rank: Inquisitor." in result.notes[-1]
    assert ru.tournament(roster, by="rank").headline == (
        f'Cultist is the strongest in the tier "low" ({low["Cultist"]:.0%}), and Citizen the '
        f"weakest ({low['Citizen']:.0%})"
    )


def test_overall_ranks_everyone_together():
    table = ru.tournament(tiered(**TWO_TIERS), by="overall").table
    assert dict(zip(table.name, table.p, strict=True)) == pytest.approx(mean_shares(ROWS))
    assert "tier" not in table


def test_the_chart_and_its_title_keep_to_duels_between_peers():
    # The closest duel of all, Guardsman against Ogryn, is across tiers.
    result = ru.tournament(tiered(**TWO_TIERS, Ogryn="low"))
    assert result.headline.startswith("The closest duel between peers is Guardsman against Duel")
    assert result.chart(None).cells.notna().sum().sum() == 2 + 6
    assert result.chart("everyone").cells.notna().sum().sum() == 30


def test_a_cycle_across_tiers_is_no_news():
    fixed = {"Citizen": {"WS": 77, "S": 100, "T": 61}, "Inquisitor": {"T": 20}}
    rows = [row | fixed.get(name, {}) for name, row in ROWS.items()]
    assert "A rock-paper-scissors cycle" in str(ru.tournament(rows))
    in_pairs = [row | {"tier": n // 2} for n, row in enumerate(rows)]
    assert "rock-paper-scissors" not in str(ru.tournament(in_pairs))


def test_whoever_belongs_in_another_tier_is_named():
    tiers = dict.fromkeys(["Citizen", "Cultist", "Guardsman"], "low")
    tiers |= dict.fromkeys(["Duellist", "Ogryn"], "high")
    share = sum(win_share(ROWS["Guardsman"], ROWS[foe]) for foe in ("Duellist", "Ogryn")) / 2
    assert [note for note in ru.tournament(tiered(**tiers)).notes if note.startswith("As ")] == [
        f"As strong as a higher tier, by mean win share: Guardsman (low) has {share:.0%} against "
        '"high".'
    ]


def test_a_roster_in_which_nobody_has_a_peer_has_no_ranking():
    roster = tiered(Citizen="a", Ogryn="b")
    result = ru.tournament(roster)
    assert (result.headline, len(result.table)) == ("No two fighters share a tier", 30)
    assert "--by overall" in str(ru.tournament(roster, by="rank"))


def classes(*levels):
    sheets = {"Knight": (60, 35, "sword"), "Rogue": (50, 65, "dagger")}
    return [
        {"name": f"{name} {level}", "Might": might, "Agility": agility, "Wits": 40}
        | {"level": level, "weapon": weapon}
        for level in levels
        for name, (might, agility, weapon) in sheets.items()
    ]


EMBERS = {"rules": "embers", "trials": 2000, "seed": 1, "by": "rank"}


def test_a_level_stands_in_for_a_tier_and_the_answer_says_so():
    result = ru.tournament(classes(1, 5), **EMBERS)
    assert result.table.tier.tolist() == ["level 5", "level 5", "level 1", "level 1"]
    assert result.table.groupby("tier").p.sum().tolist() == pytest.approx([1, 1])
    assert result.notes == ("Peers are those of the same level, since the roster gives no tiers.",)


def test_a_stand_in_gives_way_to_tiers_to_one_level_and_to_the_rules():
    named = [row | {"tier": row["weapon"]} for row in classes(1, 5)]
    assert set(ru.tournament(named, **EMBERS).table.tier) == {"sword", "dagger"}
    assert "tier" not in ru.tournament(classes(3), **EMBERS).table
    assert "tier" not in ru.tournament(classes(1, 5), set={"characters.tier": ""}, **EMBERS).table
    by_might = ru.load_roster(classes(1, 5), "embers", {"characters.tier": "Might"})
    assert list(by_might.tiers) == ["Might 60", "Might 50"]
    with pytest.raises(ru.RollunderError, match=r"characters\.tier.*level"):
        ru.load_rules("embers", set={"characters.tier": "levle"})


def test_any_game_with_a_level_has_it_for_a_tier_and_an_empty_cell_has_its_default():
    rows = [row | {"level": 2 if name == "Ogryn" else ""} for name, row in ROWS.items()]
    tiers = ru.load_roster(rows, "imperium", {"columns.level.default": 1}).tiers
    assert {tier: len(peers) for tier, peers in tiers.items()} == {"level 2": 1, "level 1": 5}
    assert list(ru.load_roster(rows, "imperium").tiers) == [""]
