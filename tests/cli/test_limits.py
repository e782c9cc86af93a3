"""Past a limit the refusal is clear, and comes without a crash. No test asserts a time."""

import json
import resource
from pathlib import Path

import pytest
from harness import SANITIZED, Terminal, not_sanitized

MILLION = 1_000_000
WHOLE_SHEET = "A1:ZZZ10000000"


def cap_memory() -> None:
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))


@pytest.fixture
def run(sheaf):
    """Runs a .sheet file's text in 4 GB of address space."""

    def run_text(text, *arguments, status=0):
        Path("a.sheet").write_text(text)
        return sheaf("run", "a.sheet", "--threads", 2, *arguments, status=status, preexec_fn=cap_memory)

    return run_text


def numbered(line: str, count: int) -> str:
    return "".join(line.format(i=i, next=i + 1, odd=2 * i - 1) for i in range(1, count + 1))


REFUSED_FILES = {
    "open brackets": ("A1 = " + "(" * MILLION, "is never closed"),
    "nested brackets": ("A1 = " + "(" * 401 + "1" + ")" * 401, "400"),
    "signs": ("A1 = " + "-" * MILLION + "1", "4096 operations"),
    "terms": ("A1 = " + "+".join("1" * MILLION), "4096 operations"),
    "long formula": ("A1 = SUM(" + "1," * MILLION + "1)", "2000000"),
    "fill of formulas": (f"{WHOLE_SHEET} = 1", "limit of 50000000 cells"),
    "fill of inputs": (f"{WHOLE_SHEET}: 1", "limit of 50000000 cells"),
    "past the last row": ("A10000001: 1", "ZZZ10000000"),
    "wide table": ("table A1\n  " + "|1" * MILLION + "|", "runs off the sheet"),
    "use of itself": ('use "a.sheet"', "circle"),
    "device": ('table A1 from "/dev/zero"', "is a device"),
    "folder": ('table A1 from "/"', "is a folder"),
    "iterations": ("set iterations 10001", "10000"),
}


@pytest.mark.parametrize("name", REFUSED_FILES)
def test_a_file_past_a_limit_is_refused_in_a_few_lines(run, name):
    text, cause = REFUSED_FILES[name]
    message = run(text, "--allow-read", "/", status=2).stderr
    assert message.startswith("a.sheet:1:")
    assert cause in message
    assert len(message) < 500


@pytest.mark.parametrize(
    ("formula", "code", "cause"),
    [
        ("LET(f, LAMBDA(f, f(f) + 1), f(f))", "#ERROR!", "100000 deep"),
        ("LET(f, LAMBDA(f, IFERROR(f(f), f(f))), f(f))", "#ERROR!", "100000 deep"),
        ("REDUCE(LAMBDA(x, x), SEQUENCE(1e6), LAMBDA(f, i, LAMBDA(x, f(x) + 1)))(1)", "#ERROR!", "100000 deep"),
        (f"COUNT(Far!{WHOLE_SHEET})", "#ERROR!", "200000000 cells"),
        ("SEQUENCE(1e9)", "#VALUE!", "limit of 10000000 elements"),
        ("SUM(SEQUENCE(1e9))", "#VALUE!", "limit of 10000000 elements"),
        ("MAKEARRAY(1e5, 1e5, LAMBDA(r, c, 1))", "#VALUE!", "limit of 10000000 elements"),
        ("ARRAYFORMULA(SEQUENCE(1e5) * SEQUENCE(1, 1e5))", "#VALUE!", "limit of 10000000 elements"),
        (f"TRANSPOSE(Data!{WHOLE_SHEET})", "#VALUE!", "limit of 10000000 elements"),
        ('REDUCE("a", SEQUENCE(100), LAMBDA(text, i, text & text))', "#VALUE!", "limit of 50000 characters"),
    ],
)
def test_a_formula_past_a_limit_is_an_error_and_others_go_on(run, formula, code, cause):
    text = f"A1 = {formula}\nB1 = 1 + 1\n[Data]\n[Far]\nZZZ10000000: 1\n"
    cells = json.loads(run(text, "--format", "json").stdout)["Sheet1"]
    assert (cells["A1"]["error"], cells["B1"]) == (code, 2)
    assert cause in cells["A1"]["message"]


BELOW_THE_LIMITS = {
    "nested brackets": ("A1 = " + "(" * 399 + "1" + ")" * 399, 1),
    "terms": ("A1 = " + "+".join("1" * 4000), 4000),
    "arguments": ("A1 = SUM(" + "1," * 99_999 + "1)", 100_000),
    "recursion": ("function DOWN(n) = IF(n = 0, 0, DOWN(n - 1) + 1)\nA1 = DOWN(99000)", 99_000),
    "closures": ("A1 = LET(f, REDUCE(LAMBDA(x, x), SEQUENCE(1e6), LAMBDA(f, i, LAMBDA(x, f(x)))), 7)", 7),
    "upward chain": ("A1:A1000000 = A2 + 1", MILLION),
    "chain across": ("A1:ZZY1 = B1 + 1", 18_277),
    "blank fill": (f"{WHOLE_SHEET}:\nA1: 7", 7),
    "format of a sheet": (f"format {WHOLE_SHEET} 0.00\nA1: 7", 7),
    "sum of a sheet": (f"A1 = SUM(Data!{WHOLE_SHEET})\n[Data]\nA1:C3: 1", 9),
    "blanks of a sheet": (f"A1 = COUNTBLANK(Data!{WHOLE_SHEET})\n[Data]\nA1:C3: 1", 18_278 * 10 * MILLION - 9),
    "widest table": ("A1 = SUM(2:2)\ntable A2\n  " + "|1" * 18_278 + "|", 18_278),
    "sheets": (numbered("[S_{i}]\nA1 = S_{next}!A1 + 1\n", 9_999) + "[S_10000]\nA1: 1", 10_000),
}


@pytest.mark.parametrize("name", BELOW_THE_LIMITS)
def test_just_below_a_limit_the_answer_is_right(run, name):
    text, expected = BELOW_THE_LIMITS[name]
    assert json.loads(run(text, "--show", "A1", "--format", "json").stdout) == [[expected]]


def test_one_sheet_too_many_is_the_only_fault(run):
    message = run(numbered("[S_{i}]\nA1: 1\n", 10_001), status=2).stderr
    assert message.startswith("a.sheet:20001:1: a workbook has at most 10000 sheets")
    assert message.count("a.sheet:") == 1


def test_one_cell_at_the_last_address(run, sheaf):
    assert run("ZZZ10000000: 1").stdout.split() == ["ZZZ", "10000000", "1"]
    assert "the limit is 500000000 fields" in run("ZZZ10000000: 1", "--format", "csv", status=2).stderr
    sheaf("convert", "a.sheet", "b.xlsx", preexec_fn=cap_memory)
    assert json.loads(sheaf("run", "b.xlsx", "--format", "json").stdout) == {"Sheet1": {"ZZZ10000000": 1}}


def test_files_that_use_each_other(run):
    Path("b.sheet").write_text('use "a.sheet"')
    assert "a.sheet -> b.sheet -> a.sheet" in run('use "b.sheet"', status=2).stderr


def test_a_long_chain_of_files(run):
    for i in range(40):
        Path(f"{i}.sheet").write_text(f'use "{i + 1}.sheet"')
    assert "32 files" in run('use "0.sheet"', status=2).stderr


def test_includes_that_double_at_each_level(run):
    for i in range(25):
        Path(f"{i}.sheet").write_text(f'include "{i + 1}.sheet"\n' * 2)
    Path("25.sheet").write_text("A1: 1")
    assert "1000 files" in run('include "0.sheet"', status=2).stderr


@not_sanitized
@pytest.mark.parametrize("line", [f"[S_{{i}}]\nformat {WHOLE_SHEET} 0.0\n", "format A{odd}:ZZZ{odd} 0.0\n"])
def test_formats_over_whole_sheets_and_rows(run, line):
    assert "over 12000000 times" in run(numbered(line, 2000), status=2).stderr


@not_sanitized
def test_large_arrays_in_many_cells(run):
    assert "limit of 50000000 cells" in run("A1:Z1 = SEQUENCE(1e7)", "--show", "SUM(A1:Z1)").stdout


@not_sanitized
@pytest.mark.parametrize(
    "formula",
    [
        "LET(" + numbered("a_{i}, SEQUENCE(1e7, 1, {i}), ", 100) + numbered("INDEX(a_{i}, 1) + ", 100) + "0)",
        'ROWS(ARRAYFORMULA(REPT("a", 30000) & SEQUENCE(1e7)))',
    ],
    ids=["arrays", "texts"],
)
def test_more_than_memory_holds(run, formula):
    assert run(f"A1 = {formula}", status=2).stderr == "sheaf: out of memory\n"


# On a terminal the REPL waits for its work to stop, where the other commands would end the process.
@pytest.mark.parametrize(
    "formula",
    [
        "MINVERSE(MUNIT(3000))",
        "LINEST(SEQUENCE(3000), MUNIT(3000), FALSE)",
        "MMULT(MUNIT(3000), MUNIT(3000))",
        'COUNTIF(IF(SEQUENCE(1e5), texts), "*" & REPT("a?", 4000) & "b*")',
        'MATCH("*" & REPT("a?", 4000) & "b*", IF(SEQUENCE(1e5), texts), 0)',
    ],
)
def test_long_work_within_a_built_in_is_stopped(formula):
    terminal = Terminal("--timeout", 0.5)
    terminal.wait_for(Terminal.PROMPT)
    assert "time ran out" in terminal.enter(f'=ARRAYFORMULA(LET(texts, REPT("a", 30000), ROWS({formula})))')
    assert terminal.enter("=6 * 7").endswith("42")


def test_a_long_load_is_stopped_and_the_workbook_is_kept():
    Path("long.csv").write_text("a,b,c,d\n" * 5 * MILLION)
    terminal = Terminal("--timeout", 0.1)
    terminal.wait_for(Terminal.PROMPT)
    assert "time ran out" in terminal.enter('table A1 from "long.csv"')
    terminal.send(":quit\r")
    assert "unsaved" not in terminal.finish()
