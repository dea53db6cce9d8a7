"""Adventures against a plain reading of their manual page, in `reference.adventures`."""

import csv
import json
import random
import re

import pytest

import rollunder as ru
from reference.adventures import Run, shares
from reference.agreement import assert_samples_alike, chances
from reference.authors import HURT, KITS, LASTING, Author

pytestmark = pytest.mark.slow

TRIALS, REFERENCE_TRIALS = 4000, 400
SEEDS = range(2)


def as_toml(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f'"{key}" = {as_toml(v)}' for key, v in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(as_toml, value)) + "]"
    return json.dumps(value)


def written(folder, plan, rows):
    with (folder / "roster.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list({key: None for row in rows for key in row}))
        writer.writeheader()
        writer.writerows(rows)
    lines = ['roster = "roster.csv"']
    lines += [f"{key} = {as_toml(value)}" for key, value in plan.items() if key != "step"]
    for step in plan["step"]:
        lines += ["[[step]]", *(f"{key} = {as_toml(value)}" for key, value in step.items())]
    path = folder / "adventure.toml"
    path.write_text("\n".join(lines))
    return path


def tables_of(result):
    endings = chances(result.endings, "ending")
    how = {("through", "through"): endings["through"]} | {
        (row.ending, part): getattr(row, part)
        for row in result.endings.itertuples()
        for part in ("turned_back", "wiped_out")
        if row.ending != "through"
    }
    return {
        "step": chances(result.steps, "step", "outcome"),
        "ending": endings,
        "how": how,
        "fate": chances(result.fates, "name", "fate"),
        "losses": chances(result.loss_counts, "measure", "count"),
        "value": chances(result.values, "name", "stat", "value"),
    }


def at_most(values, keys):
    """A small shift, which hardly moves any one value's chance, adds up in these."""
    return {
        key: min(sum(p for other, p in values.items() if other[:2] == key[:2] and other <= key), 1)
        for key in keys
    }


def assert_agrees(folder, plan, rows, players=None, trials=REFERENCE_TRIALS):
    truth = shares(plan, {row["name"]: row for row in rows}, trials, players)
    options = {"players": players} if players else {}
    path = written(folder, plan, rows)
    found = tables_of(ru.adventure(path, trials=TRIALS, seed=1, workers=1, **options))
    keys = {*found["value"], *truth["value"]}
    for tables in (found, truth):
        tables["at most"] = at_most(tables["value"], keys)
    for by, table in found.items():
        assert_samples_alike(table, TRIALS, truth[by], trials)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("game", KITS)
def test_a_random_adventure(tmp_path, game, seed):
    author = Author(game, seed)
    assert_agrees(tmp_path, author.plan(), author.rows, author.players)


# Patterns for what a trial can come to: what the steps that it took say, and what befell it.
IN_A_STEP = [
    *("if_passed", "if_failed", "repeat", "required", "needs", "rest", "situations", "hard"),
    *("D6 <= 3", "when.*health", "_lost >= 5", "Bo,Di", "who.*(least|most)", "its_health.*2D4"),
    *("pick.*count", "modifier.* if mad", "highest", "modifier_a.* (if|allies)", "1/1D8"),
    *("against.*:", r"against.{4}\d", "arm-wrestle|lie|seduce", "targeting", "retreat_b"),
]
CHANGED_FOR_A_FIGHT = {
    "coc7": "STR SIZ DEX CON",
    "imperium": "I T armour attacks",
    "tempestas": "STA initiative",
    "mothership": "armour",
}
EVENTS = [
    "through",
    "turned_back",
    "wiped_out",
    "fewer players",
    "a step for nobody in the party is skipped",
    "one who fled comes back",
    "one who fainted in a fight stands again",
    "one who was down stands at once",
    "one who was down stands after a rest",
    "first aid after a fight",
    "first aid after a trap",
    "a pass is bought",
    "a pushed roll fails",
    "standing becomes dead",
    "dying becomes down",
    "a retreat after earlier losses",
    "a zero fails a test",
    "a fight with a zero that stops attacks",
    "a fight with spent uses",
    "a fight with spent shots",
    *(
        f"{game}: a fight with changed {name}$"
        for game, names in CHANGED_FOR_A_FIGHT.items()
        for name in names.split()
    ),
]


def what_came_of(author, plan, rng):
    """A line for each step that one trial took, and for each thing that befell it."""
    run = Run(plan, {row["name"]: row for row in author.rows}, rng, author.players).play()
    taken = [run.steps[name] for name, how in run.outcomes.items() if how in ("passed", "failed")]
    events = [*run.happened, run.ending]
    if len(run.party) < len(author.party):
        events.append("fewer players")
    return "\n".join(f"{author.game}: {line}" for line in (*map(as_toml, taken), *events))


def test_each_feature_comes_into_play_in_a_twentieth_of_some_random_adventures_trials():
    rng, trials, missing = random.Random(1), 60, {*IN_A_STEP, *EVENTS}
    for author in (Author(game, seed) for game in KITS for seed in SEEDS):
        plan = author.plan()
        stories = [what_came_of(author, plan, rng) for _ in range(trials)]
        missing -= {
            feature
            for feature in missing
            if sum(bool(re.search(feature, story, re.M)) for story in stories) >= trials / 20
        }
    assert not missing


def pointed(game, about, ann, rat, *steps, others=(), **more):
    """Ann, and Bo and Cy if `others` has their cells. Cells take the place of drawn ones."""
    drawn = Author(game, 0).rows
    plain = {"armour": 0, "rerolls": None, "flees_at": None, "ranged": None, "talents": None}
    party = [row | plain | cells for row, cells in zip(drawn, (ann, *others), strict=False)]
    rows = [*party, drawn[-2] | plain | rat]
    rows = [{key: cell for key, cell in row.items() if cell is not None} for row in rows]
    names = ",".join(row["name"] for row in party)
    plan = {"rules": game, "party": names, "step": list(steps), **more}
    return pytest.param(plan, rows, id=f"{game} {about}")


def add(**changes):
    return {"on_pass": changes}


FIGHT = {"fight": "Rat"}
COUNT = {"values": {"clues": 0}}
BRAWLER = {"weapon": "club", "defence": "none", "skill": 60, "STR": 50, "SIZ": 50, "DEX": 50}
DECISIVE = {"STR": 90, "DEX": -10, "initiative": -10, "armour": 2, "attacks": 3}
# Rules that a random adventure seldom turns on.
POINTED = [
    pointed(
        "imperium",
        "rerolls run out",
        {"WS": 35, "I": 90, "T": 6, "weapon": "axe", "rerolls": 2},
        {"WS": 80, "T": 6, "weapon": "axe"},
        FIGHT,
        {"rest": 10},
        FIGHT | {"repeat": 3},
    ),
    pointed(
        "tempestas",
        "derived values move",
        {"skill": 60, "STR": 15, "AGI": 15, "health": 14, "weapon": "D6"},
        {"health": 12, "skill": 80},
        add(STR="2D10", AGI="2D10", fatigue="-3D10", health=-9),
        {"rest": 3},
        FIGHT,
    ),
    pointed(
        "coc7",
        "a major wound lasts until full health",
        {"health": 12, "CON": 80, "weapon": "club", "defence": "dodge"},
        {"weapon": "club", "skill": 80, "health": 8},
        add(health="-1D4 - 5"),
        {"rest": 7},
        add(health=-5) | {"repeat": 2},
        FIGHT,
    ),
    pointed(
        "coc7",
        "rerolls come back",
        {"skill": 55, "DEX": 90, "weapon": "revolver", "health": 2, "rerolls": 1},
        {"weapon": "revolver", "skill": 90, "health": 1},
        *[FIGHT, {"rest": 1}] * 3,
        FIGHT | {"repeat": 2},
        set={"recovery.health": 6, "recovery.rerolls": 1},
    ),
    pointed(
        "coc7",
        "the fled come back",
        {"health": 20, "flees_at": "75%", "weapon": "club", "defence": "dodge", "skill": 70},
        {"weapon": "knife", "skill": 70, "health": 12},
        add(dodge="-4D10"),
        FIGHT | {"required": False, "on_fail": {"SAN": -9}},
        add(health="1D6", SAN=-1),
        FIGHT,
    ),
    pointed(
        "mothership",
        "armour and Wounds",
        {"health": 10, "wounds": 3, "armour": 7, "Combat": 50, "weapon": "smg"},
        {"weapon": "revolver", "Combat": 80, "health": 14, "armour": 0},
        add(health="-2D8"),
        FIGHT,
        {"rest": 3},
        FIGHT | {"repeat": 2},
    ),
    pointed(
        "mythras",
        "each location heals",
        {"health": 6, "endurance": 70},
        {},
        add(health="-1D6") | {"repeat": 4},
        add(health=3),
        {"rest": 2},
    ),
    pointed(
        "coc7",
        "the fainted stand again, unless all are out",
        BRAWLER | {"health": 12, "CON": 10},
        BRAWLER | {"health": 12, "weapon": "1D2+5", "DEX": 60},
        add(health=-6) | {"who": "Ann"},
        {"rest": 6},
        FIGHT | {"targeting_b": "first", "on_pass": {"clues": 1}},
        {"test": "POW", "on_pass": {"clues": 10}},
        FIGHT,
        others=[BRAWLER | {"health": 20, "CON": 10}],
        **COUNT,
    ),
    pointed(
        "coc7",
        "first aid after a trap, and healing from 0",
        {"health": 10, "CON": 50},
        {},
        add(health=-8) | {"who": "Ann"},
        {"lose": {"health": "1D8"}, "who": "Ann"},
        {"who": {"most": "First_Aid"}, "pick": {"least": "its_health"}} | add(its_health=2),
        others=[{"First Aid": 10}, {"First Aid": 45}],
    ),
    pointed(
        "coc7",
        "first aid after a fight, and rest",
        BRAWLER | {"health": 9, "CON": 70},
        BRAWLER | {"health": 14, "weapon": "1D2+6", "skill": 90, "DEX": 60},
        FIGHT | {"targeting_b": "first"},
        {"rest": 2},
        others=[BRAWLER | {"health": 30, "First Aid": 30}],
    ),
    pointed(
        "coc7",
        "a later fight or trap brings the dying no first aid",
        BRAWLER | {"health": 10},
        BRAWLER | {"health": 2, "weapon": "1D2"},
        {"who": "Ann", "becomes": {"dying": "D6 > 1"}},
        FIGHT,
        add(health=-6) | {"who": "Cy", "repeat": 2},
        others=[BRAWLER | {"health": 20, "First Aid": 30}, BRAWLER | {"health": 10}],
    ),
    pointed(
        "coc7",
        "a fight with another build",
        BRAWLER | {"CON": 50, "defence": "dodge"},
        BRAWLER | {"health": 14, "DEX": 70},
        add(STR="D2 * 60 - 60", SIZ="D2 * 50 - 70"),
        add(CON="D2 * 60 - 90", DEX="D2 * 50 - 50"),
        FIGHT,
    ),
    *(
        pointed(
            "coc7",
            f"a duel that turns on {name}",
            BRAWLER | {"health": 2, "skill": 90, "weapon": "1D2", "STR": 30, "DEX": 60},
            BRAWLER | {"health": 2, "skill": 90, "weapon": "1D2+1", "DEX": 55},
            add(**{name: amount}),
            FIGHT,
        )
        for name, amount in DECISIVE.items()
    ),
    pointed(
        "coc7",
        "Luck and pushing",
        {"Luck": 40, "Stealth": 30, "SAN": 50},
        {},
        {
            "test": "Stealth",
            "needs": "all",
            "repeat": 3,
            "second_chance": [
                {
                    "when": "roll - target <= Luck",
                    "lose": {"Luck": "roll - target"},
                    "passes": True,
                },
                {"lose": {"Stealth": 10}, "on_fail": {"SAN": -6}},
            ],
            "on_pass": {"clues": "level + (10 if margin == 0 else 0)"},
            "on_fail": {"SAN": "-floor(SAN / 10)"},
        },
        {"when": "SAN_lost >= 8", "on_pass": {"clues": 100}},
        **COUNT,
    ),
    pointed(
        "coc7",
        "a pass that one cannot pay for",
        {"Luck": 25, "Stealth": 20},
        {},
        {
            "test": "Stealth",
            "needs": "all",
            "second_chance": [
                {"lose": {"Luck": "roll - target"}, "passes": True},
                {"lose": {"SAN": 1}},
            ],
        },
    ),
    pointed(
        "coc7",
        "a second chance in an opposed test",
        {"POW": 50, "SAN": 50},
        {"POW": 60},
        *(
            {"test": "POW", "against": "Rat", "needs": "all", "second_chance": chance}
            for chance in (
                {"lose": {"SAN": 1}, "on_fail": {"clues": 1}},
                {"lose": {"SAN": 10}, "passes": True},
            )
        ),
        **COUNT,
    ),
    pointed(
        "coc7",
        "a fumble is final, and a push keeps its target",
        {"Stealth": 45},
        {},
        {
            "test": "Stealth",
            "bonus_dice": -2,
            "repeat": 4,
            "second_chance": {"lose": {"Stealth": 4}},
            "on_pass": {"clues": 1},
        },
        **COUNT,
    ),
    pointed(
        "coc7",
        "the most lost at once",
        {"SAN": 18},
        {},
        {"lose": {"SAN": "1D6"}, "repeat": 2},
        add(clues="SAN_lost"),
        {"when": "D6 > 3", "lose": {"SAN": "2D6 + 3"}},
        {"lose": {"POW": "(ceil(POW / 8))"}},
        add(mad="SAN_lost"),
        {"who": "Bo", "lose": {"SAN": 1}},
        add(mad="100 * SAN_lost"),
        others=[{}],
        values={"clues": 0, "mad": 0},
    ),
    pointed(
        "coc7",
        "picks leave out those who lack a value",
        {"Medicine": 30, "health": 10},
        {},
        {"lose": {"health": "1D4"}} | add(clues=1),
        {"who": {"least": "Medicine"}, "test": "Medicine", "on_pass": {"clues": 1}},
        {"who": "Cy", "pick": {"most": "its_Medicine", "count": 3}} | add(its_clues=10),
        {"pick": {"where": HURT, "least": "its_health"}} | add(its_health=2),
        others=[{"Medicine": 80, "health": 10}, {"health": 10}],
        **COUNT,
    ),
    pointed(
        "imperium",
        "conditions of the party and of each",
        {"T": 20},
        {},
        {"when": "D6 <= 3", "lose": {"health": 2}},
        {"when": "D6 <= 3 and health > 0", "lose": {"health": "2D6"}, "who": "Ann,Bo"},
        {"when": "health_lost >= 5", "test": "Nv", "needs": "all"} | add(clues=1),
        {"who": "Ann,Rat", "test": "Nv", "needs": "any"},
        {"who": "Rat", "test": "Nv", "needs": "any"},
        add(clues="10 * allies + 100 * total(allies, its_fate_down)"),
        {"when": "health < 3", "rest": 1},
        {"when": "D6 <= 3", "who": "Bo", "rest": 3},
        others=[{"T": 20}, {"T": 20}],
        **COUNT,
    ),
    pointed(
        "imperium",
        "earlier losses do not count towards a retreat",
        {"T": 10, "weapon": "sword"},
        {"T": 50, "WS": 70, "weapon": "axe"},
        {"who": "Ann", "lose": {"health": "D2 * 5 - 5"}},
        FIGHT | {"retreat_a": "50%", "targeting_b": "weakest", "required": False},
        FIGHT | {"retreat_a": 1, "modifier_a": "40 if health < 10 else -30"},
        others=[{"T": 16, "weapon": "sword"}, {"T": 40, "weapon": "sword"}],
    ),
    pointed(
        "imperium",
        "each member has its own modifier",
        {"T": 2, "WS": 50, "I": 10, "weapon": "knife"},
        {"T": 20, "WS": 70, "I": 50, "weapon": "axe"},
        FIGHT | {"modifier_a": "40 if health > 5 else -60", "targeting_b": "first"},
        others=[{"T": 20, "WS": 40, "I": 90, "weapon": "axe"}],
    ),
    pointed(
        "imperium",
        "Initiative, Toughness, armour and attacks",
        {"T": 24, "I": 50, "WS": 70, "weapon": "axe"},
        {"T": 30, "I": 60, "WS": 70, "weapon": "axe"},
        add(health=-4),
        add(T="D3 * 12 - 24", I="D2 * 20 - 20", armour="D2 * 4 - 4", attacks="D3 - 2"),
        FIGHT,
    ),
    pointed(
        "imperium",
        "no Toughness left, and more for one who is down",
        {"T": 20},
        {},
        {"who": "Ann", "lose": {"T": "D2 * 10"}},
        {"rest": 1},
        {"who": "Bo", "lose": {"health": 15}},
        {"when": "D6 > 3"} | add(T=6),
        others=[{"T": 20}, {}],
    ),
    pointed(
        "imperium",
        "a whole fight is one loss, and a rest is none",
        {"T": 50, "weapon": "sword"},
        {"T": 30, "WS": 80, "weapon": "knife"},
        FIGHT,
        add(clues="health_lost"),
        {"rest": 1},
        add(clues="100 * health_lost"),
        **COUNT,
    ),
    pointed(
        "imperium",
        "one who is felled before its turn does not roll",
        {},
        {},
        {"test": "Nv", "pick": {"where": "not its_self"}} | add(its_health=-50),
        others=[{}],
    ),
    pointed(
        "tempestas",
        "a shooter who is out brings no volley",
        {"thrown": "D3", "health": 3},
        {"weapon": "3D6+9", "skill": 90, "health": 5},
        {"who": "Ann", "lose": {"health": "1D6"}},
        FIGHT | {"ambush": "a", "targeting_b": "weakest"},
        others=[{"SPD": 3, "CHR": 90, "health": 2, "weapon": "4D6", "skill": 90}],
    ),
    pointed(
        "imperium",
        "the attack is chosen as printed",
        {"T": 30, "WS": 90, "BS": 20, "weapon": "axe", "ranged": "2D6"},
        {"T": 30, "WS": 20, "weapon": "knife"},
        add(WS=-85, BS=70),
        FIGHT | {"volleys": 0},
    ),
    pointed(
        "imperium",
        "opposed tests",
        {"S": 90, "Ld": 50},
        {"S": 90, "Ld": 30, "Wp": 80},
        {"test": "arm-wrestle", "against": "Rat", "needs": "all"},
        {"test": "Ld", "against": "Rat", "modifier": 40, "needs": "all"},
        {"test": "Ld", "against": "Rat:Wp", "situations": ["injured"], "needs": "all"},
        {"test": "Ld", "against": 70, "advantage": 2, "needs": "all"},
    ),
    pointed(
        "tempestas",
        "an action says what opposes it",
        {"CHR": 25},
        {"CHR": 5, "INI": 30, "WIL": 15},
        {"test": "lie", "against": "Rat", "needs": "all"},
        {"test": "seduce", "against": "Rat", "needs": "all"},
        {"test": "CHR", "against": 28, "needs": "all"},
        {"test": "command-large-crowd", "needs": "all"},
    ),
    pointed(
        "tempestas",
        "statistics at zero",
        {"skill": 80, "weapon": "3D6"},
        {"health": 30, "skill": 80, "weapon": "4D6"},
        *(
            {"who": "Ann", "when": "D6 == 1", "lose": {name: 50}}
            for name in ("STR", "INT", "INI", "SPD", "STA")
        ),
        *(
            {"test": name, "modifier": 40, "needs": "all", "second_chance": {"passes": True}}
            for name in ("AGI", "MIN", "PSY")
        ),
        FIGHT,
        others=[{"skill": 30}],
    ),
    pointed(
        "mothership",
        "a lasting state follows its start",
        {"health": 12, "wounds": 2, "armour": 7, "Combat": 50, "weapon": "smg"},
        {"weapon": "revolver", "Combat": 80, "health": 10, "armour": 0},
        FIGHT,
        add(armour="D2 * 10 - 14", wounds="D2 - 1"),
        FIGHT,
    ),
    pointed(
        "mythras",
        "one who is down needs every location",
        {"health": 4, "endurance": 10},
        {},
        {"who": "Ann", "lose": {"health": "1D8"}, "repeat": 2},
        add(health=1),
        {"rest": 1},
        others=[{}],
    ),
    *(
        pointed(
            "embers",
            about,
            {
                "talents": "fireball, mend",
                "weapon": "bow",
                "row": "back",
                "level": 3,
                "Agility": 70,
            },
            {"weapon": "axe", "health": 9, "Might": 70},
            *[{"fight": "Rat*2"}] * 2,
            {"rest": 1},
            {"fight": "Rat*3"},
            others=[{"weapon": "dagger", "health": 30}],
            set=LASTING | recovery,
        )
        for about, recovery in {
            "any rest brings uses back": {},
            "uses come back as the rules say": {"recovery.uses": 0},
        }.items()
    ),
    *(
        pointed(
            "embers",
            about,
            {"weapon": "bow", "Agility": 95, "Might": 10, "health": 3},
            {"weapon": "axe", "health": 1, "Agility": 2, "Might": 90},
            FIGHT | {"repeat": 3},
            {"rest": 1},
            FIGHT,
            FIGHT,
            set=LASTING | recovery,
        )
        for about, recovery in {
            "shots never come back": {},
            "a shot comes back each day": {"recovery.shots": 1},
        }.items()
    ),
    pointed(
        "embers",
        "those who are out take no part, even as patients",
        {"weapon": "sword", "health": 4},
        {"weapon": "dagger", "health": 12},
        {"who": "Ann", "lose": {"health": "1D4 + 2"}},
        FIGHT,
        others=[{"weapon": "sword", "talents": "mend", "Wits": 90}],
    ),
]


@pytest.mark.parametrize(("plan", "rows"), POINTED)
def test_a_rule_at_its_most_telling(tmp_path, plan, rows):
    assert_agrees(tmp_path, plan, rows)


def test_a_fight_that_cannot_end_turns_the_party_back(tmp_path):
    proof = {"armour": 30, "weapon": "knife"}
    plan, rows = pointed("imperium", "", proof, proof, FIGHT).values
    # The reference plays all 1,000 rounds, and every trial ends alike.
    assert_agrees(tmp_path, plan, rows, trials=5)


def test_a_trap_for_everyone_brings_no_first_aid_to_one_who_was_dying(tmp_path):
    steps = [
        {"who": "Ann", "becomes": {"dying": "D6 > 1"}},
        add(health=-6) | {"who": "Bo"},
        add(health="-1D6"),
    ]
    plan, rows = pointed("coc7", "", {}, {}, *steps, others=[{"health": 10}, {"health": 20}]).values
    assert_agrees(tmp_path, plan, rows)
