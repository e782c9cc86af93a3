"""Checks that includes run one way, that public headers include only the standard library, and folders' sizes."""

import re
import sys
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PHASES = ["value", "syntax", "builtin", "run", "compile", "grid", "formats", "edit", "tools"]
ENGINE = [f"engine/{phase}" for phase in PHASES]
PUBLIC = "api/include"
MOST_MODULES = 22
# What each folder may include besides itself.
ALLOWED = {layer: ENGINE[:index] for index, layer in enumerate(ENGINE)} | {
    "functions": ENGINE[: PHASES.index("run") + 1],
    "api": [*ENGINE, "functions/catalog.h"],
    "apps": [*ENGINE, "functions/catalog.h"],
    "apps/python": [],
    "examples": [],
    PUBLIC: [],
}


def sources_in(folder: str) -> list[Path]:
    return sorted(path for path in (ROOT / folder).rglob("*") if path.suffix in (".h", ".cpp"))


def faults_in(folder: str, path: Path) -> list[str]:
    faults = []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if own := re.match(r'\s*#\s*include\s*"(.*)"', line):
            is_allowed = any(Path(own[1]).is_relative_to(other) for other in [folder, *ALLOWED[folder]])
        else:
            is_allowed = folder != PUBLIC or not re.match(r"\s*#\s*include\s*<.*[./]", line)
        # From fmt 12 on, that header lacks fmt::format.
        if not is_allowed or "<fmt/core.h>" in line:
            faults.append(f"{path.relative_to(ROOT)}:{number}: {folder} may not {line.strip()}")
    return faults


def crowded_folders() -> list[str]:
    modules = {path.with_suffix("") for folder in ALLOWED for path in sources_in(folder)}
    counts = Counter(module.parent.relative_to(ROOT) for module in modules)
    return [f"{folder} holds {count} modules: split it" for folder, count in counts.items() if count > MOST_MODULES]


def main() -> int:
    faults = [fault for folder in ALLOWED for path in sources_in(folder) for fault in faults_in(folder, path)]
    faults += crowded_folders()
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
