// How the statistical functions read their data, and the sums that they share. Sums add in order.
#pragma once

#include <span>
#include <vector>

#include "engine/builtin/parameters.h"
#include "functions/arguments.h"

namespace sheaf {

// As Numbers, but empty text given directly is refused and not taken for 0.
struct Sample : Numbers {
  static constexpr Parameter kParameter{Passing::numbers, coerce_to_spelt_number};
  static Sample from(const Value& value, Context& context) { return {Numbers::from(value, context)}; }
};

double sum_of(std::span<const double> numbers);

// Two passes, the second on the deviations, so that a large mean costs no digits and equal numbers have no spread.
struct Spread {
  explicit Spread(std::span<const double> numbers);

  double sample_variance() const { return squares / (count - 1); }

  double count;
  double mean = 0;
  double squares = 0;  // of the deviations from the mean
};

// #DIV/0! if there are fewer numbers than `least`, and blank otherwise.
Value require_count(size_t count, size_t least);

enum class Of { sample, population };

// Both give #DIV/0! for too few numbers.
Value variance(std::span<const double> numbers, Of of);
Value standard_deviation(std::span<const double> numbers, Of of);

// The part of two tables of one size outside which both are blank.
Size common_filled_size(const Table& first, const Table& second);

// The positions at which two tables with as many elements both hold a number.
struct Pairs {
  Pairs(const Table& first_table, const Table& second_table);

  size_t size() const { return first.size(); }

  std::vector<double> first;
  std::vector<double> second;
  Value error;  // blank if all went well
};

// The table as a numeric array, or an error if any element is not a number.
Value all_numbers(const Table& table);

}  // namespace sheaf
