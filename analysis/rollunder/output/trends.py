"""What a curve shows, in a sentence. A line is said to move only beyond its intervals."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from rollunder.output.charts import short
from rollunder.output.curve import Curve, Setting, at_value
from rollunder.output.tables import text
from rollunder.words import counted, percent

_Series = Mapping[str, pd.DataFrame]  # as `Curve.series` gives them

_SLACK = 1e-9
_MOST_EXTRA_DIGITS = 2
_GAP = "the gap from best to worst"


def trend_of(curve: Curve) -> str:
    """The sentence starts in lower case, and has no full stop."""
    series, what = curve.series(curve.main), curve.measured(curve.main)
    if not series:
        return f"no value of {curve.key} gives a figure"
    if curve.about.peers and len(curve.main) > 1:
        return _among_peers(curve, series)
    if curve.places is None:
        return _extremes(curve, series, what)
    first, last = _ends(curve)
    start = f"as {curve.key} goes from {first} to {last}, the {what}"
    if len(series) > 1 and len(curve.main) > 1:
        return f"{start} {_movers(curve, series)}"
    courses = [_course(curve, rows) for rows in series.values()]
    crossings = [_crossing(rows, curve.about.level) for rows in series.values()]
    crosses = f"crosses {percent(curve.about.level or 0, 0)} {crossings[0]}"
    if len(series) == 1:
        return f"{start} {courses[0]}" + (f", and {crosses}" if crossings[0] else "")
    # With a second key, its first and last lines stand for them all.
    one, *_, other = series
    if crossings[0] and crossings[-1]:
        return f"{start} {crosses} with {one}, and {crossings[-1]} with {other}"
    return f"{start} {courses[0]} with {one}, and {courses[-1]} with {other}"


def _ends(curve: Curve) -> tuple[Setting, Setting]:
    """Of values that are numbers, the least and the greatest that give a figure."""
    assert curve.places is not None
    given = {*curve.points.x}
    places = {x: place for x, place in zip(curve.xs, curve.places, strict=True) if x in given}
    return min(places, key=places.__getitem__), max(places, key=places.__getitem__)


def _above(one: pd.Series, other: pd.Series) -> bool:
    return bool(one.low > other.high + _SLACK)


def _said(curve: Curve, *points: pd.Series) -> list[str]:
    """Points' figures for a sentence, to as few digits as tell apart those that differ."""

    def written(number: float, more: int) -> str:
        if curve.about.unit == "number":
            return f"{number:,.{more}f}" if abs(number) >= 100 else f"{number:.{3 + more}g}"
        if curve.about.unit == "gain":
            return f"{100 * number:+.{1 + more}f}%"
        return percent(number, more + (0 if np.ptp(curve.points.p) > 0.05 else 1))

    different = len({round(point.p, 9) for point in points})
    for more in range(_MOST_EXTRA_DIGITS + 1):
        if len({*(words := [written(point.p, more) for point in points])}) >= different:
            break
    return words


def _course(curve: Curve, rows: pd.DataFrame) -> str:
    """How one line goes."""
    first, last = rows.iloc[0], rows.iloc[-1]
    top, foot = rows.iloc[rows.p.argmax()], rows.iloc[rows.p.argmin()]
    if not _above(top, foot):
        [mean] = _said(curve, rows[["p"]].mean())
        return f"stays {'at' if top.p - foot.p < _SLACK else 'near'} {mean}"
    (start, end), (most, least) = _said(curve, first, last), _said(curve, top, foot)
    if _above(top, first) and _above(top, last):
        return f"starts at {start}, peaks at {most} at {top.x} and ends at {end}"
    if _above(first, foot) and _above(last, foot):
        return f"starts at {start}, dips to {least} at {foot.x} and ends at {end}"
    if not (_above(first, last) or _above(last, first)):
        return f"keeps between {least} and {most}"
    return f"{'rises' if last.p > first.p else 'falls'} from {start} to {end}"


def _crossing(rows: pd.DataFrame, level: float | None) -> str:
    """Where a line passes the level, if it clearly does, and only once."""
    if level is None:
        return ""
    clear = rows[(rows.low > level + _SLACK) | (rows.high < level - _SLACK)]
    turns = np.flatnonzero(np.diff((clear.p > level).to_numpy()))
    if len(turns) != 1:
        return ""
    before, after = clear.index[turns[0] : turns[0] + 2]
    if len(between := rows[(rows.index > before) & (rows.index < after)]) == 1:
        [row] = between.itertuples()
        return f"{'at' if row.low == row.high else 'near'} {row.x}"
    return f"between {rows.x.loc[before]} and {rows.x.loc[after]}"


def _movers(curve: Curve, series: _Series) -> str:
    """Which of several lines rises most from end to end, and which falls most."""
    ends, told = {name: (rows.iloc[0], rows.iloc[-1]) for name, rows in series.items()}, []
    for verb, way in (("rises", 1), ("falls", -1)):
        moves = {name: abs(at[1].p - at[0].p) for name, at in ends.items() if _above(*at[::-way])}
        if not moves:
            continue
        most = max(moves, key=moves.__getitem__)
        span = " to ".join(_said(curve, *ends[most]))
        ties = sum(move > moves[most] - _SLACK for move in moves.values())
        if ties == len(series):
            return f"{verb} alike on every line, as for {short(most, 40)} ({span})"
        others = f", level with {ties - 1} more" if ties > 1 else ""
        told.append(f"{verb} most for {short(most, 40)} ({span}{others})")
    return " and ".join(told) or "ends about where it began on every line"


def _among_peers(curve: Curve, series: _Series) -> str:
    """Whether peers stay level: how far apart the best and the worst are, and who moves."""
    at = pd.concat(series.values()).groupby(["other", "x"], sort=False)
    if (at.low.max() <= at.high.min() + _SLACK).all():
        return f"all stay level at every {curve.key}"
    gaps = (100 * (at.p.max() - at.p.min())).round().astype(int)  # in points
    if curve.other_key:
        widest = gaps.groupby(level="other", sort=False).max()
        best, worst = widest.idxmin(), widest.idxmax()
        reaches = f"{_GAP} reaches {counted(widest.min(), 'point')}"
        if best == worst:
            return f"with any {curve.other_key}, {reaches}"
        return (
            f"they are most level with {at_value(curve.other_key, best)}, where {reaches}, "
            f"against {widest.max()} with {text(worst)}"
        )
    by_value = {x: gaps["", x] for x in curve.xs if ("", x) in gaps.index}
    narrowest, widest = (pick(by_value, key=by_value.__getitem__) for pick in (min, max))
    first, last = _ends(curve) if curve.places else (narrowest, widest)
    told = f"{_GAP} goes from {counted(by_value[first], 'point')} at {at_value(curve.key, first)}"
    if by_value[widest] > max(by_value[first], by_value[last]):
        told += f", through {by_value[widest]} at {text(widest)},"
    told += f" to {by_value[last]} at {text(last)}"
    return f"{told}. The {curve.about.what} {_movers(curve, series)}" if curve.places else told


def _extremes(curve: Curve, series: _Series, what: str) -> str:
    """For values that are words: the best and the worst, on the line that they move most."""
    name = max(series, key=lambda name: np.ptp(series[name].p))
    rows = series[name]
    top, foot = rows.iloc[rows.p.argmax()], rows.iloc[rows.p.argmin()]
    if not _above(top, foot):
        return f"no value of {curve.key} makes a clear difference to the {what}"
    whose = f" moves most for {short(name, 40)}, where it" if len(series) > 1 else ""
    most, least = _said(curve, top, foot)
    return (
        f"the {what}{whose} is highest with {at_value(curve.key, top.x)} ({most}), "
        f"and lowest with {foot.x} ({least})"
    )
