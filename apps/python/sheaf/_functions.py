"""Python functions as functions of formulas. Their annotations say how arguments are passed."""

import inspect
import types
import typing
from collections.abc import Callable
from datetime import date, datetime, timedelta
from typing import Any

from ._tables import array_of, frame_of
from ._values import DATE_TIME, DURATION, Failure, from_days, to_days

Convert = Callable[[Any], Any]


def to_number(value: Any) -> float:
    if isinstance(value, str):
        raise TypeError(f'"{value}" is text, not a number')
    return to_days(value)[0] if isinstance(value, date | timedelta) else float(value or 0)


def to_integer(value: Any) -> int:
    if (number := to_number(value)) % 1:
        raise TypeError(f"{number} is not a whole number")
    return int(number)


def to_text(value: Any) -> str:
    if not isinstance(value, str | None):
        raise TypeError(f"{value} is not text")
    return value or ""


def to_datetime(value: Any) -> datetime:
    if not isinstance(moment := from_days(to_number(value), DATE_TIME), datetime):
        raise TypeError(f"{value} is not a date")
    return moment


def unwrapped(rows: list[list[Any]]) -> Any:
    return rows[0][0] if len(rows) == 1 and len(rows[0]) == 1 else rows


OF_VALUES: dict[object, Convert] = {
    float: to_number,
    int: to_integer,
    str: to_text,
    bool: lambda value: to_number(value) != 0,
    date: lambda value: to_datetime(value).date(),
    datetime: to_datetime,
    timedelta: lambda value: from_days(to_number(value), DURATION),
}
# These go by name, so that neither NumPy nor pandas has to be imported.
OF_TABLES: dict[str, Convert] = {"ndarray": array_of, "NDArray": array_of, "DataFrame": frame_of}
SEQUENCES = ("list", "tuple", "Sequence", "Iterable", "Series")


def name_of(annotation: object) -> str:
    return getattr(typing.get_origin(annotation) or annotation, "__name__", "")


def value_converter(annotation: object) -> Convert | None:
    """Gives None unless the annotation is that of a single value."""
    if typing.get_origin(annotation) not in (typing.Union, types.UnionType):
        return OF_VALUES.get(annotation)
    kinds = [kind for kind in typing.get_args(annotation) if kind is not type(None)]
    if not all(kind in OF_VALUES for kind in kinds):
        return None
    return lambda value: value if value is None or len(kinds) > 1 else OF_VALUES[kinds[0]](value)


def table_converter(annotation: object) -> Convert:
    """Converts a list of rows."""
    if name_of(annotation) not in SEQUENCES:
        return OF_TABLES.get(name_of(annotation), unwrapped)
    convert = value_converter(next(iter(typing.get_args(annotation)), None))
    # As for SUM, blank cells are no items of a flat list.
    return (lambda rows: [convert(item) for row in rows for item in row if item is not None]) if convert else list


def one_cell_converter(convert: Convert) -> Convert:
    def of_rows(rows: list[list[Any]]) -> Any:
        if unwrapped(rows) is rows:
            raise TypeError(f"expected one value, but got {len(rows)} by {len(rows[0])}")
        return convert(rows[0][0])

    return of_rows


class Function:
    """A Python function with what the engine must know of it. The engine calls it with a list of arguments."""

    def __init__(self, body: Callable[..., Any], name: str, volatile: bool) -> None:
        self.body, self.name, self.volatile = body, name, volatile
        try:
            signature = inspect.signature(body, eval_str=True)
        except (NameError, TypeError, ValueError) as cause:
            raise Failure(f"the parameters of {name} cannot be read: {cause}") from cause
        self.parameters: list[str] = []
        annotations = []
        for parameter in signature.parameters.values():
            is_optional = parameter.default is not parameter.empty
            if parameter.kind is parameter.KEYWORD_ONLY and not is_optional:
                raise Failure(f"a formula cannot give {name} its keyword {parameter.name}")
            if parameter.kind <= parameter.VAR_POSITIONAL:
                usage = "[{}...]" if parameter.kind is parameter.VAR_POSITIONAL else "[{}]" if is_optional else "{}"
                self.parameters.append(usage.format(parameter.name))
                annotations.append(parameter.annotation)
        of_values = [value_converter(annotation) for annotation in annotations]
        returns_table = name_of(signature.return_annotation) in (*SEQUENCES, *OF_TABLES)
        self.takes_tables = returns_table or not annotations or None in of_values
        self.converters = [
            table_converter(annotation)
            if not convert
            else one_cell_converter(convert)
            if self.takes_tables
            else convert
            for annotation, convert in zip(annotations, of_values, strict=True)
        ]

    def __call__(self, arguments: list[Any]) -> Any:
        last = len(self.converters) - 1
        return self.body(*[self.converters[min(index, last)](value) for index, value in enumerate(arguments)])

    def __reduce__(self) -> tuple[type["Function"], tuple[Callable[..., Any], str, bool]]:
        return Function, (self.body, self.name, self.volatile)
