// The loops behind MAP, BYROW, BYCOL, MAKEARRAY, REDUCE and SCAN. A lambda of plain arithmetic runs as a register
// program, and a costly one whose calls are independent is shared among threads.
#pragma once

#include <functional>
#include <span>

#include "engine/builtin/context.h"

namespace sheaf {

// Blank if the value is a lambda with that many parameters, and otherwise the error to give.
Value check_lambda(const Value& lambda, size_t parameter_count);

// Puts the arguments for one row and column of the result in their slots. May be called from any thread.
using Binder = std::function<void(int row, int column, Value* arguments)>;

// One call for each place of `size`. In a single column each call may give a row, and in a single row a column.
Value tabulate(Context& context, const Value& lambda, Size size, const Binder& bind);

// The same over the elements of tables of one size. The lambda gets the cells of a range as references.
Value map_elements(Context& context, const Value& lambda, std::span<const Table> tables);

Value reduce_elements(Context& context, const Value& lambda, const Value& initial, const Table& table);
Value scan_elements(Context& context, const Value& lambda, const Value& initial, const Table& table);

}  // namespace sheaf
