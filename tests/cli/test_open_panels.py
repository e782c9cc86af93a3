"""The page of `sheaf open` in Chromium: traces, causes, functions, expectations, charts and fits."""

import re

from harness import ROOT
from playwright.sync_api import expect


def section(bench, name):
    return bench.page.get_by_role("region", name=name, exact=True)


def open_step(bench, text):
    section(bench, "Trace").locator("details:not([open]) > summary", has_text=text).first.click()


def test_a_trace_opens_into_bindings_lambdas_and_named_functions(open_page):
    bench = open_page(
        "function SQUARE(x) = x * x\nA1 = LET(n, 1000, SUM(MAP(SEQUENCE(n), LAMBDA(i, SQUARE(i) + 1))))\n"
    )
    trace = section(bench, "Trace")
    expect(trace).to_contain_text("n = 1000")
    for text in ["SUM(", "MAP(", "call 3"]:
        open_step(bench, text)
    expect(trace).to_contain_text("i = 3")
    expect(trace).to_contain_text("996 more calls")
    trace.get_by_label("First call").fill("500")
    bench.press("Enter")
    for text in ["call 500", "SQUARE(i) + 1 → 250001", "SQUARE(i) → 250000"]:
        open_step(bench, text)
    expect(trace).to_contain_text("x * x → 250000")


def test_a_trace_opens_below_the_levels_that_came_at_first(open_page):
    bench = open_page("function FIB(n) = IF(n < 2, n, FIB(n - 1) + FIB(n - 2))\nA1 = FIB(15)\n")
    fibonacci = [610, 377, 233, 144, 89, 55, 34, 21]
    for whole, part in zip(fibonacci, fibonacci[1:], strict=False):
        for text in [re.compile(rf"^IF.* → {whole}$"), re.compile(rf"^FIB.*\+.* → {whole}$"), f"FIB(n - 1) → {part}"]:
            open_step(bench, text)
    expect(section(bench, "Trace")).to_contain_text("n = 8")


def test_a_cell_shows_what_it_reads_and_what_reads_it(open_page):
    bench = open_page("A1:A3: 2\nB1 = SUM(A1:A3)\n[Other]\nC5 = Sheet1!B1 * 2\n")
    bench.go_to("B1")
    expect(section(bench, "Reads")).to_contain_text("A1:A3 → {2; 2; 2}")
    expect(bench.page.locator(".outlines .precedents")).to_have_count(1)
    section(bench, "Read by").get_by_role("button", name="Other!C5").click()
    bench.shows(C5="12")


def test_an_error_leads_to_its_cause(open_page):
    bench = open_page("function RATIO(a, b) = a / b\nA1 = B1 + 1\nB1 = RATIO(5, C1)\nC1: 0\n")
    cause = section(bench, "Cause")
    for text in ["calls RATIO", "b → 0", "a / b gives #DIV/0!"]:
        expect(cause).to_contain_text(text)
    cause.get_by_role("button", name="B1").click()
    expect(bench.name_box).to_have_value("B1")


def test_a_function_is_edited_and_the_expectations_follow(open_page, tmp_path):
    source = "# Adds tax.\nfunction GROSS(x) = x * 1.1\n\nA1 = GROSS(100)\nexpect A1 is 120\nexpect A1 > 0\n"
    bench = open_page(source)
    bench.click("Expectations")
    expect(bench.panel).to_contain_text("1 passed, 1 failed")
    expect(bench.panel.get_by_role("listitem").first).to_contain_text("expected: 120")
    bench.click("Functions")
    bench.panel.get_by_role("button", name="GROSS(x)").click()
    expect(bench.panel.locator(".role-parameter")).to_have_count(2)
    bench.press("Backspace", "2", "Control+Enter")
    bench.shows(A1="120")
    bench.click("Expectations")
    expect(bench.panel).to_contain_text("2 passed, 0 failed")
    bench.click("New expectation")
    expect(bench.panel.get_by_label("Expectation")).to_be_focused()
    bench.type("5")
    bench.click("Apply")
    expect(bench.panel).to_contain_text("2 passed, 1 failed")
    bench.save()
    assert (tmp_path / "a.sheet").read_text() == source.replace("1.1", "1.2") + "expect A1 is 5\n"


def test_the_loss_curve_follows_the_learning_rate(open_page, sheaf):
    bench = open_page(ROOT / "sheets/adam.sheet")
    bench.go_to("Training!A:B")
    bench.click("Chart")
    chart = bench.panel.get_by_role("img", name="Chart of Training!A:B")
    before = chart.get_attribute("src")
    bench.enter("Settings!B2", "0.01")
    expect(chart).not_to_have_attribute("src", before)
    bench.press("Control+z")
    expect(chart).to_have_attribute("src", before)
    bench.page.emulate_media(color_scheme="dark")
    expect(chart).not_to_have_attribute("src", before)


def test_a_fit_varies_the_selected_cells_as_one_edit(open_page):
    bench = open_page("A1:A2: 0\nB1 = (A1 - 3)^2 + (A2 + 1)^2\nformat A1:A2 0.000\n")
    bench.go_to("A1:A2")
    bench.click("Fit")
    bench.panel.get_by_label("Formula").fill("B1")
    bench.press("Enter")
    expect(bench.panel).to_contain_text("Converged")
    bench.shows(A1="3.000", A2="-1.000")
    bench.click("Undo")
    bench.shows(A1="0.000", A2="0.000", B1="10.000")


def test_a_field_keeps_what_is_being_typed_when_another_changes(open_page):
    bench = open_page("A1:A2: 0\n")
    bench.click("Fit")
    expect(bench.panel.get_by_label("Vary")).to_have_value("Sheet1!A1")
    bench.go_to("A2")
    bench.panel.get_by_label("Formula").fill("B1")
    # A real click would take the focus, and so end the typing.
    bench.panel.get_by_role("button", name="Use the selection").first.dispatch_event("click")
    expect(bench.panel.get_by_label("Vary")).to_have_value("Sheet1!A2")
    expect(bench.panel.get_by_label("Formula")).to_have_value("B1")


def test_a_fit_shows_progress_and_keeps_its_best_point_when_stopped(open_page):
    slow = "REDUCE(0, SEQUENCE(300000), LAMBDA(total, i, total + SIN(i * A1)^2))"
    bench = open_page(f"A1:A200: 5\nB1 = SUMSQ(A1:A200) + {slow}\n")
    bench.go_to("A1:A200")
    bench.click("Fit")
    bench.panel.get_by_label("Formula").fill("B1")
    bench.press("Enter")
    expect(bench.panel).to_contain_text(re.compile(r"best \S+ after [\d,]+ evaluations"))
    bench.panel.get_by_role("button", name="Stop").click()
    expect(bench.panel).to_contain_text("Not converged")
    expect(bench.panel).to_contain_text("The objective is")
