"""Brings up to date the cells that users copied from an earlier release's notebooks.

A cell of ours that has changed since a release lists the SHA-256 of each earlier text in its
metadata, under rollunder.replaces. It must define every name that those did.
"""

import hashlib
import json
from functools import cache

from rollunder.studies.parameters import Node
from rollunder.studies.study import NOTEBOOKS


def upgrade(notebook: Node) -> None:
    """Put today's code in each such cell. Words, parameters and edited cells stay as they are."""
    for cell in notebook["cells"]:
        digest = hashlib.sha256(cell["source"].strip().encode(errors="replace")).hexdigest()
        if cell["cell_type"] == "code" and (today := _successors().get((cell.get("id"), digest))):
            cell["source"] = "".join(today["source"])
            if tags := today["metadata"].get("tags"):
                cell["metadata"]["tags"] = sorted({*cell["metadata"].get("tags", ()), *tags})


@cache
def _successors() -> dict[tuple[str | None, str], Node]:
    """By the id and digest of the cell that each replaces."""
    return {
        (cell["id"], digest): cell
        for path in NOTEBOOKS.glob("*.ipynb")
        for cell in json.loads(path.read_bytes())["cells"]
        for digest in cell["metadata"].get("rollunder", {}).get("replaces", ())
    }
