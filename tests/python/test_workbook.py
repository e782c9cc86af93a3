"""Opening, changing, saving and examining a workbook."""

import copy
import pickle
from datetime import date, datetime
from html.parser import HTMLParser
from pathlib import Path

import openpyxl
import pytest

import sheaf


def test_eval_has_the_bundled_libraries_and_takes_options():
    assert sheaf.eval('=LENGTH("1,2,3", ",")') == 3
    assert sheaf.Workbook()['LENGTH("1", ",")'] == sheaf.Error("#NAME?")
    assert sheaf.eval('VALUE("1,5")', locale="de-DE") == 1.5
    assert sheaf.eval("NOW()", now=datetime(2026, 3, 1, 6)) == datetime(2026, 3, 1, 6)
    assert sheaf.eval("RAND()", seed=1) == sheaf.eval("RAND()", seed=1) != sheaf.eval("RAND()", seed=2)


@pytest.mark.parametrize(
    "options", [{"colour": 1}, {"seed": "x"}, {"seed": -1}, {"locale": "xx-YY"}, {"threads": 1.5}, {"now": "today"}]
)
def test_bad_options(options):
    with pytest.raises(sheaf.Failure, match=next(iter(options))):
        sheaf.Workbook(**options)


def test_typing_and_looking_inside(book):
    book.type("A2", "4.5%")
    book.type("B2", "2026-03-01")
    book.type("C2:C3", "=A2 * 2")
    book.add_sheet("It's")
    book.apply("name rate = Sheet1!A2")
    assert book["A2:C2"] == [[0.045, date(2026, 3, 1), 0.09]]
    assert book.shown("A2:B2") == [["4.50%", "2026-03-01"]]
    assert (book.formula("C3"), book.formula("A2")) == ("=A3 * 2", None)
    assert (book.sheets, list(book.names)) == (["Sheet1", "It's"], ["rate"])


def test_a_name_follows_its_new_definition(savings):
    savings["rate"] = 1
    savings.apply("name rate = C1")
    savings["rate"] = 2
    assert (savings["rate"], savings["B1"]) == (2, 1)


def test_structural_edits(savings):
    savings["rate"] = 1
    savings.insert("1:2")
    savings.delete("A:A")
    savings.rename("rate", "growth")
    savings["years"] = 3
    assert savings.formula("A5") == "=1000 * (1 + growth) ^ years"
    assert savings["A3:A5"] == [[1], [3], [8000]]


def test_a_failure_has_its_place():
    Path("a.sheet").write_text("A1: 1\nA2 = 1 + * 2\n")
    with pytest.raises(sheaf.Failure, match="a.sheet:2") as caught:
        sheaf.open(Path("a.sheet"))
    failure = pickle.loads(pickle.dumps(caught.value))
    assert (failure.file, failure.line, failure.column) == ("a.sheet", 2, 10)
    with pytest.raises(sheaf.Failure, match="nosuch.xlsx"):
        sheaf.open("nosuch.xlsx")


@pytest.mark.parametrize("key", [1, None, ("A1", "B1"), slice(1), b"A1", "\ud800", "1 +", ""])
def test_a_bad_key(book, key):
    with pytest.raises(sheaf.Failure):
        book[key]
    with pytest.raises(sheaf.Failure):
        book[key] = 1


def test_files_are_read_only_near_the_workbook():
    for folder in ("model", "private"):
        Path(folder).mkdir()
        Path(folder, "data.csv").write_text("7\n")
    Path("model/near.sheet").write_text('table A1 from "data.csv"\n')
    Path("model/far.sheet").write_text('table A1 from "../private/data.csv"\n')
    assert sheaf.open("model/near.sheet")["A1"] == 7
    with pytest.raises(sheaf.Failure, match="allow.read"):
        sheaf.open("model/far.sheet")
    assert sheaf.open("model/far.sheet", allow_read="private")["A1"] == 7


def test_saving():
    book = sheaf.parse("# The base.\nA1: 2\nA2 = A1 ^ 10\n")
    book["A1"] = 3
    book.save("out.sheet")
    with pytest.warns(sheaf.Notice, match="comments"):
        book.save(Path("out.xlsx"))
    assert Path("out.sheet").read_text() == "# The base.\nA1: 3\nA2 = A1 ^ 10\n"
    assert openpyxl.load_workbook("out.xlsx", data_only=True).active["A2"].value == 3**10
    assert sheaf.parse(Path("out.xlsx").read_bytes(), "out.xlsx")["A2"] == 3**10
    with pytest.warns(sheaf.Notice, match="formula") as notices:
        book.save("out.csv")
    assert notices[0].filename == __file__


def test_a_pickle_needs_no_file_and_keeps_edits_and_options():
    Path("data.csv").write_text("1\n2\n")
    Path("own.sheet").write_text("function TWICE(x) = 2 * x\n")
    Path("a.sheet").write_text('use "own.sheet"\ntable A1 from "data.csv"\nB1 = TWICE(SUM(A1:A3))\n')
    book = sheaf.open("a.sheet", locale="de-DE", now=date(2026, 3, 1))
    book["A3"] = 0.1 + 0.2
    for path in Path().iterdir():
        path.unlink()
    for other in (pickle.loads(pickle.dumps(book)), copy.copy(book), copy.deepcopy(book)):
        assert (other["B1"], other['VALUE("1,5")'], other["TODAY()"]) == (2 * (3 + (0.1 + 0.2)), 1.5, date(2026, 3, 1))
        other["A1"] = 100
    assert book["A1"] == 1


@pytest.mark.filterwarnings("ignore:nanobind. attempted to access an uninitialized")
def test_a_closed_workbook_says_so():
    with sheaf.Workbook() as closed:
        closed["A1"] = 1
    closed.close()
    closed.cancel()
    assert "closed" in repr(closed)
    uses = [lambda book: book["A1"], lambda book: book.set("A1", [1]), sheaf.Workbook.copy, sheaf.Workbook.test]
    for book in (closed, sheaf.Workbook.__new__(sheaf.Workbook)):
        for use in [*uses, pickle.dumps]:
            with pytest.raises((sheaf.Failure, TypeError, AttributeError)):
                use(book)


def test_a_report_is_true_only_if_nothing_failed():
    book = sheaf.parse("A1: 1\nexpect A1 is 1\nexpect A1 * 2 is 4\n", "a.sheet")
    report = book.test()
    assert not report and (report.passed, report.failed) == (1, 1)
    assert (report[1].file, report[1].line, report[1].outcome) == ("a.sheet", 3, "failed")
    assert sheaf.parse("expect 1 is 1").test()


def test_findings_and_traces_are_data():
    book = sheaf.parse("A1 = LET(x, 2 + 3, x * x)\nA2 = SUMM(A1)\n")
    (finding,) = book.check()
    assert (finding.line, finding.column, finding.severity) == (2, 6, "error") and "SUM" in finding.message
    (whole,) = book.trace("A1").steps
    assert (whole.value, whole.steps[0].name, whole.steps[0].value) == ("25", "x", "5")


def test_fit(book):
    book["D1"] = [[x, 3 * x + 2] for x in range(5)]
    line = {"vary": "B1:B2", "residuals": "B1 * D1:D5 + B2 - E1:E5"}
    fit = book.fit(**line)
    assert fit.converged and fit.objective < 1e-12 and book["B1"] is None
    assert fit.values == pytest.approx({"Sheet1!B1": 3, "Sheet1!B2": 2})
    assert book.fit(**line, bounds={"B1": (None, 1)}, write=True).converged
    assert (book["B1"], book["B2"]) == pytest.approx((1, 6))
    unreachable = book.fit(vary=["B1"], seek="B1 ^ 2", to=-1, write=True)
    assert not unreachable.converged and unreachable.remark and book["B1"] == pytest.approx(1)
    with pytest.raises(sheaf.Failure, match="one of"):
        book.fit(vary="B1", minimize="B1", maximize="B1")


def test_a_notebook_shows_tables_in_which_text_stays_text(book):
    class Page(HTMLParser):
        def __init__(self, html):
            super().__init__()
            self.tags, self.texts = set(), []
            self.feed(html)

        def handle_starttag(self, tag, attributes):
            self.tags.add(tag)

        def handle_data(self, data):
            self.texts.append(data)

    book.add_sheet("<b>'s")
    book["A1"] = [["<script>", sheaf.Error("#N/A", '"><img>')], [0.5, True]]
    book["A3"] = range(1000)
    for page in (Page(book._repr_html_()), Page(book["A1:B1002"]._repr_html_())):
        assert page.tags <= {"table", "caption", "tr", "th", "td"}
        assert {"<script>", "#N/A", "0.5", "TRUE"} <= set(page.texts) and "999" not in page.texts
        assert any("1,002 rows" in text for text in page.texts)
