"""Where the sample rosters are."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
WARBAND = ROOT / "tests" / "samples" / "warband.csv"
PARTY = ROOT / "tests" / "samples" / "party.csv"
BENCHMARK = ROOT / "benchmarks" / "benchmark.csv"
