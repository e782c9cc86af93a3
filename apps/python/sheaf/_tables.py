"""Lists, NumPy arrays and pandas frames, on their way to and from cells."""

from __future__ import annotations

import math
import sys
from datetime import date, timedelta

from ._values import DATE, DATE_TIME, DURATION, MICROSECONDS_A_DAY, PLAIN, TIME, Failure, from_days

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    import numpy
    import pandas
    from numpy.typing import NDArray

    from ._core import Book

    # A rectangle of a table: its first row and column, its width, its values row by row, and their kind if they are
    # in an array.
    Block = tuple[int, int, int, list[Any] | NDArray[numpy.float64], int]

LARGEST_EXACT_INTEGER = 2**53
EPOCH = "1899-12-30"
# The years 1 to 9999, which are all that Python's dates have.
FIRST_DAY, LAST_DAY = -693_593, 2_958_465


def quoted(sheet: str) -> str:
    return "'" + sheet.replace("'", "''") + "'"


def column_name(column: int) -> str:
    return (column_name(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def address(sheet: str, row: int, column: int, rows: int = 1, columns: int = 1) -> str:
    return f"{quoted(sheet)}!{column_name(column)}{row + 1}:{column_name(column + columns - 1)}{row + rows}"


def is_table(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or (hasattr(value, "__array__") and getattr(value, "ndim", 1) > 0)


def is_frame(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def flat_values(array: NDArray[Any]) -> tuple[list[Any] | NDArray[numpy.float64], int]:
    """Gives numbers and dates as an array with their kind, which the engine takes in bulk."""
    import numpy

    code = array.dtype.kind
    if type(array) is not numpy.ndarray:
        if not numpy.ma.is_masked(array):
            return flat_values(numpy.asarray(array))
        return list(numpy.ma.ravel(array).tolist()), PLAIN
    if code == "f" or (code in "iu" and max(-int(array.min()), int(array.max())) <= LARGEST_EXACT_INTEGER):
        return numpy.ascontiguousarray(array, float).ravel(), PLAIN
    if code not in "mM":
        return list(array.ravel().tolist()), PLAIN
    moments = array.ravel().astype(f"{code}8[us]")
    days = (moments - numpy.datetime64(EPOCH) if code == "M" else moments) / numpy.timedelta64(1, "D")
    # pandas has no dates without a time, and shows a column of midnights as dates.
    return days, DURATION if code == "m" else DATE_TIME if (days % 1 > 0).any() else DATE


def array_of_values(table: Any) -> NDArray[Any]:
    import numpy

    if hasattr(table, "to_numpy") and not isinstance(getattr(table, "dtype", None), numpy.dtype | None):
        # NumPy would drop the time zone of such a column, and round its large integers.
        table = table.to_numpy(dtype=object)
    array: NDArray[Any] = numpy.asanyarray(table)
    return array


def frame_blocks(frame: pandas.DataFrame, header: bool | None) -> tuple[int, int, list[Block]]:
    if header is None:
        header = not frame.columns.equals(sys.modules["pandas"].RangeIndex(frame.shape[1]))
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    rows, columns = frame.shape
    blocks: list[Block] = [(0, 0, columns, list(frame.columns), PLAIN)] if header else []
    for index, (_, column) in enumerate(frame.items() if rows else ()):
        blocks.append((int(header), index, 1, *flat_values(array_of_values(column))))
    return rows + header, columns, blocks


def list_blocks(items: Sequence[Any], as_row: bool) -> tuple[int, int, list[Block]]:
    if not items or not is_table(items[0]):
        rows, columns = (1, len(items)) if as_row else (len(items), 1)
        return rows, columns, [(0, 0, columns, list(items), PLAIN)]
    values: list[Any] = []
    columns = len(items[0])
    for number, row in enumerate(items, 1):
        if not (type(row) is list or is_table(row)) or len(row) != columns:
            raise Failure(f"row {number} does not have {columns} values, as the first has")
        values.extend(row)
    return len(items), columns, [(0, 0, columns, values, PLAIN)]


def array_blocks(array: NDArray[Any], as_row: bool) -> tuple[int, int, list[Block]]:
    if array.ndim > 2:
        raise Failure(f"cells cannot hold an array of {array.ndim} dimensions")
    rows, columns = array.shape if array.ndim == 2 else (1, array.size) if as_row else (array.size, 1)
    return rows, columns, [(0, 0, columns, *flat_values(array))] if array.size else []


def blocks_of(table: Any, as_row: bool = False, header: bool | None = None) -> tuple[int, int, list[Block]]:
    """A table's rows, columns and blocks. A flat one is a column, unless `as_row`."""
    if isinstance(table, list | tuple | range):
        rows, columns, blocks = list_blocks(table, as_row)
    elif is_frame(table):
        rows, columns, blocks = frame_blocks(table, header)
    else:
        rows, columns, blocks = array_blocks(array_of_values(table), as_row)
    if not rows or not columns:
        raise Failure("the table is empty")
    return rows, columns, blocks


def flattened(value: Any) -> tuple[int, list[Any]] | None:
    """The width and the values of an argument or a result, or None if it is a single value."""
    if not is_table(value):
        return None
    rows, columns, blocks = blocks_of(value)
    flat: list[Any] = [None] * (rows * columns)
    for row, column, width, values, kind in blocks:
        items = values if isinstance(values, list) else values.tolist()
        if kind != PLAIN:
            items = [None if math.isnan(days) else from_days(days, kind) for days in items]
        start, step = row * columns + column, 1 if width == columns else columns
        flat[start : start + len(items) * step : step] = items
    return columns, flat


def is_open_ended(cells: str) -> bool:
    """As in "A2:C", which goes on to the end of the sheet."""
    return ":" in cells and cells.rpartition(":")[2].strip(" $").isalpha()


def write(book: Book, cells: str, table: Any, header: bool | None = None, replaces: bool = False) -> None:
    """If the table `replaces` the cells, it must fit even a single one, and the rest of them are cleared."""
    sheet, top, left, height, width = book._area(cells)
    rows, columns, blocks = blocks_of(table, height == 1 < width, header)
    if (replaces or height * width > 1) and (columns > width or (rows > height and not is_open_ended(cells))):
        raise Failure(f"a table of {rows} by {columns} does not fit in {cells}, which is {height} by {width}")
    if replaces and (rows, columns) != (height, width):
        book[cells] = None
    book._set_blocks([(address(sheet, top + row, left + column), *rest) for row, column, *rest in blocks])  # type: ignore[misc]


def typed_array(days: NDArray[numpy.float64], kind: int) -> NDArray[Any]:
    """Numbers of a kind, as NumPy's dates or durations if they are such. The rounding is that of `from_days`."""
    import numpy

    if kind < DATE or (days < FIRST_DAY).any() or (days > LAST_DAY).any():
        return days
    is_blank = numpy.isnan(days)
    whole = numpy.floor(days := numpy.where(is_blank, 0, days))
    rest = (days - whole) * MICROSECONDS_A_DAY
    is_near = abs(rest.round(-3) - rest) <= numpy.spacing(abs(days)) * MICROSECONDS_A_DAY
    spans = whole.astype("m8[D]") + numpy.where(is_near, rest.round(-3), rest.round()).astype("m8[us]")
    spans[is_blank] = "NaT"
    return spans if kind in (TIME, DURATION) else numpy.asarray(spans + numpy.datetime64(EPOCH))


def read_array(book: Book, formula: str) -> NDArray[Any]:
    import numpy

    numbers = book._numbers(formula)
    return typed_array(*numbers) if numbers else numpy.array(book._rows(formula), object)


def read_frame(book: Book, formula: str, header: bool) -> pandas.DataFrame:
    import pandas  # noqa: F401, so that its absence is found before any work is done

    try:
        area = None if "(" in formula else book._area(formula)
    except (Failure, TypeError):
        area = None
    if area is None or area[3] <= 1:
        return frame_of(book._rows(formula), header)

    # Cells are read column by column, so that those of numbers come in bulk.
    sheet, top, left, rows, columns = area
    if is_open_ended(formula):
        rows = max(2, min(rows, book._used_area(sheet)[3] - top))
    values: list[Any] = []
    for column in range(left, left + columns):
        cells = address(sheet, top + header, column, rows - header)
        numbers = book._numbers(cells)
        is_of_one_kind = numbers and numbers[1] >= 0
        values.append(
            typed_array(*numbers).ravel() if numbers and is_of_one_kind else [row[0] for row in book._rows(cells)]
        )
    return frame_of_columns(book._rows(address(sheet, top, left, 1, columns))[0] if header else None, values)


def array_of(rows: list[list[Any]]) -> NDArray[Any]:
    import numpy

    is_numeric = all(type(value) is float or value is None for row in rows for value in row)
    return numpy.array(rows, float if is_numeric else object)


def column_of(values: list[Any] | NDArray[Any]) -> pandas.Series:
    """Values that are all of one type get that type, with blanks as missing values."""
    import pandas

    if not isinstance(values, list):
        return pandas.Series(values, copy=False)
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {float}:
        return pandas.Series([math.nan if value is None else value for value in values], dtype=float)
    if all(issubclass(kind, date) for kind in kinds):
        return pandas.Series(values, dtype="datetime64[us]")
    if kinds == {timedelta}:
        return pandas.Series(values, dtype="timedelta64[us]")
    return pandas.Series(values, dtype=None if kinds in ({str}, {bool}) else object)


def frame_of(rows: list[list[Any]], header: bool = True) -> pandas.DataFrame:
    columns = [[row[index] for row in rows[header:]] for index in range(len(rows[0]))]
    return frame_of_columns(rows[0] if header else None, columns)


def frame_of_columns(header: list[Any] | None, columns: Sequence[list[Any] | NDArray[Any]]) -> pandas.DataFrame:
    import pandas

    frame = pandas.DataFrame(dict(enumerate(map(column_of, columns))), copy=False)
    frame.columns = pandas.RangeIndex(len(columns)) if header is None else header
    return frame
