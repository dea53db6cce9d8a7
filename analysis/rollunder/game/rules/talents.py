"""Adds the talents' own steps, states and values to a [combat] section."""

import ast
import re
from collections.abc import Iterator, Mapping
from typing import Any

from rollunder.game.formulas.formula import Formula
from rollunder.game.rules.combat_schema import FOE, ITS, MOMENTS, Combat, Parts, Step, Talent
from rollunder.game.rules.references import Fault


def with_talents(combat: Combat, talents: Mapping[str, Talent]) -> Combat:
    """A talent's steps come after the section's own, unless they go `before` one."""
    parts: dict[str, dict[str, Any]] = {
        part: {**getattr(combat, part)} for part in Parts.model_fields
    }
    for name, talent in talents.items():
        for part, entries in parts.items():
            for key, entry in getattr(talent, part).items():
                entries[key] = _only_for(name, entry) if part in MOMENTS else entry
    return combat.model_copy(update=parts)


def _only_for(talent: str, step: Step) -> Step:
    """A step runs for those who have its talent, unless it says itself whose talent counts."""
    conditions = [each for each in (step.when, step.pick and step.pick.where) if each]
    for condition in conditions:
        # "not foe_poisoner" spares those who have the talent. It does not give it to everyone.
        if talent in condition.names or {FOE + talent, ITS + talent} & _affirmed(condition.tree):
            return step
    text = f"{talent} and ({step.when.text})" if step.when else talent
    when = Formula(text, step.when.place if step.when else talent, dice=True)
    return step.model_copy(update={"when": when})


def _affirmed(tree: ast.AST, negated: bool = False) -> set[str]:
    """The names that a formula reads, but for those that it reads only under a `not`."""
    if isinstance(tree, ast.Name):
        return set() if negated else {tree.id}
    if isinstance(tree, ast.UnaryOp) and isinstance(tree.op, ast.Not):
        negated = not negated
    return {name for part in ast.iter_child_nodes(tree) for name in _affirmed(part, negated)}


def clashes(combat: Combat, talents: Mapping[str, Talent]) -> Iterator[Fault]:
    """Entries of a talent that the section, or another talent, has too."""
    taken = {(part, key) for part in Parts.model_fields for key in getattr(combat, part)}
    for name, talent in talents.items():
        for part in Parts.model_fields:
            for key in getattr(talent, part):
                if (part, key) in taken:
                    yield f"talents.{name}.{part}.{key}", "That name is taken. Give it another."
                taken.add((part, key))


def as_written(key: str, talents: Mapping[str, Talent]) -> str:
    """Where a key of the whole section stands in the rule file."""
    part, entry = [*re.split(r"[.\[]", key), ""][:2]
    for name, talent in talents.items():
        if part in Parts.model_fields and entry in getattr(talent, part):
            return f"talents.{name}.{key}"
    return key if part in ("talents", "shooting") else f"combat.{key}"
