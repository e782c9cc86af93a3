"""The language server's framing, a session in Neovim, and the two grammars."""

import json
import os
import random
import re
import subprocess
from pathlib import Path

import pytest
from babi.highlight import Grammars, highlight_line
from harness import BUILD, PATIENCE, PROGRAM, ROOT, write

URI = "file:///nowhere/a.sheet"


def frame(body: object) -> bytes:
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(data), data)


class Server:
    def __init__(self) -> None:
        self.process = subprocess.Popen([PROGRAM, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def send(self, data: bytes) -> None:
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def reply_to(self, data: bytes) -> dict:
        self.send(data)
        while True:
            length = int(self.process.stdout.readline().split(b":")[1])
            if "id" in (message := json.loads(self.process.stdout.read(length + 2))):
                return message

    def ask(self, method: str, parameters: object = None) -> dict:
        return self.reply_to(frame({"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}))

    def open(self, text: str) -> None:
        self.send(frame({"method": "textDocument/didOpen", "params": {"textDocument": {"uri": URI, "text": text}}}))


@pytest.fixture
def server():
    server = Server()
    with server.process:
        yield server
        server.process.kill()


def test_malformed_messages_get_an_error_reply_and_the_server_goes_on(server):
    assert server.ask("textDocument/hover")["error"]["code"] == -32002
    assert server.ask("initialize", 5)["error"]["code"] == -32602
    server.ask("initialize", {"capabilities": {}})
    server.open("A1 = 1\n")
    for data, code in [
        (frame(b"{"), -32700),
        (frame(b""), -32700),
        (frame(b'"\xff"'), -32700),
        (b"Content-Length: -1\r\n\r\n{}", -32700),
        (frame([1]), -32600),
        (b"Content-Type: text\r\n\r\n", -32700),
        (b"Content-Length: 99999999999999999999\r\n\r\n", -32700),
        (frame(b"[" * 100_000 + b"]" * 100_000), -32600),
        (frame({"id": 1}), -32600),
        (frame({"id": {}, "method": "shutdown"}), -32600),
        (frame({"id": 1, "method": "no/such"}), -32601),
    ]:
        assert server.reply_to(data)["error"]["code"] == code, data[:40]
    server.send(frame({"method": "textDocument/didChange", "params": {"textDocument": {"uri": URI}}}))
    document = {"textDocument": {"uri": URI}}
    for parameters in [None, [], {"textDocument": {"uri": "file:///b"}}, document, document | {"position": "here"}]:
        assert server.ask("textDocument/hover", parameters)["error"]["code"] == -32602
    far = document | {"position": {"line": 1e30, "character": -5}}
    assert server.ask("textDocument/hover", far)["result"] is None
    assert server.ask("shutdown")["result"] is None
    server.send(frame({"method": "exit"}))
    assert server.process.wait(PATIENCE) == 0


def test_the_server_ends_with_its_input(sheaf):
    assert sheaf("lsp", input="Content-Length: 50\r\n\r\n{", status=1).stdout == ""


def test_every_request_is_answered_on_any_damaged_text(server):
    server.ask("initialize", {"capabilities": {}})
    draw = random.Random(1)
    text = (ROOT / "sheets/loan.sheet").read_text() + "table H1\n | =T[a\\|b] | é |\nfunction F(x) = LET(y, x, y)\n"
    methods = "completion signatureHelp hover definition references documentSymbol formatting semanticTokens/full"
    for _ in range(60):
        damaged = text
        for _ in range(draw.randrange(1, 8)):
            at = draw.randrange(len(damaged))
            damaged = damaged[:at] + draw.choice([*"\"'([{)]}|#=!,\n😀", ""]) + damaged[at + draw.randrange(4) :]
        server.open(damaged)
        for method in methods.split():
            position = {"line": draw.randrange(damaged.count("\n") + 1), "character": draw.randrange(50)}
            reply = server.ask(f"textDocument/{method}", {"textDocument": {"uri": URI}, "position": position})
            assert "result" in reply, (method, damaged)


def neovim(sheaf, path: str, script: str) -> object:
    """Opens the file with the manual's setup, and gives what the Lua script returns."""
    Path("config/nvim/syntax").mkdir(parents=True)
    write(sheaf("manual", "vim").stdout, "config/nvim/syntax/sheet.vim")
    write(re.search(r"```lua\n(.*?)```", (ROOT / "docs/editors.md").read_text(), re.S)[1], "config/nvim/init.lua")
    write(f"io.stdout:write(vim.fn.json_encode((function()\n{script}\nend)()))", "script.lua")
    folders = {f"XDG_{kind}_HOME": str(Path(kind.lower()).absolute()) for kind in ["CONFIG", "DATA", "STATE", "CACHE"]}
    result = subprocess.run(
        ["nvim", "--headless", "-n", path, "-c", "luafile script.lua", "-c", "qall!"],
        env=os.environ | folders | {"PATH": f"{BUILD}{os.pathsep}{os.environ['PATH']}"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=PATIENCE,
        check=True,
    )
    assert result.stdout, result.stderr
    return json.loads(result.stdout)


def test_a_session_in_neovim(sheaf):
    script = """
      local function findings(count)
        assert(vim.wait(60000, function() return #vim.diagnostic.get(0) == count end, 5))
        return vim.tbl_map(function(one) return one.message end, vim.diagnostic.get(0))
      end
      local function ask(method, line, character, more)
        local position = { line = line, character = character }
        local parameters = { textDocument = { uri = vim.uri_from_bufnr(0) }, position = position, newName = more }
        return select(2, next(vim.lsp.buf_request_sync(0, "textDocument/" .. method, parameters, 60000))).result
      end
      local seen = { first = findings(1) }
      vim.cmd("%s/TWISE/TWICE/")
      findings(0)
      seen.completion = ask("completion", 1, 14).items[1].label
      seen.hover = ask("hover", 1, 13).contents.value
      vim.lsp.util.apply_workspace_edit(ask("rename", 0, 15, "n"), "utf-16")
      vim.lsp.util.apply_text_edits(ask("formatting", 0, 0), vim.api.nvim_get_current_buf(), "utf-16")
      seen.text = vim.api.nvim_buf_get_lines(0, 0, -1, true)
      return seen
    """
    assert neovim(sheaf, write('function TWICE(x) = x*2\nA1 = "😀" & TWISE(4)\n'), script) == {
        "first": ["unknown function TWISE; did you mean TWICE?"],
        "completion": "TWICE",
        "hover": "TWICE(x)",
        "text": ["function TWICE(n) = n * 2", 'A1 = "😀" & TWICE(4)'],
    }


SAMPLE = """\
# Don't "colour" SUM(1)
use adam
[Q1 data]
A1: it's SUM(3)
A2: 4.5%
B1:B9 = norm.s.inv(A$2) + MINE("x)
y", 'Q1 data'!C:C, T[it's], #N/A,
# inside
2e3)
  + LOG10(7)
table D1
  | tea | =abs(1) |
override E1 = TRUE
expect B1 is 42 within 0.1
"""
# A part of the sample, its Vim group and its TextMate scope.
COLOURS = [
    ("SUM(1)", "Comment", "comment"),
    ("use", "Keyword", "keyword"),
    ("Q1 data]", "Title", "entity.name.section"),
    ("A1", "Identifier", "variable.other.cell"),
    ("SUM(3)", "String", "string"),
    ("4.5%", "Number", "constant.numeric"),
    ("B1:B9", "Identifier", "variable.other.cell"),
    ("norm.s.inv", "Statement", "support.function"),
    ("A$2", "Identifier", "variable.other.cell"),
    ("MINE", "Function", "entity.name.function"),
    ('y"', "String", "string"),
    ("'Q1 data'!", "Type", "entity.name.section"),
    ("C:C", "Identifier", "variable.other.cell"),
    ("#N/A", "Constant", "constant.language"),
    ("inside", "Comment", "comment"),
    ("2e3", "Number", "constant.numeric"),
    ("LOG10", "Statement", "support.function"),
    ("table", "Keyword", "keyword"),
    ("abs", "Statement", "support.function"),
    ("override", "Keyword", "keyword"),
    ("TRUE", "Boolean", "constant.language"),
    ("is 42", "Keyword", "keyword"),
    ("42", "Number", "constant.numeric"),
    ("within", "Keyword", "keyword"),
]


def place_of(part: str) -> tuple[int, int]:
    lines = SAMPLE[: SAMPLE.index(part)].split("\n")
    return len(lines) - 1, len(lines[-1])


def test_the_vim_syntax(sheaf):
    script = """
      local groups = {}
      for _, place in ipairs(places) do
        local group = vim.fn.synIDattr(vim.fn.synID(place[1] + 1, place[2] + 1, 1), "name")
        while group:match("^sheet") do
          group = vim.fn.execute("highlight " .. group):match("links to (%w+)") or ""
        end
        table.insert(groups, group)
      end
      return groups
    """
    places = ",".join(f"{{{line}, {column}}}" for line, column in (place_of(part) for part, _, _ in COLOURS))
    groups = neovim(sheaf, write(SAMPLE), f"local places = {{{places}}}{script}")
    assert [(part, group) for (part, _, _), group in zip(COLOURS, groups, strict=True)] == [one[:2] for one in COLOURS]


def test_the_textmate_grammar(sheaf):
    write(sheaf("manual", "textmate").stdout, "source.sheet.json")
    compiler = Grammars(".").compiler_for_scope("source.sheet")
    state, lines = compiler.root_state, []
    for number, line in enumerate(SAMPLE.splitlines(keepends=True)):
        state, regions = highlight_line(compiler, state, line, number == 0)
        lines.append(regions)
    for part, _, scope in COLOURS:
        line, column = place_of(part)
        (region,) = [region for region in lines[line] if region.start <= column < region.end]
        assert region.scope[-1].startswith(scope), part
