"""`attack`: one attack's hit chance and damage, or a weapon by armour table."""

from dataclasses import replace
from typing import Literal, TypeAlias, Unpack

import pandas as pd

from rollunder import limits, parsing
from rollunder.commands._declare import command
from rollunder.commands._options import RosterQuestion, roster_from
from rollunder.commands._results import VersusResult, basis
from rollunder.errors import notice_ignored
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.compiler import Compiler
from rollunder.game.combat.equipment import armed, armoured, weapons_to_try
from rollunder.game.combat.fighter import AttackKind
from rollunder.game.roster.characters import Character, Roster, side_label
from rollunder.game.roster.reading import RosterLike
from rollunder.montecarlo.sampler import Sampling
from rollunder.output import shapes
from rollunder.output.charts import Chart, Heat, short
from rollunder.output.charts.makers import RUNNING, distribution, leaders, refuse_view
from rollunder.output.key_figures import KeyFigures, means
from rollunder.output.shapes import mean_of, plus_minus, wide
from rollunder.output.tables import Table, grid
from rollunder.parsing import Names, Values
from rollunder.search.one_attack import AttackerAndFoe, one_attack

_Cell: TypeAlias = tuple[str | int, ...]  # a weapon and an armour, or nothing for a lone attack


class AttackResult(VersusResult):
    """What `attack` returns."""

    by: str

    keys = ("weapon", "armour", "damage", "hit")
    views = tuple(RUNNING)

    def tables(self) -> list[Table]:
        if self.by == "weapon":
            return [self._weapon_table()]
        table, percents = self.table, self.percents(summed=True)
        mean = plus_minus(*mean_of(table.damage, table.p, self.trials))
        title = f"{self.a} attacks {self.b} at target {table.target[0]}"
        title += f": hits {percents(1 - table.p[0])}, mean damage per attack {mean}"
        chances = pd.DataFrame({"chance": table.p, "at least": shapes.at_least(table.p)})
        amounts = table.damage.astype(str).where(table.hit, "miss")
        return [grid(title, chances.set_axis(amounts), percents)]

    def _weapon_table(self) -> Table:
        table, percents = self.table, self.percents(summed=True)
        cells = table.groupby(["weapon", "armour"])
        half = max(mean_of(rows.damage, rows.p, self.trials)[1] for _, rows in cells)
        digits = shapes.digits_for(half)
        shown = self._mean_damage().map(lambda mean: f"{mean:.{digits}f}")
        hits = 1 - table[~table.hit].groupby("weapon", sort=False).p.mean()
        shown.insert(0, "hits", hits.map(percents))
        title = f"{self.a} attacks {self.b}: mean damage per attack, by weapon and armour"
        footnote = f"Each mean's 95% interval is within ±{half:.{digits + 1}f}. {percents.footnote}"
        return replace(grid(title, shown, str), footnote=footnote if half else "")

    def key_figures(self) -> KeyFigures:
        names = self.row_names(self.table, "damage", "hit")
        return means(self.table, "damage", names, self.trials, "mean damage of an attack")

    def chart(self, view: str | None) -> Chart:
        if self.by == "damage":
            parts = {self.short_subject: self.table.groupby("damage").p.sum()}
            return distribution(self.trials, parts, "damage", view)
        refuse_view(view, "an attack by damage")
        cells = self._mean_damage()
        cells = cells.loc[cells.mean(axis=1).sort_values(ascending=False, kind="stable").index]
        title = f"{short(self.a)} hurts {short(self.b)} most with {leaders(cells.mean(axis=1))}"
        scale = "mean damage per attack"
        return Heat(title=title, x="armour", cells=cells, scale=scale, write="{:.1f}".format)

    def _mean_damage(self) -> pd.DataFrame:
        """The mean damage of an attack, as [weapon, armour]."""
        table = self.table
        return wide(table.assign(p=table.p * table.damage), "weapon", "armour")


@command(
    "ROSTER",
    "A",
    "B",
    examples=["warband.csv Guardsman Ogryn", "warband.csv Guardsman Ogryn --by weapon"],
)
def attack(
    roster: RosterLike,
    a: str,
    b: str,
    *,
    by: Literal["damage", "weapon"] | None = None,
    kind: AttackKind = "melee",
    weapons: Names = None,
    armour: Values | None = None,
    modifier: int = 0,
    difficulty: int = 0,
    situations: Names = None,
    bonus_dice: int = 0,
    **options: Unpack[RosterQuestion],
) -> AttackResult:
    """One attack's hit chance and damage, or a weapon by armour table.

    Parameters
    ----------
    a : str
        The attacker.
    b : str
        The foe.
    by : {"damage", "weapon"}
        weapon gives the table, as naming weapons or armour does.
    kind : {"melee", "ranged", "thrown"}
        Which of A's weapons is used.
    armour : int, range or str
        The table's armour values. Default: 0..8:2.

    Returns
    -------
    AttackResult
        Its `table` has damage (after armour), hit, p, low, high and target. The weapon by armour
        table starts with weapon and armour.

    Examples
    --------
    >>> table = ru.attack("warband.csv", "Guardsman", "Ogryn").table
    >>> print(f"{table.p[table.hit].sum():.0%}")
    65%
    """
    weapons = parsing.names(weapons)
    tabulated = by == "weapon" or bool(weapons) or armour is not None
    if tabulated and by == "damage":
        notice_ignored("with --weapon or --armour, which give the table", by=by)
    roster = roster_from(roster, options)
    edge = {
        "modifier_a": modifier,
        "difficulty_a": difficulty,
        "situations_a": situations,
        "bonus_dice_a": bonus_dice,
    }
    compiler = Compiler(roster.rules, Circumstances.read(roster.rules, edge))
    attacker, foe = roster[a], roster[b]
    pairs: dict[_Cell, AttackerAndFoe] = {(): (attacker, foe)}
    if tabulated:
        pairs = _by_weapon(roster, attacker, foe, kind, weapons, armour)
    with Sampling.read(options).start() as sampler:
        damage = one_attack(compiler, kind, list(pairs.values()), sampler)
    named = (dict(zip(("weapon", "armour"), cell, strict=False)) for cell in pairs)
    rows = (pd.DataFrame(cell | table) for cell, table in zip(named, damage.tables, strict=True))
    return AttackResult(
        pd.concat(rows, ignore_index=True),
        basis(roster, damage.used, sampler),
        side_label([attacker]),
        side_label([foe]),
        "weapon" if tabulated else "damage",
        notes=damage.notes,
        assumed=damage.assumed,
    )


def _by_weapon(
    roster: Roster,
    attacker: Character,
    foe: Character,
    kind: AttackKind,
    weapons: Names,
    armour: Values | None,
) -> dict[_Cell, AttackerAndFoe]:
    values = parsing.values("0..8:2" if armour is None else armour, "armour")
    names = weapons_to_try(roster, weapons, kind)
    limits.at_most(len(names) * len(values), 10_000, "cells in a weapon by armour table")
    return {
        (name, n): (armed(attacker, name, kind), armoured(foe, n)) for name in names for n in values
    }
