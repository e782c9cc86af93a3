#include "functions/array/lines.h"

#include <algorithm>
#include <boost/container/static_vector.hpp>

namespace sheaf {
namespace {

// The cells lie all over memory, and so do their texts, whose counts of references must be raised. So it asks for a
// batch of cells, then for their texts, and only then copies them.
Value pick_rows(const Table& table, std::span<const int> rows) {
  constexpr size_t kCellsPerBatch = 48;
  ArrayBuilder builder({int(rows.size()), table.columns()});
  boost::container::static_vector<CellBlock, kCellsPerBatch> batch;
  const auto copy = [&] {
    for (const CellBlock& cell : batch) {
      if (cell.values && cell.values->is_text()) __builtin_prefetch(&cell.values->shared_text());
    }
    for (const CellBlock& cell : batch) builder.push(cell.borrow(0));
    batch.clear();
  };
  const Range range = table.is_range() ? table.range() : Range{};
  for (const int row : rows) {
    for (int column = 0; column < table.columns(); ++column) {
      if (batch.size() == kCellsPerBatch) copy();
      const CellBlock& cell =
          batch.emplace_back(table.is_range() ? table.cells().block(range.at(row, column), 1)
                                              : table.block(int64_t{row} * table.columns() + column));
      __builtin_prefetch(cell.numbers ? static_cast<const void*>(cell.numbers) : cell.values);
    }
  }
  copy();
  return builder.finish();
}

}  // namespace

Value pick_lines(const Table& table, std::span<const int> lines, Axis axis) {
  constexpr int64_t kMostCellsInCache = 8192;
  const auto count = int64_t(lines.size());
  const Size size = axis == Axis::rows ? Size{int(count), table.columns()} : Size{table.rows(), int(count)};
  if (Value refusal = check_array_size(size.rows, size.columns); refusal.is_error()) return refusal;
  if (size.count() > 0 && table.source().is_array()) {
    if (const CellBlock cells = table.block(0); cells.numbers && cells.count == table.count()) {
      NumericArray picked = new_numeric_array(size, cells.format);
      double* out = picked.numbers;
      const size_t width = table.columns();
      for (int row = 0; row < size.rows; ++row) {
        const double* from = cells.numbers + (axis == Axis::rows ? lines[row] : row) * width;
        for (int column = 0; column < size.columns; ++column)
          *out++ = from[axis == Axis::rows ? column : lines[column]];
      }
      return std::move(picked.value);
    }
  }
  if (axis == Axis::columns) {
    return make_array(size.rows, count, [&](int row, int column) { return table.borrow(row, lines[column]); });
  }
  if (count > 1 && table.count() > kMostCellsInCache) return pick_rows(table, lines);
  return make_array(count, size.columns, [&](int row, int column) { return table.borrow(lines[row], column); });
}

}  // namespace sheaf
