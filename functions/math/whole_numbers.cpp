// Functions of whole numbers: parity, divisors, counting and other bases. All drop a fraction.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <string>

#include "engine/builtin/builtin.h"
#include "engine/builtin/primitive.h"
#include "engine/value/coerce.h"
#include "functions/arguments.h"

namespace sheaf {
namespace {

constexpr double kLargestWhole = 0x1p53;
constexpr double kLargest = std::numeric_limits<double>::max();
constexpr std::string_view kDigits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

constexpr NumberRule kExactlyHeld{.low = 0, .high = kLargestWhole};
constexpr NumberRule kRadix{.low = 2, .high = kDigits.size()};
constexpr NumberRule kLength{.low = 0, .high = 255};
using Radix = Checked<int64_t, kRadix>;

constexpr Parameter kSpeltNumber{Passing::scalar, coerce_to_spelt_number, Type::number};

bool is_odd(Passed<kSpeltNumber> value) { return std::fmod(std::trunc(value->number()), 2) != 0; }

// Folds the numbers of all arguments into `total`. Text and booleans within tables are skipped.
template <Parameter::Coercion kCoerce = coerce_to_spelt_number, class Combine>
Value fold_whole_numbers(Context& context, Rest<Table> arguments, double total, Combine combine) {
  Value failure;
  const auto take = [&](const Value& value) {
    if (value.is_error()) failure = value;
    if (!value.is_number()) return !value.is_error();
    if (value.number() < 0 || value.number() > kLargestWhole) {
      failure = num_error(describe(value) + " is not from 0 to 2^53");
      return false;
    }
    total = combine(total, std::trunc(value.number()));
    return true;
  };
  for (const Table& table : arguments) {
    if (!(table.is_single_value() ? take(kCoerce(table.at(0), context)) : table.for_each(take))) return failure;
  }
  return total;
}

double greatest_divisor(double a, double b) { return double(std::gcd(int64_t(a), int64_t(b))); }

double least_multiple(double a, double b) {
  if (a == 0 || b == 0) return 0;
  return std::isfinite(a) ? a * (b / greatest_divisor(b, std::fmod(a, b))) : a;
}

// Each step at least doubles the product, so overflow bounds the loop. The wider type keeps the last digits right.
double binomial(double n, double k) {
  k = std::min(k, n - k);
  long double product = 1;
  for (int i = 1; i <= k; ++i) {
    product = product * (n - k + i) / i;
    if (product > kLargest) return INFINITY;
  }
  return std::round(double(product));
}

Value combinations(double n, double k) {
  return k > n ? num_error("there are too few items to choose from") : Value(binomial(n, k));
}

Value factorial(double n, int step, int limit) {
  if (n >= limit + 1) return num_error("the value must be at most " + std::to_string(limit));
  long double product = 1;
  for (int factor = int(n); factor > 1; factor -= step) product *= factor;
  return double(product);
}

std::string digits_of(int64_t value, int64_t radix, int64_t min_length) {
  std::string digits;
  for (; value > 0 || std::ssize(digits) < std::max<int64_t>(min_length, 1); value /= radix) {
    digits += kDigits[value % radix];
  }
  return {digits.rbegin(), digits.rend()};
}

Value number_of(std::string_view digits, int64_t radix) {
  double number = 0;
  for (const char letter : digits) {
    const size_t digit =
        kDigits.substr(0, radix).find(letter >= 'a' && letter <= 'z' ? char(letter - 'a' + 'A') : letter);
    if (digit == std::string_view::npos) {
      return num_error(describe(digits) + " is not a number in base " + std::to_string(radix));
    }
    number = number * double(radix) + double(digit);
  }
  return number;
}

constexpr Builtin kFunctions[] = {
    {"ISEVEN(value)",
     "Whether a number's whole part is even.",
     {"ISEVEN(6.5)", "TRUE"},
     [](Passed<kSpeltNumber> value) { return !is_odd(value); },
     {.primitive = Primitive::is_even}},
    {"ISODD(value)",
     "Whether a number's whole part is odd.",
     {"ISODD(-7)", "TRUE"},
     [](Passed<kSpeltNumber> value) { return is_odd(value); },
     {.primitive = Primitive::is_odd}},
    {"GCD(values...)",
     "The greatest common divisor.",
     {"GCD(42, 28)", "14"},
     [](Context& context, Rest<Table> values) { return fold_whole_numbers(context, values, 0, greatest_divisor); }},
    {"LCM(values...)",
     "The least common multiple.",
     {"LCM(42, 28)", "84"},
     [](Context& context, Rest<Table> values) { return fold_whole_numbers(context, values, 1, least_multiple); }},

    {"FACT(value)", "The factorial.", {"FACT(7)", "5040"}, [](NonNegative value) { return factorial(value, 1, 170); }},
    {"FACTDOUBLE(value)",
     "The product of every second number from this one down.",
     {"FACTDOUBLE(11)", "10395"},
     [](NonNegative value) { return factorial(value, 2, 300); }},
    {"COMBIN(n, k)",
     "The number of ways to choose k of n items.",
     {"COMBIN(7, 3)", "35"},
     [](NonNegative n, NonNegative k) { return combinations(std::trunc(n), std::trunc(k)); }},
    {"COMBINA(n, k)",
     "The number of ways to choose k of n items, with repetition.",
     {"COMBINA(7, 3)", "84"},
     [](NonNegative n, NonNegative k) -> Value {
       const double size = std::trunc(n) + std::trunc(k);
       if (size > 1030) return num_error("n + k must be at most 1030");
       return n < 1 ? 1 : binomial(size - 1, std::trunc(k));
     },
     {Trait::xlsx_prefixed}},
    {"MULTINOMIAL(values...)",
     "The factorial of the sum, divided by the product of the factorials.",
     {"MULTINOMIAL(1, 4, 4, 2)", "34650"},
     [](Context& context, Rest<Table> values) {
       return fold_whole_numbers<coerce_to_number>(context, values, 1,
                                                   [sum = 0.0](double product, double value) mutable {
                                                     sum += value;
                                                     return product * binomial(sum, value);
                                                   });
     }},

    {"BASE(value, base, [min_length])",
     "A number written in a base from 2 to 36.",
     {"BASE(171, 16, 3)", "0AB"},
     [](Checked<double, kExactlyHeld> value, Radix base, Opt<Checked<int64_t, kLength>> min_length) {
       return digits_of(int64_t(value.value), base, min_length.value_or(0));
     },
     {Trait::xlsx_prefixed}},
    {"DECIMAL(value, base)",
     "The number that a text spells in a base from 2 to 36.",
     {R"(DECIMAL("AB", 16))", "171"},
     [](std::string_view value, Radix base) { return number_of(value, base); },
     {Trait::xlsx_prefixed}},
};

}  // namespace

Family whole_number_functions() { return {"math", kFunctions}; }

}  // namespace sheaf
