"""What an adventure's author is told: our assumptions, and the keys that can have no effect."""

from collections.abc import Iterator, Sequence

from rollunder.errors import notice
from rollunder.game.adventure.model import FAILED, AdventurePlan, Rest, Stage
from rollunder.game.adventure.schema import AdventureStep
from rollunder.game.adventure.values import HEALTH, Values
from rollunder.game.combat.model import USES
from rollunder.words import listed, spaced

_FLOOR = "No change takes a value below 0."
_DAILY = "The rules give no recovery for health, so a day of rest restores 1."
_USES = "The rules give no recovery for uses, so any rest brings back all that were spent."
_STANDS = (
    "One who is down stands again once its health is above 0, and healing starts from 0. "
    "The dying are not healed."
)
_FOLLOWS = "Health rises as much as its full value does, and falls only so as not to be above it."
_LOCATED = (
    "Outside a fight, a wound lands on a random location, healing goes to the worst hurt, and "
    "rest heals each."
)


def assumptions(plan: AdventurePlan, values: Values, can_be_hurt: bool) -> Iterator[str]:
    """What we chose where the rules are silent, if it bears on this adventure."""
    stages, sheets = plan.stages, plan.sheets
    changes = [each for stage in stages for each in stage.amounts()]
    lowered = {change.key for change, amount in changes if amount.low < 0}
    if lowered - ({HEALTH} if values.fights else set()):
        yield _FLOOR
    if HEALTH in sheets.moving_starts:
        yield _FOLLOWS
    if not can_be_hurt:
        return
    rests, combat = any(isinstance(s.event, Rest) for s in stages), sheets.rules.combat
    if len(stages) > 1 or stages[0].repeat > 1 or HEALTH in lowered:
        yield _STANDS
    if rests and HEALTH not in values.recovery:
        yield _DAILY
    uses_last = any(name.startswith(USES) for name in sheets.carried)
    if rests and uses_last and "uses" not in values.recovery:
        yield _USES
    if combat.health_by_location and (rests or any(each.key == HEALTH for each, _ in changes)):
        yield _LOCATED
    states = {spaced(name): state for name, state in combat.state.items() if not state.resets}
    if lasting := listed(name for name in states if states[name].lasts):
        yield f"These last until a rest ends at full health: {lasting}."
    if passing := listed(name for name in states if not states[name].lasts):
        yield f"These last only for one fight: {passing}."


def notice_idle(steps: Sequence[AdventureStep], stages: Sequence[Stage], values: Values) -> None:
    """Give a notice where `required`, `if_failed` or a loss that is read can have no effect."""
    for number, (step, stage) in enumerate(zip(steps, stages, strict=True)):
        if_failed = any((number, FAILED) in later.only_if for later in stages)
        if step.fight is None and step.needs is None and (step.required or if_failed):
            notice(f"{stage.place} always passes. A test with `needs` can fail.")
        elif stage.required and if_failed:
            notice(f"{stage.place} ends the adventure if it fails. Give required = false.")
        for key in sorted(values.lost_in(step.text)):
            if not any(key in earlier.touches for earlier in stages[:number]):
                notice(f"{stage.place} reads the loss of {key}, which no earlier step changes.")
