"""Whole reports, as a user runs them."""

import tempfile
from pathlib import Path

from measuring import table, wall

_REPORTS = {"both games": (), "`--rules coc7`": ("--rules", "coc7", "--seed", 1)}


def workloads() -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = [
            [name, f"{wall('report', *options, '-o', Path(folder, str(n))):.1f}"]
            for n, (name, options) in enumerate(_REPORTS.items())
        ]
    table("A report: seconds on two cores", ["report", "seconds"], rows)
