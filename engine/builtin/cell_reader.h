// Reads a table by position, row by row. It keeps the last block, so a pass down a column makes few calls to the grid.
#pragma once

#include "engine/builtin/table.h"

namespace sheaf {

class CellReader {
 public:
  explicit CellReader(const Table& table) : table_(table) {}

  const Table& table() const { return table_; }

  // Borrowed.
  Value operator[](int64_t position) {
    if (position < start_ || position >= start_ + block_.count) {
      block_ = table_.block(position);
      start_ = position;
    }
    return block_.borrow(position - start_);
  }

 private:
  Table table_;
  CellBlock block_;
  int64_t start_ = 0;
};

}  // namespace sheaf
