"""The REPL on a pseudo-terminal: keys, history, completion and questions."""

from pathlib import Path

import pytest
from harness import Terminal


def start(*arguments, **options) -> Terminal:
    terminal = Terminal(*arguments, **options)
    terminal.wait_for(Terminal.PROMPT)
    terminal.wait_until_idle()
    return terminal


def test_editing_wide_characters_and_several_lines():
    terminal = start(LC_ALL="C")
    assert terminal.enter('LEN("日本語x\x7f")') == "3"
    terminal.enter("SUM(1,", prompt="...> ")
    assert terminal.enter("\t2)") == "3"
    assert terminal.enter("* 2\x01ans ") == "6"
    terminal.send("\x04")
    terminal.finish()


def test_history_lasts_and_can_be_searched():
    first, second = start(), start()
    first.enter("111 + 1")
    second.enter("222 + 2")
    for terminal in (first, second):
        terminal.send(":quit\r")
        terminal.finish()
    terminal = start()
    assert terminal.enter("\x1b[A\x1b[A") == "224"
    terminal.send("\x12111")
    terminal.send("\x05\r")
    terminal.wait_for("112")


@pytest.mark.parametrize(
    ("typed", "rest", "shown"),
    [
        ("1 + sumprod", "{2, 3}, {4, 5})", "24"),
        ("gros", "10)", "12"),
        ("Repor", "A2", "24"),
        ("unit_pr", " * 2", "24"),
        (":sho", "Report!A3", "36"),
        (":load mo", "", ""),
    ],
)
def test_completion(typed, rest, shown):
    Path("model.sheet").write_text(
        "function GROSS(price) = price * 1.2\n[Report]\nA1:A3 = ROW() * 12\nname unit_price = A1\n"
    )
    terminal = start("repl", "model.sheet")
    terminal.send(typed)
    terminal.wait_for(typed)
    terminal.send("\t")
    terminal.child.expect(r"[(!]|ice|w |sheet")
    assert terminal.enter(rest) == shown


def test_completion_knows_the_variables_in_view():
    terminal = start()
    terminal.send("LET(my_price, 4, 2 * my_p")
    terminal.wait_for("* my_p")
    terminal.send("\t")
    terminal.wait_for("rice")
    assert terminal.enter(")") == "8"


def test_completion_lists_the_choices():
    terminal = start()
    terminal.send("averagei\t")
    terminal.wait_for("AVERAGEIF")
    terminal.send("\t")
    assert "AVERAGEIF(" in terminal.wait_for("AVERAGEIFS(")


def test_ctrl_c_stops_a_calculation_and_keeps_the_work():
    terminal = start()
    for line in ("function FIB(n) = IF(n < 2, n, FIB(n - 1) + FIB(n - 2))", "A1: 90"):
        terminal.enter(line)
    terminal.send("B1 = FIB(A1)\r")
    terminal.wait_for("Ctrl-C stops")
    terminal.send("\x03")
    assert "Stopped" in terminal.wait_for(Terminal.PROMPT)
    terminal.enter("A1: 10")
    assert terminal.enter("B1") == "55"


def test_ctrl_c_drops_what_is_being_typed():
    terminal = start()
    terminal.enter("SUM(1,", prompt="...> ")
    terminal.send("999")
    terminal.wait_for("999")
    terminal.wait_until_idle()
    terminal.send("\x03")
    terminal.wait_for(Terminal.PROMPT)
    assert terminal.enter("2") == "2"


def test_a_terminal_shows_what_a_new_formula_gives():
    terminal = start()
    assert terminal.enter("A1 = 2 * 3") == "→ 6"
    assert terminal.enter("B1 = SEQUENCE(2, 1, A1)") == "→ {6; 7}"
    assert terminal.enter("C1:C2 = B1 * 2") == "→ {12; 14}"
    assert "did you mean SUM?" in terminal.enter("D1 = SUMM(1)")
    assert terminal.enter("A2: 5") == ""


def test_help_breaks_between_words_on_a_narrow_terminal():
    terminal = start(size=(24, 60))
    for entry in (":help", ":help VLOOKUP", ":help ADAM_RATE"):
        assert max(map(len, terminal.enter(entry).splitlines())) <= 60


def test_a_file_that_has_gone_bad_on_disk_spoils_no_edit_or_undo():
    Path("lib.sheet").write_text("function F() = 1\n")
    terminal = start()
    terminal.enter('use "lib.sheet"')
    Path("lib.sheet").write_text("function F() = (\n")
    assert "never closed" in terminal.enter('use "lib.sheet"')
    assert terminal.enter("set rows 50") == ""
    Path("lib.sheet").write_text("function F() = 2\n")
    terminal.enter('use "lib.sheet"')
    assert terminal.enter("F()") == "2"
    terminal.enter(":undo")
    assert terminal.enter("F()") == "1"


def test_leaving_with_unsaved_changes_asks():
    terminal = start()
    terminal.enter("A1: 1")
    terminal.send("\x04")
    terminal.wait_for("unsaved changes. Discard them? [y/N] ")
    terminal.enter("")
    assert terminal.enter("A1") == "1"
    terminal.enter(":quit", prompt="[y/N] ")
    terminal.send("y\r")
    terminal.finish()


def test_save_asks_if_the_file_has_changed_on_disk():
    Path("a.sheet").write_text("A1: 1\n")
    terminal = start("repl", "a.sheet")
    terminal.enter("A1: 2")
    Path("a.sheet").write_text("A1: theirs\n")
    assert "changed on disk" in terminal.enter(":save", prompt="[y/N] ")
    terminal.enter("n")
    assert Path("a.sheet").read_text() == "A1: theirs\n"
    terminal.enter(":save", prompt="[y/N] ")
    terminal.enter("y")
    assert Path("a.sheet").read_text() == "A1: 2\n"
    terminal.send("\x04")
    terminal.finish()


@pytest.mark.parametrize("line_end", ["\r", "\n", "\r\n"])
def test_a_pasted_function_goes_on_over_its_indented_lines(line_end):
    terminal = start()
    lines = [
        "function F(x) = LET(",
        "\ty, x * 2,",
        "\ty)",
        "  + 100",
        "",
        "  + 1000",
        "expect F(1)",
        "  is 1102",
        "F(1) * 2",
        "",
    ]
    terminal.send(line_end.join(lines))
    assert "expected" not in terminal.wait_for("2204")


def test_an_indented_line_that_comes_late_continues_the_statement():
    terminal = start()
    terminal.enter("function F(x) = x")
    assert "continues" in terminal.enter("  + 100")
    assert terminal.enter("F(1)") == "101"
    assert terminal.enter("  -3") == "-3"


@pytest.mark.parametrize(
    ("keys", "shown"),
    [
        ("10 + 20\x1b[1;5D3", "330"),
        ("10 + 20\x1b[1;3D\x1b[1;3D3", "330"),
        ("10 + 20\x1bOd3", "330"),
        ("10 + 20\x1b[1~\x1b[1;5C0\x1b[4~0", "300"),
        ("10 + 20\x1b[H\x1b[3;5~", "20"),
        ("\x1b[5~ + 1", "8"),
        ("1\x1b[2~\x1bOP\x1b[15~\x1b[24;5~\x1b[Z\x1b[200~2\x1b[201~", "12"),
    ],
)
def test_special_keys_move_or_do_nothing(keys, shown):
    terminal = start()
    terminal.enter("7")
    assert terminal.enter(keys) == shown
