"""sheaf info."""

import json

import openpyxl
from harness import write
from openpyxl.comments import Comment
from openpyxl.worksheet.datavalidation import DataValidation


def info(sheaf, path):
    return json.loads(sheaf("info", path, "--format", "json").stdout)


def cells(entries):
    return [entry["cell"].removeprefix("Sheet1!") for entry in entries]


def test_inputs_are_the_constants_that_formulas_read(sheaf):
    text = """
name rate = A1
name idle = A2
function SCALED(x) = x * A3
A1:A9: 1
B1 = SCALED(rate)
B2 = INDIRECT("A" & 4) + B1
B5:B7 = OFFSET(Z5, 0, -25) * 2
[Other]
A1 = SUM(Sheet1!A9:A, Sheet1!B6)
"""
    found = info(sheaf, write(text))
    assert cells(found["inputs"]) == ["A1", "A3", "A4", "A5", "A6", "A7", "A9"]
    assert cells(found["outputs"]) == ["B2", "B5", "B7", "Other!A1"]
    assert found["outputs"][2] == {"cell": "Sheet1!B7", "label": None, "value": 2, "formula": "=OFFSET(Z7, 0, -25) * 2"}
    assert found["sheets"][0] == {"name": "Sheet1", "rows": 9, "columns": 2, "constants": 9, "formulas": 5}
    assert [name["name"] for name in found["names"]] == ["rate", "idle"]
    assert found["functions"] == [{"name": "SCALED", "parameters": ["x"], "help": ""}]


def test_a_formula_is_read_through_its_spill(sheaf):
    assert cells(info(sheaf, write("A1 = SEQUENCE(3)\nB1 = SEQUENCE(3)\nC1 = A3"))["outputs"]) == ["B1", "C1"]


def test_labels(sheaf):
    text = """
name lonely = F9
table A1
  | Rate  |    | 5% |
  |       |    |    |
  |       | Q1 | Q2 |
  | Sales | 1  | 2  |
  |       | 3  | 4  |
  |       |    |    |
  | Costs | 5  | 6  |
F9: 7
H9 = SUM(C1, B4:C7, F9)
"""
    labels = [entry["label"] for entry in info(sheaf, write(text))["inputs"]]
    assert labels == ["Rate", "Sales", "Q2", "Q1", "Q2", "Costs", "Costs", "lonely"]


def test_a_column_of_data_takes_one_line(sheaf):
    report = sheaf("info", write("A1: price\nA2:A5000: 3\nB2:B5000 = A2 * 2")).stdout
    assert report.endswith("Inputs\n  Sheet1!A2:A5000  price: 3, …\nOutputs\n  Sheet1!B2:B5000  6, …\n")


def test_the_notes_and_allowed_values_of_an_xlsx_file(sheaf):
    book = openpyxl.Workbook()
    sheet = book.active
    for row in (["Plan", "basic", "north"], ["Seats", 3, "south"], ["Region", "north"], ["Total", "=B1&B2&B3"]):
        sheet.append(row)
    sheet["B2"].comment = Comment("Ask sales\nabove ten", "")
    for cell, rule in [
        ("B1", DataValidation(type="list", formula1='"basic,pro"')),
        ("B2", DataValidation(type="whole", formula1="1", formula2="10")),
        ("B3", DataValidation(type="list", formula1="$C$1:$C$5")),
        ("D1:D9", DataValidation(type="date", operator="greaterThan", formula1="45292")),
    ]:
        rule.add(cell)
        sheet.add_data_validation(rule)
    book.save("a.xlsx")

    found = info(sheaf, "a.xlsx")
    assert [(entry["label"], entry.get("note"), entry["allowed"]) for entry in found["inputs"]] == [
        ("Plan", None, ["basic", "pro"]),
        ("Seats", "Ask sales\nabove ten", "a whole number between 1 and 10"),
        ("Region", None, ["north", "south"]),
    ]
    report = sheaf("info", "a.xlsx").stdout
    assert "Sheet!B2  Ask sales\\nabove ten\n" in report
    assert "Sheet!B1  one of: basic, pro\n" in report
    assert "Sheet!D1:D9  a date above 2024-01-01\n" in report
