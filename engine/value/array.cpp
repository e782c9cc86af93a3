#include "engine/value/array.h"

#include <fmt/format.h>

#include <cmath>
#include <memory>
#include <new>

#include "engine/value/error.h"
#include "engine/value/in_place.h"
#include "engine/value/platform.h"
#include "engine/value/simd.h"

namespace sheaf {

namespace {

// Faulting in a larger array 4 KB at a time takes longer than filling it.
constexpr size_t kHugeArrayBytes = size_t{4} << 20;

}  // namespace

struct ArrayStorage {
  static Array* allocate(Size size, size_t capacity, bool numeric, Format format) {
    const size_t bytes = sizeof(Array) + capacity * (numeric ? sizeof(double) : sizeof(Value));
    void* memory = ::operator new(bytes);
    if (bytes >= kHugeArrayBytes) advise_huge_pages(memory, bytes);
    auto* array = new (memory) Array;
    array->numeric_ = numeric;
    array->format_ = format;
    array->size_ = size;
    array->data_ = array + 1;
    array->capacity_ = uint32_t(capacity);
    return array;
  }

  static NumericArray numeric(Size size, Format format) {
    Array* array = allocate(size, size.count(), true, format);
    array->used_.store(array->capacity_, std::memory_order_relaxed);
    return {Value::adopt(Type::array, array), static_cast<double*>(array->data_)};
  }

  static void* renew(Value& slot, Size size, bool numeric, Format format) {
    const auto count = uint32_t(size.count());
    Array* array = slot.is_array() && slot.is_sole_owner() ? const_cast<Array*>(&slot.array()) : nullptr;
    if (array && array->numeric_ == numeric && array->capacity_ >= count && array->data_ == array + 1) {
      if (!numeric) std::destroy_n(values_of(*array), array->used_.load(std::memory_order_relaxed));
      array->size_ = size;
      array->format_ = format;
      array->uses_as_key_.store(0, std::memory_order_relaxed);
      array->is_remembered_.store(false, std::memory_order_relaxed);
    } else {
      array = allocate(size, count, numeric, format);
      slot = Value::adopt(Type::array, array);
    }
    array->used_.store(count, std::memory_order_relaxed);
    if (!numeric) std::uninitialized_default_construct_n(values_of(*array), count);
    return array->data_;
  }

  static Value finish(const Value& whole) {
    auto& array = const_cast<Array&>(whole.array());
    const std::span<const Value> values = array.values();
    if (std::ranges::all_of(values, &Value::is_number)) return array_of(array.size(), values);
    array.may_hold_error_ = std::ranges::any_of(values, &Value::is_error);
    return whole.borrow();
  }

  static ArrayLayout layout() {
    const Array array;
    const auto at = [&](const void* field) {
      return int(static_cast<const char*>(field) - reinterpret_cast<const char*>(&array));
    };
    return {at(&array.numeric_),   at(&array.is_deferred_),  at(&array.format_),
            at(&array.size_.rows), at(&array.size_.columns), at(&array.data_)};
  }

  static Value deferred(Size size, std::unique_ptr<Recipe> recipe) {
    Array* array = allocate(size, 1, false, kAutomatic);
    new (array->data_) std::unique_ptr<Recipe>(std::move(recipe));
    array->capacity_ = 0;
    array->may_hold_error_ = array->has_recipe_ = true;
    array->is_deferred_.store(true, std::memory_order_relaxed);
    return Value::adopt(Type::array, array);
  }

  static size_t element_bytes(const Array& array) { return array.numeric_ ? sizeof(double) : sizeof(Value); }
  static const Value& holder(const Value& array) {
    return array.array().holder_.is_blank() ? array : array.array().holder_;
  }

  static Value view(const Value& whole, ptrdiff_t first, Size size) {
    const Array& source = whole.array();
    Array* array = allocate(size, 0, source.numeric_, source.format_);
    array->data_ = static_cast<char*>(source.data_) + first * ptrdiff_t(element_bytes(source));
    array->holder_ = holder(whole);
    array->may_hold_error_ = source.may_hold_error_;
    if (!source.holder_.is_blank() && source.used_.load(std::memory_order_relaxed) != 0)
      source.used_.store(0, std::memory_order_relaxed);
    return Value::adopt(Type::array, array);
  }

  static void copy(const Array& from, const Array& buffer, size_t first) {
    if (buffer.numeric_) {
      std::copy_n(from.numbers().data(), from.count(), numbers_of(buffer) + first);
      return;
    }
    for (size_t i = 0; i < from.count(); ++i) new (values_of(buffer) + first + i) Value(from.at(i));
  }

  static double* numbers_of(const Array& buffer) { return reinterpret_cast<double*>(const_cast<Array*>(&buffer) + 1); }
  static Value* values_of(const Array& buffer) { return reinterpret_cast<Value*>(const_cast<Array*>(&buffer) + 1); }

  // Whoever first claims the room next to an array gets it. Blank if `added` cannot go there.
  static Value extend(const Value& whole, const Array& added, bool in_front, Size size) {
    const Array& array = whole.array();
    const Array& buffer = holder(whole).array();
    if (array.numeric_ && (!added.numeric_ || added.format_ != array.format_)) return {};
    const auto first = uint32_t((static_cast<char*>(array.data_) - reinterpret_cast<char*>(numbers_of(buffer))) /
                                element_bytes(array));
    const auto count = uint32_t(added.count());
    uint32_t edge = in_front ? first : first + uint32_t(array.count());
    if (in_front ? edge < count : edge + count > buffer.capacity_) return {};
    std::atomic<uint32_t>& claim = in_front ? buffer.unused_ : buffer.used_;
    if (!claim.compare_exchange_strong(edge, in_front ? edge - count : edge + count, std::memory_order_relaxed))
      return {};
    copy(added, buffer, in_front ? edge - count : edge);
    Value longer = view(whole, in_front ? -ptrdiff_t(count) : 0, size);
    const_cast<Array&>(longer.array()).may_hold_error_ |= added.may_hold_error_;
    // A view has no buffer, so its two marks are free to say where all its errors lie, while no other view shows those.
    if (added.may_hold_error_ && !array.may_hold_error_) {
      longer.array().unused_.store(in_front ? 0 : uint32_t(array.count()), std::memory_order_relaxed);
      longer.array().used_.store(in_front ? count : uint32_t(size.count()), std::memory_order_relaxed);
    }
    return longer;
  }

  static bool replace_errors(const Value& whole, std::optional<ErrorKind> kind, const Value& replacement) {
    auto& array = const_cast<Array&>(whole.array());
    const bool is_view = !array.holder_.is_blank();
    const uint32_t end = is_view ? array.used_.load(std::memory_order_relaxed) : uint32_t(array.count());
    if (!whole.is_sole_owner() || array.has_recipe_ || array.numeric_ || end == 0) return false;
    auto* values = static_cast<Value*>(array.data_);
    array.may_hold_error_ = false;
    for (Value& value :
         std::span(values + (is_view ? array.unused_.load(std::memory_order_relaxed) : 0), values + end)) {
      if (value.is_error() && (!kind || value.error().kind == *kind)) value = replacement;
      array.may_hold_error_ |= value.is_error();
    }
    return true;
  }

  static Value append(const Value& first, const Value& second, Size size) {
    const Array& head = first.array();
    const Array& tail = second.array();
    if (head.is_deferred()) head.expand();
    if (tail.is_deferred()) tail.expand();
    const bool in_front = head.count() < tail.count();
    if (Value longer = extend(in_front ? second : first, in_front ? head : tail, in_front, size); longer.is_array())
      return longer;

    // Room is left at both ends, since a loop may add to both.
    const bool numeric = head.numeric_ && tail.numeric_ && head.format_ == tail.format_;
    const size_t spare = head.count() == tail.count() ? 0 : std::max(head.count(), tail.count()) / 2;
    const Array& old = holder(in_front ? second : first).array();
    const size_t before = in_front || old.unused_.load(std::memory_order_relaxed) > 0 ? spare : 0;
    const size_t after = !in_front || old.used_.load(std::memory_order_relaxed) < old.capacity_ ? spare : 0;
    Array* longer = allocate(size, before + size.count() + after, numeric, numeric ? head.format_ : kAutomatic);
    longer->may_hold_error_ = head.may_hold_error_ || tail.may_hold_error_;
    longer->data_ = static_cast<char*>(longer->data_) + before * element_bytes(*longer);
    copy(head, *longer, before);
    copy(tail, *longer, before + head.count());
    longer->unused_.store(uint32_t(before), std::memory_order_relaxed);
    longer->used_.store(uint32_t(before + size.count()), std::memory_order_relaxed);
    return Value::adopt(Type::array, longer);
  }
};

// The array becomes a view of what its recipe makes.
void Array::expand() const {
  const std::lock_guard lock(recipe().expanding_);
  if (!is_deferred()) return;
  const Value made = recipe().expand();
  SHEAF_ASSERT(made.array().size() == size_);
  auto& self = const_cast<Array&>(*this);
  self.numeric_ = made.array().is_numeric();
  self.format_ = made.array().format_;
  self.data_ = made.array().data_;
  self.holder_ = ArrayStorage::holder(made);
  self.is_deferred_.store(false, std::memory_order_release);
}

Array::~Array() {
  if (has_recipe_) std::destroy_at(reinterpret_cast<std::unique_ptr<Recipe>*>(this + 1));
  if (numeric_ || !holder_.is_blank()) return;
  Value* values = ArrayStorage::values_of(*this);
  std::destroy(values + unused_.load(std::memory_order_relaxed), values + used_.load(std::memory_order_relaxed));
}

ArrayBuilder::ArrayBuilder(Size size) : array_(ArrayStorage::allocate(size, size.count(), true, kAutomatic)) {
  result_ = Value::adopt(Type::array, array_);
}

void ArrayBuilder::widen() {
  Array* wide = ArrayStorage::allocate(array_->size(), array_->count(), false, kAutomatic);
  for (size_t i = 0; i < count_; ++i) new (static_cast<Value*>(wide->data_) + i) Value(array_->at(i));
  wide->used_.store(uint32_t(count_), std::memory_order_relaxed);
  array_ = wide;
  result_ = Value::adopt(Type::array, wide);
}

void ArrayBuilder::push_other(const Value& element) {
  if (element.is_number() && !std::isfinite(element.number()))
    return push(num_error("the result is not a finite number"));
  if (element.is_lambda()) return push(attributed(na_error("an array cannot hold a lambda")));
  if (element.is_array() || element.is_range()) return push(value_error("an array cannot hold another"));
  if (array_->numeric_) {
    if (count_ == 0) array_->format_ = element.format();
    if (element.is_number() && element.format() == array_->format_) {
      static_cast<double*>(array_->data_)[count_++] = element.number();
      return;
    }
    widen();
  }
  array_->may_hold_error_ |= element.is_error();
  new (static_cast<Value*>(array_->data_) + count_++) Value(element);
  array_->used_.store(uint32_t(count_), std::memory_order_relaxed);
}

void ArrayBuilder::push(std::span<const double> numbers, Format format) {
  size_t done = 0;
  if (array_->numeric_ && (count_ == 0 || format == array_->format_)) {
    array_->format_ = format;
    double* out = static_cast<double*>(array_->data_) + count_;
    done = all_finite(numbers)
               ? numbers.size()
               : std::ranges::find_if_not(numbers, [](double x) { return std::isfinite(x); }) - numbers.begin();
    std::copy_n(numbers.data(), done, out);
    count_ += done;
  }
  for (; done < numbers.size(); ++done) push(Value(numbers[done], format));
}

Value ArrayBuilder::finish() {
  while (count_ < array_->count()) push(Value());
  array_->used_.store(uint32_t(count_), std::memory_order_relaxed);
  return std::move(result_);
}

Value check_array_size(int64_t rows, int64_t columns) {
  const auto fits = [](int64_t count) { return count >= 0 && count <= kMaxArraySize; };
  if (fits(rows) && fits(columns) && fits(rows * columns)) return {};
  return value_error(
      fmt::format("an array of {} by {} is over the limit of {} elements", rows, columns, kMaxArraySize));
}

Value array_of(Size size, std::span<const double> numbers, Format format) {
  ArrayBuilder builder(size);
  builder.push(numbers, format);
  return builder.finish();
}

Value array_of(Size size, std::span<const Value> values) {
  ArrayBuilder builder(size);
  for (const Value& value : values) builder.push(value);
  return builder.finish();
}

NumericArray new_numeric_array(Size size, Format format) { return ArrayStorage::numeric(size, format); }

Value deferred_array(Size size, std::unique_ptr<Recipe> recipe) {
  return ArrayStorage::deferred(size, std::move(recipe));
}

Value slice(const Value& array, size_t first, Size size) {
  constexpr int64_t kCheaperToCopy = 8;
  const Array& whole = array.array();
  if (!whole.is_numeric() || size.count() > kCheaperToCopy)
    return first == 0 && size == whole.size() ? array : ArrayStorage::view(array, ptrdiff_t(first), size);
  NumericArray copy = ArrayStorage::numeric(size, whole.format());
  for (int64_t i = 0; i < size.count(); ++i) copy.numbers[i] = whole.numbers()[first + i];
  return std::move(copy.value);
}

bool replace_errors_in_place(const Value& array, std::optional<ErrorKind> kind, const Value& replacement) {
  return ArrayStorage::replace_errors(array, kind, replacement);
}

double* renew_numbers(Value& slot, Size size, Format format) {
  return static_cast<double*>(ArrayStorage::renew(slot, size, true, format));
}

Value* renew_values(Value& slot, Size size) {
  return static_cast<Value*>(ArrayStorage::renew(slot, size, false, kAutomatic));
}

Value finish_values(const Value& array) { return ArrayStorage::finish(array); }

ArrayLayout array_layout() { return ArrayStorage::layout(); }

Value append(const Value& array, const Value& more, Size size) {
  if (array.array().count() == 0) return slice(more, 0, size);
  if (more.array().count() == 0) return slice(array, 0, size);
  return ArrayStorage::append(array, more, size);
}

}  // namespace sheaf
