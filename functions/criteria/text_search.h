// Finds the cells that match a wildcard pattern, in a table that is searched again and again. It keeps the table's
// distinct texts in one buffer with their case folded, and looks through that for the pattern's longest literal. For
// patterns such as "abc*" it also keeps them sorted.
#pragma once

#include <optional>
#include <vector>

#include "engine/builtin/context.h"
#include "functions/text/wildcard.h"

namespace sheaf {

// The positions of the first `most`, in order. Nothing while a scan is the cheaper way.
std::optional<std::vector<int>> cells_matching(Context& context, const Table& table, const Wildcard& pattern,
                                               size_t most = SIZE_MAX);

}  // namespace sheaf
