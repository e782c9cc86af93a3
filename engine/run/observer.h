// How tools watch an evaluation. The compiler wraps in the nodes that call an observer only when there is one, and
// then neither optimises nor uses threads.
#pragma once

#include <span>
#include <string>

#include "engine/run/definitions.h"

namespace sheaf {

// What Sheets limits for each formula.
struct Usage {
  static constexpr int64_t kSheetsSteps = 2'000'000;
  static constexpr int kSheetsDepth = 9'999;

  int64_t steps = 0;
  int depth = 0;  // of lambda and named-function calls
};

// Calls come in nested pairs. Values are good only during the call, so copy what you keep.
class Observer {
 public:
  virtual ~Observer() = default;

  // Around a cell's formula, and with no sheet around a formula outside a cell.
  virtual void enter_cell(Cell /*cell*/) {}
  virtual void leave_cell(Cell /*cell*/, const Value& /*result*/, Usage /*usage*/) {}

  // Around each expression that is evaluated, but for parentheses and the rows of an array literal.
  virtual void enter(const Formula& /*formula*/, const SyntaxNode& /*node*/) {}
  virtual void leave(const Formula& /*formula*/, const SyntaxNode& /*node*/, const Value& /*result*/) {}

  // Around the body of a named function, or of a lambda, for which `function` is null.
  virtual void enter_call(const NamedFunction* /*function*/, std::span<const std::string> /*parameters*/,
                          std::span<const Value> /*arguments*/) {}
  virtual void leave_call(const NamedFunction* /*function*/, const Value& /*result*/) {}

  // After LET has evaluated a name's value.
  virtual void bind(std::string_view /*name*/, const Value& /*value*/) {}
};

}  // namespace sheaf
