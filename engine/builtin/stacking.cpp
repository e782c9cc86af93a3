#include "engine/builtin/stacking.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/value/error.h"

namespace sheaf {
namespace {

Value copy_of(std::span<const Table> blocks, Size size) {
  ArrayBuilder builder(size);
  for (const Table& block : blocks) {
    if (block.is_single_value()) {
      builder.push(block.source());
      continue;
    }
    for (int64_t index = 0; index < block.count();) {
      const CellBlock cells = block.block(index);
      for (int i = 0; i < cells.count; ++i) builder.push(cells.borrow(i));
      index += cells.count;
    }
  }
  return builder.finish();
}

// Blocks whose elements simply follow each other. The longest array is added to at either end, as a loop's accumulator
// is, and a short one is quicker to copy.
Value concatenate(std::span<const Table> blocks, Size size) {
  constexpr int64_t kFewestToShare = 24;
  const auto length = [](const Table& block) { return block.is_range() ? 0 : block.count(); };
  const auto longest = std::ranges::max_element(blocks, {}, length);
  if (length(*longest) < kFewestToShare) return copy_of(blocks, size);
  int before = 0;
  for (const Table& block : std::span(blocks.begin(), longest)) before += int(block.count());
  const int through = before + int(longest->count());
  Value joined = longest->to_array();
  if (before > 0)
    joined = append(copy_of({blocks.begin(), longest}, {before, 1}), joined,
                    through == size.count() ? size : Size{through, 1});
  if (through == size.count() && before > 0) return joined;
  return append(joined, copy_of({longest + 1, blocks.end()}, {int(size.count()) - through, 1}), size);
}

Value join(std::span<const Table> blocks, int Size::*along, int Size::*across, ErrorKind mismatch) {
  int64_t length = 0;
  Size size;
  for (const Table& block : blocks) {
    if (block.count() == 0) continue;
    if (length > 0 && block.size().*across != size.*across) {
      return make_error(mismatch,
                        fmt::format("the parts of an array literal differ in {}: {} and {}",
                                    across == &Size::rows ? "height" : "width", size.*across, block.size().*across));
    }
    size.*across = block.size().*across;
    length += block.size().*along;
  }
  if (Value refusal = check_array_size(length, size.*across); refusal.is_error()) return refusal;
  size.*along = int(length);
  if (length == 0) return ArrayBuilder(size).finish();
  if (along == &Size::rows || size.rows == 1) return concatenate(blocks, size);

  ArrayBuilder builder(size);
  for (int row = 0; row < size.rows; ++row) {
    for (const Table& block : blocks) {
      for (int column = 0; column < block.columns() && block.rows() > 0; ++column) {
        builder.push(block.borrow(row, column));
      }
    }
  }
  return builder.finish();
}

}  // namespace

Value join_side_by_side(std::span<const Table> blocks) {
  return join(blocks, &Size::columns, &Size::rows, ErrorKind::ref);
}
Value stack_blocks(std::span<const Table> blocks) {
  return join(blocks, &Size::rows, &Size::columns, ErrorKind::value);
}

}  // namespace sheaf
