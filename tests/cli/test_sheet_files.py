"""Loading .sheet files: their spellings and their faults."""

import json
import shutil
from pathlib import Path

import pytest
from harness import ROOT


def cells(sheaf, text, *options):
    Path("a.sheet").write_text(text)
    return json.loads(sheaf("run", "a.sheet", "--format", "json", *options).stdout)


def faults(sheaf, text):
    Path("a.sheet").write_text(text)
    return sheaf("run", "a.sheet", status=2).stderr


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("\n", " \t\n").encode("utf-8-sig"),
        lambda text: text.replace("\n  ", "\n\t").rstrip().encode("utf-16"),
        lambda text: text.replace("expect", "EXPECT").replace("table", "Table").replace("C1:C3", "c1:c3").encode(),
    ],
)
def test_line_ends_marks_tabs_and_case_change_nothing(sheaf, respell):
    shutil.copytree(ROOT / "tests/sheets/format_1", ".", dirs_exist_ok=True)
    path = Path("every_statement.sheet")
    clean = sheaf("test", path).stdout
    path.write_bytes(respell(path.read_text()))
    assert sheaf("test", path).stdout == clean


def test_a_table_may_be_padded_with_no_break_spaces(sheaf):
    row = '| tea | | =1+1 | "a|b" | " kept " |'.replace(" ", "\xa0")
    found = cells(sheaf, f"table A1\n  {row}\n  {row}\n")["Sheet1"]
    assert [found.get(f"{column}1") for column in "ABCDE"] == ["tea", None, 2, "a|b", "\xa0kept\xa0"]
    sheaf("convert", "a.sheet", "b.sheet")
    assert sheaf("run", "b.sheet", "--show", "LEN(E1)").stdout == "6\n"


def test_sheet1_exists_only_if_it_holds_something(sheaf):
    assert cells(sheaf, "") == {"Sheet1": {}}
    assert cells(sheaf, "name x = A1\n[B]\nA1: 2\n[A]\nA1 = x\n") == {"B": {"A1": 2}, "A": {"A1": 2}}
    assert list(cells(sheaf, "A1: 1\n[B]\n")) == ["Sheet1", "B"]


def test_all_faults_are_reported_with_their_places(sheaf):
    message = faults(sheaf, "A1 = SUM(1,\n  2\nA2: it's fine\nA3:4\nA4 = 1 +* 2\nbanana\n")
    assert [line.split(" ")[0] for line in message.splitlines() if "a.sheet" in line] == [
        "a.sheet:1:9:",
        "a.sheet:4:4:",
        "a.sheet:5:9:",
        "a.sheet:6:1:",
    ]
    assert "  A4 = 1 +* 2\n          ^" in message


@pytest.mark.parametrize(
    "text",
    [
        "A1: 1\n\na1 = 2\n",
        "A1:A5: 1\n\nA5:B6 = 2\n",
        "B2:B3: 1\n\ntable A1\n  | 1 | 2 |\n  | 3 |\n",
        "name x = A1\n\nname X = A2\n",
        "function F(a) = 1\n\nfunction f(a) = 2\n",
        "set rows 5\n\nset rows 6\n",
    ],
)
def test_a_clash_shows_both_lines(sheaf, text):
    message = faults(sheaf, text)
    assert "a.sheet:1:" in message
    assert "a.sheet:3:" in message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sheaf 2\nnew things\n", "format 2"),
        ("A2:A = 1\n", "last row"),
        ("table ZZZ1\n  | 1 | 2 |\n", "off the sheet"),
        ("name tax2 = A1\n", "address"),
        ("function F(x, X) = 1\n", "two parameters"),
        ("set locale xx-XX\n", "no locale"),
        ("set colour red\n", "rows, columns"),
        ("use nothing\n", "no library"),
        ('table A1 from "missing.csv"\n', "missing.csv"),
        ('include "a.sheet"\n', "circle"),
        ("use adam\nfunction SLICE(x) = x\n", "2 parameters"),
        ("Other!A1: 1\n", "no sheet"),
    ],
)
def test_a_fault_names_its_place_and_cause(sheaf, text, cause):
    message = faults(sheaf, text)
    assert "a.sheet:" in message
    assert cause in message


def test_used_files_that_disagree(sheaf):
    Path("lib").mkdir()
    Path("lib/one.sheet").write_text("function F() = 1\nA1: not taken\n")
    Path("lib/two.sheet").write_text("function F() = 2\n")
    Path("lib/three.sheet").write_text('use "one.sheet"\nfunction F() = 3\n')
    both = 'use "lib/one.sheet"\nuse "lib/two.sheet"\nB1 = F()\n'
    assert "F differs" in faults(sheaf, both)
    assert cells(sheaf, both + "function F() = 4\n") == {"Sheet1": {"B1": 4}}
    assert cells(sheaf, 'use "lib/three.sheet"\nuse "lib/one.sheet"\nB1 = F()\n') == {"Sheet1": {"B1": 3}}


def test_the_parent_of_a_linked_folder_is_the_real_one(sheaf):
    Path("project/models").mkdir(parents=True)
    Path("project/.git").mkdir()
    Path("project/models/main.sheet").write_text('use "../lib.sheet"\nA1 = F()\n')
    Path("project/lib.sheet").write_text("function F() = 1\n")
    Path("lib.sheet").write_text("function F() = 2\n")
    Path("current").symlink_to("project/models")
    assert sheaf("run", "current/main.sheet", "--show", "A1").stdout == "1\n"


def test_an_open_bracket_is_not_closed_by_a_later_input(sheaf):
    assert "a.sheet:1:9: this ( is never closed" in faults(sheaf, "A1 = SUM(1, 2\nA2: 1) first\n")


@pytest.mark.parametrize("line", ["A1 = (\n", "A1:A9000000: 1\n", 'A1 = "\n"" (\n', "[[[[[[[[[["])
def test_a_file_full_of_faults_is_refused_with_at_most_a_hundred(sheaf, line):
    assert 1 <= faults(sheaf, "B1 = " + line * 50_001).count("a.sheet:") <= 100


def test_a_used_file_keeps_its_own_locale(sheaf):
    Path("lib.sheet").write_text("function LARGER() = MAX(1,2)\n")
    text = 'use "lib.sheet"\nset locale de-DE\nA1 = LARGER()\nA2 = MAX(1,2)\nA3 = SUM({1,5\\2;3\\4})\nA4: 2,5\n'
    assert cells(sheaf, text) == {"Sheet1": {"A1": 2, "A2": 1.2, "A3": 10.5, "A4": 2.5}}


def test_a_comma_never_changes_its_meaning_silently(sheaf):
    assert "a.sheet:3:18:" in faults(sheaf, "set locale de-DE\nA1 = ROUND(B1, 2)\nA2 = ROUND(B1*100,2)\n")
    Path("a.sheet").write_text("A1 = SUM({1,2;3,4})\n")
    assert "separator" in sheaf("run", "a.sheet", "--locale", "de-DE", status=2).stderr
    assert cells(sheaf, "A1 = MAX(1,5;1)\nA2 = MAX((1,5))\n", "--locale", "de-DE") == {"Sheet1": {"A1": 1.5, "A2": 1.5}}
    assert cells(sheaf, "set locale de-DE\nA1 = MAX(1,5;1)\n", "--locale", "en-US") == {"Sheet1": {"A1": 1.5}}
    sheaf("convert", "a.sheet", "a.xlsx")
    assert sheaf("run", "a.xlsx", "--locale", "en-US", "--show", "A1").stdout == "1.5\n"


def test_many_single_cells_and_fills(sheaf):
    rows = range(1, 50_001)
    lines = [f"A{row}: {row}\nB{row} = A{row} * 2\nC{row}:D{row}: 1\n" for row in rows]
    Path("a.sheet").write_text("".join(lines))
    assert (
        sheaf("run", "a.sheet", "--show", "SUM(A:D)", "--format", "json").stdout == f"[[{3 * sum(rows) + 100_000}]]\n"
    )


@pytest.mark.parametrize(
    ("line", "cause"), [("A1:\u00a012", "no-break space"), ("table A1 from “a.csv”", "curly quotes")]
)
def test_a_character_that_only_looks_right_is_named(sheaf, line, cause):
    Path("a.sheet").write_text(line)
    assert cause in sheaf("run", "a.sheet", status=2).stderr


def test_each_formula_of_a_wide_table_knows_its_column(sheaf):
    row = "  |" + ' ="é" |' * 15_000
    Path("a.sheet").write_text("table A1\n" + f"{row}\n" * 9 + f"{row} =NOPE() |\n")
    assert f"a.sheet:11:{len(row) + 3}:" in sheaf("check", "a.sheet", status=1).stdout
