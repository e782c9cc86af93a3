// Counting days, months and years, for the date functions and the financial ones.
#pragma once

#include "engine/builtin/parameters.h"
#include "engine/value/dates.h"

namespace sheaf {

inline constexpr NumberRule kDayCountConvention{.low = 0, .high = 4};
// 0, the default, is US 30/360, 1 actual/actual, 2 actual/360, 3 actual/365 and 4 European 30/360.
using Basis = Opt<Checked<int64_t, kDayCountConvention>>;

// Never negative.
double years_between(int64_t start, int64_t end, Basis basis);

// The same day of a later month, or that month's last day if it is too short.
int64_t add_months(CivilDate date, int64_t months);

// The days between two dates if every month had 30. Negative if the end is before the start.
int64_t days_360(int64_t start, int64_t end, bool european);

}  // namespace sheaf
