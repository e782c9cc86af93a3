// A session through the public API: its source, its history, and what an app reads of it.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <sheaf/sheaf.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <map>
#include <random>
#include <thread>

using namespace sheaf::api;

namespace {

std::string files(const std::string& path) {
  return path == "data.csv" ? "1,2\n3,4\n" : "[Data]\nA1:B3 = ROW()\nname rate = B2\n";
}

// Every cell as it is shown, and the sizes of the sheets.
std::map<std::string, std::string> contents(Workbook& book) {
  std::map<std::string, std::string> all;
  for (const std::string& sheet : book.sheet_names()) {
    all[sheet] = book.shown(fmt::format("ROWS({}!A:A)", sheet));
    for (const Cell& cell : book.cells(sheet)) {
      const std::string address = fmt::format("{}!{}{}", sheet, char('A' + cell.column), cell.row + 1);
      all[address] = book.shown(address) + cell.formula;
    }
  }
  return all;
}

void edit_at_random(Workbook& book, std::mt19937& random) {
  const auto one_of = [&](std::initializer_list<const char*> words) -> std::string {
    return words.begin()[random() % words.size()];
  };
  const std::string sheet = one_of({"", "", "Data!"});
  const std::string cell = sheet + one_of({"A", "B", "C"}) + one_of({"1", "2", "3", "4"});
  const std::string range = cell + one_of({":C4", ":B2", ":D3"});
  const int number = int(random() % 90) + 1;
  const std::string formula = one_of({"ROW() * 2", "F(rate)", "SUM(Data!A1:B2)", "SEQUENCE(2)", "E1 + 1", "ROWS(E:E)"});
  const std::function<void()> edits[] = {
      [&] { book.set(cell, number); },
      [&] { book.set(range, random() % 2 ? Value() : Value("a|b")); },
      [&] {
        book.set(cell, Table(2, {number, Value(), "x", Value(46'000.123456789, Kind::date_time)}));
      },
      [&] {
        book.set_numbers(cell, std::vector<double>{1.5, NAN, 3});
      },
      [&] { book.type(random() % 2 ? cell : range, "=" + formula); },
      [&] { book.apply(fmt::format("{} = {}", range, formula)); },
      [&] { book.apply(fmt::format("{}: {}%\n{}:", cell, number, sheet + "D4")); },
      [&] { book.apply(fmt::format("table {}\n  | {} | |\n  | =E2 |", cell, number)); },
      [&] { book.apply(fmt::format("table {} from \"data.csv\"", cell)); },
      [&] {
        book.apply(fmt::format("format {} {}", range, one_of({"0.0", "0%", "General"})));
      },
      [&] { book.apply(fmt::format("name rate = {}", cell)); },
      [&] {
        book.apply(one_of({"set rows 50", "use adam", "E2000: 1", "E2000:", "[Data]\nE1: 5", "expect 1 is 1"}));
      },
      [&] { book.define("F", {"x"}, fmt::format("x + {}", number)); },
      [&] {
        book.add_sheet(one_of({"Data", "More"}));
      },
      [&] {
        book.insert(sheet + one_of({"2", "B"}));
      },
      [&] {
        book.remove(sheet + one_of({"2", "B"}));
      },
  };
  try {
    edits[random() % std::size(edits)]();
  } catch (
      const Failure&) {  // NOLINT(bugprone-empty-catch): a refused edit must change nothing, which the caller checks
  }
}

constexpr const char* kStarts[] = {
    "",
    "# A model.\nname rate = A1\ntable A1\n  | 1 | 2 |\n  | 3 | 4 |\n\n[Data]\nA1:C4 = Sheet1!A1 * 2\n",
    "include \"other.sheet\"\n",
    "[Data]\ntable B2 from \"data.csv\"\nformat A1:C2 0.00\n",
};

struct TemporaryFolder {
  TemporaryFolder() { std::filesystem::create_directory(path); }
  ~TemporaryFolder() { std::filesystem::remove_all(path); }
  std::string operator/(const char* name) const { return path / name; }

  std::filesystem::path path = std::filesystem::temp_directory_path() / fmt::format("sheaf-{}", std::random_device()());
};

}  // namespace

TEST_CASE("session: after any edits, undo and redo, the workbook is what its source loads as") {
  for (unsigned seed = 0; seed < 120; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const Options options{.read_file = files, .threads = 1, .history = 100};
    Workbook book = Workbook::parse(kStarts[seed % std::size(kStarts)], "a.sheet", options);
    std::vector<std::string> sources{book.source()};
    const auto is_as_loaded = [&] {
      Workbook loaded = Workbook::parse(book.source(), "a.sheet", options);
      INFO(book.source());
      REQUIRE(contents(book) == contents(loaded));
    };
    for (int step = 0; step < 25; ++step) {
      edit_at_random(book, random);
      if (random() % 3 == 0) is_as_loaded();
      sources.push_back(book.source());
    }
    while (book.undo()) {
      REQUIRE(std::ranges::count(sources, book.source()) > 0);
      if (random() % 3 == 0) is_as_loaded();
    }
    REQUIRE(book.source() == sources.front());
    while (book.redo()) {
      if (random() % 5 == 0) is_as_loaded();
    }
    REQUIRE(book.source() == sources.back());
    is_as_loaded();
  }
}

TEST_CASE("session: without a history, a copy and a snapshot hold all edits") {
  for (unsigned seed = 0; seed < 120; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    Workbook book = Workbook::parse(kStarts[seed % std::size(kStarts)], "a.sheet", {.read_file = files, .threads = 1});
    for (int step = 0; step < 20; ++step) edit_at_random(book, random);
    Workbook copy = book.copy();
    Workbook restored = Workbook::restore(book.snapshot());
    INFO(book.source());
    REQUIRE(contents(restored) == contents(book));
    Workbook copy_restored = Workbook::restore(copy.snapshot());
    REQUIRE(contents(copy_restored) == contents(book));
    REQUIRE(contents(copy) == contents(book));
    CHECK_FALSE(book.undo());
  }
}

// A new load would calculate every formula again, and so call the function.
TEST_CASE("session: edits, undo and redo calculate only what they affect") {
  int calls = 0;
  const NativeFunction counted{"COUNTED", {}, [&](std::span<const Value>) { return Value(++calls); }};
  Workbook book = Workbook::parse("A1 = COUNTED()", "a.sheet", {.functions = {counted}, .history = 20});
  CHECK(book.value("A1") == Value(1));
  for (const char* statement : {"B1: 5", "B1:B9 = 2", "B3:C4: 1", "[New]", "format B:C 0.0", "format B1 0%",
                                "format B:C 0.00", "name n = B1", "function F() = 1", "use adam", "expect TRUE"}) {
    CAPTURE(statement);
    book.apply(statement);
    CHECK(book.value("A1") == Value(1));
  }
  book.insert("5");
  CHECK(book.value("A1") == Value(2));
  while (book.undo()) CHECK(book.value("A1") == Value(1));
  while (book.redo()) book.value("A1");
  CHECK(calls == 2);
}

TEST_CASE("session: it says which cells an edit changed") {
  Workbook book = Workbook::parse("A1: 3\nB1 = SEQUENCE(A1)\nC1 = A1 > 0\nD1:D3 = B1 * 2", "a.sheet", {.history = 9});
  const auto changed = [&] {
    std::string addresses;
    for (const Area& area : book.changed_cells()) addresses += area.address.substr(area.sheet.size() + 1) + ' ';
    return addresses;
  };
  CHECK(changed() == "A1 B1:B3 C1 D1:D3 ");
  book.set("A1", 1);
  CHECK(changed() == "A1 B2:B3 D2:D3 ");
  CHECK(changed().empty());
  book.undo();
  CHECK(changed() == "A1 B2:B3 D2:D3 ");
  book.insert("D");
  CHECK(changed() == "D1:D3 E1:E3 ");
}

TEST_CASE("session: a stored result lapses in the source too, and comes back") {
  const std::string text = "A1: 1\nB1 = NOPE(A1)\nstored B1: 5\n";
  Workbook book = Workbook::parse(text, "a.sheet", {.read_file = files, .history = 9});
  book.set("A1", 2);
  CHECK(book.source() == "A1: 2\nB1 = NOPE(A1)\nstored B1: #N/A\n");
  book.set("A1", 1);
  CHECK(book.source() == text);
  book.apply("table A1 from \"data.csv\"\nB1 = NOPE(A2)");
  CHECK(book.value("B1").is_error());
  book.undo();
  CHECK(book.value("B1") == Value(5));
}

TEST_CASE("api: statements change the workbook as it stands") {
  Workbook book = Workbook::parse("# Kept.\nA1: 1.5\nA2: 1,5\nA3 = MAX(1,2)\n", "a.sheet", {.read_file = files});
  book.set("A4", 2.5);
  book.apply("set locale de-DE");
  CHECK(book.evaluate("A1:A4") == Table(1, {1.5, "1,5", 2, 2.5}));
  CHECK(book.source().find("# Kept.\n") != std::string::npos);
  CHECK_THROWS_WITH_AS(book.value("ROUND(PI(),2)"), doctest::Contains("did you mean ROUND(PI();2)?"), Failure);
  book.apply("set locale en-US");
  book.apply("table A1 from \"data.csv\"");
  CHECK(book.evaluate("A1:A3") == Table(1, {1, 3, 2}));
  book.apply("C2: 5\nC1:C3: 0");
  CHECK(book.evaluate("C1:C3") == Table(1, {0, 5, 0}));
  CHECK_THROWS_AS(book.apply("C2: 6\nD1 = 1 2"), Failure);
  CHECK(book.value("C2") == Value(5));
}

TEST_CASE("api: a failure has its place") {
  Place place;
  try {
    Workbook::parse("A1: 1\nB1 = SUM(", "a.sheet");
  } catch (const Failure& failure) {
    place = failure.place;
  }
  CHECK(fmt::format("{}:{}:{}", place.file, place.line, place.column) == "a.sheet:2:9");
}

TEST_CASE("api: dates, formats and numbers in bulk") {
  Workbook book;
  book.set("A1", Value(46'082, Kind::date));
  book.set("A2", Value(0.5, Kind::number, "0.0%"));
  CHECK(book.shown_table("A1:A2") == Table(1, {"2026-03-01", "50.0%"}));
  CHECK(book.value("A1 + 1").kind() == Kind::date);
  CHECK(book.value("A2").format() == "0.0%");

  std::vector<double> numbers(30'000);
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = double(i) / 7;
  book.set_numbers("C1", numbers, 3, Kind::duration);
  Numbers read = book.numbers("C1:E10000");
  CHECK((read.values == numbers && read.columns == 3 && read.kind == Kind::duration && read.other.is_blank()));
  book.set_numbers("C1", std::vector<double>{NAN, 1, INFINITY});
  read = book.numbers("C1:D3");
  CHECK((std::isnan(read.values[0]) && read.values[2] == 1 && !read.kind && read.other_index == 4));
  CHECK(read.other.error().code == "#NUM!");
  CHECK(book.numbers("SEQUENCE(2, 2)").values == std::vector<double>{1, 2, 3, 4});
  CHECK_THROWS_AS(book.set_numbers("A1", numbers, 7), Failure);
}

TEST_CASE("api: a compiled formula stays right after any edit, and in any workbook") {
  Workbook book = Workbook::parse("name rate = A1\nA1: 1\nA2: 2", "a.sheet");
  const Formula rate = book.compile("rate");
  Workbook copy = book.copy();
  book.apply("name rate = A2");
  book.set(rate, 7);
  CHECK(book.area(rate).address == "Sheet1!A2");
  CHECK(book.evaluate("A1:A2") == Table(1, {1, 7}));
  CHECK(copy.value(rate) == Value(1));
  CHECK(std::holds_alternative<Value>(book.result(rate)));
  CHECK(std::holds_alternative<Table>(book.result("A1:A1")));
  book.rename("rate", "apr");
  CHECK(book.value(rate).error().code == "#NAME?");
}

TEST_CASE("api: lists, calls and native functions that come later") {
  Workbook book =
      Workbook::parse("# Adds.\nfunction TOTAL(x, y) = SUM(x) + y\nname n = A1\nB2:B3 = FEE(A2)", "a.sheet");
  CHECK(book.formula("B3") == "=FEE(A3)");
  CHECK(book.used_area("sheet1").address == "Sheet1!A1:B3");
  CHECK((book.names()[0].formula == "=A1" && book.functions()[0].help == "Adds."));
  CHECK(std::get<Value>(book.call("TOTAL", std::vector{Table(2, {1, 2}), Table(4)})) == Value(7));
  CHECK(book.value("B2").is_error());
  book.add_function({"FEE", {"amount", "[more...]"}, [](std::span<const Value> all) { return Value(all.size()); }});
  CHECK(book.evaluate("{B2, FEE(1, 2, 3)}") == Table(2, {1, 3}));
  book.add_function({"FEE", {"amount"}, [](std::span<const Value>) -> Value { throw Cancelled("by the host"); }});
  CHECK_THROWS_AS(book.value("B2"), Cancelled);
}

TEST_CASE("api: the tools") {
  Workbook book = Workbook::parse("A1: 1\nB1 = LET(spare, 1, A1 * 4)\nexpect B1 is 10", "a.sheet", {.history = 1});
  CHECK(book.expectations()[0].place.line == 3);
  CHECK(book.test()[0].outcome == TestResult::Outcome::failed);
  CHECK((book.check()[0].code == "unused-name" && book.check()[0].place.line == 2));
  CHECK(book.trace("B1").steps[0].value == "4");
  CHECK(book.why("B1").find("A1") != std::string::npos);
  const FitResult fit = book.fit({.vary = {"A1"}, .goal = FitRequest::Goal::seek, .formula = "B1", .target = 10});
  CHECK((fit.converged && fit.values[0].first == "Sheet1!A1"));
  CHECK(book.value("A1").number() == doctest::Approx(2.5));
  book.undo();
  const std::vector<Result> swept =
      book.sweep({{"A1", "who"}, {3, "a", Value(), "b"}, {"B1", "SEQUENCE(A1)"}, {"who"}});
  CHECK(std::get<Value>(swept[0]) == Value(12));
  CHECK(std::get<Table>(swept[1]) == Table(1, {1, 2, 3}));
  CHECK(std::get<Value>(swept[2]) == Value(4));
}

TEST_CASE("api: limits on time, and a cancel that comes too late") {
  Workbook book({.max_seconds = 0.05});
  book.define("FIB", {"n"}, "IF(n < 2, n, FIB(n - 1) + FIB(n - 2))");
  CHECK_THROWS_AS(book.value("FIB(90)"), TimedOut);
  Workbook unlimited;
  unlimited.cancel();
  unlimited.resume();
  CHECK(unlimited.value("1") == Value(1));
  CHECK_THROWS_AS(Workbook::parse("A1: 1", "a.sheet", {.on_load = [](const auto& cancel) { cancel(); }}), Cancelled);
}

TEST_CASE("api: saving keeps comments, and another's changes") {
  const TemporaryFolder folder;
  std::ofstream(folder / "a.sheet") << "# Rate\nA1: 1\ntable C1 from \"b.csv\"\n";
  std::ofstream(folder / "b.csv") << "7\n";
  CHECK_THROWS_AS(Workbook::open(folder / "a.sheet"), Failure);
  Workbook book = Workbook::open(folder / "a.sheet", {.allow_read = std::vector<std::string>()});
  book.set("A1", 2);
  book.save(folder / "a.sheet");
  CHECK(read_file(folder / "a.sheet") == "# Rate\nA1: 2\ntable C1 from \"b.csv\"\n");
  book.save(folder / "c.xlsx");
  CHECK(Workbook::open(folder / "c.xlsx").value("A1 + C1") == Value(9));
  std::ofstream(folder / "a.sheet") << "A1: theirs\n";
  CHECK_THROWS_AS(book.save(folder / "a.sheet"), Failure);
  CHECK(read_file(folder / "a.sheet") == "A1: theirs\n");
  CHECK_THROWS_WITH_AS(book.apply("use \"../x.sheet\""), doctest::Contains("may not read"), Failure);
}
