// Continuous distributions, their inverses, and the gamma function.
#include <fmt/format.h>

#include <numbers>

#include "engine/builtin/builtin.h"
#include "engine/value/locale/number_text.h"
#include "functions/statistics/distributions.h"
#include "functions/statistics/special.h"

namespace sheaf {
namespace {

constexpr NumberRule kAboveZeroToOne{.low = 0, .high = 1, .excludes_low = true};
constexpr NumberRule kDegrees{.low = 1, .high = 1e10};

using PositiveProbability = Checked<double, kAboveZeroToOne>;
using Degrees = Checked<int64_t, kDegrees>;

// Coefficients from the highest power down.
template <size_t kCount>
double polynomial(const double (&coefficients)[kCount], double x) {
  double sum = 0;
  for (const double coefficient : coefficients) sum = sum * x + coefficient;
  return sum;
}

// a / (a + b) and b / (a + b). `a` may be infinite.
Share share_of(double a, double b) { return {std::isinf(a) ? 1 : a / (a + b), b / (a + b)}; }

double standard_normal_density(double z) { return std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi); }

double normal(double x, double mean, double deviation, bool cumulative) {
  const double z = (x - mean) / deviation;
  return cumulative ? standard_normal_cdf(z) : standard_normal_density(z) / deviation;
}

double lognormal(double x, double mean, double deviation, bool cumulative) {
  return normal(std::log(x), mean, deviation, cumulative) / (cumulative ? 1 : x);
}

double student(double x, double degrees, bool cumulative) {
  if (cumulative) return x < 0 ? student_right_tail(-x, degrees) : 1 - student_right_tail(x, degrees);
  return std::exp(-(degrees + 1) / 2 * std::log1p(x * x / degrees)) /
         (std::sqrt(degrees) * beta_function(degrees / 2, 0.5));
}

double gamma_distribution(double x, double shape, double scale, bool cumulative) {
  if (!cumulative && x == 0 && shape <= 1) return NAN;  // Sheets has no density there, even where it has a limit
  return cumulative ? incomplete_gamma(shape, x / scale) : incomplete_gamma_density(shape, x / scale) / scale;
}

double chi_squared_quantile(double probability, double degrees) {
  return 2 * inverse_incomplete_gamma(degrees / 2, probability);
}

double f_density(double x, double numerator, double denominator) {
  const Share share = share_of(numerator * x, denominator);
  if (share.rest == 0) return 0;
  return incomplete_beta_density(numerator / 2, denominator / 2, share) * share.rest * share.rest * numerator /
         denominator;
}

double f_quantile(double probability, double numerator, double denominator) {
  const Share share = inverse_incomplete_beta(numerator / 2, denominator / 2, probability);
  return denominator * share.part / (numerator * share.rest);
}

Value bounds_error() { return num_error("the lower bound must be below the upper bound"); }

Value beta_distribution(double x, double alpha, double beta, bool cumulative, double lower, double upper) {
  if (lower >= upper) return bounds_error();
  if (x < lower || x > upper) {
    return num_error(fmt::format("x must be from {} to {}", plain_number(lower), plain_number(upper)));
  }
  const double width = upper - lower;
  const Share share{(x - lower) / width, (upper - x) / width};
  return cumulative ? incomplete_beta(alpha, beta, share) : incomplete_beta_density(alpha, beta, share) / width;
}

double weibull(double x, double shape, double scale, bool cumulative) {
  const double power = std::pow(x / scale, shape);
  if (cumulative) return -std::expm1(-power);
  return std::isinf(power) ? 0 : shape / scale * std::pow(x / scale, shape - 1) * std::exp(-power);
}

constexpr Builtin kFunctions[] = {
    {"NORM.DIST(x, mean, standard_deviation, cumulative)",
     "The normal distribution, or its density.",
     {"NORM.DIST(12, 10, 2, TRUE)", "0.8413447461"},
     [](double x, double mean, Positive deviation, bool cumulative) { return normal(x, mean, deviation, cumulative); },
     {.aliases = "NORMDIST"}},
    {"NORM.INV(probability, mean, standard_deviation)",
     "The inverse of the normal distribution.",
     {"NORM.INV(0.5, 10, 2)", "10"},
     [](OpenProbability p, double mean, Positive deviation) { return mean + deviation * standard_normal_quantile(p); },
     {.aliases = "NORMINV"}},
    {"NORM.S.DIST(x, [cumulative])",
     "The standard normal distribution, or its density.",
     {"NORM.S.DIST(0.5)", "0.6914624613"},
     [](double x, Opt<bool> cumulative) { return normal(x, 0, 1, cumulative.value_or(true)); }},
    {"NORMSDIST(x)",
     "The cumulative standard normal distribution.",
     {"NORMSDIST(0.5)", "0.6914624613"},
     [](double x) { return standard_normal_cdf(x); }},
    {"NORM.S.INV(probability)",
     "The inverse of the standard normal distribution.",
     {"ROUND(NORM.S.INV(0.975), 2)", "1.96"},
     [](OpenProbability p) { return standard_normal_quantile(p); },
     {.aliases = "NORMSINV"}},
    {"GAUSS(z)",
     "The chance that a standard normal variable lies between 0 and z.",
     {"GAUSS(2)", "0.4772498681"},
     [](double z) { return standard_normal_cdf(z) - 0.5; },
     {Trait::xlsx_prefixed}},
    {"PHI(x)",
     "The density of the standard normal distribution.",
     {"PHI(0.25)", "0.3866681168"},
     [](double x) { return standard_normal_density(x); },
     {Trait::xlsx_prefixed}},
    {"STANDARDIZE(value, mean, standard_deviation)",
     "How many standard deviations a value lies above the mean.",
     {"STANDARDIZE(13, 10, 2)", "1.5"},
     [](double value, double mean, Positive deviation) { return (value - mean) / deviation; }},

    {"LOGNORM.DIST(x, mean, standard_deviation, [cumulative])",
     "The log-normal distribution, or its density.",
     {"LOGNORM.DIST(EXP(3), 3, 2, TRUE)", "0.5"},
     [](Positive x, double mean, Positive deviation, Opt<bool> cumulative) {
       return lognormal(x, mean, deviation, cumulative.value_or(true));
     }},
    {"LOGNORMDIST(x, mean, standard_deviation)",
     "The cumulative log-normal distribution.",
     {"LOGNORMDIST(EXP(3), 3, 2)", "0.5"},
     [](Positive x, double mean, Positive deviation) { return lognormal(x, mean, deviation, true); }},
    {"LOGNORM.INV(probability, mean, standard_deviation)",
     "The inverse of the log-normal distribution.",
     {"LOGNORM.INV(0.5, 1, 3)", "2.718281828"},
     [](OpenProbability p, double mean, Positive deviation) {
       return std::exp(mean + deviation * standard_normal_quantile(p));
     },
     {.aliases = "LOGINV"}},

    {"T.DIST(x, degrees_freedom, cumulative)",
     "The left tail of Student's t distribution, or its density.",
     {"T.DIST(-1, 1, TRUE)", "0.25"},
     [](double x, Degrees degrees, bool cumulative) { return student(x, degrees, cumulative); }},
    {"T.DIST.RT(x, degrees_freedom)",
     "The right tail of Student's t distribution.",
     {"T.DIST.RT(-1, 1)", "0.75"},
     [](double x, Degrees degrees) { return student_right_tail(x, degrees); }},
    {"T.DIST.2T(x, degrees_freedom)",
     "Both tails of Student's t distribution.",
     {"T.DIST.2T(2, 2)", "0.1835034191"},
     [](NonNegative x, Degrees degrees) { return 2 * student_right_tail(x, degrees); }},
    {"TDIST(x, degrees_freedom, tails)",
     "One or both tails of Student's t distribution.",
     {"TDIST(1, 1, 1)", "0.25"},
     [](NonNegative x, Degrees degrees, Tails tails) { return tails * student_right_tail(x, degrees); }},
    {"T.INV(probability, degrees_freedom)",
     "The inverse of the left tail of Student's t distribution.",
     {"T.INV(0.75, 1)", "1"},
     [](OpenProbability p, Degrees degrees) { return student_quantile(p, degrees); }},
    {"T.INV.2T(probability, degrees_freedom)",
     "The inverse of both tails of Student's t distribution.",
     {"T.INV.2T(0.5, 1)", "1"},
     [](PositiveProbability p, Degrees degrees) { return student_quantile(1 - p / 2, degrees); },
     {.aliases = "TINV"}},

    {"CHISQ.DIST(x, degrees_freedom, cumulative)",
     "The left tail of the chi-squared distribution, or its density.",
     {"CHISQ.DIST(2, 2, TRUE)", "0.6321205588"},
     [](NonNegative x, Degrees degrees, bool cumulative) {
       return x == 0 && degrees == 1 ? 0 : gamma_distribution(x, degrees / 2.0, 2, cumulative);
     }},
    {"CHISQ.DIST.RT(x, degrees_freedom)",
     "The right tail of the chi-squared distribution.",
     {"CHISQ.DIST.RT(4, 2)", "0.1353352832"},
     [](NonNegative x, Degrees degrees) { return 1 - chi_squared_cdf(x, degrees); },
     {.aliases = "CHIDIST"}},
    {"CHISQ.INV(probability, degrees_freedom)",
     "The inverse of the left tail of the chi-squared distribution.",
     {"CHISQ.INV(0.75, 2)", "2.772588722"},
     [](ProbabilityBelowOne p, Degrees degrees) { return chi_squared_quantile(p, degrees); }},
    {"CHISQ.INV.RT(probability, degrees_freedom)",
     "The inverse of the right tail of the chi-squared distribution.",
     {"CHISQ.INV.RT(0.25, 2)", "2.772588722"},
     [](PositiveProbability p, Degrees degrees) { return chi_squared_quantile(1 - p, degrees); },
     {.aliases = "CHIINV"}},

    {"F.DIST(x, degrees_freedom1, degrees_freedom2, cumulative)",
     "The left tail of the F distribution, or its density.",
     {"F.DIST(3, 2, 2, TRUE)", "0.75"},
     [](NonNegative x, Degrees numerator, Degrees denominator, bool cumulative) {
       return cumulative ? f_cdf(x, numerator, denominator) : f_density(x, numerator, denominator);
     }},
    {"F.DIST.RT(x, degrees_freedom1, degrees_freedom2)",
     "The right tail of the F distribution.",
     {"F.DIST.RT(3, 2, 2)", "0.25"},
     [](NonNegative x, Degrees numerator, Degrees denominator) { return 1 - f_cdf(x, numerator, denominator); },
     {.aliases = "FDIST"}},
    {"F.INV(probability, degrees_freedom1, degrees_freedom2)",
     "The inverse of the left tail of the F distribution.",
     {"F.INV(0.75, 2, 2)", "3"},
     [](ProbabilityBelowOne p, Degrees numerator, Degrees denominator) {
       return f_quantile(p, numerator, denominator);
     }},
    {"F.INV.RT(probability, degrees_freedom1, degrees_freedom2)",
     "The inverse of the right tail of the F distribution.",
     {"F.INV.RT(0.25, 2, 2)", "3"},
     [](PositiveProbability p, Degrees numerator, Degrees denominator) {
       return f_quantile(1 - p, numerator, denominator);
     },
     {.aliases = "FINV"}},

    {"BETA.DIST(x, alpha, beta, [cumulative], [lower_bound], [upper_bound])",
     "The beta distribution, or its density.",
     {"BETA.DIST(0.5, 2, 1, TRUE)", "0.25"},
     [](double x, Positive alpha, Positive beta, Opt<bool> cumulative, Opt<double> lower, Opt<double> upper) {
       return beta_distribution(x, alpha, beta, cumulative.value_or(true), lower.value_or(0), upper.value_or(1));
     }},
    {"BETADIST(x, alpha, beta, [lower_bound], [upper_bound])",
     "The cumulative beta distribution.",
     {"BETADIST(5, 2, 1, 0, 10)", "0.25"},
     [](double x, Positive alpha, Positive beta, Opt<double> lower, Opt<double> upper) {
       return beta_distribution(x, alpha, beta, true, lower.value_or(0), upper.value_or(1));
     }},
    {"BETA.INV(probability, alpha, beta, [lower_bound], [upper_bound])",
     "The inverse of the beta distribution.",
     {"BETA.INV(0.25, 2, 1, 0, 10)", "5"},
     [](PositiveProbability p, Positive alpha, Positive beta, Opt<double> lower, Opt<double> upper) -> Value {
       const double width = upper.value_or(1) - lower.value_or(0);
       if (width <= 0) return bounds_error();
       return lower.value_or(0) + width * inverse_incomplete_beta(alpha, beta, p).part;
     },
     {.aliases = "BETAINV"}},

    {"GAMMA.DIST(x, alpha, beta, cumulative)",
     "The gamma distribution of shape alpha and scale beta, or its density.",
     {"GAMMA.DIST(3, 1, 3, TRUE)", "0.6321205588"},
     [](NonNegative x, Positive shape, Positive scale, bool cumulative) {
       return gamma_distribution(x, shape, scale, cumulative);
     },
     {.aliases = "GAMMADIST"}},
    {"GAMMA.INV(probability, alpha, beta)",
     "The inverse of the gamma distribution.",
     {"GAMMA.INV(0.5, 1, 10)", "6.931471806"},
     [](ProbabilityBelowOne p, Positive shape, Positive scale) { return scale * inverse_incomplete_gamma(shape, p); },
     {.aliases = "GAMMAINV"}},
    {"GAMMA(number)",
     "The gamma function, of a number above 0.",
     {"GAMMA(6)", "120"},
     [](Positive x) { return gamma_function(x); },
     {Trait::xlsx_prefixed}},

    {"EXPON.DIST(x, lambda, cumulative)",
     "The exponential distribution, or its density.",
     {"EXPON.DIST(0, 3, FALSE)", "3"},
     [](NonNegative x, Positive rate, bool cumulative) {
       return cumulative ? -std::expm1(-rate * x) : rate * std::exp(-rate * x);
     },
     {.aliases = "EXPONDIST"}},
    {"WEIBULL(x, shape, scale, cumulative)",
     "The Weibull distribution, or its density.",
     {"WEIBULL(4, 3, 4, TRUE)", "0.6321205588"},
     [](NonNegative x, Positive shape, Positive scale, bool cumulative) {
       return weibull(x, shape, scale, cumulative);
     },
     {.aliases = "WEIBULL.DIST"}},

    {"FISHER(value)",
     "The Fisher transformation of a correlation.",
     {"FISHER(0.6)", "0.6931471806"},
     [](double value) -> Value {
       if (std::abs(value) >= 1) return num_error("the value must lie between -1 and 1");
       return std::atanh(value);
     }},
    {"FISHERINV(value)",
     "The inverse of the Fisher transformation.",
     {"FISHERINV(LN(2))", "0.6"},
     [](double value) { return std::tanh(value); }},
};

constexpr Builtin kMathFunctions[] = {
    {"GAMMALN(value)",
     "The natural logarithm of the gamma function.",
     {"EXP(GAMMALN(6))", "120"},
     [](Positive value) { return log_gamma(value); },
     {.aliases = "GAMMALN.PRECISE"}},
};

}  // namespace

double standard_normal_cdf(double z) { return (1 + std::erf(z / std::numbers::sqrt2)) / 2; }

// Peter Acklam's approximation, good to about 1e-9. Sheets' results are exactly its results, errors included.
double standard_normal_quantile(double probability) {
  static constexpr double kCentreAbove[] = {-3.969683028665376e+01, 2.209460984245205e+02,  -2.759285104469687e+02,
                                            1.383577518672690e+02,  -3.066479806614716e+01, 2.506628277459239e+00};
  static constexpr double kCentreBelow[] = {-5.447609879822406e+01, 1.615858368580409e+02,  -1.556989798598866e+02,
                                            6.680131188771972e+01,  -1.328068155288572e+01, 1};
  static constexpr double kTailAbove[] = {-7.784894002430293e-03, -3.223964580411365e-01, -2.400758277161838e+00,
                                          -2.549732539343734e+00, 4.374664141464968e+00,  2.938163982698783e+00};
  static constexpr double kTailBelow[] = {7.784695709041462e-03, 3.224671290700398e-01, 2.445134137142996e+00,
                                          3.754408661907416e+00, 1};
  constexpr double kTail = 0.02425;

  const double nearer_end = std::min(probability, 1 - probability);
  if (nearer_end < kTail) {
    const double q = std::sqrt(-2 * std::log(nearer_end));
    return std::copysign(polynomial(kTailAbove, q) / polynomial(kTailBelow, q), probability - 0.5);
  }
  const double q = probability - 0.5;
  return polynomial(kCentreAbove, q * q) * q / polynomial(kCentreBelow, q * q);
}

double student_right_tail(double x, double degrees) {
  const Share share = share_of(x * x, degrees);
  const double beyond = incomplete_beta(degrees / 2, 0.5, {share.rest, share.part}) / 2;
  const double left_tail = x < 0 ? beyond : 1 - beyond;
  return 1 - left_tail;
}

double student_quantile(double probability, double degrees) {
  if (probability == 0.5) return 0;
  const Share share = inverse_incomplete_beta(degrees / 2, 0.5, 2 * std::min(probability, 1 - probability));
  return std::copysign(std::sqrt(degrees * share.rest / share.part), probability - 0.5);
}

double chi_squared_cdf(double x, double degrees) { return incomplete_gamma(degrees / 2, x / 2); }

double f_cdf(double x, double numerator_degrees, double denominator_degrees) {
  return incomplete_beta(numerator_degrees / 2, denominator_degrees / 2,
                         share_of(numerator_degrees * x, denominator_degrees));
}

Family continuous_distribution_functions() { return {"statistical", kFunctions}; }
Family log_gamma_functions() { return {"math", kMathFunctions}; }

}  // namespace sheaf
