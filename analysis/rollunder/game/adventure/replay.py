"""One run of an adventure, told in words."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np

from rollunder.arrays import Ints
from rollunder.game.adventure.model import Change, PartyFight, PartyTest, Retry, Stage
from rollunder.game.adventure.party import Party
from rollunder.game.adventure.values import HEALTH
from rollunder.game.adventure.watcher import Watcher
from rollunder.game.combat.compile.assembly import Assembly
from rollunder.game.combat.endings import FATES, FLED, STANDING
from rollunder.game.combat.engine.batch import Batch
from rollunder.game.combat.engine.randomness import RandomSource
from rollunder.game.combat.model import Fight
from rollunder.game.combat.replay import Cell, Replay
from rollunder.game.rolls.tables import outcome_names
from rollunder.words import listed, spaced

COLUMNS = ("step", "round", "event", "name", "text")
_VERDICTS = {"through": "gets through", "turned_back": "turns back", "wiped_out": "is wiped out"}
_ONLY = np.zeros(1, int)


class Teller(Watcher):
    """Writes down a single trial in `events`, as rows with the keys in `COLUMNS`."""

    reads = frozenset(("target", "roll", "level"))

    def __init__(self, setups: Mapping[Fight, tuple[Assembly, Sequence[str]]]) -> None:
        """`setups` has each fight's assembly, and its fighters' names."""
        self.setups, self.step = setups, ""
        self.events: list[dict[str, Cell]] = []
        self._replays: list[Replay] = []  # the scene's, and then the latest fight's
        self._in_a_fight = False

    def _tell(self, event: str, text: str, name: str | None = None) -> None:
        self._collect_engine_events()
        self.events.append({"step": self.step, "event": event, "name": name, "text": text})

    def _collect_engine_events(self) -> None:
        """Move into `events` whatever the engine's replays have recorded since last time."""
        for replay in self._replays:
            for event in replay.taken():
                event |= {"step": self.step}
                self.events.append(event if self._in_a_fight else event | {"round": None})

    def batch(self, fight: Fight, trials: int, random: RandomSource) -> Batch:
        self._collect_engine_events()
        self._replays[1:] = [Replay(*self.setups[fight], random.rng, fight)]
        return self._replays[-1].batch

    @contextmanager
    def fighting(self) -> Iterator[None]:
        self._in_a_fight = True
        with self._replays[-1].fighting():
            yield
        self._collect_engine_events()
        self._in_a_fight = False

    def began(self, stage: Stage, nth: int) -> None:
        self._collect_engine_events()
        self.step = stage.name
        if stage.repeat > 1:
            self.step += f" ({nth + 1} of {stage.repeat})"

    def skipped(self) -> None:
        self._tell("skipped", "Skipped.")

    def picked(self, party: Party, member: int, other: int) -> None:
        name, names = party.sheets.names[member], party.sheets.names
        self._tell("pick", f"{name} picks {'itself' if other == member else names[other]}.", name)

    def tested(
        self, party: Party, member: int, test: PartyTest, rolled: Mapping[str, Ints], stopped: bool
    ) -> None:
        name, passed = party.sheets.names[member], rolled["passed"][0]
        outcome = spaced(outcome_names(party.rules)[-1 - rolled["level"][0]])
        told = f"needs {rolled['target'][0]}, rolls {rolled['roll'][0]:02}, {outcome}"
        if test.against:
            told += f", and {'wins' if passed else 'does not win'} against {test.against.value[0]}"
        if stopped:
            told = "fails, with a statistic at zero"
        self._tell("test", f"{name} tests {test.key}: {told}.", name)

    def retried(self, party: Party, member: int, retry: Retry) -> None:
        name = party.sheets.names[member]
        what = "turns that into a pass" if retry.passes else "tries again"
        self._tell("second chance", f"{name} {what}.", name)

    def changed(self, party: Party, member: int, change: Change, amount: Ints) -> None:
        name, now = party.sheets.names[member], party.value(change.key, member, _ONLY)[0]
        text = f"{name}'s {spaced(change.key)} changes by {amount[0]:+}"
        if change.text.lstrip("+-") != str(abs(amount[0])):
            text += f" ({change.text})"
        # The wound steps say what a loss of health leaves.
        text += "" if change.key == HEALTH and amount[0] < 0 else f", to {now}"
        self._tell("change", f"{text}.", name)

    def became(self, party: Party, member: int) -> None:
        name, fate = party.sheets.names[member], party.fate[member, 0]
        words = {STANDING: "stands again", FLED: "has fled"}.get(fate, f"is {FATES[fate]}")
        self._tell("fate", f"{name} {words}.", name)

    def rested(self, party: Party, member: int) -> None:
        name, sheets = party.sheets.names[member], party.sheets
        pools = [*sheets.values.keys() & {HEALTH}, *sorted(sheets.pools)]
        now = listed(f"{party.value(key, member, _ONLY)[0]} {spaced(key)}" for key in pools)
        self._tell("rest", f"{name} rests, and has {now}." if now else f"{name} rests.", name)

    def finished(self, stage: Stage, passed: bool) -> None:
        event = stage.event
        if isinstance(event, PartyFight) or (isinstance(event, PartyTest) and event.needs):
            self._tell("passed" if passed else "failed", "Passed." if passed else "Failed.")
        self._collect_engine_events()

    def ended(self, end: str, party: Party) -> None:
        fates = zip(party.sheets.names, party.fate[:, 0], strict=True)
        lost = listed(f"{name} ({FATES[fate]})" for name, fate in fates if fate != STANDING)
        self._collect_engine_events()
        self.step, text = "The end", f"The party {_VERDICTS[end]}."
        if lost:
            text += f" Not standing: {lost}."
        self._tell("end", text)
