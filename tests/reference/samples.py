"""Where the sample rosters are, and what they hold."""

import csv
from pathlib import Path

ROOT = Path(__file__).parents[2]
WARBAND = ROOT / "tests" / "samples" / "warband.csv"
PARTY = ROOT / "tests" / "samples" / "party.csv"
EMBERS = ROOT / "tests" / "samples" / "tactics" / "embers.csv"
BENCHMARK = ROOT / "benchmarks" / "benchmark.csv"


def rows_of(path):
    """A plain CSV roster's rows, by name, without their blank cells."""
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return {
            row["name"]: {
                key: int(cell) if cell.isdigit() else cell for key, cell in row.items() if cell
            }
            for row in csv.DictReader(file)
        }


def line_up(side, rows):
    """The rows of a side such as `Knight+cleave*2,Archer`."""
    found = []
    for group in side.split(","):
        who, _, count = group.partition("*")
        name, *added = who.split("+")
        row = rows[name]
        if added:
            own = [row["talents"]] if "talents" in row else []
            row = row | {"talents": ", ".join(own + added)}
        found += [row] * int(count or 1)
    return found
