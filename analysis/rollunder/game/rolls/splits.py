"""The ways to split a test's chance into rows: by outcome, pass or fail, margin or roll."""

import numpy as np
import pandas as pd

from rollunder.arrays import Floats, Ints
from rollunder.game.rolls import odds
from rollunder.game.rolls.attempt import Attempt
from rollunder.game.rolls.tables import (
    FACES,
    RollTable,
    Targets,
    outcome_names,
    roll_table,
    rolls_of,
)
from rollunder.game.rules.rules import Rules
from rollunder.montecarlo.intervals import Estimate
from rollunder.montecarlo.sampler import Sampler

# For each row of the result: the test that it belongs to, its own columns, and its chance.
Rows = tuple[Ints, dict[str, object], Estimate]


def _every(targets: Targets, each: int) -> tuple[Ints, Ints]:
    """With `each` rows to a test: every row's test, and its number within that test."""
    return np.divmod(np.arange(len(targets) * each), each)


def _by_outcome(rules: Rules, targets: Targets, attempt: Attempt, sampler: Sampler) -> Rows:
    names = outcome_names(rules)

    possible = np.zeros((len(names), 2), bool)  # [outcome, failed]: whether any face gives it

    def kind_of(table: RollTable) -> Ints:
        # A kind is a flat index into `possible`.
        kinds: Ints = 2 * (len(names) - 1 - table.level) + odds.failed(table)
        possible.ravel()[kinds] = True
        return kinds

    estimate = odds.chances(rules, targets, kind_of, possible.size, attempt.changes, sampler)
    # An outcome that cannot happen here still gets its row, as the pass or fail that it usually is.
    for outcome in np.flatnonzero(~possible.any(axis=1)):
        possible[outcome, int(outcome >= len(names) - _failing_outcomes(rules))] = True
    kinds = np.flatnonzero(possible)
    tests, picks = _every(targets, len(kinds))
    outcomes = pd.Index(names).take(kinds[picks] // 2).array
    return tests, {"outcome": outcomes, "passed": kinds[picks] % 2 == 0}, estimate[:, kinds]


def _failing_outcomes(rules: Rules) -> int:
    """How many of the worst outcomes are fails, to judge by three ordinary targets."""
    table = roll_table(rules, Targets.plain([25, 50, 75]))
    return int(table.level[~table.passed].max(initial=-1)) + 1


def _by_passed(rules: Rules, targets: Targets, attempt: Attempt, sampler: Sampler) -> Rows:
    tests, picks = _every(targets, 2)
    estimate = odds.chances(rules, targets, odds.failed, 2, attempt.changes, sampler)
    return tests, {"passed": picks == 0}, estimate


def _margin_places(table: RollTable) -> Ints:
    """[test, face]: its rank among its test's results, with fails first and then by margin."""
    return table.ranks(table.passed.astype(int), table.margin)


def _by_margin(rules: Rules, targets: Targets, attempt: Attempt, sampler: Sampler) -> Rows:
    estimate = odds.chances(rules, targets, _margin_places, FACES, attempt.changes, sampler)
    table = roll_table(rules, targets)
    cells = _margin_places(table) + FACES * np.arange(len(targets))[:, None]
    kept, first = np.unique(cells, return_index=True)
    tests, places = np.divmod(kept, FACES)
    passed, margin = table.passed.ravel()[first], table.margin.ravel()[first]
    return tests, {"passed": passed, "margin": margin}, estimate[tests, places]


def _faces(table: RollTable) -> Ints:
    return table.broadcast(np.arange(FACES))


def _by_roll(rules: Rules, targets: Targets, attempt: Attempt, sampler: Sampler) -> Rows:
    if targets.no_roll:
        return np.arange(len(targets)), {"roll": None}, Estimate.exact(np.ones(len(targets)))
    tests, faces = _every(targets, FACES)
    estimate = odds.chances(rules, targets, _faces, FACES, attempt.changes, sampler)
    return tests, {"roll": rolls_of(rules)[faces]}, estimate


SPLITS = {"outcome": _by_outcome, "passed": _by_passed, "margin": _by_margin, "roll": _by_roll}


def flat_modifiers(rules: Rules, attempt: Attempt, values: Ints, modifiers: Ints) -> Floats:
    """The plain modifier that passes most nearly as often as the attempt's changed roll does.

    `values`, `modifiers` and the result are each [test]. It is NaN where no modifier comes near.
    """
    tried = np.array(sorted(range(-200, 201), key=abs))  # so that the smallest wins a tie
    found = []
    for start in range(0, len(values), 1000):
        value, modifier = values[start : start + 1000], modifiers[start : start + 1000]
        wanted = odds.pass_chances(rules, attempt.targets(rules, value, modifier), attempt.changes)
        flat = attempt.targets(rules, value.repeat(len(tried)), (modifier[:, None] + tried).ravel())
        reached = odds.pass_chances(rules, flat).reshape(len(value), -1)
        nearest = tried[np.abs(reached - wanted[:, None]).round(12).argmin(axis=1)]
        beyond = (wanted > reached.max(axis=1) + 0.005) | (wanted < reached.min(axis=1) - 0.005)
        found.append(np.where(beyond, np.nan, nearest))
    return np.concatenate(found)
