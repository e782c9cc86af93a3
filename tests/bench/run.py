"""Times sheaf, LuaJIT, DuckDB, plain C++ and other spreadsheet engines on the same work, and prints Markdown tables."""

import argparse
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import engines
import peers
from cells import cell
from engines import BUILD, OTHERS, Case, OtherEngine, Unavailable
from programs import PROGRAMS
from tables import TABLES
from timing import Timing
from workloads import WORKLOADS, Workload, heavy_map

STEPS = ("load", "calculate", "edit")
SECTIONS = ("programs", "tables", "engines", "growth", "edits", "threads", "python")
SHEAF_CAP_SECONDS = 120


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    print_row(*columns)
    print_row(*["---"] * len(columns))


def figure(number: float) -> str:
    """Three significant digits, or all those before the point."""
    return f"{number:,.{max(0, 2 - math.floor(math.log10(number)))}f}" if number > 0 else "0"


def milliseconds(seconds: float) -> str:
    return figure(seconds * 1000)


def checked(case: Case, timing: Timing, expected: dict[str, float]) -> Timing:
    if timing.timed_out or not timing.agrees(expected):
        sys.exit(f"{case.name}: the answers are not {expected}:\n{case.log.read_text()}")
    return timing


def print_timing(case: Case, engine: str, timing: Timing) -> None:
    unfinished = next((step for step in STEPS if step not in timing.seconds), None) if timing.timed_out else None
    times = [milliseconds(timing.seconds[step]) if step in timing.seconds else "" for step in STEPS]
    if unfinished:
        left = case.cap - sum(timing.seconds.get(step, 0) for step in STEPS)
        times[STEPS.index(unfinished)] = f"over {milliseconds(left)}"
    print_row(case.name, engine, *times, f"{timing.megabytes:,.0f}" if timing.megabytes else "", timing.note)


class Benchmark:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options, self.scratch = options, scratch
        self.cases = 0

    def case(self, name: str, workload: Workload) -> Case:
        self.cases += 1
        return Case(name, workload, self.scratch / f"{self.cases}-{name}", SHEAF_CAP_SECONDS)

    def sheaf_alone(self, name: str, scale: float) -> Timing:
        case = self.case(name, WORKLOADS[name](scale))
        expected = case.prepare()
        return checked(case, case.sheaf(), expected)

    def beside(
        self, title: str, peer: str, command: Sequence[object], workloads: Mapping[str, Callable[[float], peers.Twins]]
    ) -> None:
        print_heading(f"{title} beside {peer}", "Workload", "sheaf, ms", f"{peer}, ms", "Ratio")
        ratios = []
        for name, make in workloads.items():
            result = peers.compare(make(self.options.scale), command, self.scratch / name)
            print_row(
                name, milliseconds(result.sheaf_seconds), milliseconds(result.peer_seconds), f"{result.ratio:.2f}"
            )
            ratios.append(result.ratio)
        print_row("**Geometric mean**", "", "", f"**{statistics.geometric_mean(ratios):.2f}**")

    def programs(self) -> None:
        self.beside("Programs", "LuaJIT", ("luajit", "twin"), PROGRAMS)

    def tables(self) -> None:
        self.beside("Tables", "DuckDB", (engines.install("duckdb")[0], "-c", peers.DUCKDB), TABLES)

    def other_engines(self) -> dict[str, OtherEngine]:
        ready = {}
        for name in self.options.against:
            try:
                ready[name] = engines.set_up(name, self.scratch)
                print(f"- {name} {ready[name].version}")
            except Unavailable as reason:
                print(f"- {name} is left out: {reason}")
        return ready

    def engines(self) -> None:
        others = self.other_engines()
        columns = ("Workload", "Engine", "Load, ms", "Calculation, ms", "One edit, ms", "Peak, MB", "Note")
        print_heading(f"Engines at scale {self.options.scale:g}", *columns)
        for name in self.options.workloads:
            case = self.case(name, WORKLOADS[name](self.options.scale))
            expected = case.prepare()
            print_timing(case, "**sheaf**", checked(case, case.sheaf(1), expected))
            print_timing(case, "plain C++", replace(case.plain(name), note="word for word" if name == "adam" else ""))
            if name == "adam":
                numeric = checked(case, case.plain("adam_numeric"), {"calculate": expected["calculate"]})
                print_timing(case, "plain C++", replace(numeric, note="purely numeric"))
            case.cap = self.options.cap
            for engine_name, engine in others.items():
                print_timing(case, engine_name, engine.run(case, expected))

    def growth(self) -> None:
        scales = self.options.scale, self.options.scale * 10
        title = f"sheaf from scale {scales[0]:g} to {scales[1]:g}"
        print_heading(title, "Workload", "Load and calculation, ms", "Growth", "Peak, MB", "Growth")
        for name in self.options.workloads:
            runs = [self.sheaf_alone(name, scale) for scale in scales]
            times = [1000 * (run.seconds["load"] + run.seconds["calculate"]) for run in runs]
            peaks = [run.megabytes or math.nan for run in runs]
            pairs = ((f"{figure(small)} to {figure(large)}", f"{large / small:.1f}") for small, large in (times, peaks))
            print_row(name, *(text for pair in pairs for text in pair))

    def edits(self) -> None:
        scale = self.options.scale * 10
        filldown = WORKLOADS["filldown"](scale)
        case = self.case("filldown", replace(filldown, fills=[cell("H", "G1*2"), *filldown.fills]))
        expected = {**case.prepare(), "aside": 42}
        seconds = checked(case, case.sheaf(more_edits=("aside", "G1", 21, "H1")), expected).seconds
        one_pass = case.plain("one_pass").seconds["calculate"]
        print_heading(f"Edits of filldown at scale {scale:g}", "Edit", "ms", "Against", "ms", "Ratio")
        for edit, took, against, yardstick in (
            ("An input, and reading the total", seconds["edit"], "One plain pass over the summed column", one_pass),
            ("A cell that no large range depends on", seconds["aside"], "The first calculation", seconds["calculate"]),
        ):
            print_row(edit, milliseconds(took), against, milliseconds(yardstick), figure(took / yardstick))

    def threads(self) -> None:
        workload, answer = heavy_map(self.options.scale)
        case = self.case("heavy_map", workload)
        one, two = (checked(case, case.sheaf(count), {"calculate": answer}).seconds["calculate"] for count in (1, 2))
        print_heading("A heavy MAP", "One thread, ms", "Two threads, ms", "Gain")
        print_row(milliseconds(one), milliseconds(two), figure(one / two))

    def python(self) -> None:
        columns = ("Set an input and read a result, µs", "A million numbers in, ms", "Out, ms")
        print_heading("From Python", "Engine", *columns)
        for name in ["sheaf", *(name for name in ("formualizer", "ironcalc") if name in self.options.against)]:
            try:
                call, inward, outward = engines.python_calls(name)
                print_row(name, figure(call * 1e6), milliseconds(inward), milliseconds(outward))
            except Unavailable as reason:
                print_row(name, f"cannot run: {reason}", "", "")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "workloads", nargs="*", metavar="WORKLOAD", help=f"any of {', '.join(WORKLOADS)} (default: all)"
    )
    parser.add_argument("--scale", type=float, default=1, help="from 0.01 up; growth and edits use ten times this")
    parser.add_argument("--against", nargs="*", choices=OTHERS, default=OTHERS, help="the other engines (default: all)")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS, help="the tables (default: all)")
    parser.add_argument("--cap", type=float, default=12, help="seconds for one run of another engine (default: 12)")
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(WORKLOADS):
        parser.error(f"no workload is named {', '.join(sorted(unknown))}")
    if not 0.01 <= options.scale <= 10:
        parser.error("the scale must be from 0.01 to 10")
    if options.scale > 1 and {"growth", "edits"} & set(options.only):
        parser.error("above scale 1, growth and edits would pass ten million cells: add --only engines")
    options.workloads = options.workloads or list(WORKLOADS)
    return options


def main() -> None:
    options = parse_options()
    build = ["cmake", "--build", str(BUILD), "--target", "sheaf_bench", "sheaf_plain"]
    if subprocess.run(build, stdout=sys.stderr, check=False).returncode:
        sys.exit("the benchmark's programs did not build")
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"- {processor[1] if processor else os.uname().machine}, {len(os.sched_getaffinity(0))} cores")
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(options, Path(scratch))
        for section in options.only:
            getattr(benchmark, section)()


if __name__ == "__main__":
    main()
