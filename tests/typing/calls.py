"""Calls for mypy to read, in `make lint`. Nothing runs them.

Strict mypy refuses an ignore that is not needed, so each one holds it to finding that mistake.
"""

import rollunder as ru


def right() -> None:
    ru.fight("a.csv", "A", "B", volleys=2, targeting="first", modifier_b=-10, trials="2M")
    ru.opposed(60, 40, flip_a=True, situations_b=["dark"], rules="coc7")
    ru.test(50, modifier="0..20:10", bonus_dice=1, seed=1)
    ru.tournament("a.csv", vary="level=1..5")
    ru.sheet("a.csv", vary={"level": range(1, 6)})


def wrong() -> None:
    ru.fight("a.csv", "A", "B", volley=2)  # type: ignore[call-arg]
    ru.fight("a.csv", "A", "B", volleys="two")  # type: ignore[arg-type]
    ru.tournament("a.csv", charge="c")  # type: ignore[arg-type]
    ru.opposed(60, 40, flip_a="yes")  # type: ignore[arg-type]
    ru.check("study.toml", vary="level=1..5")  # type: ignore[call-arg]
    ru.dice("D6", encoding="cp1251")  # type: ignore[call-arg]
