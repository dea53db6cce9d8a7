"""What formulas read beyond the two fighters of a step: fates, whole sides, and picks."""

import ast
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from rollunder.arrays import Flags
from rollunder.errors import RollunderError
from rollunder.game.combat.circumstances import Circumstances
from rollunder.game.combat.compile.cast import Cast, Cells, places
from rollunder.game.combat.compile.fusion import fused
from rollunder.game.combat.compile.line_ups import LineUps
from rollunder.game.combat.compile.names import FightContext, FightNames
from rollunder.game.combat.endings import DOWN, EMPTY, FATES, STANDING
from rollunder.game.combat.model import LAST_ENGAGED
from rollunder.game.combat.program.builder import Builder
from rollunder.game.combat.program.cells import CellMap
from rollunder.game.combat.program.instructions import Instruction, Program, finished, readers
from rollunder.game.combat.program.nodes import ACTOR, NOBODY, Node, Survey
from rollunder.game.formulas.syntax import OF_A_SIDE
from rollunder.game.rules.combat_schema import FOE, ITS, Preference
from rollunder.game.rules.names import BY, FATE, formulas
from rollunder.game.rules.rules import Rules
from rollunder.game.rules.spellings import names_in

_MOST_INNER = 400  # programs inside one moment's
_INPUT, _LOCATION = "input ", " location"


class Compiled(NamedTuple):
    program: Program
    cell_map: CellMap


class FightSetup(Protocol):
    """The fight that programs are compiled for. `Setup` is one."""

    circumstances: Circumstances
    line_ups: LineUps
    compiled: list[Compiled]  # every program so far

    @property
    def volleys(self) -> tuple[int, Flags]:
        """How many there are, and as [line-up] which have them."""

    @property
    def quick_targeting(self) -> tuple[str | None, str | None]:
        """As `Fight.targeting`."""

    def names(self, cast: Cast) -> "SideNames": ...


class Picked(NamedTuple):
    fighters: Sequence[Node]  # each a fighter's number, or NOBODY
    candidates: Flags  # [fighter, line-up]: who they can be


class SideNames(FightNames):
    """The names of a program in a whole fight, from which programs for other fighters can open."""

    def __init__(
        self,
        rules: Rules,
        cells: Cells,
        context: FightContext,
        build: Builder,
        cast: Cast,
        setup: FightSetup,
    ) -> None:
        super().__init__(rules, cells, context, build)
        self.cast, self.setup = cast, setup
        self.chain: tuple[str, ...] = ()  # the steps whose `do` has led here
        self.passed: dict[str, Node] = {}  # the outer program's nodes, by the op that reads each
        self._opened = [0]  # shared with those inside

    def tactical(self, name: str) -> Node | None:
        op, constant = self.build.op, self.build.constant
        if name.startswith(BY):
            return constant(int(name.removeprefix(BY) in self.chain))
        if name == "back_row":
            return self.sheet(lambda stance: stance.fighter.tactic("row") == "back")
        if not self.bounds:
            return super().tactical(name)
        if name.startswith(FATE) and name.removeprefix(FATE) in FATES:
            return op("==", self.fate(), constant(FATES.index(name.removeprefix(FATE))))
        if name == "engaged":
            return op("<=", self.round_number(), op("+", self.state(LAST_ENGAGED), self.one))
        if name == "self":
            # Only the other fighter has this name, as its_self.
            return op("==", self.who(self.role), self.who(1 - self.role))
        if name == "fleeing":
            return op("or", self.hurt_enough_to_flee(), self.retreats())
        return None

    def named(self, name: str) -> Node:
        if name.startswith(BY) and name not in self.rules.own_names and name not in self.locals:
            # It differs within one program, so it is not remembered as other names are.
            return self.tactical(name) or self.zero
        return super().named(name)

    def round_number(self) -> Node:
        """A line-up with no volleys sits those rounds out, and does not count them."""
        number, (volleys, shoots) = super().round_number(), self.setup.volleys
        if shoots.all():
            return number
        skipped = self.build.lookup(
            ~shoots * volleys, self.build.given("line-up", 0, len(shoots) - 1)
        )
        return self.build.op("max", self.build.op("-", number, skipped), self.one)

    def fate(self) -> Node:
        return self.build.given("fate", EMPTY, len(FATES) - 1, self.role)

    def stands(self) -> Node:
        return self.build.op("==", self.fate(), self.build.constant(STANDING))

    def who(self, role: int) -> Node:
        """The number of the fighter in a role."""
        cell_map = self.build.cell_map
        first = cell_map.first[role]
        return self.build.given("who", first, first + cell_map.cells.shape[1 + role] - 1, role)

    def hurt_enough_to_flee(self) -> Node:
        """Whether health, at any location, is down to the roster's `flees_at` percent."""
        op, constant = self.build.op, self.build.constant
        percent = self.sheet(lambda stance: stance.fighter.number("flees_at"))
        percent = op("+", percent, self.change("flees_at"))
        if percent.high <= 0:
            return self.zero
        low = self.zero
        for _ in self.each_location("health"):
            left = op("*", self.named("health"), constant(100))
            low = op("or", low, op("<=", left, op("*", self.named("full_health"), percent)))
        return op("and", low, op("<", self.zero, percent))

    def retreats(self) -> Node:
        """Whether enough of its side are out. Those who fled do not count."""
        retreat = self.setup.circumstances.retreat[self.context.sides[self.role]]
        if retreat is None:
            return self.zero
        share, whole = retreat.share.as_integer_ratio()

        def over_its_share(names: SideNames) -> Node:
            op, constant = names.build.op, names.build.constant
            with names.of(1):
                fate = names.fate()
            out = op("*", op("<=", constant(DOWN), fate), constant(whole))
            return op("-", out, op("*", op("!=", fate, constant(EMPTY)), constant(share)))

        excess = self.over_a_side("total", "allies", over_its_share)
        return self.build.op("<=", self.build.constant(retreat.out), excess)

    # Programs inside this one.

    def able(self, role: int, where: Node | None = None) -> Flags:
        """[fighter, line-up]: who can be in a role here, given the guards and any condition."""
        live = self.live & self.build.ranges.can_hold(where or self.one)
        cell_map, flags = self.build.cell_map, np.zeros_like(self.cast.actors)
        own = np.transpose(np.append(live, False)[cell_map.cells].any(axis=2 - role))
        flags[cell_map.first[role] :][: len(own)] = own
        return flags

    def count_inner(self) -> None:
        """Steps that lead to one another multiply, so their number is limited."""
        self._opened[0] += 1
        if self._opened[0] > _MOST_INNER:
            raise RollunderError(
                f"{self.rules.name}: its steps lead to one another in more than {_MOST_INNER} "
                'ways. Rule some out, as with when = "not by_riposte".'
            )

    def inner(self, cast: Cast, passing: Mapping[str, Node]) -> "SideNames":
        """The names of a program that this one runs. It reads what is passed, and the location."""
        self.count_inner()
        inner = self.setup.names(cast)
        inner.read, inner.chain, inner._opened = self.read, self.chain, self._opened
        inner.build.path, inner.build.place = self.build.path, self.build.place
        for name, node in {**passing, _LOCATION: self.location}.items():
            if node is not None:
                inner.passed[_INPUT + name] = node
                inner.locals[name] = inner.build.given(_INPUT + name, node.low, node.high)
        inner.location = inner.locals.pop(_LOCATION, None)
        return inner

    def finish(self, program: Program) -> tuple[Program, dict[str, Node]]:
        """A program ready to run, and those of the outer program's nodes that it reads."""
        program = finished(fused(program, self.build))
        self.setup.compiled.append(Compiled(program, self.build.cell_map))
        read = {node.op for node in readers(program)} if self.passed else set()
        return program, {op: node for op, node in self.passed.items() if op in read}

    def giving(self, nodes: Mapping[str, Node]) -> Program:
        """A program that only works these out, for `Batch.results`."""
        ready = {name: self.build.runnable(node) for name, node in nodes.items()}
        return self.finish([Instruction("result", self.one, operands=ready)])[0]

    # Whole sides.

    def function(self, name: str, trees: list[ast.expr]) -> Node:
        if name not in OF_A_SIDE or not self.bounds:
            return super().function(name, trees)
        side, tree = vars(trees[0])["id"], trees[1]
        read, op, lows = names_in(tree), self.build.op, []

        def value(names: SideNames) -> Node:
            counts = names.candidate(read)
            with names.only_if(counts):
                number = names.build.settled(names.rounded(names.exact(tree), self.rounding))
            if name == "total":
                return names.build.op("if", counts, number, names.zero)
            number = names.build.op("-", names.zero, number) if name == "lowest" else number
            lows.append(number.low)
            return names.key(counts, [number])

        found = self.over_a_side("total" if name == "total" else "highest", side, value, read)
        if not lows:
            return found
        # Back from a key to the number, which is 0 where nobody counts.
        number = op("+", found, self.build.constant(lows[0] - 1))
        number = op("-", self.zero, number) if name == "lowest" else number
        return op("if", self.build.truth(found), number, self.zero)

    def candidate(self, read: Iterable[str]) -> Node:
        """Whether the opponent counts: only if it stands, unless the names `read` ask its fate."""
        with self.of(1):
            if any(name.startswith(ITS + FATE) for name in self.combat.behind(read)):
                return self.build.op("!=", self.fate(), self.build.constant(EMPTY))
            return self.stands()

    def key(self, counts: Node, scores: Sequence[Node]) -> Node:
        """One number that ranks by each score in turn. It is above 0 just where `counts` holds."""
        op, constant, key = self.build.op, self.build.constant, self.zero
        for score in map(self.build.settled, scores):
            key = op("*", key, constant(score.high - score.low + 1))
            key = op("+", key, op("-", score, constant(score.low)))
        return op("if", counts, op("+", key, self.one), self.zero)

    def scores(self, way: Preference) -> tuple[Node, Node]:
        """Whether a way of choosing allows the opponent, and how well it likes it."""
        allowed = self.build.settled(self.holds(way.where)) if way.where else self.one
        with self.only_if(allowed):
            if way.least:
                return allowed, self.build.op("-", self.zero, self.whole(way.least))
            return allowed, self.whole(way.most) if way.most else self.zero

    def over_a_side(
        self, op: str, side: str, value: Callable[["SideNames"], Node], read: Iterable[str] = ()
    ) -> Node:
        """The "total" or the "highest" of a value, over the allies or the foes."""
        if not (found := self._survey(side, value, self.one, self._passing(read))):
            return self.zero
        survey, inputs, candidates = found
        args = self._if_anybody(self.one, candidates), *inputs
        times = len(survey.members) if op == "total" else 1
        low, high = min(survey.value.low, 0) * times, max(survey.value.high, 0) * times
        site = self.build.unused(self.build.site())
        return self.build.new(Node(op, args, low, high, role=self.role, survey=survey, site=site))

    def pick(
        self,
        side: str,
        key: Callable[["SideNames"], Node],
        wanted: Sequence[Node],
        passing: Mapping[str, Node] = {},
        read: Iterable[str] = (),
    ) -> Picked | None:
        """A different fighter with the highest `key` for each of `wanted`, where that holds.

        None if nobody can ever fit.
        """
        if not (found := self._survey(side, key, wanted[0], {**self._passing(read), **passing})):
            return None
        (survey, inputs, candidates), picks = found, list[Node]()
        for each in wanted[: len(survey.members)]:
            args = self._if_anybody(each, candidates), *inputs, *picks
            site, last = self.build.unused(self.build.site()), survey.members[-1]
            node = Node("pick", args, NOBODY, last, role=self.role, survey=survey, site=site)
            picks.append(self.build.new(node))
        return Picked(picks, candidates)

    def _if_anybody(self, wanted: Node, candidates: Flags) -> Node:
        """Where to make a survey. Many line-ups of a batch may have nobody whom it could find."""
        has_one, build = np.asarray(candidates.any(axis=0)), self.build
        if not has_one.all():
            line_up = build.given("line-up", 0, len(has_one) - 1)
            wanted = build.op(
                "and", wanted, build.truth(build.lookup(has_one.astype(int), line_up))
            )
        return build.runnable(wanted)

    def _passing(self, read: Iterable[str]) -> dict[str, Node]:
        """What a formula that reads these names takes from here: the steps' own, and the foe's."""
        foes = {
            name: self.build.settled(self.named(name))
            for name in sorted(read)
            if name.startswith(FOE)
        }
        return self.locals | foes

    def _survey(
        self,
        side: str,
        value: Callable[["SideNames"], Node],
        wanted: Node,
        passing: Mapping[str, Node],
    ) -> tuple[Survey, tuple[Node, ...], Flags] | None:
        """The survey, the nodes that it reads from here, and who can have a value in it."""
        line_ups, actors = self.setup.line_ups, self.able(self.role, wanted)
        if not actors.any():
            return None
        members = line_ups.members(self.context.sides[self.role] ^ (side == "foes"))
        others = line_ups.among(members) & actors.any(axis=0)
        rank = self.cast.rank if self.role == ACTOR else 0
        inner = self.inner(Cast(actors, others, self.cast.phase, rank), passing)
        node = inner.build.runnable(value(inner))
        candidates = inner.able(1, inner.build.truth(node))
        if not candidates.any():
            return None
        _, inputs = inner.finish([Instruction("result", node)])
        args = tuple(map(self.build.runnable, inputs.values()))
        return Survey(places(candidates), node, tuple(inputs)), args, candidates


def read_by(way: Preference) -> set[str]:
    return {
        name for _, formula in formulas([way.where, way.least, way.most]) for name in formula.names
    }
