"""Tables that set several answers side by side, or read a roster against the formulas."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np
import pandas as pd

from rollunder.arrays import Ints
from rollunder.commands._results import basis, full_name
from rollunder.commands.initiative import initiative
from rollunder.commands.opposed import opposed
from rollunder.commands.test import test
from rollunder.errors import NothingToChartError
from rollunder.game.ratios import Ratio
from rollunder.game.rolls.opposed import keys_for_contest
from rollunder.game.rolls.tables import targets_for
from rollunder.game.roster.characters import Roster
from rollunder.game.roster.derived import Profiles
from rollunder.game.rules.combat_schema import FOE
from rollunder.game.rules.derivation import derive
from rollunder.game.rules.names import formulas
from rollunder.game.rules.rules import Rules
from rollunder.output.charts import Chart, Heat, Lines
from rollunder.output.charts.makers import some_lines
from rollunder.output.result import Basis, Result
from rollunder.output.shapes import wide
from rollunder.output.tables import Table, grid, listing
from rollunder.parsing import Values
from rollunder.studies.selection import Selection
from rollunder.words import listed, percent, spaced

Ask = Callable[..., Result]
_NUMBERS = ["p", "low", "high", "exact"]
_REACH = 40
_AXES = {"lead": "lead in Initiative"}


class SideBySide(Result):
    """Several curves of chances. The first column names each, and the second runs along it."""

    caption: str
    point: str  # the chart's title
    y: str

    keys = ("situation", "reading", "value", "lead")
    key_phrases: ClassVar = {"lead": "a lead of {}"}

    @property
    def topic(self) -> str:
        return self.y.capitalize()

    def comparable(self, rows: pd.DataFrame) -> pd.DataFrame:
        if "situation" not in rows:
            return rows
        # Situations with the same odds share a row, and a change to one of them parts them.
        return rows.assign(situation=rows.situation.str.split(", ")).explode("situation")

    def tables(self) -> list[Table]:
        return [grid(self.caption, wide(self.table, *self.key_columns), self.percents())]

    def chart(self, view: str | None) -> Chart:
        name, x = self.key_columns
        series = {label: rows.set_index(x) for label, rows in self.table.groupby(name, sort=False)}
        shown, left_out = some_lines(series)
        return Lines(title=self.point, x=_AXES.get(x, x), y=self.y, series=shown, left_out=left_out)


class Tabulation(Result):
    """A table of anything but odds. Its first column names the rows."""

    caption: str
    point: str = ""  # the chart's title
    scale: str = ""
    chances: Sequence[str] = ()  # the columns to write in percent

    measure = None

    @property
    def characters(self) -> Sequence[str]:
        return list(self.table.get("name", ()))

    def tables(self) -> list[Table]:
        return [listing(self.caption, self.table, 1, **dict.fromkeys(self.chances, percent))]

    def chart(self, view: str | None) -> Chart:
        if not self.point:
            raise NothingToChartError("This table has no chart.")
        cells = self.table.set_index(self.table.columns[0]).replace(0, np.nan)
        return Heat(title=self.point, cells=cells, scale=self.scale, write="{:.2g}".format)


def _side_by_side(
    source: Basis,
    parts: Mapping[str, pd.DataFrame],
    axes: tuple[str, str],
    title: str,
    point: str,
    y: str,
) -> Result:
    """Several curves as one result, with its exact twin.

    `parts` has each curve's rows by its name. `axes` are the column for that name, and the column
    along which the curves run. `title` heads the table, and `point` and `y` label the chart.
    """
    curves = [rows.assign(**{axes[0]: name})[[*axes, *_NUMBERS]] for name, rows in parts.items()]
    table = pd.concat(curves, ignore_index=True)
    truth = table.assign(p=table.exact, low=table.exact, high=table.exact)
    exact = SideBySide(truth, replace(source, trials=None, seed=None), title, point, y)
    return replace(exact, table=table, basis=source, exact=exact)


def situation_costs(selection: Selection, ask: Ask, values: Values) -> Result:
    """The chance to pass in each situation. Those with the same effect share a line."""
    alike: dict[bytes, tuple[list[str], Result]] = {}
    situations = selection.rules.settings.situations
    for name in ["", *(name for name in situations if not situations[name].no_roll)]:
        result = ask(test, values, situations=[name] if name else [], by="passed")
        names, _ = alike.setdefault(result.table.exact.to_numpy().tobytes(), ([], result))
        names.append(name or "none")
    parts = {
        ", ".join(names): result.table[result.table.passed] for names, result in alike.values()
    }
    costliest = min(parts, key=lambda name: parts[name].exact.sum())
    used = [key for _, each in alike.values() for key in each.basis.used]
    verb = "situations are" if "," in costliest else "situation is"
    point = f"The costliest {verb} {listed(costliest.split(', '))}"
    if "none" in costliest.split(", "):
        point = "No situation lowers the chance to pass"
    title, source = "Chance to pass, by situation and value", replace(result.basis, used=used)
    return _side_by_side(source, parts, ("situation", "value"), title, point, "chance to pass")


def opposed_readings(selection: Selection, ask: Ask, values: Values, against: int) -> Result:
    """The chance to beat an opponent, under each alternative to our assumptions."""
    alternatives = selection.rules.alternatives(keys_for_contest(selection.rules))
    results = {
        name: ask(opposed, values, against, rules=rules)
        for name, rules in [("these rules", selection.rules), *alternatives]
    }
    parts = {
        name: r.table[r.table.outcome == "a_wins"].rename(columns={"a": "value"})
        for name, r in results.items()
    }
    spread = 100 * np.ptp([rows.exact for rows in parts.values()], axis=0).max()
    point = f"Another reading of the rules moves the chance to win by up to {spread:.1f} points"
    title = f"Chance to beat {against}, by reading of the rules and value"
    source, y = results["these rules"].basis, f"chance to beat an opponent with {against}"
    return _side_by_side(source, parts, ("reading", "value"), title, point, y)


def initiative_leads(selection: Selection, ask: Ask, most: int) -> Result:
    """The chance to act strictly first against one foe, for each lead in Initiative."""
    usual, parts = selection.usual_initiative, {}
    for variant in ["", *selection.rules.settings.initiative.variants]:
        rows = []
        for lead in range(max(most, 1) + 1):
            result = ask(initiative, {"A": usual + lead, "B": usual}, variant=variant or None)
            rows.append(result.table[:1].assign(lead=lead))
        parts[variant or "usual order"] = pd.concat(rows)
    first = parts["usual order"].exact.iloc[1]
    point = f"With a lead of one point, a character acts first {100 * first:.0f}% of the time"
    title = "Chance to act first and alone, by lead in Initiative"
    y = "chance to act first"
    return _side_by_side(result.basis, parts, ("reading", "lead"), title, point, y)


def point_values(rules: Rules) -> Result:
    """What one point of each statistic adds to each derived value, before rounding."""
    keys, span = list(rules.settings.statistics), 10
    base = Profiles.ordinary(rules).values

    def given(key: str) -> Ratio:
        """[character]: first an ordinary one, and then one with more of each statistic."""
        return Ratio.of(base[key] + span * np.array([key == raised for raised in ["", *keys]]))

    exact = derive(
        rules, rules.derived_order, given, lambda _, formula, scope: formula.exact(scope).reduced()
    )
    derived = [exact[name].numerator / exact[name].denominator for name in rules.settings.derived]
    levels = np.array([np.broadcast_to(each, len(keys) + 1) for each in derived])
    table = pd.DataFrame(((levels[:, 1:] - levels[:, :1]) / span).round(3), columns=keys)
    table = table.loc[:, table.any()]
    feeds = (table != 0).sum()
    most = feeds.index[feeds == feeds.max()].tolist()
    named = listed(full_name(rules, key) for key in most)
    verb = "feeds" if len(most) == 1 else "feed"
    point = f"{named} {verb} the most derived values ({feeds.max()})"
    table.insert(0, "derived_value", [spaced(name) for name in rules.settings.derived])
    title = "What one point of each statistic adds to each derived value, before rounding"
    return Tabulation(table, basis(rules, ["derived"]), title, point, "added by one point")


def _consequences(values: Profiles, key: str) -> Iterator[Ints]:
    """Every number through which the statistic `key` can touch a roll or a rule."""
    rules, settings = values.rules, values.rules.settings
    yield from (values.values[name] for name in settings.derived)
    for place, formula in formulas(settings):
        # A zone's threshold is rounded in its own way, and an attack also reads the foe and weapon.
        if formula.names <= rules.character_names.keys() and not place.startswith("fight.zones"):
            yield values.work_out(formula)[0]
            continue
        names = {name.removeprefix(FOE) for name in formula.names} & rules.character_names.keys()
        yield from (values.values[rules.character_names[name]] for name in names)
    # Any statistic can be tested, in any situation, whether or not an action names it.
    for situations in ([], *([name] for name in settings.situations)):
        targets = targets_for(rules, values.values[key], 0, situations, "statistic")
        yield from (targets.modified, targets.target)
    if any("value" in f.names for place, f in formulas(settings) if not _scales(place)):
        yield values.values[key]


def _scales(place: str) -> bool:
    """Whether this formula only turns a value into a target."""
    return place.startswith(("situations.", "test.statistic", "test.skill"))


def wasted_points(roster: Roster) -> Result:
    """The points of each statistic that could go with nothing at all changing."""
    rules, now = roster.rules, Profiles.of(roster.characters, roster.rules)
    cuts = np.arange(_REACH + 1)
    inputs = (*rules.settings.statistics, *rules.settings.columns)
    known = {key: now.known[key].repeat(len(cuts)) for key in inputs}
    columns = dict[str, object](name=roster.names)
    for key in rules.settings.statistics:
        # Try every cut at once, as [character, cut]. `same` is where nothing has changed yet.
        lowered = now.values[key][:, None] - cuts
        # Not below 1: a zero can have a meaning of its own, and a house rule might divide by it.
        same = (lowered >= 1) & now.known[key][:, None]
        given = {name: now.values[name].repeat(len(cuts)) for name in inputs}
        given[key] = np.where(same, lowered, now.values[key][:, None]).ravel()
        values = Profiles(rules, given, known)
        for numbers in _consequences(values, key):
            by_cut = numbers.reshape(same.shape)
            same &= by_cut == by_cut[:, :1]
        for _, formula in formulas(rules.settings):
            if key in (read := rules.inputs(formula.names)):
                # Where an empty cell hides a value, the point might count towards it.
                same &= np.all([now.known[name] for name in read], axis=0)[:, None]
        # Count the cuts from 1 up to the first that changes something.
        spare = same[:, 1:].cumprod(axis=1).sum(axis=1)
        if spare.any():
            columns[key] = spare
    title = "Wasted points: so many of any one statistic could go, and nothing would change"
    used = ["rounding", "derived", "test.statistic", "fight.health", "initiative.value"]
    return Tabulation(pd.DataFrame(columns), basis(roster, used), title)


def best_and_worst(result: Result) -> Result:
    """Who is best and worst at the actions of each statistic."""
    exact = result.table.assign(p=result.table.get("exact", result.table.p))
    means = exact.groupby(["tests", "action", "name"], sort=False).p.mean().round(12)
    rows = []
    for _, group in means.groupby("tests", sort=False):
        names = group.index.get_level_values("action").unique()
        chances = group.xs(names[0], level="action").droplevel(0)
        most, least = chances.max(), chances.min()
        best, worst = (listed(chances.index[chances == end], 3) for end in (most, least))
        actions = listed((name.replace("-", " ") for name in names), 3)
        rows.append((actions, best, most, worst, least))
    table = pd.DataFrame(rows, columns=["actions", "best", "best_chance", "worst", "worst_chance"])
    title = "Who is best and worst at what (chances are for the first action named)"
    source = replace(result.basis, trials=None, seed=None)
    percents = ["best_chance", "worst_chance"]
    return Tabulation(table, source, title, chances=percents, scope=result.scope)
