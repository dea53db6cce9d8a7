"""Compiles a rule file's steps in order: whether each runs, for whom, and what it leads to."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from rollunder.game.combat.compile.cast import Cast, places
from rollunder.game.combat.compile.keys import CompileOptions, StepKeys
from rollunder.game.combat.compile.sides import Picked, SideNames, read_by
from rollunder.game.combat.compile.tests import without_a_roll
from rollunder.game.combat.model import (
    LAST_ENGAGED,
    PENDING_ENGAGED,
    PENDING_FATE,
    PENDING_WOUND,
    USES,
)
from rollunder.game.combat.program.instructions import Routine
from rollunder.game.combat.program.nodes import ACTOR, NOBODY, OPPONENT, Node
from rollunder.game.rules.combat_schema import FOE, ROUTINE, Pick, Step
from rollunder.game.rules.names import ROLLED
from rollunder.game.rules.to_hit import rolls_to_hit

MOST_TIMES = MOST_USES = 100
_REMEMBERED = " remembered"  # no name of a rule file has a space


class AroundAttacks(NamedTuple):
    """Two functions of `attacks.py`, which itself writes steps and so cannot be imported here."""

    attack: Callable[["StepCompiler", Picked | None], None]  # a whole one, on that target if any
    strike: Callable[["StepCompiler"], None]  # what making its roll to hit changes


class StepCompiler(StepKeys):
    def __init__(self, names: SideNames, options: CompileOptions, around: AroundAttacks) -> None:
        super().__init__(names, options)
        self.around = around

    def run(self, key: str, after: str = "") -> None:
        """Write the steps of a moment or a routine, or those `after` one of them.

        The wound steps are written again at each `hurt`, and a routine's at each `do`.
        """
        steps = [*self.combat.steps(key).items()]
        to_hit = rolls_to_hit(self.combat) if key == "attack" else []
        start = [name for name, _ in steps].index(after) + 1 if after else 0
        for name, step in steps[start:]:
            if name == next(iter(to_hit), "attack" if key == "attack" else None):
                self.around.strike(self)
            when = self._when(key, name, step)
            if when is None:
                self._skip(name, step)
            elif step.pick:
                with self.build.under(name):
                    if self._picking(key, name, step, when, name in to_hit):
                        return
            else:
                self._begin(key, name, step, when)
                self._repeated(name, step, when, name in to_hit)
                self._end(key, name, step, when)

    def _when(self, key: str, name: str, step: Step) -> Node | None:
        """Whether a step runs, but for its pick. None if nothing of it need even be read."""
        names = self.names
        # A step never runs inside its own `do`, and that is why every chain of them ends.
        if step.do and name in names.chain:
            return None
        when = self.writer.kept(names.holds(step.when)) if step.when else names.one
        if step.uses and when.high:
            with names.only_if(when):
                uses = names.at_most(names.whole(step.uses), MOST_USES, "A step's uses")
            left = self.build.op("<", names.state(f"{USES}{key}.{name}"), uses)
            when = self.writer.kept(self.build.op("and", when, left))
        # An ordinary step's test is read even so, since it shows what the character may need.
        of_a_talent = step.when and {n.removeprefix(FOE) for n in step.when.names} & {
            *names.rules.talents
        }
        is_ordinary = not (step.pick or step.do or of_a_talent or key == "actions")
        return when if when.high or is_ordinary else None

    def _skip(self, name: str, step: Step) -> None:
        names = self.names
        if step.shares_its_names:
            skipped = without_a_roll(names, passed=False)
            parts = ROLLED if step.test else ()
            names.locals |= {f"{name}_{part}": skipped.get(part, names.zero) for part in parts}
            names.locals |= dict.fromkeys(step.let, names.zero)

    def _begin(self, key: str, name: str, step: Step, when: Node) -> None:
        if key == "actions":
            self.writer.tell(when, "action", name)
        if step.uses:
            self.writer.add_to_state(f"{USES}{key}.{name}", when)

    def _end(self, key: str, name: str, step: Step, when: Node) -> None:
        """An action is the whole turn, and any other step can `stop`."""
        names, writer = self.names, self.writer
        if key == "actions":
            writer.emit("stop", when)
        elif step.stop and when.high:
            with names.only_if(when):
                stop = writer.kept(self.build.op("and", when, names.holds(step.stop)))
            writer.tell(stop, "stop", name, key.removeprefix(ROUTINE))
            writer.emit("stop", stop)

    def _repeated(self, name: str, step: Step, when: Node, to_hit: bool) -> None:
        names = self.names
        if step.times is None or not when.high:
            self._step(name, step, when, to_hit)
            return
        with names.only_if(when):
            times = names.within(names.whole(step.times), 0, MOST_TIMES, "A step's times")
        with self.writer.repeat(self.build.op("*", when, times)):
            self._step(name, step, names.one, to_hit)
            if step.until:
                self.writer.emit("stop", names.holds(step.until))

    def _step(self, name: str, step: Step, when: Node, to_hit: bool) -> None:
        names, writer = self.names, self.writer
        # Later steps can read these, so every trial gets them, with 0 where the step is skipped.
        with names.only_if(when):
            if step.test:
                self._test(name, step, when, to_hit)
            for key, formula in step.let.items():
                self._let(name, key, formula, when)
            if step.locate and (when.high or names.location is None):
                self._locate(step.locate, when)
        if not when.high:
            return
        # What the step changes is worked out only in the trials where it runs.
        with writer.where(when):
            self._set(name, step)
            blows = self._blows(name, step)
            self._fates(name, step.out, self.out)
            self._fates(name, step.becomes, self._become)
            if step.do:
                self._do(name, step)
        only_hurts = not (step.set or step.out or step.becomes or step.do)
        if len(blows) == 1 and only_hurts and self.options.watch == "nothing":
            self._mark_blow(when, blows[0])

    # Steps that lead to others.

    def routine(
        self, cast: Cast, write: Callable[["StepCompiler"], None], passing: Mapping[str, Node]
    ) -> tuple[Routine, dict[str, Node]]:
        """What `write` writes for other fighters or stances, and the inputs that it needs."""
        inner = StepCompiler(self.names.inner(cast, passing), self.options, self.around)
        inner.writer.maybe_out |= {ACTOR, OPPONENT}
        write(inner)
        program, inputs = inner.names.finish(inner.writer.program)
        others = () if cast.others is None else places(cast.others)
        if not any(inner._pending.values()):
            return Routine(program, others), inputs
        landing = self.names.inner(cast, {})
        landing.location = None
        settling = StepCompiler(landing, self.options._replace(deferring=False), self.around)
        settling.writer.maybe_out |= {ACTOR, OPPONENT}
        settling._settle(inner._pending)
        return Routine(program, others, landing.finish(settling.writer.program)[0]), inputs

    def _settle(self, pending: Mapping[str, set[int]]) -> None:
        """After attacks that were made together: each one's pending fate, and then its wound."""
        names, writer, build = self.names, self.writer, self.build
        for role in sorted(set[int]().union(*pending.values()), reverse=True):
            # All that is pending is settled at once, also what the fighter got in another role.
            with names.of(role), build.under("settle", role):
                if role in pending[PENDING_ENGAGED]:
                    writer.set_state(LAST_ENGAGED, names.state(PENDING_ENGAGED))
                if self.combat.takes_out_in_attacks:
                    fate = writer.kept(names.state(PENDING_FATE))
                    with writer.where(build.truth(fate)):
                        writer.set_state(PENDING_FATE, names.zero)
                        writer.take_out("together", names.one, fate)
                wound = writer.kept(names.state(PENDING_WOUND))
                with writer.where(build.op("<", names.zero, wound)):
                    writer.set_state(PENDING_WOUND, names.zero)
                    names.locals["wound"] = wound
                    self.run("wound")

    def _picking(self, key: str, name: str, step: Step, when: Node, to_hit: bool) -> bool:
        """Write a step that picks. Returns whether that has written the later steps too."""
        assert step.pick is not None
        names, writer, op = self.names, self.writer, self.build.op
        if not (picked := self._picked(step.pick, when)):
            return False
        fighters = [*map(writer.kept, picked.fighters)]
        found = [op("<", self.build.constant(NOBODY), fighter) for fighter in fighters]
        self._begin(key, name, step, found[0])

        def rest(inner: StepCompiler) -> None:
            inner.writer.tell(inner.names.one, "redirect" if step.redirect else "pick", name)
            inner._repeated(name, step, inner.names.one, to_hit)

        own = names.cast if names.role == ACTOR else names.cast._replace(rank=0, opposed=False)
        cast = own._replace(actors=names.able(names.role, when), others=picked.candidates)
        cast = cast._replace(actors=cast.actors & picked.candidates.any(axis=0))
        routine, inputs = self.routine(cast, rest, names.locals)
        for fighter, is_found in zip(fighters, found, strict=True):
            writer.call(is_found, routine, {"other": fighter, **inputs}, "pick")
        self._end(key, name, step, found[0])
        if not step.redirect:
            return False
        # The tables so far are for the old foe, so the later steps are a routine of their own.
        cast = own._replace(
            actors=names.able(ACTOR), others=names.able(OPPONENT) | picked.candidates
        )
        routine, inputs = self.routine(cast, lambda inner: inner.run(key, name), names.locals)
        writer.call(found[0], routine, {"other": fighters[0], **inputs})
        writer.call(self.build.negated(found[0]), routine, {"other": names.who(OPPONENT), **inputs})
        return True

    def _picked(self, pick: Pick, when: Node) -> Picked | None:
        names, op, constant = self.names, self.build.op, self.build.constant
        side, passing, read = pick.among, {}, read_by(pick)
        with names.only_if(when):
            count = self.writer.kept(names.whole(pick.count)) if pick.count else names.one
            if state := self.combat.state.get(side):
                passing[_REMEMBERED] = self.writer.kept(names.state(side))
                when = op("and", when, self.build.truth(passing[_REMEMBERED]))
                side = "foes" if state.remembers == "foe" else "allies"

        def key(inner: SideNames) -> Node:
            counts = inner.candidate(read)
            if passing:
                number = inner.build.op("+", inner.who(OPPONENT), inner.one)
                counts = inner.build.op(
                    "and", counts, inner.build.op("==", number, inner.locals[_REMEMBERED])
                )
            with inner.only_if(counts):
                allowed, score = inner.scores(pick)
            return inner.key(inner.build.op("and", counts, allowed), [score])

        most = min(count.high, max(names.context.sizes))
        wanted = [op("and", when, op("<", constant(n), count)) for n in range(most)]
        return names.pick(side, key, wanted, passing, read) if wanted else None

    def _do(self, name: str, step: Step) -> None:
        """A routine is written here as wound steps are. An attack calls programs of its own."""
        names, writer = self.names, self.writer
        with self._leading(name), names.of(self._role(step.swap)):
            writer.tell(names.one, "do", name, step.do)
            if step.do != "attack":
                with writer.where(names.one):
                    self.run(ROUTINE + step.do)
                return
            able, target = self.build.negated(writer.fallen()), None
            if step.pick or step.swap:
                with names.of(other := 1 - names.role):
                    able = self.build.op("and", able, self.build.negated(writer.fallen()))
                target = Picked([names.who(other)], names.able(other))
            with writer.where(able):
                self.around.attack(self, target)

    @contextmanager
    def _leading(self, name: str) -> Iterator[None]:
        outer, self.names.chain = self.names.chain, (*self.names.chain, name)
        self.names.count_inner()
        with self.build.under(name):
            yield
        self.names.chain = outer
