"""The page of `sheaf open` in Chromium: saving, changes on disk, and unsaved work."""

from pathlib import Path

import openpyxl
from harness import replace, write
from openpyxl.styles import Font
from playwright.sync_api import expect

MODEL = "# The model.\nA1:   1\n\n# Twice as much.\nB1 = A1 * 2\n"


def test_saving_keeps_comments(open_page):
    bench = open_page(MODEL)
    bench.enter("B1", "=A1 * 3")
    bench.save()
    assert Path("a.sheet").read_text() == MODEL.replace("* 2", "* 3")


def test_saving_keeps_the_styles_of_an_xlsx_file(open_page):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["B1"] = 1, "=A1*2"
    book.active["A1"].font = Font(bold=True, color="FF0000")
    book.save("a.xlsx")
    bench = open_page("a.xlsx")
    for number in (21, 4):
        bench.enter("A1", str(number))
        bench.save()
        sheet = openpyxl.load_workbook("a.xlsx", data_only=True).active
        assert (sheet["A1"].value, sheet["B1"].value, sheet["A1"].font.bold) == (number, 2 * number, True)
    bench.choose("Insert rows above")
    expect(bench.alert).to_contain_text("sheaf convert")


def test_formulas_typed_into_a_csv_file_are_not_lost_unasked(open_page, sheaf):
    bench = open_page(write("a,b\n007,2\n", "a.csv"))
    bench.enter("B2", "3")
    bench.save()
    assert Path("a.csv").read_text() == "a,b\n007,3\n"
    bench.enter("C2", "=B2 * 2")
    bench.click("Save")
    expect(bench.page.get_by_role("dialog")).to_contain_text("left out: formulas")
    bench.click("Save as a.sheet")
    expect(bench.page.get_by_role("heading", level=1)).to_have_text("a.sheet")
    assert Path("a.csv").read_text() == "a,b\n007,3\n"
    assert sheaf("run", "a.sheet", "--set", "B2=5", "--show", "C2").stdout == "10\n"


def test_a_change_on_disk_is_followed(open_page):
    write("5\n", "data.csv")
    bench = open_page('table A1 from "data.csv"\nB1 = A1 * 2\n')
    write("6\n", "data.csv")
    bench.shows(B1="12")
    replace("A1 = (\n")
    expect(bench.alert).to_contain_text("a.sheet:1")
    bench.shows(B1="12")
    replace("A1: 6\nB1 = A1 * 3\n")
    expect(bench.page.locator("[role=gridcell].changed")).to_have_text(["18"])
    expect(bench.alert).to_have_count(0)


def test_neither_side_of_a_conflict_is_overwritten_unasked(open_page):
    bench = open_page(MODEL)
    bench.type("7\n")
    bench.shows(B1="14")
    write("A1: theirs\n")
    expect(bench.alert).to_contain_text("changed on disk")
    for action in ["Save", "Load the file"]:
        bench.click(action)
        bench.click("Cancel")
    bench.shows(A1="7")
    assert Path("a.sheet").read_text() == "A1: theirs\n"
    bench.click("Save")
    bench.click("Replace it")
    expect(bench.alert).to_have_count(0)
    assert "A1 * 2" in Path("a.sheet").read_text()

    bench.enter("A1", "8")
    bench.shows(B1="16")
    write("A1: theirs again\n")
    bench.click("Load the file")
    bench.click("Discard them")
    bench.shows(A1="theirs again")


def test_unsaved_work_survives_a_reload_which_asks_first(open_page):
    bench = open_page(MODEL)
    asked = []
    bench.page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    bench.cell("A1").click()
    bench.page.reload()
    bench.wait_for_cells()
    assert asked == []
    bench.type("7\n")
    bench.shows(B1="14")
    bench.type("=B1 + ")
    bench.page.reload()
    assert asked == ["beforeunload"]
    expect(bench.formula).to_have_text("=B1 + ")
    bench.type("1\n")
    bench.shows(A1="7", A2="15")
    bench.press("Control+z", "Control+z")
    bench.shows(A1="1")
    expect(bench.page.get_by_text("Unsaved")).to_be_hidden()


def test_the_page_says_when_the_server_has_gone(open_page):
    bench = open_page(MODEL)
    bench.server.process.kill()
    expect(bench.alert).to_contain_text("no longer answers")
