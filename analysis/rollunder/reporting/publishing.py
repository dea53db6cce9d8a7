"""Puts a finished report in its folder. It replaces or deletes only files that a report wrote."""

import json
import signal
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from rollunder import files, limits
from rollunder.errors import RollunderError
from rollunder.words import listed

MANIFEST = "manifest.json"
FORMAT = 1


def read_manifest(folder: Path) -> dict[str, Any]:
    """The folder's manifest, or nothing if a report did not write one."""
    path = folder / MANIFEST
    try:
        manifest = json.loads(files.read_bytes(path, limits.ROSTER_BYTES))
        ours = manifest["made_by"] == "rollunder" and all(
            isinstance(name, str) for name in manifest["files"]
        )
    except (ValueError, KeyError, TypeError):
        return {}
    if ours and manifest.get("format") != FORMAT:
        raise RollunderError(
            f"{path} has format {manifest.get('format')}, so it needs a newer rollunder."
        )
    return manifest if ours else {}


def _written_before(folder: Path) -> set[str]:
    """What the last report wrote. Anyone can edit a manifest, so only the folder counts."""
    names = read_manifest(folder).get("files", ())
    return {
        name
        for name in names
        if not PurePosixPath(name).is_absolute()
        and folder.resolve() in (folder / name).resolve().parents
    }


def check_folder(folder: Path, names: Iterable[str], inputs: Iterable[Path] = ()) -> None:
    if any(path.exists() and not path.is_dir() for path in (folder, *folder.parents)):
        raise RollunderError(f"{folder} is not a folder. Name another with -o.")
    ours = _written_before(folder)
    read = {path.resolve() for path in inputs}
    foreign = [
        name
        for name in names
        if ((folder / name).exists() and (name not in ours or (folder / name).resolve() in read))
        or (folder / name).is_dir()
        or (folder / name).parent.is_file()
    ]
    if foreign:
        raise RollunderError(
            f"{folder} holds {listed(foreign)}, which a report must not replace. Name another "
            "folder with -o."
        )


def publish(
    folder: Path, contents: Mapping[str, bytes], facts: Mapping[str, Any], inputs: list[Path]
) -> None:
    names = sorted([*contents, MANIFEST])
    check_folder(folder, names, inputs)
    read = {path.resolve() for path in inputs}
    stale = [
        name
        for name in _written_before(folder) - {*names}
        if (folder / name).is_file() and (folder / name).resolve() not in read
    ]

    def manifest(listing: list[str]) -> bytes:
        return json.dumps(
            {"format": FORMAT, "made_by": "rollunder", **facts, "files": listing},
            indent=1,
            default=str,
        ).encode()

    # The first manifest claims old and new files alike, so even a kill leaves none unclaimed.
    moves = [
        (MANIFEST, manifest(sorted([*names, *stale]))),
        *sorted(contents.items(), key=lambda item: "/" not in item[0]),
    ]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".rollunder-", dir=folder) as drafts:
            for number, (_, data) in enumerate([*moves, (MANIFEST, manifest(names))]):
                Path(drafts, str(number)).write_bytes(data)
            with _uninterrupted():
                for number, (name, _) in enumerate(moves):
                    (folder / name).parent.mkdir(exist_ok=True)
                    Path(drafts, str(number)).replace(folder / name)
                for name in stale:
                    (folder / name).unlink()
                Path(drafts, str(len(moves))).replace(folder / MANIFEST)
    except OSError as error:
        raise RollunderError(f"{folder} cannot be written: {error.strerror}.") from None


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """For the few milliseconds in which the folder would be half old and half new."""
    kinds = (
        (signal.SIGINT, signal.SIGTERM)
        if threading.current_thread() is threading.main_thread()
        else ()
    )
    held: list[int] = []
    before = {kind: signal.signal(kind, lambda number, _: held.append(number)) for kind in kinds}
    try:
        yield
    finally:
        for kind, handler in before.items():
            signal.signal(kind, handler)
        for number in held:
            signal.raise_signal(number)
