"""With `pytest --sheaf`, each expectation of a .sheet file is a test."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

import sheaf


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("sheaf")
    group.addoption("--sheaf", action="store_true", help="collect .sheet files, with a test for each expectation")
    group.addoption("--sheaf-seed", type=int, metavar="N", help="make the workbooks' random numbers repeatable")
    group.addoption(
        "--sheaf-allow-read", action="append", default=[], metavar="FOLDER", help="let workbooks name files in a folder"
    )


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix == ".sheet" and parent.config.getoption("sheaf"):
        return SheetFile.from_parent(parent, path=file_path)
    return None


class SheetFile(pytest.File):
    def open(self) -> sheaf.Workbook:
        option = self.config.getoption
        return sheaf.open(self.path, seed=option("sheaf_seed"), allow_read=option("sheaf_allow_read"))

    # The workbook stays open only while its own tests run.
    def setup(self) -> None:
        self.book = self.open()

    def teardown(self) -> None:
        self.book.close()

    def collect(self) -> Iterator[pytest.Item]:
        try:
            with self.open() as book:
                expectations = book._expectations()
        except sheaf.Failure as failure:
            raise self.CollectError(str(failure)) from None
        for number, (line, text) in enumerate(expectations):
            yield Expectation.from_parent(self, name=f"{line}: {text}", number=number, line=line)


class Expectation(pytest.Item):
    parent: SheetFile

    def __init__(self, *, number: int, line: int, **node: Any) -> None:
        super().__init__(**node)
        self.number, self.line = number, line

    def runtest(self) -> None:
        from .results import TestResult

        result = TestResult(*self.parent.book._test_one(self.number))
        if result.outcome == "failed":
            pytest.fail(str(result), pytrace=False)
        if result.outcome == "skipped":
            pytest.skip(result.detail)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.line - 1, self.name
