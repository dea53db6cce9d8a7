"""The grid of characters, and pasting more."""

import re
from typing import Any

from flask import Blueprint, render_template, request
from werkzeug.wrappers import Response as Reply

from rollunder import files, limits
from rollunder.errors import RollunderError
from rollunder.words import counted, listed
from rollunder.workbench import grid
from rollunder.workbench.folder import version_of
from rollunder.workbench.views.shared import folder
from rollunder.workbench.views.start import home

views = Blueprint("characters", __name__)
_ROWS_ON_A_PAGE = 60


@views.get("/characters")
def characters() -> Reply | str:
    game = folder.game()
    if not game.is_started:
        return home()
    shown: dict[str, Any] = {"section": "Characters", "game": game.rules}
    try:
        shown["understood"] = grid.understood(game.roster)
        cells = grid.RosterGrid(game)
    except RollunderError as error:
        return render_template("characters.html", problem=str(error), **shown)
    if cells.is_copy:
        shown["understood"] = grid.understood(cells.roster)
    first = max(request.args.get("from", 0, int), 0)
    rows = list(enumerate(cells.rows))
    top = [] if cells.layout.across or not first else rows[cells.layout.start :][:1]
    return render_template(
        "characters.html",
        cells=cells,
        rows=[*top, *rows[first : first + _ROWS_ON_A_PAGE]],
        firsts=range(0, len(rows), _ROWS_ON_A_PAGE),
        first=first,
        height=len(rows),
        headings=rows[0 if cells.layout.across else cells.layout.start][1],
        marks=cells.marks(shown["understood"]),
        version=_roster_version(),
        **shown,
    )


def _roster_version() -> str:
    """Of all that decides which cells a page of characters shows."""
    game = folder.game()
    paths = [each.path for each in game.roster.documents if each.path]
    read = (files.read_bytes(path, limits.ROSTER_BYTES) for path in paths)
    return version_of(b"".join([game.roster_name.encode(), *read]))


@views.post("/characters/cells")
def save_cells() -> dict[str, str]:
    spots = ((re.fullmatch(r"(\d{1,6})-(\d{1,5})", key), key) for key in request.form)
    texts = {(int(at[1]), int(at[2])): request.form[key] for at, key in spots if at}
    with folder.saving:
        cells = grid.RosterGrid(folder.game())
        if request.form.get("version") != _roster_version():
            raise RollunderError(
                f"{folder.game().roster.label} was changed somewhere else, so nothing was "
                "saved. Note your edits, and reload this page."
            )
        data = cells.edited(texts, request.form.getlist("remove", int))
        cells.save(folder, "Saved the characters", data)
    return {}


@views.post("/characters/pasted")
def paste() -> dict[str, str]:
    """Show what was understood of some text or a file, or add it to the roster."""
    upload, action = request.files.get("file"), request.form.get("action")
    if upload and upload.filename:
        name, data = upload.filename, upload.read()
    elif text := request.form.get("text", "").strip("\r\n"):
        name, data = "pasted.txt", text.encode()
    else:
        return {"html": ""}
    with folder.saving:
        newcomers = grid.pasted(name, data, folder.game())
        if action == "replace":
            grid.replace_roster(folder, newcomers)
        elif action == "add":
            cells = grid.RosterGrid(folder.game())
            says = f"Added {listed(newcomers.names, 3)}"
            cells.save(folder, says, cells.with_more(newcomers))
        else:
            count = counted(len(newcomers), "character")
            understood = grid.understood(newcomers)
            return {"html": render_template("pasted.html", understood=understood, count=count)}
    return {}
