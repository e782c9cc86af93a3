// What a formula compiles to: a tree of nodes that evaluate themselves in a frame of numbered slots.
#pragma once

#include <memory>
#include <new>
#include <span>
#include <string>
#include <vector>

#include "engine/syntax/address.h"
#include "engine/value/value.h"

namespace sheaf {

class Evaluator;
struct Closure;
struct Kernel;

// A fixed number of Values, on the stack if they are few.
class Slots {
 public:
  explicit Slots(size_t count) : count_(count), values_(count <= kInline ? storage_.all : allocate(count)) {
    for (size_t i = 0; i < count; ++i) new (values_ + i) Value();
  }
  Slots(const Slots&) = delete;
  Slots& operator=(const Slots&) = delete;
  ~Slots() {
    std::destroy_n(values_, count_);
    if (count_ > kInline) ::operator delete(values_);
  }

  Value& operator[](size_t index) const { return values_[index]; }
  Value* data() const { return values_; }
  size_t size() const { return count_; }
  std::span<Value> all() const { return {values_, count_}; }

 private:
  static constexpr size_t kInline = 6;
  static Value* allocate(size_t count) { return static_cast<Value*>(::operator new(count * sizeof(Value))); }

  union Storage {
    Storage() {}
    ~Storage() {}
    Value all[kInline];
  } storage_;
  size_t count_;
  Value* values_;
};

// Stands in the place of a lazy argument or a memo until it is evaluated.
inline Value unevaluated() { return Range{}; }
inline bool is_unevaluated(const Value& value) { return value.is_range() && value.range().sheet == uint16_t(kNoSheet); }

struct Variable {
  bool is_capture = false;  // of the closure; otherwise a slot of the frame
  int index = 0;

  bool operator==(const Variable&) const = default;
};

struct Frame {
  Evaluator& evaluator;
  Value* slots;  // the parameters, then each LET name
  const Closure* closure;
};

class Node {
 public:
  virtual ~Node() = default;
  // The result may borrow from a constant, a cell, or the frame's slots and closure.
  virtual Value eval(Frame& frame) const = 0;
};

// Evaluates a node straight into a slot that owns nothing.
template <class Evaluable>
[[gnu::always_inline]] inline void eval_into(Value& slot, const Evaluable& node, Frame& frame) {
  new (&slot) Value(node.eval(frame));
}

struct SheetReference {
  int sheet = 0;
  Reference reference;

  bool operator==(const SheetReference&) const = default;
};

// The body of a formula, a named function or a lambda.
struct Code {
  const Node* body = nullptr;
  std::vector<std::string> parameters;
  int slot_count = 0;
  int memo_count = 0;
  std::shared_ptr<const Kernel> kernel;  // if the body is plain arithmetic
  // What a call took when a loop last timed it; negative if it must stay on one thread.
  mutable std::atomic<float> nanoseconds{0};
};

struct Closure final : Lambda {
  Closure(const Code& code, size_t capture_count) : code(code), values(code.memo_count + capture_count) {
    for (int i = 0; i < code.memo_count; ++i) memo(i) = unevaluated();
  }
  static const Closure& of(const Value& lambda) { return static_cast<const Closure&>(lambda.lambda()); }

  Value& memo(int index) const { return values[index]; }
  Value& capture(int index) const { return values[code.memo_count + index]; }
  bool has_memo(int index) const { return !is_unevaluated(memo(index)); }

  const Code& code;
  Slots values;  // only a lambda written directly in a loop's call has memos, and only that loop calls it
  mutable bool drew_random = false;
};

}  // namespace sheaf
