"""`balance`: a changed roster in which every character's mean win share is inside a band."""

from collections.abc import Iterable
from typing import Unpack

import numpy as np
import pandas as pd

from rollunder import files, limits, typed
from rollunder.advice.candidates import left_alone, locked
from rollunder.advice.judge import Judge
from rollunder.advice.levelling import Leveller
from rollunder.advice.tournaments import League
from rollunder.errors import RollunderError
from rollunder.files import PathLike
from rollunder.present.result import Result
from rollunder.questions.answers import answer
from rollunder.questions.fights.arena import Arena
from rollunder.roster.reading import RosterLike, load_roster
from rollunder.roster.writing import SUFFIXES, write_roster
from rollunder.rulebook.layers import Changes
from rollunder.rulebook.rules import RulesLike
from rollunder.sampling.plan import Sampling, planning
from rollunder.words import counted, listed, percent

USUAL_BAND = "45%..55%"


def balance(
    roster: RosterLike,
    *,
    band: str | Iterable[float | str] = USUAL_BAND,
    lock: typed.Names = None,
    output: PathLike | None = None,
    volleys: int | str = 0,
    variant: str | None = None,
    rules: RulesLike = None,
    set: Changes = None,
    **options: Unpack[Sampling],
) -> Result:
    """The smallest changes to statistics that the search finds, written to `output` if given.

    `lock` takes "T", "Ogryn" or "Ogryn:T". The new roster is `result.details["roster"]`, and
    `result.ok` is false if the band was out of reach.
    """
    cast, (low, high) = load_roster(roster, rules, set), typed.band(band)
    if output is not None:
        files.check_output(output, SUFFIXES, cast.files)
    if len(cast) < 2:
        raise RollunderError("A roster needs at least two characters to be balanced.")
    limits.rows(len(cast) * (len(cast) - 1))
    arena, is_locked = (
        Arena(cast.rules, {"volleys": volleys, "variant": variant}),
        locked(cast, lock),
    )
    arena.admit(cast.characters)
    slots = [
        (who, key)
        for who, c in enumerate(cast)
        for key in arena.statistics_used([c])
        if key in c.numbers and not is_locked(c, key)
    ]
    possible = low <= 0.5 <= high
    with planning(options) as plan:
        judge = Judge(arena, plan)
        changed = (
            cast.only(Leveller(cast.characters, slots, (low, high), judge).search())
            if possible
            else cast
        )
        before, after = League.of(cast.characters, judge), League.of(changed.characters, judge)
    rows = [
        (old.name, key, old.numbers[key], new.numbers[key])
        for old, new in zip(cast, changed, strict=True)
        for key in cast.rules.settings.statistics
        if old.numbers.get(key) != new.numbers.get(key)
    ]
    table = pd.DataFrame(rows, columns=["name", "stat", "before", "after"])
    ranking = after.ranking()
    astray = ranking[(ranking.high < low - 1e-9) | (ranking.low > high + 1e-9)].name.tolist()
    ok, asked = not astray and not after.shares.stalled.any(), f"{percent(low)} to {percent(high)}"
    if ok:
        notes = [
            f"Everyone is inside {asked}, with "
            f"{counted(int((table.after - table.before).abs().sum()), 'point')} changed."
        ]
    elif not possible:
        notes = [f"Mean win shares average 50%, so they cannot all be inside {asked}."]
    else:
        notes = [
            f"The search could not bring {listed(astray)} inside {asked}. The nearest is shown."
        ] * bool(astray)
    notes += [
        *after.stalemate_notes(),
        _lopsided(after),
        *left_alone(cast, arena.statistics_used(cast.characters)),
    ]
    if output is not None and possible:
        notes.append(f"Wrote {write_roster(cast, changed, output)}.")
    return answer(
        "balance",
        cast,
        plan,
        table,
        arena.keys(cast.characters),
        notes=notes,
        ok=ok,
        roster=changed,
        before=before.ranking(),
        after=ranking,
        band=(low, high),
    )


def _lopsided(league: League) -> str:
    p = league.shares.p
    pairs = [
        divmod(int(cell), len(p))
        for cell in np.argsort(-p, axis=None)[:3]
        if p.flat[cell] > 0.5 + 1e-9
    ]
    told = listed(
        f"{league.names[i]} over {league.names[j]} ({percent(p[i, j])})" for i, j in pairs
    )
    return f"The most lopsided pairs left: {told or 'none'}."
