"""What every command does on a terminal and in a pipe."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import ENDLESS, PATIENCE, PROGRAM, Terminal, replace, without_escapes, write


def test_progress_shows_on_a_terminal_and_ctrl_c_stops():
    terminal = Terminal("eval", ENDLESS)
    terminal.wait_for("Ctrl-C stops")
    terminal.send("\x03")
    assert "stopped" in terminal.finish(status=None)
    assert terminal.child.signalstatus == signal.SIGINT


def test_a_terminal_elides_long_and_wide_tables_and_a_pipe_does_not(sheaf):
    lines = without_escapes(Terminal("eval", "SEQUENCE(1000, 50)", size=(24, 60)).finish()).splitlines()
    assert len(lines) < 50
    assert max(map(len, lines)) <= 60
    assert "… 961 more rows" in lines
    assert lines[-2].split()[0] == "49951"
    assert "more columns" in lines[-1]
    assert len(sheaf("eval", "SEQUENCE(1000, 50)").stdout.split()) == 50_000


def test_colour_only_on_a_terminal(sheaf):
    assert "\x1b[31m#DIV/0!" in Terminal("eval", "1/0").finish()
    assert "\x1b" not in sheaf("eval", "1/0").stdout


def test_watch_follows_the_files_that_were_read():
    terminal = Terminal("run", write('table A1 from "data.csv"\n'), "--show", "A1 * 2", "--watch")
    assert "data.csv" in terminal.wait_for("Watching")
    for number in (21, 22):
        Path("data.csv").write_text(f"{number}\n")
        terminal.wait_for(str(number * 2))
    terminal.wait_for("Watching")
    terminal.send("\x03")
    terminal.finish(status=None)


def test_watch_gives_up_a_runaway_formula_that_is_mended():
    terminal = Terminal("run", write(f"A1 = {ENDLESS}\n"), "--show", "A1", "--watch")
    terminal.wait_for("Ctrl-C stops")
    replace("A1 = 6 * 7\n")
    assert "42" in terminal.wait_for("Watching")
    terminal.child.close()


def test_watch_finds_new_tests():
    write("expect TRUE\n")
    terminal = Terminal("test", ".", "--watch")
    terminal.wait_for("1 passed")
    write("expect TRUE\n", "b.sheet")
    terminal.wait_for("2 passed")
    terminal.child.close()


def test_a_closed_pipe_ends_quietly():
    with subprocess.Popen(
        [PROGRAM, "eval", "SEQUENCE(1e5)"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        assert process.stdout.readline().split() == [b"1"]
        process.stdout.close()
        assert process.stderr.read() == b""
        assert process.wait(PATIENCE) == -signal.SIGPIPE


def test_output_that_cannot_be_written_is_an_error(sheaf):
    with open("/dev/full", "w") as full:
        assert "standard output" in sheaf("eval", "1", stdout=full, status=2).stderr


# Every command, on a workbook that has control characters wherever they can stand.
HOSTILE_NAME = "\x1b[2J\x9b.sheet"
HOSTILE = """\
# \x1b[2J
function F\x9b(x\x9b) = x\x9b  & "\x1b[2J" & NOPE\x9b
name n\x9b = A1
["\\u001b[2J"]
A1: \x1b[2J\x07
A2: 1
B1 = F\x9b(n\x9b)
B2 = A2 * 2
format B2 0"\x1b[2J"
expect B1 is "\x1b[2J"
"""
EVERY_COMMAND = [
    ["run", HOSTILE_NAME],
    *(["run", HOSTILE_NAME, "--format", form] for form in ("csv", "json", "markdown")),
    ["run", "missing" + HOSTILE_NAME],
    ["run", "broken.sheet"],
    ["convert", HOSTILE_NAME, "missing/" + HOSTILE_NAME],
    ["fmt", "--check", HOSTILE_NAME],
    ["eval", "INDIRECT(A1)", "--file", HOSTILE_NAME],
    ["eval", "\x1b[2J"],
    *([name, HOSTILE_NAME] for name in ("test", "check", "fmt", "profile", "functions")),
    *([name, HOSTILE_NAME, "B1"] for name in ("trace", "why", "inline")),
    ["fit", HOSTILE_NAME, "--vary", "A2", "--seek", "B2", "--to", "4", "--write"],
    ["plot", HOSTILE_NAME, "{A1, A1; 1, B2; 2, 3}", "--title", "\x1b[2J"],
    ["sweep", HOSTILE_NAME, "--scenarios", "rows.csv", "--show", "A1:B1"],
    ["help", "\x1b[2J"],
    ["run", "--\x1b[2J"],
    ["\x1b[2J"],
]


def write_hostile_files() -> None:
    write(HOSTILE, HOSTILE_NAME)
    write("A1 = \x1b[2J\n", "broken.sheet")
    write("n\x9b\n\x1b[2J\n", "rows.csv")


@pytest.mark.parametrize("words", EVERY_COMMAND, ids=lambda words: ascii(words[0]))
def test_no_command_sends_a_users_control_characters_to_a_terminal(sheaf, words):
    write_hostile_files()
    terminal = Terminal(*words, TERM="dumb")
    output = terminal.child.read().replace("\r\n", "\n")
    terminal.child.close()
    assert terminal.child.exitstatus in (0, 1, 2)
    assert output
    # What other programs may read is exact in a pipe.
    if words[0] not in ("functions", "inline", "sweep") and "--format" not in words:
        output += sheaf(*words, status=None).stdout
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f]", output)


@pytest.mark.parametrize("form", ["table", "csv", "json", "markdown"])
@pytest.mark.parametrize("show", [[], ["--show", "A1"], ["--show", "{A1, INDIRECT(A1)}"]])
def test_control_characters_never_reach_a_terminal(form, show):
    file = write('["\\u001b[31m"]\nA1: "x\\u001b[2J\\u0007\\u009b\\r\\u007f\\u202ey"\n[Two]\n')
    output = Terminal("run", file, "--format", form, *show, NO_COLOR="1").finish().replace("\r\n", "\n")
    assert "u001b" in output
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", output)


@pytest.mark.parametrize(
    "words", [*EVERY_COMMAND, ["repl"], ["--help"], ["manual", "man"]], ids=lambda words: ascii(words[0])
)
def test_no_command_complains_of_a_closed_pipe(sheaf, words):
    write_hostile_files()
    usual = sheaf(*words, input="1\n", status=None)
    write_hostile_files()
    reader, writer = os.pipe()
    os.close(reader)
    result = sheaf(*words, input="1\n", stdout=writer, status=-signal.SIGPIPE if usual.stdout else usual.returncode)
    os.close(writer)
    assert usual.stderr.startswith(result.stderr)


def test_a_terminal_labels_a_range_and_a_pipe_does_not(sheaf):
    book = write("C7 = SEQUENCE(2, 2)\n")
    lines = without_escapes(Terminal("run", book, "--show", "C7:D").finish()).splitlines()
    assert [line.split() for line in lines] == [["C", "D"], ["7", "1", "2"], ["8", "3", "4"]]
    assert sheaf("run", book, "--show", "C7:D").stdout.split() == ["1", "2", "3", "4"]
