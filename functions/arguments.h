// Ways of taking an argument that several families share.
#pragma once

#include "engine/builtin/parameters.h"

namespace sheaf {

// Whole numbers from 1. Sheets refuses a smaller one with #NUM! in some functions, and with #VALUE! in others.
inline constexpr NumberRule kAtLeastOne{.low = 1};
inline constexpr NumberRule kOrdinal{.low = 1, .error = ErrorKind::value};
using Natural = Checked<int64_t, kAtLeastOne>;
using Ordinal = Checked<int64_t, kOrdinal>;

inline bool is_empty_text(const Value& value) { return value.is_text() && value.text().empty(); }
inline bool is_empty(const Value& value) { return value.is_blank() || is_empty_text(value); }

// For the functions that, unlike arithmetic, do not take empty text for 0.
inline Value coerce_to_spelt_number(const Value& argument, Context& context) {
  return is_empty_text(argument) ? value_error("empty text is not a number") : coerce_to_number(argument, context);
}

// Sheets refuses `{}` where it needs elements. A list that has been emptied still has its one row or column.
inline bool is_empty_literal(const Table& table) { return table.size() == Size{}; }
inline Value no_elements() { return ref_error("the array is empty"); }

inline Value not_a_reference(const Value& argument) {
  return argument.is_error() ? argument : na_error("the argument must be a cell or a range");
}

}  // namespace sheaf
