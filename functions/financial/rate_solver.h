// Finds the rate of interest at which a balance is 0, for RATE, IRR, XIRR and YIELD.
#pragma once

#include <functional>

#include "engine/builtin/context.h"

namespace sheaf {

// A root above -1, or #NUM!. Among several, it is the one that Newton's method reaches from `guess`; where that
// method fails, the nearest to `guess`.
Value solve_for_rate(const Context& context, const std::function<double(double rate)>& balance, double guess,
                     Format format = kAutomatic);

}  // namespace sheaf
