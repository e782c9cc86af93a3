"""sheaf sweep."""

import csv
import json
import subprocess
from pathlib import Path

import pytest
from harness import PATIENCE, PROGRAM, not_sanitized, run_in_shell

MODEL = """\
name rate = B1
name years = B2
B1: 5%
B2 = 1 + 1
B3 = 1000 * (1 + rate) ^ years
"""


@pytest.fixture
def sweep(sheaf):
    def run(scenarios, *options, model=MODEL, status=0):
        Path("model.sheet").write_text(model)
        return sheaf("sweep", "model.sheet", "--scenarios", "-", *options, input=scenarios, status=status)

    return run


def records(text):
    return list(csv.reader(text.splitlines()))


def numbered(count):
    return "years\n" + "".join(f"{i}\n" for i in range(count))


def test_each_row_gives_its_inputs_and_results(sweep):
    output = sweep("rate,Sheet1!B2\n0.5,1\n1,3\n", "--show", "B3", "--show", '=IF(B3 > 2000, "a,b", 1/0)').stdout
    assert records(output) == [
        ["rate", "Sheet1!B2", "B3", 'IF(B3 > 2000, "a,b", 1/0)'],
        ["0.5", "1", "1500", "#DIV/0!"],
        ["1", "3", "8000", "a,b"],
    ]


def test_an_empty_field_is_the_files_own_input_or_formula(sweep):
    output = sweep("rate,years\n1,3\n1,\n\n,0\n,1\n", "--show", "B3", "--threads", 1).stdout
    assert [row[2] for row in records(output)] == ["B3", "8000", "4000", "1000", "1050"]


def test_set_applies_to_every_scenario(sweep):
    assert sweep("years\n1\n2\n", "--show", "B3", "--set", "rate=1", "--no-header").stdout == "1,2000\n2,4000\n"


def test_a_file_as_a_spreadsheet_saves_it(sheaf):
    Path("model.sheet").write_text(MODEL)
    Path("s.csv").write_bytes("\ufeffRate;years\r\n0,5;2\r\n".encode())
    result = sheaf("sweep", "model.sheet", "--scenarios", "s.csv", "--show", "B3", "--format", "json")
    assert json.loads(result.stdout) == {"Rate": 0.5, "years": 2, "B3": 2250}


def test_labels_pass_through_and_text_is_never_a_formula(sweep):
    output = sweep("case,A1\nlow,=1+1\n", "--label", "case", "--show", "A1 & 0").stdout
    assert output == "case,A1,A1 & 0\nlow,'=1+1,'=1+10\n"


def test_a_label_keeps_its_spelling(sweep):
    output = sweep("case\n1/2\n1.10\n-3\n", "--label", "case", "--show", "B2", "--no-header").stdout
    assert output == "1/2,2\n1.10,2\n-3,2\n"


def test_an_array_takes_a_column_for_each_element(sweep):
    result = sweep("years\nx\n2\n1\n3\n1\n", "--show", "SEQUENCE(years)", status=2)
    assert result.stdout == "years,SEQUENCE(years) [1],SEQUENCE(years) [2]\nx,#VALUE!,#VALUE!\n2,1,2\n1,1,\n"
    assert "standard input:5: SEQUENCE(years) gives 3 by 1 values" in result.stderr


def test_json_takes_arrays_of_any_size(sweep):
    lines = sweep("years\n2\n3\n", "--show", "SEQUENCE(1, years)", "--format", "json").stdout.splitlines()
    assert [json.loads(line)["SEQUENCE(1, years)"] for line in lines] == [[[1, 2]], [[1, 2, 3]]]


def test_no_scenarios_give_just_the_header(sweep):
    assert sweep("rate\n", "--show", "B3").stdout == "rate,B3\n"


@pytest.mark.parametrize(
    ("scenarios", "message"),
    [
        ("", "is empty"),
        ("rate,yeers\n1,2\n", "standard input:1: column 2: yeers is not a cell"),
        ("rate,B1\n1,2\n", "B1 sets a cell that rate sets too"),
        ("A1:Z9999\n1\n", "has over 100000 cells"),
    ],
)
def test_a_bad_header_is_refused(sweep, scenarios, message):
    result = sweep(scenarios, "--show", "B3", status=2)
    assert message in result.stderr
    assert result.stdout == ""


def test_all_rows_before_a_bad_one_are_written(sweep):
    result = sweep("rate,years\n" + "1,2\n" * 5000 + "1,2,3\n1,2\n", "--show", "B3", status=2)
    assert result.stdout == "rate,years,B3\n" + "1,2,4000\n" * 5000
    assert "standard input:5002: the header has 2 fields, but this row has 3" in result.stderr


def test_rows_keep_their_order(sweep):
    output = sweep(numbered(30_000), "--show", "SUM(SEQUENCE(MOD(years, 7) + 1))", "--no-header").stdout
    assert records(output) == [[str(i), str(sum(range(i % 7 + 2)))] for i in range(30_000)]


def test_a_seeded_row_draws_the_same_numbers_wherever_it_stands(sweep):
    def draws(scenarios, *options):
        model = MODEL + "C1 = RAND()\nC2 = C1 + RAND() * years\n"
        return records(sweep(scenarios, "--show", "C1", "--show", "C2 + RAND()", *options, model=model).stdout)[1:]

    alone = draws(numbered(3000), "--seed", 7, "--threads", 1)
    assert len({row[1] for row in alone}) == 3000
    assert draws(numbered(3000), "--seed", 7, "--threads", 4) == alone
    assert draws("years\n2999\n5\n", "--seed", 7) == [alone[2999], alone[5]]
    assert draws("years\n5\n", "--seed", 8) != [alone[5]]
    assert len({row[1] for row in draws("years\n" + "1\n" * 3000)}) == 3000


def test_iteration_does_not_carry_over(sweep):
    model = "set iterations 3\nA1: 1\nB1 = B1 + A1\n"
    assert sweep("A1\n1\n10\n1\n", "--show", "B1", "--no-header", model=model).stdout == "1,3\n10,30\n1,3\n"


def start(*options):
    Path("model.sheet").write_text(MODEL)
    command = [PROGRAM, "sweep", "model.sheet", "--scenarios", "-", "--show", "B3", "--no-header", *options]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def test_a_row_is_answered_before_the_next_arrives():
    with start("--timeout", str(PATIENCE)) as child:
        for sent, answer in [("rate,years\n1,1\n", "1,1,2000\n"), ("1,2\n", "1,2,4000\n")]:
            child.stdin.write(sent)
            child.stdin.flush()
            assert child.stdout.readline() == answer
    assert child.returncode == 0


def test_time_runs_out_while_waiting_for_input():
    with start("--timeout", "0.2") as child:
        assert child.wait(PATIENCE) == 1


@not_sanitized
def test_memory_does_not_grow_with_the_input():
    def peak_kilobytes(rows):
        Path("model.sheet").write_text(MODEL)
        sweep = "sheaf sweep model.sheet --scenarios - --show B3 --label A1 --threads 2"
        command = f"(echo A1; seq {rows}) | /usr/bin/time -o peak -f %M {sweep} | tail -1"
        assert run_in_shell(command).stdout == f"{rows},1102.5\n"
        return int(Path("peak").read_text())

    assert peak_kilobytes(1_500_000) < peak_kilobytes(100_000) + 16_000


def test_gnu_parallel_gives_the_same_output(sweep):
    options = ["--show", "B3*RAND()", "--seed", "3", "--no-header"]
    whole = sweep(numbered(2000), *options).stdout
    splitter = ["parallel", "--pipe", "--keep-order", "--header", ":", "--block", "2k", "--quote"]
    command = [*splitter, PROGRAM, "sweep", "model.sheet", "--scenarios", "-", *options]
    split = subprocess.run(command, input=numbered(2000), capture_output=True, text=True, timeout=PATIENCE, check=True)
    assert split.stdout == whole
    assert whole.count("\n") == 2000


def test_a_scenario_does_not_see_the_size_that_an_earlier_one_gave_the_sheet(sweep):
    output = sweep("rate,E5000\n1,1\n2,\n", "--show", "ROWS(E:E)", "--no-header", "--threads", "1").stdout
    assert output == "1,1,5000\n2,,1000\n"


def test_a_label_keeps_its_point_under_a_decimal_comma(sweep):
    output = sweep("version,rate\n1.5,1\n", "--label", "version", "--show", "B3", "--locale", "de-DE").stdout
    assert output == "version,rate,B3\n1.5,1,4000\n"


def test_a_header_that_sets_a_cell_which_nothing_reads_is_pointed_out(sheaf):
    Path("a.sheet").write_text("name rate = A1\nfunction F(x) = x * A2\nB1:B2 = F(rate) + C1\n")
    done = sheaf(
        "sweep", "a.sheet", "--scenarios", "-", "--show", "B1 + D1", input="FY24,A1,A2,C2,D1,Q1\n1,2,3,4,5,6\n"
    )
    assert done.stdout.endswith("\n1,2,3,4,5,6,11\n")
    assert [line.split()[4] for line in done.stderr.splitlines()] == ["FY24", "Q1"]
    assert "--label" in done.stderr


def test_each_element_of_a_smaller_array_stays_in_its_column(sheaf):
    Path("a.sheet").write_text("A1:A2: 1")
    arguments = ["sweep", "a.sheet", "--scenarios", "-", "--show", "SEQUENCE(A1, A2)", "--show", "9", "--no-header"]
    done = sheaf(*arguments, input="A1,A2\n2,3\n2,2\n1,2\n2,1\n1,1\n3,2\n", status=2)
    assert done.stdout.splitlines() == [
        "2,3,1,2,3,4,5,6,9",
        "2,2,1,2,,3,4,,9",
        "1,2,1,2,,,,,9",
        "2,1,1,,,2,,,9",
        "1,1,1,,,,,,9",
    ]
    assert "3 by 2" in done.stderr
