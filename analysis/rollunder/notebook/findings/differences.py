"""Findings about what sets one rule set apart from another."""

from collections.abc import Callable, Iterator, Mapping

from rollunder.commands.compare import CompareResult, compare
from rollunder.game.rules.differences import settings_apart
from rollunder.notebook.findings import finding
from rollunder.search.rule_checker import check_rules
from rollunder.studies.claims import Finding, stated
from rollunder.studies.selection import Selection

_HEADLINE = 65


def compared(
    selection: Selection, ask: Callable[..., CompareResult], keywords: Mapping[str, object]
) -> CompareResult:
    """A study's rules beside their rivals, with its roster."""
    study = selection.study
    given = {"rules": [study.rules, *study.rivals], **study.comparing, **keywords}
    if not any(settings_apart(study.rules.resolved, rival.resolved) for rival in study.rivals):
        return compare(**given)
    if selection.has("roster"):
        given["roster"] = selection.fighters if selection.has("fights") else selection.roster
    if selection.has("fights"):
        given.setdefault("fights", selection.duel_options)
    if selection.simulated and selection.given_trials:
        given["trials"] = selection.given_trials
    return ask(compare, **given)


def of_comparison(selection: Selection, result: CompareResult) -> Iterator[Finding]:
    """The headline, the lesser differences, and the flaws that not all the rule sets have."""
    if not any(pair.changes for pair in result.pairs):
        yield from map(Finding, result.notes)
        return
    headline, *rest = result.notes
    if result.differing:
        yield finding(result, headline, "compare", _HEADLINE)
    else:
        yield Finding(headline)
    yield from map(Finding, rest)
    flaws = {name: check_rules(rules) for name, rules in result.rule_sets.items()}
    shared = set.intersection(*({flaw.text for flaw in found} for found in flaws.values()))
    for name, rules in result.rule_sets.items():
        for flaw in flaws[name]:
            if flaw.kind != "dead" and flaw.text not in shared:
                yield stated(f"Under {name}: {flaw.text}", rules, flaw.used)
