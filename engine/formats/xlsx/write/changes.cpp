#include "engine/formats/xlsx/write/changes.h"

#include <algorithm>
#include <map>
#include <set>

#include "engine/formats/comparison.h"
#include "engine/value/error.h"

namespace sheaf::xlsx {
namespace {

using Kind = CellChange::Kind;

// Both lists hold parts of columns, by column and then by row. Gives the cells of `these` where `others` has no match.
template <class Span, class Matches>
std::vector<Span> unmatched(const std::vector<Span>& these, const std::vector<Span>& others, Matches matches) {
  std::vector<Span> found;
  auto first = others.begin();
  for (Span span : these) {
    Range& rest = span.cells;
    while (first != others.end() && std::pair(first->cells.left, first->cells.bottom) < std::pair(rest.left, rest.top))
      ++first;
    for (auto other = first; other != others.end() && other->cells.overlaps(rest); ++other) {
      if (!matches(span, *other)) continue;
      if (other->cells.top > rest.top) found.emplace_back(span).cells.bottom = other->cells.top - 1;
      rest.top = other->cells.bottom + 1;
    }
    if (rest.top <= rest.bottom) found.push_back(span);
  }
  return found;
}

// Whether writing the result would store just what the file stores.
bool is_stored_exactly(const Value& actual, const Value& stored) {
  if (actual.is_number() && stored.is_number()) return actual.number() == stored.number();
  if (actual.is_error() && stored.is_text()) return stored.text() == error_code(actual.error().kind);
  return identical(actual, stored) || (actual.is_blank() && stored.is_text() && stored.text().empty());
}

class ChangeFinder {
 public:
  ChangeFinder(Document& document, const Original& original, bool redefines)
      : workbook_(document.workbook),
        saved_(document.saved_results),
        original_(original),
        redefines_(redefines),
        changes_(workbook_.sheet_count()) {}

  std::vector<SheetChanges> run() {
    SHEAF_ASSERT(std::ranges::is_sorted(saved_, {}, &SavedResult::cell));
    for (const auto& [cell, stored] : saved_) stored_rows_[{cell.sheet, cell.column}].push_back(cell.row);
    workbook_.calculate();
    const Snapshot::Sheet empty;
    for (int sheet = 0; sheet < workbook_.sheet_count(); ++sheet) {
      const Snapshot::Sheet& before =
          size_t(sheet) < original_.snapshot.sheets.size() ? original_.snapshot.sheets[sheet] : empty;
      compare_inputs(sheet, before);
      compare_formulas(sheet, before);
      compare_formats(sheet, before);
    }
    compare_results();
    for (int sheet = 0; sheet < workbook_.sheet_count(); ++sheet) add_unstored_results(sheet);
    for (SheetChanges& changes : changes_) merge(changes.cells);
    return std::move(changes_);
  }

 private:
  void add(Cell cell, Kind kind, std::optional<Format> format = {}) {
    changes_[cell.sheet].cells.push_back({{cell.row, cell.column}, kind, format});
  }

  void add_edit(const Range& column, Kind kind, std::optional<Format> format = {}) {
    edits_.push_back(column);
    for (int row = 0; row < column.rows(); ++row) add(column.at(row, 0), kind, format);
  }

  void compare_inputs(int sheet, const Snapshot::Sheet& before) {
    std::vector<int64_t> still_filled(before.inputs.size());
    workbook_.for_each_input(sheet, [&](Cell cell, const Value& value) {
      const Value old =
          size_t(cell.column) < before.inputs.size() ? before.inputs[cell.column].peek(cell.row) : Value();
      if (!old.is_blank()) ++still_filled[cell.column];
      if (!value.is_same_as(old) && !identical(value, old)) add_edit(Range::of(cell), Kind::entry);
    });
    for (int index = 0; index < int(before.inputs.size()); ++index) {
      const Column& column = before.inputs[index];
      for (Cell cell{sheet, 0, index}; still_filled[index] < column.count() && cell.row < column.end(); ++cell.row)
        if (!column.peek(cell.row).is_blank() && workbook_.input(cell).is_blank())
          add_edit(Range::of(cell), Kind::entry);
    }
  }

  void compare_formulas(int sheet, const Snapshot::Sheet& before) {
    const auto same = [](const FormulaRun& a, const FormulaRun& b) {
      return a.formula == b.formula || same_when_filled(*a.formula, *b.formula);
    };
    const std::vector<FormulaRun> runs = workbook_.formula_runs(sheet);
    for (const FormulaRun& run : unmatched(runs, before.runs, same)) add_edit(run.cells, Kind::entry);
    for (const FormulaRun& run : unmatched(before.runs, runs, same)) add_edit(run.cells, Kind::entry);
  }

  // A format may cover millions of empty cells, so it is written only as far as the sheet is used.
  void compare_formats(int sheet, const Snapshot::Sheet& before) {
    const auto same = [](const FormattedRange& a, const FormattedRange& b) { return a.format == b.format; };
    const Size used = workbook_.used_size(sheet);
    for (auto [cells, format] : unmatched(workbook_.formats(sheet), before.formats, same)) {
      changes_[sheet].has_new_formats = true;
      cells.bottom = std::min(cells.bottom, used.rows - 1);
      if (cells.rows() > 0 && cells.left < used.columns) add_edit(cells, Kind::format, format);
    }
  }

  bool is_reached_by_edit(Cell cell) {
    if (redefines_ || edits_.empty()) return redefines_;
    if (!reached_) reached_ = downstream(workbook_, edits_, true);
    return reached_->contains(cell);
  }

  // Where no edit reaches, the file keeps a result that it has only rounded, and one that sheaf cannot calculate.
  void compare_results() {
    std::vector<Range> failures;
    for (const Cell cell : original_.failures)
      if (workbook_.value(cell).is_error() && !is_reached_by_edit(cell)) failures.push_back(Range::of(cell));
    const CellSet spoiled = downstream(workbook_, std::move(failures), true);
    for (const auto& [cell, stored] : saved_) {
      const Value actual = workbook_.value(cell);
      const bool has_left = actual.is_blank() && !workbook_.formula(cell) && !workbook_.spill_at(cell);
      if (has_left) {
        if (!is_beside_failure(cell, spoiled) && (!edits_.empty() || !agrees(actual, stored))) add(cell, Kind::result);
      } else if (!is_stored_exactly(actual, stored)) {
        if (!(agrees(actual, stored) || spoiled.contains(cell)) || is_reached_by_edit(cell)) add(cell, Kind::result);
      }
    }
  }

  // A formula that fails does not spill, so only the stored results next to it show what it would cover.
  bool is_beside_failure(Cell cell, const CellSet& spoiled) {
    const auto is_lost = [&](Cell other) { return spoiled.contains(other) || unspilled_.contains(other); };
    if (!is_lost({cell.sheet, cell.row - 1, cell.column}) && !is_lost({cell.sheet, cell.row, cell.column - 1}))
      return false;
    unspilled_.insert(cell);
    return true;
  }

  bool is_stored(Cell cell) const {
    const auto column = stored_rows_.find({cell.sheet, cell.column});
    return column != stored_rows_.end() && std::ranges::binary_search(column->second, cell.row);
  }

  bool is_own_pivot(Cell cell) const {
    return std::ranges::count(original_.pivots, cell, &PivotPlace::anchor) > 0 &&
           std::ranges::none_of(edits_, [&](const Range& edit) { return edit.contains(cell); });
  }

  void add_unstored_results(int sheet) {
    for (const FormulaRun& run : workbook_.formula_runs(sheet)) {
      for (int index = 0; index < run.cells.rows(); ++index) {
        const Cell anchor = run.cells.at(index, 0);
        const Range area = workbook_.spill_at(anchor).value_or(Range::of(anchor));
        if (is_own_pivot(anchor)) {
          changes_[sheet].pivots.push_back(area);
          continue;
        }
        for (Cell cell = anchor; cell.row <= area.bottom; ++cell.row)
          for (cell.column = area.left; cell.column <= area.right; ++cell.column)
            if (!is_stored(cell) && !workbook_.value(cell).is_blank()) add(cell, Kind::new_result);
      }
    }
  }

  // Leaves one change for each cell.
  static void merge(std::vector<CellChange>& cells) {
    if (!std::ranges::is_sorted(cells, {}, &CellChange::at)) std::ranges::stable_sort(cells, {}, &CellChange::at);
    size_t count = 0;
    for (const CellChange change : cells) {
      if (count == 0 || cells[count - 1].at != change.at) cells[count++] = change;
      CellChange& merged = cells[count - 1];
      merged.kind = std::max(merged.kind, change.kind);
      if (change.format) merged.format = change.format;
    }
    cells.resize(count);
  }

  Workbook& workbook_;
  const std::deque<SavedResult>& saved_;
  const Original& original_;
  const bool redefines_;
  std::vector<SheetChanges> changes_;
  // By sheet and column, as runs ask down a column, which in `saved_` would miss the cache at every row.
  std::map<std::pair<int, int>, std::vector<int>> stored_rows_;
  std::vector<Range> edits_;
  std::optional<CellSet> reached_;
  std::set<Cell> unspilled_;
};

}  // namespace

std::vector<SheetChanges> find_changes(Document& document, const Original& original, bool redefines) {
  return ChangeFinder(document, original, redefines).run();
}

}  // namespace sheaf::xlsx
