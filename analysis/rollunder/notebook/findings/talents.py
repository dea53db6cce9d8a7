"""Findings about talents: the must-takes, the traps, and the broken pairs."""

from collections.abc import Iterator

from rollunder.commands._talents_results import PairsResult, VerdictsResult
from rollunder.notebook.findings import finding
from rollunder.studies.claims import Finding
from rollunder.studies.selection import Selection

_MOST_PAIRS = 3


def of_verdicts(selection: Selection, result: VerdictsResult) -> Iterator[Finding]:
    """What to change, if anything. A trap for only some members may well be meant."""
    yield finding(result, f"{result.headline}.", "talents")
    for advice in result.advice():
        yield finding(result, advice, "talents", 75)


def of_pairs(selection: Selection, result: PairsResult) -> Iterator[Finding]:
    """The pairs that are most broken, or that there is none."""
    for told in (broken := result.broken()[:_MOST_PAIRS]):
        text = f"{told}. One of them can exclude the other."
        yield finding(result, text, "talent-pairs", 78)
    if not broken:
        yield finding(result, f"{result.headline}.", "talent-pairs")
