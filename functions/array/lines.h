// Rows and columns treated alike, for functions that come in both directions.
#pragma once

#include <span>

#include "engine/builtin/table.h"

namespace sheaf {

enum class Axis : uint8_t { rows, columns };

inline int line_count(const Table& table, Axis axis) { return axis == Axis::rows ? table.rows() : table.columns(); }

// The array of the given rows or columns, counted from 0.
Value pick_lines(const Table& table, std::span<const int> lines, Axis axis);

}  // namespace sheaf
