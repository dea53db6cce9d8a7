"""What steps compile to: a few kinds of instruction, which the engine runs on many trials."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from rollunder.game.combat.program.nodes import KIND, Builder, Node

Opcode: TypeAlias = Literal["keep", "set", "out", "stop", "where", "repeat", "note", "result"]


@dataclass(frozen=True, eq=False)
class Instruction:
    """
    keep    works `value` out now, before the state that it reads can change
    set     gives the state `name` of `role` this value, at `operands["location"]` if there is one
    out     takes `role` out wherever `value` is the number of a fate, unless `operands["fallen"]`
    stop    ends the program wherever `value` is true
    where   runs `body` wherever `value` is true
    repeat  runs `body` `value` times, with `operands["nth"]` counting from 1
    note    tells an observer `name` and `operands`, wherever `value` is true
    """

    opcode: Opcode
    value: Node
    role: int = 0
    name: str = ""
    operands: Mapping[str, Node] = field(default_factory=dict)
    body: Sequence["Instruction"] = ()
    quote: tuple[str, str] = ("", "")  # for a replay: the step's name, and its key or formula


Program: TypeAlias = Sequence[Instruction]


def walk(program: Program) -> Iterator[Instruction]:
    for instruction in program:
        yield instruction
        yield from walk(instruction.body)


def finished(program: Program) -> Program:
    """Mark the nodes that are read twice, and drop what is kept for nothing to read."""
    readers = Counter[Node]()
    waiting = [
        n for i in walk(program) if i.opcode != "keep" for n in (i.value, *i.operands.values())
    ]
    while waiting:
        readers[node := waiting.pop()] += 1
        waiting += node.args if readers[node] == 1 else ()
    for node, count in readers.items():
        node.shared |= count > 1

    def trimmed(part: Program) -> Program:
        kept = [
            i for i in part if i.opcode != "keep" or (i.value in readers and not i.value.static)
        ]
        for instruction in kept:
            instruction.value.shared |= instruction.opcode == "keep"
        return [replace(each, body=trimmed(each.body)) for each in kept]

    return trimmed(program)


def lined_up(program: Program, build: Builder) -> Program:
    """The program for the same kinds of fighter in other places, which `build` knows."""
    moved: dict[Node, Node] = {}

    def move(node: Node) -> Node:
        if node.args and node not in moved:
            own = node.label == KIND
            args = build.kind_of(node.role).args if own else tuple(map(move, node.args))
            moved[node] = node if args == node.args else build.new(replace(node, args=args))
        return moved.get(node, node)

    def each_moved(part: Program) -> Program:
        return [
            replace(
                each,
                value=move(each.value),
                operands={key: move(node) for key, node in each.operands.items()},
                body=each_moved(each.body),
            )
            for each in part
        ]

    return each_moved(program)


def digest(program: Program) -> Hashable:
    """Equal for programs that do the same."""
    return tuple(
        (
            i.opcode,
            i.value.digest,
            i.role,
            i.name,
            len(i.body),
            *(n.digest for n in i.operands.values()),
        )
        for i in walk(program)
    )
