// Narrows `where` to the rows that an index leaves, for data that is queried again and again. The index ignores case
// and the 16th digit, so it leaves a few rows too many, and the condition is still evaluated on all that it leaves.
#pragma once

#include <optional>

#include "functions/query/evaluator.h"

namespace sheaf::query {

// In order. Nothing if every row must be tested.
std::optional<Rows> candidate_rows(const Query& query, int condition, const Source& source, Context& context);

}  // namespace sheaf::query
