// An array is a shape and one flat buffer, row by row: doubles with one format where it can be, Values otherwise.
// Elements are never arrays, ranges or lambdas.
//
// Arrays can share a buffer. That makes reshaping and slicing free, and lets a loop append in constant time: the
// longer array takes up spare room behind the shorter one, or in front of it, which that cannot see.
#pragma once

#include <span>

#include "engine/value/value.h"

namespace sheaf {

inline constexpr int64_t kMaxArraySize = 10'000'000;

class Array : public Shared {
 public:
  int rows() const { return size_.rows; }
  int columns() const { return size_.columns; }
  Size size() const { return size_; }
  size_t count() const { return size_t(size_.count()); }

  bool is_numeric() const { return numeric_; }
  Format format() const { return format_; }  // of a numeric array
  std::span<const double> numbers() const {
    SHEAF_ASSERT(numeric_);
    return {static_cast<const double*>(data_), count()};
  }
  std::span<const Value> values() const {
    SHEAF_ASSERT(!numeric_);
    return {static_cast<const Value*>(data_), count()};
  }
  // False if it surely holds none, which spares IFERROR a pass over it.
  bool may_hold_error() const { return may_hold_error_; }

  Value at(size_t index) const { return numeric_ ? Value(numbers()[index], format_) : values()[index]; }
  Value at(int row, int column) const { return at(size_t(row) * columns() + column); }
  Value borrow(size_t index) const { return numeric_ ? Value(numbers()[index], format_) : values()[index].borrow(); }

 private:
  friend class Value;
  friend class ArrayBuilder;
  friend struct ArrayStorage;
  Array() = default;
  ~Array();

  bool numeric_ = true;
  bool may_hold_error_ = false;
  Format format_;
  Size size_;
  void* data_ = nullptr;
  Value holder_;  // the array whose buffer this one shares, or blank if the buffer follows this header
  uint32_t capacity_ = 0;
  // The elements of the buffer that some array has claimed lie from `unused_` up to `used_`.
  mutable std::atomic<uint32_t> unused_{0};
  mutable std::atomic<uint32_t> used_{0};
};

inline const Array& Value::array() const { return *static_cast<const Array*>(shared(Type::array)); }

// Fills an array row by row. A number that is not finite becomes #NUM!, and a lambda #N/A.
class ArrayBuilder {
 public:
  explicit ArrayBuilder(Size size);  // of at most kMaxArraySize elements

  void push(const Value& element);
  void push(std::span<const double> numbers, Format format = kAutomatic);
  Value finish();  // elements never pushed are blank

 private:
  void widen();

  Value result_;
  Array* array_;
  size_t count_ = 0;
};

// #VALUE! if an array of that size would be too large, and blank otherwise.
Value check_array_size(int64_t rows, int64_t columns);

// The array of element(row, column), or #VALUE! if it would be too large.
template <class Element>
Value make_array(int64_t rows, int64_t columns, Element&& element) {
  if (Value refusal = check_array_size(rows, columns); refusal.is_error()) return refusal;
  ArrayBuilder builder({int(rows), int(columns)});
  for (int row = 0; row < rows && columns > 0; ++row) {
    for (int column = 0; column < columns; ++column) builder.push(element(row, column));
  }
  return builder.finish();
}

Value array_of(Size size, std::span<const double> numbers, Format format = kAutomatic);
Value array_of(Size size, std::span<const Value> values);

// A numeric array whose elements the caller writes, all finite, before anyone reads them.
struct NumericArray {
  Value value;
  double* numbers;
};
NumericArray new_numeric_array(Size size, Format format = kAutomatic);

// size.count() elements of `array` from the `first` on, in a new shape. Shares the buffer, but copies a few
// numbers, so that threads which read one array do not fight over its count.
Value slice(const Value& array, size_t first, Size size);

// The elements of `array` and then those of `more`, also an array, in a new shape that holds just as many.
// Adding again and again to either end of the last result takes time in proportion to what is added.
Value append(const Value& array, const Value& more, Size size);

}  // namespace sheaf
