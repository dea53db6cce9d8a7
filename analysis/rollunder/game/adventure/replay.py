"""One run of an adventure, told in words."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np

from rollunder.arrays import Ints
from rollunder.game.adventure.changes import ValueChange
from rollunder.game.adventure.model import PartyTest, Stage
from rollunder.game.adventure.party import HEALTH, Party
from rollunder.game.adventure.watcher import Watcher
from rollunder.game.combat.compile.assembly import Assembly
from rollunder.game.combat.endings import FATES, STANDING
from rollunder.game.combat.engine.batch import Batch
from rollunder.game.combat.engine.randomness import RandomSource
from rollunder.game.combat.model import Fight
from rollunder.game.combat.replay import Cell, Replay
from rollunder.game.rolls.tables import outcome_names
from rollunder.words import listed, spaced

COLUMNS = ("step", "round", "event", "name", "text")
_ONLY = np.zeros(1, int)


class Teller(Watcher):
    """Writes down a single trial in `events`, as rows with the keys in `COLUMNS`."""

    reads = frozenset(("target", "roll", "level"))

    def __init__(self, setups: Mapping[Fight, tuple[Assembly, Sequence[str]]]) -> None:
        """`setups` has each fight's assembly, and its fighters' names."""
        self.setups, self.step = setups, ""
        self.events: list[dict[str, Cell]] = []
        self._replay: Replay | None = None
        self._in_a_fight = False

    def _tell(self, event: str, text: str, name: str | None = None) -> None:
        self._collect_fight_events()
        self.events.append({"step": self.step, "event": event, "name": name, "text": text})

    def _collect_fight_events(self) -> None:
        """Move into `events` whatever the fight's replay has recorded since last time."""
        while self._replay and self._replay.events:
            event = self._replay.events.pop(0) | {"step": self.step}
            self.events.append(event if self._in_a_fight else event | {"round": None})

    def batch(self, fight: Fight, trials: int, random: RandomSource) -> Batch:
        self._collect_fight_events()
        self._replay = Replay(*self.setups[fight], random.rng, fight)
        return self._replay.batch

    @contextmanager
    def fighting(self) -> Iterator[None]:
        assert self._replay is not None
        self._in_a_fight = True
        with self._replay.fighting():
            yield
        self._collect_fight_events()
        self._in_a_fight = False

    def skipped(self, stage: Stage) -> None:
        self.step = stage.name
        self._tell("skipped", "Skipped.")

    def began(self, stage: Stage, nth: int) -> None:
        self.step = stage.name
        if stage.repeat > 1:
            self.step += f" ({nth + 1} of {stage.repeat})"

    def tested(
        self, party: Party, member: int, test: PartyTest, rolled: Mapping[str, Ints]
    ) -> None:
        name, passed = party.sheets.names[member], rolled["passed"][0]
        outcome = spaced(outcome_names(party.rules)[-1 - rolled["level"][0]])
        told = f"needs {rolled['target'][0]}, rolls {rolled['roll'][0]:02}, {outcome}"
        if party.at_zero(member, _ONLY, {"life", "actions", test.key})[0] and not passed:
            told = "fails, with a statistic at zero"
        self._tell("test", f"{name} tests {test.key}: {told}.", name)

    def changed(self, party: Party, member: int, change: ValueChange, amount: Ints) -> None:
        name, now = party.sheets.names[member], party.value(change.key, member, _ONLY)[0]
        text = f"{name}'s {spaced(change.key)} changes by {amount[0]:+}"
        if change.text.lstrip("+") != str(amount[0]):
            text += f" ({change.text})"
        # The wound steps say what a loss of health leaves.
        text += "" if change.key == HEALTH and amount[0] < 0 else f", to {now}"
        self._tell("change", f"{text}.", name)

    def rested(self, party: Party, member: int) -> None:
        name = party.sheets.names[member]
        pools = (key for key in party.sheets.recovery if key in (HEALTH, *party.changes))
        now = listed(f"{party.value(key, member, _ONLY)[0]} {spaced(key)}" for key in pools)
        self._tell("rest", f"{name} rests, and has {now}." if now else f"{name} rests.", name)

    def finished(self, stage: Stage, passed: bool) -> None:
        event = stage.event
        if isinstance(event, Fight) or (isinstance(event, PartyTest) and event.needs):
            self._tell("passed" if passed else "failed", "Passed." if passed else "Failed.")
        self._collect_fight_events()

    def ended(self, through: bool, party: Party) -> None:
        fates = zip(party.sheets.names, party.fate[:, 0], strict=True)
        lost = listed(f"{name} ({FATES[fate]})" for name, fate in fates if fate != STANDING)
        self.step, verdict = "The end", "gets through" if through else "does not get through"
        text = f"The party {verdict}."
        if lost:
            text += f" Not standing: {lost}."
        self._tell("end", text)
