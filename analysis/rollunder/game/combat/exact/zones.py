"""The exact duel with risk zones, as a Markov chain over both fighters' states.

A Knock-down costs its victim an attack, which ties the two together, so this is no plain race.
"""

import numpy as np

from rollunder.arrays import Floats
from rollunder.game.combat.endings import A_WINS, B_WINS, DRAW, UNFINISHED, Endings
from rollunder.game.combat.exact.model import Duel, Stretch
from rollunder.game.dice.attrition import NEGLIGIBLE, step_matrix

# Who strikes, one set after another, when A is first, when B is, and when they act together.
_ORDERS = (({0}, {1}), ({1}, {0}), ({0, 1},))


def with_zones(duel: Duel) -> Endings:
    """Fills in the same as `race`."""
    # What is settled once for the whole duel is not part of the chain: each case has its own.
    alert = min(duel.alert)
    surprises = [(None, alert), (int(np.argmin(duel.alert)), 1 - alert)]
    mixes = [(np.array(duel.orders), 1.0)]
    if duel.order_once:
        mixes = [(np.eye(3)[n], chance) for n, chance in enumerate(duel.orders)]
    total = Endings.none(2)
    for surprised, chance in surprises:
        for orders, weight in mixes:
            if chance * weight > 0:
                total += _Chain(duel).played(orders, surprised) * (chance * weight)
    return total


class _Chain:
    """Its `state` arrays hold the chance of each [A's state, B's state].

    A fighter's states are its healths from 0 up, and then the same again for when knocked down.
    """

    def __init__(self, duel: Duel) -> None:
        self.duel, self.ends = duel, Endings.none(2)
        self.sizes = [health + 1 for health in duel.health]
        self.health = [np.tile(np.arange(size), 2) for size in self.sizes]  # each [state]
        self._transitions: dict[tuple[Stretch, int], Floats] = {}

    def played(self, orders: Floats, surprised: int | None) -> Endings:
        """`orders` has the chance of each of _ORDERS in a round."""
        state = np.zeros([2 * size for size in self.sizes])
        state[self.duel.health] = 1
        for number, stretch in self.duel.stretches():
            able = {n for n in (0, 1) if stretch.losses[n] is not None}
            if stretch.surprise:
                able -= {surprised}
            after = np.zeros_like(state)
            for chance, order in zip(orders, _ORDERS, strict=True):
                part = state * chance
                for strikers in order if chance else ():
                    for _ in range(stretch.attacks):
                        part = self._struck(part, stretch, able & strikers)
                        part = self._without_the_fallen(part, number)
                after += part
            state = after
            if state.sum() <= NEGLIGIBLE:
                return self.ends
        self.ends.outcomes[UNFINISHED] = state.sum()
        self._count_standing(state)
        return self.ends

    def _struck(self, state: Floats, stretch: Stretch, strikers: set[int]) -> Floats:
        """The state after one attack by each of `strikers`, at once."""
        # Split it by which of them are up. One who is down gets up instead of striking.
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
            b_struck = part @ self._transition(stretch, 1) if 0 in striking else part
            total += self._transition(stretch, 0).T @ b_struck if 1 in striking else b_struck
        return total

    def _transition(self, stretch: Stretch, victim: int) -> Floats:
        """[state before, state after]: the victim's transition matrix for one attack."""
        if (stretch, victim) not in self._transitions:
            zone, size = self.duel.zones[victim], self.sizes[victim]
            loss = stretch.losses[1 - victim]
            assert loss is not None
            plain = step_matrix(size - 1, loss)
            fails = np.tril(plain, -1) * (1 - zone.resists)  # only a wound calls for the test
            left = np.arange(size)
            out = fails * (left <= zone.unconscious)
            down = (fails - out) * (left <= zone.knock_down)
            unmoved = plain - out - down
            unmoved[:, 0] += out.sum(axis=1)
            self._transitions[stretch, victim] = np.block(
                [[unmoved, down], [np.zeros_like(plain), unmoved + down]]
            )
        return self._transitions[stretch, victim]

    def _without_the_fallen(self, state: Floats, round_number: int) -> Floats:
        """Move the chance of the states that end the duel into `ends`."""
        a, b = self.health[0][:, None] > 0, self.health[1] > 0
        over = state * ~(a & b)
        for outcome, where in ((A_WINS, a & ~b), (B_WINS, b & ~a), (DRAW, ~a & ~b)):
            self.ends.outcomes[outcome] += over[where].sum()
        self.ends.rounds[round_number - 1] += over.sum()
        self._count_standing(over)
        return state - over

    def _count_standing(self, state: Floats) -> None:
        for fighter, health in enumerate(self.health):
            chances = state.sum(axis=1 - fighter)
            self.ends.standing[fighter] += chances @ (health > 0)
            self.ends.health[fighter] += chances @ health
