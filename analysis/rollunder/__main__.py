"""`rollunder`, and `python -m rollunder`."""

import gc
import signal
import sys

from rollunder.cli import INTERRUPTED
from rollunder.interrupts import interruptible


def main() -> None:
    # Importing pandas makes little garbage, and a fifth of the time would go on looking for it.
    gc.set_threshold(100_000)
    try:
        with interruptible():
            from rollunder.cli.program import run

            status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = INTERRUPTED
    # There is nothing left to stop, and Python would print a traceback as it closes.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.freeze()
    sys.exit(status)


if __name__ == "__main__":
    # `python -m` would import from the current folder, which may be a stranger's study.
    if not sys.flags.safe_path:
        del sys.path[0]
    main()
