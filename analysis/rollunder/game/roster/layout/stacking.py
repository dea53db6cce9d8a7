"""Makes one heading for each column out of a header of two rows.

    | Name | Strength      | Armour      |
    |      | Score | Bonus | Head | Body |

gives Name, Strength (Score), Strength (Bonus), Armour (Head) and Armour (Body).
"""

import itertools

from rollunder.game.roster import cells
from rollunder.game.roster.layout.headers import Headings


def stacked(upper_row: list[str], lower_row: list[str], headings: Headings) -> list[str]:
    """Each column's heading. An upper row that is a title, or has numbers, adds nothing."""
    is_title = len(set(upper_row) - {""}) < 2 and not headings.named_in(upper_row)
    if is_title or any(map(cells.is_number, upper_row)):
        return lower_row
    pairs = list(itertools.zip_longest(upper_row, lower_row, fillvalue=""))
    groups = upper_headings(pairs)
    neighbours = zip(["", *groups], groups, [*groups[1:], ""], strict=False)
    return [
        _heading(upper, lower, group if group in (left, right) else "", headings)
        for (upper, lower), (left, group, right) in zip(pairs, neighbours, strict=True)
    ]


def upper_headings(pairs: list[tuple[str, str]]) -> list[str]:
    """What stands over each lower heading, given each column's (upper, lower) cells.

    Saved as text, a merged cell keeps its words only in its first column. So an upper heading is
    carried to the right, as far as the next one or a gap in the lower row.
    """
    groups, group = [], ""
    for upper, lower in pairs:
        group = (upper or group) if lower else ""
        groups.append(group)
    return groups


def _heading(upper: str, lower: str, group: str, headings: Headings) -> str:
    """One column's heading. `group` is an upper heading that it shares with a neighbour."""
    if not lower or lower == upper:
        return upper
    both = f"{upper or group} ({lower})"
    together, alone = headings.meanings(both), headings.meanings(lower)
    # The two mean something new together: "Armour" over "Head", or "Ranged" over "Weapon".
    if len(together) == 1 and together != alone and (upper or not alone):
        return both
    if alone or not headings.meanings(upper or group):
        return lower
    # "Strength" over "Score" and "Bonus" is two things; over one remark it is still Strength.
    return both if group or headings.is_stray_armour(both) else upper
