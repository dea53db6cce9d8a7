"""What a command returns when it is asked with --vary."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby

import pandas as pd

from rollunder.output.charts import Chart
from rollunder.output.curve import Curve, Setting, at_value
from rollunder.output.result import Basis, Result
from rollunder.output.tables import Percents, Printout, Table
from rollunder.output.trends import trend_of
from rollunder.words import copies, counted, listed

Values = tuple[Setting, ...]  # one for each varied key

_MOST_PARTIAL_NOTES = 4  # in a printout, of those that hold only at some values


class VariedResult(Result):
    """One question's answers at each value of `vary`. Its chart is the curve.

    Attributes
    ----------
    table : DataFrame
        The command's own tables, one under another, with a first column for each varied key.
    varied : tuple of str
        Those keys, as they were typed.
    results : dict
        The command's own result at each value, or with two keys at each pair of values.
    curve : DataFrame
        What the grid and the chart show: the keys, then line, p, low and high.

    Examples
    --------
    >>> duels = ru.fight("warband.csv", "Guardsman", "Ogryn", vary="Ogryn:T=60..90:10")
    >>> duels.varied, list(duels.results), list(duels.table)
    (('Ogryn:T',), [60, 70, 80, 90], ['Ogryn:T', 'outcome', 'p', 'low', 'high'])
    """

    varied: tuple[str, ...]
    answers: Mapping[Values, Result]

    def __post_init__(self) -> None:
        super().__post_init__()
        # What a class declares of its table is here the command's.
        own = [_own_name(key, self.varied, self.table) for key in self._typical.key_columns]
        object.__setattr__(self, "keys", (*self.varied, *own))
        object.__setattr__(self, "measure", self._typical.measure)

    def __dir__(self) -> list[str]:
        return [name for name in super().__dir__() if name not in ("answers", "of")]

    @staticmethod
    def of(varied: Sequence[str], answers: Mapping[Values, Result]) -> "VariedResult":
        """Stack the answers, which are by the values of the `varied` keys."""
        results = [*answers.values()]
        table, renamed = _stacked(varied, answers)
        trials = max(result.trials or 0 for result in results) or None
        basis = Basis(
            results[0].basis.rules,
            _each_once(result.basis.used for result in results),
            [*dict.fromkeys(path for result in results for path in result.basis.inputs)],
            trials,
            next((result.seed for result in results if result.trials), None),
            _each_once(result.basis.notices for result in results),
        )
        assumed = _each_once(result.assumed for result in results)
        ok = all(result.ok for result in results)
        whole = VariedResult(table, basis, tuple(varied), answers, ok=ok, assumed=assumed)
        trend = trend_of(whole._curve)
        notes = [f"{trend[0].upper()}{trend[1:]}.", *whole._merged(lambda each: each.notes)]
        conditions = whole._shared(lambda each: each.conditions.split("; "))
        return replace(whole, notes=[*notes, *renamed], conditions="; ".join(conditions))

    @property
    def results(self) -> dict[Setting | Values, Result]:
        """Each answer, with its own value among its conditions."""
        found: dict[Setting | Values, Result] = {}
        for values, result in self.answers.items():
            stated = "; ".join(filter(None, [result.conditions, at_values(self.varied, values)]))
            found[values if len(values) > 1 else values[0]] = replace(result, conditions=stated)
        return found

    @property
    def curve(self) -> pd.DataFrame:
        curve = self._curve
        keys = pd.DataFrame({curve.key: curve.points.x, curve.other_key: curve.points.other})
        figures = curve.points[["line", "p", "low", "high"]]
        return pd.concat([keys[[*self.varied]].infer_objects(), figures], axis=1)

    @cached_property
    def _curve(self) -> Curve:
        figures = {values: each.key_figures() for values, each in self.answers.items()}
        # One who is alone has no number, so the first of several must go by the same name.
        for first_copy in (rf"(?i)({name}(\+\S+)?) 1\b" for name in self._counted.values()):
            for values, each in figures.items():
                names = [re.sub(first_copy, r"\1", name) for name in each.rows.index]
                figures[values] = replace(each, rows=each.rows.set_axis(names))
        return Curve(self.varied, figures)

    # What is true of the whole curve.

    @cached_property
    def _fullest(self) -> Mapping[Values, Result]:
        """The answers with each varied head count at its largest, so that nobody is absent."""
        found = self.answers
        for n in self._counted:
            most = max(int(values[n]) for values in found)
            found = {values: each for values, each in found.items() if values[n] == most}
        return found

    @property
    def _counted(self) -> dict[int, str]:
        """By its place among the keys, whose each varied head count is, as a regular expression."""
        parts = enumerate(key.rpartition(":") for key in self.varied)
        return {
            n: re.escape(name.strip())
            for n, (name, _, word) in parts
            if name and word.strip().casefold() == "count"
        }

    @property
    def _typical(self) -> Result:
        return next(iter(self._fullest.values()))

    def _uncounted(self, text: str) -> str:
        """Words about the fullest answers, without the head counts that only they have."""
        values = next(iter(self._fullest))
        for n, name in self._counted.items():
            text = re.sub(rf"(?i)\b{copies(int(values[n]), '')}(?={name})", "", text)
        return text

    def _shared(self, read: Callable[[Result], Iterable[str]]) -> list[str]:
        """The phrases that every answer has, but for a varied head count."""
        first, *others = ([*read(each)] for each in self._fullest.values())
        return [self._uncounted(text) for text in first if all(text in each for each in others)]

    def _merged(self, read: Callable[[Result], Iterable[str]]) -> list[str]:
        return merged(self.varied, {values: read(each) for values, each in self.answers.items()})

    @property
    def command(self) -> str:
        return self._typical.command

    @property
    def rules(self) -> str:
        return ", ".join(dict.fromkeys(each.rules for each in self.answers.values()))

    @property
    def title(self) -> str:
        return listed(dict.fromkeys(each.title for each in self.answers.values()), last="or")

    @cached_property
    def house_rules(self) -> list[str]:
        """A varied setting is one house rule, with all of its values."""
        lines: dict[Values, list[str]] = {values: [] for values in self.answers}
        for values, result in self.answers.items():
            for rule in result.house_rules:
                for n, key in enumerate(self.varied):
                    # `compare` puts the name of a rule set first.
                    if found := re.match(rf"(.+: )?{re.escape(key)}(?= = | is removed)", rule):
                        every = [*dict.fromkeys(each[n] for each in self.answers)]
                        rule = f"{found[0]} = {_stretches(every, every, 'or')}"
                lines[values].append(rule)
        return merged(self.varied, lines)

    @cached_property
    def assumptions(self) -> list[str]:
        return self._merged(lambda each: each.assumptions)

    def _obtained(self) -> str:
        ways = {each._obtained() for each in self.answers.values()}
        if self.trials is None:
            return "Exact"
        if len(ways) == 1:
            return ways.pop().replace(", seed", " at each value, seed")
        exact = [values for values, each in self.answers.items() if each.trials is None]
        text = f"Simulated: up to {counted(self.trials, 'trial')} at each value, seed {self.seed}"
        return f"{text}. Exact at {_where(self.varied, exact, [*self.answers])}" if exact else text

    # What it shows.

    @property
    def subject(self) -> str:
        return "".join(self._shared(lambda each: [each.subject]))

    @property
    def short_subject(self) -> str:
        return "".join(self._shared(lambda each: [each.short_subject]))

    @property
    def stored_subject(self) -> str:
        return self._typical.stored_subject

    @property
    def characters(self) -> Sequence[str]:
        return _each_once(each.characters for each in self.answers.values())

    @property
    def headline(self) -> str:
        subject, trend = self.short_subject, trend_of(self._curve)
        return f"{subject}: {trend}" if subject else trend[0].upper() + trend[1:]

    def percents(self, summed: bool = False) -> Percents:
        return self._curve.percents

    def tables(self) -> list[Table]:
        return [self._curve.table(self.short_subject)]

    def chart(self, view: str | None) -> Chart:
        return self._curve.chart(self.headline)

    def printout(self) -> Printout:
        starts = (*(f"At {key} " for key in self.varied), f"At ({self.varied[0]} ")
        partial = [note for note in self.notes if note.startswith(starts)]
        if len(hidden := partial[_MOST_PARTIAL_NOTES:]) < 2:
            return super().printout()
        notes = [note for note in self.notes if note not in hidden]
        notes.append(f"{len(hidden):,} more notes, on single values, are in JSON and XLSX.")
        return replace(super().printout(), notes=notes)

    # For `report --since`, its rows are the command's with more keys.

    @property
    def topic(self) -> str:
        return self._typical.topic and f"{self._typical.topic}, by {listed(self.varied)}"

    def comparable(self, rows: pd.DataFrame) -> pd.DataFrame:
        return self._typical.comparable(rows)

    def units(self, rows: pd.DataFrame) -> pd.Series:
        return self._typical.units(rows)

    def row_label(self, row: Mapping[str, str]) -> str:
        own = {key: cell for key, cell in row.items() if key not in self.varied}
        words = [self._uncounted(self._typical.row_label(own))] if own else []
        return ", ".join([*words, *(f"{key} {row[key]}" for key in self.varied if key in row)])


def _each_once(lists: Iterable[Iterable[str]]) -> list[str]:
    return [*dict.fromkeys(text for texts in lists for text in texts)]


def _own_name(column: str, varied: Sequence[str], table: pd.DataFrame) -> str:
    return f"own_{column}" if column in varied and f"own_{column}" in table else column


def _stacked(
    varied: Sequence[str], answers: Mapping[Values, Result]
) -> tuple[pd.DataFrame, list[str]]:
    """All the tables in one, and a note on each column that had to give up its name."""
    tables, notes = [result.table for result in answers.values()], []
    # An exact answer has no column of trials, and one that no value has is not needed.
    columns = _each_once(sorted((table.columns for table in tables), key=len, reverse=True))
    table = pd.concat([t for t in tables if len(t)] or tables, ignore_index=True)
    table = table.reindex(columns=columns)
    if "trials" in table:
        table["trials"] = table.trials.fillna(0).astype(int)
    for n, key in enumerate(varied):
        values = pd.Series([each[n] for each in answers]).repeat([*map(len, tables)])
        values = values.set_axis(table.index)
        if key in table:
            if (table[key].astype(str).str.casefold() == values.astype(str).str.casefold()).all():
                del table[key]
            else:
                table = table.rename(columns={key: f"own_{key}"})
                notes.append(f"The table's own column {key} is called own_{key} here.")
        table.insert(n, key, values)
    return table, notes


def at_values(varied: Sequence[str], values: Values) -> str:
    """Such as "level 3, volleys 1"."""
    return ", ".join(map(at_value, varied, values))


def merged(varied: Sequence[str], said: Mapping[Values, Iterable[str]]) -> list[str]:
    """Each sentence once: first those said at every value, then the others with their values.

    >>> merged(["level"], {(1,): ["Slow."], (2,): ["Slow.", "Odd."], (3,): ["Slow.", "Odd."]})
    ['Slow.', 'At level 2 and 3: Odd.']
    """
    places: dict[str, list[Values]] = {}
    for values, sentences in said.items():
        for sentence in dict.fromkeys(sentences):
            places.setdefault(sentence, []).append(values)
    everywhere = [sentence for sentence, found in places.items() if len(found) == len(said)]
    return everywhere + [
        f"At {_where(varied, found, [*said])}: {sentence}"
        for sentence, found in places.items()
        if len(found) < len(said)
    ]


def _where(varied: Sequence[str], some: Sequence[Values], every: Sequence[Values]) -> str:
    """Some of the values, in few words. A key that makes no difference to them is left out."""
    own, all_of = ([[*dict.fromkeys(v)] for v in zip(*each, strict=True)] for each in (some, every))
    if len(varied) > 1 and len(some) < len(own[0]) * len(own[1]):
        return listed((f"({at_values(varied, values)})" for values in some), 4)
    return ", ".join(
        f"{key} {_stretches(values, whole)}"
        for key, values, whole in zip(varied, own, all_of, strict=True)
        if values != whole
    )


def _stretches(some: Sequence[Setting], every: Sequence[Setting], last: str = "and") -> str:
    """Values as a list, in which a run of three or more numbers is given by its ends."""
    words: list[Setting] = []
    for chosen, run in groupby(every, some.__contains__):
        if chosen and len(values := [*run]) > 2 and not any(isinstance(v, str) for v in values):
            words.append(f"{values[0]} to {values[-1]}")
        elif chosen:
            words += values
    return listed(words, last=last)
