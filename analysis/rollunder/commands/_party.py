"""What each member adds to a party, in a fight and in actions: `worth --by character`."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from rollunder import limits, parsing
from rollunder.arrays import Floats
from rollunder.commands._results import STALLED
from rollunder.commands.actions import ActionsResult, actions
from rollunder.errors import RollunderError, choose, quoted
from rollunder.montecarlo.sampler import Sampler
from rollunder.search.match_up import MatchUp
from rollunder.search.measures import WIN_SHARE
from rollunder.search.win_rates import WinRates
from rollunder.words import listed

_COLUMNS = ["actions", "actions_without", "actions_gain", "best_at"]


def in_fights(match_up: MatchUp, sampler: Sampler) -> tuple[pd.DataFrame, list[str]]:
    """What side A loses when one copy of each member stays away: a row for each, and any notes.

    `gain` is the fall in the measure, and `low` and `high` its interval. The measure, `win_share`,
    `any_out` and `any_dead` are the whole party's, and each has a twin that ends in `_without`.
    """
    party, members, measure = match_up.a, match_up.distinct_on_a, match_up.measure
    rests = [party[:n] + party[n + 1 :] for n in map(party.index, members)]
    # The first fight is the whole party's. Each of the others lacks one member.
    fights = [(side, match_up.b) for side in (party, *filter(None, rests))]
    shares, losses = WinRates(match_up.compiler, sampler).with_losses(fights)
    judged = shares if measure == WIN_SHARE else match_up.judged(sampler).shares(fights)

    def by_fight(numbers: Floats) -> Floats:
        """With nobody there, the fight is forfeit and nobody is hurt."""
        return np.append(numbers, 0) if len(party) == 1 else numbers

    p, below, above = map(by_fight, (judged.p, judged.p - judged.low, judged.high - judged.p))
    gain = p[0] - p[1:]
    table = pd.DataFrame({"name": [member.name for member in members], "gain": gain})
    # The two fights have their own dice, so their errors add as squares (Newcombe's interval).
    table["low"] = gain - np.hypot(below[0], above[1:])
    table["high"] = gain + np.hypot(above[0], below[1:])
    wholes = {"win_share": shares.p, "any_out": losses.p[:, 0], "any_dead": losses.p[:, 1]}
    for name, numbers in (wholes | {measure.name: judged.p}).items():
        table[name], table[f"{name}_without"] = numbers[0], by_fight(numbers)[1:]
    return table, [STALLED] if shares.stalled.any() else []


@dataclass(frozen=True)
class InActions:
    """What each member adds to a party's actions, with what a result must say about it."""

    summary: pd.DataFrame  # by name
    table: pd.DataFrame  # action, name, weight, p and gain
    used: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    assumed: list[str] = field(default_factory=list)


def in_actions(match_up: MatchUp, weight: parsing.Names) -> InActions:
    """What each member of side A adds to its chance of passing the game's actions.

    Each action falls to whoever is best at it, and without them to the next best. `weight` says
    how often actions come up, as "search=3".
    """
    names = [member.name for member in match_up.distinct_on_a]
    result = _actions(match_up)
    # [action, member]: the chance to pass, averaged over the foes if the action is opposed.
    chances = result.table.groupby(["action", "name"], sort=False).p.mean().unstack()
    chances = chances.reindex(index=result.table.action.unique(), columns=names)
    weights, assumed = _weights(match_up, list(chances.index), weight)
    if chances.empty:
        table = pd.DataFrame(columns=["action", "name", "weight", "p", "gain"])
        return InActions(pd.DataFrame(np.nan, names, _COLUMNS), table, notes=list(result.notes))
    notes = []
    if unable := [name for name in names if chances[name].isna().any()]:
        notes.append(f"Nobody tries an action for which their cell is empty: see {listed(unable)}.")
    chances = chances.fillna(0)
    # A member gains their lead over the next best. With a second copy present, that is nothing.
    best, gains = chances.max(axis=1), chances * 0
    for member in match_up.distinct_on_a:
        if match_up.a.count(member) == 1:
            gains[member.name] = best - chances.drop(columns=member.name).max(axis=1).fillna(0)
    # Weight the actions, and sum them up for each member.
    parts = gains.mul(weights / weights.sum(), axis=0).round(12)
    whole = float(np.average(best, weights=weights))
    tops = [parts[name][parts[name] > 0].nlargest(3).index for name in names]
    columns = whole, whole - parts.sum(), parts.sum(), [", ".join(top) for top in tops]
    summary = pd.DataFrame(dict(zip(_COLUMNS, columns, strict=True)), index=names)
    rows = [
        (action, name, weights[action], chances[name][action], gains[name][action])
        for action in chances.index
        for name in names
    ]
    table = pd.DataFrame(rows, columns=["action", "name", "weight", "p", "gain"])
    how = "One member tries each action, at no Difficulty unless the game gives one."
    if (result.table.against != "").any():
        how += " Side B opposes those that are opposed."
    return InActions(summary, table, list(result.basis.used), notes, [how, *assumed])


def _actions(match_up: MatchUp) -> ActionsResult:
    """Each member's exact chance at each action, opposed by side B where the action is opposed."""
    roster, members = match_up.roster, match_up.distinct_on_a
    # `actions` lets nobody oppose themselves, so a foe who is also a member takes another name.
    foes = [replace(c, name=f"{c.name} (foe)") if c in members else c for c in match_up.b]
    cast = {character.name: character for character in (*members, *foes)}
    opposed = any(action.against for action in roster.rules.settings.actions.values())
    return actions(
        roster.only(cast.values()),
        name=[member.name for member in members],
        against=list(dict.fromkeys(foe.name for foe in foes)) if opposed else None,
        skip_empty=True,
        method="exact",
    )


def _weights(
    match_up: MatchUp, labels: list[str], typed: parsing.Names
) -> tuple[pd.Series, list[str]]:
    """How often each action comes up, and what had to be assumed."""
    asked: dict[str, float] = {}
    for entry in parsing.entries(typed):
        label, _, number = entry.rpartition("=")
        try:
            often = float(number)
        except ValueError:
            often = -1
        if not (label and 0 <= often <= limits.VALUE):
            raise RollunderError(
                f"The weight {quoted(entry)} should be an action and a number from 0 to "
                f"{limits.VALUE:,}, as search=3."
            )
        label = choose("action", label.strip(), [*labels, "others"])
        if asked.setdefault(label, often) != often:
            raise RollunderError(f"--weight gives {quoted(label)} two weights. Keep one.")
    ruled = {label: each.weight for label, each in match_up.roster.rules.settings.actions.items()}
    stated = [asked.get(label, asked.get("others", ruled.get(label))) for label in labels]
    weights = pd.Series(stated, labels, float)
    unweighted = list(weights.index[weights.isna()])
    if labels and not weights.fillna(1).any():
        raise RollunderError("Every action has the weight 0. Give one of them more.")
    if not unweighted:
        return weights, []
    guess = f"The weight is 1 for {listed(unweighted, 5)}."
    if len(unweighted) == len(labels):
        guess = "Every action comes up equally often."
    return weights.fillna(1), [f"{guess} --weight says otherwise."]
