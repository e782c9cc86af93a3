"""Parts of a workbook as Python functions."""

from collections.abc import Sequence
from threading import RLock
from typing import TYPE_CHECKING, Any

from ._tables import is_table, write
from ._values import WrongType

if TYPE_CHECKING:
    from ._workbook import Workbook


def in_order(name: str, parameters: Sequence[str], values: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
    """The arguments of a call, one for each parameter."""
    rest = parameters[len(values) :]
    if len(values) > len(parameters) or named.keys() != set(rest):
        raise WrongType(f"the arguments do not match {name}({', '.join(parameters)})")
    return (*values, *(named[parameter] for parameter in rest))


class NamedFunction:
    def __init__(self, book: "Workbook", name: str, parameters: list[str]) -> None:
        self._book, self.__name__, self._parameters = book, name, parameters

    def __call__(self, /, *values: Any, **named: Any) -> Any:
        if named or len(values) != len(self._parameters):
            values = in_order(self.__name__, self._parameters, values, named)
        return self._book._call(self.__name__, values)

    def __repr__(self) -> str:
        return f"<named function {self.__name__}({', '.join(self._parameters)})>"


class NamedFunctions:
    """A workbook's named functions, as attributes or, for names with a dot, as items."""

    def __init__(self, book: "Workbook") -> None:
        self._book = book

    def __getitem__(self, name: str) -> NamedFunction:
        for known, parameters in self._book._named_functions():
            if known.casefold() == name.casefold():
                return NamedFunction(self._book, known, parameters)
        raise KeyError(name)

    def __getattr__(self, name: str) -> NamedFunction:
        try:
            if name != "_book":  # which is missing while this is unpickled
                return self[name]
        except KeyError:
            pass
        raise AttributeError(f"the workbook has no named function {name}")

    def __dir__(self) -> list[str]:
        return [name for name, _ in self._book._named_functions()]


class Model:
    """Sets inputs and reads outputs in a workbook of its own. It can be pickled, and called from any thread."""

    def __init__(self, book: "Workbook", inputs: list[str], outputs: str | list[str]) -> None:
        self._book, self.inputs, self.outputs = book, inputs, outputs
        for cells in inputs:
            book._area(cells)  # fails now if there are no such cells
        self._lock = RLock()

    def __call__(self, /, *values: Any, **named: Any) -> Any:
        if named or len(values) != len(self.inputs):
            values = in_order("function", self.inputs, values, named)
        book = self._book
        with self._lock:
            for cells, value in zip(self.inputs, values, strict=True):
                if type(value) is float or not is_table(value):
                    book[cells] = value
                else:
                    write(book, cells, value, replaces=True)
            outputs = self.outputs
            return book[outputs] if isinstance(outputs, str) else tuple(book[formula] for formula in outputs)

    def __reduce__(self) -> tuple[type["Model"], tuple["Workbook", list[str], str | list[str]]]:
        return Model, (self._book, self.inputs, self.outputs)

    def __repr__(self) -> str:
        return f"<function of {', '.join(self.inputs)} that gives {self.outputs}>"
