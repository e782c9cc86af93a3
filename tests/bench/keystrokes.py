"""Times the language server on files of 5,000 lines: keystrokes.py [PROGRAM]

Each figure is the median of 15 keystrokes in the middle of the file, by the clock and in the server's CPU time.
"""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

LINES = 5_000
DOCUMENT = {"uri": "file:///nowhere/a.sheet"}
SHAPES: dict[str, Callable[[int], str]] = {
    "inputs and formulas": lambda n: (
        f"A{n}: {n}.5" if n % 2 else f"B{n} = ROUND(A{n - 1} * 1.2, {n % 7}) + SUM(A1:A{n})"
    ),
    "lambdas": lambda n: f"A{n} = LET(x, {n}, f, LAMBDA(y, x * y), SUM(MAP(SEQUENCE(3), f)))",
    "functions": lambda n: f"function F_{n}(x, y) = IF(x > {n}, y, F_{n // 2 + 1}(x + 1, y))",
    "misspelt names": lambda n: f"A{n} = SUMM(B{n}, {n})",
}


class Server:
    def __init__(self, program: str) -> None:
        self.process = subprocess.Popen([program, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.process.stdin and self.process.stdout
        self.input, self.output = self.process.stdin, self.process.stdout

    def send(self, method: str, parameters: dict[str, Any], **more: int) -> None:
        body = json.dumps({"method": method, "params": {"textDocument": DOCUMENT} | parameters, **more}).encode()
        self.input.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.input.flush()

    def wait_for(self, mark: bytes) -> None:
        while mark not in self.output.read(int(self.output.readline().split(b":")[1]) + 2):
            continue

    def ask(self, method: str, parameters: dict[str, Any]) -> None:
        self.send(method, parameters, id=1)
        self.wait_for(b'"id":1')

    def clocks(self) -> tuple[float, float]:
        threads = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return time.perf_counter() * 1e3, sum(int(thread.read_text().split()[0]) for thread in threads) / 1e6


def measure(program: str, line_of: Callable[[int], str]) -> str:
    server = Server(program)
    server.ask("initialize", {"capabilities": {}})
    lines = [line_of(n) for n in range(1, LINES)]
    lines.insert(LINES // 2, "Z1 = LET(total, 1, S")
    server.send("textDocument/didOpen", {"textDocument": DOCUMENT | {"text": "\n".join(lines)}})
    end = {"line": LINES // 2, "character": 99}
    where = {"start": end | {"character": 19}, "end": end}
    spent: dict[str, list[list[float]]] = {"findings": [], "completion": []}
    for version in range(1, 16):
        server.ask("textDocument/inlayHint", {"range": where})  # which waits for the calculation
        start = server.clocks()
        server.ask("textDocument/completion", {"position": end})
        middle = server.clocks()
        change = {"range": where, "text": "SC"[version % 2]}
        document = DOCUMENT | {"version": version}
        server.send("textDocument/didChange", {"textDocument": document, "contentChanges": [change]})
        server.wait_for(b'"version":%d' % version)
        spent["findings"].append([b - a for a, b in zip(middle, server.clocks(), strict=True)])
        spent["completion"].append([b - a for a, b in zip(start, middle, strict=True)])
    server.process.kill()
    server.process.wait()
    medians = {name: [statistics.median(column) for column in zip(*rows, strict=True)] for name, rows in spent.items()}
    return ", ".join(f"{name} {wall:.1f} ms ({cpu:.1f} of CPU)" for name, (wall, cpu) in medians.items())


if __name__ == "__main__":
    for shape, line_of in SHAPES.items():
        print(f"{shape}: {measure(sys.argv[1] if len(sys.argv) > 1 else 'build/sheaf', line_of)}")
