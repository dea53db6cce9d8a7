"""A result as CSV, JSON or a workbook, and saved as a file."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from rollunder import files, spreadsheets
from rollunder.files import PathLike
from rollunder.present.markup import as_markdown
from rollunder.present.result import Result

TABLES = (".csv", ".json", ".xlsx", ".md")
CHARTS = (".png", ".svg", ".pdf")
_PERCENT_COLUMNS = {"p", "low", "high", "gain", "unfinished", "exact", "least", "most"}


def rows_of(table: pd.DataFrame) -> list[tuple[Any, ...]]:
    """The header and the rows, in plain Python values. Empty is None, and for ever is "never"."""
    columns = []
    for name in table.columns:
        cells = table[name].astype(object).where(table[name].notna(), None).tolist()
        if table[name].dtype.kind == "f" and name not in _PERCENT_COLUMNS:
            cells = [
                "never" if cell == math.inf else int(cell) if cell and cell.is_integer() else cell
                for cell in cells
            ]
        columns.append([name, *cells])
    return list(zip(*columns, strict=True))


def as_csv(result: Result) -> str:
    return spreadsheets.csv_text(rows_of(result.table))


def as_json(result: Result) -> str:
    header, *rows = rows_of(result.table)
    document = {
        "rules": result.rules,
        "method": result.method,
        "trials": result.trials,
        "seed": result.seed,
        "assumptions": result.assumptions,
        "house_rules": result.rule_set.house_rules(),
        "notes": list(result.notes),
        "rows": [dict(zip(header, row, strict=True)) for row in rows],
    }
    return json.dumps(document, allow_nan=False) + "\n"


def write_workbook(path: Path, tables: Mapping[str, pd.DataFrame], about: list[str]) -> None:
    sheets: dict[str, tuple[spreadsheets.Rows, dict[int, str]]] = {}
    for name, table in tables.items():
        percents = [
            n
            for n, column in enumerate(table)
            if column in _PERCENT_COLUMNS and table[column].dtype.kind == "f"
        ]
        sheets[name] = rows_of(table), dict.fromkeys(percents, "0.00%")
    spreadsheets.write_xlsx(path, {**sheets, "about": ([[line] for line in about], {})})


def save(result: Result, path: PathLike, view: str | None = None) -> Path:
    target = files.check_output(path, (*TABLES, *CHARTS), result.inputs)
    suffix = target.suffix.lower()
    with files.whole_file(target) as draft:
        if suffix in CHARTS:
            from rollunder.present.charts.drawing import picture

            draft.write_bytes(picture(result, view, suffix[1:], dpi=300).data)
        elif suffix == ".xlsx":
            about = [
                result.provenance,
                *result.notes,
                *(f"House rule: {rule}" for rule in result.rule_set.house_rules()),
            ]
            about += [f"Assumed: {line}" for line in result.assumptions]
            write_workbook(draft, {result.question: result.table}, about)
        elif suffix == ".csv":
            draft.write_bytes(spreadsheets.csv_file(rows_of(result.table)))
        else:
            draft.write_text((as_json if suffix == ".json" else as_markdown)(result), "utf-8")
    return target
