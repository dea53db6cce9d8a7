"""Ctrl-C at random moments, sent to the whole process group as a terminal sends it.

For a longer run: python tests/system/test_ctrl_c.py 200
"""

import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

pytestmark = [
    pytest.mark.system,
    pytest.mark.skipif(sys.platform != "linux", reason="looks for processes in /proc"),
]

SAMPLES = Path(__file__).parents[1] / "samples"
# Each takes longer than its seconds, within which Ctrl-C comes.
LINES = {
    "test 50 --trials 1e12": 2,
    "dice 100d1000 --trials 1e11": 4,
    "fight warband.csv Ogryn*9 Duellist*9 --trials 1e10": 3,
    "tournament many.csv --method exact": 4,
    "tournament warband.csv --trials 1e9": 3,
    "balance some.csv -o balanced.csv": 5,
    "price warband.csv --line-ups 20000": 5,
    "report -o out": 8,
}
PROMPT_SECONDS = 10  # on a busy machine, where an import alone can take several
# The clock starts at the first import in `main`, since until then Ctrl-C is Python's to handle.
# With a second thread the workers are new processes, as on Windows and macOS, and not forks.
START = """
import os, signal, sys, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
if sys.argv.pop(1) == "new":
    threading.Thread(target=threading.Event().wait, daemon=True).start()

class Clock:
    def find_spec(self, name, *_):
        if name == "rollunder.cli.program":
            os.write(1, b".")

sys.meta_path.insert(0, Clock())
from rollunder.__main__ import main
main()
"""


def write_rosters(folder):
    shutil.copy(SAMPLES / "warband.csv", folder)
    dice = random.Random(1)
    rows = [
        f"C{n},{','.join(str(dice.randint(25, 70)) for _ in range(5))},sword\n" for n in range(400)
    ]
    for name, count in (("many.csv", 400), ("some.csv", 120)):
        (folder / name).write_text("name,WS,S,T,I,Wp,weapon\n" + "".join(rows[:count]))


def processes_using(scratch):
    """Kernels and workers may leave the process group, but they keep our environment."""
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if f"TMPDIR={scratch}".encode() in path.read_bytes().split(b"\0"):
                found.append(int(path.parent.name))
    return found


def interrupt(line, workers, delay, folder):
    """Returns how the command ended, how many seconds that took, and what was wrong."""
    scratch = folder / "scratch"
    scratch.mkdir()
    write_rosters(folder)
    with tempfile.TemporaryFile("w+") as told:
        command = subprocess.Popen(
            [sys.executable, "-P", "-c", START, workers, *line.split()],
            cwd=folder,
            env=os.environ | {"TMPDIR": str(scratch)},
            stdout=subprocess.PIPE,
            stderr=told,
            start_new_session=True,
        )
        os.read(command.stdout.fileno(), 1)
        time.sleep(delay)
        pressed = time.monotonic()
        if command.poll() is None:
            os.killpg(command.pid, signal.SIGINT)
        faults, answer = [], b""
        try:
            answer = command.communicate(timeout=PROMPT_SECONDS)[0]
        except subprocess.TimeoutExpired:
            faults.append("it did not end")
            command.kill()
            command.wait()
        seconds = time.monotonic() - pressed
        left = processes_using(scratch)
        for process in left:
            with suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)
        told.seek(0)
        errors = told.read()
    if b"Stopped early" in answer and command.returncode in (0, 1):
        ending = "best so far"
    elif command.returncode == 0 and (folder / "out" / "index.html").exists():
        ending = "already done"  # A quick machine can finish the report first.
    else:
        ending = f"status {command.returncode}"
        if command.returncode != 130:
            faults.append(f"{ending}: {errors}")
    if any(word in errors for word in ("Traceback", "Warning", "Exception", "Error")):
        faults.append(errors)
    if left:
        faults.append(f"{len(left)} processes were left")
    faults += [f"{path} was left" for path in [*scratch.iterdir(), *folder.rglob(".rollunder-*")]]
    return ending, seconds, faults


def trial(seed):
    dice = random.Random(seed)
    line, longest = list(LINES.items())[seed % len(LINES)]
    # Squared, so that the imports get their share.
    workers, delay = dice.choice(["forked", "new"]), longest * dice.random() ** 2
    with tempfile.TemporaryDirectory() as folder:
        ending, seconds, faults = interrupt(line, workers, delay, Path(folder))
    return f"{line} ({workers}) after {delay:.2f} s", ending, seconds, faults


@pytest.mark.parametrize("seed", range(2 * len(LINES)))
def test_ctrl_c_at_a_random_moment_ends_the_command_cleanly(seed):
    what, _, _, faults = trial(seed)
    assert not faults, what


if __name__ == "__main__":
    endings = Counter()
    for seed in range(int(sys.argv[1])):
        what, ending, seconds, faults = trial(seed)
        endings["FAULTY" if faults else ending] += 1
        print(f"{seed}: {what}: {ending} in {seconds:.2f} s", *faults, sep="\n    ", flush=True)
    print(dict(endings))
    sys.exit("FAULTY" in endings)
