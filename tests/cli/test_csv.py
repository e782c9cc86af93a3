"""CSV as people save it."""

import csv
import io
import json
import random
from pathlib import Path

import pytest

FEBRUARY_1, FEBRUARY_13, JANUARY_2 = 45323, 45335, 45293  # of 2024


def read(sheaf, content, area, *options, name="a.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    result = sheaf("run", name, "--show", area, "--format", "json", *options)
    return json.loads(result.stdout), result.stderr


@pytest.mark.parametrize(
    "content",
    [
        "item,price\ncafé,1.5\ntea,1234.25\n",
        "item;price\r\ncafé;1,5\r\ntea;1.234,25",
        "item\tprice\rcafé\t1,5\rtea\t1\u00a0234,25\r",
        '"item","price"\n"café","1.5"\n"tea","1,234.25"\n\n\n',
        'item, price\ncafé, 1.5\ntea,"1234.25"\n  \n',
        "sep=;\nitem;price\ncafé;1.5\ntea;1'234.25\n",
        "item,price,,\ncafé,$1.50\ntea,1.23425E3,\n",
        "item,price\ncafé,1.5\ntea,1234.25\n".encode("utf-8-sig"),
        "\ufeffitem,price\ncafé,1.5\ntea,1234.25\n".encode("utf-8-sig"),
        "item\tprice\ncafé\t1.5\ntea\t1234.25\n".encode("utf-16"),
    ],
)
def test_ordinary_spellings_give_one_table(sheaf, content):
    assert read(sheaf, content, "A1:B3") == ([["item", "price"], ["café", 1.5], ["tea", 1234.25]], "")


def test_a_title_and_empty_rows_keep_their_places(sheaf):
    table, _ = read(sheaf, "Sales, 2024\n\na;b\n1,5;2\n\n3\n", "A1:B6")
    assert table == [["Sales, 2024", None], [None, None], ["a", "b"], [1.5, 2], [None, None], [3, None]]


def test_one_column(sheaf):
    assert read(sheaf, "note\nthis; that\nother\n", "A2:B2")[0] == [["this; that", None]]
    assert read(sheaf, "1,5\n2,25\n", "A1:B2")[0] == [[1, 5], [2, 25]]
    assert read(sheaf, "1,5\n2,25\n", "A1:A2", "--locale", "de-DE") == ([[1.5], [2.25]], "")
    table, notice = read(sheaf, "price\n1,5\n2,25\n", "A2:A3")
    assert table == [[1.5], [2.25]]
    assert "a.csv:2: 1,5" in notice


def test_quotes(sheaf):
    table, _ = read(sheaf, '"a ""b""\r\nc",5" nail,"Big" Jim\n', "A1:C1")
    assert table == [['a "b"\nc', '5" nail', '"Big" Jim']]
    Path("a.csv").write_text('a,b\n"two\nlines",1\n2,"open\n3,4\n')
    assert "a.csv:4: " in sheaf("run", "a.csv", status=2).stderr


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("ends_last_line", [True, False])
def test_a_long_ragged_file_reads_as_it_was_written(sheaf, line_end, ends_last_line):
    draw = random.Random(1)

    def field(column):
        if column == 0:
            return round(draw.uniform(-1, 1) * 10 ** draw.randrange(9), draw.choice([0, 1, 2, 5]))
        texts = ["ab", 'a "b"', "a,b", "two\nlines", "x" * draw.randrange(1, 150), f"name{draw.randrange(6000)}", None]
        return draw.choice(texts) if column < 3 else f"{'k' * 9}{draw.randrange(99):02}{'k' * 30}"

    rows = [[field(column) for column in range(4 if draw.random() < 0.9 else draw.randint(1, 3))] for _ in range(9000)]
    text = io.StringIO()
    csv.writer(text, lineterminator=line_end).writerows(rows)
    content = text.getvalue() if ends_last_line else text.getvalue().rstrip()
    assert read(sheaf, content, "A1:D9000")[0] == [row + [None] * (4 - len(row)) for row in rows]


def test_what_stays_text(sheaf):
    texts = ["007", "12345678901234567890", "=1+1", "0.10,0.21,0.32", "192.168.100.200", "1.2.3", "'tis", "@x"]
    line = ",".join(f'"{text}"' for text in texts) + ",'=A1,0.5,0,TRUE,5%\n"
    assert read(sheaf, line, "A1:M1") == ([[*texts, "=A1", 0.5, 0, True, 0.05]], "")
    assert read(sheaf, '"1,2",4\n"1,2,3",5\n', "A1:A2") == ([["1,2"], ["1,2,3"]], "")


def test_numbers_are_the_nearest_doubles(sheaf):
    texts = [f"{(i * 7919) ** 2 % 10**15 / 10 ** (i % 15):.{i % 17}f}" for i in range(1, 5000)]
    table, _ = read(sheaf, "\n".join(texts), f"A1:A{len(texts)}")
    assert table == [[float(text)] for text in texts]


@pytest.mark.parametrize(
    ("content", "options", "first", "notice"),
    [
        ("01/02/2024\n", [], JANUARY_2, "month first"),
        ("01/02/2024\n", ["--locale", "en-GB"], FEBRUARY_1, ""),
        ("01/02/2024\n", ["--locale", "en-US"], JANUARY_2, ""),
        ("01/02/2024\n13/02/2024\n", [], FEBRUARY_1, "day first"),
        ("01/02/2024\n02/13/2024\n", [], JANUARY_2, ""),
        ("01/02/2024\n02/13/2024\n", ["--locale", "en-GB"], JANUARY_2, "month first"),
        ("1-2-24,13-2-24\n", [], FEBRUARY_1, "day first"),
        ("01.02.2024\n", [], FEBRUARY_1, "--locale"),
        ("13.02.2024 12:00\n", [], FEBRUARY_13 + 0.5, ""),
        ("2024-02-13T12:00:00\n", [], FEBRUARY_13 + 0.5, ""),
        ("2024/02/13\n", [], FEBRUARY_13, ""),
        ("13 Feb 2024\n", [], FEBRUARY_13, ""),
        ('"February 13, 2024"\n', [], FEBRUARY_13, ""),
        ("1.234;a\n", [], 1.234, "--locale"),
        ("1.234;a\n", ["--locale", "de-DE"], 1234, ""),
        ("1.234;a\n2,5;b\n", [], 1234, ""),
        ("1,234;2,5\n", [], 1.234, ""),
        ("1.234,0.5\n", ["--locale", "de-DE"], 1.234, ""),
        ('"1,234",a\n', [], 1234, ""),
        ('"1,5",a\n', [], 1.5, "decimal comma"),
        ('"1,5",a\n', ["--locale", "en-US"], "1,5", ""),
    ],
)
def test_the_data_decides_and_then_the_locale(sheaf, content, options, first, notice):
    table, message = read(sheaf, content, "A1", *options)
    assert table == [[first]]
    assert notice in message
    assert bool(notice) == bool(message)


@pytest.mark.parametrize("stray", ["20.75-", "30/02/2024", "１２"])
def test_text_among_numbers_is_pointed_out(sheaf, stray):
    table, notice = read(sheaf, f"Q1 2024\n{stray}\n5\n", "A2")
    assert table == [[stray]]
    assert f"a.csv:2: {stray} is read as text" in notice


def test_evidence_far_down_counts(sheaf):
    assert read(sheaf, "01/02/2024\n" * 10_000 + "13/02/2024\n", "MIN(A:A)")[0] == [[FEBRUARY_1]]


def test_an_encoding_is_never_guessed(sheaf):
    content = "a\nb\ncafé €\n".encode("windows-1252")
    assert read(sheaf, content, "A3", "--encoding", "windows-1252")[0] == [["café €"]]
    message = sheaf("run", "a.csv", status=2).stderr
    assert "a.csv:3:" in message
    assert "--encoding windows-1252" in message
    Path("a.sheet").write_text('table A1 from "a.csv"\nB1: é\n')
    assert sheaf("run", "a.sheet", "--encoding", "windows-1252", "--show", "A3&B1").stdout == "café €é\n"
    Path("a.csv").write_bytes("a,b\n".encode("utf-16-le"))
    assert "utf-16le" in sheaf("run", "a.csv", status=2).stderr


def test_text_is_guarded_on_the_way_out_and_comes_back(sheaf):
    texts = ["=1+1", "+1", "-x", "@SUM(1)", "\t=1", "'=1", "a,b", 'say "hi"', "x;y", " padded ", "two\nlines"]
    Path("a.sheet").write_text("".join(f"A{i + 1}: {json.dumps(text)}\nB{i + 1}: -1\n" for i, text in enumerate(texts)))
    sheaf("convert", "a.sheet", "out.csv")
    rows = list(csv.reader(io.StringIO(Path("out.csv").read_text())))
    assert rows == [["'" + text if i < 6 else text, "-1"] for i, text in enumerate(texts)]
    assert read(sheaf, Path("out.csv").read_bytes(), "A1:A11")[0] == [[text] for text in texts]


def test_a_bad_byte_in_a_named_encoding_is_placed(sheaf):
    Path("a.csv").write_bytes("あ\n".encode("shift_jis") * 3000 + b"\x81 \n")
    assert "a.csv:3001: " in sheaf("run", "a.csv", "--encoding", "shift_jis", status=2).stderr


@pytest.mark.parametrize("zone", ["Z", ".250Z", "+01:00", "-0500", " UTC"])
def test_a_time_with_a_zone_stays_text_as_in_sheets_and_is_pointed_out(sheaf, zone):
    field = f"2024-02-13T12:00:00{zone}"
    table, notice = read(sheaf, f"when\n{field}\n", "A2")
    assert table == [[field]]
    assert notice.startswith(f"a.csv:2: {field} is read as text")
    assert "time zone" in notice


@pytest.mark.parametrize("field", ["Feb-24", "5-10", "3 Mar"])
def test_a_date_without_a_year_is_pointed_out(sheaf, field):
    _, notice = read(sheaf, f"2024-02-13\n{field}\n", "A2", "--locale", "en-US")
    assert notice == f"a.csv:2: {field} is read as a day of the current year\n"


def test_times_are_written_as_times(sheaf):
    times = ["2024-02-13 12:00:00.123", "2024-02-13 23:59:59.123456", "1850-02-13 12:00:00.500", "-25:00:00.250"]
    Path("a.csv").write_text("".join(f"{time}\n" for time in times))
    assert sheaf("run", "a.csv", "--format", "csv").stdout.splitlines() == times
    sums = sheaf("eval", "ARRAYFORMULA(DATE(2024, 2, 13) + TIME(10, SEQUENCE(59), 7) + 1/24)", "--format", "csv")
    assert sums.stdout.splitlines() == [f"2024-02-13 11:{minute:02}:07" for minute in range(1, 60)]
    assert sheaf("eval", "TIME(1, 2, 3) + TIME(0, 10, 0)", "--format", "csv").stdout == "1:12:03 AM\n"


def test_a_line_that_names_the_separator_is_counted(sheaf):
    Path("a.csv").write_text('sep=;\nA1;B1\n1;"2\n')
    Path("a.sheet").write_text("A1: 1\n")
    assert "a.csv:3: " in sheaf("run", "a.csv", status=2).stderr
    assert "a.csv:3: " in sheaf("sweep", "a.sheet", "--scenarios", "a.csv", "--show", "A1", status=2).stderr


@pytest.mark.parametrize("locale", ["de-DE", "fr-FR", "pt-BR"])
@pytest.mark.parametrize("numbers", [[1.789], [-12.345, 123.456], [1.5, 0.125, 1234.567], [1.789e15, 1.789e-25]])
def test_numbers_read_back_with_or_without_the_workbooks_locale(sheaf, locale, numbers):
    inputs = "".join(f"A{row}: {number!r}\n".replace(".", ",") for row, number in enumerate(numbers, 1))
    Path("a.sheet").write_text(f"set locale {locale}\n{inputs}")
    sheaf("convert", "a.sheet", "out.csv")
    for options in ([], ["--locale", locale]):
        table = read(sheaf, Path("out.csv").read_bytes(), f"A1:A{len(numbers)}", *options)
        assert table == ([[number] for number in numbers], "")


def test_a_carriage_return_in_a_text_is_a_line_break_only_where_lines_end_with_one(sheaf):
    assert read(sheaf, '"a\rb",1\n2,3\n', "A1")[0] == [["a\rb"]]
    assert read(sheaf, '"a\rb",1\r2,3\r', "A1")[0] == [["a\nb"]]


def rows_of(path, separator=","):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter=separator))


FIELDS = [
    *(
        "+4412345678",
        "1.10",
        "12E45",
        "a\rb",
        "a\r\nb",
        "-0",
        "5%",
        "$1,200.50",
        "(12)",
        "true",
        "1/2",
        "Feb-24",
        "12:30",
    ),
    *(
        "13/02/2024",
        "01/02/2024",
        "007",
        "1e400",
        "0.1000000000000000055",
        " 1 ",
        "+44 20 7946-0958",
        "-",
        "'=A1",
        "#n/a",
    ),
]


@pytest.mark.parametrize(("name", "separator"), [("out.csv", ","), ("out.tsv", "\t")])
def test_csv_to_csv_changes_no_field(sheaf, name, separator):
    rows = [["id", "field"], *([str(i), field] for i, field in enumerate(FIELDS)), [], ["ragged"]]
    with Path("a.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    assert "left out" not in sheaf("convert", "a.csv", name).stderr
    assert rows_of(name, separator) == rows


def test_csv_to_csv_spells_anew_what_is_edited_unsafe_or_bound_to_a_locale(sheaf):
    Path("a.csv").write_text("1.10,2.50,=cmd|x,@x\n")
    sheaf("convert", "a.csv", "b.csv", "--set", "B1=3.0", "--set", "A3==A1*2")
    assert rows_of("b.csv") == [["1.10", "3", "'=cmd|x", "'@x"], [], ["2.2"]]
    Path("a.csv").write_text("1,789;01.02.2024;+49301234\n")
    sheaf("convert", "a.csv", "c.csv", "--locale", "de-DE")
    assert rows_of("c.csv") == [["1.7890", "2024-02-01", "+49301234"]]
