"""Odds, fights and balance reports for percentile (D100) tabletop games.

>>> import rollunder as ru
>>> ru.opposed(60, 40).table.outcome.tolist()
['a_wins', 'b_wins', 'tie', 'neither']
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rollunder.advice.balancing import balance
    from rollunder.advice.bestiary import encounters
    from rollunder.advice.comparison import compare
    from rollunder.advice.listing import rules
    from rollunder.advice.spending import spend
    from rollunder.advice.tournaments import tournament
    from rollunder.advice.tuning import tune
    from rollunder.advice.valuing import worth
    from rollunder.errors import RollunderError
    from rollunder.present.result import Result
    from rollunder.questions.deeds import actions
    from rollunder.questions.fights.blow import attack
    from rollunder.questions.fights.question import fight
    from rollunder.questions.opposition import opposed
    from rollunder.questions.order.question import initiative
    from rollunder.questions.populations import population
    from rollunder.questions.sheets import sheet
    from rollunder.questions.single import test
    from rollunder.questions.tasks import extended
    from rollunder.questions.throws import dice
    from rollunder.reporting.desk import open_study
    from rollunder.reporting.expectations import check
    from rollunder.reporting.reports import report
    from rollunder.roster.characters import Roster
    from rollunder.roster.reading import load_roster
    from rollunder.rulebook.rules import Rules, load_rules
    from rollunder.workbench.folder import lab, new
    from rollunder.workbench.sliders import explore

__all__ = [
    "Result",
    "RollunderError",
    "Roster",
    "Rules",
    "actions",
    "attack",
    "balance",
    "check",
    "compare",
    "dice",
    "encounters",
    "explore",
    "extended",
    "fight",
    "initiative",
    "lab",
    "load_roster",
    "load_rules",
    "new",
    "open_study",
    "opposed",
    "population",
    "report",
    "rules",
    "sheet",
    "spend",
    "test",
    "tournament",
    "tune",
    "worth",
]

# Each name loads on first use, so that a quick question never waits for Jupyter or matplotlib.
_HOMES = {
    "Result": "present.result",
    "RollunderError": "errors",
    "Roster": "roster.characters",
    "Rules": "rulebook.rules",
    "actions": "questions.deeds",
    "attack": "questions.fights.blow",
    "balance": "advice.balancing",
    "check": "reporting.expectations",
    "compare": "advice.comparison",
    "dice": "questions.throws",
    "encounters": "advice.bestiary",
    "explore": "workbench.sliders",
    "extended": "questions.tasks",
    "fight": "questions.fights.question",
    "initiative": "questions.order.question",
    "lab": "workbench.folder",
    "load_roster": "roster.reading",
    "load_rules": "rulebook.rules",
    "new": "workbench.folder",
    "open_study": "reporting.desk",
    "opposed": "questions.opposition",
    "population": "questions.populations",
    "report": "reporting.reports",
    "rules": "advice.listing",
    "sheet": "questions.sheets",
    "spend": "advice.spending",
    "test": "questions.single",
    "tournament": "advice.tournaments",
    "tune": "advice.tuning",
    "worth": "advice.valuing",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rollunder' has no attribute {name!r}")
    return getattr(import_module(f"rollunder.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
