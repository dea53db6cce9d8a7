"""Fuses a roll to hit and its damage into one loaded die, where nothing else reads them.

A blow compiles to `where(hits) {keep amount; ...}`. If `hits` and `amount` rest only on dice and
on which kinds of fighter meet, then every way that those dice can fall is worked out beforehand,
and one draw gives the amount, with 0 for a miss. No state goes into the die, so it cannot matter
when it is drawn. This makes a plain fight about an eighth quicker, and it shows exactly when
armour stops every blow.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from math import prod

import numpy as np

from rollunder.arrays import Array, Floats
from rollunder.game.combat.program.builder import Builder
from rollunder.game.combat.program.instructions import BLOW, Instruction, Program, readers, rewired
from rollunder.game.combat.program.nodes import KIND, OPERATIONS, Node
from rollunder.game.dice.distribution import Distribution

_MOST_CASES = 200_000  # more would take longer to go through than the die would save


def fused(program: Program, build: Builder) -> Program:
    """A program with the same chances of everything, and one die for each blow that allows it."""
    for place, blow in enumerate(program):
        if blow.name == BLOW and (die := _die_for(blow, program, build)):
            body = rewired(blow.body[1:], {blow.body[0].value: die}, build)
            lands = replace(blow, value=build.op("<", build.constant(0), die), name="", body=body)
            rest = [*program[:place], Instruction("keep", die), lands, *program[place + 1 :]]
            return fused(rest, build)
    return program


def _die_for(blow: Instruction, program: Program, build: Builder) -> Node | None:
    hits, amount = blow.value, blow.body[0].value
    nodes = list(_operands_first([hits, amount], set()))
    kinds = [node for node in nodes if node.label == KIND]
    rolls = [node for node in nodes if node.op == "roll"]
    if any(node.op not in (*OPERATIONS, "lookup", "roll", "sheet") for node in nodes):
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

    # Give each kind and each roll an axis of its own, and let broadcasting cross them.
    shape = [node.high - node.low + 1 for node in (*kinds, *rolls)]
    if prod(shape) > _MOST_CASES:
        return None
    axes = np.ix_(*(np.arange(node.low, node.high + 1) for node in (*kinds, *rolls)))
    values: dict[Node, Array] = dict(zip((*kinds, *rolls), axes, strict=True))
    for node in nodes:
        if node not in values:
            values[node] = _evaluated(node, [values[arg] for arg in node.args])
    chances = np.ones(shape)
    for roll in rolls:
        chances *= _chances_of(roll)[values[roll.args[0]], values[roll] - roll.low]
    totals = np.broadcast_to(values[hits] * values[amount], shape)

    # The die has a row for each way that the kinds can meet.
    rows, row = prod(shape[: len(kinds)]), build.constant(0)
    for kind, size in zip(kinds, shape, strict=False):
        row = build.op("+", build.op("*", row, build.constant(size)), kind)
    dice = [
        Distribution.gather(own[weights > 0], weights[weights > 0])
        for own, weights in zip(totals.reshape(rows, -1), chances.reshape(rows, -1), strict=True)
    ]
    # The block's nodes were made for the amount's range, which a miss widens only down to 0.
    high = max(1, *(int(die.totals[-1]) for die in dice))
    if len({die.key for die in dice}) == 1:
        dice, row = dice[:1], build.constant(0)
    node = Node("roll", (row,), 0, high, dice=[[die] for die in dice], site=rolls[0].site)
    return build.new(node)


def _operands_first(nodes: list[Node], seen: set[Node]) -> Iterator[Node]:
    """A post-order walk, which stops at a fighter's kind."""
    for node in nodes:
        if node not in seen:
            seen.add(node)
            if node.label != KIND:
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
    for row, (die,) in zip(chances, roll.dice, strict=True):
        row[die.totals - roll.low] = die.chances
    return chances
