"""Spreads a sweep over an executor or a Dask client, in batches of rows.

A row's results depend on that row alone, so a batch may run anywhere, and again if its worker is lost.
"""

import hashlib
import pickle
import tempfile
import warnings
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor, as_completed
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from threading import Lock
from typing import Any

from ._sweep import Results, Rows, Sweep
from ._values import Notice, WrongType
from ._workbook import Workbook

# Enough batches to even out the work of a few hundred cores, and few enough that sending them costs little.
MOST_BATCHES = 256
MOST_KEPT_WORKBOOKS = 2

# A worker's workbooks by their digest, the latest last.
_kept: dict[str, Workbook] = {}
_keeping = Lock()


@dataclass(frozen=True)
class Parcel:
    """A pickled workbook, or the file in which workers on this machine find it."""

    digest: str
    content: bytes | Path

    def unpack(self) -> Workbook | None:
        """Gives None on a worker that cannot see the file."""
        with _keeping:
            book = _kept.pop(self.digest, None)
            if book is None:
                try:
                    content = self.content.read_bytes() if isinstance(self.content, Path) else self.content
                except OSError:
                    return None
                # On another machine the path may be someone else's file, and a pickle runs code.
                if hashlib.sha256(content).hexdigest() != self.digest:
                    return None
                book = pickle.loads(content)
            _kept[self.digest] = book
            if len(_kept) > MOST_KEPT_WORKBOOKS:
                del _kept[next(iter(_kept))]
            return book


def pack(book: Workbook) -> Parcel:
    # cloudpickle, which comes with Dask, can also send lambdas and the functions of a notebook.
    content = import_module("cloudpickle" if find_spec("cloudpickle") else "pickle").dumps(book)
    return Parcel(hashlib.sha256(content).hexdigest(), content)


def run_batch(rows: Rows, parcel: Parcel, sweep: Sweep) -> Results | None:
    book = parcel.unpack()
    return None if book is None else sweep.run(book, rows)


def on_dask(client: Any, parcel: Parcel, sweep: Sweep, batches: list[Rows]) -> list[Results]:
    # Dask copies a task's result once to each worker that needs it. Unlike scattered data, it can be made again.
    shared = client.submit(Parcel, parcel.digest, parcel.content, key=f"sheaf-workbook-{parcel.digest}")
    futures = client.map(run_batch, batches, parcel=shared, sweep=sweep, pure=False)
    results: list[Results] = client.gather(futures)
    return results


def on_executor(executor: Executor, book: Workbook, parcel: Parcel, sweep: Sweep, batches: list[Rows]) -> list[Results]:
    results: dict[int, Results] = {}

    def run_the_rest(parcel: Parcel) -> None:
        futures: dict[Future[Results | None], int] = {}
        try:
            for number, batch in enumerate(batches):
                if number not in results:
                    futures[executor.submit(run_batch, batch, parcel, sweep)] = number
            for future in as_completed(futures):
                if (result := future.result()) is not None:
                    results[futures[future]] = result
        finally:
            for future in futures:
                future.cancel()

    # An executor has no way to address each worker, so each reads the workbook once from a file. Only the batches
    # of workers that cannot see it are sent again, with the workbook inside.
    try:
        with tempfile.NamedTemporaryFile(prefix="sheaf-") as file:
            assert isinstance(parcel.content, bytes)
            file.write(parcel.content)
            file.flush()
            run_the_rest(replace(parcel, content=Path(file.name)))
        run_the_rest(parcel)
    except BrokenExecutor as cause:
        warnings.warn(f"the executor broke, so the sweep goes on in this process: {cause}", Notice, stacklevel=7)
    return [results[number] if number in results else sweep.run(book, batch) for number, batch in enumerate(batches)]


def spread(executor: Any, book: Workbook, sweep: Sweep, rows: Rows) -> Results:
    if not hasattr(executor, "submit"):
        raise WrongType(f"executor must be an Executor or a Dask client, not {type(executor).__name__}")
    size = max(1, -(-len(rows) // MOST_BATCHES))
    batches = [rows[start : start + size] for start in range(0, len(rows), size)]
    if isinstance(executor, ThreadPoolExecutor):
        return sweep.run(book, rows)  # its threads could only take turns, where the engine's own use all cores
    if hasattr(executor, "gather"):
        results = on_dask(executor, pack(book), sweep, batches)
    else:
        results = on_executor(executor, book, pack(book), sweep, batches)
    return [[value for batch in results for value in batch[output]] for output in range(len(sweep.outputs))]
