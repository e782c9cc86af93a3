"""sheaf diff."""

import json
import random
import re
import shutil

import pytest
from harness import ROOT, write

NOTHING = {"inputs": [], "formulas": [], "definitions": [], "results": []}


@pytest.fixture
def diff(sheaf):
    def run(old, new, endings=(".sheet", ".sheet")):
        done = sheaf(
            "diff", write(old, "old" + endings[0]), write(new, "new" + endings[1]), "--format", "json", status=None
        )
        found = json.loads(done.stdout)
        assert done.returncode == (found != NOTHING)
        return {key: [tuple(change.values()) for change in changes] for key, changes in found.items() if changes}

    return run


def test_inputs_and_their_results(diff):
    assert diff("A1: 1\nA2: x\nB1 = SEQUENCE(A1)\nC1 = 7", "A1: 2\nA3: TRUE\nB1 = SEQUENCE(A1)\nC1 = 7") == {
        "inputs": [("Sheet1!A1", 1, 2), ("Sheet1!A2", "x", None), ("Sheet1!A3", None, True)],
        "results": [("Sheet1!B2", None, 2)],
    }


def test_a_text_is_not_the_number_that_it_spells_nor_one_of_another_case(diff):
    assert len(diff("A1: 1\nA2: a\nA3: 0.3", 'A1: "1"\nA2: A\nA3: 0.30000000000000004')["inputs"]) == 3


def test_a_fill_is_one_change(diff):
    assert diff("B2:D500 = A2 * 0", "B2:D500 = A2 * 0 * 2") == {
        "formulas": [("Sheet1!B2:D500", "=A2 * 0", "=A2 * 0 * 2")]
    }
    assert diff("B1:B9 = A1 + 0", "B1:B12 = A1 + 0\nB4: 0")["formulas"] == [
        ("Sheet1!B4", "=A4 + 0", None),
        ("Sheet1!B10:B12", None, "=A10 + 0"),
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("A1:A2 = sum(b1,1.50)", "A1 = SUM(\n  # Why.\n  B1, 1.5\n)\nA2 = SUM(Sheet1!B2, 1.5)"),
        ("set locale de-DE\nA1 = MAX(1.5, 2)", "set locale de-DE\nA1 = MAX(1,5; 2)"),
        ("name n = B1\nA1: 20%", "name N = Sheet1!$B$1\nA1: 0.2"),
        ("A1 = RAND() + NOW()", "A1 = RAND() + NOW()"),
        ("use adam\nA1: 1", "A1: 1\nexpect A1"),
    ],
)
def test_another_spelling_is_no_change(diff, old, new):
    assert diff(old, new) == {}


@pytest.mark.parametrize(
    ("old", "new"), [("B1", "$B$1"), ('"a" & ""', '"A" & ""'), ("1 - 0", "1 + 0"), ("B1", "Other!B1")]
)
def test_a_changed_formula_counts_whatever_its_result(diff, old, new):
    assert diff(f"A1 = {old}\n[Other]", f"A1 = {new}\n[Other]")["formulas"] == [("Sheet1!A1", f"={old}", f"={new}")]


def test_definitions(diff):
    old = "name a = A1\nname gone = A2\nfunction F(x) = x\n[One]\nA1: 1\n[Two]\nA1 = One!A1\n[Three]\nA1: 3"
    new = "set timezone Asia/Tokyo\nname a = A3\nfunction F(x) = -x\n[First]\nA1: 1\n[Two]\nA1 = First!A1"
    assert diff(old, new) == {
        "inputs": [("Three!A1", 3, None)],
        "definitions": [
            ("sheet", "First", "One", "First"),
            ("sheet", "Three", "Three", None),
            ("setting", "timezone", "UTC", "Asia/Tokyo"),
            ("name", "a", "A1", "A3"),
            ("name", "gone", "A2", None),
            ("function", "F", "F(x) = x", "F(x) = -x"),
        ],
    }


def test_csv_against_a_sheet(diff):
    assert diff("a,1\nb,2\n", "table A1\n  | a | 1 |\n  | b | 3 |", (".csv", ".sheet")) == {
        "inputs": [("Sheet1!B2", 2, 3)]
    }


@pytest.mark.parametrize("name", ["loan", "words", "life", "xor"])
def test_a_converted_sample_is_the_same(sheaf, name):
    shutil.copy(ROOT / f"sheets/{name}.sheet", "a.sheet")
    sheaf("convert", "a.sheet", "a.xlsx")
    assert sheaf("diff", "a.sheet", "a.xlsx").stdout == ""


@pytest.mark.parametrize("seed", range(10))
def test_the_changes_cover_exactly_the_cells_whose_formulas_differ(diff, seed):
    draw = random.Random(seed)
    old, new = ({(c, r): draw.choice(["1", "1", "1", "2", None]) for c in "ABC" for r in range(1, 10)} for _ in "ab")
    texts = ["".join(f"{c}{r} = {formula}\n" for (c, r), formula in cells.items() if formula) for cells in (old, new)]
    reported = []
    for cells, before, after in diff(*texts)["formulas"]:
        corners = re.findall(r"([ABC])(\d)", cells)
        (left, top), (right, bottom) = corners[0], corners[-1]
        reported += [((c, r), before, after) for c, r in old if left <= c <= right and int(top) <= r <= int(bottom)]
    spelt = {"1": "=1", "2": "=2", None: None}
    assert sorted(reported) == [(cell, spelt[old[cell]], spelt[new[cell]]) for cell in old if old[cell] != new[cell]]


def test_a_file_that_git_adds_is_compared_with_nothing(sheaf):
    assert "Sheet1!A1: (none) -> 5" in sheaf("diff", "/dev/null", write("A1: 5"), status=1).stdout


def test_a_file_that_cannot_be_read_is_no_difference(sheaf):
    assert "b.sheet" in sheaf("diff", write("A1: 5"), "b.sheet", status=2).stderr


def test_control_characters_are_spelt_out(sheaf):
    report = sheaf("diff", write("A1: 1"), write('["\\u001b"]\nA1 = "\u202e"', "b.sheet"), status=1).stdout
    assert "\x1b" not in report
    assert "\u202e" not in report
