// Means, spread and shape of one set of numbers.
#include "engine/builtin/builtin.h"
#include "functions/statistics/samples.h"
#include "functions/totals.h"

namespace sheaf {
namespace {

// The sum of a power of the numbers' distances from their mean, in standard deviations.
Value standardized_sum(std::span<const double> numbers, int power, Of of) {
  if (Value refusal = require_count(numbers.size(), power); refusal.is_error()) return refusal;
  const Spread spread(numbers);
  if (spread.squares == 0) return div0_error("the numbers are all the same");
  if (!std::isfinite(spread.squares)) return num_error("the numbers are too large");
  const double deviation = std::sqrt(of == Of::sample ? spread.sample_variance() : spread.squares / spread.count);
  double sum = 0;
  for (const double number : numbers) {
    const double z = (number - spread.mean) / deviation;
    sum += z * z * (power == 3 ? z : z * z);
  }
  return sum;
}

Value skewness(std::span<const double> numbers, Of of) {
  Value cubes = standardized_sum(numbers, 3, of);
  if (cubes.is_error()) return cubes;
  const auto n = double(numbers.size());
  return of == Of::sample ? cubes.number() * n / ((n - 1) * (n - 2)) : cubes.number() / n;
}

Value kurtosis(std::span<const double> numbers) {
  Value fourths = standardized_sum(numbers, 4, Of::sample);
  if (fourths.is_error()) return fourths;
  const auto n = double(numbers.size());
  return (fourths.number() * n * (n + 1) / (n - 1) - 3 * (n - 1) * (n - 1)) / ((n - 2) * (n - 3));
}

// from(the mean of to(number)), for numbers that are all above 0.
template <class To, class From>
Value transformed_mean(std::span<const double> numbers, To to, From from) {
  if (numbers.empty()) return num_error("there are no numbers");
  double sum = 0;
  for (const double number : numbers) {
    if (number <= 0) return num_error("every number must be above 0");
    sum += to(number);
  }
  return from(sum / double(numbers.size()));
}

Value mean_deviation(std::span<const double> numbers) {
  if (numbers.empty()) return div0_error("there are no numbers");
  const Spread spread(numbers);
  double sum = 0;
  for (const double number : numbers) sum += std::abs(number - spread.mean);
  return sum / spread.count;
}

Value weighted_average(const Rest<Table, Table>& groups) {
  double total = 0;
  double total_weight = 0;
  for (size_t group = 0; group < groups.size(); ++group) {
    const Table value_table = groups.get<0>(group);
    const Table weight_table = groups.get<1>(group);
    if (value_table.size() != weight_table.size()) return value_error("values and weights differ in size");
    const Size filled = common_filled_size(value_table, weight_table);
    if (filled.count() == 0) continue;
    Value values = all_numbers(value_table.part(0, 0, filled));
    if (values.is_error()) return values;
    Value weights = all_numbers(weight_table.part(0, 0, filled));
    if (weights.is_error()) return weights;
    for (size_t i = 0; const double weight : weights.array().numbers()) {
      if (weight < 0) return value_error("a weight must not be negative");
      total += values.array().numbers()[i++] * weight;
      total_weight += weight;
    }
  }
  if (total_weight == 0) return div0_error("the weights add up to 0");
  return total / total_weight;
}

constexpr Builtin kFunctions[] = {
    {"AVERAGEA(values...)",
     "The mean, counting text in ranges as 0 and booleans as 0 or 1.",
     {R"(AVERAGEA({5, "x", TRUE}))", "2"},
     [](NumbersA values) { return total_of<Total::average>(values, values.format); }},
    {"AVERAGE.WEIGHTED(values, weights...)",
     "The mean of values, each counted by its weight.",
     {"AVERAGE.WEIGHTED({10, 20}, {1, 4})", "18"},
     [](Rest<Table, Table> groups) { return weighted_average(groups); },
     {Trait::only_in_sheets}},
    {"GEOMEAN(values...)",
     "The geometric mean.",
     {"GEOMEAN(3, 12)", "6"},
     [](Numbers values) {
       return transformed_mean(
           values, [](double x) { return std::log(x); }, [](double x) { return std::exp(x); });
     }},
    {"HARMEAN(values...)",
     "The harmonic mean.",
     {"HARMEAN(3, 6)", "4"},
     [](Numbers values) {
       const auto reciprocal = [](double x) { return 1 / x; };
       return transformed_mean(values, reciprocal, reciprocal);
     }},
    {"MAXA(values...)",
     "The largest value, counting text in ranges as 0 and booleans as 0 or 1.",
     {"MAXA({-2, TRUE})", "1"},
     [](NumbersA values) { return total_of<Total::max>(values, values.format); }},
    {"MINA(values...)",
     "The smallest value, counting text in ranges as 0 and booleans as 0 or 1.",
     {R"(MINA({2, "x"}))", "0"},
     [](NumbersA values) { return total_of<Total::min>(values, values.format); }},

    {"VAR(values...)",
     "The variance of a sample.",
     {"VAR(2, 4, 6)", "4"},
     [](Sample values) { return variance(values, Of::sample); },
     {.aliases = "VAR.S"}},
    {"VARP(values...)",
     "The variance of a whole population.",
     {"VARP(2, 8)", "9"},
     [](Sample values) { return variance(values, Of::population); },
     {.aliases = "VAR.P"}},
    {"VARA(values...)",
     "As VAR, counting text in ranges as 0 and booleans as 0 or 1.",
     {R"(VARA({"x", 2, 4}))", "4"},
     [](NumbersA values) { return variance(values, Of::sample); }},
    {"VARPA(values...)",
     "As VARP, counting text in ranges as 0 and booleans as 0 or 1.",
     {R"(VARPA({"x", 6}))", "9"},
     [](NumbersA values) { return variance(values, Of::population); }},
    {"STDEV(values...)",
     "The standard deviation of a sample.",
     {"STDEV(2, 4, 6)", "2"},
     [](Sample values) { return standard_deviation(values, Of::sample); },
     {.aliases = "STDEV.S"}},
    {"STDEVP(values...)",
     "The standard deviation of a whole population.",
     {"STDEVP(2, 8)", "3"},
     [](Sample values) { return standard_deviation(values, Of::population); },
     {.aliases = "STDEV.P"}},
    {"STDEVA(values...)",
     "As STDEV, counting text in ranges as 0 and booleans as 0 or 1.",
     {R"(STDEVA({"x", 2, 4}))", "2"},
     [](NumbersA values) { return standard_deviation(values, Of::sample); }},
    {"STDEVPA(values...)",
     "As STDEVP, counting text in ranges as 0 and booleans as 0 or 1.",
     {R"(STDEVPA({"x", 6}))", "3"},
     [](NumbersA values) { return standard_deviation(values, Of::population); }},
    {"DEVSQ(values...)",
     "The sum of the squared deviations from the mean.",
     {"DEVSQ(2, 4, 6)", "8"},
     [](Sample values) { return Spread(values).squares; }},
    {"AVEDEV(values...)",
     "The mean distance from the mean.",
     {"AVEDEV(1, 2, 6)", "2"},
     [](Sample values) { return mean_deviation(values); }},

    {"SKEW(values...)",
     "The skewness of a sample.",
     {"SKEW(0, 0, 0, 4)", "2"},
     [](Sample values) { return skewness(values, Of::sample); }},
    {"SKEW.P(values...)",
     "The skewness of a whole population.",
     {"SKEW.P(0, 0, 0, 0, 5)", "1.5"},
     [](Sample values) { return skewness(values, Of::population); }},
    {"KURT(values...)",
     "The excess kurtosis of a sample.",
     {"KURT(0, 0, 0, 4)", "4"},
     [](Sample values) { return kurtosis(values); }},
};

}  // namespace

Family moment_functions() { return {"statistical", kFunctions}; }

}  // namespace sheaf
