// However a condition is spelt, selecting its rows through indexes and sparse arrays gives the bits of a plain scan,
// before and after edits. Counters show that the work is in proportion.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <random>
#include <regex>

#include "engine/builtin/counters.h"
#include "engine/formats/load.h"
#include "engine/syntax/address.h"
#include "engine/syntax/parser.h"
#include "engine/value/coerce.h"
#include "engine/value/error.h"
#include "functions/catalog.h"
#include "tests/unit/calculated.h"
#include "tests/unit/seeds.h"

namespace sheaf {
namespace {

constexpr int kRows = 160;
constexpr int kAskingRows = 40;
constexpr int kFormulasPerBook = 12;
// A holds two keys, B many of all types, C amounts, D dates in order and E words.
constexpr int kDataColumns = 5;

Workbook loaded(const std::string& text, bool optimize) {
  return load_bytes(text, "selection.sheet", standard_functions(), {.calculation = {.optimize = optimize}}).workbook;
}

class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed), oddness_(seed % 3 == 0 ? 0 : seed % 3 == 1 ? 60 : 6) {}

  int below(int bound) { return int(random_() % bound); }

  Value cell(int row, int column) {
    // Values that are equal in some ways and not in others.
    const Value odd[] = {{},
                         "",
                         0,
                         -0.0,
                         1,
                         "1",
                         true,
                         false,
                         0.3,
                         0.1 + 0.2,
                         0.300000000000001,
                         1e15,
                         1e15 + 2,
                         1e308,
                         -1e308,
                         "a",
                         "A",
                         "é",
                         "É",
                         "k",
                         "\u212a",
                         "TRUE",
                         Value(2, kPercentFormat),
                         na_error(""),
                         div0_error()};
    if (oddness_ > 0 && below(column == 1 ? 2 : oddness_) == 0) return odd[below(int(std::size(odd)))];
    if (column == 0) return pick({"north", "North", "south"});
    if (column == 1) return below(12);
    if (column == 2) return {(below(400) - 100) / 7.0, oddness_ > 0 && below(4) == 0 ? kCurrencyFormat : kAutomatic};
    if (column == 3) return {45'000.0 + std::floor(row / 3.0) * 9, kDateFormat};
    return pick({"red", "green", "Reed", "greet"}) + pick({"", " apple", " pear"});
  }

  std::string formula() {
    const std::string values = pick({"C$1:C$160", "C$1:C$160", "B$1:B$160", "E$1:E$160", "(C$1:C$160 - C1)", "1"});
    const std::string chosen =
        "IF(" + condition() + ", " + values + pick({"", "", ", 0", ", \"\"", ", ", ", C1"}) + ")";
    const std::string filtered = "FILTER(C$1:C$160, " + condition() + pick({"", ", " + condition()}) + ")";
    const std::string fold =
        pick({"SUM", "SUM", "MAX", "MIN", "AVERAGE", "COUNT", "MEDIAN", "STDEV", "PRODUCT", "OR", "COUNTA"});
    return pick({
        fold + "(" + chosen + ")",
        fold + "(" + condition() + " * " + values + pick({"", ", 0.1"}) + ")",
        fold + "(IFERROR(" + pick({chosen, values + pick({" * ", " / "}) + condition()}) + fallback() + "))",
        fold + "(" + filtered + ")",
        "LARGE(" + chosen + ", 2)",
        "TEXTJOIN(\"-\", " + pick({"TRUE", "FALSE"}) + ", " + chosen + ")",
        "JOIN(\"-\", FILTER(" + pick({"A$1:A$160", "C$1:C$160 * C1"}) + ", " + condition() + "))",
        "INDEX(SORT(" + filtered + "), 1)",
        "SUMPRODUCT(" + condition() + " * " + values + ")",
        "SUMPRODUCT(--" + condition() + ", " + pick({condition(), "C$1:C$160", "B$1:B$160"}) + ")",
        "MATCH(" + pick({"1", "TRUE", "0"}) + ", " + condition() + ", 0)",
        "XMATCH(" + pick({"1", "TRUE"}) + ", " + condition() + ", 0, -1)",
        "LOOKUP(" + pick({"2", "0.5"}) + ", " + pick({"1", "C$1:C$160"}) + " / " + condition() + ", C$1:C$160)",
        "LOOKUP(" + pick({"2", "C1"}) + ", " + pick({"1", "C$1:C$160"}) + " / (B$1:B$160 <> \"\"), C$1:C$160)",
        "LET(m, " + condition() + ", SUM(m * 1) + ROWS(m) + INDEX(m, 7) + SUM(IF(m, C$1:C$160)))",
        "SUM(MAP(B1:B3, LAMBDA(k, SUMPRODUCT((B$1:B$160 = k) * " + condition() + "))))",
        "PICKED(" + condition() + ", C$1:C$160)",
        pick({"SUMIFS", "MAXIFS", "AVERAGEIFS", "COUNTUNIQUEIFS"}) + "(C:C, " + criterion() +
            pick({"", ", " + criterion()}) + ")",
        "COUNTIFS(" + criterion() + pick({"", ", " + criterion(), ", " + criterion() + ", " + criterion()}) + ")",
        "DSUM(A$1:E$160, 3, {A$1, E$1; A1, E1" + pick({"", "; \"south\", \"=\" & E2"}) + "})",
        "MATCH(" + pick({"LEFT(E1, 3) & \"*\"", "\"*\" & RIGHT(E1, 2)"}) + ", E:E, 0)",
        "JOIN(\"-\", QUERY(A$1:E$160, \"select C where " + where() + pick({"", " and " + where(), " or " + where()}) +
            "\", 0))",
    });
  }

 private:
  std::string pick(std::initializer_list<std::string> choices) { return choices.begin()[below(int(choices.size()))]; }
  std::string fallback() { return pick({"", ", 0", ", \"\"", ", 1", ", C1", ", B$1:B$160"}); }
  std::string order() { return pick({"<", "<=", ">", ">="}); }

  std::string comparison() {
    const std::string letter = pick({"A", "A", "B", "B", "C", "D", "E"});
    const std::string column = letter + "$1:" + letter + "$160";
    const std::string op = pick({"=", "=", "=", "<>", order(), order()});
    return "(" +
           pick({column + op + letter + "1", column + op + letter + "1", letter + "2" + op + column, column + op + "B1",
                 "MONTH(D$1:D$160) = MONTH(D1)", "ABS(C$1:C$160 - C1) < 20", "E$1:E$160 <> \"red\"",
                 "EXACT(" + column + ", " + letter + "1" + pick({"", " & \"\""}) + ")",
                 "EXACT(TO_TEXT(B1), " + column + ")"}) +
           ")";
  }

  std::string condition() {
    return pick({comparison(), comparison(), "(" + comparison() + " * " + comparison() + ")",
                 "(" + comparison() + " * " + comparison() + " * " + comparison() + ")",
                 "(" + comparison() + " + " + comparison() + ")", "NOT" + comparison(),
                 "((" + comparison() + " + " + comparison() + " > 0) * " + comparison() + ")",
                 "IF(" + comparison() + ", " + comparison() + ")",
                 "IFERROR(" + pick({"", "1 / ", "C$1:C$160 * "}) + comparison() + fallback() + ")"});
  }

  std::string criterion() {
    const std::string letter = pick({"A", "A", "B", "C", "D", "E"});
    return pick({letter + ":" + letter + ", " + pick({"", "", "\"<>\" & ", "\"" + order() + "\" & "}) + letter + "1",
                 "D:D, \"" + order() + "\" & D1", "A:A, A1",
                 "E:E, " + pick({"\"*\" & MID(E1, 2, 2) & \"*\"", "LEFT(E1, 2) & \"?*\""})});
  }

  std::string where() {
    return pick({"A = '\" & A1 & \"'", "lower(A) = '\" & LOWER(A1) & \"'",
                 "B " + pick({"=", order()}) + " \" & N(B1) & \"", "\" & N(C1) & \" " + order() + " C",
                 "month(D) = \" & MOD(ROW(), 12) & \"",
                 "D " + pick({"=", order()}) + " date '\" & TEXT(D1, \"yyyy-mm-dd\") & \"'"});
  }

  std::mt19937 random_;
  int oddness_;  // one cell in so many is odd
};

// `ranges` is a pattern in which $1 and $2 are the first and the last column.
Counters check_against_scans(unsigned seed_count, int rows, const std::string& ranges) {
  const std::regex fixed(R"(([A-E])(?:\$1)?:([A-E])(?:\$160)?(?![0-9$]))");
  Counters counters;
  for (unsigned seed = 0; seed < seed_count; ++seed) {
    Generator generator(seed);
    std::vector<std::string> formulas;
    std::string text = "function PICKED(keep, values) = SUM(FILTER(values, keep))\n";
    for (int i = 0; i < kFormulasPerBook; ++i) {
      const Range cells = Range::of({0, 0, kDataColumns + i}, {kAskingRows, 1});
      text += fmt::format("{} = ARRAYFORMULA({})\n", range_name(cells),
                          formulas.emplace_back(std::regex_replace(generator.formula(), fixed, ranges)));
    }
    Workbook fast = loaded(text, true);
    Workbook plain = loaded(text, false);
    const auto change = [&](int row, int column) {
      const Value value = generator.cell(row, column);
      for (Workbook* book : {&fast, &plain}) book->set_value({0, row, column}, value);
    };
    for (int column = 0; column < kDataColumns; ++column) {
      for (int row = 0; row < rows - int(seed % 4) * column; ++row) change(row, column);
    }
    for (int edit = 0; edit < 4; ++edit) {
      for (int i = 0; i < kFormulasPerBook; ++i) {
        for (int row = 0; row < kAskingRows; ++row) {
          const Value got = fast.value({0, row, kDataColumns + i});
          const Value wanted = plain.value({0, row, kDataColumns + i});
          if (identical(got, wanted)) continue;
          FAIL("seed ", seed, ", edit ", edit, ", row ", row + 1, ": ", formulas[i], " gives ", describe(got), " for ",
               describe(wanted));
        }
      }
      for (int count = 1 + generator.below(4); count > 0; --count) {
        const int row = generator.below(generator.below(2) == 0 ? 2 * kAskingRows : rows);
        change(row, generator.below(kDataColumns));
      }
    }
    Counters own = fast.counters();
    counters.take(own);
  }
  return counters;
}

TEST_CASE("selected rows agree with scans") {
  const Counters counters = check_against_scans(60, kRows, "$&");
  CHECK(counters[Counter::sparse_arrays] > 10'000);
  CHECK(counters[Counter::index_lookups] > 10'000);
  CHECK(counters[Counter::indexes_mended] > 100);
}

TEST_CASE("so do those of ranges that grow, shrink and slide") {
  constexpr int kLongRows = 600;
  for (const char* ranges : {"$01$$2:$02540", "$012:$02$$600", "$019:$02550"}) {
    CAPTURE(ranges);
    const Counters counters = check_against_scans(seeds(12), kLongRows, ranges);
    CHECK(counters[Counter::sparse_arrays] > 1'000);
    CHECK(counters[Counter::index_lookups] > 5 * counters[Counter::indexes_built]);
  }
}

TEST_CASE("a range that grows or moves may read its own column, and lie under cells that are not calculated") {
  const std::string text =
      "A1:A1200 = MOD(ROW() * ROW(), 31)\nB1:D1: 1\n"
      "B2:B900 = IFERROR(LOOKUP(2, 1 / (A$1:A1 = A2), B$1:B1), 0) + A2\n"
      "C2:C900 = MOD(SUMPRODUCT((C$1:C1 = A2) * B$1:B1), 31)\n"
      "D2:D900 = MOD(COUNTIF(D3:D$1200, A2) + A2, 31)\n"
      "E1:E600 = IFERROR(MATCH(D1, D2:D$1200, 0), 0) + SUMPRODUCT((D2:D$1200 = D1) * A2:A$1200)\n";
  Workbook fast = loaded(text, true);
  Workbook plain = loaded(text, false);
  for (const Cell cell : {Cell{0, 3, 0}, Cell{0, 1000, 3}, Cell{0, 20, 3}, Cell{0, 700, 0}}) {
    check_same(fast.values({0, 0, 1, 899, 4}), plain.values({0, 0, 1, 899, 4}));
    for (Workbook* book : {&fast, &plain}) book->set_value(cell, 5);
  }
  check_same(fast.values({0, 0, 1, 899, 4}), plain.values({0, 0, 1, 899, 4}));
}

Workbook table_of_keys(const std::string& formula) {
  Workbook book = loaded("function TOTAL(k, keys, v) = SUM(FILTER(v, keys = k))\nD1:D1000 = " + formula, true);
  CalculationOptions options = book.options();
  options.threads = 1;
  book.set_options(options);
  for (int row = 0; row < 1000; ++row) {
    book.set_value({0, row, 0}, fmt::format("key{}", row % 100));
    book.set_value({0, row, 1}, Value(45'000 + row * 7 % 1000, kDateFormat));
    book.set_value({0, row, 2}, row);
  }
  return book;
}

TEST_CASE("each spelling of a condition asks an index, which an edit mends") {
  for (const char* formula : {
           "SUMIFS(C:C, A:A, A1)",
           R"(COUNTIFS(A:A, A1, B:B, ">" & B1 - 90, B:B, "<=" & B1))",
           "VLOOKUP(A1, A:C, 3, FALSE)",
           "SUM(FILTER(C:C, A:A = A1, B:B <= B1))",
           "SUMPRODUCT((A:A = A1) * (YEAR(B$1:B$1000) = YEAR(B1)) * C:C)",
           "SUMPRODUCT(((A:A = A1) + (A:A = A2)) * C:C)",
           "ARRAYFORMULA(MAX(IF(A:A = A1, C:C)))",
           "ARRAYFORMULA(MEDIAN(IF(A:A = A1, C:C)))",
           "ARRAYFORMULA(SMALL(IF(A:A = A1, C:C), 2))",
           R"(ARRAYFORMULA(TEXTJOIN(",", TRUE, IF(A:A = A1, C:C, ""))))",
           "MATCH(1, INDEX((A:A = A1) * (C:C >= C1), 0), 0)",
           "LOOKUP(2, 1 / (A:A = A1), C:C)",
           "ARRAYFORMULA(SUM(IFERROR(IF(A:A = A1, C:C))))",
           R"(ARRAYFORMULA(MEDIAN(IFERROR(C:C / (A:A = A1), ""))))",
           "SUMPRODUCT(--EXACT(A:A, A1))",
           "ARRAYFORMULA(MATCH(TRUE, EXACT(A1, A:A), 0))",
           "TOTAL(A1, A:A, C:C)",
           R"(DSUM(A:C, 3, {A$1; "=" & A1}))",
       }) {
    CAPTURE(formula);
    Workbook book = table_of_keys(formula);
    book.calculate();
    const Counters before = book.counters();
    CHECK(before[Counter::index_lookups] > 950);
    CHECK(before[Counter::indexes_built] <= 2);
    book.set_value({0, 500, 0}, "key7");
    book.calculate();
    CHECK(book.counters()[Counter::indexes_mended] > 0);
    CHECK(book.counters()[Counter::indexes_built] == before[Counter::indexes_built]);
  }
}

TEST_CASE("a range that grows or moves down a fill shares one index") {
  for (const char* formula : {
           "COUNTIF(A2:A$1000, A1)",
           "SUMIFS(C2:C700, A2:A700, A1, B2:B700, \">\" & B1)",
           "VLOOKUP(A1, A2:C, 3, FALSE)",
           "SUMPRODUCT((A2:A = A1) * C2:C)",
           "LOOKUP(2, 1 / (A$1:A1 = A2), C$1:C1)",
           "SUM(FILTER(C$1:C1, A$1:A1 = A1, B$1:B1 > B1 - 90))",
       }) {
    CAPTURE(formula);
    Workbook book = table_of_keys(formula);
    book.calculate();
    CHECK(book.counters()[Counter::index_lookups] > 450);
    CHECK(book.counters()[Counter::indexes_built] <= 3);
  }
}

TEST_CASE("a report over all the groups of a large table follows edits") {
  constexpr int kLength = 20'000;  // enough distinct keys in column B for lookups to look ahead
  const std::string text = fmt::format(
      "A1:A{0} = MOD(ROW() * 7, 40)\nB1:B{0} = \"k\" & ROW()\nC1:C{0} = 1 / ROW()\n"
      "D1:D99 = \"K\" & ROW() * 211\nE1:E99 = VLOOKUP(D1, B:C, 2, FALSE)\n"
      "F1:F45 = SUMIFS(C:C, A:A, ROW() - 1)\nG1:G45 = MAXIFS(C:C, A:A, ROW() - 1)\n"
      "H1:H20 = COUNTIF(B:B, \"k\" & ROW() & \"7*\")\nI1:I20 = MATCH(\"*\" & ROW() & \"3\", B:B, 0)\n",
      kLength);
  Workbook fast = loaded(text, true);
  Workbook plain = loaded(text, false);
  const std::pair<Cell, Value> edits[] = {
      {{0, 3, 2}, "text"}, {{0, 50, 0}, 41}, {{0, 1, 1}, "K173"}, {{0, 900, 2}, div0_error()}};
  for (const auto& [cell, value] : edits) {
    const Range results{0, 0, 4, 98, 8};
    check_same(fast.values(results), plain.values(results));
    for (Workbook* book : {&fast, &plain}) book->set_value(cell, value);
  }
  check_same(fast.values({0, 0, 4, 98, 8}), plain.values({0, 0, 4, 98, 8}));
}

TEST_CASE("a query that differs from the last in its literals means what it says") {
  // Each is asked with every pair of these in place of its two blanks.
  const char* literals[] = {"1",     "-2.5", "1e1",  "1e999", "'a'",    "''", "'it''s'",
                            "\"a\"", "'('",  "true", "B",     "1 or 2", ""};
  const char* queries[] = {"select A where A = {} or B > {}",
                           "select B + 1 where B + {} > {}",
                           "select 'a', B where A = {} and not A = {} label 'a' 'b'",
                           "where B >{}and{}< B",
                           "select A where A matches {} and B <> {} limit 2",
                           "select {} where C > date '2024-01-0{}'"};
  const std::string text =
      "table A1\n  | a | 1 | 2024-01-01 |\n  | b | 5 | 2024-01-03 |\n  | a | 20 | 2024-01-09 |\n"
      "E1:E1100 = JOIN(\"-\", FLATTEN(QUERY(A$1:C$3, D1, 0)))\n";
  Workbook fast = loaded(text, true);
  Workbook plain = loaded(text, false);
  int row = 0;
  for (const char* query : queries) {
    for (const char* first : literals) {
      for (const char* second : literals) {
        for (Workbook* book : {&fast, &plain})
          book->set_value({0, row, 3}, fmt::format(fmt::runtime(query), first, second));
        ++row;
      }
    }
  }
  check_same(fast.values({0, 0, 4, row - 1, 4}), plain.values({0, 0, 4, row - 1, 4}));
}

TEST_CASE("QUERY asks the same index") {
  Workbook book =
      table_of_keys(R"(QUERY(A:C, "select sum(C) where A = '" & A1 & "' and C < " & C1 + 1 & " label sum(C) ''", 0))");
  CHECK(book.value({0, 207, 3}).number() == 7 + 107 + 207);
  CHECK(book.counters()[Counter::index_lookups] > 950);
}

}  // namespace
}  // namespace sheaf
