"""Compiles the fights of an adventure, each only once however many steps have it."""

from collections.abc import Sequence
from dataclasses import replace

from rollunder.errors import notices_held
from rollunder.game.adventure.model import PartyFight
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.assembly import Assembly
from rollunder.game.combat.compile.compiler import Compiler
from rollunder.game.combat.compile.keys import Watch
from rollunder.game.combat.model import Fight
from rollunder.game.roster.characters import Character, numbered
from rollunder.game.rules.rules import Rules


class FightPlanner:
    """One party's fights. `used` has the keys of the rules that they rest on."""

    def __init__(self, rules: Rules, party: Sequence[Character], watch: Watch) -> None:
        self.rules, self.party, self.watch = rules, party, watch
        self.used: list[str] = []
        self.assumed: list[str] = []
        # For a replay: each fight's assembly, and its fighters' names.
        self.setups: dict[Fight, tuple[Assembly, Sequence[str]]] = {}
        self._fights: dict[tuple[object, ...], Fight] = {}
        self._compilers: dict[Circumstances, Compiler] = {}

    def against(
        self, foes: list[Character], given: Circumstances, changed: frozenset[str], all_stand: bool
    ) -> PartyFight:
        """A fight in which the party's `changed` values vary by trial."""
        event = PartyFight(self._fight(foes, given, changed))
        volleys = self._compilers[given].volleys
        shooters = [n for n, member in enumerate(self.party) if volleys([member])]
        if all_stand or volleys(foes) or len(shooters) in (0, len(self.party)):
            return event
        with notices_held():  # they would be of volleys that the file did not turn off
            without = self._fight(foes, replace(given, volleys=0), changed)
        return replace(event, shooters=shooters, without_volleys=without)

    def _fight(self, foes: list[Character], given: Circumstances, changed: frozenset[str]) -> Fight:
        if given not in self._compilers:
            self._compilers[given] = Compiler(self.rules, given)
        compiler = self._compilers[given]
        if (key := (compiler, changed, *foes)) not in self._fights:
            compiler.admit(everyone := [*self.party, *foes])
            self.used += compiler.keys(everyone)
            self.assumed += compiler.assumed(everyone)
            assembly = replace(compiler.assembly([(self.party, foes)], self.watch), changed=changed)
            fight = self._fights[key] = assembly.fight()
            ours = numbered(self.party)
            theirs = [f"{name} (foe)" if name in ours else name for name in numbered(foes)]
            self.setups[fight] = assembly, [*ours, *theirs]
        return self._fights[key]
