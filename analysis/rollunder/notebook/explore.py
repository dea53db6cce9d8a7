"""`explore`: sliders and menus, with the chart and table following at once."""

from typing import TYPE_CHECKING

from rollunder.commands.lab import need_lab_extra
from rollunder.game.roster.reading import RosterLike
from rollunder.game.rules.rules import RulesLike
from rollunder.signatures import documented

if TYPE_CHECKING:
    from ipywidgets import VBox


@documented
def explore(roster: RosterLike | None = None, *, rules: RulesLike = None) -> "VBox":
    """Sliders and menus for tests, opposed tests, initiative and a duel. It needs the lab extra.

    With no arguments it opens the study.toml here or one folder up, if there is one. Files are
    read again when they change. Without a roster, the characters are samples.

    Returns
    -------
    widget
        End a notebook's cell with it to show it.

    Examples
    --------
    >>> type(ru.explore("warband.csv")).__name__
    'VBox'
    """
    need_lab_extra("ipywidgets")
    from rollunder.notebook.explorer import Explorer

    return Explorer(roster, rules).widget
