"""Tab-separated cells, from Google Sheets and back to it."""

import csv
import io
import json
from pathlib import Path

import pytest
from harness import Terminal, write

PASTED = (
    '# of items\tprice\t\n\t$1,200.50\ta|b\n\t\t\n"two\n\n""lines"""\t=B2 * 2\t5" nail\nset meal\t2026-03-01\t\'007\n'
)
CELLS = [
    ["# of items", "price", None],
    [None, 1200.5, "a|b"],
    [None] * 3,
    ['two\n\n"lines"', 2401, '5" nail'],
    ["set meal", 46082, "007"],
]


def shown(sheaf, path, formula):
    return json.loads(sheaf("run", path, "--show", formula, "--format", "json").stdout)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("gap", ["", "\n"])
def test_cells_pasted_under_table(sheaf, line_end, gap):
    Path("a.sheet").write_bytes(f"table A1\n{PASTED}{gap}D1: 9\n".replace("\n", line_end).encode())
    assert shown(sheaf, "a.sheet", "A1:C5") == CELLS
    assert shown(sheaf, "a.sheet", "D1") == [[9]]
    sheaf("fmt", "a.sheet")
    assert "\t" not in Path("a.sheet").read_text()
    assert shown(sheaf, "a.sheet", "A1:C5") == CELLS


def test_one_pasted_column(sheaf):
    assert shown(sheaf, write("table B2\nprice\n3\n4\n\nA1 = SUM(B:B)"), "A1") == [[7]]


def test_a_fault_below_a_pasted_table_has_its_line(sheaf):
    assert "a.sheet:10:" in sheaf("run", write(f"table A1\n{PASTED}\nD1 = (\n"), status=2).stderr


def test_a_table_without_rows_does_not_swallow_the_next_statement(sheaf):
    assert "expected rows" in sheaf("run", write("table A1\n# Why.\nB1: 5\n"), status=2).stderr


def test_cells_pasted_into_the_repl(sheaf):
    sheaf("repl", input=f"table A1\n{PASTED}\n:save a.sheet\n")
    assert shown(sheaf, "a.sheet", "A1:C5") == CELLS


@pytest.mark.parametrize("brackets", [("", ""), ("\x1b[200~", "\x1b[201~")])
def test_cells_pasted_into_a_terminal(sheaf, brackets):
    terminal = Terminal("repl")
    terminal.wait_for(Terminal.PROMPT)
    terminal.enter("table A1", "...> ")
    terminal.send("SU\t1\r\t20".join(brackets) + "\r\r")
    terminal.wait_for(Terminal.PROMPT)
    assert terminal.enter("A1 & (B1 + B2)") == "SU21"


def pasteable(sheaf, *options):
    done = sheaf("run", "a.sheet", "--formulas", "--format", "tsv", *options)
    return list(csv.reader(io.StringIO(done.stdout), delimiter="\t")), done.stderr


def test_inputs_and_formulas_to_paste_into_sheets(sheaf):
    write(
        'A1: 20%\nA2: "007"\nA3: "=x"\nB1:B2 = LET(\n  # Why.\n  n, A1,\n  n & "a"\n)\nC1 = SEQUENCE(3)\n[Other]\nB2: 1'
    )
    assert pasteable(sheaf, "--show", "Sheet1")[0] == [
        ["20%", '=LET(n, A1, n & "a")', "=SEQUENCE(3)"],
        ["'007", '=LET(n, A2, n & "a")', ""],
        ["'=x", "", ""],
    ]
    assert pasteable(sheaf, "--show", "Other!B2:C")[0] == [["1"]]
    assert "--show" in pasteable(sheaf)[1]
    assert "A1 + 1" in sheaf("run", "a.sheet", "--formulas", "--show", "A1 + 1", status=2).stderr


def test_formulas_are_spelt_for_the_locale(sheaf):
    write("set locale de-DE\nA1: 1,5\nB1 = MAX(A1, 2.5)")
    assert pasteable(sheaf)[0] == [["1,5", "=MAX(A1; 2,5)"]]


def test_what_is_copied_out_pastes_back_with_its_functions_inlined(sheaf):
    texts = ["a\tb", "two\nlines", '"quoted"', " padded ", "'tis", "+1", "TRUE", "#N/A", "a\\|b", "A1: 5"]
    inputs = "".join(f"C{row}: {json.dumps(text)}\n" for row, text in enumerate(texts, 1))
    write(f"function SCALED(x) = x * D1\nA1:A10 = ROW() / 3\nB1:B10 = SCALED(A1)\nD1: 7\nD2: 2026-03-01\n{inputs}")
    assert "--inline" in pasteable(sheaf)[1]
    grid = sheaf("run", "a.sheet", "--formulas", "--inline").stdout
    assert shown(sheaf, write(f"table A1\n{grid}", "b.sheet"), "A1:D10") == shown(sheaf, "a.sheet", "A1:D10")


def test_results_as_tsv(sheaf):
    assert sheaf("eval", '{1, "a"; 2.5, "=b"}', "--format", "tsv").stdout == "1\ta\n2.5\t'=b\n"
