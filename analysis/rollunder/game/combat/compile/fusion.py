"""Fuses a roll to hit and its damage into one loaded die, where nothing else reads them.

A blow compiles to `where(hits) {keep amount; ...}`. If `hits` and `amount` rest only on dice and
on the sheets of those who meet, then every way that those dice can fall is worked out beforehand,
and one draw gives the amount, with 0 for a miss. No state goes into the die, so it cannot matter
when it is drawn. This makes a plain fight about an eighth quicker, and it shows exactly when
armour stops every blow.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from math import prod

import numpy as np

from rollunder.arrays import Array, Floats, distinct_rows
from rollunder.game.combat.program.builder import Builder
from rollunder.game.combat.program.instructions import BLOW, Instruction, Program, readers, rewired
from rollunder.game.combat.program.nodes import OPERATIONS, Node
from rollunder.game.dice.distribution import Distribution

_MOST_CASES = 200_000  # more would take longer to go through than the die would save


def fused(program: Program, build: Builder) -> Program:
    """A program with the same chances of everything, and one die for each blow that allows it."""
    for place, blow in enumerate(program):
        if blow.name == BLOW and (die := _die_for(blow, program, build)):
            if not die.high:
                return fused([*program[:place], *program[place + 1 :]], build)
            body = rewired(blow.body[1:], {blow.body[0].value: die}, build)
            lands = replace(blow, value=build.op("<", build.constant(0), die), name="", body=body)
            rest = [*program[:place], Instruction("keep", die), lands, *program[place + 1 :]]
            return fused(rest, build)
    return program


def _die_for(blow: Instruction, program: Program, build: Builder) -> Node | None:
    hits, amount = blow.value, blow.body[0].value
    nodes = list(_operands_first([hits, amount], set()))
    tables = [node for node in nodes if node.op == "by cell"]
    rolls = [node for node in nodes if node.op == "roll"]
    if any(node.op not in (*OPERATIONS, "lookup", "roll", "sheet", "by cell") for node in nodes):
        return None  # it reads the state of the fight

    # The dice will never be rolled, so nothing else may read what comes of them.
    of_dice = set[Node]()
    for node in nodes:
        if node.op == "roll" or of_dice.intersection(node.args):
            of_dice.add(node)
    inside = Counter([hits, *(arg for node in nodes for arg in node.args)])
    everywhere = readers(program)
    if amount not in of_dice or any(everywhere[n] > inside[n] for n in of_dice - {amount}):
        return None
    if any(roll.args[0] in of_dice for roll in rolls):
        return None

    # Cells that agree in all these tables share a row. The rows and each roll get an axis of their
    # own, and broadcasting crosses them.
    rows, which = distinct_rows(np.transpose([node.table for node in tables] or [np.zeros(1, int)]))
    shape = [len(rows), *(node.high - node.low + 1 for node in rolls)]
    if prod(shape) > _MOST_CASES:
        return None
    row, *faces = np.ix_(range(len(rows)), *(range(node.low, node.high + 1) for node in rolls))
    values: dict[Node, Array] = dict(zip(rolls, faces, strict=True))
    values |= {node: rows[row, n] for n, node in enumerate(tables)}
    for node in nodes:
        if node not in values:
            values[node] = _evaluated(node, [values[arg] for arg in node.args])
    chances = np.ones(shape)
    for roll in rolls:
        chances *= _chances_of(roll)[values[roll.args[0]], values[roll] - roll.low]
    totals = np.broadcast_to(values[hits] * values[amount], shape).reshape(len(rows), -1)

    dice = [
        Distribution.gather(own[weights > 0], weights[weights > 0])
        for own, weights in zip(totals, chances.reshape(totals.shape), strict=True)
    ]
    die = build.dice(dice, which, site=rolls[0].site)
    # A blow that always does the same harm is better left as it is.
    return None if die.static and die.high else build.runnable(die)


def _operands_first(nodes: list[Node], seen: set[Node]) -> Iterator[Node]:
    """A post-order walk, which stops at a table by cell."""
    for node in nodes:
        if node not in seen:
            seen.add(node)
            if node.op != "by cell":
                yield from _operands_first(list(node.args), seen)
            yield node


def _evaluated(node: Node, args: list[Array]) -> Array:
    if node.op == "sheet":
        return np.array(node.low)
    if node.op == "lookup":
        return np.asarray(node.table.take(args[0], mode="clip"), np.int64)
    return np.asarray(OPERATIONS[node.op](*args), np.int64)


def _chances_of(roll: Node) -> Floats:
    """[row, total less the lowest]"""
    chances = np.zeros((len(roll.dice), roll.high - roll.low + 1))
    for row, die in zip(chances, roll.dice, strict=True):
        row[die.totals - roll.low] = die.chances
    return chances
