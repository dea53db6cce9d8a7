"""`tune`: the value of one lever that comes nearest a goal."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Unpack

import pandas as pd

from rollunder import limits, parsing
from rollunder.commands._declare import command
from rollunder.commands._options import FightQuestion, roster_from
from rollunder.commands._results import VersusResult, basis, full_name
from rollunder.errors import RollunderError, choose
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.compiler import Side
from rollunder.game.roster.characters import Character
from rollunder.game.roster.reading import RosterLike
from rollunder.montecarlo.sampler import Sampling
from rollunder.output.charts import Chart, Lines
from rollunder.output.charts.makers import named_bars
from rollunder.output.tables import Table, listing
from rollunder.parsing import Share, Sides, Values
from rollunder.search.levers import WEAPON, WORN
from rollunder.search.match_up import MatchUp
from rollunder.search.win_rates import WinRates
from rollunder.words import percent, ranging


class TuneResult(VersusResult):
    """What `tune` returns."""

    curve: pd.DataFrame
    goal: float

    keys = ("stat", "value")

    def tables(self) -> list[Table]:
        title = f"{self.subject}: nearest to {percent(self.goal)}"
        shown = self.table[["stat", "before", "value"]].assign(win_share=self.table.p)
        return [listing(title, shown, win_share=self.percents())]

    def chart(self, view: str | None) -> Chart:
        row, goal = self.table.iloc[0], self.goal
        name = full_name(self.basis.rules, row.stat)
        best = row.value if row.stat in (WEAPON, WORN) else f"{name} {row.value}"
        title = f"{self.short_subject}: {best} comes nearest to a win share of {percent(goal, 0)}"
        if row.stat in (WEAPON, WORN):
            curve = self.curve.sort_values("p", ascending=False)
            return replace(named_bars(curve, curve.value, title, "win share"), level=goal)
        series, at = {row.stat: self.curve.set_index("value")}, {row.stat: [row.value]}
        return Lines(title=title, x=name, y="win share", series=series, level=goal, marked=at)


@command(
    "ROSTER",
    "A",
    "B",
    examples=[
        "warband.csv Guardsman Ogryn --stat WS --goal 50%",
        "warband.csv Citizen Ogryn --stat count --range 1..6",
        "warband.csv Guardsman Ogryn --stat weapon",
    ],
)
def tune(
    roster: RosterLike,
    a: Sides,
    b: Sides,
    *,
    stat: str,
    goal: Share = "50%",
    range: Values | None = None,
    **options: Unpack[FightQuestion],
) -> TuneResult:
    """The statistic, skill or weapon for side A that comes nearest a goal.

    Parameters
    ----------
    stat : str
        A statistic, a skill such as Dodge, health, attacks, armour, weapon, worn (one of the rules'
        armours), or count: how many of the first named.
    goal : float or str
        The win share wanted.
    range : range or str
        The values to try, such as 30..80, or axe,sword.

    Returns
    -------
    TuneResult
        Its `table` has one row: stat, value, p, low, high and before. Its `curve` has the win share
        at each value tried. `ok` is false when the range does not span the goal.

    Examples
    --------
    >>> ru.tune("warband.csv", "Guardsman", "Ogryn", stat="WS").table.value.tolist()
    [41]
    """
    roster = roster_from(roster, options)
    circumstances = Circumstances.read(roster.rules, options)
    match_up = MatchUp(roster, a, b, circumstances, growing=stat.casefold() == "count")
    wanted = parsing.share(goal, "goal")
    key = _lever(match_up, stat)
    now: int | str | None
    sides: Mapping[int, Side] | Mapping[str, Side]
    if key in (WEAPON, WORN):
        now, sides = _with_items(match_up, key, range)
        span = "tried"
    else:
        now, sides = _with_numbers(match_up, key, range)
        span = f"from {min(sides)} to {max(sides)}" if len(sides) > 1 else f"of {min(sides)}"
    match_ups = [(side, match_up.b) for side in sides.values()]
    with Sampling.read(options).start() as sampler:
        win_rates = WinRates(match_up.compiler, sampler)
        best, shares = win_rates.best_of(match_ups, lambda p: -abs(p - wanted))
        confirmed = win_rates.shares([match_ups[best]])
    value, fair = list(sides)[best], shares[~shares.stalled]
    if not _is_used(match_up, key):
        notes = [f"These fights do not use {key}, so no value of it changes the win share."]
    elif not fair.p.size:
        fault = "leaves over 1% of fights unfinished, and a stalemate is not balance"
        notes = [f"Every {key} {span} {fault}."]
    elif not fair.low.min() - 1e-9 <= wanted <= fair.high.max() + 1e-9:
        reached = ranging(percent(fair.p.min()), percent(fair.p.max()))
        notes = [
            f"No {key} {span} reaches {percent(wanted)}: the win share {reached}. The nearest is "
            "shown. --range sets other values."
        ]
    else:
        notes = []
    curve = pd.DataFrame({"value": list(sides), **shares.columns()}).sort_values("value")
    columns = {"stat": [key], "value": [value], **confirmed.estimate.columns(), "before": [now]}
    about = match_up.skill_notes() if key == "skill" else []
    about += match_up.weapon_notes() if key == WEAPON and range is None else []
    table, source = pd.DataFrame(columns), basis(roster, match_up.keys, sampler)
    return TuneResult(
        table,
        source,
        *match_up.labels,
        curve,
        wanted,
        notes=notes + about,
        ok=not notes,
        assumed=match_up.assumed,
    )


def _lever(match_up: MatchUp, stat: str) -> str:
    roster, levers = match_up.roster, match_up.levers
    places = [
        f"{kind}_{place}" for kind in ("armour", "health") for place in roster.rules.locations
    ]
    usual = ["armour", "count", "health", "attacks", "skill", WEAPON, WORN, *places, *levers.skills]
    # A skill that the rules know, such as Dodge, goes by their name for it.
    known = {match_up.compiler.fighter(match_up.a[0]).column(key) for key in levers.skills}
    return roster.column(
        stat, *dict.fromkeys([*usual, *(s for s in roster.skills if s not in known)])
    )


def _is_used(match_up: MatchUp, key: str) -> bool:
    if key.startswith("armour") or key == WORN:
        return match_up.compiler.reads(match_up.a, "armour")
    if key in (*match_up.used, "health", "count", WEAPON):
        return True
    return match_up.matters(key)


def _with_items(match_up: MatchUp, key: str, names: Values | None) -> tuple[str, dict[str, Side]]:
    """What is carried now, which comes first and so wins a tie, and side A with each."""
    items = (match_up.levers.item(c, key) for c in match_up.distinct_on_a)
    now = " / ".join(dict.fromkeys(item or "as now" for item in items))
    others = match_up.equipped(key)
    if not others:
        why = match_up.weapon_notes() if key == WEAPON else ["The rules list none under [armours]."]
        what = "weapon" if key == WEAPON else "armour"
        raise RollunderError(" ".join([f"Side A has no other {what} to try.", *why]))
    sides = {now: match_up.a, **others}
    if names is None:
        return now, sides
    typed = [str(names)] if isinstance(names, str | int) else [*map(str, names)]
    asked = [choose(key, name, sides) for name in parsing.entries(typed) or [""]]
    return now, {name: side for name, side in sides.items() if name in asked}


def _with_numbers(
    match_up: MatchUp, key: str, values: Values | None
) -> tuple[int | None, dict[int, Side]]:
    first = match_up.a[0]
    now = match_up.a.count(first) if key == "count" else _value(match_up, first, key)
    if key.startswith("health_") and now is None:
        raise RollunderError("These rules do not keep health by location. Use --stat health.")
    values = _usual_range(match_up, key, now or 0) if values is None else values
    # Of values that do equally well, the smallest change comes first and wins.
    tried = sorted(parsing.values(values, f"value of {key}"), key=lambda n: abs(n - (now or 0)))
    sides = {value: _side_with(match_up, key, value) for value in tried}
    sides = {value: side for value, side in sides.items() if match_up.can_fight(side)}
    if not sides:
        raise RollunderError(f"No value of {key} in that range leaves side A any health.")
    return now, sides


def _value(match_up: MatchUp, character: Character, key: str) -> int | None:
    """Armour goes by the general figure, where there is one, rather than by the thinnest."""
    if key == "armour" and key in character.numbers:
        return character.numbers[key]
    return match_up.levers.value(character, key)


def _usual_range(match_up: MatchUp, key: str, now: int) -> str:
    if key == "count":
        room = limits.COMBATANTS - len(match_up.a) - len(match_up.b) + now
        return f"1..{min(max(20, 2 * now), room)}"
    if key == "attacks":
        return f"1..{max(6, now + 2)}"
    ordinary = match_up.roster.rules.settings.characters.ordinary
    least, most = (0, 20) if key.startswith("armour") else (1, max(100, 3 * ordinary))
    return f"{least}..{min(max(most, 2 * now), limits.VALUE)}"


def _side_with(match_up: MatchUp, key: str, value: int) -> Side:
    def with_value(character: Character) -> Character:
        now = _value(match_up, character, key)
        if now is None:
            return character.changed({key: value})
        return match_up.levers.raised(character, key, value - now)

    if key != "count":
        return match_up.changed(with_value)
    first = match_up.a[0]
    count = parsing.whole(value, "head count", 1, limits.COMBATANTS)
    return [first] * count + [character for character in match_up.a if character is not first]
