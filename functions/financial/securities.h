// What the functions of securities share.
#pragma once

#include "engine/builtin/parameters.h"
#include "functions/date/day_count.h"

namespace sheaf {

inline constexpr NumberRule kDayInCalendar{.low = 0, .high = 2'958'465};  // up to 9999-12-31

using Date = Checked<int64_t, kDayInCalendar>;

inline Value settled_too_late() { return num_error("the settlement must be before the maturity"); }

}  // namespace sheaf
