"""Seeded problems with steps and kinks, whose optima are known. `fit` may give up on a few, but may never claim one
that it has not solved.

The data of a curve are its own values, or pairs that lie equally far above and below them. No other curve can then do
better, whether the squares of the misses, their sizes or the largest of them count.
"""

import bisect
import json
import math
import random
from dataclasses import dataclass

import pytest
from harness import SANITIZED, write

PROBLEMS_OF_A_KIND = 2 if SANITIZED else 20


@dataclass
class Problem:
    text: str
    arguments: list[str]
    optimum: float


def rounded(number, places):
    return math.copysign(math.floor(abs(number) * 10**places + 0.5), number) / 10**places


def inputs(starts):
    return "".join(f"A{row}: {start!r}\n" for row, start in enumerate(starts, 1))


def curve(draw, formula, starts, points, goals=("residuals", "squares", "sizes")):
    """`formula` gives y from the varied cells in column A and from x in C1."""
    spread = draw.choice([0, 0.05, 2])
    misses = [spread * draw.random() for _ in points]
    rows = [
        (x, y + sign * miss)
        for (x, y), miss in zip(points, misses, strict=True)
        for sign in ((1, -1) if spread else (1,))
    ]
    table = "".join(f"  | {x!r} | {y!r} |\n" for x, y in rows)
    cells = f"E1:E{len(rows)}"
    squares = 2 * sum(miss**2 for miss in misses)
    option, objective, optimum = {
        "residuals": ("--residuals", cells, squares),
        "squares": ("--minimize", f"SUMSQ({cells})", squares),
        "sizes": ("--minimize", f"SUMPRODUCT(ABS({cells}))", 2 * sum(misses)),
        "largest": ("--minimize", f"MAX(MAX({cells}), -MIN({cells}))", max(misses)),
    }[draw.choice(goals)]
    text = f"{inputs(starts)}{cells} = {formula} - D1\ntable C1\n{table}"
    return Problem(text, ["--vary", f"A1:A{len(starts)}", option, objective], optimum)


def rounded_line_through_years(draw):
    level, slope, places = draw.uniform(50, 900), draw.uniform(-30, 30), draw.randint(0, 2)
    points = [(2015 + i, rounded(level + slope * i, places)) for i in range(draw.randint(5, 9))]
    return curve(draw, f"ROUND(A$1 + A$2 * C1, {places})", [draw.randint(0, 1), draw.randint(0, 1)], points)


def rounded_growth(draw):
    amount, rate, places = draw.uniform(100, 5000), draw.uniform(0.01, 0.2), draw.randint(0, 2)
    points = [(year, rounded(amount * (1 + rate) ** year, places)) for year in range(6)]
    return curve(draw, f"ROUND(A$1 * (1 + A$2) ^ C1, {places})", [100, 0.05], points)


def whole_part_of_a_parabola(draw):
    a, b, c = draw.uniform(-90, 90), draw.uniform(-9, 9), draw.uniform(-3, 3)
    points = [(x, math.floor(a + b * x + c * x * x)) for x in range(1, 7)]
    return curve(draw, "INT(A$1 + A$2 * C1 + A$3 * C1 ^ 2)", [1, 1, 1], points)


def whole_slope(draw):
    level, slope, first = draw.uniform(-90, 90), draw.randint(-40, 40), draw.choice([1, 2015])
    return curve(draw, "A$1 + INT(A$2) * C1", [1, 1], [(x, level + slope * x) for x in range(first, first + 5)])


def hinge(draw):
    level, slope, knee = draw.uniform(-90, 90), draw.uniform(0.5, 9), draw.uniform(25, 70)
    points = [(x, level + slope * max(0, x - knee)) for x in range(0, 101, 20)]
    return curve(draw, "A$1 + A$2 * MAX(0, C1 - A$3)", [0, draw.randint(0, 1), draw.choice([1, 50, 120])], points)


def two_tariffs(draw):
    dear, cheap, threshold = draw.uniform(5, 9), draw.uniform(1, 4), draw.uniform(20, 80)
    points = [(x, x * (dear if x < threshold else cheap)) for x in range(5, 100, 15)]
    return curve(draw, "C1 * IF(C1 < A$3, A$1, A$2)", [1, 1, draw.uniform(10, 100)], points)


def line_by_its_absolute_misses(draw):
    level, slope, first = draw.uniform(50, 900), draw.uniform(-30, 30), draw.choice([1, 2015])
    points = [(first + i, level + slope * i) for i in range(6)]
    return curve(draw, "A$1 + A$2 * C1", [1, 1], points, goals=("sizes", "largest"))


def whole_numbers(draw):
    count, floor = draw.randint(2, 3), draw.choice([0, 40])
    gaps = [f"({draw.choice(['INT', 'ROUND'])}(A{row + 1}) - {draw.randint(-60, 60)})" for row in range(count)]
    sums = [
        " + ".join(f"{draw.uniform(-1, 1) + 2 * (i == j):.2f} * {gaps[j]}" for j in range(count)) for i in range(count)
    ]
    return Problem(
        inputs([0] * count), ["--vary", f"A1:A{count}", "--minimize", f"{floor} + SUMSQ({', '.join(sums)})"], floor
    )


def largest_distance(draw):
    count, floor = draw.randint(2, 5), draw.choice([0, 40])
    gaps = [f"{10 ** draw.uniform(-1, 1):.3f} * ABS(A{row + 1} - {draw.uniform(-60, 60):.3f})" for row in range(count)]
    return Problem(
        inputs([1] * count), ["--vary", f"A1:A{count}", "--minimize", f"{floor} + MAX({', '.join(gaps)})"], floor
    )


def order_size_with_discounts(draw):
    demand, fee, storage = draw.randint(1000, 20000), draw.randint(20, 200), draw.randint(1, 8)
    tiers = [1, draw.randint(100, 600), draw.randint(700, 1500), draw.randint(1600, 5000)]
    prices = sorted((round(draw.uniform(9, 10), 2) for _ in tiers), reverse=True)

    def cost(size):
        return demand / size * fee + size / 2 * storage + demand * prices[bisect.bisect(tiers, size) - 1]

    table = "".join(f"  | {tier} | {price} |\n" for tier, price in zip(tiers, prices, strict=True))
    formula = f"{demand} / A1 * {fee} + A1 / 2 * {storage} + {demand} * VLOOKUP(A1, C1:D4, 2)"
    optimum = min(map(cost, [*tiers, math.sqrt(2 * demand * fee / storage)]))
    return Problem(f"A1: {draw.randint(10, 300)}\ntable C1\n{table}", ["--vary", "A1", "--minimize", formula], optimum)


def whole_lorries(draw):
    demand, fee, lorry, load = (
        draw.randint(1000, 20000),
        draw.randint(20, 200),
        draw.randint(10, 200),
        draw.randint(20, 90),
    )

    def cost(size):
        return demand / size * (fee + lorry * math.ceil(size / load)) + size * 2

    sizes = [size for count in range(1, 200) for size in (count * load, math.sqrt(demand * (fee + lorry * count) / 2))]
    formula = f"{demand} / A1 * ({fee} + {lorry} * CEILING(A1 / {load})) + A1 * 2"
    return Problem("A1: 50\n", ["--vary", "A1", "--minimize", formula, "--bounds", "1.."], min(map(cost, sizes)))


def choice_from_a_table(draw):
    costs = [draw.randint(1, 999) for _ in range(draw.randint(5, 40))]
    formula = f"INDEX({{{'; '.join(map(str, costs))}}}, A1) + (A2 - {draw.uniform(-9, 9):.2f}) ^ 2"
    return Problem(
        inputs([1, 1]), ["--vary", "A1:A2", "--minimize", formula, "--bounds", f"A1=1..{len(costs)}"], min(costs)
    )


def price_for_whole_units(draw):
    market, loss, cost = draw.randint(200, 2000), draw.randint(2, 20), draw.randint(1, 8)
    optimum = max(((market - units) / loss - cost) * units for units in range(market))
    return Problem(
        "A1: 9\n", ["--vary", "A1", "--maximize", f"(A1 - {cost}) * MAX(0, INT({market} - {loss} * A1))"], optimum
    )


KINDS = [
    rounded_line_through_years,
    rounded_growth,
    whole_part_of_a_parabola,
    whole_slope,
    hinge,
    two_tariffs,
    line_by_its_absolute_misses,
    whole_numbers,
    largest_distance,
    order_size_with_discounts,
    whole_lorries,
    choice_from_a_table,
    price_for_whole_units,
]


@pytest.mark.parametrize("kind", KINDS)
def test_converged_means_solved(sheaf, kind):
    solved = 0
    for seed in range(PROBLEMS_OF_A_KIND):
        problem = kind(random.Random(f"{kind.__name__} {seed}"))
        done = sheaf("fit", write(problem.text), *problem.arguments, "--format", "json", status=None)
        result = json.loads(done.stdout)
        if result["converged"]:
            assert result["objective"] == pytest.approx(problem.optimum, rel=1e-3, abs=1e-6), (seed, problem)
            solved += 1
    assert solved >= PROBLEMS_OF_A_KIND * 9 // 10


@pytest.mark.parametrize("seed", range(PROBLEMS_OF_A_KIND))
def test_a_target_within_a_jump_is_not_reached(sheaf, seed):
    draw = random.Random(seed)
    edge, jump = draw.randint(2, 500), 10 ** draw.randint(4, 15)
    model = draw.choice([f"IF(A1 > {edge}, {jump}, A1 * 2)", f"A1 * 2 + {jump} * MAX(0, SIGN(A1 - {edge}))"])
    seek = ["fit", write("A1: 1\n"), "--vary", "A1", "--seek", model, "--to"]
    assert "misses the target" in sheaf(*seek, 2 * edge + draw.choice([0.5, 300]), status=1).stderr
    assert json.loads(sheaf(*seek, 2 * edge - 1, "--format", "json").stdout)["objective"] == pytest.approx(2 * edge - 1)
