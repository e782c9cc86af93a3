"""Reads scenarios from the tables that Python has, and gives the results back in the same form."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ._tables import column_of, is_frame
from ._values import Failure, WrongType
from ._workbook import Workbook

Rows = list[Sequence[Any]]
Results = list[list[Any]]  # a column for each output


@dataclass(frozen=True)
class Sweep:
    columns: list[str]
    labels: list[str]
    outputs: list[str]

    def run(self, book: Workbook, rows: Rows) -> Results:
        return book._sweep(self.columns, self.labels, rows, self.outputs)


def results_for(
    book: Workbook, columns: list[tuple[str, list[Any]]], labels: list[str], outputs: list[str], executor: Any
) -> Results:
    if len({len(values) for _, values in columns}) > 1:
        raise Failure("the columns of the scenarios differ in length")
    if not columns:
        raise Failure("the scenarios have no column")
    plan = Sweep([name for name, _ in columns], labels, outputs)
    rows: Rows = list(zip(*(values for _, values in columns), strict=True))
    if executor is None:
        return plan.run(book, rows)
    from ._cluster import spread

    plan.run(book, [])  # so that a wrong name fails here, and not on every worker
    return spread(executor, book, plan, rows)


def sweep(book: Workbook, scenarios: Any, outputs: list[str], labels: list[str], executor: Any) -> Any:
    def run(columns: list[tuple[str, list[Any]]]) -> dict[str, list[Any]]:
        return dict(zip(outputs, results_for(book, columns, labels, outputs, executor), strict=True))

    if is_frame(scenarios):
        frame = scenarios.copy()
        for name, values in run([(name, column.tolist()) for name, column in scenarios.items()]).items():
            frame[name] = column_of(values).set_axis(frame.index)
        return frame
    if isinstance(scenarios, Mapping):
        if all(isinstance(values, Iterable) and not isinstance(values, str) for values in scenarios.values()):
            columns = {name: list(values) for name, values in scenarios.items()}
            return columns | run(list(columns.items()))
    elif isinstance(scenarios, Iterable):
        rows = list(scenarios)
        if all(isinstance(row, Mapping) for row in rows):
            names = dict.fromkeys(name for row in rows for name in row)
            added = run([(name, [row.get(name) for row in rows]) for name in names]) if rows else {}
            return [
                {**row, **{name: values[index] for name, values in added.items()}} for index, row in enumerate(rows)
            ]
    raise WrongType("the scenarios must be a frame, a dict of columns or a list of dicts")
