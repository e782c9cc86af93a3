// What a formula compiles to: a tree of nodes that evaluate themselves in a frame of numbered slots.
#pragma once

#include <memory>
#include <new>
#include <span>
#include <string>
#include <vector>

#include "engine/syntax/address.h"
#include "engine/value/value.h"

// The fuzzer lowers this, so that its small formulas reach the compiler.
#ifndef SHEAF_STEPS_UNTIL_HOT
#define SHEAF_STEPS_UNTIL_HOT 200
#endif

namespace sheaf {

class Evaluator;
struct Closure;
struct Expression;

namespace typed {
struct Request;
struct TypedProgram;
class Versions;
}  // namespace typed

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

// Stands in the place of a lazy argument, or of a result, until it is evaluated.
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
  using Specializer = std::unique_ptr<typed::TypedProgram> (*)(const typed::Request& request);

  ~Code();

  // Counts steps or calls, and says whether there have been enough to repay a typed program.
  bool warm(int64_t steps) const {
    const int left = steps_until_hot.load(std::memory_order_relaxed);
    if (left > 0) steps_until_hot.store(int(std::max<int64_t>(0, left - steps)), std::memory_order_relaxed);
    return left <= steps;
  }

  const Node* body = nullptr;
  std::vector<std::string> parameters;
  int slot_count = 0;
  int capture_count = 0;
  uint64_t id = 0;  // never given twice in a workbook, unlike an address

  // Both are null for code that stays on the tree.
  const Expression* source = nullptr;
  Specializer specializer = nullptr;
  mutable std::atomic<int> steps_until_hot{SHEAF_STEPS_UNTIL_HOT};
  mutable std::atomic<bool> may_recurse{false};  // in a way that a typed program could serve
  mutable std::atomic<typed::Versions*> versions{nullptr};
  mutable std::atomic<float> nanoseconds{0};  // for run_job
};

struct Closure final : Lambda {
  explicit Closure(const Code& code) : code(code), captures(code.capture_count) {}
  static const Closure& of(const Value& lambda) { return static_cast<const Closure&>(lambda.lambda()); }

  const Code& code;
  Slots captures;
};

}  // namespace sheaf
