"""Tables that set several answers side by side, or read a roster against the formulas."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rollunder.arrays import Ints
from rollunder.present.result import Result
from rollunder.questions.answers import answer
from rollunder.questions.opposition import keys_for_contest, opposed
from rollunder.questions.order.question import initiative
from rollunder.questions.single import test
from rollunder.reporting.subjects import Subjects
from rollunder.roster.characters import Roster
from rollunder.roster.derived import Columns
from rollunder.rulebook.formula import Formula
from rollunder.rulebook.ratios import Ratio
from rollunder.rulebook.references import WEAPON
from rollunder.rulebook.rules import Rules
from rollunder.words import listed, spaced

Ask = Callable[..., Result]
_NUMBERS = ["p", "low", "high", "exact"]
_REACH = 40


def _side_by_side(
    first: Result, parts: Mapping[str, pd.DataFrame], axes: tuple[str, str], **words: str
) -> Result:
    table = pd.concat(
        [rows[[axes[1], *_NUMBERS]].assign(**{axes[0]: name}) for name, rows in parts.items()],
        ignore_index=True,
    )
    details = {"axes": axes, **words}
    return replace(
        first,
        question="options",
        table=table[[*axes, *_NUMBERS]],
        notes=(),
        details={**details, "exact": details},
    )


def situation_costs(subjects: Subjects, ask: Ask) -> Result:
    """The chance to pass in each situation. Those with the same effect share a line."""
    alike: dict[bytes, tuple[list[str], Result]] = {}
    for name in [
        "",
        *(name for name, each in subjects.rules.settings.situations.items() if not each.no_roll),
    ]:
        result = ask(test, subjects.steps, situations=[name] if name else [], by="passed")
        alike.setdefault(result.table.exact.to_numpy().tobytes(), ([], result))[0].append(
            name or "none"
        )
    parts = {
        ", ".join(names): result.table[result.table.passed] for names, result in alike.values()
    }
    costliest = min(parts, key=lambda name: parts[name].exact.sum())
    first = replace(
        next(iter(alike.values()))[1],
        used=tuple(key for _, result in alike.values() for key in result.used),
    )
    point = (
        f"Over all values, {listed(costliest.split(', '))} cost{'s' * (',' not in costliest)} "
        "the most"
    )
    return _side_by_side(
        first,
        parts,
        ("situation", "value"),
        title="Chance to pass, by situation and value",
        point=point,
        y="chance to pass",
    )


def opposed_readings(subjects: Subjects, ask: Ask) -> Result:
    """The chance to beat an ordinary opponent, under each alternative to our assumptions."""
    games = [
        ("these rules", subjects.rules),
        *subjects.rules.alternatives(keys_for_contest(subjects.rules)),
    ]
    results = {
        name: ask(opposed, subjects.steps, subjects.ordinary, rules=rules) for name, rules in games
    }
    parts = {
        name: r.table[r.table.outcome == "a_wins"].rename(columns={"a": "value"})
        for name, r in results.items()
    }
    spread = 100 * np.ptp([rows.exact for rows in parts.values()], axis=0).max()
    point = f"Another reading of the rules moves the chance to win by up to {spread:.0f} points"
    title = f"Chance to beat {subjects.ordinary}, by reading of the rules and value"
    return _side_by_side(
        results["these rules"],
        parts,
        ("reading", "value"),
        title=title,
        point=point,
        y=f"chance to beat {subjects.ordinary}",
    )


def initiative_leads(subjects: Subjects, ask: Ask) -> Result:
    """The chance to act strictly first against one foe, for each lead in Initiative."""
    usual, parts = subjects.usual_initiative, {}
    for variant in ["", *subjects.rules.settings.initiative.variants]:
        rows = []
        for lead in range(11):
            result = ask(initiative, {"A": usual + lead, "B": usual}, variant=variant or None)
            rows.append(result.table[:1].assign(lead=lead))
        parts[variant or "usual order"] = pd.concat(rows)
    first = parts["usual order"].exact.iloc[1]
    point = f"With a lead of one point, a character acts first {100 * first:.0f}% of the time"
    title = "Chance to act first and alone, by lead in Initiative"
    return _side_by_side(
        result, parts, ("reading", "lead"), title=title, point=point, y="chance to act first"
    )


def point_values(rules: Rules) -> Result:
    """What one point of each statistic adds to each derived value, before rounding."""
    keys, span = list(rules.settings.statistics), 10
    base = Columns.ordinary(rules).values
    # Column 0 is the ordinary character, and each later one has more of one statistic.
    exact = {
        key: Ratio.of(base[key] + span * np.array([key == raised for raised in ["", *keys]]))
        for key in (*keys, *rules.settings.columns)
    }
    for name in rules.derived_order:
        formula = rules.settings.derived[name]
        exact[name] = formula.exact(
            {read: exact[rules.character_names[read]] for read in formula.names}
        ).reduced()
    levels = np.array(
        [
            np.broadcast_to(exact[name].top / exact[name].bottom, len(keys) + 1)
            for name in rules.settings.derived
        ]
    )
    table = pd.DataFrame(((levels[:, 1:] - levels[:, :1]) / span).round(3), columns=keys)
    table = table.loc[:, table.any()]
    feeds = (table != 0).sum()
    most = feeds.index[feeds == feeds.max()].tolist()
    point = f"{listed(most)} feed{'s' * (len(most) == 1)} the most derived values"
    table.insert(0, "derived_value", [spaced(name) for name in rules.settings.derived])
    title = "What one point of each statistic adds to each derived value, before rounding"
    return answer(
        "table",
        rules,
        None,
        table,
        ["derived"],
        title=title,
        point=point,
        scale="added by one point",
    )


def _stepped(rules: Rules) -> dict[str, Formula]:
    """The formulas whose results move in whole steps, as far as they read only the character."""
    formulas = dict(rules.settings.derived)
    if fight := rules.settings.fight:
        formulas |= {
            name: rule
            for name, rule in (("health", fight.health), ("damage_bonus", fight.melee.bonus))
            if rule and rule.text not in formulas
        }
    return {
        name: rule
        for name, rule in formulas.items()
        if rule.names <= {*rules.character_names, *WEAPON}
    }


def wasted_points(cast: Roster) -> Result:
    """For each rounded value: the points of its main statistic that lie past the last step."""
    rules, now = cast.rules, Columns.of(cast.characters, cast.rules)
    offsets = np.arange(-_REACH, _REACH + 1)
    columns = dict[str, Any](name=cast.names)
    known = {
        key: now.known[key][:, None] & np.ones(len(offsets), bool)
        for key in (*rules.settings.statistics, *rules.settings.columns)
    }
    for name, formula in _stepped(rules).items():
        curves = {}
        for key in (key for key in rules.inputs(formula.names) if key in rules.settings.statistics):
            # Not below 1, where a house rule might divide by it.
            given = {
                k: np.maximum(
                    now.values[k][:, None] + offsets * (k == key),
                    np.minimum(now.values[k], 1)[:, None],
                ).ravel()
                for k in known
            }
            moved = Columns(rules, given, {k: flags.ravel() for k, flags in known.items()})
            curve, sure = moved.work_out(formula, dict.fromkeys(WEAPON, 0))
            curves[key] = (curve * sure).reshape(len(cast), -1)
        if curves:
            key = max(curves, key=lambda key: np.ptp(curves[key][:, _REACH:], axis=1).sum())
            spare = [_past_the_step(curve) for curve in curves[key]]
            if any(spare):
                columns[f"{key} for {spaced(name)}"] = spare
    title = "Points wasted to rounding: so many could go, and the value would stay the same"
    return answer(
        "table", cast, None, columns, ["rounding", "fight.health", "fight.melee.bonus"], title=title
    )


def _past_the_step(curve: Ints) -> int:
    steps = np.flatnonzero(np.diff(curve)) + 1 - _REACH
    if (steps <= 0).any():
        return int(-steps[steps <= 0].max())
    # Below the first step, count from where an earlier one would have been.
    return max(int(steps[1] - 2 * steps[0]), 0) if len(steps) > 1 else 0


def best_and_worst(result: Result) -> Result:
    """Who is best and worst at the actions of each statistic."""
    means = (
        result.table.assign(p=result.table.get("exact", result.table.p))
        .groupby(["tests", "action", "name"], sort=False)
        .p.mean()
        .round(12)
    )
    rows = []
    for _, group in means.groupby("tests", sort=False):
        names = group.index.get_level_values("action").unique()
        chances = group.xs(names[0], level="action").droplevel(0)
        best, worst = (
            listed(chances.index[chances == end], 3) for end in (chances.max(), chances.min())
        )
        rows.append(
            (
                listed((name.replace("-", " ") for name in names), 3),
                best,
                chances.max(),
                worst,
                chances.min(),
            )
        )
    table = pd.DataFrame(rows, columns=["actions", "best", "best_chance", "worst", "worst_chance"])
    details = {
        "title": "Who is best and worst at what (chances are for the first action named)",
        "percents": ["best_chance", "worst_chance"],
    }
    return replace(result, question="table", table=table, trials=None, seed=None, details=details)
