"""What a report tells a designer.

A finding about a result takes the result's `headline`, so that it cannot disagree with the chart,
and adds detail, advice and a weight. The chapters on rolls and characters ask their own questions.

A finding's weight decides whether it opens the report: 90 and over for what the designer asked
about, 60 to 85 for a fault with a remedy, and less for what may or may not be meant.
"""

from rollunder.output.result import Result
from rollunder.studies.claims import Finding


def finding(result: Result, text: str, chart: str, weight: int = 0) -> Finding:
    """A sentence about a result, with the conditions and assumptions that it rests on."""
    found = Finding(text, result.assumptions, chart=chart, weight=weight)
    stated = not result.conditions or f"({result.conditions})" in text
    return found if stated else found.within(f"Conditions: {result.conditions}.")
