"""Runs the same blocks on a Dask cluster. A block carries its tables, so workers need no files."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, nullcontext
from functools import partial
from importlib import import_module
from typing import Any

from rollunder.errors import RollunderError, quoted
from rollunder.montecarlo.executors.interface import Answer, Executor, wait_for

_PATIENCE_SECONDS = 4
# Long enough for Dask to start a worker again after it has died.
_RESTART_SECONDS = 15


class Cluster:
    """An `Executor` that sends each piece of work to a Dask client."""

    def __init__(self, client: Any) -> None:
        self.client = client
        self.capacity = 3 * sum(client.nthreads().values())

    def submit(self, work: Callable[[], Answer], more: float) -> Callable[[], Answer]:
        # Dask runs a block again elsewhere if its worker dies, and the block's seed goes with it.
        future = self.client.submit(work, pure=False)
        return partial(wait_for, future, partial(_wait_for_a_worker, self.client))


@contextmanager
def cluster(scheduler: object) -> Iterator[Executor]:
    """Use a scheduler's address, or a client that the caller keeps open."""
    try:
        import distributed
    except ImportError:
        raise RollunderError(
            'A scheduler needs the cluster extra. In the project folder: pip install ".[cluster]"'
        ) from None
    if not isinstance(scheduler, str | distributed.Client):
        raise RollunderError("The scheduler must be an address or a Dask client.")
    connect = partial(_connected, distributed.Client)
    with connect(scheduler) if isinstance(scheduler, str) else nullcontext(scheduler) as client:
        _check_workers(client)
        try:
            yield Cluster(client)
        except Exception as error:
            # Dask has no one error for this: it depends on what the client was doing at the time.
            if client.status == "running" and not isinstance(
                error, CancelledError | OSError | distributed.KilledWorker
            ):
                raise
            raise RollunderError(
                f"The Dask cluster was lost before the work was done: {error}"
            ) from None


def _connected(connect: Callable[..., object], address: str) -> Any:
    """A client for the scheduler at `address`, or an error within a few seconds."""
    # Dask's own timeout does not cover a port that accepts and then stays silent.
    client: Future[object] = Future()

    def dial() -> None:
        try:
            client.set_result(connect(address, timeout=_PATIENCE_SECONDS, set_as_default=False))
        except Exception as error:
            client.set_exception(error)

    threading.Thread(target=dial, daemon=True).start()
    try:
        return client.result(_PATIENCE_SECONDS + 2)
    except (OSError, ValueError, RuntimeError):
        raise RollunderError(
            f"No Dask scheduler answered at {quoted(address)} within {_PATIENCE_SECONDS} seconds. "
            "An address looks like tcp://127.0.0.1:8786."
        ) from None


def _wait_for_a_worker(client: Any, seconds: float = _RESTART_SECONDS) -> None:
    """Dask itself would wait for ever for one to join."""
    try:
        client.wait_for_workers(1, timeout=seconds)
    except TimeoutError:
        raise RollunderError(
            f"The Dask scheduler has had no workers for {seconds} seconds."
        ) from None


def _check_workers(client: Any) -> None:
    """Refuse a cluster with no workers, or with other versions than this process has."""

    # Nested, so that Dask sends the function itself: a worker of another release may lack it.
    def version(package: str) -> object:
        # Not the installer's record, which stays behind when a checkout moves to other code.
        return import_module(package).__version__

    _wait_for_a_worker(client, _PATIENCE_SECONDS)
    for package in ("rollunder", "numpy"):
        for worker, theirs in client.run(version, package, on_error="return").items():
            # A worker that has just died is Dask's to deal with.
            if theirs != version(package) and not isinstance(theirs, OSError):
                raise RollunderError(
                    f"The Dask worker {worker} needs {package} {version(package)}, as here, "
                    "or a seed would not repeat its result."
                )
