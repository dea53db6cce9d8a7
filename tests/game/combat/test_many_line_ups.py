"""Many line-ups in one batch: each must end as it would alone."""

import itertools
import random
from pathlib import Path

import numpy as np
import pytest

import rollunder as ru
from reference.agreement import assert_sampled, assert_samples_alike
from rollunder.errors import RollunderError
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.compiler import Compiler
from rollunder.game.combat.compile.splitting import in_parts
from rollunder.game.combat.endings import OUTCOMES
from rollunder.game.combat.engine.randomness import CommonRandomNumbers, RandomSource
from rollunder.game.combat.engine.simulate import foregone, play
from rollunder.montecarlo.blocks import generator

pytestmark = pytest.mark.slow

SAMPLES = Path(__file__).parents[2] / "samples"
ROSTERS = {"imperium": SAMPLES / "warband.csv", "tempestas": SAMPLES / "party.csv"}
ROSTERS |= {
    game: SAMPLES / "combat" / f"{game}.csv"
    for game in [
        "coc7",
        "wfrp4",
        "brp",
        "mythras",
        "delta-green",
        "dark-heresy2",
        "eclipse-phase2",
        "mothership",
    ]
}
ROSTERS |= {"embers": SAMPLES / "tactics" / "embers.csv"}
TRIALS = 6_000


def played(compiler, line_ups, seed=1, common=False, trials=TRIALS):
    counts = np.full(len(line_ups), trials)
    rng = generator(seed)
    dice = CommonRandomNumbers(rng, counts) if common else RandomSource(rng)
    return play(compiler.fight(line_ups), counts, dice, detailed=True)


def shares(ends):
    """Every chance that a fight reports, by name."""
    parts = {name: getattr(ends, name) for name in ("outcomes", "anyone", "fates", "losses")}
    parts["over by"] = ends.rounds.cumsum()[:12]
    return {
        (name, *place): count / TRIALS
        for name, counts in parts.items()
        for place, count in np.ndenumerate(counts)
    }


OPTIONS = {
    "random": {},
    "first, on common dice": {"targeting": "first", "volleys": 1},
    "weakest": {"targeting": "weakest", "modifier_a": 10, "retreat_b": "50%"},
}


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("game", ROSTERS)
def test_each_fight_of_a_mixed_batch_agrees_with_that_fight_alone(game, options):
    roster, rng = ru.load_roster(ROSTERS[game], game), random.Random(f"{game} {options}")
    sizes = [(1, 1), (1, 3), (3, 2), (2, 7), (1, 1)]
    line_ups = [[rng.choices(roster.characters, k=size) for size in pair] for pair in sizes]

    def compiler():
        return Compiler(roster.rules, Circumstances.read(roster.rules, OPTIONS[options]))

    mixed = played(compiler(), line_ups, common="common" in options)
    for line_up, ends in zip(line_ups, mixed, strict=True):
        [alone] = played(compiler(), [line_up], seed=2)
        assert ends.outcomes.sum() == TRIALS
        assert_samples_alike(shares(ends), TRIALS, shares(alone), TRIALS)


@pytest.mark.parametrize("common", [False, True])
@pytest.mark.parametrize(
    ("game", "sides"),
    [
        ("wfrp4", ["Soldier v Raider", "Soldier,Poacher v Raider*2", "Raider v Marksman"]),
        ("coc7", ["Boxer v Thug", "Boxer,Farmer,Doctor v Crawler", "Reporter v Thug,Doctor"]),
        (
            "embers",
            [
                "Knight v Orc",
                "Knight+cleave+guard,Priest v Goblin*3",
                "Rogue+riposte+grab,Mage v Troll+guard,Sniper+leader",
            ],
        ),
    ],
)
def test_so_does_one_where_only_some_have_volleys_first_aid_or_talents(game, sides, common):
    roster = ru.load_roster(SAMPLES / "tactics" / f"{game}.csv", game)
    line_ups = [[*map(roster.side, each.split(" v "))] for each in sides]
    mixed = played(Compiler(roster.rules), line_ups, common=common)
    for line_up, ends in zip(line_ups, mixed, strict=True):
        [alone] = played(Compiler(roster.rules), [line_up], seed=2)
        assert_samples_alike(shares(ends), TRIALS, shares(alone), TRIALS)


def test_a_fighter_chooses_alike_whoever_else_is_weighed():
    """These are near the point where dodging and fighting back are equally good."""
    rows = [
        {"name": f"C{n}", "STR": 40 + 9 * n, "CON": 50, "SIZ": 70, "DEX": 50, "skill": 35 + n}
        | {"dodge": 62 + n, "weapon": ["knife", "1D6; 1D4+1", "club"][n % 3]}
        for n in range(6)
    ]
    roster = ru.load_roster(rows, "coc7")

    def chosen(pairs):
        compiler = Compiler(roster.rules)
        kinds = [[compiler.fighter(each).usual for each in pair] for pair in pairs]
        stances = compiler.tactics.favourites([(own, (foe,)) for own, foe in kinds])
        regrets = {
            (race.options[0].fighter.name, race.foe.fighter.name, race.attacking): found
            for race, found in compiler.tactics._regrets.items()
        }
        return [(stance.attack.name, stance.choices) for stance in stances], regrets

    pairs = [*itertools.permutations(roster, 2)]
    together, regrets = chosen(pairs)
    assert len({choices for _, choices in together}) > 1
    for pair, stance in [*zip(pairs, together, strict=True)][::3]:
        [alone], own_regrets = chosen([pair])
        assert alone == stance
        assert own_regrets.items() <= regrets.items()


GAME = """
format = 1
[statistics]
Quick = {}
Aim = {}
Magic = {}
[initiative]
value = "Quick"
[combat]
health = "1"
unarmed = "1"
columns.caster.default = "0"
[combat.attack.attack]
test = "Aim"
[combat.attack.hit]
when = "attack_passed"
hurt.foe = "weapon - foe_armour"
[combat.wound.falls]
out.down = "health <= 0"
"""
ONE_ROUND = {"combat.end_of_round.leaves.out.fled": "true"}


@pytest.fixture
def cast(tmp_path):
    def load(changes, *rows, **options):
        (tmp_path / "game.toml").write_text(GAME)
        named = [{"name": f"C{n}", "Quick": 5, "Aim": 50} | row for n, row in enumerate(rows)]
        roster = ru.load_roster(named, tmp_path / "game.toml", changes)
        return Compiler(roster.rules, Circumstances(**options)), *roster

    return load


def outcomes(ends):
    return dict(zip(OUTCOMES, ends.outcomes / ends.outcomes.sum(), strict=True))


@pytest.mark.parametrize("common", [False, True])
def test_each_line_up_has_its_own_order_and_its_own_number_of_fighters(cast, common):
    compiler, quick, slow = cast(ONE_ROUND, {"Quick": 9, "Aim": 60}, {"Quick": 1, "Aim": 30})
    line_ups = [([quick], [slow]), ([slow], [quick]), ([slow], [slow]), ([quick, quick], [slow])]
    truths = [(0.6, 0.4 * 0.3), (0.4 * 0.3, 0.6), (0.3 * 0.85, 0.3 * 0.85), (1 - 0.4**2, 0)]
    for ends, (a, b) in zip(played(compiler, line_ups, common=common), truths, strict=True):
        assert_sampled(outcomes(ends), {"a_wins": a, "b_wins": b, "draw": 1 - a - b}, TRIALS)


def test_an_empty_place_is_nobodys_ally_foe_or_loss(cast):
    counting = {"combat.attack.hit.hurt.foe": "allies == 1 and foes == 2"}
    compiler, sure, idle = cast(ONE_ROUND | counting, {"Quick": 9, "Aim": 100}, {"attacks": 0})
    small, large = played(compiler, [([sure], [idle] * 2), ([sure] * 3, [idle] * 9)])
    assert (len(small.fates), small.losses[1, 0].tolist()) == (3, [0, TRIALS, 0])
    assert large.losses[1, 0, 0] == TRIALS


def test_a_cell_that_only_others_need_is_not_missed(cast):
    spell = {"when": "caster and attack_passed", "hurt": {"foe": "D100 <= Magic"}}
    changes = ONE_ROUND | {"combat.attack.spell": spell}
    compiler, mage, guard, wall = cast(
        changes, {"caster": 1, "Magic": 40}, {}, {"armour": 1, "attacks": 0}
    )
    assert compiler.faults([mage, guard, wall]) == []
    casting, not_casting = played(compiler, [([mage], [wall]), ([guard], [wall])])
    assert_sampled(outcomes(casting), {"a_wins": 0.5 * 0.4, "draw": 0.8}, TRIALS)
    assert outcomes(not_casting)["draw"] == 1


def test_a_fault_is_laid_on_the_one_who_has_it(cast):
    changes = {"combat.attack.hit.hurt.foe": "Magic if caster else 10 / Quick"}
    compiler, *everyone = cast(changes, {}, {"caster": 1}, {"caster": 1, "Magic": 3}, {"Quick": 0})
    fine, lacking, mage, dividing = compiler.faults_of_each(everyone).values()
    assert (fine, mage) == ([], [])
    assert "Magic" in lacking[0] and "divides by zero" in dividing[0]


def test_what_is_refused_only_together_is_compiled_apart():
    def at_most_two(items):
        if len(items) > 2 or "bad" in items:
            raise RollunderError(f"refused {len(items)}")
        return "".join(items)

    assert [found for _, found in in_parts("abcde", at_most_two)] == ["ab", "c", "de"]
    with pytest.raises(RollunderError, match="refused 1"):
        [*in_parts(["a", "b", "bad"], at_most_two)]


def test_variants_meet_the_same_dice_wherever_they_come_in_the_order(cast):
    """On the same dice, a better aim hits whenever a worse one does."""
    compiler, worse, better, late, idle = cast(
        ONE_ROUND, {"Aim": 50}, {"Aim": 51}, {"Quick": 1}, {"Quick": 3, "attacks": 0}
    )
    line_ups = [([each], [idle]) for each in (worse, better, late)]
    base, gaining, same = (ends.outcomes[0] for ends in played(compiler, line_ups, common=True))
    assert same == base
    assert_sampled({0: (gaining - base) / TRIALS}, {0: 0.01}, TRIALS)


REGENERATION = {
    "combat.health": "10",
    "combat.end_of_round.regenerate.set.health": "min(health + D2, full_health)",
}


def test_a_stalemate_is_foregone_although_the_unhurt_would_regenerate(cast):
    compiler, wall, soft = cast(REGENERATION, {"armour": 1}, {})
    fight = compiler.fight([([wall] * 3, [wall] * 2), ([wall], [soft])])
    assert [*foregone(fight)] == [0]


def test_a_stalemate_goes_on_until_the_hurt_have_regenerated(cast):
    """The striker hurts the wall once, and dies of it."""
    once = {"combat.attack.spent": {"when": "caster", "out": {"dead": "true"}}}
    striker = {"caster": 1, "weapon": "8", "Aim": 100}
    compiler, wall, striker = cast(REGENERATION | once, {"armour": 1}, striker)
    [ends] = played(compiler, [([wall], [striker, wall])], trials=50)
    assert outcomes(ends)["unfinished"] == 1
    assert ends.health[0] == 10 * 50


def test_one_who_wastes_away_is_in_no_stalemate(cast):
    wasting = {"combat.health": "3", "combat.end_of_round.waste.hurt.self": "caster"}
    compiler, wall, sick = cast(wasting, {"armour": 1}, {"armour": 1, "caster": 1})
    stalled, lost = played(compiler, [([wall], [wall]), ([sick], [wall])], trials=10)
    assert (outcomes(stalled)["unfinished"], outcomes(lost)["b_wins"]) == (1, 1)
    assert lost.rounds[2] == 10
