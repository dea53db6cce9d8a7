"""Chooses each fighter's attack and defence, where its roster leaves them open."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rollunder.arrays import Flags, Floats, Ints
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.exchange import Exchange, exchanges, harm_of
from rollunder.game.combat.compile.line_ups import Choice, Kinds, Matching
from rollunder.game.combat.compile.splitting import in_parts
from rollunder.game.combat.engine.randomness import StratifiedDice
from rollunder.game.combat.fighter import Slot, Stance
from rollunder.game.combat.model import Fight
from rollunder.game.initiative.procedure import Procedure
from rollunder.montecarlo.progress import still_working

HOW = (
    "A fighter takes the attack that does its foe the most harm on average, and the defence that "
    "comes out best against that foe's attack, counting any harm dealt back."
)
# The trials at each stage of a race. They divide evenly among the faces of the usual dice.
_STAGES = 600, 2_400, 9_600
_CLEAR = 2.5  # standard errors behind the leader, at which an option drops out
_RACES_TO_A_PROGRAM, _TRIALS_TO_A_BATCH = 2_000, 2**18


class Race(NamedTuple):
    """One choice against one foe: among attacks to make on it, or defences against its attack."""

    options: Kinds
    foe: Stance
    attacking: bool

    @property
    def exchanges(self) -> list[Exchange]:
        return [(own, self.foe) if self.attacking else (self.foe, own) for own in self.options]

    @property
    def in_a_volley(self) -> bool:
        """With [shooting], a shot is weighed as in any other round."""
        attacker = self.exchanges[0][0]
        return attacker.kind != "melee" and not attacker.fighter.shooting


class Tactics:
    """Weighs choices by racing: all options meet the same dice, until one is clearly the best.

    The dice are fixed, and do not depend on what else is weighed. So a fighter chooses alike in
    every question.
    """

    def __init__(self, procedure: Procedure) -> None:
        self.procedure = procedure
        # [option]: the mean health that it is worse by than the best.
        self._regrets: dict[Race, list[float]] = {}

    def forget(self) -> None:
        self._regrets.clear()

    def choose(self, slot: Slot, foe: Slot) -> Stance:
        return self.best([(slot, (foe,))])[0]

    def favourites(self, matchings: Sequence[Matching]) -> list[Stance]:
        """Each one's stance with the attack that it ranks first, once the sides have met."""
        answering = [(foe, (kind,)) for kind, foes in matchings for foe in foes]
        theirs = (slots[0] for slots in self.ranked(answering, "melee"))
        own = zip(self.ranked(matchings, "melee"), matchings, strict=True)
        return self.best(
            [(slots[0], tuple(next(theirs) for _ in foes)) for slots, (_, foes) in own]
        )

    def ranked(self, matchings: Sequence[Matching], phase: str) -> list[Sequence[Slot]]:
        """Slots go by the mean harm of their best attack, and the first listed wins a tie."""
        fighters = [kind.fighter for kind, _ in matchings]
        found: list[Sequence[Slot]] = [each.slots(phase == "volley") for each in fighters]
        several = [n for n, slots in enumerate(found) if len(slots) > 1]
        attacks = [(tuple(itertools.chain(*found[n])), matchings[n][1]) for n in several]
        for n, regrets in zip(several, self._weighed(attacks, attacking=True), strict=True):
            found[n] = sorted(found[n], key=lambda slot: min(map(regrets.__getitem__, slot)))
        for n, fighter in enumerate(fighters):
            if fighter.last_resort and phase != "volley":
                found[n] = [*found[n], (fighter.last_resort,)]
            if fighter.shooting and phase == "charge":
                found[n] = [slot for slot in found[n] if slot[0].is_melee]
        return found

    def best(self, choices: Sequence[Choice]) -> list[Stance]:
        """The best against its foes on average. The first listed wins a tie."""
        chosen = self._attacks(choices)
        defences = {stance: stance.fighter.with_each_defence(stance) for stance in {*chosen}}
        undecided = [n for n, own in enumerate(chosen) if len(defences[own]) > 1]

        # A defence is weighed against the attack that each foe would choose.
        faced = [[(foe, (choices[n][0],)) for foe in choices[n][1]] for n in undecided]
        distinct = [*dict.fromkeys(itertools.chain(*faced))]
        threats = dict(zip(distinct, self._attacks(distinct), strict=True))
        options = [
            (defences[chosen[n]], [threats[each] for each in own])
            for n, own in zip(undecided, faced, strict=True)
        ]
        for n, regrets in zip(undecided, self._weighed(options, attacking=False), strict=True):
            chosen[n] = min(regrets, key=regrets.__getitem__)
        return chosen

    def _attacks(self, choices: Sequence[Choice]) -> list[Stance]:
        """Each attack is weighed against the foe's first attack and defence."""
        undecided = [
            (slot, [foe[0].fighter.usual for foe in foes]) for slot, foes in choices if slot[1:]
        ]
        best = (min(each, key=each.__getitem__) for each in self._weighed(undecided, True))
        return [next(best) if slot[1:] else slot[0] for slot, _ in choices]

    def _weighed(
        self, choices: Sequence[tuple[Kinds, Sequence[Stance]]], attacking: bool
    ) -> list[dict[Stance, float]]:
        """For each choice, of options against some foes, each option's regret in all."""
        races = [[Race(options, foe, attacking) for foe in foes] for options, foes in choices]
        self._run([*{race: 0 for own in races for race in own if race not in self._regrets}])
        # An exact sum, so that the order in which a side is typed cannot tip it.
        by_foe = ([self._regrets[race] for race in own] for own in races)
        return [
            dict(zip(options, map(math.fsum, zip(*regrets, strict=True)), strict=True))
            for (options, _), regrets in zip(choices, by_foe, strict=True)
        ]

    def _run(self, races: Sequence[Race]) -> None:
        def compiled(part: Sequence[Race]) -> Fight:
            pairs = [pair for race in part for pair in race.exchanges]
            given = Circumstances(volleys=int(part[0].in_a_volley))
            return exchanges(pairs, given, self.procedure)

        for in_a_volley in (False, True):
            alike = [race for race in races if race.in_a_volley == in_a_volley]
            for start in range(0, len(alike), _RACES_TO_A_PROGRAM):
                for part, fight in in_parts(alike[start : start + _RACES_TO_A_PROGRAM], compiled):
                    self._regrets.update(zip(part, _raced(part, fight), strict=True))


def _raced(races: Sequence[Race], fight: Fight) -> list[list[float]]:
    """Each race's regrets. `fight` has a line-up for each option of each race, in order."""
    sizes = [len(race.options) for race in races]
    race_of = np.repeat(np.arange(len(races)), sizes)  # [option], as are the next three
    counts_harm_back = np.repeat([not race.attacking for race in races], sizes)
    regrets, running = np.zeros(len(race_of)), np.ones(len(race_of), bool)
    for trials in _STAGES:
        # The races go in batches, and none is split between two.
        options = np.flatnonzero(running)
        batch_of = (
            np.searchsorted(race_of[options], race_of[options]) * trials // _TRIALS_TO_A_BATCH
        )
        for part in (
            np.split(options, np.flatnonzero(np.diff(batch_of)) + 1) if options.size else ()
        ):
            still_working()
            costs = _costs(fight, part, trials, counts_harm_back[part])
            regrets[part], running[part] = _behind_the_leaders(costs, race_of[part])
        running &= np.bincount(race_of, running)[race_of] > 1
    each = iter(regrets.tolist())
    return [[*itertools.islice(each, size)] for size in sizes]


def _costs(fight: Fight, options: Ints, trials: int, defending: Flags) -> Floats:
    """[option, trial]: the health that one attack costs the chooser, less what it costs the foe.

    Nobody loses more than all its health, and an attacker does not count what it loses itself.
    """
    wanted = np.zeros(fight.line_ups, int)
    wanted[options] = trials
    harm = harm_of(fight, StratifiedDice(wanted), wanted)
    by_attacker, by_foe = np.minimum(harm.lost, harm.full).reshape(2, -1, trials)
    return np.where(defending[:, None], by_foe - by_attacker, -by_foe).astype(float)


def _behind_the_leaders(costs: Floats, race_of: Ints) -> tuple[Floats, Flags]:
    """[option]: its mean cost over that of its race's best, and whether it might yet lead."""
    trials, ranked = costs.shape[1], np.lexsort((costs.sum(axis=1), race_of))
    leaders = ranked[np.searchsorted(race_of, race_of)]
    differences = costs - costs[leaders]
    mean = differences.sum(axis=1) / trials
    variance = np.einsum("ij,ij->i", differences, differences) / trials - mean**2
    # One that never differs from the leader is as good, and more trials would not part them.
    close = mean < _CLEAR * np.sqrt(variance.clip(0) / trials)
    return mean, close | (leaders == np.arange(len(costs)))
