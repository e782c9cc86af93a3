#include "functions/statistics/samples.h"

#include <fmt/format.h>

#include "engine/value/coerce.h"

namespace sheaf {

double sum_of(std::span<const double> numbers) {
  double sum = 0;
  for (const double number : numbers) sum += number;
  return sum;
}

Spread::Spread(std::span<const double> numbers) : count(double(numbers.size())) {
  if (numbers.empty()) return;
  mean = sum_of(numbers) / count;
  double drift = 0;
  for (const double number : numbers) drift += number - mean;
  mean += drift / count;
  for (const double number : numbers) squares += (number - mean) * (number - mean);
}

Value require_count(size_t count, size_t least) {
  if (count >= least) return {};
  if (least == 1) return div0_error("there are no numbers");
  return div0_error(fmt::format("needs at least {} numbers, but got {}", least, count));
}

Value variance(std::span<const double> numbers, Of of) {
  if (Value refusal = require_count(numbers.size(), of == Of::sample ? 2 : 1); refusal.is_error()) return refusal;
  // Welford's recurrence, whose rounding errors are those of Sheets.
  double count = 0;
  double mean = 0;
  double squares = 0;
  for (const double number : numbers) {
    const double deviation = number - mean;
    mean += deviation / ++count;
    squares += deviation * (number - mean);
  }
  return squares / (of == Of::sample ? count - 1 : count);
}

Value standard_deviation(std::span<const double> numbers, Of of) {
  const Value result = variance(numbers, of);
  return result.is_number() ? std::sqrt(result.number()) : result;
}

Size common_filled_size(const Table& first, const Table& second) {
  const Size a = first.filled_size();
  const Size b = second.filled_size();
  return {std::max(a.rows, b.rows), std::max(a.columns, b.columns)};
}

Pairs::Pairs(const Table& first_table, const Table& second_table) {
  if (first_table.count() == 0 || second_table.count() == 0) {
    error = ref_error("an array is empty");
    return;
  }
  if (first_table.count() != second_table.count()) {
    error =
        na_error(fmt::format("the ranges differ in size: {} and {} cells", first_table.count(), second_table.count()));
    return;
  }
  const bool same_shape = first_table.size() == second_table.size();
  const Size filled = common_filled_size(first_table, second_table);
  const Value left = (same_shape ? first_table.part(0, 0, filled) : first_table).to_array();
  const Value right = (same_shape ? second_table.part(0, 0, filled) : second_table).to_array();
  if (left.is_error() || right.is_error()) {
    error = left.is_error() ? left : right;
    return;
  }
  first.reserve(left.array().count());
  second.reserve(left.array().count());
  for (size_t i = 0; i < left.array().count(); ++i) {
    const Value a = left.array().borrow(i);
    const Value b = right.array().borrow(i);
    if (a.is_number() && b.is_number()) {
      first.push_back(a.number());
      second.push_back(b.number());
    } else if (a.is_error() || b.is_error()) {
      error = a.is_error() ? a : b;
      return;
    }
  }
}

Value all_numbers(const Table& table) {
  if (table.count() == 0) return ref_error("an array is empty");
  Value array = table.to_array();
  if (array.is_error() || array.array().is_numeric()) return array;
  NumericArray result = new_numeric_array(table.size());
  for (size_t i = 0; const Value& element : array.array().values()) {
    if (element.is_error()) return element;
    if (!element.is_number()) {
      return value_error(fmt::format("expects numbers, but row {}, column {} is {}", i / table.columns() + 1,
                                     i % table.columns() + 1, element.is_blank() ? "blank" : describe(element)));
    }
    result.numbers[i++] = element.number();
  }
  return std::move(result.value);
}

}  // namespace sheaf
