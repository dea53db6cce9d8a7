"""Editing a rule file, an adventure or a study: which it is, and where its mistakes are."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import tomlkit

from rollunder import files, limits
from rollunder.decoding import decode
from rollunder.errors import RollunderError, notices_held, unknown
from rollunder.game.combat.compile.notices import notice_idle_rules, notice_mistaken_talents
from rollunder.game.rules.combat_references import names_of_a_fighter
from rollunder.game.rules.documents import read_toml
from rollunder.game.rules.layers import preset_file
from rollunder.game.rules.rules import load_rules
from rollunder.studies.adventures import read_adventure
from rollunder.studies.study import StudyFile, beside, read_study
from rollunder.words import plain
from rollunder.workbench.folder import Game, contents, toml_files

# The command that shows what each kind of file does.
COMMANDS = {"rules": "compare", "adventure": "adventure", "study": "check"}
_KEY = r"""(?:[\w-]+|"[^"]*"|'[^']*')"""
_HEADER = re.compile(rf"\s*(\[\[?)\s*({_KEY}(?:\s*\.\s*{_KEY})*)\s*\]")
_SETTING = re.compile(rf"\s*({_KEY}(?:\s*\.\s*{_KEY})*)\s*=")


class Mistake(NamedTuple):
    line: int  # from 1, or 0 if it is at no one line
    says: str


def editable(name: str) -> Path:
    """Only a TOML file at the top of the folder."""
    if name not in (known := [path.name for path in toml_files()]):
        raise RollunderError(unknown("file", name, known))
    return Path(name)


def kind_of(path: Path) -> str:
    """Told by its text, since it may not be valid."""
    text = (contents(path) or b"").decode(errors="replace")
    if re.search(r"(?m)^\s*(\[\[step\]\]|step\s*=)", text):
        return "adventure"
    first_keys = {
        m[1] for line in text.partition("\n[")[0].splitlines() if (m := _SETTING.match(line))
    }
    of_a_study = StudyFile.model_fields.keys() - {"title"}
    return "study" if path.name == "study.toml" or first_keys & of_a_study else "rules"


def has_seed(name: str) -> bool:
    return "seed" in read_toml(Path(name))


def extended_by(name: str) -> str:
    """What a rule file changes. Empty for a whole game."""
    return str(read_toml(Path(name)).get("extends", ""))


def aids(path: Path, kind: str) -> dict[str, str]:
    """By title, text that helps to write this kind of file."""
    if kind == "adventure":
        steps = Path(__file__).with_name("steps.toml").read_text("utf-8")
        return {"Each kind of step, to copy from": steps}
    found = {}
    with suppress(RollunderError), notices_held():
        if kind == "rules" and (base := extended_by(path.name)):
            source = beside(Path(), base)
            file = preset_file(source) if isinstance(source, str) else source
            text = decode(files.read_bytes(file, limits.RULE_FILE_BYTES), file)
            found[f"{base}, to copy from"] = text
            if (rules := load_rules(source)).can_fight:
                names = names_of_a_fighter(rules.combat, rules.talents, rules.settings)
                title = "What a fight's formulas can read of a fighter, or with foe_ of its foe"
                found[title] = ", ".join(sorted({*names}, key=str.casefold))
    return found


def first_house_rule(game: Game) -> str:
    settings = tomlkit.dumps({"format": 1, "extends": game.study.rules or game.rules.name})
    return f"# A house rule holds only what it changes.\n{settings}"


def first_adventure(game: Game, party: Sequence[str], foe: str) -> str:
    """One fight, by the study's own rules and roster."""
    shared = game.study.model_dump(
        include={"roster", "set", "encoding", "column"}, exclude_unset=True
    )
    head = {"format": 1, "title": "My adventure", "rules": game.study.rules or game.rules.name}
    step = {"name": "The first fight", "fight": foe}
    return tomlkit.dumps({**head, "party": ",".join(party), **shared, "step": [step]})


def mistakes(path: Path, text: str) -> list[Mistake]:
    """In text that is not yet saved."""
    kind = kind_of(path)
    try:
        with files.as_if_saved({path: text.encode()}), notices_held() as notices:
            if kind == "adventure":
                adventure = read_adventure(path)
                adventure.planner("nothing").plan(adventure.file.step)
            elif kind == "study":
                read_study(path)
            elif (rules := load_rules(path)).can_fight:
                notice_idle_rules(rules)
                notice_mistaken_talents(rules, rules.talents)
        # The notices of a study or an adventure are about its roster, and go with its answer.
        found = notices if kind == "rules" else []
    except RollunderError as error:
        found = str(error).splitlines()
    return [Mistake(_line_of(says, path, text), says) for says in dict.fromkeys(found)]


def _keys_by_line(text: str) -> dict[int, list[str]]:
    """The whole key of each line that has one. The second [[step]] is "step", "2"."""
    keys: dict[int, list[str]] = {}
    table: list[str] = []
    counts: dict[str, int] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if header := _HEADER.match(line):
            table = _parts(header[2])
            if header[1] == "[[":
                counts[header[2]] = counts.get(header[2], 0) + 1
                table.append(str(counts[header[2]]))
            keys[number] = table
        elif setting := _SETTING.match(line):
            keys[number] = [*table, *_parts(setting[1])]
    return keys


def _parts(key: str) -> list[str]:
    return [plain(part) for part in re.findall(_KEY, key)]


def _line_of(message: str, path: Path, text: str) -> int:
    """A message names a line, or else a key. The line whose key shares most of that one has it.

    Among equals it is one that holds the word that the message quotes, and then the shortest key.
    """
    if not message.startswith(str(path)):
        return 0
    if line := re.search(r"\(at line (\d+)", message):
        return int(line[1])
    # Such as "step 2 (The lookout), on_fail.health: ...", or "test.outcomes[1].when: ...".
    said = re.sub(r" \(.*?\)(?=[,:])", "", message.removeprefix(str(path)))
    quoted = re.findall(r'"([^"]+)"', said)[:1]
    wanted = [*map(plain, [*re.findall(r"[\w-]+", said.partition(":")[0]), *quoted])]
    keys, lines = _keys_by_line(text), text.split("\n")

    def likeness(number: int) -> tuple[int, bool, int]:
        pairs = zip(keys[number], wanted, strict=False)
        shared = len([*takewhile(lambda pair: pair[0] == pair[1], pairs)])
        return shared, any(word in lines[number - 1] for word in quoted), -len(keys[number])

    best = max(keys, key=likeness, default=0)
    return best if best and any(likeness(best)[:2]) else 0
