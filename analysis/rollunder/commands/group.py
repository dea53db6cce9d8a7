"""`group`: how many of several characters pass the same test."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import islice
from os import PathLike
from typing import Any, Unpack

import numpy as np
import pandas as pd
from numpy.random import Generator

from rollunder import limits, parsing
from rollunder.arrays import Array, Flags, Ints
from rollunder.commands._able import able
from rollunder.commands._declare import command
from rollunder.commands._options import GroupQuestion, roster_from, rules_from
from rollunder.commands._results import basis, full_name
from rollunder.errors import RollunderError, notice, notice_ignored, quoted, refuse_all
from rollunder.game.actions import action_labels, attempt_at, unopposed_action
from rollunder.game.rolls import odds
from rollunder.game.rolls.attempt import ROLL_OPTIONS, Attempt
from rollunder.game.rolls.changes import Roller
from rollunder.game.rolls.tables import notice_unused, roll_table
from rollunder.game.roster.characters import Character, Roster, numbered
from rollunder.game.roster.derived import Profile, missing
from rollunder.game.roster.notices import tell
from rollunder.game.roster.reading import RosterLike
from rollunder.game.roster.zeros import keys_for_zeros, notice_zeros, stopped
from rollunder.game.rules.rules import Rules
from rollunder.montecarlo.blocks import Job
from rollunder.montecarlo.intervals import Estimate
from rollunder.montecarlo.sampler import Sampler, Sampling
from rollunder.output.charts import Chart, short
from rollunder.output.charts.makers import RUNNING, distribution
from rollunder.output.key_figures import KeyFigures, named
from rollunder.output.result import Result
from rollunder.output.tables import Percents, Table, distribution_table, listing
from rollunder.parsing import Names, Values
from rollunder.words import percent


class GroupResult(Result):
    """What `group` returns."""

    summary: pd.DataFrame  # p, low and high, indexed by all, most and any
    members: pd.DataFrame  # name, value, target, p, low and high
    tested: str  # empty for typed values

    keys = ("passes",)
    views = tuple(RUNNING)

    def percents(self, summed: bool = False) -> Percents:
        return Percents(pd.concat([self.table, self.summary, self.members]))

    def tables(self) -> list[Table]:
        size, percents = len(self.members), self.percents()
        needs = [f"all ({size})", f"most ({size // 2 + 1} or more)", "any (1 or more)"]
        summary = pd.DataFrame({"passing": needs, "p": self.summary.p.to_numpy()})
        title = f"A group of {size}" + (f" tests {self.tested}" if self.tested else "")
        own = self.members[["value", "target", "p"]]
        if self.tested:
            own = self.members[["name", *own]]
        return [
            listing(title, summary, p=percents),
            distribution_table(self.table, "passes", "How many pass", self.trials),
            listing("Each one's chance to pass", own, p=percents),
        ]

    def key_figures(self) -> KeyFigures:
        every, most, some = (f"chance that {share} pass" for share in self.summary.index)
        return KeyFigures(named(self.summary, [every, most, some]), "chance", asides=[every, some])

    def chart(self, view: str | None) -> Chart:
        size, chance = len(self.members), self.summary.p
        most = size // 2 + 1
        if size == 1:
            title = f"It passes {percent(chance['all'])} of the time"
        elif view == "at_least":
            title = f"At least {most} of {size} pass {percent(chance['most'])} of the time"
        elif view:
            few = f"{most - 1} of {size} {'passes' if most == 2 else 'pass'}"
            title = f"At most {few} {percent(1 - chance['most'])} of the time"
        else:
            everyone = "Both" if size == 2 else f"All {size}"
            title = f"{everyone} pass {percent(chance['all'])} of the time, and at least one "
            title += percent(chance["any"])
        chart = distribution(self.trials, {"": self.table.set_index("passes").p}, "passes", view)
        at = f" {short(self.tested)}" if self.tested else ""
        return replace(chart, title=title, x=f"how many pass{at}")


@dataclass(frozen=True)
class _Group:
    """Who rolls, and how."""

    rules: Rules
    names: list[str]
    values: Ints  # [member]
    able: Flags  # [member]: false where a statistic at zero stops the test
    attempt: Attempt
    used: Sequence[str] = ()  # settings that it rests on, beyond those of the attempt
    tested: str = ""


@command(
    "VALUE... | ROSTER PARTY",
    examples=["70 50 20 --rules coc7", 'warband.csv "Guardsman*3,Ogryn" --tests Nv --modifier -10'],
)
def group(
    values: Values | RosterLike = (),
    *more: Values,
    tests: str | None = None,
    roster: RosterLike | None = None,
    party: Names = None,
    **options: Unpack[GroupQuestion],
) -> GroupResult:
    """How many of a group pass the same test.

    Each member rolls once, and the options apply to them all.

    Parameters
    ----------
    values : int, str, a list of those, or a roster
        Each member's value, where "50*3" is three members. Or else the roster.
    *more : int or str
        Further values. Or, after a roster, the party.
    tests : str
        The statistic, skill or action that a roster's party tests.
    roster : path, DataFrame, list of dicts or Roster
        The characters, if they do not come first.
    party : str or list of str
        Who rolls, such as "Guardsman*3,Ogryn". Default: all of the roster who can.

    Returns
    -------
    GroupResult
        Its `table` has passes, from 0, then p, low and high. Its `summary` has the chance that
        all, most (over half) and any pass, and `members` has each one's own chance.

    Examples
    --------
    >>> ru.group(70, 50, 20, rules="coc7").summary.p.round(2).to_dict()
    {'all': 0.07, 'most': 0.45, 'any': 0.88}
    >>> ru.group("warband.csv", "Guardsman,Ogryn", tests="WS").members.p.tolist()
    [0.55, 0.4]
    """
    given = [item for part in (values, *more) for item in _items(part)]
    if roster is None and given and _is_roster(given[0]):
        roster = given.pop(0)
    source: Rules | Roster
    if roster is None:
        source = rules_from(options)
        asked = _typed(source, given, Attempt.read(source, options))
        encoding, column = options.get("encoding"), options.get("column")
        notice_ignored(
            "without a roster", tests=tests, party=party, encoding=encoding, column=column
        )
    elif tests is None:
        which = f"{quoted(roster)} is taken for a roster. " if isinstance(roster, str) else ""
        raise RollunderError(f"{which}Say what its characters test, with --tests NAME.")
    else:
        source = roster_from(roster, options)
        if given and party is not None:
            raise RollunderError("The party is given twice: after the roster, and with --party.")
        named = parsing.names(given or party)
        members = source.side(named) if given or party is not None else None
        asked = _party(source, members, str(tests), options)
    targets = asked.attempt.targets(asked.rules, asked.values)
    with Sampling.read(options).start() as sampler:
        found = pd.DataFrame(_chances(asked, sampler).columns())
    size = len(asked.names)
    table = pd.DataFrame({"passes": range(size + 1)}).join(found)
    summary = found[size + 1 : -size].set_axis(["all", "most", "any"])
    own = pd.DataFrame({"name": asked.names, "value": asked.values, "target": targets.target})
    own = own.join(found[-size:].reset_index(drop=True))
    used = [*asked.attempt.keys(asked.rules), *asked.used]
    return GroupResult(table, basis(source, used, sampler), summary, own, asked.tested)


def _items(given: Any) -> list[Any]:
    """The entries of a list. Anything else is one entry, and so is a roster of any kind."""
    if isinstance(given, str | dict | pd.DataFrame | Roster) or not isinstance(given, Iterable):
        return [given]
    items = list(islice(given, limits.ROWS))
    return [items] if items and isinstance(items[0], dict) else items


def _is_roster(first: object) -> bool:
    if isinstance(first, str):
        return bool(re.search(r"[^\W\d_]", first))  # a letter, which no value has
    return isinstance(first, list | pd.DataFrame | Roster | PathLike)


def _typed(rules: Rules, given: list[object], attempt: Attempt) -> _Group:
    values: list[int] = []
    # One at a time, since a repeated value is another member.
    for entry in (part for item in given for part in str(item).split(",")):
        value, times, count = entry.partition("*")
        copies = parsing.whole(count, "number of members", 1, limits.GROUP) if times else 1
        values += parsing.values(value) * copies
        limits.at_most(len(values), limits.GROUP, "members of a group")
    refuse_all([] if values else ["Give values such as 70 50 20, or a roster and a party."])
    names = [str(n) for n, _ in enumerate(values, 1)]
    return _Group(rules, names, np.array(values), np.ones(len(values), bool), attempt)


def _faults(character: Character, roster: Roster, key: str) -> list[str]:
    if key in roster.skills and key not in character.numbers:
        return [character.lacks(key)]
    return missing([character], roster.rules, [key])


def _party(
    roster: Roster, named: list[Character] | None, name: str, given: GroupQuestion
) -> _Group:
    """Those `named` must all be able to test. With None, it is all of the roster who are."""
    members = list(roster) if named is None else named
    limits.at_most(len(members), limits.GROUP, "members of a group")
    refuse_all([] if members else ["The roster has nobody to test."])
    rules, action = roster.rules, unopposed_action(roster, name)
    key = action.tests
    faults = {c: _faults(c, roster, key) for c in members}
    sound, left_out = able(faults, least=1 if named is None else len(faults))
    members = [c for c in members if c in sound]
    for note in left_out:
        notice(note)
    tell(members, rules, [key])
    notice_zeros(members, rules)
    notice_ignored("with a roster", skill=given.get("skill"), statistic=given.get("statistic"))
    options = {**given, "skill": False, "statistic": False}
    if action.difficulty is not None:
        harder = bool(parsing.whole(options.get("difficulty", 0), "Difficulty"))
        notice_ignored("where the game gives the Difficulty", difficulty=harder)
        options["difficulty"] = 0
    attempt = Attempt.read(rules, options)
    own = attempt_at(roster, action, attempt)
    notice_unused(rules, attempt.situations, own.situations)
    if any(rules.settings.situations[each].no_roll for each in action.situations):
        notice_ignored("with no roll", **{each: bool(options.get(each)) for each in ROLL_OPTIONS})
    labels = action_labels(roster, name)
    used = [f"actions.{label}" for label in labels] + rules.keys_behind([key])
    return _Group(
        rules,
        numbered(members),
        np.array([Profile(c, rules)[key] for c in members]),
        np.array([not stopped(c, rules, key) for c in members]),
        replace(own, modifier=own.modifier - (action.difficulty or 0)),
        used + keys_for_zeros(members, rules),
        labels[0] if labels else full_name(rules, key),
    )


def _chances(asked: _Group, sampler: Sampler) -> Estimate:
    """In the order of `_in_a_row`."""
    rules, changes = asked.rules, asked.attempt.changes
    targets = asked.attempt.targets(rules, asked.values)
    if sampler.exact():
        own = odds.pass_chances(rules, targets, changes).clip(0, 1) * asked.able
        passes = reduce(np.convolve, np.c_[1 - own, own])
        return Estimate.exact(_in_a_row(passes, own))
    table = roll_table(rules, targets)
    rollers = Roller.for_rows(rules, table, changes)
    count = partial(_count_passes, rollers, table.passed & asked.able[:, None])
    return sampler.simulate([Job(count, max(2**10, changes.block // 4))])[0].estimate


def _count_passes(rollers: list[Roller], passed: Flags, rng: Generator, trials: int) -> Array:
    """`passed` is [member, face]."""
    passes, own = np.zeros(trials, np.uint16), []
    for roller, faces in zip(rollers, passed, strict=True):
        made = faces.take(roller(rng, trials))
        passes += made
        own.append(np.count_nonzero(made))
    return _in_a_row(np.bincount(passes, minlength=len(own) + 1), np.array(own))


def _in_a_row(passes: Array, own: Array) -> Array:
    """Each number of passes; all, most and any; each member. So a precision covers them all."""
    summary = [passes[least:].sum() for least in (len(own), len(own) // 2 + 1, 1)]
    return np.concatenate([passes, summary, own])
