"""Times the calls that a Python program makes of an engine, and prints the seconds that each takes.

Usage: python_calls.py ENGINE
"""

import sys
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy

ROWS, COLUMNS = 100_000, 10
FORMULA = "=A1 * 2 + 1"
SECONDS_FOR_EACH = 1.5


class Sheaf:
    def __init__(self, module: Any) -> None:
        self.book = module.Workbook()
        self.book.type("B1", FORMULA)

    def set_and_read(self, number: float) -> Any:
        self.book["A1"] = number
        return self.book["B1"]

    def put(self, numbers: Any) -> None:
        self.book["A2"] = numbers

    def get(self) -> Any:
        return self.book.array(f"A2:J{ROWS + 1}")


class Formualizer:
    def __init__(self, module: Any) -> None:
        self.book, self.cells = module.Workbook(), module.RangeAddress("S", 2, 1, ROWS + 1, COLUMNS)
        self.book.add_sheet("S")
        self.book.set_changelog_enabled(False)
        self.book.set_formula("S", 1, 2, FORMULA)

    def set_and_read(self, number: float) -> Any:
        self.book.set_value("S", 1, 1, number)
        return self.book.evaluate_cell("S", 1, 2)

    def put(self, numbers: Any) -> None:
        self.book.set_values_batch("S", 2, 1, numbers.tolist())

    def get(self) -> Any:
        return numpy.array(self.book.sheet("S").get_values(self.cells), float)


class IronCalc:
    def __init__(self, module: Any) -> None:
        self.model = module.create("book")
        self.model.set_user_input(0, 1, 2, FORMULA)

    def set_and_read(self, number: float) -> Any:
        self.model.update_cell_with_number(0, 1, 1, number)
        self.model.evaluate()
        return self.model.get_cell_value(0, 1, 2)

    def put(self, numbers: Any) -> None:
        update = self.model.update_cell_with_number
        for row, values in enumerate(numbers.tolist(), 2):
            for column, value in enumerate(values, 1):
                update(0, row, column, value)

    def get(self) -> Any:
        read, columns = self.model.get_cell_value, range(1, COLUMNS + 1)
        return numpy.array([[read(0, row, column) for column in columns] for row in range(2, ROWS + 2)], float)


ENGINES: dict[str, Callable[[Any], Sheaf | Formualizer | IronCalc]] = {
    "sheaf": Sheaf,
    "formualizer": Formualizer,
    "ironcalc": IronCalc,
}


def median_seconds(prepare: Callable[[], Any], work: Callable[[Any], object]) -> float:
    """In processor time, of all threads."""
    times: list[float] = []
    while sum(times) < SECONDS_FOR_EACH and len(times) < 15:
        subject = prepare()
        start = time.process_time()
        work(subject)
        times.append(time.process_time() - start)
    return sorted(times)[len(times) // 2]


def main(name: str) -> None:
    module = import_module(name)
    inputs = [number / 4 for number in range(10_000)]
    numbers = numpy.random.default_rng(1).random((ROWS, COLUMNS))
    engine = ENGINES[name](module)

    assert [engine.set_and_read(number) for number in inputs] == [number * 2 + 1 for number in inputs]
    print(median_seconds(lambda: engine.set_and_read, lambda call: list(map(call, inputs))) / len(inputs))
    print(median_seconds(lambda: ENGINES[name](module), lambda empty: empty.put(numbers)))
    engine.put(numbers)
    print(median_seconds(lambda: engine, lambda full: full.get()))
    assert numpy.array_equal(engine.get(), numbers)


if __name__ == "__main__":
    main(*sys.argv[1:])
