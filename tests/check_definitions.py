"""Checks that no two files define one type, inline function or constant: the linker would keep just one."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = ["api", "apps", "engine", "functions"]
# clang-format puts all that stands directly in a namespace at the start of a line.
TYPE = re.compile(r"(?:struct|class|union|enum class|enum) ([\w:]+)(?: final)?(?: : .*)? \{")
INLINE = re.compile(r"(?:\[\[.*\]\] )?(?:inline|constexpr) [^=({]*?(\w+\([^)]*\)?|\w+(?= =|\{))")


def definitions(path: Path) -> Iterator[str]:
    namespaces: list[str] = []
    for line in path.read_text(encoding="utf-8").splitlines():
        if opened := re.fullmatch(r"namespace ?([\w:]*) \{", line):
            namespaces.append(opened[1])
        elif line.startswith("}  // namespace"):
            namespaces.pop()
        elif "" not in namespaces and (found := TYPE.match(line) or INLINE.match(line)):
            yield "::".join([*namespaces, re.sub(r" \w+(?=[,)])", "", found[1])])


def main() -> int:
    places = defaultdict(set)
    for folder in FOLDERS:
        for path in [*(ROOT / folder).rglob("*.h"), *(ROOT / folder).rglob("*.cpp")]:
            for name in definitions(path):
                places[name].add(str(path.relative_to(ROOT)))
    clashes = {name: files for name, files in places.items() if len(files) > 1}
    for name, files in sorted(clashes.items()):
        print(f"{name} is defined in {' and '.join(sorted(files))}")
    return 1 if clashes else 0


if __name__ == "__main__":
    sys.exit(main())
