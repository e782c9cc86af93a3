#include "engine/formats/xlsx/witness/open_ranges.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/syntax/parser.h"
#include "engine/syntax/rewriter.h"
#include "engine/value/ascii.h"

namespace sheaf::xlsx {
namespace {

constexpr int kFewestRowsOfLongSheet = 100;  // below this, a range and a sheet often end together by chance
constexpr int kAllColumnsOfExcel = 16'384;
constexpr size_t kMostCauses = 1000;
constexpr size_t kMostRowsTried = 4;
constexpr size_t kMostSuspectsCombined = 4;

bool ends_in_empty_rows(const Extent& extent) { return extent.last_row > extent.last_filled_row; }

// `is_open(i)` says whether suspect number i loses its end.
template <class Written, class IsOpen>
FormulaRun opened(const Written& written, IsOpen is_open) {
  const Formula& formula = *written.run.formula;
  Rewriter rewriter(formula.source);
  for (size_t i = 0; i < written.suspects.size(); ++i)
    if (is_open(i)) rewriter.replace(written.suspects[i].end, "");
  return rewriter.empty() ? written.run
                          : FormulaRun{written.run.cells, parse_or_spoil(rewriter.result(), {formula.origin})};
}

}  // namespace

OpenRanges::OpenRanges(Book& book) : book_(book) {
  Workbook& workbook = book.workbook();
  for (const auto& [sheet, extent] : book.extents) {
    if (!book.is_from_google || extent.is_declared) continue;
    for (const FormulaRun& run : workbook.formula_runs(sheet))
      if (!book.as_typed.contains(run.cells.corner())) find_suspects(run, extent);
    Suspect strongest;
    for (auto next = written_.lower_bound({sheet, 0, 0}); next != written_.end(); ++next)
      for (const Suspect& suspect : next->second.suspects)
        if (suspect.sign > strongest.sign) strongest = suspect;
    for (const auto& [cells, formula] : closed_at(sheet, strongest.last_row)) workbook.set_formula(cells, formula);
    closing_rows_[sheet] = strongest.last_row;
    workbook.declare_size(sheet, size_for(sheet, strongest.last_row));
  }
}

// The ends of a fill's ranges move with it, so it is judged by its first cell, which its formula was written for.
void OpenRanges::find_suspects(const FormulaRun& run, const Extent& extent) {
  const Formula& formula = *run.formula;
  const Position at = formula.origin;
  const int sheet = run.cells.sheet;
  const int columns = extent.last_column < kAllColumnsOfExcel ? extent.last_column : 0;
  Written written{run};
  for (const SyntaxNode& node : formula.nodes) {
    if (node.kind != SyntaxKind::reference) continue;
    const Reference& reference = formula.references[node.payload];
    if (reference.is_cell || reference.is_open()) continue;
    uint32_t digits = node.span.end;
    while (is_ascii_digit(formula.source[digits - 1])) --digits;
    const int last_row = reference.row2.from(at.row) + 1, last_column = reference.column2.from(at.column) + 1;
    const int first_row = reference.row1.from(at.row) + 1;
    if (reference.row2.is_relative() && last_row >= extent.last_row &&
        (first_row != last_row || last_row != at.row + 1)) {
      const bool is_running_total = last_row == at.row + 1;
      const bool looks_past_sheet = node.sheet.end > 0 && extent.last_row >= kFewestRowsOfLongSheet &&
                                    book_.workbook().find_sheet(formula.sheet_name(node)) != sheet;
      const bool ends_with_rows = last_row == extent.last_row && !is_running_total;
      // Nobody types $A$2:$B200.
      const int sign = first_row >= last_row || !run.cells.is_cell() || run.cells.top != at.row ? 0
                       : !reference.row1.is_relative() && !is_running_total                     ? 3
                       : last_row == kDefaultSheetSize.rows                                     ? 2
                       : ends_with_rows && (ends_in_empty_rows(extent) || looks_past_sheet)     ? 1
                                                                                                : 0;
      // In a fill, a range that ends on the formula's own row is a running total.
      if (run.cells.is_cell() || !is_running_total)
        written.suspects.push_back({{digits, node.span.end}, first_row == last_row ? 0 : last_row, sign});
    } else if (reference.column2.is_relative() &&
               (last_column == columns || last_column == kDefaultSheetSize.columns)) {
      const uint32_t end = digits - uint32_t{!reference.row2.is_relative()};
      uint32_t letters = end;
      while (is_ascii_letter(formula.source[letters - 1])) --letters;
      written.suspects.push_back({{letters, end}});
    }
  }
  if (!written.suspects.empty()) written_[{sheet, run.cells.left, run.cells.bottom}] = std::move(written);
}

const OpenRanges::Written* OpenRanges::written_at(Cell cell) const {
  const auto found = written_.lower_bound({cell.sheet, cell.column, cell.row});
  return found != written_.end() && found->second.run.cells.contains(cell) ? &found->second : nullptr;
}

std::vector<FormulaRun> OpenRanges::closed_at(int sheet, int row) const {
  const int old = closing_rows_.contains(sheet) ? closing_rows_.at(sheet) : 0;
  std::vector<FormulaRun> runs;
  const auto end = written_.lower_bound({sheet + 1, 0, 0});
  for (auto next = written_.lower_bound({sheet, 0, 0}); next != end; ++next) {
    const Written& written = next->second;
    const auto changes = [&](const Suspect& one) {
      return one.last_row > 0 && (one.last_row == row || one.last_row == old);
    };
    if (std::ranges::any_of(written.suspects, changes))
      runs.push_back(opened(written, [&](size_t i) { return row > 0 && written.suspects[i].last_row == row; }));
  }
  return runs;
}

// Google may list every row and column of a sheet, if only for their sizes.
Size OpenRanges::size_for(int sheet, int row) const {
  const Extent& extent = book_.extents.at(sheet);
  Size size = kDefaultSheetSize;
  if (ends_in_empty_rows(extent) && extent.last_row >= kFewestRowsOfLongSheet) size.rows = extent.last_row;
  if (row > 0) size.rows = row;
  if (extent.last_column < kAllColumnsOfExcel) size.columns = std::max(size.columns, extent.last_column);
  return size;
}

void OpenRanges::recover_closing_row(Search& search, int sheet, int row) {
  if (row == closing_rows_.at(sheet) || !search.is_new(fmt::format("closed {} {}", sheet, row))) return;
  Workbook& workbook = search.workbook;
  const std::vector<FormulaRun> runs = closed_at(sheet, row);
  std::vector<FormulaRun> old;
  for (const FormulaRun& run : runs)
    for (FormulaRun& part : workbook.formula_runs(run.cells)) old.push_back(std::move(part));
  const Size old_size = workbook.declared_size(sheet);
  const auto enter = [&](const std::vector<FormulaRun>& all, Size size) {
    for (const auto& [cells, formula] : all) workbook.set_formula(cells, formula);
    workbook.declare_size(sheet, size);
  };
  if (!search.attempt([&] { enter(runs, size_for(sheet, row)); }, [&] { enter(old, old_size); })) return;
  search.note(fmt::format("that the ranges of {} which end at row {} are {}", workbook.sheet_name(sheet),
                          row > 0 ? row : closing_rows_.at(sheet), row > 0 ? "open" : "closed"));
  closing_rows_[sheet] = row;
}

void OpenRanges::recover(Search& search) {
  // First all the ranges of a sheet together, as they were closed together.
  std::map<int, std::vector<int>> rows;  // by sheet
  for (const Difference& cause : search.causes(kMostCauses)) {
    const Written* written = written_at(cause.anchor);
    for (size_t i = 0; written && i < written->suspects.size(); ++i) {
      const int row = written->suspects[i].last_row, sheet = cause.anchor.sheet;
      const int other = row == closing_rows_.at(sheet) ? 0 : row;
      if (row > 0 && rows[sheet].size() < kMostRowsTried && std::ranges::count(rows[sheet], other) == 0)
        rows[sheet].push_back(other);
    }
  }
  for (const auto& [sheet, candidates] : rows)
    for (const int row : candidates) recover_closing_row(search, sheet, row);

  const auto offers = [&](const Difference& cause) {
    std::vector<FormulaRun> offered;
    const Written* written = written_at(cause.anchor);
    if (!written) return offered;
    const size_t count = written->suspects.size();
    for (size_t choice = 0; choice < size_t{1} << std::min(count, kMostSuspectsCombined); ++choice)
      offered.push_back(opened(*written, [&](size_t i) { return (choice >> i % kMostSuspectsCombined & 1) != 0; }));
    return offered;
  };
  search.note("which ranges are open in", search.attempt_formulas(offers));
}

}  // namespace sheaf::xlsx
