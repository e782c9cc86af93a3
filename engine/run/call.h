// Calls a built-in: the one routine that intersects, coerces, passes errors on and broadcasts.
#pragma once

#include "engine/builtin/builtin.h"
#include "engine/run/code.h"

namespace sheaf {

// Whether array mode broadcasts over it.
inline bool has_many(const Value& value) {
  return value.is_array() ? value.array().count() > 1 : value.is_range() && !value.range().is_cell();
}

// The element of an operand for one place of a broadcast result: an axis of length 1 stretches. Borrowed.
inline Value stretched(const Table& operand, int row, int column, const Value& missing) {
  if (operand.rows() == 1) row = 0;
  if (operand.columns() == 1) column = 0;
  return row < operand.rows() && column < operand.columns() ? operand.borrow(row, column) : missing.borrow();
}

// The types, as bits, that an argument may have and need nothing done to it.
uint8_t ready_types(const Parameter& parameter);

// Where all arguments are ready. A lazy one never is.
Value call_ready(const Builtin& builtin, std::span<Value> arguments, Frame& frame);

// Changes the arguments in place. The count must be one that the built-in accepts. `nodes` are the arguments'
// expressions, needed only where one is unevaluated.
Value call_builtin(const Builtin& builtin, std::span<Value> arguments, Frame& frame,
                   const Node* const* nodes = nullptr);
// The same, but the call is neither deferred nor remembered.
Value call_now(const Builtin& builtin, std::span<Value> arguments, Frame& frame, const Node* const* nodes = nullptr);

}  // namespace sheaf
