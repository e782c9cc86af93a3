// The nodes that count steps and call the observer. They are wrapped in only on request.
#pragma once

#include "engine/run/evaluator.h"

namespace sheaf {

struct WatchedNode final : Node {
  WatchedNode(const Node* inner, const Formula& formula, const SyntaxNode& syntax, int steps)
      : inner(inner), formula(formula), syntax(syntax), steps(steps) {}

  Value eval(Frame& frame) const override {
    if (!frame.evaluator.take_steps(steps)) return failure(ErrorKind::error, "the formula has passed a limit");
    Observer* observer = frame.evaluator.settings().observer;
    if (!observer) return inner->eval(frame);
    observer->enter(formula, syntax);
    Value result = inner->eval(frame);
    observer->leave(formula, syntax, result);
    return result;
  }

  const Node* inner;
  const Formula& formula;
  const SyntaxNode& syntax;
  int steps;
};

struct WatchedBodyNode final : Node {
  WatchedBodyNode(const Node* inner, const Code& code, const NamedFunction* function)
      : inner(inner), code(code), function(function) {}

  Value eval(Frame& frame) const override {
    Observer* observer = frame.evaluator.settings().observer;
    if (!observer) return inner->eval(frame);
    observer->enter_call(function, code.parameters, {frame.slots, code.parameters.size()});
    Value result = inner->eval(frame);
    observer->leave_call(function, result);
    return result;
  }

  const Node* inner;
  const Code& code;
  const NamedFunction* function;
};

struct WatchedBindingNode final : Node {
  WatchedBindingNode(const Node* inner, std::string_view name) : inner(inner), name(name) {}

  Value eval(Frame& frame) const override {
    Value value = inner->eval(frame);
    if (Observer* observer = frame.evaluator.settings().observer) observer->bind(name, value);
    return value;
  }

  const Node* inner;
  std::string_view name;
};

}  // namespace sheaf
