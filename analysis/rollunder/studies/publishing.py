"""Puts a finished report in its folder. It follows no link, and loses no file and no edit."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from rollunder import files, limits
from rollunder.errors import RollunderError, notice
from rollunder.words import listed

MANIFEST = "manifest.json"
FORMAT = 1
# The manifest holds its own hash too, which is taken with this in its place.
_BLANK = "-" * 64
_REPORTS_FILES = re.compile(
    r"index\.html|README\.md|manifest\.json|tables\.xlsx"
    r"|(figures|tables|notebooks)/[^/\0]+\.(png|csv|ipynb)"
)


def read_manifest(folder: Path) -> dict[str, Any]:
    """The folder's manifest, or nothing if a report did not write one."""
    path = folder / MANIFEST
    with files.explained(path, "read"):
        data = files.read_bytes(path, limits.ROSTER_BYTES) if path.is_file() else b""
    try:
        manifest = json.loads(data)
        ours = manifest["made_by"] == "rollunder" and all(
            isinstance(name, str) for name in manifest["files"]
        )
    except (ValueError, KeyError, TypeError):
        return {}
    if not ours:
        return {}
    if manifest.get("format") != FORMAT:
        raise RollunderError(
            f"{path} has format {manifest.get('format')}, so it needs a newer rollunder."
        )
    # Anyone can write a manifest, so it can claim only what a report could have written.
    with files.explained(path, "read"):
        possible = filter(_REPORTS_FILES.fullmatch, manifest["files"])
        return {**manifest, "files": [name for name in possible if files.is_inside(folder, name)]}


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _written_before(folder: Path) -> dict[str, bool]:
    """The last report's files in a real folder, and whether each is known to be unedited."""
    manifest, found = read_manifest(folder), {}
    hashes = manifest.get("sha256")
    for name in manifest.get("files", ()):
        path = folder / name
        if not path.is_file():
            continue
        then = str(hashes.get(name)) if isinstance(hashes, dict) else _BLANK
        data = path.read_bytes()
        if name == MANIFEST:
            data = data.replace(then.encode(), _BLANK.encode())
        found[name] = _hash(data) == then
    return found


def check_folder(folder: Path, names: Iterable[str], inputs: Sequence[Path]) -> None:
    """Refuse a folder in which writing these files would replace one that is not a report's.

    `names` are paths within it. `inputs` are the study's own files, which are never replaced.
    """
    with files.explained(folder):
        place = files.real(folder)
        if any(path.exists() and not path.is_dir() for path in (place, *place.parents)):
            raise RollunderError(f"{folder} is not a folder. Name another.")
        ours = [place / name for name in _written_before(place)]
        foreign = []
        for name in names:
            path = files.real(files.inside(folder, name))
            replaceable = files.among(path, ours) and not files.among(path, inputs)
            if path.parent.is_file() or (os.path.lexists(path) and not replaceable):
                foreign.append(name)
            else:
                files.check_writable(folder / name)
    if foreign:
        raise RollunderError(
            f"{folder} holds {listed(foreign)}, which a report must not replace. Name another "
            "folder."
        )


def publish(
    folder: Path, contents: Mapping[str, bytes], facts: Mapping[str, object], inputs: Sequence[Path]
) -> None:
    """Write a report's files all at once, and remove those that only the last report had.

    `contents` has each file by its path within `folder`, and `facts` go in the manifest. A file
    edited since the last report is first copied to kept-N. `inputs` are never touched.
    """
    # The manifest goes before the files that it claims, so even a kill leaves none unclaimed.
    contents = {MANIFEST: _manifest(contents, facts), **contents}
    check_folder(folder, contents, inputs)
    with files.explained(folder):
        place = files.real(folder)
        before = _written_before(place)
        stale = [
            name
            for name in before
            if name not in contents and not files.among(place / name, inputs)
        ]
        going = [place / name for name in (*stale, *contents)]
        edited = [name for name in before if not before[name] and files.among(place / name, going)]
        kept = next(f"kept-{n}" for n in count(1) if not os.path.lexists(place / f"kept-{n}"))
    files.write_together(
        {folder / name: contents.get(name) for name in (*stale, *contents)},
        copies={folder / kept / name: place / name for name in edited},
    )
    if edited:
        which = "The last report" if len(edited) == len(before) else listed(edited)
        notice(f"{which} may have been edited, so there is a copy in {folder / kept}.")


def _manifest(contents: Mapping[str, bytes], facts: Mapping[str, object]) -> bytes:
    """The manifest as JSON, with the SHA-256 of each file and of itself."""
    hashes = {MANIFEST: _BLANK} | {name: _hash(contents[name]) for name in sorted(contents)}
    listing = {"files": sorted(hashes), "sha256": hashes}
    manifest = {"format": FORMAT, "made_by": "rollunder", **facts, **listing}
    text = json.dumps(manifest, indent=1, default=str)
    return _hash(text.encode()).join(text.rsplit(_BLANK, 1)).encode()
