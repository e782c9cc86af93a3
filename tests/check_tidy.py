"""Runs clang-tidy on every source. Usage: check_tidy.py CLANG_TIDY BUILD_FOLDER SOURCE...

Most of clang-tidy's time goes to the standard library's headers, so this includes many sources into one unit. Sources
whose private names could clash go to different units. Only a source that fails by itself is reported.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MOST_SOURCES = 24
# Every family of built-ins has a table of this name, which a macro makes unique.
TABLE = "kFunctions"
# clang-format puts all that stands directly in a namespace at the start of a line.
DECLARED = re.compile(
    r"^(?:(?:struct|class|union|enum class|enum|using|concept) (\w+)(?![\w:])"
    r"|(?!namespace|template|static_assert)[\w\[][^=;{\n]*?[ *&>](\w+)(?:\[\w*\])*(?:\(| =|\{|;))",
    re.MULTILINE,
)
# These would reach the sources that follow, or are checked only in the main file.
NEEDS_OWN_UNIT = re.compile(r"^(?: *namespace \w+ =|using namespace|#define|int main\()", re.MULTILINE)
# The flags that decide what clang parses, which leaves out precompiled headers and g++'s own options.
KEPT_FLAG = re.compile(r"-(?:D|I|isystem|std=|W(?!invalid-pch))")


@cache
def names_in(path: Path) -> frozenset[str]:
    return frozenset(kind or other for kind, other in DECLARED.findall(path.read_text())) - {TABLE}


@cache
def headers_of(path: Path) -> frozenset[Path]:
    direct = [ROOT / name for name in re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE)]
    return frozenset(each for header in direct if header.exists() for each in [header, *headers_of(header)])


@dataclass(frozen=True)
class Source:
    path: Path
    flags: tuple[str, ...]
    public: frozenset[str]  # the names from the project's headers
    private: frozenset[str]
    is_alone: bool


def read_source(path: Path, command: str) -> Source:
    words = shlex.split(command.replace("-isystem ", "-isystem"))
    public = frozenset(name for header in headers_of(path) for name in names_in(header))
    flags = tuple(word for word in words if KEPT_FLAG.match(word))
    return Source(path, flags, public, names_in(path) - public, bool(NEEDS_OWN_UNIT.search(path.read_text())))


@dataclass
class Unit:
    sources: list[Source] = field(default_factory=list)

    def has_room_for(self, new: Source) -> bool:
        return len(self.sources) < MOST_SOURCES and all(
            old.flags == new.flags
            and not (old.is_alone or new.is_alone)
            and old.private.isdisjoint(new.private)
            and old.private.isdisjoint(new.public)
            and old.public.isdisjoint(new.private)
            for old in self.sources
        )


def pack(sources: Iterable[Source]) -> list[Unit]:
    units: list[Unit] = []
    for source in sources:
        unit = next((unit for unit in units if unit.has_room_for(source)), None)
        if unit is None:
            units.append(unit := Unit())
        unit.sources.append(source)
    return sorted(units, key=lambda unit: -len(unit.sources))


def findings(tidy: str, sources: list[Source]) -> str:
    def run(path: object, *options: str) -> str:
        command = [tidy, "--quiet", f"--config-file={ROOT}/.clang-tidy", *options, str(path), "--", *sources[0].flags]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        return (result.stdout or result.stderr or f"{path}: {tidy} failed\n") if result.returncode else ""

    if len(sources) <= 1:
        return run(sources[0].path) if sources else ""
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as unit:
        for number, source in enumerate(sources):
            unit.write(f'#define {TABLE} {TABLE}{number}\n#include "{source.path}"  // NOLINT\n#undef {TABLE}\n')
        unit.flush()
        together = run(unit.name, f"--header-filter=^{re.escape(str(ROOT))}/")
    if not together:
        return ""
    # Either a source is at fault or two of them clash. Those that the findings name go alone, or else half of all.
    named = [source for source in sources if f"{source.path}:" in together]
    parts = [[source] for source in named] + [[source for source in sources if source not in named]]
    return "".join(findings(tidy, part) for part in (parts if named else [sources[::2], sources[1::2]]))


def main(tidy: str, build: str, *names: str) -> int:
    entries = json.loads(Path(build, "compile_commands.json").read_text())
    commands = {Path(entry["file"]).resolve(): entry["command"] for entry in entries}
    paths = [Path(name).resolve() for name in names]
    if unknown := [str(path) for path in paths if path not in commands]:
        sys.exit(f"no target of {build} compiles {', '.join(unknown)}")
    units = pack(read_source(path, commands[path]) for path in paths)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        report = "".join(pool.map(lambda unit: findings(tidy, unit.sources), units))
    print(report, end="")
    return 1 if report else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
