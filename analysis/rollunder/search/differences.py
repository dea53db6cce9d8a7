"""Finds where two rule sets differ: by exact odds, or else by more than sampling noise."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rollunder import limits
from rollunder.arrays import Floats
from rollunder.errors import RollunderError
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.compiler import Compiler
from rollunder.game.combat.order import order_for
from rollunder.game.initiative.positions import exact_positions
from rollunder.game.initiative.procedure import Procedure
from rollunder.game.rolls import odds
from rollunder.game.rolls.opposed import A_WINS, B_WINS, TIE, contest, contest_matrix
from rollunder.game.rolls.tables import Targets, targets_for
from rollunder.game.roster.characters import Roster
from rollunder.game.roster.derived import Profiles
from rollunder.game.rules.rules import Rules
from rollunder.montecarlo.intervals import Z95, Estimate, beyond_noise
from rollunder.montecarlo.sampler import Sampler
from rollunder.output.charts import short
from rollunder.search.duel_odds import DuelOdds
from rollunder.words import listed, percent

# Every pair of targets is tried in opposed tests, so a long range is thinned to this many.
_MOST_RIVALS = 150
_LEADS = np.arange(11)
_LEAST_IN_A_FIGHT = 0.00005  # less would not show in a table
_VERBS = {A_WINS: "winning", B_WINS: "losing", TIE: "tying"}
_MODIFIERS = (10, -10, 30, -30)

# For each measure: the part of the game that it belongs to, and what its rows run along.
MEASURES = {
    "success": ("tests", "target"),
    "best": ("tests", "target"),
    "worst": ("tests", "target"),
    "opposed_win": ("opposed tests", "target"),
    "opposed_loss": ("opposed tests", "target"),
    "opposed": ("opposed tests", "target"),
    "value": ("tests", "value"),
    "situation": ("situations", "value"),
    "initiative": ("initiative", "lead in Initiative"),
    "order": ("initiative", "name"),
    "win_share": ("who wins duels", "name"),
    "duel": ("who wins duels", "duel"),
    "length": ("how long duels last", "round"),
    "death": ("who dies", "name"),
}

OF_DUELS = ("win_share", "duel", "length", "death")
_Cases: TypeAlias = Mapping[str, Callable[[Rules], Targets]]


@dataclass(frozen=True)
class Curves:
    """One chance under several rule sets. Each frame has the same index, and p, low and high."""

    measure: str
    what: str  # such as "winning an opposed test against 50"
    frames: Mapping[str, pd.DataFrame]
    where: str = "at target {}"
    means: tuple[str, ...] = ()  # the rounds that duels last, which say more than the widest gap
    # The same chance under further rule sets, or in further rows, for a table of several pairs.
    others: Mapping[str, pd.DataFrame] = field(default_factory=dict)

    @cached_property
    def gaps(self) -> pd.Series:
        """In each row, how far apart the rule sets are. 0 where noise could account for it."""
        frames = list(self.frames.values())
        p = np.array([frame.p for frame in frames])
        # A z-test of the highest against the lowest, with a Bonferroni correction for the rows.
        # The same seed correlates their errors, so taking them as independent is on the safe side.
        errors = np.array([frame.high - frame.low for frame in frames]) / 2 / Z95
        lowest, *_, highest = np.take_along_axis(errors, p.argsort(axis=0), axis=0)
        noise = np.hypot(lowest, highest)
        critical = beyond_noise(int(np.count_nonzero(noise)))
        gaps = np.ptp(p, axis=0).round(12)
        least = _LEAST_IN_A_FIGHT if self.measure in OF_DUELS else 0
        is_real = gaps > np.maximum(critical * noise, least)
        return pd.Series(np.where(is_real, gaps, 0.0), frames[0].index)

    @property
    def size(self) -> float:
        """The widest gap."""
        return float(self.gaps.max())

    @property
    def simulated(self) -> bool:
        return any((frame.high > frame.low).any() for frame in self.frames.values())

    @property
    def place(self) -> str:
        return self.where.format(self.gaps.idxmax())

    @property
    def points(self) -> str:
        return f"{100 * self.size:.1f} points" if self.size >= 0.0005 else "under 0.1 points"

    @property
    def widest(self) -> list[str]:
        """Each rule set's chance where they are furthest apart, with any interval."""
        digits = 1 if self.size >= 0.001 else 3
        rows = (frame.loc[self.gaps.idxmax()] for frame in self.frames.values())
        told = []
        for row in rows:
            half_width = 50 * (row.high - row.low)  # in percentage points
            interval = f" ± {max(half_width, 0.1):.1f}" if half_width > 0 else ""
            told.append(percent(row.p, digits) + interval)
        return told

    @property
    def title(self) -> str:
        if self.means:
            (a, b), (first, second) = map(short, self.frames), self.means
            return f"Duels last {first} rounds on average under {a}, and {second} under {b}"
        what, both = self.what[0].upper() + self.what[1:], " against ".join(self.widest)
        if len(self.frames) > 2:
            p = [frame.p[self.gaps.idxmax()] for frame in self.frames.values()]
            each = [f"{a} under {short(b)}" for a, b in zip(self.widest, self.frames, strict=True)]
            both = f"from {each[np.argmin(p)]} to {each[np.argmax(p)]}"
        return f"{what} differs most {self.place}: {both}"

    def __str__(self) -> str:
        if self.means:
            return f"how long duels last: {' rounds on average against '.join(self.means)}"
        return f"{self.what}, by {self.points} {self.place} ({' against '.join(self.widest)})"


def _frame(index: Iterable[object], chances: Estimate | ArrayLike) -> pd.DataFrame:
    estimate = chances if isinstance(chances, Estimate) else Estimate.exact(chances)
    frame = pd.DataFrame(estimate.columns(), index=list(index))
    return frame[~frame.index.duplicated()]


@dataclass(frozen=True)
class ComparedRules:
    """A rule set, which remembers the slow parts since it may be in several pairs."""

    name: str
    rules: Rules
    targets: Targets
    roster: Roster | None = None  # as these rules read it
    fights: Mapping[str, Any] = field(default_factory=dict)  # options of `fight`, for its duels
    _duels: dict[tuple[object, ...], DuelOdds] = field(default_factory=dict)

    @cached_property
    def rivals(self) -> Targets:
        """The targets that meet one another in opposed tests."""
        return self.targets[:: math.ceil(len(self.targets) / _MOST_RIVALS)]

    @cached_property
    def contests(self) -> Floats:
        """The chances of opposed tests among the rivals, as [A's target, B's target, outcome]."""
        return contest_matrix(self.rules, self.rivals)

    @cached_property
    def outcomes(self) -> Floats:
        """The chances of a plain test, as [target, outcome], with the best outcome first."""
        return odds.outcome_chances(self.rules, self.targets)

    def compiler(self, fighters: Roster) -> Compiler:
        return Compiler(fighters.rules, Circumstances.read(fighters.rules, self.fights))

    def duels(self, fighters: Roster, sampler: Sampler, both_ways: bool) -> DuelOdds:
        if (key := (both_ways, *fighters.names)) not in self._duels:
            compiler = self.compiler(fighters)
            self._duels[key] = DuelOdds.of(fighters.characters, compiler, sampler, both_ways)
        return self._duels[key]


def in_tests(*both: ComparedRules) -> Iterator[Curves]:
    """The chance to pass a plain test, and that of its best and its worst outcome."""
    targets = both[0].targets
    chances: dict[tuple[str, str], Callable[[ComparedRules], Floats]] = {
        ("success", "success"): lambda each: odds.pass_chances(each.rules, targets),
        ("best", "the best outcome"): lambda each: each.outcomes[:, 0],
        ("worst", "the worst outcome"): lambda each: each.outcomes[:, -1],
    }
    for (measure, what), of in chances.items():
        yield Curves(measure, what, {e.name: _frame(targets.target, of(e)) for e in both})


def in_contests(
    a: ComparedRules, b: ComparedRules, against: int, everyone: Sequence[ComparedRules]
) -> Iterator[Curves]:
    """Against one opponent, and then against the one with whom the gap is widest."""
    foes = Targets.plain(np.full(len(a.targets), against))
    ends = {each.name: contest(each.rules, a.targets, foes) for each in (a, b)}
    for measure, outcome in (("opposed_win", A_WINS), ("opposed_loss", B_WINS)):
        frames = {name: _frame(a.targets.target, end[:, outcome]) for name, end in ends.items()}
        yield Curves(measure, f"{_VERBS[outcome]} an opposed test against {against}", frames)
    rivals = a.rivals.target
    for outcome, verb in _VERBS.items():
        gaps = np.abs(a.contests[..., outcome] - b.contests[..., outcome]).round(12)
        if gaps.any() or outcome == TIE:
            n = int(gaps.argmax()) % len(rivals)
            others = {e.name: _frame(rivals, e.contests[:, n, outcome]) for e in everyone}
            frames = {e.name: others.pop(e.name) for e in (a, b)}
            what = f"{verb} an opposed test against {rivals[n]}"
            yield Curves("opposed", what, frames, others=others)
            return


def _passing(measure: str, cases: _Cases, a: ComparedRules, b: ComparedRules) -> Iterator[Curves]:
    """Only where the targets differ, or a change to the roll itself would show in every case."""
    for case, targets_under in cases.items():
        mine, theirs = targets_under(a.rules), targets_under(b.rules)
        if mine.no_roll != theirs.no_roll or (mine.target != theirs.target).any():
            frames = {
                each.name: _frame(targets.value, odds.pass_chances(each.rules, targets))
                for each, targets in ((a, mine), (b, theirs))
            }
            yield Curves(measure, f"passing {case}", frames, "at value {}")


def in_values(a: ComparedRules, b: ComparedRules) -> Iterator[Curves]:
    """How a value and a modifier become a target."""

    def case(kind: str | None, modifier: int = 0) -> Callable[[Rules], Targets]:
        return lambda rules: targets_for(rules, a.targets.target, modifier, (), kind)

    kinds = ["skill"]
    if all(each.rules.settings.test.tests_statistics for each in (a, b)):
        kinds.append("statistic")
    yield from _passing("value", {f"a test of a {kind}": case(kind) for kind in kinds}, a, b)
    modified = {f"with a modifier of {n:+}": case(None, n) for n in _MODIFIERS}
    yield from _passing("value", modified, a, b)


def in_situations(a: ComparedRules, b: ComparedRules, kin: bool) -> Iterator[Curves]:
    """In one game, a situation that was added or removed is set beside a plain test."""

    def case(name: str) -> Callable[[Rules], Targets]:
        def targets(rules: Rules) -> Targets:
            applied = [name] if name in rules.settings.situations else []
            return targets_for(rules, a.targets.target, 0, applied, "typed" if kin else None)

        return targets

    mine, theirs = (each.rules.resolved.get("situations", {}) for each in (a, b))
    names = [name for name in mine | theirs if kin or (name in mine and name in theirs)]
    rounding = a.rules.settings.rounding != b.rules.settings.rounding
    apart = [name for name in names if rounding or mine.get(name) != theirs.get(name)]
    yield from _passing("situation", {f'in the situation "{n}"': case(n) for n in apart}, a, b)


def in_initiative(*both: ComparedRules) -> Iterator[Curves]:
    """The chance to act strictly before an ordinary foe, in each variant that both have."""
    mine, theirs = (each.rules.settings.initiative.variants for each in both)
    for variant in [None, *(name for name in mine if name in theirs)]:
        frames = {e.name: _frame(_LEADS, _acting_first(e.rules, variant)) for e in both}
        what = f"acting first with {variant} initiative" if variant else "acting first"
        yield Curves("initiative", what, frames, "at a lead of {} in Initiative")


def _acting_first(rules: Rules, variant: str | None) -> list[float]:
    procedure, formula = Procedure(rules, variant), rules.settings.initiative.value
    usual = rules.ordinary_value
    if formula and rules.settings.statistics:
        usual = int(Profiles.ordinary(rules).work_out(formula)[0][0])
    pairs = (targets_for(rules, np.array([usual + lead, usual]), tested_as=None) for lead in _LEADS)
    return [exact_positions(procedure.score_table(pair))[0, 0, 0] for pair in pairs]


def in_order(rosters: Mapping[str, Roster]) -> Iterator[Curves]:
    """How early each character acts, which shows a change to the formula for Initiative."""
    if any(order_for(roster.rules).formula is None for roster in rosters.values()):
        return
    rosters = _able(rosters, lambda roster: map(order_for(roster.rules).faults, roster))
    frames = {}
    for name, roster in rosters.items():
        if not 1 < len(roster) <= limits.COMBATANTS:
            return
        order, rules = order_for(roster.rules), roster.rules
        procedure, values = order.procedure, order.values(list(roster))
        targets = targets_for(rules, values[:, 0], tested_as=None)
        line = procedure.score_table(targets, values[:, 1:])
        # For each character, the mean number of others who act before it.
        ahead = exact_positions(line).sum(axis=2) @ np.arange(len(roster))
        frames[name] = _frame(roster.names, 1 - ahead / (len(roster) - 1))
    yield Curves("order", "acting no later than another of the roster", frames, "for {}")


def _able(
    rosters: Mapping[str, Roster], faults: Callable[[Roster], Iterable[list[str]]]
) -> dict[str, Roster]:
    """The same roster under each rule set, with only those in whom none of them finds a fault."""
    able = []
    for roster in rosters.values():
        able.append([c.name for c, own in zip(roster, faults(roster), strict=True) if not own])
    names = [name for name in able[0] if all(name in others for others in able)]
    return {key: roster.only(roster[name] for name in names) for key, roster in rosters.items()}


def fighters_of(rosters: Mapping[str, Roster]) -> dict[str, Roster]:
    """Those who can fight under every rule set. A RollunderError if that makes no duel."""
    for name, roster in rosters.items():
        if not roster.rules.can_fight:
            raise RollunderError(f"{name} has no rules for them.")
    fighters = _able(rosters, lambda r: Compiler(r.rules).faults_of_each(r.characters).values())
    if len(next(iter(fighters.values()))) < 2:
        faults = (Compiler(r.rules).faults(r.characters) for r in rosters.values())
        why = listed(next(filter(None, faults), []), 1)
        raise RollunderError(f"fewer than two of the roster can fight under both. {why}".rstrip())
    return fighters


def in_duels(
    a: ComparedRules, b: ComparedRules, fighters: Mapping[str, Roster], sampler: Sampler
) -> Iterator[Curves]:
    """Who wins, how soon and who dies. `fighters` has the roster under each rule set's name."""
    both_ways = not all(each.compiler(fighters[each.name]).symmetric for each in (a, b))
    found = {e.name: e.duels(fighters[e.name], sampler, both_ways) for e in (a, b)}
    names, duels = fighters[a.name].names, [f"{x} v {y}" for x, y in found[a.name].pairs]

    def frames(index: Sequence[object], part: str) -> dict[str, pd.DataFrame]:
        return {n: _frame(index, getattr(each, part)[: len(index)]) for n, each in found.items()}

    yield Curves("win_share", "mean win share", frames(names, "shares"), "for {}")
    if len(duels) > 1:
        yield Curves("duel", "winning one duel", frames(duels, "duels"), "in {}")
    # The rounds in which nearly all of the duels that end do so.
    last = max(int((d.over_by.p < 0.99 * d.over_by.p[-1]).sum()) + 1 for d in found.values())
    rounds = frames(range(1, last + 1), "over_by")
    later = frames(range(1, len(found[a.name].over_by.p) + 1), "over_by")
    means = tuple(f"{each.rounds:.1f}" for each in found.values())
    telling = means if "nan" not in means and means[0] != means[1] else ()
    yield Curves("length", "a duel being over", rounds, "after round {}", telling, later)
    if any(each.deaths.p.any() for each in found.values()):
        yield Curves("death", "ending a duel dying or dead", frames(names, "deaths"), "for {}")
