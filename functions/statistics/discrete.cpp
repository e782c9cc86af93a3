// Discrete distributions and permutations.
#include <fmt/format.h>

#include "engine/builtin/builtin.h"
#include "engine/value/decimal.h"
#include "functions/statistics/distributions.h"
#include "functions/statistics/special.h"

namespace sheaf {
namespace {

constexpr NumberRule kEvents{.low = 0, .high = 1e10};
constexpr NumberRule kSuccesses{.low = 1, .high = 1e10};

using Events = Checked<int64_t, kEvents>;
using Quantity = Checked<double, kEvents>;  // keeps its fraction

double binomial_mass(double successes, double trials, double p) {
  if (p == 0 || p == 1) return successes == trials * p ? 1 : 0;
  if (successes == trials) return std::pow(p, trials);
  if (successes == 0) return std::exp(trials * std::log1p(-p));
  return incomplete_beta_density(successes + 1, trials - successes + 1, {p, 1 - p}) / (trials + 1);
}

double binomial_cdf(double successes, double trials, double p) {
  if (successes < 0) return 0;
  return successes >= trials ? 1 : incomplete_beta(trials - successes, successes + 1, {1 - p, p});
}

Value too_many_successes() { return num_error("there cannot be more successes than trials"); }

Value binomial_range(int64_t trials, double p, int64_t fewest, int64_t most) {
  if (most > trials) return too_many_successes();
  if (fewest > most) return num_error("the most successes must not be below the fewest");
  if (fewest == most) return binomial_mass(fewest, trials, p);
  // Counting failures above the mean subtracts two small tails, not two numbers near 1.
  if (fewest > trials * p) {
    return binomial_cdf(trials - fewest, trials, 1 - p) - binomial_cdf(trials - most - 1, trials, 1 - p);
  }
  return binomial_cdf(most, trials, p) - binomial_cdf(fewest - 1, trials, p);
}

int64_t binomial_quantile(int64_t trials, double p, double target) {
  // A target that the distribution meets exactly must not be missed by a rounding error.
  const double reached = target - 1e-14 * std::min(target, 1 - target);
  int64_t low = 0;
  int64_t high = trials;
  while (low < high) {
    const int64_t middle = low + (high - low) / 2;
    if (binomial_cdf(middle, trials, p) >= reached) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

double negative_binomial(double failures, double successes, double p, bool cumulative) {
  // Sheets adds the two before it cuts them to whole numbers.
  const double trials = std::trunc(failures + successes);
  const double wanted = std::trunc(successes);
  if (cumulative) return incomplete_beta(wanted, trials - wanted + 1, {p, 1 - p});
  return p * binomial_mass(wanted - 1, trials - 1, p);
}

// Drawing without replacement from a population in which some members count as successes.
struct Urn {
  double mass(double x) const {
    if (draws == 0) return 1;
    const double p = draws / (successes + failures);
    return binomial_mass(x, successes, p) * binomial_mass(draws - x, failures, p) /
           binomial_mass(draws, successes + failures, p);
  }

  // Sums the tail that leads away from the mean, until its terms no longer count.
  double cdf(double x) const {
    if (x >= std::min(draws, successes)) return 1;
    if (x > draws * successes / (successes + failures))
      return 1 - Urn{draws, failures, successes}.left_tail(draws - x - 1);
    return left_tail(x);
  }

  double left_tail(double x) const {
    double sum = 0;
    for (double term = mass(x); sum + term > sum; --x) {
      sum += term;
      term *= x * (failures - draws + x) / ((draws - x + 1) * (successes - x + 1));
    }
    return sum;
  }

  double draws;
  double successes;
  double failures;
};

Value whole_hypergeometric(int64_t x, int64_t draws, int64_t successes, int64_t population, bool cumulative) {
  if (draws > population || successes > population) {
    return num_error("neither the draws nor the successes can outnumber the population");
  }
  const int64_t fewest = std::max<int64_t>(0, draws - (population - successes));
  const int64_t most = std::min(draws, successes);
  if (x < fewest || x > most) return num_error(fmt::format("the successes drawn must be from {} to {}", fewest, most));
  const Urn urn{double(draws), double(successes), double(population - successes)};
  return cumulative ? urn.cdf(x) : urn.mass(x);
}

// Sheets takes the ways to draw the failures as COMBIN(population - successes, draws - x), and only then drops the
// fractions. So either count may be one less than it is for the whole numbers.
Value hypergeometric(double x, double draws, double successes, double population, bool cumulative) {
  Value whole = whole_hypergeometric(int64_t(x), int64_t(draws), int64_t(successes), int64_t(population), cumulative);
  if (cumulative || whole.is_error()) return whole;
  const double failures = std::trunc(population) - std::trunc(successes);
  double drawn = std::trunc(draws) - std::trunc(x);
  double mass = whole.number();
  if (std::trunc(to_15_digits(draws - x)) < drawn) {
    mass *= drawn / (failures - drawn + 1);
    --drawn;
  }
  if (std::trunc(to_15_digits(population - successes)) < failures) mass *= (failures - drawn) / failures;
  return mass;
}

Value permutations(int64_t count, int64_t chosen) {
  if (chosen > count) return num_error("cannot choose more than there are");
  double product = 1;
  for (int64_t i = 0; i < chosen && std::isfinite(product); ++i) product *= double(count - i);
  return product;
}

constexpr Builtin kFunctions[] = {
    {"BINOM.DIST(num_successes, num_trials, prob_success, cumulative)",
     "The chance of that many successes, or of at most that many, in independent trials.",
     {"BINOM.DIST(2, 4, 0.5, FALSE)", "0.375"},
     [](Events successes, Events trials, Probability p, bool cumulative) -> Value {
       if (successes > trials) return too_many_successes();
       return cumulative ? binomial_cdf(successes, trials, p) : binomial_mass(successes, trials, p);
     },
     {.aliases = "BINOMDIST"}},
    {"BINOM.DIST.RANGE(num_trials, prob_success, num_successes, [max_num_successes])",
     "The chance that the number of successes lies in a range.",
     {"BINOM.DIST.RANGE(4, 0.5, 1, 3)", "0.875"},
     [](Events trials, Probability p, Events fewest, Opt<Events> most) {
       return binomial_range(trials, p, fewest, most.value_or(fewest));
     }},
    {"BINOM.INV(num_trials, prob_success, target_prob)",
     "The fewest successes at which the cumulative binomial distribution reaches a target.",
     {"BINOM.INV(4, 0.5, 0.9)", "3"},
     [](Events trials, OpenProbability p, OpenProbability target) { return binomial_quantile(trials, p, target); },
     {.aliases = "CRITBINOM"}},

    {"NEGBINOM.DIST(num_failures, num_successes, prob_success, [cumulative])",
     "The chance of that many failures, or of at most that many, before a number of successes.",
     {"NEGBINOM.DIST(2, 1, 0.5, TRUE)", "0.875"},
     [](Quantity failures, Checked<double, kSuccesses> successes, Probability p, Opt<bool> cumulative) {
       return negative_binomial(failures, successes, p, cumulative.value_or(false));
     }},
    {"NEGBINOMDIST(num_failures, num_successes, prob_success)",
     "The chance of that many failures before a number of successes.",
     {"NEGBINOMDIST(2, 1, 0.5)", "0.125"},
     [](Quantity failures, Checked<double, kSuccesses> successes, Probability p) {
       return negative_binomial(failures, successes, p, false);
     }},

    {"HYPGEOM.DIST(num_successes, num_draws, successes_in_pop, pop_size, [cumulative])",
     "The chance of that many successes, or of at most that many, in draws without replacement.",
     {"HYPGEOM.DIST(1, 2, 2, 5, TRUE)", "0.9"},
     [](Quantity x, Quantity draws, Quantity successes, Quantity population, Opt<bool> cumulative) {
       return hypergeometric(x, draws, successes, population, cumulative.value_or(false));
     }},
    {"HYPGEOMDIST(num_successes, num_draws, successes_in_pop, pop_size)",
     "The chance of that many successes in draws without replacement.",
     {"HYPGEOMDIST(1, 2, 2, 5)", "0.6"},
     [](Quantity x, Quantity draws, Quantity successes, Quantity population) {
       return hypergeometric(x, draws, successes, population, false);
     }},

    {"POISSON.DIST(x, mean, cumulative)",
     "The chance of x events, or of at most x, by the Poisson distribution.",
     {"POISSON.DIST(1, 2, FALSE)", "0.2706705665"},
     [](Events x, NonNegative mean, bool cumulative) {
       return cumulative ? incomplete_gamma_complement(x + 1, mean) : incomplete_gamma_density(x + 1, mean);
     },
     {.aliases = "POISSON"}},

    {"PERMUT(n, k)",
     "The number of ways to choose k of n things in order.",
     {"PERMUT(6, 3)", "120"},
     [](Checked<int64_t, kNotNegative> count, Checked<int64_t, kNotNegative> chosen) {
       return permutations(count, chosen);
     }},
    {"PERMUTATIONA(number, number_chosen)",
     "The number of ways to choose in order, with repetition.",
     {"PERMUTATIONA(6, 3)", "216"},
     [](Natural count, Natural chosen) { return std::pow(double(count), double(chosen)); },
     {Trait::xlsx_prefixed}},
};

}  // namespace

Family discrete_distribution_functions() { return {"statistical", kFunctions}; }

}  // namespace sheaf
