"""`worth`: what each lever buys side A, or what each character adds to it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, Literal, Unpack

import pandas as pd

from rollunder import parsing
from rollunder.commands._declare import command
from rollunder.commands._options import FightQuestion, roster_from
from rollunder.commands._party import in_actions, in_fights
from rollunder.commands._results import JudgedResult, basis, full_name
from rollunder.errors import RollunderError, notice, notice_ignored, refuse_all
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.compiler import Side
from rollunder.game.roster.characters import Character
from rollunder.game.roster.reading import RosterLike
from rollunder.montecarlo.sampler import Sampler, Sampling
from rollunder.output.charts import Chart, short
from rollunder.output.charts.gains import Gains
from rollunder.output.charts.makers import leaders
from rollunder.output.charts.panels import Panels
from rollunder.output.key_figures import KeyFigures, Unit, named
from rollunder.output.tables import Percents, Table, listing
from rollunder.parsing import Names, Sides
from rollunder.search.gain_curves import CURVE_TRIALS, gain_curves, gains, in_units
from rollunder.search.levers.base import ItemLever, NumberLever
from rollunder.search.levers.catalogue import KINDS
from rollunder.search.levers.equipment import WEAPON, WORN
from rollunder.search.match_up import MatchUp, left_alone
from rollunder.search.measures import WIN_SHARE
from rollunder.words import listed, spaced

_LEAST_GAIN = 0.0005  # any less is shown as 0.0 points
_SKETCHED = f"Each point of a curve has at most {CURVE_TRIALS:,} trials, and its own interval."


class WorthResult(JudgedResult):
    """What `worth` returns."""

    by: str
    curve: pd.DataFrame
    scores: Sequence[str]  # the stats that are statistics or skills

    keys = ("stat", "step", "item", "name")
    key_phrases: ClassVar = {"step": "a step of {}"}
    measure = "gain"

    @property
    def topic(self) -> str:
        return self.gain_in_words.capitalize()

    def tables(self) -> list[Table]:
        table, percents = self.table, self.percents()
        steps = table.step.map("{:+}".format)
        if self.by == "stat":
            steps = steps.mask(self._is_talent(table), "taken")
        if "item" in table:
            steps = table["item"].where(table["item"] != "", steps)
        shown = pd.DataFrame({"statistic": table.stat, "step": steps, "gain": table.gain})
        if self.by == "curve":
            shown["breakpoint"] = table.breakpoint
        else:
            shown["worth_about"] = [
                ""
                if row.gain == 0
                else f"past the curve of {row.unit}"
                if pd.isna(row.exchange)
                else f"{row.exchange:.1f} {row.unit}"
                for row in table.itertuples()
            ]
        title = f"{self.topic}{' for' if self.judged_by == WIN_SHARE else ':'} {self.subject}"
        gains = listing(title, shown, 2, gain=percents.signed)
        return [replace(gains, footnote=percents.footnote)]

    def _is_talent(self, table: pd.DataFrame) -> pd.Series:
        return table.stat.isin(self.basis.rules.talents)

    @property
    def headline(self) -> str:
        a, b = short(self.a.in_words), short(self.b.in_words)
        best = [listed(map(short, gains.index), 3, "or") for gains in self.best_changes()]
        if not best:
            return f"Against {b}, none of these changes clearly helps {a}"
        text = f"Against {b}, {a} {self.a.verb('gains', 'gain')} most from {best[0]}"
        if self.judged_by != WIN_SHARE:
            text = f"By the {self.judged_by.words}, a{text[1:]}"
        if len(best) > 1:
            kind = "equipment" if "item" in self.table else "statistics and skills"
            text += f", and among {kind} from {best[1]}"
        return text

    def best_changes(self) -> list[pd.Series]:
        """Gains by the name of the change: the greatest, with any too close to tell from it.

        A second series has the same for the equipment, if that was tried, or else for the
        statistics and skills, unless the greatest gain of all is already one of those.
        """
        table = self._changes()
        # A step of attacks or armour is far larger, and would hide which statistic to raise.
        of_one_kind = table["item"] != "" if "item" in table else table.stat.isin(self.scores)
        groups = [table] if of_one_kind[:1].all() else [table, table[of_one_kind]]
        return [leading.gain for rows in groups if len(leading := self._leading(rows))]

    def _leading(self, table: pd.DataFrame) -> pd.DataFrame:
        """The row that helps most, and any that cannot be told from it. None if nothing helps."""
        helps = self.judged_by.benefits(table)
        if not (helps.low > _LEAST_GAIN).any():
            return table[:0]
        return table[helps.high >= helps.low.iloc[helps.gain.argmax()] - 1e-9]

    def _changes(self) -> pd.DataFrame:
        """The rows by the names of their changes, the best first. A curve gives its end."""
        table = self.table
        if self.by == "curve":
            table = table.loc[table.groupby("stat", sort=False).step.idxmax()]
        table = table.sort_values("gain", ascending=self.judged_by.sign < 0, kind="stable")
        names = []
        for row in table.itertuples():
            if item := getattr(row, "item", ""):
                usual = f"{spaced(str(row.stat))} {item}"
                names.append({WEAPON: item, WORN: f"wearing {item}"}.get(str(row.stat), usual))
            elif row.stat in self.basis.rules.talents:
                names.append(spaced(str(row.stat)))
            else:
                names.append(f"{row.step:+} {full_name(self.basis.rules, row.stat)}")
        return table.set_axis(names)

    def key_figures(self) -> KeyFigures:
        table = self.table.set_axis(self.table.name) if self.by == "character" else self._changes()
        unit: Unit = "gain" if self.judged_by.is_chance else "number"
        return KeyFigures(
            named(table, table.index, "gain"), self.gain_in_words, unit, plainly="change"
        )

    def chart(self, view: str | None) -> Chart:
        axis, in_percent = self.gain_in_words, self.judged_by.is_chance
        if "item" in self.table or self._is_talent(self.table).any():
            gains = {"gain": self._changes().rename(columns={"gain": "p"})}
            return Gains(title=self.headline, x=axis, series=gains, in_percent=in_percent)
        curve = self.curve.rename(columns={"gain": "p"})
        rules, series, marked, captions = self.basis.rules, {}, {}, {}
        for stat, rows in curve.groupby("stat", sort=False):
            steps, name = rows[rows.breakpoint != ""], full_name(rules, stat)
            name = name[:1].upper() + name[1:]
            # Two statistics may have been given one name.
            name = f"{name} ({stat})" if name in series else name
            for row in steps[steps.step > 0][:1].itertuples():
                captions[name] = f"at +{row.step}: {row.breakpoint}"
            series[name], marked[name] = rows.set_index("step"), steps.step.tolist()
        return Panels(
            title=self.headline,
            x="points added",
            y=axis,
            in_percent=in_percent,
            series=series,
            captions=captions,
            marked=marked,
            mark="a breakpoint, where a rule gives more",
            left_out=_SKETCHED if self.by == "stat" and self.trials else "",
        )


class _PartyResult(WorthResult):
    """What `worth` returns by character."""

    actions: pd.DataFrame

    @property
    def _loss(self) -> tuple[str, str]:
        """Its column and its name. Some rules do not say who dies."""
        kills = self.basis.rules.combat.kills
        return ("any_dead", "dying or dead") if kills else ("any_out", "anyone out")

    def tables(self) -> list[Table]:
        table, percents, (loss, called) = self.table, self.percents(), self._loss
        name = self.judged_by.name
        columns = {name: name, f"{name}_without": "without", "gain": "gain"}
        if self.judged_by == WIN_SHARE:
            columns |= {loss: called, f"{loss}_without": f"{called} without"}
        fights = table[["name", *columns]].rename(columns=columns)
        writers = dict.fromkeys(columns.values(), percents) | {"gain": percents.signed}
        tables = [listing(f"What each adds in a fight: {self.subject}", fights, 1, **writers)]
        if self.actions.empty:
            return tables
        shown = table[["name"]].assign(
            party=table.actions,
            without=table.actions_without,
            gain=table.actions_gain,
            adds_most_in=table.best_at,
        )
        exact = Percents(table[:0])
        title = "What each adds in actions: the chance that the best suited passes"
        return [*tables, listing(title, shown, party=exact, without=exact, gain=exact.signed)]

    @property
    def headline(self) -> str:
        table = self.table.set_index("name")
        text = "Nobody changes the fight"
        if self.judged_by != WIN_SHARE:
            text = f"Nobody clearly improves the {self.judged_by.words}"
        if len(leading := self._leading(table)):
            text = f"The party gains most in a fight from {listed(map(short, leading.index), 3)}"
        if not self.actions.empty and table.actions_gain.max() > 0:
            text += f", and in actions from {leaders(table.actions_gain)}"
        return text

    def chart(self, view: str | None) -> Chart:
        table = self.table.set_index("name")
        measure = self.judged_by
        series = {f"in fights: {measure.words}": table.rename(columns={"gain": "p"})}
        # The chance to pass shares an axis only with what is also a chance, and also wanted.
        if not self.actions.empty and measure.is_chance and measure.sign > 0:
            ends = dict.fromkeys(("p", "low", "high"), table.actions_gain)
            series["in actions: chance to pass"] = pd.DataFrame(ends)
        x = f"what the party would lose without each, against {short(self.b.in_words)}"
        if measure != WIN_SHARE:
            x = f"{self.gain_in_words} from each member, against {short(self.b.in_words)}"
        return Gains(title=self.headline, x=x, series=series, in_percent=measure.is_chance)


@command(
    "ROSTER",
    "A",
    "B",
    examples=[
        "warband.csv Guardsman Ogryn --plot worth.png",
        "warband.csv Guardsman Ogryn --change equipment",
        "party.csv Mercenary,Scholar Commoner*2 --by character --trials 20k",
    ],
)
def worth(
    roster: RosterLike,
    a: Sides,
    b: Sides,
    *,
    step: int | None = None,
    armour_step: int | None = None,
    unit: str | None = None,
    by: Literal["stat", "curve", "character"] = "stat",
    change: Names = None,
    weight: Names = None,
    span: int = 15,
    measure: str = WIN_SHARE.name,
    **options: Unpack[FightQuestion],
) -> WorthResult:
    """What each statistic, skill or weapon buys side A, or what each character adds to it.

    Health, attacks, armour and any column that the fight reads are included. Everyone on side A
    is raised together, and a gain is the change in its win share, or in another measure.

    Parameters
    ----------
    step : int
        The points to add to a statistic, a skill or health. Default: a tenth of an ordinary
        value, which is 5 for a percentile.
    armour_step : int
        The armour to add. Default: 1.
    unit : str
        Give exchange rates in this statistic. Default: the one behind health.
    by : {"stat", "curve", "character"}
        curve lists every step, with its breakpoints. character compares side A with and without
        each member, in this fight and in actions.
    change : str or list of str
        What to try: statistics, skills, equipment or talents. Default: the first two.
    weight : str or list of str
        By character, how often an action comes up, as search=3 or others=0. Default: the rules'
        weight, or else 1.
    span : int
        How far the curve runs either way.

    Returns
    -------
    WorthResult
        Its `table` has stat, step, gain, low, high, exchange (the same gain in points of the unit,
        with its interval) and unit. Its `curve`, which is also the table by curve, has stat, step,
        gain, low, high and breakpoint. With equipment, item names each weapon or armour.

        By character, the table has name, gain, low and high. Then win_share, any_out, any_dead and
        actions are the whole party's, and each has a column ending _without. The last also has
        actions_gain and best_at. Its `actions` has action, name, weight, p and gain.

    Examples
    --------
    >>> table = ru.worth("warband.csv", "Guardsman", "Ogryn").table
    >>> print(table.stat[0], f"{table.gain[0]:+.2%}")
    WS +4.04%
    """
    roster = roster_from(roster, options)
    match_up = MatchUp(roster, a, b, Circumstances.read(roster.rules, options), measure)
    match_up.measure.insist_on_a_sign()
    sampling = Sampling.read(options)
    if by != "stat":
        notice_ignored(f"with --by {by}", step=step, armour_step=armour_step, unit=unit)
    if by == "character":
        notice_ignored("with --by character", change=change, span=span != 15)
        return _by_character(match_up, weight, sampling)
    notice_ignored("without --by character", weight=weight)
    kinds, reach = match_up.levers.kinds(change), parsing.whole(span, "span", 1, 200)
    side, levers = match_up.a, match_up.levers

    # The table has a row for a step of each number, and for each swap of an item.
    numbers = [lever for lever in levers.numbers(KINDS) if lever.has_row(side, match_up.b)]
    asked = [lever for lever in levers.numbers(kinds) if lever in numbers]
    steps = _steps(asked, side[0], {"step": step, "armour_step": armour_step})
    items = [lever for lever in levers.items(kinds) if lever.has_rows(side)]
    if items and by == "curve":
        notice("Weapons and named armours have no curve. Leave out --by curve to see them.")
        items = []
    unit_key = roster.column(unit, *(n.key for n in numbers)) if unit else _behind_health(match_up)
    unit_lever = next(lever for lever in numbers if lever.key == unit_key)

    with sampling.start() as sampler:
        left_out = [n for n in asked if n is not unit_lever and match_up.leaves_out(n, sampler)]
        steps = {lever: amount for lever, amount in steps.items() if lever not in left_out}
        sides = _changed_sides(match_up, steps, items)
        curved = [
            lever
            for lever in steps
            if (by == "curve" or lever.is_charted(side)) and lever.matters(side, match_up.b)
        ]
        curved = list(dict.fromkeys([*curved, unit_lever]))
        curve = gain_curves(match_up, curved, reach, by == "curve", sampler)
        table = curve if by == "curve" else _table(match_up, sides, unit_key, curve, sampler)

    notes = _next_breakpoints(curve) + [lever.why_not_exact for lever in left_out]
    notes += left_alone(roster, match_up.used)
    notes += [note for lever in levers.numbers(kinds) for note in lever.why_not_raised(side)]
    notes += [note for lever in (*asked, *items) for note in lever.notes(side)]
    scores = [lever.key for lever in levers.numbers(KINDS) if lever.is_score]
    source = basis(roster, match_up.keys, sampler)
    return WorthResult(
        table,
        source,
        *match_up.labels,
        match_up.measure,
        by,
        curve,
        scores,
        notes=notes,
        assumed=match_up.assumed,
    )


def _by_character(match_up: MatchUp, weight: Names, sampling: Sampling) -> WorthResult:
    acting = in_actions(match_up, weight)
    with sampling.start() as sampler:
        fights, notes = in_fights(match_up, sampler)
    return _PartyResult(
        fights.join(acting.summary, on="name"),
        basis(match_up.roster, dict.fromkeys([*match_up.keys, *acting.used]), sampler),
        *match_up.labels,
        match_up.measure,
        "character",
        pd.DataFrame(columns=["stat", "step", "gain", "low", "high", "breakpoint"]),
        [],
        acting.table,
        notes=notes + acting.notes,
        assumed=match_up.assumed + acting.assumed,
    )


def _steps(
    levers: list[NumberLever], first: Character, options: dict[str, int | None]
) -> dict[NumberLever, int]:
    """What to add to each lever: as its option says, or else what suits the first character."""
    if not levers:
        raise RollunderError(
            "Side A has no skill that this fight tests, or no talent left to take. "
            "Try --change statistics."
        )
    typed = {name: parsing.whole(n, spaced(name)) for name, n in options.items() if n is not None}
    return {
        lever: typed[lever.step_option] if lever.step_option in typed else lever.step(first)
        for lever in levers
    }


def _changed_sides(
    match_up: MatchUp, steps: dict[NumberLever, int], items: list[ItemLever]
) -> dict[tuple[str, int, str], Side]:
    """Side A for each row of the table, by the row's stat, step and item."""
    sides = {(lever.key, n, ""): lever.side_raised(match_up.a, n) for lever, n in steps.items()}
    for lever in items:
        sides |= {(lever.key, 0, name): side for name, side in lever.swaps(match_up.a).items()}
    changed = dict.fromkeys(character for side in sides.values() for character in side)
    refuse_all(match_up.compiler.faults([*changed]))
    return sides


def _behind_health(match_up: MatchUp) -> str:
    rules = match_up.roster.rules
    given = any("health" in character.numbers for character in match_up.a)
    behind = [] if given else rules.inputs(rules.combat.health.names)
    return next((key for key in behind if key in match_up.used), "health")


def _table(
    match_up: MatchUp,
    sides: dict[tuple[str, int, str], Side],
    unit: str,
    curve: pd.DataFrame,
    sampler: Sampler,
) -> pd.DataFrame:
    found = gains(match_up, list(sides.values()), sampler)
    table = pd.DataFrame(list(sides), columns=["stat", "step", "item"]).join(found)
    exchanges = ["exchange", "exchange_low", "exchange_high"]
    benefits = match_up.measure.benefits
    table[exchanges] = in_units(benefits(found).to_numpy(), benefits(curve[curve.stat == unit]))
    for column in exchanges:
        table[column] = table[column].mask((table.stat == unit) & (table.gain != 0), table.step)
    table["unit"] = unit
    return table if (table["item"] != "").any() else table.drop(columns="item")


def _next_breakpoints(curve: pd.DataFrame) -> list[str]:
    ahead = curve[(curve.step > 0) & (curve.breakpoint != "")]
    return [
        f"Next {'breakpoint' if len(rows) == 1 else 'breakpoints'} in {key}: "
        f"{listed(f'+{row.step} ({row.breakpoint})' for row in rows.head(2).itertuples())}."
        for key, rows in ahead.groupby("stat", sort=False)
    ]
