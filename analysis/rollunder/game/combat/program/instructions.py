"""What steps compile to: a few kinds of instruction, which the engine runs on many trials."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, TypeAlias

from rollunder.game.combat.program.builder import Builder
from rollunder.game.combat.program.nodes import ACTOR, Node

Opcode: TypeAlias = Literal[
    "keep", "set", "out", "fate", "stop", "where", "repeat", "call", "note", "result"
]
# The name of a "where" whose body first keeps an amount of harm, and does nothing if that is 0.
BLOW = "blow"


@dataclass(frozen=True, eq=False)
class Instruction:
    """One thing to do, in every trial of a frame. What it does depends on its opcode:

    keep    Work `value` out now, so that all who read it see one roll and the state as it is.
    set     Give the state `name` of `role` this `value`, at the operand "location" if there is one.
            A blow that sets health also has the operand "loss".
    out     Where `value` is true, give `role` the operand "fate", unless it has already "fallen".
    fate    The same, whatever fate it had.
    stop    End the program in the trials where `value` is true.
    where   Run `body` in the trials where `value` is true.
    repeat  Run `body` `value` times, with the operand "nth" counting from 1. A stop ends them all.
    call    Where `value` is true, run `routine`. Its actor is `role`, its opponent is the operand
            "other" if there is one, and the other operands are its inputs.
    note    Where `value` is true, tell an observer of the event `name` and its operands.
    result  Do nothing. It ends a turn's program, and its `value` is the number of attacks. In
            a program that only works formulas out, they are its operands.
    """

    opcode: Opcode
    value: Node
    role: int = ACTOR
    name: str = ""
    operands: Mapping[str, Node] = field(default_factory=dict)
    body: Sequence["Instruction"] = ()
    routine: "Routine | None" = None
    quote: tuple[str, str] = ("", "")  # for a replay: the step's name, and its key or formula


Program: TypeAlias = Sequence[Instruction]


class Routine(NamedTuple):
    """A program with cells of its own, since other fighters or other stances are in its roles."""

    program: Program
    others: tuple[int, ...] = ()  # the fighters who can be its opponent
    settle: Program = ()  # where ties act together, what lands its blows once all have struck


def walk(program: Program) -> Iterator[Instruction]:
    """Every instruction in order, with those inside others, but not those of a routine."""
    for instruction in program:
        yield instruction
        yield from walk(instruction.body)


def readers(program: Program) -> Counter[Node]:
    """How many instructions and nodes read each node. Keeping one does not count as reading it."""
    counts = Counter[Node]()
    waiting = [
        node
        for instruction in walk(program)
        if instruction.opcode != "keep"
        for node in (instruction.value, *instruction.operands.values())
    ]
    while waiting:
        node = waiting.pop()
        counts[node] += 1
        if counts[node] == 1:
            waiting += node.args
    return counts


def finished(program: Program) -> Program:
    """Drop what is kept for nothing to read, and mark the nodes whose values a frame must hold.

    These are dead-code elimination and common subexpressions.
    """
    counts = readers(program)
    for node, count in counts.items():
        node.shared |= count > 1

    def trimmed(part: Program) -> Iterator[Instruction]:
        for instruction in part:
            if instruction.opcode != "keep":
                yield replace(instruction, body=list(trimmed(instruction.body)))
            elif instruction.value in counts and not instruction.value.static:
                instruction.value.shared = True
                yield instruction

    return list(trimmed(program))


def rewired(program: Program, replacements: Mapping[Node, Node], build: Builder) -> Program:
    """The program with some nodes replaced, wherever they are read."""
    copies = dict(replacements)

    def copy(node: Node) -> Node:
        if node not in copies:
            args = tuple(map(copy, node.args))
            copies[node] = node if args == node.args else build.new(replace(node, args=args))
        return copies[node]

    def copied(part: Program) -> Program:
        return [
            replace(
                instruction,
                value=copy(instruction.value),
                operands={key: copy(node) for key, node in instruction.operands.items()},
                body=copied(instruction.body),
            )
            for instruction in part
        ]

    return copied(program)
