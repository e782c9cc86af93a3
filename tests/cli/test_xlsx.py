"""Reading xlsx files, and testing them against their stored results."""

import zipfile
from pathlib import Path

import pytest
from xlsx_files import MAIN, cell, formula_in, relations, show, worksheet, wrapped, write

NUMBERS = [cell(f"A{row}", row) for row in (1, 2, 3)]


def test_values_and_formats(sheaf):
    texts = (
        "<si><r><t>ri</t></r><r><t>ch</t></r><rPh><t>x</t></rPh></si>"
        "<si><t>a_x0001__x005F_x0001__xD83D__xDE00_</t></si>"
    )
    styles = (
        '<numFmts><numFmt numFmtId="164" formatCode="dd/MM/yyyy"/></numFmts>'
        '<cellStyleXfs><xf numFmtId="3"/></cellStyleXfs>'
        '<cellXfs><xf numFmtId="0"/><xf numFmtId="164"/><xf numFmtId="10"/></cellXfs>'
    )
    row = (
        '<c r="A1" t="s"><v>0</v></c><c t="s"><v>1</v></c><c t="inlineStr"><is><t>=007</t></is></c><c><v>1.5E7</v></c>'
        '<c t="b"><v>1</v></c><c t="e"><v>#N/A</v></c><c s="1"><v>45323.0</v></c>'
        '<c t="d"><v>2024-02-01T12:00:00Z</v></c>'
    )
    parts = {"xl/sharedStrings.xml": f"<sst>{texts}</sst>", "xl/styles.xml": f"<styleSheet>{styles}</styleSheet>"}
    write("a.xlsx", {"S": worksheet(row, cell("A2", 9, "1/8", style=2))}, parts=parts)
    assert show(sheaf, "{A1:E1, ISNA(F1), TO_TEXT(G1), H1, TO_TEXT(A2)}") == [
        ["rich", "a\x01_x0001_😀", "=007", 15_000_000, True, True, "01/02/2024", 45323.5, "12.50%"]
    ]
    write("a.xlsx", {"S": worksheet(row)}, before='<workbookPr date1904="1"/>', parts=parts)
    assert show(sheaf, "{D1, G1}") == [[15_000_000, 45323 + 1462]]


def test_shared_array_and_wrapped_formulas_are_live(sheaf):
    cells = [
        cell("B1", 2, "A1*2", 't="shared" ref="B1:B3" si="0"'),
        *[cell(f"B{row}", row * 2, "", 't="shared" si="0"') for row in (2, 3)],
        cell("C1", 11, "A1:A3+10", 't="array" ref="C1:C3"'),
        cell("C2", 12),
        cell("C3", 13),
        wrapped("D1", 2, 'QUERY(A1:A3, "select A where A > 1"&"")', cut=7),
        wrapped("D2", 3),
        cell("E1", 1, "_xlfn.STDEV.S(A1:A3)"),
        cell("F1", 1, "SEQUENCE(2,1)", 't="array" ref="F1:F2"'),
        cell("F2", 2),
    ]
    write("a.xlsx", {"S": worksheet(*NUMBERS, *cells)})
    assert sheaf("test", "a.xlsx").stdout == "11 passed, 0 failed\n"
    assert show(sheaf, "B1:D3", "--set", "A1=5") == [[10, 15, 5], [4, 12, 2], [6, 13, 3]]
    assert formula_in(sheaf, "C1") == "=ARRAYFORMULA(A1:A3+10)"
    assert formula_in(sheaf, "F1") == "=SEQUENCE(2,1)"


def test_names_functions_tables_and_iteration(sheaf):
    names = (
        '<definedNames><definedName name="rate">Data!$A$2</definedName>'
        '<definedName name="rate" localSheetId="1">Data!$A$3</definedName>'
        '<definedName name="HALF">LAMBDA(x, x/2)</definedName>'
        '<definedName name="TWICE">_xlfn.LAMBDA(_xlpm.x, _xlpm.x*2)</definedName>'
        '<definedName hidden="1" localSheetId="0" name="_xlnm._FilterDatabase">Data!$A$1:$A$3</definedName>'
        '</definedNames><calcPr iterate="1" iterateCount="100" iterateDelta="1E-12"/>'
    )
    data = worksheet(cell("A1", "Cost"), cell("A2", 4), cell("A3", 6), cell("A4", 10, "SUM(Sales[Cost])"))
    report = worksheet(cell("A1", 3, "HALF(rate)"), cell("A2", 2, "A2/2+1"), cell("A3", "_xlfn.", '"_xlfn."'))
    parts = {
        "xl/worksheets/_rels/sheet2.xml.rels": relations(("table", "../tables/table1.xml")),
        "xl/tables/table1.xml": '<table displayName="Sales" ref="A1:A4" totalsRowCount="1"/>',
    }
    write("a.xlsx", {"Data": data, "Report": report}, after=names, parts=parts)
    assert sheaf("test", "a.xlsx").stdout == "4 passed, 0 failed\n"
    assert show(sheaf, "TWICE(rate)") == [[8]]


@pytest.mark.parametrize(
    ("written", "last_row", "signature", "read"),
    [
        ("SUM(Data!$A$2:$A200)", 200, "", "SUM(Data!$A$2:$A)"),
        ("SUM(Data!A2:A200)", 200, "", "SUM(Data!A2:A)"),
        ("SUM(Data!$A$2:$A997)", 35, "", "SUM(Data!$A$2:$A)"),
        ("SUM(Data!A2:A1000)", 0, "", "SUM(Data!A2:A)"),
        ("SUM(Data!$A$2:$A$200)", 200, "", None),
        ("SUM(Data!A2:A199)", 200, "", None),
        ("SUM(Data!A2:A500)", 0, "", None),
        ("SUM(Data!A200:C200)", 200, "", None),
        ("SUM(Data!A2:A200)", 200, '<fileVersion appName="xl"/>', None),
    ],
)
def test_open_ranges_are_restored(sheaf, written, last_row, signature, read):
    sheets = {"S": worksheet(cell("A1", None, written), last_row=last_row), "Data": worksheet(cell("A4000", 7))}
    write("a.xlsx", sheets, before=signature)
    assert formula_in(sheaf, "A1") == f"={read or written}"
    assert show(sheaf, "A1") == [[7 if read else 0]]


def test_a_running_total_stays_closed(sheaf):
    totals = [cell(f"B{row}", None, f"SUM($A$1:A{row})") for row in (1, 2, 3)]
    write("a.xlsx", {"S": worksheet(*NUMBERS, *totals, cell("C1", None, "ROWS(A1:A3)"))})
    assert [formula_in(sheaf, "B3"), formula_in(sheaf, "C1")] == ["=SUM($A$1:A3)", "=ROWS(A1:A3)"]


def test_stored_results_stand_in_for_offline_formulas_only(sheaf):
    cells = [
        wrapped("A1", 1, 'IMPORTRANGE("key", "A1:B2")'),
        *[wrapped(address, value) for address, value in (("B1", 2), ("A2", 3), ("B2", 4))],
        wrapped("C1", 90, "FLATTEN(A1:A2)"),
        wrapped("C2", 91),
        cell("D1", 5, "MYSCRIPT(1)"),
        cell("E1", 99, "1+1"),
        cell("F1", 0.5, "RAND()"),
        cell("G1", 1, "F1*2"),
    ]
    write("a.xlsx", {"S": worksheet(*cells)})
    assert show(sheaf, "A1:E2") == [[1, 2, 1, 5, 2], [3, 4, 3, None, None]]
    assert "S!A1, S!D1" in sheaf("run", "a.xlsx").stderr
    report = sheaf("test", "a.xlsx", status=1).stdout
    assert "volatile" in report
    assert report.endswith("0 passed, 3 failed, 7 skipped\n")


def test_a_stored_spill_may_have_gaps(sheaf):
    spill = [wrapped("A1", "", 'IMPORTRANGE("key", "A1:C4")'), wrapped("C1", 1), wrapped("B2", ""), wrapped("C4", 2)]
    write("a.xlsx", {"S": worksheet(*spill)})
    assert show(sheaf, "A1:C4") == [["", None, 1], [None] * 3, [None] * 3, [None, None, 2]]


def test_an_array_formula_of_one_cell_stays_in_it(sheaf):
    first = cell("B1", 2, "SORT(A1:A3)*2", 't="array" ref="B1"')
    total = cell("B2", 12, "SUM(A1:A3*2)", 't="array" ref="B2"')
    others = [cell("B3", True, "ISERROR(UNKNOWN())"), cell("B4", "", "UNICHAR(2)")]
    write("a.xlsx", {"S": worksheet(*NUMBERS, first, total, *others)})
    assert sheaf("test", "a.xlsx").stdout == "4 passed, 0 failed\n"
    assert formula_in(sheaf, "B2") == "=ARRAYFORMULA(SUM(A1:A3*2))"


def test_only_the_first_cause_is_shown(sheaf):
    rounded = [cell("B1", 2.333333333, "7/3"), cell("B2", "2.4329E+18", "FACT(20)").replace(' t="str"', "")]
    lossy = [cell("B3", 0, "EXP(-100)"), cell("B4", "#DIV/0!", "1/0"), cell("B5", "", "Z1")]
    chain = [cell("A1", 3, "1+1"), cell("A2", 6, "A1*2"), cell("A3", 7, "A2+1")]
    write("a.xlsx", {"S": worksheet(*chain, *rounded, *lossy)})
    report = sheaf("test", "a.xlsx", status=1).stdout
    assert "S!A1 = 1+1\n  stored:     3\n  calculated: 2\n" in report
    assert "S!A2" not in report
    assert report.endswith("5 passed, 3 failed\n")


def test_a_formula_that_does_not_parse_spoils_only_its_cell(sheaf):
    write("a.xlsx", {"S": worksheet(cell("A1", "#ERROR!", "1 +\n* 2"), cell("A2", 2, "1+1"), cell("A3", "#ERROR!"))})
    assert show(sheaf, "{ERROR.TYPE(A1), A2, ERROR.TYPE(A3)}") == [[8, 2, 8]]
    assert "S!A1" in sheaf("convert", "a.xlsx", "a.sheet").stderr
    assert "# A1 = 1 +\n#   * 2\nA1: #ERROR!\n" in Path("a.sheet").read_text()


def test_what_a_conversion_leaves_out_is_named(sheaf):
    sheet = worksheet(*NUMBERS, after='<mergeCells><mergeCell ref="A1:B1"/></mergeCells>')
    write("a.xlsx", {"S": sheet}, parts={"xl/charts/chart1.xml": "<chart/>"})
    assert sheaf("run", "a.xlsx").stderr == ""
    assert "left out: charts; merged cells" in sheaf("convert", "a.xlsx", "a.sheet").stderr


def zipped(name):
    with zipfile.ZipFile("other.zip", "w") as archive:
        archive.writestr(name, "<a/>")
    return Path("other.zip").read_bytes()


def encrypted(whole):
    return whole.replace(b"PK\1\2\x14\3\x14\0\0\0", b"PK\1\2\x14\3\x14\0\1\0")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda whole: b"", "empty"),
        (lambda whole: whole[: len(whole) // 2], "truncated"),
        (lambda whole: whole[:60] + bytes(20) + whole[80:], "damaged"),
        (lambda whole: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500), "encrypted"),
        (encrypted, "encrypted"),
        (lambda whole: b"a,b\n1,2\n", ".csv"),
        (lambda whole: b"<!DOCTYPE html><title>Sign in</title>", "web page"),
        (lambda whole: zipped("content.xml"), "OpenDocument"),
        (lambda whole: zipped("notes.txt"), "without a workbook"),
    ],
)
def test_a_file_that_is_no_workbook(sheaf, spoil, cause):
    write("a.xlsx", {"S": worksheet(*NUMBERS)})
    Path("a.xlsx").write_bytes(spoil(Path("a.xlsx").read_bytes()))
    message = sheaf("run", "a.xlsx", status=2).stderr
    assert "a.xlsx" in message
    assert cause in message


def test_a_workbook_named_as_csv(sheaf):
    write("a.csv", {"S": worksheet(*NUMBERS)})
    assert ".xlsx" in sheaf("run", "a.csv", status=2).stderr


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: f"<worksheet {MAIN}>{' ' * 100_000_000}</worksheet>", "would unpack"),
        (lambda: f'<worksheet a="{"x" * 20_000_000}"/>', "over 8 MB"),
        (lambda: '<!DOCTYPE a [<!ENTITY b "bb"><!ENTITY c "&b;&b;">]><worksheet>&c;</worksheet>', "DOCTYPE"),
        (lambda: "<a>" * 100_000, "nested"),
        (lambda: worksheet(cell("A99999999", 1)), "off the sheet"),
        (lambda: worksheet('<c r="A1" t="s"><v>5</v></c>'), "does not hold"),
        (lambda: worksheet('<c r="A1"><row/><v>5</v></c>'), "a row inside a cell"),
        (lambda: worksheet(*NUMBERS)[:-5], "sheet1.xml"),
    ],
)
def test_a_part_that_is_damaged_or_past_a_limit(sheaf, make, cause):
    write("a.xlsx", {"S": make()})
    assert cause in sheaf("run", "a.xlsx", status=2).stderr


def test_a_named_function_may_have_a_wrapped_body(sheaf):
    body = 'IFERROR(__xludf.DUMMYFUNCTION("COUNTA(SPLIT(t, "" ""))"), "")'
    names = f'<definedNames><definedName name="WORDS">LAMBDA(t, {body})</definedName></definedNames>'
    write("a.xlsx", {"Sheet1": worksheet(cell("A1", 3, 'WORDS("a b c")'))}, after=names)
    assert sheaf("test", "a.xlsx").stdout == "1 passed, 0 failed\n"


@pytest.mark.parametrize(("name", "text"), [("a_x000D_", "S!$A$1"), ("_x000A_f", "LAMBDA(x, x)"), ("T!a", "S!$A$1")])
def test_a_name_that_cannot_be_spelt_is_kept_as_a_comment(sheaf, name, text):
    names = f'<definedNames><definedName name="{name}">{text}</definedName></definedNames>'
    write("a.xlsx", {"S": worksheet(*NUMBERS)}, after=names)
    assert "kept as comments" in sheaf("convert", "a.xlsx", "a.sheet").stderr
    assert sheaf("run", "a.sheet", "--show", "SUM(A1:A3)").stdout == "6\n"


def test_a_formula_with_a_zero_character_is_not_saved_as_text(sheaf):
    write("a.xlsx", {"S": worksheet(cell("B2", 3, 'LEN("a_x0000_b")'))})
    assert 'zero character that follows "B2 = LEN(' in sheaf("convert", "a.xlsx", "a.sheet", status=2).stderr
    assert not Path("a.sheet").exists()


def test_excels_concat_joins_ranges(sheaf):
    write("a.xlsx", {"Sheet1": worksheet(*NUMBERS, cell("B1", "123!", '_xlfn.CONCAT(A1:A3,"!")'))})
    assert sheaf("test", "a.xlsx").stdout == "1 passed, 0 failed\n"


def test_a_workbook_without_stored_results_is_named(sheaf):
    write("a.xlsx", {"Sheet1": worksheet(*NUMBERS)})
    assert "a.xlsx: no formula has a stored result" in sheaf("test", "a.xlsx", status=1).stderr


def test_a_name_on_a_sheet_with_a_line_break_is_kept_as_a_comment(sheaf):
    name = '<definedNames><definedName name="rate" localSheetId="0">$A$1</definedName></definedNames>'
    write("a.xlsx", {"two\nlines": worksheet(cell("A1", 5))}, after=name)
    assert "kept as comments (1)" in sheaf("convert", "a.xlsx", "a.sheet").stderr
    assert sheaf("run", "a.sheet", "--show", "A1").stdout == "5\n"


def test_excels_classic_array_formulas_keep_to_their_cells_and_dynamic_ones_grow(sheaf):
    cells = [
        cell("B1", 2, "A1:A3*2", 't="array" ref="B1:B2"'),
        cell("B2", 4),
        cell("C1", 1, "A1:A3", 't="array" ref="C1"'),
        cell("D1", 1, "_xlfn.SEQUENCE(A2)", 't="array" ref="D1:D2"').replace("<c ", '<c cm="1" '),
        cell("D2", 2),
    ]
    write("a.xlsx", {"S": worksheet(*NUMBERS, *cells)}, before='<fileVersion appName="xl"/>')
    assert show(sheaf, "B1:D3", "--set", "A2=3") == [[2, 1, 1], [6, None, 2], [None, None, 3]]


def test_a_relative_name_that_no_spreadsheet_saved_is_pointed_out(sheaf):
    name = '<definedNames><definedName name="left">S!$A1</definedName></definedNames>'
    write("a.xlsx", {"S": worksheet(*NUMBERS)}, after=name, parts={"docProps/app.xml": "<Properties/>"})
    assert "the name left moves with each cell in Excel" in sheaf("run", "a.xlsx").stderr
