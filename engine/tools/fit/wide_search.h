// The search for an objective with steps or kinks. No test at one point can show that such an objective is least there,
// so this searches again and again, at many scales, and reports whether the searches agree.
#pragma once

#include <functional>

#include "engine/tools/fit/search.h"

namespace sheaf {

inline constexpr size_t kMostToSearchWidely = 50;  // variables

struct WideResult {
  bool is_confirmed = false;  // whether the last round gained nothing, and searches came to the best cost by themselves
  bool has_runaways = false;  // whether some search fell without end, at a pole or far away; its point is not kept
  double tolerance = 0;       // by how much two costs may differ and count as the same
};

// Starts from the best point. Returns early once `is_exact` says that the best point cannot be bettered.
WideResult search_widely(Search& search, bool has_residuals, const std::function<bool()>& is_exact);

// Moves each variable back to its start, or else to a number with fewer digits, where that costs nothing.
void simplify_best(Search& search);

}  // namespace sheaf
