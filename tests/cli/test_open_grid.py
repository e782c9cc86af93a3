"""The page of `sheaf open` in Chromium: the grid, its keys and its editor."""

import re

from harness import ENDLESS, ROOT, wait_until
from playwright.sync_api import expect

NUMBERS = "A1:A3 = ROW()\nA6: 6\nB1 = A1 * 10\n"


def clipboard(bench, text=None):
    if text is None:
        return bench.page.evaluate("navigator.clipboard.readText()")
    return bench.page.evaluate("text => navigator.clipboard.writeText(text)", text)


def test_values_are_formatted_with_sparklines_spills_and_errors(open_page):
    bench = open_page(
        "A1: 1234.5\nformat A1 $#,##0.00\nA2 = 1/0\nA3 = SPARKLINE({1, 3, 2})\n"
        "A4: hidden\nformat A4 ;;;\nB1 = SEQUENCE(3, 2)\n"
    )
    bench.shows(A1="$1,234.50", A2="#DIV/0!", A4="", C3="6")
    expect(bench.cell("A2")).to_have_attribute("title", re.compile("division by zero"))
    expect(bench.cell("A3").get_by_role("img", name="Sparkline")).to_be_visible()
    outline, first, last = bench.boxes(".spill", "#B1", "#C3")
    assert (outline["left"] + 1, outline["top"] + 1) == (first["left"], first["top"])
    assert (outline["right"], outline["bottom"]) == (last["right"], last["bottom"])
    bench.cell("A2").click()
    expect(bench.page.locator("footer")).to_contain_text("division by zero")


def test_ten_million_cells_scroll_with_few_elements(open_page):
    bench = open_page("A1:B5000000 = ROW() * COLUMN()\n")
    bench.shows(B2="4")
    bench.press("Control+ArrowDown")
    bench.shows(A5000000="5000000", B4999999="9999998")
    # The wheel moves by the pixel, although the sheet is taller than an element can be.
    before = bench.boxes("#A4999990")[0]["top"]
    bench.cell("A4999990").hover()
    bench.page.mouse.wheel(0, -48)
    wait_until(lambda: bench.boxes("#A4999990")[0]["top"] == before + 48)
    bench.grid.evaluate("grid => grid.scrollTop = (grid.scrollHeight - grid.clientHeight) / 2")
    bench.shows(A2500020="2500020")
    assert bench.page.get_by_role("gridcell").count() < 1000


def test_the_keys_of_sheets_move_and_select(open_page):
    bench = open_page(NUMBERS + "[Other]\nA1: there\n")
    for key, place in [
        ("ArrowDown", "A2"), ("Control+ArrowDown", "A3"), ("Control+ArrowDown", "A6"), ("Control+ArrowDown", "A1000"),
        ("Control+Home", "A1"), ("ArrowUp", "A1"), ("Tab", "B1"), ("Shift+ArrowDown", "B1:B2"), ("Shift+Home", "A1:B2"),
        ("Control+End", "B6"), ("Shift+Tab", "A6"), ("Control+Shift+ArrowUp", "A3:A6"), ("Control+Space", "A:A"),
        ("Control+a", "A:Z"), ("ArrowDown", "A2"), ("Shift+Space", "A2:Z2"),
    ]:  # fmt: skip
        bench.press(key)
        expect(bench.name_box).to_have_value(place)
    bench.press("PageDown")
    expect(bench.cell("A2")).to_have_count(0)
    bench.press("Alt+ArrowDown")
    bench.shows(A1="there")
    bench.click("Sheet1", "tab")
    bench.press("PageUp")
    bench.shows(A2="2")
    bench.press("Escape", "Tab")
    expect(bench.grid).not_to_be_focused()


def test_a_screen_reader_gets_the_cells_and_the_selection(open_page):
    bench = open_page(NUMBERS)
    bench.cell("B2").hover()
    bench.page.mouse.down()
    bench.cell("A1").hover()
    bench.page.mouse.up()
    expect(bench.page.get_by_role("gridcell", selected=True)).to_have_text(["1", "10", "2", ""])
    expect(bench.page.get_by_role("grid", name="Sheet1")).to_have_attribute("aria-activedescendant", "B2")
    expect(bench.grid).to_have_attribute("aria-rowcount", "1001")
    row = bench.page.get_by_role("row").nth(6)
    expect(row.get_by_role("rowheader")).to_have_text("6")
    expect(row.get_by_role("gridcell", name="6")).to_have_attribute("aria-colindex", "2")
    bench.click("B", "columnheader")
    expect(bench.name_box).to_have_value("B:B")


def test_copy_and_paste_use_tab_separated_text(open_page):
    bench = open_page(NUMBERS)
    bench.go_to("A1:B2")
    bench.press("Control+c")
    wait_until(lambda: clipboard(bench) == "1\t10\n2\t")
    bench.go_to("D2")
    bench.press("Control+v")
    bench.shows(D2="2", E2="20", D3="3")
    clipboard(bench, 'tea\t$3.20\r\n"two\nlines"\t=B8 * 2\r\n')
    bench.go_to("A8")
    bench.press("Control+v")
    bench.shows(A8="tea", B8="$3.20", A9="two lines", B9="$6.40")
    expect(bench.name_box).to_have_value("A8:B9")
    bench.go_to("B9")
    bench.choose("Copy formulas for Sheets")
    wait_until(lambda: clipboard(bench) == "=B8 * 2")


def test_an_edit_recalculates_and_marks_what_it_changed(open_page):
    bench = open_page("A1: 1\nB1 = A1 * 2\nC1 = A1 > 0\n[Other]\nA1 = Sheet1!B1\n[Apart]\nA1: 1\n")
    bench.type("21\n")
    bench.shows(B1="42")
    expect(bench.page.locator("[role=gridcell].changed")).to_have_text(["21", "42"])
    expect(bench.page.locator("[role=tab].changed")).to_have_text(["Sheet1", "Other"])
    bench.press("a", "Tab", "b", "Tab", "c", "Enter", "d", "Enter")
    bench.shows(A2="a", B2="b", C2="c", A3="d")
    bench.go_to("B1")
    expect(bench.formula).to_have_text("=A1 * 2")
    bench.press("F2")
    bench.type(" + 1\n")
    bench.shows(B1="43")
    bench.type("no")
    bench.press("Escape")
    expect(bench.formula).to_have_text("b")


def test_the_editor_highlights_completes_helps_and_finds(open_page):
    bench = open_page("# Doubles a number.\nfunction TWICE(x) = 2 * x\n")
    bench.type("=LET(total, 4, TWI")
    expect(bench.page.get_by_role("option")).to_contain_text(["TWICE(x)Doubles a number."])
    bench.press("Tab")
    bench.type("tot")
    expect(bench.page.get_by_role("option")).to_have_text(["total"])
    bench.press("Tab")
    bench.type(") + ROUND(nosuch, ")
    expect(bench.page.locator(".formula .editor-help b")).to_have_text("[places]")
    expect(bench.page.locator(".formula .editor-help")).to_contain_text("nosuch")
    for name, texts in [
        ("role-builtin", ["LET", "ROUND"]),
        ("role-function", ["TWICE"]),
        ("role-variable", ["total"] * 2),
        ("finding-error", ["nosuch"]),
    ]:
        expect(bench.formula.locator("." + name)).to_have_text(texts)


def test_a_formula_that_does_not_parse_stays_in_the_editor(open_page):
    bench = open_page("A1: 1\n")
    bench.type("=2 *\n")
    expect(bench.page.locator(".formula pre.error")).to_be_visible()
    bench.shows(A1="1")
    bench.type("4\n")
    bench.shows(A1="8")


def test_cells_that_are_pointed_at_become_references(open_page):
    bench = open_page(NUMBERS + "[My data]\nA1: 100\n")
    bench.go_to("C1")
    bench.type("=")
    bench.press("ArrowLeft")
    bench.type(" + SUM(")
    bench.cell("A1").click()
    bench.cell("A3").click(modifiers=["Shift"])
    bench.type(") + ")
    bench.click("My data", "tab")
    expect(bench.formula).to_have_text("=B1 + SUM(A1:A3) + 'My data'!A1")
    bench.press("Enter")
    bench.shows(C1="116")


def test_fill_insert_delete_undo_and_redo(open_page):
    bench = open_page("A1:A3: 2\nB1 = A1 * ROW()\nC1 = SUM(B1:B3)\n")
    bench.go_to("B1:B3")
    bench.press("Control+d")
    bench.shows(B3="6", C1="12")
    bench.cell("A2").click(button="right")
    bench.click("Insert rows above", "menuitem")
    bench.shows(A2="", B4="8", C1="16")
    bench.choose("Delete columns")
    bench.shows(A1="#REF!")
    bench.press("Control+z")
    bench.shows(C1="16")
    bench.click("Undo")
    bench.shows(C1="12")
    bench.press("Control+y")
    bench.shows(C1="16")
    bench.go_to("A3:A4")
    bench.press("Delete")
    bench.shows(C1="2")


def test_sheets_are_added_and_renamed(open_page):
    bench = open_page("A1: 7\n")
    bench.click("Add a sheet")
    expect(bench.page.get_by_role("tab", selected=True)).to_have_text("Sheet2")
    bench.type("=Sheet1!A1\n")
    bench.page.get_by_role("tab", name="Sheet1").dblclick()
    bench.type("Q1 data\n")
    expect(bench.page.get_by_role("tab", selected=True)).to_have_text("Q1 data")
    bench.go_to("Sheet2!A1")
    expect(bench.formula).to_have_text("='Q1 data'!A1")


def test_a_runaway_formula_is_stopped_and_mended(open_page):
    bench = open_page(f"A1: 1\nB1 = {ENDLESS}\n")
    bench.shows(A1="1", B1="…")
    bench.click("Stop")
    expect(bench.alert).to_contain_text("The calculation was stopped")
    bench.enter("B1", "=A1 + 1")
    bench.shows(B1="2")
    expect(bench.alert).to_have_count(0)


def test_text_names_and_messages_are_never_markup(open_page):
    markup = "<img src=x onerror=alert(1)><b>"
    bench = open_page(
        f'[{markup}]\n# {markup}\nfunction F(x) = "{markup}" + x\nA1: {markup}\nA2 = F(1)\nB1: {markup}\nB2:B3: 1\n'
        f'A3 = HYPERLINK("javascript:alert(1)", "link")\nA4: javascript:alert(1)\nexpect A1 is "{markup}!"\n'
    )
    bench.shows(A1=markup, A3="link")
    expect(bench.page.get_by_role("tab")).to_have_text(markup)
    bench.go_to("A2")
    for panel in ["Functions", "Expectations", "Inspect"]:
        bench.click(panel)
        expect(bench.panel).to_contain_text(markup)
        expect(bench.page.locator("body :is(img, b, a, script)")).to_have_count(0)
    bench.go_to("B1:B3")
    bench.click("Chart")
    assert "%26lt%3Bimg" in bench.panel.get_by_role("img").get_attribute("src")


def test_every_sample_opens(open_page):
    for sample in sorted((ROOT / "sheets").glob("*.sheet")):
        bench = open_page(sample)
        expect(bench.page.get_by_role("heading", level=1)).to_have_text(sample.name)
        expect(bench.page.locator("[role=gridcell] span").first).to_be_visible()
        bench.page.close()
