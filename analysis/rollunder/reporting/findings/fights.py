"""Findings about balance: who is too strong, and the change that would fix it."""

import bisect
from collections.abc import Iterator
from functools import partial

import numpy as np

from rollunder.advice.judge import Judge
from rollunder.advice.valuing import worth
from rollunder.present.result import Result
from rollunder.questions.fights.arena import Arena
from rollunder.questions.fights.question import fight
from rollunder.reporting.findings.claims import Claim, Finding, tested
from rollunder.reporting.subjects import Subjects
from rollunder.roster.characters import Character
from rollunder.rulebook.rules import Rules
from rollunder.sampling.plan import planning
from rollunder.words import counted, listed, percent


def balance(subjects: Subjects, balanced: Result | None) -> Iterator[Finding]:
    """`balanced` is the whole roster's fix, where it was small enough to search for one."""
    rules, cast = subjects.rules, subjects.fighters
    used, means = Arena(rules, {}).keys(cast.characters), subjects.league(rules).means
    claims = [partial(_furthest, subjects, +1)]
    if means.max() > subjects.study.file.band[1]:
        claims += _one_fix(subjects, cast.characters[int(means.argmax())])
    claims += [partial(_furthest, subjects, -1), partial(_also_outside, subjects)]
    if balanced and len(balanced.table):
        claims.append(partial(_whole_fix, subjects, balanced))
    claims += [partial(claim, subjects) for claim in (_cycle, _favourite, _best_buy)]
    for claim in claims:
        yield tested(claim, rules, used)
    yield from map(Finding, subjects.league(rules).stalemate_notes())


def _beyond(subjects: Subjects, way: int, rules: Rules) -> list[tuple[str, float]]:
    """Those above the band (`way` +1) or below it (-1), the furthest first."""
    league, edge = subjects.league(rules), subjects.study.file.band[way > 0]
    ranked = sorted(zip(league.names, league.means, strict=True), key=lambda pair: -way * pair[1])
    return [(name, share) for name, share in ranked if way * (share - edge) > 1e-9]


def _furthest(subjects: Subjects, way: int, rules: Rules) -> Claim:
    fault = "strong" if way > 0 else "weak"
    for name, share in _beyond(subjects, way, rules)[:1]:
        return Claim(
            f"{name} is too {fault}, with a mean win share of {percent(share)} in duels.", name
        )
    edge = percent(subjects.study.file.band[way > 0], 0)
    return Claim(
        f"Nobody is too {fault}: no mean win share in duels is {'above' if way > 0 else 'below'} "
        f"{edge}."
    )


def _also_outside(subjects: Subjects, rules: Rules) -> Claim:
    groups = {"strong": _beyond(subjects, +1, rules)[1:], "weak": _beyond(subjects, -1, rules)[1:]}
    sentences = [
        f"Also too {fault}: {listed((f'{name} ({percent(share)})' for name, share in group), 5)}."
        for fault, group in groups.items()
        if group
    ]
    gist = tuple(frozenset(name for name, _ in group[:4]) for group in groups.values())
    return Claim(" ".join(sentences) or "Nobody else is outside the band.", gist)


def _mean_share(subjects: Subjects, character: Character, arena: Arena) -> float:
    if arena.faults(character):
        return 0.0
    with planning(subjects.sampling) as plan:
        foes = [([character], [foe]) for foe in subjects.fighters if foe.name != character.name]
        return float(Judge(arena, plan).shares(foes).p.mean())


def _one_fix(subjects: Subjects, strongest: Character) -> list[partial[Claim]]:
    """The smallest cut to one statistic that brings the strongest into the band, if any does."""
    (low, high), arena, cuts = subjects.study.file.band, Arena(subjects.rules, {}), []
    for key in arena.statistics_used([strongest]):
        now = strongest.numbers.get(key, 0)

        def share(value: int, key: str = key) -> float:
            return _mean_share(subjects, strongest.changed({key: value}), arena)

        value = bisect.bisect_right(range(1, now), high, key=share)
        if value and low <= share(value) <= high:
            cuts.append((now - value, key, value))

    def claim(key: str, value: int, rules: Rules) -> Claim:
        share = _mean_share(subjects, strongest.changed({key: value}), Arena(rules, {}))
        return Claim(
            f"Lowering {strongest.name}'s {key} from {strongest.numbers[key]} to {value} would "
            f"bring that share to {percent(share)}.",
            low <= share <= high,
        )

    return [partial(claim, key, value) for _, key, value in sorted(cuts)[:1]]


def _whole_fix(subjects: Subjects, balanced: Result, rules: Rules) -> Claim:
    (low, high), table = subjects.study.file.band, balanced.table
    means = subjects.league(rules, balanced.details["roster"]).means
    inside, span = (
        bool(low <= means.min() and means.max() <= high),
        f"between {percent(means.min())} and {percent(means.max())}",
    )
    if rules is not subjects.rules:
        return Claim(f"The same changes leave mean win shares {span}.", inside)
    changes = listed(
        (f"{row.name}'s {row.stat} {row.before} to {row.after}" for row in table.itertuples()), 12
    )
    points = counted(int((table.after - table.before).abs().sum()), "point")
    return Claim(f"Changing {points} would put every mean win share {span}: {changes}.", inside)


def _cycle(subjects: Subjects, rules: Rules) -> Claim:
    league = subjects.league(rules)
    return Claim(league.cycle_notes()[0], league.cycles()[0] > 0)


def _favourite(subjects: Subjects, rules: Rules) -> Claim:
    (a, b), result = (
        subjects.duel,
        fight(subjects.fighters, *subjects.duel, rules=rules, **subjects.sampling),
    )
    wins, losses = result.table.p[:2]
    share, (low, high) = float(1 + wins - losses) / 2, subjects.study.file.band
    length = float(result.details["length"].p)
    lasting = f", which last {length:.1f} rounds on average" * bool(np.isfinite(length))
    return Claim(
        f"{a} beats {b} in {percent(wins)} of duels{lasting}.", (share > high) - (share < low)
    )


def _best_buy(subjects: Subjects, rules: Rules) -> Claim:
    a, b = subjects.duel
    table = worth(subjects.fighters, [a], [b], rules=rules, **subjects.sampling).table
    table = table[table.stat != "armour"]
    best = table.loc[table.gain.idxmax()]
    if best.gain <= 0:
        return Claim(f"No {best.step} points of any one statistic help {a} against {b}.")
    rate = f", as much as about {best.exchange:.0f} points of {best.unit}" * bool(
        best.stat != best.unit and np.isfinite(best.exchange)
    )
    return Claim(
        f"Against {b}, {a}'s best buy is {best.stat}: +{best.step} adds {100 * best.gain:.1f} "
        f"points of win share{rate}.",
        best.stat,
    )


def expectations(checked: Result) -> Iterator[Finding]:
    table = checked.table
    if table.holds.all():
        yield Finding(
            f"Every expectation of the study holds ({len(table)} of {len(table)}).",
            tuple(checked.assumptions),
        )
    for row in table[~table.holds].itertuples():
        text = (
            f"The study expects {row.expectation} between {percent(row.least)} and "
            f"{percent(row.most)}, but it is {percent(row.p)}."
        )
        yield Finding(text, tuple(checked.assumptions))
