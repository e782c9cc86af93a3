// After any edit, a workbook holds what a fresh calculation of the same contents gives.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <numeric>
#include <random>

#include "engine/builtin/context.h"
#include "engine/grid/workbook.h"
#include "engine/run/observer.h"
#include "engine/syntax/parser.h"
#include "engine/value/coerce.h"
#include "engine/value/error.h"
#include "functions/catalog.h"

namespace sheaf {
namespace {

constexpr int kRows = 14;
constexpr int kColumns = 8;

FormulaPtr formula_at(std::string_view text, Position origin = {}) {
  return std::get<FormulaPtr>(parse_formula(text, {origin}));
}

class Editor {
 public:
  // Without `cycles`, a formula reads only columns to the left of its own, where nothing can spill from it.
  Editor(unsigned seed, bool cycles, bool spills) : random_(seed), cycles_(cycles), spills_(spills) {}

  std::string edit(Workbook& book) {
    const int row = below(kRows);
    column_ = below(kColumns);
    const Range cells{0, row, column_, below(3) == 0 ? row + below(kRows - row) : row, column_};
    const int kind = below(20);
    if (kind == 0) {
      const std::string name = pick({"F", "G"});
      const std::string body = pick({"x + 1", "x + $A$3", "IF(x > 2, 1/0, x)", name == "F" ? "G(x)" : "SUM(data)"});
      book.define(NamedFunction{name, {"x"}, formula_at(body)});
      return name + "(x) = " + body;
    }
    if (kind == 1) {
      const std::string target = pick({"A1", "A2:A6", "A:A"});
      book.define(NamedRange{"data", formula_at(target)});
      return "data = " + target;
    }
    if (kind == 2) {
      book.set_format(cells, kCurrencyFormat);
      return "format " + range_name(cells);
    }
    if (kind < 10 || column_ == 0) {
      const Value value = below(3) == 0 ? Value() : below(8) == 0 ? Value("a") : Value(below(5));
      book.fill(cells, value);
      return range_name(cells) + ": " + describe(value);
    }
    const std::string text = spills_ && below(3) == 0 ? array_formula() : scalar_formula(row);
    book.set_formula(cells, formula_at(text, {row, column_}));
    return range_name(cells) + " = " + text;
  }

 private:
  int below(int bound) { return int(random_() % bound); }
  std::string pick(std::initializer_list<std::string> choices) { return choices.begin()[below(int(choices.size()))]; }
  std::string letter() { return column_name(below(cycles_ ? kColumns : column_)); }
  std::string row() { return pick({"", "", "$"}) + std::to_string(1 + below(kRows)); }
  std::string cell() { return letter() + row(); }
  std::string range() {
    const std::string column = letter();
    return below(5) == 0 ? column + ":" + column : column + row() + ":" + (below(4) == 0 ? letter() : column) + row();
  }

  std::string scalar_formula(int own_row) {
    return pick({
        cell() + " + " + cell(),
        cell() + " * 2 - 1",
        own_row > 0 ? cell_name(own_row - 1, column_) + " + " + cell() : "1",
        cell_name(own_row + 1, column_) + " + 1",
        "SUM(" + range() + ")",
        "SUM($A$" + std::to_string(1 + below(5)) + ":A" + std::to_string(own_row + 1) + ")",
        "COUNTA(" + range() + ")",
        "IF(" + cell() + " > 1, " + cell() + ", " + cell() + ")",
        "IFERROR(" + cell() + ", 7)",
        "INDIRECT(\"" + letter() + "\" & (1 + MOD(N(" + cell() + "), 9)))",
        "SUM(OFFSET(" + cell() + ", MOD(N(" + cell() + "), 4), 0, 2, 1))",
        "F(" + cell() + ")",
        "SUM(data) + SUM(INDIRECT(\"data\"))",
        "ROWS(" + range() + ")",
        cell() + " + MEDIAN(A$2:" + letter() + "$9)",
        "SUMIF(A$1:A$9, 1, " + letter() + "$1)",
        "IFNA(MATCH(" + cell() + ", " + letter() + "$1:" + "$A$1, 0))",
    });
  }

  std::string array_formula() {
    const auto size = [&] { return "1 + MOD(N(" + cell() + "), 4)"; };
    return pick({
        "SEQUENCE(" + size() + ")",
        "SEQUENCE(1, " + size() + ")",
        "SEQUENCE(" + size() + ", " + size() + ", " + cell() + ")",
        "SEQUENCE(4 * (" + size() + "))",
        "{" + cell() + "; " + cell() + "}",
        "IF(" + cell() + " > 1, {1, 2}, 3)",
        "ARRAYFORMULA(" + letter() + "1:" + "A3 + 1)",
    });
  }

  std::mt19937 random_;
  bool cycles_;
  bool spills_;
  int column_ = 0;
};

std::string contents(Workbook& book) {
  std::string text;
  book.for_each_value(0, [&](Cell cell, const Value& value) {
    text += fmt::format("{}={} ", cell_name(cell.row, cell.column), display_text(value, book.conventions()));
  });
  return text + fmt::format("rows={}", book.sheet_size(0).rows);
}

void check_edits(bool cycles, bool spills) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    Editor editor(seed, cycles, spills);
    Workbook book(standard_functions());
    book.declare_size(book.add_sheet("Sheet1"), {kRows + 2, 26});
    std::string history;
    for (unsigned step = 0; step < 50; ++step) {
      history += editor.edit(book) + "\n";
      if ((seed + step) % 5 == 0) continue;  // several edits between calculations
      Workbook fresh(book);
      fresh.set_options({.optimize = seed % 2 == 0});
      INFO("seed ", seed, "\n", history);
      REQUIRE(contents(book) == contents(fresh));
    }
  }
}

TEST_CASE("edits give what a fresh calculation gives") {
  SUBCASE("with spills") { check_edits(false, true); }
  SUBCASE("with cycles") { check_edits(true, false); }
  SUBCASE("with both") { check_edits(true, true); }
}

TEST_CASE("reading a few cells gives what calculating all of them gives") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    Editor editor(seed, seed % 4 == 0, seed % 4 != 0);
    std::mt19937 random(seed);
    Workbook book(standard_functions());
    book.declare_size(book.add_sheet("Sheet1"), {kRows + 2, 26});
    std::string history;
    for (unsigned step = 0; step < 50; ++step) {
      history += editor.edit(book) + "\n";
      Workbook fresh(book);
      fresh.calculate();
      const int row = int(random() % (kRows + 4));
      const Cell cell{0, row, int(random() % (kColumns + 2))};
      const std::string name = cell_name(cell.row, cell.column);
      const std::string texts[] = {name, "INDIRECT(\"" + name + "\")", "SUM(A2:" + name + ")", "ROWS(A:A)"};
      const std::string& text = texts[random() % (step % 8 == 0 ? 4 : 1)];
      history += "read " + text + "\n";
      INFO("seed ", seed, "\n", history);
      const FormulaPtr formula = formula_at(text);
      REQUIRE(describe(step % 2 == 0 ? book.evaluate(formula) : book.value(cell)) == describe(fresh.evaluate(formula)));
    }
  }
}

struct CellCounter : Observer {
  void enter_cell(Cell /*cell*/) override { ++count; }
  int count = 0;
};

Workbook filled(std::initializer_list<std::pair<const char*, const char*>> fills, CalculationOptions options = {}) {
  Workbook book(standard_functions());
  book.set_options(std::move(options));
  book.add_sheet("Sheet1");
  for (const auto& [address, text] : fills) {
    const Range range = *parse_address(address)->reference.resolve(0, {}, {});
    book.set_formula(range, formula_at(text, {range.top, range.left}));
  }
  return book;
}

TEST_CASE("an edit calculates only what depends on it") {
  CellCounter counter;
  Workbook book =
      filled({{"B1:B5000", "A1 * 2"}, {"C1:C5000", "B1 + 1"}, {"D1", "SUM(C1:C5000)"}}, {.observer = &counter});
  CHECK(book.value({0, 0, 3}).number() == 5000);
  counter.count = 0;
  book.set_value({0, 2500, 0}, 10);
  CHECK(book.value({0, 0, 3}).number() == 5020);
  CHECK(counter.count == 3);
}

TEST_CASE("a read leaves alone what it does not depend on") {
  // Stopping makes any calculation throw, which shows whether one is left.
  Workbook book = filled({{"A1", "REDUCE(0, SEQUENCE(B2), LAMBDA(a, i, a + i))"},
                          {"C2", "B2 * 2"},
                          {"C3", "C2 + D9"},
                          {"D8", "{B2; 5}"},
                          {"F1:F1000", "B$2 + ROW()"}});
  const auto is_left = [&](int row, int column) {
    book.options().control->stop = true;
    bool stopped = false;
    try {
      book.value({0, row, column});
    } catch (const Interrupted&) {
      stopped = true;
    }
    book.options().control->stop = false;
    return stopped;
  };
  for (const int input : {4, 5}) {
    book.set_value({0, 1, 1}, input);
    CHECK(book.value({0, 1, 2}).number() == 2 * input);
    CHECK(is_left(0, 0));
    CHECK(is_left(500, 5));
    book.calculate();
    book.set_formula(Range::of({0, 20, 0}), formula_at("1"));
  }
  CHECK(book.value({0, 2, 2}).number() == 15);
}

TEST_CASE("a definition calculates only what leads to it") {
  CellCounter counter;
  Workbook book = filled({{"A1:A3", "OUTER(1)"}, {"B1:B100", "SUM(1, 2)"}}, {.observer = &counter});
  book.define(NamedFunction{"OUTER", {"x"}, formula_at("MIDDLE(x) + 1")});
  book.define(NamedFunction{"MIDDLE", {"x"}, formula_at("x * rate")});
  CHECK(book.value({0, 0, 0}).is_error());
  for (const int rate : {5, 7}) {
    counter.count = 0;
    book.define(NamedFunction{"UNUSED", {"x"}, formula_at("rate")});
    book.define(NamedRange{"Rate", formula_at(std::to_string(rate))});
    CHECK(book.value({0, 0, 0}).number() == rate + 1);
    CHECK(counter.count == 3);
  }
}

TEST_CASE("formulas filled across follow edits of the wide ranges that they read") {
  constexpr int kWidth = 208;  // to column GZ
  Workbook book = filled({{"A2:GZ2", "A1 * 2"},
                          {"A3:GZ4", "SUM($A1:A1)"},
                          {"A5:GZ5", "COUNT($2:$2) + COUNT($1:$1)"},
                          {"A6:GZ6", "IFNA(MATCH(A2, $2:$2, 0))"},
                          {"A7", "LET(r, 1:2, SUMSQ(r))"}});
  std::vector<int> inputs(kWidth);
  std::mt19937 random(1);
  for (int edit = 0; edit < 300; ++edit) {
    const int edited = int(random() % kWidth);
    inputs[edited] = int(random() % 40);
    const Range cell = Range::of({0, 0, edited});
    if (edit % 3 == 0 && inputs[edited] > 0) {
      book.set_formula(cell, formula_at(std::to_string(inputs[edited])));
    } else {
      book.fill(cell, inputs[edited] == 0 ? Value() : Value(inputs[edited]));
    }
    REQUIRE(book.value({0, 6, 0}).number() == 5 * std::inner_product(inputs.begin(), inputs.end(), inputs.begin(), 0));
    const auto filled_count = kWidth - std::count(inputs.begin(), inputs.end(), 0);
    for (int column = 0, total = 0; column < kWidth; ++column) {
      total += inputs[column];
      const auto first = std::find(inputs.begin(), inputs.end(), inputs[column]) - inputs.begin();
      const auto at = [&](int row) { return int64_t(book.value({0, row, column}).number()); };
      REQUIRE(std::tuple(at(2), at(3), at(4), at(5)) == std::tuple(total, 2 * total, kWidth + filled_count, first + 1));
    }
  }
}

TEST_CASE("a wide range sees a spill that lands after it was read") {
  Workbook book = filled({{"A1", "SUM(B3:GZ3)"}, {"A2", "SUM(B3:GZ3)"}});
  CHECK(book.value({0, 1, 0}).number() == 0);
  book.set_formula(Range::of({0, 2, 0}), formula_at("SEQUENCE(1, 101, 0)"));
  CHECK(book.value({0, 0, 0}).number() == 5050);
  CHECK(book.value({0, 1, 0}).number() == 5050);
}

TEST_CASE("cells set one by one form a run, and an edit splits it") {
  Workbook book = filled({});
  for (const int row : {1, 2, 4, 0, 3})
    book.set_formula(Range::of({0, row, 1}), formula_at(fmt::format("A{}+1", row + 1), {row, 1}));
  CHECK(book.formula_runs(0).size() == 1);
  book.set_value({0, 2, 1}, 7);
  CHECK(book.formula_runs(0).size() == 2);
  CHECK(book.evaluate(formula_at("SUM(B:B)")).number() == 11);
}

TEST_CASE("the many formulas of a large workbook, which are kept as text, follow edits") {
  constexpr int kCells = 12'000;
  Workbook book = filled({});
  for (int row = 0; row < kCells; ++row) {
    book.set_formula(Range::of({0, row, 0}), formula_at(fmt::format("A{} + $B$1 * {}", row + 2, row), {row, 0}));
  }
  for (const int input : {1, 2, 3}) {
    book.set_value({0, 0, 1}, input);
    CHECK(book.value({0, 0, 0}).number() == input * (kCells - 1.0) * kCells / 2);
  }
  CHECK(book.formula({0, 11'000, 0})->source == "A11002 + $B$1 * 11000");
  book.set_formula(Range::of({0, kCells, 0}), formula_at("A12002 + $B$1 * 11999", {kCells, 0}));
  CHECK(book.formula_runs(0).size() == kCells);
  CHECK(book.value({0, kCells - 1, 0}).number() == 2 * 3 * 11'999);
}

TEST_CASE("a formula that is kept as text follows the names that it uses") {
  constexpr int kCells = 9000;
  Workbook book = filled({});
  for (int row = 0; row < kCells; ++row) {
    book.set_formula(Range::of({0, row, 0}), formula_at(fmt::format("IFERROR('It''s'!B1, 0) + {}", row), {row, 0}));
  }
  CHECK(book.value({0, kCells - 1, 0}).number() == kCells - 1);
  book.set_value({book.add_sheet("IT'S"), 0, 1}, 5);
  CHECK(book.value({0, kCells - 1, 0}).number() == kCells + 4);
}

TEST_CASE("an input among the values of a lookup reaches only the rows with its key") {
  Workbook book = filled({{"D1:D1000", "VLOOKUP(C1, $A:$B, 2, FALSE)"}, {"E1:E1000", "SUMIFS(B:B, A:A, C1)"}});
  for (int row = 0; row < 1000; ++row) {
    book.set_value({0, row, 0}, fmt::format("key{}", row));
    book.set_value({0, row, 2}, row == 9 ? "KEY7" : row == 11 ? "k?y7" : fmt::format("key{}", 999 - row));
  }
  book.calculate();
  const int64_t before = book.counters()[Counter::index_lookups];
  book.set_value({0, 7, 1}, 5);
  CHECK(book.evaluate(formula_at("SUM(D:E)")).number() == 30);
  CHECK(book.counters()[Counter::index_lookups] - before < 10);
}

TEST_CASE("long chains run in any direction") {
  CHECK(filled({{"A1:A200000", "A2 + 1"}}).value({0, 0, 0}).number() == 200'000);
  CHECK(filled({{"A1:A50000", "B2 + 1"}, {"B1:B50000", "A1"}}).value({0, 0, 0}).number() == 50'000);
  CHECK(filled({{"A1", "B5000"}, {"B1:B5000", R"(IF(ROW() = 1, 1, INDIRECT("B" & ROW() - 1) + 1))"}})
            .value({0, 0, 0})
            .number() == 5000);
  CHECK(filled({{"A1:A20000", "SUM(A:A)"}}).evaluate(formula_at("COUNTIF(A:A, #REF!)")).number() == 20'000);
  for (const char* text : {"A3 + $A$2", "SUM(A1:A3)", "A3 + $A$5000"}) {
    CHECK(filled({{"A2:A10000", text}}).evaluate(formula_at("COUNTIF(A2:A5000, #REF!)")).number() == 4999);
  }
  Workbook ring = filled({{"A1", "A3000"}, {"A2:A3000", "IFERROR(A1)"}});
  CHECK(ring.evaluate(formula_at("SUMPRODUCT(--ISERROR(A1:A3000))")).number() == 3000);
}

TEST_CASE("volatile formulas are calculated again after an edit, and only then") {
  Workbook book = filled({{"A1", "RAND()"}, {"A2", "A1"}});
  const double first = book.value({0, 1, 0}).number();
  CHECK(book.value({0, 1, 0}).number() == first);
  book.set_value({0, 9, 9}, 1);
  CHECK(book.value({0, 1, 0}).number() != first);
  CHECK(book.value({0, 1, 0}).number() == book.value({0, 0, 0}).number());
}

TEST_CASE("a stopped calculation goes on where it was") {
  struct Stopper : Observer {
    void enter_cell(Cell /*cell*/) override { control->stop = ++count == 500; }
    std::shared_ptr<Control> control = std::make_shared<Control>();
    int count = 0;
  } stopper;
  Workbook book =
      filled({{"A2:A1000", "B1 + 1"}, {"B2:B1000", "A2"}}, {.observer = &stopper, .control = stopper.control});
  CHECK_THROWS_AS(book.calculate(), Interrupted);
  stopper.control->stop = false;
  CHECK(book.value({0, 999, 1}).number() == 999);
  CHECK(stopper.count < 2010);
}

}  // namespace
}  // namespace sheaf
