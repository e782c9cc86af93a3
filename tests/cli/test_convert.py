"""sheaf convert, with openpyxl as the independent reader and writer of xlsx."""

import datetime
import json
import shutil
import subprocess
import zipfile
from pathlib import Path

import openpyxl
import pytest
from harness import PROGRAM, ROOT

MODEL = """\
use adam

# Adds tax.
# price: before tax
function GROSS(price) = price * (1 + rate)

name rate = Inputs!B1
name Menu = Inputs!A3:B5 as table

[Inputs]
A1: Tax rate
B1: 20%
table A3
  | item | price |
  | tea  | 3.2   |
  | cake | 4.5   |
C4:C5 = GROSS(B4)

["Q1 [draft]"]
A1 = ARRAYFORMULA(Inputs!B4:B5 * 2)
B1 = SPLIT("a,b", ",")
D1 = SUM(Inputs!B4:B) + STDEV.S(1, 1)
E1 = LENGTH("1,2", ",")
F1 = 1/0
G1 = SUM(Menu[price])
A5: 2026-03-01
B5: "=1+1"
format A1:A2 0.00
"""


def test_a_written_sheet_is_what_a_person_would_write(sheaf):
    Path("a.sheet").write_text(MODEL)
    assert sheaf("convert", "a.sheet", "b.sheet").stderr == ""
    assert Path("b.sheet").read_text() == MODEL


def test_written_xlsx_follows_googles_conventions(sheaf):
    Path("a.sheet").write_text(MODEL)
    assert "Q1 _draft_" in sheaf("convert", "a.sheet", "a.xlsx").stderr
    book = openpyxl.load_workbook("a.xlsx")
    inputs, report = book.worksheets
    assert [inputs["C4"].value, inputs["C5"].value] == ["=GROSS(B4)", "=GROSS(B5)"]
    assert inputs.tables["Menu"].ref == "A3:B5"
    assert (report["A1"].value.ref, report["A1"].value.text) == ("A1:A2", "=Inputs!B4:B5 * 2")
    assert report["B1"].value == '=IFERROR(__xludf.DUMMYFUNCTION("SPLIT(""a,b"", "","")"),"a")'
    assert report["C1"].value == '=IFERROR(__xludf.DUMMYFUNCTION("""COMPUTED_VALUE"""),"b")'
    assert report["D1"].value == "=SUM(Inputs!B4:B1000) + _xlfn.STDEV.S(1, 1)"
    assert (report["B5"].value, report["B5"].data_type) == ("=1+1", "s")
    assert book.defined_names["rate"].value == "Inputs!$B$1"
    assert book.defined_names["GROSS"].value == "_xlfn.LAMBDA(_xlpm.price, _xlpm.price * (1 + rate))"
    assert "LENGTH" in book.defined_names
    assert "GRADIENT" not in book.defined_names

    results = openpyxl.load_workbook("a.xlsx", data_only=True).worksheets[1]
    assert [cell.value for cell in results[1]] == [6.4, "a", "b", 7.7, 2, "#DIV/0!", 7.7]
    assert (results["A2"].value, results["A2"].number_format) == (9, "0.00")
    assert results["A5"].value == datetime.datetime(2026, 3, 1)


def test_written_xlsx_keeps_its_meaning_without_sheafs_own_attributes(sheaf):
    Path("a.sheet").write_text(MODEL)
    sheaf("convert", "a.sheet", "a.xlsx")
    with zipfile.ZipFile("a.xlsx") as written, zipfile.ZipFile("b.xlsx", "w") as plain:
        for name in written.namelist():
            plain.writestr(name, written.read(name).replace(b" sheaf:", b" mc:other-").replace(b"other-name", b"x"))
    assert sheaf("test", "b.xlsx").stdout == "10 passed, 0 failed\n"
    assert sheaf("run", "b.xlsx", "--show", "FORMULATEXT('Q1 _draft_'!D1)").stdout.startswith("=SUM(Inputs!B4:B) ")


def test_a_file_from_another_program(sheaf):
    book = openpyxl.Workbook()
    book.active.append([datetime.date(2024, 2, 1), "007", "=A1+1", True])
    book.save("a.xlsx")
    sheaf("convert", "a.xlsx", "a.json")
    assert json.loads(Path("a.json").read_text()) == {"Sheet": {"A1": 45323, "B1": "007", "C1": 45324, "D1": True}}
    assert "nothing to test" in sheaf("test", "a.xlsx", status=1).stderr


def test_every_statement_survives_both_formats(sheaf):
    shutil.copytree(ROOT / "tests/sheets/format_1", "source")
    assert "comments" in sheaf("convert", "source/every_statement.sheet", "a.sheet").stderr
    assert sheaf("test", "a.sheet").stdout == sheaf("test", "source/every_statement.sheet").stdout
    assert "expectations" in sheaf("convert", "a.sheet", "b.xlsx").stderr
    sheaf("convert", "b.xlsx", "c.sheet")
    assert sheaf("run", "c.sheet").stdout == sheaf("run", "a.sheet").stdout


def test_expect_pins_all_but_volatile_results(sheaf):
    Path("a.sheet").write_text('A1: 2\nB1:B2 = $A$1 / 3\nC1 = RAND()\nD1 = C1 * 2\nE1 = {"a", 1/0}\nG1 = Z9\n')
    sheaf("convert", "a.sheet", "b.sheet", "--expect")
    assert [line for line in Path("b.sheet").read_text().splitlines() if line.startswith("expect")] == [
        f"expect B1:B2 is {{{2 / 3}; {2 / 3}}}",
        'expect E1 is "a"',
        "expect F1 is #DIV/0!",
        "expect ISBLANK(G1)",
    ]
    sheaf("test", "b.sheet")
    sheaf("test", "b.sheet", "--set", "A1=3", status=1)


def test_pinned_results_load_however_long_they_are(sheaf):
    Path("a.sheet").write_text('A1:A1000 = REPT("x", 3000)\n')
    sheaf("convert", "a.sheet", "b.sheet", "--expect")
    assert sheaf("test", "b.sheet").stdout.endswith(" passed, 0 failed\n")


def test_csv_holds_one_sheet_and_says_so(sheaf):
    Path("a.sheet").write_text("[A]\nA1: 1\n[B]\nA1: $1,234.50\nB2: 3/1/2026\nC2 = 1/3\nA3 = 2^60\n")
    notice = sheaf("convert", "a.sheet", "b.tsv", "--sheet", "b").stderr
    assert 'the sheet "A"' in notice
    assert "formulas" in notice
    assert Path("b.tsv").read_text() == f"1234.5\t\t\n\t2026-03-01\t{1 / 3}\n1.152921504606847E+18\t\t\n"


@pytest.mark.parametrize("text", ["%PDF-1.7", "<!doctype html>", "sep=x", "\ufeffa"])
def test_a_first_cell_that_looks_like_a_signature_survives_csv(sheaf, text):
    Path("a.sheet").write_text(f"A1: {json.dumps(text)}\nA2: b\n")
    sheaf("convert", "a.sheet", "a.csv")
    assert json.loads(sheaf("run", "a.csv", "--show", "A1:A2", "--format", "json").stdout) == [[text], ["b"]]


def test_a_zero_character_is_not_saved_as_csv(sheaf):
    Path("a.sheet").write_text('A1: 1\nB2: "a\\u0000b"\n')
    assert "cannot hold the zero character in Sheet1!B2" in sheaf("convert", "a.sheet", "a.csv", status=2).stderr
    assert not Path("a.csv").exists()


@pytest.mark.parametrize("name", ["b.sheet", "b.xlsx", "b.csv", "b.json"])
def test_a_file_is_replaced_only_when_asked(sheaf, name):
    Path("a.sheet").write_text("A1: 1\n")
    Path(name).write_text("precious")
    assert "--force" in sheaf("convert", "a.sheet", name, status=2).stderr
    assert Path(name).read_text() == "precious"
    sheaf("convert", "a.sheet", name, "--force")
    assert Path(name).read_bytes() != b"precious"


def test_fmt_leaves_alone_what_convert_lays_out(sheaf):
    rows = "".join(f"A{row}: {'x' * 5 * row}\nB{row}: {row}\nC{row} = B{row} / 7\n" for row in range(1, 20))
    Path("a.sheet").write_text(rows + "expect SUM( B1:B2 )   is 3 within 0.1\n")
    sheaf("convert", "a.sheet", "b.sheet", "--expect")
    sheaf("fmt", "--check", "b.sheet")
    sheaf("test", "b.sheet")


def test_ranges_from_another_program_are_read_as_written(sheaf):
    book = openpyxl.Workbook()
    book.active.append(["=SUM(Data!$A$1:A10)", "=SUM(Data!A1:A1000)"])
    data = book.create_sheet("Data")
    for _ in range(2000):
        data.append([1])
    book.save("a.xlsx")
    result = sheaf("run", "a.xlsx", "--show", "A1:B1", "--format", "json")
    assert (result.stdout, result.stderr) == ("[[10, 1000]]\n", "")


def test_a_number_that_ends_in_a_point_survives_decimal_commas(sheaf):
    Path("a.sheet").write_text("set locale de-DE\nA1 = MIN(5., 7.) + 1.e1\n")
    sheaf("convert", "a.sheet", "b.sheet")
    assert sheaf("run", "b.sheet", "--show", "A1").stdout == "15\n"


def test_excel_takes_no_apostrophe_at_the_ends_of_a_sheets_name(sheaf):
    Path("a.sheet").write_text("['24 kids']\nA1: 1\n")
    sheaf("convert", "a.sheet", "a.xlsx")
    assert openpyxl.load_workbook("a.xlsx").sheetnames == ["_24 kids_"]


@pytest.mark.parametrize("ending", ["sheet", "xlsx", "csv", "tsv", "json"])
def test_standard_output_gets_what_a_file_would(sheaf, ending):
    Path("a.sheet").write_text(MODEL)
    sheaf("convert", "a.sheet", f"b.{ending}")
    with Path("printed").open("wb") as printed:
        sheaf("convert", "a.sheet", "-", "--to", ending, stdout=printed)
    assert Path("printed").read_bytes() == Path(f"b.{ending}").read_bytes()
    assert "--to" in sheaf("convert", "a.sheet", "-", status=2).stderr


@pytest.mark.parametrize(
    ("name", "text", "loss"),
    [
        ("a.sheet", "# Mine.\nA1: 1\n", "comments"),
        ("a.sheet", "table A1\n  | 1 |\n  # Mine.\n  | 2 |\n", "comments"),
        ("a.sheet", 'table A1 from "data.csv"\n', "files that it names"),
        ("a.sheet", 'use "lib.sheet"\n', "files that it names"),
        ("a.csv", "a;b\n1,5;2\n", "spelt anew"),
    ],
)
def test_a_file_is_not_converted_onto_itself_at_a_loss(sheaf, name, text, loss):
    Path("data.csv").write_text("1\n")
    Path("lib.sheet").write_text("function F() = 1\n")
    Path(name).write_text(text)
    assert loss in sheaf("convert", name, f"./{name}", "--force", status=2).stderr
    assert Path(name).read_text() == text


def test_a_file_is_converted_onto_itself_at_no_loss_but_not_onto_one_that_it_reads(sheaf):
    Path("a.sheet").write_text("A1 = B1\nA2 = B2\n")
    sheaf("convert", "a.sheet", "a.sheet", "--force")
    assert Path("a.sheet").read_text() == "A1:A2 = B1\n"
    Path("data.csv").write_text("1\n")
    Path("a.sheet").write_text('table A2 from "data.csv"')
    assert "reads this file" in sheaf("convert", "a.sheet", "data.csv", "--force", status=2).stderr


def test_of_several_conversions_to_one_new_file_only_one_succeeds(sheaf):
    for number in range(4):
        Path(f"{number}.sheet").write_text(f"A1: {number}\nB1:B30000 = ROW()\n")
    command = [[PROGRAM, "convert", f"{number}.sheet", "out.csv"] for number in range(4)]
    statuses = [one.wait() for one in [subprocess.Popen(words, stderr=subprocess.DEVNULL) for words in command]]
    assert sorted(statuses) == [0, 2, 2, 2]
    assert Path("out.csv").read_text().startswith(f"{statuses.index(0)},1\n")
    assert not list(Path().glob(".sheaf*"))


def test_a_text_with_a_zero_character_is_pinned(sheaf):
    Path("a.sheet").write_text('A1:A3: x\nA2: "a\\u0000b"\nB1:B3 = A1\n')
    sheaf("convert", "a.sheet", "b.sheet", "--expect")
    assert sheaf("test", "b.sheet").stdout == "3 passed, 0 failed\n"
    sheaf("test", "b.sheet", "--set", "A2=ab", status=1)
