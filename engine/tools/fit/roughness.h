// Finds out whether an objective has steps or kinks, as ROUND, ABS, MAX, IF and lookups give it. It goes by trials
// alone, so it knows no function by name, and is not misled by one that the varied cells do not reach.
#pragma once

#include "engine/tools/fit/search.h"

namespace sheaf {

// These look along each variable from the best point, and do not change it. The first looks within a hundredth of each
// variable's size, and the second up to some hundred times that size, and between its bounds.
bool is_rough_here(Search& search);
bool is_rough_anywhere(Search& search);

// Whether the cost falls without end at the point, as 1 / x does beside 0.
bool is_at_pole(Search& search, const Trial& at);

}  // namespace sheaf
