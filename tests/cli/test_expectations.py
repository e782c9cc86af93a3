"""sheaf test, and its reports."""

import os
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest
from harness import write


@pytest.mark.parametrize(
    ("expectation", "detail"),
    [
        ("1 + 1 is 3", "expected: 3\n  actual:   2"),
        ('"a" is "A"', 'expected: "A"\n  actual:   "a"'),
        ('1 is "1"', 'expected: "1"'),
        ("A1 is 0", "actual:   blank"),
        ("1 is TRUE", "expected: TRUE"),
        ("1.00000000000001 is 1", "actual:   1.00000000000001"),
        ("1.2 is 1 within 0.1", "expected: 1 within 0.1"),
        ("{1, 2} is {1; 2}", "the size is 1 by 2, not 2 by 1"),
        ("{1, 2; 3, 4} is {1, 2; 5, 4}", "at row 2, column 1: expected 5, actual 3"),
        ("1/0 is #N/A", "actual:   #DIV/0!"),
        ("NOPE() is NOPE()", "does not spell"),
        ("{1, 2} < 2", "FALSE, at row 1, column 2"),
        ("1", "actual:   1"),
    ],
)
def test_a_failed_expectation_shows_place_expected_and_actual(sheaf, expectation, detail):
    output = sheaf("test", write(f"expect 0.1 + 0.2 is 0.3\nexpect {expectation}\n"), status=1).stdout
    assert output.startswith("a.sheet:2: ")
    assert detail in output
    assert output.endswith("\n1 passed, 1 failed\n")


def test_folders_are_searched_and_a_broken_file_stops_no_other(sheaf):
    Path("deep/er").mkdir(parents=True)
    write("expect {1/0, 2} is {#DIV/0!, 2.1} within 0.2\nexpect SEQUENCE(3) > 0\n", "deep/er/b.SHEET")
    write("not a sheet", "deep/.hidden.sheet")
    assert sheaf("test", "deep").stdout == "2 passed, 0 failed\n"
    write("A1 = (\n", "deep/a.sheet")
    result = sheaf("test", "deep", status=2)
    assert "deep/a.sheet:1:" in result.stderr
    assert result.stdout == "2 passed, 1 failed\n"


def test_finding_nothing_to_test_is_a_failure(sheaf):
    assert "nothing to test" in sheaf("test", write("A1: 1\n"), status=1).stderr


def test_junit_report(sheaf):
    sheaf("test", write('expect 1 < 2\nexpect "<&>\a" is ""\n'), "--junit", "report.xml", status=1)
    suite = ElementTree.parse("report.xml").getroot()[0]
    assert (suite.get("name"), suite.get("tests"), suite.get("failures")) == ("a.sheet", "2", "1")
    assert [case.get("name").split(": ")[0] for case in suite] == ["a.sheet:1", "a.sheet:2"]
    # Jenkins' schema requires `errors`, and allows none of `file` and `line` on a case or `skipped` on the root.
    assert set(ElementTree.parse("report.xml").getroot().attrib) == {"tests", "failures", "errors"}
    assert (suite.get("errors"), suite.get("skipped")) == ("0", "0")
    assert all(set(case.attrib) == {"classname", "name"} for case in suite)
    assert r'"<&>\u0007"' in suite[1].get("name")
    assert '"<&>"&UNICHAR(7)' in suite[1].find("failure").get("message")


def test_a_junit_report_is_xml_whatever_the_texts_and_file_names(sheaf):
    write('expect "\uffff\ufffe" is ""\n', os.fsdecode(b"caf\xe9.sheet"))
    sheaf("test", ".", "--junit", "report.xml", status=1)
    suite = ElementTree.parse("report.xml").getroot()[0]
    assert suite.get("name") == r"./caf\xe9.sheet"
    assert r"\uffff\ufffe" in suite[0].get("name")


def test_a_junit_report_replaces_no_workbook(sheaf):
    assert "a.sheet" in sheaf("test", "--junit", write("A1: 1\n"), write("expect TRUE\n", "b.sheet"), status=2).stderr
    assert Path("a.sheet").read_text() == "A1: 1\n"
