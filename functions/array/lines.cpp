#include "functions/array/lines.h"

#include <algorithm>

#include "engine/run/select/row_index.h"

namespace sheaf {
namespace {

// The cells lie all over memory, and so do their texts, whose counts of references must be raised. So it fetches a
// batch of cells, then asks for their texts, and only then copies them.
Value pick_rows(const Table& table, std::span<const int> rows) {
  constexpr size_t kCellsPerBatch = 256;
  const auto width = size_t(table.columns());
  const size_t rows_per_batch =
      std::clamp<size_t>(kCellsPerBatch / std::max<size_t>(width, 1), 1, FetchedCells::kMostRows);
  ArrayBuilder builder({int(rows.size()), table.columns()});
  if (width == 1) {
    gather(table, rows, [&](int /*row*/, const Value& cell) { builder.push(cell); });
    return builder.finish();
  }
  std::vector<Value> batch(std::min(rows_per_batch, rows.size()) * width);
  for (size_t done = 0; done < rows.size(); done += rows_per_batch) {
    const std::span<const int> part = rows.subspan(done, std::min(rows_per_batch, rows.size() - done));
    for (size_t column = 0; column < width; ++column) {
      const FetchedCells cells(table.column(int(column)), part);
      for (size_t i = 0; i < part.size(); ++i) {
        if (cells[i].is_text()) __builtin_prefetch(&cells[i].shared_text());
        batch[i * width + column] = cells[i].borrow();
      }
    }
    for (const Value& cell : std::span(batch).first(part.size() * width)) builder.push(cell);
  }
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
  if (count > 1 && (size.columns == 1 || table.count() > kMostCellsInCache)) return pick_rows(table, lines);
  return make_array(count, size.columns, [&](int row, int column) { return table.borrow(lines[row], column); });
}

}  // namespace sheaf
