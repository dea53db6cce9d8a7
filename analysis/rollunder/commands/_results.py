"""The pieces that several commands' results are made from."""

from collections.abc import Iterable, Mapping

import pandas as pd

from rollunder.arrays import Ints
from rollunder.game.roster.characters import Roster
from rollunder.game.rules.rules import Rules
from rollunder.montecarlo.sampler import Sampler
from rollunder.output.charts import Chart, Heat, Stacks, short
from rollunder.output.result import Basis, Result
from rollunder.output.tables import Means, Percents
from rollunder.search.measures import Measure
from rollunder.words import SideLabel, spaced

WINS = {"a_wins": "A wins", "b_wins": "B wins"}
LOSSES = {"out": "out", "dead": "dying or dead"}
STALLED = "Some of these fights never finish. An unfinished fight counts as half a win."
_MOST_SHADES = 8


def basis(source: Rules | Roster, used: Iterable[str], sampler: Sampler | None = None) -> Basis:
    """What a result came from. `used` names the rule-file settings that its numbers rest on."""
    trials = sampler.trials_run if sampler else None
    rules = source.rules if isinstance(source, Roster) else source
    seed = sampler.effort.seed if sampler and trials else None
    notices = source.notices if isinstance(source, Roster) else ()
    return Basis(rules, tuple(used), source.files, trials, seed, notices)


def full_name(rules: Rules, key: str) -> str:
    """A statistic's name in full, where the rules give one."""
    statistic = rules.settings.statistics.get(key)
    return (statistic and statistic.name) or spaced(key)


def labels(names: Iterable[str], picks: Ints) -> pd.api.extensions.ExtensionArray:
    """The text column `names[picks]`, made without a Python string for every row."""
    return pd.Index(list(names)).take(picks).array


def says_who_dies(rules: Rules, losses: pd.DataFrame) -> bool:
    """Whether deaths are worth telling. `losses` has the chance of each measure."""
    kills = rules.can_fight and rules.combat.kills
    return kills or bool(losses.p[losses.measure == "dead"].any())


def losses_chart(title: str, cells: pd.DataFrame) -> Chart:
    """For chances as [who and how they are lost, how many]."""
    if cells.shape[1] > _MOST_SHADES:
        return Heat(title=title, x="how many", cells=cells, scale="chance")
    cells = cells.rename(columns=lambda count: f"{count} lost" if count else "nobody")
    return Stacks(title=title, x="chance", cells=cells)


class VersusResult(Result):
    """A result about side `a` against side `b`."""

    a: SideLabel
    b: SideLabel

    @property
    def subject(self) -> str:
        return f"{self.a.in_words} against {self.b.in_words}"

    @property
    def stored_subject(self) -> str:
        return f"{self.a} against {self.b}"

    @property
    def sides(self) -> Mapping[str, str]:
        """Each side's letter is added only if both have one name."""
        names = {"a": self.a.in_words, "b": self.b.in_words}
        if self.a == self.b:
            return {side: f"{name} ({side.upper()})" for side, name in names.items()}
        return names

    @property
    def short_subject(self) -> str:
        return f"{short(self.a.in_words)} against {short(self.b.in_words)}"


class JudgedResult(VersusResult):
    """Advice about side `a`, by the measure that --measure named."""

    judged_by: Measure

    def writer(self, table: pd.DataFrame) -> Percents:
        """Writes the measure's values in a table that has low and high."""
        return Percents(table) if self.judged_by.is_chance else Means(table)

    def percents(self, summed: bool = False) -> Percents:
        return self.writer(self.table)

    def units(self, rows: pd.DataFrame) -> pd.Series:
        return pd.Series("chance" if self.judged_by.is_chance else "points", rows.index)

    @property
    def gain_in_words(self) -> str:
        """A rise in what is unwanted, such as deaths, is not called a gain."""
        measure = self.judged_by
        return f"{'gain in' if measure.sign > 0 else 'change in the'} {measure.words}"
