"""A fight whose side A is about to be changed: what `worth`, `tune` and `spend` start from."""

from collections.abc import Iterable

from rollunder import parsing
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.compiler import Compiler, Side
from rollunder.game.roster.characters import Roster, side_label
from rollunder.montecarlo.sampler import Sampler
from rollunder.search.evaluate import is_quick
from rollunder.search.levers.base import Lever
from rollunder.search.levers.catalogue import Levers
from rollunder.search.measures import WIN_SHARE, measure_named
from rollunder.search.win_rates import WinRates
from rollunder.words import listed


class MatchUp:
    """Side B always stays as it is, even in a mirror match.

    Say `growing` if side A may gain members, so that options for groups are not called idle.
    """

    def __init__(
        self,
        roster: Roster,
        a: parsing.Sides,
        b: parsing.Sides,
        circumstances: Circumstances,
        measure: str = WIN_SHARE.name,
        growing: bool = False,
    ) -> None:
        judged_by = measure_named(measure, roster.rules)
        self.roster, self.compiler = roster, Compiler(roster.rules, circumstances, judged_by.asking)
        self.a, self.b = roster.side(a), roster.side(b)
        self.compiler.admit([*self.a, *self.b])
        if len(self.a) + len(self.b) == 2 and not growing:
            self.compiler.notice_duels()
        self.measure = judged_by.gauged(self.compiler, [(self.a, self.b)])
        self.distinct_on_a = list(dict.fromkeys(self.a))
        self.used = self.compiler.statistics_used(self.a)
        self.keys = self.compiler.keys([*self.a, *self.b])
        self.assumed = [*self.compiler.assumed([*self.a, *self.b]), *self.measure.assumed]
        self.labels = side_label(self.a), side_label(self.b)
        self.levers = Levers(roster, self.compiler)

    def judged(self, sampler: Sampler) -> WinRates:
        """What evaluates fights by its measure."""
        return WinRates(self.compiler, sampler, self.measure)

    def is_quick(self, side: Side | None = None) -> bool:
        """Whether it has an exact answer, and soon, with side A as it stands or as changed."""
        return is_quick(self.compiler, side or self.a, self.b)

    def leaves_out(self, lever: Lever, sampler: Sampler) -> bool:
        """Whether a lever is left out so that the answer can stay exact."""
        if not (lever.why_not_exact and sampler.exact(self.is_quick())):
            return False
        # If the rules sell it, it is worth the dice, unless the user has ruled them out.
        return sampler.method == "exact" or not lever.has_listed_cost

    def can_fight(self, side: Side) -> bool:
        return all(self.compiler.health(character) > 0 for character in side)


def left_alone(roster: Roster, used: Iterable[str]) -> list[str]:
    """A note on the statistics that are not among those `used`, if there are any."""
    unused = [key for key in roster.rules.settings.statistics if key not in used]
    they_are = "it is" if len(unused) == 1 else "they are"
    note = (
        f"These fights do not use {listed(unused, 20)}, so what {they_are} worth elsewhere is not "
        "measured."
    )
    return [note] if unused else []
