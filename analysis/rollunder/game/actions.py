"""What a roster's characters can be asked to test: actions, statistics and skills."""

from dataclasses import replace

from rollunder.errors import RollunderError, unknown
from rollunder.game.rolls.attempt import Attempt
from rollunder.game.rolls.tables import situations_for
from rollunder.game.roster.characters import Roster
from rollunder.game.rules.schema import Action
from rollunder.words import plain


def unopposed_action(roster: Roster, name: str) -> Action:
    """As `action_named`, where there is nobody to oppose it."""
    if (action := action_named(roster, name)).against:
        raise RollunderError(f"The action {name} is opposed, and there is no opponent here.")
    return action


def action_named(roster: Roster, name: str) -> Action:
    """An action, or the plain test of a statistic, skill or derived value, however it is spelt."""
    rules = roster.rules
    known = {alias: Action(tests=key) for alias, key in rules.character_names.items()}
    known |= {own.name: known[key] for key, own in rules.settings.statistics.items() if own.name}
    known |= {skill: Action(tests=skill) for skill in roster.skills} | rules.settings.actions
    action = known.get(name) or {plain(label): known[label] for label in known}.get(plain(name))
    if action is None:
        has_skills = rules.settings.characters.other_columns == "skills"
        how = " For a new skill, add a column of that name to the roster." if has_skills else ""
        raise RollunderError(unknown("statistic, skill or action", name, known) + how)
    key = rules.character_names.get(action.tests, action.tests)
    if key in rules.settings.statistics and not rules.settings.test.tests_statistics:
        raise RollunderError(f"{rules.title} does not test statistics, such as {name}.")
    return action.model_copy(update={"tests": key})


def action_labels(roster: Roster, name: str) -> list[str]:
    """How the rule file spells the action `name`. Empty for a statistic or skill."""
    return [label for label in roster.rules.settings.actions if plain(label) == plain(name)]


def attempt_at(roster: Roster, action: Action, attempt: Attempt) -> Attempt:
    """`attempt` as it applies to one action: with the action's situations, and those that fit it.

    A situation for one statistic, such as a load on Initiative, leaves other actions alone.
    """
    known = roster.rules.settings.situations
    certain = any(known[name].no_roll for name in action.situations)
    fitting = [
        name
        for name in situations_for(roster.rules, attempt.situations, [action.tests])
        if not (certain and known[name].no_roll)
    ]
    tested_as = "skill" if action.tests in roster.skills else roster.rules.tested_as(action.tests)
    return replace(attempt, situations=(*action.situations, *fitting), tested_as=tested_as)
