"""Times workbooks of many shapes at one size and at ten times that, and prints a table of docs/performance.md."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cells import column_name
from engines import BUILD

RUNS = 3


@dataclass(frozen=True)
class Shape:
    title: str
    size: int
    text: Callable[[int], str]
    check: str  # a formula, with {n} for the size and {last} for the column of that number
    answer: Callable[[int], float]
    in_repl: bool = False


def each(lines: str) -> Callable[[int], str]:
    return lambda n: "".join(lines.format(i=i, next=i + 1) + "\n" for i in range(1, n + 1))


def sized(text: str) -> Callable[[int], str]:
    return lambda n: text.format(n=n, last=column_name(n - 1))


def triangle(n: int) -> int:
    return n * (n + 1) // 2


def same(n: int) -> int:
    return n


ROWS = "A1:A{n} = ROW()\nB1:B{n} = "
COLUMNS = "A1:{last}1 = COLUMN()\nA2:{last}2 = "
SHAPES = [
    Shape("Different formulas in a chain", 10_000, each("A{i} = A{next} + {i}"), "A1", triangle),
    Shape("Sheets in a chain", 900, each("[S_{i}]\nA1 = IFERROR(S_{next}!A1) + 1"), "A1", same),
    Shape("Named ranges", 5_000, each("name n_{i} = A{i}\nA{i}: 1\nB{i} = n_{i}"), "SUM(B:B)", same),
    Shape("Named functions", 5_000, each("function F_{i}(x) = x * {i}\nA{i} = F_{i}(1)"), "SUM(A:A)", triangle),
    Shape("The same, entered in the REPL", 2_000, each("function F_{i}(x) = x * {i}\nA{i} = F_{i}(1)\nA{i}"),
          "SUM(A:A)", triangle, in_repl=True),
    Shape("A chain that runs upward", 100_000, sized("A1:A{n} = A2 + 1"), "A1", same),
    Shape("A chain through `INDIRECT`", 20_000, sized('A1:A{n} = INDIRECT("A" & ROW() + 1) + 1'), "A1", same),
    Shape("A spill in each row", 20_000, sized(ROWS + 'SPLIT("x," & A1, ",")'), "SUM(C:C)", triangle),
    Shape("One cycle, `SUM(A:A)` down column A", 10_000, sized("A1:A{n} = SUM(A:A)"), "COUNTIF(A:A, #REF!)", same),
    Shape("`SUM($A1:A1)` filled across", 1_800, sized(COLUMNS + "SUM($A1:A1)"), "{last}2", triangle),
    Shape("`HLOOKUP` filled across", 1_800, sized(COLUMNS + "HLOOKUP(A1, $1:$1, 1, FALSE)"), "SUM(2:2)", triangle),
    Shape("`RANK` of each row", 20_000, sized(ROWS + "RANK(A1, A:A)"), "SUM(B:B)", triangle),
    Shape('`SUMIF(A:A, "<=" & A1)` of each row', 20_000, sized(ROWS + 'SUMIF(A:A, "<=" & A1)'), "B{n}", triangle),
    Shape("`MEDIAN` of a column in each row's `LET`", 20_000, sized(ROWS + "LET(r, A:A, MEDIAN(r))"), "SUM(B:B) / {n}",
          lambda n: (n + 1) / 2),
    Shape("`REDUCE` that stacks rows", 50_000, sized("A1 = ROWS(REDUCE(0, SEQUENCE({n}), LAMBDA(a, x, VSTACK(a, x))))"),
          "A1 - 1", same),
    Shape("`SUM(A1:A$n)` of each row, which adds n²/2 numbers", 5_000, sized(ROWS + "SUM(A1:A${n})"), "B1", triangle),
    Shape("`SUMPRODUCT((A:A = A1) * A:A)` of each row", 1_000,
          sized(ROWS + "SUMPRODUCT((A:A = A1) * A:A)"), "SUM(B:B)", triangle),
]  # fmt: skip


def run_once(shape: Shape, size: int, file: Path) -> tuple[float, float]:
    """Milliseconds and peak megabytes of the whole command."""
    check = shape.check.format(n=size, last=column_name(size - 1))
    file.write_text(f"{shape.text(size)}\n{check if shape.in_repl else ''}\n")
    words = ["repl"] if shape.in_repl else ["run", str(file), "--show", check, "--format", "json"]
    command = ["/usr/bin/time", "-f", "%M", str(BUILD / "sheaf"), *words, "--threads", "1"]
    with file.open() as entries:
        start = time.perf_counter()
        result = subprocess.run(command, stdin=entries, capture_output=True, check=True)
        seconds = time.perf_counter() - start
    answer = float(result.stdout.split()[-1]) if shape.in_repl else json.loads(result.stdout)[0][0]
    if answer != shape.answer(size):
        sys.exit(f"{shape.title}: the answer is {answer}, not {shape.answer(size)}")
    return seconds * 1000, int(result.stderr.split()[-1]) / 1024


def main() -> None:
    print("| Shape | n | ms, at n and 10 n | Growth | Peak, MB | Growth |\n" + "| --- " * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for shape in SHAPES:
            sizes = shape.size, 10 * shape.size
            runs = [[run_once(shape, size, Path(scratch, "a.sheet")) for _ in range(RUNS)] for size in sizes]
            row = [shape.title, f"{shape.size:,}"]
            for measure in range(2):
                small, large = (statistics.median(run[measure] for run in at_size) for at_size in runs)
                row += [f"{small:,.0f} to {large:,.0f}", f"{large / small:.1f}"]
            print("| " + " | ".join(row) + " |", flush=True)


if __name__ == "__main__":
    main()
