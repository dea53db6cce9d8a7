"""Rolls one member's test in many trials, each at the value and the modifier that it has there."""

from collections.abc import Iterable

import numpy as np
from numpy.random import Generator

from rollunder.arrays import Flags, Ints, distinct_rows
from rollunder.errors import RollunderError
from rollunder.game.adventure.model import PartyTest
from rollunder.game.rolls.changes import Roller, may_be_rerolled
from rollunder.game.rolls.opposed import A_WINS, AGAIN, Contests
from rollunder.game.rolls.tables import FACES, Targets, roll_table
from rollunder.game.rules.rules import Rules
from rollunder.montecarlo import draws

_MOST_CONTESTS = 1_000  # for one test, where the rules say to roll a tie again


class Rolls:
    """One test in some trials. `results` has the roll's names, each as [trial]."""

    def __init__(
        self, rules: Rules, test: PartyTest, given: dict[str, Ints], names: Iterable[str]
    ) -> None:
        """`given` is from the test's program. Only these `names` of the roll are read."""
        self.rules, self.stopped = rules, given["stopped"] > 0
        # The table has a row for each different test, and a column for each face.
        tests = np.stack([given["value"], given["modifier"]], axis=1)
        different, self.rows = distinct_rows(tests)
        targets = test.attempt.targets(rules, *different.T)
        self.contests = None
        if test.against:
            self.contests = Contests(rules, targets, test.against[np.zeros(len(targets), int)])
        self.table = self.contests.tables[0] if self.contests else roll_table(rules, targets)
        changes = test.attempt.changes
        self.rollers = Roller.for_rows(rules, self.table, changes) if changes else []
        self.faces = np.zeros(len(self.rows), np.uint8)
        self.opposing_faces: Ints | None = None  # which stand through a second chance
        self.results = {name: np.zeros(len(self.rows), np.int32) for name in {*names, "passed"}}

    @property
    def passed(self) -> Flags:
        return self.results["passed"] > 0

    @property
    def may_try_again(self) -> Flags:
        """The fails that the rules let anything be done about."""
        allowed = may_be_rerolled(self.rules, self.table)
        return np.asarray(allowed[self.rows, self.faces] & ~self.passed & ~self.stopped)

    def roll(self, picks: Ints, rng: Generator, plain_faces: Ints | None = None) -> None:
        """Roll in these of the trials. A roll that nothing changes can take `plain_faces`."""
        rows = self.rows.take(picks)
        faces = self._faces(rows, rng) if plain_faces is None or self.rollers else plain_faces
        self._settle(picks, faces, rng)

    def _settle(self, picks: Ints, faces: Ints, rng: Generator) -> None:
        """Work out the results of these faces."""
        won = self._contested(picks, faces, rng) if self.contests else None
        self.faces[picks], cells = faces, self.rows.take(picks) * FACES + faces
        for name, numbers in self.results.items():
            numbers[picks] = self.table.broadcast(self.table.scope[name]).take(cells)
        passed = self.results["passed"]
        passed[picks] = (passed.take(picks) if won is None else won) & ~self.stopped.take(picks)

    def _faces(self, rows: Ints, rng: Generator) -> Ints:
        if not self.rollers:
            return draws.faces(rng, FACES, len(rows))
        faces = np.zeros(len(rows), np.uint8)
        for row, roller in enumerate(self.rollers):
            own = np.flatnonzero(rows == row)
            faces[own] = roller(rng, len(own))
        return faces

    def _contested(self, picks: Ints, faces: Ints, rng: Generator) -> Flags:
        """Whether each is won. Where the rules call for new rolls, `faces` gets the last."""
        assert self.contests is not None
        if self.opposing_faces is None:
            self.opposing_faces = draws.faces(rng, FACES, len(self.rows))
        rows, theirs = self.rows.take(picks), self.opposing_faces
        outcomes = self.contests.outcomes(rows, (faces, theirs.take(picks)), rng)
        for _ in range(_MOST_CONTESTS):
            if not (again := np.flatnonzero(outcomes == AGAIN)).size:
                return np.asarray(outcomes == A_WINS)
            fresh = self._faces(rows.take(again), rng), draws.faces(rng, FACES, len(again))
            faces[again], theirs[picks.take(again)] = fresh
            outcomes[again] = self.contests.outcomes(rows.take(again), fresh, rng)
        raise RollunderError(f"its opposed test is still undecided after {_MOST_CONTESTS:,} rolls.")

    def make_passes(self, picks: Ints, rng: Generator) -> None:
        """Turn these fails into the game's plainest pass, which may yet lose an opposed test."""
        if self.contests:
            table = self.table
            roll, margin, level = (
                table.broadcast(table.scope[n]) for n in ("roll", "margin", "level")
            )
            # Of the faces that pass: the lowest level, then margin, and then the highest roll.
            plainest_faces = np.lexsort((-roll, margin, level, ~table.passed))[:, 0]
            self._settle(picks, plainest_faces.take(self.rows.take(picks)), rng)
            return
        zero = np.zeros(1, int)
        plainest = roll_table(self.rules, Targets(zero, zero, zero, no_roll="pass")).scope
        for name in self.results.keys() & {"passed", "margin", "level"}:
            self.results[name][picks] = plainest[name][0, 0]

    def of(self, picks: Ints) -> dict[str, Ints]:
        return {name: numbers.take(picks) for name, numbers in self.results.items()}
