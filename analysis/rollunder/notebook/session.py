"""What a notebook works with: its study, and ways to put results and findings in the report."""

import base64
import inspect
import os
import pickle
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from html import escape
from pathlib import Path
from typing import Any, TypeVar

from rollunder import parsing
from rollunder.commands._adventure_results import AdventureResult
from rollunder.commands._talents_results import PairsResult, TalentsResult, VerdictsResult
from rollunder.commands._vary.keys import without_varied
from rollunder.commands.actions import ActionsResult
from rollunder.commands.adventure import adventure
from rollunder.commands.balance import BalanceResult
from rollunder.commands.check import CheckResult
from rollunder.commands.compare import CompareResult
from rollunder.commands.encounters import EncountersResult, encounters
from rollunder.commands.fight import FightResult
from rollunder.commands.price import PriceResult
from rollunder.commands.talents import talents
from rollunder.commands.tournament import TournamentResult, tournament
from rollunder.commands.worth import WorthResult
from rollunder.errors import RollunderError, choose, notice
from rollunder.files import PathLike
from rollunder.interrupts import interruptible
from rollunder.montecarlo.progress import UNWATCHED
from rollunder.montecarlo.sampler import USUAL
from rollunder.notebook import tabulations
from rollunder.notebook.findings import balance as balancing
from rollunder.notebook.findings import characters, deadliness, differences, expectations, rolls
from rollunder.notebook.findings import talents as of_talents
from rollunder.output.markup import PLAIN_TEXT, as_html, html_list
from rollunder.output.result import Result, ruled
from rollunder.parsing import Share, Sides, Values
from rollunder.studies.adventures import inherited, own_sampling
from rollunder.studies.agreement import with_exact
from rollunder.studies.chapters import BRIEF, MARK, Passage
from rollunder.studies.claims import Finding
from rollunder.studies.exhibits import Exhibit, slug
from rollunder.studies.launcher import nearby_study
from rollunder.studies.selection import Selection
from rollunder.studies.study import Study, examples, read_study
from rollunder.words import listed

# Past this many characters, a report gives exact values without simulating them too.
_MOST_SIMULATED = 16
_ROWS_SHOWN = 15  # in a notebook, longer tables are folded away
_OWN_WEIGHT = 90  # of a finding that a notebook's author wrote
_FINDERS: dict[type[Result], Callable[..., Iterable[Finding]]] = {
    TournamentResult: balancing.of_tournament,
    BalanceResult: balancing.of_balance,
    WorthResult: balancing.of_worth,
    PriceResult: balancing.of_prices,
    VerdictsResult: of_talents.of_verdicts,
    PairsResult: of_talents.of_pairs,
    FightResult: deadliness.of_fight,
    EncountersResult: deadliness.of_encounters,
    AdventureResult: deadliness.of_adventure,
    CompareResult: differences.of_comparison,
    CheckResult: expectations.of_check,
}

_Result = TypeVar("_Result", bound=Result)


class Session(Selection):
    """A study, open in a notebook: what `open_study` gives, and our notebooks call `study`.

    In a report, `scratch` is the folder through which results go back to it, and `for_page` says
    that charts are drawn for the HTML page. In the lab there is no such folder.
    """

    def __init__(self, study: Study, scratch: Path | None = None, for_page: bool = False) -> None:
        super().__init__(study)
        self._scratch, self._for_page = scratch, for_page

    def __repr__(self) -> str:
        return f"<Study {self.study.title}>"

    @property
    def sampling(self) -> dict[str, Any]:
        """The seed, any trials and the study's `[fights]`, as keywords for a command that duels."""
        return {"seed": self.study.seed, "trials": self.trials, **self.duel_options}

    def not_taken_by(self, command: Callable[..., Result]) -> str:
        """The study's options for duels that a command lacks, in words."""
        parameters = inspect.signature(command).parameters
        return listed((key for key in self.duel_options if key not in parameters), last="or")

    def ask(self, command: Callable[..., _Result], *args: object, **keywords: object) -> _Result:
        """Simulate a command with the study's rules, seed and trials, beside its exact answer."""
        # Commands that fight all take volleys. Where duels are not exact, they need trials now.
        parameters = inspect.signature(command).parameters
        usual = self.sampling if "volleys" in parameters else {"seed": self.study.seed}
        if "targeting" in parameters:
            usual |= self.fight_options
        usual = without_varied({"rules": self.rules, **usual}, keywords.get("vary"), parameters)
        return self._simulated(command(*args, **{**usual, **keywords}))

    def _simulated(self, exact: _Result) -> _Result:
        """The same question simulated, beside its exact answer, if it can be and is not large."""
        exact = replace(exact, scope=self._scope(exact))
        crowded = isinstance(exact, TournamentResult | ActionsResult) and (
            len(exact.characters) > _MOST_SIMULATED
        )
        if exact.trials or crowded or exact.table.empty or exact.measure != "p" or not exact.call:
            return exact
        seed = exact.call.keywords.get("seed", self.study.seed)
        simulated: _Result = exact.call(trials=self.study.file.trials, seed=seed)
        if not simulated.trials:
            return exact
        table = with_exact(simulated, exact)
        return replace(simulated, table=table, exact=exact, scope=exact.scope)

    def _scope(self, result: Result) -> str:
        """Whom a result about a whole roster leaves out."""
        sentences = [self.coverage(result.characters)]
        if isinstance(result, ActionsResult):
            table = result.table
            if (opponents := set(table.against) - {""}) != set(table.name):
                sentences.append(self.coverage(opponents, "Opponents are"))
            tried = table.groupby("name", sort=False).action.nunique()
            if len(short := tried.index[tried < table.action.nunique()]):
                sentences.append(f"Some actions are without {listed(short, 3)}.")
        return " ".join(filter(None, sentences))

    @interruptible()
    def show(
        self,
        result: Result,
        name: str = "",
        *,
        view: str | None = None,
        chart: bool = True,
        table: bool = True,
        simulate: bool = False,
    ) -> None:
        """Put a result's chart and table in the notebook, and so in the report.

        With `simulate`, a report also rolls the dice for an exact result, and checks the two.
        """
        name = slug(name) or result.command
        result = replace(result, scope=result.scope or self._scope(result))
        if simulate and self._scratch:
            result = self._simulated(result)
        exhibit = Exhibit.of(result, name, view, chart, table, self._for_page)
        html = as_html((result.exact or result).printout()) if table else ""
        if exhibit.picture:
            if sum(len(each.rows) for each in exhibit.shown) > _ROWS_SHOWN:
                html = f"<details><summary>Show the table</summary>{html}</details>"
            source = base64.b64encode(exhibit.picture.data).decode()
            html = (
                f'<img style="max-width:min(100%,760px)" alt="{escape(exhibit.picture.alt)}" '
                f'src="data:image/png;base64,{source}">{html}'
            )
        self._display(html, exhibit)

    def say(self, findings: Iterable[Finding | str]) -> None:
        """Put findings in the notebook and the report. Your own sentences go to its top."""
        found = [
            each if isinstance(each, Finding) else Finding(each, weight=_OWN_WEIGHT)
            for each in findings
        ]
        lines = [" ".join([each.text, *each.warnings]) for each in found]
        title = escape(ruled(self.rules.title, self.rules.house_rules()))
        under = f"<p>Under {title}.</p>" if found and self.rules.house_rules() else ""
        self._display(f"<div {PLAIN_TEXT}>{under}{html_list(lines)}</div>", found)

    def note(self, text: str) -> None:
        """Say in this place, in the notebook and the report, why something is not here."""
        self._display(f"<p {PLAIN_TEXT}>{escape(text)}</p>", Passage("note", text))

    def _display(self, html: str, item: object) -> None:
        """Show `html` in the notebook. In a report, also hand `item` back for the chapter."""
        from IPython import display

        metadata = {}
        if self._scratch:
            with tempfile.NamedTemporaryFile(dir=self._scratch, delete=False) as file:
                pickle.dump(item, file)
            metadata[MARK] = Path(file.name).name
        publish: Callable[..., object] = display.display
        data = {"text/html": html, "text/plain": "(a rollunder result)"}
        publish(data, metadata=metadata, raw=True)

    @interruptible()
    def findings(self, about: Result | str, chart: str = "", **values: Any) -> list[Finding]:
        """What to know of a result, or of a whole chapter, such as "tests".

        `chart` is the name under which the result is shown, if not the usual one. For a
        chapter, `values` are those of its first cell, which the findings then follow.
        """
        if isinstance(about, Result):
            if type(about) not in _FINDERS:
                raise RollunderError(f"There are no findings about {about.command}.")
            found = _FINDERS[type(about)](self, about, **values)
            found = (replace(each, chart=slug(chart) or each.chart) for each in found)
            return [each.within(self._scope(about)) for each in found]
        finders: dict[str, Callable[[], Iterable[Finding]]] = {
            "tests": lambda: rolls.tests(self, **values),
            "opposed": lambda: rolls.contests(self, **values),
            "initiative": lambda: rolls.order(self, **values),
            "roster": lambda: characters.roster(self, **values),
        }
        return list(finders[choose("topic", about, finders)]())

    def situation_costs(self, values: Values | None = None) -> Result:
        """The chance to pass in each situation, side by side."""
        return tabulations.situation_costs(self, self.ask, values or self.steps)

    def opposed_readings(self, values: Values | None = None, against: int | None = None) -> Result:
        """The chance to win under each alternative to our assumptions, side by side."""
        against = self.ordinary if against is None else against
        return tabulations.opposed_readings(self, self.ask, values or self.steps, against)

    def initiative_leads(self, most: int = 10) -> Result:
        """The chance to act before one foe, for each lead in Initiative up to `most`."""
        return tabulations.initiative_leads(self, self.ask, most)

    def point_values(self) -> Result:
        """What one point of each statistic adds to each derived value, before rounding."""
        return tabulations.point_values(self.rules)

    def wasted_points(self) -> Result:
        """The points of each statistic that each character could lose with nothing changing."""
        return tabulations.wasted_points(self.roster)

    def ranking(
        self, duels: TournamentResult | None = None, band: str | Iterable[Share] | None = None
    ) -> TournamentResult:
        """Each fighter's mean win share against its own tier. Default: the study's duels."""
        edges = self.study.file.band if band is None else parsing.band(band)
        duels = duels or tournament(self.fighters, **self.sampling)
        return balancing.ranked(duels, edges)

    def encounters(
        self, party: Sides | None = None, foes: Sides | None = None, **keywords: Any
    ) -> EncountersResult | None:
        """`encounters`, by default for the study's party and foes. None where it has none.

        A note says who is in the party, or how to name one.
        """
        party, foes, said = self.sides(party, foes)
        self.note(said)
        if not foes:
            return None
        usual = {"seed": self.study.seed, **self.fight_options}
        usual = without_varied(
            usual, keywords.get("vary"), inspect.signature(encounters).parameters
        )
        return encounters(self._whole_roster, party, foes=foes, **usual | keywords)

    def talents(
        self, party: Sides | None = None, foes: Sides | None = None, **keywords: Any
    ) -> TalentsResult | None:
        """`talents`, by default for the study's party among its foes.

        It is None, with a note, where there are no talents or no party. By talent, a note says who
        is in the party.
        """
        if not self.rules.talents:
            self.note("These rules have no talents. A rule file adds each as [talents.NAME].")
            return None
        party, foes, said = self.sides(party, foes)
        if keywords.get("by") != "pair":
            self.note(said)
        if not party:
            return None
        usual = {"seed": self.study.seed, **self.fight_options}
        usual = without_varied(usual, keywords.get("vary"), inspect.signature(talents).parameters)
        return talents(self._whole_roster, party, among=foes, **usual | keywords)

    def adventure(self, file: str, **keywords: Any) -> AdventureResult:
        """`adventure` on a file in the study's folder, with the study's rules and roster.

        The file's own seed and trials take the place of the study's, but not of any others.
        """
        path = self.study.folder / file
        usual = {"seed": self.study.seed, "trials": self.suggested("runs")}
        for key in own_sampling(path):
            if keywords.get(key) == usual[key]:
                del keywords[key]
        return adventure(path, **inherited(self.study, path) | keywords)

    def comparison(self, **keywords: object) -> CompareResult:
        """`compare` on the study's rules, its rivals and its roster."""
        return differences.compared(self, self.ask, keywords)

    best_and_worst = staticmethod(tabulations.best_and_worst)


@interruptible()
def open_study(path: PathLike | None = None) -> Session:
    """Open a study in a notebook, to run commands on it and put their results in its report.

    Parameters
    ----------
    path : path
        The study file. Default: the study being reported on, or else the study.toml here or one
        folder up, or else a sample.

    Returns
    -------
    Session
        It has `rules`, `roster` and `fighters`, and the methods `ask`, `show` and `say`.

    Examples
    --------
    >>> study = ru.open_study()
    >>> study.ask(ru.test, 50, by="passed").table.exact.tolist()
    [0.5, 0.5]
    """
    if path is None and UNWATCHED in os.environ:
        return _briefed(Path(os.environ[UNWATCHED]))
    chosen = Path(path) if path else nearby_study() or examples()[0]
    session = Session(read_study(chosen))
    for message in session.notices:
        notice(message)
    return session


@cache
def _briefed(scratch: Path) -> Session:
    # The report made this private folder a moment ago, so its pickles are our own.
    study, USUAL[0], for_page = pickle.loads((scratch / BRIEF).read_bytes())
    return Session(study, scratch, for_page)


def start_chapter(shell: Any, scratch: str) -> None:
    """Clear the last notebook's names, and let any result that a cell shows reach the report."""
    os.environ[UNWATCHED] = scratch
    shell.reset(new_session=False)
    shell.display_formatter.ipython_display_formatter.for_type(
        Result, lambda result: open_study().show(result, chart=False)
    )
