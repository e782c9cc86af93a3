"""sheaf lsp, through pytest-lsp. In a test's text, ‸ marks the cursor."""

import asyncio
from pathlib import Path

import pytest
import pytest_lsp
from harness import ENDLESS, PATIENCE, PROGRAM, write
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pytest_lsp import ClientServerConfig, LanguageClient

pytestmark = pytest.mark.asyncio

MODEL = """\
# Adds tax to a price.
# price: the price before tax
function GROSS(price) = price * (1 + rate)
name rate = Inputs!B1

[Inputs]
A1: rate of GROSS
B1: 25%
table A3
  | tea  | 4      |
  | cake | =B3 *2 |

["Q1 report"]
A1:A2 = GROSS(Inputs!B3)
B1 = LET(rate, 2, total, SUM(A1:A2), total / rate)
C1 = SEQUENCE(2)
expect B1 is 7.5
"""


async def start(client: LanguageClient) -> None:
    capabilities = pytest_lsp.client_capabilities("visual-studio-code")
    await client.initialize_session(types.InitializeParams(capabilities=capabilities))


@pytest_lsp.fixture(config=ClientServerConfig(server_command=[str(PROGRAM), "lsp", "--timeout", "1000"]))
async def client(lsp_client: LanguageClient):
    await start(lsp_client)
    yield
    await lsp_client.shutdown_session()


@pytest_lsp.fixture(config=ClientServerConfig(server_command=[str(PROGRAM), "lsp", "--timeout", "3"]))
async def impatient_client(lsp_client: LanguageClient):
    await start(lsp_client)
    yield
    await lsp_client.shutdown_session()


def position_of(text: str, offset: int) -> types.Position:
    lines = text[:offset].split("\n")
    return types.Position(len(lines) - 1, len(lines[-1].encode("utf-16-le")) // 2)


class File:
    """A file in the editor, which is not on disk."""

    def __init__(self, client: LanguageClient, text: str, name: str = "a b.sheet") -> None:
        self.client, self.version = client, 1
        self.uri = name if ":" in name else Path(name).absolute().as_uri()
        self.id = types.TextDocumentIdentifier(self.uri)
        self.cursor, self.text = position_of(text, text.find("‸")), text.replace("‸", "")
        item = types.TextDocumentItem(self.uri, "sheet", self.version, self.text)
        client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def at(self, marked: str) -> "File":
        self.cursor = position_of(self.text, self.text.index(marked.replace("‸", "")) + marked.index("‸"))
        return self

    def replace(self, old: str, new: str) -> None:
        start = self.text.index(old)
        where = types.Range(position_of(self.text, start), position_of(self.text, start + len(old)))
        self.text, self.version = self.text.replace(old, new, 1), self.version + 1
        self.client.diagnostics.pop(self.uri, None)
        changed = types.VersionedTextDocumentIdentifier(version=self.version, uri=self.uri)
        change = types.TextDocumentContentChangePartial(range=where, text=new)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(changed, [change]))

    def offset(self, position: types.Position) -> int:
        lines = self.text.split("\n")
        before = lines[position.line].encode("utf-16-le")[: 2 * position.character].decode("utf-16-le")
        return sum(len(line) + 1 for line in lines[: position.line]) + len(before)

    def part(self, where: types.Range) -> str:
        return self.text[self.offset(where.start) : self.offset(where.end)]

    def edited(self, edits: list[types.TextEdit]) -> str:
        text = self.text
        for edit in sorted(edits, key=lambda edit: -self.offset(edit.range.start)):
            text = text[: self.offset(edit.range.start)] + edit.new_text + text[self.offset(edit.range.end) :]
        return text

    async def findings(self, *codes: str) -> list[types.Diagnostic]:
        """Waits until those that are published have these codes."""
        async with asyncio.timeout(PATIENCE):
            while (found := self.client.diagnostics.get(self.uri)) is None or [one.code for one in found] != [*codes]:
                await asyncio.sleep(0.005)
        return found

    async def completions(self) -> list[str]:
        result = await self.client.text_document_completion_async(types.CompletionParams(self.id, self.cursor))
        return [item.label for item in result.items]

    async def hints(self) -> list[tuple[int, str]]:
        whole = types.Range(types.Position(0, 0), position_of(self.text, len(self.text)))
        hints = await self.client.text_document_inlay_hint_async(types.InlayHintParams(self.id, whole))
        return [(hint.position.line, hint.label) for hint in hints]

    async def hover(self) -> str:
        return (await self.client.text_document_hover_async(types.HoverParams(self.id, self.cursor))).contents.value

    async def definition(self) -> types.Location | None:
        return await self.client.text_document_definition_async(types.DefinitionParams(self.id, self.cursor))

    async def renamed(self, name: str) -> str:
        request = types.RenameParams(text_document=self.id, position=self.cursor, new_name=name)
        return self.edited((await self.client.text_document_rename_async(request)).changes[self.uri])


async def test_findings_follow_the_text_as_it_is_typed(client):
    file = File(client, 'A1 = "😀" & SUMM(1)\r\nA2 = (1\r\nexpect 1 + 1 is 3\r\n')
    found = await file.findings("unknown-name", "does-not-load", "failed-expectation")
    assert [file.part(one.range) for one in found] == ["SUMM", "(", "expect 1 + 1 is 3"]
    assert found[2].message == "expected: 3\nactual:   2"
    file.replace("SUMM", "SUM")
    file.replace("(1\r\nexpect 1 + 1 is 3", "1\r\nexpect A2 is 1")
    await file.findings()


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("D1 = LET(gro_a, 1, gro_b, LAMBDA(gro_c, gro_c), SUM(GRO‸", ["gro_b", "gro_a", "GROSS", "GROWTH"]),
        ("D1 = LET(\n  zeta, 1,\n  # a comment\n  zulu, z‸,\n  zeta\n)", ["zeta", "Z.TEST", "ZTEST"]),
        ("D1 = (1 +\nfunction F(rate_of) = 2 * rat‸", ["rate_of", "rate", "RATE"]),
        ("expect B1 is GROS‸", ["GROSS"]),
        ("table F1\n  | 1 | =inp‸ | 2 |", ["Inputs!"]),
        ("D1 = 'Q1 r‸", ["'Q1 report'!"]),
        ("name Inputs!own = A1\nD1 = Inputs!o‸", ["own"]),
        ("D1 = norm.s.i‸", ["NORM.S.INV"]),
        ("use ad‸", ["adam"]),
        ("exp‸", ["expect"]),
        ('D1 = "GRO‸', []),
        ("D1: GRO‸", []),
        ("# GRO‸", []),
    ],
)
async def test_completion(client, typed, expected):
    assert await File(client, MODEL + typed).completions() == expected


@pytest.mark.parametrize(
    ("typed", "label", "parameter"),
    [
        ('D1 = ROUND(LEN("a, (b"), ‸', "ROUND(value, [places])", "[places]"),
        ("D1 = ROUND(GROSS(1‸), 2)", "GROSS(price)", "price"),
        ('D1 = SUMIFS(A:A, B:B, 1, {1, 2}, "x‸', "SUMIFS(sum_range, criteria_range, criterion...)", "criterion..."),
        ("D1 = LET(é, LAMBDA(a, b, a + b), é(1, ‸", "é(a, b)", "b"),
        ("set locale de-DE\nD1 = ROUND(1,5‸", "ROUND(value, [places])", "value"),
    ],
)
async def test_signature_help(client, typed, label, parameter):
    file = File(client, MODEL + typed)
    result = await client.text_document_signature_help_async(types.SignatureHelpParams(file.id, file.cursor))
    begin, end = result.signatures[0].parameters[result.active_parameter].label
    assert (result.signatures[0].label, label[begin:end]) == (label, parameter)


async def test_hints_and_hover_show_present_values(client):
    file = File(client, MODEL + "D1 = (\n")
    assert await file.hints() == [(3, "→ 0.25"), (10, "→ 8"), (13, "→ {5; 10}"), (14, "→ 7.5"), (15, "→ {1; 2}")]
    assert await file.at("1 + ra‸te").hover() == "name rate = Inputs!B1 → 0.25"
    assert await file.at("SUM(A‸1:A2)").hover() == "'Q1 report'!A1:A2 → {5; 10}"
    assert await file.at("total / ‸rate").hover() == "rate = 2"
    assert await file.at("= GRO‸SS").hover() == "GROSS(price)\n\nAdds tax to a price.\nprice: the price before tax"
    assert (await file.at("SU‸M").hover()).startswith("SUM(values...)\n\nAdds numbers.")
    file.replace("25%", "=1/0")
    await file.hints()
    assert "#DIV/0!" in await file.at("expect ‸B1").hover()


@pytest.mark.parametrize(
    ("marked", "definition", "lines"),
    [
        ("1 + ‸rate", (3, "rate"), [2, 3]),
        ("total / rate‸", (14, "rate"), [14, 14]),
        ("= ‸price *", (2, "price"), [2, 2]),
        ("= ‸GROSS", (2, "GROSS"), [2, 13]),
        ("(‸Inputs!B3", (5, "Inputs"), [3, 5, 13]),
        ("Inputs!‸B3", (9, "4"), [9, 10, 13]),
        ("| ‸=B3", (10, "="), [10, 13]),
    ],
)
async def test_definition_and_references(client, marked, definition, lines):
    file = File(client, MODEL).at(marked)
    found = (await file.definition()).range
    assert (found.start.line, file.part(found)) == definition
    request = types.ReferenceParams(context=types.ReferenceContext(True), text_document=file.id, position=file.cursor)
    assert [one.range.start.line for one in await client.text_document_references_async(request)] == lines


@pytest.mark.parametrize(
    ("marked", "old", "new"),
    [("1 + ‸rate", "rate", "vat"), ("= ‸GROSS", "GROSS", "WITH_TAX"), ("[In‸puts]", "Inputs", "My data")],
)
async def test_rename_does_what_the_command_does(client, sheaf, marked, old, new):
    sheaf("edit", write(MODEL), "--rename", f"{old}={new}")
    expected = Path("a.sheet").read_text()
    assert expected != MODEL
    assert await File(client, MODEL + "D1 = (\n").at(marked).renamed(new) == expected + "D1 = (\n"


async def test_a_variable_is_renamed_unless_that_changes_a_meaning(client):
    file = File(client, MODEL)
    assert await file.at("LET(‸rate").renamed("n") == MODEL.replace("LET(rate", "LET(n").replace("/ rate", "/ n")
    expected = MODEL.replace("# price:", "# net:").replace("(price) = price", "(net) = net")
    assert await file.at("= ‸price *").renamed("net") == expected
    for marked, name in [("= ‸price *", "rate"), ("LET(‸rate", "total"), ("LET(‸rate", "A1"), ("SU‸M", "ADD_UP")]:
        with pytest.raises(JsonRpcException, match=r"already means|cannot be|can be renamed"):
            await file.at(marked).renamed(name)


async def test_symbols(client):
    symbols = await client.text_document_document_symbol_async(types.DocumentSymbolParams(File(client, MODEL).id))
    assert [(one.name, [child.name for child in one.children or []]) for one in symbols] == [
        ("GROSS", []),
        ("rate", []),
        ("Inputs", ["A3"]),
        ('"Q1 report"', ["A1:A2", "B1", "C1"]),
    ]


async def test_formatting_leaves_what_does_not_parse(client):
    file = File(client, "A1: 1\nA2 =1+1\nA3 =1+\nA4 =sum( 1,2 )\nA5 =(1\n")
    request = types.DocumentFormattingParams(file.id, types.FormattingOptions(2, True))
    edits = await client.text_document_formatting_async(request)
    assert file.edited(edits) == "A1: 1\nA2 = 1 + 1\nA3 =1+\nA4 = sum(1, 2)\nA5 =(1\n"


async def test_semantic_tokens(client):
    file = File(client, '# é\nfunction F(x) = LET(sum, 1, SUM(sum, x, "😀\nb", A1))\nA1: two\nexpect F(1) is 2\n')
    data = (await client.text_document_semantic_tokens_full_async(types.SemanticTokensParams(file.id))).data
    kinds = {
        0: "variable",
        1: "parameter",
        2: "function",
        5: "cell",
        6: "keyword",
        7: "comment",
        8: "string",
        9: "number",
    }
    found, line, column = [], 0, 0
    for down, right, length, kind, _ in zip(*[iter(data)] * 5, strict=True):
        line, column = line + down, right + (0 if down else column)
        text = file.part(types.Range(types.Position(line, column), types.Position(line, column + length)))
        found.append(f"{kinds[kind]}:{text}")
    assert " ".join(found) == (
        "comment:# é keyword:function function:F parameter:x function:LET variable:sum number:1 function:SUM "
        'variable:sum parameter:x string:"😀 string:b" cell:A1 cell:A1 string:two '
        "keyword:expect function:F number:1 keyword:is number:2"
    )


async def test_a_used_file_is_read_as_the_editor_has_it(client):
    write("function OLD() = 1\n", "lib.sheet")
    file = File(client, 'use "lib.sheet"\nA1 = NE‸W()\n')
    await file.findings("unknown-name")
    library = File(client, "\nfunction NEW() = 2\n", "lib.sheet")
    await file.findings()
    found = await file.definition()
    assert (found.uri, found.range.start.line) == (library.uri, 1)
    client.text_document_did_close(types.DidCloseTextDocumentParams(library.id))
    await file.findings("unknown-name")


async def test_a_file_outside_the_folder_is_not_read_even_if_it_is_open(client):
    Path("work").mkdir()
    File(client, "A1: secret\n", write("A1: secret\n", "private.sheet"))
    file = File(client, 'include "../private.sheet"\nB1 = A1 & ""\n', "work/a.sheet")
    assert "--allow-read" in (await file.findings("does-not-load"))[0].message
    assert await file.hints() == [(1, '→ ""')]
    unsaved = File(client, f'include "{Path("private.sheet").absolute()}"\n', "untitled:Untitled-1")
    assert "may not read other files" in (await unsaved.findings("does-not-load"))[0].message


async def test_a_runaway_formula_holds_up_nothing_and_is_cancelled_by_the_next_change(client):
    file = File(client, f"A1 = {ENDLESS}\nA2 = NONE()\nA3 = SUMPRO‸DUCT(1)\n")
    await file.findings("unknown-name")
    hints = asyncio.ensure_future(file.hints())
    assert await file.completions() == ["SUMPRODUCT"]
    assert await file.at("‸A3").hover() == "Sheet1!A3"
    assert await File(client, "A1 = 1 + 1\n", "b.sheet").hints() == [(0, "→ 2")]
    file.replace("90", "10")
    with pytest.raises(JsonRpcException, match="has changed"):
        await hints
    assert (await file.hints())[0] == (0, "→ 55")


async def test_after_the_timeout_all_but_the_runaway_formula_have_values(impatient_client):
    file = File(impatient_client, f"A1 = {ENDLESS}\nA2 = 1 + 1\n")
    assert await file.hints() == [(0, "→ #ERROR!"), (1, "→ 2")]
    await file.findings("not-calculated")
