// Lookups and aggregates give the same bits from their indexes and caches, before and after edits, as from a fresh
// scan.
#include <doctest/doctest.h>

#include <random>

#include "engine/formats/load.h"
#include "engine/syntax/address.h"
#include "engine/value/error.h"
#include "functions/catalog.h"
#include "tests/unit/seeds.h"

namespace sheaf {
namespace {

constexpr int kRows = 90;
constexpr int kDataColumns = 4;  // A and B hold keys, C amounts, and D what is asked for

constexpr const char* kFormulas[] = {
    "INT(ROW() / 2)",  // column E ascends, as dates do
    "VLOOKUP(D1, $A$1:$C$90, 3, FALSE)",
    "VLOOKUP(D1, $A:$C, 2, FALSE)",
    "MATCH(D1, $A$1:A1, 0)",
    "MATCH(D1, A1:$A$90, 0)",
    "HLOOKUP(D1, TRANSPOSE($A$1:$C$90), 3, FALSE)",
    "XLOOKUP(D1, $A:$A, $C:$C, 0, 0, -1)",
    "XMATCH(D1, $A$1:$A$90, -1)",
    "XMATCH(D1, $A$1:$A$90, 1)",
    "XMATCH(D1, $A$1:$A$90, 1, -1)",
    "XMATCH(D1, $A$1:$A$90, 2)",
    "MATCH(D1, $C$1:$C$90)",
    "XMATCH(D1, $C$1:$C$90, 1, 2)",
    "XMATCH(D1, $C$1:$C$90, -1, -2)",
    "XMATCH(D1, $A$1:A1) + XMATCH(D1, $A:$A) / 100",
    "COUNTIF($A:$A, D1)",
    "COUNTIF($A$1:$B$90, D1)",
    "COUNTIF($A$1:A1, D1) + 100 * COUNTIF($A$1:$A$60, D1)",
    "COUNTIF($A$1:B1, D1)",
    "COUNTIF($A$1:INDEX($A:$A, 91 - ROW()), D1)",
    R"(COUNTIF($A:$A, ">=" & D1) + 100 * COUNTIF($A:$A, "<" & D1))",
    R"(COUNTIFS($A:$A, ">" & D1, $A:$A, "<=" & A1))",
    R"(COUNTIFS($C:$C, ">=" & C1, $B:$B, B1, $C:$C, "<" & C1 + 2))",
    R"(SUMIFS($C:$C, $C:$C, ">=" & C1, $C:$C, "<" & C1 + 9, $A:$A, "<>" & D1))",
    R"(SUMIF($A:$A, "<=" & D1, $C:$C))",
    R"(SUMIF($E:$E, "<=" & E1, $C:$C))",
    R"(MAXIFS($C:$C, $E:$E, ">" & C1 / 9))",
    R"(AVERAGEIFS($C:$C, $E:$E, "<=" & E1, $E:$E, ">" & E1 - 3))",
    "COUNTIFS($A:$A, D1, $B:$B, B1)",
    "SUMIF($A:$A, D1, $C:$C)",
    "SUMIF($A$1:A1, D1, $C$1:C1)",
    "SUMIF($A$1:INDEX($A:$A, MOD(ROW() * 37, 90) + 1), D1, $C$1)",
    "SUMIF($A:$A, D1)",
    "SUMIFS($C:$C, $A:$A, D1, $B:$B, B1)",
    R"(SUMIFS($C:$C, $B:$B, "<>" & B1, $A:$A, D1))",
    "AVERAGEIF($A:$A, D1, $C:$C)",
    "MAXIFS($C:$C, $A:$A, D1)",
    "MINIFS($C:$C, $A:$A, D1)",
    "COUNTUNIQUEIFS($B:$B, $A:$A, D1)",
    "COUNTUNIQUE($A$1:B1)",
    "COUNTUNIQUE($A$1:INDEX($A:$A, MOD(ROW() * 37, 90) + 1))",
    "SUBTOTAL(MOD(ROW(), 11) + 1, $B$1:C1)",
    "LARGE(IFERROR($C$1:$C$90), ROW())",
    "PERCENTRANK(IFERROR($C$1:$C$90), ROW())",
    "FORECAST(ROW(), IFERROR($C$1:$C$90), $E$1:$E$90)",
    "TREND(INDEX(N(IFERROR($C$1:$C$90))), $E$1:$E$90, ROW(), ISODD(ROW()))",
    "GROWTH(INDEX(N(IFERROR($C$1:$C$90)) + 1), $E$1:$E$90, ROW(), ISODD(ROW()))",
    "RANK(C1, $B$1:$C$90, ISODD(ROW()))",
    R"(COUNTIFS($A$1:A1, "<" & D1, $E$1:E1, ">" & E1 - 20))",
    "LET(r, $B:$C, CHOOSE(MOD(ROW(), 3) + 1, STDEV(r), MEDIAN(r), AVERAGEA(r)))",
    "SUMPRODUCT(($B$1:$B$90 < D1) * $E$1:$E$90)",
    "SUMPRODUCT(($B$1:$B$90 = D1) * ($B$1:$B$90 >= $E$1:$E$90))",
    "(A1 <= D1) + (B1 <> D1) * 2",
};
// These are filled across a second sheet, from row 5 on. Its first rows hold the data turned on its side.
constexpr const char* kFormulasAcross[] = {
    "MAX($A3:INDEX($3:$3, MOD(COLUMN() * 37, 90) + 1))",
    "SUM($A3:A3)",
    "COUNTA($A1:A1) + COUNT($A1:A6) / 1000",
    "AVERAGE($A7:A7)",
    "COUNTIF($A1:A1, A4)",
    "SUMIF($1:$1, A4, $3:$3)",
    "MATCH(A4, $A1:A1, 0)",
};
// These stand in the first row alone.
constexpr const char* kArrayFormulas[] = {
    "VLOOKUP(D1:D90, {A1:A90, C1:C90}, 2, FALSE)",
    "SUMIF(A:A, D1:D90, C:C)",
    R"(COUNTIFS(A1:A90, A1:A90, ROW(A1:A90), "<=" & ROW(A1:A90)))",
};

class RandomCells {
 public:
  explicit RandomCells(unsigned seed) : random_(seed) {}

  int below(int bound) { return int(random_() % bound); }

  Value for_column(int column) {
    if (column == 2 && below(10) > 0)
      return {below(1000) / 7.0 * (below(9) == 0 ? 1e13 : 1), below(9) == 0 ? kCurrencyFormat : kAutomatic};
    // Values that are equal in some ways and not in others.
    const Value keys[] = {{},
                          "",
                          0,
                          -0.0,
                          1,
                          "1",
                          "1.0",
                          true,
                          "TRUE",
                          false,
                          0.3,
                          0.1 + 0.2,
                          0.300000000000001,
                          1e15,
                          1e15 + 2,
                          "a",
                          "A",
                          "a*",
                          "@",
                          "`",
                          ">0",
                          "<>",
                          "=",
                          "é",
                          "É",
                          "straße",
                          "STRASSE",
                          "k",
                          "\u212a",
                          "a longer key",
                          "A LONGER KEY",
                          "#N/A",
                          na_error(""),
                          div0_error()};
    return keys[below(column == 1 ? 6 : int(std::size(keys)))];
  }

 private:
  std::mt19937 random_;
};

Workbook workbook_of_formulas(bool optimize) {
  std::string text;
  int column = kDataColumns;
  for (const char* formula : kFormulas) {
    text += range_name(Range::of({0, 0, column++}, {kRows, 1})) + " = " + formula + "\n";
  }
  for (const char* formula : kArrayFormulas) text += cell_name(0, column++) + " = ARRAYFORMULA(" + formula + ")\n";
  text += "[Across]\nA1 = TRANSPOSE(Sheet1!A1:D90)\n";
  int row = kDataColumns;
  for (const char* formula : kFormulasAcross) {
    text += range_name(Range::of({0, row++, 0}, {1, kRows})) + " = " + formula + "\n";
  }
  return load_bytes(text, "index.sheet", standard_functions(), {.calculation = {.optimize = optimize}}).workbook;
}

// The sheet and address of the first result that differs, if any does.
std::string first_difference(Workbook& indexed, Workbook& plain) {
  for (const int sheet : {0, 1}) {
    const Size size = plain.used_size(sheet);
    for (int column = 0; column < size.columns; ++column) {
      for (int row = 0; row < size.rows; ++row) {
        const Cell cell{sheet, row, column};
        if (!identical(indexed.value(cell), plain.value(cell)))
          return (sheet ? "Across!" : "") + cell_name(row, column);
      }
    }
  }
  return "";
}

TEST_CASE("indexes agree with scans") {
  for (unsigned seed = 1; seed <= seeds(20); ++seed) {
    CAPTURE(seed);
    RandomCells random(seed);
    Workbook indexed = workbook_of_formulas(true);
    std::vector<std::pair<Cell, Value>> inputs;
    const auto change = [&](int row, int column) {
      const auto& [cell, value] = inputs.emplace_back(Cell{0, row, column}, random.for_column(column));
      indexed.set_value(cell, value);
    };
    for (int column = 0; column < kDataColumns; ++column) {
      for (int row = 0, end = kRows - random.below(30); row < end; ++row) change(row, column);
    }
    for (int edit = 0; edit < 8; ++edit) {
      CAPTURE(edit);
      Workbook plain = workbook_of_formulas(false);
      for (const auto& [cell, value] : inputs) plain.set_value(cell, value);
      REQUIRE(first_difference(indexed, plain) == "");
      const int row = random.below(kRows);
      change(row, random.below(kDataColumns));
    }
  }
}

}  // namespace
}  // namespace sheaf
