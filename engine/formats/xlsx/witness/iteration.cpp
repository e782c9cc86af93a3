// A cycle with stored values shows that iterative calculation was on, which the export does not say.
#include <algorithm>

#include "engine/formats/xlsx/witness/witness.h"
#include "engine/value/error.h"

namespace sheaf::xlsx {
namespace {

constexpr Iteration kAsInSheets{50, 0.05};
// Sheets iterates again with each edit, so a cycle that settles has often settled in every stored digit.
constexpr Iteration kToTheEnd{1000, 1e-12};

// The cells that both read a cycle and are read by one. An error may have hidden some of them from the calculation.
std::vector<Cell> cells_between(Workbook& workbook, const std::vector<Range>& cyclic) {
  const CellSet below = downstream(workbook, cyclic, true);
  CellSet seen;
  std::vector<Cell> cells;
  for (std::vector<Range> waiting = cyclic; !waiting.empty();) {
    const Range range = waiting.back();
    waiting.pop_back();
    for (const Range& part : seen.add(range)) {
      for (const FormulaRun& run : workbook.formula_runs(part)) {
        for (int row = 0; row < run.cells.rows(); ++row) {
          if (!below.contains(run.cells.at(row, 0))) continue;
          cells.push_back(run.cells.at(row, 0));
          for (const Range& read : workbook.precedents(cells.back())) waiting.push_back(read);
        }
      }
    }
  }
  return cells;
}

}  // namespace

void recover_iteration(Search& search) {
  Workbook& workbook = search.workbook;
  const Iteration stated = workbook.iteration();
  const auto is_circular = [](const Difference& one) { return is_circular_error(one.calculated, one.cell); };
  if (stated.count == 0 && (!search.book.is_from_google || std::ranges::none_of(search.differences(), is_circular)))
    return;
  if (!search.is_new("iteration")) return;

  // Cycles show only with iteration off.
  if (stated.count > 0) workbook.set_iteration({});
  std::vector<Range> cyclic;
  size_t failed_there = 0;
  for (const auto& [cell, saved] : search.book.loading.document.saved_results) {
    if (!is_circular_error(workbook.value(cell), cell)) continue;
    cyclic.push_back(Range::of(cell));
    failed_there += size_t{agrees(workbook.value(cell), saved)};
  }
  if (stated.count == 0 && 2 * failed_there >= cyclic.size()) return;
  const std::vector<Cell> cells = cells_between(workbook, cyclic);
  // Volatile cells count too: a time stamp calls NOW, but only once.
  const auto is_as_saved = [&](Cell cell) {
    const Value* saved = search.saved_at(cell);
    return !saved || agrees(workbook.value(cell), *saved);
  };
  const auto settles_with = [&](Iteration iteration) {
    workbook.set_iteration(iteration);
    // A cycle that has only happened to stop at the stored values would move on with the next calculation.
    const bool stops_there = std::ranges::all_of(cells, is_as_saved);
    if (stops_there) workbook.invalidate();
    search.compare_again();
    return stops_there && std::ranges::all_of(cells, is_as_saved);
  };
  if (stated.count == 0) search.note("iterative calculation");
  const Iteration likeliest = stated.count > 0 ? stated : kAsInSheets;
  if (settles_with(likeliest) || (stated.count == 0 && settles_with(kToTheEnd))) return;

  // Where a cycle ends depends on where it began, as with a cell that keeps its own value: so it goes on from there.
  for (const Cell cell : cells)
    if (const Value* saved = search.saved_at(cell)) workbook.set_stored(cell, *saved);
  settles_with(likeliest);
  search.note("the values from which cycles go on");
}

}  // namespace sheaf::xlsx
