"""A formula of a rule file, worked out exactly over whole arrays."""

import ast
import operator
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from rollunder import limits
from rollunder.arrays import Flags, Ints, dense_ranks
from rollunder.errors import RollunderError, quoted
from rollunder.game.formulas import syntax
from rollunder.game.ratios import Ratio, Rounding, crossed, pick

# The value of each name that a formula reads: a number, an array or a `Ratio`. They broadcast
# together, and the formula's result has the shape of those that it reads.
Scope: TypeAlias = Mapping[str, Any]

_COMPARISONS = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
_CACHE_SIZE = 50_000


class Formula:
    """Text such as `ceil(T / 2)`, checked and parsed.

    `place` is its file and key, for messages. `rounding` is the game's way with a fraction that is
    left at the end. With `dice` it may hold dice, and only the combat compiler can work it out.
    >>> Formula("(STR * 2 + SPI) / 8").number({"STR": 20, "SPI": 20})
    8
    """

    def __init__(
        self, text: str, place: str = "formula", rounding: Rounding = "nearest", dice: bool = False
    ) -> None:
        self.text, self.dice = text, dice
        self.tree, self.names = syntax.parse(text, dice)
        self.place, self.rounding = place, rounding
        self._sorted_names = sorted(self.names)
        self._cache: dict[tuple[int, ...], int] = {}

    def __repr__(self) -> str:
        return f"Formula({self.text!r})"

    def __reduce__(self) -> tuple[object, ...]:
        return Formula, (self.text, self.place, self.rounding, self.dice)

    @property
    def is_condition(self) -> bool:
        """Whether it gives true or false."""
        negated = isinstance(self.tree, ast.UnaryOp) and isinstance(self.tree.op, ast.Not)
        return negated or isinstance(self.tree, ast.BoolOp | ast.Compare)

    def exact(self, scope: Scope, live: Flags | bool = True) -> Ratio:
        """The unrounded result.

        Both sides of an `if` are worked out for the whole array. `live` masks the entries whose
        result will be used, and only in those is dividing by zero an error.
        """
        try:
            return _Evaluator(self, scope).value(self.tree, np.asarray(live))
        except OverflowError:
            raise self.refusal("makes numbers too large to keep exact", scope, True) from None

    def holds(self, scope: Scope, live: Flags | bool = True) -> Flags:
        """Where the formula is true, which is wherever it is not zero. See `exact` for `live`."""
        return self.exact(scope, live).true

    def whole(self, scope: Scope, live: Flags | bool = True) -> Ints:
        """The result, rounded once in the game's way. See `exact` for `live`."""
        result = np.asarray(self.exact(scope, live).rounded(self.rounding))
        huge = np.abs(result) > limits.WORKED_OUT
        if huge.any():
            raise self.refusal(f"passes the limit of {limits.WORKED_OUT:,}", scope, huge)
        return result

    def number(self, scope: Scope) -> int:
        """The whole result for single numbers. Searches ask again and again, so it is kept."""
        key = tuple([scope[name] for name in self._sorted_names])
        if key not in self._cache:
            if len(self._cache) > _CACHE_SIZE:
                self._cache.clear()
            self._cache[key] = int(self.whole(scope))
        return self._cache[key]

    def refusal(self, fault: str, scope: Scope, where: Flags | bool) -> RollunderError:
        """An error that names this formula, its `fault`, and the first values `where` it arose."""
        return RollunderError(
            f"{self.place}: {quoted(self.text)} {fault}{example(scope, self._sorted_names, where)}."
        )


def ranked(rank: Sequence[Formula], parts: Sequence[tuple[Scope, tuple[int, ...]]]) -> Ints:
    """Rank the cells of several tables together, by the first formula, with ties to the next.

    Each of `parts` is a table's scope and its shape, such as [test, face]. Returns dense ranks
    (from 0, with no gaps) for the tables joined along their first axis. Nothing is rounded.
    """
    keys = []
    for formula in rank:
        results = [(formula.exact(scope), shape) for scope, shape in parts]
        numerators = np.concatenate([np.broadcast_to(r.numerator, shape) for r, shape in results])
        if all(ratio.denominator_bound == 1 for ratio, _ in results):
            keys.append(numerators)
            continue
        denominators = [np.broadcast_to(r.denominator, shape) for r, shape in results]
        # Equal fractions divide to the very same float.
        quotients = numerators / np.concatenate(denominators)
        keys.append(np.unique(quotients, return_inverse=True)[1].reshape(quotients.shape))
    return dense_ranks(keys)


def example(scope: Scope, names: list[str], where: Flags | bool) -> str:
    """The first values at which something went wrong, in words."""
    shown = list(dict.fromkeys([*names, *(name for name in ("target", "roll") if name in scope)]))
    given = [scope[name] for name in shown]
    numbers = [each.rounded("nearest") if isinstance(each, Ratio) else each for each in given]
    flags, *columns = np.broadcast_arrays(where, *numbers)
    first = int(flags.argmax())
    parts = [
        f"{name} = {int(column.flat[first])}" for name, column in zip(shown, columns, strict=True)
    ]
    return f", for example when {', '.join(parts)}" if parts else ""


class _Evaluator:
    """Works out a formula in one scope, by walking its syntax tree. `live` is as in `exact`."""

    def __init__(self, formula: Formula, scope: Scope) -> None:
        self.formula, self.scope = formula, scope

    def value(self, node: ast.expr, live: Flags) -> Ratio:
        match node:
            case ast.Constant():
                return Ratio.of(*vars(node)["number"].as_integer_ratio())
            case ast.Name(id=name):
                given = syntax.TRUTHS[name] if name in syntax.TRUTHS else self.scope[name]
                return given if isinstance(given, Ratio) else Ratio.of(given)
            case ast.UnaryOp(op=sign, operand=operand):
                inner = self.value(operand, live)
                if isinstance(sign, ast.Not):
                    return Ratio.truth(~inner.true)
                return -inner if isinstance(sign, ast.USub) else inner
            case ast.IfExp(test=condition, body=yes, orelse=no):
                holds = self.value(condition, live).true
                return pick(holds, self.value(yes, live & holds), self.value(no, live & ~holds))
            case ast.BinOp():
                return self.arithmetic(node, live)
            case ast.BoolOp():
                return self.logic(node, live)
            case ast.Compare():
                return self.comparison(node, live)
            case ast.Call(func=ast.Name(id=name), args=arguments):
                return _call(name, [self.value(argument, live) for argument in arguments])
        raise AssertionError(node)

    def arithmetic(self, node: ast.expr, live: Flags) -> Ratio:
        # A loop, since a long sum is deeper than Python's stack.
        steps = []
        while isinstance(node, ast.BinOp):
            steps.append((node.op, node.right))
            node = node.left
        total = self.value(node, live)
        for sign, operand in reversed(steps):
            right = self.value(operand, live)
            if isinstance(sign, ast.Div):
                by_zero = live & ~right.true
                if by_zero.any():
                    raise self.formula.refusal("divides by zero", self.scope, by_zero)
                total *= right.inverse()
            elif isinstance(sign, ast.Mult):
                total *= right
            else:
                total += right if isinstance(sign, ast.Add) else -right
        return total

    def logic(self, node: ast.BoolOp, live: Flags) -> Ratio:
        """`and` and `or`, short-circuited: a later part is live only where none has decided."""
        needs_all = isinstance(node.op, ast.And)
        undecided = np.asarray(True)
        for part in node.values:
            undecided = undecided & (self.value(part, live & undecided).true == needs_all)
        return Ratio.truth(undecided == needs_all)

    def comparison(self, node: ast.Compare, live: Flags) -> Ratio:
        """A comparison, which may be chained as in `0 < health <= 5`."""
        left, holds = self.value(node.left, live), np.asarray(True)
        for sign, operand in zip(node.ops, node.comparators, strict=True):
            right = self.value(operand, live & holds)
            holds = holds & _COMPARISONS[type(sign)](*crossed(left, right))
            left = right
        return Ratio.truth(holds)


def _call(name: str, arguments: list[Ratio]) -> Ratio:
    result = arguments[0]
    if name in syntax.ROUNDINGS:
        return Ratio.of(result.rounded(syntax.ROUNDINGS[name]))
    if name == "abs":
        return pick(result.numerator < 0, -result, result)
    beats = np.greater if name == "max" else np.less
    for other in arguments[1:]:
        result = pick(beats(*crossed(other, result)), other, result)
    return result
