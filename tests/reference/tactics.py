"""What is the same in every game: who can be picked, who is engaged, and when a side runs."""

from collections import Counter

DEAD = ("dying", "dead")
OUT = ("down", *DEAD)
NEVER = float("inf")


def standing(fighters):
    return [fighter for fighter in fighters if fighter.fate == "standing"]


def losses_to_retreat(retreat, size):
    """`retreat` is a number, a share such as `50%`, or None."""
    if retreat is None:
        return NEVER
    if isinstance(retreat, str):
        return -(-int(retreat.removesuffix("%")) * size // 100)
    return retreat


def is_engaged(attacked_in, this_round):
    """`attacked_in` is the last round in which the fighter was the target of a melee attack."""
    return attacked_in is not None and attacked_in >= this_round - 1


def in_reach(side):
    """Those of a side who can make a melee attack, and be picked for one."""
    up = standing(side)
    return [fighter for fighter in up if not fighter.in_back_row] or up


def candidates(targeting, foes):
    """The foes whom a way of targeting leaves to chance."""
    if targeting == "first":
        return foes[:1]
    if targeting == "weakest":
        least = min(foe.health for foe in foes)
        return [foe for foe in foes if foe.health == least]
    return foes


def tables(endings):
    """The tables of `fight --by`, from a count of each (rounds, A's fates, B's fates).

    Each fighter is known by its side and its place in it.
    """
    found = {by: Counter() for by in ("outcome", "rounds", "fate", "losses")}
    trials = endings.total()
    for (rounds, a, b), count in endings.items():
        share = count / trials
        if "standing" in a:
            outcome = "unfinished" if "standing" in b else "a_wins"
        else:
            outcome = "b_wins" if "standing" in b else "draw"
        found["outcome"][outcome] += share
        found["rounds"][rounds] += share
        for side, fates in (("a", a), ("b", b)):
            for place, fate in enumerate(fates):
                found["fate"][side, place, fate] += share
            for measure, counted in (("out", OUT), ("dead", DEAD)):
                found["losses"][side, measure, sum(f in counted for f in fates)] += share
    return found
