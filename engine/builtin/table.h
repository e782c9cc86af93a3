// One view of a range, an array or a single value (as 1 by 1), so that a built-in is written once for all three.
#pragma once

#include <cmath>

#include "engine/builtin/cell_source.h"
#include "engine/value/array.h"

namespace sheaf {

// Borrows what it views, so it must not outlive the call. Copying one is cheap.
class Table {
 public:
  // A range must have been prepared.
  Table(const Value& value, const CellSource& cells)
      : source_(value.borrow()),
        cells_(&cells),
        size_(value.is_range()   ? value.range().size()
              : value.is_array() ? value.array().size()
                                 : Size{1, 1}) {}
  Table(const Table& other)
      : source_(other.source_.borrow()),
        cells_(other.cells_),
        size_(other.size_),
        top_(other.top_),
        left_(other.left_) {}
  Table& operator=(const Table& other) { return *this = Table(other); }
  Table(Table&&) noexcept = default;
  Table& operator=(Table&&) noexcept = default;

  int rows() const { return size_.rows; }
  int columns() const { return size_.columns; }
  Size size() const { return size_; }
  int64_t count() const { return size_.count(); }
  bool is_vector() const { return rows() == 1 || columns() == 1; }
  bool is_range() const { return source_.is_range(); }
  // A value given directly, which SUM and its like coerce, unlike the elements of a range or an array.
  bool is_single_value() const { return !source_.is_range() && !source_.is_array(); }
  // The whole of what it views, of which it may be a part that starts at `offset`.
  const Value& source() const { return source_; }
  Size offset() const { return {top_, left_}; }
  const CellSource& cells() const { return *cells_; }
  Range range() const { return Range::of(source_.range().at(top_, left_), size_); }  // if is_range

  Value at(int row, int column) const {
    Value value = borrow(row, column);
    value.own();
    return value;
  }
  Value at(int64_t index) const { return at(int(index / columns()), int(index % columns())); }  // row by row
  // Faster for text, but the result must be copied, not moved, to outlive the call.
  Value borrow(int row, int column) const {
    if (source_.is_range()) return cells_->peek(source_.range().at(top_ + row, left_ + column));
    if (!source_.is_array()) return source_.borrow();
    return source_.array().borrow(size_t(top_ + row) * source_.array().columns() + left_ + column);
  }

  // All beyond this is blank, so that a loop over A:A costs what the column holds.
  Size filled_size() const { return is_range() && count() > 0 ? cells_->filled_size(range()) : size_; }

  Table part(int row, int column, Size size) const {
    Table part(*this);
    part.top_ += row;
    part.left_ += column;
    part.size_ = size;
    return part;
  }
  Table row(int index) const { return part(index, 0, {1, columns()}); }
  Table column(int index) const { return part(0, index, {rows(), 1}); }

  // The elements as an array, without a copy where they already lie in one buffer. #VALUE! if there are too many.
  Value to_array() const;
  // The same, row by row, in another shape that holds just as many.
  Value to_array(Size shape) const;
  // The range if it is one, a single value as it is, and otherwise to_array.
  Value to_value() const;

  // Stored cells from the `index`th on, row by row: as many as lie together, and at least one.
  CellBlock block(int64_t index) const;

  // Calls visit(const Value&) on what is not blank, row by row, until it returns false. False if it was stopped.
  template <class Visit>
  bool for_each(Visit&& visit) const {
    const Table filled = part(0, 0, filled_size());
    for (int64_t index = 0; index < filled.count();) {
      const CellBlock cells = filled.block(index);
      for (int i = 0; cells.numbers && i < cells.count; ++i) {
        if (!std::isnan(cells.numbers[i]) && !visit(Value(cells.numbers[i], cells.format))) return false;
      }
      for (int i = 0; cells.values && i < cells.count; ++i) {
        if (!cells.values[i].is_blank() && !visit(cells.values[i])) return false;
      }
      index += cells.count;
    }
    return true;
  }

 private:
  Value source_;
  const CellSource* cells_;
  Size size_;
  int top_ = 0;
  int left_ = 0;
};

}  // namespace sheaf
