// The results that a worksheet holds for its formulas and their spills. All are kept to compare with, and those of
// formulas that cannot be calculated offline stand in for them too.
#pragma once

#include <vector>

#include "engine/formats/xlsx/book.h"
#include "engine/value/error.h"

namespace sheaf::xlsx {

// Whether the formula may call a function that needs the network, or one that nothing defines, such as a script's.
bool needs_network(Book& book, const Formula& formula, int sheet);

Value saved_error(ErrorKind kind);

// The result of each offline formula, which is an array if it spilled. The document's saved results must be in order.
// With `after_spilling`, the wrapped formulas that can be calculated are known to own just the cells of their spills.
std::vector<SavedResult> offline_results(Book& book, bool after_spilling);

}  // namespace sheaf::xlsx
