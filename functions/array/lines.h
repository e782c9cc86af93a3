// Rows and columns treated alike, for functions that come in both directions.
#pragma once

#include <vector>

#include "engine/builtin/table.h"

namespace sheaf {

enum class Axis : uint8_t { rows, columns };

inline int line_count(const Table& table, Axis axis) { return axis == Axis::rows ? table.rows() : table.columns(); }

// The array of the given rows or columns, counted from 0.
inline Value pick_lines(const Table& table, const std::vector<int>& lines, Axis axis) {
  const auto count = int64_t(lines.size());
  if (axis == Axis::rows) {
    return make_array(count, table.columns(), [&](int row, int column) { return table.borrow(lines[row], column); });
  }
  return make_array(table.rows(), count, [&](int row, int column) { return table.borrow(row, lines[column]); });
}

}  // namespace sheaf
