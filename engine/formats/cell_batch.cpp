#include "engine/formats/cell_batch.h"

#include <algorithm>
#include <cmath>

#include "engine/formats/loading.h"

namespace sheaf {

void CellBatch::put_other(int row, int column, Value value) {
  if (size_t(column) >= columns_.size()) columns_.resize(column + 1);
  if (column >= 256) block_rows_ = 256;  // or a wide table would be held twice
  Block& block = columns_[column];
  if (row != block.next_row || (row & (block_rows_ - 1)) == 0) flush(column);
  block.next_row = row + 1;
  if (block.values.empty()) {
    if (block.numbers.empty()) block.format = value.format();
    if (value.is_blank()) return block.numbers.push_back(NAN);
    if (value.is_number() && value.format() == block.format) return block.numbers.push_back(value.number());
    for (const double number : block.numbers)
      block.values.push_back(std::isnan(number) ? Value() : Value(number, block.format));
    block.numbers.clear();
  }
  block.values.push_back(std::move(value));
}

void CellBatch::put(int row, int column, std::span<Value> values) {
  for (size_t done = 0; done < values.size();) {
    put(row + int(done), column, std::move(values[done]));
    ++done;
    // Those that follow in the same block, and are of its kind, need no more care.
    Block& block = columns_[column];
    const size_t room = -block.next_row & (block_rows_ - 1);
    const std::span<Value> rest = values.subspan(done, std::min(values.size() - done, room));
    size_t count = rest.size();
    if (block.values.empty()) {
      const uint64_t tag = Value(0.0, block.format).tag();
      count = std::ranges::find_if(rest, [&](const Value& value) { return value.tag() != tag; }) - rest.begin();
      block.numbers.resize(block.numbers.size() + count);
      double* numbers = block.numbers.data() + block.numbers.size() - count;
      for (size_t i = 0; i < count; ++i) numbers[i] = rest[i].number();
    } else {
      block.values.insert(block.values.end(), std::move_iterator(rest.begin()), std::move_iterator(rest.end()));
    }
    block.next_row += int(count);
    done += count;
  }
}

void CellBatch::flush(int column) {
  poll_loading(workbook_);
  Block& block = columns_[column];
  const Cell top{sheet_, block.next_row - int(block.numbers.size() + block.values.size()), column};
  if (!block.numbers.empty()) workbook_.set_numbers(top, block.numbers, block.format);
  if (!block.values.empty()) workbook_.set_values(top, block.values);
  block.numbers.clear();
  block.values.clear();
}

void CellBatch::flush() {
  for (int column = 0; column < int(columns_.size()); ++column) flush(column);
}

}  // namespace sheaf
