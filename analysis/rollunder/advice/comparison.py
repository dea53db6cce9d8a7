"""`compare`: where rule sets differ, and by how much."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from rollunder import limits, typed
from rollunder.arrays import Floats
from rollunder.errors import RollunderError
from rollunder.present.result import Result
from rollunder.questions import odds
from rollunder.questions.answers import answer, labels
from rollunder.questions.contests import A_WINS, B_WINS, TIE, contest, contest_matrix
from rollunder.questions.opposition import keys_for_contest
from rollunder.rulebook.layers import Changes
from rollunder.rulebook.rules import Rules, RulesLike, load_rules
from rollunder.rulebook.tables import Targets, keys_for_target
from rollunder.sampling.intervals import Estimate
from rollunder.sampling.plan import Plan, Sampling, planning
from rollunder.words import percent

MEASURES = {
    "success": "success",
    "best": "the best outcome",
    "worst": "the worst outcome",
    "opposed_win": "winning an opposed test",
    "opposed_loss": "losing an opposed test",
}
_SAME = 1e-12
_MOST_SQUARED = 150


def compare(
    rules: RulesLike | Iterable[RulesLike],
    *more: RulesLike,
    targets: typed.Values = "1..120",
    against: int | str = 50,
    set: Changes = None,
    **options: Unpack[Sampling],
) -> Result:
    """Rule sets side by side at each target. Opposed odds are against the target `against`.

    `set` changes every rule set. With only one, that one is compared with its changed self.
    """
    given = [*(rules if isinstance(rules, list | tuple) else [rules]), *more]
    limits.at_most(len(given), 20, "rule sets to compare")
    games = [load_rules(each, set) for each in given]
    if len(games) == 1 and set:
        games = [
            load_rules(given[0]),
            load_rules(given[0]).changed(set, f"{games[0].name} (house)"),
        ]
    if len(games) < 2:
        raise RollunderError("Name at least two rule sets to compare, or one and a --set change.")
    names = [game.name for game in games]
    names = [
        name if names.index(name) == n else f"{name} ({n + 1})" for n, name in enumerate(names)
    ]
    needed, rival = (
        Targets.plain(typed.values(targets, "target")),
        typed.whole(against, "opposing target"),
    )
    with planning(options) as plan:
        estimate = Estimate.stacked([_measured(game, needed, rival, plan) for game in games])
    which, target, measure = np.indices(estimate.p.shape).reshape(3, -1)
    columns = {
        "rules": labels(names, which),
        "target": needed.target[target],
        "measure": labels(MEASURES, measure),
    }
    portraits = [
        _Portrait.of(name, game, needed, rival) for name, game in zip(names, games, strict=True)
    ]
    pairs = itertools.combinations(portraits, 2) if len(games) <= 3 else _against_first(portraits)
    assumptions = [
        f"{name}: {assumption.says}"
        for name, game in zip(names, games, strict=True)
        for assumption in game.assumptions(
            [*keys_for_target(game, tested_as=None), "test.outcomes", *keys_for_contest(game)]
        )
    ]
    result = answer(
        "compare",
        games[0],
        plan,
        columns | estimate.columns(),
        (),
        notes=[note for one, other in pairs for note in one.beside(other, needed)],
        names=", ".join(names),
        titles=", ".join(names),
        assumptions=assumptions,
        against=rival,
        asked={"targets": needed.target.tolist(), "against": rival},
        games=games,
    )
    return replace(result, inputs=tuple(path for game in games for path in game.files))


def _measured(rules: Rules, targets: Targets, rival: int, plan: Plan | None) -> Estimate:
    count = len(rules.settings.test.outcomes)
    passes = odds.chances(rules, targets, odds.failed, 2, plan=plan)
    levels = odds.chances(rules, targets, lambda table: table.level, count, plan=plan)
    contests = contest(rules, targets, Targets.plain(np.full(len(targets), rival)), plan=plan)
    stacked = Estimate.stacked(
        [passes[:, 0], levels[:, -1], levels[:, 0], contests[:, A_WINS], contests[:, B_WINS]]
    )
    return Estimate(stacked.p.T, stacked.low.T, stacked.high.T)


@dataclass(frozen=True)
class _Portrait:
    """A rule set's exact odds. Differences are judged on these, never on sampling noise."""

    name: str
    measures: Floats
    outcomes: Floats
    contests: Floats
    rivals: Targets

    @staticmethod
    def of(name: str, rules: Rules, targets: Targets, rival: int) -> "_Portrait":
        rivals = targets[:: -(-len(targets) // _MOST_SQUARED)]
        measures = _measured(rules, targets, rival, None).p
        return _Portrait(
            name,
            measures,
            odds.outcome_chances(rules, targets),
            contest_matrix(rules, rivals),
            rivals,
        )

    def same_as(self, other: "_Portrait") -> bool:
        pairs = [
            (getattr(self, part), getattr(other, part))
            for part in ("measures", "outcomes", "contests")
        ]
        return all(a.shape == b.shape and np.abs(a - b).max() < _SAME for a, b in pairs)

    def beside(self, other: "_Portrait", targets: Targets) -> list[str]:
        both = f"{self.name} and {other.name}"
        if self.same_as(other):
            return [f"{both} have the same odds, in tests and in opposed tests, at every target."]
        found: list[tuple[float, str]] = []

        def note(mine: Floats, theirs: Floats, what: str, where: list[str]) -> None:
            gaps = np.abs(mine - theirs).round(12)
            n = int(gaps.argmax())
            told = f"{percent(mine.flat[n])} against {percent(theirs.flat[n])}"
            if gaps.flat[n]:
                found.append(
                    (
                        gaps.flat[n],
                        f"{what}, by {100 * gaps.flat[n]:.1f} points at {where[n]} ({told})",
                    )
                )

        singles = [f"target {target}" for target in targets.target]
        for n, what in enumerate(list(MEASURES.values())[:3]):
            note(self.measures[:, n], other.measures[:, n], what, singles)
        tests_alike = not found
        pairs = [f"{a} v {b}" for a in self.rivals.target for b in self.rivals.target]
        for outcome, what in ((A_WINS, "winning"), (B_WINS, "losing"), (TIE, "tying")):
            if not any("opposed" in text for _, text in found):
                note(
                    self.contests[..., outcome],
                    other.contests[..., outcome],
                    f"{what} an opposed test",
                    pairs,
                )
        if not found:
            return [
                f"{both} differ only in the outcomes between the best and the worst, or in "
                "opposed tests far from these targets."
            ]
        texts = [text for _, text in sorted(found, reverse=True)]
        notes = [f"{both} differ most in {texts[0]}."]
        notes += [f"They also differ in {'; in '.join(texts[1:])}."] * (len(texts) > 1)
        return [
            " ".join(
                notes + ["Success and the best and worst outcomes do not differ."] * tests_alike
            )
        ]


def _against_first(portraits: list[_Portrait]) -> list[tuple[_Portrait, _Portrait]]:
    """With many rule sets: each beside the first, and any others that are alike."""
    alike = [(a, b) for a, b in itertools.combinations(portraits[1:], 2) if a.same_as(b)]
    return [(portraits[0], other) for other in portraits[1:]] + alike
