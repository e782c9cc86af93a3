"""Values on their way between Python and cells."""

import math
import pickle
import random
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import sheaf


@pytest.mark.parametrize(
    "value",
    [0.1, -2.5e300, True, False, None, "", "=1+1", "007", "naïve 😀", "a\0b"]
    + [date(2026, 3, 1), date(1, 1, 1), datetime(2026, 3, 1), datetime(1850, 5, 6, 7, 8, 9, 123456)]
    + [timedelta(hours=36, microseconds=1), timedelta(minutes=-5), sheaf.Error("#N/A", "no such part")],
    ids=ascii,
)
def test_a_value_comes_back_as_it_went_in(book, value):
    book["A1"] = value
    assert repr(book["A1"]) == repr(value)
    book["B1"] = [[value, 1]]
    assert repr(book["B1:C1"]) == repr([[value, 1.0]])
    unpickled = pickle.loads(pickle.dumps(book))["A1"]
    assert (type(unpickled), unpickled) == (type(value), value)


@pytest.mark.parametrize(
    ("given", "held"),
    [
        (3, 3.0),
        (2**60, 2.0**60),
        (Decimal("1.5"), 1.5),
        (Fraction(1, 4), 0.25),
        (time(6), timedelta(hours=6)),
        (np.int8(3), 3.0),
        (np.float32(0.5), 0.5),
        (np.longdouble(0.5), 0.5),
        (np.bool_(True), True),
        (np.str_("x"), "x"),
        (np.array(2.0), 2.0),
        (np.datetime64("2026-03-01"), date(2026, 3, 1)),
        (np.datetime64("2026-03-01T12:00", "ns"), datetime(2026, 3, 1, 12)),
        (np.timedelta64(90 * 10**9, "ns"), timedelta(seconds=90)),
        (pd.Timestamp("2026-03-01 12:00"), datetime(2026, 3, 1, 12)),
        (pd.NA, None),
        (pd.NaT, None),
    ],
    ids=repr,
)
def test_related_types(book, given, held):
    book["A1"] = given
    assert repr(book["A1"]) == repr(held)


def test_dates_are_sheets_serial_numbers(book):
    book["A1"] = datetime(2008, 1, 1, 18)
    assert book["A1 = 39448.75"] is True
    assert sheaf.eval("EDATE(DATE(2024, 1, 31), 1)") == date(2024, 2, 29)
    assert sheaf.eval("DATE(2026, 3, 1) + 0.25") == datetime(2026, 3, 1, 6)
    assert sheaf.eval("TO_DATE(1E9)") == 1e9


def test_every_microsecond_survives_and_sums_land_on_the_second(book):
    numbers = random.Random(1)
    moments = [[datetime(1990, 1, 1) + timedelta(microseconds=numbers.randrange(2 * 10**15))] for _ in range(2000)]
    book["A1"] = moments
    assert book["A1:A2000"] == moments
    seconds = book["ARRAYFORMULA(TO_DATE(DATE(2026, 3, 1) + 7 / 24 + SEQUENCE(2000) / 86400))"]
    assert book.array("A1:A2000").tolist() == moments
    assert seconds == [[datetime(2026, 3, 1, 7) + timedelta(seconds=n)] for n in range(1, 2001)]


def test_an_error_is_a_value_that_passes_for_no_other():
    error = sheaf.eval("1 / 0")
    assert error == sheaf.Error("#DIV/0!") and "zero" in error.message
    assert pickle.loads(pickle.dumps(error)).message == error.message
    for use in (bool, float):
        with pytest.raises(sheaf.Failure, match="#DIV/0!"):
            use(error)


def test_a_number_that_is_not_finite_is_an_error(book):
    for number in (math.nan, math.inf):
        book["A1"] = number
        assert book["A1"] == sheaf.Error("#NUM!")


@pytest.mark.parametrize(
    "value",
    [object(), b"x", 1j, {1: 2}, {1}, "\ud800", 2**53 + 1, 10**400, datetime.now(UTC)]
    + [sheaf.Error("#WHAT"), sheaf.Error(1)]
    + [[], [[]], [[1, 2], [3]], [[1], 2], [[[1]]], [1, object()], np.zeros((2, 2, 2)), np.zeros(0), np.array([1j])]
    + [np.array([2**53 + 1]), pd.DataFrame({"a": [1.0], "b": [object()]})],
    ids=lambda value: type(value).__name__,
)
def test_what_no_cell_can_hold_is_refused_and_changes_nothing(book, value):
    book["A1"] = 7
    with pytest.raises(sheaf.Failure):
        book["A1"] = value
    assert book["A1:B2"] == [[7, None], [None, None]]


def test_lists(book):
    book["A1"] = [1, 2]
    book["B1:C1"] = (3, 4)
    book["B2"] = [range(5, 7)]
    book["A3:C3"] = "x"
    assert book["A1:C3"] == [[1, 3, 4], [2, 5, 6], ["x", "x", "x"]]
    assert book.rows("A1") == [[1]]
    with pytest.raises(sheaf.Failure, match="3 by 1.*2 by 1"):
        book["A1:A2"] = [1, 2, 3]


@pytest.mark.parametrize("layout", [np.asarray, np.asfortranarray, lambda a: a[::-1, ::2], lambda a: a.astype(">i4")])
def test_arrays_of_any_layout(book, layout):
    numbers = layout(np.arange(3000.0).reshape(500, 6))
    book["B2"] = numbers
    back = book.array(f"OFFSET(B2, 0, 0, {numbers.shape[0]}, {numbers.shape[1]})")
    assert back.dtype == float and np.array_equal(back, numbers)
    assert book["SUM(A:Z)"] == numbers.sum()


def test_missing_numbers_are_blank(book):
    book["A1"] = np.array([1, np.nan, np.inf])
    book["B1"] = np.ma.array([1, 2, 3], mask=[False, True, False])
    assert book["A1:B3"] == [[1, 1], [None, None], [sheaf.Error("#NUM!"), 3]]
    assert np.array_equal(book.array("A1:A2"), [[1], [np.nan]], equal_nan=True)


def test_an_array_hides_nothing_that_is_not_a_number(book):
    book["A1"] = np.array([True, False])
    book["B1"] = np.array(["2026-03-01", "NaT"], dtype="datetime64[D]")
    book["C1"] = [1, sheaf.Error("#N/A")]
    assert repr(book.array("A1:A2").tolist()) == "[[True], [False]]"
    assert book.array("B1:B2").tolist() == [[datetime(2026, 3, 1)], [None]] and book["B1"] == date(2026, 3, 1)
    assert book.array("C1:C2").tolist() == [[1], [sheaf.Error("#N/A")]]
    assert book.array("1 + 1").tolist() == [[2]]


def test_a_frame_goes_in_and_comes_back(book):
    frame = pd.DataFrame(
        {
            "name": ["tea", None, "=1"],
            "price": [3.2, np.nan, 1],
            "sold": [True, False, True],
            "day": pd.to_datetime(["2026-03-01 12:30", None, "2026-03-03 00:00"]).as_unit("us"),
            "took": pd.to_timedelta([90, 60, None], unit="s").as_unit("us"),
        }
    )
    book["A1"] = frame
    assert book["A1:E2"] == [list(frame), ["tea", 3.2, True, datetime(2026, 3, 1, 12, 30), timedelta(seconds=90)]]
    pd.testing.assert_frame_equal(book.frame("A1:E4"), frame)
    for other in ("A:E", "FILTER(A1:E4, ROW(A1:A4))"):
        pd.testing.assert_frame_equal(book.frame(other), frame)
    assert list(book.frame("A2:B4", header=False)) == [0, 1]
    assert book.frame("A1:B1").shape == (0, 2)


def test_headers_and_indexes_of_frames(book):
    frame = pd.DataFrame({"key": pd.Categorical(["a", "b", "a"]), "n": pd.array([1, None, 3], dtype="Int64")})
    book["A1"] = frame.groupby("key").sum()
    book.set("C1", frame, header=False)
    book["E1"] = frame["n"]
    book["F1"] = pd.DataFrame([[8], [9]])
    assert book["A1:F3"] == [["key", "n", "a", 1, 1, 8], ["a", 4, "b", None, None, 9], ["b", 0, "a", 3, 3, None]]


def test_numpy_and_pandas_are_optional(python):
    script = """
        import sys
        sys.modules["numpy"] = sys.modules["pandas"] = None
        import sheaf
        book = sheaf.Workbook()
        book["A1"] = [range(2)]
        book.function(lambda x: x + 1, name="NEXT")
        print(book.sweep({"A1": [5]}, "NEXT(A1)"))
        try:
            book.array("A1")
        except ImportError as error:
            print(error.name)
    """
    assert python(script) == "{'A1': [5], 'NEXT(A1)': [6.0]}\nnumpy\n"


def test_the_import_loads_nothing_slow(python):
    script = """
        import sys
        before = set(sys.modules)
        import sheaf
        sheaf.eval("1")
        print({"typing", "dataclasses", "inspect", "re", "pathlib", "numpy", "pandas"} & set(sys.modules) - before)
    """
    assert python(script) == "set()\n"
