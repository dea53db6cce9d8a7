"""Writes each line's name by the line."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from rollunder.output.charts.chart import INK
from rollunder.output.charts.labels import extent, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

    from rollunder.arrays import Floats

_GAP = 0.06  # inches between a name and its line
_STEPS = 160


def _in_inches(ax: Axes, lines: Mapping[str, Line2D]) -> tuple[Floats, list[Floats]]:
    """The least that the plot will measure once it is laid out, and each line's points on it."""
    size = np.array(ax.bbox.size) / ax.figure.dpi * (1, 0.85)
    limits = np.array([ax.get_xlim(), ax.get_ylim()]).T
    points = [np.asarray(line.get_xydata(), float) for line in lines.values()]
    return size, [(each - limits[0]) / (limits[1] - limits[0]) * size for each in points]


def name_inside(ax: Axes, lines: Mapping[str, Line2D], rule: float | None = None) -> bool:
    """Name each line where it is farthest from the others, unless one of them has no such place.

    No name is put across a `rule`, which is the y of a level line.
    """
    from matplotlib.colors import to_rgb

    size, points = _in_inches(ax, lines)
    xs = np.linspace(0, size[0], _STEPS)
    heights = np.array([np.interp(xs, each[:, 0], each[:, 1], np.nan, np.nan) for each in points])
    # Where a line has ended it may still lie along another, as the tails of distributions do.
    level = np.array([np.interp(xs, each[:, 0], each[:, 1]) for each in points])
    boxes: list[tuple[float, float, float, float]] = []
    if rule is not None:
        across = float(np.interp(rule, ax.get_ylim(), (0, size[1])))
        boxes.append((0, size[0], across, across))
    texts = [wrapped(name, 1.7) for name in lines]
    # Greedily, a line at a time: slide its name along it, above and below, and keep the clearest
    # place that no earlier name has taken. A box is left, right, foot and top, in inches.
    for n, text in enumerate(texts):
        width, height = extent([text])
        span, places = int((width + 2 * _GAP) / xs[1]) + 2, []
        apart = np.abs(np.delete(level, n, axis=0) - level[n]).min(axis=0)
        for start in range(0, _STEPS - span + 1, 2):
            window = heights[:, start : start + span]
            own, others = window[n], np.delete(window, n, axis=0)
            if np.isnan(own).any() or apart[start + span // 2] < _GAP:
                continue
            left, right = xs[start], xs[start + span - 1]
            for foot in (own.max() + _GAP, own.min() - _GAP - height):
                middle = foot + height / 2
                clear = np.nanmin(np.abs(others - middle), initial=1) - height / 2
                between = (others - own) * (others - middle) <= 0
                free = all(
                    right < x0 or x1 < left or foot + height < y0 or y1 < foot
                    for x0, x1, y0, y1 in boxes
                )
                inside = 0 <= foot <= size[1] - height
                if free and inside and clear > 1.8 * _GAP and not between.any():
                    # Better with more room, over a flatter stretch, and further right.
                    score = min(clear, 0.4) - np.ptp(own) / 3 + left / 200
                    places.append((score, (left, right, foot, foot + height)))
        if not places:
            return False
        boxes.append(max(places)[1])

    # Every name has a place, so write them.
    for line, text, (left, right, foot, top) in zip(
        lines.values(), texts, boxes[-len(texts) :], strict=True
    ):
        red, green, blue = to_rgb(line.get_color())
        ink = (0.75 * red, 0.75 * green, 0.75 * blue)  # darker than the line, to be legible
        x, y = (left + right) / 2 / size[0], (foot + top) / 2 / size[1]
        ax.text(x, y, text, transform=ax.transAxes, ha="center", va="center", size=9, color=ink)
    return True


def name_beside(ax: Axes, lines: Mapping[str, Line2D]) -> bool:
    """Name the lines at the right, each joined to its end, unless the names are too tall."""
    size, points = _in_inches(ax, lines)
    ends = [each[np.isfinite(each[:, 1])][-1] for each in points]
    # Lines that end together are named in the order in which they come in.
    order = np.lexsort(([np.nanmean(each[:, 1]) for each in points], np.round(ends, 2)[:, 1]))
    texts = [wrapped(name, 2.1) for name in lines]
    heights = np.array([extent([texts[n]])[1] + 0.03 for n in order])
    spare = size[1] - heights.sum()
    if spare < 0:
        return False
    # Stacked without gaps, each name would be at `packed`. None may be lifted less than the last.
    packed = heights.cumsum() - heights / 2
    wanted = np.array([ends[n][1] for n in order]) - packed
    lifts = (np.maximum.accumulate(wanted) + np.minimum.accumulate(wanted[::-1])[::-1]) / 2
    for n, y in zip(order, (packed + lifts.clip(0, spare)) / size[1], strict=True):
        line, (x0, y0) = list(lines.values())[n], ends[n] / size
        if x0 < 0.88:
            # A long leader would pass for more of the line.
            x0, y0 = 1, y
        [leader] = ax.plot([x0, 1.03], [y0, y], scalex=False, scaley=False)
        leader.update_from(line)
        leader.set(transform=ax.transAxes, clip_on=False, linewidth=0.7, markevery=[1])
        ax.text(1.05, y, texts[n], transform=ax.transAxes, va="center", size=9, color=INK)
    return True
