"""Compiles what is around an attack's steps: which weapon, on whom, its shots, and reloading."""

from collections.abc import Mapping

from rollunder.game.combat.compile.cast import Cast
from rollunder.game.combat.compile.sides import Picked, SideNames, read_by
from rollunder.game.combat.compile.steps import StepCompiler
from rollunder.game.combat.fighter import Stance
from rollunder.game.combat.model import PENDING_WOUND, SHOTS_FIRED, TURNS_RELOADING
from rollunder.game.combat.program.nodes import ACTOR, NOBODY, OPPONENT, Node
from rollunder.game.rules.combat_schema import WAYS_OF_TARGETING

_TARGET = " target"  # the name under which a given target is passed on


def attack(steps: StepCompiler, target: Picked | None) -> None:
    """One more attack, by the fighter whose names are being read, on `target` or its own pick."""
    names = steps.names
    phase = "melee" if names.cast.phase == "start" else names.cast.phase
    cast = Cast(names.able(names.role), phase=phase)
    _by_a_later_slot(steps, cast, target, {})


def with_the_best_usable(steps: StepCompiler, target: Picked | None = None) -> None:
    """Attack with the slot in hand where it can be used, and elsewhere try the next."""
    names, writer, build = steps.names, steps.writer, steps.build
    cast = names.cast
    passing = {name: node for name, node in names.locals.items() if name == "nth_attack"}
    usable = writer.kept(_is_usable(steps, must_reach=target is None))
    if usable.high:
        with writer.where(usable), build.under(cast.rank):
            _on_its_target(steps, target or _target(steps), passing)
    if usable.low:
        return
    with writer.where(build.negated(usable)):
        if cast.rank + 1 < names.setup.line_ups.ranks(cast):
            later = cast._replace(actors=names.able(ACTOR), rank=cast.rank + 1)
            _by_a_later_slot(steps, later, target, passing)
        else:
            writer.tell(names.one, "idle", "")


def _by_a_later_slot(
    steps: StepCompiler, cast: Cast, target: Picked | None, passing: Mapping[str, Node]
) -> None:
    def write(inner: StepCompiler) -> None:
        given = target and target._replace(fighters=[inner.names.locals[_TARGET]])
        with_the_best_usable(inner, given)

    if cast.actors.any():
        passing = {**passing, _TARGET: target.fighters[0]} if target else passing
        steps.names.location = None
        steps.writer.call(steps.names.one, *steps.routine(cast, write, passing))


def _on_its_target(steps: StepCompiler, target: Picked | None, passing: Mapping[str, Node]) -> None:
    names, writer = steps.names, steps.writer
    if target is None:
        return
    actors = names.able(ACTOR) & target.candidates.any(axis=0)
    if not actors.any():
        return

    def write(inner: StepCompiler) -> None:
        inner.writer.maybe_out.clear()
        inner.run("attack")

    fighter = target.fighters[0]
    if fighter.low == NOBODY:
        fighter = writer.kept(fighter)
    found = steps.build.op("<", steps.build.constant(NOBODY), fighter)
    cast = names.cast._replace(actors=actors, others=target.candidates, opposed=True)
    routine, inputs = steps.routine(cast, write, passing)
    writer.tell(found, "attack begins", "")
    writer.call(found, routine, {"other": fighter, **inputs})
    writer.tell(found, "attack ends", "")


def _is_usable(steps: StepCompiler, must_reach: bool) -> Node:
    names, build, op = steps.names, steps.build, steps.build.op
    usable = op("and", build.sheet(names.cells.armed), build.negated(names.stopped("attacks")))
    if steps.options.watch == "harm" and not names.chain:
        return usable
    melee, shooting = names.sheet(lambda stance: stance.is_melee), names.rules.settings.shooting

    # The back row makes no melee attack while any of its front row stands.
    behind = build.all([usable, melee, _in_the_back_row(names)])
    if behind.high and must_reach:

        def in_front(inner: SideNames) -> Node:
            with inner.of(OPPONENT):
                front = inner.build.negated(_in_the_back_row(inner))
                return inner.build.op("and", front, inner.stands())

        with names.only_if(behind):
            screened = op(
                "if", behind, names.over_a_side("highest", "allies", in_front), names.zero
            )
        usable = op("and", usable, build.negated(screened))

    shoots = op("and", usable, build.negated(melee))
    if shooting and shoots.high:
        with names.only_if(shoots):
            allowed = names.holds(shooting.if_engaged) if shooting.if_engaged else names.one
        hindered = op("or", _is_empty(names), op("and", _engaged(names), build.negated(allowed)))
        usable = op("and", usable, op("or", melee, build.negated(hindered)))
    return usable


def _target(steps: StepCompiler) -> Picked | None:
    """The actor's own way of targeting, among those whom its attack can reach."""
    names, line_ups = steps.names, steps.names.setup.line_ups
    side, combat = names.context.sides[ACTOR], steps.combat
    foes = line_ups.members(1 - side)
    # An attack of a turn is made only while a foe stands, so its pick always finds one.
    is_sure = not names.chain
    if is_sure and len(foes) == 1:
        return Picked([steps.build.constant(foes[0])], line_ups.among(foes))

    def way_of(stance: Stance) -> str:
        return stance.fighter.tactic("targets") or names.setup.circumstances.targeting[side]

    ways = [*dict.fromkeys(map(way_of, names.cells.roles[ACTOR].stances))]
    rows_matter = []

    def key(inner: SideNames) -> Node:
        op, preferred, score = inner.build.op, inner.zero, inner.zero
        with inner.of(OPPONENT):
            stands, behind = inner.stands(), _in_the_back_row(inner)
        for way in ways:
            its_way = inner.sheet(lambda stance: way_of(stance) == way)  # noqa: B023
            with inner.only_if(op("and", stands, its_way)):
                allowed, liking = _scores(inner, way)
            preferred, score = (
                op("if", its_way, allowed, preferred),
                op("if", its_way, liking, score),
            )
        # To prefer the front row is to reach the back row only once the front has fallen.
        unreached = op("and", inner.sheet(lambda stance: stance.is_melee), behind)
        rows_matter.append(unreached.high)
        return inner.key(stands, [inner.build.negated(unreached), preferred, score])

    read = {
        name for way in ways if way in combat.targeting for name in read_by(combat.targeting[way])
    }
    with steps.build.under("target"):
        picked = names.pick("foes", key, [names.one], read=read)
    if picked and is_sure:
        node = picked.fighters[0]
        node.low = foes[0]
        if not any(rows_matter) and [names.setup.quick_targeting[1 - side]] == ways:
            node.op, node.label = "target", "ab"[1 - side]
    return picked


def _scores(names: SideNames, way: str) -> tuple[Node, Node]:
    """As `SideNames.scores`, for any way of targeting."""
    if way in names.combat.targeting:
        return names.scores(names.combat.targeting[way])
    assert way in WAYS_OF_TARGETING
    op, worse = names.build.op, names.zero
    with names.of(OPPONENT):
        if way == "first":
            worse = names.who(OPPONENT)
        elif way == "weakest":
            # Blows that land together are all aimed before any of them counts.
            worse = names.state(PENDING_WOUND) if PENDING_WOUND in names.bounds else names.zero
            for _ in names.each_location("health"):
                worse = op("+", worse, names.state("health"))
    return names.one, op("-", names.zero, worse)


def strike(steps: StepCompiler) -> None:
    """As the roll to hit is made: a blow engages its target, and a shot is spent."""
    names, writer = steps.names, steps.writer
    with writer.where(names.sheet(lambda stance: stance.is_melee)), names.of(OPPONENT):
        steps.engage()
    for state, is_in_hand in _magazines(names).items():
        writer.add_to_state(state, is_in_hand)


def reload(steps: StepCompiler) -> None:
    """One whose first-ranked weapon is empty, and who is not engaged, spends its turn on that."""
    names, writer, build, op = steps.names, steps.writer, steps.build, steps.build.op
    if TURNS_RELOADING not in names.bounds:
        return
    needed = names.sheet(lambda stance: stance.of_shooting("reload"))
    conditions = [op("<", names.zero, needed), _is_empty(names), build.negated(_engaged(names))]
    # In a volley, the weapon in hand may not be the one that it ranks first.
    conditions.append(build.sheet(names.cells.holds_its_best))
    if not (reloading := writer.kept(build.all(conditions))).high:
        return
    with writer.where(reloading):
        spent = writer.kept(op("+", names.state(TURNS_RELOADING), names.one))
        done = op("<=", needed, spent)
        writer.tell(names.one, "reload", "", value=done)
        most = build.constant(names.bounds[TURNS_RELOADING][1])
        writer.set_state(TURNS_RELOADING, op("if", done, names.zero, op("min", spent, most)))
        for state, is_in_hand in _magazines(names).items():
            loaded = op("and", done, is_in_hand)
            writer.set_state(state, op("if", loaded, names.zero, names.state(state)))
    writer.emit("stop", reloading)


def _magazines(names: SideNames) -> dict[str, Node]:
    """Each state that counts a weapon's shots, and whether that weapon is in hand."""
    states = [name for name in names.bounds if name.startswith(SHOTS_FIRED)]
    in_hand = {
        state: names.sheet(lambda stance: stance.fighter.magazine(stance) == number)  # noqa: B023
        for number, state in enumerate(states)
    }
    return {state: node for state, node in in_hand.items() if node.high}


def _is_empty(names: SideNames) -> Node:
    op, empty = names.build.op, names.zero
    for state, is_in_hand in _magazines(names).items():
        shots = names.sheet(lambda stance: stance.of_shooting("shots"))
        empty = op("or", empty, op("and", is_in_hand, op("<=", shots, names.state(state))))
    return empty


# These two are the built-in names, even where a rule file has its own that are spelt alike.


def _engaged(names: SideNames) -> Node:
    return names.tactical("engaged") or names.zero


def _in_the_back_row(names: SideNames) -> Node:
    return names.tactical("back_row") or names.zero
