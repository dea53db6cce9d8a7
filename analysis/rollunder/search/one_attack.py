"""The damage for `attack`: from an exact table where there is one, or else from the engine."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeAlias

import numpy as np
from numpy.random import Generator

from rollunder import limits
from rollunder.arrays import Array, Ints
from rollunder.errors import RollunderError, refuse_all
from rollunder.game.combat.compile.compiler import Compiler
from rollunder.game.combat.compile.exchange import exchanges, harm_of
from rollunder.game.combat.compile.line_ups import threat
from rollunder.game.combat.compile.notices import notice_situations
from rollunder.game.combat.engine.randomness import RandomSource
from rollunder.game.combat.exact.attacks import AttackTable, exact_attack
from rollunder.game.combat.fighter import SLOTS, AttackKind, Fighter, Slot
from rollunder.game.combat.model import Fight
from rollunder.game.rolls.tables import keys_for_target, notice_unused, situations_for
from rollunder.game.roster.characters import Character
from rollunder.game.roster.notices import tell
from rollunder.game.roster.zeros import keys_for_zeros, notice_zeros
from rollunder.game.rules.combat_schema import FOE
from rollunder.montecarlo.blocks import Job, generator
from rollunder.montecarlo.intervals import Estimate, wilson
from rollunder.montecarlo.sampler import Sampler
from rollunder.words import percent

AttackerAndFoe: TypeAlias = tuple[Character, Character]
# The keys of an engine's counts, beside each amount of damage.
_MISS, _STRUCK_BACK = -1, -2


@dataclass(frozen=True)
class Damage:
    # For each pair, a table's columns. Its rows are the miss, then each amount of damage.
    tables: list[dict[str, Array | int]]
    used: list[str]  # the keys of the settings that it rests on
    notes: list[str] = field(default_factory=list)
    assumed: list[str] = field(default_factory=list)


def one_attack(
    compiler: Compiler, kind: AttackKind, pairs: Sequence[AttackerAndFoe], sampler: Sampler
) -> Damage:
    """The distribution of one attack's damage, for each pair.

    The pairs are the same two characters, with each weapon and armour that is compared.
    """
    compiler.check_kind(kind)
    fighters = [compiler.fighter(character) for pair in pairs for character in pair]
    if not _slot(fighters[0], kind):
        name = fighters[0].name
        raise RollunderError(f"{name} has no {kind} weapon. Fill in the roster's {kind} column.")

    # Give the notices that bear on this one attack.
    attacker, foe = pairs[0]
    tell([attacker], compiler.rules, ["weapon", SLOTS[kind], *attacker.numbers])
    tell([foe], compiler.rules, ["armour", *foe.numbers])
    notice_zeros(pairs[0], compiler.rules)
    # A sheet that lacks what only a whole fight needs can still have an exact attack.
    with suppress(RollunderError):
        shooting = replace(compiler.circumstances, volleys=int(kind != "melee"))
        by_weapon = {a.weapons.get(SLOTS[kind]): a for a, _ in pairs}
        Compiler(compiler.rules, shooting).notice_equipment([*by_weapon.values(), pairs[-1][1]])

    # The answer is exact only if it can be for every pair.
    if sampler.exact():
        edge = compiler.circumstances.edges[0]
        found = [
            exact_attack(kind, compiler.fighter(a), compiler.fighter(b), edge) for a, b in pairs
        ]
        if all(found):
            return _exactly(compiler, kind, pairs, [each for each in found if each])
    if sampler.method == "exact":
        raise RollunderError(
            "No exact method knows this attack's steps. Use --method simulate, or auto."
        )
    return _from_the_engine(compiler, kind, pairs, sampler)


def _slot(fighter: Fighter, kind: AttackKind) -> Slot:
    """Its attacks of this kind. With [combat] or [shooting], a gun in the weapon column shoots."""
    only_strikes = fighter.rules.settings.fight and not fighter.shooting
    if kind != "ranged" or fighter.attacks[kind] or only_strikes:
        return fighter.with_each_attack(kind)
    return tuple(stance for stance in fighter.with_each_attack("melee") if stance.ranged)


def _table(amounts: Ints, estimate: Estimate, target: int) -> dict[str, Array | int]:
    hits = {"damage": np.r_[0, amounts], "hit": np.arange(len(amounts) + 1) > 0}
    return {**hits, **estimate.columns(), "target": target}


def _from_the_engine(
    compiler: Compiler, kind: AttackKind, pairs: Sequence[AttackerAndFoe], sampler: Sampler
) -> Damage:
    fights, characters = [], [character for pair in pairs for character in pair]
    refuse_all(list(dict.fromkeys(compiler.faults(characters))))
    notice_situations(compiler.rules, compiler.circumstances)

    # Compile each attack as a fight of one exchange.
    given = replace(compiler.circumstances, volleys=None if kind == "melee" else 1)
    for attacker, foe in pairs:
        x, y, tactics = compiler.fighter(attacker), compiler.fighter(foe), compiler.tactics
        own, theirs = _slot(x, kind), tactics.ranked([(y.usual, (x.usual,))], "melee")[0][0]
        pair = tactics.choose(own, theirs), tactics.choose(theirs, threat(own))
        fights.append(exchanges([pair], given, compiler.procedure))

    # Play them, and lay the counts out as tables.
    jobs = (Job(partial(_counted, fight), block=2**17, estimate=_estimated) for fight in fights)
    tallies, tables = sampler.simulate(jobs, len(fights)), []
    for fight, tally in zip(fights, tallies, strict=True):
        amounts = sorted(amount for amount in tally.counts if amount >= 0)
        estimate = wilson(np.array([tally.counts[n] for n in (_MISS, *amounts)]), tally.trials)
        # The counts do not hold the target to hit, so a few more attacks are made to read it off.
        target = harm_of(fight, RandomSource(generator(0)), 100).target
        tables.append(_table(np.array(amounts, int), estimate, target))
    notes = compiler.choices(pairs[0][:1], pairs[0][1:]) if len(pairs) == 1 else []
    if len(pairs) == 1 and (struck := tallies[0].counts[_STRUCK_BACK]):
        hurt = wilson(struck, tallies[0].trials)
        p, low, high = (percent(float(n)) for n in (hurt.p, hurt.low, hurt.high))
        notes.append(f"{pairs[0][0].name} is hurt in {p} of these attacks ({low} to {high}).")
    return Damage(tables, compiler.keys(characters), notes, compiler.assumed(characters))


def _counted(fight: Fight, rng: Generator, trials: int) -> Counter[int]:
    """How many attacks did each amount of damage, missed, or hurt the attacker."""
    harm = harm_of(fight, RandomSource(rng), trials)
    lost_by_attacker, lost_by_foe = harm.lost  # each [trial]
    amounts, counts = np.unique(np.where(harm.hit, lost_by_foe, _MISS), return_counts=True)
    counted = Counter(dict(zip(amounts.tolist(), counts.tolist(), strict=True)))
    counted[_STRUCK_BACK] = int(np.count_nonzero(lost_by_attacker))
    return counted


def _estimated(counts: Counter[int], trials: int) -> Estimate:
    return wilson(np.array([*counts.values()]), trials)


def _exactly(
    compiler: Compiler,
    kind: AttackKind,
    pairs: Sequence[AttackerAndFoe],
    attacks: Sequence[AttackTable],
) -> Damage:
    attacker, foe = pairs[0]
    unusable = [(attacker, "skill"), (foe, "armour")]
    refuse_all([c.lacks(key) for c, kept in unusable for key in c.unusable if key.startswith(kept)])
    rules, situations = compiler.rules, compiler.circumstances.edges[0].situations
    tested = getattr(rules.fight, kind).tests.names
    notice_unused(rules, situations, situations_for(rules, situations, tested))
    limits.rows(sum(len(each.on_hit.totals) + 1 for each in attacks))
    tables = [
        _table(
            each.on_hit.totals,
            Estimate.exact(np.r_[1 - each.hit, each.on_hit.chances]),
            each.target,
        )
        for each in attacks
    ]
    return Damage(tables, _keys(compiler, kind, attacker))


def _keys(compiler: Compiler, kind: AttackKind, attacker: Character) -> list[str]:
    """The settings that an attack under a [fight] section rests on."""
    rules, edge = compiler.rules, compiler.circumstances.edges[0]
    formulas = [rules.fight.damage, *dict(getattr(rules.fight, kind)).values()]
    read = {name.removeprefix(FOE) for formula in formulas if formula for name in formula.names}
    used = [f"fight.{kind}", "fight.damage", "fight.uses_skill", *rules.keys_behind(read)]
    return [*used, *keys_for_target(rules, edge.situations), *keys_for_zeros([attacker], rules)]
