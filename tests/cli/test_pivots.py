"""Pivot tables in xlsx files, built as Google Sheets writes them."""

import json
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

import openpyxl
import pytest
from xlsx_files import MAIN, cell, relations, worksheet, write

HEADERS = ["Shop", "Item", "Day", "Unit price", "Sold"]
SHOP, ITEM, DAY, PRICE, SOLD = range(5)
# The days are Sunday 2031-01-05, Sunday 2031-04-06 and Monday 2032-01-05.
ROWS = [
    ["north", "tea", 47853, 2.5, 10],
    ["south", "cake", 47944, 4, 2],
    ["south", "tea", 48218, 2.5, 6],
    ["north", None, 47853, 4, 4],
]
DAYS = {47853: "2031-01-05", 47944: "2031-04-06", 48218: "2032-01-05"}
TOTAL = f'<dataField name="SUM of Sold" fld="{SOLD}"/>'


def shared_item(value):
    if value is None:
        return "<m/>"
    if value in DAYS:
        return f'<d v="{DAYS[value]}T00:00:00Z"/>'
    return f'<{"s" if isinstance(value, str) else "n"} v="{value}"/>'


def date_group(by, *labels):
    items = "".join(f'<s v="{label}"/>' for label in ("&lt;", *labels, "&gt;"))
    return f'<fieldGroup base="{DAY}"><rangePr groupBy="{by}"/><groupItems>{items}</groupItems></fieldGroup>'


def build(
    ref,
    rows=(),
    columns=(),
    values=TOTAL,
    *,
    fields=None,
    groups=None,
    added=(),
    options="",
    after="",
    texts=(),
    readers=(),
    headers=HEADERS,
    sheet=None,
    parts=None,
    before="",
):
    """`fields` holds the pivotField elements that say anything, `groups` what follows the items of a column's
    cacheField, and `added` further cacheFields. `readers` are the cells of a third sheet."""
    data = [
        cell(f"{'ABCDE'[column]}{number}", value)
        for number, row in enumerate([headers, *ROWS], 1)
        for column, value in enumerate(row)
    ]
    cached = [
        f"<cacheField name={quoteattr(name)}><sharedItems>"
        f"{''.join(map(shared_item, dict.fromkeys(row[index] for row in ROWS)))}"
        f"</sharedItems>{(groups or {}).get(index, '')}</cacheField>"
        for index, name in enumerate(headers)
    ] + list(added)
    shown = "".join((fields or {}).get(index, "<pivotField/>") for index in range(len(cached)))
    axes = "".join(
        f"""<{tag}>{"".join(f'<field x="{x}"/>' for x in axis)}</{tag}>"""
        for tag, axis in (("rowFields", rows), ("colFields", columns))
    )
    own = {
        "xl/worksheets/_rels/sheet2.xml.rels": relations(("pivotTable", "../pivotTables/t.xml")),
        "xl/pivotTables/t.xml": f'<pivotTableDefinition {MAIN} {options}><location ref="{ref}"/>'
        f"<pivotFields>{shown}</pivotFields>{axes}<dataFields>{values}</dataFields>{after}</pivotTableDefinition>",
        "xl/pivotTables/_rels/t.xml.rels": relations(("pivotCacheDefinition", "../pivotCache/c.xml")),
        "xl/pivotCache/c.xml": f'<pivotCacheDefinition {MAIN}><cacheSource><worksheetSource ref="A1:E5" sheet="Data"/>'
        f"</cacheSource><cacheFields>{''.join(cached)}</cacheFields></pivotCacheDefinition>",
        "xl/sharedStrings.xml": f"<sst>{''.join(f'<si><t>{escape(text)}</t></si>' for text in texts)}</sst>",
    }
    sheets = {"Data": worksheet(*data), "P": sheet or worksheet(), "Readers": worksheet(*readers)}
    write("a.xlsx", sheets, before=before, parts=own | (parts or {}))


def listed_rows(*numbers):
    return f"""<worksheet {MAIN}><sheetData>{"".join(f'<row r="{n}"/>' for n in numbers)}</sheetData></worksheet>"""


def table(sheaf, path="a.xlsx", *options):
    """The rows of the sheet P as they are displayed, with bars between the cells."""
    formula = 'ARRAYFORMULA(IFERROR(TO_TEXT(P!A1:H12), "#"))'
    result = sheaf("run", path, "--show", formula, "--format", "json", *options)
    assert result.stderr == ""
    return (
        "\n".join("|".join(text or "" for text in row).rstrip("|") for row in json.loads(result.stdout))
        .rstrip()
        .split("\n")
    )


def field(attributes="", items="", inside=""):
    return f"<pivotField {attributes}><items>{items}</items>{inside}</pivotField>"


BY_VALUE = '<autoSortScope><reference field="4294967294"><x v="0"/></reference></autoSortScope>'
PAGE = '<pageFields><pageField fld="{}"/></pageFields>'
CASES = {
    "titles and summaries": (
        {
            "ref": "A1:D4",
            "rows": [SHOP],
            "columns": [-2],
            "fields": {SHOP: field('name="Place" sortType="descending"')},
            "values": '<dataField name="COUNTA of Item" fld="1" subtotal="count"/>'
            '<dataField name="Mean" fld="4" subtotal="average" numFmtId="2"/>'
            '<dataField name="SUM of Sold" fld="4" showDataAs="percentOfTotal" numFmtId="10"/>',
        },
        [
            "Place|COUNTA of Item|Mean|SUM of Sold",
            "south|2|4.00|36.36%",
            "north|1|7.00|63.64%",
            "Grand Total|3|5.50|100.00%",
        ],
    ),
    "columns without totals": (
        {"ref": "B2:E5", "rows": [SHOP], "columns": [ITEM], "options": 'rowGrandTotals="0" colGrandTotals="0"'},
        ["", "|SUM of Sold|Item", "|Shop||cake|tea", "|north|4||10", "|south||2|6"],
    ),
    "a collapsed key without subtotals": (
        {
            "ref": "A1:C5",
            "rows": [SHOP, ITEM],
            "fields": {SHOP: field('defaultSubtotal="0"', '<item x="0" sd="0"/><item x="1"/>')},
        },
        ["Shop|Item|SUM of Sold", "north Total||14", "south|cake|2", "|tea|6", "Grand Total||22"],
    ),
    "hidden keys and an order by value": (
        {
            "ref": "A1:B4",
            "rows": [SHOP],
            "fields": {
                SHOP: field('sortType="ascending"', inside=BY_VALUE),
                ITEM: field(items='<item x="2" h="1"/>'),
                DAY: field(items='<item x="2" h="1"/>'),
            },
        },
        ["Shop|SUM of Sold", "south|2", "north|10", "Grand Total|12"],
    ),
    "a condition, on a table that starts higher than the file says": (
        {
            "ref": "A3:B6",
            "rows": [SHOP],
            "sheet": listed_rows(1, 2, 3, 4),
            "after": PAGE.format(PRICE)
            + '<filters><filter fld="3" type="captionLessThan" stringValue1="$3.00"/></filters>',
        },
        ["Shop|SUM of Sold", "north|10", "south|6", "Grand Total|16"],
    ),
    "date groups": (
        {
            "ref": "A1:C4",
            "rows": [5],
            "columns": [DAY],
            "groups": {DAY: date_group("years", 131, 132)},
            "added": [f'<cacheField name="d2" databaseField="0">{date_group("quarters", "Qtr1", "Qtr2")}</cacheField>'],
            "fields": {5: field(items='<item x="2" h="1"/>')},
            "options": 'colGrandTotals="0"',
        },
        ["SUM of Sold|Day - Year", "Day - Quarter|2031|2032", "Q1|14|6", "Grand Total|14|6"],
    ),
    "a manual group": (
        {
            "ref": "A1:B4",
            "rows": [5],
            "added": [
                '<cacheField name="Kind"><fieldGroup base="1"><discretePr><x v="0"/><x v="0"/><x v="1"/></discretePr>'
                '<groupItems><s v="It\'s food"/><m/></groupItems></fieldGroup></cacheField>'
            ],
        },
        ["Kind|SUM of Sold", "|4", "It's food|18", "Grand Total|22"],
    ),
    "a number group": (
        {
            "ref": "A1:B4",
            "rows": [SOLD],
            "groups": {
                SOLD: '<fieldGroup base="4"><rangePr autoStart="0" startNum="1" groupInterval="5"/></fieldGroup>'
            },
        },
        ["Grouped Sold|SUM of Sold", "1 - 5|6", "6 - 10|16", "Grand Total|22"],
    ),
    "calculated fields": (
        {
            "ref": "A1:C4",
            "rows": [SHOP],
            "added": [
                """<cacheField name="Rate" formula="round(sold/'Unit price',1)&amp;&quot; Sold&quot;"/>""",
                """<cacheField name="Money" formula="SUMPRODUCT(Sold*'Unit price')+countunique(Item)"/>""",
            ],
            "values": '<dataField name="SUM of Rate" fld="5"/><dataField name="SUM of Money" fld="6"/>',
        },
        ["Shop|Rate|Money", "north|2.2 Sold|42", "south|1.2 Sold|25", "Grand Total|1.7 Sold|66"],
    ),
    "a blank header": (
        {"ref": "A1:A2", "headers": [*HEADERS[:4], " "], "values": '<dataField name="SUM of  " fld="4"/>'},
        ["SUM of ", "22"],
    ),
    "another language": (
        {
            "ref": "A1:C7",
            "rows": [SHOP, DAY],
            "groups": {DAY: date_group("years", 131, 132)},
            "texts": ["Total geral", "SUM de Sold", "Day - Ano", "Total de north"],
        },
        [
            *["Shop|Day - Ano|SUM de Sold", "north|2031|14", "Total de north||14", "south|2031|2", "|2032|6"],
            *["Total de south||8", "Total geral||22"],
        ],
    ),
    "a lost date group": (
        {"ref": "A1:B4", "rows": [DAY], "texts": ["Day - Day of the week"]},
        ["Day - Day of the week|SUM of Sold", "Sunday|16", "Monday|6", "Grand Total|22"],
    ),
    "a lost condition": (
        {"ref": "A5:B8", "rows": [ITEM], "after": PAGE.format(ITEM)},
        [*[""] * 4, "Item|SUM of Sold", "cake|2", "tea|16", "Grand Total|18"],
    ),
    "a slicer": (
        {
            "ref": "A1:B3",
            "rows": [SHOP],
            "parts": {
                "xl/worksheets/_rels/sheet3.xml.rels": relations(("table", "../tables/t.xml")),
                "xl/tables/t.xml": '<table displayName="T" ref="A1:E5"><autoFilter ref="A1:E5"><filterColumn colId="1">'
                '<filters><filter val="cake"/></filters></filterColumn></autoFilter></table>',
            },
        },
        ["Shop|SUM of Sold", "south|2", "Grand Total|2"],
    ),
    "a lost direction, which a stored result shows": (
        {
            "ref": "A1:B4",
            "rows": [SHOP],
            "fields": {SHOP: field('sortType="ascending"', inside=BY_VALUE)},
            "readers": [cell("A1", "north", "P!A2")],
        },
        ["Shop|SUM of Sold", "north|14", "south|8", "Grand Total|22"],
    ),
}


@pytest.mark.parametrize(("definition", "expected"), CASES.values(), ids=CASES)
def test_each_kind_is_laid_out_and_survives_conversion(sheaf, definition, expected):
    build(**definition)
    assert table(sheaf) == expected
    assert "pivot" not in sheaf("convert", "a.xlsx", "b.sheet").stderr
    sheaf("convert", "b.sheet", "c.xlsx")
    assert table(sheaf, "c.xlsx") == expected


def test_a_sheet_file_states_it_readably_and_other_programs_see_its_values(sheaf):
    build("A1:B4", [SHOP], fields={ITEM: field(items='<item x="1" h="1"/>')})
    sheaf("convert", "a.xlsx", "b.sheet")
    formula = 'A1 = PIVOTTABLE(Data!A1:E5,\n  "rows Shop",\n  "sum Sold",\n  "filter Item hide \'cake\'"\n)\n'
    assert formula in Path("b.sheet").read_text()
    assert sheaf("check", "b.sheet").stdout.count("PIVOTTABLE") == 0
    sheaf("convert", "b.sheet", "c.xlsx")
    assert list(openpyxl.load_workbook("c.xlsx", data_only=True)["P"].values)[1:] == [
        ("north", 14),
        ("south", 6),
        ("Grand Total", 20),
    ]


def test_it_follows_edits_and_is_still_a_pivot_table_after_a_patch(sheaf):
    readers = [cell("A1", 8, 'GETPIVOTDATA("SUM of Sold",P!B2,"Shop","south")'), cell("A2", 22, "P!B4")]
    build("A3:B6", [SHOP], after=PAGE.format(PRICE), sheet=listed_rows(1, 2, 3, 4), readers=readers)
    assert sheaf("test", "a.xlsx").stdout == "2 passed, 0 failed\n"
    sheaf("convert", "a.xlsx", "b.xlsx", "--set", "Data!A3=east")
    assert table(sheaf, "b.xlsx") == ["Shop|SUM of Sold", "east|2", "north|14", "south|6", "Grand Total|22"]
    assert sheaf("test", "b.xlsx").stdout == "2 passed, 0 failed\n"
    with zipfile.ZipFile("b.xlsx") as archive:
        assert b"<c " not in archive.read("xl/worksheets/sheet2.xml")
        assert b'ref="A3:B7"' in archive.read("xl/pivotTables/t.xml")
        assert archive.read("xl/worksheets/sheet1.xml").count(b"<v>6</v>") == 2
    sheaf("convert", "a.xlsx", "c.xlsx", "--set", "P!A1=")
    assert table(sheaf, "c.xlsx") == [""]


@pytest.mark.parametrize(
    ("definition", "cause"),
    [
        ({"ref": "A1:B3"}, "gives 4 rows by 2 columns, where the table had 3 by 2"),
        ({"values": '<dataField name="x" fld="4" showDataAs="runTotal"/>'}, "shows a value as runTotal"),
        ({"after": '<filters><filter fld="0" type="count"/></filters>'}, "filter of the kind count"),
        ({"rows": [SHOP, -2]}, "one below another"),
        ({"rows": [9]}, "not defined"),
        ({"parts": {"xl/pivotCache/c.xml": "<pivotCacheDefinition/>"}}, "no range of this workbook"),
    ],
)
def test_one_that_cannot_be_reproduced_is_all_errors(sheaf, definition, cause):
    build(**{"ref": "A1:B4", "rows": [SHOP]} | definition)
    result = sheaf("run", "a.xlsx", "--show", "SUMPRODUCT(ISNA(P!A1:B3))")
    assert (result.stdout, cause in result.stderr) == ("6\n", True)
    sheaf("convert", "a.xlsx", "b.sheet")
    assert cause in sheaf("why", "b.sheet", "P!B2", status=None).stdout


def test_one_that_another_program_stored_as_values_says_so(sheaf):
    build("A1:B4", [SHOP], sheet=worksheet(cell("A1", "Row Labels")), before='<fileVersion appName="xl"/>')
    result = sheaf("run", "a.xlsx", "--show", "P!A1")
    assert (result.stdout, "does not follow edits" in result.stderr) == ("Row Labels\n", True)
