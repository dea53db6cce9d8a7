"""One fight, step by step, from the same engine as the millions."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.random import Generator

from rollunder.arrays import Ints
from rollunder.game.combat.compile.assembly import Assembly
from rollunder.game.combat.endings import FATES, FLED, OUTCOMES, STANDING
from rollunder.game.combat.engine.batch import Batch
from rollunder.game.combat.engine.frames import Frame
from rollunder.game.combat.engine.order import TurnOrder
from rollunder.game.combat.engine.randomness import RandomSource
from rollunder.game.combat.engine.simulate import played
from rollunder.game.combat.model import Fight, InitiativeGroup
from rollunder.game.combat.program.instructions import Instruction
from rollunder.game.combat.program.nodes import OPPONENT, Node
from rollunder.game.rolls.tables import outcome_names
from rollunder.words import listed, spaced

COLUMNS = (
    "round",
    "event",
    "step",
    "name",
    "foe",
    "target",
    "roll",
    "outcome",
    "location",
    "dice",
    "damage",
    "health",
    "text",
)
Cell: TypeAlias = str | int | None
Told: TypeAlias = tuple[str, dict[str, Cell]]  # an event in words, and its other cells
_VERDICTS = ("Side A wins", "Side B wins", "A draw", "Unfinished")


@dataclass
class _Attack:
    """What an attack has come to so far."""

    names: tuple[str, str] | None = None  # the attacker and its foe, once it has rolled to hit
    passed: bool = False
    landed: bool = False
    struck_back: int | None = None  # the place among the events where the attacker was first hurt


class Replay:
    """An `Observer` of a batch of one trial, which writes down what each step does.

    `names` has each fighter's. The assembly must have been set up to watch "everything".
    """

    def __init__(
        self, assembly: Assembly, names: Sequence[str], rng: Generator, fight: Fight | None = None
    ) -> None:
        self.assembly, self.names, self.combat = assembly, names, assembly.combat
        self.batch = Batch(fight or assembly.fight(), 1, RandomSource(rng), self)
        self.events: list[dict[str, Cell]] = []
        self._dice: list[tuple[str, int]] = []  # rolled since the last event
        self._quoted = {""}  # formulas
        self._attacks: list[_Attack] = []  # under way, one inside another

    def told(self) -> dict[str, list[Cell]]:
        """Play the fight, and give what happened as columns."""
        with self.fighting():
            list(played(self.batch))
        return {column: [event.get(column) for event in self.events] for column in COLUMNS}

    def taken(self) -> list[dict[str, Cell]]:
        """Hand over the events so far. Dice that none of them told are forgotten."""
        events, self.events, self._dice = self.events, [], []
        return events

    @contextmanager
    def fighting(self) -> Iterator[None]:
        self._tell("start", f"The fighters: {self._standing()}.")
        yield
        a, b = self.batch.standing[:, 0] > 0
        outcome = [a > b, b > a, not (a or b), True].index(True)
        text = f"{_VERDICTS[outcome]}. Left standing: {self._standing()}."
        self._tell("end", text, outcome=OUTCOMES[outcome])

    def _standing(self) -> str:
        fighters = zip(self.names, self.batch.health[:, 0], self.batch.fate[:, 0], strict=True)
        standing = [
            f"{name} ({health} health)" for name, health, fate in fighters if fate == STANDING
        ]
        return listed(standing, len(self.names)) or "nobody"

    def _tell(self, event: str, text: str, **facts: Cell) -> None:
        self.events.append({"round": self.batch.round, "event": event, "text": text, **facts})

    def rolled(self, node: Node, rows: Ints | int, totals: Ints) -> None:
        if written := node.written.get(node.dice[int(np.ravel(rows)[0])].key):
            self._dice.append((written, int(totals[0])))

    def ordered(self, group: InitiativeGroup, thrown: Ints, order: TurnOrder) -> None:
        assert order.queue is not None
        rolls, standing = (
            self.assembly.scores.rolls,
            np.flatnonzero(self.batch.fate[:, 0] == STANDING),
        )

        changed = self.batch.initiative
        initiative = self.assembly.order[..., 0] if changed is None else changed

        def described(fighter: int) -> str:
            rolled = f" rolls {rolls[thrown[fighter, 0]]}" if rolls.size else ""
            return f"{self.names[fighter]} ({initiative[fighter, 0]}){rolled}"

        turns = [[described(n) for n in place if n in standing] for place in order.queue[..., 0]]
        if self.batch.going[0]:
            told = ", ".join(" with ".join(together) for together in turns if together)
            self._tell("initiative", f"Initiative: {told}.")

    def note(self, instruction: Instruction, frame: Frame) -> None:
        """Turn an instruction's event into a row. `StepCompiler` decides what events there are."""
        event, (step, key), role = instruction.name, instruction.quote, instruction.role
        facts = {key: int(frame.numbers(node)[0]) for key, node in instruction.operands.items()}
        facts.setdefault("value", int(frame.numbers(instruction.value)[0]))
        name = self.names[int(frame.who(role)[0])]
        foe = self.names[int(frame.who(1 - role)[0])] if frame.has(OPPONENT) else None
        if event in ("attack begins", "attack ends"):
            self._around_an_attack(event)
            return
        if event in ("hurt", "unhurt", "out", "stop") and not self._is_told(event, step, name):
            text, cells = "", dict[str, Cell]()
        elif event in ("hurt", "unhurt"):
            text, cells = self._blow(name, " ".join(key.split()), facts)
        elif event == "test" and "weapon" in facts:
            self._attacks[-1].names, self._attacks[-1].passed = (
                (name, foe or ""),
                bool(facts["passed"]),
            )
            weapon = key.split("\n")[facts["weapon"]]
            text, cells = self._test(f"{name} attacks {foe}{_with(weapon)},", facts)
        elif event == "test":
            text, cells = self._test(name, facts)
        elif event == "set":
            text, cells = self._change(name, key, facts)
        else:
            text, cells = self._other(event, name, foe, (step, key), facts)
        self._dice.clear()
        if text:
            text = f"{step}: {text}." if step else f"{text}."
            self._tell(event, text, step=step, name=name, foe=foe, **cells)

    def _around_an_attack(self, event: str) -> None:
        if event == "attack begins":
            self._attacks.append(_Attack())
        elif (attack := self._attacks.pop()).names and not attack.landed:
            name, foe = attack.names
            self._tell("miss", f"{name} misses {foe}.", name=name, foe=foe)
            if attack.struck_back is not None:
                # A miss is known only now, but whoever fell to the answering blow missed first.
                self.events.insert(attack.struck_back, self.events.pop())

    def _is_told(self, event: str, step: str, name: str) -> bool:
        """Note any harm to either fighter. A blow of nothing is told only if it was a hit."""
        if not (self._attacks and (attack := self._attacks[-1]).names):
            return True
        if event == "stop":
            # The miss that follows says as much, but only if the step has shown itself already.
            return attack.landed or (attack.passed and self.events[-1].get("step") != step)
        if name == attack.names[0] and attack.struck_back is None:
            attack.struck_back = len(self.events)
        lands = name == attack.names[1] and (event != "unhurt" or attack.passed)
        attack.landed |= lands
        return lands or event != "unhurt" or bool(self._dice and name != attack.names[1])

    def _change(self, name: str, state: str, facts: dict[str, int]) -> Told:
        value, declared, cells = facts["value"], self.combat.state.get(state), dict[str, Cell]()
        shown = ("yes" if value else "no") if facts["truth"] else str(value)
        if declared and declared.remembers:
            shown = self.names[value - 1] if value else "nobody"
        if "location" in facts:
            cells["location"] = location = list(self.combat.locations)[facts["location"]]
            state += f" on the {spaced(location)}"
        return f"{name}'s {state} is now {shown}{self._working()}", cells

    def _working(self, read: Sequence[str] = ()) -> str:
        """The dice rolled since the last event, and any other numbers, in brackets."""
        parts = [*(f"{dice} rolls {total}" for dice, total in self._dice), *read]
        return f" ({', '.join(parts)})" if parts else ""

    def _test(self, who: str, facts: dict[str, int]) -> Told:
        outcome = outcome_names(self.assembly.rules)[-1 - facts["level"]]
        text = f"{who} needs {facts['target']}, rolls {facts['roll']:02}, {spaced(outcome)}"
        return text, {"target": facts["target"], "roll": facts["roll"], "outcome": outcome}

    def _blow(self, name: str, formula: str, facts: dict[str, int]) -> Told:
        lost = facts["value"] if "left" in facts else 0
        cells: dict[str, Cell] = {"damage": lost, "health": facts.get("left")}
        cells["dice"] = sum(total for _, total in self._dice) if self._dice else None
        text = f"{name} loses {lost or 'nothing'}"
        if "location" in facts:
            cells["location"] = location = list(self.combat.locations)[facts["location"]]
            text += f" on the {spaced(location)}"
        read = (f"{key[5:]} {n}" for key, n in facts.items() if n and key.startswith("read "))
        text += self._working([*read]) + (f", and has {facts['left']} left" if lost else "")
        if formula not in self._quoted:
            self._quoted.add(formula)
            text += f". The rule: {formula}"
        return text, cells

    def _other(
        self, event: str, name: str, foe: str | None, quote: tuple[str, str], facts: dict[str, int]
    ) -> Told:
        value, dice, (_, key) = facts["value"], self._working(), quote
        shown = ("yes" if value else "no") if facts.get("truth") else value
        in_a_volley = self.batch.round <= self.batch.fight.volleys
        if event == "out":
            verb, fate = "has" if facts["fate"] == FLED else "is", FATES[facts["fate"]]
            again = " again" if facts["fate"] == STANDING else ""
            return f"{name} {verb} {fate}{again}{dice}", {"outcome": fate}
        return {
            "idle": f"{name} cannot {'shoot in this volley' if in_a_volley else 'attack'}",
            "reroll": f"{name} spends a reroll",
            "let": f"{key} is {shown}{dice}" if value or dice else "",
            "action": f"{name} spends the turn on this",
            "pick": f"{name} picks {'itself' if foe == name else foe}",
            "redirect": f"{name}'s attack goes to {foe} instead",
            "do": f"{name} makes an attack at once" if key == "attack" else "",
            "reload": f"{name} {'has reloaded' if value else 'is reloading'}",
            "stop": f"{name}'s {key} ends here",
        }[event], {}


def _with(weapon: str) -> str:
    if not weapon:
        return ""
    return f" {weapon}" if weapon.casefold() == "unarmed" else f" with {weapon}"
