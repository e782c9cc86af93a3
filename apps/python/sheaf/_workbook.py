"""The Workbook class. Its methods import the modules that are slow to load on first use."""

from __future__ import annotations

import os

from . import _core, _tables
from ._options import checked
from ._values import Notice, WrongType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from datetime import date
    from typing import Any, Literal, Self, TypeVar, Unpack, overload

    import pandas
    from numpy.typing import NDArray

    from ._callables import Model, NamedFunctions
    from ._functions import Function
    from ._options import Options
    from .results import Finding, Fit, TestReport, Trace

    Body = TypeVar("Body", bound=Callable[..., Any])
    Limits = tuple[float | None, float | None]


def listed(names: str | Iterable[str]) -> list[str]:
    return list(names) if hasattr(names, "__iter__") and not isinstance(names, str) else [names]  # type: ignore[list-item]


def path_bytes(path: str | os.PathLike[str]) -> bytes:
    if not isinstance(path, str | bytes | os.PathLike) or b"\0" in (encoded := os.fsencode(path)):
        raise WrongType(f"{path!r} is not a path")
    return encoded


def warn(notices: Iterable[str], depth: int) -> None:
    for notice in notices:
        import warnings

        warnings.warn(notice, Notice, stacklevel=depth + 2)


class Workbook(_core.Book):
    """Cells, names and functions. `book[cells] = value` sets exact values, and `book[formula]` calculates."""

    __module__ = "sheaf"
    __iter__ = None  # or else Python would iterate by asking for book[0]

    def __init__(self, **options: Unpack[Options]) -> None:
        """An empty workbook, with one sheet."""
        self._start(checked(options))
        self._parse(b"", "workbook.sheet", self._options)

    def _start(self, options: dict[str, Any]) -> None:
        super().__init__()
        self._options = options
        self._python_functions: dict[str, Function] = {}
        self._notices_given = 0

    @classmethod
    def _unloaded(cls, options: dict[str, Any]) -> Self:
        book = cls.__new__(cls)
        book._start(options)
        return book

    def _give_notices(self) -> Self:
        notices = self._notices()
        new, self._notices_given = notices[self._notices_given :], len(notices)
        warn(new, 2)
        return self

    def set(self, cells: str, value: object, *, header: bool | None = None) -> None:
        """As `book[cells] = value`. `header` says whether a frame's column names are written too."""
        if _tables.is_table(value):
            _tables.write(self, cells, value, header)
        else:
            self._set_value(cells, value)

    def type(self, cells: str, typed: str) -> None:
        """What one would type into the first cell, filled over the rest: "4.5%", "2026-03-01", "=A1 * 2"."""
        self._type(cells, typed)

    def apply(self, statements: str) -> None:
        """Any statements of a .sheet file, such as "use adam". If one is at fault, none is applied."""
        self._apply(statements)
        self._give_notices()

    def add_sheet(self, name: str) -> None:
        self._add_sheet(name)

    def insert(self, cells: str) -> None:
        """Inserts whole rows or columns, such as "Data!5:6" or "C:C". References follow as in Sheets."""
        self._insert(cells)

    def delete(self, cells: str) -> None:
        """Deletes whole rows or columns. A reference to a deleted cell becomes #REF!."""
        self._delete(cells)

    def rename(self, old: str, new: str) -> None:
        """Renames a sheet, a named range or a named function, with every mention of it."""
        self._rename(old, new)

    def rows(self, formula: str) -> list[list[Any]]:
        """As `book[formula]`, but a single value is a row too."""
        return self._rows(formula)

    def shown(self, formula: str) -> list[list[str]]:
        """The rows of a result, as cells would show them."""
        return self._shown(formula)

    def array(self, formula: str) -> NDArray[Any]:
        """A result as a NumPy array of two dimensions."""
        return _tables.read_array(self, formula)

    def frame(self, formula: str, *, header: bool = True) -> pandas.DataFrame:
        """A result as a pandas frame, whose column names are the first row unless `header` is false."""
        return _tables.read_frame(self, formula, header)

    def formula(self, cell: str) -> str | None:
        """A cell's formula with its `=`, or None if it has none."""
        return self._formula(cell) or None

    def source(self) -> str:
        """The workbook as the text of a .sheet file."""
        return self._source()

    @property
    def sheets(self) -> list[str]:
        return self._sheets()

    @property
    def names(self) -> dict[str, str]:
        """What each named range stands for. A name that belongs to one sheet is listed as "Sheet!name"."""
        return {f"{_tables.quoted(sheet)}!{name}" if sheet else name: formula for name, formula, sheet in self._names()}

    @property
    def functions(self) -> NamedFunctions:
        """The named functions, as in `book.functions.LOSS(x, y, guess)`."""
        from ._callables import NamedFunctions

        return NamedFunctions(self)

    if TYPE_CHECKING:

        @overload
        def function(self, body: Body, /, *, name: str | None = None, volatile: bool = False) -> Body: ...
        @overload
        def function(self, /, *, name: str | None = None, volatile: bool = False) -> Callable[[Body], Body]: ...
        def function(self, body: Any = None, /, *, name: str | None = None, volatile: bool = False) -> Any: ...

    else:

        def function(self, body=None, /, *, name=None, volatile=False):
            """Lets formulas call a Python function, by its own name unless another is given. Serves as a decorator."""
            from ._functions import Function

            if body is None:
                return lambda body: self.function(body, name=name, volatile=volatile)
            self._keep(Function(body, name or getattr(body, "__name__", ""), bool(volatile)))
            return body

    def _keep(self, function: Function) -> None:
        self._add_function(function)
        self._python_functions[function.name.upper()] = function

    def as_function(self, inputs: str | Iterable[str], outputs: str | Iterable[str]) -> Model:
        """A function that sets the inputs in a copy of the workbook, and gives one output or a tuple of them."""
        from ._callables import Model

        return Model(self.copy(), listed(inputs), outputs if isinstance(outputs, str) else listed(outputs))

    def test(self) -> TestReport:
        """Runs the expectations, or compares an xlsx file with the results that it stores."""
        from .results import TestReport, TestResult

        return TestReport(TestResult(*fields) for fields in self._test())

    def check(self) -> list[Finding]:
        """What is wrong or doubtful in the formulas, at the lines of `source()`."""
        from .results import Finding

        return [Finding(*fields) for fields in self._check()]

    def trace(self, formula: str, *, depth: int | None = None, calls: int = 3, function: str | None = None) -> Trace:
        """Each step of a cell's or a formula's calculation, with its value."""
        from .results import Trace

        return Trace(*self._trace(formula, depth, calls, function))

    def why(self, formula: str) -> str:
        """The way from a cell's value or error to its causes."""
        return self._why(formula)

    def fit(
        self,
        vary: str | Iterable[str],
        *,
        minimize: str | None = None,
        maximize: str | None = None,
        residuals: str | None = None,
        seek: str | None = None,
        to: float | date | None = None,
        tolerance: float | None = None,
        bounds: Mapping[str, Limits] | Limits | None = None,
        max_evaluations: int | None = None,
        method: Literal["auto", "adam"] = "auto",
        rate: float | None = None,
        restart: int | None = None,
        write: bool = False,
    ) -> Fit:
        """Varies cells towards one goal. With `write`, a fit that converges sets them."""
        from ._fit import request
        from .results import Fit

        goals = [minimize, maximize, residuals, seek]
        settings = {"tolerance": tolerance, "max_evaluations": max_evaluations, "rate": rate, "restart": restart}
        fit = Fit(*self._fit(request(listed(vary), goals, to, bounds, method, settings)))
        for cell, value in fit.values.items() if write and fit.converged else ():
            self[cell] = value
        return fit

    def sweep(
        self, scenarios: Any, outputs: str | Iterable[str], *, labels: str | Iterable[str] = (), executor: Any = None
    ) -> Any:
        """Calculates the outputs for each scenario, and gives the scenarios with a column for each output.

        The scenarios are a frame, a dict of columns or a list of dicts. Each column but the labels names cells to set.
        """
        from ._sweep import sweep

        results = sweep(self, scenarios, listed(outputs), listed(labels), executor)
        self._give_notices()
        return results

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Writes the format that the path's ending names. A file that changed since it was read needs `force`."""
        warn(self._save(path_bytes(path), bool(force)), 1)

    def copy(self) -> Self:
        other = self._unloaded(self._options)
        other._load_copy(self)
        other._python_functions = dict(self._python_functions)
        other._notices_given = len(other._notices())
        return other

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()

    # The functions are part of the state and not of the arguments, since they may refer to the workbook.
    def __reduce__(self) -> tuple[Any, ...]:
        return self._unloaded, (self._options,), (self._snapshot(), list(self._python_functions.values()))

    def __setstate__(self, state: tuple[bytes, list[Function]]) -> None:
        self._restore(state[0], self._options)
        self._notices_given = len(self._notices())
        for function in state[1]:
            self._keep(function)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return (
            "<closed sheaf.Workbook>" if self.closed else f"<sheaf.Workbook with {', '.join(map(repr, self.sheets))}>"
        )

    def _repr_html_(self) -> str | None:
        from ._display import workbook_html

        return None if self.closed else workbook_html(self)
