"""Builds xlsx files by hand, as Google Sheets writes them."""

import json
import re
import zipfile
from collections.abc import Sequence
from itertools import groupby
from xml.sax.saxutils import escape, quoteattr

MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
Scalar = float | str | bool | None


def cell(address: str, value: Scalar, formula: str | None = None, kind: str = "", style: int = 0) -> str:
    """`kind` holds the formula's attributes."""
    written = "" if formula is None else f"<f {kind}>{escape(formula)}</f>"
    if isinstance(value, bool):
        return f'<c r="{address}" s="{style}" t="b">{written}<v>{int(value)}</v></c>'
    if isinstance(value, str):
        return f'<c r="{address}" s="{style}" t="str">{written}<v>{escape(value)}</v></c>'
    return f'<c r="{address}" s="{style}">{written}{"" if value is None else f"<v>{value}</v>"}</c>'


def array(area: str, value: Scalar, formula: str) -> str:
    """The first cell of an array formula."""
    return cell(area.split(":")[0], value, formula, f't="array" ref="{area}"')


def quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def wrapped(address: str, value: Scalar, formula: str = '"COMPUTED_VALUE"', cut: int = 255) -> str:
    pieces = "&".join(quoted(formula[i : i + cut]) for i in range(0, len(formula), cut))
    fallback = quoted(value) if isinstance(value, str) else str(value).upper()
    return cell(address, value, f"IFERROR(__xludf.DUMMYFUNCTION({pieces}),{fallback})")


def worksheet(*cells: str, last_row: int = 0, after: str = "", hidden: Sequence[int] = ()) -> str:
    def row_of(text: str) -> int:
        return int(re.findall(r'r="[A-Z]+(\d+)"', text)[0])

    def start(row: int) -> str:
        return f'<row r="{row}" hidden="1">' if row in hidden else f'<row r="{row}">'

    rows = [f"{start(row)}{''.join(group)}</row>" for row, group in groupby(sorted(cells, key=row_of), row_of)]
    rows += [f'<row r="{last_row}" ht="15.75"/>'] if last_row else []
    return f"<worksheet {MAIN}><sheetData>{''.join(rows)}</sheetData>{after}</worksheet>"


def styles(*formats: int | str) -> dict[str, str]:
    """The part in which styles 1, 2 and so on have those number formats, each a built-in one's id or a pattern."""
    ids = [one if isinstance(one, int) else 164 + i for i, one in enumerate(formats)]
    custom = (
        f'<numFmt numFmtId="{164 + i}" formatCode={quoteattr(one)}/>'
        for i, one in enumerate(formats)
        if isinstance(one, str)
    )
    listed = "".join(f'<xf numFmtId="{one}"/>' for one in [0, *ids])
    return {
        "xl/styles.xml": f"<styleSheet><numFmts>{''.join(custom)}</numFmts><cellXfs>{listed}</cellXfs></styleSheet>"
    }


def relations(*targets: tuple[str, str]) -> str:
    items = (
        f'<Relationship Id="r{i}" Type="{RELATIONS}/{kind}" Target="{to}"/>' for i, (kind, to) in enumerate(targets)
    )
    return f"<Relationships>{''.join(items)}</Relationships>"


def write(
    path: str, sheets: dict[str, str], before: str = "", after: str = "", parts: dict[str, str] | None = None
) -> None:
    """`before` and `after` stand around the list of sheets. The sheets' parts are numbered backwards."""
    targets = [f"worksheets/sheet{len(sheets) - i}.xml" for i in range(len(sheets))]
    listed = "".join(f'<sheet name={quoteattr(name)} sheetId="{i + 1}" r:id="r{i}"/>' for i, name in enumerate(sheets))
    others = [("styles", "styles.xml"), ("sharedStrings", "/xl/sharedStrings.xml")]
    main_part = f'<workbook {MAIN} xmlns:r="{RELATIONS}">{before}<sheets>{listed}</sheets>{after}</workbook>'
    content = {
        "_rels/.rels": relations(("officeDocument", "xl/workbook.xml")),
        "xl/workbook.xml": main_part,
        "xl/_rels/workbook.xml.rels": relations(*[("worksheet", target) for target in targets], *others),
        "xl/styles.xml": f"<styleSheet {MAIN}/>",
        "xl/sharedStrings.xml": f"<sst {MAIN}/>",
    } | {f"xl/{target}": text for target, text in zip(targets, sheets.values(), strict=True)}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in (content | (parts or {})).items():
            archive.writestr(name, text)


def show(sheaf, formula, *options):
    """What a formula gives in a.xlsx."""
    return json.loads(sheaf("run", "a.xlsx", "--show", formula, "--format", "json", *options).stdout)


def formula_in(sheaf, address):
    return show(sheaf, f"FORMULATEXT({address})")[0][0]
