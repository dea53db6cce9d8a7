"""The loops of a fight: rounds, phases, turns and attacks. Rule files own the steps inside them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from rollunder.arrays import Flags, Ints, flat_indices
from rollunder.errors import RollunderError
from rollunder.game.combat.endings import EMPTY, STANDING
from rollunder.game.combat.engine.batch import Batch
from rollunder.game.combat.engine.order import TurnOrder
from rollunder.game.combat.model import ChangedOrder, InitiativeGroup, Phase, Troop
from rollunder.game.combat.program.nodes import ACTOR
from rollunder.game.initiative.scores import ScoreTable

MOST_TURNS = 50  # for one fighter in a round


@dataclass(frozen=True)
class Turn:
    """One troop's turn, once its `turn` steps have run. The arrays are [trial of the batch]."""

    troop: Troop
    who: Ints | int
    acting: Flags  # the trials in which this turn goes on to its attacks
    attacks: Ints | int


def play_round(batch: Batch, number: int) -> None:
    """Play one round, counted from 1, in all the trials that are still going."""
    fight, batch.round = batch.fight, number
    phase: Phase = "volley" if number <= fight.volleys else "melee"
    for name, start in fight.resets[phase].items():
        batch.state[name][:] = start if fight.line_ups == 1 else batch.spread(start)
    run_for_everyone(batch, phase, "afresh")
    if number == 1:
        if fight.changed_order:
            _rank_as_changed(batch, fight.changed_order)
        run_for_everyone(batch, "melee", "start")
    if number == fight.volleys + 1 and "charge" in fight.phases:
        _play_phase(batch, "charge")
    # A line-up in which nobody shoots sits the volleys out.
    playing = batch.spread(fight.shoots) if phase == "volley" and fight.shoots is not None else None
    _play_phase(batch, phase, playing)
    run_for_everyone(batch, phase, "end_of_round", playing)
    _check_health(batch)


def _rank_as_changed(batch: Batch, changed: ChangedOrder) -> None:
    """Make the table of scores for the Initiatives that this batch's trials really have."""
    order = np.repeat(changed.printed[:, None], batch.trials, axis=1)  # [fighter, trial, part]
    for member in range(batch.fight.sizes[0]):
        frame = batch.frame(np.arange(batch.trials), {ACTOR: member})
        order[member] = np.transpose([*batch.results(changed.parts, frame).values()])
    table, rows = changed.ranked(order)
    # As with several line-ups, the rows go end to end, and each trial reads its own columns.
    everyone = replace(table, scores=np.tile(table.scores.ravel(), (len(order), 1)))
    batch.groups = [InitiativeGroup.of(range(len(order)), everyone)]
    batch.first_columns = rows.astype(np.intp) * len(table.chances)
    batch.initiative = order[..., 0] if batch.observer else None


def run_for_everyone(batch: Batch, phase: Phase, moment: str, playing: Flags | None = None) -> None:
    """Run a moment for all who stand, in the trials that are still going."""
    if any(troop.programs[moment] for troop in batch.fight.phases[phase]):
        going = batch.going if playing is None else batch.going & playing
        batch.random.moment = batch.round, moment
        _run_at_once(batch, phase, moment, lambda fates: (fates == STANDING) & going)


def finish(batch: Batch, over: Flags) -> None:
    """Run what follows the fight, for everyone, in the trials that are `over`."""
    batch.is_over = True
    for moment in ("after", "measures"):
        batch.random.moment = (moment,)
        _run_at_once(batch, "melee", moment, lambda fates: (fates != EMPTY) & over)
    batch.is_over = False


def _run_at_once(batch: Batch, phase: Phase, moment: str, runs: Callable[[Ints], Flags]) -> None:
    """`runs` says, from a fighter's fates as [trial], in which trials it takes part."""
    troops = [troop for troop in batch.fight.phases[phase] if troop.programs.get(moment)]
    with _all_at_once(batch):
        if not any(troop.reaches_others(moment) for troop in troops):
            for troop in troops:
                for member in troop.members:
                    if (frame := batch.frame_where(runs(batch.fate[member]), {ACTOR: member})).size:
                        batch.run(troop.programs[moment], frame)
            return
        # Steps that reach other fighters go in a random order, or side A would always be first.
        members = sorted(member for troop in troops for member in troop.members)
        level = np.zeros((len(members), 1), np.uint8)
        table = ScoreTable(level, np.zeros(0, int), np.ones(1), together=False)
        bits = batch.random.roll_off("order", table, members, batch.trials)
        order = table.order(np.broadcast_to(level, bits.shape), batch.random.rng, bits)
        trials = np.arange(batch.trials)
        for who in np.array(members, np.uint8).take(order):
            able = runs(batch.fate.take(flat_indices(who, trials, batch.trials)))
            for troop in troops:
                if (frame := batch.frame_where(able & troop.has(who), {ACTOR: who})).size:
                    batch.run(troop.programs[moment], frame)


@contextmanager
def _all_at_once(batch: Batch) -> Iterator[None]:
    """Hold the head counts still, so that nobody sees who else has just been taken out."""
    batch.head_counts = batch.standing.copy()
    yield
    batch.head_counts = batch.standing


def _check_health(batch: Batch) -> None:
    health, floor = batch.state["health"], batch.fight.least_health
    if health.min() <= floor and ((health <= floor) & (batch.fate == STANDING)).any():
        raise RollunderError(
            f"A fighter still stands with health at the limit of {floor:,}. "
            'Take it out with a wound step, such as out.down = "health <= 0".'
        )


def _play_phase(batch: Batch, phase: Phase, playing: Flags | None = None) -> None:
    """Settle the order, and go through it: once, or for as long as anyone takes a turn."""
    fight = batch.fight
    for group in batch.groups:
        if not (fight.order_once and group in batch.orders):
            batch.orders[group] = _rolled_order(batch, group, phase)
    for cycle in range(MOST_TURNS + 1):
        batch.random.moment = batch.round, phase, cycle
        took_a_turn = _play_cycle(batch, phase, playing)
        if phase == "charge" or not (fight.cycles and took_a_turn):
            return
        playing = np.logical_or.reduce(took_a_turn)
    raise RollunderError(f"combat.turns_while still holds after {MOST_TURNS} turns in a round.")


def _play_cycle(batch: Batch, phase: Phase, playing: Flags | None) -> list[Flags]:
    """Go through the order once, in the trials that are `playing`. Returns each turn's trials."""
    took_a_turn: list[Flags] = []
    for group in batch.groups:
        troops = [troop for troop in batch.fight.phases[phase] if group.includes(troop)]
        order = batch.orders[group]
        for place in range(order.places if troops else 0):
            turns = []
            going = batch.going if playing is None else playing & batch.going
            for who, trials in order.turns_at(place, going):
                able = order.standing(who, batch.fate, trials)
                for troop in troops:
                    own = able if isinstance(who, int) else able & troop.has(who)
                    actor = troop.members[0] if len(troop.members) == 1 else who
                    if turn := _begun_turn(batch, troop, actor, own, took_a_turn):
                        turns.append(turn)
            _make_attacks(batch, order, turns)
    return took_a_turn


def _rolled_order(batch: Batch, group: InitiativeGroup, phase: Phase) -> TurnOrder:
    if (table := group.table) is None:
        return TurnOrder(group.members)
    batch.random.moment = batch.round, phase, group.members[0]
    thrown = batch.random.initiative(table, group.members, batch.trials)
    if batch.first_columns is not None:
        scores = table.scored(thrown + batch.first_columns)
    elif batch.fight.line_ups == 1:
        scores = table.scored(thrown)
    elif len(table.chances) == 1:
        scores = batch.spread(table.scores)  # Nothing is rolled, so each line-up has one column.
    else:
        scores = table.scored(thrown + batch.line_up.astype(np.intp) * len(table.chances))
    fates = batch.fate[[*group.members]]
    # One who may stand again before its turn comes keeps its place.
    takes_turns = fates != EMPTY if batch.fight.revives else fates == STANDING
    order = TurnOrder.of(group, scores, takes_turns, batch.random)
    if batch.observer:
        batch.observer.ordered(group, thrown, order)
    return order


def _begun_turn(
    batch: Batch,
    troop: Troop,
    who: Ints | int,
    acting: Flags,
    took_a_turn: list[Flags],
) -> Turn | None:
    """Run the steps of a turn, and mark its trials in `took_a_turn`. None if no attack follows."""
    if not acting.any():
        return None
    gate, steps, attacks = troop.programs["turns_while"], troop.programs["turn"], troop.attacks
    if not gate and len(steps) == 1 and attacks.constant:
        # Nothing to run, so there is no need to list the trials.
        took_a_turn.append(acting)
        return Turn(troop, who, acting, attacks.low)
    begun = batch.frame_where(acting, {ACTOR: who})
    frame = batch.run(gate, begun)
    if frame is not begun:
        acting = frame.marked
    if not frame.size:
        return None
    took_a_turn.append(acting)
    if not (left := batch.run(steps, frame)).size:
        return None
    if left is not frame:
        acting = left.marked
    if attacks.constant:
        return Turn(troop, who, acting, attacks.low)
    counts = np.zeros(batch.trials, np.int8)
    counts[left.trials] = left.numbers(attacks)
    return Turn(troop, who, acting, counts)


def _make_attacks(batch: Batch, order: TurnOrder, turns: Sequence[Turn]) -> None:
    """All make their first attack, then all their second, and so on."""
    cycle = batch.random.moment
    most = [t.attacks if isinstance(t.attacks, int) else int(t.attacks.max()) for t in turns]
    for nth in range(1, max(most, default=0) + 1):
        batch.random.moment = (*cycle, "attack", nth)
        for turn, attacks in zip(turns, most, strict=True):
            if nth > attacks:
                continue
            able = turn.acting
            if not isinstance(turn.attacks, int):
                able = able & (turn.attacks >= nth)
            # The turn's own steps may have taken the last foe out, or one who ties may have fled.
            if nth > 1 or batch.fight.together or len(turn.troop.programs["turn"]) > 1:
                able = able & (batch.standing[1 - turn.troop.side] > 0)
            may_be_out = batch.fight.together or turn.troop.can_fall_while_attacking
            if may_be_out and (nth > 1 or batch.fight.falls_at_once):
                able = order.standing(turn.who, batch.fate, able)
            if able.any():
                attack(batch, turn.troop, turn.who, able, nth)
        if batch.unsettled:
            _settle(batch)
    batch.random.moment = cycle


def attack(batch: Batch, troop: Troop, who: Ints | int, able: Flags, nth: int) -> None:
    """One attack by `who` of a troop, in the trials where it is `able`."""
    if batch.fight.sizes[1 - troop.side] == 1:
        frame = batch.frame_where(able, {ACTOR: who})
    else:
        # The opponent will differ from trial to trial, which rules out a mask.
        frame = batch.frame(able.nonzero()[0], {ACTOR: who})
    frame.values["nth_attack"] = frame.filled(nth, np.int8)
    batch.run(troop.programs["attack"], frame)


def _settle(batch: Batch) -> None:
    """Let the wounds and fates of attacks that were made together take effect."""
    unsettled, batch.unsettled = batch.unsettled, []
    with _all_at_once(batch):
        for program, frame, batch.random.moment in unsettled:
            batch.run(program, frame)
