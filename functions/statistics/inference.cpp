// Hypothesis tests and confidence intervals.
#include "engine/builtin/builtin.h"
#include "functions/statistics/distributions.h"
#include "functions/statistics/samples.h"

namespace sheaf {
namespace {

constexpr NumberRule kTwoOrMore{.low = 2};
constexpr NumberRule kTestType{.low = 1, .high = 3};

enum class TestType { paired = 1, equal_variances, unequal_variances };

Value no_spread() { return div0_error("the numbers do not vary"); }

double student_margin(double alpha, double deviation, double count) {
  return student_quantile(1 - alpha / 2, count - 1) * deviation / std::sqrt(count);
}

// `variance` is that of the difference.
Value student_p_value(double difference, double variance, double degrees, int64_t tails) {
  if (variance == 0) return no_spread();
  if (!std::isfinite(variance)) return num_error("the numbers are too large");
  return double(tails) * student_right_tail(std::abs(difference) / std::sqrt(variance), degrees);
}

Value t_test(std::span<const double> first, std::span<const double> second, int64_t tails, TestType type) {
  if (type == TestType::paired && first.size() != second.size()) {
    return na_error("a paired test needs as many numbers in one range as in the other");
  }
  if (Value refusal = require_count(std::min(first.size(), second.size()), 2); refusal.is_error()) return refusal;
  if (type == TestType::paired) {
    std::vector<double> differences(first.size());
    for (size_t i = 0; i < first.size(); ++i) differences[i] = first[i] - second[i];
    const Spread spread(differences);
    return student_p_value(spread.mean, spread.sample_variance() / spread.count, spread.count - 1, tails);
  }
  const Spread a(first);
  const Spread b(second);
  if (type == TestType::equal_variances) {
    const double degrees = a.count + b.count - 2;
    const double pooled = (a.squares + b.squares) / degrees;
    return student_p_value(a.mean - b.mean, pooled * (1 / a.count + 1 / b.count), degrees, tails);
  }
  // Welch's test.
  const double variance = a.sample_variance() / a.count + b.sample_variance() / b.count;
  const double share = a.sample_variance() / a.count / variance;
  const double degrees = 1 / (share * share / (a.count - 1) + (1 - share) * (1 - share) / (b.count - 1));
  return student_p_value(a.mean - b.mean, variance, degrees, tails);
}

Value f_test(std::span<const double> first, std::span<const double> second) {
  if (Value refusal = require_count(std::min(first.size(), second.size()), 2); refusal.is_error()) return refusal;
  const Spread a(first);
  const Spread b(second);
  if (a.squares == 0 || b.squares == 0) return no_spread();
  const double left_tail = f_cdf(a.sample_variance() / b.sample_variance(), a.count - 1, b.count - 1);
  return 2 * std::min(left_tail, 1 - left_tail);
}

Value z_test(std::span<const double> data, double value, Opt<double> known_deviation) {
  if (Value refusal = require_count(data.size(), known_deviation ? 1 : 2); refusal.is_error()) return refusal;
  const Spread spread(data);
  const double deviation = known_deviation ? *known_deviation : std::sqrt(spread.sample_variance());
  if (deviation == 0 && spread.mean == value) return num_error("the mean equals the value, and has no deviation");
  return 1 - standard_normal_cdf((spread.mean - value) / (deviation / std::sqrt(spread.count)));
}

Value chi_squared_test(const Table& observed, const Table& expected) {
  const Pairs pairs(observed, expected);
  if (pairs.error.is_error()) return pairs.error;
  if (Value refusal = require_count(pairs.size(), 1); refusal.is_error()) return refusal;
  double statistic = 0;
  for (size_t i = 0; i < pairs.size(); ++i) {
    if (pairs.second[i] == 0) return div0_error("an expected count is 0");
    if (pairs.second[i] < 0) return num_error("an expected count is negative");
    const double difference = pairs.first[i] - pairs.second[i];
    statistic += difference * difference / pairs.second[i];
  }
  const double degrees = observed.is_vector() ? std::max(double(pairs.size()) - 1, 1.0)
                                              : (observed.rows() - 1.0) * (observed.columns() - 1.0);
  return 1 - chi_squared_cdf(statistic, degrees);
}

Value margin_of_error(std::span<const double> data, double confidence) {
  if (Value refusal = require_count(data.size(), 2); refusal.is_error()) return refusal;
  const Spread spread(data);
  if (spread.squares == 0) return num_error("the numbers do not vary");
  return student_margin(1 - confidence, std::sqrt(spread.sample_variance()), spread.count);
}

constexpr Builtin kFunctions[] = {
    {"T.TEST(range1, range2, tails, type)",
     "The p-value of Student's t-test. Type 1 is paired, 2 takes the variances as equal, and 3 does not.",
     {"T.TEST({3, 9}, {3, 5}, 2, 1)", "0.5"},
     [](NumberList first, NumberList second, Tails tails, Checked<int64_t, kTestType> type) {
       return t_test(first, second, tails, TestType(type.value));
     },
     {.aliases = "TTEST"}},
    {"F.TEST(range1, range2)",
     "The two-tailed p-value of the F-test for equal variances.",
     {"F.TEST({0, 1, 2}, {0, 2, 4})", "0.4"},
     [](NumberList first, NumberList second) { return f_test(first, second); },
     {.aliases = "FTEST"}},
    {"Z.TEST(data, value, [standard_deviation])",
     "The one-tailed p-value of the z-test that the mean is above a value.",
     {"Z.TEST({4, 6}, 4)", "0.1586552539"},
     [](NumberList data, double value, Opt<double> deviation) { return z_test(data, value, deviation); },
     {.aliases = "ZTEST"}},
    {"CHISQ.TEST(observed_range, expected_range)",
     "The p-value of Pearson's chi-squared test.",
     {"CHISQ.TEST({2, 4, 6}, {4, 4, 4})", "0.3678794412"},
     [](const Table& observed, const Table& expected) { return chi_squared_test(observed, expected); },
     {.aliases = "CHITEST"}},

    {"CONFIDENCE.NORM(alpha, standard_deviation, size)",
     "Half the width of a mean's confidence interval, by the normal distribution.",
     {"ROUND(CONFIDENCE.NORM(0.05, 5, 25), 2)", "1.96"},
     [](OpenProbability alpha, Positive deviation, Natural size) {
       return standard_normal_quantile(1 - alpha / 2) * deviation / std::sqrt(double(size));
     },
     {.aliases = "CONFIDENCE"}},
    {"CONFIDENCE.T(alpha, standard_deviation, size)",
     "Half the width of a mean's confidence interval, by Student's t distribution.",
     {"CONFIDENCE.T(0.5, 2, 2)", "1.414213562"},
     [](OpenProbability alpha, Positive deviation, Checked<int64_t, kTwoOrMore> size) {
       return student_margin(alpha, deviation, size);
     }},
    {"MARGINOFERROR(range, confidence)",
     "The sampling error of a mean at a level of confidence.",
     {"MARGINOFERROR({1, 7}, 0.5)", "3"},
     [](NumberList data, OpenProbability confidence) { return margin_of_error(data, confidence); },
     {Trait::only_in_sheets}},
};

}  // namespace

Family inference_functions() { return {"statistical", kFunctions}; }

}  // namespace sheaf
