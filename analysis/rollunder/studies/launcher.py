"""Starts a kernel that works in a study's folder, yet loads nothing from it unasked."""

import gc
import inspect
import json
import logging
import os
import signal
import sys
import threading
import time
from contextlib import chdir
from importlib import import_module
from importlib.machinery import FileFinder, ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from rollunder.errors import LOGGER
from rollunder.files import IN_A_STUDY
from rollunder.montecarlo.progress import UNWATCHED


def nearby_study() -> Path | None:
    """The study.toml here or one folder up, which is where it is from notebooks/."""
    return next(filter(Path.is_file, [Path("study.toml"), Path("../study.toml")]), None)


def write_kernel_spec(data_folder: Path) -> Path:
    """Make this the `python3` kernel of a Jupyter data folder. Returns its folder of kernels."""
    # An empty or relative entry would mean the study's folder.
    paths = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    spec = {
        "argv": [sys.executable, "-m", __name__, "-f", "{connection_file}"],
        "display_name": "Python 3 (rollunder)",
        "language": "python",
        "metadata": {"debugger": True},
        "env": {
            IN_A_STUDY: "1",
            "PYTHONSAFEPATH": "1",
            "PYTHONPATH": os.pathsep.join(path for path in paths if Path(path).is_absolute()),
            "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        },
    }
    folder = data_folder / "kernels" / "python3"
    folder.mkdir(parents=True)
    (folder / "kernel.json").write_text(json.dumps(spec), "utf-8")
    return folder.parent


class _SourceLoader(SourceFileLoader):
    """Ignores `__pycache__`, where a study could hold other code than the user has read."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


class _SourceFinder(FileFinder):
    """Finds only .py files, in a folder and its packages, since nobody can read compiled ones."""

    def __init__(self, folder: str) -> None:
        super().__init__(folder, (_SourceLoader, [".py"]))

    def find_spec(self, fullname: str, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = super().find_spec(fullname, target)
        if spec:
            for package in spec.submodule_search_locations or ():
                sys.path_importer_cache[package] = _SourceFinder(package)
        return spec


class _OwnModules:
    """Finds a module in the working folder for a notebook and its modules, never for a library."""

    def __init__(self) -> None:
        self.askers = {"__main__"}

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        frame, asker = inspect.currentframe(), "importlib"
        while frame and (frame := frame.f_back) and asker in ("importlib", "_frozen_importlib"):
            asker = str(frame.f_globals.get("__name__")).partition(".")[0]
        if path is not None or asker not in self.askers:
            return None
        spec = _SourceFinder(str(Path.cwd())).find_spec(name)
        if spec:
            self.askers.add(name)
        return spec


def _end_with(parent: int) -> None:
    """Wait until the process `parent` is gone, and then end this kernel and its workers."""
    while os.getppid() == parent:
        time.sleep(0.2)
    # Jupyter gives a kernel a process group of its own, which its workers share.
    os.killpg(os.getpid(), signal.SIGTERM)


def import_matplotlib() -> None:
    """It reads any matplotlibrc in the folder where it is first imported, so go elsewhere."""
    with chdir(Path(__file__).parent):
        import_module("matplotlib")


def main() -> None:
    if sys.platform != "win32":
        # In place of ipykernel's own watch, which misses an early death and leaves the workers.
        # It watches no parent 1, and with no parent at all it would print advice.
        parent, os.environ["JPY_PARENT_PID"] = int(os.environ["JPY_PARENT_PID"]), "1"
        threading.Thread(target=_end_with, args=[parent], daemon=True).start()
    if UNWATCHED in os.environ:
        # A report gives the notices about its study once, and not in each chapter.
        LOGGER.addHandler(logging.NullHandler())
        # As in the command itself: imports make little garbage, and looking for it is slow.
        gc.set_threshold(100_000)
    elif study := nearby_study():
        # JupyterLab starts a kernel beside its notebook, but a report runs it beside its study.
        os.chdir(study.parent)
    import_matplotlib()
    # Last, so that the folder cannot stand in for anything that is installed.
    sys.meta_path.append(_OwnModules())
    import_module("ipykernel.kernelapp").launch_new_instance(ignore_cwd=True, log_level="ERROR")


if __name__ == "__main__":
    main()
