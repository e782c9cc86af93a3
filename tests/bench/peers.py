"""Times sheaf on one thread beside LuaJIT or DuckDB, and checks that the answers agree."""

import json
import math
import os
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from engines import BUILD

RUNS = 3
# Python's import and DuckDB's first statement are left out of DuckDB's time.
DUCKDB = """
import time, duckdb
connection = duckdb.connect(config={"threads": 1})
connection.execute("SET enable_progress_bar = false; SELECT 1").fetchall()
sql = open("twin").read()
start = time.process_time()
print(connection.execute(sql).fetchall()[0][0], time.process_time() - start)
"""


@dataclass(frozen=True)
class Twins:
    sheet: str  # defines the name `answer`, and may read "data.csv" and "other.csv"
    twin: str  # Lua that prints the answer, or SQL whose last statement selects it
    data: Iterable[str] = ()
    other: Iterable[str] = ()


@dataclass(frozen=True)
class Comparison:
    sheaf_seconds: float
    peer_seconds: float

    @property
    def ratio(self) -> float:
        return self.sheaf_seconds / self.peer_seconds


def timed(command: Sequence[object], folder: Path) -> tuple[float, str]:
    """The CPU seconds of the whole process, and its output."""
    with subprocess.Popen([str(word) for word in command], cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise RuntimeError(f"{command[0]} ended with status {process.returncode} in {folder}")
    return usage.ru_utime + usage.ru_stime, output


def compare(workload: Twins, peer: Sequence[object], folder: Path) -> Comparison:
    """The peer runs the file `twin`. It prints the answer, and then its seconds if it times itself."""
    folder.mkdir()
    (folder / "work.sheet").write_text(workload.sheet)
    (folder / "twin").write_text(workload.twin)
    for name, lines in ("data.csv", workload.data), ("other.csv", workload.other):
        (folder / name).write_text("".join(f"{line}\n" for line in lines))

    sheaf = BUILD / "sheaf", "run", "work.sheet", "--show", "answer", "--format", "json", "--threads", 1
    ours, theirs = [], []
    for _ in range(RUNS):
        seconds, output = timed(sheaf, folder)
        peer_seconds, peer_output = timed(peer, folder)
        expected, *own_time = map(float, peer_output.split())
        if not math.isclose(json.loads(output)[0][0], expected, rel_tol=1e-6):
            raise RuntimeError(f"{folder.name}: the answer is {output.strip()}, and not {expected}")
        ours.append(seconds)
        theirs.append(own_time[0] if own_time else peer_seconds)
    return Comparison(min(ours), min(theirs))
