"""Wearing something down: the goal of an extended test by progress, or health by damage.

This is an absorbing Markov chain. Its state is the amount left, and 0 absorbs.
"""

from collections.abc import Sequence

import numpy as np

from rollunder.arrays import Floats, by_kind
from rollunder.game.dice.distribution import Distribution

# Once less than this is left, no later step can change a float's worth of any answer.
NEGLIGIBLE = 1e-17
# Up to here, squaring a matrix beats stepping: it takes a few NumPy calls, not hundreds.
_SMALL = 96


def step_matrix(size: int, loss: Distribution) -> Floats:
    """The transition matrix, as [amount before, amount after], each from 0 to `size`."""
    before = np.arange(size + 1)[:, None]
    after = (before - loss.totals).clip(0, size)  # [amount before, loss]
    after[0] = 0  # nothing comes back from 0
    return by_kind(after, loss.chances, size + 1)


def wear_down(size: int, opening: Sequence[Distribution], loss: Distribution, steps: int) -> Floats:
    """Start with `size`, and take a random loss off it at each step.

    The `opening` losses come first, one to a step, and then `loss` for up to `steps` more. A
    negative loss gives back, but never past `size`.

    Returns [step, 2], from before the first step: the chance that some is left, and the expected
    amount left. It may have fewer rows, since it stops once that chance is negligible.
    """
    amounts = np.arange(1, size + 1)
    left = (amounts == size).astype(float)  # [amount - 1]: the chance that so much is left
    history = []
    for early in opening:
        history.append((left.sum(), left @ amounts))
        left = _step(left, early)
    if size <= _SMALL:
        # Repeated squaring. `states` is [step, amount - 1], and doubles in length at each pass.
        states, power = left[None], step_matrix(size, loss)[1:, 1:]
        while len(states) <= steps and states[-1].sum() > NEGLIGIBLE:
            states, power = np.concatenate([states, states @ power]), power @ power
        later = states[: steps + 1] @ np.stack([np.ones(size), amounts], axis=1)
        return np.concatenate([np.reshape(history, (-1, 2)), later])
    for _ in range(steps + 1):
        history.append((left.sum(), left @ amounts))
        if history[-1][0] <= NEGLIGIBLE:
            break
        left = _step(left, loss)
    return np.array(history)


def _step(left: Floats, loss: Distribution) -> Floats:
    """Take one `loss` off `left`, which is [amount - 1]. What reaches 0 drops out."""
    after = np.zeros_like(left)
    size = len(left)
    for amount, chance in zip(loss.totals.tolist(), loss.chances.tolist(), strict=True):
        if amount >= size:
            break
        if amount >= 0:
            after[: size - amount] += chance * left[amount:]
        else:
            # A gain moves each amount up, and those that would pass `size` stop there.
            moved = max(size + amount, 0)
            after[size - moved :] += chance * left[:moved]
            after[-1] += chance * left[moved:].sum()
    return after
