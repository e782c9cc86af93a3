"""What an export loses is recovered from its stored results, and what still differs is told."""

import json
from pathlib import Path

import pytest
from xlsx_files import array, cell, formula_in, show, styles, worksheet, wrapped, write

NUMBERS = [cell(f"A{row}", row) for row in (1, 2, 3)]
LONG_COLUMN = worksheet(*[cell(f"A{row}", 1) for row in range(1, 301)])


def matches(sheaf, *options):
    """Also after conversion, which must carry what was recovered. Gives the notices and the converted text."""
    notices = sheaf("test", "a.xlsx", *options).stderr
    assert "differ" not in notices
    sheaf("convert", "a.xlsx", "a.sheet", "--force", *options)
    results = [
        sheaf("run", name, "--format", "json", "--now", "2026-01-01", *options) for name in ("a.xlsx", "a.sheet")
    ]
    assert json.loads(results[0].stdout) == json.loads(results[1].stdout)
    return notices, Path("a.sheet").read_text()


def test_a_book_that_matches_at_once_has_no_notice(sheaf):
    write("a.xlsx", {"S": worksheet(*NUMBERS, cell("B1", 6, "SUM(A1:A3)"))})
    assert sheaf("run", "a.xlsx", "--set", "A1=9").stderr == ""


@pytest.mark.parametrize(
    "command",
    [
        ["run", "a.xlsx"],
        ["run", "a.xlsx", "--set", "C1=1"],
        ["eval", "1", "--file", "a.xlsx"],
        ["convert", "a.xlsx", "a.csv"],
        ["trace", "a.xlsx", "A1"],
        ["fit", "a.xlsx", "--vary", "C1", "--seek", "C1 * 2", "--to", "4"],
    ],
)
def test_every_command_tells_of_a_difference(sheaf, command):
    write("a.xlsx", {"S": worksheet(cell("A1", 6, "B1*2"), cell("B1", 3, "1+1"), cell("C1", 0))})
    notice = "2 cells differ from their stored results, first S!B1 = 1+1, which is stored as 3 but gives 2"
    assert notice in sheaf(*command).stderr


@pytest.mark.parametrize(
    ("cells", "locale"),
    [
        ([cell("B1", "14", "LEFT(A1,2)")], "en-GB"),
        ([cell("B1", "14.03.2011", "TO_TEXT(A1)"), cell("B2", "1,5", '1.5&""')], "de-DE"),
        (
            [
                cell("B1", "14.03.2011", "TO_TEXT(A1)"),
                cell("B2", "1.5", '1.5&""'),
                cell("B3", "März", 'TEXT(A1,"mmmm")'),
            ],
            "de-CH",
        ),
        ([cell("B1", "понеділок", 'TEXT(A1,"dddd")')], "uk-UA"),
        ([cell("B1", 45323, 'IFERROR(DATEVALUE("01/02/2024"),0)')], "en-GB"),
        ([cell("B1", 1234.5, 'VALUE("1.234,5")')], "de-DE"),
    ],
)
def test_the_locale_is_recovered(sheaf, cells, locale):
    write("a.xlsx", {"S": worksheet(cell("A1", 40616, style=1), *cells)}, parts=styles(14))
    notices, text = matches(sheaf)
    assert f"recovered from the stored results: the locale {locale}" in notices
    assert text.startswith(f"set locale {locale}\n")


def test_a_stated_locale_wins(sheaf):
    write("a.xlsx", {"S": worksheet(cell("A1", "1,5", '1.5&""'))})
    assert show(sheaf, "A1", "--locale", "en-US") == [["1.5"]]
    assert "1 cell differs" in sheaf("run", "a.xlsx", "--locale", "en-US").stderr
    Path("b.sheet").write_text('include "a.xlsx"\nset locale fr-FR\n')
    assert sheaf("run", "b.sheet").stderr == ""


def test_number_formats_choose_among_locales_that_fit(sheaf):
    write("a.xlsx", {"S": worksheet(cell("A1", "1,5", '1.5&""'))}, parts=styles("#,##0.00 [$zł-415]"))
    assert "pl-PL" in matches(sheaf)[0]


def test_a_cycle_with_values_shows_iteration(sheaf):
    # The fixed point of b = 1000 + b / 10.
    cells = [cell("A1", 1000), cell("B1", 1111.111111, "A1+C1"), cell("C1", 111.1111111, "B1/10")]
    write("a.xlsx", {"S": worksheet(*cells)})
    assert "set iterations" in matches(sheaf)[1]
    assert show(sheaf, "B1", "--set", "A1=900") == [[pytest.approx(1000)]]


def test_an_unfinished_cycle_does_not_drift_while_other_readings_are_tried(sheaf):
    cycle = [cell("A1", 11.11, "10+B1"), cell("B1", 1.111, "A1/10")]
    write("a.xlsx", {"S": worksheet(*cycle, cell("C1", "1,5", '1.5&""'))})
    assert "the locale de-DE" in matches(sheaf)[0]


def test_a_cycle_that_failed_in_sheets_fails_here(sheaf):
    write("a.xlsx", {"S": worksheet(cell("A1", "#REF!", "B1"), cell("B1", "#REF!", "A1"))})
    assert "set iterations" not in matches(sheaf)[1]


def test_a_cycle_goes_on_from_its_stored_values(sheaf):
    stamp = cell("B1", 44000.25, 'IF(A1="","",IF(B1="",NOW(),B1))')
    unfinished = [cell("C1", 11.11, "10+D1"), cell("D1", 1.111, "C1/10"), cell("E1", 22.22, "C1*2")]
    write("a.xlsx", {"S": worksheet(cell("A1", "done"), stamp, *unfinished)})
    assert "stored B1: 44000.25" in matches(sheaf)[1]
    assert show(sheaf, "B1", "--set", "A1=again") == [[44000.25]]
    assert show(sheaf, "B1", "--set", "A1=") == [[""]]
    assert show(sheaf, "C1", "--set", "C1==90+D1") == [[pytest.approx(100, abs=0.05)]]


@pytest.mark.parametrize(
    ("written", "stored", "read"),
    [
        ("SUM(Data!A$2:A32)", 31, "SUM(Data!A$2:A32)"),
        ("SUM(Data!A$2:A32)", 299, "SUM(Data!A$2:A)"),
        ("SUM(Data!A2:A57)", 299, "SUM(Data!A2:A)"),
        ("SUM(Data!A$2:A32)*1000+SUM(Data!A$1:A32)", 31_300, "SUM(Data!A$2:A32)*1000+SUM(Data!A$1:A)"),
        ("SUM(Data!A101:A40)", 200, "SUM(Data!A101:A)"),
    ],
)
def test_ranges_are_open_or_closed_as_their_results_show(sheaf, written, stored, read):
    write("a.xlsx", {"S": worksheet(cell("A1", stored, written)), "Data": LONG_COLUMN})
    matches(sheaf)
    assert formula_in(sheaf, "A1") == f"={read}"


def test_a_shared_formula_and_a_row_may_be_open(sheaf):
    first = cell("A1", 300, "SUM(Data!$A$1:$A50)", 't="shared" ref="A1:A3" si="0"')
    others = [cell(f"A{row}", 300, "", 't="shared" si="0"') for row in (2, 3)]
    wide = worksheet(cell("A1", 1), cell("AC1", 2))
    write(
        "a.xlsx", {"S": worksheet(first, *others, cell("B1", 3, "SUM(Wide!A1:Z1)")), "Data": LONG_COLUMN, "Wide": wide}
    )
    matches(sheaf)
    assert [formula_in(sheaf, "A3"), formula_in(sheaf, "B1")] == ["=SUM(Data!$A$1:$A)", "=SUM(Wide!A1:1)"]


def test_a_wrapped_formula_is_read_as_typed(sheaf):
    joined = wrapped("A1", 2, "COUNTUNIQUE('In/out'!$A$1:$A1000)")
    write("a.xlsx", {"S": worksheet(joined), "Inout": worksheet(*NUMBERS[:2])})
    assert matches(sheaf)[0] == ""
    assert formula_in(sheaf, "A1") == "=COUNTUNIQUE(Inout!$A$1:$A1000)"


@pytest.mark.parametrize(
    ("formula", "stored", "setting"),
    [
        ("COUNTBLANK(Data!A:B)", 1985, "set rows 994"),
        ("ROWS(Data!A2:A)", 4999, "set rows 5000"),
        ("COLUMNS(Data!1:1)", 7, "set columns 7"),
        ("SUMPRODUCT(Data!A:A,OFFSET(Data!A1,0,0,COUNT(Data!A:A)))", 14, "set rows 3"),
        ("SUMPRODUCT(Data!A:A,Data!$A$1:$A$640)", 14, "set rows 640"),
    ],
)
def test_the_size_of_a_sheet_is_recovered(sheaf, formula, stored, setting):
    write("a.xlsx", {"S": worksheet(cell("A1", stored, formula)), "Data": worksheet(*NUMBERS)})
    assert f"[Data]\n{setting}\n" in matches(sheaf)[1]


def test_constants_beside_a_filled_formula_are_its_spill(sheaf):
    cells = [cell("B1", 0, "{A1-1,A1+1}", 't="shared" ref="B1:B2" si="0"'), cell("C1", 2)]
    write("a.xlsx", {"S": worksheet(*NUMBERS, *cells, cell("B2", 1, "", 't="shared" si="0"'), cell("C2", 3))})
    matches(sheaf)
    assert show(sheaf, "B2:C2", "--set", "A2=10") == [[9, 11]]


def test_constants_that_are_not_its_values_are_kept(sheaf):
    write("a.xlsx", {"S": worksheet(cell("A1", 1, "{1,2}"), cell("B1", "mine"))})
    assert show(sheaf, "B1") == [["mine"]]
    assert "cannot spill" in sheaf("run", "a.xlsx").stderr


def test_an_array_formula_of_one_cell_may_grow(sheaf):
    write("a.xlsx", {"S": worksheet(cell("A1", 1), array("B1", 2, "SEQUENCE(A1)*2"))})
    assert show(sheaf, "SUM(B:B)", "--set", "A1=3") == [[12]]


@pytest.mark.parametrize(
    ("cells", "read"),
    [
        ([array("B1:B2", 2, "A1:A3*2"), cell("B2", 4)], "ARRAY_CONSTRAIN(ARRAYFORMULA(A1:A3*2), 2, 1)"),
        ([array("B1", 2, "SORT(A1:A3)*2"), cell("B2", "note")], "SORT(A1:A3)*2"),
        ([cell("B1", "", 'IFERROR(1/0,"")'), cell("C1", 0, "COUNTA(B1:B2)")], "IFERROR(1/0)"),
        ([cell("B1", True, 'ISBLANK(IFNA(NA(),""))')], "ISBLANK(IFNA(NA()))"),
        ([cell("B1", "#N/A", "ROUND(,0)")], "ROUND()"),
        ([cell("B1", 1, "ROUND(A1,0)"), cell("C1", "=round(A1)", "FORMULATEXT(B1)")], "round(A1)"),
        ([array("B1:B2", 1, "ROW(A1:A2)"), cell("B2", 2)], "ARRAYFORMULA(ROW(A1:A2))"),
        ([array("B1:C1", 1, "{1,2}"), cell("C1", 2)], "{1,2}"),
    ],
)
def test_what_the_export_dropped_or_added_is_recovered(sheaf, cells, read):
    write("a.xlsx", {"S": worksheet(*NUMBERS, *cells)})
    matches(sheaf)
    assert formula_in(sheaf, "B1") == f"={read}"


FILTER = (
    '<autoFilter ref="A1:A3"><filterColumn colId="0"><filters><filter val="3"/></filters></filterColumn></autoFilter>'
)


@pytest.mark.parametrize(
    ("after", "stored", "setting"),
    [
        (FILTER, 4, "set filtered 2"),
        ("", 6, "set hidden 2"),
        (f"<customSheetViews><customSheetView>{FILTER}</customSheetView></customSheetViews>", 6, "set hidden 2"),
        (FILTER, 6, "set hidden 2"),
        ("", 4, "set filtered 2"),
    ],
)
def test_hidden_and_filtered_rows(sheaf, after, stored, setting):
    totals = [cell("B1", stored, "SUBTOTAL(9,A1:A3)"), cell("C1", 4, "SUBTOTAL(109,A1:A3)")]
    write("a.xlsx", {"S": worksheet(*NUMBERS, *totals, after=after, hidden=[2])})
    assert setting in matches(sheaf)[1]
    sheaf("convert", "a.sheet", "b.xlsx")
    assert sheaf("run", "b.xlsx", "--show", "B1:C1", "--format", "csv").stdout.strip() == f"{stored},4"


@pytest.mark.parametrize(
    ("cells", "summary"),
    [
        (
            [cell("A1", 45000, "TODAY()"), cell("B1", 45001, "A1+1"), cell("C1", 2023, "YEAR(TODAY())")],
            "3 passed, 0 failed",
        ),
        ([cell("A1", 45000, "TODAY()"), cell("B1", 45002, "A1+1")], "1 passed, 1 failed"),
        ([cell("A1", 10, "TODAY()-44990"), cell("B1", 3, "MONTH(TODAY())")], "2 passed, 0 failed"),
        ([cell("A1", 45000.12346, "NOW()"), cell("B1", 0.1234567891, "A1-TODAY()")], "2 passed, 0 failed"),
        ([cell("A1", 45000.12346, "NOW()"), cell("B1", 7, "HOUR(A1)")], "1 passed, 1 failed"),
        ([cell("A1", 45000, "TODAY()"), cell("B1", "02:57", 'TEXT(NOW(),"hh:mm")')], "1 passed, 0 failed, 1 skipped"),
        ([cell("A1", 3, "MONTH(TODAY())"), cell("B1", 0.5, "RAND()")], "0 passed, 0 failed, 2 skipped"),
        ([cell("A1", 0.5, "RAND()/0")], "0 passed, 1 failed"),
        (
            [wrapped("A1", 2, 'GOOGLEFINANCE("X")'), cell("B1", 6, "A1*3"), cell("C1", 7, "A1*4")],
            "1 passed, 1 failed, 1 skipped",
        ),
        ([cell("A1", 1234.567891, "SCRIPT()"), cell("B1", 0.5678912346, "A1-1234")], "1 passed, 0 failed, 1 skipped"),
    ],
)
def test_what_follows_from_the_clock_and_from_offline_cells_is_checked(sheaf, cells, summary):
    write("a.xlsx", {"S": worksheet(*cells)})
    assert sheaf("test", "a.xlsx", status=None).stdout.splitlines()[-1] == summary


@pytest.mark.parametrize(
    "cells",
    [
        [cell("A1", 45110, 'VALUE("7/3")')],
        [cell("A1", 45110, 'VALUE("3.7")'), cell("B1", 45000, "TODAY()"), cell("C1", 2, "WEEKDAY(A1)")],
    ],
)
def test_a_date_without_a_year_is_compared_in_the_files_year(sheaf, cells):
    write("a.xlsx", {"S": worksheet(*cells)})
    matches(sheaf)
    assert show(sheaf, "YEAR(A1)", "--now", "2026-01-01") == [[2026]]


def test_an_address_in_text_finds_a_sheet_that_the_export_renamed(sheaf):
    long_name = "The answers of those who came in March"
    names = [cell("A1", "1/2/2024"), cell("A2", long_name)]
    totals = [cell(f"B{row}", 6, f'SUM(INDIRECT("\'"&A{row}&"\'!A:A"))') for row in (1, 2)]
    write(
        "a.xlsx", {"S": worksheet(*names, *totals), "122024": worksheet(*NUMBERS), long_name[:31]: worksheet(*NUMBERS)}
    )
    matches(sheaf)


def test_other_commands_keep_their_own_clock_and_random_numbers(sheaf):
    write("a.xlsx", {"Sheet1": worksheet(cell("A1", 45000, "TODAY()"), cell("B1", 0.5, "RAND()"))})
    assert sheaf("run", "a.xlsx").stderr == ""
    assert show(sheaf, "A1 > 46000") == [[True]]
    assert show(sheaf, "A1", "--now", "2024-02-01") == [[45323]]
    Path("a.sheet").write_text("B1 = RAND()\n")
    assert len({sheaf("run", name, "--show", "B1", "--seed", 5).stdout for name in ("a.xlsx", "a.sheet")}) == 1


def spilled(**values):
    return [wrapped(address, value) for address, value in values.items()]


LINK = 'IMPORTRANGE("key", "A:Z")'


@pytest.mark.parametrize(
    "cells",
    [
        [wrapped("B1", 1, LINK), wrapped("A2", 2, LINK), *spilled(B2=3, B3=4)],
        [wrapped("A1", 1, LINK), wrapped("C1", 2, LINK), wrapped("A2", 3, LINK), *spilled(B1=0, B2=1, C2=3)],
        [wrapped("B1", 1, "COUNTUNIQUE(5)"), wrapped("A2", 2, LINK), *spilled(B2=3, C2=4)],
        [wrapped("B1", 1, "COUNTUNIQUE(5)"), wrapped("A2", 2, LINK), *spilled(B2=3, A3=2, B3=2)],
        [wrapped("B1", 1, LINK), wrapped("A2", 4, 'SPLIT("4 5", " ")'), *spilled(B2=5)],
        [wrapped("B1", 1, "FLATTEN(1,3)"), wrapped("A2", 2, LINK), *spilled(B2=3, A3=4)],
    ],
)
def test_stored_spills_that_touch_stay_apart(sheaf, cells):
    write("a.xlsx", {"S": worksheet(*cells, cell("E1", 10, "SUM(A1:C3)"))})
    assert matches(sheaf)[0] == ""
