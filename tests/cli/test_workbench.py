"""trace, why, profile, check, fmt, inline and functions. The docs hold their plain examples."""

import json
from pathlib import Path

import openpyxl
import pytest
from harness import ROOT, write

FIB = "function FIB(n) = IF(n < 2, n, FIB(n - 1) + FIB(n - 2))\n"


def value(sheaf, formula: str, path: str):
    return json.loads(sheaf("eval", formula, "--file", path, "--format", "json").stdout)


def test_trace_keeps_the_start_the_first_error_and_the_end_of_a_loop(sheaf):
    output = sheaf("trace", write(""), "MAP(SEQUENCE(100000), LAMBDA(k, 6 / (k - 7)))", "--depth", 1).stdout
    assert output.splitlines()[2:-1] == [
        "  LAMBDA call 1 → -1",
        "  LAMBDA call 2 → -1.2",
        "  LAMBDA call 3 → -1.5",
        "  … 3 more calls",
        "  LAMBDA call 7 → #DIV/0!",
        "  … 99,992 more calls",
    ]
    assert "LAMBDA call 100000 → " in output


def test_trace_of_a_large_recursion_stays_short_and_says_so(sheaf):
    lines = sheaf("trace", write(FIB), "FIB(20)").stdout.splitlines()
    assert lines[0] == "FIB(20) → 6765"
    assert len(lines) <= 201
    assert "left out" in lines[-1]


def test_trace_shows_one_function_and_a_filled_cell(sheaf):
    path = write("function HALF(x) = x / 2\nfunction OTHER() = 1\nA1: 4\nA2: 6\nB1:B2 = 1 + HALF(A1)\n")
    assert sheaf("trace", path, "B2").stdout.startswith("Sheet1!B2 = 1 + HALF(A2) → 4\n")
    assert sheaf("trace", path, "B2", "--function", "half").stdout == "HALF call 1 → 3\n  x = 6\n  x / 2 → 3\n"
    assert sheaf("trace", path, "B2", "--function", "OTHER").stdout == "OTHER is never called\n"
    assert "NONE" in sheaf("trace", path, "B2", "--function", "NONE", status=2).stderr


def test_trace_spells_arrays_for_the_locale(sheaf):
    assert "→ {0,5\\ 1,5}" in sheaf("trace", write("set locale de-DE"), "SEQUENCE(1; 2; 0,5)").stdout


def test_why_passes_over_an_error_that_was_caught(sheaf):
    path = write(
        "A1 = LET(\n  caught, IFERROR(1 / 0, 0),\n  bad, 2 / caught,\n  bad + 1\n)\nA2:A3 = A1\nB1 = SUM(A3:A9)\n"
    )
    output = sheaf("why", path, "B1").stdout
    assert [line[:9] for line in output.splitlines()[1:5]] == ["Sheet1!B1", "Sheet1!A3", "Sheet1!A2", "Sheet1!A1"]
    assert "a.sheet:3:8: 2 / caught gives #DIV/0!" in output
    assert "caught → 0" in output


@pytest.mark.parametrize(
    ("text", "cell", "expected"),
    [
        ("A1 = MAP({1; 2; 3}, LAMBDA(k, 1 / (k - 2) / (k - 3)))", "A3", "calls LAMBDA(k = 3)"),
        ("function F(n) = IF(n = 0, NA(), F(n - 1))\nA1 = F(5000)", "A1", "… 4,993 more calls"),
        ("A1 = 1 / 0\nA2:A900 = A1", "A900", "a.sheet:1:6: 1 / 0 gives #DIV/0!"),
        ("A1 = A2\nA2 = A1", "A1", "form a circle"),
        ("B2 = NA()\nZZ1000000: 1", "A:ZZ", "Sheet1!B2 is #N/A"),
        ("A1 = {1; 2}\nA2: 5", "A1", "overwrite A2"),
        ("A1: #N/A\nA2 = A1 + 1", "A2", "Sheet1!A1 is the input #N/A"),
        ("A1 = {1; 2}\nB1 = A2", "A2", "spilled from Sheet1!A1"),
        ("name rate = A1\nA1: 3\nfunction F() = rate", "F() + 1", "Sheet1!A1 → 3"),
    ],
)
def test_why(sheaf, text, cell, expected):
    assert expected in sheaf("why", write(text), cell).stdout


def test_profile_covers_what_a_cell_reads_and_no_more(sheaf):
    path = write(
        FIB + 'function OTHER() = 1\nA1:A3 = FIB(5)\nB1 = OTHER()\nC1 = {0; FIB(1)}\nD1 = A1 + INDIRECT("C2")\n'
    )
    rows = {line.split()[0]: line.split()[1] for line in sheaf("profile", path, "D1").stdout.splitlines() if line}
    assert rows["Sheet1!A1:A3"] == "3"
    assert rows["FIB"] == str(3 * 15 + 1)
    assert "OTHER" not in rows
    assert "OTHER" in sheaf("profile", path).stdout


@pytest.mark.parametrize(("calls", "fits"), [(9999, True), (10000, False)])
def test_profile_agrees_with_sheets_limits(sheaf, calls, fits):
    path = write("function DOWN(n) = IF(n = 1, 1, DOWN(n - 1))\n")
    formula = f"DOWN({calls})"
    assert ("will not run" not in sheaf("profile", path, formula).stdout) == fits
    assert ("#ERROR!" not in sheaf("eval", formula, "--file", path, "--sheets-limits").stdout) == fits


@pytest.mark.parametrize(
    ("text", "finding"),
    [
        ("A1 = 1 +\n  SUMM(1)", "2:3: unknown function SUMM; did you mean SUM?"),
        ("A1 = LET(f, LAMBDA(n, f(n)), f(1))", "1:23: unknown function f; its LET"),
        ("A1 = GRADIENT(1, 2, 3, 4)", "`use adam`"),
        ("A1 = Other!B1", "1:6: there is no sheet Other"),
        ('A1 = textbefore("a", "b")', "1:6: TEXTBEFORE is Excel's; in Sheets, write LEFT("),
        ("A1 = LEN(1, 2)", "1:6: LEN takes 1 argument, but got 2"),
        ("function F(x) = x\nA1 = F()", "2:6: F takes 1 argument, but got 0"),
        ("A1 = LET(f, LAMBDA(x, x), f(1, 2))", "1:27: f takes 1 argument, but got 2"),
        ("A1 = REDUCE(0, B:B, LAMBDA(x, x))", "1:21: REDUCE passes 2 arguments, but this function takes 1"),
        ("function F(x) = LET(_, IF(x < 0, NA()), x)", "1:21: _ is never used"),
        ("function F(x, y) = x", "1:15: y is never used"),
        ("function SUM(x) = x", "1:10: Sheets would refuse the name SUM: it is a built-in"),
        ("function TAX2(x) = x", "1:10: Sheets would refuse the name TAX2"),
        ("name R1C1 = A1", "1:6: Sheets would refuse the name R1C1"),
        ("A1 = LET(x1, 1, x1)", '1:10: "x1" cannot be a name'),
        ("A1 = SUM(B1:B9 * 2)", "1:10: B1:B9 is a range"),
        ('A1 = LET(parts, SPLIT("a b", " "), LEN(parts))', "1:40: parts is an array"),
        ("function F(x) = x * 2\nA1 = F({1, 2})", "1:17: x is an array"),
        ("function F(n) = SUM(SEQUENCE(n) ^ 2)", "1:21: SEQUENCE(n) is an array"),
        ("A1 = SUM(IFERROR(FILTER(B:B, B:B > 0)) * 2)", "1:10: IFERROR(FILTER(B:B, B:B > 0)) is an array"),
        ("function F(t) = SUM(INDEX(t, , 2) * 2)\nA20 = SUM(F(B1:C9))", "is a range"),
        ("A1 = SUM(OFFSET(B1, 0, 0, C1) * 2)", "1:10: OFFSET(B1, 0, 0, C1) is a range"),
        ('A1 = SUM(LEN(QUERY(B:C, "select B, sum(C) GROUP BY B")))', "is an array"),
        ("A1 = SUM(CHOOSECOLS(B1:C9, 2) * 2)", "1:10: CHOOSECOLS(B1:C9, 2) is an array"),
        ("A1 = SUM(MMULT(B1:C9, {1; 2}) ^ 2)", "1:10: MMULT(B1:C9, {1; 2}) is an array"),
        ("A1 = -REDUCE(0, B:B, LAMBDA(a, b, VSTACK(a, b)))", "1:7: REDUCE("),
        ('A1: 1,200\nB1 = A1\nC1 = SPLIT(TRIM(B1 & ""), ",")', "1:5: 1,200 is read as one number"),
        ("use adam\nA1: 1,200\nB1 = LOSS(C1:C9, D1:D9, A1)", "2:5: 1,200 is read as one number"),
        ("A1: 20% # VAT", "1:9: this is part of the input"),
        ("table A1\n  | é | 5 // five |", "2:11: this is part of the input"),
        ("A1: 120,250", "1:5: 120,250 is read as one number"),
        ('function F(v) = SPLIT(v, ",")\n[Data]\nA1: 1,200\nB1 = F(A1)', "3:5: 1,200 is read as one number"),
    ],
)
def test_check_finds(sheaf, text, finding):
    output = sheaf("check", write(text), status=1).stdout
    assert finding in output
    assert output.count("a.sheet:") == 1


@pytest.mark.parametrize(
    "text",
    [
        "A1 = LET(sum, 1, SUM(sum, 2))",
        "A1 = MAKEARRAY(2, 2, LAMBDA(r, c, r))",
        "function F(x) = x * 2\nA1 = ARRAYFORMULA(F({1, 2}))",
        "function F(n) = SEQUENCE(n) * 2\nA1 = ARRAYFORMULA(F(2))",
        "A1 = LET(f, LAMBDA(x, x * {1, 2}), ARRAYFORMULA(f(1)))",
        "A1 = SUMPRODUCT(B1:B9 * 2) + ROWS(FILTER(B1:B9, B1:B9 > 0))",
        "name price = B1:B9\nA1 = price * 2\nC1:C9 = B:B * 2",
        "function F(total, _item) = total\nfunction G(total, item) = total\nA1 = REDUCE(0, B:B, G)",
        'A1: 1,200\nA2: 250,000\nA3: "120,250"\nA4: Invoice #12\nA5: https://example.org/#top\nA6: #N/A',
        'A1 = IFERROR(FILTER(B:B, B:B > 0), "none")\nC1 = IF(ISNA(FILTER(B:B, B:B > 0)), 0, 1)',
        "A1 = INDEX(B1:B9, 2) + INDEX(B1:F1, 2) + INDEX(B1:F1, 0, 2) + INDEX(B1:F9, 2, 2) + OFFSET(B1, 1, 1)",
        'A1 = QUERY(B:C, "select C limit 1") + MMULT(B1:C1, D1:D2) + CHOOSEROWS(B1:B9, -1) + SORTN(B1:B9)',
        'A1: 1,200\nB1 = SPLIT("tea|" & A1, "|")\nB2 = SPLIT(IF(A1 > 0, "a,b", "c,d"), ",")',
        "expect {1, 2} > 0\nexpect NONE() is #NAME?",
    ],
)
def test_check_is_silent(sheaf, text):
    assert sheaf("check", write(text)).stdout == ""


def test_the_samples_are_clean_and_formatted(sheaf):
    assert sheaf("check", ROOT / "sheets").stdout == ""
    assert sheaf("fmt", "--check", ROOT / "sheets").stdout == ""


def test_check_names_the_cell_in_a_workbook_without_lines(sheaf):
    sheaf("convert", write("B2 = ROUND()"), "a.xlsx")
    assert sheaf("check", "a.xlsx", status=1).stdout.startswith("a.xlsx: Sheet1!B2: ROUND takes")


def test_fmt_changes_nothing_but_layout(sheaf):
    before = '\ufeff# Top  \r\nA1 =let(x,"a, \r\nb",\r\n# why\r\nx&1)\r\nA2: 1+1\r\ntable B1\r\n|日本|a\\|b\r\n|x||\r\n'
    after = (
        '\ufeff# Top\r\nA1 = let(\r\n  x, "a, \r\nb",\r\n  # why\r\n  x & 1\r\n)\r\nA2: 1+1\r\n'
        "table B1\r\n  | 日本 | a\\|b |\r\n  | x    |      |\r\n"
    )
    path = Path("a.sheet")
    path.write_bytes(before.encode())
    assert "a.sheet" in sheaf("fmt", "--check", path, status=1).stdout
    assert path.read_bytes() == before.encode()
    sheaf("fmt", path)
    assert path.read_bytes() == after.encode()
    sheaf("fmt", "--check", path)


@pytest.mark.parametrize(
    "statements",
    [
        "table A1\n  | a])b |\n  | 5 |\nname T = A1:A2 as table\nB1 = SUM(T[a'])b], 1000, 2000)\n",
        'A1: "a\\n)b"\nA2: 5\nname T = A1:A2 as table\nB1 = SUM(T[a\n)b], 1000, 2000)\n',
        "B1 = SUM('a\n)b'!A1, 1000, 2000)\n" + '["a\\n)b"]\nA1: 5\n',
        "B1 = SUM(5,\n\u00a0# why)\n1000, 2000)\n",
    ],
    ids=["escaped heading", "heading of two lines", "sheet of two lines", "comment after a no-break space"],
)
def test_a_bracket_in_a_name_or_a_comment_does_not_end_a_formula(sheaf, statements):
    path = write(statements + "expect Sheet1!B1 is 3005\n")
    assert sheaf("test", path).stdout == "1 passed, 0 failed\n"
    sheaf("fmt", path, "--width", 20)
    assert sheaf("test", path).stdout == "1 passed, 0 failed\n"


def test_fmt_keeps_one_of_several_byte_order_marks(sheaf):
    sheaf("fmt", write("\ufeff\ufeff\ufeffA1=1\n"))
    assert Path("a.sheet").read_bytes() == "\ufeffA1 = 1\n".encode()


def test_fmt_keeps_carriage_returns_as_line_ends(sheaf):
    Path("a.sheet").write_bytes(b"A1=1\rA2=2\r")
    sheaf("fmt", "a.sheet")
    assert Path("a.sheet").read_bytes() == b"A1 = 1\rA2 = 2\r"


def test_fmt_follows_the_locale_of_an_included_file(sheaf):
    write("set locale de-DE\n", "german.sheet")
    sheaf("fmt", write('include "german.sheet"\nA1 = SUM(1,5;{1\\2})+ABS(1,5)\nA2 = ABS(1,5)\n'))
    assert Path("a.sheet").read_text().endswith("A1 = SUM(1,5; {1\\ 2}) + ABS(1,5)\nA2 = ABS(1,5)\n")


def test_fmt_leaves_a_file_that_does_not_parse(sheaf):
    text = "A1 =1+1\nA2 = (1\n"
    assert "a.sheet:2:6" in sheaf("fmt", write(text), status=2).stderr
    assert Path("a.sheet").read_text() == text


def test_an_inlined_adam_run_needs_no_library(sheaf):
    data = 'A1: "1,2"\nA2: "2,1"\nA3: "3,4"\nB1: 13\nB2: 13\nB3: 41\n'
    formula = 'ADAM_TRAIN(A1:A3, B1:B3, "0.5,0.5,1,0", 40, 0.1, 0.99, 25, 30, 0.9, 0.999)'
    library = write("use adam\n" + data)
    inlined = sheaf("inline", library, formula).stdout
    expected = value(sheaf, formula, library)
    assert len([float(item) for item in expected[0][0].split(",")]) == 4
    assert value(sheaf, inlined, write(data, "plain.sheet")) == expected


def test_inline_writes_for_the_locale(sheaf):
    write("function F(x) = SUM({x, 0.5})\n", "helpers.sheet")
    path = write('set locale de-DE\nuse "helpers.sheet"\n')
    assert sheaf("inline", path, "F(1,5)").stdout == "=LET(f_fn; LAMBDA(x; SUM({x\\ 0,5})); f_fn(1,5))\n"


def test_inline_says_when_sheets_would_refuse_the_length(sheaf):
    result = sheaf("inline", write(f'function F() = "{"x" * 50_000}"\n'), "F()")
    assert result.stdout.startswith("=LET(f_fn,LAMBDA(")
    assert "50,000" in result.stderr


def test_functions_pins_references_and_drops_comments(sheaf):
    path = write("[Q1]\nfunction F(x) = x *\n  # the rate\n  B2\nfunction G() = 1\n")
    assert sheaf("functions", path, "f").stdout.endswith("Formula:      =x * 'Q1'!$B$2\n")


def test_trace_shows_the_random_number_that_the_cell_drew(sheaf):
    lines = ["A1 = RANDBETWEEN(1, 1E9) + 0", "A1", ":trace A1", "A1"]
    numbers = [line.split()[-1] for line in sheaf("repl", input="\n".join(lines)).stdout.splitlines()]
    assert len(numbers) >= 4
    assert len(set(numbers)) == 1


def test_the_repl_has_the_tools(sheaf):
    lines = [FIB, "A1 = FIB(2)", ":trace A1 --depth 0", ":why A1", ":inline A1 + 1", ":profile", ":functions"]
    output = sheaf("repl", input="\n".join(lines)).stdout
    for expected in ["Sheet1!A1 = FIB(2) → 1", "Precedents: none", "=A1 + 1", "keeps within", "Name:         FIB"]:
        assert expected in output


def test_fmt_reads_formulas_in_the_files_own_locale(sheaf):
    Path("a.sheet").write_text("set locale de-DE\nA1 = SUM(1,5;2)\n")
    sheaf("fmt", "a.sheet", "--locale", "en-US")
    assert Path("a.sheet").read_text() == "set locale de-DE\nA1 = SUM(1,5; 2)\n"


def test_inline_refuses_a_circle_of_functions_whose_result_would_be_huge(sheaf):
    Path("a.sheet").write_text("".join(f"function F_{i}(x) = F_{(i + 1) % 2000}(x)\n" for i in range(2000)))
    assert "recur" in sheaf("inline", "a.sheet", "F_0(1)", status=2).stderr


def test_check_finds_the_one_split_amount_among_very_many(sheaf):
    lines = [f'A{i}: 1,200\nB{i} = A{i} & {i}\nC{i} = SUM(SPLIT(D{i}, ","), {i})\n' for i in range(1, 50_001)]
    Path("a.sheet").write_text("".join(lines) + 'E1 = SPLIT(B7, ",")\n')
    assert [line.split()[0] for line in sheaf("check", "a.sheet", status=1).stdout.splitlines()[::3]] == [
        "a.sheet:19:5:"
    ]


def test_check_stops_at_a_thousand_findings(sheaf):
    Path("a.sheet").write_text("function F(" + ", ".join(f"p_{i}" for i in range(100_000)) + ") = 1\n")
    assert sheaf("check", "a.sheet", status=1).stdout.count("is never used") == 1000


def test_inline_binds_names_as_the_evaluator_does(sheaf):
    library = "function F(x) = x + 1\nfunction PAIR(a, b) = a\ntable A1\n  | v |\n  | 4 |\nname T = A1:A2 as table\n"
    plain = write("table A1\n  | v |\n  | 4 |\nname T = A1:A2 as table\n", "plain.sheet")
    path = write(library)
    for formula, expected in [
        ("LET(f, nosuch, F(1))", 2),
        ("LET(f, LAMBDA(x, x * 10), F(1))", 10),
        ("LET(f, 5, F(f))", 6),
        ("LET(sum, PAIR(1), SUM(F(1), 1))", 3),
        ("LET(sum, T[v], SUM(sum, F(1)))", 6),
    ]:
        assert value(sheaf, formula, path) == [[expected]], formula
        assert value(sheaf, sheaf("inline", path, formula).stdout, plain) == [[expected]], formula


def test_inlining_a_subtotal_changes_no_total_above_it(sheaf):
    library = "function PART(r) = SUBTOTAL(9, r)\nfunction OUTER(r) = PART(r)\n"
    cells = "A1: 1\nA2: 2\nA3 = {}\nA4 = LET(subtotal, LAMBDA(x, x), SUBTOTAL(10))\nexpect SUBTOTAL(9, A1:A4) is 13\n"
    for formula in ["PART(A1:A2)", "OUTER(A1:A2)", "BYCOL(A1:A2, PART)"]:
        path = write(library + cells.format(formula))
        sheaf("test", path)
        sheaf("test", write(cells.format(sheaf("inline", path, "A3").stdout[1:]), "inlined.sheet"))


def test_a_lambda_named_like_a_function_of_sheets_is_written_to_xlsx_as_a_variable(sheaf):
    sheaf("convert", write("A1 = LET(join, LAMBDA(x, x + 1), join(1))\nA2 = JOIN(1, {2, 3})\n"), "a.xlsx")
    cells = openpyxl.load_workbook("a.xlsx").active
    assert "DUMMYFUNCTION" not in cells["A1"].value
    assert "DUMMYFUNCTION" in cells["A2"].value
    assert value(sheaf, "A1", "a.xlsx") == [[2]]


def test_trace_tells_a_variable_from_a_range_and_a_built_in(sheaf):
    path = write("name rate = A1\nA1: 3\n")
    lines = sheaf("trace", path, "LET(rate, 1, sum, LAMBDA(x, x), sum(rate)) + rate").stdout.splitlines()
    assert [line.strip() for line in lines[2:]] == ["rate = 1", "sum = a lambda", "sum(rate) → 1", "x = 1", "rate → 3"]


def test_calling_a_variable_that_is_no_lambda_names_it(sheaf):
    (error,) = value(sheaf, "LET(date, TODAY(), DATE(1, 2, 3))", write(""))[0]
    assert "the variable date is a number" in error["message"].lower()


def test_an_apostrophe_in_a_column_does_not_swallow_a_repl_commands_options(sheaf):
    lines = ["table A1", "  | it's |", "  | 4 |", "", "name T = A1:A2 as table", ":trace SUM(T[it's]) --depth 0"]
    assert sheaf("repl", input="\n".join(lines)).stdout == "SUM(T[it's]) → 4\n"
