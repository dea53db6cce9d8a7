"""Findings about the characters outside a fight."""

from collections.abc import Iterator

import pandas as pd

from rollunder.commands.actions import actions
from rollunder.game.roster import zeros
from rollunder.game.rules.rules import Rules
from rollunder.notebook import tabulations
from rollunder.output.shapes import wide
from rollunder.studies.claims import Finding, stated
from rollunder.studies.selection import Selection
from rollunder.words import counted, listed, percent


def _with_verb(scores: pd.Series, score: float, one: str, several: str) -> str:
    """Everyone who has this score, since none of them comes before another."""
    names = scores.index[scores == score]
    return f"{listed(names, 4)} {one if len(names) == 1 else several}"


def _derived_values_fed(rules: Rules) -> pd.Series:
    """By each statistic, as the table of what a point adds has it."""
    return (tabulations.point_values(rules).table.set_index("derived_value") != 0).sum()


def roster(selection: Selection, modifier: int = 0) -> Iterator[Finding]:
    rules, everyone = selection.rules, selection.roster
    scope = selection.coverage(everyone.names)
    if len(everyone) > 1:
        # Only unopposed actions count here, so one opponent will do for the others.
        against = selection.opponents(1)
        result = actions(everyone, against=against, modifier=modifier, skip_empty=True)
        plain = result.table[result.table.against == ""]
        chances = wide(plain, "action", "name").reindex(columns=result.table.name.unique())
        # Means over different actions could not be compared.
        shared = chances.dropna()
        means = shared.mean().round(12)
        if means.nunique() > 1:
            which = " that all can try" * (len(shared) < len(chances))
            best, worst = (_with_verb(means, p, "is", "are") for p in (means.max(), means.min()))
            when = f" with a modifier of {int(modifier):+}" if modifier else ""
            text = (
                f"Outside a fight{when}, {best} the most capable, passing on average "
                f"{percent(means.max(), 0)} of the unopposed actions{which}. "
                f"{worst} the least, with {percent(means.min(), 0)}."
            )
            used = [key for key in result.basis.used if key.startswith("test.p")]
            yield stated(text, rules, used, "actions").within(selection.coverage(means.index))
    if rules.settings.derived and len(fed := _derived_values_fed(rules)) > 1:
        most, *fewer = sorted(set(fed), reverse=True)
        text = f"{_with_verb(fed, most, 'feeds', 'feed')} the most derived values ({most})"
        for count in fewer[:1]:
            text += f", then {listed(fed.index[fed == count])} ({count})"
        yield Finding(f"{text}.", chart="point-values")
    spare = tabulations.wasted_points(everyone)
    if (table := spare.table.set_index("name")).size:
        key = table.max().idxmax()
        text = (
            f"{_with_verb(table[key], table[key].max(), 'wastes', 'waste')} the most of any one "
            f"statistic, and could lose {counted(table[key].max(), 'point')} of {key} with no "
            "change to any test, derived value or fight."
        )
        yield stated(text, rules, spare.basis.used, "wasted-points", 25).within(scope)
    for key, statistic in rules.settings.statistics.items():
        if ruined := [c.name for c in everyone if key in zeros.effects(c, rules)]:
            text = f"{key} is at zero for {listed(ruined)}: {statistic.at_zero}."
            yield Finding(text, chart="sheet", weight=60).within(scope)
