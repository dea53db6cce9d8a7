"""The rule checker: what designers miss in their own tests and opposed tests."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rollunder.arrays import Floats, Ints
from rollunder.game.rolls import odds
from rollunder.game.rolls.opposed import A_WINS, B_WINS, contest_matrix
from rollunder.game.rolls.tables import Targets, outcome_names, targets_for
from rollunder.game.roster.derived import Profiles
from rollunder.game.rules.rules import Rules
from rollunder.words import listed, percent, runs, spaced, spans

SKILLS = np.arange(1, 131)
_ROUNDING_ERROR = 1e-12
# A point is a jump when it is worth this many ordinary points, and this much chance.
_MANY, _NOTICEABLE = 3, 0.045


@dataclass(frozen=True)
class Flaw:
    kind: str  # worse, jump, never, dead or bias
    text: str
    used: tuple[str, ...]  # the keys of the settings behind it


def check_rules(rules: Rules) -> list[Flaw]:
    """Go through skills 1 to 130. A rule that breaks anywhere near them is refused."""
    _try_everything(rules)
    check = _Check(rules)
    return [*check.worse(), *check.jumps(), *check.never(), *check.dead(), *check.bias()]


def _try_everything(rules: Rules) -> None:
    """Work out every formula, so that one that fails is refused now."""
    values = np.arange(-20, 151)
    odds.pass_chances(rules, targets_for(rules, values))
    for situation in rules.settings.situations:
        targets_for(rules, values, 0, [situation])
    if rules.settings.statistics:
        Profiles.ordinary(rules)


class _Check:
    """Exact odds at each of SKILLS, and a method for each kind of flaw."""

    def __init__(self, rules: Rules) -> None:
        self.rules, self.names = rules, [spaced(name) for name in outcome_names(rules)]
        targets = targets_for(rules, SKILLS, tested_as="skill")
        self.passes = odds.pass_chances(rules, targets)  # [skill]
        self.outcomes = odds.outcome_chances(rules, targets)  # [skill, outcome], the best first
        contests = contest_matrix(rules, targets)
        self.wins, self.losses = contests[..., A_WINS], contests[..., B_WINS]
        self.edge = self.wins - self.losses  # [A's skill, B's skill]

    def worse(self) -> Iterator[Flaw]:
        """Where the odds are not monotonic: one more point makes them worse."""
        curves = {"A higher skill passes less often": self.passes}
        as_statistics = targets_for(self.rules, SKILLS, tested_as="statistic")
        statistics = odds.pass_chances(self.rules, as_statistics)
        if not (np.diff(self.passes) < -_ROUNDING_ERROR).any():
            curves["A higher statistic passes less often"] = statistics
        for name, curve in zip(self.names[:-1], self.outcomes.cumsum(axis=1).T, strict=False):
            if np.abs(curve - self.passes).max() > _ROUNDING_ERROR:
                curves[f'A higher skill does worse, getting "{name}" or better less often,'] = curve
        for what, curve in curves.items():
            if (drops := np.flatnonzero(np.diff(curve) < -_ROUNDING_ERROR)).size:
                n = drops[np.diff(curve)[drops].round(12).argmin()]
                higher, lower = (f"{percent(curve[m])} at {SKILLS[m]}" for m in (n + 1, n))
                text = f"{what} at {spans(SKILLS[drops + 1])}: {higher}, against {lower}."
                yield Flaw("worse", text, ("test.passes", "test.outcomes"))

        # In opposed tests, against any opponent.
        steps = np.diff(self.edge, axis=0)
        if (drops := np.flatnonzero(steps.min(axis=1) < -_ROUNDING_ERROR)).size:
            n, foe = np.unravel_index(steps.round(12).argmin(), steps.shape)
            told = [
                f"{SKILLS[m]} wins {percent(self.wins[m, foe], 2)} and loses "
                f"{percent(self.losses[m, foe], 2)}"
                for m in (n + 1, n)
            ]
            text = f"A higher skill can do worse in an opposed test, at {spans(SKILLS[drops + 1])}"
            text += f": against {SKILLS[foe]}, {told[0]}, while {told[1]}."
            yield Flaw("worse", text, ("opposed",))

    def jumps(self) -> Iterator[Flaw]:
        """Where one point is worth many."""
        steps = np.diff(self.passes)
        usual = max((self.passes[:100].max() - self.passes[:100].min()) / 99, _ROUNDING_ERROR)
        if (found := _standing_out(steps, usual)).size:
            n = _nearest_middle(found)
            higher, lower = (f"{SKILLS[m]} passes {percent(self.passes[m])}" for m in (n + 1, n))
            where = spans(SKILLS[found + 1])
            text = f"One point is worth many at {where}: {higher} of tests and {lower}."
            yield Flaw("jump", text, ("test.passes",))

        # In opposed tests, the first point of a lead is set beside the next twenty.
        leads = [np.diagonal(self.edge[:100, :100], -lead).mean() for lead in (1, 21)]
        usual = max((leads[1] - leads[0]) / 20, 0.005)
        steps = np.diagonal(self.edge, -1) - np.diagonal(self.edge)[:-1]
        if (found := _standing_out(steps, usual)).size:
            n = _nearest_middle(found)
            wins, losses = percent(self.wins[n + 1, n]), percent(self.losses[n + 1, n])
            text = "In an opposed test a lead of one point counts for a lot, "
            text += f"at {spans(SKILLS[found + 1])}: "
            text += f"{SKILLS[n + 1]} beats {SKILLS[n]} in {wins} of contests, and loses {losses}."
            yield Flaw("jump", text, ("opposed",))

    def never(self) -> Iterator[Flaw]:
        """Outcomes that no roll gives, in any situation."""
        anywhere = odds.outcome_chances(self.rules, Targets.plain(np.arange(-20, 301))).any(axis=0)
        seen = np.asarray(anywhere | self.outcomes.any(axis=0))
        for situation in () if seen.all() else self.rules.settings.situations:
            targets = targets_for(self.rules, SKILLS[9::20], 0, [situation])
            seen |= odds.outcome_chances(self.rules, targets).any(axis=0)
        if unseen := [f'"{name}"' for name in np.array(outcome_names(self.rules))[~seen]]:
            which = f"{'outcome' if len(unseen) == 1 else 'outcomes'} {listed(unseen)}"
            text = f"The {which} can never happen, at any target from -20 to 300."
            yield Flaw("never", text, ("test.outcomes",))

    def dead(self) -> Iterator[Flaw]:
        """Stretches of two or more points of skill that buy nothing."""
        flat = np.abs(np.diff(self.passes)) < _ROUNDING_ERROR
        stretches = [(low, high) for low, high in runs(SKILLS[1:][flat]) if high > low]
        if not stretches:
            return
        points = np.concatenate([np.arange(low, high + 1) for low, high in stretches])
        rows = points - SKILLS[0]
        others = {"change the outcomes": self.outcomes, "count in an opposed test": self.edge}
        counts = [
            what for what, p in others.items() if abs(p[rows] - p[rows - 1]).max() > _ROUNDING_ERROR
        ]
        where = spans(points).replace(f"to {SKILLS[-1]}", "upwards")
        rest = f", though some still {listed(counts)}" if counts else ", nor in an opposed one"
        text = f"Points of skill at {where} buy nothing in the chance to pass a test{rest}."
        yield Flaw("dead", text, ("test.passes", "opposed.rank"))

    def bias(self) -> Iterator[Flaw]:
        """Opposed tests that favour one side between equals."""
        equal = np.diagonal(self.edge)
        if np.abs(equal).max() > _ROUNDING_ERROR:
            n = _nearest_middle(np.flatnonzero(np.abs(equal) > _ROUNDING_ERROR) - 1) + 1
            wins, losses = percent(self.wins[n, n], 2), percent(self.losses[n, n], 2)
            told = f"at {SKILLS[n]} against {SKILLS[n]}, A wins {wins} and B {losses}"
            side = "A" if equal[n] > 0 else "B"
            text = f"Opposed tests favour side {side} between equals: {told}."
            yield Flaw("bias", text, ("opposed",))


def _standing_out(steps: Floats, usual: float) -> Ints:
    """The places of the steps that are far larger than a `usual` one."""
    large = (steps >= _MANY * usual) & (steps >= _NOTICEABLE)
    # When nearly every point is a jump, name those that are jumps even among these.
    larger = large & (steps >= 2 * np.minimum(np.roll(steps, 1), np.roll(steps, -1)))
    larger[[0, -1]] = False
    common = large[:99].mean() > 0.5 and larger[:99].any()
    return np.flatnonzero(larger if common else large)


def _nearest_middle(steps: Ints) -> int:
    """Of some steps up the skills, the one that ends nearest 50."""
    return int(steps[np.abs(SKILLS[steps + 1] - 50).argmin()])
