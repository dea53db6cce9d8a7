"""Compiles each moment of a fight: the rule file's steps, and the engine's own work around them."""

from rollunder import limits
from rollunder.game.combat.compile import attacks
from rollunder.game.combat.compile.keys import CompileOptions
from rollunder.game.combat.compile.sides import SideNames
from rollunder.game.combat.compile.steps import AroundAttacks, StepCompiler
from rollunder.game.combat.model import MEASURE
from rollunder.game.combat.program.instructions import Program
from rollunder.game.combat.program.nodes import ACTOR
from rollunder.game.rules.names import formulas


def compile_moment(moment: str, names: SideNames, options: CompileOptions) -> Program:
    """The program of one moment, for the fighters that `names` reads.

    `moment` is one of a rule file's, or "afresh", "turns_while", "measures" or "accident".
    """
    steps = StepCompiler(names, options, AroundAttacks(attacks.attack, attacks.strike))
    if moment in _OWN_WORK:
        _OWN_WORK[moment](steps)
    else:
        steps.run(moment)
    return names.finish(steps.writer.program)[0]


def _turns_while(steps: StepCompiler) -> None:
    """Stops the trials in which the fighter gets no more turns in this round."""
    if condition := steps.combat.turns_while:
        steps.writer.emit("stop", steps.build.negated(steps.names.holds(condition)))


def _turn(steps: StepCompiler) -> None:
    """Flight, fresh states, `turn` steps, actions and reloading. Its result is the attacks."""
    names, writer, build = steps.names, steps.writer, steps.build
    is_a_charge = names.cast.phase == "charge"

    def stop_if_out() -> None:
        writer.emit("stop", writer.fallen())
        writer.maybe_out.discard(ACTOR)

    if not _rules_say_when_to_flee(names):
        steps.out("flees_at", {"fled": names.hurt_enough_to_flee()})
        steps.out("retreat", {"fled": names.retreats()})
        stop_if_out()
    for name, state in steps.combat.state.items():
        if state.resets == "each turn":
            _start_again(steps, name)
    steps.run("turn")
    stop_if_out()
    if not is_a_charge:
        if steps.combat.actions:
            writer.emit("stop", names.stopped("actions"))
            steps.run("actions")
        attacks.reload(steps)
    able = build.op("and", build.negated(names.stopped("attacks")), build.sheet(names.cells.armed))
    count = writer.kept(build.op("*", able, names.one if is_a_charge else names.named("attacks")))
    writer.tell(build.negated(count), "idle", "")
    writer.emit("result", count)


def _start_again(steps: StepCompiler, name: str) -> None:
    for _ in steps.names.each_location(name):
        steps.writer.set_state(name, steps.names.whole(steps.combat.state[name].starts))


def _afresh(steps: StepCompiler) -> None:
    """As a round begins, correct the starts that the engine took from the sheets as printed."""
    names, build = steps.names, steps.build
    first_round = build.op("==", build.given("round", 1, limits.ROUNDS), names.one)
    for name, state in steps.combat.state.items():
        if state.lasts and not state.resets:
            continue  # an adventure hands it over
        starts = [names.whole(state.starts) for _ in names.each_location(name)]
        if not all(start.static for start in starts):
            with steps.writer.where(names.one if state.resets == "each round" else first_round):
                _start_again(steps, name)


def _rules_say_when_to_flee(names: SideNames) -> bool:
    """Whether a step of the turn takes the fighter out as fled, by the built-in name `fleeing`."""
    steps = [*names.combat.turn.values(), *names.combat.actions.values()]
    flights = [step for step in steps if "fled" in step.out]
    read = names.combat.behind(name for _, formula in formulas(flights) for name in formula.names)
    return "fleeing" in read - names.rules.own_names


def _attack(steps: StepCompiler) -> None:
    most = max(steps.names.named("attacks").high, 1)
    steps.names.locals["nth_attack"] = steps.build.given("nth_attack", 1, most)
    attacks.with_the_best_usable(steps)


def _after(steps: StepCompiler) -> None:
    steps.writer.maybe_out.add(ACTOR)
    steps.run("after")


def _measures(steps: StepCompiler) -> None:
    names = steps.names
    for name, formula in steps.combat.measures.items():
        (least, most), what = names.bounds[MEASURE + name], f"The measure {name}"
        with names.inside(formula):
            value = names.at_least(names.at_most(names.whole(formula), most, what), least, what)
        steps.writer.set_state(MEASURE + name, value)


def _accident(steps: StepCompiler) -> None:
    """A wound from outside any fight. Whoever runs this supplies its "amount" and "location".

    As in a new fight, the states that do not last start afresh.
    """
    names, facts = steps.names, {}
    for name, state in steps.combat.state.items():
        if not state.lasts and name in names.bounds:
            _start_again(steps, name)
    if names.places:
        facts["location"] = names.location = steps.build.given("location", 0, len(names.places) - 1)
    steps.hurt("", "", steps.build.given("amount", 1, 2 * limits.VALUE), facts)


_OWN_WORK = {
    "afresh": _afresh,
    "turns_while": _turns_while,
    "turn": _turn,
    "attack": _attack,
    "after": _after,
    "measures": _measures,
    "accident": _accident,
}
