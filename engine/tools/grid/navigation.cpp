#include "engine/tools/grid/navigation.h"

#include "engine/builtin/cell_source.h"
#include "engine/value/assert.h"

namespace sheaf {

Size shown_size(const Workbook& workbook, int sheet) {
  constexpr Size kRoom{50, 5};
  const Size size = workbook.sheet_size(sheet);
  const Size entered = workbook.entered_size(sheet);
  return {std::clamp(entered.rows + kRoom.rows, size.rows, kMaxRows),
          std::clamp(entered.columns + kRoom.columns, size.columns, kMaxColumns)};
}

Cell data_edge(Workbook& workbook, Cell from, Position step) {
  SHEAF_ASSERT(std::abs(step.row) + std::abs(step.column) == 1);
  const CellSource& cells = workbook.cells();
  const Range sheet = Range::of({from.sheet, 0, 0}, shown_size(workbook, from.sheet));
  const auto next = [&](Cell cell) { return Cell{cell.sheet, cell.row + step.row, cell.column + step.column}; };
  const auto is_filled = [&](Cell cell) { return sheet.contains(cell) && !cells.peek(cell).is_blank(); };
  if (is_filled(from) && is_filled(next(from))) {
    while (is_filled(next(from))) from = next(from);
    return from;
  }
  while (sheet.contains(next(from))) {
    from = next(from);
    if (is_filled(from)) break;
  }
  return from;
}

}  // namespace sheaf
