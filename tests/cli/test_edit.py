"""sheaf edit: what follows an insertion, a deletion or a new name, what stays, and what is refused."""

import json
import random
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import PROGRAM, run, write


def edited(text: str, *operations: str) -> str:
    run("edit", write(text), *operations)
    return Path("a.sheet").read_text()


@pytest.mark.parametrize(
    ("operation", "before", "after"),
    [
        ("--insert 3:4", "A2 + A3 + $A$3 + a9", "A2 + A5 + $A$5 + a11"),
        ("--insert 3:3", "SUM(A1:A2, A2:A3, A3:A5, A5:A2)", "SUM(A1:A2, A2:A4, A4:A6, A6:A2)"),
        ("--insert 3:3", "SUM(A:A, A2:A, A3:B, 2:3)", "SUM(A:A, A2:A, A4:B, 2:4)"),
        ("--insert B:B", "SUM(A1:C1, B:B, 2:2, $B2:2)", "SUM(A1:D1, C:C, 2:2, $C2:2)"),
        ("--delete 3:4", "A2 + A3 + Sheet1!A4 + A5", "A2 + #REF! + #REF! + A3"),
        ("--delete 3:4", "SUM(A1:A9, A3:A9, A1:A4, A3:A4, A4:A, 3:3)", "SUM(A1:A7, A3:A7, A1:A2, #REF!, A3:A, #REF!)"),
        ("--delete B", "SUM(A1:C1, B:B, B2:B, B:C)", "SUM(A1:B1, #REF!, #REF!, B:B)"),
        ("--insert 1", 'INDIRECT("A1") & "A1" & Other!A1', 'INDIRECT("A1") & "A1" & Other!A1'),
        ("--insert Other!1", "A1 + other!A1 + 'Other'!A1:B2", "A1 + other!A2 + 'Other'!A2:B3"),
        ("--insert 1", "SUM(A1:A10000000)", "SUM(A2:A10000000)"),
    ],
)
def test_references_follow_as_in_sheets(operation, before, after):
    text = "[Sheet1]\nname n = {0}\nfunction F(x) = {0}\nexpect {0} is {0}\n[Other]\n"
    assert edited(text.format(before), *operation.split()) == text.format(after)


@pytest.mark.parametrize(
    ("operation", "before", "after"),
    [
        ("--insert 5", "B2:B9 = B1 + A2", "B2:B4 = B1 + A2\nB6 = B4 + A6\nB7:B10 = B6 + A7"),
        ("--delete 5", "B2:B4 = B1 + A2\nB6 = B4 + A6\nB7:B10 = B6 + A7", "B2:B9 = B1 + A2"),
        ("--delete 5", "B2:B9 = A2 * $C$9", "B2:B8 = A2 * $C$8"),
        ("--delete 5", "B2:B9 = SUM(A$2:A2)", "B2:B8 = SUM(A$2:A2)"),
        ("--delete 5", "B2:B9 = B1 + A2", "B2:B4 = B1 + A2\nB5 = #REF! + A5\nB6:B8 = B5 + A6"),
        ("--insert 1", "B2:C9 = A2", "B3:C10 = A3"),
        ("--insert C", "B2:D9: x", "B2:B9: x\nD2:E9: x"),
        ("--delete 2", "A1:A2 = 1\nA1: 5", "A1: 5"),
        ("--delete 1", "A2 = 1\nA3:A4 = 1", "A1 = 1\nA2:A3 = 1"),
        ("--insert D!3", "A1:A4 = D!A1\n[D]", "A1:A2 = D!A1\nA3:A4 = D!A4\n[D]"),
        (
            "--insert 2",
            "format A1:B2 0.0\nformat A2:A 0%\nformat C:C 0",
            "format A1:B3 0.0\nformat A3:A 0%\nformat C:C 0",
        ),
        ("--delete 2", "format A2 0.0\nset rows 50\nset hidden 2 4:5", "set rows 49\nset hidden 3:4"),
        ("--insert 2", "A2 = NOPE()\nstored A2: 5", "A3 = NOPE()\nstored A3: 5"),
        ("--delete 2", "A1: 1\nA2: 2\nB1 = NOPE(A1:A2)\nstored B1: 5", "A1: 1\nB1 = NOPE(A1:A1)\nstored B1: #N/A"),
        ("--delete 1", "A1: 1\nB2 = NOPE(A1)\nstored B2\n  | 5 | 6 |", "B1 = NOPE(#REF!)\nstored B1: #N/A"),
        ("--set A1=2", "B1 = NOPE(A1)\nstored B1: 5\nstored B2: 6", "B1 = NOPE(A1)\nstored B1: #N/A\nA1: 2"),
        ("--set A1=2", "A1: 1\nB1 = NOPE(A1)\nstored B1: 5", "A1: 2\nB1 = NOPE(A1)\nstored B1: #N/A"),
        ("--delete 2", "A1 = 1\nA2: 2\n  A3: 3", "A1 = 1\nA2: 3"),
        ("--delete 1", "A1: 1\n[D]\nA1 = Sheet1!A2", "[Sheet1]\n\n[D]\nA1 = Sheet1!A1"),
        ("--insert 2", "table A1\n1\t2\n3\t=A2", "table A1\n  | 1 | 2 |\n  |   |     |\n  | 3 | =A3 |"),
        ("--set B1=5", "table A1\n1\t2\n\ntable A3\n3\t4", "table A1\n  | 1 | 5 |\n\ntable A3\n3\t4"),
        ("--rename n=m", 'name n = 1\ntable A1\n=n\t"=n&""n"""', 'name m = 1\ntable A1\n=m\t"=m&""n"""'),
        ("--set A3:A4=0", "# Fill\nA1:A9 = B1", "# Fill\nA1:A2 = B1\nA5:A9 = B5\nA3:A4: 0"),
    ],
)
def test_statements_follow(operation, before, after):
    assert edited(before + "\n", *operation.split()) == after + "\n"


TABLE = """\
table B2
  | item | cost     |
  | ---- | -------- |
  # The first.
  | tea  | 3        |
  | both | =C3 + B9 |
"""


@pytest.mark.parametrize(
    ("operation", "rows"),
    [
        (
            "--insert 3",
            "table B2/| item | cost     |/| ---- | -------- |/|      |          |/"
            "# The first./| tea  | 3        |/| both | =C4 + B10 |",
        ),
        (
            "--insert 4:999",
            "table B2/| item | cost     |/| ---- | -------- |/"
            "# The first./| tea  | 3        |/table B1000/| both | =C3 + B1005 |",
        ),
        ("--delete 1:2", "table B1/# The first./| tea  | 3        |/| both | =C1 + B7 |"),
        (
            "--insert C",
            "table B2/| item |     | cost     |/| ---- | --- | -------- |/"
            "# The first./| tea  |     | 3        |/| both |     | =D3 + B9 |",
        ),
        ("--delete C", "table B2/| item |/| ---- |/# The first./| tea  |/| both |"),
        ("--delete A:B", "table A2/| cost     |/| -------- |/# The first./| 3        |/| =A3 + #REF! |"),
        (
            "--set C3=a|b",
            "table B2/| item | cost     |/| ---- | -------- |/# The first./| tea  | a\\|b     |/| both | =C3 + B9 |",
        ),
        (
            "--set C3:D4=7",
            "table B2/| item | cost     |/| ---- | -------- |/"
            "# The first./| tea  | 7        |/| both | 7        |/D3:D4: 7",
        ),
    ],
)
def test_a_table_stays_a_table(operation, rows):
    assert [line.strip() for line in edited(TABLE, *operation.split()).splitlines()] == rows.split("/")


@pytest.mark.parametrize(
    ("names", "before", "after"),
    [
        (
            "rate=apr",
            'name rate = B1\nA1 = Rate + LET(rate, rate, rate) & "rate" & RATE(1, 2, 3)',
            'name apr = B1\nA1 = apr + LET(rate, apr, rate) & "rate" & RATE(1, 2, 3)',
        ),
        (
            "F=TWICE",
            "function F(x) = IF(x, F(0), 2)\nfunction G(f) = f(1)\nA1 = MAP({1}, F)",
            "function TWICE(x) = IF(x, TWICE(0), 2)\nfunction G(f) = f(1)\nA1 = MAP({1}, TWICE)",
        ),
        ("T=Sales", "name T = A1:B3 as table\nC1 = SUM(T[T])", "name Sales = A1:B3 as table\nC1 = SUM(Sales[T])"),
        (
            "Q!n=m",
            "name n = 1\n[P]\nA1 = n + Q!n\n[Q]\nname Q!n = 2\nA1 = n",
            "name n = 1\n[P]\nA1 = n + Q!m\n[Q]\nname Q!m = 2\nA1 = m",
        ),
        (
            "Data=Q1's",
            "[Data]\n[B]\ndata!A1: 1\nA1 = SUM(Data!A1:Data!A2)",
            "[Q1's]\n[B]\n'Q1''s'!A1: 1\nA1 = SUM('Q1''s'!A1:A2)",
        ),
        ("Sheet1=Inputs", "use adam\nA1: 1\n[B]\nA1 = Sheet1!A1", "use adam\n[Inputs]\nA1: 1\n[B]\nA1 = Inputs!A1"),
        ("B=Sheet1", "name n = A1\n[A]\n[B]", "name n = A!A1\n[A]\n[Sheet1]"),
        ("sheet n=m", "[n]\nname n = n!A1", "[m]\nname n = m!A1"),
    ],
)
def test_renaming(names, before, after):
    assert edited(before + "\n", "--rename", names) == after + "\n"


@pytest.mark.parametrize(
    ("text", "operation", "cause"),
    [
        ("A1: 1", "--insert A1:B2", "whole rows or columns"),
        ("A1: 1", "--delete Nope!1", "no sheet named Nope"),
        ("A10000000: 1", "--insert 1", "pushed off"),
        ('table A2 from "data.csv"', "--insert 3", "data.csv"),
        ('table A2 from "data.csv"', "--delete A", "data.csv"),
        ('include "other.sheet"', "--insert 2", "sheaf convert"),
        ('include "other.sheet"\nname k = 1', "--rename k=j", "sheaf convert"),
        ('include "other.sheet"', "--rename Sheet1=A", "sheaf convert"),
        ('use "other.sheet"', "--insert 4", "READS of other.sheet"),
        ("use adam", "--rename SLICE=CUT", "defined in adam"),
        ("name a = 1\nname b = 2", "--rename a=B", "already"),
        ("function F() = 1", "--rename F=SUM", "already"),
        ("name a = 1", "--rename a=B2", "cannot be a name"),
        ("name a = 1\nA1 = LET(x, 2, a + x)", "--rename a=x", "a.sheet:2"),
        ("[a]\nname a = 1", "--rename a=b", "`sheet a` or `name a`"),
        ("A1: 1", "--rename nope=b", "no sheet, named range or named function nope"),
        ("A1: 1", "--set B1==SUM(", "SUM("),
    ],
)
def test_a_refused_edit_changes_nothing(text, operation, cause):
    write("1,2\n3,4\n", "data.csv")
    write("A3 = k\nfunction READS() = A5\n", "other.sheet")
    assert cause in run("edit", write(text), "--set", "Z1=1", *operation.split(), status=2).stderr
    assert Path("a.sheet").read_text() == text


def test_other_files_may_stay_as_they_are():
    write("1,2\n3,4\n", "data.csv")
    write("A1: 1\n", "other.sheet")
    text = 'include "other.sheet"\ntable A{} from "data.csv"\n'
    assert edited(text.format(2), "--insert", "2", "--delete", "9") == text.format(3)
    assert edited(text.format(2), "--set", "B3==1").endswith("override B3 = 1\n")


def test_operations_run_in_their_order():
    assert edited("A1: x\n", "--set", "A2=1", "--insert", "1", "--set", "A1=2") == "A2: x\nA3: 1\nA1: 2\n"


def test_untouched_lines_keep_their_bytes():
    before = "\ufeff# Title  \r\nA1:   1\t\n\r\n  a2 :  2\r\nB1   =  a2+ 1\r\nC1=A1"
    Path("a.sheet").write_bytes(before.encode())
    run("edit", "a.sheet", "--insert", "2")
    assert Path("a.sheet").read_bytes().decode() == before.replace("a2 :", "A3 :").replace("a2+", "a3+")


def test_out_and_other_formats():
    write("A1: 1\nB1 = A1 * 2\n")
    run("edit", "a.sheet", "--set", "A1=2", "--out", "b.xlsx")
    assert "--force" in run("edit", "a.sheet", "--set", "A1=9", "--out", "b.xlsx", status=2).stderr
    run("edit", "b.xlsx", "--set", "A1=4")
    assert run("run", "b.xlsx", "--show", "B1").stdout == "8\n"
    assert "sheaf convert" in run("edit", "b.xlsx", "--insert", "1", status=2).stderr
    assert "--out" in run("edit", write("1\n", "c.csv"), "--set", "A1=2", status=2).stderr
    assert Path("a.sheet").read_text() == "A1: 1\nB1 = A1 * 2\n"


def test_the_repl_makes_the_same_edits_and_takes_them_back():
    text = "A1: 1\nname n = A1\n"
    lines = ":edit --insert 1 --set A1=n + 1 --rename n=m\n:list\n:undo\n:list\n:redo\n:delete 1\n:rename m=n\n:list\n"
    assert run("repl", write(text), input=lines).stdout == "A2: 1\nname m = A2\nA1: n + 1\n" + text + text
    assert run("repl", "a.sheet", input=":edit --insert 1 --rename x=y\n:list\n", status=2).stdout == text


def test_a_kill_leaves_the_old_file_or_the_new():
    before = "".join(f"A{row}: {row}\n" for row in range(1, 20_001))
    start = time.monotonic()
    after = edited(before, "--insert", "1")
    duration = time.monotonic() - start
    for tenths in range(5, 11):
        with subprocess.Popen([PROGRAM, "edit", write(before), "--insert", "1"]) as process:
            time.sleep(duration * tenths / 10)
            process.send_signal(signal.SIGKILL)
        assert Path("a.sheet").read_text() in (before, after)


# The property test. Its model of a workbook has one formula for each cell, and knows nothing of fills.

SHEETS = ["Sheet1", "Data"]
CORNER = re.compile(r"(\$?)([A-Z])(\$?)(\d+)")
REFERENCE = re.compile(r"(?:(\w+)!)?(\$?[A-Z]\$?\d+(?::\$?[A-Z]\$?\d+)?)")
Cells = dict[tuple[str, int, int], str]  # by sheet, row and column, from 1


def address(row: int, column: int) -> str:
    return f"{chr(64 + column)}{row}"


def corners_of(text: str) -> list[list]:
    return [[match[3], int(match[4]), match[1], ord(match[2]) - 64] for match in CORNER.finditer(text)]


def text_of(corners: list[list]) -> str:
    return ":".join(f"{fix_column}{chr(64 + column)}{fix_row}{row}" for fix_row, row, fix_column, column in corners)


def filled(formula: str, rows: int, columns: int) -> str:
    def move(match: re.Match) -> str:
        [[fix_row, row, fix_column, column]] = corners_of(match[0])
        return text_of([[fix_row, row + (not fix_row) * rows, fix_column, column + (not fix_column) * columns]])

    return CORNER.sub(move, formula)


def random_workbook(draw: random.Random) -> tuple[str, Cells]:
    def reference() -> str:
        def corner() -> list:
            return [draw.choice(["", "", "$"]), draw.randint(1, 9), draw.choice(["", "", "$"]), draw.randint(1, 7)]

        return text_of([corner() for _ in range(draw.randint(1, 2))])

    def formula(sheet: str, row: int) -> str:
        """Each reads only rows above its own sheet's formulas, or the sheet before, so there is no cycle."""
        if sheet == "Sheet1" and row > 20:
            return f"=SUM({reference()}) + TWICE(total) + LET(total, 1, total)"
        return f"=SUM(Sheet1!{reference()}, Sheet1!{reference()})"

    lines, cells = ["# A model.", "function TWICE(x) = 2 * x", "name total = SUM(Sheet1!A1:C5)"], {}
    for sheet, top, holds_formulas in [("Sheet1", 1, False), ("Sheet1", 21, True), ("Data", 1, True)]:
        if sheet == "Data" or (top == 1 and draw.random() < 0.5):
            lines.append(f"[{sheet}]")

        def content(sheet=sheet, top=top, holds_formulas=holds_formulas) -> str:
            return formula(sheet, top) if holds_formulas else str(draw.randint(1, 99))

        for block_top, left in [(top, 1), (top, 4), (top + 5, 1), (top + 5, 4)]:
            rows, columns = range(draw.randint(2, 5)), range(draw.randint(1, 3))
            if draw.random() < 0.4:
                grid = [[content() for _ in columns] for _ in rows]
                lines += [f"table {address(block_top, left)}", *(f"  | {' | '.join(row)} |" for row in grid)]
            else:
                first = content()
                grid = [[filled(first, row, column) for column in columns] for row in rows]
                lines.append(f"{address(block_top, left)}:{address(block_top + rows[-1], left + columns[-1])}: {first}")
            cells |= {(sheet, block_top + row, left + column): grid[row][column] for row in rows for column in columns}
        for row, column in {(top + draw.randint(0, 9), draw.randint(1, 6)): None for _ in range(4)}:
            cells[sheet, row, column] = content()
            lines += ["# A correction."] * draw.randint(0, 1) + [f"{address(row, column)}: {cells[sheet, row, column]}"]
    return "\n".join(lines) + "\n", cells


def shifted(cells: Cells, target: str, axis: int, places: dict[int, int]) -> Cells:
    """`axis` is 1 for rows and 2 for columns, and `places` has the new number of each that is left."""

    def follow(match: re.Match, sheet: str) -> str:
        if (match[1] or sheet) != target:
            return match[0]
        corners, index = corners_of(match[2]), 2 * axis - 1
        ends = sorted(corners, key=lambda corner: corner[index])
        left = [places[line] for line in range(ends[0][index], ends[-1][index] + 1) if line in places]
        if not left:
            return "#REF!"
        ends[0][index], ends[-1][index] = left[0], left[-1]
        return match[0].removesuffix(match[2]) + text_of(corners)

    return {
        (key if key[0] != target else (*key[:axis], places[key[axis]], *key[axis + 1 :])): REFERENCE.sub(
            lambda match, sheet=key[0]: follow(match, sheet), content
        )
        for key, content in cells.items()
        if key[0] != target or key[axis] in places
    }


def contents_of_file() -> Cells:
    shown = [f'MAKEARRAY(40, 14, LAMBDA(r, c, LET(at, INDIRECT("{sheet}!R" & r & "C" & c, FALSE), '
             'IFNA(FORMULATEXT(at), at & ""))))' for sheet in SHEETS]  # fmt: skip
    lines = run("run", "a.sheet", "--format", "json", *(word for one in shown for word in ("--show", one))).stdout
    return {
        (sheet, row, column): content
        for sheet, line in zip(SHEETS, lines.splitlines(), strict=True)
        for row, values in enumerate(json.loads(line), 1)
        for column, content in enumerate(values, 1)
        if content
    }


def results() -> list[list]:
    return [list(cells.values()) for cells in json.loads(run("run", "a.sheet", "--format", "json").stdout).values()]


@pytest.mark.parametrize("seed", range(60))
def test_random_edits_keep_results_and_agree_with_a_model(seed):
    draw = random.Random(seed)
    text, cells = random_workbook(draw)
    write(text)
    original = results()
    sheet, axis, count = draw.choice([*SHEETS, "Sheet1"]), draw.randint(1, 2), draw.randint(1, 3)
    first = draw.randint(1, 7) + (draw.choice([0, 3, 20]) if axis == 1 else 0)
    last = first + count - 1
    lines = f"{sheet}!{first}:{last}" if axis == 1 else f"{sheet}!{chr(64 + first)}:{chr(64 + last)}"

    inserted = edited(text, "--insert", lines)
    assert results() == original
    assert contents_of_file() == shifted(cells, sheet, axis, {n: n + count * (n >= first) for n in range(1, 50)})
    assert inserted.count("#") == text.count("#")
    edited(inserted, "--delete", lines)
    assert (results(), contents_of_file()) == (original, cells)

    edited(text, "--delete", lines)
    left = {n: n - count * (n > last) for n in range(1, 50) if not first <= n <= last}
    assert contents_of_file() == shifted(cells, sheet, axis, left)

    renamed = edited(text, "--rename", f"{sheet}=Q1 'new'", "--rename", "total=all", "--rename", "TWICE=DOUBLED")
    assert results() == original
    assert sheet not in renamed
    assert "TWICE" not in renamed
