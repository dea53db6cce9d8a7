"""The exact duel. It knows a fixed list of rules, and declines a fight that has another.

`exact_duel` reduces a fight to the few numbers of a `Duel`. `endings_of` works that out, with
`race.py` or, if there are risk zones, `zones.py`.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from rollunder import limits
from rollunder.errors import RollunderError
from rollunder.game.combat.compile.compiler import Compiler, Side
from rollunder.game.combat.endings import (
    A_WINS,
    B_WINS,
    DEAD,
    DOWN,
    DRAW,
    MEASURES,
    STANDING,
    Endings,
)
from rollunder.game.combat.exact.attacks import chance_to_pass, exact_attack, has_exact_answers
from rollunder.game.combat.exact.model import Duel, RiskZone, Stretch
from rollunder.game.combat.exact.race import race
from rollunder.game.combat.exact.zones import with_zones
from rollunder.game.combat.fighter import Fighter
from rollunder.game.combat.model import Phase
from rollunder.game.dice.distribution import Distribution
from rollunder.game.formulas.formula import Formula
from rollunder.game.initiative.procedure import Procedure
from rollunder.game.rolls.tables import Targets, situations_for

# In arithmetic operations: about a second's work, and a few minutes'.
_QUICK, _POSSIBLE = 3e8, 3e10


def exact_duel(compiler: Compiler, a: Side, b: Side) -> Duel | None:
    """This fight as a `Duel`, or None if it is not one or has a rule that only the engine knows."""
    if len(a) + len(b) != 2 or not has_exact_answers(compiler.rules):
        return None
    pair, settings = [compiler.fighter(a[0]), compiler.fighter(b[0])], compiler.rules.fight
    plain = all(fighter.is_plain for fighter in pair) and compiler.asking != "measures"
    if not (
        plain and _edges_touch_only_attacks(compiler) and _shoot_only_in_volleys(compiler, pair)
    ):
        return None
    health = tuple(compiler.health(fighter.character) for fighter in pair)
    given, melee = compiler.circumstances, _stretch(compiler, "melee", pair, health)

    opening: list[tuple[int, Stretch]] = []
    if volleys := compiler.volleys([*a, *b]):
        volley = _stretch(compiler, "volley", pair, health)
        opening += [(number, volley) for number in range(1, volleys + 1)]
    first_plain_round = volleys + 1
    if given.charge:
        # A charge is an extra attack, in the same round as the first close combat.
        opening.append((first_plain_round, _stretch(compiler, "charge", pair, health)))
    if given.ambush and not volleys:
        # Surprise makes the first round of close combat unlike the rest.
        opening.append((1, melee))
        first_plain_round = 2
    alert = [1.0, 1.0]
    if given.ambush and settings.ambush:
        ambushed = "ab".index(given.ambush)
        alert[ambushed] = chance_to_pass(settings.ambush, pair[ambushed])
        opening = [(number, each._replace(surprise=number == 1)) for number, each in opening]

    values = tuple(compiler.procedure.values_of(fighter.profile) for fighter in pair)
    return Duel(
        health,
        _orders(compiler.procedure, values),
        settings.initiative == "once",
        tuple(opening),
        first_plain_round,
        melee,
        tuple(alert),
        _zones(pair),
    )


def _shoot_only_in_volleys(compiler: Compiler, pair: Sequence[Fighter]) -> bool:
    """Whether each ranks its melee weapon first, and has at most one other that is never empty."""
    if not compiler.rules.settings.shooting:
        return True
    for fighter, foe in (pair, pair[::-1]):
        if not (guns := fighter.slots(volley=True)):
            continue
        (gun,), *more = guns
        if more or gun.kind == "melee" or fighter.magazine(gun) is not None or fighter.last_resort:
            return False
        if not compiler.tactics.ranked([(fighter.usual, (foe.usual,))], "melee")[0][0][0].is_melee:
            return False
    return True


def _edges_touch_only_attacks(compiler: Compiler) -> bool:
    """Whether no side has bonus dice, or a situation for initiative, an ambush or a risk zone."""
    rules, edges = compiler.rules, compiler.circumstances.edges
    if not any(edge.situations or edge.bonus_dice for edge in edges):
        return True
    zones, known = rules.fight.zones, rules.settings.situations
    others = [rules.fight.ambush, zones.tests if zones else None, rules.settings.initiative.value]
    tested = {name for formula in others if formula for name in formula.names}
    named = [[name for name in edge.situations if known[name].statistics] for edge in edges]
    touched = any(situations_for(rules, names, tested) for names in named)
    return not (touched or any(edge.bonus_dice for edge in edges))


def _stretch(
    compiler: Compiler, phase: Phase, pair: Sequence[Fighter], health: Sequence[int]
) -> Stretch:
    settings, given = compiler.rules.fight, compiler.circumstances

    def loss(side: int) -> Distribution | None:
        attacker, edge = pair[side], given.edges[side]
        kind = attacker.volley if phase == "volley" else "melee"
        if kind is None or (phase == "charge" and "ab"[side] != given.charge):
            return None
        if phase == "charge":
            edge = replace(edge, situations=(*edge.situations, settings.charge))
        attack = exact_attack(kind, attacker, pair[1 - side], edge)
        assert attack is not None
        return attack.loss_for(health[1 - side])

    return Stretch(1 if phase == "charge" else settings.attacks, (loss(0), loss(1)))


@lru_cache(maxsize=2**14)
def _orders(
    procedure: Procedure, values: tuple[tuple[int, ...], ...]
) -> tuple[float, float, float]:
    """As `Duel.orders`, from each fighter's Initiative and tie-breaks."""
    table = np.array(values)
    line = procedure.score_table(Targets.plain(table[:, 0]), table[:, 1:])
    a, b = line.by_score  # each [score]: its chance. The higher score acts first.
    level = float(a @ b)
    a_first, b_first = float(a[1:] @ b.cumsum()[:-1]), float(b[1:] @ a.cumsum()[:-1])
    if line.together:
        return a_first, b_first, level
    return a_first + level / 2, b_first + level / 2, 0.0


def _zones(pair: Sequence[Fighter]) -> tuple[RiskZone, ...]:
    zones = pair[0].rules.fight.zones
    if not (zones and (zones.knock_down or zones.unconscious)):
        return ()

    def highest(zone: Formula | None, fighter: Fighter) -> int:
        return int(zone.exact(fighter.profile).rounded("down")) if zone else 0

    return tuple(
        RiskZone(
            highest(zones.knock_down, fighter),
            highest(zones.unconscious, fighter),
            chance_to_pass(zones.tests, fighter),
        )
        for fighter in pair
    )


def is_quick(duel: Duel) -> bool:
    return _work(duel) < _QUICK


def _is_foregone(duel: Duel) -> bool:
    """Whether one is dead already, or neither can ever hurt the other."""
    stretches = [duel.melee, *(stretch for _, stretch in duel.opening)]
    losses = (loss for stretch in stretches for loss in stretch.losses if loss)
    return not all(duel.health) or not any(loss.totals[-1] > 0 for loss in losses)


def _work(duel: Duel) -> float:
    """Roughly how many arithmetic operations the exact answer takes."""
    most = max(duel.health)
    if (most < 100 and not duel.zones) or _is_foregone(duel):
        return 0
    losses = [loss for loss in duel.melee.losses if loss]
    slowest = min(float(np.minimum(loss.totals, most) @ loss.chances) for loss in losses)
    # A countdown runs until what is left is negligible, which is some 40 times its mean length.
    steps = min(limits.ROUNDS * duel.melee.attacks, 40 * (1 + most / max(slowest, 1e-9)))
    steps += len(duel.opening)
    if duel.zones:
        return steps * most**3 / 2
    return steps * (most + 1000) * max(len(loss.totals) for loss in losses)


@lru_cache(maxsize=256)
def endings_of(duel: Duel) -> Endings:
    """The chances of all the ways that it can end. They are shared, so do not change them."""
    if _is_foregone(duel):
        health = np.array(duel.health)
        return Endings.foregone(1, np.where(health > 0, STANDING, DEAD), health)
    if _work(duel) > _POSSIBLE:
        raise RollunderError(
            "This duel has too much health to work out exactly. Use --method simulate."
        )
    ends = with_zones(duel) if duel.zones else race(duel)
    # The rest follows from the outcomes, since each side is one fighter, who is never dead.
    down = ends.outcomes[[B_WINS, A_WINS]] + ends.outcomes[DRAW]  # [side]
    out, dead = range(len(MEASURES))
    ends.fates[:, DOWN] = down
    ends.anyone[:, out] = ends.all_out[:] = down
    # Losses are [side, measure, how many].
    ends.losses[:, out, 0], ends.losses[:, out, 1] = ends.standing, down
    ends.losses[:, dead, 0] = 1
    return ends
