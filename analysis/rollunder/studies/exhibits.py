"""What a notebook hands to the report: a table with its chart, ready to lay out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from rollunder.errors import NothingToChartError, RollunderError
from rollunder.output.charts.chart import Picture
from rollunder.output.result import Result
from rollunder.output.tables import Table
from rollunder.studies.agreement import Agreement, agreement_of


@dataclass(frozen=True)
class Exhibit:
    name: str
    picture: Picture | None = None
    table: pd.DataFrame | None = None
    shown: Sequence[Table] = ()  # the table, as a person reads it
    notes: Sequence[str] = ()
    provenance: str = ""
    conditions: str = ""
    assumptions: Sequence[str] = ()
    result: Result | None = None  # what the table came from, which `--since` asks about its rows
    agreement: Agreement | None = None

    @property
    def subject(self) -> str:
        """Who the table is about, as the manifest records it."""
        return self.result.stored_subject if self.result else ""

    @staticmethod
    def of(
        result: Result, name: str, view: str | None, chart: bool, table: bool, for_page: bool = True
    ) -> "Exhibit":
        if view is not None and not chart:
            raise RollunderError("A view chooses a chart, so it cannot go with chart=False.")
        # A designer prints the exact figures. The simulated ones are there to check them.
        best = result.exact or result
        picture = _pictured(best, view, for_page) if chart else None
        if not table:
            return Exhibit(name, picture, assumptions=result.assumptions)
        return Exhibit(
            name,
            picture,
            result.table,
            shown=[each.under(best.conditions) for each in best.tables()],
            notes=best.notes,
            provenance=best.provenance,
            conditions=best.conditions,
            assumptions=result.assumptions,
            # An exhibit is pickled, and the call may hold anything that a notebook gave it.
            result=replace(result, call=None, exact=None),
            agreement=agreement_of(result.table, result.trials or 1) if result.exact else None,
        )


def _pictured(result: Result, view: str | None, for_page: bool) -> Picture | None:
    try:
        return result.picture(view, for_page=for_page)
    except NothingToChartError:
        return None


def slug(name: str) -> str:
    """An exhibit's name, fit to be that of a file and of a workbook's sheet."""
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:25]
