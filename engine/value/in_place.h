// The one change that an array may undergo: its only owner may replace its errors, where no other array shows them.
// That keeps IFNA(VSTACK(so_far, row)) in a REDUCE from copying all the rows in each step.
#pragma once

#include "engine/value/error.h"

namespace sheaf {

// Replaces those of one kind, or else all, with a single value. False, with nothing done, if it may not.
bool replace_errors_in_place(const Value& array, std::optional<ErrorKind> kind, const Value& replacement);

}  // namespace sheaf
