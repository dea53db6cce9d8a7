"""`explore`: sliders and menus, with the chart and table following at once."""

from typing import Any

from rollunder.roster.reading import RosterLike
from rollunder.rulebook.rules import RulesLike
from rollunder.workbench.folder import need_lab_extra


def explore(roster: RosterLike = None, *, rules: RulesLike = None) -> Any:
    """A widget for a notebook. The fight tab starts from `roster`, or from a sample."""
    need_lab_extra("ipywidgets")
    from rollunder.workbench.explorer import Explorer

    return Explorer(roster, rules).widget
