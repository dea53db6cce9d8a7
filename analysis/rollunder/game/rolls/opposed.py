"""Opposed tests between many pairs of targets: the exact form and the simulator."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator

from rollunder.arrays import Flags, Floats, Ints, by_kind
from rollunder.errors import RollunderError
from rollunder.game.formulas.formula import ranked
from rollunder.game.rolls.changes import RollChanges, Roller, face_weights
from rollunder.game.rolls.odds import PLAIN, PLAIN_BLOCK, distinct
from rollunder.game.rolls.tables import FACES, RollTable, Targets, roll_table
from rollunder.game.rules.rules import Rules
from rollunder.game.rules.schema import OpposedRules
from rollunder.montecarlo import draws
from rollunder.montecarlo.blocks import Job
from rollunder.montecarlo.intervals import Estimate, wilson
from rollunder.montecarlo.sampler import Sampler

OUTCOMES = ("a_wins", "b_wins", "tie", "neither")
# Indices into OUTCOMES, and then AGAIN for two rolls that the rules say to make again.
A_WINS, B_WINS, TIE, NEITHER, AGAIN = range(5)
# The most different tests on a side of one batch, which bounds its memory.
_BATCH = 128


@dataclass(frozen=True)
class _Side:
    """One side's distinct tests within a batch."""

    table: RollTable
    ranks: Ints  # [test, face]; the higher of the two sides' wins
    tests: Ints  # [pair]: the test that it uses
    changes: RollChanges


@dataclass(frozen=True)
class _Batch:
    """Some of the pairs, with both sides' faces ranked on one scale."""

    pairs: Ints  # their rows in the whole answer
    a: _Side
    b: _Side


def contest(
    rules: Rules,
    a: Targets,
    b: Targets,
    changes: tuple[RollChanges, RollChanges] = (PLAIN, PLAIN),
    sampler: Sampler | None = None,
) -> Estimate:
    """Oppose each `a[n]` to `b[n]`, and return the chances as [pair, outcome], as in OUTCOMES.

    `changes` are A's and B's. The chances are exact unless `sampler` simulates.
    """
    a, b = _adjusted(rules, a, b)
    estimates = np.empty((3, len(a), len(OUTCOMES)))  # [p, low or high; pair; outcome]
    for number, batch in enumerate(_batches(rules, a, b, changes, np.arange(len(a)))):
        exact, decided = _exact(rules, batch)
        if not decided.all():
            pair = batch.pairs[decided.argmin()]
            example = f"{a.value[pair]} against {b.value[pair]}"
            raise _endless(rules, f"can never end, for example at {example}")
        if sampler is None or sampler.exact():
            estimates[:, batch.pairs] = exact
            continue
        if any(changes) and decided.min() < 0.001:
            raise _endless(rules, "ends too seldom to simulate. Use --method exact")
        estimate = _simulated(rules, batch, sampler, number)
        estimates[:, batch.pairs] = estimate.p, estimate.low, estimate.high
    return Estimate(*estimates)


def _adjusted(rules: Rules, a: Targets, b: Targets) -> tuple[Targets, Targets]:
    """Each pair's targets, after any rule by which one side's bears on the other's."""
    if not (adjust := rules.settings.opposed.target):
        return a, b
    scopes = ({"target": x.target, "other": y.target} for x, y in ((a, b), (b, a)))
    for_a, for_b = (np.broadcast_to(adjust.whole(scope), len(a)) for scope in scopes)
    return a.moved_to(for_a), b.moved_to(for_b)


class Contests:
    """Opposed tests between each `a[n]` and `b[n]`, for a caller that rolls them trial by trial."""

    def __init__(self, rules: Rules, a: Targets, b: Targets) -> None:
        self.settings = rules.settings.opposed
        self.tables = [roll_table(rules, side) for side in _adjusted(rules, a, b)]
        parts = [(table.scope, table.passed.shape) for table in self.tables]
        self.ranks = np.split(ranked(self.settings.rank, parts), 2)

    def outcomes(self, pairs: Ints, faces: tuple[Ints, Ints], rng: Generator) -> Ints:
        """[trial]: A_WINS, B_WINS, TIE, NEITHER or AGAIN, for these faces of A's die and B's."""
        mine, theirs = (ranks[pairs, own] for ranks, own in zip(self.ranks, faces, strict=True))
        a, b = (table.passed[pairs, own] for table, own in zip(self.tables, faces, strict=True))
        found = _decided(self.settings, mine, theirs, ~a & ~b)
        if self.settings.tie == "coin":
            found = np.where(found == TIE, draws.faces(rng, 2, len(pairs)), found)
        return found


def contest_matrix(rules: Rules, targets: Targets) -> Floats:
    """The exact chances for every pair of `targets`: by A, by B, and by outcome."""
    a, b = np.divmod(np.arange(len(targets) ** 2), len(targets))
    return contest(rules, targets[a], targets[b]).p.reshape(len(targets), len(targets), -1)


def _endless(rules: Rules, fault: str) -> RollunderError:
    settings = rules.settings.opposed
    keys = [f"opposed.{key}" for key in ("both_fail", "tie") if getattr(settings, key) == "reroll"]
    return RollunderError(f"{rules.source_of(keys[-1])}, {' and '.join(keys)}: the reroll {fault}.")


def _batches(
    rules: Rules, a: Targets, b: Targets, changes: tuple[RollChanges, RollChanges], pairs: Ints
) -> Iterator[_Batch]:
    """Halve `pairs`, which are indices into `a` and `b`, until each batch is small enough."""
    tests_a, which_a = distinct(rules, a[pairs])
    tests_b, which_b = distinct(rules, b[pairs])
    if max(len(tests_a), len(tests_b)) > _BATCH:
        which = which_a if len(tests_a) > len(tests_b) else which_b
        lower = which <= which.max() // 2
        for half in (lower, ~lower):
            yield from _batches(rules, a, b, changes, pairs[half])
        return
    tables = roll_table(rules, tests_a), roll_table(rules, tests_b)
    ranks = ranked(rules.settings.opposed.rank, [(t.scope, t.passed.shape) for t in tables])
    side_a = _Side(tables[0], ranks[: len(tests_a)], which_a, changes[0])
    side_b = _Side(tables[1], ranks[len(tests_a) :], which_b, changes[1])
    yield _Batch(pairs, side_a, side_b)


def _exact(rules: Rules, batch: _Batch) -> tuple[Floats, Floats]:
    """Return the chances as [pair, outcome], and as [pair] the chance of needing no reroll."""
    settings, a, b = rules.settings.opposed, batch.a, batch.b
    count = int(max(a.ranks.max(), b.ranks.max())) + 1
    halves = []  # each [test, rank]: its weight among the passes, or among the fails
    for side in (a, b):
        weights, passed = face_weights(rules, side.table, side.changes), side.table.passed
        halves += [by_kind(side.ranks, weights * part, count) for part in (passed, ~passed)]
    pass_a, fail_a, pass_b, fail_b = halves

    # A's pass meets any roll of B's. A's fail meets only B's passes, unless fails are compared.
    against_fail = pass_b + fail_b if settings.both_fail == "compare" else pass_b
    # These three are [B's test, A passed or failed, rank]: B's weight at, under and over that rank.
    theirs = np.stack([pass_b + fail_b, against_fail], axis=1)
    lower = theirs.cumsum(axis=2) - theirs
    higher = theirs[..., ::-1].cumsum(axis=2)[..., ::-1] - theirs
    mine = np.hstack([pass_a, fail_a])
    # The weight of each of OUTCOMES in turn, as [A's test, B's test].
    ways = [mine @ part.reshape(len(part), -1).T for part in (lower, higher, theirs)]
    both_fail = np.outer(fail_a.sum(axis=1), fail_b.sum(axis=1))
    ways.append(both_fail if settings.both_fail == "neither" else np.zeros_like(both_fail))
    if settings.tie != "tie":
        shares = {"a": (1, 0), "b": (0, 1), "coin": (0.5, 0.5), "reroll": (0, 0)}[settings.tie]
        for winner, share in zip((A_WINS, B_WINS), shares, strict=True):
            ways[winner] += share * ways[TIE]
        ways[TIE][:] = 0

    # Rerolls are in no outcome. Rolling until it is decided is conditioning on its being decided.
    table = np.stack(ways, axis=-1)  # [A's test, B's test, outcome]
    decided = table.sum(axis=-1)
    table /= np.where(decided > 0, decided, 1)[..., None]
    cells = a.tests * table.shape[1] + b.tests
    return table.reshape(-1, len(OUTCOMES)).take(cells, axis=0), decided.take(cells) / FACES**2


def _verdicts(rules: Rules, batch: _Batch, tests_a: Ints | int, test_b: int) -> Ints:
    """The outcome for each face of A's die (rows) and of B's (columns)."""
    mine, theirs = batch.a.ranks[tests_a][..., None], batch.b.ranks[test_b]
    both_fail = ~batch.a.table.passed[tests_a][..., None] & ~batch.b.table.passed[test_b]
    return _decided(rules.settings.opposed, mine, theirs, both_fail)


def _decided(settings: OpposedRules, mine: Ints, theirs: Ints, both_fail: Flags) -> Ints:
    """The outcome of A's ranks against B's, before any coin is tossed."""
    on_a_tie = {"a": A_WINS, "b": B_WINS, "reroll": AGAIN}.get(settings.tie, TIE)
    # A_WINS is 0 and B_WINS is 1, so the first comparison gives both.
    verdicts: Ints = (mine < theirs) + (mine == theirs) * np.uint8(on_a_tie)
    if settings.both_fail != "compare":
        verdicts[both_fail] = NEITHER if settings.both_fail == "neither" else AGAIN
    return verdicts


def _simulated(rules: Rules, batch: _Batch, sampler: Sampler, stream: int) -> Estimate:
    """Roll a batch's contests, and return [pair, outcome]. `stream` gives it dice of its own."""
    settings, a, b = rules.settings.opposed, batch.a, batch.b
    cells, which = np.unique(a.tests * _BATCH + b.tests, return_inverse=True)
    tests_a, tests_b = np.divmod(cells, _BATCH)
    coin, changed = settings.tie == "coin", bool(a.changes or b.changes)
    if len(cells) > 1 and not (coin or changed or "reroll" in (settings.tie, settings.both_fail)):
        # Two plain faces decide every pair, so one set of rolls can serve them all.
        count = partial(draws.count_classes, sizes=np.ones(FACES**2, int))
        job = Job(count, PLAIN_BLOCK, partial(_read_shared, rules, batch, tests_a, tests_b))
        return sampler.simulate([job], stream=stream)[0].estimate[which]
    rollers_a, rollers_b = (Roller.for_rows(rules, side.table, side.changes) for side in (a, b))

    def jobs() -> Iterator[Job]:
        for test_a, test_b in zip(tests_a, tests_b, strict=True):
            verdicts = _verdicts(rules, batch, test_a, test_b).ravel()
            if changed:
                roll = partial(_roll_changed, rollers_a[test_a], rollers_b[test_b], verdicts, coin)
                yield Job(roll, min(a.changes.block, b.changes.block))
            else:
                sizes = np.bincount(verdicts, minlength=AGAIN)[:AGAIN]
                yield Job(partial(_roll_plain, sizes, coin), PLAIN_BLOCK)

    tallies = sampler.simulate(jobs(), len(cells), stream)
    return Estimate.stacked([tally.estimate for tally in tallies])[which]


def _read_shared(
    rules: Rules, batch: _Batch, tests_a: Ints, tests_b: Ints, pairs: Ints, trials: int
) -> Estimate:
    """Read one set of rolls under every pair. `pairs` counts each two faces that came up."""
    counts = np.empty((len(tests_a), len(OUTCOMES)))
    for test_b in np.unique(tests_b):
        rows = tests_b == test_b
        verdicts = _verdicts(rules, batch, tests_a[rows], test_b).reshape(-1, FACES**2)
        counts[rows] = by_kind(verdicts, pairs.astype(float), len(OUTCOMES))
    return wilson(counts, trials)


def _roll_plain(sizes: Ints, coin: bool, rng: Generator, trials: int) -> Ints:
    """Count the outcomes of plain rolls. `sizes` is [outcome]: how many pairs of faces give it."""
    # Two faces that call for a reroll are in no class, so only deciding rolls are drawn.
    counts = draws.count_classes(rng, trials, sizes)
    return _tossed(counts, rng) if coin else counts


def _roll_changed(
    a: Roller, b: Roller, verdicts: Ints, coin: bool, rng: Generator, trials: int
) -> Ints:
    """Count the outcomes of changed rolls. `verdicts` is flat: [A's face * FACES + B's face]."""
    counts, left = np.zeros(len(OUTCOMES), np.int64), trials
    while left:
        rolled = verdicts.take(a(rng, left).astype(np.uint16) * FACES + b(rng, left))
        counts += np.bincount(rolled, minlength=AGAIN)[:AGAIN]
        left = trials - int(counts.sum())
    return _tossed(counts, rng) if coin else counts


def _tossed(counts: Ints, rng: Generator) -> Ints:
    """Settle each tie in `counts` by the toss of a coin."""
    counts[[A_WINS, B_WINS]] += draws.count_classes(rng, int(counts[TIE]), np.array([1, 1]))
    counts[TIE] = 0
    return counts


def keys_for_contest(rules: Rules) -> list[str]:
    """The settings that decide an opposed test, for listing its assumptions."""
    read = {name for rule in rules.settings.opposed.rank for name in rule.names}
    behind = {"margin": "test.margin", "level": "test.outcomes"}
    return ["opposed", *(key for name, key in behind.items() if name in read)]
