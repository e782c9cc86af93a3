"""What `test`, `check`, `trace` and `fit` give."""

from dataclasses import dataclass
from typing import Any, Literal

Outcome = Literal["passed", "failed", "skipped"]


@dataclass(frozen=True)
class TestResult:
    __test__ = False  # pytest would take this for a class of tests

    outcome: Outcome
    name: str
    detail: str
    file: str
    line: int
    count: int  # one result may stand for all the cells that match what an xlsx file stored

    def __str__(self) -> str:
        return f"{self.file}{f':{self.line}' * bool(self.line)}: {self.outcome}: {self.name}\n{self.detail}".rstrip()


class TestReport(list[TestResult]):
    """The result of each test. It is true if none failed, so `assert book.test()` does what it says."""

    __test__ = False

    def _count(self, outcome: str) -> int:
        return sum(result.count for result in self if result.outcome == outcome)

    @property
    def passed(self) -> int:
        return self._count("passed")

    @property
    def failed(self) -> int:
        return self._count("failed")

    @property
    def skipped(self) -> int:
        return self._count("skipped")

    def __bool__(self) -> bool:
        return not self.failed

    def __repr__(self) -> str:
        summary = f"{self.passed} passed, {self.failed} failed" + f", {self.skipped} skipped" * bool(self.skipped)
        return "\n".join([*(str(result) for result in self if result.outcome == "failed"), summary])


@dataclass(frozen=True)
class Finding:
    severity: str
    code: str
    message: str
    file: str
    line: int
    column: int
    end_line: int
    end_column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}: {self.severity}: {self.message} [{self.code}]"


@dataclass(frozen=True)
class Step:
    """An expression, a LET binding or a call, with its value as text and the steps that it took."""

    name: str
    expression: str
    value: str
    call: int  # which one it is of a loop's calls, from 1, or else 0
    steps: list["Step"]


@dataclass(frozen=True, repr=False)
class Trace:
    steps: list[Step]
    text: str

    def __repr__(self) -> str:
        return self.text.rstrip("\n")


@dataclass(frozen=True)
class Fit:
    converged: bool
    objective: Any
    values: dict[str, Any]  # the best point, by cell
    evaluations: int
    remark: str = ""  # why it did not converge, or what else there is to know
