"""Puts a chart on axes, or into a picture."""

import io
import math
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache

from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, fontManager, get_font
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text
from matplotlib.transforms import ScaledTranslation, Transform, blended_transform_factory

from rollunder.errors import notice
from rollunder.output.charts.chart import INK, SMALLEST, Chart, Picture, Vector
from rollunder.output.charts.labels import LINE, extent, wrapped
from rollunder.words import harmless

_LEAST_PIXELS = 10.2  # for text on a page
_TITLE_LETTER, _LABEL_LETTER, _FOOTER_LETTER = 0.105, 0.078, 0.063  # inches, on average


def plot(chart: Chart, footer: str, ax: Axes | None) -> Axes:
    """Draw on the caller's axes, or on a new pyplot figure, with `footer` underneath."""
    if ax is None:
        from matplotlib import pyplot

        return _fill(pyplot.figure(layout="constrained"), chart, footer)
    share = ax.get_position().width / 0.775  # of the figure, against that of one lone plot
    inches = max(ax.figure.bbox.width / ax.figure.dpi * min(share, 1) - chart.margin, 3)
    _draw(chart, ax, inches, ax.transAxes)
    note = ax.annotate(
        _footer(chart, footer, inches),
        (0.5, 0),
        (0, -5),
        xycoords=("axes fraction", ax.get_legend() or ax.xaxis.label),
        textcoords="offset points",
    )
    note.set(ha="center", va="top", fontsize=SMALLEST, color="#555555")
    _keep_as_text(ax)
    return ax


def picture(chart: Chart, footer: str, kind: str, dpi: int, for_page: bool = False) -> Picture:
    """The chart as a file's bytes. This goes round pyplot, so no window or backend is touched."""
    axes = " by ".join(filter(None, [chart.y, chart.x]))
    title = f"{chart.title} ({chart.conditions})" if chart.conditions else chart.title
    alt = f"Chart{f' of {axes}' if axes else ''}. {title}. {chart.left_out}".rstrip()
    with rc_context({"pdf.fonttype": 42, "svg.hashsalt": "rollunder"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure, data = _laid_out(chart, footer), io.BytesIO()
        # The usual level is far slower, for a file 3% smaller.
        packing = {"pil_kwargs": {"compress_level": 3}} if kind == "png" else {}
        figure.savefig(data, format=kind, dpi=dpi, transparent=None, **packing)
        if not for_page:
            return Picture(data.getvalue(), alt)
        narrow = _laid_out(replace(chart, narrow=True), footer)
        return Picture(data.getvalue(), alt, _vector(figure), _vector(narrow))


def _laid_out(chart: Chart, footer: str) -> Figure:
    """A figure that is laid out once, however often it is saved."""
    engine = ConstrainedLayoutEngine(h_pad=0.07, w_pad=0.06)
    figure = Figure(layout=engine, facecolor="white")
    _fill(figure, chart, footer).set_facecolor("white")
    engine.execute(figure)
    with rc_context({"figure.autolayout": False, "figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)
    return figure


def _vector(figure: Figure) -> Vector:
    data = io.BytesIO()
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(data, format="svg", metadata={"Date": None})
    return Vector(data.getvalue(), math.ceil(figure.get_figwidth() * 72 * _LEAST_PIXELS / SMALLEST))


def _fill(figure: Figure, chart: Chart, footer: str) -> Axes:
    """Give a chart a whole figure, so that its title and footer can run right across."""
    inches = chart.width - 0.2
    figure.set_size_inches(chart.width, chart.height + 0.7)
    ax = figure.add_subplot()
    extra = _draw(chart, ax, inches, blended_transform_factory(figure.transFigure, ax.transAxes))
    footer = _footer(chart, footer, inches)
    note = figure.supxlabel(footer, fontsize=SMALLEST, color="#555555")
    figure.set_figheight(chart.height + extra + extent([footer])[1] + 0.3)
    note.set_y(0.06 / figure.get_figheight())
    _keep_as_text(figure)
    return ax


def _footer(chart: Chart, footer: str, inches: float) -> str:
    return wrapped(" ".join(f"{chart.left_out} {footer}".split()), inches, _FOOTER_LETTER)


def _draw(chart: Chart, ax: Axes, inches: float, across: Transform) -> float:
    """Returns the height that the title, the axis's label and any legend add."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=9, colors=INK)
    ax.set_axisbelow(True)
    ax.grid(False)
    entries = chart.draw(ax)
    above = _heading(chart, ax, inches, across)
    x = wrapped(chart.x, chart.width - chart.margin, _LABEL_LETTER)
    ax.set_xlabel(x or " ", fontsize=10, color=INK)
    ax.set_ylabel(wrapped(chart.y, chart.height, _LABEL_LETTER), fontsize=10, color=INK)
    below = 1.1 * extent([x])[1]
    return above + below + (_legend(ax, entries, inches, below) if entries else 0)


def _heading(chart: Chart, ax: Axes, inches: float, across: Transform) -> float:
    """The title and any conditions, centred on what `across` spans. Returns their height."""

    def raised(by: float) -> Transform:
        return across + ScaledTranslation(0, by, ax.figure.dpi_scale_trans)

    between = 0.0
    if chart.conditions:
        text = _balanced(f"({chart.conditions})", inches, _LABEL_LETTER)
        look = {"ha": "center", "va": "bottom", "fontsize": 9.5, "color": INK}
        ax.text(0.5, 1, text, look, transform=raised(0.1))
        between = 1.1 * extent([text])[1] + 0.04
    title = _balanced(chart.title, inches, _TITLE_LETTER)
    ax.set_title(title, fontsize=11.5, fontweight="bold", color=INK, y=1)
    ax.title.set_transform(raised(10 / 72 + between))
    return 1.3 * extent([title])[1] + between


def _balanced(title: str, inches: float, letter: float) -> str:
    """In the fewest lines, made even so that no word is left alone on the last."""
    tries = (wrapped(title, inches * share / 10, letter) for share in range(6, 11))
    return min(tries, key=lambda text: text.count("\n"))


def _legend(ax: Axes, entries: Mapping[str, Artist], inches: float, below: float) -> float:
    """Under the plot, where it takes none of its width. Returns its height."""
    labels = [wrapped(label, inches - 0.9) for label in entries]
    columns = min(max(int(inches / (extent(labels)[0] + 0.6)), 1), len(labels))
    under = ax.transAxes + ScaledTranslation(0, -0.3 - below, ax.figure.dpi_scale_trans)
    ax.legend(
        list(entries.values()),
        labels,
        loc="upper right",
        bbox_to_anchor=(1, 0),
        bbox_transform=under,
        ncols=columns,
        borderaxespad=0,
        columnspacing=1,
        frameon=False,
        fontsize=9,
        handlelength=2.5,
    )
    return sum(extent([label])[1] + LINE / 3 for label in labels[::columns]) + 0.1


def _keep_as_text(drawn: Artist) -> None:
    # "$5 and $6" is somebody's name, not mathematics.
    for text in drawn.findobj(Text):
        text.set(parse_math=False, usetex=False, text=harmless(text.get_text()))
        if others := dict.fromkeys(filter(None, map(_font_for, text.get_text()))):
            text.set_fontfamily([*text.get_fontfamily(), *others])


@cache
def _font_for(letter: str) -> str | None:
    """An installed font for a letter that matplotlib's own lacks, as in a Japanese name."""
    if letter.isascii() or get_font(findfont("DejaVu Sans")).get_char_index(ord(letter)):
        return None
    for font in fontManager.ttflist:
        # Last Resort, which macOS calls .LastResort, only draws boxes.
        if "LastResort" in font.name.replace(" ", ""):
            continue
        # A font that cannot be opened is no use.
        with suppress(RuntimeError, OSError):
            if get_font(font.fname).get_char_index(ord(letter)):
                return font.name
    notice(f"No installed font has the letter {letter}, so charts show a box for it.")
    return None
