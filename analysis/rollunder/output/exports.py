"""A tidy table as CSV, JSON or a workbook, written in pieces."""

import json
import math
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path

import pandas as pd

from rollunder import limits, spreadsheets

FORMATS = ("table", "csv", "json")  # of what the command line prints
TABLES = (".csv", ".json", ".xlsx", ".md")
CHARTS = (".png", ".svg", ".pdf")
_PERCENT_COLUMNS = {"p", "low", "high", "gain", "unfinished", "exact", "least", "most"}
_ROWS_AT_ONCE = 20_000


def _pieces(table: pd.DataFrame) -> Iterator[list[tuple[object, ...]]]:
    """The header, then the rows a few at a time. Empty is None, and for ever is "never"."""
    yield [tuple(table.columns)]
    for start in range(0, len(table), _ROWS_AT_ONCE):
        columns = []
        for name, column in table.iloc[start : start + _ROWS_AT_ONCE].items():
            cells = column.astype(object).where(column.notna(), None).tolist()
            if column.dtype.kind == "f" and name not in _PERCENT_COLUMNS:
                cells = [
                    "never" if n == math.inf else int(n) if n and n.is_integer() else n
                    for n in cells
                ]
            columns.append(cells)
        yield list(zip(*columns, strict=True))


def rows_of(table: pd.DataFrame) -> Iterator[tuple[object, ...]]:
    """The header, and then the rows."""
    return chain.from_iterable(_pieces(table))


def csv_pieces(table: pd.DataFrame) -> Iterator[str]:
    return map(spreadsheets.csv_text, _pieces(table))


def json_pieces(table: pd.DataFrame, facts: Mapping[str, object]) -> Iterator[str]:
    """One JSON object, with the `facts` and then "rows", a record for each row of the table."""
    yield json.dumps({**facts, "rows": []}).removesuffix("]}")
    pieces = _pieces(table)
    (header,) = next(pieces)
    for number, rows in enumerate(pieces):
        records = [dict(zip(header, row, strict=True)) for row in rows]
        separator = ", " if number > 0 else ""
        yield separator + json.dumps(records, allow_nan=False)[1:-1]
    yield "]}\n"


def write_csv(path: Path, table: pd.DataFrame) -> None:
    texts = chain(table, *(table[name] for name in table if table[name].dtype.kind == "O"))
    with path.open("wb") as file:
        # The mark that Excel needs for accents belongs at the start, whichever piece has them.
        file.write(b"" if all(str(text).isascii() for text in texts) else BOM_UTF8)
        for rows in _pieces(table):
            file.write(spreadsheets.csv_file(rows).removeprefix(BOM_UTF8))


def write_workbook(path: Path, tables: Mapping[str, pd.DataFrame], about: list[str]) -> None:
    """A sheet for each of the `tables`, by name, and a last sheet with the lines of `about`."""
    sheets: dict[str, tuple[spreadsheets.Rows, dict[int, str]]] = {}
    for name, table in tables.items():
        limits.sheet_rows(len(table) + 1)
        # Columns such as low and high bound whatever the table measures, which may be points.
        in_points = "points" in table or ("in_points" in table and table.in_points.any())
        percents = [
            n
            for n, column in enumerate(table)
            if column in _PERCENT_COLUMNS and table[column].dtype.kind == "f" and not in_points
        ]
        sheets[name] = rows_of(table), dict.fromkeys(percents, "0.00%")
    spreadsheets.write_xlsx(path, {**sheets, "about": ([[line] for line in about], {})})
