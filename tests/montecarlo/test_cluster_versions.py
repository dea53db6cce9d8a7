"""A Dask worker must run the same release, or a seed would not repeat its result."""

import pickle
from unittest.mock import Mock

import cloudpickle
import pytest

import rollunder as ru
from rollunder.montecarlo.executors.cluster import _check_workers


def client_whose_worker_runs(release):
    """The worker's package was installed as ours was, as when a checkout moves to other code."""

    def run(function, *arguments, on_error):
        sent = pickle.loads(cloudpickle.dumps(function))
        with pytest.MonkeyPatch.context() as worker:
            worker.setattr(ru, "__version__", release)
            return {"w1": sent(*arguments)}

    return Mock(run=run)


def test_a_worker_is_known_by_the_code_that_it_runs():
    _check_workers(client_whose_worker_runs(ru.__version__))
    # The code of 0.2.0 also calls itself 0.1.0.
    with pytest.raises(ru.RollunderError, match=f"w1 needs rollunder {ru.__version__}"):
        _check_workers(client_whose_worker_runs("0.1.0"))
