// A range whose first row moves down a fill, as in COUNTIF(A2:A, A1), is another table in each row, so what is kept for
// it would never be used again. It is taken for a window on its column, and shares what is kept for that.
#pragma once

#include "engine/builtin/context.h"

namespace sheaf {

// Counts one more question about the table. True if it is a long part of a column, in which ranges have started at many
// other rows, and all the cells above it are calculated.
bool is_moving(Context& context, const Table& table);

// The first `length` cells of a column's range, with so many of the rows above them.
inline Table with_rows_above(const Table& column, int rows, int length) {
  return {Range::of(column.range().at(-rows, 0), {rows + length, 1}), column.cells()};
}

}  // namespace sheaf
