"""What a talent, or a pair of them, adds to a party when one member takes it."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rollunder.game.combat.compile.compiler import Compiler, LineUp, Side
from rollunder.game.roster.builds import barred, prerequisites, with_talents
from rollunder.game.roster.characters import Character
from rollunder.montecarlo.intervals import Estimate
from rollunder.search.evaluate import FightEvaluator
from rollunder.search.measures import Measure
from rollunder.search.packing import Contrast


@dataclass(frozen=True)
class Taking:
    """One member takes one talent, or two."""

    member: Character
    talents: tuple[str, ...]
    needs: tuple[str, ...]  # the talents that it must take first, which it has with or without

    @property
    def without(self) -> frozenset[str]:
        """The talents that it is measured on top of."""
        return frozenset({*self.member.talents, *self.needs} - {*self.talents})


class TalentGains:
    """Lists what a party's members can take, and then measures it."""

    def __init__(self, compiler: Compiler, party: Side) -> None:
        self.compiler, self.rules, self.party = compiler, compiler.rules, party
        self.refused: dict[tuple[str, str], str] = {}  # by name and talent, why it cannot be taken
        # Fights are compiled by character, so the same talents must give the same object.
        self._built = {(each, frozenset(each.talents)): each for each in party}

    def built(self, member: Character, talents: Iterable[str]) -> Character:
        if (key := (member, frozenset(talents))) not in self._built:
            self._built[key] = with_talents(member, sorted(key[1]))
        return self._built[key]

    def singles(self, members: Side, talents: Sequence[str]) -> list[Taking]:
        """Each talent for each member who may take it, and whose sheet has what it reads."""
        allowed = []
        for member, talent in itertools.product(members, talents):
            if (needs := prerequisites(member, [talent], self.rules)) is not None:
                allowed.append(Taking(member, (talent,), tuple(needs)))
            else:
                why = barred(member, talent, self.rules) or "is ruled out by its other talents"
                self.refused[member.name, talent] = f"It {why}."
        faults = self.compiler.faults_of_each([*map(self.taken, allowed)])
        for taking in allowed:
            if own := faults[self.taken(taking)]:
                self.refused[taking.member.name, taking.talents[0]] = own[0]
        return [taking for taking in allowed if not faults[self.taken(taking)]]

    def pairs(self, singles: Sequence[Taking]) -> list[Taking]:
        """Each two of one member's that it could have both together and apart."""
        found = []
        for member, own in itertools.groupby(singles, lambda taking: taking.member):
            for one, other in itertools.combinations(own, 2):
                both = (*one.talents, *other.talents)
                needs = prerequisites(member, both, self.rules)
                if needs is not None and not {*both} & {*one.needs, *other.needs}:
                    found.append(Taking(member, both, tuple(needs)))
        return found

    def taken(self, taking: Taking) -> Character:
        return self.built(taking.member, {*taking.without, *taking.talents})

    def measured(
        self,
        takings: Sequence[Taking],
        foes: Sequence[Side],
        evaluator: FightEvaluator,
        measure: Measure,
    ) -> tuple[Estimate, Estimate]:
        """Each one's gain, as [taking, (gain, synergy)], and the party as it stands, as [foes].

        A gain is the mean over all the `foes`. Only pairs have a synergy, which is the interaction
        of a two-by-two factorial design: both, less each alone, plus neither.
        """
        line_ups: list[LineUp] = []
        firsts: dict[tuple[Character, ...], int] = {}  # by party, its first among the line-ups

        def contrast(member: Character, weights: dict[frozenset[str], int]) -> Contrast:
            """A weighted sum of the party's results, as this member has each set of talents."""
            found: dict[int, float] = {}
            for talents, weight in weights.items():
                # Of several copies of a member, only one takes it.
                party = [*self.party]
                party[party.index(member)] = self.built(member, talents)
                if (first := firsts.setdefault(tuple(party), len(line_ups))) == len(line_ups):
                    line_ups.extend((party, side) for side in foes)
                found |= {first + n: weight / len(foes) for n in range(len(foes))}
            return found

        as_it_stands = contrast(self.party[0], {frozenset(self.party[0].talents): 1})
        rows: list[list[Contrast]] = [[{line: 1}, {}] for line in as_it_stands]
        for taking in takings:
            neither, both = taking.without, taking.without | {*taking.talents}
            gain, synergy = contrast(taking.member, {both: 1, neither: -1}), {}
            if len(taking.talents) == 2:
                alone = {neither | {talent}: -1 for talent in taking.talents}
                synergy = {**contrast(taking.member, {both: 1, **alone, neither: 1})}
            rows.append([gain, synergy])
        found = evaluator.contrasts(line_ups, rows, measure)
        return found[len(foes) :], found[: len(foes), 0]
