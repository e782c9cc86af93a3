"""Named functions called from Python, and Python functions called from formulas."""

import gc
import pickle
import sys
import weakref
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

import sheaf


def fee(amount: float, rate: float = 0.01) -> float:
    return 250 + amount * rate


def test_a_named_function_takes_python_values(book):
    book.apply("use adam\nfunction ECHO(x) = x")
    inputs, outputs = np.array([[1.0, 2], [3, 4]]), [10, 20]
    model = (inputs + 1).prod(axis=1) + 1
    assert book.functions.LOSS(inputs, outputs, "1,1,1,1") == ((model - outputs) ** 2).sum()
    assert book.functions.loss(inputs, params=np.ones(4), output=pd.Series(outputs)) == 10
    for value in (0.1 + 0.2, 'a"b', date(2026, 3, 1), [[1, "x"], [True, 2]]):
        assert book.functions.ECHO(value) == value
    assert "ECHO" in dir(book.functions) and not hasattr(book.functions, "NOSUCH")
    with pytest.raises(sheaf.Failure, match=r"ECHO\(x\)"):
        book.functions.ECHO(1, 2)


def test_a_python_function_is_called_for_each_element(book):
    book.type("B1", "=FEE(1000)")
    assert book["B1"] == sheaf.Error("#NAME?")
    assert book.function(fee) is fee
    assert book["B1"] == 260
    assert book["ARRAYFORMULA(FEE({100, 200}, 0.5))"] == [[300, 350]]
    assert book["FEE(Z9)"] == 250
    assert book["FEE(1 / 0)"] == sheaf.Error("#DIV/0!")
    assert "is text" in book['FEE("x")'].message
    assert book["FEE()"] == sheaf.Error("#N/A")
    book.function(lambda amount: -amount, name="fee")
    assert book["B1"] == -1000


def test_annotations_say_how_arguments_arrive(book):
    book["A1"] = [["x", "y"], [1, 2], [3, None]]

    @book.function
    def kinds(n: int, text: str, flag: bool, day: date, span: timedelta, maybe: float | None) -> str:
        return repr((n, text, flag, day, span, maybe))

    @book.function
    def shapes(plain, rows: list, flat: list[float], array: np.ndarray, frame: pd.DataFrame, *rest):
        return repr((plain, rows, flat, array.shape, list(frame), rest))

    assert book["KINDS(2, Z1, 1, 36526, 0.5, Z1)"] == repr((2, "", True, date(2000, 1, 1), timedelta(hours=12), None))
    assert "whole number" in book['KINDS(2.5, "", 1, 1, 1, 1)'].message
    given = (1.0, [[1.0]], [1.0, 2.0, 3.0], (2, 2), ["x", "y"], ([[1.0, 2.0]], "z"))
    assert book['SHAPES(A2, A2, A2:B3, A2:B3, A1:B3, A2:B2, "z")'] == repr(given)


def test_a_table_as_a_result_spills(book):
    @book.function
    def squares(count: int) -> np.ndarray:
        return np.arange(count) ** 2

    book.type("A1", "=SQUARES(3)")
    assert book["A1:A3"] == [[0], [1], [4]]


def test_an_exception_becomes_an_error_value(book):
    book.function(lambda x: 1 / x, name="INVERSE")
    book.function(lambda: object(), name="THING")
    book.function(lambda: sheaf.Error("#N/A", "no price"), name="QUOTE")
    book.function(lambda: float("nan"), name="NAN")
    assert book["INVERSE(0)"].code == "#VALUE!" and "ZeroDivisionError" in book["INVERSE(0)"].message
    assert "type object" in book["THING()"].message
    assert repr(book["QUOTE()"]) == "Error('#N/A', 'QUOTE: no price')"
    assert book["NAN()"] == sheaf.Error("#NUM!")


@pytest.mark.parametrize("kind", [KeyboardInterrupt, SystemExit])
def test_a_request_to_stop_passes_through_and_leaves_no_error(book, kind):
    faults = [kind]

    @book.function
    def once() -> float:
        if faults:
            raise faults.pop()
        return 1

    book.type("A1", "=IFERROR(ONCE(), -1)")
    with pytest.raises(kind):
        book["A1"]
    assert book["A1"] == 1


def test_a_request_to_stop_ends_a_fit(book):
    trials = iter(range(5))
    book.function(lambda x: (x - 3) ** 4 if next(trials, None) is not None else sys.exit(), name="COST")
    with pytest.raises(SystemExit):
        book.fit(vary="A1", minimize="COST(A1 + 0)")


def test_a_function_may_use_any_workbook_but_its_own(book, savings):
    book.function(lambda: savings["years"], name="OTHER")
    book.function(lambda: book["A1"], name="OWN")
    book.function(lambda: book.close(), name="CLOSE")
    assert book["OTHER()"] == 10
    assert "in use" in book["OWN()"].message
    assert "in use" in book["CLOSE()"].message


def test_calls_from_deep_recursion_and_from_many_threads(book):
    book.function(fee)
    book.apply("function DOWN(n) = IF(n = 0, FEE(0), 1 + DOWN(n - 1))")
    assert book["DOWN(9000)"] == 9250
    assert book["SUM(MAP(SEQUENCE(20000), LAMBDA(n, FEE(n, 1))))"] == 250 * 20000 + 20000 * 20001 / 2


def test_a_volatile_function_is_called_each_time(book):
    numbers = iter(range(100))
    book.function(lambda: next(numbers), name="TICKET", volatile=True)
    assert book["COUNTUNIQUE(MAP(SEQUENCE(5), LAMBDA(n, TICKET())))"] == 5


def test_a_function_that_holds_its_workbook_is_collected():
    def make():
        book = sheaf.Workbook()
        book.function(lambda: id(book), name="SELF")
        return weakref.ref(book)

    reference = make()
    gc.collect()
    assert reference() is None


def test_copies_and_pickles_keep_python_functions():
    book = sheaf.parse("A1 = FEE(100)")
    book.function(fee)
    others = [book.copy(), pickle.loads(pickle.dumps(book))]
    del book
    gc.collect()
    assert [other["A1 + FEE(0)"] for other in others] == [501, 501]


def test_as_function(savings):
    total = savings.as_function(["rate", "years"], "total")
    assert total(0.05, 30) == total(years=30, rate=0.05) == pytest.approx(1000 * 1.05**30)
    assert savings["rate"] == 0.03
    assert pickle.loads(pickle.dumps(total))(0.5, 2) == 2250
    assert savings.as_function("B1:B2", ["total", "years"])(np.array([0.5, 2])) == (2250, 2)
    for wrong in [(1,), (1, 2, 3), ([1, 2], 3)]:
        with pytest.raises(sheaf.Failure):
            total(*wrong)
    with pytest.raises(sheaf.Failure, match="nosuch"):
        savings.as_function(["nosuch"], "total")
