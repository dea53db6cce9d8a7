"""Chooses each fighter's attack and defence, where its roster leaves them open."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rollunder.arrays import Flags, Floats, Ints
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.exchange import Exchange, exchanges, harm_of
from rollunder.game.combat.compile.line_ups import Kinds, Matching
from rollunder.game.combat.compile.splitting import in_parts
from rollunder.game.combat.engine.randomness import StratifiedDice
from rollunder.game.combat.fighter import Fighter, Stance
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

    def choose(self, fighter: Fighter, foes: Sequence[Fighter], volley: bool) -> Stance | None:
        return self.choose_all([(fighter.usual, tuple(foe.usual for foe in foes))], volley)[0]

    def choose_all(self, matchings: Sequence[Matching], volley: bool) -> list[Stance | None]:
        """For each, the best against its foes on average. The first listed wins a tie."""
        chosen = self._attacks(matchings, volley)
        with_attack = {stance: _defences(stance) for stance in {*chosen} if stance}
        undecided = [n for n, own in enumerate(chosen) if own and len(with_attack[own]) > 1]

        # A defence is weighed against the attack that each foe would choose.
        threatened = {(foe, (matchings[n][0],)): 0 for n in undecided for foe in matchings[n][1]}
        threats = dict(zip(threatened, self._attacks([*threatened], False), strict=True))
        choices = []
        for n in undecided:
            own, (kind, foes) = chosen[n], matchings[n]
            assert own is not None
            choices.append((with_attack[own], [threats[foe, (kind,)] or foe for foe in foes]))
        for n, best in zip(undecided, self._best(choices, attacking=False), strict=True):
            chosen[n] = best
        return chosen

    def _attacks(self, matchings: Sequence[Matching], volley: bool) -> list[Stance | None]:
        """Each attack is weighed against the foe's first attack and defence."""
        options = {kind: _attacks(kind.fighter, volley) for kind in {kind for kind, _ in matchings}}
        undecided = [(options[kind], foes) for kind, foes in matchings if len(options[kind]) > 1]
        best = iter(self._best(undecided, attacking=True))
        return [
            next(best) if len(options[kind]) > 1 else next(iter(options[kind]), None)
            for kind, _ in matchings
        ]

    def _best(
        self, choices: Sequence[tuple[Kinds, Sequence[Stance]]], attacking: bool
    ) -> list[Stance]:
        """For each choice, of options against some foes, the one with the least regret in all."""
        races = [[Race(options, foe, attacking) for foe in foes] for options, foes in choices]
        self._run([*{race: 0 for own in races for race in own if race not in self._regrets}])
        best = []
        for (options, _), own in zip(choices, races, strict=True):
            # An exact sum, so that the order in which a side is typed cannot tip it.
            totals = [*map(math.fsum, zip(*map(self._regrets.__getitem__, own), strict=True))]
            best.append(options[totals.index(min(totals)) if totals else 0])
        return best

    def _run(self, races: Sequence[Race]) -> None:
        def compiled(part: Sequence[Race]) -> Fight:
            pairs = [pair for race in part for pair in race.exchanges]
            return exchanges(pairs, Circumstances(), self.procedure)

        for in_a_volley in (False, True):
            alike = [
                each for each in races if (each.exchanges[0][0].kind != "melee") == in_a_volley
            ]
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


def stances(fighter: Fighter, volley: bool) -> Kinds:
    """Each way that a fighter could fight, in close combat or in a volley."""
    if not volley:
        return fighter.stances("melee")
    if fighter.volley:
        return fighter.stances(fighter.volley)
    # In a [fight] section, a weapon in the weapon column is for close combat, even a pistol.
    in_hand = () if fighter.rules.settings.fight else fighter.stances("melee")
    return tuple(stance for stance in in_hand if stance.ranged)


def _attacks(fighter: Fighter, volley: bool) -> Kinds:
    """A stance for each of its attacks, with its first defence."""
    own = stances(fighter, volley)
    return tuple(stance for stance in own if stance.choices == own[0].choices)


def _defences(attacking: Stance) -> Kinds:
    """The stances that have the same attack."""
    own = attacking.fighter.stances(attacking.kind)
    return tuple(stance for stance in own if stance.attack is attacking.attack)
