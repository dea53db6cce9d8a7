"""The parameters that commands share. Each is described once, for `help()` and `--help` alike."""

import inspect
import re
import textwrap
from collections.abc import Callable
from typing import TypeVar

_Function = TypeVar("_Function", bound=Callable[..., object])
_ENTRY = re.compile(r"^\*?(\w+) : (.+)\n((?:    .+\n?)+)", re.MULTILINE)
_PARAMETERS = re.compile(r"^Parameters\n-+\n(?:.+\n)+\n|^(?=Returns\n-)", re.MULTILINE)

SHARED = """
roster : path, DataFrame, list of dicts or Roster
    The characters.
a : str or list of str
    Side A, such as "Guardsman*3,Inquisitor".
b : str or list of str
    Side B.
rules : preset's name, path or Rules
    The game. Default: imperium, or the preset that a roster fits.
set : dict, or list of str
    Override rule-file settings, as opposed.tie=a.
encoding : str
    For a text roster that is neither UTF-8 nor UTF-16, such as cp1251.
column : dict, or list of str
    Read a roster's heading as a statistic or column, as WW=WS.

modifier : int
    Add to the target.
difficulty : int
    Take from the target.
situations : str or list of str
    Named situations, such as off-hand.
skill : bool
    The value is a skill, not a statistic.
statistic : bool
    The value is a statistic, in a game that would take it for a skill.
bonus_dice : int
    Extra tens dice; negative for a penalty.
advantage : int
    Extra whole rolls; negative keeps the worst.
flip : bool
    Swap the digits when that is better.
reroll : bool
    Roll a fail once more.

charge : {"a", "b"}
    The side that charges.
ambush : {"a", "b"}
    The side that is surprised.
volleys : int
    Rounds of shooting before the sides meet.
targeting : {"random", "first", "weakest"}
    Whom each attack goes to. Default: random.
variant : str
    A variant of the initiative rule, such as tested.
fights : dict, or list of str
    Options of `fight` for every fight that does not give its own, as volleys=2.
weapons : str or list of str
    The weapons to try. Default: all.
lock : str or list of str
    What to leave alone: T, Ogryn or Ogryn:T.

method : {"auto", "exact", "simulate"}
    auto is exact where that is quick, unless trials or a precision are given.
trials : int or str
    Simulate this many, such as 2M or 2e6. Default: 1M, or fewer for a large question.
precision : float or str
    Simulate until every interval is within this much either way.
seed : int
    Repeat an earlier result. Default: a fresh seed, which is shown.
workers : int
    How many processes to use. Default: one for each core.
scheduler : address or Dask client
    Run on a Dask cluster.
"""


def documented(function: _Function) -> _Function:
    """Add the shared parameters to the docstring of a function that is not a command."""
    describe(function)
    return function


def describe(function: Callable[..., object]) -> dict[str, str]:
    """Complete the docstring's list of parameters, and return each one's description."""
    docstring = inspect.getdoc(function) or ""
    entries = {name: rest for name, *rest in _ENTRY.findall(f"{SHARED}\n{docstring}\n")}
    lines, descriptions = ["Parameters", "-" * 10], {}
    for name in inspect.signature(function).parameters:
        kind, text = entries.get(name) or ("", "")
        both, _, side = name.rpartition("_")
        if not text and both in entries:
            kind, text = entries[both]
            text = f"{text.rstrip().removesuffix('.')}, for {side.upper()} alone."
        descriptions[name] = " ".join(text.split())
        lines += [f"{name} : {kind}", textwrap.indent(textwrap.dedent(text).strip(), " " * 4)]
    function.__doc__ = _PARAMETERS.sub(lambda _: "\n".join(lines) + "\n\n", docstring, count=1)
    return descriptions
