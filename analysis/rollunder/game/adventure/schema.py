"""A step of an adventure file. docs/reference/adventures.md describes it."""

# ruff: noqa: RUF012 (pydantic copies each default)

from typing import Annotated, Any, Literal

from pydantic import Field, PlainValidator, StrictBool, StrictInt, model_validator

from rollunder import limits
from rollunder.errors import RollunderError
from rollunder.game.combat.circumstances import SideName
from rollunder.game.combat.model import Targeting
from rollunder.game.rules import layers
from rollunder.game.rules.documents import validated
from rollunder.game.rules.schema import Number, Section, formula_text

Names = str | list[str]
Changes = Annotated[dict[str, Annotated[str, PlainValidator(formula_text)]], Field(max_length=30)]
Share = Literal["all", "any", "most"]


def _needs(given: object) -> object:
    if given in ("all", "any", "most") or (type(given) is int and given > 0):
        return given
    raise RollunderError('Give "all", "any", "most", or a number from 1.')


class TestOptions(Section):
    needs: Annotated[Share | int | None, PlainValidator(_needs)] = None
    modifier: Number = 0
    difficulty: Number = 0
    situations: Names = []
    bonus_dice: Number = 0
    advantage: Number = 0
    flip: StrictBool = False
    reroll: StrictBool = False


class FightOptions(Section):
    charge: SideName | None = None
    ambush: SideName | None = None
    volleys: Number = 0
    targeting: Targeting | None = None
    variant: str | None = None
    modifier_a: Number = 0
    difficulty_a: Number = 0
    situations_a: Names = []
    bonus_dice_a: Number = 0
    modifier_b: Number = 0
    difficulty_b: Number = 0
    situations_b: Names = []
    bonus_dice_b: Number = 0

    @model_validator(mode="before")
    @classmethod
    def _as_on_the_command_line(cls, given: object) -> object:
        """There an option is --situation, and its keyword situations."""
        if not isinstance(given, dict):
            return given
        one = {f"situation{side}": f"situations{side}" for side in ("", "_a", "_b")}
        return {key if one.get(key) in given else one.get(key, key): given[key] for key in given}


def fight_options(given: layers.Changes) -> dict[str, Any]:
    """As keywords for `fight`, from `{"volleys": 2}` or `["volleys=2"]`. Defaults are left out."""
    try:
        settings = layers.layer_from(given).settings
    except RollunderError:
        raise RollunderError("--fights needs an option and its value, as volleys=2.") from None
    read = validated(FightOptions, settings, lambda _: "--fights")
    return read.model_dump(exclude_defaults=True)


class Step(TestOptions, FightOptions):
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
        for kind, options in (("test", TestOptions), ("fight", FightOptions)):
            for key in options.model_fields:
                if key in self.model_fields_set and kind not in kinds:
                    sided = kinds == ["fight"] and f"{key}_a" in FightOptions.model_fields
                    faults.append(f"{key} is for a {kind}." + f" Give {key}_a or {key}_b." * sided)
        if self.who is not None and kinds == ["fight"]:
            faults.append("The whole party fights, so a fight has no `who`.")
        if self.on_fail and not {"test", "fight"} & {*kinds}:
            faults.append("Only a test or a fight can fail, so nothing would come of on_fail.")
        return faults

    def under(self, fights: dict[str, Any]) -> "Step":
        """With these options, if it is a fight and does not give its own."""
        taken = {key: value for key, value in fights.items() if key not in self.model_fields_set}
        return self if self.fight is None else self.model_copy(update=taken)

    def options(self, kind: type[Section]) -> dict[str, object]:
        """As a command's keywords."""
        return {key: getattr(self, key) for key in kind.model_fields}


def step_place(source: str, number: int, name: object) -> str:
    """For a message. Steps count from 1."""
    return f"{source}, step {number}" + f" ({name})" * bool(name)
