"""The adam library, with its first six functions replaced by ones that take vectors only as text."""

import itertools
import json

import pytest
from harness import write

REPLACEMENTS = [
    "SLICE(array, delimiter) = IF(ROWS(array) * COLUMNS(array) = 1, TOCOL(SPLIT(array, delimiter)), NA())",
    'LENGTH(array, delimiter) = 1 + LEN(array) - LEN(SUBSTITUTE(array, delimiter, ""))',
    """BASEFUNC(input, params) = MAP(input, LAMBDA(text, LET(
      p, SLICE(params, ","), x, SLICE(text, ","), n, LENGTH(text, ","),
      REDUCE(INDEX(p, n + 1), SEQUENCE(n), LAMBDA(term, i, term * (INDEX(x, i) + ABS(INDEX(p, i))))) + INDEX(p, n + 2)
    )))""",
    """ADDTOALL(array, add) = MAKEARRAY(LENGTH(array, ","), LENGTH(array, ","),
      LAMBDA(i, j, INDEX(SLICE(array, ","), j) + IF(i = j, add, 0)))""",
    "LOSS(input, output, params) = SUMSQ(ARRAYFORMULA(output - BASEFUNC(input, params)))",
    """GRADIENT(input, output, params, prec) = LET(
      at, LAMBDA(i, by, LOSS(input, output, JOIN(",", CHOOSEROWS(ADDTOALL(params, by), i)))),
      MAP(SEQUENCE(LENGTH(params, ",")), LAMBDA(i, (at(i, prec) - at(i, -prec)) / prec / 2)))""",
]
SAMPLES = [((1, 2), 10), ((3, 0.5), 20), ((-1, 4), -3)]
STEPS = 5


def reference_run():
    """Kingma and Ba's algorithm, with the exact gradient of the default model."""
    params, means, squares = [1.0] * 4, [0.0] * 4, [0.0] * 4
    for step in range(1, STEPS + 1):
        a, b, scale, offset = params
        slopes = [0.0] * 4
        for (x1, x2), y in SAMPLES:
            error = (x1 + a) * (x2 + b) * scale + offset - y
            for i, partial in enumerate([(x2 + b) * scale, (x1 + a) * scale, (x1 + a) * (x2 + b), 1]):
                slopes[i] += 2 * error * partial
        for i, slope in enumerate(slopes):
            means[i] = 0.9 * means[i] + 0.1 * slope
            squares[i] = 0.999 * squares[i] + 0.001 * slope**2
            params[i] -= 0.1 * means[i] / (1 - 0.9**step) / ((squares[i] / (1 - 0.999**step)) ** 0.5 + 1e-8)
    return params


def test_training_works_whichever_functions_are_replaced(sheaf):
    rows = "".join(f'  | "{x1},{x2}" | {y} |\n' for (x1, x2), y in SAMPLES)
    train = f'ADAM_TRAIN(A1:A, B1:B, "1,1,1,1", {STEPS}, 0.1, 1, 0, 0, 0.9, 0.999)'
    for chosen in itertools.product([False, True], repeat=len(REPLACEMENTS)):
        functions = "".join(f"function {text}\n" for text in itertools.compress(REPLACEMENTS, chosen))
        book = write(f"use adam\n{functions}table A1\n{rows}")
        [[fitted]] = json.loads(sheaf("run", book, "--show", train, "--format", "json").stdout)
        assert [float(item) for item in fitted.split(",")] == pytest.approx(reference_run(), abs=1e-4), chosen


def test_a_function_is_printed_after_those_that_it_calls(sheaf):
    book = write(
        "use adam\nfunction TOP(xs) = MAP(xs, EVEN_DEPTH) + LENGTH(xs, 0)\nfunction UNUSED() = 1\n"
        "function EVEN_DEPTH(n) = IF(n = 0, TRUE, NOT(EVEN_DEPTH(n - 1)))\n"
    )
    lines = sheaf("functions", book, "TOP").stdout.splitlines()
    names = [line.split()[1] for line in lines if line.startswith("Name:")]
    assert names == ["EVEN_DEPTH", "ADAM_VECTOR", "SLICE", "LENGTH", "TOP"]
