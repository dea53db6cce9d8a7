"""The chance of each kind of result on one test, for many targets at once."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.random import Generator

from rollunder.arrays import Floats, Ints, by_kind, dense_ranks
from rollunder.game.rolls.changes import RollChanges, Roller, face_weights
from rollunder.game.rolls.tables import FACES, RollTable, Targets, roll_table, telling_names
from rollunder.game.rules.rules import Rules
from rollunder.montecarlo import draws
from rollunder.montecarlo.blocks import Job
from rollunder.montecarlo.intervals import Estimate, wilson
from rollunder.montecarlo.sampler import Sampler

PLAIN = RollChanges()
PLAIN_BLOCK = 2**25
_ROWS_AT_ONCE = 4096


def distinct(rules: Rules, targets: Targets) -> tuple[Targets, Ints]:
    """Drop repeats: return the tests that the rules can tell apart, and `which`.

    `which[n]` is the index of `targets[n]` among those tests.
    """
    telling = telling_names(rules, rules.settings.opposed.rank)
    which = dense_ranks([getattr(targets, name) for name in telling])
    examples = np.empty(which.max() + 1, np.intp)
    examples[which] = np.arange(len(which))
    return targets[examples], which


def _tables(rules: Rules, targets: Targets) -> Iterator[RollTable]:
    for start in range(0, len(targets), _ROWS_AT_ONCE):
        yield roll_table(rules, targets[start : start + _ROWS_AT_ONCE])


def chances(
    rules: Rules,
    targets: Targets,
    kind_of: Callable[[RollTable], Ints],
    kinds: int,
    changes: RollChanges = PLAIN,
    sampler: Sampler | None = None,
) -> Estimate:
    """The chances, as [target, kind]. They are exact unless `sampler` simulates.

    `kind_of` sorts a table's cells, [test, face], into kinds numbered from 0.
    """
    tests, which = distinct(rules, targets)
    tables = _tables(rules, tests)
    if sampler is None or sampler.exact():
        parts = [by_kind(kind_of(t), face_weights(rules, t, changes), kinds) for t in tables]
        return Estimate.exact(np.concatenate(parts)[which] / FACES)
    if changes:
        jobs = (
            Job(partial(_count_kinds, roller, row, kinds), changes.block)
            for t in tables
            for roller, row in zip(Roller.for_rows(rules, t, changes), kind_of(t), strict=True)
        )
        tallies = sampler.simulate(jobs, len(tests))
        return Estimate.stacked([tally.estimate for tally in tallies])[which]
    rows = np.concatenate([kind_of(table).astype(np.uint8) for table in tables])
    return sampler.simulate([_shared_rolls(rows, kinds)])[0].estimate[which]


def pass_chances(rules: Rules, targets: Targets, changes: RollChanges = PLAIN) -> Floats:
    """The exact chance to pass, as [target]."""
    return chances(rules, targets, failed, 2, changes).p[:, 0]


def outcome_chances(rules: Rules, targets: Targets) -> Floats:
    """The exact chances, as [target, outcome], with the outcomes from best to worst."""
    count = len(rules.settings.test.outcomes)
    return chances(rules, targets, lambda table: count - 1 - table.level, count).p


def failed(table: RollTable) -> Ints:
    """A `kind_of` for `chances`: 0 for a pass, and 1 for a fail."""
    return 1 - table.passed


def _shared_rolls(rows: Ints, kinds: int) -> Job:
    """A job in which one set of rolls serves every test, given `rows` of kinds as [test, face].

    Faces that no test tells apart are counted together, as one class.
    """
    classes: dict[bytes, list[int]] = {}
    for face in range(FACES):
        classes.setdefault(rows[:, face].tobytes(), []).append(face)
    sizes = np.array([len(faces) for faces in classes.values()])
    examples = rows[:, [faces[0] for faces in classes.values()]]
    return Job(
        partial(draws.count_classes, sizes=sizes),
        PLAIN_BLOCK,
        lambda counts, trials: wilson(by_kind(examples, counts, kinds), trials),
    )


def _count_kinds(roller: Roller, row: Ints, kinds: int, rng: Generator, trials: int) -> Floats:
    """Make one test `trials` times, and count each kind. `row` is [face]: its kind."""
    faces = np.bincount(roller(rng, trials), minlength=FACES)
    return by_kind(row[None], faces.astype(float), kinds).ravel()
