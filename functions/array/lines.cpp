#include "functions/array/lines.h"

#include <algorithm>
#include <vector>

namespace sheaf {
namespace {

// The cells lie all over memory, and counting a reference to a text waits for it to arrive. So it asks for a batch of
// them first.
Value pick_many_rows(const Table& table, std::span<const int> rows) {
  constexpr size_t kCellsPerBatch = 64;
  ArrayBuilder builder({int(rows.size()), table.columns()});
  std::vector<Value> batch;
  for (const int& row : rows) {
    for (int column = 0; column < table.columns(); ++column) {
      const Value& cell = batch.emplace_back(table.borrow(row, column));
      if (cell.is_text()) __builtin_prefetch(&cell.shared_text());
    }
    if (batch.size() < kCellsPerBatch && &row != &rows.back()) continue;
    for (const Value& cell : batch) builder.push(cell);
    batch.clear();
  }
  return builder.finish();
}

}  // namespace

Value pick_lines(const Table& table, std::span<const int> lines, Axis axis) {
  constexpr int64_t kManyRows = 256;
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
  if (count >= kManyRows) return pick_many_rows(table, lines);
  return make_array(count, size.columns, [&](int row, int column) { return table.borrow(lines[row], column); });
}

}  // namespace sheaf
