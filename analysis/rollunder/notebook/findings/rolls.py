"""Findings about tests, opposed tests and initiative."""

from collections.abc import Iterator

import numpy as np

from rollunder import parsing
from rollunder.commands.initiative import initiative
from rollunder.commands.opposed import opposed
from rollunder.commands.test import test
from rollunder.game.initiative.procedure import Procedure
from rollunder.game.rolls import odds
from rollunder.game.rolls.opposed import keys_for_contest
from rollunder.game.rolls.tables import keys_for_target, outcome_names, targets_for
from rollunder.game.roster.characters import Roster
from rollunder.game.rules.rules import Rules
from rollunder.search.rule_checker import check_rules
from rollunder.studies.claims import Finding, stated
from rollunder.studies.selection import Selection
from rollunder.words import listed, percent

_NOISE = 1e-12
# The weights of the rule checker's flaws. Every game has values that buy nothing.
_FLAWS = {"worse": 75, "never": 62, "jump": 50, "bias": 35}
_MANY_UNDECIDED = 0.2


def tests(selection: Selection, values: parsing.Values | None = None) -> Iterator[Finding]:
    """What a point buys in a plain test, where it stops, the worst situation, and any flaws."""
    rules, shown = selection.rules, np.sort(parsing.values(values or selection.values))
    keys = keys_for_target(rules)

    def ordinary_chance(*situations: str) -> float:
        targets = targets_for(rules, selection.ordinary, 0, situations)
        return float(odds.pass_chances(rules, targets)[0])

    # Every value between those shown too, so that a stretch ends where it really does.
    covered = np.arange(shown[0], shown[-1] + 1)
    passes = odds.pass_chances(rules, targets_for(rules, covered))
    usual = ordinary_chance()
    rises = np.diff(odds.pass_chances(rules, targets_for(rules, np.array(selection.values))))
    step = np.median(rises[rises > 0]) if (rises > 0).any() else 0
    text = (
        f"An ordinary character ({selection.ordinary}) passes {percent(usual, 0)} of tests, and a "
        f"point of a {rules.settings.test.typed} usually adds {percent(step, 0)}."
    )
    yield stated(text, rules, [*keys, "characters.ordinary"], "outcomes")
    if len(outcome_names(rules)) > 2:
        outcomes = test(range(shown[0], shown[-1] + 1), rules=rules)
        text = f"{outcomes.chart('extremes').title}."
        yield stated(text, rules, [*keys, "test.outcomes"], "best-and-worst")
    ceiling = int(covered[passes >= passes[-1] - _NOISE].min())
    # A flat stretch is a ceiling only if no value does better, shown or not.
    best = odds.pass_chances(rules, targets_for(rules, np.array([*selection.values, *shown]))).max()
    if capped := ceiling < covered[-1] and passes[-1] >= best - _NOISE:
        text = _past_the_ceiling(ceiling, int(covered[-1]), rules)
        yield stated(text, rules, [*keys, *keys_for_contest(rules)], "outcomes")
    costs = {
        name: round(usual - ordinary_chance(name), 12)
        for name, situation in rules.settings.situations.items()
        if not (situation.no_roll or situation.statistics)
    }
    if (most := max(costs.values(), default=0)) > 0:
        worst = [name for name, cost in costs.items() if cost == most]
        text = (
            f"Of the situations that can apply to any test, {listed(worst)} "
            f"{'costs' if len(worst) == 1 else 'cost'} an ordinary character the most: the chance "
            f"to pass falls from {percent(usual, 0)} to {percent(usual - most, 0)}."
        )
        yield stated(text, rules, [*keys, *(f"situations.{name}" for name in costs)], "situations")
    for flaw in check_rules(rules):
        if flaw.used != ("opposed",) and not (flaw.kind == "dead" and capped):
            yield stated(flaw.text, rules, flaw.used, "outcomes", _FLAWS.get(flaw.kind, 0))


def _past_the_ceiling(ceiling: int, top: int, rules: Rules) -> str:
    """Whether values from `ceiling` to `top`, which pass equally often, differ when opposed."""
    wins, losses = opposed(top, ceiling, rules=rules).table.p[:2]
    equal = opposed(ceiling, ceiling, rules=rules).table.p
    start = f"Points above {ceiling} buy nothing in a plain test"
    if wins - losses <= equal[0] - equal[1] + _NOISE:
        return f"{start}, and nothing in an opposed one."
    return (
        f"{start}, but still count in an opposed one: {top} beats {ceiling} in {percent(wins)} "
        f"of contests and loses {percent(losses)}."
    )


def contests(
    selection: Selection, steps: parsing.Values | None = None, ordinary: int | None = None
) -> Iterator[Finding]:
    """What a lead buys in an opposed test, how many have no winner, and any flaws."""
    rules = selection.rules
    usual = selection.ordinary if ordinary is None else parsing.whole(ordinary, "ordinary value")
    gaps = np.diff(sorted(parsing.values(steps or selection.steps)))
    lead = int(gaps.min()) if len(gaps) else selection.steps.step
    keys = [*keys_for_target(rules), *keys_for_contest(rules)]
    wins, losses = opposed(usual + lead, usual, rules=rules).table.p[:2]
    text = (
        f"A lead of {lead} ({usual + lead} against {usual}) wins {percent(wins)} of opposed tests "
        f"and loses {percent(losses)}."
    )
    yield stated(text, rules, keys, "opposed")
    share = opposed(usual, usual, rules=rules).table.p[2:].sum()
    text = f"At {usual} against {usual}, {percent(share)} of opposed tests end with no winner."
    yield stated(text, rules, keys, "opposed", 32 if share > _MANY_UNDECIDED else 0)
    for flaw in check_rules(rules):
        if flaw.used == ("opposed",):
            yield stated(flaw.text, rules, flaw.used, "opposed", _FLAWS.get(flaw.kind, 0))


def order(
    selection: Selection, line_up: Roster | dict[str, int] | None = None, longest_lead: int = 10
) -> Iterator[Finding]:
    """What a lead in Initiative buys under each variant, and how often fighters act together."""
    rules, usual = selection.rules, selection.usual_initiative
    line_up = line_up or selection.line_up
    leads = sorted({min(lead, max(longest_lead, 1)) for lead in (1, 3, 5, longest_lead)} - {0})

    def first(lead: int, variant: str | None) -> tuple[float, float]:
        """The leader's chances to act first alone, and together with the other."""
        table = initiative({"A": usual + lead, "B": usual}, rules=rules, variant=variant).table
        own = table[(table.name == "A") & (table.position == 1)]
        return float(own.p[~own.shared].sum()), float(own.p[own.shared].sum())

    for variant in [None, *rules.settings.initiative.variants]:
        keys = Procedure(rules, variant).keys
        under = f"Under the {variant} variant" if variant else "Under the default order"
        chances = {lead: first(lead, variant)[0] for lead in leads}
        if chances[1] > 1 - _NOISE:
            example = f"{usual + 1} always acts before {usual}"
            text = f"{under}, one point of Initiative decides everything: {example}."
            used = [key for key in keys if not key.endswith("ties")]
            yield stated(text, rules, used, "initiative-leads", 0 if variant else 30)
        else:
            told = listed(
                f"{percent(chances[lead], 0)} with a lead of {lead}" for lead in leads[1:]
            )
            text = f"{under}, a lead of 1 in Initiative acts first {percent(chances[1], 0)}"
            text += f" of the time. That becomes {told}." if told else " of the time."
            yield stated(text, rules, keys, "initiative-leads")
    if together := first(0, None)[1]:
        table = initiative(line_up, rules=rules, by="order", top=10_000).table
        crowd = table.p[table.order.str.contains(" = ", regex=False)].sum()
        text = f"Two equals act together in {percent(together, 0)} of rounds."
        if len(line_up) == 2:
            text += f" The two in this line-up do so in {percent(crowd, 0)}."
        elif len(line_up) > 2:
            text += f" At least two of the {len(line_up)} in this line-up do so in "
            text += f"{percent(crowd, 0)}."
        names = line_up.names if isinstance(line_up, Roster) else []
        scope = selection.coverage(names, "The line-up is")
        yield stated(text, rules, Procedure(rules).keys, "orders").within(scope)
