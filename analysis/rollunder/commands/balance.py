"""`balance`: small changes that make peers level, or the reason why there are none."""

import math
from collections.abc import Iterable, Sequence
from typing import Unpack

import numpy as np
import pandas as pd

from rollunder import files, limits, parsing
from rollunder.commands._declare import command
from rollunder.commands._options import RosterQuestion, roster_from
from rollunder.commands._results import basis
from rollunder.errors import RollunderError, notice_ignored
from rollunder.files import PathLike
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.compiler import Compiler
from rollunder.game.roster.characters import Character, Roster
from rollunder.game.roster.reading import RosterLike
from rollunder.game.roster.writing import SUFFIXES, can_write, write_roster
from rollunder.montecarlo.progress import progress
from rollunder.montecarlo.sampler import Sampling
from rollunder.output.charts import Chart, Spans
from rollunder.output.result import Result
from rollunder.output.tables import Percents, Table, grid, listing
from rollunder.parsing import Names, Share, Values
from rollunder.search.balancer import MOST_CHANGE, Balancer, Variable
from rollunder.search.causes import causes
from rollunder.search.league import League
from rollunder.search.levers.base import Lever, Value
from rollunder.search.levers.catalogue import Levers, kinds_in
from rollunder.search.levers.equipment import WEAPON, WORN
from rollunder.search.match_up import left_alone
from rollunder.search.stopping import STOPPED, Stopping
from rollunder.search.win_rates import WinRates
from rollunder.words import counted, listed, percent

_REMEDY = (
    "Give those who are not meant to be equals different tiers, in a column headed tier, and let "
    "`price` say what each should cost."
)


class BalanceResult(Result):
    """What `balance` returns."""

    roster: Roster
    before: pd.DataFrame
    after: pd.DataFrame
    band: tuple[float, float]
    causes: Sequence[str]  # why the band is out of reach, if it is
    verdict: str  # whether the search reached the band, which only it can tell

    keys = ("name", "stat")
    measure = None

    @property
    def characters(self) -> Sequence[str]:
        return self.roster.names

    @property
    def headline(self) -> str:
        return self.verdict

    def tables(self) -> list[Table]:
        before = self.before.set_index("name")
        after = self.after.set_index("name").reindex(before.index)
        both = pd.DataFrame({"before": before.p, "after": after.p})
        title = "Mean win share"
        if before.tier.any():
            both, title = both.set_index([before.tier, both.index]), f"{title} among peers"
        changes = self.table.assign(change=[*map(_moved, self.table.before, self.table.after)])
        signed = {"change": lambda n: f"{n:+.0f}" if pd.notna(n) else ""}
        changed = [listing("Changes", changes, 2, **signed)] if len(changes) else []
        return [*changed, grid(title, both, Percents(after))]

    def chart(self, view: str | None) -> Chart:
        before = self.before.set_index("name").p
        after = self.after.set_index("name").p.reindex(before.index)
        return Spans(
            title=self.headline,
            x="mean win share among peers" if self.before.tier.any() else "mean win share",
            stretches=pd.DataFrame({"low": before, "high": after}),
            points={"before": before, "after": after},
            band=self.band,
        )


@command("ROSTER", examples=["warband.csv --change statistics,equipment -o balanced.csv"])
def balance(
    roster: RosterLike,
    *,
    band: str | Iterable[Share] = "45%..55%",
    change: Names = None,
    most_change: Share | None = None,
    lock: Names = None,
    range: Values | None = None,
    output: PathLike | None = None,
    volleys: int | None = None,
    variant: str | None = None,
    **options: Unpack[RosterQuestion],
) -> BalanceResult:
    """Small changes that bring peers' mean win shares inside a band.

    Peers share a tier. In a roster with no tiers, everyone is a peer.

    Parameters
    ----------
    band : str, or two shares
        The mean win shares that count as balanced.
    change : str or list of str
        What may change: statistics, skills, equipment. Default: the first two.
    most_change : float or str
        How far a value may move from where it is. Default: 20%.
    range : range or str
        In place of that, the values that a statistic or skill may be given, such as 30..90.
    output : path
        Write the new roster: .csv .tsv .xlsx

    Returns
    -------
    BalanceResult
        Its `table` has name, stat, before and after. Its `roster` is the changed roster, and
        `before` and `after` are the rankings within each tier. `ok` is false if the band was out
        of reach.

    Examples
    --------
    >>> pair = [{"name": "A", "WS": 60}, {"name": "B", "WS": 50}]
    >>> balanced = ru.balance([row | {"S": 50, "T": 50, "I": 50} for row in pair], rules="imperium")
    >>> ru.tournament(balanced.roster).ranking.p.between(0.45, 0.55).tolist()
    [True, True]
    """
    roster = roster_from(roster, options)
    ends, kinds = parsing.band(band), kinds_in(change)
    if output is not None:
        files.check_output(output, SUFFIXES, roster.files)
    if range is not None:
        notice_ignored("with --range", most_change=most_change)
    most = MOST_CHANGE if most_change is None else parsing.share(most_change, "most change")
    given = None if range is None else sorted(parsing.values(range))
    tiers = {name: peers for name, peers in roster.tiers.items() if len(peers) > 1}
    if not tiers:
        raise RollunderError("Balancing needs at least two characters who share a tier.")
    everyone = [character for peers in tiers.values() for character in peers]
    pairs = sum(len(peers) * (len(peers) - 1) for peers in tiers.values())
    limits.rows(pairs)
    compiler = Compiler(
        roster.rules, Circumstances.read(roster.rules, {"volleys": volleys, "variant": variant})
    )
    compiler.admit(everyone)
    levers, possible = Levers(roster, compiler), ends[0] <= 0.5 <= ends[1]
    free = levers.unlocked(everyone, kinds, lock) if possible else []
    searches: dict[str, Balancer] = {}
    after: dict[str, League] = {}
    explained: list[str] = []
    with (
        Stopping() as stopping,
        Sampling.read(options).start() as sampler,
        progress("Balancing", 1.2 * pairs) as advance,
    ):
        win_rates = WinRates(compiler, sampler)
        before = {name: League.of(peers, win_rates) for name, peers in tiers.items()}
        stopping.has_answer = True
        advance(0.1 * pairs)
        for name, peers in tiers.items():
            variables = _variables(peers, free, most, given)
            search = searches[name] = Balancer(peers, variables, ends, win_rates)
            size = len(peers) * (len(peers) - 1)
            search.search(advance, size)
            new = search.roster(search.best)
            after[name] = before[name] if search.best == search.start else League.of(new, win_rates)
            if possible:
                explained += causes(new, after[name], _astray(after[name], ends), win_rates)
            advance(0.1 * size)
    # After Ctrl-C, a search's own duels stand in for fresh ones.
    after = before | {name: search.league for name, search in searches.items()} | after
    new_of = {c.name: c for search in searches.values() for c in search.roster(search.best)}
    changed = roster.only(new_of.get(character.name, character) for character in roster)
    table = _changes(roster, changed)
    ok, verdict = _verdict([*after.values()], table, ends)
    notes = [f"{verdict}."]
    if explained:
        bounds = f"by at most {percent(most, 0)}" if given is None else "within --range"
        others = "" if "equipment" in kinds else " Or try --change statistics,skills,equipment."
        notes += [f"The nearest is shown. Values moved {bounds}.", *explained, _REMEDY + others]
    if stopping.stopped:
        notes.append(STOPPED)
    notes += [note for league in after.values() for note in league.stalemate_notes()]
    notes.append(_lopsided([*after.values()]))
    if alone := [character.name for character in roster if character not in everyone]:
        notes.append(f"Left as they are, with no peer: {listed(alone)}.")
    notes += _kept_traits(free)
    notes += left_alone(roster, compiler.statistics_used(everyone))
    if output is not None:
        notes.append(
            f"Wrote {write_roster(roster, changed, output)}." if possible else "No file is written."
        )
    return BalanceResult(
        table,
        basis(roster, compiler.keys(everyone), sampler),
        changed,
        _ranking(before),
        _ranking(after),
        ends,
        explained,
        verdict,
        notes=notes,
        ok=ok and not stopping.stopped,
        assumed=compiler.assumed(everyone),
    )


def _variables(
    peers: list[Character],
    free: list[tuple[Character, Lever]],
    most: float,
    given: list[int] | None,
) -> list[Variable]:
    """Those of the `free` levers that are these peers', and that have a cell to be written to."""
    variables = []
    for character, lever in free:
        now = lever.value(character)
        if character in peers and now is not None and can_write(character, lever.cells(character)):
            allowed = lever.values_to_balance(character, most, given)
            variables.append(Variable(peers.index(character), lever, now, allowed))
    return variables


def _kept_traits(free: list[tuple[Character, Lever]]) -> list[str]:
    """A note on what could have changed, if it had a cell of its own."""
    kept = dict.fromkeys(
        f"{character.name}'s {key}"
        for character, lever in free
        for key in lever.cells(character)
        if key in character.origin.from_traits
    )
    if not kept:
        return []
    return [f"Left as they are, with a trait and no column to write to: {listed(kept, 8)}."]


def _moved(before: Value, after: Value) -> float:
    return math.nan if isinstance(before, str) or isinstance(after, str) else after - before


def _changed_in_all(changes: pd.DataFrame) -> str:
    """Such as "12 points and 1 weapon"."""
    moves = np.array([*map(_moved, changes.before, changes.after)])
    named = changes.stat[np.isnan(moves)].value_counts(sort=False)
    points = [counted(int(np.nansum(abs(moves))), "point")]
    points = points if named.empty or named.sum() < len(moves) else []
    return listed([*points, *(counted(count, str(what)) for what, count in named.items())])


def _changes(before: Roster, after: Roster) -> pd.DataFrame:
    rows: list[tuple[str, str, object, object]] = []
    for old, new in zip(before, after, strict=True):
        keys = [
            key for key in old.origin.columns if old.numbers.get(key, 0) != new.numbers.get(key, 0)
        ]
        if (worn := new.choices.get(WORN)) != old.choices.get(WORN):
            keys = [key for key in keys if not key.startswith("armour")]
            was = old.choices.get(WORN, str(old.numbers.get("armour", 0)))
            rows.append((old.name, "armour", was, worn))
        rows += [(old.name, key, old.numbers.get(key, 0), new.numbers[key]) for key in keys]
        if old.weapons != new.weapons:
            was = old.weapons.get(WEAPON, before.rules.unarmed)
            rows.append((old.name, WEAPON, was, new.weapons[WEAPON]))
    return pd.DataFrame(rows, columns=["name", "stat", "before", "after"])


def _ranking(leagues: dict[str, League]) -> pd.DataFrame:
    rankings = (league.ranking().assign(tier=tier) for tier, league in leagues.items())
    return pd.concat(rankings, ignore_index=True)


def _astray(league: League, band: tuple[float, float], sure: int = 1) -> list[int]:
    """Those clearly outside the band, or with `sure` -1 those who may be."""
    outside = np.maximum(band[0] - league.means, league.means - band[1])
    return np.flatnonzero(outside > sure * league.doubts + 1e-9).tolist()


def _verdict(
    leagues: list[League], changes: pd.DataFrame, ends: tuple[float, float]
) -> tuple[bool, str]:
    """Whether everyone is inside the band after the changes, and the same in words."""
    band = f"{percent(ends[0])} to {percent(ends[1])}"
    if not ends[0] <= 0.5 <= ends[1]:
        return False, f"Mean win shares average 50%, so they cannot all be inside {band}"
    astray, near = (
        [league.names[who] for league in leagues for who in _astray(league, ends, sure)]
        for sure in (1, -1)
    )
    if astray:
        return False, f"The search could not bring {listed(astray)} inside {band}"
    if any(league.shares.stalled.any() for league in leagues):
        return False, "Some duels never finish, so the roster is not level"
    changed = f"with {_changed_in_all(changes)} changed"
    if near:
        unsure = f"Too near an edge for these trials to call: {listed(near)}"
        return True, f"Nobody is clearly outside {band}, {changed}. {unsure}"
    return True, f"Everyone is inside {band}, {changed}"


def _lopsided(leagues: list[League]) -> str:
    pairs = []
    for league in leagues:
        p, names = league.shares.p, league.names
        for cell in np.argsort(-p.round(12), axis=None, kind="stable")[:3].tolist():
            pairs.append((p.flat[cell], names[cell // len(p)], names[cell % len(p)]))
    worst = sorted(
        (pair for pair in pairs if pair[0] > 0.5 + 1e-9), key=lambda pair: -round(pair[0], 12)
    )
    told = listed(f"{a} over {b} ({percent(share)})" for share, a, b in worst[:3])
    return f"The most lopsided {'pair' if len(worst) == 1 else 'pairs'} left: {told or 'none'}."
