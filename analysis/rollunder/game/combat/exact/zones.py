"""The exact duel with risk zones, where a Knock-down ties the two fighters' fates together."""

import numpy as np

from rollunder.arrays import Floats
from rollunder.game.combat.fast.model import NO_ATTACK, Phase, TableFight
from rollunder.game.combat.fast.simulate import steps
from rollunder.game.combat.model import A_WINS, B_WINS, DRAW, UNFINISHED, Endings
from rollunder.game.dice.attrition import NEGLIGIBLE, step_matrix

# Who strikes, moment by moment, when A leads, when B leads, and when they are level.
_ORDERS = (((0,), (1,)), ((1,), (0,)), ((0, 1),))


def zoned_duel(fight: TableFight, orders: tuple[float, float, float]) -> Endings:
    total = Endings.none(2)
    alert = [1.0, 1.0] if fight.alert is None else fight.alert.mean(axis=1).tolist()
    branches = [(None, min(alert)), (int(np.argmin(alert)), 1 - min(alert))]
    mixes = (
        [(np.eye(3)[n], weight) for n, weight in enumerate(orders)]
        if fight.order_once
        else [(np.array(orders), 1.0)]
    )
    for surprised, chance in branches:
        for mix, weight in mixes:
            if chance * weight > 0:
                total += _Duel(fight).played(mix, surprised) * (chance * weight)
    return total


class _Duel:
    """A fighter's state is its health, or health + size once knocked down. Rows are A's."""

    def __init__(self, fight: TableFight) -> None:
        self.fight, self.ends = fight, Endings.none(2)
        self.sizes = [health + 1 for health in fight.health]
        self.health = [np.tile(np.arange(size), 2) for size in self.sizes]
        self._wounds: dict[tuple[Phase, int], Floats] = {}

    def played(self, mix: Floats, surprised: int | None) -> Endings:
        state = np.zeros([2 * size for size in self.sizes])
        state[self.fight.health] = 1
        for step in steps(self.fight):
            able = {n for n in (0, 1) if step.phase.table[n][1 - n] != NO_ATTACK}
            able -= {surprised} if step.surprise else set()
            after = np.zeros_like(state)
            for weight, order in zip(mix, _ORDERS, strict=True):
                part = state * weight
                for strikers in order if weight else ():
                    for _ in range(step.phase.attacks):
                        part = self.without_the_fallen(
                            self.struck(part, step.phase, able & {*strikers}), step.round
                        )
                after += part
            state = after
            if state.sum() <= NEGLIGIBLE:
                return self.ends
        self.ends.outcomes[UNFINISHED] = state.sum()
        self.count_standing(state)
        return self.ends

    def struck(self, state: Floats, phase: Phase, strikers: set[int]) -> Floats:
        # Each way that the strikers can be up or down. One who is down gets up instead of striking.
        parts: list[tuple[Floats, set[int]]] = [(state, strikers)]
        for striker in strikers:
            size, split = self.sizes[striker], []
            for part, striking in parts:
                up, risen = np.zeros_like(part), np.zeros_like(part)
                rows = np.swapaxes(part, 0, striker)
                np.swapaxes(up, 0, striker)[:size] = rows[:size]
                np.swapaxes(risen, 0, striker)[:size] = rows[size:]
                split += [(up, striking), (risen, striking - {striker})]
            parts = split
        total = np.zeros_like(state)
        for part, striking in parts:
            on_b = part @ self.wounds(phase, 1) if 0 in striking else part
            total += self.wounds(phase, 0).T @ on_b if 1 in striking else on_b
        return total

    def wounds(self, phase: Phase, victim: int) -> Floats:
        """The chance of going from each of the victim's states to each other in one attack."""
        if (phase, victim) not in self._wounds:
            zones, size = self.fight.zones, self.sizes[victim]
            assert zones is not None
            plain = step_matrix(size - 1, phase.losses[phase.table[1 - victim][victim]])
            fails = np.tril(plain, -1) * (1 - zones.resists[victim].mean())
            left = np.arange(size)
            out = fails * (left <= zones.unconscious[victim])
            down = (fails - out) * (left <= zones.knock_down[victim])
            unmoved = plain - out - down
            unmoved[:, 0] += out.sum(axis=1)
            self._wounds[phase, victim] = np.block([[unmoved, down], [0 * plain, unmoved + down]])
        return self._wounds[phase, victim]

    def without_the_fallen(self, state: Floats, number: int) -> Floats:
        a, b = self.health[0][:, None] > 0, self.health[1] > 0
        over = state * ~(a & b)
        for outcome, where in ((A_WINS, a & ~b), (B_WINS, b & ~a), (DRAW, ~a & ~b)):
            self.ends.outcomes[outcome] += over[where].sum()
        self.ends.rounds[number - 1] += over.sum()
        self.count_standing(over)
        return state - over

    def count_standing(self, state: Floats) -> None:
        for fighter, health in enumerate(self.health):
            chances = state.sum(axis=1 - fighter)
            self.ends.standing[fighter] += chances @ (health > 0)
            self.ends.health[fighter] += chances @ health
