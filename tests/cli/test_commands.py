"""run and eval, and the options that all commands share."""

import json
import os
import re
import resource
import shutil
from pathlib import Path

import pytest
from harness import ENDLESS, ROOT, not_sanitized, run_in_shell, write


def test_json_holds_every_kind_of_value(sheaf):
    file = write('A1: 0.1\nB1: "a\\n\\"b"\nA2 = {TRUE, Z9, NA()}\n[Two]\nC3: 2026-03-01\n[Empty]\n')
    sheets = json.loads(sheaf("run", file, "--format", "json").stdout)
    assert sheets["Sheet1"].pop("C2")["error"] == "#N/A"
    assert sheets == {"Sheet1": {"A1": 0.1, "B1": 'a\n"b', "A2": True}, "Two": {"C3": 46082}, "Empty": {}}
    shown = sheaf("run", file, "--format=json", "--show", "A2:B2", "--show", "=0.1+0.2").stdout
    assert shown == "[[true, null]]\n[[0.30000000000000004]]\n"


def test_tables_align_wide_characters_and_numbers(sheaf):
    file = write("table A1\n  | 名前 | n | x |\n  | é | 100 | y |\nA4: A title much longer than any of the columns\n")
    assert sheaf("run", file).stdout.splitlines() == [
        "   A       B  C",
        "1  名前    n  x",
        "2  é     100  y",
        "4  A title much longer than any of the columns",
    ]


def test_one_cell_at_the_last_address_prints_one_row(sheaf):
    assert sheaf("run", write("ZZZ10000000: 7\n")).stdout.split() == ["ZZZ", "10000000", "7"]


def test_csv_and_markdown_keep_text_as_text(sheaf):
    formula = '{"=1+1", "a|*b*"; 1/4, "x,y"}'
    assert sheaf("eval", formula, "--format", "csv").stdout == '\'=1+1,a|*b*\n0.25,"x,y"\n'
    assert sheaf("eval", formula, "--format", "markdown").stdout.splitlines() == [
        r"| =1+1 | a\|\*b\* |",
        "| ---: | --- |",
        "| 0.25 | x,y |",
    ]


def test_an_error_shows_its_message_and_where_it_began(sheaf):
    file = write("[In]\nA1 = 1/0\n[Out]\nB1:B3 = In!$A$1 + 1\n")
    assert re.search(r"B1 and 2 more: #DIV/0! .+ \(from In!A1\)", sheaf("run", file).stdout)
    assert re.fullmatch(r"#DIV/0! .+ \(from In!A1\)\n", sheaf("eval", "Out!B2", "--file", file).stdout)


def test_an_unknown_name_gets_a_suggestion_or_a_use_line(sheaf):
    assert "AVERAGE" in sheaf("eval", "AVERGE(1)").stdout
    assert "use adam" in sheaf("run", write('A1 = SLICE("1,2", 1, 1)\n')).stdout
    assert sheaf("eval", 'LENGTH("1,2,3", ",")').stdout == "3\n"


@pytest.mark.parametrize(("formula", "shown"), [("-A1+1", "1"), ("--1", "1"), ("-2", "-2"), (" =1=1", "TRUE")])
def test_a_formula_is_never_taken_for_an_option(sheaf, formula, shown):
    assert sheaf("eval", formula).stdout == f"{shown}\n"
    assert sheaf("run", "--show", formula, write("")).stdout == f"{shown}\n"


def test_a_formula_that_does_not_parse_gets_a_caret(sheaf):
    result = sheaf("eval", '="日本" & SUM(1', status=2)
    assert result.stdout == ""
    assert result.stderr.splitlines()[1:] == ['  ="日本" & SUM(1', "               ^"]


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("B1=4.5%", 0.045),
        ("rate=[a,b]", "[a,b]"),
        ("'x=y'!B1='007", "007"),
        ('B1="1,200"', "1,200"),
        ("B1==A1*2", 6),
        ("A1:B1=true", True),
        ("B1=", None),
    ],
)
def test_set_takes_what_one_would_type(sheaf, setting, value):
    file = write("name rate = B1\n[x=y]\nA1: 3\nB1: 1\n")
    assert json.loads(sheaf("run", "--set", setting, file, "--show", "rate", "--format", "json").stdout) == [[value]]


def test_set_leaves_the_header_of_a_table(sheaf):
    file = write("name Sales = A1:A3 as table\nA1: cost\n")
    assert sheaf("run", file, "--set", "Sales=9", "--show", "A1:A3", "--format", "csv").stdout == "cost\n9\n9\n"


def test_set_calculates_nothing_with_the_old_input(sheaf):
    file = write(f"name slow = A1\nA1: true\nB1 = IF(slow, {ENDLESS}, 5)\n")
    assert sheaf("run", file, "--set", "slow=false", "--show", "B1").stdout == "5\n"


def test_clock_seed_and_locale(sheaf):
    assert sheaf("eval", "NOW()", "--now", "2026-03-01T12:00", "--format", "json").stdout == "[[46082.5]]\n"
    first, again, other = (sheaf("eval", "RAND()", "--seed", seed).stdout for seed in (1, 1, 2))
    assert first == again != other
    assert sheaf("eval", "SUM(1,5; 2)", "--locale", "de-DE").stdout == "3,5\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["evl", "1"], "did you mean `sheaf eval`"),
        (["eval"], "FORMULA"),
        (["eval", ""], "empty"),
        (["eval", "1", "+", "2"], '"+" is one word too many'),
        (["eval", "1", "--fromat", "csv"], "did you mean --format"),
        (["eval", "1", "--format", "xml"], "table|csv|tsv|json|markdown"),
        (["eval", "1", "--seed"], "needs a value"),
        (["eval", "1", "--seed", "x"], "whole number"),
        (["eval", "1", "--threads", "0"], "whole number"),
        (["eval", "1", "--timeout", "nan"], "takes a number"),
        (["eval", "1", "--now", "12"], "--now"),
        (["eval", "1", "--locale", "xx-YY"], "--locale"),
        (["eval", "1", "--set", "A1"], "CELL=input"),
        (["eval", "1", "--set", "nothing=1"], "nothing is not a cell"),
        (["eval", "1", "--set", "Other!A1=1"], "no sheet named Other"),
        (["eval", "1", "--set", "A1:ZZZ10000000=1"], "cells"),
        (["eval", os.fsdecode(b'"\xff"')], r"\xff"),
        (["run", "missing.sheet"], "missing.sheet"),
        (["run", "."], "folder"),
        (["run", os.devnull], "device"),
    ],
)
def test_bad_usage_names_its_cause(sheaf, arguments, cause):
    result = sheaf(*arguments, status=2)
    assert cause in result.stderr
    assert result.stdout == ""


def test_a_pipe_named_as_a_table_is_refused_without_waiting(sheaf):
    os.mkfifo("data.csv")
    assert "is a pipe" in sheaf("run", write('table A1 from "data.csv"\n'), status=2).stderr


def test_every_help_has_examples_that_work(sheaf):
    shutil.copytree(ROOT / "sheets", "sheets")
    commands = re.findall(r"^  ([a-z]+)  ", sheaf("--help").stdout, re.MULTILINE)
    assert {"repl", "run", "eval", "test"} <= set(commands)
    for command in [[], *([name] for name in commands)]:
        examples = sheaf(*command, "--help").stdout.partition("Example:")[2]
        assert " ".join(["sheaf", *command]) in examples
        result = run_in_shell(f"set -e{examples}")
        assert result.returncode == 0, examples + result.stdout
        assert not re.search(r"#[A-Z/0]+[!?]|#N/A", result.stdout) or command == ["help"], examples


def test_timeout(sheaf):
    assert "time ran out" in sheaf("eval", ENDLESS, "--timeout", "0.2", status=1).stderr
    assert sheaf("eval", "1", "--timeout", "1000").stdout == "1\n"


@not_sanitized
@pytest.mark.parametrize("limit", [resource.RLIMIT_AS, resource.RLIMIT_DATA])
def test_running_out_of_memory_is_a_message_and_the_repl_goes_on(sheaf, limit):
    greedy = "LET(f, LAMBDA(f, n, LET(a, TOROW(SEQUENCE(1e7, 1, n), 1), b, f(f, n + 1), INDEX(a, b))), f(f, 1))"
    lines = f"A1: 7\nB1 = {greedy}\nB1\nB1 = A1 + 1\nB1\n"
    result = sheaf(input=lines, status=2, preexec_fn=lambda: resource.setrlimit(limit, (1 << 29, 1 << 29)))
    assert (result.stdout, result.stderr) == ("8\n", "sheaf: out of memory\n")


def test_a_format_with_a_section_for_text_changes_how_a_sheet_shows_it(sheaf):
    Path("a.sheet").write_text('A1:A4: tea\nformat A2 0;0;0;"("@")"\nformat A3 0.00\n')
    assert sheaf("run", "a.sheet").stdout.split() == ["A", "1", "tea", "2", "(tea)", "3", "tea", "4", "tea"]
    assert sheaf("run", "a.sheet", "--format", "csv").stdout.split() == ["tea"] * 4


def test_the_adam_sample_ends_with_its_parameters_and_loss_curve(sheaf):
    lines = sheaf("run", ROOT / "sheets/adam.sheet").stdout.splitlines()
    screen = "\n".join(lines[-23:])
    assert all(text in screen for text in ("[Summary]", "0.5000", "1.2000", "2.0000", "3.0000", "93.63", "█▇", "▂▁"))
    assert max(map(len, lines)) <= 110


def test_show_takes_a_sheet_unless_a_formula_is_meant(sheaf):
    Path("a.sheet").write_text("name Sales = Q1\nQ1: 5\n[Q1]\n[Sales]\n[My data]\nA1 = {1, 2}\n")
    shown = sheaf("run", "a.sheet", "--show", "my data", "--show", "Q1", "--show", "Sales", "--format", "json")
    assert shown.stdout == "[[1, 2]]\n[[5]]\n[[5]]\n"


def test_a_table_of_an_open_range_ends_with_its_data(sheaf):
    Path("a.sheet").write_text("A1: 1\nB3: 2\n")
    assert sheaf("run", "a.sheet", "--show", "A:C").stdout == "1\n\n   2\n"
    assert len(json.loads(sheaf("run", "a.sheet", "--show", "A:C", "--format", "json").stdout)) == 1000
