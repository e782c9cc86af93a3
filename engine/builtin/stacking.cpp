#include "engine/builtin/stacking.h"

#include <fmt/core.h>

#include "engine/value/error.h"

namespace sheaf {
namespace {

// Blocks whose elements simply follow each other. The first is appended to, as a loop's accumulator is.
Value concatenate(std::span<const Table> blocks, Size size) {
  const bool appends = !blocks[0].is_single_value() && !blocks[0].is_range();
  ArrayBuilder builder(appends ? Size{int(size.count() - blocks[0].count()), 1} : size);
  for (const Table& block : blocks.subspan(appends ? 1 : 0)) {
    for (int row = 0; row < block.rows() && block.columns() > 0; ++row) {
      for (int column = 0; column < block.columns(); ++column) builder.push(block.borrow(row, column));
    }
  }
  return appends ? append(blocks[0].to_array(), builder.finish(), size) : builder.finish();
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
