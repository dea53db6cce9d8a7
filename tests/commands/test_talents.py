"""`talents`, against the right answers of Embers and plain fights on fresh dice."""

import numpy as np
import pytest

import rollunder as ru
from reference.characters import human
from reference.duels import win_share
from reference.samples import EMBERS, rows_of

PARTY, FOES = "Knight,Rogue,Archer", "Orc*2,Goblin*2"
QUICK = {"rules": "embers", "trials": 2_000, "seed": 1}
# The party's chance to win, from the game's own page. It is 0.327 with no talent.
RIGHT = {
    "Knight": {"tough": 0.434, "keen": 0.376, "savage": 0.408, "reckless": 0.327, "leader": 0.395}
    | {"cleave": 0.354, "guard": 0.329},
    "Rogue": {"riposte": 0.354, "grab": 0.472},
    "Archer": {"mend": 0.352, "fireball": 0.683, "hex": 0.318},
}


@pytest.fixture(scope="module")
def judged():
    return ru.talents(EMBERS, PARTY, FOES, rules="embers", precision=0.01, seed=1)


def wins(party, foes, trials=40_000, **options):
    return ru.fight(EMBERS, party, foes, rules="embers", trials=trials, seed=7, **options).table.p[
        0
    ]


def test_the_gains_are_those_of_the_game(judged):
    table = judged.table.set_index(["name", "talent"])
    assert list(judged.table)[:6] == ["name", "talent", "gain", "low", "high", "verdict"]
    assert len(table) == 3 * 12
    for name, own in RIGHT.items():
        for talent, chance in own.items():
            row = table.loc[name, talent]
            assert row.high - row.low <= 0.02
            assert row.gain == pytest.approx(chance - 0.327, abs=0.017), (name, talent)
    assert table.verdict["Archer"][["fireball", "hex"]].tolist() == ["must-take", "trap"]
    assert table.verdict["Knight"][["tough", "cleave"]].tolist() == ["fair", "weak"]
    assert judged.headline.startswith("Fireball is a must-take for Rogue and Archer")
    assert "Hex for Knight and Archer" in judged.notes[1]
    assert judged.fights.p.item() == pytest.approx(0.327, abs=0.017)


def test_those_that_cannot_be_told_apart_are_level(judged):
    ranks = judged.table.query("name == 'Knight'").set_index("talent")["rank"]
    assert ranks["reckless"] == ranks["guard"]  # 0.327 and 0.329
    assert ranks["tough"] < ranks["keen"] < ranks["guard"]
    assert ranks.is_monotonic_increasing
    assert " = " in str(judged)


def test_the_cost_that_is_advised_ends_the_must_take(judged):
    assert "At a cost of 2, and not 1, it would be one for nobody." in judged.notes[0]
    dearer = {"talents.fireball.cost": 2}
    again = ru.talents(
        EMBERS, PARTY, FOES, talent="fireball", set=dearer, **QUICK | {"trials": 9000}
    )
    assert set(again.table.verdict) == {"fair"}
    assert "for each 1 of its cost" in " ".join(str(again).split())


def test_thresholds_can_be_set_and_are_stated():
    asked = {"talent": "tough", "name": "knight", **QUICK}  # it gains 10.7 points
    for thresholds, verdict in [
        ({"must_take": "6%"}, "must-take"),
        ({"weak": "15%"}, "weak"),
        ({"trap": "15%", "weak": "16%"}, "trap"),
    ]:
        result = ru.talents(EMBERS, PARTY, FOES, **thresholds, **asked)
        assert result.table.verdict.tolist() == [verdict]
    assert "a trap by under 15 points" in " ".join(str(result).split())
    with pytest.raises(ru.RollunderError, match="must rise in that order"):
        ru.talents(EMBERS, PARTY, FOES, trap="30%", **asked)


def test_a_planted_pair_comes_first_and_is_named(tmp_path):
    house = tmp_path / "planted.toml"
    house.write_text(
        'extends = "embers"\n[combat.values]\n'
        'blow = "(max(weapon, weapon) if savage else weapon) + (6 if keen and cleave else 0)"\n'
    )
    asked = {"by": "pair", "name": "Rogue", "rules": house, "trials": 1_000, "seed": 1}
    result = ru.talents(EMBERS, PARTY, FOES, **asked)
    first = result.table.iloc[0]
    assert list(result.table)[:7] == ["name", "talent", "other", "gain", "low", "high", "synergy"]
    assert (len(result.table), first.talent, first.other) == (66, "keen", "cleave")
    assert result.table.broken.tolist() == [True] + [False] * 65
    assert result.notes[0].startswith("Keen and Cleave are a broken pair: for Rogue")
    neither, keen, cleave, both = (
        ru.fight(
            EMBERS, f"Knight,Rogue{more},Archer", FOES, rules=house, trials=20_000, seed=n
        ).table.p[0]
        for n, more in enumerate(["", "+keen", "+cleave", "+keen+cleave"])
    )
    assert first.low - 0.01 < both - neither < first.high + 0.01
    assert first.synergy_low - 0.015 < both - keen - cleave + neither < first.synergy_high + 0.015


@pytest.mark.slow
def test_the_intervals_of_gains_and_synergies_cover():
    # Talents that only add to a statistic leave a duel that has an exact answer without them.
    adds = {"talents.deft.adds.WS": 15, "talents.hardy.adds.T": 20}
    sheet = {"WS": 50, "S": 50, "T": 20, "I": 50, "weapon": "sword"}
    pair = ru.load_roster([{"name": name, **sheet} for name in "AB"], "imperium", adds)

    def share(**more):
        return win_share(human("A", **sheet | more), human("B", **sheet))

    gain = share(WS=65, T=40) - 0.5
    synergy = gain - (share(WS=65) - 0.5) - (share(T=40) - 0.5)
    rows = [
        ru.talents(pair, "A", "B", by="pair", precision=0.03, seed=seed).table.iloc[0]
        for seed in range(60)
    ]
    assert sum(row.low <= gain <= row.high for row in rows) >= 53
    assert sum(row.synergy_low <= synergy <= row.synergy_high for row in rows) >= 53
    assert np.std([row.gain for row in rows]) == pytest.approx(0.03 / 1.96, rel=0.35)


@pytest.mark.slow
def test_without_foes_it_meets_near_even_sides_and_averages_over_them():
    asked = {"talent": "tough", "name": "Knight", "rules": "embers", "trials": 4_000, "seed": 1}
    result = ru.talents(EMBERS, "Knight,Rogue", **asked)
    assert len(result.fights) >= 3
    assert result.fights.p.between(0.17, 0.83).all()
    assert any("near-even fight" in note and "Troll" in note for note in result.notes)
    gains = []
    for words in result.fights.foes:
        foes = ["*".join(part.split("\N{NO-BREAK SPACE}")[::2]) for part in words.split(" and ")]
        gains.append(wins("Knight+tough,Rogue", foes, 10_000) - wins("Knight,Rogue", foes, 10_000))
    assert result.table.gain.item() == pytest.approx(np.mean(gains), abs=0.015)
    chosen = ru.talents(EMBERS, "Knight,Rogue", among="Orc", **asked)
    assert chosen.fights.foes.tolist() == [
        "2\N{NO-BREAK SPACE}\N{MULTIPLICATION SIGN}\N{NO-BREAK SPACE}Orc"
    ]


def test_a_foregone_fight_is_called_one():
    result = ru.talents(EMBERS, PARTY, "Goblin", talent="tough", **QUICK)
    assert any(note.startswith("The party nearly always wins") for note in result.notes)


def test_a_talent_that_it_has_is_measured_by_its_loss_and_one_copy_takes_one():
    rows = [*rows_of(EMBERS).values()]
    rows.append(rows_of(EMBERS)["Mage"] | {"name": "Novice", "talents": "hex"})
    asked = {"talent": "fireball", "rules": "embers", "trials": 6_000, "seed": 1}
    table = ru.talents(rows, "Knight*2,Mage", "Orc*3", **asked).table.set_index("name")
    assert table.has.to_dict() == {"Knight": False, "Mage": True}
    whole, novice, one_knight = (
        ru.fight(rows, party, "Orc*3", rules="embers", trials=20_000, seed=3).table.p[0]
        for party in ("Knight*2,Mage", "Knight*2,Novice", "Knight+fireball,Knight,Mage")
    )
    assert table.gain["Mage"] == pytest.approx(whole - novice, abs=0.025)
    assert table.gain["Knight"] == pytest.approx(one_knight - whole, abs=0.025)


def test_what_talents_require_and_exclude_is_kept():
    rules = {
        "talents.cleave.requires": "tough",
        "talents.fireball.requires": "Wits >= 60",
        "talents.keen.excludes": "tough",
    }
    asked = {"talent": "tough,keen,cleave,fireball", "set": rules, **QUICK}
    result = ru.talents(EMBERS, "Knight", "Orc", **asked)
    table = result.table.set_index("talent")
    assert table.needs.to_dict() == {"tough": "", "keen": "", "cleave": "tough"}
    # With one foe there is nobody to cleave, so none of Tough's gain may show.
    assert table.gain["cleave"] == 0
    assert "Knight cannot take Fireball. It requires Wits >= 60." in result.notes
    with pytest.raises(ru.RollunderError, match="Nobody in the party can take two"):
        ru.talents(EMBERS, "Knight", "Orc", by="pair", **asked)


def test_a_member_whose_sheet_lacks_what_a_talent_reads_is_left_out_of_it():
    rows = [
        row | {"Wits": ""} if name == "Knight" else row for name, row in rows_of(EMBERS).items()
    ]
    result = ru.talents(rows, "Knight,Rogue", "Orc*2", talent="hex", **QUICK)
    assert result.table.name.tolist() == ["Rogue"]
    assert any(
        note.startswith("Knight cannot take Hex") and "Wits" in note for note in result.notes
    )


@pytest.mark.parametrize(("measure", "sign"), [("any_dead", -1), ("taken", -1), ("dealt", 1)])
def test_a_verdict_is_on_what_helps_by_the_measure(measure, sign):
    asked = {"talent": "fireball", "name": "Archer", "measure": measure, "must_take": "10%"}
    result = ru.talents(EMBERS, PARTY, FOES, **asked, **QUICK)
    row = result.table.iloc[0]
    assert (np.sign(row.gain), row.verdict) == (sign, "must-take")
    if measure == "any_dead":
        assert row.gain == pytest.approx(0.233 - 0.415, abs=0.035)
    assert result.picture().data


def test_a_seed_gives_the_same_on_any_number_of_workers():
    asked = {"talent": "tough,hex", "by": "pair", **QUICK}
    one, two = (ru.talents(EMBERS, PARTY, FOES, workers=n, **asked).table for n in (1, 2))
    assert one.equals(two)


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ("warband.csv Ogryn Guardsman", "imperium has no talents"),
        (f"{EMBERS} Knight Orc --talent tuogh", 'Did you mean "tough"'),
        (f"{EMBERS} Knight Orc --name Rogue", "Rogue, who is not in the party"),
        (f"{EMBERS} Knight Orc --method exact", "Use --method simulate"),
    ],
)
def test_a_question_with_no_answer_is_refused(cli, arguments, why):
    ran = cli(f"talents {arguments}")
    assert (ran.status, why in ran.err) == (2, True), ran.err


def test_too_many_pairs_are_refused_before_any_fight():
    many = {f"talents.t{n}.adds.health": 1 for n in range(180)}
    with pytest.raises(ru.RollunderError, match=r"Too many different fights.*--talent"):
        ru.talents(EMBERS, PARTY, by="pair", rules="embers", set=many)


def test_worth_gives_a_talent_to_all_who_may_take_it():
    asked = {"change": "talents", "span": 1, "set": {"talents.hex.requires": "Wits >= 50"}}
    result = ru.worth(EMBERS, "Knight,Rogue", "Orc*2", **asked, **QUICK)
    gains = result.table.set_index("stat").gain
    both = wins("Knight+tough,Rogue+tough", "Orc*2") - wins("Knight,Rogue", "Orc*2")
    assert (len(gains), gains["tough"]) == (11, pytest.approx(both, abs=0.03))
    assert "Knight does not take hex, which requires Wits >= 50." in result.notes
