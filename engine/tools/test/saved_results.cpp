#include "engine/tools/test/saved_results.h"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "engine/formats/literal.h"
#include "engine/syntax/parser.h"
#include "engine/value/error.h"

namespace sheaf {
namespace {

constexpr size_t kMostCausesShown = 50;
constexpr size_t kMostRangesListed = 10;
constexpr size_t kLongestShown = 300;
constexpr int kMostInExpectation = 1000;
constexpr size_t kLongestExpectation = 100'000;  // bytes, after which no more values join it

// A set of cells, as spans of columns.
class CellSet {
 public:
  bool contains(Cell cell) const {
    const auto span = tops_.lower_bound({cell.sheet, cell.column, cell.row});
    return span != tops_.end() && is_in_column(span->first, cell.sheet, cell.column) && span->second <= cell.row;
  }

  // Appends the parts that are new to `added`.
  void add(const Range& range, std::vector<Range>& added) {
    for (int column = range.left; column <= range.right; ++column) {
      int top = range.top, bottom = range.bottom, unseen = range.top;
      auto span = tops_.lower_bound({range.sheet, column, top - 1});
      for (; span != tops_.end() && is_in_column(span->first, range.sheet, column) && span->second <= range.bottom + 1;
           span = tops_.erase(span)) {
        if (span->second > unseen) added.push_back({range.sheet, unseen, column, span->second - 1, column});
        unseen = span->first[2] + 1;
        top = std::min(top, span->second);
        bottom = std::max(bottom, span->first[2]);
      }
      if (unseen <= range.bottom) added.push_back({range.sheet, unseen, column, range.bottom, column});
      tops_[{range.sheet, column, bottom}] = top;
    }
  }

 private:
  using Key = std::array<int, 3>;  // sheet, column and last row
  static bool is_in_column(const Key& key, int sheet, int column) { return key[0] == sheet && key[1] == column; }

  std::map<Key, int> tops_;
};

// Asking for the readers of neighbours together finds each reader once, and not once for each cell that it reads.
std::vector<Range> joined_down(std::vector<Range> ranges) {
  std::ranges::sort(ranges, {}, [](const Range& range) { return std::tuple(range.sheet, range.left, range.top); });
  std::vector<Range> joined;
  for (const Range& range : ranges) {
    Range* last = joined.empty() ? nullptr : &joined.back();
    if (last && Range{last->sheet, last->bottom + 1, last->left, range.bottom, last->right} == range)
      last->bottom = range.bottom;
    else
      joined.push_back(range);
  }
  return joined;
}

// All that depends on these cells, with its spills.
CellSet downstream(Workbook& workbook, std::vector<Range> to_follow, bool includes_them) {
  CellSet reached;
  const auto reach = [&](const Range& range) {
    std::vector<Range> added;
    reached.add(range, added);
    for (const Range& part : added) {
      to_follow.push_back(part);
      for (int row = 0; row < part.rows(); ++row)
        if (const auto spill = workbook.spill_at(part.at(row, 0)); spill && spill->corner() == part.at(row, 0))
          reached.add(*spill, to_follow);
    }
  };
  if (includes_them)
    for (const Range& range : std::exchange(to_follow, {})) reach(range);
  while (!to_follow.empty()) {
    for (const Range& range : joined_down(std::exchange(to_follow, {})))
      for (const Range& dependent : workbook.dependents(range)) reach(dependent);
  }
  return reached;
}

std::vector<Range> volatile_cells(Workbook& workbook) {
  std::vector<Range> cells;
  for (int sheet = 0; sheet < workbook.sheet_count(); ++sheet)
    for (const FormulaRun& run : workbook.formula_runs(sheet))
      if (workbook.is_volatile(run.cells.corner())) cells.push_back(run.cells);
  return cells;
}

bool is_empty(const Value& value) { return value.is_blank() || (value.is_text() && value.text().empty()); }

// An export keeps 10 digits, only 6 from 1e15 up, and none of a tiny number. It writes an error as text, and a blank
// as empty text, and may drop control characters; Excel writes a blank as 0.
bool agrees(const Value& actual, const Value& saved) {
  if (saved.is_number() && (actual.is_number() || actual.is_blank())) {
    const double size = std::abs(saved.number());
    const double difference = std::abs((actual.is_number() ? actual.number() : 0) - saved.number());
    return difference <= std::max(1e-10, size * (size >= 1e15 ? 1e-5 : 1e-9));
  }
  if (actual.is_error() && saved.is_text()) return saved.text() == error_code(actual.error().kind);
  if (actual.is_text() && saved.is_text() && actual.text() != saved.text()) {
    std::string visible(actual.text());
    std::erase_if(visible, [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; });
    return visible == saved.text();
  }
  return identical(actual, saved) || (is_empty(actual) && is_empty(saved));
}

class Comparison {
 public:
  Comparison(Document& document, const std::string& path)
      : workbook_(document.workbook), saved_(document.saved_results), path_(path) {}

  std::vector<TestResult> run() {
    workbook_.calculate();
    std::stable_sort(saved_.begin(), saved_.end(),
                     [](const SavedResult& a, const SavedResult& b) { return a.cell < b.cell; });
    Skipped groups[] = {{"volatile", volatile_cells(workbook_)}, {"offline"}};
    for (const Cell cell : workbook_.cells_using_stored_values())
      if (!hides_its_failure(cell)) groups[1].causes.push_back(Range::of(cell));
    for (Skipped& group : groups) group.cells = downstream(workbook_, group.causes, true);

    int64_t passed = 0;
    for (const auto& [cell, saved] : saved_) {
      const Cell at = cell;
      Skipped* skipped = std::find_if(std::begin(groups), std::end(groups),
                                      [&](const Skipped& group) { return group.cells.contains(at); });
      if (skipped != std::end(groups))
        ++skipped->count;
      else if (!agrees(workbook_.value(cell), saved))
        differences_.push_back({cell, saved});
      else if (spills_no_further(cell))
        ++passed;
    }
    if (passed > 0) results_.push_back({Outcome::passed, {path_}, "cells that match their stored results", "", passed});
    report_differences();
    for (const Skipped& group : groups) report(group);
    return std::move(results_);
  }

 private:
  struct Skipped {
    std::string_view reason;
    std::vector<Range> causes;
    CellSet cells;
    int64_t count = 0;
  };

  // As ISERROR(UNKNOWN()) does, which gives its stored result offline too.
  bool hides_its_failure(Cell cell) {
    const Value result =
        workbook_.evaluate(workbook_.formula(cell), {.sheet = cell.sheet, .cell = Position{cell.row, cell.column}});
    return !result.is_error() && !is_empty(result) && identical(result, workbook_.value(cell));
  }

  bool is_saved(Cell cell) const {
    const auto found = std::partition_point(saved_.begin(), saved_.end(),
                                            [&](const SavedResult& result) { return result.cell < cell; });
    return found != saved_.end() && found->cell == cell;
  }

  // Notes the first value that the cell spills where the file has none.
  bool spills_no_further(Cell anchor) {
    const auto spill = workbook_.spill_at(anchor);
    for (int row = 0; spill && spill->corner() == anchor && row < spill->rows(); ++row) {
      for (int column = 0; column < spill->columns(); ++column) {
        const Cell cell = spill->at(row, column);
        if (is_saved(cell) || is_empty(workbook_.value(cell))) continue;
        differences_.push_back({cell, Value()});
        return false;
      }
    }
    return true;
  }

  void report_differences() {
    std::vector<Range> cells;
    cells.reserve(differences_.size());
    for (const SavedResult& difference : differences_) cells.push_back(Range::of(difference.cell));
    const CellSet effects = downstream(workbook_, std::move(cells), false);
    // In a cycle, every cell follows from another.
    const bool has_cause = std::any_of(differences_.begin(), differences_.end(),
                                       [&](const SavedResult& d) { return !effects.contains(d.cell); });
    CellSet shown;
    int64_t more = 0;
    size_t count = 0;
    for (const auto& [cell, saved] : differences_) {
      const Cell anchor = workbook_.spill_at(cell).value_or(Range::of(cell)).corner();
      std::vector<Range> added;
      if (count < kMostCausesShown && (has_cause ? !effects.contains(cell) : count == 0))
        shown.add(Range::of(anchor), added);
      // A cell that is missing from a spill has no formula to show.
      const bool is_new_cause = !added.empty() && (workbook_.formula(anchor) || !follows_shown_formula(cell, shown));
      if (is_new_cause) describe(cell, anchor, saved);
      count += is_new_cause;
      more += !is_new_cause;
    }
    if (more > 0)
      results_.push_back({Outcome::failed,
                          {path_},
                          fmt::format("{} more {}", more, more == 1 ? "cell differs" : "cells differ"),
                          count < kMostCausesShown ? "  as a result of the above"
                                                   : "  as a result of the above, or for causes not shown",
                          more});
  }

  static bool follows_shown_formula(Cell cell, const CellSet& shown) {
    return shown.contains({cell.sheet, cell.row - 1, cell.column}) ||
           shown.contains({cell.sheet, cell.row, cell.column - 1});
  }

  void describe(Cell cell, Cell anchor, const Value& saved) {
    const auto shown = [&](const Value& value) {
      return value.is_error() ? explain_error(workbook_, value, cell) : as_literal(value, {.abridged = true});
    };
    std::string name = workbook_.address(Range::of(cell));
    if (anchor != cell) name += ", spilled from " + cell_name(anchor.row, anchor.column);
    if (const FormulaPtr formula = workbook_.formula(anchor))
      name += " = " + shortened(source_at(*formula, {anchor.row, anchor.column}), kLongestShown);
    const bool is_error_code = saved.is_text() && parse_error_code(saved.text());
    results_.push_back(
        {Outcome::failed,
         {path_},
         std::move(name),
         fmt::format("  stored:     {}\n  calculated: {}", is_error_code ? std::string(saved.text()) : shown(saved),
                     shown(workbook_.value(cell)))});
  }

  void report(const Skipped& group) {
    if (group.count == 0) return;
    std::string list;
    for (size_t i = 0; i < std::min(group.causes.size(), kMostRangesListed); ++i)
      list += (i > 0 ? ", " : "  ") + workbook_.address(group.causes[i]);
    if (group.causes.size() > kMostRangesListed)
      list += fmt::format(" and {} more", group.causes.size() - kMostRangesListed);
    results_.push_back({Outcome::skipped,
                        {path_},
                        fmt::format("{} skipped: {} cells, and what depends on them", group.count, group.reason),
                        list,
                        group.count});
  }

  Workbook& workbook_;
  std::deque<SavedResult>& saved_;
  const std::string& path_;
  std::vector<SavedResult> differences_;
  std::vector<TestResult> results_;
};

// An array literal cannot hold a blank, so a column is pinned in pieces.
void pin_column(Document& document, const Range& column, const CellSet& unsteady) {
  Workbook& workbook = document.workbook;
  for (int top = 0, end = 0; top < column.rows(); top = std::max(end, top + 1)) {
    std::string values;
    for (end = top; end < std::min(column.rows(), top + kMostInExpectation) && !unsteady.contains(column.at(end, 0));
         ++end) {
      const Value value = workbook.value(column.at(end, 0));
      if (value.is_blank() || values.size() > kLongestExpectation) break;
      values.append(end == top ? "" : "; ").append(as_literal(value));
    }
    const std::string cells = range_name(Range::of(column.at(top, 0), {std::max(end - top, 1), 1}));
    if (end > top)
      document.expectations.push_back(
          {{}, column.sheet, parse_or_spoil(cells), parse_or_spoil(end - top > 1 ? '{' + values + '}' : values)});
    else if (workbook.formula(column.at(top, 0)) && !unsteady.contains(column.at(top, 0)))
      document.expectations.push_back({{}, column.sheet, parse_or_spoil("ISBLANK(" + cells + ')')});
  }
}

}  // namespace

std::vector<TestResult> compare_with_saved(Document& document, const std::string& path) {
  return Comparison(document, path).run();
}

void pin_results(Document& document) {
  Workbook& workbook = document.workbook;
  workbook.calculate();
  const CellSet unsteady = downstream(workbook, volatile_cells(workbook), true);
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
