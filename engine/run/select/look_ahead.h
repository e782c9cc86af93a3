// A fill that searches a large table waits for memory in every row. But its next keys stand in the rows below, so every
// few rows it can ask for what those will need, and the waits overlap.
#pragma once

#include "engine/builtin/cell_source.h"

namespace sheaf {

inline constexpr int kRowsAhead = 32;

// Borrows kRowsAhead cells from `top` down into values that lie `stride` apart. False if some are not calculated yet.
inline bool peek_ahead(const CellSource& cells, Cell top, Value* values, size_t stride = 1) {
  if (top.row + kRowsAhead > kMaxRows || !cells.is_finished(Range::of(top, {kRowsAhead, 1}))) return false;
  for (int done = 0; done < kRowsAhead;) {
    const CellBlock block = cells.block({top.sheet, top.row + done, top.column}, kRowsAhead - done);
    for (int i = 0; i < block.count; ++i) values[stride * done++] = block.borrow(i);
  }
  return true;
}

}  // namespace sheaf
