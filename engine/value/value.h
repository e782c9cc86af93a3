// A value is 16 bytes: a head (type, number format) and a payload. Numbers, booleans and ranges live in those bytes;
// text, errors, arrays and lambdas are immutable and shared by a count, which is atomic once there is a second thread.
//
// A *borrowed* value points at shared data without counting, so reading a variable or a cell writes to no memory that
// another thread reads. Only borrow() makes one, moving keeps it borrowed, and copying always gives an owner.
#pragma once

#include <atomic>
#include <bit>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "engine/value/assert.h"
#include "engine/value/format.h"
#include "engine/value/range.h"

namespace sheaf {

// The types from `text` on point at shared data.
enum class Type : uint8_t { blank, number, boolean, range, text, error, array, lambda };

struct Shared {
  mutable std::atomic<uint32_t> references{1};
};

class Array;   // array.h
struct Error;  // error.h
class Text;    // below

// The evaluator's closures derive from this.
struct Lambda : Shared {
  virtual ~Lambda() = default;
};

class Value {
 public:
  Value() = default;
  // A number must be finite by the time it leaves a built-in, whose caller turns any other into #NUM!.
  Value(double number, Format format = kAutomatic)
      : head_(head(Type::number, format.id())), payload_(std::bit_cast<uint64_t>(number)) {}
  template <std::integral Integral>
  Value(Integral value) : Value(double(value)) {
    if constexpr (std::same_as<Integral, bool>) head_ = head(Type::boolean);
  }
  Value(std::string_view text);  // valid UTF-8; at most one ASCII character needs no allocation
  Value(const std::string& text) : Value(std::string_view(text)) {}
  Value(const char* text) : Value(std::string_view(text)) {}
  Value(const Range& range)
      : head_(head(Type::range, uint16_t(range.sheet)) | uint64_t(range.left) << 32 | uint64_t(range.right) << 48),
        payload_(uint64_t(range.top) | uint64_t(range.bottom) << 32) {}
  // Takes over the one reference that new shared data starts with.
  static Value adopt(Type type, const Shared* shared) {
    return from_bits(head(type) | kOwner, std::bit_cast<uint64_t>(shared));
  }

  Value(const Value& other) : head_(other.head_ & ~kOwner), payload_(other.payload_) { own(); }
  Value(Value&& other) noexcept : head_(std::exchange(other.head_, 0)), payload_(other.payload_) {}
  Value& operator=(Value other) noexcept {
    std::swap(head_, other.head_);
    std::swap(payload_, other.payload_);
    return *this;
  }
  ~Value() {
    if (head_ & kOwner) release(type(), shared());
  }

  Type type() const { return Type(head_ & 0xff); }
  bool is_blank() const { return type() == Type::blank; }
  bool is_number() const { return type() == Type::number; }
  bool is_boolean() const { return type() == Type::boolean; }
  bool is_text() const { return type() == Type::text; }
  bool is_error() const { return type() == Type::error; }
  bool is_array() const { return type() == Type::array; }
  bool is_range() const { return type() == Type::range; }
  bool is_lambda() const { return type() == Type::lambda; }
  bool is_plain_number() const { return head_ == head(Type::number); }  // a number with no format

  // Each of these needs the value to have that type.
  double number() const {
    SHEAF_ASSERT(is_number() || is_boolean() || is_blank());
    return std::bit_cast<double>(payload_);
  }
  bool boolean() const { return number() != 0; }
  std::string_view text() const;
  const Text& shared_text() const;
  const Error& error() const;  // error.h
  const Array& array() const;  // array.h
  const Lambda& lambda() const { return *static_cast<const Lambda*>(shared(Type::lambda)); }
  Range range() const {
    SHEAF_ASSERT(is_range());
    return {uint16_t(head_ >> 16), int(uint32_t(payload_)), uint16_t(head_ >> 32), int(payload_ >> 32),
            uint16_t(head_ >> 48)};
  }

  // Automatic for all but numbers.
  Format format() const { return is_number() ? Format::from_id(uint16_t(head_ >> 16)) : kAutomatic; }

  // The type and format as one word, which compiled code compares and stores.
  uint64_t tag() const { return head_ & ~(kOwner | kPermanent); }
  uint64_t payload() const { return payload_; }  // for a hash that agrees with is_same_as
  // Whether both are the same number, range or shared data: quicker than `identical`, and it implies that.
  bool is_same_as(const Value& other) const { return tag() == other.tag() && payload_ == other.payload_; }

  // Good for as long as this value's data has an owner.
  Value borrow() const { return from_bits(head_ & ~kOwner, payload_); }
  void own() {
    if (type() < Type::text || (head_ & (kOwner | kPermanent))) return;
    add_owner(shared());
    head_ |= kOwner;
  }
  bool is_sole_owner() const { return (head_ & kOwner) && shared()->references.load(std::memory_order_acquire) == 1; }

  static constexpr uint64_t kOwner = 0x100;  // in the head of a value that is not borrowed

 private:
  static constexpr uint64_t kPermanent = 0x200;  // in the head of one whose data is never freed, and so never counted

  static constexpr uint64_t head(Type type, uint16_t detail = 0) { return uint64_t(type) | uint64_t(detail) << 16; }
  static Value from_bits(uint64_t head, uint64_t payload) {
    Value value;
    value.head_ = head;
    value.payload_ = payload;
    return value;
  }
  static void add_owner(const Shared* shared) noexcept;
  static void release(Type type, const Shared* shared) noexcept;
  const Shared* shared() const { return std::bit_cast<const Shared*>(payload_); }
  const Shared* shared([[maybe_unused]] Type expected) const {
    SHEAF_ASSERT(type() == expected);
    SHEAF_ASSERT(shared()->references.load(std::memory_order_relaxed) > 0);  // a borrowed value has outlived its owner
    return shared();
  }

  uint64_t head_ = 0;
  uint64_t payload_ = 0;
};

static_assert(sizeof(Value) == 16);

// The bytes of a text follow this header. A text keeps the first SPLIT made of it, so that a vector stored as
// delimited text is parsed once however often it is read.
class Text : public Shared {
 public:
  std::string_view view() const { return {reinterpret_cast<const char*>(this + 1), size_}; }
  // If so, a position in the text is a count of bytes.
  bool is_ascii() const { return is_ascii_; }
  bool is_sparkline() const { return is_sparkline_; }

  // `variant` stands for all that the pieces depend on besides the delimiter: the flags and the locale.
  const Value* find_split(std::string_view delimiter, uint64_t variant) const;
  // `pieces` must not hold this very text, or neither would ever be freed.
  void keep_split(std::string_view delimiter, uint64_t variant, const Value& pieces) const;

 private:
  friend class Value;
  friend struct TextStorage;
  struct Split {
    std::string delimiter;
    uint64_t variant;
    Value pieces;
  };
  // Stands for the pieces of a text that has been split once. Most are never split again, and theirs are not kept.
  static Split* split_once() { return reinterpret_cast<Split*>(alignof(Split)); }
  constexpr Text(uint32_t size, bool is_ascii) : size_(size), is_ascii_(is_ascii) {}

  uint32_t size_ : 30;
  bool is_ascii_ : 1;
  bool is_sparkline_ : 1 = false;
  mutable std::atomic<Split*> split_{nullptr};
};

inline const Value* Text::find_split(std::string_view delimiter, uint64_t variant) const {
  const Split* split = split_.load(std::memory_order_acquire);
  return split && split != split_once() && split->variant == variant && delimiter == split->delimiter ? &split->pieces
                                                                                                      : nullptr;
}

inline const Text& Value::shared_text() const { return *static_cast<const Text*>(shared(Type::text)); }
inline std::string_view Value::text() const { return shared_text().view(); }

static_assert(sizeof(Text) == 16);

// The same type and the same bits: numbers with their formats, errors by kind, arrays element by element.
bool identical(const Value& a, const Value& b);

// "number", "text" and so on, for messages.
std::string_view type_name(Type type);

}  // namespace sheaf
