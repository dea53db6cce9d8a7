"""Chooses each fighter's attack and defence, where its roster leaves them open."""

from collections.abc import Hashable, Sequence

import numpy as np

from rollunder.arrays import Floats
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.exchange import exchange, harm_of
from rollunder.game.combat.fighter import Fighter, Stance
from rollunder.game.initiative.procedure import Procedure
from rollunder.montecarlo.blocks import generator

# The seed is fixed, so that a fighter chooses alike in every question.
_TRIALS, _SEED = 20_000, 0
HOW = (
    "A fighter takes the attack that does its foe the most harm on average, and the defence that "
    "comes out best against that foe's attack, counting any harm dealt back."
)


class Tactics:
    """Weighs each choice by simulating one attack many times, and remembers what it finds."""

    def __init__(self, procedure: Procedure) -> None:
        self.procedure = procedure
        self._harms: dict[Hashable, Floats] = {}
        self._stances: dict[tuple[Fighter, bool], list[Stance]] = {}

    def stances(self, fighter: Fighter, volley: bool) -> list[Stance]:
        """Each way that a fighter could fight, in close combat or in a volley."""
        if (fighter, volley) not in self._stances:
            if len(self._stances) > 20_000:
                self._stances.clear()
                self._harms.clear()
            self._stances[fighter, volley] = _stances(fighter, volley)
        return self._stances[fighter, volley]

    def choose(self, fighter: Fighter, foes: Sequence[Fighter], volley: bool) -> Stance | None:
        """The best against these foes on average. The first listed wins a tie."""
        stances = self.stances(fighter, volley)
        if len(stances) < 2:
            return next(iter(stances), None)
        # Sorted, so that the order in which a side is typed cannot tip a sum.
        foes = sorted(foes, key=lambda foe: foe.name)
        attack = self._attacking(fighter, foes, volley).attack
        defences = [stance for stance in stances if stance.attack is attack]

        def net_harm(stance: Stance) -> float:
            harms = [self._harm(self._attacking(foe, [fighter], False), stance) for foe in foes]
            return float(sum(taken - dealt for dealt, taken in harms))

        return min(defences, key=net_harm) if len(defences) > 1 else defences[0]

    def _attacking(self, fighter: Fighter, foes: Sequence[Fighter], volley: bool) -> Stance:
        """Each attack is weighed against the foe's first attack and defence."""
        stances = self.stances(fighter, volley)
        attacks = [stance for stance in stances if stance.choices == stances[0].choices]

        def harm(stance: Stance) -> float:
            return float(sum(self._harm(stance, self.stances(foe, False)[0])[1] for foe in foes))

        return max(attacks, key=harm) if len(attacks) > 1 else attacks[0]

    def _harm(self, attacker: Stance, foe: Stance) -> Floats:
        """[party]: the mean health that one attack costs each, up to all of it."""
        if (attacker, foe) not in self._harms:
            fight = exchange(attacker, foe, Circumstances(), self.procedure).fight()
            if fight.key not in self._harms:
                harm = harm_of(fight, generator(_SEED), _TRIALS)
                self._harms[fight.key] = np.minimum(harm.lost, harm.full[:, None]).mean(axis=1)
            self._harms[attacker, foe] = self._harms[fight.key]
        return self._harms[attacker, foe]


def _stances(fighter: Fighter, volley: bool) -> list[Stance]:
    if not volley:
        return list(fighter.stances("melee"))
    if fighter.volley:
        return list(fighter.stances(fighter.volley))
    # In a [fight] section, a weapon in the weapon column is for close combat, even a pistol.
    in_hand = [] if fighter.rules.settings.fight else fighter.stances("melee")
    return [stance for stance in in_hand if stance.ranged]
