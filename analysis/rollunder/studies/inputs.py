"""What a report's numbers rest on besides its rules and roster, so that `--since` can name it."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TypeAlias

from rollunder import files, limits
from rollunder.game.rules.differences import ChangedSetting
from rollunder.game.rules.documents import as_toml, read_toml
from rollunder.game.rules.layers import leaves
from rollunder.studies.adventures import inherited, read_adventure
from rollunder.studies.exhibits import Exhibit
from rollunder.studies.study import GameFile, Study

# For each input, as a sentence would name it: its settings, as a TOML file writes them.
Inputs: TypeAlias = Mapping[str, Mapping[str, str]]

# These move a figure only by noise.
_OF_SAMPLING = ("seed", "trials")
# What follows from these is told as a change of rules or roster, or as a table that one lacks.
_TOLD_ELSEWHERE = (*GameFile.model_fields, "notebooks", "extra_notebooks")


def inputs_of(study: Study, exhibits: Iterable[Exhibit]) -> Inputs:
    """For the manifest."""
    own = _settings(study.path, _TOLD_ELSEWHERE) if study.path else {}
    rivals = [path for rival in study.rivals for path in rival.files]
    found = {"The study": own | _hashes(rivals, study)}
    for name, path in zip(study.file.adventures, study.adventures, strict=True):
        named = read_adventure(path, **inherited(study, path)).roster.files
        found[f"The adventure {name}"] = _settings(path, _OF_SAMPLING) | _hashes(named, study)
    for each in exhibits:
        if each.table is not None:
            conditions = {"conditions": as_toml(each.conditions)} if each.conditions else {}
            found[f"The table {each.name}"] = conditions
    return found


def _settings(path: Path, without: Iterable[str]) -> dict[str, str]:
    document = read_toml(path)
    for key in without:
        document.pop(key, None)
    for key in ("step", "expect"):
        document |= {f"{key}[{n}]": each for n, each in enumerate(document.pop(key, ()), 1)}
    return {key: as_toml(value) for key, value in leaves(document)}


def _hashes(paths: Iterable[Path], study: Study) -> dict[str, str]:
    """Of files other than the study's rules and roster. A hash is too long for a `ChangedSetting`
    to quote, so it says only that the file is rewritten."""
    compared = {path.resolve() for path in (study.roster or study.rules).files}
    return {
        path.name: hashlib.sha512(files.read_bytes(path, limits.ROSTER_BYTES)).hexdigest()
        for path in paths
        if path.resolve() not in compared
    }


def edits(before: Inputs, after: Inputs) -> Iterator[tuple[str, list[ChangedSetting]]]:
    """Each input that both reports have, with any settings of it that changed."""
    for name, new in after.items():
        old = before.get(name, new)
        both = (ChangedSetting(key, old.get(key, ""), new.get(key, "")) for key in {**old, **new})
        if changes := [change for change in both if change.old != change.new]:
            yield name, changes
