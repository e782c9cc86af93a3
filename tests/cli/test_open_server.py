"""`sheaf open` without a browser: who gets in, bad requests, stopping, and the rules of edits in a grid."""

import json
import os
import random
import resource
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
from harness import ENDLESS, PATIENCE, not_sanitized, replace, wait_until, write


def cells(top, left, bottom=None, right=None):
    last = {"bottom": top if bottom is None else bottom, "right": left if right is None else right}
    return {"sheet": "Sheet1", "top": top, "left": left, "row": top, "column": left, **last}


def texts(server, rows, columns, waits=True):
    wait_until(lambda: not waits or server.ask("status", version=0)["state"]["calculation"] == "done")
    shown = {cell["index"]: cell["text"] for cell in server.ask("tile", **cells(0, 0, rows - 1, columns - 1))["cells"]}
    return [[shown.get(row * columns + column, "") for column in range(columns)] for row in range(rows)]


def saved(server):
    assert "question" not in server.ask("save")
    return Path("a.sheet").read_text()


@pytest.fixture
def server(serve):
    return serve(write("A1: secret\n"))


def test_it_listens_on_loopback_only(server):
    listening = [
        line.split()[1]
        for name in ("tcp", "tcp6")
        if (table := Path("/proc/net", name)).exists()
        for line in table.read_text().splitlines()
        if line.split()[3] == "0A"
    ]
    assert [address for address in listening if address.endswith(f":{server.port:04X}")] == [
        f"0100007F:{server.port:04X}"
    ]


def test_each_run_has_a_long_token_of_its_own(serve, server):
    assert len(server.query) >= len("token=") + 32
    assert serve("a.sheet").query != server.query


@pytest.mark.parametrize(
    "method, path", [("GET", "/"), ("GET", "/page.js"), ("POST", "/api/tile"), ("POST", "/api/stop")]
)
def test_every_request_needs_the_token(server, method, path):
    wrong = server.query[:-1] + ("0" if server.query[-1] != "0" else "1")
    for query in ["", "?", "?token=", "?ticket=", "?" + wrong, "?" + server.query[:-1], f"?{server.query}0"]:
        assert server.request(method, path + query, b"{}").status == 403


def test_host_and_origin_are_checked(server):
    own = f"127.0.0.1:{server.port}"
    for host, origin, status in [
        (own, f"http://{own}", 200),
        ("localhost:9000", "http://localhost:9000", 200),
        (f"other.example:{server.port}", None, 403),
        (f"127.0.0.1.other.example:{server.port}", None, 403),
        (f"{own}@other.example", None, 403),
        ("", None, 403),
        (own, "http://other.example", 403),
        (own, "http://127.0.0.1:1", 403),
        (own, "null", 403),
    ]:
        headers = {"Host": host} | ({"Origin": origin} if origin else {})
        assert server.request("GET", "/?" + server.query, **headers).status == status, (host, origin)


def test_every_response_has_a_strict_policy(server):
    for response in [server.request("GET", "/?" + server.query), server.request("GET", "/")]:
        policy = response.getheader("Content-Security-Policy")
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy and "*" not in policy
        assert response.getheader("X-Content-Type-Options") == "nosniff"
        assert response.getheader("Access-Control-Allow-Origin") is None


def test_it_serves_no_file(server):
    for path in ["/a.sheet", "/../a.sheet", "/%2e%2e/a.sheet", str(Path("a.sheet").resolve()), "/api/../a.sheet"]:
        response = server.request("GET", f"{path}?{server.query}")
        assert response.status == 404 and "secret" not in response.text
    write("1\n", "b.csv")
    for text in ['table A2 from "b.csv"', 'include "b.csv"', 'function F(x) = x\nuse "a.sheet"']:
        assert "only `function`" in server.ask("define", 422, sheet="Sheet1", text=text)["error"]


def test_requests_are_bounded(server):
    target = f"/api/paste?{server.query}"
    assert server.request("POST", target, Content_Length=str(2**25 + 1)).status == 413
    chunks = b"100000\r\n" + b" " * 2**20 + b"\r\n"
    assert server.request("POST", target, chunks * 33, Transfer_Encoding="chunked").status == 413
    assert server.request("GET", "/?" + server.query, Padding="x" * 20_000).status == 431
    assert texts(server, 1, 1) == [["secret"]]


def test_bad_requests_get_an_error_and_change_nothing(server):
    for body in [b"", b"[]", b"{", b"\xff", b'{"sheet": 1}', b"[" * 100_000 + b"]" * 100_000]:
        assert server.request("POST", f"/api/type?{server.query}", body).status == 400
    for asked in [cells(-1, 0), cells(0, 0, 1e18), cells(5, 0, 4), cells(0, 0) | {"sheet": "None"}]:
        server.ask("type", 422, text="1", **asked)
    server.ask("tile", 422, **cells(0, 0, 9_999_999, 25))
    server.ask("nothing", 404)
    assert server.request("PUT", "/?" + server.query).status == 405
    with (
        socket.create_connection(("127.0.0.1", server.port)),
        socket.create_connection(("127.0.0.1", server.port)) as peer,
    ):
        peer.sendall(b"no request\r\n\r\n")
        assert peer.recv(100).startswith(b"HTTP/1.1 400")
        assert not server.ask("status", version=0)["state"]["unsaved"]


def test_the_browsers_command_line_has_only_a_ticket_for_one_visit(serve):
    Path(write('#!/bin/sh\necho "$1" > part && mv part started\n', "browser")).chmod(0o755)
    server = serve(write("A1: 1\n"), env=os.environ | {"BROWSER": "./browser"})
    wait_until(Path("started").exists)
    url = Path("started").read_text().strip()
    assert url.startswith(f"http://127.0.0.1:{server.port}/?") and server.query not in url
    target = url[url.index("/?") :]
    assert server.request("GET", target).getheader("Location") == "/?" + server.query
    assert server.request("GET", target).status == 403


def test_a_port_in_use_and_a_broken_file_are_named(sheaf, server):
    assert f"port {server.port}" in sheaf("open", "a.sheet", "--no-browser", "--port", server.port, status=2).stderr
    assert "b.sheet:1" in sheaf("open", write("A1 = (\n", "b.sheet"), "--no-browser", status=2).stderr


def test_a_large_file_is_served_or_refused_once_it_has_loaded(sheaf, serve):
    lines = "".join(f"A{row} = {row} + B{row}\n" for row in range(1, 40_000))
    assert texts(serve(write(lines)), 1, 1) == [["1"]]
    assert "b.sheet:40000" in sheaf("open", write(lines + "B1 = (", "b.sheet"), "--no-browser", status=2).stderr


def test_ctrl_c_stops_at_once_if_all_is_saved(serve):
    server = serve(write(f"A1 = {ENDLESS}\n"))
    server.ask("status", version=0)
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(PATIENCE) == 0


def test_ctrl_c_asks_first_if_there_are_unsaved_changes(server):
    server.ask("type", text="2", **cells(0, 0))
    server.process.send_signal(signal.SIGINT)
    server.wait_for_note("unsaved changes")
    assert texts(server, 1, 1) == [["2"]]
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(PATIENCE) == 0
    assert Path("a.sheet").read_text() == "A1: secret\n"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_that_cannot_ask_leaves_the_changes_in_a_new_file(server, number):
    write("A1: older\n", "a.unsaved.sheet")
    server.ask("type", text="2", **cells(0, 0))
    server.process.send_signal(number)
    assert "a.unsaved-2.sheet" in server.wait_for_note("unsaved changes")
    assert {path.name: path.read_text() for path in Path().glob("*.sheet")} == {
        "a.sheet": "A1: secret\n",
        "a.unsaved.sheet": "A1: older\n",
        "a.unsaved-2.sheet": "A1: 2\n",
    }


def test_a_runaway_formula_holds_up_neither_reading_nor_editing_nor_saving(serve):
    server = serve(write(f"A1: 1\nB1 = {ENDLESS}\n"))
    assert texts(server, 1, 2, waits=False) == [["1", "…"]]
    assert server.ask("type", text="2", **cells(0, 0))["state"]["calculation"] == "running"
    assert saved(server).startswith("A1: 2\n")
    assert server.ask("stop")["state"]["calculation"] == "stopped"
    assert server.ask("type", text="=A1 * 3", **cells(0, 1))
    assert texts(server, 1, 2) == [["2", "6"]]


def test_a_runaway_formula_can_be_mended_on_disk(serve):
    server = serve(write(f"A1 = {ENDLESS}\n"))
    assert texts(server, 1, 1, waits=False) == [["…"]]
    time.sleep(0.5)
    replace("A1 = 1 + 1\n")
    assert texts(server, 1, 1) == [["2"]]


@not_sanitized
def test_running_out_of_memory_loses_no_edit(serve):
    limit = partial(resource.setrlimit, resource.RLIMIT_DATA, (2**29, 2**29))
    server = serve(write("A1: 1\n"), "--threads", 1, preexec_fn=limit)
    server.ask("type", text="2", **cells(0, 0))
    server.ask("type", text='=REPT("x", 30000) & ROW()', **cells(0, 1, 99_999))
    wait_until(lambda: "out of memory" in server.ask("status", version=0)["state"]["whyStopped"])
    server.ask("undo")
    assert saved(server) == "A1: 2\n"


def test_a_timeout_stops_the_calculation_and_not_the_server(serve):
    server = serve(write(f"A1 = {ENDLESS}\n"), "--timeout", 0.1)
    wait_until(lambda: "Time ran out" in server.ask("status", version=0)["state"]["whyStopped"])


def test_a_long_trace_gives_way_to_reading_and_is_dropped_for_an_edit(serve):
    server = serve(write("function F(n) = IF(n < 2, n, F(n - 1) + F(n - 2))\nA1 = F(36)\n"))
    assert texts(server, 1, 1) == [["14930352"]]
    with ThreadPoolExecutor() as pool:
        trace = pool.submit(server.ask, "trace", 409, **cells(0, 0))
        time.sleep(0.2)
        assert texts(server, 1, 1) == [["14930352"]]
        wait_until(lambda: server.ask("type", text="1", **cells(1, 0)) and trace.done())
        assert trace.result()["stopped"]


@pytest.mark.parametrize(
    "typed, shown, in_editor",
    [
        ('"quoted"', '"quoted"', '\'"quoted"'),
        ("'007", "007", "'007"),
        ("'=1+1", "=1+1", "'=1+1"),
        ("a | b\nc", "a | b\nc", "a | b\nc"),
        ("5%", "5%", "5%"),
        ("=SUM(1, MAX(2, 3", "4", "=SUM(1, MAX(2, 3))"),
        ("=1 +\n2", "3", "=1 +\n2"),
    ],
)
def test_typing_follows_sheets_and_survives_saving(serve, server, typed, shown, in_editor):
    server.ask("type", text=typed, **cells(0, 0))
    assert server.ask("input", **cells(0, 0))["text"] == in_editor
    saved(server)
    assert texts(server, 1, 1) == texts(serve("a.sheet"), 1, 1) == [[shown]]


def test_a_plain_number_keeps_the_format_of_the_one_that_it_replaces(serve):
    server = serve(write("A1:B1: $1,200\nC1: text\n"))
    for column, text in enumerate(["15000", "5%", "7"]):
        server.ask("type", text=text, **cells(0, column))
    assert saved(server) and texts(serve("a.sheet"), 1, 3) == texts(server, 1, 3) == [["$15,000", "5%", "7"]]


def test_a_fill_is_saved_as_one_statement(serve):
    server = serve(write("A1: 1\nB1 = A1 * $A$1\n"))
    server.ask("fill", direction="down", **cells(0, 0, 99, 1))
    assert saved(server) == "A1: 1\nB1 = A1 * $A$1\nA2:A100: 1\nB2:B100 = A2 * $A$1\n"


def test_a_block_is_repeated_over_a_larger_selection(serve):
    server = serve(write("A1: 1\nA2 = A1 + 1\nB1 = ROW()\nC1:D5: old\n"))
    text = server.ask("copy", **cells(0, 0, 1, 1))["text"]
    assert text == "1\t1\n2\t"
    assert server.ask("paste", text=text, **cells(0, 2, 4, 3))["bottom"] == 3
    assert [row[2:] for row in texts(server, 5, 4)] == [["1", "1"], ["2", ""], ["1", "3"], ["2", ""], ["old", "old"]]
    server.ask("undo")
    assert [row[2:] for row in texts(server, 5, 4)] == [["old", "old"]] * 5


def test_spilled_cells_are_copied_as_values_unless_their_formula_is(serve):
    server = serve(write("A1 = SEQUENCE(3)\n"))
    server.ask("paste", text=server.ask("copy", **cells(1, 0, 2, 0))["text"], **cells(0, 1))
    server.ask("paste", text=server.ask("copy", **cells(0, 0, 2, 0))["text"], **cells(0, 2))
    assert texts(server, 3, 3) == [["1", "2", "1"], ["2", "3", "2"], ["3", "", "3"]]
    assert [server.ask("input", **cells(0, column))["text"] for column in (1, 2)] == ["2", "=SEQUENCE(3)"]


def test_cut_formulas_keep_their_references_and_cells_that_are_read_are_not_cut(serve):
    server = serve(write("A1: 5\nB1 = A1 * 2\n"))
    assert "Sheet1!B1 reads" in server.ask("cut", 422, **cells(0, 0))["error"]
    server.ask("paste", text=server.ask("cut", **cells(0, 1))["text"], **cells(1, 2))
    assert texts(server, 2, 3) == [["5", "", ""], ["", "", "10"]]


def test_copied_text_stays_text(serve):
    server = serve(write('A1: "=1+1"\nB1: "007"\nC1: "a\\tb"\n'))
    assert server.ask("copy", **cells(0, 0, 0, 2))["text"] == "'=1+1\t'007\t\"a\tb\""


def test_a_paste_with_a_broken_formula_changes_nothing(server):
    assert "B1" in server.ask("paste", 422, text="1\t=1+*2", **cells(0, 0))["error"]
    assert texts(server, 1, 2) == [["secret", ""]]


def test_a_decimal_comma_is_typed_shown_and_helped_with(serve):
    server = serve(write("set locale de-DE\nA1: 1,5\n"))
    server.ask("type", text="=ROUND(A1 * 1,5; 1)", **cells(0, 1))
    assert texts(server, 1, 2) == [["1,5", "2,3"]]
    helped = server.ask("assist", text="=ROUND(1,5; ", cursor={"line": 0, "ch": 12}, **cells(0, 1))
    assert "places" in helped["call"]["usage"][1]


def test_findings_are_placed_in_the_lines_and_utf16_units_of_the_entry(server):
    helped = server.ask("assist", text='="😀" & nosuch &\nother', cursor={"line": 0, "ch": 0}, **cells(6, 1))
    places = [(found["from"]["line"], found["from"]["ch"], found["to"]["ch"]) for found in helped["findings"]]
    assert places == [(0, 8, 14), (1, 0, 5)]


def test_settings_on_the_command_line_count_as_unsaved(serve):
    server = serve(write("A1: 1\n"), "--set", "A1=2")
    assert server.ask("status", version=0)["state"]["unsaved"]
    assert texts(server, 1, 1) == [["2"]]


def random_edit(server, draw):
    def block():
        top, left = draw.randrange(8), draw.randrange(5)
        return cells(top, left, top + draw.choice([0, 0, 1, 3]), left + draw.choice([0, 0, 1, 2]))

    def send(route, **asked):
        return json.loads(server.request("POST", f"/api/{route}?{server.query}", json.dumps(asked).encode()).text)

    typed = ["", "1", "2.5", "7%", "$3", "2026-03-01", "x", "'5", "a|b", "TRUE", "=ROW()", "=$G$1 + G2", "=SEQUENCE(2)"]
    kind = draw.choice(["type", "type", "fill", "copy", "cut", "text", "insert", "remove", "undo", "redo"])
    if kind in ("copy", "cut"):
        send("paste", text=send(kind, **block()).get("text", ""), **block())
    elif kind == "text":
        send("paste", text="\n".join("\t".join(draw.choices(typed, k=draw.randint(1, 3))) for _ in "ab"), **block())
    else:
        direction, lines = draw.choice([("down", "rows"), ("right", "columns")])
        send(kind, text=draw.choice(typed), direction=direction, lines=lines, **block())


@pytest.mark.parametrize("ending", ["sheet", "xlsx"])
@pytest.mark.parametrize("seed", range(4))
def test_random_edits_are_saved_as_shown_and_can_all_be_undone(sheaf, serve, ending, seed):
    write("table A1\n  | a | 1 |\n  | b | 2 |\n  | c | 3 |\nC1:C6 = B1 * 2\nD2:E3: 9\nG1:G2: 4\n")
    if ending == "xlsx":
        sheaf("convert", "a.sheet", "a.xlsx")
    server, draw = serve(f"a.{ending}"), random.Random(seed)
    at_first = texts(server, 30, 20)
    for _ in range(40):
        random_edit(server, draw)
    server.ask("save", lose=True)
    assert texts(serve(f"a.{ending}"), 30, 20) == texts(server, 30, 20)
    for _ in range(80):
        server.ask("undo")
    assert texts(server, 30, 20) == at_first
