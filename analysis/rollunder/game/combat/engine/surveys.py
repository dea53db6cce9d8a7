"""Works a formula out over a whole side: for a total, the highest, or a pick."""

import numpy as np

from rollunder.arrays import Flags, Ints, as_numbers
from rollunder.game.combat.engine.frames import Frame
from rollunder.game.combat.engine.randomness import RandomSource
from rollunder.game.combat.program.nodes import ACTOR, NOBODY, OPPONENT, Node
from rollunder.montecarlo import draws


def surveyed(node: Node, frame: Frame, random: RandomSource) -> Ints:
    """[trial of the frame]: the node's result where it is wanted, and elsewhere that for nobody."""
    wanted = node.args[0]
    if wanted.constant and frame.mask is None:
        return _result(node, frame, random)
    flags = frame.flags(wanted) if frame.mask is None else frame.flags(wanted) & frame.mask
    found = frame.filled(NOBODY if node.op == "pick" else 0, node.dtype)
    if (picks := flags.nonzero()[0]).size:
        found[picks] = _result(node, frame.part(picks), random)
    return found


def _result(node: Node, frame: Frame, random: RandomSource) -> Ints:
    assert node.survey is not None
    members, value, names = node.survey
    arguments = [*map(frame.numbers, node.args[1:])]
    inputs, passed_over = dict(zip(names, arguments, strict=False)), arguments[len(names) :]
    actor, moment = frame.fighter(node.role), random.moment
    values = np.empty((len(members), frame.size), value.dtype)
    for row, member in zip(values, members, strict=True):
        inner = frame.recast({ACTOR: actor, OPPONENT: member}, inputs)
        random.pass_on(frame, inner)
        random.moment = (*moment, node.site, member)
        row[:] = inner.value(value)
        for earlier in passed_over:
            row *= earlier != member
    random.moment = moment
    if node.op == "total":
        return np.asarray(values.sum(axis=0, dtype=node.dtype))
    best = values.max(axis=0)
    if node.op == "highest":
        return np.asarray(best)
    chosen = one_at_random(values == best, node.site, frame, random)
    numbers = np.array(members, node.dtype).take(chosen, mode="wrap")
    # NOBODY where the best is 0, without a branch for each trial.
    return np.asarray((numbers + 1) * as_numbers(best > 0) - 1, node.dtype)


def one_at_random(flags: Flags, site: int, frame: Frame, random: RandomSource) -> Ints:
    """[trial]: one of the rows that are flagged in [row, trial]. Every trial must have one."""
    chosen, seen = frame.filled(0, np.uint8), frame.filled(0, np.uint8)
    if len(flags) == 1:
        return chosen
    rows = flags.view(np.uint8)
    words, redraw = random.words(site, frame)
    skip = draws.bounded_integers(words, rows.sum(axis=0, dtype=np.uint8), len(rows), redraw)
    # The choice is the first row with more than `skip` flags up to and including it, so its number
    # is the count of the rows before that.
    for row in rows[:-1]:
        seen += row
        chosen += (seen <= skip).view(np.uint8)
    return chosen
