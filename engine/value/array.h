// An array is a shape and one flat buffer, row by row: doubles with one format where it can be, Values otherwise.
// Elements are never arrays, ranges or lambdas.
//
// Arrays can share a buffer. That makes reshaping and slicing free, and lets a loop append in constant time: the
// longer array takes up spare room behind the shorter one, or in front of it, which that cannot see.
//
// A deferred array starts with a recipe in place of its elements. A function that knows the recipe can work out just
// the elements that it needs. For all others, asking is_numeric() or for an element expands the array first.
#pragma once

#include <cmath>
#include <memory>
#include <mutex>
#include <span>

#include "engine/value/value.h"

namespace sheaf {

inline constexpr int64_t kMaxArraySize = 10'000'000;

class Recipe {
 public:
  virtual ~Recipe() = default;
  // Gives an array of the deferred one's size. It is called at most once with success, from any thread.
  virtual Value expand() const = 0;

 private:
  friend class Array;
  mutable std::mutex expanding_;
};

class Array : public Shared {
 public:
  int rows() const { return size_.rows; }
  int columns() const { return size_.columns; }
  Size size() const { return size_; }
  size_t count() const { return size_t(size_.count()); }

  bool is_numeric() const {
    if (is_deferred()) [[unlikely]] {
      expand();
    }
    return numeric_;
  }
  Format format() const { return format_; }  // of a numeric array
  std::span<const double> numbers() const {
    SHEAF_ASSERT(numeric_);
    return {static_cast<const double*>(data_), count()};
  }
  std::span<const Value> values() const {
    SHEAF_ASSERT(!numeric_ && !is_deferred());
    return {static_cast<const Value*>(data_), count()};
  }
  // False if it surely holds none, which spares IFERROR a pass over it.
  bool may_hold_error() const { return may_hold_error_; }

  Value at(size_t index) const { return is_numeric() ? Value(numbers()[index], format_) : values()[index]; }
  Value at(int row, int column) const { return at(size_t(row) * columns() + column); }
  Value borrow(size_t index) const {
    return is_numeric() ? Value(numbers()[index], format_) : values()[index].borrow();
  }

  bool is_deferred() const { return is_deferred_.load(std::memory_order_acquire); }
  // Of an array that was ever deferred.
  const Recipe& recipe() const { return **reinterpret_cast<const std::unique_ptr<Recipe>*>(this + 1); }
  void expand() const;

  // Counts one more use as the key of a cache, and gives the number of earlier ones, up to 255. Most arrays are used
  // once, and a cache must not hold on to those.
  int count_use_as_key() const {
    const uint8_t uses = uses_as_key_.load(std::memory_order_relaxed);
    if (uses < UINT8_MAX) uses_as_key_.store(uses + 1, std::memory_order_relaxed);
    return uses;
  }
  // Whether a cache hands this very array to many formulas, so that what they make of it is worth keeping too.
  bool is_remembered() const { return is_remembered_.load(std::memory_order_relaxed); }
  void mark_remembered() const { is_remembered_.store(true, std::memory_order_relaxed); }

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
  bool has_recipe_ = false;  // which follows this header in place of a buffer
  std::atomic<bool> is_deferred_{false};
  mutable std::atomic<uint8_t> uses_as_key_{0};
  mutable std::atomic<bool> is_remembered_{false};
};

inline const Array& Value::array() const { return *static_cast<const Array*>(shared(Type::array)); }

// Fills an array row by row. A number that is not finite becomes #NUM!, and a lambda #N/A.
class ArrayBuilder {
 public:
  explicit ArrayBuilder(Size size);  // of at most kMaxArraySize elements

  [[gnu::always_inline]] void push(const Value& element) {
    const bool is_finite = element.is_number() && std::isfinite(element.number());
    if (array_->numeric_) {
      if (!is_finite || element.format() != array_->format_) return push_other(element);
      static_cast<double*>(array_->data_)[count_++] = element.number();
    } else if (is_finite || element.is_text() || element.is_boolean() || element.is_blank()) {
      new (static_cast<Value*>(array_->data_) + count_++) Value(element);
      array_->used_.store(uint32_t(count_), std::memory_order_relaxed);
    } else {
      push_other(element);
    }
  }
  void push(std::span<const double> numbers, Format format = kAutomatic);
  Value finish();  // elements never pushed are blank

 private:
  void push_other(const Value& element);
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

Value deferred_array(Size size, std::unique_ptr<Recipe> recipe);

// size.count() elements of `array` from the `first` on, in a new shape. Shares the buffer, but copies a few
// numbers, so that threads which read one array do not fight over its count.
Value slice(const Value& array, size_t first, Size size);

// The elements of `array` and then those of `more`, also an array, in a new shape that holds just as many.
// Adding again and again to either end of the last result takes time in proportion to what is added.
Value append(const Value& array, const Value& more, Size size);

}  // namespace sheaf
