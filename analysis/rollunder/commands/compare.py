"""`compare`: where rule sets differ, and by how much."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Literal, Unpack

import numpy as np
import pandas as pd

from rollunder import limits, parsing
from rollunder.commands._declare import command
from rollunder.commands._options import CompareQuestion, as_varied
from rollunder.commands._results import basis, labels
from rollunder.errors import NothingToChartError, RollunderError, notice, notice_ignored
from rollunder.files import PathLike
from rollunder.game.adventure.schema import fight_options
from rollunder.game.rolls import odds
from rollunder.game.rolls.opposed import A_WINS, B_WINS, contest, keys_for_contest
from rollunder.game.rolls.tables import Targets, keys_for_target
from rollunder.game.roster.characters import Roster
from rollunder.game.roster.layout.headers import Renames
from rollunder.game.roster.reading import RosterLike, load_roster
from rollunder.game.rules.layers import Changes
from rollunder.game.rules.rules import Rules, RulesLike, load_rules
from rollunder.montecarlo.intervals import Estimate
from rollunder.montecarlo.sampler import DEFAULT_TRIALS, Sampler, Sampling
from rollunder.output import conditions
from rollunder.output.charts import Chart, Lines, Spans, short
from rollunder.output.result import Result
from rollunder.output.tables import Percents, Printout, Table, grid
from rollunder.parsing import Values
from rollunder.search import differences
from rollunder.search.differences import Curves
from rollunder.search.pairs import Comparer, RuleSetPair, together
from rollunder.studies.study import Study, StudyFile, example_for
from rollunder.words import counted

MEASURES = ("success", "best", "worst", "opposed_win", "opposed_loss")
_MOST_ROWS, _MOST_NAMES = 25, 12
_PLAIN_TO_SEE = 0.1  # two lines that are closer than this look like one, so their gap is drawn


class CompareResult(Result):
    """What `compare` returns.

    `differing` names the views that have a difference to show, the headline's first.
    """

    rule_sets: Mapping[str, Rules]
    against: int
    by_target: pd.DataFrame
    pairs: Sequence[RuleSetPair]  # the furthest apart first

    keys = ("rules", "target", "measure", "case", "at")
    views = tuple(differences.MEASURES)

    @property
    def rules(self) -> str:
        return ", ".join(self.rule_sets)

    @property
    def title(self) -> str:
        return self.rules

    @property
    def house_rules(self) -> list[str]:
        named = self.rule_sets.items()
        return [f"{name}: {rule}" for name, rules in named for rule in rules.house_rules()]

    @property
    def characters(self) -> Sequence[str]:
        return next((pair.fighters for pair in self.pairs if pair.fighters), ())

    @cached_property
    def _all(self) -> RuleSetPair:
        """All the pairs of rule sets as one."""
        return together(self.pairs, list(self.rule_sets))

    @property
    def differing(self) -> list[str]:
        return list(dict.fromkeys(c.measure for pair in self.pairs for c in pair.apart))

    def _widest(self, measure: str) -> Curves | None:
        """The curves that are furthest apart in a measure, if any are."""
        found = (curves for curves in self._all.apart if curves.measure == measure)
        return max(found, key=lambda curves: curves.size, default=None)

    def _frames(self, measure: str) -> Mapping[str, pd.DataFrame]:
        """By rule set, a measure's p, low and high along its axis."""
        if measure not in MEASURES and (curves := self._widest(measure)):
            return curves.frames
        rows = self.by_target[self.by_target.measure == measure]
        groups = rows.drop_duplicates(["rules", "target"]).groupby("rules", sort=False)
        return {name: own.set_index("target")[["p", "low", "high"]] for name, own in groups}

    @property
    def headline(self) -> str:
        """Where the rule sets differ most, which is also its first note."""
        return self.notes[0].removesuffix(".")

    def printout(self) -> Printout:
        printout = super().printout()
        if not printout.tables:
            return printout
        # The headline comes first, and the tables say the lesser differences.
        first, *rest = printout.tables
        notes = self.notes[1:] if len(self.pairs) > 1 else self.pairs[0].remarks
        first = replace(first, title=self.notes[0]).under(self.conditions)
        return replace(printout, tables=[first, *rest], notes=notes)

    @property
    def said(self) -> Sequence[str]:
        return ["against"]

    def tables(self) -> list[Table]:
        differing = self.differing
        tables = [self._summary()] if self._all.apart else []
        for each in self.pairs:
            if each.kin and not each.names_all:
                rows = [[c.key, c.old or "none", c.new or "none"] for c in each.changes]
                tables.append(Table("The rules that differ", ["rule", *each.names], rows))
        # A loss is nearly a win the other way round.
        usual = [*MEASURES[: 4 if "opposed_win" in differing else 5], "win_share"]
        shown = [m for m in differing if m == differing[0] or m in usual]
        details = (self._detail(curves) for curves in map(self._widest, shown) if curves)
        return [*tables, *{table.title: table for table in details}.values()]

    def _summary(self) -> Table:
        """A row for each thing that differs, where it differs most."""
        names, rows = self._all.names, []
        for curves in self._all.chief:
            cells = dict(zip(curves.frames, curves.widest, strict=True))
            rows.append([curves.what, curves.place, *(cells.get(name, "") for name in names)])
        gaps = "" if all(map(all, rows)) else "An empty cell was not compared."
        return Table("What differs", ["the chance of", "differs most", *names], rows, 2, gaps)

    def _detail(self, curves: Curves) -> Table:
        """One measure under each rule set, thinned if it is long."""
        along, gaps = differences.MEASURES[curves.measure][1], curves.gaps
        frames, thinned = self._frames(curves.measure), ""
        if gaps.index.dtype.kind != "i":
            kept = gaps.sort_values(ascending=False, kind="stable").index[:_MOST_NAMES]
            thinned = f"Shows the {len(kept)} of {len(gaps):,} that move most."
        elif len(gaps) > _MOST_ROWS:
            tenth = gaps.index[9::10]
            kept = gaps.index[gaps.index.isin([*tenth, gaps.idxmax()])]
            thinned = f"Shows every tenth of {counted(len(gaps), along)}, and the widest gap."
        else:
            kept = gaps.index
        cells = pd.DataFrame({name: frame.p[kept] for name, frame in frames.items()})
        title = curves.what[0].upper() + curves.what[1:]
        table = grid(title, cells, Percents(pd.concat(frames.values())), [along])
        if len(kept) == len(gaps):
            return table
        return replace(table, footnote=f"{thinned} {table.footnote}".strip())

    def chart(self, view: str | None) -> Chart:
        measure = view or next(iter(self.differing), "success")
        curves = self._widest(measure)
        along = differences.MEASURES[measure][1]
        if curves is None:
            if measure not in MEASURES:
                raise NothingToChartError(f"The view {measure} has no difference to show.")
            what = {"best": "the best outcome", "worst": "the worst outcome", "success": "success"}
            opposed = f"an {measure.replace('_', ' ')} against {self.against}"
            title = f"The chance of {what.get(measure, opposed)} is the same in all"
            return Lines(title=title, x=along, y="chance", series=self._frames(measure))
        # The headline is about one pair, and a chart of several rule sets is about them all.
        title = curves.title if view or len(self.pairs) > 1 else self.headline
        if curves.gaps.index.dtype.kind != "i":
            return _moves_chart(curves, title)
        if (view in MEASURES or len(self.rule_sets) > 2) or curves.size >= _PLAIN_TO_SEE:
            series = self._frames(measure) if measure in MEASURES else curves.frames
            y = f"chance of {curves.what}" if curves.means else "chance"
            return Lines(title=title, x=along, y=y, series=series)
        (_, before), (new, after) = curves.frames.items()
        gap = 100 * (after.p - before.p)
        half = 50 * np.hypot(after.high - after.low, before.high - before.low)
        series = {new: pd.DataFrame({"p": gap, "low": gap - half, "high": gap + half})}
        y = f"points gained under {short(new, 40)}"
        return Lines(
            title=title, x=along, y=y, series=series, percents=False, from_zero=False, level=0
        )


def _moves_chart(curves: Curves, title: str) -> Chart:
    """A row for each name, from its chance under one rule set to those under the others."""
    names = curves.gaps.sort_values(ascending=False, kind="stable").index[:_MOST_NAMES]
    p = pd.DataFrame({name: frame.p[names] for name, frame in curves.frames.items()})
    left_out = Percents(pd.concat(curves.frames.values())).footnote
    if len(names) < len(curves.gaps):
        left_out = f"Shows the {len(names)} of {len(curves.gaps):,} that move most. {left_out}"
    return Spans(
        title=title,
        x=curves.what if "share" in curves.what else f"chance of {curves.what}",
        stretches=pd.DataFrame({"low": p.min(axis=1), "high": p.max(axis=1)}),
        points={name: p[name] for name in p},
        left_out=left_out.strip(),
    )


@command(
    "RULES...",
    examples=[
        "imperium wfrp4 coc7",
        "imperium --set opposed.both_fail=compare",
        "imperium --set fight.health=T --roster warband.csv",
    ],
)
def compare(
    rules: RulesLike | Iterable[RulesLike],
    *more: RulesLike,
    targets: Values = "1..120",
    against: int = 50,
    roster: RosterLike | None = None,
    fights: Changes = None,
    by: Literal["target", "case"] = "target",
    report: PathLike | None = None,
    set: Changes = None,
    encoding: str | None = None,
    column: Renames = None,
    **options: Unpack[CompareQuestion],
) -> CompareResult:
    """Where rule sets differ, and by how much.

    A change to a setting is made to every rule set. One alone is compared with its changed self.
    It covers tests, opposed tests, situations, initiative and a roster's duels. Duels are exact
    where they can be, unless the method is simulate.

    Parameters
    ----------
    rules : presets' names, paths or Rules
        The rule sets, in a list or one after another.
    *more : presets' names, paths or Rules
        Further rule sets.
    targets : int, range or str
        The targets at which they are lined up.
    against : int
        The opponent's target in opposed tests.
    roster : path, DataFrame, list of dicts or Roster
        Whose duels to compare. Default: the game's sample, for a rule that is not about rolls.
    by : {"target", "case"}
        What the rows are. By case, they are every chance that was compared.
    report : path
        Also write the comparison as a report page, in this folder.

    Returns
    -------
    CompareResult
        Its `table` has rules, target, measure (success, best, worst, opposed_win or opposed_loss),
        p, low and high. By case it has rules, measure, case and at in their place. Its `notes` say
        where they differ, and `differing` names the views that show it.

    Examples
    --------
    >>> table = ru.compare("imperium", "coc7", targets=99).table
    >>> table[table.measure == "success"].p.tolist()
    [0.95, 0.99]
    """
    first = rules if isinstance(rules, Iterable) and not isinstance(rules, str) else [rules]
    rule_sets = _named([*first, *more], set)
    needed = Targets.plain(parsing.values(targets, "target"))
    rival = parsing.whole(against, "opposing target")
    sampling = Sampling.read(options)
    fight_keywords, cast = fight_options(fights), None
    if roster is None:
        notice_ignored("without a roster", encoding=encoding, column=column)
    else:
        under = next(iter(rule_sets.values()))
        cast = as_varied(
            lambda: load_roster(roster, under, encoding=encoding, column=column), options
        )
    with sampling.start() as sampler:
        measured = [_measured(each, needed, rival, sampler) for each in rule_sets.values()]
        comparer = Comparer(needed, rival, sampler, sampling.method, cast, _sample, fight_keywords)
        pairs = comparer.pairs(rule_sets)
    estimate = Estimate.stacked(measured)  # [rule set, target, measure]
    which, target, measure = np.indices(estimate.p.shape).reshape(3, -1)
    columns = {
        "rules": labels(rule_sets, which),
        "target": needed.target[target],
        "measure": labels(MEASURES, measure),
        **estimate.columns(),
    }
    by_target = pd.DataFrame(columns, copy=False)
    inputs = [path for each in (*rule_sets.values(), cast) if each for path in each.files]
    assumed = [f"{name}: {says}" for name, each in rule_sets.items() for says in _assumed(each)]
    stated = ""
    if not any(pair.fighters for pair in pairs):
        notice_ignored("where no duels are compared", fights=fight_keywords or None)
    elif fight_keywords:
        sides = {"a": "side A", "b": "side B"}
        stated = f"in duels, {conditions.in_words(fight_keywords, {}, sides)}"
    result = CompareResult(
        by_target if by == "target" else _by_case(pairs),
        replace(basis(list(rule_sets.values())[-1], (), sampler), inputs=inputs),
        rule_sets,
        rival,
        by_target,
        pairs,
        notes=_notes(pairs),
        conditions=stated,
        assumed=list(dict.fromkeys([*assumed, *(says for p in pairs for says in p.assumed)])),
    )
    if report is not None:
        page = _report(result, cast, fight_keywords, Path(report), sampling, sampler.effort.seed)
        notice(f"Wrote {page}")
    return result


def _notes(pairs: Sequence[RuleSetPair]) -> list[str]:
    """With several pairs, each has one note after the headline, so that it is clear whose it is."""
    first, *others = pairs
    if not others:
        return first.notes
    headline, *rest = first.notes
    # A note on lesser differences already starts with the names.
    between = "" if len(first.chief) > 1 else f"Between {' and '.join(first.names)}: "
    own = [between + " ".join(rest)] if rest else []
    return [headline, *own, *(" ".join(pair.notes) for pair in others)]


def _sample(rules: Rules) -> Roster | None:
    example = example_for(rules)
    return example.roster if example else None


def _by_case(pairs: Sequence[RuleSetPair]) -> pd.DataFrame:
    keys = ["rules", "measure", "case", "at"]
    frames = [
        frame.assign(rules=name, measure=curves.measure, case=curves.what, at=frame.index)
        for pair in pairs
        for curves in pair.curves
        for name, frame in curves.frames.items()
    ]
    table = pd.concat(frames or [pd.DataFrame(columns=[*keys, "p", "low", "high"])])
    table = table[[*keys, "p", "low", "high"]].astype({"at": str})
    return table.drop_duplicates(keys, ignore_index=True)


def _report(
    comparison: CompareResult,
    roster: Roster | None,
    fights: Mapping[str, object],
    folder: Path,
    sampling: Sampling,
    seed: int,
) -> Path:
    from rollunder.studies.writing import ReportRequest, check_folder, write_reports

    first, *rivals = comparison.rule_sets.values()
    targets = comparison.by_target.target.unique().tolist()
    comparing = {"targets": targets, "against": comparison.against, "fights": fights}
    study = Study(
        "compare",
        f"Comparing {comparison.rules}",
        roster.rules if roster else first,
        roster,
        seed,
        StudyFile(notebooks=["compare"], trials=comparison.trials or DEFAULT_TRIALS),
        rivals=tuple(rivals),
        comparing=comparing | ({"method": "exact"} if sampling.method == "exact" else {}),
    )
    check_folder(study, folder)
    return write_reports([ReportRequest(study, folder)], sampling)[0]


def _named(given: list[RulesLike], changes: Changes) -> dict[str, Rules]:
    limits.at_most(len(given), 20, "rule sets to compare")
    rule_sets = [load_rules(each, changes) for each in given]
    if len(rule_sets) == 1 and changes:
        plain = load_rules(given[0])
        rule_sets = [plain, plain.changed(changes, f"{plain.name} (house)")]
    if len(rule_sets) < 2:
        raise RollunderError("Name at least two rule sets to compare, or one and a --set change.")
    named: dict[str, Rules] = {}
    for number, each in enumerate(rule_sets, 1):
        named[f"{each.name} ({number})" if each.name in named else each.name] = each
    return named


def _assumed(rules: Rules) -> list[str]:
    used = [*keys_for_target(rules, tested_as=None), "test.outcomes", *keys_for_contest(rules)]
    return [assumption.says for assumption in rules.assumptions(used)]


def _measured(rules: Rules, targets: Targets, rival: int, sampler: Sampler | None) -> Estimate:
    count = len(rules.settings.test.outcomes)
    passes = odds.chances(rules, targets, odds.failed, 2, sampler=sampler)
    levels = odds.chances(rules, targets, lambda table: table.level, count, sampler=sampler)
    contests = contest(rules, targets, Targets.plain(np.full(len(targets), rival)), sampler=sampler)
    stacked = Estimate.stacked(
        [passes[:, 0], levels[:, -1], levels[:, 0], contests[:, A_WINS], contests[:, B_WINS]]
    )
    return Estimate(stacked.p.T, stacked.low.T, stacked.high.T)
