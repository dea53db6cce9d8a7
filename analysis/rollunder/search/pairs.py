"""Sets rule sets side by side, two at a time, and says what differs and what does not."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from rollunder import limits
from rollunder.errors import RollunderError
from rollunder.game.initiative.procedure import Procedure
from rollunder.game.rolls.tables import Targets
from rollunder.game.roster.characters import Roster
from rollunder.game.roster.reading import load_roster
from rollunder.game.rules.differences import ChangedSetting, same_game, settings_apart
from rollunder.game.rules.rules import Rules
from rollunder.montecarlo.sampler import Sampler
from rollunder.options import Method
from rollunder.search import differences
from rollunder.search.differences import MEASURES, ComparedRules, Curves
from rollunder.words import counted, listed

_OF_ROLLS = ("test", "opposed", "situations", "extended", "actions")
_UNMEASURED = ("extended", "actions", "recovery", "costs")
_RULES_NAMED = 3
# Unless trials are given, simulated duels share these, within limits for each.
_ALL_DUELS, _FEWEST, _MOST = 2_000_000, 10_000, 100_000


def trials_per_duel(fighters: int) -> int:
    return min(max(_ALL_DUELS // math.comb(fighters, 2), _FEWEST), _MOST)


@dataclass
class RuleSetPair:
    """Two rule sets, or all of them `together`. A game comes before its house rule."""

    names: tuple[str, ...]
    kin: bool  # whether they are one game
    changes: list[ChangedSetting]
    curves: list[Curves] = field(default_factory=list)  # all that was compared
    remarks: list[str] = field(default_factory=list)
    assumed: list[str] = field(default_factory=list)
    fighters: list[str] = field(default_factory=list)
    alike: str = ""  # the headline when no odds differ

    @cached_property
    def apart(self) -> list[Curves]:
        """The widest gap first."""
        found = [curves for curves in self.curves if curves.size]
        # A single duel always moves more than the mean does, and says less about the game.
        return sorted(found, key=lambda curves: (curves.measure == "duel", -curves.size))

    @property
    def parts_apart(self) -> set[str]:
        return {MEASURES[curves.measure][0] for curves in self.apart}

    @property
    def chief(self) -> list[Curves]:
        """Those that are worth telling: opposed tests are told once, and so is each measure."""
        told: dict[str, Curves] = {}
        for curves in self.apart:
            each = curves.what if curves.measure == "situation" else curves.measure.split("_")[0]
            told.setdefault(each, curves)
        return list(told.values())

    @property
    def names_all(self) -> bool:
        """Whether the headline gives every changed rule in full."""
        return len(self.changes) <= _RULES_NAMED and not any(c.long for c in self.changes)

    @property
    def notes(self) -> list[str]:
        """The headline, the lesser differences, and then the remarks."""
        both = " and ".join(self.names)
        if not self.changes:
            return [f"{both} are the same rules, and so have the same odds."]
        rule = f"In {self.names[1]}, {listed(self.changes, _RULES_NAMED)}. " if self.kin else ""
        if not self.apart:
            return [f"{rule}{both} {self.alike}", *self.remarks]
        first, *rest = self.chief
        lesser = [f"{both} also differ in {'; in '.join(map(str, rest))}."] if rest else []
        return [f"{rule}{both} differ most in {first}.", *lesser, *self.remarks]


def together(pairs: Sequence[RuleSetPair], names: Sequence[str]) -> RuleSetPair:
    """What the pairs compared, with each chance once, under every rule set that has it."""
    if len(pairs) == 1:
        return pairs[0]
    alike = defaultdict[tuple[object, ...], list[Curves]](list)
    for pair in pairs:
        for curves in pair.curves:
            # A mean over other fighters is another chance.
            among = pair.fighters if curves.measure in differences.OF_DUELS else []
            alike[curves.measure, curves.what, *among].append(curves)
    merged = []
    for found in alike.values():
        # The rounds run on as long as a pair's duels do, so they are those of the widest gap.
        widest = max(found, key=lambda curves: curves.size)
        rows = widest.gaps.index
        frames = {
            name: frame.loc[rows]
            for curves in found
            for name, frame in (*curves.frames.items(), *curves.others.items())
            if rows.isin(frame.index).all()
        }
        merged.append(replace(widest, frames={n: frames[n] for n in names if n in frames}))
    return RuleSetPair(tuple(names), False, [], [replace(curves, means=()) for curves in merged])


@dataclass(frozen=True)
class Comparer:
    """Compares rule sets, with the options of `compare`."""

    targets: Targets  # at which tests are compared
    against: int  # the opponent's target in opposed tests
    sampler: Sampler
    method: Method  # as the user gave it, since trials alone do not turn exact duels into dice
    roster: Roster | None
    sample: Callable[[Rules], Roster | None]  # finds a game's sample roster, if there is no other
    fights: Mapping[str, Any]  # options of `fight`, for every duel

    def pairs(self, rule_sets: Mapping[str, Rules]) -> list[RuleSetPair]:
        """The furthest apart first. With many rule sets, each goes beside the first."""
        compared = [self._compared(name, rules) for name, rules in rule_sets.items()]
        pairs = [
            self._pair(a, b, compared)
            for a, b in itertools.combinations(compared, 2)
            if len(compared) <= 3
            or a is compared[0]
            or not settings_apart(a.rules.resolved, b.rules.resolved)
        ]
        return sorted(pairs, key=lambda p: (-p.apart[0].size if p.apart else 0, not p.changes))

    def _compared(self, name: str, rules: Rules) -> ComparedRules:
        own = self.roster.rules if self.roster else None
        if self.roster and own and same_game(own.resolved, rules.resolved):
            # A roster can bring tables of weapons, which are no difference between the rules.
            roster = load_roster(self.roster, rules)
            return ComparedRules(name, roster.rules, self.targets, roster, self.fights)
        return ComparedRules(name, rules, self.targets, fights=self.fights)

    def _pair(
        self, a: ComparedRules, b: ComparedRules, everyone: Sequence[ComparedRules]
    ) -> RuleSetPair:
        if kin := same_game(a.rules.resolved, b.rules.resolved):
            a, b = sorted((a, b), key=lambda each: len(each.rules.house_rules()))
        pair = RuleSetPair(
            (a.name, b.name), kin, settings_apart(a.rules.resolved, b.rules.resolved)
        )
        if not pair.changes:
            return pair

        # Every game has tests. The other parts may not exist in both, which is only a remark.
        pair.curves += differences.in_tests(a, b)
        pair.curves += differences.in_contests(a, b, self.against, everyone)
        parts = {
            "Values and modifiers are": differences.in_values(a, b) if kin else (),
            "Situations are": differences.in_situations(a, b, kin),
            "Initiative is": differences.in_initiative(a, b),
            "Fights are": self._with_a_roster(pair, a, b),
        }
        for part, curves in parts.items():
            try:
                pair.curves.extend(curves)
            except RollunderError as error:
                if self.roster and self.method == "exact" and pair.fighters:
                    raise
                pair.remarks.append(f"{part} not compared: {error}")

        # Say what is the same, what was not measured, and what the differences rest on.
        pair.remarks[:0] = _sameness(pair, a, b)
        pair.remarks += _unmeasured(pair, a, b)
        for each in (a, b):
            keys = [c.key for c in pair.changes if c.key.startswith("situations.")]
            keys = keys if "situations" in pair.parts_apart and kin else []
            keys += Procedure(each.rules).keys if "initiative" in pair.parts_apart else []
            pair.assumed += _assumed(each.name, each.rules, keys)
        return pair

    def _with_a_roster(
        self, pair: RuleSetPair, a: ComparedRules, b: ComparedRules
    ) -> Iterator[Curves]:
        """The curves for the order of acting and for duels. It adds its remarks to `pair`."""
        rosters = self._rosters(pair, a, b)
        if not rosters:
            return
        yield from differences.in_order(rosters)

        # Only those who can fight under both rule sets take part.
        fighters = differences.fighters_of(rosters)
        cast = fighters[b.name]
        limits.at_most(len(cast), limits.COMBATANTS, "fighters")
        pair.fighters = cast.names
        if left := [name for name in rosters[a.name].names if name not in cast.names]:
            pair.remarks.append(f"Duels are without {listed(left)}, who cannot fight under both.")
        changed = (c.key.split(".")[1] for c in pair.changes if c.key.startswith("talents."))
        held = {name for each in fighters.values() for one in each for name in one.talents}
        if untried := [name for name in dict.fromkeys(changed) if name not in held]:
            pair.remarks.append(
                f"Nobody in these duels has {listed(untried, last='or')}. "
                "`talents` measures what a talent would add."
            )
        compiler = b.compiler(cast)
        compiler.admit(cast.characters)
        compiler.notice_duels()

        # The duels have a sampler of their own, since they take fewer trials by default.
        effort = self.sampler.effort
        if self.sampler.usual:
            effort = replace(effort, trials=trials_per_duel(len(cast)))
        sampler = Sampler(self.method, effort, self.sampler.executor)
        found = list(differences.in_duels(a, b, fighters, sampler))
        if sampler.trials_run:
            self.sampler.trials_run = max(self.sampler.trials_run or 0, sampler.trials_run)
            pair.remarks.append(
                f"Duels are simulated on the same seed, {sampler.trials_run:,} times each. "
                "A gap that noise could explain is not counted."
            )
        for each in (a, b):
            name, roster = each.name, fighters[each.name]
            compiler = each.compiler(roster)
            pair.assumed += _assumed(name, roster.rules, compiler.keys(roster.characters))
            pair.assumed += [f"{name}: {says}" for says in compiler.assumed(roster.characters)]
        yield from found

    def _rosters(self, pair: RuleSetPair, a: ComparedRules, b: ComparedRules) -> dict[str, Roster]:
        """The roster as each reads it. Empty when there is none to compare."""
        if a.roster and b.roster:
            return {a.name: a.roster, b.name: b.roster}
        if self.roster:
            if a.rules.settings.statistics.keys() != b.rules.settings.statistics.keys():
                raise RollunderError("one roster cannot serve games with different statistics.")
            return {each.name: load_roster(self.roster, each.rules) for each in (a, b)}
        if not pair.kin:
            return {}
        if all(change.key.partition(".")[0] in _OF_ROLLS for change in pair.changes):
            if a.rules.can_fight:
                pair.remarks.append("To compare fights too, give --roster.")
            return {}
        sample = self.sample(a.rules)
        if sample is None:
            raise RollunderError("they need --roster.")
        pair.remarks.append(
            "With no --roster, fights are those of the game's sample roster: "
            f"{listed(sample.names, 6)}."
        )
        return {a.name: sample, b.name: load_roster(sample, b.rules)}


def _sameness(pair: RuleSetPair, a: ComparedRules, b: ComparedRules) -> Iterator[str]:
    """A line on what does not differ. If that is everything, the headline says part of it."""
    noisy = {MEASURES[c.measure][0]: c.simulated for c in pair.curves}
    # A situation whose settings are alike has no curves.
    exact = ["tests", "opposed tests", "situations"] if pair.kin else ["tests", "opposed tests"]
    same = [part for part in dict.fromkeys([*exact, *noisy]) if part not in pair.parts_apart]
    same_outcomes = a.outcomes.shape == b.outcomes.shape and np.allclose(
        a.outcomes, b.outcomes, rtol=0, atol=1e-12
    )
    if "tests" in same and not same_outcomes:
        same.remove("tests")
        pair.alike = "differ only in the outcomes between the best and the worst."
        if pair.apart:
            yield "The outcomes between the best and the worst differ."
    elif not pair.apart:
        same, targets = same[2:], a.targets.target
        span = f"from {targets.min()} to {targets.max()}"
        pair.alike = f"have the same odds, in tests and in opposed tests, at each target {span}."
    for start, simulated in (("No difference", False), ("No clear difference", True)):
        if parts := [part for part in same if noisy.get(part, False) == simulated]:
            yield f"{start} in {listed(parts)}."


def _unmeasured(pair: RuleSetPair, a: ComparedRules, b: ComparedRules) -> Iterator[str]:
    """Remarks on the rules that differ, but whose effects no curve would show."""
    if not pair.kin:
        if lone := a.rules.settings.situations.keys() ^ b.rules.settings.situations.keys():
            yield f"Not compared: {counted(len(lone), 'situation')} that only one of them has."
        return
    unseen = _UNMEASURED if pair.apart else (*_UNMEASURED, "derived")
    if keys := [c.key for c in pair.changes if c.key.partition(".")[0] in unseen]:
        yield f"What else follows from {listed(keys, 3)} is not measured."
    elif not pair.apart and any(curves.measure == "length" for curves in pair.curves):
        plain = "" if a.fights else ", with no charge, ambush or shooting beforehand"
        yield f"Only duels are fought{plain}."


def _assumed(name: str, rules: Rules, used: Iterable[str]) -> list[str]:
    return [f"{name}: {assumption.says}" for assumption in rules.assumptions(used)]
