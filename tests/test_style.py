"""Two habits that make the package hard to read, and that no linter looks for."""

import ast
import re
from collections import defaultdict
from pathlib import Path

import pytest

import rollunder

PACKAGE = Path(rollunder.__file__).parent
GIVE_TRUTH = {"all", "any", "bool", "endswith", "isinstance", "startswith"}


@pytest.fixture(scope="module")
def trees():
    return {
        path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_text(encoding="utf-8"))
        for path in sorted(PACKAGE.rglob("*.py"))
    }


def last_name(node):
    """The `b` of `b` or `a.b`."""
    return getattr(node, "id", None) or getattr(node, "attr", None)


def is_condition(node, flags=()):
    """Whether an expression is spelt as true or false, or is one of the names `flags`."""
    if isinstance(node, ast.Call):
        return last_name(node.func) in GIVE_TRUTH
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.op, ast.Not)
    if isinstance(node, ast.BoolOp):
        return any(is_condition(part, flags) for part in node.values)
    return isinstance(node, ast.Compare) or last_name(node) in flags


def flags_in(tree):
    """The names that a file declares as bool, or assigns a condition to."""
    for node in ast.walk(tree):
        match node:
            case ast.arg(arg=name, annotation=ast.Name(id="bool")):
                yield name
            case ast.FunctionDef(name=name, returns=ast.Name(id="bool")):
                yield name
            case ast.AnnAssign(target=target, annotation=ast.Name(id="bool")):
                yield last_name(target)
            case ast.Assign(targets=[ast.Name() | ast.Attribute() as target], value=value):
                if is_condition(value):
                    yield last_name(target)


def is_literal(node):
    is_string = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return is_string or isinstance(node, ast.JoinedStr | ast.List)


def is_wording(node):
    """Padding is multiplied by a count, but words only ever by a condition, however it is spelt."""
    if isinstance(node, ast.Constant):
        return bool(re.search("[A-Za-z]", node.value))
    return isinstance(node, ast.JoinedStr)


def literals_times_conditions(tree):
    flags = set(flags_in(tree))
    for node in ast.walk(tree):
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
            for one, other in [(node.left, node.right), (node.right, node.left)]:
                if is_literal(one) and (is_wording(one) or is_condition(other, flags)):
                    yield node


def test_no_two_classes_share_a_name(trees):
    files = defaultdict(list)
    for file, tree in trees.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ClassDef):
                files[node.name].append(file)
    assert {name: found for name, found in files.items() if len(found) > 1} == {}


def test_no_string_or_list_is_multiplied_by_a_condition(trees):
    found = [
        f"{file}:{node.lineno}: {ast.unparse(node)}"
        for file, tree in trees.items()
        for node in literals_times_conditions(tree)
    ]
    assert not found, "Write these with `if`:\n" + "\n".join(found)


@pytest.mark.parametrize(
    ("source", "faults"),
    [
        ('" and more" * unknown', 1),
        ('(n > 1) * ", "', 1),
        ("[x] * bool(x)", 1),
        ("def f(kills: bool): return [x] * kills", 1),
        ("self.many = n > 1; [x] * self.many", 1),
        ('"-" * width', 0),
        ('[""] * (width - len(row))', 0),
        ("weights * (rolls > 0)", 0),
    ],
)
def test_a_condition_is_told_from_a_count(source, faults):
    assert len(list(literals_times_conditions(ast.parse(source)))) == faults
