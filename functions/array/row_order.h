// The order of SORT and SORTN. Each key refines the order of the rows that the keys before it left tied.
// Numbers come before text, booleans and errors, and blanks go last in either direction. Tied rows keep their order.
#pragma once

#include <vector>

#include "engine/builtin/context.h"

namespace sheaf {

class RowOrder {
 public:
  explicit RowOrder(int rows);

  void refine(const Context& context, const Table& key_column, bool ascending);

  const std::vector<int>& rows() const { return rows_; }
  // Whether the row at this place ties with the one before it in every key.
  bool is_tied(size_t place) const { return tied_[place]; }

 private:
  std::vector<int> rows_;
  std::vector<bool> tied_;
};

}  // namespace sheaf
