"""What check gives besides a finding's words: recovery, codes, ranges, JSON, and comments that silence."""

import json
import re
from pathlib import Path

import pytest
from harness import ROOT, write


def findings(sheaf, text: str, status: int = 1) -> list[dict]:
    return json.loads(sheaf("check", write(text), "--format", "json", status=status).stdout)


def brief(found: list[dict]) -> list[tuple[int, str]]:
    return [(finding["range"]["start"]["line"], finding["code"]) for finding in found]


def test_a_finding_has_a_file_a_range_a_severity_a_code_and_a_message(sheaf):
    assert findings(sheaf, 'A1 = "😀" & SUMM(1)\n') == [
        {
            "file": "a.sheet",
            "range": {"start": {"line": 1, "column": 13}, "end": {"line": 1, "column": 17}},
            "severity": "error",
            "code": "unknown-name",
            "message": "unknown function SUMM; did you mean SUM?",
        }
    ]
    assert findings(sheaf, "A1: 1\n", status=0) == []


def test_json_is_one_list_for_all_files_whatever_is_wrong_with_them(sheaf):
    sheaf("convert", write("B2 = ROUND()"), "b.xlsx")
    output = sheaf("check", write("sheaf 7\n"), "b.xlsx", "--format", "json", status=2).stdout
    assert [(one["file"], one["code"], one["range"] is None) for one in json.loads(output)] == [
        ("a.sheet", "does-not-load", False),
        ("b.xlsx", "argument-count", True),
    ]


@pytest.mark.parametrize(
    "broken",
    [
        "A1 = SUM(1,",
        "A1 = 1 +",
        'A1 = "open',
        "A1:12",
        "[Data",
        "expect (1",
        "set rows many",
        'use "missing.sheet"',
        "table A1:B2\n| a |\n| b |",
        "funtion G(x) = LET(\n  y, x,\n  y\n)",
        "/* don't\nlook (here) */",
        "// it's a comment",
        "A1 = SUM(1, /* don't */ 2)",
        "A1 = 1 /* don't */",
        'A1 = SUM(1, 2 // 5" (or so)',
        "A1 = SUM(1, 2 # the total)",
    ],
)
def test_a_broken_statement_is_one_finding_and_hides_no_other(sheaf, broken):
    text = f"C1 = BEFORE(F(1))\n{broken}\nC2 = AFTER(rate)\nfunction F(x) = x\nname rate = C9\n"
    last = 3 + broken.count("\n")
    found = findings(sheaf, text, status=2)
    assert brief(found) == [(1, "unknown-name"), (2, "does-not-load"), (last, "unknown-name")]
    if re.search(r"//|/\*|# ", broken):
        assert "a comment needs a line of its own" in found[1]["message"]


@pytest.mark.parametrize("definition", ["function F(x) = (x +", "function F(x) = x +", "function F(x", "name F = (A1"])
def test_a_broken_definition_still_defines_its_name(sheaf, definition):
    assert brief(findings(sheaf, f"{definition}\nA1 = F(1)\n", status=2)) == [(1, "does-not-load")]


def test_both_of_two_overlapping_fills_are_checked(sheaf):
    codes = [code for _, code in brief(findings(sheaf, "A1:A5 = ONE()\nA3:A9 = TWO()\n", status=2))]
    assert codes == ["does-not-load", "unknown-name"] * 2


def test_a_fault_in_a_used_file_leaves_its_other_functions(sheaf):
    write("function BAD(x) = (\nfunction GOOD(x) = x\n", "b.sheet")
    found = findings(sheaf, 'use "b.sheet"\nA1 = GOOD(1) + BAD(1) + NONE()\n', status=2)
    assert [(one["file"], one["code"]) for one in found] == [("b.sheet", "does-not-load"), ("a.sheet", "unknown-name")]


def test_like_formulas_in_neighbouring_cells_each_have_their_finding(sheaf):
    assert brief(findings(sheaf, "A1 = NONE()\nA2 = NONE()\n")) == [(1, "unknown-name"), (2, "unknown-name")]


def test_a_range_in_a_table_counts_escaped_bars(sheaf):
    row = "  | =LEN(T[a\\|b]) + NONE() |"
    (finding,) = findings(sheaf, f"name T = C1:C2 as table\ntable A1\n{row}\n")
    assert row[finding["range"]["start"]["column"] - 1 : finding["range"]["end"]["column"] - 1] == "NONE"


def test_pasted_rows_are_checked_and_formatted(sheaf):
    rows = ['1\t"=LEN(""a"") +', 'NONE(""b"")"\t=OTHER()']
    found = findings(sheaf, "table A1\n" + "\n".join(rows) + "\n")
    assert [tuple(one["range"]["start"].values()) for one in found] == [(3, 1), (3, 15)]
    sheaf("fmt", "a.sheet")
    assert Path("a.sheet").read_text() == 'table A1\n  | 1 | =LEN("a") + NONE("b") | =OTHER() |\n'


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ("A1: 01/02/2024\nA2: 13/02/2024", "read-as-text", "no date in en-US"),
        ("A1: 01/02/24\nA2: 13/02/24 9:30", "read-as-text", "no date in en-US"),
        ("table A1\n  | 2024-02-30 |", "read-as-text", "no date"),
        ("set locale de-DE\nA1: 2/13/2024", "read-as-text", "no date in de-DE"),
        ("A1: 12.5\nA2: 1.234,50", "read-as-text", "no number in en-US"),
        ("B1: +A1", "read-as-text", "only `=` starts a formula"),
        ("B1: -SUM(A1:A3)*2", "read-as-text", "only `=` starts a formula"),
        ("A1: 5 /* five */", "comment-in-input", "part of the input"),
        ("A1 = LET(date, TODAY(), DATE(1, 2, 3))", "hidden-function", "the variable date"),
        ("A1 = let(date, today(), date(1, 2, 3))", "hidden-function", "the variable date"),
        ("function F(year) = YEAR(A1) + year", "hidden-function", "the variable year"),
        ("A1 = LAMBDA(len, len(B1) + len)(1)", "hidden-function", "the variable len"),
        ("A1 = LET(x, 1, x(2))", "not-a-lambda", "the variable x"),
        ("A1 = LET(a, 1, if(a, 2, 3), )", "argument-count", "no separator may follow"),
        ("A1 = LET(a, 1, a, )", "argument-count", "no separator may follow"),
        ("A1 = LAMBDA(a, a + 1, )", "argument-count", "no separator may follow"),
        ("A1 = LET(a, 1, 2, b, 3, a + b)", "argument-count", "in pairs"),
        ("A1 = LET(a, 1, b2, a, b2)", "invalid-name", "cell's address"),
    ],
)
def test_one_true_finding(sheaf, text, code, words):
    (finding,) = findings(sheaf, text)
    assert finding["code"] == code
    assert words in finding["message"]


@pytest.mark.parametrize(
    "text",
    [
        "A1 = LET(s, SORT(5), s + 1)",
        "A1 = UNIQUE(B1) + TRANSPOSE(B1 + 1) + FLATTEN(SUM(B:B)) + TOCOL(SORT({2})) + VSTACK(ABS(B1))",
        "A1 = MAKEARRAY(1, 1, LAMBDA(r, c, r + c)) + MUNIT(1) + MAP(B1, LAMBDA(x, x)) + FILTER(B1, B1 > 0)",
        "A1 = LET(sum, LAMBDA(sum, n, IF(n = 0, 0, n + sum(sum, n - 1))), sum(sum, 3))",
        "function APPLY(filter, x) = filter(x)",
        'A1: 1.2.10\nA2: "13/02/2024"\nA3: +44 20 7946 0000\nA4: - item\nA5: -\nA6: 555-12-3456\nA7: 10.0.0.1',
    ],
)
def test_no_finding(sheaf, text):
    assert findings(sheaf, text, status=0) == []


def test_a_correction_is_listed_but_is_no_fault(sheaf):
    write("1\n2\n", "x.csv")
    (finding,) = findings(sheaf, 'table A1 from "x.csv"\nA2: 5\n', status=0)
    assert (finding["severity"], finding["code"]) == ("note", "correction")
    assert brief(findings(sheaf, 'table A1 from "x.csv"\nA2 = A1\n')) == [(2, "blocked-formula")]
    assert findings(sheaf, 'table A1 from "x.csv"\noverride A2 = A1\n', status=0) == []


def test_a_comment_silences_its_codes_in_the_statement_or_the_line_below(sheaf):
    text = """\
# sheaf-ignore unknown-name, unused-name: a script defines it
A1 = LET(x, 1,
  SCRIPT())
A2 = LET(
  # sheaf-ignore unused-name
  a, 1,
  b, 2,
  3)
# sheaf-ignore cut-array
A3 = SCRIPT()
table B1
  # sheaf-ignore list-as-number
  | 120,250 |
  | 120,250 |
# sheaf-ignore no-such-code does-not-load
A4 = 1
"""
    expected = [(7, "unused-name"), (10, "unknown-name"), (14, "list-as-number")] + [(15, "unknown-code")] * 2
    assert brief(findings(sheaf, text)) == expected


def test_a_silencing_comment_is_no_part_of_the_help(sheaf):
    path = write("# Doubles.\n# sheaf-ignore unused-parameter\nfunction F(x, y) = 2 * x\n")
    assert sheaf("check", path).stdout == ""
    assert "Description:  Doubles.\n" in sheaf("functions", path).stdout


def test_the_manual_describes_every_code():
    manual = "".join((ROOT / "docs" / page).read_text() for page in ["workbench.md"])
    codes = re.findall(r'Rule \w+\{"([a-z-]+)"', (ROOT / "engine/tools/source/finding.h").read_text())
    assert len(codes) > 10
    assert [code for code in codes if f"`{code}`" not in manual] == []
