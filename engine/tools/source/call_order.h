// The order in which to enter named functions in Sheets, which wants each function defined before one that calls it.
#pragma once

#include <span>
#include <vector>

#include "engine/grid/workbook.h"

namespace sheaf {

// The functions and all that they call or pass on, each once, and after its own callees unless they recur.
std::vector<const NamedFunction*> with_callees_first(const Workbook& workbook,
                                                     std::span<const NamedFunction* const> functions);

}  // namespace sheaf
