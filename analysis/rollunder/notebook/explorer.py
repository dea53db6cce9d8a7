"""The explorer's frame: the choice of rule set and command, and the view that follows them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from html import escape
from pathlib import Path

import ipywidgets as widgets

from rollunder.errors import LOGGER, RollunderError, notice
from rollunder.game.roster.reading import RosterLike
from rollunder.game.rules.layers import presets
from rollunder.game.rules.rules import RulesLike
from rollunder.notebook import tabs
from rollunder.notebook.panel import Panel, offer
from rollunder.notebook.sources import Source, as_files, code_of, read_source
from rollunder.output.markup import PLAIN_TEXT, as_html, html_list
from rollunder.studies.launcher import nearby_study

_TABS = {
    "Test": tabs.test_tab,
    "Opposed": tabs.opposed_tab,
    "Initiative": tabs.initiative_tab,
    "Fight": tabs.fight_tab,
}
_CODE_STYLE = "white-space:pre-wrap;line-height:1.4;display:block;padding:.5em;user-select:all"
_ERROR_STYLE = "white-space:pre-wrap;border-left:3px solid #d55e00;padding-left:.6em"
_TABLE_STYLE = (
    "<style>.rollunder td,.rollunder th{padding:0 .6em;line-height:1.7}.rollunder p,.rollunder "
    "li{line-height:1.4;margin:.4em 0}</style>"
)


class _NoticeCollector(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


@contextmanager
def _collecting_notices() -> Iterator[list[str]]:
    """Gather notices, since what a moved slider prints belongs to no cell."""
    LOGGER.addHandler(collector := _NoticeCollector())
    try:
        yield collector.messages
    finally:
        LOGGER.removeHandler(collector)


def _stamp(path: Path) -> object:
    """A file's time and size, which change when it is saved. None if it is not there."""
    with suppress(OSError):
        return path.stat().st_mtime_ns, path.stat().st_size
    return None


class Explorer:
    """The whole `widget`. Any change to a control calls `draw`, which asks the command again."""

    def __init__(self, roster: RosterLike | None, rules: RulesLike) -> None:
        with _collecting_notices():  # The first drawing gives these notices again.
            self._given = as_files(roster, rules)
        self.rule_set = widgets.Dropdown(description="Rule set", layout={"width": "250px"})
        self.command = widgets.ToggleButtons(options=list(_TABS), style={"button_width": "6.5em"})
        self.reload = widgets.Button(
            description="Reload", icon="refresh", tooltip="Read the roster and rules again"
        )
        self.panel = Panel(self.draw)
        self.chart = widgets.Image(format="png", layout={"width": "100%", "max_width": "680px"})
        self.table, self.code, self.notices = widgets.HTML(), widgets.HTML(), widgets.HTML()
        view = widgets.VBox(
            [self.notices, self.chart, self.code, self.table],
            layout={"flex": "1 1 400px", "min_width": "0"},
        )
        wrapping = {"flex_flow": "row wrap", "align_items": "flex-start"}
        rows = [self.rule_set, self.command, self.reload], [self.panel.widget, view]
        self.widget = widgets.VBox([widgets.HBox(row, layout=wrapping) for row in rows])
        # By rule set, the user's own first, each with the notices from reading it.
        self._sources: dict[str, tuple[Source, list[str]]] = {}
        self._stamps: dict[Path, object] = {}
        self._drawing = False
        for control in (self.rule_set, self.command):
            control.observe(self.draw, "value")
        self.reload.on_click(self._reload)
        self.draw()

    def _reload(self, button: object) -> None:
        self._sources.clear()
        self.draw()

    def _source(self) -> Source:
        """The chosen rules and their roster, as the files are now."""
        if any(_stamp(path) != stamp for path, stamp in self._stamps.items()):
            self._sources.clear()
        if not self._sources:
            with _collecting_notices() as collected:
                own = read_source(*self._given)
            rules = own.study.rules
            is_preset = rules.name in presets() and own.rules_code == code_of(rules.name)
            label = rules.name if is_preset else f"{rules.name} (yours)"
            self._sources[label] = own, collected
            files = [*(own.study.roster or rules).files, *filter(None, [nearby_study()])]
            self._stamps = {path: _stamp(path) for path in files}
            offer(self.rule_set, list(dict.fromkeys([label, *presets()])), label)
        chosen = self.rule_set.value
        if chosen not in self._sources:
            own, first = next(iter(self._sources.values()))
            with _collecting_notices() as collected:
                other = own.under(chosen)
            self._sources[chosen] = other, collected if other.sample else [*first, *collected]
        source, messages = self._sources[chosen]
        for message in messages:
            notice(message)
        return source

    def draw(self, change: object = None) -> None:
        """Show the result for the controls as they are, or the error, with any notices."""
        # Laying out the controls may change some, and one drawing serves them all.
        if self._drawing:
            return
        self._drawing = True
        try:
            with _collecting_notices() as collected:
                self._show()
        except RollunderError as error:
            self.chart.layout.display, self.code.value = "none", ""
            self.table.value = (
                f'<p role="alert" style="{_ERROR_STYLE}" {PLAIN_TEXT}>{escape(str(error))}</p>'
            )
        finally:
            self._drawing = False
        notices = html_list(list(dict.fromkeys(collected)))
        self.notices.value = f'<div class="rollunder">{notices}</div>' if collected else ""

    def _show(self) -> None:
        source = self._source()
        self.panel.start((self.rule_set.value, self.command.value))
        try:
            call = _TABS[self.command.value](self.panel, source)
        finally:
            self.panel.finish()
        result = call.run()
        self.code.value = f'<code style="{_CODE_STYLE}" {PLAIN_TEXT}>{escape(call.code)}</code>'
        self.table.value = (
            f'{_TABLE_STYLE}<div class="rollunder">{as_html(result.printout())}</div>'
        )
        self.chart.value = result.picture(dpi=110).data
        self.chart.layout.display = None
