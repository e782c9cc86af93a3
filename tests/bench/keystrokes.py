"""Times the language server on files of 5,000 lines: keystrokes.py [PROGRAM]

Each figure is the median of 15, from the keystroke to the findings, or from the request to the completions.
"""

import itertools
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

LINES = 5_000
DOCUMENT = {"uri": "file:///nowhere/a.sheet"}
PROGRAM = """# The payment for loan {n}.
function MONTHLY_PAYMENT_{n}(principal, yearly_rate, years) = LET(
  monthly_rate, yearly_rate / 12,
  growth, REDUCE(1, SEQUENCE(years * 12), LAMBDA(so_far, month, so_far * (1 + monthly_rate))),
  IF(monthly_rate = 0, principal / years / 12, principal * monthly_rate * growth / (growth - 1)))
A{n}: {n}000
name principal_of_loan_{n} = A{n}
B{n} = ROUND(MONTHLY_PAYMENT_{n}(principal_of_loan_{n}, 4%, 2), 2)
expect MONTHLY_PAYMENT_{n}(1200, 0, 1) is 100
C{n} = TEXTJOIN(",", TRUE, MAP(SEQUENCE(3), LAMBDA(years, MONTHLY_PAYMENT_{n}(A{n}, 5%, years))))""".splitlines()
SHAPES: dict[str, Callable[[int], str]] = {
    "inputs and formulas": lambda n: (
        f"A{n}: {n}.5" if n % 2 else f"B{n} = ROUND(A{n - 1} * 1.2, {n % 7}) + SUM(A1:A{n})"
    ),
    "lambdas": lambda n: f"A{n} = LET(x, {n}, f, LAMBDA(y, x * y), SUM(MAP(SEQUENCE(3), f)))",
    "functions": lambda n: f"function F_{n}(x, y) = IF(x > {n}, y, F_{n // 2 + 1}(x + 1, y))",
    "misspelt names": lambda n: f"A{n} = SUMM(B{n}, {n})",
    "long formulas": lambda n: (
        f'D{n} = IFERROR(IF(AND(A{n} <> "", B{n} > {n}), VLOOKUP(A{n}, $F$1:$H$900, 3, FALSE) * (1 + $J$1) ^ {n % 9},'
        f' SUMIFS($C:$C, $A:$A, A{n}, $B:$B, ">=" & B{n})), "none")'
    ),
    "a program": lambda n: PROGRAM[n % len(PROGRAM)].format(n=n // len(PROGRAM) + 1),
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


def measure(program: str, line_of: Callable[[int], str]) -> str:
    server = Server(program)
    server.ask("initialize", {"capabilities": {}})
    lines = [line_of(n) for n in range(1, LINES)]
    lines.insert(LINES // 2 - 1, "Z1 = LET(total, 1, S")
    server.send("textDocument/didOpen", {"textDocument": DOCUMENT | {"text": "\n".join(lines)}})
    end = {"line": LINES // 2 - 1, "character": 99}
    last_letter = {"start": end | {"character": 19}, "end": end}
    top = {"line": 0, "character": 0}
    versions = itertools.count(1)

    def press(where: dict[str, Any], text: str) -> None:
        version = next(versions)
        change = {"textDocument": DOCUMENT | {"version": version}, "contentChanges": [{"range": where, "text": text}]}
        server.send("textDocument/didChange", change)
        server.wait_for(b'"version":%d' % version)

    def median(step: Callable[[int], None], waits: bool = True) -> str:
        spent = []
        for index in range(15):
            if waits:
                server.ask("textDocument/inlayHint", {"range": last_letter})  # which waits for the calculation
            start = time.perf_counter()
            step(index)
            spent.append(time.perf_counter() - start)
        return f"{statistics.median(spent) * 1e3:.1f}"

    figures = {
        "a letter": median(lambda index: press(last_letter, "SC"[index % 2])),
        "completion": median(lambda _: server.ask("textDocument/completion", {"position": end})),
        "without a pause": median(lambda index: press(last_letter, "CS"[index % 2]), waits=False),
        "a new first line": median(lambda _: press({"start": top, "end": top}, "\n")),
    }
    server.process.kill()
    server.process.wait()
    return ", ".join(f"{name} {figure} ms" for name, figure in figures.items())


if __name__ == "__main__":
    for shape, line_of in SHAPES.items():
        print(f"{shape}: {measure(sys.argv[1] if len(sys.argv) > 1 else 'build/sheaf', line_of)}")
