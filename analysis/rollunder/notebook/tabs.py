"""The explorer's tabs: each lays out its controls, and gives the call that they stand for."""

from collections.abc import Callable

from rollunder.commands.fight import fight
from rollunder.commands.initiative import initiative
from rollunder.commands.opposed import opposed
from rollunder.commands.test import test
from rollunder.errors import RollunderError, notice
from rollunder.game.combat.compile.compiler import Compiler
from rollunder.game.roster.characters import Character, Roster
from rollunder.notebook.panel import Panel
from rollunder.notebook.sources import Source, ValueWithCode, code_of, row_of
from rollunder.output.result import Result
from rollunder.search.levers.scores import SkillLever
from rollunder.studies.selection import Selection

_MOST_IN_LINE = 8
# Few enough for the view to keep up with a slider.
_SLIDER_TRIALS = 100_000


class Call:
    """Keeps only the keywords that differ from the defaults, so that the call shown is short."""

    def __init__(self, command: Callable[..., Result], *args: object, **keywords: object) -> None:
        self.command, self.args = command, args
        self.keywords = {name: value for name, value in keywords.items() if value}

    def run(self) -> Result:
        keywords = {name: _value(each) for name, each in self.keywords.items()}
        result = self.command(*map(_value, self.args), **keywords)
        if result.seed is not None:
            self.keywords["seed"] = result.seed
        return result

    @property
    def code(self) -> str:
        """What draws the same chart in a cell."""
        setup = [each.setup for each in self.args if isinstance(each, ValueWithCode) and each.setup]
        keywords = (f"{name}={code_of(value)}" for name, value in self.keywords.items())
        parts = ", ".join([*map(code_of, self.args), *keywords])
        return "\n".join([*setup, f"ru.{self.command.__name__}({parts}).plot();"])


def _value(argument: object) -> object:
    return argument.value if isinstance(argument, ValueWithCode) else argument


def _choice(panel: Panel, name: str, usual: str, *others: str) -> str:
    """Empty for the usual choice, which a call need not give."""
    chosen = panel.menu(name, [usual, *others])
    return "" if chosen == usual else chosen


def _test_conditions(panel: Panel, selection: Selection, side: str = "") -> dict[str, object]:
    """A side's modifier and situations, as keywords. `side` is their ending, such as "_a"."""
    return {
        f"modifier{side}": panel.slider("Modifier", 0, -60, 60),
        f"situations{side}": panel.ticks("Situations", selection.rules.settings.situations),
    }


def _say_who(source: Source) -> None:
    for message in filter(None, [source.sample, *source.selection.notices]):
        notice(message)


def test_tab(panel: Panel, source: Source) -> Call:
    selection = source.selection
    panel.column("The test")
    shown = _choice(panel, "Show", "outcomes", "margins", "every value")
    most = selection.values[-1]
    every = shown == "every value"
    values = f"1..{most}" if every else panel.slider("Value", selection.ordinary, 0, most)
    advantage = panel.slider("Advantage", 0, -2, 2)
    conditions, by = _test_conditions(panel, selection), "margin" if shown == "margins" else ""
    return Call(test, values, **conditions, advantage=advantage, by=by, rules=source.rules)


def opposed_tab(panel: Panel, source: Source) -> Call:
    selection = source.selection
    values = []
    conditions: dict[str, object] = {}
    for side in "ab":
        panel.column(f"Side {side.upper()}")
        values.append(panel.slider("Value", selection.ordinary, 0, selection.values[-1]))
        conditions |= _test_conditions(panel, selection, f"_{side}")
    return Call(opposed, *values, **conditions, rules=source.rules)


def initiative_tab(panel: Panel, source: Source) -> Call:
    selection, settings = source.selection, source.study.rules.settings
    panel.column("The round")
    by = _choice(panel, "Show", "position", "order")
    variant = _choice(panel, "Variant", "usual", *settings.initiative.variants)
    situations = panel.ticks("Situations, for all", settings.situations)
    panel.column("The line-up")
    _say_who(source)
    first = selection.line_up
    if isinstance(first, Roster) and not _choice(panel, "From", "the roster", "sliders"):
        names = panel.ticks("Characters", selection.roster.names, first.names)
        if len(names) < 2:
            raise RollunderError("Tick two or more characters.")
        line_up = source.only(names)
    else:
        usual, count = selection.usual_initiative, panel.slider("How many", 3, 2, _MOST_IN_LINE)
        line_up = {
            name: panel.slider(name, usual - n, 0, 2 * usual + 10)
            for n, name in enumerate("ABCDEFGH"[:count])
        }
    return Call(
        initiative, line_up, variant=variant, situations=situations, by=by, rules=source.rules
    )


def fight_tab(panel: Panel, source: Source) -> Call:
    selection = source.selection
    _say_who(source)
    if not selection.has("fights"):
        raise RollunderError(
            "A fight needs a [combat] or [fight] section, and two characters who can fight."
        )
    roster = selection.fighters
    names, changes = [], []
    options: dict[str, object] = {}
    for n, (side, usual) in enumerate(zip("ab", _peers(roster), strict=True)):
        panel.column(f"Side {side.upper()}")
        names.append(panel.menu("Fighter", roster.names, usual))
        changes.append(_changes(panel, selection, roster[names[n]]))
        options |= _test_conditions(panel, selection, f"_{side}")
    panel.heading("The chart")
    options["by"] = _choice(panel, "Show", "outcome", "rounds", "fate")
    if selection.simulated:
        options |= {"trials": _SLIDER_TRIALS, "seed": source.study.seed}
    if source.roster_code and not any(changes):
        return Call(fight, source.roster, *names, **options, rules=source.rules)
    rows = [row_of(roster[name]) | changed for name, changed in zip(names, changes, strict=True)]
    if names[0] == names[1]:
        names[1] = rows[1]["name"] = f"{names[1]} 2"
    return Call(fight, rows, *names, **options, rules=source.rules_for_rows)


def _peers(roster: Roster) -> list[str]:
    """The first two of one tier, or else the first two, since a walkover shows nothing."""
    peers = next((tier for tier in roster.tiers.values() if len(tier) > 1), roster.characters)
    return [each.name for each in peers[:2]]


def _changes(panel: Panel, selection: Selection, character: Character) -> dict[str, object]:
    """A fighter's controls, and those cells in which they differ from the roster."""
    roster, rules = selection.fighters, selection.rules
    compiler = Compiler(rules)
    tested = "skill", *SkillLever.keys(roster)
    keys = compiler.statistics_used(roster.characters)
    keys += [compiler.fighter(character).column(key) for key in tested]
    # An empty statistic is one that this fighter does not need, and is not a zero.
    usual = {key: character.numbers[key] for key in keys if key in character.numbers}
    if compiler.reads(roster.characters, "armour"):
        usual["armour"] = character.numbers.get("armour", 0)
    held = [c.weapons["weapon"] for c in roster if "weapon" in c.weapons]
    weapons = list(dict.fromkeys([*rules.settings.weapons, rules.unarmed, *held]))
    own = character.weapons.get("weapon", rules.unarmed)
    weapon = panel.menu("Weapon", weapons, own, of=character.name)
    changes: dict[str, object] = {} if weapon == own else {"weapon": weapon}
    for key, value in usual.items():
        least = 12 if key == "armour" else selection.values[-1]
        most = max(least, *(c.numbers.get(key, 0) for c in roster))
        if (moved := panel.slider(key, value, 0, most, of=character.name)) != value:
            changes[key] = moved
    return changes
