"""`check`: a study's expectations as a regression test."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Unpack, cast

import numpy as np
import pandas as pd

from rollunder import commands
from rollunder.commands._declare import command
from rollunder.commands._options import StudyQuestion, roster_options
from rollunder.commands._vary.keys import OF_FILES, varied_keys
from rollunder.errors import RollunderError, choose, quoted, unknown
from rollunder.files import PathLike
from rollunder.game.rules.layers import presets
from rollunder.montecarlo.intervals import Z95
from rollunder.montecarlo.progress import progress
from rollunder.montecarlo.sampler import Sampling
from rollunder.options import Vary
from rollunder.output.charts import Chart, Spans
from rollunder.output.result import Basis, Result
from rollunder.output.tables import Percents, Table, listing
from rollunder.output.varied import VariedResult, at_values
from rollunder.studies.adventures import inherited
from rollunder.studies.study import Expectation, Study, beside, read_study
from rollunder.words import counted

# Far wider than a 95% interval, since a designer's CI asks again on every commit.
_SURE = 4.5
_MOST_TRIALS = 64_000_000
_PRICE_PRECISION = 0.01
_SLACK = 1e-12
# Columns that an expectation can judge in place of a table's usual one.
_OTHER_CHANCES = ("any_out", "any_dead", "turned_back", "wiped_out")


class CheckResult(Result):
    """What `check` returns."""

    keys = ("expectation",)

    @property
    def _in_points(self) -> pd.Series:
        """Which rows are prices, and not chances."""
        return self.table.get("in_points", pd.Series(False, self.table.index))

    def units(self, rows: pd.DataFrame) -> pd.Series:
        # An expectation of a price is in points, among others that are chances.
        if "in_points" not in rows:
            return super().units(rows)
        return rows.in_points.map({"True": "points", "False": "chance"})

    def percents(self, summed: bool = False) -> Percents:
        return Percents(self.table[~self._in_points])

    @property
    def headline(self) -> str:
        holds = self.table.holds
        if not holds.all():
            return f"The rules meet {holds.sum()} of {counted(len(holds), 'expectation')}"
        if len(holds) == 1:
            return "The study's one expectation holds"
        return f"Every expectation of the study holds ({len(holds)} of {len(holds)})"

    def tables(self) -> list[Table]:
        table, percents, points = self.table, self.percents(), self._in_points
        verdicts = table.holds.map({True: "holds", False: "FAILS"})
        shown = table[["expectation"]].assign(
            wanted=[
                f"{least:g} to {most:g} points"
                if priced
                else f"{100 * least:g}% to {100 * most:g}%"
                for least, most, priced in zip(table.least, table.most, points, strict=True)
            ],
            found=table.p.map(percents).mask(points, table.p.map("{:.4g}".format)),
            verdict=verdicts.where(table.decided, "on the edge"),
        )
        return [replace(listing("Expectations", shown), footnote=percents.footnote)]

    def chart(self, view: str | None) -> Chart:
        # Points and chances cannot share an axis.
        priced = self._in_points
        table = self.table[priced.all() | ~priced].set_index("expectation")
        return Spans(
            title=self.headline,
            x="points" if priced.all() else "chance",
            percents=not priced.all(),
            left_out="Prices are only in the table." if len(table) < len(self.table) else "",
            stretches=pd.DataFrame({"low": table.least, "high": table.most}),
            stretch_label="wanted",
            points={"found": table.p},
        )


@command("STUDY.toml", examples=["study.toml"])
def check(
    study: PathLike | Study,
    **options: Unpack[StudyQuestion],
) -> CheckResult:
    """Test a study's expectations. Exits 1 when one fails.

    A simulated result near an edge is run again with more trials. One that 64 million cannot
    tell from the edge holds, since edges are inclusive, but is not decided.

    Parameters
    ----------
    study : path
        The study file.

    Returns
    -------
    CheckResult
        Its `table` has expectation, holds, p, low, high, least, most, decided and trials. `ok` is
        false if any fails. Where some are prices, in_points says which.

    Examples
    --------
    >>> _ = ru.new("game")
    >>> ru.check("game/study.toml").ok
    True
    """
    # Only what was given, since an expectation may have its own.
    given = vars(Sampling.read(options))
    sampling = {name: value for name, value in given.items() if value not in (None, "auto")}
    if not isinstance(study, Study):
        study = read_study(Path(study), seed=options.get("seed"), **roster_options(options))
    if not study.file.expect:
        raise RollunderError(f"{study.path or study.name} has no [[expect]] to check.")
    rows, used, assumed = list[dict[str, object]](), list[str](), dict[str, None]()
    with progress("Checking", len(study.file.expect)) as advance:
        for number, expectation in enumerate(study.file.expect, 1):
            try:
                found, result = _judged(study, expectation, sampling)
            except RollunderError as error:
                raise RollunderError(f"{study.path}, expect[{number}]: {error}") from None
            rows += found
            used += result.basis.used
            assumed |= dict.fromkeys(result.assumed)
            advance(1)
    table = pd.DataFrame(rows)
    chances = table[~table.in_points]
    if not table.in_points.any():
        del table["in_points"]
    most = int(table.trials.max()) or None
    notes = [
        f"{quoted(name)} is too near an edge to call." for name in table.expectation[~table.decided]
    ]
    notes += [
        f"{quoted(name)} adds up rows that are not one distribution. Narrow its `where`."
        for name in chances.expectation[chances.p > 1 + 1e-9]
    ]
    basis = Basis(study.rules, used, study.inputs, most, study.seed if most else None)
    return CheckResult(table, basis, notes=notes, ok=bool(table.holds.all()), assumed=[*assumed])


@cache
def _checkable() -> dict[str, Callable[..., Result]]:
    """The commands whose results have a number to hold to a range."""
    functions = {name: commands.load(name) for name in commands.names() if name != "check"}
    return {
        name: cast(Callable[..., Result], function)
        for name, function in functions.items()
        if getattr(inspect.signature(function).return_annotation, "measure", None)
    }


def _judged(
    study: Study, expectation: Expectation, sampling: dict[str, object]
) -> tuple[list[dict[str, object]], Result]:
    """An expectation's row, or with `vary` one for each value, and the result that was judged."""
    function = _checkable()[choose("question", expectation.question, _checkable())]
    arguments = {"seed": study.seed, **_arguments(study, function, expectation.args), **sampling}
    # A command that is always exact has no seed or trials.
    arguments = {k: v for k, v in arguments.items() if k in inspect.signature(function).parameters}
    while True:
        result = function(**arguments)
        rows = [
            {"expectation": name, **_verdict(part, result, expectation)}
            for name, part in _parts(result, expectation)
        ]
        if all(row["decided"] for row in rows) or (result.trials or _MOST_TRIALS) >= _MOST_TRIALS:
            return rows, result
        if result.measure != "points":
            arguments |= {"trials": min(4 * (result.trials or 1), _MOST_TRIALS), "precision": None}
        elif "precision" in arguments:
            return rows, result
        else:
            # More line-ups narrow a price, where more trials of the same ones would not.
            arguments["precision"] = _PRICE_PRECISION


def _parts(result: Result, expectation: Expectation) -> list[tuple[str, pd.DataFrame]]:
    """The rows to add up, under a name. Those at different values of `vary` are never added."""
    rows = _matching(result.table, expectation.where)
    name = expectation.name or _described(expectation)
    varied = result.varied if isinstance(result, VariedResult) else ()
    if not (free := [key for key in varied if rows[key].nunique() > 1]):
        return [(name, rows)]
    parts = rows.groupby(free, sort=False)
    return [(f"{name} ({at_values(free, values)})", part) for values, part in parts]


def _verdict(rows: pd.DataFrame, result: Result, expectation: Expectation) -> dict[str, object]:
    """Whether the sum of these rows is in the range, as the columns of the table."""
    least, most = expectation.between
    # Adding the intervals is safe however the rows depend on each other.
    p, low, high = (float(rows[column].sum()) for column in _judged_columns(result, expectation))
    low_end, high_end = p - (p - low) * _SURE / Z95, p + (high - p) * _SURE / Z95
    floor, ceiling = 0.0 if result.measure == "p" else -1, 1 if p <= 1 else np.inf
    if in_points := result.measure == "points":
        floor, ceiling = -np.inf, np.inf
    inside = least - _SLACK <= max(low_end, floor) and min(high_end, ceiling) <= most + _SLACK
    outside = high_end < least - _SLACK or low_end > most + _SLACK
    row = {"holds": not outside, "p": p, "low": low, "high": high, "least": least, "most": most}
    return row | {
        "decided": inside or outside,
        "trials": result.trials or 0,
        "in_points": in_points,
    }


def _judged_columns(result: Result, expectation: Expectation) -> list[str]:
    """The number to hold to the range, and the ends of its interval."""
    usual = str(result.measure)
    others = [name for name in _OTHER_CHANCES if name in result.table]
    measure = choose("measure", expectation.measure or usual, [usual, *others])
    prefix = "" if measure == usual else f"{measure}_"
    return [measure, f"{prefix}low", f"{prefix}high"]


def _plural(name: str) -> str:
    """An option's keyword: situation is situations, and situation_b is situations_b."""
    word, gap, side = name.partition("_")
    return f"{word}s{gap}{side}"


def _arguments(
    study: Study, function: Callable[..., Result], given: dict[str, object]
) -> dict[str, object]:
    parameters = inspect.signature(function).parameters
    # A study is data, so it cannot write a file, or point the work at another machine.
    known = [name for name in parameters if name not in ("more", "scheduler", "replay", "report")]
    arguments: dict[str, object] = {"rules": study.rules}
    # Commands that fight all take volleys.
    if "volleys" in parameters:
        arguments |= study.fight_options
    if "fights" in parameters:
        arguments["fights"] = study.fight_options
    if "foes" in parameters and "party" not in given and study.file.party:
        # A study's foes are met in turn, which `talents` calls among.
        in_turn = "among" if "among" in parameters else "foes"
        arguments["party"] = study.file.party
        if "foes" not in given:
            arguments[in_turn] = study.file.foes or None
    for name, value in given.items():
        key = next((key for key in (name, _plural(name)) if key in known), None)
        if key is None:
            raise RollunderError(unknown("argument", name, known))
        arguments[key] = value
    if "file" in arguments:
        arguments["file"] = file = study.folder / str(arguments["file"])
        arguments |= {key: each for key, each in inherited(study, file).items() if key not in given}
    if isinstance(named := given.get("rules"), list):
        arguments["rules"] = [beside(study.folder, str(each)) for each in named]
    elif "rules" in given:
        arguments["rules"] = beside(study.folder, str(named))
    for key in parameters.keys() & {"roster", "combatants"}:
        if isinstance(path := arguments.get(key), str) and "=" not in path:
            arguments[key] = study.folder / path
        # Typed values take the place of a roster.
        elif key not in arguments and "values" not in arguments and study.roster:
            arguments[key] = study.roster
    varied = _varied_options(given.get("vary"), parameters)
    # What is varied takes the place of the study's own.
    arguments = {key: each for key, each in arguments.items() if key in given or key not in varied}
    for name, parameter in parameters.items():
        if (
            name in known
            and parameter.default is parameter.empty
            and name not in {*arguments, *varied}
        ):
            where = "args or in the study" if name == "roster" else "args"
            raise RollunderError(f"{function.__name__} needs {name}, in {where}.")
    return arguments


def _varied_options(vary: object, parameters: Mapping[str, inspect.Parameter]) -> list[str]:
    """The keywords that an expectation varies. Files are refused, since only `args` finds them."""
    keys = varied_keys(cast(Vary, vary), parameters) if vary else []
    for key in keys:
        if key.name in OF_FILES and not {str(each) for each in key.values} <= {*presets()}:
            raise RollunderError(
                f"vary cannot name files. Write an expectation for each {key.name}."
            )
    return [key.name for key in keys if key.kind == "option"]


def _matching(table: pd.DataFrame, where: dict[str, object]) -> pd.DataFrame:
    for column, wanted in where.items():
        cells = table[choose("column", column, table.columns)]
        choices = wanted if isinstance(wanted, list) else [wanted]
        spellings = [str(choice).casefold() for choice in choices]
        fits = cells.isin(choices) | cells.astype(str).str.casefold().isin(spellings)
        if not fits.any():
            known = map(str, cells.unique()[:1000])
            raise RollunderError(f"No row matches. {unknown(column, wanted, known)}")
        table = table[fits]
    return table


def _described(expectation: Expectation) -> str:
    args, where = (
        ", ".join(f"{key}={value}" for key, value in part.items())
        for part in (expectation.args, expectation.where)
    )
    return f"{expectation.question}({args}) {where} {expectation.measure or ''}".strip()
