// The loops behind MAP, BYROW, BYCOL, MAKEARRAY, REDUCE and SCAN.
#pragma once

#include <span>

#include "engine/builtin/context.h"
#include "engine/run/loop.h"

namespace sheaf {

// Blank if the value is a lambda with that many parameters, and otherwise the error to give.
Value check_lambda(const Value& lambda, size_t parameter_count);

// One call for each place of `size`. In a single column each call may give a row, and in a single row a column.
Value tabulate(Context& context, const Value& lambda, Size size, std::span<const Input> inputs);

Value reduce_elements(Context& context, const Value& lambda, const Value& initial, const Table& table);
Value scan_elements(Context& context, const Value& lambda, const Value& initial, const Table& table);

}  // namespace sheaf
