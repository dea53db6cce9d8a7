"""The explorer's controls. A tab asks for each one's value, and that puts it on the screen."""

from collections.abc import Callable, Hashable, Iterable
from html import escape

import ipywidgets as widgets

from rollunder.output.markup import PLAIN_TEXT

_WIDTH = {"width": "250px"}
_STYLE = {"description_width": "5.5em"}


def offer(menu: widgets.Dropdown, options: list[str], usual: str) -> None:
    """Give a menu new options, and keep its choice if that is among them."""
    if list(menu.options) != options:
        chosen = menu.value if menu.value in options else usual
        menu.options = options
        menu.value = chosen


class Panel:
    """An immediate-mode interface: each drawing asks for every control, from `start` to `finish`.

    A control is kept from one drawing to the next, for as long as its `usual` value is the same. So
    a setting outlasts an edit to a file, unless the edit is to that very number.
    """

    def __init__(self, changed: Callable[[object], None]) -> None:
        self.widget = widgets.HBox(layout={"flex_flow": "row wrap", "align_items": "flex-start"})
        self._changed = changed
        self._kept: dict[Hashable, widgets.Widget] = {}
        self._columns: dict[widgets.VBox, list[widgets.Widget]] = {}
        self._tab: Hashable = None
        self._title = ""

    def start(self, tab: Hashable) -> None:
        """Begin a drawing. Each `tab` has controls of its own."""
        self._tab, self._columns = tab, {}

    def finish(self) -> None:
        """Put on the screen the controls asked for since `start`, and no others."""
        for column, controls in self._columns.items():
            column.children = controls
        self.widget.children = list(self._columns)

    def column(self, title: str) -> None:
        """Begin a column, which takes the controls that follow."""
        self._title = title
        layout = {"flex_flow": "row wrap", "width": "256px", "margin": "0 8px 8px 0"}
        self._columns[self._keep("column", lambda: widgets.HBox(layout=layout))] = []
        self.heading(title)

    def slider(self, name: str, usual: int, least: int, most: int, of: str = "") -> int:
        """A slider's value, at first `usual`. `of` tells apart those of one name and column."""
        ends = min(least, usual), max(most, usual)
        look = {"style": _STYLE, "layout": _WIDTH, "continuous_update": False}
        slider = self._add(
            (name, of, usual), lambda: widgets.IntSlider(usual, *ends, description=name, **look)
        )
        slider.min, slider.max = min(ends[0], slider.value), max(ends[1], slider.value)
        return int(slider.value)

    def menu(self, name: str, options: list[str], usual: str = "", of: str = "") -> str:
        """A menu's choice, at first `usual` or else the first option. `of` is as in `slider`."""
        menu = self._add(
            (name, of, of and usual),
            lambda: widgets.Dropdown(description=name, style=_STYLE, layout=_WIDTH),
        )
        offer(menu, options, usual or options[0])
        return str(menu.value)

    def ticks(self, title: str, names: Iterable[str], usual: Iterable[str] = ()) -> list[str]:
        """Those of `names` that are ticked."""
        offered, first = list(names), set(usual)
        if offered:
            self.heading(title)
        return [name for name in offered if self._tick(title, name, name in first)]

    def _tick(self, title: str, name: str, usual: bool) -> bool:
        look = {
            "indent": False,
            "layout": {"width": "auto", "min_width": "122px", "margin": "0 2px"},
        }
        box = self._add((title, name), lambda: widgets.Checkbox(usual, description=name, **look))
        return bool(box.value)

    def heading(self, text: str) -> None:
        html = f"<b {PLAIN_TEXT}>{escape(text)}</b>"
        self._add(("heading", text), lambda: widgets.HTML(html, layout=_WIDTH))

    def _add(self, key: Hashable, make: Callable[[], widgets.Widget]) -> widgets.Widget:
        control = self._keep(key, make)
        next(reversed(self._columns.values())).append(control)
        return control

    def _keep(self, key: Hashable, make: Callable[[], widgets.Widget]) -> widgets.Widget:
        """The control with this key in this tab and column, made when first asked for."""
        key = self._tab, self._title, key
        if key not in self._kept:
            self._kept[key] = make()
            self._kept[key].observe(self._changed, "value")
        return self._kept[key]
