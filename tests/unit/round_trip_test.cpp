// Random workbooks keep every value, formula and format through .sheet and xlsx files.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <random>

#include "engine/formats/literal.h"
#include "engine/formats/load.h"
#include "engine/formats/save.h"
#include "engine/formats/spelling.h"
#include "engine/syntax/parser.h"
#include "engine/value/error.h"
#include "engine/value/locale/conventions.h"
#include "functions/catalog.h"

namespace sheaf {
namespace {

constexpr Size kArea{12, 7};
constexpr const char* kSheets[] = {"Data", "Sheet1", "Q1 [draft]", "it's \"a\" very long name, for a sheet of Excel's"};
constexpr const char* kLocales[] = {"en-US", "en-US", "de-DE", "en-GB", "fr-FR"};
constexpr const char* kTextPieces[] = {"a",  " ",    "|",   "\\",  "\"",      "'",      "=",      "\n", "\r",
                                       "\t", "\x01", "007", "1,5", "TRUE",    "#N/A",   "é",      "😀",  "---",
                                       "<&", "5\"",  "1/2", "# ",  "_x0041_", "_x0041", "\uFFFF", ""};
constexpr const char* kPatterns[] = {"",           "",     "",         "0.00",        "0%", "#,##0",    "$#,##0.00",
                                     "yyyy-mm-dd", "h:mm", "d mmm yy", "0.0 \"<m>\"", "@",  "[h]:mm:ss"};
constexpr const char* kFormulas[] = {
    "Data!J1 + 1.5",
    "sum($J1:K$3, 0.25) & \"a\"\"b|;,\"",
    "SUM(Data!$J$2:$K)",
    "COUNTA(J:J, 20:20, J30:30)",
    "SUM(J1:J1000)",
    "ARRAYFORMULA(J1:J2 & \"x\")",
    "1 + SUM(ARRAYFORMULA({1, 2; 3, 4} * 2))",
    "SEQUENCE(2, 2)",
    "SPLIT(\"a,1,,b\", \",\", TRUE, FALSE)",
    "ARRAY_CONSTRAIN({1, 2, 3}, 1, 2)",
    "{J1, 1/0}",
    "LET(\n  # why, and 1.5 (\n  x, 2,\nx * rate\n)",
    "1\n  + STDEV.S(1, 2)",
    "\"two\n lines \n\"",
    "HALF(DATE(2026, 3, 1)) + 'Q1 [draft]'!J1",
    "DATE(2026, 3, 1)",
    "J1",
    "IMPORTRANGE(\"key\", \"A1\")",
};

class Generator {
 public:
  explicit Generator(int seed) : random_(seed) {}

  Document document() {
    Document document{Workbook(standard_functions())};
    Workbook& workbook = document.workbook;
    workbook.set_locale(pick(kLocales));
    document.locale_is_stated = true;
    for (const char* name : kSheets) workbook.add_sheet(name);
    workbook.declare_size(1, {40 + below(2000), 11 + below(30)});
    workbook.define(NamedRange{"rate", parse_or_spoil("J1"), below(4)});
    workbook.define(
        NamedFunction{"HALF", {"x"}, parse_or_spoil("MAX(x,0.5) / 2 + J2"), below(4), "Halves.", {"a number"}});
    workbook.set_value({0, 0, 9}, 3);
    for (int edit = 0; edit < 30; ++edit) {
      const Range cells = range();
      const int kind = below(5);
      if (kind == 0) workbook.set_formula(cells, parse_or_spoil(pick(kFormulas), {{cells.top, cells.left}}));
      if (kind == 1) workbook.set_format(cells, workbook.conventions().format_for(pick(kPatterns)));
      if (kind == 2) workbook.fill(cells, value(workbook.conventions()));
      for (int i = 0; kind > 2 && i < cells.size().count(); ++i)
        workbook.set_value(cells.at(i / cells.columns(), i % cells.columns()), value(workbook.conventions()));
    }
    return document;
  }

 private:
  int below(size_t count) { return int(random_() % count); }
  template <size_t kCount>
  const char* pick(const char* const (&choices)[kCount]) {
    return choices[below(kCount)];
  }

  Range range() {
    const Cell corner{below(4), below(kArea.rows - 3), below(kArea.columns - 2)};
    return below(3) == 0 ? Range::of(corner) : Range::of(corner, {1 + below(4), 1 + below(3)});
  }

  Value value(const Conventions& conventions) {
    const Format format = conventions.format_for(pick(kPatterns));
    switch (below(8)) {
      case 0:
        return {double(below(60'000) - 100), format};
      case 1:
        return {below(6'000'000) / 100.0, format};
      case 2:
        return {std::ldexp(double(random_() >> 11), below(600) - 350), format};
      case 3:
        return below(3) == 0 ? make_error(ErrorKind(1 + below(8)), "") : below(2) == 0 ? Value() : Value(below(2) == 0);
      default:
        std::string text;
        for (int count = 1 + below(3); count > 0; --count) text += pick(kTextPieces);
        return text;
    }
  }

  std::mt19937_64 random_;
};

// All that a cell holds and shows.
std::string describe(Workbook& workbook, Cell cell) {
  const Conventions& conventions = workbook.conventions();
  const FormulaPtr formula = workbook.formula(cell);
  const Value value = workbook.value(cell);
  return fmt::format("{} formula {} value {} format {} input {}", workbook.address(Range::of(cell)),
                     formula ? spell(*formula, {cell.row, cell.column}, spelling_of(conventions)) : "",
                     value.is_blank() ? "" : as_literal(value), conventions.pattern_text(value.format()),
                     !workbook.input(cell).is_blank());
}

TEST_CASE("round trips keep every value, formula and format") {
  for (int seed = 0; seed < 200; ++seed) {
    Document original = Generator(seed).document();
    const std::string text = write_sheet(original).bytes;
    for (const std::string path : {"a.sheet", "a.xlsx"}) {
      INFO("seed ", seed, " through ", path, ":\n", text);
      Document copy = load_bytes(save(original, path).bytes, path, standard_functions(), {});
      REQUIRE(copy.workbook.sheet_count() == original.workbook.sheet_count());
      REQUIRE(help_text(*copy.workbook.find_function("HALF")) == "Halves.\nx: a number");
      for (int sheet = 0; sheet < original.workbook.sheet_count(); ++sheet) {
        REQUIRE(copy.workbook.declared_size(sheet) == original.workbook.declared_size(sheet));
        for (int i = 0; i < (kArea.rows + 2) * (kArea.columns + 4); ++i) {
          const Cell cell{sheet, i % (kArea.rows + 2), i / (kArea.rows + 2)};
          REQUIRE(describe(copy.workbook, cell) == describe(original.workbook, cell));
        }
      }
    }
  }
}

}  // namespace
}  // namespace sheaf
