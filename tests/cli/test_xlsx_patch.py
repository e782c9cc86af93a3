"""Saving an xlsx file as xlsx patches the original. openpyxl is the independent reader."""

import datetime
import json
import random
import zipfile
from pathlib import Path

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.styles import Font, PatternFill
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.table import Table
from xlsx_files import MAIN, cell, relations, worksheet, wrapped, write

SHEET = "xl/worksheets/sheet1.xml"
EXCEL = '<fileVersion appName="xl"/>'


def parts(path):
    with zipfile.ZipFile(path) as archive:
        assert archive.testzip() is None
        return {name: archive.read(name).decode() for name in archive.namelist()}


def changed_parts():
    old, new = parts("a.xlsx"), parts("b.xlsx")
    return sorted(name for name in old.keys() | new.keys() if old.get(name) != new.get(name))


def patch(sheaf, *edits):
    """Gives the first sheet's XML, once the new file has matched its own results."""
    sheaf("convert", "a.xlsx", "b.xlsx", "--force", *(word for edit in edits for word in ("--set", edit)))
    assert " 0 failed" in (report := sheaf("test", "b.xlsx", status=None)).stdout or "no formula" in report.stderr
    return parts("b.xlsx")[SHEET]


def show(sheaf, formula, path="b.xlsx", *options):
    return json.loads(sheaf("run", path, "--show", formula, "--format", "json", *options).stdout)


def styled_book():
    book = openpyxl.Workbook()
    sheet = book.active
    for row in [("Item", "Cost"), ("tea", 3), ("cake", 4), ("Total", "=sum( B2:B3 )")]:
        sheet.append(row)
    sheet["B2"].font, sheet["B2"].fill = Font(bold=True), PatternFill("solid", fgColor="FFEE00")
    sheet["B2"].comment = Comment("Per cup", "")
    sheet["B3"].number_format = "$0.00"
    sheet.merge_cells("A6:C6")
    sheet.add_data_validation(DataValidation("whole", "0", operator="greaterThan", sqref="B2:B3"))
    sheet.add_table(Table(displayName="Menu", ref="A1:B3"))
    sheet.column_dimensions["E"].font = Font(italic=True)
    chart = BarChart()
    chart.add_data(Reference(sheet, 2, 2, 2, 3))
    sheet.add_chart(chart, "G2")
    book.save("a.xlsx")


def test_only_the_edited_cell_and_its_results_change(sheaf):
    styled_book()
    new = patch(sheaf, "B2=10")
    assert changed_parts() == [SHEET]
    assert list(parts("a.xlsx")) == list(parts("b.xlsx"))
    old = parts("a.xlsx")[SHEET]
    assert new == old.replace("<v>3</v>", "<v>10</v>").replace("<v />", "<v>14</v>").replace("<v></v>", "<v>14</v>")
    sheet = openpyxl.load_workbook("b.xlsx").active
    assert (sheet["B2"].font.b, sheet["B2"].comment.text, sheet["B4"].value) == (True, "Per cup", "=sum( B2:B3 )")
    assert sheaf("convert", "a.xlsx", "c.xlsx").stderr == ""


def test_without_an_edit_no_part_changes(sheaf):
    cells = [cell("A1", "7.0").replace(' t="str"', ""), cell("B1", 2.333333333, "A1/3"), cell("C1", "#DIV/0!", "1/0")]
    write("a.xlsx", {"S": worksheet(*cells, cell("D1", "", "Z9"), wrapped("E1", "a", 'JOIN("", "a")', cut=5))})
    patch(sheaf)
    assert changed_parts() == []
    assert "<v>2.333333333</v>" in patch(sheaf, "F1=1")
    assert f"<v>{7.000000001 / 3}</v>" in patch(sheaf, "A1=7.000000001")


def test_every_kind_of_input_and_new_rows_and_cells(sheaf):
    styled_book()
    patch(sheaf, "A2= <b> & co ", "B3=5", "C2=true", "D9=#N/A", "A3=", "B2=2026-03-01", "A5=12%", "E2=1", "F1='=1+1")
    book = openpyxl.load_workbook("b.xlsx")
    sheet = book.active
    assert [sheet[at].value for at in ("B3", "C2", "D9", "A3", "A5", "F1")] == [5, True, "#N/A", None, 0.12, "=1+1"]
    assert (sheet["A2"].value.strip(), sheet["F1"].data_type) == ("<b> & co", "s")
    assert (sheet["B2"].value, sheet["B2"].font.b) == (datetime.datetime(2026, 3, 1), True)
    assert (sheet["B3"].number_format, sheet["A5"].number_format, sheet["E2"].font.i) == ("$0.00", "0%", True)
    assert changed_parts() == ["xl/styles.xml", SHEET]
    assert openpyxl.load_workbook("b.xlsx", read_only=True).active.calculate_dimension() == "A1:F9"


def test_a_new_formula_reads_back_as_typed(sheaf):
    styled_book()
    formulas = {"D1": "=2^3^2", "D2": "=SUM(B2:B)", "E1": "=SORT(B2:B3, 1, FALSE)", "F1": "=ARRAYFORMULA(B2:B3 * 2)"}
    patch(sheaf, *(f"{at}={formula}" for at, formula in formulas.items()))
    assert show(sheaf, "{" + ", ".join(f"FORMULATEXT({at})" for at in formulas) + "}") == [list(formulas.values())]
    assert openpyxl.load_workbook("b.xlsx").active["D1"].value == "=2^(3^2)"
    results = openpyxl.load_workbook("b.xlsx", data_only=True).active
    assert [[cell.value for cell in row] for row in results["D1:F2"]] == [[512, 4, 6], [14, 3, 8]]


def test_a_formula_keeps_its_meaning_under_a_locale_that_the_file_does_not_state(sheaf):
    write("a.xlsx", {"S": worksheet(cell("A1", "1,5", '1.5&""'))})
    patch(sheaf, "B1==ARRAYFORMULA(MAX(1,5; 1))")
    assert show(sheaf, "A1:B1") == [["1,5", 1.5]]
    sheaf("repl", "a.xlsx", input="name x = MAX(1,5; 1)\nB1 = x\n:save c.xlsx\n")
    assert show(sheaf, "A1:B1", "c.xlsx") == [["1,5", 1.5]]


def test_a_new_header_is_also_the_name_of_the_tables_column(sheaf):
    styled_book()
    patch(sheaf, 'B1=Cost "net"')
    assert openpyxl.load_workbook("b.xlsx").active.tables["Menu"].column_names == ["Item", 'Cost "net"']


def test_a_shared_formula_outlives_the_cell_that_spells_it(sheaf):
    first = cell("B1", 1, "sum(A1 ,$A$1)", 't="shared" ref="B1:C2" si="0"')
    others = {at: cell(at, 0, "", 't="shared" si="0"') for at in ("C1", "B2", "C2")}
    write("a.xlsx", {"S": worksheet(cell("A1", 1), first, others["C1"], cell("A2", 2), others["B2"], others["C2"])})
    new = patch(sheaf, "B1=10")
    assert '<f t="shared" si="0" ref="C1:C2">sum(B1 ,$A$1)</f>' in new
    assert "<f>sum(A2 ,$A$1)</f>" in new
    assert show(sheaf, "B1:C2") == [[10, 11], [3, 4]]


@pytest.mark.parametrize("count", [1, 2, 4])
def test_spills_grow_and_shrink(sheaf, count):
    cells = [
        cell("A1", 3),
        cell("B1", 1, "SEQUENCE(A1,1)", 't="array" ref="B1:B3"'),
        wrapped("C1", 2, "FLATTEN(SEQUENCE(A1, 1, A1 - 1))"),
        cell("D1", 0, "IF(A1 = 3, 0, SEQUENCE(A1))"),
        *[written for row in (2, 3) for written in (cell(f"B{row}", row), wrapped(f"C{row}", row + 1))],
    ]
    write("a.xlsx", {"S": worksheet(*cells)})
    new = patch(sheaf, f"A1={count}")
    assert f'ref="B1{f":B{count}" * (count > 1)}"' in new
    assert new.count("COMPUTED_VALUE") == count - 1
    assert show(sheaf, "B1:D5") == [[n + 1, count + n - 1, n + 1] if n < count else [None] * 3 for n in range(5)]
    assert show(sheaf, "COUNT(B1:D9)", "b.xlsx", "--set", "A1=5") == [[15]]


def test_what_cannot_be_calculated_keeps_its_result_until_an_edit_reaches_it(sheaf):
    cells = [cell("A1", 1), cell("B1", 5, "A1+#REF!"), cell("C1", 10, "IFERROR(B1*2, 0)"), cell("D1", 2, "A2+2")]
    write("a.xlsx", {"S": worksheet(*cells)}, before=EXCEL)
    sheaf("convert", "a.xlsx", "b.xlsx", "--set", "A2=1")
    assert all(text in parts("b.xlsx")[SHEET] for text in (cells[1], cells[2], "<v>3</v>"))
    assert 't="e"><f >A1+#REF!</f><v>#REF!</v>' in patch(sheaf, "A1=2")


def test_the_calculation_chain_goes_with_a_formula(sheaf):
    extra = {
        "xl/calcChain.xml": f'<calcChain {MAIN}><c r="B1" i="1"/></calcChain>',
        "xl/_rels/workbook.xml.rels": relations(("worksheet", "worksheets/sheet1.xml"), ("calcChain", "calcChain.xml")),
        "[Content_Types].xml": '<Types><Override PartName="/xl/calcChain.xml" ContentType="chain"/></Types>',
    }
    write("a.xlsx", {"S": worksheet(cell("A1", 1), cell("B1", 2, "A1*2"))}, before=EXCEL, parts=extra)
    patch(sheaf, "A1=2")
    assert changed_parts() == [SHEET]
    patch(sheaf, "B1=2026-03-01")
    assert "calcChain" not in str(parts("b.xlsx"))
    assert show(sheaf, "TO_TEXT(B1)") == [["2026-03-01"]]


def test_prefixes_comments_and_cells_without_addresses(sheaf):
    rows = (
        "<x:row spans='1:2'><x:c><x:v>1</x:v></x:c><!-- </x:row> --><x:c><x:f><![CDATA[A1&\"<\"]]></x:f></x:c></x:row>"
    )
    sheet = (
        f"<x:worksheet {MAIN.replace('xmlns', 'xmlns:x')}>\n <x:sheetData>{rows}<x:row/></x:sheetData></x:worksheet>"
    )
    write("a.xlsx", {"S": sheet})
    new = patch(sheaf, "A1=2", "D1=4", "A2=b")
    assert "<!-- </x:row> -->" in new
    assert "spans" not in new
    assert "<c" not in new
    assert show(sheaf, "A1:D2") == [[2, "2<", None, 4], ["b", None, None, None]]


def test_dates_that_count_from_1904(sheaf):
    book = openpyxl.Workbook()
    book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
    book.active["A1"] = datetime.date(2024, 2, 1)
    book.save("a.xlsx")
    sheaf("convert", "a.xlsx", "b.xlsx", "--set", "A1=2026-03-01")
    assert openpyxl.load_workbook("b.xlsx").active["A1"].value == datetime.datetime(2026, 3, 1)


@pytest.mark.parametrize("cells", [cell("B1", 1) + cell("A1", 2), cell("A1", 1) + "<extLst/><c><v>2</v></c>"])
def test_cells_out_of_order_are_refused(sheaf, cells):
    write("a.xlsx", {"S": worksheet(cells)})
    assert "not listed in order" in sheaf("convert", "a.xlsx", "b.xlsx", "--set", "A1=3", status=2).stderr
    assert not Path("b.xlsx").exists()


def test_macros_stay_only_in_an_xlsm_file(sheaf):
    kind = "application/vnd.ms-excel.sheet.macroEnabled.main+xml"
    extra = {
        "xl/vbaProject.bin": "code",
        "xl/_rels/workbook.xml.rels": relations(
            ("worksheet", "worksheets/sheet1.xml"), ("vbaProject", "vbaProject.bin")
        ),
        "[Content_Types].xml": f'<Types><Override PartName="/xl/workbook.xml" ContentType="{kind}"/></Types>',
    }
    write("a.xlsm", {"S": worksheet(cell("A1", 1))}, parts=extra)
    assert sheaf("convert", "a.xlsm", "b.xlsm", "--set", "A1=2").stderr == ""
    assert extra.items() <= parts("b.xlsm").items()
    assert "macros" in sheaf("convert", "a.xlsm", "b.xlsx").stderr
    assert not any(word in str(parts("b.xlsx")) for word in ("macroEnabled", "vbaProject"))


def test_the_repl_saves_names_functions_sheets_formats_and_settings(sheaf):
    styled_book()
    lines = [
        "name rate = Sheet!B2",
        "function TWICE(x) = 2 * x",
        "format B2 0.000",
        "set iterations 7",
        "[New]",
        "A1 = TWICE(rate)",
        ":save b.xlsx",
    ]
    sheaf("repl", "a.xlsx", input="\n".join(lines) + "\n")
    book = openpyxl.load_workbook("b.xlsx", data_only=True)
    assert (book["New"]["A1"].value, book.defined_names["rate"].value) == (6, "Sheet!$B$2")
    assert (book["Sheet"]["B2"].number_format, book["Sheet"]["B2"].font.b) == ("0.000", True)
    assert book.calculation.iterateCount == 7
    assert "xl/charts/chart1.xml" in parts("b.xlsx")
    assert show(sheaf, "New!A1", "b.xlsx", "--set", "B2=5") == [[10]]


def test_a_large_sheet_has_the_same_bytes_on_any_number_of_threads(sheaf):
    Path("a.sheet").write_text("A1: 1\nB1:E40000 = $A$1 * ROW() / COLUMN()\n")
    sheaf("convert", "a.sheet", "a.xlsx")
    for threads in (1, 2):
        sheaf("convert", "a.xlsx", f"{threads}.xlsx", "--set", "A1=5", "--set", "F1==SUM(A1:A)", "--threads", threads)
    assert Path("1.xlsx").read_bytes() == Path("2.xlsx").read_bytes()
    xml = parts("2.xlsx")[SHEET]
    assert len(xml) > 5_000_000
    assert xml.endswith("<v>40000</v></c></row></sheetData></worksheet>")


@pytest.mark.parametrize("seed", range(4))
def test_a_patched_file_gives_what_the_edits_give(sheaf, seed):
    chance = random.Random(seed)
    Path("a.sheet").write_text(
        "A1:A6: 2\nB1:B6 = A1 * 2\nC1 = FILTER(A1:A6, A1:A6 > 1)\nD1 = SEQUENCE(1, A1)\n"
        "D3:E4 = SUM($A$1:B3)\nformat B1:B2 0%\n"
    )
    sheaf("convert", "a.sheet", "a.xlsx")
    inputs = ["", "1", "3", "x", "5%", "=A1 + 1", '=SPLIT("a b", " ")', "=ARRAYFORMULA(A1:A2)", "=SUM(A2:A)"]
    for _ in range(3):
        edits = [f"{chance.choice('ABCDE')}{chance.randint(1, 7)}={chance.choice(inputs)}" for _ in range(4)]
        patch(sheaf, *edits)
        options = [word for edit in edits for word in ("--set", edit)]
        assert show(sheaf, "A1:H9") == show(sheaf, "A1:H9", "a.xlsx", *options), edits
        Path("b.xlsx").replace("a.xlsx")


@pytest.mark.parametrize(
    ("formula", "written"),
    [
        ('TEXTJOIN("", TRUE, IFS(TRUE, 1))', '_xlfn.TEXTJOIN("", TRUE, _xlfn.IFS(TRUE, 1))'),
        ("NETWORKDAYS.INTL(1, 9)", "NETWORKDAYS.INTL(1, 9)"),
        ("MULTIPLY(ADD(1, 2), POW(2, 2))", "((((1)+(2)))*(POWER(2, 2)))"),
        ("NORM.S.DIST(1) & IMCOSH(1)", "NORMSDIST(1) & IMCOSH(1)"),
        ("CONCAT(1, 2)", "((1)&(2))"),
        ("LET(join, LAMBDA(x, x), join(1))", "_xlfn.LET(_xlpm.join, _xlfn.LAMBDA(_xlpm.x, _xlpm.x), _xlpm.join(1))"),
        ("2^ARRAYFORMULA(1)^DAYS(2, 1)", "2^((1)^_xlfn.DAYS(2, 1))"),
    ],
)
def test_a_new_file_spells_functions_as_the_format_does(sheaf, formula, written):
    Path("a.sheet").write_text(f"A1 = {formula}\n")
    sheaf("convert", "a.sheet", "b.xlsx")
    value = openpyxl.load_workbook("b.xlsx").active["A1"].value
    assert getattr(value, "text", value) == f"={written}"
    assert show(sheaf, "FORMULATEXT(A1)") == [[f"={formula}"]]
