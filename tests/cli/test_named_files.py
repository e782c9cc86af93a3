"""The files that a workbook names: which of them it may read, and what may stand over their cells."""

import json
from pathlib import Path

import pytest
from harness import write

STATEMENTS = ['table A1 from "{}.csv"', 'include "{}.csv"', 'use "{}.sheet"', 'include "{}.sheet"']


def plant(*stems):
    for stem in stems:
        Path(stem).parent.mkdir(parents=True, exist_ok=True)
        write("hunter2\n", f"{stem}.csv")
        write('function WORD() = "hunter2"\n', f"{stem}.sheet")


def shown(sheaf, path, formula, *options):
    return json.loads(sheaf("run", path, "--show", formula, "--format", "json", *options).stdout)


@pytest.mark.parametrize("statement", STATEMENTS)
@pytest.mark.parametrize(
    "stem",
    ["../private/env", "{here}/private/env", "../book2/env", "link/env", ".hidden/env", "sub/.env", "../absent/env"],
)
def test_a_file_outside_the_folder_or_hidden_is_refused(sheaf, statement, stem):
    plant("private/env", "book2/env", "book/.hidden/env", "book/sub/.env")
    Path("book/link").symlink_to("../private")
    stem = stem.format(here=Path.cwd())
    refused = sheaf("run", write(statement.format(stem), "book/a.sheet"), status=2)
    assert "hunter2" not in refused.stdout + refused.stderr
    folder = (Path("book") / stem).resolve().parent
    assert f"--allow-read {folder}\n" in refused.stderr
    if folder.exists():
        sheaf("run", "book/a.sheet", "--allow-read", folder)
    sheaf("run", "book/a.sheet", "--allow-read", "book/other", status=2)


def test_a_link_to_a_file_and_a_file_named_by_another_obey_the_rule(sheaf):
    plant("private/env", "book/own")
    Path("book/data.csv").symlink_to("../private/env.csv")
    assert "--allow-read" in sheaf("run", write('include "data.csv"', "book/a.sheet"), status=2).stderr
    write('table A1 from "../private/env.csv"', "book/inner.sheet")
    assert "--allow-read" in sheaf("run", write('include "inner.sheet"', "book/a.sheet"), status=2).stderr


def test_the_git_work_tree_is_open_but_for_its_hidden_names(sheaf):
    plant("tree/data/x", "tree/.git/x", "tree/.github/models/x", "outside")
    Path("tree/models").mkdir()
    assert shown(sheaf, write('include "../data/x.csv"', "tree/models/a.sheet"), "A1") == [["hunter2"]]
    assert shown(sheaf, write('include "x.csv"', "tree/.github/models/a.sheet"), "A1") == [["hunter2"]]
    for path in ("../.git/x.csv", "../../outside.csv"):
        sheaf("run", write(f'include "{path}"', "tree/models/a.sheet"), status=2)


def test_a_folder_reached_through_a_link_is_its_workbooks_own(sheaf):
    plant("real/x")
    Path("link").symlink_to("real")
    assert shown(sheaf, write('include "x.csv"', "link/a.sheet"), "A1") == [["hunter2"]]


@pytest.mark.parametrize("table", ['table A1 from "x.csv"', 'include "x.csv"'])
def test_a_formula_does_not_swallow_a_record_when_its_table_grows(sheaf, table):
    write(f"{table}\nA4 = SUM(A1:A3)\nB1 = 7\n")
    write("1,\n2,\n3,\n", "x.csv")
    assert shown(sheaf, "a.sheet", "{A4, B1}") == [[6, 7]]
    write("1,\n2,\n3,\n4,\n", "x.csv")
    [[error, beside]] = shown(sheaf, "a.sheet", "{A4, B1}")
    assert (error["error"], beside) == ("#REF!", 7)
    assert all(part in error["message"] for part in ("a.sheet:2", "x.csv", "`override`"))

    write(f"{table}\noverride A4 = SUM(\n  A1:A3)\nA2: 20\n")
    assert shown(sheaf, "a.sheet", "A4") == [[24]]
    sheaf("fmt", "a.sheet")
    assert "override A4 = SUM(A1:A3)\n" in Path("a.sheet").read_text()


def test_a_fill_over_an_included_table_is_blocked_only_at_its_fields(sheaf):
    write("1,\n2,5\n", "x.csv")
    assert shown(sheaf, write('include "x.csv"\nB1:B2 = A1 * 10'), 'ARRAYFORMULA(IFERROR(B1:B2, "x"))') == [[10], ["x"]]
    assert shown(sheaf, write('include "x.csv"\noverride B1:B2 = A1 * 10'), "B1:B2") == [[10], [20]]


@pytest.mark.parametrize("table", ["table A1\n  | 5 |  |  |\n  | 6 |", 'table A1 from "x.csv"', 'include "x.csv"'])
def test_an_empty_field_leaves_an_included_cell_alone(sheaf, table):
    sheaf("convert", write("A1:A2: 1\nB1:B2 = A1 * 2\nC1: note\nC2: 3\n", "base.sheet"), "base.xlsx")
    write("5,,\n6\n", "x.csv")
    write(f'include "base.xlsx"\n{table}\nC2:\n')
    assert shown(sheaf, "a.sheet", "A1:C2") == [[5, 10, "note"], [6, 12, None]]
