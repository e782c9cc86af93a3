"""Files from Excel and LibreOffice. The stored results are what Microsoft's descriptions of the functions give."""

from pathlib import Path

import pytest
from xlsx_files import array, cell, formula_in, relations, show, styles, worksheet, write

EXCEL = '<fileVersion appName="xl"/>'
DATA = [
    *[cell(f"A{row}", value) for row, value in enumerate((1, 3, 2), 1)],
    *[cell(f"B{row}", value) for row, value in enumerate("bab", 1)],
]


def from_excel(*cells, names=None, sheets=None, before=EXCEL, after="", **options):
    defined = "".join(f'<definedName name="{name}">{text}</definedName>' for name, text in (names or {}).items())
    after = f"<definedNames>{defined}</definedNames>{after}"
    write("a.xlsx", {"S": worksheet(*DATA, *cells)} | (sheets or {}), before=before, after=after, **options)


def dynamic(area, value, formula):
    return array(area, value, formula).replace("<c ", '<c cm="1" ')


def is_translated(sheaf):
    """Every cell is calculated and matches with nothing to recover, and does so in a .sheet file too."""
    result = sheaf("test", "a.xlsx")
    assert (result.stderr, "skipped" in result.stdout) == ("", False)
    sheaf("convert", "a.xlsx", "a.sheet", "--force")
    assert sheaf("run", "a.sheet", "--format", "json").stdout == sheaf("run", "a.xlsx", "--format", "json").stdout


DYNAMIC = {
    "_xlfn._xlws.SORT(A1:A3,1,-1)": "3,2,1",
    "_xlfn._xlws.SORT(A1:A3,,A1-2)": "3,2,1",
    "_xlfn._xlws.SORT(A1:B3,2)": "3,a,1,b,2,b",
    "_xlfn._xlws.SORT(A1:B3,{2,1},{-1,-1})": "2,b,1,b,3,a",
    "_xlfn._xlws.SORT({1,9;1,2})": "1,9,1,2",
    "_xlfn._xlws.SORT({3,1,2},1,1,TRUE)": "1,2,3",
    "_xlfn.SORTBY(B1:B3,A1:A3,-1)": "a,b,b",
    '_xlfn.SORTBY({"x","y"},{2,1})': "y,x",
    '_xlfn._xlws.FILTER(A1:A3,A1:A3>1,"none")': "3,2",
    '_xlfn._xlws.FILTER(A1:A3,A1:A3>5,"none")': "none",
    'IFNA(_xlfn._xlws.FILTER(A1:A3,IF(A1:A3=3,NA(),TRUE)),"failed")': "failed",
    "_xlfn.TAKE(A1:B3,-2,1)": "3,2",
    "_xlfn.TAKE(A1:A3,9)": "1,3,2",
    "_xlfn.DROP(A1:B3,1,-1)": "3,2",
    "_xlfn.EXPAND(A1:A2,2,2,0)": "1,0,3,0",
    '_xlfn.TEXTBEFORE({"a-b-c";"d-"},"-")': "a,d",
    'IFNA(_xlfn.TEXTAFTER({"a-b-c";"d"},"-"),"no")': "b-c,no",
    '_xlfn.REGEXEXTRACT("k=12","(\\w)=(\\d)")': "k=1",
    "_xlfn.BYROW(A1:A3*{1,10},_xleta.SUM)": "11,33,22",
    "_xlfn.SCAN(0,A1:A3,_xleta.MAX)": "1,3,3",
    'SUMIFS(A1:A3,B1:B3,{"a";"b"})': "3,3",
    'SUMIFS(A1:A3,B1:B3,{"a";"b"},A1:A3,{">1",">2"})': "3,3,2,0",
    "INDEX(B1:B3,A1:A3)": "b,b,a",
    "_xlfn.BYROW(A1:B2,_xleta.CONCAT)": "1b,3a",
    "_xlfn.LET(_xlpm.sum,A1:A3*2,_xlpm.ytd1,1,SUM(_xlpm.sum)+_xlpm.ytd1)": "13",
}


def test_dynamic_arrays(sheaf):
    joined = [f'_xlfn.TEXTJOIN(",",FALSE,{formula})' for formula in DYNAMIC]
    from_excel(*[dynamic(f"D{row}", *pair) for row, pair in enumerate(zip(DYNAMIC.values(), joined, strict=True), 1)])
    is_translated(sheaf)


ORDINARY = [
    ("A1:A3*10", 10),
    ("IFERROR(A1:A3,0)", 3),
    ("IF(TRUE,A1:A3)", 2),
    ("2^3^2", 64),
    ("2^2^3^-1&2^(1^2)", "0.0156252"),
    ('SUM(COUNTIF(B1:B3,{"a","b"}))', 3),
    ('SUM(SUMIFS(A1:A3,B1:B3,{"a","b"}))', 6),
    ('OR(B2={"a","z"})', True),
    ("SUM(LARGE(A1:A3,{1,2}))", 5),
    ("SUM(MMULT(A1:A3*2,1))", 12),
    ("LINEST(A1:A3)", 0.5),
    ("{7,8}", 7),
    ('_xlfn.AGGREGATE(15,6,A1:A3/(B1:B3="b"),2)', 2),
    ("LARGE((A1,A3),1)", 2),
    ("SUM((A1,A2:A3),1)", 7),
    ("SUM(A1:A3 A2:B2)", 3),
    ("ERROR.TYPE(A1:A2 B1:B2)", 1),
    ("SUM(Jan:Mar!A1)", 60),
    ("COUNT('Jan:Feb 1'!A1:A2)", 2),
    ("SUM(both)", 3),
    ("SUM((A1~A2~A3))", 6),
    ("\\a+YTD2024", 8),
    ("SUM(doubled)", 12),
    ("SQUARES(A1:A3)", 14),
]


def test_ordinary_formulas(sheaf):
    names = {
        "both": "S!$A$1,S!$A$3",
        "\\a": "5",
        "YTD2024": "S!$A$2",
        "doubled": "S!$A$1:$A$3*2",
        "SQUARES": "_xlfn.LAMBDA(_xlpm.x,SUM(_xlpm.x^2))",
    }
    months = {name: worksheet(cell("A1", value)) for name, value in (("Jan", 10), ("Feb 1", 20), ("Mar", 30))}
    cells = [cell(f"D{row}", value, formula) for row, (formula, value) in enumerate(ORDINARY, 1)]
    from_excel(*cells, cell("E2", 9, "SUM(A1:A3*{1,2})"), cell("E11", "note"), names=names, sheets=months)
    is_translated(sheaf)


def test_plain_formulas_keep_their_spelling(sheaf):
    plain = [
        "VLOOKUP(A1, A:B, 2, FALSE)",
        "INDEX(B:B,MATCH(3,A:A,0))",
        'IFERROR(SUMIFS(A:A,B:B,"b")^2,"")',
        "SUMPRODUCT((A1:A3>1)*A1:A3)",
    ]
    from_excel(*[cell(f"D{row}", None, formula) for row, formula in enumerate(plain, 1)])
    assert [formula_in(sheaf, f"D{row}") for row in range(1, 5)] == [f"={formula}" for formula in plain]


def test_a_classic_array_fills_just_its_cells(sheaf):
    stretched = [array("D1:D2", 6, "SUM(A1:A3)"), cell("D2", 6)]
    padded = [array("E1:E3", 2, "A1:A2*2"), cell("E2", 6), '<c r="E3" t="e"><v>#N/A</v></c>']
    cut = [array("F1", 1, "IFERROR(A1:A3,0)"), cell("F2", "note")]
    nth = [array("G1", 2, 'INDEX(A1:A3,SMALL(IF(B1:B3="b",ROW(B1:B3)),ROW(2:2)))'), array("G2", 6, "SUM(ROW(A1:A3))")]
    from_excel(*stretched, *padded, *cut, *nth)
    is_translated(sheaf)


def test_a_spill_reference_follows_its_spill(sheaf):
    spill = [dynamic("D1:D3", 1, "_xlfn.SEQUENCE(A2)"), cell("D2", 2), cell("D3", 3), cell("D9", 100)]
    readers = [
        dynamic("E2", 6, "_xlfn.SINGLE(_xlfn.ANCHORARRAY(D1))*3"),
        cell("E1", 2, 'COUNTIF(_xlfn.ANCHORARRAY(D1),">1")'),
    ]
    from_excel(*spill, *readers, sheets={"T": worksheet(cell("A1", 6, "SUM(_xlfn.ANCHORARRAY(S!$D$1))"))})
    is_translated(sheaf)
    assert show(sheaf, "{T!A1, E1}", "--set", "A2=5") == [[15, 4]]
    assert show(sheaf, "ISERROR(T!A1)", "--set", "D1==SEQUENCE(4)") == [[True]]


def test_a_relative_name_moves_with_its_cell(sheaf):
    names = {"price": "S!$A1", "above": "S!A1048576", "gross": "price*2"}
    shared = [cell("D1", 2, "gross", 't="shared" ref="D1:D2" si="0"'), cell("D2", 6, "", 't="shared" si="0"')]
    from_excel(*shared, cell("D3", 8, "above+price"), names=names)
    is_translated(sheaf)


def test_links_to_other_workbooks_keep_their_results(sheaf):
    first = cell("D1", 5, "[1]Prices!A1*A1", 't="shared" ref="D1:D2" si="0"')
    from_excel(
        first,
        cell("D2", 6, "", 't="shared" si="0"'),
        cell("D3", 7, "'[2]Q 1'!$B$2+[2]!rate"),
        cell("D4", 18, "SUM(D1:D3)"),
    )
    assert sheaf("test", "a.xlsx").stdout.endswith("1 passed, 0 failed, 3 skipped\n")
    assert formula_in(sheaf, "D2") == '=IMPORTRANGE("[1]", "Prices!A2")*A2'


@pytest.mark.parametrize(
    ("formula", "construct"),
    [
        ("IFERROR(AREAS((A1,A3)),0)", "union"),
        ("IFERROR(SUM(Jan:Gone!A1),0)", "3-D"),
        ('SUMPRODUCT(SUMIF(INDIRECT(B1:B3&"!A:A"),1))', "an array of references from INDIRECT"),
        ("_xlfn.LAMBDA(_xlop.x,1)()", "optional parameter"),
    ],
)
def test_what_sheets_cannot_say_is_an_error_that_names_it(sheaf, formula, construct):
    from_excel(cell("D1", 1, formula), sheets={"Jan": worksheet()})
    result = sheaf("run", "a.xlsx", "--show", "D1")
    assert result.stdout.startswith("#ERROR!")
    assert construct in result.stderr


def test_a_function_that_only_excel_has_is_named_once_it_is_needed(sheaf):
    from_excel(dynamic("D1", "b", '_xlfn.TEXTSPLIT(B1,",")'))
    assert show(sheaf, "D1") == [["b"]]
    assert "TEXTSPLIT" in sheaf("why", "a.xlsx", "D1", "--set", "B1=x,y", status=None).stdout


def test_a_blank_result_is_zero_where_that_shows(sheaf):
    from_excel(cell("D1", 0, "Z1"), cell("D2", 1, "COUNT(D1)"))
    assert show(sheaf, "D2") == [[1]]


def test_text_functions_see_numbers_without_their_formats(sheaf):
    results = {"LEFT(D1,3)": "453", "LEN(D2)": 5, '_xlfn.TEXTJOIN("|",TRUE,D1:D3)': "45356|0.125", "LEN(1/3)": 17}
    cells = [cell(f"E{row}", value, formula) for row, (formula, value) in enumerate(results.items(), 1)]
    from_excel(cell("D1", 45356, style=1), cell("D2", 0.125, style=2), *cells, parts=styles(14, 10))
    is_translated(sheaf)


def test_precision_as_displayed(sheaf):
    cells = [cell("D1", 0.33, "1/3", style=1), cell("D2", 0.99, "D1*3"), cell("D3", 0.6667, "2/3", style=2)]
    from_excel(*cells, after='<calcPr fullPrecision="0"/>', parts=styles(2, 10))
    is_translated(sheaf)


def test_dates_from_1904_are_right_or_errors(sheaf):
    cells = [cell("D1", 43830, style=1), cell("E1", 2024, "YEAR(D1)"), cell("D2", 43830), cell("E2", 2024, "YEAR(D2)")]
    from_excel(*cells, before=EXCEL + '<workbookPr date1904="1"/>', parts=styles(14))
    assert show(sheaf, "{E1, ISERROR(E2)}") == [[2024, True]]
    assert "1904 date system" in sheaf("run", "a.xlsx").stderr


@pytest.mark.parametrize("signature", ["", EXCEL])
def test_tables(sheaf, signature):
    def table(name, area, columns, more):
        listed = "".join(f'<tableColumn name="{column}"/>' for column in columns)
        return f'<table displayName="{name}" ref="{area}" {more}><tableColumns>{listed}</tableColumns></table>'

    total = "SUBTOTAL(109,[Order '#])" if signature else "SUM(Sales[Order '#])"
    sales = [cell("D1", "Order #"), cell("E1", 2024), cell("D2", 4), cell("D3", 6), cell("D4", 10, total)]
    readers = {
        "Sales[[#Totals],[Order '#]]": 10,
        "ROWS(Sales[#All])": 4,
        "ROWS(Sales[Year])": 2,
        "SUM(Bare[Column1])": 6,
    }
    parts = {
        "xl/worksheets/_rels/sheet1.xml.rels": relations(("table", "../tables/a.xml"), ("table", "../tables/b.xml")),
        "xl/tables/a.xml": table("Sales", "D1:E4", ["Order #", "Year"], 'totalsRowCount="1"'),
        "xl/tables/b.xml": table("Bare", "A1:B3", ["Column1", "Column2"], 'headerRowCount="0"'),
    }
    cells = [cell(f"G{row}", value, formula) for row, (formula, value) in enumerate(readers.items(), 1)]
    from_excel(*sales, *cells, before=signature, parts=parts)
    is_translated(sheaf)
    sheaf("convert", "a.sheet", "b.xlsx")
    assert sheaf("test", "b.xlsx").stdout == "5 passed, 0 failed\n"


def test_what_else_excel_writes_loads_without_a_notice(sheaf):
    extension = '<extLst><ext><definedNames><definedName name="rate"/></definedNames></ext></extLst>'
    module = '<sheet name="Module1" state="veryHidden" r:id=""/>'
    cells = ['<c r="D1" t="d"><v>2024-01-02T23:04:05-05:00</v></c>', cell("D2", 7, "DAY(D1)+rate")]
    from_excel(*cells, names={"rate": "5"}, before=f"{EXCEL}<sheets>{module}</sheets>", after=extension)
    is_translated(sheaf)
    Path("a.xlsx").rename("a.xlsm")
    Path("a.sheet").unlink()
    assert sheaf("test", ".").stdout == "1 passed, 0 failed\n"


def test_the_zeros_that_a_library_stores_are_no_results(sheaf):
    from_excel(cell("D1", 0, "SUM(A1:A3)"), cell("D2", 0, "SCRIPT()"), after='<calcPr fullCalcOnLoad="1"/>')
    assert sheaf("run", "a.xlsx").stderr == ""
    assert show(sheaf, "{D1, ISERROR(D2)}") == [[6, True]]
