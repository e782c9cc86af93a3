"""sheaf fit and :fit. The optima are known from calculus, or from the parameters that made the data."""

import json
import math
import os
import re
from pathlib import Path

import pytest
from harness import Terminal

ROSENBROCK = "A1: -1.2\nA2: 1\nB1 = (1 - A1)^2 + 100 * (A2 - A1^2)^2\n"


@pytest.fixture
def fit(sheaf):
    """Fits a sheet, and gives the JSON result with the values in a list and the verdict."""

    def run(text, arguments, status=0):
        Path("a.sheet").write_bytes(text.encode())
        done = sheaf("fit", "a.sheet", *arguments.split(), "--format", "json", status=status)
        result = json.loads(done.stdout)
        assert result["converged"] == (status == 0)
        return result | {"x": list(result["values"].values()), "verdict": done.stderr}

    return run


@pytest.mark.parametrize(
    ("text", "arguments", "expected"),
    [
        (ROSENBROCK, "--vary A1:A2 --minimize B1", [1, 1]),
        (ROSENBROCK, "--vary A1 A2 A1 --minimize B1 --method adam", [1, 1]),
        (ROSENBROCK, "--vary A1:A2 --minimize B1 --bounds A1=..0.5", [0.5, 0.25]),
        (ROSENBROCK, "--vary A1:A2 --residuals {1-A1;10*(A2-A1^2)} --bounds A1=..50%", [0.5, 0.25]),
        (ROSENBROCK, "--vary A1:A2 --minimize B1 --bounds A1=2..2", [2, 4]),
        ("A1: 1", "--vary A1 --maximize A1*(10-A1)", [5]),
        ("A1: 1", "--vary A1 --maximize A1 --bounds 0..3", [3]),
        ("A1: 0", "--vary A1 --minimize (A1^2-4)^2 --bounds 0..", [2]),
        ("A1: 50", "--vary A1 --minimize A1-LN(A1)", [1]),
        ("A1: 50", "--vary A1 --minimize A1-LN(A1) --method adam", [1]),
        ("A1: 50", "--vary A1 --residuals LN(A1)+5", [math.exp(-5)]),
        ("A1:", "--vary A1 --minimize A1+4/A1", [2]),
        ("A1:A2: 5", "--vary A1:A2 --minimize ABS(A1-A2)*3+ABS(A1+A2-4)", [2, 2]),
        ("A1: 1e-6\nA2: 1e9", "--vary A1:A2 --minimize (A1*1e6-3)^2+(A2/1e9-2)^2+7", [3e-6, 2e9]),
        ("A1:A3: 1", "--vary A1:A3 --maximize 3*A1+2*A2+A3-1000*MAX(0,A1+A2+A3-10) --bounds -1..6", [6, 5, -1]),
        ("A1: 1", "--vary A1 --seek EXP(A1) --to 1e200", [200 * math.log(10)]),
        ("A1: 1", "--vary A1 --seek A1^2 --to 2", [math.sqrt(2)]),
        ("A1: 1", "--vary A1 --seek A1^2 --to 4 --bounds ..0", [-2]),
        ("A1: 1", "--vary A1 --seek A1^2 --to 2 --method adam", [math.sqrt(2)]),
        ("A1: 2", "--vary A1 --seek A1^3-3*A1 --to -18", [-3]),
        ("A1: 3%", "--vary A1 --seek PMT(A1,2,-210) --to $121", [0.1]),
    ],
)
def test_finds_the_optimum(fit, text, arguments, expected):
    assert fit(text, arguments)["x"] == pytest.approx(expected, rel=1e-6)


def test_least_squares_passes_over_headers_and_blanks(fit):
    rows = "".join(f"  | {t} | {5 * math.exp(-0.3 * t) + 2!r} |\n" for t in range(12))
    text = f"A1:A3: 1\nF1: miss\nF2:F13 = $A$1 * EXP(-$A$2 * D2) + $A$3 - E2\ntable D2\n{rows}"
    result = fit(text, "--vary A1:A3 --residuals F:F")
    assert result["values"] == pytest.approx({"Sheet1!A1": 5, "Sheet1!A2": 0.3, "Sheet1!A3": 2}, rel=1e-9)
    assert result["objective"] < 1e-20


def test_the_objective_is_the_formulas_own_value(fit):
    assert fit("A1: 1", "--vary A1 --maximize A1*(10-A1)")["objective"] == pytest.approx(25)
    assert fit("A1: 1", "--vary A1 --residuals A1-{0,4}")["objective"] == pytest.approx(8)
    assert fit("A1: 1", "--vary A1:A2 --seek A1+2*A2 --to 9")["objective"] == pytest.approx(9)


@pytest.mark.parametrize("method", ["auto", "adam"])
def test_recovers_a_delimited_vector_through_loss(fit, method):
    points = [(a / 2 - 2, b - 2) for a in range(6) for b in range(4)]
    rows = "".join(f'  | "{a},{b}" | {(a + 1.5) * (b + 0.5) * 2 + 3} |\n' for a, b in points)
    text = f'use adam\nD1: "1,1,1,1"\ntable A1\n{rows}'
    found = fit(text, f"--vary D1 --minimize LOSS(A1:A24,B1:B24,D1) --method {method}")["x"][0]
    assert [abs(float(item)) for item in found.split(",")] == pytest.approx([1.5, 0.5, 2, 3], rel=1e-6)


def test_a_vector_between_commas_has_decimal_points_in_every_locale(fit):
    found = fit('set locale de-DE\nuse adam\nA1: "1,1.200"', '--vary A1 --residuals SLICE(A1;",")-{0,25;1,5}')["x"][0]
    assert [float(item) for item in found.split(",")] == pytest.approx([0.25, 1.5])


def test_a_vector_keeps_its_delimiters_and_its_locale(fit):
    found = fit("set locale de-DE\nA1: 1,5; 7", '--vary A1 --residuals SPLIT(A1;";")-0,25')["x"][0]
    assert [float(item.replace(",", ".")) for item in found.split("; ")] == pytest.approx([0.25, 0.25])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--minimize A1", "without limit"),
        ("--maximize A1^2", "without limit"),
        ("--minimize 1+EXP(-A1)", "plateau"),
        ("--minimize 7", "no effect"),
        ("--minimize LN(A1)", "gives an error"),
        ("--minimize A1/0", "no number"),
        ("--minimize (A1-3)^2+RAND() --seed 1", "different results"),
        ("--minimize (A1-3)^2 --max-evaluations 3", "limit on evaluations"),
        ("--seek A1^2 --to -1", "misses the target by 1"),
        ("--seek INT(A1) --to 7.5", "misses the target by 0.5"),
        ("--seek 1/(A1-3) --to 0 --bounds 0..5", "misses the target"),
    ],
)
def test_says_why_it_did_not_converge(fit, arguments, cause):
    assert cause in fit("A1: 1", f"--vary A1 {arguments}", status=1)["verdict"]


def test_a_floor_is_an_optimum(fit):
    assert fit("A1: 1", "--vary A1 --minimize MAX(0,5-A1)+1")["objective"] == 1


def test_a_tolerance_lets_a_rounded_result_count(fit):
    assert fit("A1: 1", "--vary A1 --seek INT(A1) --to 7.2 --tolerance 0.25")["objective"] == 7


def test_a_cell_without_effect_is_named_and_left_alone(fit):
    result = fit("A1:A2: 5", "--vary A1:A2 --minimize ABS(A1-2)+1")
    assert result["x"] == [pytest.approx(2), 5]
    assert "Sheet1!A2 has no effect" in result["verdict"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--vary A1:B1 --minimize B1", "cannot vary Sheet1!B1: it holds a formula"),
        ("--vary C2 --minimize B1", "the formula in Sheet1!C1 spills into it"),
        ("--vary D1 --minimize B1", "cannot vary Sheet1!D1"),
        ("--vary F1:Z1000 --minimize B1", "at most 10000"),
        ("--vary A1 --minimize C1:C2", "one number"),
        ("--vary A1", "exactly one of"),
        ("--vary A1 --minimize B1 --maximize B1", "exactly one of"),
        ("--vary A1 --seek B1", "needs --to"),
        ("--vary A1 --seek B1 --to much", "takes a number"),
        ("--vary A1 --minimize B1 --bounds 2..1", "lower bound is above"),
        ("--vary A1 --minimize B1 --bounds A2=0..1", "Sheet1!A2 has bounds but is not varied"),
        ("--vary A1 --minimize B1 --bounds 5", "LOW..HIGH"),
        ("--vary A1 --minimize B1 --rate 1", "need --method adam"),
        ("--vary B1 --set B1=1 --minimize B1^2 --write", "cannot write Sheet1!B1"),
    ],
)
def test_refuses_what_makes_no_sense(sheaf, arguments, message):
    text = "A1: 1\nB1 = A1^2\nC1 = SEQUENCE(2)\nD1: 1, two\n"
    Path("a.sheet").write_text(text)
    assert message in sheaf("fit", "a.sheet", *arguments.split(), status=2).stderr
    assert Path("a.sheet").read_text() == text


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_write_changes_only_the_varied_cells(fit, line_end):
    before = """\ufeff# Mine.
A1:   1
A2:
B1:B2: 1
[Other sheet]
C2: 1
table B1
  | name | value |
  | ---- | ----- |
  | a    | 5     |
  | b    | 1     |  "1,1" |
name pair = C2:C3
name vector = D3
A1: 1
Sheet1!A3: 1
E1 = SUM(Sheet1!A1:A3, Sheet1!B2, C2:C3, SPLIT(D3, ","))
name total = E1"""
    after = (
        before.replace("A1:   1", "A1:   9.5")
        .replace("A2:\n", "A2: 9.5\n")
        .replace("C2: 1", "C2: 9.5")
        .replace('| 1     |  "1,1" |', "| 9.5     |  9.5,9.5 |")
        .replace("A3: 1", "A3: 9.5")
    ) + "\nSheet1!B2: 9.5\n"
    fit(
        before.replace("\n", line_end), "--vary A1:A3 B2 pair vector --maximize total --bounds ..9.5 --set B1=4 --write"
    )
    assert Path("a.sheet").read_bytes().decode() == after.replace("\n", line_end)


def test_written_values_read_back_exactly(fit, sheaf):
    found = fit("A1: 5%", "--vary A1 --seek A1*3 --to 1 --write")["x"]
    assert json.loads(sheaf("run", "a.sheet", "--show", "A1", "--format", "json").stdout) == [found]


def test_a_failed_fit_writes_nothing(fit):
    fit("A1: 1", "--vary A1 --minimize A1 --write", status=1)
    assert Path("a.sheet").read_text() == "A1: 1"


def test_write_needs_a_sheet_file(sheaf):
    Path("a.csv").write_text("1\n")
    assert ".sheet" in sheaf("fit", "a.csv", "--vary", "A1", "--minimize", "A1^2", "--write", status=2).stderr


ENDLESS = "--vary A1:A2 --minimize B1 --method adam --restart 1000000000 --max-evaluations 1000000000000"


def test_a_timeout_keeps_the_best_point(fit):
    result = fit(ROSENBROCK, ENDLESS + " --timeout 1", status=1)
    assert result["objective"] < 24
    assert "time ran out" in result["verdict"]


def test_shows_progress_and_keeps_the_best_point_on_ctrl_c(sheaf):
    Path("a.sheet").write_text(ROSENBROCK)
    terminal = Terminal("fit", "a.sheet", *ENDLESS.split(), "--write")
    terminal.wait_for("evaluations")
    terminal.send("\x03")
    assert "it was stopped" in terminal.finish(status=1)
    assert float(sheaf("run", "a.sheet", "--show", "B1", "--format", "csv").stdout) < 24


def test_the_repl_takes_the_values_as_one_edit(sheaf):
    lines = "A1: 1\nA2: 1\n:fit --vary A1:A2 --maximize A1+A2 --bounds ..4\nA1*1000+A2\n:undo\nA1*1000+A2\n"
    assert [line for line in sheaf("repl", input=lines).stdout.split() if len(line) == 4] == ["4004", "1001"]


@pytest.mark.parametrize(
    ("start", "target", "written"),
    [
        ("2026-01-01", 46082 + 3723.25 / 86400, "2026-03-01 01:02:03.25"),
        ("2026-01-01 12:00", 46082 + 3723.25 / 86400, "2026-03-01 01:02:03.25"),
        ("12:00", 1 / 7, "03:25:42.857142857"),
        ("30:00:00", -8 / 7, "-27:25:42.857142857"),
    ],
)
def test_write_keeps_a_date_or_a_time_one(sheaf, start, target, written):
    Path("a.sheet").write_text(f"A1: {start}\n")
    output = sheaf("fit", "a.sheet", "--vary", "A1", "--residuals", f"A1 - {target!r}", "--write").stdout
    assert ":" in output
    assert Path("a.sheet").read_text() == f"A1: {written}\n"
    assert json.loads(sheaf("run", "a.sheet", "--show", "A1", "--format", "json").stdout) == [
        [pytest.approx(target, rel=1e-13)]
    ]


def test_write_refuses_a_locale_that_is_not_the_files(sheaf):
    text = "set locale en-US\nA1: 1\n"
    Path("a.sheet").write_text(text)
    result = sheaf(
        "fit", "a.sheet", "--vary", "A1", "--seek", "A1 * 2", "--to", "3", "--write", "--locale", "de-DE", status=2
    )
    assert "--locale" in result.stderr
    assert Path("a.sheet").read_text() == text


def test_a_closed_pipe_does_not_lose_what_write_was_to_keep(sheaf):
    Path("a.sheet").write_text("A1: 1\n")
    reader, writer = os.pipe()
    os.close(reader)
    sheaf("fit", "a.sheet", "--vary", "A1", "--seek", "A1", "--to", "3", "--write", stdout=writer, status=None)
    os.close(writer)
    assert float(Path("a.sheet").read_text().removeprefix("A1:")) == pytest.approx(3)


def test_write_keeps_mixed_line_ends(sheaf):
    Path("a.sheet").write_bytes(b"C1: 1\rA1: 0\r\nB1 = A1 * 2\nC2: 2\r")
    sheaf("fit", "a.sheet", "--vary", "A1", "--minimize", "ABS(B1 - 6)", "--write")
    before, value, after = re.split(rb"A1: (.*)\r\n", Path("a.sheet").read_bytes())
    assert (before, float(value), after) == (b"C1: 1\r", pytest.approx(3), b"B1 = A1 * 2\nC2: 2\r")


@pytest.mark.parametrize("option", ["--set=B1=4", "--set=C1==A1*4", "--locale=de-DE"])
def test_write_refuses_a_result_that_the_file_would_not_give(sheaf, option):
    text = "A1: 1\nB1: 2\nC1 = A1 * B1\n"
    Path("a.sheet").write_text(text)
    refused = sheaf("fit", "a.sheet", "--vary", "A1", "--seek", "C1", "--to", "3", "--write", option, status=2)
    assert option.split("=")[0] in refused.stderr
    assert Path("a.sheet").read_text() == text


def test_write_replaces_no_change_made_during_the_fit(sheaf):
    Path("a.sheet").write_text(ROSENBROCK)
    terminal = Terminal("fit", "a.sheet", *ENDLESS.split(), "--write")
    terminal.wait_for("evaluations")
    sheaf("fit", "a.sheet", "--vary", "A1", "--seek", "A1", "--to", "3", "--write")
    written = Path("a.sheet").read_text()
    terminal.send("\x03")
    assert "has changed" in terminal.finish(status=2)
    assert Path("a.sheet").read_text() == written


def test_write_patches_an_xlsx_file(sheaf):
    Path("a.sheet").write_text("A1: 1\nB1 = A1 * 4\n")
    sheaf("convert", "a.sheet", "a.xlsx")
    sheaf("fit", "a.xlsx", "--vary", "A1", "--seek", "B1", "--to", "3", "--write")
    assert json.loads(sheaf("run", "a.xlsx", "--show", "A1:B1", "--format", "json").stdout) == [
        pytest.approx([0.75, 3])
    ]
    sheaf("test", "a.xlsx")


def test_a_pole_is_no_optimum(fit):
    fit("A1: 1", "--vary A1 --minimize 1/(A1-PI()) --bounds 0..5", status=1)


def test_a_rounded_valley_is_an_optimum_though_there_is_a_pole_beyond_it(fit):
    assert fit("A1: 30", "--vary A1 --minimize ROUND(90000/A1+A1,2)")["objective"] == 600


def test_a_whole_number_is_given_as_one(fit):
    assert fit("A1: 1", "--vary A1 --minimize ABS(ROUND(A1)-37)+1")["x"] == [37]


def test_steps_in_too_many_numbers_are_not_claimed(fit):
    result = fit("A1:A51: 1", "--vary A1:A51 --minimize SUMPRODUCT(ABS(A1:A51-1))+1", status=1)
    assert "no optimum can be confirmed" in result["verdict"]


def test_names_the_error_that_most_trials_gave(fit):
    verdict = fit("A1: 1\nB1 = IF(A1 = 1, 20, 1 / 0)", "--vary A1 --seek B1 --to 9", status=1)["verdict"]
    assert "most trials gave an error, such as #DIV/0!" in verdict
