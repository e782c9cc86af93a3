#include "engine/builtin/table.h"

namespace sheaf {

CellBlock Table::block(int64_t index) const {
  if (is_single_value()) return {.values = &source_, .count = 1};
  const bool is_column = columns() == 1;
  const int row = int(is_column || index == 0 ? index : index / columns());
  const int column = int(index - int64_t{row} * columns());
  if (is_range()) return cells_->block(source_.range().at(top_ + row, left_ + column), is_column ? rows() - row : 1);

  const Array& array = source_.array();
  const size_t first = size_t(top_ + row) * array.columns() + left_ + column;
  const int together = columns() == array.columns() ? int(count() - index) : columns() - column;
  if (array.is_numeric()) return {.numbers = &array.numbers()[first], .count = together, .format = array.format()};
  return {.values = &array.values()[first], .count = together};
}

Value Table::to_array() const {
  return source_.is_array() && size_ == source_.array().size() ? source_ : to_array(size_);
}

Value Table::to_array(Size shape) const {
  if (source_.is_array() && (rows() == 1 || columns() == source_.array().columns())) {
    return slice(source_, size_t(top_) * source_.array().columns() + left_, shape);
  }
  if (Value refusal = check_array_size(rows(), columns()); refusal.is_error()) return refusal;
  if (source_.is_array() && source_.array().is_numeric()) {
    const Array& whole = source_.array();
    NumericArray part = new_numeric_array(shape, whole.format());
    for (int row = 0; row < rows(); ++row) {
      const double* from = whole.numbers().data() + size_t(top_ + row) * whole.columns() + left_;
      for (int column = 0; column < columns(); ++column) *part.numbers++ = from[column];
    }
    return std::move(part.value);
  }
  ArrayBuilder builder(shape);
  for (int64_t index = 0; index < count();) {
    const CellBlock cells = block(index);
    for (int i = 0; i < cells.count; ++i) builder.push(cells.borrow(i));
    index += cells.count;
  }
  return builder.finish();
}

Value Table::to_value() const {
  if (is_single_value()) return source_;
  return is_range() && count() > 0 ? Value(range()) : to_array();
}

}  // namespace sheaf
