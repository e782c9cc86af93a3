"""Sets up each engine, and runs a workload on it."""

import csv
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

import timing
import xlsx
from cells import column_index, column_name
from timing import Timing
from workloads import Workload

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent.parent / "build"
OTHERS = ("formualizer", "ironcalc", "formulon", "libreoffice")


class Unavailable(Exception):
    """An engine cannot be installed or started."""


class Case:
    """A workload's files, and the ways to run it."""

    def __init__(self, name: str, workload: Workload, folder: Path, cap: float) -> None:
        self.name, self.workload, self.folder, self.cap = name, workload, folder, cap
        self.log = folder / "log"
        folder.mkdir(parents=True)
        (folder / "work.sheet").write_text(workload.sheet_text())

    def write_data(self, file: str, edited: bool = False) -> None:
        with (self.folder / file).open("w") as data:
            csv.writer(data, lineterminator="\n").writerows(self.workload.data(edited))

    def run(self, *command: object) -> Timing:
        return timing.run(command, self.log, self.cap)

    def plain(self, name: str, data: str = "data.csv") -> Timing:
        return self.run(BUILD / "sheaf_plain", name, self.workload.size, self.folder / data)

    def prepare(self) -> dict[str, float]:
        """Writes the data, and gives the right answer after each step."""
        self.write_data("data.csv")
        expected = {"calculate": self.plain(self.name).answers["calculate"]}
        if self.workload.edit:
            self.write_data("edited.csv", edited=True)
            expected["edit"] = self.plain(self.name, "edited.csv").answers["calculate"]
        return expected

    def sheaf(self, threads: int = 0, more_edits: Sequence[object] = ()) -> Timing:
        answer, edit = self.workload.fills[-1].last_cell, self.workload.edit
        edits = ("edit", f"{column_name(edit.column)}1", edit.value, answer) if edit else ()
        return self.run(BUILD / "sheaf_bench", self.folder / "work.sheet", threads, answer, *edits, *more_edits)

    def ports(self) -> Iterator[tuple[Path, int, int, str]]:
        """Each port's file, the row and column of its answer, and its note."""
        for number, port in enumerate(self.workload.excel_ports()):
            path, answer = self.folder / f"port{number}.xlsx", port.fills[-1]
            if max(self.workload.rows, *(fill.last for fill in port.fills)) <= xlsx.MOST_ROWS:
                if not path.exists():
                    xlsx.write(path, self.workload.data(), port)
                yield path, answer.last - 1, column_index(answer.column), port.note


@dataclass(frozen=True)
class OtherEngine:
    version: str
    command: Callable[[Case, Path, int, int], Sequence[object]]

    def run(self, case: Case, expected: dict[str, float]) -> Timing:
        """With the first port that it calculates right, or that runs out of time."""
        failure = "more rows than xlsx holds"
        for path, row, column, note in case.ports():
            result = case.run(*self.command(case, path, row, column))
            if result.agrees(expected):
                result.note = note
                return result
            failure = "no port gives the right answer"
        return Timing(note=f"cannot run: {failure}")


def output_of(*command: object) -> str:
    try:
        return subprocess.run([str(word) for word in command], check=True, capture_output=True, text=True).stdout
    except subprocess.CalledProcessError as error:
        raise Unavailable((error.stderr or error.stdout or str(error)).strip().splitlines()[-1]) from error


def install(name: str) -> tuple[Path, str]:
    """Gives a Python that has the package, and the package's version."""
    environment = BUILD / "bench-venv"
    python = environment / "bin" / "python"
    if not (environment / "bin" / "pip").exists():
        output_of(sys.executable, "-m", "venv", environment)
    (requirement,) = (line for line in (HERE / "requirements.txt").read_text().split() if line.startswith(f"{name}=="))
    output_of(python, "-m", "pip", "install", "--disable-pip-version-check", requirement)
    return python, requirement.partition("==")[2]


def python_calls(name: str) -> list[float]:
    """The seconds that python_calls.py measures."""
    python, _ = install("numpy")
    if name != "sheaf":
        install(name)
    output = output_of("env", f"PYTHONPATH={BUILD / 'site'}", python, HERE / "python_calls.py", name)
    return [float(word) for word in output.split()]


def from_pypi(name: str) -> OtherEngine:
    python, version = install(name)

    def command(case: Case, path: Path, row: int, column: int) -> Sequence[object]:
        edit = case.workload.edit
        return python, HERE / "python_engines.py", name, path, row, column, *((edit.column, edit.value) if edit else ())

    return OtherEngine(version, command)


def libreoffice(scratch: Path) -> OtherEngine:
    """Runs libreoffice.bas from a profile of the benchmark's own."""
    if not shutil.which("soffice"):
        raise Unavailable("soffice is not on the path; on Debian, install libreoffice-calc-nogui")
    profile = scratch / "libreoffice"
    office = ("soffice", "--headless", "--norestore", "--nolockcheck", f"-env:UserInstallation={profile.as_uri()}")
    output_of(*office, "--terminate_after_init")
    (profile / "user/basic/Standard/Module1.xba").write_text(
        '<script:module xmlns:script="http://openoffice.org/2000/script" script:name="Module1" '
        f'script:language="StarBasic">{escape((HERE / "libreoffice.bas").read_text())}</script:module>'
    )

    def command(case: Case, path: Path, row: int, column: int) -> Sequence[object]:
        edit = case.workload.edit
        arguments = (case.log, path, row, column, *((edit.column, edit.value) if edit else (-1, 0)))
        return *office, "macro:///Standard.Module1.Main({})".format(",".join(f'"{word}"' for word in arguments))

    return OtherEngine(output_of(*office, "--version").split()[1], command)


def set_up(name: str, scratch: Path) -> OtherEngine:
    return libreoffice(scratch) if name == "libreoffice" else from_pypi(name)
