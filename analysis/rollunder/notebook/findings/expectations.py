"""Findings about what the study says should be true."""

from collections.abc import Iterator

from rollunder.commands.check import CheckResult
from rollunder.errors import quoted
from rollunder.notebook.findings import finding
from rollunder.output.tables import percent_outside
from rollunder.studies.claims import Finding
from rollunder.studies.selection import Selection
from rollunder.words import listed


def of_check(selection: Selection, checked: CheckResult) -> Iterator[Finding]:
    """That all the expectations hold, or else a finding for each that fails."""
    table = checked.table
    if table.holds.all():
        text = f"{checked.headline}."
        if len(near := table.expectation[~table.decided]):
            text += f" Too near an edge to call: {listed(map(quoted, near), 3)}."
        yield finding(checked, text, "expectations")
    for row in table[~table.holds].itertuples():
        if getattr(row, "in_points", False):
            wanted, found = f"{row.least:g} and {row.most:g} points", f"{row.p:.4g}"
        else:
            wanted = f"{100 * row.least:g}% and {100 * row.most:g}%"
            found = percent_outside(row.p, (row.least, row.most), 1)
        text = f'The study expects "{row.expectation}" between {wanted}, but it is {found}.'
        yield finding(checked, text, "expectations", 95)
