"""The benchmark. Every ratio comes from this one run, after a check that the answers agree.

python benchmarks/run.py [SECTION...]
"""

import os

# One core means one core, for the baselines and the peers too.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import compileall
import platform
import sys
from importlib.metadata import version

import adventures
import balancing
import combat
import exact_answers
import many_fights
import prices
import reports
import rollunder
import scaling
import simulation
import talents

SECTIONS = {
    "simulation": simulation.workloads,
    "house": simulation.house_rule,
    "combat": combat.workloads,
    "many": many_fights.workloads,
    "talents": talents.workloads,
    "adventure": adventures.workloads,
    "balance": balancing.workloads,
    "exact": exact_answers.workloads,
    "price": prices.workloads,
    "cores": scaling.cores,
    "report": reports.workloads,
    "start": scaling.start_up,
    "precision": scaling.precision,
    "growth": scaling.growth,
}


def main(wanted: list[str]) -> None:
    if not set(wanted) <= SECTIONS.keys():
        sys.exit(f"The sections are: {', '.join(SECTIONS)}")
    packages = ", ".join(
        f"{name} {version(name)}" for name in ("numpy", "pandas", "icepool", "dyce", "d20")
    )
    print(
        f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}, "
        f"{packages}"
    )
    # As pip leaves it, so that no command is timed compiling its own source.
    compileall.compile_dir(rollunder.__path__[0], quiet=1)
    for name in wanted or SECTIONS:
        SECTIONS[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
