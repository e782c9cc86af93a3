"""Workbooks and ranges as HTML tables, for notebooks. Whatever a cell holds stays text."""

from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING, Any

from ._tables import address, column_name
from ._values import Error

if TYPE_CHECKING:
    from ._workbook import Workbook

MOST_ROWS, MOST_COLUMNS, MOST_SHEETS, MOST_CHARACTERS = 30, 16, 8, 200


def text_of(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    return "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)


def cell_html(value: Any, text: str) -> str:
    title = f' title="{escape(value.message)}"' if isinstance(value, Error) else ""
    style = ' style="text-align: left"' if isinstance(value, str) else ""
    return f"<td{title}{style}>{escape(text[:MOST_CHARACTERS])}{'…' * (len(text) > MOST_CHARACTERS)}</td>"


def table_html(rows: Sequence[str], size: tuple[int, int], caption: str = "") -> str:
    if size[0] > MOST_ROWS or size[1] > MOST_COLUMNS:
        caption += f" (the start of {size[0]:,} rows by {size[1]:,} columns)"
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    # The classes keep Jupyter from reading what stands between two dollar signs as mathematics.
    return f'<table class="tex2jax_ignore mathjax_ignore"><caption>{escape(caption)}</caption>{body}</table>'


def rows_html(rows: Sequence[Sequence[Any]]) -> str:
    lines = ["".join(cell_html(value, text_of(value)) for value in row[:MOST_COLUMNS]) for row in rows[:MOST_ROWS]]
    return table_html(lines, (len(rows), len(rows[0]) if rows else 0))


def sheet_html(book: "Workbook", sheet: str) -> str:
    size = book._used_area(sheet)[3:]
    rows, columns = max(1, min(size[0], MOST_ROWS)), max(1, min(size[1], MOST_COLUMNS))
    letters = [column_name(column) for column in range(columns)]
    cells = address(sheet, 0, 0, rows, columns)
    lines = ["".join(f"<th>{letter}</th>" for letter in ["", *letters])]
    for number, (values, texts) in enumerate(zip(book.rows(cells), book.shown(cells), strict=True), 1):
        lines.append(f"<th>{number}</th>" + "".join(map(cell_html, values, texts)))
    return table_html(lines, size, sheet)


def workbook_html(book: "Workbook") -> str:
    sheets = book.sheets
    more = f"<p>and {len(sheets) - MOST_SHEETS} more sheets</p>" if len(sheets) > MOST_SHEETS else ""
    return "".join(sheet_html(book, sheet) for sheet in sheets[:MOST_SHEETS]) + more
