// What the language's own constructs do with values in hand. The tree's nodes and typed programs both call these.
#pragma once

#include "engine/builtin/operators.h"
#include "engine/run/code.h"

namespace sheaf {

// Any operator but `:`. A unary one ignores `b`. It may move from the operands.
Value operate(Operator op, Value& a, Value& b, Frame& frame);

// The parts of an array literal's row side by side, or else its rows stacked.
Value join_literal(std::span<const Value> parts, bool side_by_side, Evaluator& evaluator);

// The error of calling what is no lambda, or one with another number of parameters.
[[gnu::cold]] Value refusal_to_apply(const Value& callee, size_t argument_count, std::string_view variable);

}  // namespace sheaf
