"""Threads, Ctrl-C and the end of the process."""

import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import sheaf

ENDLESS = "LET(f, LAMBDA(f, n, IF(n < 2, n, f(f, n - 1) + f(f, n - 2))), f(f, 90 + BEGUN()))"


@pytest.fixture
def begun(book):
    """An event that is set once the workbook calculates ENDLESS."""
    event = threading.Event()
    book.function(lambda: event.set() or 0, name="BEGUN")
    return event


def soon_after(event, action):
    """While a workbook calculates, the action can only run if the GIL is free."""
    threading.Thread(target=lambda: (event.wait(), time.sleep(0.05), action()), daemon=True).start()


def press_ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)


@pytest.mark.parametrize(
    "use",
    [
        lambda book: book["B1"],
        lambda book: book.array("B1:B2"),
        lambda book: book.sweep({"A1": [1, 2, 3]}, "B1"),
        lambda book: book.fit(vary="A1", minimize="B1 + A1"),
        lambda book: book.trace("B1"),
        lambda book: book.test(),
        lambda book: book.save("out.xlsx"),
        lambda book: book.as_function("A1", "B1")(1),
    ],
)
def test_ctrl_c_stops_a_calculation_and_keeps_the_workbook(book, begun, use):
    book.apply(f"A1: 7\nB1 = {ENDLESS}\nexpect B1 is 1")
    soon_after(begun, press_ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        use(book)
    book.type("B1", "=A1 * 6")
    assert book["B1"] == 42


def test_ctrl_c_after_a_tight_loop_and_a_new_handler(book, begun):
    soon_after(begun, press_ctrl_c)
    for _ in range(10000):
        book["A1"]
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        book[ENDLESS]


def test_a_timeout():
    with pytest.raises(sheaf.Cancelled, match="time ran out"):
        sheaf.eval(ENDLESS.replace("BEGUN()", "0"), timeout=0.05)


def test_a_handler_that_does_not_raise_lets_the_calculation_go_on(book):
    presses = []
    book.function(lambda: len(presses) or press_ctrl_c() or 1, name="PRESS")
    old = signal.signal(signal.SIGINT, lambda *_: presses.append(0))
    try:
        assert book["PRESS() + SUM(MAP(SEQUENCE(1000), LAMBDA(n, n)))"] == 500501
    finally:
        signal.signal(signal.SIGINT, old)
    assert presses


def test_another_thread_cancels(book, begun):
    book.cancel()  # with nothing running, this is without effect
    assert book["1 + 1"] == 2
    soon_after(begun, book.cancel)
    with pytest.raises(sheaf.Cancelled):
        book[ENDLESS]
    assert book["1 + 1"] == 2


def test_ctrl_c_ends_the_wait_for_a_busy_workbook(book, begun):
    with ThreadPoolExecutor(1) as pool:
        endless = pool.submit(lambda: book[ENDLESS])
        with pytest.raises(KeyboardInterrupt):
            soon_after(begun, press_ctrl_c)
            begun.wait()
            book["1"]
        book.cancel()
        assert isinstance(endless.exception(), sheaf.Cancelled)


def test_threads_take_turns_with_one_workbook(savings):
    savings.function(lambda x: x, name="SAME")
    total = savings.as_function(["rate", "years"], "SAME(total)")

    def work(number):
        for step in range(200):
            savings[f"D{number + 1}"] = step
            assert savings[f"SAME(D{number + 1})"] == step
            assert total(1, number) == 1000 * 2**number

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(8)))


def test_closing_while_other_threads_read(savings):
    def read():
        while True:
            savings["SUM(SEQUENCE(1000)) + total"]

    with ThreadPoolExecutor(3) as pool:
        readers = [pool.submit(read) for _ in range(3)]
        savings.close()
    assert all("closed" in str(reader.exception()) for reader in readers)


def test_a_thread_with_a_small_stack(book):
    old = threading.stack_size(256 << 10)
    try:
        with ThreadPoolExecutor(1) as pool:
            book.apply("function DOWN(n) = IF(n = 0, 0, 1 + DOWN(n - 1))")
            assert pool.submit(lambda: book["DOWN(9000)"]).result() == 9000
    finally:
        threading.stack_size(old)


@pytest.mark.parametrize("formula", ["SUM(SEQUENCE(1000))", "SUM(MAP(SEQUENCE(9000), LAMBDA(n, SLOW(n))))"])
def test_the_process_ends_while_a_daemon_calculates(python, formula):
    script = f"""
        import sheaf, threading, time
        book = sheaf.Workbook()
        book.function(lambda n: time.sleep(0.0001), name="SLOW")
        def work():
            while True:
                book["{formula}"]
        threading.Thread(target=work, daemon=True).start()
        time.sleep(0.1)
        print("done")
    """
    assert python(script) == "done\n"
