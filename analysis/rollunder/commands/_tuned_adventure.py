"""The adventures that `tune` chooses among: one for each value, as --vary would make it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from rollunder import parsing
from rollunder.commands._vary.characters import cells_of, column_named, with_values
from rollunder.errors import RollunderError, choose, notices_held
from rollunder.game.adventure.model import AdventurePlan, Counts
from rollunder.game.adventure.play import block_for, play, size_of
from rollunder.game.combat.compile.compiler import Compiler
from rollunder.game.roster.characters import Character, whose
from rollunder.montecarlo.blocks import Job
from rollunder.montecarlo.intervals import Estimate, wilson
from rollunder.montecarlo.sampler import Sampler
from rollunder.search.bisection import tries_towards
from rollunder.search.levers.base import Value, usual_values
from rollunder.search.levers.catalogue import Levers
from rollunder.search.measures import Measure
from rollunder.studies.adventures import Adventure

_MOST_TO_CHOOSE = 100_000  # the trials at each value that is tried
_MEASURES = {
    "through": "chance to get through",
    "turned_back": "chance to turn back",
    "wiped_out": "chance to be wiped out",
    "any_out": "chance that somebody is out",
    "any_dead": "chance that somebody is dying or dead",
}
_AS_OF_A_FIGHT = {"win_share": "through", "all_out": "wiped_out"}
_PLAYERS = "players"


def adventure_measure(typed: str) -> Measure:
    """What --measure names, of a whole adventure."""
    name = "_".join(str(typed).replace("-", " ").split())
    name = choose("measure of an adventure", name, [*_MEASURES, *_AS_OF_A_FIGHT])
    name = _AS_OF_A_FIGHT.get(name, name)
    return Measure(name, _MEASURES[name], 1 if name == "through" else -1, "fates")


class Tuned(NamedTuple):
    tried: list[Value]
    chances: Estimate  # [value that was tried]
    best: Value
    confirmed: Estimate  # on fresh dice


class AdventureTuning:
    """One value of all the party or, if `stat` names one, of that character wherever it is."""

    def __init__(self, adventure: Adventure, stat: str, asked: parsing.Values | None) -> None:
        self.adventure, roster = adventure, adventure.roster
        self.owner, typed = whose(stat, roster)
        is_players = not self.owner and typed.casefold() == _PLAYERS
        self.column = _PLAYERS if is_players else column_named(roster, typed, ["count"], "--stat")
        self.key = f"{self.owner.name}:{self.column}" if self.owner else self.column
        # As it stands, so that a mistake in the file is refused as `adventure` refuses it.
        self.planner = adventure.planner()
        self.planner.plan(adventure.file.step)
        fights = [roster.side(step.fight) for step in adventure.file.step if step.fight]
        self.sides = [adventure.party, *fights]
        if self.owner and not self._owners_side():
            raise RollunderError(
                f"{self.owner.name} is in neither the party nor any of its fights."
            )
        self.now, self.values = self._values(asked)
        # The lowest values of a statistic may leave somebody no health to fight with.
        while len(self.values) > 1 and not self._can_be_played(self.values[0]):
            del self.values[0]

    def _can_be_played(self, value: Value) -> bool:
        try:
            self.plan(value)
        except RollunderError:
            return False
        return True

    def _owners_side(self) -> list[Character]:
        """Those who change, in the first side that has any."""
        if not (owner := self.owner):
            return self.sides[0]
        found = ([each for each in side if each.is_or_extends(owner)] for side in self.sides)
        return next(filter(None, found), [])

    def _values(self, asked: parsing.Values | None) -> tuple[Value | None, list[Value]]:
        """The value now, and those to choose among."""
        roster, changed, column = self.adventure.roster, self._owners_side(), self.column
        if column == _PLAYERS:
            return len(changed), _asked_or(range(1, len(changed) + 1), asked, column)
        if column in cells_of(roster):
            now = changed[0].numbers.get(column)
            return now, _asked_or(usual_values(roster.rules, now or 0), asked, column)
        party, *fights = self.sides
        others = max(fights, key=len, default=[]) if changed[0] in party else party
        lever = Levers(roster, Compiler(roster.rules)).named(column)
        found, sides = lever.sides_to_tune(changed, others, asked)
        return found, sorted(sides)

    def plan(self, value: Value) -> AdventurePlan:
        adventure, roster, party = self.adventure, self.adventure.roster, self.adventure.party
        if self.column == _PLAYERS:
            adventure = adventure.for_players(value)
        elif isinstance(value, int) or value != self.now:  # the items that they have now may differ
            owners = [self.owner] if self.owner else party[:1] if self.column == "count" else party
            varied = with_values(
                roster, {f"{each.name}:{self.column}": value for each in owners}, []
            )
            # With no name given, a foe from the same row as one of the party stays as it is.
            party = varied.side([each.name for each in party])
            adventure = replace(adventure, roster=varied if self.owner else roster, party=party)
        # Those about the adventure as it stands have been given, and the rest are of a mere try.
        with notices_held():
            return adventure.planner().plan(adventure.file.step)

    def nearest(self, goal: float, measure: Measure, sampler: Sampler) -> Tuned:
        """Choose on common random numbers, and confirm on fresh dice."""
        now, values = self.now, self.values
        is_item, reported = isinstance(values[0], str), partial(_chance, measure.name)
        # Dice are shared only among blocks of one size, and the last value has the most fighters.
        block, found = block_for(self.plan(values[-1])), dict[int, Estimate]()
        trials = min(sampler.effort.trials, _MOST_TO_CHOOSE)

        def measured(places: Sequence[int]) -> list[float]:
            rolls = (partial(play, self.plan(values[n]), shared=True) for n in places)
            tallies = sampler.scout(
                (Job(roll, block, reported) for roll in rolls), len(places), trials, 1
            )
            found.update(zip(places, (tally.estimate for tally in tallies), strict=True))
            return [float(found[n].p) for n in places]

        def change(place: int) -> int:
            value = values[place]
            if isinstance(value, int) and isinstance(now, int):
                return abs(value - now)
            return value != now

        if is_item:
            measured(range(len(values)))
        else:
            tries_towards(goal, len(values), min(range(len(values)), key=change), measured)
        # Of values that do equally well, the smallest change wins.
        best = values[min(found, key=lambda n: (abs(found[n].p - goal), change(n)))]
        plan = self.plan(best)
        [tally] = sampler.simulate(
            [Job(partial(play, plan), block_for(plan), reported)], size=size_of(plan)
        )
        chances = Estimate.stacked([found[n] for n in sorted(found)])
        return Tuned([values[n] for n in sorted(found)], chances, best, tally.estimate)


def _asked_or(usual: range, asked: parsing.Values | None, column: str) -> list[Value]:
    return [*(usual if asked is None else sorted(parsing.values(asked, f"value of {column}")))]


def _chance(measure: str, counts: Counts, trials: int) -> Estimate:
    return wilson(np.array(counts.chances[measure]), trials)
