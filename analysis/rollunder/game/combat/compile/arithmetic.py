"""Compiles a formula's tree. Division stays exact, as a numerator over a denominator."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple, TypeVar

import numpy as np

from rollunder import limits
from rollunder.arrays import Flags, Ints, distinct_rows
from rollunder.errors import RollunderError, unknown
from rollunder.game.combat.program.builder import Builder, certain
from rollunder.game.combat.program.nodes import Node
from rollunder.game.dice.distribution import Distribution, distribution_of
from rollunder.game.dice.notation import Chain, Dice, Term, parse_dice
from rollunder.game.dice.pool import DicePool
from rollunder.game.formulas.formula import Formula
from rollunder.game.formulas.syntax import FUNCTIONS, ROUNDINGS, TRUTHS
from rollunder.game.ratios import Rounding

_Compiled = TypeVar("_Compiled")
_MOST_NAMES = 20_000  # compiled for one formula
_MOST_TRIES = 50
_ONLY = np.zeros(1, np.intp)
# Each comparison as one of ours, and whether its sides change places.
_COMPARISONS = {
    ast.Lt: ("<", False),
    ast.LtE: ("<=", False),
    ast.Gt: ("<", True),
    ast.GtE: ("<=", True),
    ast.Eq: ("==", False),
    ast.NotEq: ("!=", False),
}


class Quotient(NamedTuple):
    numerator: Node
    denominator: Node  # always positive


class Arithmetic(ABC):
    """Turns the tree of a formula into nodes. A subclass says what its names mean."""

    def __init__(self, build: Builder, rounding: Rounding) -> None:
        self.build, self.rounding = build, rounding
        self.zero, self.one = build.constant(0), build.constant(1)
        # The conditions around what is being compiled. Where one is false, nothing can go wrong.
        self.guards: list[Node] = []
        self._scope: Mapping[str, Node] | None = None
        # What the names in the outermost formula have compiled to. No state changes inside one.
        self._compiled: dict[Hashable, Any] = {}
        self._depth = 0  # of formulas inside formulas
        self._names_compiled = 0
        self._guards_read = 0  # counted to learn whether a name's meaning rested on them

    @property
    def reads_changes(self) -> bool:
        """Whether a sheet's values may differ from trial to trial, as in an adventure."""
        return False

    @abstractmethod
    def named(self, name: str) -> Node:
        """What a name means in the fight."""

    def function(self, name: str, trees: list[ast.expr]) -> Node:
        """What a function gives that is more than arithmetic."""
        known = (*FUNCTIONS, "dice", "most", "count")
        raise RollunderError(f"{self.build.place}: {unknown('function', name, known)}")

    @contextmanager
    def only_if(self, condition: Node) -> Iterator[None]:
        """What is compiled inside counts only where the condition holds."""
        self.guards.append(condition)
        try:
            yield
        finally:
            self.guards.pop()

    @property
    def live(self) -> Flags:
        """[cell]: those that the guards do not rule out beforehand."""
        self._guards_read += 1
        possible = map(self.build.ranges.can_hold, self.guards)
        return reduce(np.logical_and, possible, np.ones(self.build.cell_map.count, bool))

    def refusing(self, value: Node, bad: Node, message: str) -> Node:
        """`value`, but the fight is refused if `bad` is ever true where the guards hold."""
        if not bad.high:
            return value
        self._guards_read += 1
        # What a sheet alone shows to be wrong is refused at once, whatever the dice would do.
        guards = map(self.build.possible, self.guards) if bad.static else self.guards
        return self.build.refusing(value, self.build.all([bad, *guards]), message)

    def whole(self, formula: Formula, scope: Mapping[str, Node] | None = None) -> Node:
        """A formula, rounded the game's way. A `scope` holds all the names that it has."""
        with self.inside(formula, scope):
            return self.rounded(self.exact(formula.tree), self.rounding)

    def holds(self, formula: Formula, scope: Mapping[str, Node] | None = None) -> Node:
        """A formula as a condition."""
        with self.inside(formula, scope):
            return self.truth(formula.tree)

    @contextmanager
    def inside(self, formula: Formula, scope: Mapping[str, Node] | None = None) -> Iterator[None]:
        """Errors name this formula's place in the rule file."""
        outer = self.build.place, self._scope
        self.build.place, self._scope = formula.place, scope
        if not self._depth:
            self._names_compiled = 0
        self._depth += 1
        try:
            with self.build.under(formula.place.rpartition(", ")[2]):
                yield
        except RecursionError:
            raise RollunderError(f"{formula.place}: its values are nested too deeply.") from None
        finally:
            self.build.place, self._scope = outer
            self._depth -= 1
            if not self._depth:
                self._compiled.clear()

    def memoized(self, key: Hashable, compile_it: Callable[[], _Compiled]) -> _Compiled:
        """Compile a name once in a formula, or a chain of values would take exponential time.

        A name that rolls dice must roll afresh at each reading, so that one is compiled again.
        """
        if not self._depth:
            return compile_it()
        key = key, self.build.must_fold
        guarded = key, *self.guards
        if guarded in self._compiled:
            self._guards_read += 1
        for known in (guarded, key):
            if known in self._compiled:
                found: _Compiled = self._compiled[known]
                return found
        self._names_compiled += 1
        if self._names_compiled > _MOST_NAMES:
            raise RollunderError(f"{self.build.place}: these steps are too long to work out.")
        rolls, guards_read = self.build.rolls_made, self._guards_read
        found = compile_it()
        if self.build.rolls_made == rolls:
            self._compiled[key if self._guards_read == guards_read else guarded] = found
        return found

    def rounded(self, number: Quotient, way: Rounding) -> Node:
        """To a whole number. Halves go up."""
        op, (numerator, denominator) = self.build.op, number
        if denominator is self.one:
            return numerator
        if way == "up":
            numerator = op("+", numerator, op("-", denominator, self.one))
        elif way == "nearest":
            numerator, denominator = (
                op("+", op("*", numerator, self.build.constant(2)), denominator),
                op("+", denominator, denominator),
            )
        return op("//", numerator, denominator)

    def truth(self, tree: ast.expr) -> Node:
        return self.build.truth(self.exact(tree).numerator)

    def exact(self, tree: ast.expr) -> Quotient:
        """Any part of a formula, not yet rounded."""
        build = self.build
        match tree:
            case ast.Constant(value=str()):
                with build.under(tree.col_offset):
                    return Quotient(self.thrown([vars(tree)["dice"]]), self.one)
            case ast.Constant():
                return Quotient(*map(build.constant, vars(tree)["number"].as_integer_ratio()))
            case ast.Name(id=name) if name in TRUTHS:
                return Quotient(build.constant(TRUTHS[name]), self.one)
            case ast.Name(id=name) if self._scope is not None:
                return Quotient(self._scope[name], self.one)
            case ast.Name(id=name):
                with build.under(tree.col_offset):
                    return Quotient(self.named(name), self.one)
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return Quotient(build.negated(self.exact(operand).numerator), self.one)
            case ast.UnaryOp(op=sign, operand=operand):
                numerator, denominator = self.exact(operand)
                return Quotient(
                    build.op("-", self.zero, numerator)
                    if isinstance(sign, ast.USub)
                    else numerator,
                    denominator,
                )
            case ast.IfExp():
                return self._choice(tree)
            case ast.BinOp():
                return self._sum(tree)
            case ast.BoolOp():
                return Quotient(self._logic(tree), self.one)
            case ast.Compare():
                return Quotient(self._comparison(tree), self.one)
            case ast.Call(func=ast.Name(id=name), args=arguments):
                with build.under(tree.col_offset):
                    return self._call(name, arguments)
        raise AssertionError(tree)

    def _choice(self, tree: ast.IfExp) -> Quotient:
        """`a if condition else b`"""
        condition = self.build.settled(self.truth(tree.test))
        if condition.constant:
            return self.exact(tree.body if condition.low else tree.orelse)
        with self.only_if(condition):
            yes = self.exact(tree.body)
        with self.only_if(self.build.negated(condition)):
            no = self.exact(tree.orelse)
        return Quotient(
            *(self.build.op("if", condition, *pair) for pair in zip(yes, no, strict=True))
        )

    def _sum(self, tree: ast.expr) -> Quotient:
        """A run of +, -, * and /."""
        # A loop, since a long sum is deeper than Python's stack.
        steps, op = [], self.build.op
        while isinstance(tree, ast.BinOp):
            steps.append((tree.op, tree.right))
            tree = tree.left
        total = self.exact(tree)
        for sign, operand in reversed(steps):
            right = self.exact(operand)
            if isinstance(sign, ast.Div):
                right = self._inverse(right)
            if isinstance(sign, ast.Add | ast.Sub):
                numerator = op(
                    "+" if isinstance(sign, ast.Add) else "-", *self._crossed(total, right)
                )
            else:
                numerator = op("*", total.numerator, right.numerator)
            total = Quotient(numerator, op("*", total.denominator, right.denominator))
        return total

    def _inverse(self, number: Quotient) -> Quotient:
        op, divisor = self.build.op, self.build.settled(number.numerator)
        negative = op("<", divisor, self.zero)
        size = op("max", op("if", negative, op("-", self.zero, divisor), divisor), self.one)
        size = self.refusing(size, self.build.negated(divisor), "this divides by zero.")
        return Quotient(
            op("if", negative, op("-", self.zero, number.denominator), number.denominator), size
        )

    def _crossed(self, a: Quotient, b: Quotient) -> tuple[Node, Node]:
        """Two whole numbers that compare as `a` and `b` do."""
        return self.build.op("*", a.numerator, b.denominator), self.build.op(
            "*", b.numerator, a.denominator
        )

    def _logic(self, tree: ast.BoolOp) -> Node:
        """`and` or `or`. A later part is guarded by the earlier ones, as in Python."""
        needs_all = isinstance(tree.op, ast.And)
        result = self.one if needs_all else self.zero
        for part in tree.values:
            undecided = result if needs_all else self.build.negated(result)
            if not undecided.high:
                break
            with self.only_if(undecided):
                result = self.build.op("and" if needs_all else "or", result, self.truth(part))
            result = self.build.settled(result)
        return result

    def _comparison(self, tree: ast.Compare) -> Node:
        """One comparison, or a chain such as `2 <= D6 <= 3`, whose middle is rolled once."""
        left, results = self.exact(tree.left), []
        for sign, operand in zip(tree.ops, tree.comparators, strict=True):
            right = self.exact(operand)
            right = self._settled(right) if len(tree.ops) > 1 else right
            op, turned = _COMPARISONS[type(sign)]
            a, b = self._crossed(left, right)
            results.append(self.build.op(op, b, a) if turned else self.build.op(op, a, b))
            left = right
        return self.build.all(results)

    def _settled(self, number: Quotient) -> Quotient:
        return Quotient(self.build.settled(number.numerator), number.denominator)

    def _call(self, name: str, trees: list[ast.expr]) -> Quotient:
        if name == "most":
            return self._most(trees[0])
        if name == "count":
            return Quotient(self._count(*trees), self.one)
        if name not in (*FUNCTIONS, "dice"):
            return Quotient(self.function(name, trees), self.one)
        op, (result, *others) = self.build.op, [self.exact(tree) for tree in trees]
        if name == "dice":
            return Quotient(
                self._pool(*(self.rounded(n, "down") for n in (result, *others))), self.one
            )
        if name in ROUNDINGS:
            return Quotient(self.rounded(result, ROUNDINGS[name]), self.one)
        if name == "abs":
            numerator = self.build.settled(result.numerator)
            return Quotient(op("max", numerator, op("-", self.zero, numerator)), result.denominator)
        for other in others:
            result = Quotient(
                op(name, *self._crossed(result, other)),
                op("*", result.denominator, other.denominator),
            )
        return result

    def _count(self, tries: ast.expr, test: ast.expr) -> Node:
        """How often a condition holds in so many tries, each with fresh dice."""
        build, total = self.build, self.zero
        times = build.settled(self.rounded(self.exact(tries), "down"))
        times = self.at_most(times, _MOST_TRIES, "The tries of a count")
        for done in range(times.high):
            with (
                build.under(done),
                self.only_if(tried := build.op("<", build.constant(done), times)),
            ):
                total = build.op("+", total, build.op("if", tried, self.truth(test), self.zero))
        return total

    def within(self, value: Node, low: int, high: int, what: str) -> Node:
        """`value`, raised to `low`, and refused past `high`."""
        return self.build.op("max", self.at_most(value, high, what), self.build.constant(low))

    def at_most(self, value: Node, high: int, what: str) -> Node:
        """`value`, but the fight is refused if it is ever above `high`."""
        if value.high <= high:
            return value
        op, value, limit = self.build.op, self.build.settled(value), self.build.constant(high)
        message = f"{what} must be at most {high:,}."
        return self.refusing(op("min", value, limit), op("<", limit, value), message)

    def at_least(self, value: Node, low: int, what: str) -> Node:
        """`value`, but the fight is refused if it is ever below `low`."""
        if value.low >= low:
            return value
        op, value, limit = self.build.op, self.build.settled(value), self.build.constant(low)
        message = f"{what} must be at least {low:,}."
        return self.refusing(op("max", value, limit), op("<", value, limit), message)

    def _most(self, tree: ast.expr) -> Quotient:
        """Exploding dice have no most, so here each shows its top face and stops."""
        outer, self.build.must_fold = self.build.must_fold, True
        try:
            numerator, denominator = self.exact(tree)
        finally:
            self.build.must_fold = outer
        most = self.build.most(numerator, self.reads_changes)
        if most is None or not denominator.static:
            raise RollunderError(f"{self.build.place}: most takes only dice and a sheet's values.")
        return Quotient(most, denominator)

    def _pool(self, count: Node, sides: Node) -> Node:
        """`dice(count, sides)`"""
        if not (sides.static and (count.static or self.reads_changes)):
            raise RollunderError(f"{self.build.place}: dice takes only a sheet's values.")
        if not count.static:
            return self._changed_pool(count, sides)
        counts, sizes = np.broadcast_arrays(count.table * self.live, sides.table)
        pools, which = distinct_rows(np.transpose([counts, sizes]))
        return self.thrown([parse_dice(f"{n}D{size}") if n > 0 else 0 for n, size in pools], which)

    def _changed_pool(self, count: Node, sides: Node) -> Node:
        """The count differs by trial. So it is made of 1, 2, 4 and so on, by its binary digits."""
        op, constant, total = self.build.op, self.build.constant, self.zero
        count = self.build.settled(self.within(count, 0, limits.DICE, "The number of dice"))
        for digit in range(count.high.bit_length()):
            whole = op("//", count, constant(2**digit))
            is_set = op("!=", whole, op("*", op("//", whole, constant(2)), constant(2)))
            with self.build.under(digit):
                total = op(
                    "+", total, op("if", is_set, self._pool(constant(2**digit), sides), self.zero)
                )
        return total

    def thrown(self, dice: Sequence[Dice | int | None], which: Ints = _ONLY) -> Node:
        """A roll, for which each cell takes the one of `dice` that `which` gives it."""

        def odds(each: Dice | int | None) -> Distribution:
            if not isinstance(each, Dice):
                return certain(each or 0)
            return distribution_of(
                each.unexploded() if self.build.must_fold else each, self.rounding
            )

        found = {each: odds(each) for each in dict.fromkeys(dice)}
        written = {die.key: str(each) for each, die in found.items() if isinstance(each, Dice)}
        return self.build.dice([found[each] for each in dice], which, written)


def first_die(dice: Dice) -> tuple[Dice | int, Dice | int]:
    """One die of a sum, and all the rest: 2D6+2 is 1D6 and 1D6+2."""
    terms = [*_added(dice.term)]
    for n, (sign, pool) in enumerate(terms):
        if sign == "+" and isinstance(pool, DicePool) and pool.kept == pool.count:
            others = replace(pool, count=pool.count - 1, kept=pool.count - 1)
            terms[n] = sign, others if others.count else Fraction(0)
            rest = Chain(Fraction(0), tuple(terms))
            name = f"1D{pool.sides}" if pool.plain else f"the first die of {dice}"
            return (
                Dice(name, replace(pool, count=1, kept=1), 1, dice.doubt),
                Dice(f"the rest of {dice}", rest, dice.count - 1, dice.doubt),
            )
    return 0, dice


def _added(term: Term) -> Iterator[tuple[str, Term]]:
    """The terms of a sum, each with its sign."""
    if isinstance(term, Chain) and all(sign in "+-" for sign, _ in term.steps):
        yield from (*_added(term.first), *term.steps)
    else:
        yield "+", term
