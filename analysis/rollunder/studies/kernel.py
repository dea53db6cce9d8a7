"""Executes notebooks in this very interpreter, whatever kernels the user has installed."""

import asyncio
import os
import subprocess
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode

from rollunder.errors import RollunderError
from rollunder.interrupts import uninterrupted
from rollunder.montecarlo.progress import UNWATCHED, still_working
from rollunder.studies.launcher import write_kernel_spec

_FORMAT: Any = nbformat  # its functions have no types
_START_SECONDS = 120
_START = (
    "__import__('rollunder.notebook.session').notebook.session.start_chapter(get_ipython(), {})"
)


@dataclass(frozen=True)
class NotebookRun:
    """A notebook to execute in place."""

    path: Path
    notebook: NotebookNode
    scratch: Path  # where it finds its study, and leaves its results
    ended: Future[None] = field(default_factory=Future)

    def finish(self) -> None:
        """Wait for it, and raise its error if it failed."""
        while not self.ended.done():
            still_working()
            wait([self.ended], timeout=0.1)
        self.ended.result()


def notebook_bytes(notebook: NotebookNode) -> bytes:
    return str(_FORMAT.writes(notebook)).encode()


@contextmanager
def executing(
    runs: Sequence[NotebookRun], kernels: int, folder: Path, scratch: Path
) -> Iterator[None]:
    """Execute notebooks in the background, while the `with` block waits for each to `finish`.

    Up to `kernels` kernels work in `folder`, and each takes the next of `runs` whenever it is free.
    Their own files go in `scratch`. Leaving the block ends them all.
    """
    waiting, abandoned = deque(runs), threading.Event()

    def serve(manager: KernelManager) -> None:
        # Windows' usual loop cannot watch ZeroMQ's sockets.
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            task = runner.get_loop().create_task(_serve(manager, waiting))
            while not task.done():
                if abandoned.is_set():
                    task.cancel()
                runner.run(asyncio.wait([task], timeout=0.05))

    with ExitStack() as stack:
        # A kernel or thread that was half started could not be ended.
        with uninterrupted():
            places = [scratch / f"k{n}" for n in range(min(kernels, len(runs)))]
            managers = [stack.enter_context(_kernel(folder, place)) for place in places]
            # On threads, since the caller may be a notebook whose event loop is running.
            threads = stack.enter_context(ThreadPoolExecutor(kernels))
            # A thread must let go of its kernel before the kernel is shut down.
            stack.callback(abandoned.set)
            for manager in managers:
                threads.submit(serve, manager)
        yield


@contextmanager
def _kernel(folder: Path, scratch: Path) -> Iterator[KernelManager]:
    """A kernel that works in `folder`. An error in the `with` block kills it at once."""
    manager = KernelManager(
        kernel_name="python3",
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[str(write_kernel_spec(scratch))]),
        client_class="jupyter_client.asynchronous.AsyncKernelClient",
        connection_file=str(scratch / "kernel.json"),
    )
    try:
        manager.start_kernel(
            cwd=str(folder),
            env=os.environ | {UNWATCHED: str(scratch), "IPYTHONDIR": str(scratch)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        yield manager
    except BaseException:
        if manager.has_kernel:
            manager.shutdown_kernel(now=True)
        raise
    manager.finish_shutdown(pollinterval=0.02)
    manager.cleanup_resources()


async def _serve(manager: KernelManager, waiting: deque[NotebookRun]) -> None:
    """Execute notebooks from the shared queue in one kernel, until none is left."""
    channels: Any = manager.client()
    try:
        for number, run in enumerate(_taken(waiting)):
            try:
                if not number:
                    channels.start_channels(hb=False)
                    channels.allow_stdin = False
                    await channels.wait_for_ready(timeout=_START_SECONDS)
                await _execute(manager, channels, run)
            except Exception as error:
                # Nothing after a failed notebook is started.
                waiting.clear()
                run.ended.set_exception(_explained(error, run.path))
            else:
                run.ended.set_result(None)
        # It takes a while to end, which it can do while the page is written.
        channels.shutdown()
    finally:
        channels.stop_channels()


def _taken(waiting: deque[NotebookRun]) -> Iterator[NotebookRun]:
    """Take from a queue that other threads also take from, until it is empty."""
    with suppress(IndexError):
        while True:
            yield waiting.popleft()


async def _execute(manager: KernelManager, channels: Any, run: NotebookRun) -> None:
    # Cell by cell, since `execute` would take over Ctrl-C and the kernel's end.
    client = NotebookClient(run.notebook, km=manager, record_timing=False)
    client.log.disabled, client.kc = True, channels
    run.notebook.cells.insert(0, _FORMAT.v4.new_code_cell(_START.format(ascii(str(run.scratch)))))
    for number, cell in enumerate(run.notebook.cells):
        await client.async_execute_cell(cell, number, client.code_cells_executed)
    del run.notebook.cells[0]


def _explained(error: Exception, path: Path) -> Exception:
    """The error to show a user whose notebook failed."""
    if isinstance(error, CellExecutionError):
        kind = "" if error.ename == "RollunderError" else f"{error.ename}: "
        return RollunderError(f"The notebook {path.name} failed. {kind}{error.evalue}")
    if isinstance(error, RuntimeError):
        return RollunderError(f"Python stopped while running the notebook {path.name}: {error}.")
    return error
