"""Makes a page's controls from its command's declaration, and reads them back from a form."""

import inspect
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from werkzeug.datastructures import MultiDict

from rollunder import commands
from rollunder.commands._declare import declared
from rollunder.errors import RollunderError, notices_held
from rollunder.game.combat.compile.compiler import Compiler
from rollunder.game.roster.characters import Character
from rollunder.options import SamplingOptions, keywords_of, suppositions, without_side
from rollunder.search.levers.catalogue import KINDS, Levers
from rollunder.search.measures import measures_of
from rollunder.signatures import choices
from rollunder.words import spaced
from rollunder.workbench.folder import Game
from rollunder.workbench.pages import PAGES, label_of
from rollunder.workbench.questions import SIDES, Given, Question, parameters_of
from rollunder.workbench.suggestions import SUGGESTED, Member, member, of_the_study, usual_numbers

_SLIDERS = {"modifier": (-60, 60), "difficulty": (-60, 60), "bonus_dice": (-2, 2)}
_SLIDERS |= {"advantage": (-2, 2), "target_value": (1, 300), "points": (0, 60)}
_MOST_TICKS = 40  # past that, names are typed
_MOST_WITH_SLIDERS = 12  # characters


@dataclass
class Control:
    name: str  # of its parameter, or of its field in the form
    label: str
    kind: str  # which macro of controls.html draws it
    values: Sequence[str] = ()
    default: Sequence[str] = ()  # what the command does without it
    help: str = ""
    options: Sequence[str] = ()
    span: tuple[int, int] = (0, 0)  # of a slider
    members: Sequence[Member] = ()  # of a side
    talents: Sequence[str] = ()  # that a side's members can be given
    inner: list["Control"] = field(default_factory=list)  # folded away within it

    @property
    def value(self) -> str:
        return ", ".join(self.values)

    @property
    def is_set(self) -> bool:
        """Whether it differs from the usual, so that a fold must not hide it."""
        is_own = self.kind not in ("sheets", "sheet") and list(self.values) != list(self.default)
        return is_own or any(each.is_set for each in self.inner)


class Controls:
    """Those of one command, for the game as it is now."""

    def __init__(self, command: str, game: Game) -> None:
        self.command, self.game, self.rules = command, game, game.rules
        self.parameters = parameters_of(command)
        self.help = declared(commands.load(command)).help
        self.selection = usual_numbers(game)
        self.is_about_fights = "targeting" in self.parameters

    @cached_property
    def names(self) -> list[str]:
        try:
            return self.game.roster.names
        except RollunderError:
            return []

    def laid_out(self, question: Question) -> dict[str, list[Control]]:
        """The usual controls under "", and the rest under the title of their fold."""
        controls = {name: self._control(name, question) for name in self.parameters}
        controls = {name: each for name, each in controls.items() if each.kind}
        # An option for one side goes with that side.
        owners = {"_a": ("a", "party"), "_b": ("b", "foes")}
        for name in list(controls):
            for owner in owners.get(name[-2:], ()):
                if owner in controls and name in controls:
                    controls[owner].inner.append(controls.pop(name))
        usual = [controls.pop(name) for name in PAGES[self.command].usual if name in controls]
        of_dice = [controls.pop(n) for n in keywords_of(SamplingOptions) if n in controls]
        return {"": usual, "More options": [*controls.values()], "Trials and seed": of_dice}

    def _control(self, name: str, question: Question) -> Control:
        parameter, word = self.parameters[name], without_side(name)
        label = label_of(self.command, name)
        if name != word and not self.parameters.keys() & {*SIDES}:
            label += f", for {name[-1].upper()}"
        default = _as_words(parameter)
        values = question.given.get(name, default)
        control = Control(name, label, "text", values, default, self.help[name])
        if parameter.annotation is bool:
            return replace(control, kind="tick")
        if name in SIDES and self.is_about_fights:
            return self._side(control)
        if name == "suppose":
            return self._sheets(control, question)
        if name == "stat":
            return replace(control, options=self._levers(question.given))
        if name == "combatants":
            return replace(
                control, kind="entrants", span=(0, 2 * self.selection.usual_initiative + 10)
            )
        if span := self._span(word):
            return replace(control, kind="slider", span=span)
        several, options = self._options(word, parameter)
        if options is None or (several and len(options) > _MOST_TICKS):
            return replace(control, kind="lines" if name in ("vary", "set", "suppose") else "text")
        # A value from the address stays, even if it is wrong, so that the answer can say so.
        options = [*dict.fromkeys([*options, *values])]
        kind = "ticks" if several else "pills" if name == "by" and default else "menu"
        return replace(control, kind=kind if options else "", options=options)

    def _span(self, word: str) -> tuple[int, int] | None:
        is_a_value = word in ("values", "value") or (self.command == "opposed" and word in SIDES)
        if is_a_value and self.command != "group":
            return 0, self.selection.values[-1]
        return _SLIDERS.get(word)

    def _options(self, word: str, parameter: inspect.Parameter) -> tuple[bool, list[str] | None]:
        """Whether several can be chosen, and from what. None if it is typed."""
        rules = self.rules
        if own := choices(parameter.annotation):
            return False, own
        if word in ("a", "b", "character"):
            return False, self.names
        if word in ("name", "among"):
            return True, self.names
        if word == "targeting":
            return False, rules.ways_of_targeting
        if word == "measure":
            return False, measures_of(rules) if rules.can_fight else []
        if word == "change":
            return True, [
                k for k in KINDS if k != "talents" or (rules.talents and "a" in self.parameters)
            ]
        one = {"variant": [*rules.settings.initiative.variants]}
        many = {"situations": [*rules.settings.situations], "talent": [*rules.talents]}
        return word in many, (one | many).get(word)

    def _side(self, control: Control) -> Control:
        members = [member(word, self.game) for word in control.values if word]
        options = [*dict.fromkeys([*self.names, *(each.name for each in members)])]
        talents = [*self.rules.talents]
        return replace(control, kind="side", members=members, options=options, talents=talents)

    def _sheets(self, control: Control, question: Question) -> Control:
        """A slider for each number of each fighter. A supposition that has none stays as text."""
        supposed, sheets = {}, []
        with suppress(RollunderError):
            supposed = suppositions(control.values)
        for character, numbers in self._numbers(question.given).items():
            sliders = []
            for key, now in numbers.items():
                typed = f"{character.name}:{key}"
                most = max(2 * now, 12 if now < 20 else self.selection.values[-1])
                value = [supposed.pop(typed, str(now))]
                slider = Control(f"suppose.{typed}", spaced(key), "slider", value, [str(now)])
                sliders.append(replace(slider, span=(min(now, 0), most)))
            typed, weapon = f"{character.name}:weapon", [character.weapons.get("weapon", "")]
            value = [supposed.pop(typed)] if typed in supposed else weapon
            box = Control(f"suppose.{typed}", "weapon", "text", value, weapon)
            box.options = [*self.game.roster.rules.settings.weapons]
            sheets.append(Control("", character.name, "sheet", inner=[*sliders, box]))
        others = [f"{key}={value}" for key, value in supposed.items()]
        typed_in = replace(control, label="Anything else", kind="lines", values=others)
        return replace(control, kind="sheets", inner=[*sheets, typed_in])

    def _levers(self, given: Given) -> list[str]:
        """What could be tuned, with the foes' first."""
        sheets = reversed(self._numbers(given).items())
        return [f"{who.name}:{key}" for who, own in sheets for key in ("count", *own, "weapon")]

    def _numbers(self, given: Given) -> dict[Character, dict[str, int]]:
        """What each fighter has now, of the numbers that fights read."""
        found: dict[Character, dict[str, int]] = {}
        words = [word for side in SIDES for word in given.get(side, ()) if word]
        with suppress(RollunderError), notices_held():
            roster = self.game.roster
            named = dict.fromkeys(roster[member(word, self.game).name] for word in words)
            compiler = Compiler(roster.rules)
            able = [each for each, own in compiler.faults_of_each([*named]).items() if not own]
            levers = Levers(roster, compiler)
            fought = {*compiler.columns_read(able), "health", "armour", "attacks", "skill"}
            for character in able[:_MOST_WITH_SLIDERS]:
                own = {each.key: each.value(character) for each in levers.numbers(KINDS)}
                # A slider would not follow the statistic that its column's default rests on.
                follows = {
                    key
                    for key, column in roster.rules.combat_columns.items()
                    if key not in character.numbers and column.default and column.default.names
                }
                kept = fought - follows
                found[character] = {k: n for k, n in own.items() if n is not None and k in kept}
        return found

    def read(self, form: MultiDict[str, str], file: str = "") -> Question:
        """The question that a form asks. What only repeats the command's default is left out."""
        suggested, given = {*SUGGESTED, *of_the_study(self.command, self.game)}, {}
        for name, parameter in self.parameters.items():
            words = [*self._words_in(form, name)]
            if (words and words != _as_words(parameter)) or name in suggested:
                given[name] = words or [""]
        return Question(self.command, given, file)

    def _words_in(self, form: MultiDict[str, str], name: str) -> Iterator[str]:
        for row, who in enumerate(form.getlist(f"{name}.who")):
            number = (form.getlist(f"{name}.number")[row:] or [""])[0].strip()
            talents = form.getlist(f"{name}.talents.{row}")
            if who.strip() and name == "combatants":
                yield f"{who.strip()}={number}"
            elif who and number != "0":
                yield "+".join([who, *talents]) + ("" if number in ("", "1") else f"*{number}")
        for key, value in form.items():
            # Each slider of a sheet comes with the value that the roster has.
            if key.startswith(f"{name}.") and value.strip() not in (
                "",
                form.get(f"was.{key}", value),
            ):
                yield f"{key.removeprefix(f'{name}.')}={value.strip()}"
        for text in form.getlist(name):
            yield from filter(None, map(str.strip, re.split(r"[\r\n]+", text)))


def _as_words(parameter: inspect.Parameter) -> list[str]:
    """Its default, as a form would have it."""
    default = parameter.default
    return [] if default is False or default in (None, parameter.empty, ()) else [str(default)]
