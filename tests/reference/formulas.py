"""The formulas of an adventure's steps, which Python itself works out."""

import re
from functools import cache
from math import ceil, floor

from reference.games.weapons import roll

DICE = r"\b(\d*)D(\d+)\b"
OF_A_SIDE = r"\b(total|highest|lowest)\(allies, ([^()]*)\)"
FUNCTIONS = {"ceil": ceil, "floor": floor, "min": min, "max": max, "abs": abs}
NOT_A_CHARACTERS = {*FUNCTIONS, "allies", "and", "or", "not", "if", "else"}


@cache
def as_python(formula):
    text = re.sub(DICE, lambda dice: f"dice('{dice[1] or 1}D{dice[2]}')", str(formula))
    return compile(re.sub(OF_A_SIDE, r'\1("\2")', text), "formula", "eval")


@cache
def names_in(text):
    return set(re.findall(r"[A-Za-z]\w*", re.sub(DICE, "", text)))


def is_about_the_party(formula):
    """Whether it reads none of a character's own names."""
    return names_in(re.sub(OF_A_SIDE, "", formula)) <= NOT_A_CHARACTERS


def reads_a_fate(text):
    return any(name.startswith("its_fate_") for name in names_in(text))


def loss(printed, passed):
    """The formula that `1/1D6` gives. A slash inside brackets divides."""
    parts = re.split(r"/(?![^(]*\))", str(printed))
    return parts[0 if passed else -1].strip()


class Names:
    """What a formula can read for `me`. `it` is whom it picked, and `facts` are of its roll."""

    def __init__(self, party, me, it=None, facts=None):
        self.party, self.me, self.it, self.facts = party, me, it, facts or {}

    def work_out(self, formula):
        return eval(as_python(formula), {}, self)

    def __getitem__(self, name):
        if name in self.facts:
            return self.facts[name]
        if name in FUNCTIONS:
            return FUNCTIONS[name]
        if name in ("dice", "total", "highest", "lowest"):
            return getattr(self, name)
        if name == "allies":
            return sum(member.fate == "standing" for member in self.party)
        if name == "its_self":
            return self.it is self.me
        if name.startswith("its_"):
            return self.it[name.removeprefix("its_")]
        return self.me[name]

    def dice(self, dice):
        return roll(self.me.die, dice)

    def of_each(self, formula):
        counted = [one for one in self.party if one.fate == "standing" or reads_a_fate(formula)]
        return [Names(self.party, self.me, one).work_out(formula) for one in counted]

    def total(self, formula):
        return sum(self.of_each(formula))

    def highest(self, formula):
        return max(self.of_each(formula), default=0)

    def lowest(self, formula):
        return min(self.of_each(formula), default=0)
