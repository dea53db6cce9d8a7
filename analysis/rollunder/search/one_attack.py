"""The damage of one attack: from its table where there is one, and otherwise from the engine."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeAlias

import numpy as np
from numpy.random import Generator

from rollunder import limits
from rollunder.arrays import Array, Ints
from rollunder.errors import RollunderError, refuse_all
from rollunder.game.combat.compile.compiler import Compiler
from rollunder.game.combat.compile.exchange import exchange, harm_of
from rollunder.game.combat.compile_tables import TableCompiler
from rollunder.game.combat.exact.attacks import Attack, names_read
from rollunder.game.combat.fast.unread import notice_unread
from rollunder.game.combat.fighter import SLOTS, Kind
from rollunder.game.combat.model import Fight
from rollunder.game.dice.throw import throw
from rollunder.game.ratios import Rounding
from rollunder.game.rolls.tables import FACES, keys_for_target, notice_unused, situations_for
from rollunder.game.roster.characters import Character
from rollunder.game.roster.derived import missing
from rollunder.game.roster.notices import tell
from rollunder.game.roster.zeros import keys_for_zeros, notice_zeros
from rollunder.game.rules.combat_schema import FOE
from rollunder.montecarlo import draws
from rollunder.montecarlo.blocks import Job, generator
from rollunder.montecarlo.intervals import Estimate, wilson
from rollunder.montecarlo.sampler import Sampler
from rollunder.words import percent

Pair: TypeAlias = tuple[Character, Character]  # an attacker and a foe
# The keys of an engine's counts, beside each amount of damage.
_MISS, _STRUCK_BACK = -1, -2


@dataclass(frozen=True)
class Damage:
    tables: list[dict[str, Array | int]]  # for each pair: the miss, then each amount of damage
    used: list[str]
    notes: list[str] = field(default_factory=list)
    assumed: list[str] = field(default_factory=list)


def one_attack(compiler: Compiler, kind: Kind, pairs: Sequence[Pair], sampler: Sampler) -> Damage:
    if isinstance(compiler, TableCompiler):
        compiler.check_kind(kind)
    fighters = [compiler.fighter(character) for pair in pairs for character in pair]
    # In a [combat] section, a firearm in the weapon column shoots too.
    shoots = kind == "ranged" and any(s.ranged for s in compiler.tactics.stances(fighters[0], True))
    if not (fighters[0].attacks[kind] or shoots):
        name = fighters[0].name
        raise RollunderError(f"{name} has no {kind} weapon. Fill in the roster's {kind} column.")
    attacker, foe = pairs[0]
    tell([attacker], compiler.rules, ["weapon", SLOTS[kind], *attacker.numbers])
    tell([foe], compiler.rules, ["armour", *foe.numbers])
    notice_zeros(pairs[0], compiler.rules)
    compiler.notice_presumed([*map(compiler.fighter, pairs[0])])
    plain = all(fighter.strikes_plainly for fighter in fighters)
    if (
        isinstance(compiler, TableCompiler)
        and plain
        and not compiler.circumstances.edges[0].bonus_dice
    ):
        return _from_tables(compiler, kind, pairs, sampler)
    if sampler.method == "exact":
        raise RollunderError(
            "No exact method knows this attack's steps. Use --method simulate, or auto."
        )
    return _from_the_engine(compiler, kind, pairs, sampler)


def _table(amounts: Ints, estimate: Estimate, target: int) -> dict[str, Array | int]:
    hits = {"damage": np.r_[0, amounts], "hit": np.arange(len(amounts) + 1) > 0}
    return {**hits, **estimate.columns(), "target": target}


def _from_the_engine(
    compiler: Compiler, kind: Kind, pairs: Sequence[Pair], sampler: Sampler
) -> Damage:
    fights, characters = [], [character for pair in pairs for character in pair]
    refuse_all(list(dict.fromkeys(fault for c in characters for fault in compiler.faults(c))))
    compiler.notice_unread([*map(compiler.fighter, characters)])
    compiler.notice_situations()
    for attacker, foe in pairs:
        if kind == "thrown":
            # In a volley, a ranged weapon would come first.
            kept = {slot: text for slot, text in attacker.weapons.items() if slot != "ranged"}
            attacker = replace(attacker, weapons=kept)
        x, y = compiler.fighter(attacker), compiler.fighter(foe)
        stances = (
            compiler.tactics.choose(x, [y], kind != "melee"),
            compiler.tactics.choose(y, [x], False),
        )
        assert stances[0] and stances[1]
        fights.append(
            exchange(stances[0], stances[1], compiler.circumstances, compiler.procedure).fight()
        )
    jobs = (Job(partial(_counted, fight), 2**17, _estimated) for fight in fights)
    tallies, tables = sampler.simulate(jobs, len(fights)), []
    for fight, tally in zip(fights, tallies, strict=True):
        amounts = sorted(amount for amount in tally.counts if amount >= 0)
        estimate = wilson(np.array([tally.counts[n] for n in (_MISS, *amounts)]), tally.trials)
        tables.append(
            _table(np.array(amounts, int), estimate, harm_of(fight, generator(0), 100).target)
        )
    notes = compiler.choices(pairs[0][:1], pairs[0][1:]) if len(pairs) == 1 else []
    if len(pairs) == 1 and (struck := tallies[0].counts[_STRUCK_BACK]):
        p, low, high = (percent(float(n)) for n in vars(wilson(struck, tallies[0].trials)).values())
        notes.append(f"{pairs[0][0].name} is hurt in {p} of these attacks ({low} to {high}).")
    return Damage(tables, compiler.keys(characters), notes, compiler.assumed(characters))


def _counted(fight: Fight, rng: Generator, trials: int) -> Counter[int]:
    harm = harm_of(fight, rng, trials)
    amounts, counts = np.unique(np.where(harm.hit, harm.lost[1], _MISS), return_counts=True)
    counted = Counter(dict(zip(amounts.tolist(), counts.tolist(), strict=True)))
    counted[_STRUCK_BACK] = int(np.count_nonzero(harm.lost[0]))
    return counted


def _estimated(counts: Counter[int], trials: int) -> Estimate:
    return wilson(np.array([*counts.values()]), trials)


def _from_tables(
    compiler: TableCompiler, kind: Kind, pairs: Sequence[Pair], sampler: Sampler
) -> Damage:
    rules, edge = compiler.rules, compiler.circumstances.edges[0]
    read = _check_cells(compiler, kind, *pairs[0])
    fighters = [(compiler.fighter(attacker), compiler.fighter(foe)) for attacker, foe in pairs]
    attacks = [
        compiler.attacks.of(kind, *pair, edge.situations, edge.modifier) for pair in fighters
    ]
    tested = getattr(rules.fight, kind).tests.names
    notice_unused(rules, edge.situations, situations_for(rules, edge.situations, tested))
    notice_unread(rules, [fighter for pair in fighters for fighter in pair], [kind])
    limits.rows(sum(len(each.on_hit.totals) + 1 for each in attacks))
    if sampler.exact():
        estimates = [Estimate.exact(np.r_[1 - each.hit, each.on_hit.chances]) for each in attacks]
    else:
        jobs = (Job(partial(_strike, each, rules.settings.rounding), 2**18) for each in attacks)
        estimates = [tally.estimate for tally in sampler.simulate(jobs, len(attacks))]
    used = [f"fight.{kind}", "fight.damage", "fight.uses_skill", *rules.keys_behind(read)]
    used += [*keys_for_target(rules, edge.situations), *keys_for_zeros(pairs[0][:1], rules)]
    tables = [
        _table(each.on_hit.totals, estimate, each.target)
        for each, estimate in zip(attacks, estimates, strict=True)
    ]
    return Damage(tables, used)


def _check_cells(
    compiler: TableCompiler, kind: str, attacker: Character, foe: Character
) -> set[str]:
    """Refuse an empty cell that the attack needs, and return the names that it reads."""
    how = getattr(compiler.settings, kind)
    formulas = [compiler.settings.damage]
    if how:
        tested = how.tests if compiler.fighter(attacker).skill is None else None
        formulas += filter(None, [how.modifier, how.bonus, tested])
    names = [name for formula in formulas for name in formula.names]
    theirs = [name.removeprefix(FOE) for name in names if name.startswith(FOE)]
    unrolled = [
        c.lacks(key)
        for c, kept in ((attacker, "skill"), (foe, "armour"))
        for key in c.unusable
        if key.startswith(kept)
    ]
    rules = compiler.rules
    refuse_all(missing([attacker], rules, names) + missing([foe], rules, theirs) + unrolled)
    return names_read([*formulas])


def _strike(each: Attack, rounding: Rounding, rng: Generator, trials: int) -> Ints:
    """Count the misses, and then each amount of damage."""
    rows = each.rows.take(draws.faces(rng, FACES, trials))
    rows = rows[rows >= 0]
    if not rows.size:
        return np.asarray(np.r_[trials, np.zeros(len(each.on_hit.totals), int)])
    damage = each.damage[rows, each.totals.searchsorted(throw(each.dice, rounding, rng, rows.size))]
    hits = np.bincount(each.on_hit.totals.searchsorted(damage), minlength=len(each.on_hit.totals))
    return np.asarray(np.r_[trials - rows.size, hits])
