"""What SPARKLINE draws. It has eight heights, so 0 to 7 map to them one to one."""

import json

from harness import write

TABLE = """\
table A1
  | visits |   | charttype | Column |
  | 3      |   | ymax      | 14     |
  |        |   | color     | red    |
  | 10     |   |           |        |
  | '6     |   |           |        |
"""

DRAWINGS = {
    "SEQUENCE(8, 1, 0)": "▁▂▃▄▅▆▇█",
    'SEQUENCE(1, 8, 100), {"rtl", TRUE}': "█▇▆▅▄▃▂▁",
    "{5, 5, 5}": "▄▄▄",
    '{-9, 3, 99}, {"ymin", 0; "ymax", 7}': "▁▄█",
    "{-1e308, 1e308}": "▁█",
    # Blanks and text are skipped unless an option says otherwise.
    "A:A": "▁█",
    'A2:A4, {"empty", "zero"}': "▃▁█",
    'A2:A, {"nan", "convert"}': "▁█▄",
    # Long data shares 40 characters.
    "ARRAYFORMULA(INT(SEQUENCE(8000, 1, 0) / 1000))": "▁▁▁▁▁▂▂▂▂▂▃▃▃▃▃▄▄▄▄▄▅▅▅▅▅▆▆▆▆▆▇▇▇▇▇█████",
    # Two columns are x and y.
    "{3, 7; 1, 0; 2, 2}": "▁▃█",
    '{0, 1; 0.1, 1; 9, 7}, {"ymin", 0}': "▂▅█",
    'SEQUENCE(20), {"xmin", 3; "xmax", 10}': "▁▂▃▄▅▆▇█",
    '{4, 6, 7}, {"charttype", "column"}': "▅▇█",
    "{4, 14}, C:D": "▃█",
    '{2, -8, 0, 1}, {"charttype", "winloss"}': "▀▄─▀",
    '{3, 1}, {"charttype", "bar"}': "█" * 15 + "▒" * 5,
    '30%, {"charttype", "bar"; "max", 1; "color1", "green"}': "██████",
}


def test_drawings(sheaf):
    shows = [word for arguments in DRAWINGS for word in ("--show", f"SPARKLINE({arguments})")]
    lines = sheaf("run", write(TABLE), *shows).stdout.splitlines()
    assert dict(zip(DRAWINGS, lines, strict=True)) == DRAWINGS


def test_a_table_draws_it_and_data_formats_hold_empty_text(sheaf):
    book = write("A1 = SPARKLINE({0, 7})\nB1 = {A1, 5}\nformat A1 @\n")
    assert sheaf("run", book).stdout.splitlines()[1].split() == ["1", "▁█", "▁█", "5"]
    assert json.loads(sheaf("run", book, "--format", "json").stdout)["Sheet1"] == {"A1": "", "B1": "", "C1": 5}
    assert sheaf("run", book, "--format", "csv").stdout.replace('"', "").strip() == ",,5"
    sheaf("convert", book, "a.xlsx")
    assert sheaf("test", "a.xlsx").stdout.endswith(" 0 failed\n")
