// The nodes of the language's plain constructs. emit.cpp is their one user.
#pragma once

#include "engine/builtin/operators.h"
#include "engine/run/call.h"
#include "engine/run/evaluator.h"
#include "engine/run/operations.h"
#include "engine/run/typed/driver.h"
#include "engine/value/coerce.h"
#include "engine/value/decimal.h"

namespace sheaf {

using Nodes = std::vector<const Node*>;

// Runs work() in array mode.
template <class Work>
auto in_array_mode(Evaluator& evaluator, Work&& work) {
  const bool before = evaluator.set_array_mode(true);
  auto result = work();
  evaluator.set_array_mode(before);
  return result;
}

struct ConstantNode final : Node {
  explicit ConstantNode(Value value) : value(std::move(value)) {}
  Value eval(Frame& /*frame*/) const override { return value.borrow(); }
  Value value;
};

struct SlotNode final : Node {
  explicit SlotNode(int index) : index(index) {}
  Value eval(Frame& frame) const override { return frame.slots[index].borrow(); }
  int index;
};

struct CaptureNode final : Node {
  explicit CaptureNode(int index) : index(index) {}
  Value eval(Frame& frame) const override { return frame.closure->captures[index].borrow(); }
  int index;
};

struct UnknownFunctionNode final : Node {
  UnknownFunctionNode(Value error, Nodes arguments) : error(std::move(error)), arguments(std::move(arguments)) {}
  Value eval(Frame& frame) const override {
    frame.evaluator.note_offline();  // it may be a script's function
    // A stored result holds only while the arguments do, so the cell must find out what they read.
    for (const Node* argument : arguments) argument->eval(frame);
    return error.borrow();
  }
  Value error;
  Nodes arguments;
};

// Tells the memos around a call that its result is volatile, or else belongs to its own cell.
struct EffectNode final : Node {
  EffectNode(const Node* inner, const Builtin& builtin) : inner(inner), builtin(builtin) {}
  Value eval(Frame& frame) const override {
    Evaluator& evaluator = frame.evaluator;
    const bool is_volatile = builtin.has(Trait::volatile_result);
    // Unlike the random stream, a host's function cannot be set back.
    if (is_volatile && builtin.state && evaluator.speculations > 0) throw CannotRepeat{};
    is_volatile ? evaluator.note_volatile_call() : evaluator.note_use_of_own_cell();
    return inner->eval(frame);
  }
  const Node* inner;
  const Builtin& builtin;
};

// A node, or the slot or constant that it would read, which then needs no virtual call.
class Operand {
 public:
  explicit Operand(const Node* node) : node_(node) {
    if (const auto* slot = dynamic_cast<const SlotNode*>(node)) slot_ = slot->index;
    if (const auto* constant = dynamic_cast<const ConstantNode*>(node)) constant_ = &constant->value;
  }
  [[gnu::always_inline]] Value eval(Frame& frame) const {
    if (slot_ >= 0) return frame.slots[slot_].borrow();
    if (constant_) return constant_->borrow();
    return node_->eval(frame);
  }

 private:
  const Node* node_;
  const Value* constant_ = nullptr;
  int slot_ = -1;
};

template <Operator kOp>
struct NumericOperatorNode final : Node {
  static constexpr bool kIsUnary = kOp > Operator::span;

  explicit NumericOperatorNode(const Nodes& operands) : left(operands.front()), right(operands.back()) {}

  Value eval(Frame& frame) const override {
    Value a = left.eval(frame);
    Value b = kIsUnary ? Value(0.0) : right.eval(frame);
    if (a.is_plain_number() && b.is_plain_number()) [[likely]] {
      if constexpr (is_comparison(kOp)) {
        return holds<kOp>(compare_numbers(a.number(), b.number()), 0);
      } else if (const double result = arithmetic<kOp>(a.number(), b.number()); std::isfinite(result)) {
        return result;
      }
    }
    return operate(kOp, a, b, frame);
  }

  Operand left;
  Operand right;
};

struct BuiltinNode : Node {
  struct Argument {
    [[gnu::always_inline]] Value eval(Frame& frame, unsigned& all_ready) const {
      Value value = operand.eval(frame);
      if (value.is_range() && reads_cell && value.range().is_cell()) {
        new (&value) Value(frame.evaluator.cells().read(value.range().corner(), frame.evaluator));
      }
      all_ready &= unsigned(ready_types) >> int(value.type());
      return value;
    }

    Operand operand;
    uint8_t ready_types;
    bool reads_cell;  // a one-cell range stands for its value
  };

  BuiltinNode(const Builtin& builtin, Nodes nodes) : builtin(builtin), nodes(std::move(nodes)) {
    static const ConstantNode lazy(unevaluated());
    for (const Node* node : this->nodes) {
      const Parameter& parameter = builtin.parameters[builtin.parameter_index(arguments.size())];
      arguments.push_back({Operand(parameter.passing == Passing::lazy ? &lazy : node), ready_types(parameter),
                           parameter.passing == Passing::scalar});
    }
  }

  Value eval(Frame& frame) const override {
    if (builtin.has(Trait::needs_network)) frame.evaluator.note_offline();
    const Slots values(nodes.size());
    unsigned all_ready = 1;
    for (size_t i = 0; i < values.size(); ++i) new (&values[i]) Value(arguments[i].eval(frame, all_ready));
    return call(values.all(), all_ready, frame);
  }

  Value call(std::span<Value> values, unsigned all_ready, Frame& frame) const {
    return all_ready ? call_ready(builtin, values, frame) : call_builtin(builtin, values, frame, nodes.data());
  }

  const Builtin& builtin;
  Nodes nodes;
  std::vector<Argument> arguments;
};

// The same without a loop, for the usual numbers of arguments.
template <size_t... kIndex>
struct ShortBuiltinNode final : BuiltinNode {
  using BuiltinNode::BuiltinNode;

  Value eval(Frame& frame) const override {
    unsigned all_ready = 1;
    Value values[] = {arguments[kIndex].eval(frame, all_ready)...};
    return call(values, all_ready, frame);
  }
};

// IF with a plain condition needs no call.
struct BranchNode final : BuiltinNode {
  using BuiltinNode::BuiltinNode;

  Value eval(Frame& frame) const override {
    Value condition = nodes[0]->eval(frame);
    if (!condition.is_boolean() && !condition.is_number()) return call_with(std::move(condition), frame);
    if (condition.boolean()) return nodes[1]->eval(frame);
    return nodes.size() > 2 ? nodes[2]->eval(frame) : Value(false);
  }

  [[gnu::noinline]] Value call_with(Value condition, Frame& frame) const {
    Value values[] = {std::move(condition), unevaluated(), unevaluated()};
    return call_builtin(builtin, {values, nodes.size()}, frame, nodes.data());
  }
};

struct ArrayModeNode final : Node {
  explicit ArrayModeNode(const Node* inner) : inner(inner) {}
  Value eval(Frame& frame) const override {
    return in_array_mode(frame.evaluator, [&] { return inner->eval(frame); });
  }
  const Node* inner;
};

struct ScalarNode final : Node {
  explicit ScalarNode(const Node* inner) : inner(inner) {}
  Value eval(Frame& frame) const override { return frame.evaluator.to_scalar(inner->eval(frame)); }
  const Node* inner;
};

struct ArrayLiteralNode final : Node {
  explicit ArrayLiteralNode(std::vector<Nodes> rows) : rows(std::move(rows)) {}

  Value eval(Frame& frame) const override {
    const Slots blocks(rows.size());
    for (size_t row = 0; row < rows.size(); ++row) {
      const Slots elements(rows[row].size());
      for (size_t i = 0; i < elements.size(); ++i) eval_into(elements[i], *rows[row][i], frame);
      if (elements.size() == 1) {
        blocks[row] = std::move(elements[0]);
      } else if (blocks[row] = join_literal(elements.all(), true, frame.evaluator);
                 blocks[row].is_error() || rows.size() == 1) {
        return std::move(blocks[row]);
      }
    }
    return join_literal(blocks.all(), false, frame.evaluator);
  }

  std::vector<Nodes> rows;
};

struct LetNode final : Node {
  LetNode(int first_slot, const Nodes& parts) : first_slot(first_slot), parts(parts.begin(), parts.end()) {}
  Value eval(Frame& frame) const override {
    Value* slot = frame.slots + first_slot;
    const Operand* body = &parts.back();
    for (const Operand* part = parts.data(); part != body; ++part, ++slot) {
      slot->~Value();  // what the last call in this frame left
      eval_into(*new (slot) Value(), *part, frame);
    }
    return body->eval(frame);
  }
  int first_slot;
  std::vector<Operand> parts;
};

struct LambdaNode final : Node {
  LambdaNode(const Code& code, std::vector<Variable> captures) : code(code), captures(std::move(captures)) {}
  Value eval(Frame& frame) const override {
    auto* closure = new Closure(code);
    for (size_t i = 0; i < captures.size(); ++i) {
      const Variable from = captures[i];
      closure->captures[i] = from.is_capture ? frame.closure->captures[from.index] : frame.slots[from.index];
    }
    return Value::adopt(Type::lambda, closure);
  }
  const Code& code;
  std::vector<Variable> captures;
};

inline Value call_code(const Code& code, const std::vector<Operand>& arguments, const Closure* closure, Frame& frame) {
  const Slots slots(code.slot_count);
  Value* slot = slots.data();
  for (const Operand& argument : arguments) eval_into(*slot++, argument, frame);
  if (code.may_recurse.load(std::memory_order_relaxed) && frame.evaluator.depth() > 1) {
    return typed::call_recursive(frame.evaluator, code, slots.data(), closure);
  }
  return frame.evaluator.call(code, slots.data(), closure);
}

struct CallNode final : Node {
  CallNode(const Code& code, const Nodes& arguments) : code(code), arguments(arguments.begin(), arguments.end()) {}
  Value eval(Frame& frame) const override { return call_code(code, arguments, nullptr, frame); }
  const Code& code;
  std::vector<Operand> arguments;
};

struct ApplyNode final : Node {
  ApplyNode(const Nodes& parts, std::string_view variable)
      : callee(parts[0]), arguments(parts.begin() + 1, parts.end()), variable(variable) {}

  Value eval(Frame& frame) const override {
    const Value lambda = callee.eval(frame);
    if (!lambda.is_lambda() || Closure::of(lambda).code.parameters.size() != arguments.size()) {
      return refusal_to_apply(lambda, arguments.size(), variable);
    }
    return call_code(Closure::of(lambda).code, arguments, &Closure::of(lambda), frame);
  }

  Operand callee;
  std::vector<Operand> arguments;
  std::string_view variable;  // the callee's name, if it is one
};

}  // namespace sheaf
