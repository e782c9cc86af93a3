// A call that is remembered by the values of its keys gives the bits of calculating it in each row, before and after
// edits, also where a reference counts for more than its value.
#include <fmt/format.h>

#include <random>

#include "engine/syntax/address.h"
#include "tests/unit/calculated.h"
#include "tests/unit/seeds.h"

namespace sheaf {
namespace {

constexpr int kRows = 300;

// Columns A and B hold keys, and C and D a table. Each formula is filled down column F, and across G and H.
constexpr const char* kFormulas[] = {
    "VLOOKUP(A1, $C:$D, 2, FALSE)",
    "SUM(VLOOKUP($A1, $C:$D, 2, FALSE), 1)",
    "IFERROR(VLOOKUP(A1, C:D, 2, FALSE), IFERROR(MATCH(B1, C:C, 0), B1))",
    "INDEX($D:$D, MATCH(1, ARRAYFORMULA(($C:$C = $A1) * ($D:$D > $B1)), 0))",
    "ROW(XLOOKUP($A1, $C:$C, $D:$D, $B1))",
    "XLOOKUP($A1, $C:$C, $D:$D, $B1)",
    "XLOOKUP($A1, $A$1:$A$300, $A$1:$A$300)",
    "SUMIFS($D:$D, $C:$C, $A1, $D:$D, \">\" & $B1)",
    "SUMIF($C:$C, $A1, $D1)",
    "COUNTIF($C:$C, ROW($A1))",
    "COUNTIF($C:$C, $A1 & ROW())",
    "COUNTIF($C$1:$C1, $A1)",
    "COUNTIF($C$1:$C$300, $A1 & $D$1:$D$300)",
    "COUNTIF($C:$C, IF($A1 = 1, $B1, $A2))",
    "COUNTIF($C:$C, IF(TRUE, $A1, F2))",
    "SUM(IF($A1 = 1, $B1, $C$1:$C$3))",
    "SUM(OFFSET($D$1:$D$2, N($A1), 0))",
    "COUNTIF($C:$C, $A1 + RANDBETWEEN(0, 1))",
    "TEXT($B1, \"0.00\") & TO_TEXT($A1)",
    "ISFORMULA(CHOOSE(1, $A1, $C:$C))",
    "LET(k, $A1, MATCH(k, $C:$C, 0) + COUNTIF($C:$C, ROW(k)))",
    "PRICE($A1) + PRICE(\"\" & $A1)",
    "COUNTIF($C:$C, BESIDE($A1))",
    "COUNTIF($C:$C, $A1 & ABOVE())",
    "JOIN(\"-\", MAP($A1:$A3, LAMBDA(k, IFNA(MATCH(k, $C:$C, 0)))))",
    "SUMIF($C:$C, $A1, E:E)",
};

TEST_CASE("calls that are remembered by their keys agree with plain evaluation") {
  const Value pool[] = {{},  "",  0,    -0.0, 1,           Value(1, kPercentFormat), "1", true, 2, 0.3, 0.1 + 0.2, "a",
                        "A", "é", "ab", "a*", div0_error()};
  std::mt19937 random(1);
  for (const char* formula : kFormulas) {
    CAPTURE(formula);
    const std::string text = fmt::format(
        "function PRICE(k) = SUM(VLOOKUP(k, $C:$D, 2, FALSE))\nfunction BESIDE(cell) = OFFSET(cell, 0, 1)\n"
        "function ABOVE() = B1\nF1:H{} = {}\n",
        kRows, formula);
    const auto loaded = [&](bool optimize) {
      const LoadOptions options{.calculation = {.optimize = optimize, .seed = 7}};
      return load_bytes(text, "keys.sheet", standard_functions(), options).workbook;
    };
    Workbook fast = loaded(true);
    Workbook plain = loaded(false);
    const auto change = [&](int row, int column) {
      const Value value = column == 3 && random() % 4 != 0 ? Value(random() % 3) : pool[random() % std::size(pool)];
      for (Workbook* book : {&fast, &plain}) book->set_value({0, row, column}, value);
    };
    for (int column = 0; column < 5; ++column) {
      for (int row = 0; row < (column < 2 ? kRows : 30); ++row) change(row, column);
    }
    for (unsigned edit = 0; edit < seeds(6); ++edit) {
      const Range results = Range::of({0, 0, 5}, {kRows, 3});
      check_same(fast.values(results), plain.values(results));
      for (int count = 0; count < 8; ++count) change(int(random() % 30), int(edit + count / 6) % 4);
    }
  }
}

TEST_CASE("a long fill whose keys do not repeat goes on without its memos") {
  Counters counters;
  const std::string sheet =
      "A1:A6000 = MOD(ROW() * 7919, 6007) / 8\nB1:B6000 = COUNTIF(A:A, \"<\" & A1) - RANK(A1, A:A, TRUE)\nC1 = "
      "SUMSQ(B:B)";
  CHECK(calculated(sheet, {.threads = 1}, &counters).array().at(0, 2).number() == 6000);
  CHECK(counters[Counter::memo_hits] < 100);
}

TEST_CASE("a search is made once for each distinct key") {
  for (const char* formula : {
           "B1:B5000 = 2 * XLOOKUP(A1, C:C, D:D)",
           "B1:B5000 = MEDIAN(FILTER(D:D, C:C = A1))",
           "B1:B5000 = PRICE(A1)",
           "B1 = MAP(A1:A5000, LAMBDA(k, SUMIFS(D:D, C:C, k)))",
       }) {
    CAPTURE(formula);
    Counters counters;
    const std::string sheet =
        "function PRICE(k) = VLOOKUP(k, $C:$D, 2, FALSE)\nA1:A5000 = MOD(ROW(), 50)\nC1:C100 = ROW() - 1\nD1:D100 = "
        "1\n";
    calculated(sheet + formula, {.threads = 1}, &counters);
    CHECK(counters[Counter::memo_hits] > 4900);
    CHECK(counters[Counter::index_lookups] <= 60);
  }
}

}  // namespace
}  // namespace sheaf
