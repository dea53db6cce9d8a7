"""Compiles each moment of a fight: the rule file's steps, and the engine's own work around them."""

from rollunder import limits
from rollunder.game.combat.compile.fusion import fused
from rollunder.game.combat.compile.names import FightNames
from rollunder.game.combat.compile.steps import CompileOptions, StepCompiler
from rollunder.game.combat.model import PENDING_FATE, PENDING_WOUND
from rollunder.game.combat.program.instructions import Program, finished
from rollunder.game.combat.program.nodes import ACTOR, OPPONENT, Node
from rollunder.game.rules.combat_schema import FOE


def compile_moment(moment: str, names: FightNames, options: CompileOptions) -> Program:
    """The program of one moment, for the fighters that `names` reads.

    `moment` is one of a rule file's, or "turns_while", "settle" or "accident".
    """
    steps = StepCompiler(names, options, moment)
    if moment in _OWN_WORK:
        _OWN_WORK[moment](steps)
    else:
        steps.run(moment)
    return finished(fused(steps.writer.program, names.build))


def _turns_while(steps: StepCompiler) -> None:
    """Stops the trials in which the fighter gets no more turns in this round."""
    if condition := steps.combat.turns_while:
        steps.writer.emit("stop", steps.build.negated(steps.names.holds(condition)))


def _turn(steps: StepCompiler) -> None:
    """Flight, fresh states and the `turn` steps. Its result is the number of attacks."""
    names, writer, build = steps.names, steps.writer, steps.build

    def stop_if_out() -> None:
        writer.emit("stop", writer.fallen())
        writer.maybe_out.discard(ACTOR)

    steps.out("flees_at", {"fled": _is_hurt_enough_to_flee(names)})
    stop_if_out()
    for name, state in steps.combat.state.items():
        if state.resets == "each turn":
            for place in range(len(names.places)) if state.per else [0]:
                with names.at(build.constant(place)):
                    writer.set_state(name, names.whole(state.starts))
    steps.run("turn")
    stop_if_out()
    able = names.sheet(steps.options.can_attack)
    count = names.one if steps.options.one_attack else names.named("attacks")
    count = writer.kept(build.op("*", able, count))
    writer.tell(build.negated(count), "idle", "")
    writer.emit("result", count)


def _is_hurt_enough_to_flee(names: FightNames) -> Node:
    """Whether health, at any location, is down to the roster's `flees_at` percent."""
    op, constant = names.build.op, names.build.constant
    percent = names.sheet(lambda stance: stance.fighter.number("flees_at"))
    if percent.high <= 0:
        return names.zero
    low = names.zero
    for place in range(len(names.places)) if names.combat.health_by_location else [0]:
        with names.at(constant(place)):
            left = op("*", names.named("health"), constant(100))
            low = op("or", low, op("<=", left, op("*", names.named("full_health"), percent)))
    return op("and", low, op("<", names.zero, percent))


def _attack(steps: StepCompiler) -> None:
    most = max(steps.names.named("attacks").high, 1)
    steps.names.locals["nth_attack"] = steps.build.given("nth_attack", 1, most)
    steps.run("attack")


def _settle(steps: StepCompiler) -> None:
    """After attacks that were made together: each fighter's pending fate, and then its wound."""
    names, writer, build = steps.names, steps.writer, steps.build
    attack = steps.combat.attack.values()
    taken_out = {OPPONENT if fate.startswith(FOE) else ACTOR for s in attack for fate in s.out}
    hurt = {OPPONENT if whom == "foe" else ACTOR for step in attack for whom in step.hurt}
    for role in sorted(taken_out | hurt, reverse=True):
        # All that is pending is settled at once, also what the fighter got in its other role.
        with names.of(role):
            if taken_out:
                fate = writer.kept(names.state(PENDING_FATE))
                with writer.where(build.truth(fate)):
                    writer.set_state(PENDING_FATE, names.zero)
                    writer.take_out("together", names.one, fate)
            if hurt:
                wound = writer.kept(names.state(PENDING_WOUND))
                with writer.where(build.op("<", names.zero, wound)):
                    writer.set_state(PENDING_WOUND, names.zero)
                    names.locals["wound"] = wound
                    steps.run("wound")


def _accident(steps: StepCompiler) -> None:
    """A wound from outside any fight. Whoever runs this supplies its "amount" and "location"."""
    names, facts = steps.names, {}
    if names.places:
        facts["location"] = names.location = steps.build.given("location", 0, len(names.places) - 1)
    steps.hurt("", "", steps.build.given("amount", 1, 2 * limits.VALUE), facts)


_OWN_WORK = {
    "turns_while": _turns_while,
    "turn": _turn,
    "attack": _attack,
    "settle": _settle,
    "accident": _accident,
}
