"""A stored result holds only for its own formula, and for the values that this read."""

import json
from pathlib import Path

import pytest
from harness import write as write_text
from xlsx_files import cell, worksheet, wrapped, write

BOOK = """\
name price = A1
function DOUBLE_QUOTE(x) = 2 * GOOGLEFINANCE(x)
A1: 100
A2 = MAX(A1, 0)
A3: A1
A4: 1
B1 = MYTAX(A1)
B2 = MYTAX(A2)
B3 = MYTAX(INDIRECT(A3))
B4 = IFERROR(GOOGLEFINANCE(price), 0) * A4
B5 = DOUBLE_QUOTE("X")
B6 = MYTAX(B1)
B7 = MYTAX(C:C)
""" + "".join(f"stored B{row}: {row}\n" for row in range(1, 8))


def outdated(sheaf, name, *edits):
    settings = [word for edit in edits for word in ("--set", edit)]
    result = sheaf("run", name, "--show", "ARRAYFORMULA(IFERROR(B1:B7))", "--format", "json", *settings)
    values = [row[0] for row in json.loads(result.stdout)]
    assert all(value in (row, None) for row, value in enumerate(values, 1))
    return [row for row, value in enumerate(values, 1) if value is None]


@pytest.mark.parametrize(
    ("edits", "rows"),
    [
        (["Z9=1"], []),
        (["A1=100"], []),
        (["A1=500", "A1=100"], []),
        (["A2=100"], []),
        (["A1=500"], [1, 2, 3, 4, 6]),
        (["A4=2"], [4]),
        (["C5000=1"], [7]),
        (["B2==MYTAX(A2)"], []),
        (["B2==MYTAX(A2) + 1"], [2]),
        (["B4==IFERROR(GOOGLEFINANCE(price), 0) * 2"], [4]),
    ],
)
def test_an_edit_outdates_just_what_reads_it(sheaf, edits, rows):
    assert outdated(sheaf, write_text(BOOK), *edits) == rows


def test_the_error_says_why(sheaf):
    write("a.xlsx", {"S": worksheet(cell("A1", 100), cell("B1", 20, "MYTAX(A1)"), cell("B2", 0, "IFERROR(B1-20,0)"))})
    why = sheaf("why", "a.xlsx", "B1", "--set", "A1=500", status=None).stdout
    assert "the stored result no longer holds, as A1 has changed" in why
    assert "unknown function MYTAX" in why
    assert "#NAME? unknown function SUMM" in sheaf("why", "a.xlsx", "B1", "--set", "B1==SUMM(A1)", status=None).stdout
    assert "no longer hold" in sheaf("run", "a.xlsx", "--show", "B2", "--set", "A1=500").stderr


@pytest.mark.parametrize("out", ["b.sheet", "b.xlsx"])
def test_a_conversion_does_not_bring_it_back(sheaf, out):
    sheaf("convert", write_text(BOOK), out, "--set", "A1=500")
    assert outdated(sheaf, out) == [1, 2, 3, 4, 6]


def test_statements_over_an_included_file_are_edits(sheaf):
    write_text(BOOK)
    assert outdated(sheaf, write_text('include "a.sheet"\nA4: 2\n', "b.sheet")) == [4]
    assert outdated(sheaf, write_text('include "a.sheet"\nname price = A4\n', "b.sheet")) == [4]
    assert outdated(
        sheaf, write_text('include "a.sheet"\nfunction DOUBLE_QUOTE(x) = IFERROR(AI(x), 0)\n', "b.sheet")
    ) == [5]


def test_each_row_of_a_sweep_is_judged_by_itself(sheaf):
    write("a.xlsx", {"S": worksheet(cell("A1", 10), wrapped("B1", 1500, 'IFERROR(GOOGLEFINANCE("X"),0)*A1'))})
    Path("rows.csv").write_text("A1\n10\n20\n10\n")
    result = sheaf("sweep", "a.xlsx", "--scenarios", "rows.csv", "--show", "B1")
    assert result.stdout.splitlines()[1:] == ["10,1500", "20,#N/A", "10,1500"]
    assert "S!B1 is an error: the stored result no longer holds, as A1 has changed" in result.stderr


def test_a_fit_does_not_lean_on_it(sheaf):
    write("a.xlsx", {"S": worksheet(cell("A1", 100), cell("B1", 20, "MYTAX(A1)"), cell("B2", 120, "A1+IFERROR(B1)"))})
    result = sheaf("fit", "a.xlsx", "--vary", "A1", "--seek", "B2", "--to", "500", status=None)
    assert result.returncode != 0
    assert "depends on S!B1, where the stored result no longer holds" in result.stderr
    assert "250" in sheaf("fit", "a.xlsx", "--vary", "A1", "--seek", "A1 * 2", "--to", "500").stdout


def test_the_repl_saves_no_outdated_result(sheaf):
    sheaf("repl", write_text(BOOK), input="A4: 2\nA1: 500\n:undo\n:save b.sheet\n", status=None)
    assert outdated(sheaf, "b.sheet") == [4]
