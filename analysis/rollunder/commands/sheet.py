"""`sheet`: statistics, derived values, recovery, and what a zero means."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import pandas as pd

from rollunder.arrays import Array, Flags, Ints
from rollunder.commands._declare import command
from rollunder.commands._options import SheetQuestion, roster_from
from rollunder.commands._results import basis, full_name
from rollunder.errors import notice
from rollunder.game.combat.understood import understood
from rollunder.game.formulas.formula import Formula
from rollunder.game.roster import zeros
from rollunder.game.roster.characters import Character
from rollunder.game.roster.derived import Profiles, empty_cells
from rollunder.game.roster.layout.headers import WEAPONS
from rollunder.game.roster.notices import ENCODING
from rollunder.game.roster.reading import RosterLike
from rollunder.output.charts import Chart, Heat
from rollunder.output.charts.makers import leaders
from rollunder.output.result import Result
from rollunder.output.tables import Table, grid, listing, text
from rollunder.words import listed, spaced

_MOST_NOTICES = 20


class SheetResult(Result):
    """What `sheet` returns."""

    keys = ("name",)
    measure = None

    @property
    def characters(self) -> Sequence[str]:
        return list(self.table.name)

    def tables(self) -> list[Table]:
        table = self.table.loc[:, (self.table.astype(str) != "").any()]
        if len(table) > 8:
            return [listing("Characters", table)]
        turned = table.set_index("name").astype(object).T.rename(index=spaced)
        return [grid("Characters", turned, text, [""])]

    def chart(self, view: str | None) -> Chart:
        statistics = self.table.set_index("name")[list(self.basis.rules.settings.statistics)]
        cells = statistics.astype(float).dropna(axis=1, how="all")
        # An empty cell is not a zero, so totals are of the statistics that everyone has.
        totals = cells.dropna(axis=1).sum(axis=1)
        gaps = cells.columns[cells.isna().any()]
        title = f"Highest total of statistics: {leaders(totals)} ({totals.max():.0f})"
        if totals.nunique() > 1:
            title += f". Lowest: {leaders(totals, -1)} ({totals.min():.0f})"
        left_out = f"Totals leave out {listed(gaps)}, which some lack." if len(gaps) else ""
        cells = cells.rename(columns=lambda key: full_name(self.basis.rules, key))
        return Heat(
            title=title, cells=cells, scale="value", write="{:.0f}".format, left_out=left_out
        )


@command("ROSTER", examples=["party.csv"])
def sheet(
    roster: RosterLike,
    **options: Unpack[SheetQuestion],
) -> SheetResult:
    """What was understood of each character.

    It shows how a roster was read. An unknown value stays empty, and one that the rules'
    combat works out, such as health, is filled in.

    Returns
    -------
    SheetResult
        Its `table` has name, the statistics, derived values and skills, days_to_recover_* and
        equipment. Then come what a fight makes of them (health, defence, and each attack with its
        chance and damage), not_read and at_zero.

    Examples
    --------
    >>> ru.sheet("party.csv").table.physical_health.tolist()
    [40, 39, 35, 31, 43]
    """
    roster = roster_from(roster, options)
    settings = roster.rules.settings
    present = list(dict.fromkeys(key for character in roster for key in character.origin.columns))
    equipment = [
        key
        for key in present
        if key != "name" and key not in roster.rules.character_names and key not in roster.skills
    ]
    choices = [key for key, own in roster.rules.combat_columns.items() if own.one_of] + ["tier"]
    numbers = [key for key in equipment if key not in (*WEAPONS, *choices)]
    values = Profiles.of(roster.characters, roster.rules, [*roster.skills, *numbers])
    columns: dict[str, object] = {"name": roster.names}
    given = [key for key in settings.columns if key in present]
    for key in (*settings.statistics, *settings.derived, *roster.skills, *given):
        columns[key] = _column(values.values[key], values.known[key])
    for key, factor in settings.recovery.items():
        if key in roster.rules.character_names:
            columns[f"days_to_recover_{key}"] = _days(values, key, factor)
    for key in sorted(equipment, key=lambda key: (key not in WEAPONS, key)):
        if key in WEAPONS:
            columns[key] = [character.weapons.get(key, "") for character in roster]
        elif key in choices:
            columns[key] = [character.choices.get(key, "") for character in roster]
        else:
            # An empty cell means no armour.
            bare = np.array([key == "armour" and key not in c.unusable for c in roster])
            columns[key] = _column(values.values[key], values.known[key] | bare)
    if roster.rules.can_fight:
        in_fights = [understood(character, roster.rules) for character in roster]
        for key in dict.fromkeys(key for found in in_fights for key in found):
            cells = [
                found.get(key, c.numbers.get(key))
                for found, c in zip(in_fights, roster, strict=True)
            ]
            is_text = any(isinstance(cell, str) for cell in cells)
            columns[key] = [*map(text, cells)] if is_text else pd.array(cells, "Int64")
    if any(not_read := [" ".join(_not_read(character)) for character in roster]):
        columns["not_read"] = not_read
    if any(statistic.at_zero for statistic in settings.statistics.values()):
        columns["at_zero"] = [
            ", ".join(map(": ".join, zeros.effects(c, roster.rules).items())) for c in roster
        ]
    in_table = tuple({sentence for c in roster for _, sentence in c.origin.unread})
    others = [
        each for each in roster.notices if not (each.endswith(in_table) or ENCODING in each.what)
    ]
    for message in [*others, *empty_cells(roster)[:_MOST_NOTICES]]:
        notice(message)
    shown = *settings.statistics, *roster.rules.combat_columns
    if odd := dict.fromkeys(
        key
        for c in roster
        for key in (*c.dice, *c.origin.faults)
        if key not in (*shown, *c.numbers)
    ):
        notice(
            f"Under {listed(odd)}, what is not a plain number is shown as empty. A question that "
            "needs such a cell names it."
        )
    used = roster.rules.keys_behind(settings.derived)
    return SheetResult(pd.DataFrame(columns, copy=False), basis(roster, used))


def _not_read(character: Character) -> list[str]:
    origin = character.origin
    unclear = {origin.labels[origin.columns[key]]: why for key, why in origin.faults.items()}
    faults = (f"{label}: {why}" for label, why in unclear.items())
    return [*(sentence for _, sentence in origin.unread), *faults, *origin.doubts.values()]


def _column(numbers: Ints, known: Flags) -> Array | pd.arrays.IntegerArray:
    return np.array(numbers) if known.all() else pd.arrays.IntegerArray(np.array(numbers), ~known)


def _days(values: Profiles, key: str, factor: Formula) -> Array | pd.arrays.IntegerArray:
    """Days of rest from 0 to the maximum. A factor of 0 never gets there."""
    key, (daily, known) = values.rules.character_names[key], values.work_out(factor)
    most, known = values.values[key], known & values.known[key]
    days = np.maximum(-(-most // np.maximum(daily, 1)), 0)
    never = (daily <= 0) & known
    if never.any():
        return np.where(never, np.inf, np.where(known, days, np.nan))
    return _column(days, known)
