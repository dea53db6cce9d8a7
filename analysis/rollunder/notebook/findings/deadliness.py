"""Findings about how fights and adventures end, and how many foes make one deadly."""

from collections.abc import Iterator

import numpy as np

from rollunder.commands.adventure import AdventureResult
from rollunder.commands.encounters import EncountersResult
from rollunder.commands.fight import FightResult
from rollunder.errors import quoted
from rollunder.notebook.findings import finding
from rollunder.studies.claims import Finding
from rollunder.studies.selection import Selection
from rollunder.words import briefly, copies, listed, percent

# A party that usually wins, and yet often loses somebody, is in more danger than it looks.
_USUALLY, _OFTEN = 0.65, 0.25


def of_fight(selection: Selection, result: FightResult) -> Iterator[Finding]:
    table, length = result.table, float(result.length.p)
    if result.by == "outcome":
        lasting = f", which last {length:.1f} rounds on average" if np.isfinite(length) else ""
        kind = "duels" if result.fighters == 2 else "fights"
        beats = f"{result.a.in_words} {result.a.verb('beats', 'beat')} {result.b.in_words}"
        text = f"{beats} in {percent(table.p[0])} of {kind}{lasting}."
        yield finding(result, text, "fight-length")
    elif result.by == "fate":
        lost = table[table.fate.isin(["dying", "dead"])].groupby("name", sort=False).p.sum()
        if lost.any():
            told = listed(f"{percent(p, 0)} for {name}" for name, p in lost.items())
            yield finding(result, f"The chance to end up dying or dead is {told}.", "fates")


def of_encounters(selection: Selection, result: EncountersResult) -> Iterator[Finding]:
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
    if len(deadly := counts.deadly.dropna().sort_values(kind="stable")):
        told = [copies(number, foe) for foe, number in deadly[:3].items()]
        text = f"For {party}, a fight is deadly against {listed(told, last='or')}."
        if len(others := deadly.index[len(told) :]):
            text += f" {briefly(others)} can be deadly too."
        if len(steep := counts.index[counts.fair.isna() & (counts.deadly == counts.easy + 1)]):
            text += f" With {briefly(steep)}, one more foe takes it from easy straight to deadly."
        yield finding(result, text, "encounters", 58 if len(steep) else 45)
    else:
        most = table["count"].max()
        how_many = "one at a time" if most == 1 else f"even {most} at once"
        text = f"No foe tried makes a deadly fight for {party}, {how_many}."
        yield finding(result, text, "encounters")


def of_adventure(selection: Selection, result: AdventureResult) -> Iterator[Finding]:
    text = f"{result.name}: the party ({result.party.in_words}) gets through in "
    text += f"{percent(float(result.through.p), 0)} of runs."
    if (falls := result.endings[:-1]).p.any():
        worst = falls.loc[falls.p.idxmax()]
        text += f" It fails most often at {quoted(worst.ending)} ({percent(worst.p, 0)})."
    lost = result.losses.set_index("measure").p
    if lost["out"]:
        measure, how = ("dead", "dying or dead") if lost["dead"] else ("out", "out")
        text += f" Somebody ends up {how} in {percent(lost[measure], 0)} of runs."
    yield finding(result, text, "adventure", 72)
