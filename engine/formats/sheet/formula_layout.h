// Lays a formula out over lines. What fits stays on one line; what does not has an argument, a LET binding, an array's
// row or an operand on each. The layout depends on the tree and its comments alone, so it is its own fixed point.
#pragma once

#include <string>

#include "engine/syntax/formula.h"

namespace sheaf {

class BuiltinRegistry;

inline constexpr size_t kDefaultWidth = 100;

// Appends the formula, with its comments, to a text whose last line it continues. All further lines are indented, but
// for closing brackets. `trailing` columns are left free after it.
void lay_out(const Formula& formula, const BuiltinRegistry& builtins, size_t width, std::string& text,
             size_t trailing = 0);

// The columns that the last line takes.
size_t last_line_width(std::string_view text);

}  // namespace sheaf
