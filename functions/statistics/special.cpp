#include "functions/statistics/special.h"

// Boost asserts on some first guesses that extreme arguments spoil, and recovers from them without the assertions.
#define BOOST_DISABLE_ASSERTS
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>

namespace sheaf {
namespace {

namespace math = boost::math;
namespace policies = math::policies;

constexpr policies::policy<policies::promote_double<false>, policies::overflow_error<policies::ignore_error>,
                           policies::max_root_iterations<400>>
    kPolicy;

bool is_shape(double a) { return a > 0 && a <= kLargestShape; }

template <class Compute>
double guarded(bool in_domain, Compute compute) {
  try {
    return in_domain ? compute() : NAN;
  } catch (const std::exception&) {
    return NAN;
  }
}

// Boost's series overflow on an infinite x, where the answer is the limit.
template <class Compute>
double guarded_gamma(double a, double x, double limit, Compute compute) {
  return guarded(is_shape(a) && x >= 0, [&] { return std::isinf(x) ? limit : compute(); });
}

}  // namespace

double gamma_function(double x) {
  return guarded(x > 0, [&] { return math::tgamma(x, kPolicy); });
}

double log_gamma(double x) {
  return guarded(x > 0, [&] { return math::lgamma(x, kPolicy); });
}

double beta_function(double a, double b) {
  return guarded(is_shape(a) && is_shape(b), [&] { return math::beta(a, b, kPolicy); });
}

double incomplete_gamma(double a, double x) {
  return guarded_gamma(a, x, 1, [&] { return math::gamma_p(a, x, kPolicy); });
}

double incomplete_gamma_complement(double a, double x) {
  return guarded_gamma(a, x, 0, [&] { return math::gamma_q(a, x, kPolicy); });
}

double incomplete_gamma_density(double a, double x) {
  return guarded_gamma(a, x, 0, [&] { return math::gamma_p_derivative(a, x, kPolicy); });
}

double inverse_incomplete_gamma(double a, double probability) {
  return guarded(is_shape(a) && probability >= 0, [&] { return math::gamma_p_inv(a, probability, kPolicy); });
}

double incomplete_beta(double a, double b, Share x) {
  return guarded(is_shape(a) && is_shape(b) && x.part >= 0 && x.rest >= 0, [&] {
    return x.part <= x.rest ? math::ibeta(a, b, x.part, kPolicy) : math::ibetac(b, a, x.rest, kPolicy);
  });
}

double incomplete_beta_density(double a, double b, Share x) {
  if (x.part > x.rest) return incomplete_beta_density(b, a, {x.rest, x.part});
  return guarded(is_shape(a) && is_shape(b) && x.part >= 0,
                 [&] { return math::ibeta_derivative(a, b, x.part, kPolicy); });
}

Share inverse_incomplete_beta(double a, double b, double probability) {
  double rest = NAN;
  const double part = guarded(is_shape(a) && is_shape(b) && probability >= 0,
                              [&] { return math::ibeta_inv(a, b, probability, &rest, kPolicy); });
  return {part, rest};
}

}  // namespace sheaf
