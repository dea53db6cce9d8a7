"""Checks that a formula's text is in our language. The tree is only ever read, never run."""

import ast
import re
import warnings
from fractions import Fraction

from rollunder import limits
from rollunder.errors import RollunderError, quoted, unknown
from rollunder.game.dice.notation import POOL, parse_dice
from rollunder.game.ratios import Rounding

ROUNDINGS: dict[str, Rounding] = {"floor": "down", "ceil": "up", "round": "nearest"}
FUNCTIONS = ("min", "max", "abs", *ROUNDINGS)
# Only combat formulas have these. The last three read a whole side, as total(allies, its_leader).
OF_A_SIDE = ("total", "highest", "lowest")
IN_COMBAT = ("dice", "most", "count", *OF_A_SIDE)
# Any other function there is one of the rules' tables. It counts among the names, with this ending.
TABLE = "()"
# W6 can be a name, so a German die needs its count: 1W6.
_DIE = re.compile(rf"(?<![\w.])(?!w){POOL}(?!\w)", re.IGNORECASE)
TRUTHS = {"true": 1, "false": 0}
_GRAMMAR = "+ - * /, comparisons, and, or, not, x if c else y, " + ", ".join(FUNCTIONS)
_ALLOWED = (
    *(ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.UnaryOp, ast.UAdd, ast.USub, ast.Not),
    *(ast.BoolOp, ast.And, ast.Or, ast.IfExp, ast.Name, ast.Load),
    *(ast.Compare, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq),
)


def parse(text: str, dice: bool = False) -> tuple[ast.expr, frozenset[str]]:
    """Return the syntax tree of a formula, and the names that it reads.

    With `dice`, it may hold dice such as 2D6. Each constant in the tree gets a further attribute:
    `number`, which is an exact Fraction, or else `dice`.
    """
    limits.expression(text, "a formula")
    # Rulebooks write 05, which Python does not take for a number.
    source = re.sub(r"(?<![\w.])0+(?=\d)", "", " ".join(text.split()))
    if dice:
        # Dice pass through Python's parser as strings.
        source = _DIE.sub(r'"\g<0>"', source)
    try:
        if "#" in text or '"' in text:
            raise SyntaxError
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        grammar = f"{_GRAMMAR}, dice such as 2D6 or D10!, dice and most" if dice else _GRAMMAR
        raise RollunderError(f"{quoted(text)} is not a formula. Formulas use {grammar}.") from None

    # Check every node. A loop with a stack, since a long sum is deeper than Python's own.
    names: set[str] = set()
    waiting: list[tuple[ast.AST, int]] = [(tree, 0)]
    while waiting:
        node, depth = waiting.pop()
        children = _checked_children(node, source, dice)
        if isinstance(node, ast.Name) and node.id not in TRUTHS:
            names.add(node.id)
        if (called := function_of(node)) and called not in (*FUNCTIONS, *IN_COMBAT):
            names.add(called + TABLE)
        if children and not isinstance(node, ast.Name):
            limits.at_most(depth, limits.NESTING, "levels of nesting in a formula")
        # a + b + c is a list to its writer, however deep it is as a tree.
        chain = node.left if isinstance(node, ast.BinOp) else None
        waiting += [(child, depth if child is chain else depth + 1) for child in children]
    return tree, frozenset(names)


def function_of(node: ast.AST) -> str:
    """The name of the function that a node calls, if it is a call."""
    return node.func.id if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else ""


def _checked_children(node: ast.AST, source: str, dice: bool) -> list[ast.AST]:
    """Refuse a node that is not in our language, and return the children still to be checked."""
    if isinstance(node, ast.Constant):
        written = source.encode()[node.col_offset : node.end_col_offset].decode()
        if written == f'"{node.value!s}"':
            vars(node)["dice"] = parse_dice(written.strip('"'))
            return []
        if not re.fullmatch(r"\d{1,15}|\d{0,9}\.\d{0,9}|True|False", written):
            raise RollunderError(f"{quoted(written)} is not a plain number of up to 15 digits.")
        number = Fraction(int(written == "True") if written.isalpha() else written)
        vars(node)["number"] = number
        return []
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and not node.keywords:
        name = node.func.id
        if not dice and name not in FUNCTIONS:
            raise RollunderError(unknown("function", name, FUNCTIONS))
        if name == "count" and len(node.args) != 2:
            raise RollunderError("count takes a number of tries and a test, as count(3, D6 >= 5).")
        side = getattr(node.args[0], "id", "") if len(node.args) == 2 else ""
        if name in OF_A_SIDE and side not in ("allies", "foes"):
            raise RollunderError(
                f"{name} takes allies or foes, and a formula, as {name}(allies, its_health)."
            )
        if name == "dice" and len(node.args) != 2:
            raise RollunderError("dice takes a number of dice and their sides, as dice(2, 6).")
        several = name in ("min", "max", "dice", "count", *OF_A_SIDE)
        if not node.args or several != (len(node.args) > 1):
            raise RollunderError(
                f"{name} takes {'two or more numbers' if several else 'one number'}."
            )
        return list(node.args)
    if not isinstance(node, _ALLOWED):
        written = source.replace('"', "")
        raise RollunderError(f"{quoted(written)} is not allowed. Formulas use only {_GRAMMAR}.")
    return list(ast.iter_child_nodes(node))
