// The layout that `sheaf fmt` and the .sheet writer share, so that the one leaves alone what the other wrote.
#pragma once

#include <string>
#include <string_view>

#include "engine/syntax/formula.h"

namespace sheaf {

class BuiltinRegistry;

inline constexpr size_t kWidestPadding = 60;  // of a table's column: one long field does not widen every row

// Starts a line for the word if the last one is a comment, or if only so do the `following` columns fit.
void add_keyword(std::string& text, std::string_view word, size_t following, size_t width);

// Without a line end. `expected` may be null, and `tolerance` empty.
std::string lay_out_expectation(const Formula& actual, const Formula* expected, std::string_view tolerance,
                                const BuiltinRegistry& builtins, size_t width);

}  // namespace sheaf
