"""What there is to say about peers: who they are, how they rank, and who is in the wrong tier."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from rollunder.errors import quoted
from rollunder.game.roster.characters import Roster
from rollunder.output.charts import short
from rollunder.output.tables import percent_outside
from rollunder.search.league import League
from rollunder.words import listed, percent

NO_PEERS = "No two fighters share a tier"
_MOST_NAMED = 3
_MOST_TIERS = 2  # that are described in full, counting the headline's
# With this mean win share against a tier, a character could pass for one of it.
_A_MATCH = 0.45


def stand_in_notes(roster: Roster) -> list[str]:
    """Says so where another column than `tier` decides who the peers are."""
    if (column := roster.tier_column) in ("", "tier"):
        return []
    return [f"Peers are those of the same {column}, since the roster gives no tiers."]


def with_tier(name: str, tier: str) -> str:
    return f"{name} ({tier})" if tier else name


@dataclass(frozen=True)
class Standings:
    """Puts a ranking among peers into words."""

    table: pd.DataFrame  # name, tier, p, low and high, with each tier's strongest first

    def extremes(self) -> str:
        """The strongest and the weakest of the tier in which they are furthest apart."""
        if self.table.empty:
            return NO_PEERS
        ends = [(rows.iloc[0], rows.iloc[-1]) for _, rows in self.table.groupby("tier", sort=False)]
        first, last = max(ends, key=lambda pair: round(pair[0].low - pair[1].high, 12))
        if first.low <= last.high + 1e-9:
            return "All peers are evenly matched" if first.tier else "All are evenly matched"
        where = f" in the tier {quoted(first.tier)}" if first.tier else ""
        return (
            f"{short(first['name'])} is the strongest{where} ({percent(first.p, 0)}), and "
            f"{short(last['name'])} the weakest ({percent(last.p, 0)})"
        )

    def beyond(self, band: tuple[float, float], way: int) -> pd.Series:
        """By name, the shares clearly above the band (`way` +1) or below it, the furthest first."""
        shares = self.table.set_index("name")
        # The whole interval must be outside.
        margins = shares.low - band[1] if way > 0 else band[0] - shares.high
        return shares.p[margins > 1e-9].sort_values(ascending=way < 0, kind="stable")

    def faults(self, band: tuple[float, float]) -> str:
        """Who is too strong and too weak, in the tier of whoever is furthest from even."""
        if self.table.empty:
            return f"{NO_PEERS}, so there is nobody to make level"
        if tiers := self._uneven_tiers(band):
            return ". ".join(self._in_tier(tiers[0], band))
        low, high = (f"{100 * edge:g}%" for edge in band)
        outside = "clearly outside" if (self.table.high > self.table.low).any() else "outside"
        return f"Nobody's mean win share among peers is {outside} {low} to {high}"

    def other_faults(self, band: tuple[float, float]) -> list[str]:
        """Sentences on the uneven tiers that `faults` leaves out."""
        tiers = self._uneven_tiers(band)
        told = [f"{text}." for tier in tiers[1:_MOST_TIERS] for text in self._in_tier(tier, band)]
        if rest := tiers[_MOST_TIERS:]:
            told.append(f"Also uneven: {listed(map(quoted, rest), _MOST_NAMED)}.")
        return told

    def _uneven_tiers(self, band: tuple[float, float]) -> list[str]:
        """The tiers with somebody outside the band, that of the furthest from even first."""
        distances = (pd.concat([self.beyond(band, +1), self.beyond(band, -1)]) - 0.5).abs()
        names = distances.sort_values(ascending=False, kind="stable").index
        return list(dict.fromkeys(self.table.set_index("name").tier[names]))

    def _in_tier(self, tier: str, band: tuple[float, float]) -> Iterator[str]:
        """A clause on those who are too strong for one tier, and one on those too weak."""
        peers, first = self.table.name[self.table.tier == tier], True
        for way, fault in ((+1, "strong"), (-1, "weak")):
            shares = self.beyond(band, way)
            shares = shares[shares.index.isin(peers)]
            if shares.empty:
                continue
            figures = [percent_outside(p, band) for p in shares]
            few = len(shares) <= _MOST_NAMED
            told = listed(figures) if few else f"{figures[0]} to {figures[-1]}"
            names = listed(map(short, shares.index), _MOST_NAMED)
            text = f"{names} {'is' if len(shares) == 1 else 'are'} too {fault}"
            if first:
                text += f' for the tier "{tier}"' if tier else ""
                measure = "a mean win share" if len(shares) == 1 else "mean win shares"
                yield f"{text}, with {measure} in duels of {told}"
            else:
                yield f"{text} for it, at {told}" if tier else f"{text}, at {told}"
            first = False


def across_tiers(league: League, tiers: Mapping[str, Sequence[str]]) -> list[str]:
    """A note on those who hold their own against a higher tier, and one on those who are no
    better than a lower. `tiers` has the names in each, from the highest down.
    """
    place = {name: n for n, name in enumerate(league.names)}
    order = [(tier, [place[name] for name in names]) for tier, names in tiers.items()]
    risen: list[tuple[float, str]] = []
    fallen: list[tuple[float, str]] = []
    for rung, (own, peers) in enumerate(order):
        for who in peers:
            name = with_tier(league.names[who], own)
            # Only the furthest tier that it matches is told, each way.
            for tier, foes in order[:rung]:
                share = league.against(who, foes)
                if share.low >= _A_MATCH:
                    p = float(share.p)
                    risen.append((-p, f"{name} has {percent(p, 0)} against {quoted(tier)}"))
                    break
            # Against a tier of one, this would only repeat that one's own news.
            for tier, foes in order[:rung:-1]:
                share = league.against(who, foes)
                if len(foes) > 1 and share.high <= 1 - _A_MATCH:
                    p = float(share.p)
                    fallen.append((p, f"{name} has {percent(p, 0)} against {quoted(tier)}"))
                    break
    news = {"As strong as a higher tier": risen, "As weak as a lower tier": fallen}
    return [
        f"{what}, by mean win share: {listed((text for _, text in sorted(found)), _MOST_NAMED)}."
        for what, found in news.items()
        if found
    ]
