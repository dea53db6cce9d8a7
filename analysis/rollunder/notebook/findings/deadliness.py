"""Findings about how fights and adventures end, and how many foes make one deadly."""

from collections.abc import Iterator

import numpy as np

from rollunder.commands._adventure_results import AdventureResult
from rollunder.commands.encounters import EncountersResult
from rollunder.commands.fight import FightResult
from rollunder.notebook.findings import finding
from rollunder.studies.claims import Finding
from rollunder.studies.selection import Selection
from rollunder.words import briefly, copies, listed, percent

# A party that usually wins, and yet often loses somebody, is in more danger than it looks.
_USUALLY, _OFTEN = 0.65, 0.25


def of_fight(selection: Selection, result: FightResult) -> Iterator[Finding]:
    """Who wins and how soon, or for a result by fate, who dies."""
    if result.by == "outcome":
        length = float(result.length.p)
        lasting = f", which last {length:.1f} rounds on average" if np.isfinite(length) else ""
        yield finding(result, f"{result.headline}{lasting}.", "fight-length")
    elif result.by == "fate" and (deaths := result.deaths()).any():
        others = deaths.drop(deaths.idxmax())
        told = listed(f"{percent(p, 0)} for {name}" for name, p in others.items())
        yield finding(result, f"{result.headline}. The chance is {told}.", "fates")


def of_encounters(selection: Selection, result: EncountersResult) -> Iterator[Finding]:
    """Any fight that is usually won at a high cost, and how many foes make a deadly one."""
    table, counts = result.table, result.head_counts.set_index("foe")
    party = f"the party ({result.party.in_words})"
    kills = result.basis.rules.combat.kills
    view, lost = ("any_dead", "is dying or dead") if kills else ("any_out", "is out")
    costly = table[(table.p >= _USUALLY) & (table[view] >= _OFTEN)]
    if len(costly):
        row = costly.loc[costly[view].idxmax()]
        who = "one of them" if len(result.members) > 1 else result.party
        text = (
            f"A win is costly: {party} beats {copies(row['count'], row.foe)} "
            f"{percent(row.p, 0)} of the time, yet {who} {lost} in "
            f"{percent(row[view], 0)} of the fights."
        )
        yield finding(result, text, "losses", 55 if kills else 0)
    text, weight = f"{result.headline}.", 45 if counts.deadly.notna().any() else 0
    if len(steep := counts.index[counts.fair.isna() & (counts.deadly == counts.easy + 1)]):
        text += f" With {briefly(steep)}, one more foe takes it from easy straight to deadly."
        weight = 58
    yield finding(result, text, "encounters", weight)


def of_adventure(selection: Selection, result: AdventureResult) -> Iterator[Finding]:
    """How the adventure ends and where, and who dies."""
    yield finding(
        result, " ".join([f"{result.summary}.", *result.where_and_who()]), "adventure", 72
    )
