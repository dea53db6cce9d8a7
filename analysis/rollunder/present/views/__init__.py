"""The wide tables that people read."""

from rollunder.present.panels import Panel
from rollunder.present.result import Result
from rollunder.present.views import fights, rolls


def panels(result: Result) -> list[Panel]:
    return (rolls.VIEWS | fights.VIEWS)[result.question](result)
