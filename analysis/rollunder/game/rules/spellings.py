"""Reads `its_health` as `foe_health`, since a rule about an ally should not have to call it a foe.

Both mean the other fighter of a step. They differ only while a fighter is being chosen: in a pick,
a way of targeting, or a function of a whole side. There `its_` is each candidate in turn.
"""

import ast
from collections.abc import Container
from typing import Any

from rollunder.game.formulas.formula import Formula
from rollunder.game.formulas.syntax import OF_A_SIDE, TABLE, TRUTHS, function_of
from rollunder.game.rules.combat_schema import FOE, ITS, Combat
from rollunder.game.rules.names import formulas


def respell(combat: Combat, own_names: Container[str]) -> None:
    """Change the section in place. The rules' `own_names` stay as they are, however they start."""

    def respelt(name: str) -> str:
        is_prefixed = name.startswith(ITS) and name not in own_names
        return FOE + name.removeprefix(ITS) if is_prefixed else name

    picks = [step.pick for step in combat.every_step()]
    choosing = {formula for _, formula in formulas([*picks, combat.targeting])}
    for _, formula in formulas(combat):
        if formula in choosing or not any(name.startswith(ITS) for name in formula.names):
            continue
        waiting: list[ast.AST] = [formula.tree]
        while waiting:
            if isinstance(node := waiting.pop(), ast.Name):
                node.id = respelt(node.id)
            elif function_of(node) not in OF_A_SIDE:
                waiting += getattr(node, "args", None) or ast.iter_child_nodes(node)
        formula.names = names_in(formula.tree) | {n for n in formula.names if n.endswith(TABLE)}

    for step in combat.every_step():
        tables: list[dict[Any, Formula]] = [step.set, step.hurt, step.out, step.becomes]
        for table in tables:
            entries = [*table.items()]
            table.clear()
            is_blow = table is step.hurt
            table |= {"foe" if is_blow and k == "it" else respelt(k): each for k, each in entries}


def names_in(tree: ast.AST) -> frozenset[str]:
    """The names that a part of a formula reads."""
    nodes = [*ast.walk(tree)]
    functions = {node.func for node in nodes if isinstance(node, ast.Call)}
    names = (node.id for node in nodes if isinstance(node, ast.Name) and node not in functions)
    return frozenset(names).difference(TRUTHS)
