#include "engine/tools/test/saved_results.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/formats/comparison.h"
#include "engine/formats/literal.h"
#include "engine/syntax/parser.h"
#include "engine/value/error.h"

namespace sheaf {
namespace {

constexpr size_t kMostCausesShown = 50;
constexpr size_t kMostRangesListed = 10;
constexpr int kMostInExpectation = 1000;
constexpr size_t kLongestExpectation = 100'000;  // bytes, after which no more values join it

TestResult described(const Workbook& workbook, const Difference& difference, const std::string& path) {
  const auto shown = [&](const Value& value) {
    return value.is_error() ? explain_error(workbook, value, difference.cell) : as_literal(value, {.abridged = true});
  };
  const Value& saved = difference.saved;
  const bool is_error_code = saved.is_text() && parse_error_code(saved.text());
  return {Outcome::failed,
          {path},
          place_of(workbook, difference),
          fmt::format("  stored:     {}\n  calculated: {}", is_error_code ? std::string(saved.text()) : shown(saved),
                      shown(difference.calculated))};
}

void report_differences(const Workbook& workbook, const std::vector<Difference>& differences, const std::string& path,
                        std::vector<TestResult>& results) {
  CellSet shown;
  int64_t more = 0;
  size_t count = 0;
  for (const Difference& difference : differences) {
    const Cell cell = difference.cell;
    const bool is_new =
        count < kMostCausesShown && difference.is_cause && !shown.add(Range::of(difference.anchor)).empty();
    // A cell that is missing from a spill has no formula to show, so only the first of its kind is.
    const bool follows_shown =
        !workbook.formula(difference.anchor) && (shown.contains({cell.sheet, cell.row - 1, cell.column}) ||
                                                 shown.contains({cell.sheet, cell.row, cell.column - 1}));
    if (is_new && !follows_shown) {
      results.push_back(described(workbook, difference, path));
      ++count;
    } else {
      ++more;
    }
  }
  if (more == 0) return;
  results.push_back(
      {Outcome::failed,
       {path},
       fmt::format("{} more {}", more, more == 1 ? "cell differs" : "cells differ"),
       count < kMostCausesShown ? "  as a result of the above" : "  as a result of the above, or for causes not shown",
       more});
}

TestResult skipped(const Workbook& workbook, const Unchecked& group, std::string_view what, const std::string& path) {
  std::string list;
  for (size_t i = 0; i < std::min(group.causes.size(), kMostRangesListed); ++i)
    list += (i > 0 ? ", " : "  ") + workbook.address(group.causes[i]);
  if (group.causes.size() > kMostRangesListed)
    list += fmt::format(" and {} more", group.causes.size() - kMostRangesListed);
  return {Outcome::skipped, {path}, fmt::format("{} skipped: {}", group.count, what), list, group.count};
}

// No formula can spell one, so such a text is pinned by its encoding.
bool has_zero_character(const Value& value) {
  return value.is_text() && value.text().find('\0') != std::string_view::npos;
}

// An array literal cannot hold a blank, so a column is pinned in pieces.
void pin_column(Document& document, const Range& column, const CellSet& unsteady) {
  Workbook& workbook = document.workbook;
  for (int top = 0, end = 0; top < column.rows(); top = std::max(end, top + 1)) {
    std::string values;
    for (end = top; end < std::min(column.rows(), top + kMostInExpectation) && !unsteady.contains(column.at(end, 0));
         ++end) {
      const Value value = workbook.value(column.at(end, 0));
      if (value.is_blank() || has_zero_character(value) || values.size() > kLongestExpectation) break;
      values.append(end == top ? "" : "; ").append(as_literal(value));
    }
    const std::string cells = range_name(Range::of(column.at(top, 0), {std::max(end - top, 1), 1}));
    if (end > top)
      document.expectations.push_back(
          {{}, column.sheet, parse_or_spoil(cells), parse_or_spoil(end - top > 1 ? '{' + values + '}' : values)});
    else if (has_zero_character(workbook.value(column.at(top, 0))) && !unsteady.contains(column.at(top, 0))) {
      const FormulaPtr encoded = parse_or_spoil("ENCODEURL(" + cells + ')');
      const Value text = workbook.evaluate(encoded, {.sheet = column.sheet});
      document.expectations.push_back({{}, column.sheet, encoded, parse_or_spoil(as_literal(text))});
    } else if (workbook.formula(column.at(top, 0)) && !unsteady.contains(column.at(top, 0)))
      document.expectations.push_back({{}, column.sheet, parse_or_spoil("ISBLANK(" + cells + ')')});
  }
}

}  // namespace

std::vector<TestResult> compare_with_saved(Document& document, const std::string& path) {
  const Workbook& workbook = document.workbook;
  Comparer comparer(document, true);
  const auto [differences, matching, volatile_cells, offline_cells] = comparer.compare();
  comparer.finish();
  std::vector<TestResult> results;
  if (matching > 0) results.push_back({Outcome::passed, {path}, "cells that match their stored results", "", matching});
  report_differences(workbook, differences, path, results);
  if (volatile_cells.count > 0)
    results.push_back(skipped(workbook, volatile_cells, "volatile cells, and what depends on them", path));
  if (offline_cells.count > 0) results.push_back(skipped(workbook, offline_cells, "offline cells", path));
  return results;
}

void pin_results(Document& document) {
  Workbook& workbook = document.workbook;
  workbook.calculate();
  std::vector<Range> volatile_cells;
  for (const FormulaRun& run : volatile_runs(workbook)) volatile_cells.push_back(run.cells);
  const CellSet unsteady = downstream(workbook, std::move(volatile_cells), true);
  for (int sheet = 0; sheet < workbook.sheet_count(); ++sheet) {
    for (const FormulaRun& run : workbook.formula_runs(sheet)) {
      Range cells = run.cells;
      for (int row = 0; row < run.cells.rows(); ++row)
        cells = cells.joined(workbook.spill_at(run.cells.at(row, 0)).value_or(cells));
      for (int column = 0; column < cells.columns(); ++column)
        pin_column(document, Range::of(cells.at(0, column), {cells.rows(), 1}), unsteady);
    }
  }
}

}  // namespace sheaf
