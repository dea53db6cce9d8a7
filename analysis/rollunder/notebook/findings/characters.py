"""Findings about the characters outside a fight."""

from collections.abc import Iterator

import pandas as pd

from rollunder.commands.actions import actions
from rollunder.game.roster import zeros
from rollunder.notebook import tabulations
from rollunder.studies.claims import Finding, stated
from rollunder.studies.selection import Selection
from rollunder.words import counted, listed, percent


def _with_verb(scores: pd.Series, score: float, one: str, several: str) -> str:
    """Everyone who has this score, since none of them comes before another."""
    names = scores.index[scores == score]
    return f"{listed(names, 4)} {one if len(names) == 1 else several}"


def roster(selection: Selection, modifier: int = 0) -> Iterator[Finding]:
    """Who is most capable, which statistic feeds most, who wastes points, and who has a zero."""
    rules, everyone = selection.rules, selection.roster
    scope = selection.coverage(everyone.names)
    if len(everyone) > 1:
        # Only unopposed actions count here, so one opponent will do for the others.
        against = selection.opponents(1)
        result = actions(everyone, against=against, modifier=modifier, skip_empty=True)
        means = result.mean_chances()[0] if (result.table.against == "").any() else pd.Series()
        if means.nunique() > 1:
            worst = _with_verb(means, means.min(), "is", "are")
            when = f" with a modifier of {int(modifier):+}" if modifier else ""
            text = (
                f"Outside a fight{when}, {result.headline}. "
                f"{worst} the least, with {percent(means.min(), 0)}."
            )
            used = [key for key in result.basis.used if key.startswith("test.p")]
            yield stated(text, rules, used, "actions").within(selection.coverage(means.index))
    # The table has a column of names, and one for each statistic that feeds a derived value.
    if rules.settings.derived and (points := tabulations.point_values(rules)).table.shape[1] > 2:
        yield Finding(f"{points.headline}.", chart="point-values")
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
