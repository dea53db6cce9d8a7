"""A step of an adventure file. docs/reference/adventures.md describes it."""

# ruff: noqa: RUF012 (pydantic copies each default)

from typing import Annotated, Any, Literal

from pydantic import Field, PlainValidator, StrictBool, StrictInt, create_model, model_validator

from rollunder import limits, parsing
from rollunder.errors import RollunderError
from rollunder.game.rules import layers
from rollunder.game.rules.documents import validated
from rollunder.game.rules.schema import Number, Section, formula_text
from rollunder.options import FightOptions, RollOptions, TargetOptions, keywords_of

Names = str | list[str]
Changes = Annotated[dict[str, Annotated[str, PlainValidator(formula_text)]], Field(max_length=30)]
Share = Literal["all", "any", "most"]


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
    who: Names | None = None
    if_passed: str | None = None
    if_failed: str | None = None
    repeat: Annotated[StrictInt, Field(ge=1, le=limits.REPEATS)] = 1
    required: StrictBool | None = None
    on_pass: Changes = {}
    on_fail: Changes = {}

    def faults(self) -> list[str]:
        """The keys that do not go together."""
        kinds = [key for key in ("test", "fight", "rest") if getattr(self, key) is not None]
        if len(kinds) > 1:
            return [f"A step is one thing, but this has {' and '.join(kinds)}. Make it two."]
        faults = []
        for kind, options in (("test", TestSection), ("fight", FightSection)):
            for key in options.model_fields:
                if key in self.model_fields_set and kind not in kinds:
                    fault = f"{key} is for a {kind}."
                    if kinds == ["fight"] and f"{key}_a" in FightSection.model_fields:
                        fault += f" Give {key}_a or {key}_b."
                    faults.append(fault)
        if self.who is not None and kinds == ["fight"]:
            faults.append("The whole party fights, so a fight has no `who`.")
        if self.on_fail and not {"test", "fight"} & {*kinds}:
            faults.append("Only a test or a fight can fail, so nothing would come of on_fail.")
        return faults

    def under(self, fights: dict[str, Any]) -> "AdventureStep":
        """With these options, if it is a fight and does not give its own."""
        taken = {key: value for key, value in fights.items() if key not in self.model_fields_set}
        return self if self.fight is None else self.model_copy(update=taken)

    def options(self, kind: type[Section]) -> dict[str, object]:
        """As a command's keywords."""
        return {key: getattr(self, key) for key in kind.model_fields}


def step_place(source: str, number: int, name: object) -> str:
    """For a message. Steps count from 1."""
    place = f"{source}, step {number}"
    return f"{place} ({name})" if name else place
