"""Errors, exceptions, and the values that the compiled module leaves to Python to convert."""

from __future__ import annotations

import math
import sys
from datetime import date, datetime, time, timedelta

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# What a number stands for, as the C++ API's `Kind` counts them.
PLAIN, PERCENT, CURRENCY, DATE, TIME, DATE_TIME, DURATION = range(7)
EPOCH = datetime(1899, 12, 30)
DAY = timedelta(days=1)
MICROSECONDS_A_DAY = 86_400_000_000


class Failure(Exception):
    """Bad input: a file that cannot be read, a text that does not parse, or a limit passed."""

    __module__ = "sheaf"

    def __init__(self, message: str, file: str | None = None, line: int | None = None, column: int | None = None):
        super().__init__(message)
        self.file, self.line, self.column = file, line, column


class WrongType(Failure, TypeError):
    """A Python value that has no counterpart in a workbook."""


class Cancelled(Exception):
    """Another thread called `cancel`, or the option `timeout` ran out. What was calculated so far is kept."""

    __module__ = "sheaf"


class Notice(UserWarning):
    """Something was dropped or assumed in reading or writing a file."""

    __module__ = "sheaf"


class Error:
    """An error value, such as #N/A. It is returned and never raised, and two are equal if their codes are."""

    __module__ = "sheaf"
    __slots__ = __match_args__ = ("code", "message")

    def __init__(self, code: str, message: str = "") -> None:
        self.code, self.message = code, message

    def __eq__(self, other: object) -> bool:
        return self.code == other.code if isinstance(other, Error) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.code)

    def __reduce__(self) -> tuple[type[Error], tuple[str, str]]:
        return Error, (self.code, self.message)

    def __repr__(self) -> str:
        return f"Error({self.code!r}, {self.message!r})"

    def __str__(self) -> str:
        return self.code

    # Without these, `if book["A1"]:` would take an error for true, and float() would not say what went wrong.
    def __bool__(self) -> bool:
        raise Failure(f"expected a value, but got {self.code} {self.message}".rstrip())

    def __float__(self) -> float:
        raise Failure(f"expected a number, but got {self.code} {self.message}".rstrip())


class Rows(list):  # type: ignore[type-arg]
    """A list of rows, which a notebook shows as a table."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        from ._display import rows_html

        return rows_html(self)


def from_days(days: float, kind: int) -> float | date | timedelta:
    """A number with a date or time format. One beyond Python's years 1 to 9999 stays a number."""
    try:
        whole = math.floor(days)
        microseconds = (days - whole) * MICROSECONDS_A_DAY
        # Adding a time to a date rounds in the last bit, which must not turn noon into 11:59:59.999999.
        if abs(round(microseconds, -3) - microseconds) <= math.ulp(days) * MICROSECONDS_A_DAY:
            microseconds = round(microseconds, -3)
        span = timedelta(whole, microseconds=round(microseconds))
        if kind in (TIME, DURATION):
            return span
        return (EPOCH + span).date() if kind == DATE and days == whole else EPOCH + span
    except OverflowError:
        return days


def to_days(value: date | time | timedelta) -> tuple[float, int]:
    if getattr(value, "tzinfo", None) is not None:
        raise Failure(f"{value} has a time zone, which cells lack: convert it, then use .replace(tzinfo=None)")
    if isinstance(value, datetime):
        return (datetime.combine(value.date(), value.time()) - EPOCH) / DAY, DATE_TIME
    if isinstance(value, date):
        return float((value - EPOCH.date()).days), DATE
    if isinstance(value, time):
        return (datetime.combine(EPOCH, value) - EPOCH) / DAY, TIME
    return value / DAY, DURATION


def simplified(value: Any) -> None | bool | int | float | tuple[float, int]:
    """Turns a value into a type that the compiled module knows, or into days and their kind."""
    if (pandas := sys.modules.get("pandas")) and (value is pandas.NA or value is pandas.NaT):
        return None
    if (numpy := sys.modules.get("numpy")) and isinstance(value, numpy.generic | numpy.ndarray) and value.ndim == 0:
        if value.dtype.kind in "mM" and numpy.datetime_data(value.dtype)[0] in ("ns", "ps", "fs", "as"):
            value = value.astype(f"{value.dtype.kind}8[us]")  # item() would give a bare count
        value = float(value) if value.dtype.kind == "f" else value.item()
        if value is None or isinstance(value, int | float | str):
            return value  # type: ignore[return-value]
    if isinstance(value, date | time | timedelta):
        return to_days(value)
    if hasattr(type(value), "as_integer_ratio"):
        return float(value)
    raise WrongType(f"a cell cannot hold a value of type {type(value).__name__}")
