// The distributions that both the distribution functions and the tests use, and the types of their parameters.
//
// As in Sheets, a right tail is 1 minus the left one, so it is accurate to about 1e-16 and no further.
#pragma once

#include "engine/builtin/parameters.h"
#include "functions/arguments.h"

namespace sheaf {

inline constexpr NumberRule kZeroToOne{.low = 0, .high = 1};
inline constexpr NumberRule kZeroToBelowOne{.low = 0, .high = 1, .excludes_high = true};
inline constexpr NumberRule kInsideZeroToOne{.low = 0, .high = 1, .excludes_low = true, .excludes_high = true};
inline constexpr NumberRule kOneOrTwo{.low = 1, .high = 2};

using Probability = Checked<double, kZeroToOne>;
using ProbabilityBelowOne = Checked<double, kZeroToBelowOne>;
using OpenProbability = Checked<double, kInsideZeroToOne>;
using Tails = Checked<int64_t, kOneOrTwo>;

double standard_normal_cdf(double z);
double standard_normal_quantile(double probability);
double student_right_tail(double x, double degrees);
double student_quantile(double probability, double degrees);
double chi_squared_cdf(double x, double degrees);
double f_cdf(double x, double numerator_degrees, double denominator_degrees);

}  // namespace sheaf
