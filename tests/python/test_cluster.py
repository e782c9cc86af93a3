"""Sweeps, here and on other processes."""

import multiprocessing
import os
import pickle
import signal
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sheaf
from sheaf import _cluster

OUTPUTS = ["total", "RAND()", "VISIT(years)"]
SCENARIOS = pd.DataFrame({"rate": np.linspace(0, 0.1, 600), "years": np.arange(600) % 40})


def make_visit(folder: Path, fatal_years: int | None = None):
    """A function that notes where it is unpickled, and kills the first other process that calls it with those years."""
    owner = os.getpid()

    class Visit:
        def __call__(self, years: float) -> float:
            if years == fatal_years and os.getpid() != owner:
                try:
                    (folder / "killed").touch(exist_ok=False)
                except FileExistsError:
                    return years
                os.kill(os.getpid(), signal.SIGKILL)
            return years

        def __getstate__(self):
            return True

        def __setstate__(self, state):
            with (folder / "arrivals").open("a") as log:
                print(os.getpid(), file=log)

    return Visit()


@pytest.fixture
def seeded(savings):
    """A workbook whose file is gone, as it is for a worker on another machine."""
    savings.save("savings.sheet")
    book = sheaf.open("savings.sheet", seed=7)
    Path("savings.sheet").unlink()
    return book


def has_come_once_to_each_worker():
    arrivals = Path("arrivals").read_text().split()
    return len(arrivals) == len(set(arrivals))


def test_each_form_of_scenarios_comes_back_with_the_results(savings):
    frame = pd.DataFrame({"plan": ["a", "b"], "rate": [0.5, 1], "years": [2, np.nan]}, index=[7, 5])
    result = savings.sweep(frame, ["total", "total > 5000"], labels="plan")
    pd.testing.assert_frame_equal(result, frame.assign(total=[2250.0, 1024000.0], **{"total > 5000": [False, True]}))
    assert savings.sweep({"years": range(2)}, "total") == {"years": [0, 1], "total": [1000, 1030]}
    rows = savings.sweep([{"years": 1}, {"rate": 1}], ["total", "{rate, years}"])
    assert rows == [
        {"years": 1, "total": 1030, "{rate, years}": [[0.03, 1]]},
        {"rate": 1, "total": 1024000, "{rate, years}": [[1, 10]]},
    ]
    assert savings.sweep({"rate": [date(2026, 3, 1), "=1"]}, "B1")["B1"] == [date(2026, 3, 1), "=1"]
    assert savings.sweep(frame[:0], "total", labels="plan").shape == (0, 4)
    assert savings["rate"] == 0.03


@pytest.mark.parametrize(
    "scenarios", [{"nosuch": [1]}, {"rate": [1], "years": [1, 2]}, [1], 5, {1: [1]}, {"rate": [[1]]}]
)
def test_bad_scenarios(savings, scenarios):
    with pytest.raises(sheaf.Failure):
        savings.sweep(scenarios, "total")


def test_random_numbers_follow_from_the_seed_and_the_row(seeded):
    draws = seeded.sweep({"trial": range(50)}, "RAND()", labels="trial")["RAND()"]
    assert len(set(draws)) == 50
    assert seeded.sweep({"trial": [31, 4]}, "RAND()", labels="trial")["RAND()"] == [draws[31], draws[4]]


@pytest.mark.parametrize("method", ["threads", "fork", "spawn"])
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_executors_give_the_local_values(seeded, tmp_path, method):
    seeded.function(make_visit(tmp_path), name="VISIT")
    local = seeded.sweep(SCENARIOS, OUTPUTS)
    assert np.allclose(local["total"], 1000 * (1 + SCENARIOS["rate"]) ** SCENARIOS["years"])
    pool = ThreadPoolExecutor(2) if method == "threads" else ProcessPoolExecutor(2, multiprocessing.get_context(method))
    with pool:
        pd.testing.assert_frame_equal(seeded.sweep(SCENARIOS, OUTPUTS, executor=pool), local, check_exact=True)
    assert method == "threads" or has_come_once_to_each_worker()


def test_workers_on_other_machines_get_the_workbook_by_message(savings):
    class Remote(Executor):
        def submit(self, function, rows, parcel, *more):
            if isinstance(parcel.content, Path):
                parcel.content.write_bytes(pickle.dumps("another file of that name"))
            future = Future()
            future.set_result(function(*pickle.loads(pickle.dumps((rows, parcel, *more)))))
            return future

    _cluster._kept.clear()
    assert savings.sweep({"years": [0, 1]}, "total", executor=Remote())["total"] == [1000, 1030]


def test_a_pool_that_loses_a_process(seeded, tmp_path):
    seeded.function(make_visit(tmp_path, fatal_years=30), name="VISIT")
    pool = ProcessPoolExecutor(2, multiprocessing.get_context("spawn"))
    with pool, pytest.warns(sheaf.Notice, match="executor broke"):
        result = seeded.sweep(SCENARIOS, OUTPUTS, executor=pool)
    pd.testing.assert_frame_equal(result, seeded.sweep(SCENARIOS, OUTPUTS), check_exact=True)


def test_a_dask_cluster_that_loses_a_worker(seeded, tmp_path):
    from distributed import Client, LocalCluster

    seeded.function(make_visit(tmp_path, fatal_years=30), name="VISIT")
    # Even without a dashboard the scheduler serves HTTP, so that is bound to loopback too.
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        result = seeded.sweep(SCENARIOS, OUTPUTS, executor=client)
    assert Path("killed").exists() and has_come_once_to_each_worker()
    pd.testing.assert_frame_equal(result, seeded.sweep(SCENARIOS, OUTPUTS), check_exact=True)
