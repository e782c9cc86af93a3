"""The REPL, with piped input: entries, commands and saving."""

import json
import random
import re
from pathlib import Path

import pytest
from harness import ENDLESS

MODEL = """\
# A model.
use adam

# Adds tax.
# price: before tax
function GROSS(price) = price * (1 + rate)

[Inputs]
# The rate
B1: 20%
name rate = B1

# The report follows.
[Report]
A1:A3 = GROSS(ROW() * 10)
expect A1 is 12
"""


@pytest.fixture
def repl(sheaf):
    Path("model.sheet").write_text(MODEL)
    return lambda lines, *arguments, status=0: sheaf("repl", *arguments, input=lines + "\n", status=status)


@pytest.mark.parametrize(
    ("lines", "output"),
    [
        ("A1 = 5\nB1 = A1 * 2\nB1\nA1: 6\nB1\n=A1 = 5", "10 12 FALSE"),
        ("2 + 3\nans * 2\nSEQUENCE(ans)\nSUM(ans)", "5 10 1 2 3 4 5 6 7 8 9 10 55"),
        ("-3\nA1 = ans ^ 2 & ans\n7\nA1\nLET(ans, 1, ans)", "-3 7 9-3 1"),
        ('{1, "a""b"}\nA1 = ans\nB1', '1 a"b a"b'),
        ("DATE(2026, 3, 1)\nans + 1", "3/1/2026 3/2/2026"),
        ("SUM(1,\n# a comment\n2)\n1 +\n2", "3 3"),
        ("function F(x) =\n  x\n  + 1\nF(1)\nfunction F(x) = 5\nF(1)", "2 5"),
        ("table A1\n  | 1 | 2 |\n  | 3 | 4 |\nSUM(A1:B2)\nA1:A2: 0\nSUM(A1:B2)", "10 6"),
        ("A1: (not a formula +\nA1", "(not a formula +"),
        ("A2: 9\nA1:A3: 1\nSUM(A:A)\nA2:A4 = ROW()\nSUM(A:A)\nA1:A9:\nSUM(A:A)", "3 10 0"),
        ("A1: 1\n[Two]\nA1: 2\nA1 + Sheet1!A1\n[sheet1]\nA1", "3 1"),
        ("A1: 1\nA1: 2\nname n = A1\n:undo\nISERROR(n)\n:undo\nA1", "TRUE 1"),
        ("name n = A1\n[Two]\nA1: 2\nSheet1!A1: 1\nn", "1"),
        ("[Two]\n:undo\nA1: 1\nSheet1!A1", "1"),
        ("function LENGTH(a, b, c) = a * b\nLENGTH(2, 3, 4)", "6"),
        ("set locale de-DE\nA1: 1,5\nSUM(A1; 1)", "2,5"),
        ('A1: 1\nformat A1 0.0"x"\n{A1, 2}\n:undo\nformat B1 yyyy\nans', "1.0x 2 1.0x 2"),
        ("format A1:A2 0.0\nformat A1 0%\nformat A1:A2 0.00\nA1:A2: 1\nA2", "1.00"),
        ("E5000: 1\nROWS(E:E)\nE5000:\nROWS(E:E)", "5000 1000"),
        ("A1: 1\nA1: 2\n[Two]\nA1: 3\n:undo\n:undo\n:undo\nA1\n:redo\n:redo\n:redo\nA1 + Sheet1!A1", "1 5"),
        ("A1:A3 = ROW()\ntable A2\n  | 5 |\n  | 6 |\n  | 7 |\nSUM(A:A)", "19"),
        ("5\nLET(ans, 1, ans) + ans\nA1 = LET(ans, 1, ans) + ans\nA1", "5 6 7"),
        ('table A1\n\t1\n"a\n\nb"\t=B1+1\n\nB2 & LEN(A2)\nB1: 5\nB2', "24 6"),
        ("function F(x) = x\n\n  + 1\nF(1)", "2"),
        ("table A1\n  | it's |\n  | 4 |\nname T = A1:A2 as table\n:inline SUM(T[it''s]) --width 80", "=SUM(T[it''s])"),
        ("A1: 1\r\nA1\r\n:quit\nA1", "1"),
        ("expect 1 is 1\nexpect 1 is 1\n:test", "1 passed, 0 failed"),
    ],
)
def test_piped_input(repl, lines, output):
    result = repl(lines)
    assert result.stdout.split() == output.split()
    assert result.stderr == ""


def test_no_command_starts_the_repl(sheaf):
    assert sheaf(input="ROMAN(2026)").stdout == "MMXXVI\n"
    assert sheaf("--format", "json", input="1/4").stdout == "[[0.25]]\n"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("A1 = 1 2", "A1 = 1 2\n         ^"),
        ("table A1\n  | 5 | =1 2 |", "expected"),
        ("table Report!A2\n  | 5 |\n  | =1 2 |", "expected"),
        ("use nothing", "no library nothing"),
        ("function SLICE(x) = x", "parameters"),
        (":frobnicate", "no command :frobnicate"),
        ("sheaf run model.sheet", "for the shell"),
        (":undo", "nothing to undo"),
        (":redo", "nothing to redo"),
        (":load missing.sheet", "missing.sheet"),
        (":save book.xlsx", "sheaf convert"),
        (":help NOTHING", "no function NOTHING"),
    ],
)
def test_a_bad_entry_changes_nothing(repl, line, cause):
    result = repl(f"{line}\nReport!A1\n:list", "model.sheet", status=2)
    assert cause in result.stderr
    assert result.stdout == "12\n" + MODEL


def test_a_failed_expectation_sets_the_status(repl):
    assert "actual:   2" in repl("expect 1 + 1 is 3", status=1).stdout


def test_help(repl):
    assert "ROUND(value, [places])" in repl(":help round").stdout
    assert "GROSS(price)\n  Adds tax.\n  price  before tax\n" in repl(":help gross", "model.sheet").stdout
    assert "Doubles." in repl("# Doubles.\nfunction TWICE(x) = 2 * x\n:help TWICE").stdout
    assert "PMT" in repl(":help financial").stdout
    assert ":undo" in repl(":help").stdout


def test_the_examples_in_help_work(repl):
    examples = re.findall(r"^  (\S.*?)  ", repl(":help").stdout.partition("Commands:")[0], re.MULTILINE)
    assert len(examples) == 6
    assert repl("\n".join([*examples, "F(rate) + Sheet1!B1"])).stdout == "0\n37\n"


def test_the_last_result_outlives_the_sheet_that_it_came_from(repl):
    lines = "[A]\n[B]\n[C]\nA1 = 1/0\nA1\n:undo\n:undo\n:undo\nans\n:load model.sheet\nans"
    assert [line.split()[0] for line in repl(lines).stdout.splitlines()] == ["#DIV/0!"] * 3


def test_a_long_script_is_not_loaded_again_for_each_entry(repl):
    """Loading for each entry would take hours."""
    count = 10_000
    lines = [
        f"function F_{i}(x) = x\nname n_{i} = A{i}\nfunction F_{i}(x) = x + {i}\nF_{i}(1)" for i in range(1, count + 1)
    ]
    lines += [
        f"[S{i % 3}x]\nA{i}:B{i} = F_{i}(0)\ntable C{i}\n  | 1 | 2 |\nformat A{i} 0\nexpect B{i} is {i}"
        for i in range(1, count + 1)
    ]
    lines += [":undo"] * count + [":test"]
    *results, summary = repl("\n".join(lines)).stdout.splitlines()
    assert results == [str(i + 1) for i in range(1, count + 1)]
    assert summary == f"{count * 3 // 4} passed, 0 failed"


def test_a_formula_of_very_many_lines_is_read_once(repl):
    assert repl("A1 = SUM(\n" + "  1,\n" * 100_000 + "1)\nA1").stdout == "100001\n"


def test_set_takes_an_input_of_several_lines(repl):
    assert repl("A1 & B1", "--set", "A1=a\nC1: 5", "--set", "B1==1 +\n2").stdout == "a\nC1: 53\n"


def test_show_and_time(repl):
    assert repl(":show Report", "model.sheet", "--set", "rate=50%").stdout.split()[1:] == [
        "1",
        "15",
        "2",
        "30",
        "3",
        "45",
    ]
    result = repl(":time 6 * 7\n:time")
    assert result.stdout == "42\n"
    assert [line[-1] for line in result.stderr.splitlines()] == ["s", "s"]


def test_another_command_works_on_the_open_workbook(repl):
    lines = "A1: 1\nB1 = A1 * 4\n:fit --vary A1 --seek B1 + 0 --to 10\nROUND(A1, 4)\n:undo\nA1"
    assert repl(lines).stdout.split()[-2:] == ["2.5", "1"]


@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_save_keeps_comments_order_and_line_ends(repl, start, line_end):
    Path("model.sheet").write_bytes((start + MODEL.replace("\n", line_end)).encode())
    lines = "B1: 25%\nB2: new\n[Report]\nfunction GROSS(price) = price + rate\nC1 = 1\nset timezone Asia/Tokyo\n:save"
    repl(lines, "model.sheet")
    expected = (
        MODEL.replace("20%", "25%")
        .replace("= B1\n", "= B1\nB2: new\n")
        .replace("* (1 + rate)", "+ rate")
        .replace("adam\n", "adam\nset timezone Asia/Tokyo\n")
    ) + "C1 = 1\n"
    assert Path("model.sheet").read_bytes().decode() == start + expected.replace("\n", line_end)


def test_a_definition_moves_to_the_sheet_that_its_references_mean(repl, sheaf):
    repl("[Report]\nB1: 100%\nname rate = B1\n:save", "model.sheet")
    assert sheaf("run", "model.sheet", "--show", "Report!A1").stdout == "20\n"


def test_a_formula_does_not_swallow_an_indented_statement_below_it(repl, sheaf):
    Path("a.sheet").write_text("[One]\n  A1: 1\n  #two\n  A2: 2\n [Two]\n")
    repl("A3 = 3\nA1 = 10\n:save", "a.sheet")
    assert sheaf("run", "a.sheet", "--show", "SUM(A:A)").stdout == "15\n"


STARTS = [
    MODEL,
    "",
    "# Only a comment.\n",
    "C1: 5\n  C2 = 6\nname rate = C1\n[Inputs]\n  D1: 7\n# The end.\n",
    "Inputs!C1: 5\nformat C1 0%\n[Report]\n[Inputs]\n[Report]\nInputs!C2: 6\nformat Inputs!C1:D4 0.00\n",
    'include "other.sheet"\n',
    'table C1 from "data.csv"\n',
]


@pytest.mark.parametrize("seed", range(10 * len(STARTS)))
def test_after_any_edits_the_saved_file_calculates_as_the_session_did(repl, sheaf, seed):
    choose = random.Random(seed).choice

    def edit() -> str:
        sheet, cell = choose(["", "", "Inputs!", "Sheet1!"]), choose("CD") + choose("1234")
        number = choose("123456789")
        return choose(
            [
                f"{sheet}{cell}: {number}",
                f"{cell} = GROSS({number}) + rate + B1",
                f"{cell}:",
                f"{sheet}{cell}:D4 = ROW() * {number}",
                f"table {sheet}{cell}\n  | {number} | 0 |",
                choose(["[Report]", "[Inputs]", "[New]", "[Sheet1]"]),
                ":undo",
                f"# Note\nB1: {number}",
                f"name {sheet}rate = B1",
                f"function GROSS(price) = price + {number} + {choose(['B1', 'rate'])}",
                f"format {sheet}{choose([cell, 'C1:D4'])} {choose(['0.0', '0%'])}",
            ]
        )

    start = STARTS[seed % len(STARTS)]
    Path("other.sheet").write_text(MODEL)
    Path("data.csv").write_text("1,2\n3,4\n")
    Path("a.sheet").write_text(start)
    lines = "\n".join(edit() for _ in range(40))
    shown = repl(f"{lines}\n:save\n:show", "a.sheet", status=None).stdout
    assert Path("a.sheet").read_text() != start
    assert shown == sheaf("run", "a.sheet").stdout
    Path("a.sheet").write_text(start)
    assert repl(lines + "\n:undo" * 40 + "\n:list", "a.sheet", status=None).stdout == start


def test_a_table_replaces_all_of_one_from_a_file(repl):
    Path("data.csv").write_text("1,2\n3,4\n")
    assert repl('table A1 from "data.csv"\ntable A1\n  | 5 |\nSUM(A:B)').stdout == "5\n"


def test_naming_sheet1_in_an_edit_does_not_lose_it(repl, sheaf):
    repl("A1: 1\n[Two]\nSheet1!A1: 2\n:save a.sheet")
    assert json.loads(sheaf("run", "a.sheet", "--format", "json").stdout) == {"Sheet1": {"A1": 2}, "Two": {}}


def test_an_edit_after_an_include_is_saved_on_the_sheet_that_took_it(repl, sheaf):
    shown = repl('include "model.sheet"\nB1: 50%\n:save a.sheet\nReport!A1').stdout
    assert shown == sheaf("run", "a.sheet", "--show", "Report!A1").stdout == "15\n"


def test_a_formula_that_would_make_the_saved_file_ambiguous_is_refused(repl, sheaf):
    repl("set locale de-DE\nA1 = MAX(1,2)\nA2 = IF(TRUE, 3, 4)\n:save a.sheet", status=2)
    assert sheaf("run", "a.sheet", "--show", "SUM(A:A)").stdout == "1,2\n"


def test_the_locale_option_never_changes_what_a_files_formulas_mean(repl):
    Path("a.sheet").write_text("set locale en-US\nA1 = MAX(1,2)\n")
    result = repl("B1: 1\n:check\nA1 + 0,5", "a.sheet", "--locale", "de-DE", status=2)
    assert "without --locale" in result.stderr
    assert result.stdout == "2,5\n"


def test_a_saved_file_stands_alone(repl, sheaf):
    repl('A1 = LENGTH("1;2"; ";")\nA2: 1,5\n:save with.sheet', "--locale", "de-DE")
    assert json.loads(sheaf("run", "with.sheet", "--format", "json").stdout) == {"Sheet1": {"A1": 2, "A2": 1.5}}
    unrelated = 'A1: length\nA2 = "SLICE(1)" & LET(length, LAMBDA(x, x), length(1))\n'
    repl(unrelated + ":save without.sheet")
    assert Path("without.sheet").read_text() == unrelated


def test_a_formula_over_a_field_of_a_file_is_marked_as_meant(repl, sheaf):
    Path("data.csv").write_text("1,2\n3,4\n")
    repl('table A1 from "data.csv"\nB1: 5\nB2:B3 = A2 * 2\n:save a.sheet')
    assert Path("a.sheet").read_text() == 'table A1 from "data.csv"\nB1: 5\nB3 = A3 * 2\noverride B2 = A2 * 2\n'
    assert sheaf("run", "a.sheet", "--show", "B2").stdout == "6\n"


def test_a_session_has_one_spelling_of_formulas(repl, sheaf):
    for typed in ("ROUND(PI(),2)", "A1 = ROUND(PI(),2)"):
        assert "did you mean ROUND(PI();2)?" in repl(typed, "--locale", "de-DE", status=2).stderr
    assert "did you mean ROUND(PI();2)?" in sheaf("eval", "--locale", "de-DE", "ROUND(PI(),2)", status=2).stderr
    assert sheaf("eval", "--locale", "de-DE", "ROUND(PI()*100;2)").stdout == "314,16\n"


@pytest.mark.parametrize("name", ["Assets & Debts", "Q1's", "a=b", "2026"])
def test_set_needs_no_quotes_around_a_sheet(sheaf, name):
    Path("a.sheet").write_text(f"A1 = 0\n[{name}]\nname n = S4\n")
    assert sheaf("run", "a.sheet", "--set", f"{name}!S4=x=1", "--show", "n").stdout == "x=1\n"
    assert "no sheet named No & Such" in sheaf("run", "a.sheet", "--set", "No & Such!S4=1", status=2).stderr


def test_saving_to_another_folder_keeps_the_files_that_it_names(repl, sheaf):
    Path("data.csv").write_text("1,2\n")
    Path("out").mkdir()
    assert "--allow-read" in repl("C1 = A1 + B1\n:save out/sum.sheet", "data.csv").stderr
    assert Path("out/sum.sheet").read_text() == 'include "../data.csv"\nC1 = A1 + B1\n'
    assert sheaf("run", "out/sum.sheet", "--allow-read", ".", "--show", "C1").stdout == "3\n"


def test_saving_through_a_link_to_a_folder_keeps_the_files_that_it_names(repl, sheaf):
    Path("data.csv").write_text("1,2\n")
    Path("deep/er").mkdir(parents=True)
    Path("link").symlink_to("deep/er")
    repl("C1 = A1 + B1\n:save link/sum.sheet", "data.csv")
    for folder in ("link", "deep/er"):
        assert sheaf("run", f"{folder}/sum.sheet", "--allow-read", ".", "--show", "C1").stdout == "3\n"


def test_save_replaces_another_file_only_if_forced(repl):
    assert ":save!" in repl("A1: 1\n:save model.sheet", status=2).stderr
    assert Path("model.sheet").read_text() == MODEL
    repl("A1: 1\n:save! model.sheet")
    assert Path("model.sheet").read_text() == "A1: 1\n"


def test_a_comparison_that_was_meant_to_assign_gets_advice(repl):
    assert "type: name tax = 5%" in repl("tax = 5%").stderr
    assert repl("name tax = 5%\ntax = 5%\ntax = nothing").stderr == ""


def test_an_input_without_its_space_gets_advice(repl):
    assert "type: A1: 5" in repl("A1:5").stderr
    assert repl("A1:B5\n1:5\n=A1:5").stderr == ""


def test_check_covers_what_was_typed(repl):
    assert repl(":check", "model.sheet").stdout == ""
    assert "spare is never used" in repl("A9 = LET(spare, 1, 2)\n:check", "model.sheet", status=1).stdout


def test_timeout_is_for_each_entry(repl):
    result = repl(f"{ENDLESS}\nSUM(SEQUENCE(10))", "--timeout", "1", status=1)
    assert (result.stdout, result.stderr.count("time ran out")) == ("55\n", 1)
