"""Reads results, and says what a designer should know of them.

A finding's weight decides whether it opens the report: 90 and over for what the designer asked
about, 60 to 85 for a fault with a remedy, and less for what may or may not be meant.
"""

from rollunder.output.result import Result
from rollunder.studies.claims import Finding
from rollunder.words import percent


def finding(result: Result, text: str, chart: str, weight: int = 0) -> Finding:
    """A sentence about a result, with the conditions and assumptions that it rests on."""
    found = Finding(text, result.assumptions, chart=chart, weight=weight)
    stated = not result.conditions or f"({result.conditions})" in text
    return found if stated else found.within(f"Conditions: {result.conditions}.")


def apart_from(p: float, band: tuple[float, float], digits: int = 0) -> str:
    """A chance outside a band, with as many digits as it takes not to round into it."""
    low, high = (round(100 * edge, 9) for edge in band)
    while digits < 4 and low <= round(100 * p, digits) <= high:
        digits += 1
    return percent(p, digits)
