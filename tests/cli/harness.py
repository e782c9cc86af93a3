"""Where the program is, and how to run it with pipes or on a pseudo-terminal."""

import os
import re
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import pexpect
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("SHEAF_BUILD", "build")
PROGRAM = BUILD / "sheaf"
ENDLESS = "LET(f, LAMBDA(f, n, IF(n < 2, n, f(f, n - 1) + f(f, n - 2))), f(f, 90))"
SANITIZED = "SHEAF_SANITIZE:STRING=\n" not in (BUILD / "CMakeCache.txt").read_text()
PATIENCE = 400 if SANITIZED else 120  # seconds after which a test counts as hung
not_sanitized = pytest.mark.skipif(SANITIZED, reason="the sanitizers need memory and libraries of their own")


def run(*arguments: object, status: int | None = 0, **options) -> subprocess.CompletedProcess[str]:
    """Runs sheaf and checks its exit status, unless that is None. `options` are those of subprocess.run."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": PATIENCE} | options
    result = subprocess.run([PROGRAM, *map(str, arguments)], encoding="utf-8", check=False, **options)
    assert status in (None, result.returncode), f"exit status {result.returncode}\n{result.stdout}{result.stderr}"
    return result


def run_in_shell(script: str) -> subprocess.CompletedProcess[str]:
    """With sheaf on the path, and standard error in `stdout` too."""
    return subprocess.run(
        ["bash", "-c", script],
        env=os.environ | {"PATH": f"{BUILD}{os.pathsep}{os.environ['PATH']}"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=PATIENCE,
        check=False,
    )


def write(text: str, name: str = "a.sheet") -> str:
    """Gives the file's name, to pass on."""
    Path(name).write_text(text, encoding="utf-8")
    return name


def replace(text: str, name: str = "a.sheet") -> None:
    """For a file that is being watched, which `write` would leave empty for a moment."""
    Path(write(text, "replacement")).replace(name)


def wait_until(is_so: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def without_escapes(text: str) -> str:
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z@]|\r", "", text)


class Terminal:
    """sheaf on a pseudo-terminal."""

    PROMPT = "sheaf> "

    def __init__(self, *arguments: object, size: tuple[int, int] = (24, 80), **variables: str) -> None:
        self.child = pexpect.spawn(
            str(PROGRAM),
            [str(argument) for argument in arguments],
            env=os.environ | {"TERM": "xterm"} | variables,
            dimensions=size,
            encoding="utf-8",
            timeout=PATIENCE,
        )
        self.child.delaybeforesend = None

    def send(self, keys: str) -> None:
        self.child.send(keys)

    def wait_for(self, text: str) -> str:
        """Gives what was shown before the text."""
        self.child.expect_exact(text)
        return without_escapes(self.child.before)

    def wait_until_idle(self) -> None:
        """Returns once the program sleeps, as it does when it waits for a key."""
        stat, deadline = Path(f"/proc/{self.child.pid}/stat"), time.monotonic() + PATIENCE
        while (state := stat.read_text().rpartition(")")[2].split()[0]) != "S":
            assert state != "Z", f"the program has ended: {self.child.read()}"
            assert time.monotonic() < deadline, "the program is still at work"
            time.sleep(0.01)

    def enter(self, keys: str, prompt: str = PROMPT) -> str:
        """Types a line at a prompt, and gives what is printed before the next."""
        self.wait_until_idle()  # the prompt is printed before the terminal stops echoing
        self.send(keys + "\r")
        self.wait_for("\n")
        output = self.wait_for(prompt).strip("\n")
        self.wait_until_idle()  # until then, the terminal itself would act on a Ctrl-R or a Ctrl-D
        return output

    def finish(self, status: int | None = 0) -> str:
        """Gives the rest of the output, escape sequences and all. A status of None is death by a signal."""
        self.child.expect(pexpect.EOF)
        self.child.close()
        assert self.child.exitstatus == status, self.child.before
        return self.child.before
