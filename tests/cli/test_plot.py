"""sheaf plot and :plot."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import ROOT

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def plot(sheaf):
    Path("a.sheet").write_text("A1: 1\n")
    return lambda *arguments, **options: sheaf("plot", "a.sheet", *arguments, **options)


@pytest.fixture
def svg(plot):
    def draw(*arguments):
        assert plot(*arguments, "--out", "a.svg", "--force").stdout == ""
        return ElementTree.parse("a.svg").getroot()

    return draw


def texts(root, anchor=None):
    return [text.text for text in root.iter(SVG + "text") if anchor in (None, text.get("text-anchor"))]


def strokes(root, width):
    """The lines of that width, each a list of points."""
    paths = "".join(path.get("d") for path in root.iter(SVG + "path") if path.get("stroke-width") == str(width))
    pieces = paths.split("M")[1:]
    return [[(float(x), float(y)) for x, y in re.findall(r"([\d.]+) ([\d.]+)", piece)] for piece in pieces]


def shares(numbers):
    return pytest.approx([(n - numbers[0]) / (numbers[-1] - numbers[0]) for n in numbers], abs=1e-3)


def test_points_lie_in_proportion(svg):
    root = svg('{"t", "height"; 0, 10; 1, 40; 4, 50}')
    ((xs, ys),) = [zip(*line, strict=True) for line in strokes(root, 2)]
    assert shares(xs) == [0, 0.25, 1]
    assert shares(ys) == [0, 0.75, 1]
    assert ys[0] > ys[-1]
    assert texts(root, "end") == ["10", "20", "30", "40", "50"]
    assert {"t", "height"} <= set(texts(root))


def test_a_logarithmic_axis_leaves_out_what_it_cannot_show(plot, svg):
    root = svg("{0; 0.01; 1; 100}", "--log")
    assert shares([y for _, y in strokes(root, 2)[0]]) == [0, 0.5, 1]
    assert texts(root, "end") == ["0.01", "0.1", "1", "10", "100"]
    assert "Left out 1 cell" in plot("{0; 0.01; 1; 100}", "--log").stderr


def test_a_gap_breaks_the_line_and_a_lone_point_is_a_dot(svg):
    root = svg("{1; 2; NA(); 4; A9; 6; 7}")
    assert [len(line) for line in strokes(root, 2)] == [2, 2]
    assert len(strokes(root, 6)) == 1


def test_scatter_draws_dots_and_several_series_get_a_legend(svg):
    root = svg('{"x", "a", "b"; 1, 2, 3; 4, 5, 6}', "--type", "scatter")
    assert (len(strokes(root, 2)), len(strokes(root, 6))) == (0, 4)
    assert texts(root, "start") == ["a", "b"]
    assert texts(svg("{1, 2; 3, 4}", "--no-x"), "start") == ["column 1", "column 2"]


def test_bars_start_at_zero(svg):
    up, down = list(svg('{"up", 30; "down", -10}', "--type", "bar").iter(SVG + "rect"))[1:]
    assert float(up.get("height")) == pytest.approx(3 * float(down.get("height")), abs=0.3)
    assert float(up.get("y")) + float(up.get("height")) == pytest.approx(float(down.get("y")), abs=0.2)


def test_ticks_follow_the_format_of_the_data(svg):
    root = svg("{DATE(2026, 3, 1), TO_PERCENT(0.1); DATE(2026, 3, 3), TO_PERCENT(0.3)}")
    assert texts(root, "middle") == ["3/1/2026", "3/2/2026", "3/3/2026"]
    assert texts(root, "end")[0].startswith("10")
    assert texts(root, "end")[0].endswith("%")


def test_long_spans_of_dates_get_ticks_at_months_and_years(svg):
    months = texts(svg("{DATE(2025, 11, 20), 1; DATE(2026, 10, 9), 2}"), "middle")
    assert months == ["1/1/2026", "3/1/2026", "5/1/2026", "7/1/2026", "9/1/2026"]
    years = texts(svg("{DATE(1998, 5, 5), 1; DATE(2016, 2, 2), 2}"), "middle")
    assert years == ["1/1/2000", "1/1/2005", "1/1/2010", "1/1/2015"]


def test_numbers_can_name_series(svg):
    assert texts(svg('{"week", 2025, 2026; 1, 2, 3; 2, 5, 6}'), "start") == ["2025", "2026"]


def test_text_stays_text(plot, svg):
    data = '{"<b>&" & UNICHAR(27) & "[2J", 1; "c", 2}'
    assert {"<b>& [2J", "</svg>"} <= set(texts(svg(data, "--title", "</svg>")))
    assert "\x1b" not in plot(data, "--type", "bar").stdout


def test_a_million_points_make_a_small_file_that_keeps_a_spike(svg):
    root = svg("ARRAYFORMULA(N(SEQUENCE(1000000) = 654321))")
    assert Path("a.svg").stat().st_size < 50_000
    assert len({y for _, y in strokes(root, 2)[0]}) == 2


@pytest.mark.parametrize("data", ["5", "{0; 0}", "{-1e308; 1e308}", "{1e-320; 2e-320}", "{1e15; 1e15 + 0.125}"])
@pytest.mark.parametrize("kind", ["line", "scatter", "bar"])
def test_extreme_data_stays_inside_the_picture(plot, svg, data, kind):
    root = svg(data, "--type", kind)
    assert not re.search("nan|inf", Path("a.svg").read_text())
    assert all(0 <= x <= 720 and 0 <= y <= 400 for line in strokes(root, 2) + strokes(root, 6) for x, y in line)
    assert max(map(len, plot(data, "--type", kind).stdout.splitlines())) <= 72


def test_a_rising_line_in_the_terminal(plot):
    rows = [line for line in plot("{0, 0; 10, 4}").stdout.splitlines() if re.search("[│┤]", line)]
    starts = [re.search("[\u2801-\u28ff]", row).start() for row in rows]
    assert starts == sorted(set(starts), reverse=True)
    assert (rows[0][:3], rows[-1][:3]) == ("4 ┤", "0 ┤")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Z:Z"], "there are no numbers to plot"),
        (["1/0"], "cannot plot #DIV/0!"),
        (["{-1; 0}", "--log"], "no numbers above 0"),
        (["SEQUENCE(2, 30)"], "at most 10 series"),
        (["SEQUENCE(5000)", "--type", "bar"], "at most 1000 bars"),
        (["A1", "--out", "a.sheet"], "--out takes a .svg file"),
    ],
)
def test_what_cannot_be_drawn_is_refused(plot, arguments, message):
    assert message in plot(*arguments, status=2).stderr


def test_the_repl_draws_what_the_command_does(sheaf, plot):
    typed = sheaf("repl", "a.sheet", input=":plot {A1; 5; 2} --type bar\n").stdout
    assert plot("{A1; 5; 2}", "--type", "bar").stdout in typed


def test_the_loss_curve_in_the_docs_is_current(sheaf):
    """docs/plot.md has the command that draws it again."""
    title = "Adam, one step a row"
    sheaf("plot", ROOT / "sheets/adam.sheet", "Training!A:B", "--log", "--title", title, "--out", "loss.svg")
    assert Path("loss.svg").read_text() == (ROOT / "docs/loss.svg").read_text()


def test_a_formula_is_plotted_as_under_arrayformula(plot):
    assert plot("SEQUENCE(4) ^ 2").stdout == plot("{1; 4; 9; 16}").stdout


def test_out_replaces_a_file_only_by_force(sheaf):
    Path("a.sheet").write_text("A1:A3 = ROW()")
    Path("a.svg").write_text("mine")
    assert "--force" in sheaf("plot", "a.sheet", "A:A", "--out", "a.svg", status=2).stderr
    assert Path("a.svg").read_text() == "mine"
    sheaf("plot", "a.sheet", "A:A", "--out", "a.svg", "--force")
    assert "<svg" in Path("a.svg").read_text()


@pytest.mark.parametrize("kind", ["line", "bar"])
def test_direction_overrides_are_spelt_out_in_a_pipe(sheaf, kind):
    Path("a.csv").write_text("x\u202e,y\u202e,z\u202d\na\u202e,1,2\nb,2,3\n", encoding="utf-8")
    chart = sheaf("plot", "a.csv", "A:C", "--type", kind, "--title", "t\u202e").stdout
    assert all(spelt in chart for spelt in (r"x\u202e", r"y\u202e", r"z\u202d", r"a\u202e", r"t\u202e"))
    assert not set(chart) & set("\u202d\u202e")
