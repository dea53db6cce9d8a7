"""A step of an adventure file. docs/reference/adventures.md describes it."""

# ruff: noqa: RUF012 (pydantic copies each default)

import itertools
import re
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    PlainValidator,
    StrictBool,
    StrictInt,
    create_model,
    model_validator,
)

from rollunder import limits, parsing
from rollunder.errors import RollunderError, quoted
from rollunder.game.rules import layers
from rollunder.game.rules.combat_schema import Fate, ItsFate, Standing
from rollunder.game.rules.documents import validated
from rollunder.game.rules.schema import Number, Section, formula_text
from rollunder.options import FightOptions, RollOptions, TargetOptions, keywords_of

Names = str | list[str]
# A formula, which is parsed once its names can be looked up.
Text = Annotated[str, PlainValidator(formula_text)]
Changes = Annotated[dict[str, Text], Field(max_length=30)]
Share = Literal["all", "any", "most"]
_FOR_A_TEST = ("against", "second_chance")


def _needs(given: object) -> object:
    if given in ("all", "any", "most") or (type(given) is int and given > 0):
        return given
    raise RollunderError('Give "all", "any", "most", or a number from 1.')


def _section_with(*groups: type) -> type[Section]:
    """A model with a key for each option in the groups, under a file's stricter types."""
    stricter = {int: Number, bool: StrictBool}
    keys: dict[str, Any] = {}
    for group in groups:
        for name, (annotation, default) in keywords_of(group).items():
            if annotation == parsing.Names:
                keys[name] = (Names, [])
            else:
                keys[name] = (stricter.get(annotation, annotation), default)
    return create_model("Options", __base__=Section, **keys)


class TestSection(_section_with(TargetOptions, RollOptions)):  # type: ignore[misc]
    """The keys of a step that shape its test."""

    needs: Annotated[Share | int | None, PlainValidator(_needs)] = None

    @model_validator(mode="before")
    @classmethod
    def _no_named_difficulty(cls, given: object) -> object:
        for side in ("", "_a", "_b") if isinstance(given, dict) else ():
            named = dict(given).get(f"difficulty{side}")  # type: ignore[call-overload]
            if isinstance(named, str) and re.fullmatch(r"[^\d]+", named):
                raise RollunderError(
                    f"difficulty{side} is a number to take from the target. A named difficulty is "
                    f"one of the game's situations: write situations{side} = {quoted(named)}."
                )
        return given


class Choosing(Section):
    """A pick among the party, with the keys of a combat's."""

    among: Literal["allies"] = Field("allies", alias="from")
    where: Text | None = None
    least: Text | None = None
    most: Text | None = None
    count: Text | None = None

    @model_validator(mode="after")
    def _one_way(self) -> "Choosing":
        if self.least is not None and self.most is not None:
            raise RollunderError("Give least or most, but not both.")
        return self


class SecondChance(Section):
    """What a character can do about a failed roll."""

    when: Text | None = None
    lose: Changes = {}
    passes: StrictBool = False
    on_fail: Changes = {}


def _as_a_list(given: object) -> object:
    return given if isinstance(given, list) else [given]


def _who(given: object) -> object:
    """A pick is checked alone, or a slip in it would be blamed on its not being names."""
    return validated(Choosing, given, lambda _: "the pick") if isinstance(given, dict) else given


def _modifier(given: object) -> int | str:
    if isinstance(given, str) and not re.fullmatch(r"\s*[-+]?\d+\s*", given):
        return given
    return parsing.whole(formula_text(given), "modifier")


def as_printed(loss: str) -> list[str]:
    """The parts of a loss such as "1/1D6". A slash in brackets divides."""
    depths = itertools.accumulate((letter == "(") - (letter == ")") for letter in loss)
    cuts = [n for n, depth in enumerate(depths) if loss[n] == "/" and not depth]
    return [
        loss[start + 1 : end].strip() for start, end in itertools.pairwise([-1, *cuts, len(loss)])
    ]


class FightSection(_section_with(FightOptions)):  # type: ignore[misc]
    """The keys that shape a fight, in a step or in a study's `[fights]`."""

    @model_validator(mode="before")
    @classmethod
    def _as_on_the_command_line(cls, given: object) -> object:
        """There an option is --situation, and its keyword situations."""
        if not isinstance(given, dict):
            return given
        one = {f"situation{side}": f"situations{side}" for side in ("", "_a", "_b")}
        return {key if one.get(key) in given else one.get(key, key): given[key] for key in given}

    def keywords(self) -> dict[str, Any]:
        """As keywords for a command that fights. Defaults are left out."""
        return dict(self.model_dump(exclude_defaults=True))


def fight_options(given: layers.Changes) -> dict[str, Any]:
    """As keywords for `fight`, from `{"volleys": 2}` or `["volleys=2"]`. Defaults are left out."""
    try:
        settings = layers.layer_from(given).settings
    except RollunderError:
        raise RollunderError("--fights needs an option and its value, as volleys=2.") from None
    return validated(FightSection, settings, lambda _: "--fights").keywords()


class AdventureStep(TestSection, FightSection):
    """One `[[step]]` as it was typed: a test, a fight, a rest, or only changes."""

    name: str = ""
    test: str | None = None
    fight: Names | None = None
    rest: Annotated[StrictInt, Field(ge=1, le=limits.VALUE)] | None = None
    if_passed: str | None = None
    if_failed: str | None = None
    when: Text | None = None
    who: Annotated[Names | Choosing | None, BeforeValidator(_who)] = None
    pick: Choosing | None = None
    repeat: Annotated[StrictInt, Field(ge=1, le=limits.REPEATS)] = 1
    required: StrictBool | None = None
    # Each of these two is a number, or the text of a formula.
    modifier: Annotated[int | str, PlainValidator(_modifier)] = 0
    modifier_a: Annotated[int | str, PlainValidator(_modifier)] = 0
    against: Number | str | None = None
    second_chance: Annotated[
        list[SecondChance], BeforeValidator(_as_a_list), Field(max_length=10)
    ] = []
    on_pass: Changes = {}
    on_fail: Changes = {}
    lose: Changes = {}
    becomes: dict[Literal[Standing, Fate, ItsFate], Text] = {}

    def faults(self) -> list[str]:
        """The keys that do not go together."""
        kinds = [key for key in ("test", "fight", "rest") if getattr(self, key) is not None]
        if len(kinds) > 1:
            return [f"A step is one thing, but this has {' and '.join(kinds)}. Make it two."]
        faults, of_a_test = [], [*TestSection.model_fields, *_FOR_A_TEST]
        for kind, keys in (("test", of_a_test), ("fight", [*FightSection.model_fields])):
            for key in keys:
                if key in self.model_fields_set and kind not in kinds:
                    fault = f"{key} is for a {kind}."
                    if kinds == ["fight"] and f"{key}_a" in FightSection.model_fields:
                        fault += f" Give {key}_a or {key}_b."
                    faults.append(fault)
        if self.who is not None and kinds == ["fight"]:
            faults.append("The whole party fights, so a fight has no `who`.")
        if self.pick and kinds in (["fight"], ["rest"]):
            faults.append(f"A {kinds[0]} has no `pick`. Put that in a step of its own.")
        if not {"test", "fight"} & {*kinds}:
            if self.on_fail:
                faults.append("Only a test or a fight can fail, so nothing would come of on_fail.")
            for name in (name for name, text in self.lose.items() if len(as_printed(text)) > 1):
                faults.append(
                    f"lose.{name} has a loss for a fail, so it needs a test, "
                    f"as test = {quoted(name)}."
                )
        if any(each.passes and each.on_fail for each in self.second_chance):
            faults.append("A second chance that passes cannot fail, so it has no on_fail.")
        return faults

    @property
    def changed(self) -> list[str]:
        """The names of the values that it can change, as they were typed."""
        tables = [self.on_pass, self.on_fail, self.lose]
        tables += [table for each in self.second_chance for table in (each.lose, each.on_fail)]
        return [name for table in tables for name in table]

    @property
    def text(self) -> str:
        """All that it says, to search for names in before its formulas can be parsed."""
        return str(dict(self))

    def under(self, fights: dict[str, Any]) -> "AdventureStep":
        """With these options, if it is a fight and does not give its own."""
        taken = {key: value for key, value in fights.items() if key not in self.model_fields_set}
        return self if self.fight is None else self.model_copy(update=taken)

    def options(self, kind: type[Section]) -> dict[str, object]:
        """As a command's keywords, without a modifier that is a formula."""
        given = {key: getattr(self, key) for key in kind.model_fields}
        return {
            k: v for k, v in given.items() if not (k.startswith("modifier") and isinstance(v, str))
        }


def step_place(source: str, number: int, name: object) -> str:
    """For a message. Steps count from 1."""
    place = f"{source}, step {number}"
    return f"{place} ({name})" if name else place
