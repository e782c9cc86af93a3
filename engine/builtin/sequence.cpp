#include "engine/builtin/sequence.h"

#include <cmath>

namespace sheaf {

Value Sequence::to_array() const {
  const int count = int(size.count());
  if (!std::isfinite(at(count - 1))) {
    return make_array(size.rows, size.columns, [&](int row, int column) { return at(row * size.columns + column); });
  }
  NumericArray array = new_numeric_array(size, format);
  for (int i = 0; i < count; ++i) array.numbers[i] = at(i);
  return std::move(array.value);
}

}  // namespace sheaf
