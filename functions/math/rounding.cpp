// Rounding to places and to multiples, and whole division. All but MOD see a number's 15 significant digits, so that
// 4.35 * 100, which is a hair below 435, counts as 435.
#include <algorithm>
#include <cmath>

#include "engine/builtin/builtin.h"
#include "engine/builtin/primitive.h"
#include "engine/value/decimal.h"

namespace sheaf {
namespace {

double round_down(double value) {
  const double below = std::floor(value);
  // From 1e15 up the 15 digits end before the units, so the next whole number is no nearer to them.
  const bool counts_as_next =
      nearly_tied(value, below + 1) && below != value && std::abs(value) < 1e15 && same_15_digits(value, below + 1);
  return counts_as_next ? below + 1 : below;
}
double round_up(double value) { return 0.0 - round_down(-value); }  // never -0
double round_in(double value) { return value < 0 ? round_up(value) : round_down(value); }
double round_out(double value) { return value < 0 ? round_down(value) : round_up(value); }
double round_nearest(double value) { return round_decimal(value, 0); }

double to_places(double value, Opt<double> places, Rounding rounding) {
  constexpr double kBeyondAnyDigit = 400;
  return round_decimal(value, int(std::clamp(places.value_or(0), -kBeyondAnyDigit, kBeyondAnyDigit)), rounding);
}

double to_multiple(double value, double factor, double (*round)(double)) {
  if (factor == 0) return 0;
  const double multiple = round(value / factor) * factor + 0.0;
  // Three times 0.1 is to be 0.3.
  return factor == std::floor(factor) || !std::isfinite(multiple) ? multiple : to_15_digits(multiple);
}

Value negative_factor() { return num_error("the factor must not be negative when the value is positive"); }

Value modulo(double dividend, double divisor) {
  constexpr double kQuotientLimit = 1'125'900'000'000;
  if (divisor == 0) return div0_error();
  const double quotient = dividend / divisor;
  if (std::abs(quotient) >= kQuotientLimit) {
    return num_error("the dividend must be less than 1125900000000 times the divisor");
  }
  // Sheets follows the definition and not fmod, so MOD(1, 0.1) is 0. The cast is a floor without a library call.
  const auto cut = double(int64_t(quotient));
  const double rest = dividend - divisor * (cut > quotient ? cut - 1 : cut);
  return (divisor > 0 ? rest > 0 : rest < 0) ? rest : 0;
}

constexpr Builtin kFunctions[] = {
    {"ROUND(value, [places])",
     "Rounds to a number of decimal places, with halves going away from zero.",
     {"ROUND(1.26, 1)", "1.3"},
     [](double value, Opt<double> places) { return to_places(value, places, Rounding::half_away_from_zero); },
     {Trait::keeps_format}},
    {"ROUNDUP(value, [places])",
     "Rounds away from zero to a number of decimal places.",
     {"ROUNDUP(1.21, 1)", "1.3"},
     [](double value, Opt<double> places) { return to_places(value, places, Rounding::away_from_zero); },
     {Trait::keeps_format}},
    {"ROUNDDOWN(value, [places])",
     "Rounds toward zero to a number of decimal places.",
     {"ROUNDDOWN(1.29, 1)", "1.2"},
     [](double value, Opt<double> places) { return to_places(value, places, Rounding::toward_zero); },
     {Trait::keeps_format, "TRUNC"}},
    {"INT(value)",
     "Rounds down to a whole number.",
     {"INT(-1.5)", "-2"},
     [](double value) { return round_down(value); },
     {.traits = Trait::keeps_format, .primitive = Primitive::floor}},
    {"EVEN(value)",
     "Rounds away from zero to an even number.",
     {"EVEN(4.2)", "6"},
     [](double value) { return to_multiple(value, 2, round_out); },
     {Trait::keeps_format}},
    {"ODD(value)",
     "Rounds away from zero to an odd number.",
     {"ODD(5.2)", "7"},
     [](double value) {
       const double size = 2 * std::floor(round_up(std::abs(value)) / 2) + 1;
       return value < 0 ? -size : size;
     },
     {Trait::keeps_format}},

    {"MROUND(value, factor)",
     "Rounds to the nearest multiple of a factor with the same sign.",
     {"MROUND(38, 15)", "45"},
     [](double value, double factor) -> Value {
       if ((value < 0 && factor > 0) || (value > 0 && factor < 0)) {
         return num_error("the value and the factor must have the same sign");
       }
       return to_multiple(value, factor, round_nearest);
     },
     {Trait::keeps_format}},
    {"CEILING(value, [factor])",
     "Rounds up to a multiple of a factor, or away from zero if both are negative.",
     {"CEILING(1.3, 0.25)", "1.5"},
     [](double value, Opt<double> factor) -> Value {
       if (value > 0 && factor.value_or(1) < 0) return negative_factor();
       return to_multiple(value, factor.value_or(1), round_up);
     },
     {Trait::keeps_format}},
    {"FLOOR(value, [factor])",
     "Rounds down to a multiple of a factor, or toward zero if both are negative.",
     {"FLOOR(1.3, 0.25)", "1.25"},
     [](double value, Opt<double> factor) -> Value {
       if (value > 0 && factor.value_or(1) < 0) return negative_factor();
       if (value != 0 && factor == 0) return div0_error("the factor must not be 0");
       return to_multiple(value, factor.value_or(1), round_down);
     },
     {Trait::keeps_format}},
    {"CEILING.PRECISE(number, [significance])",
     "Rounds up to a multiple, whatever the signs.",
     {"CEILING.PRECISE(-7, -3)", "-6"},
     [](double number, Opt<double> step) { return to_multiple(number, std::abs(step.value_or(1)), round_up); },
     {Trait::keeps_format, "ISO.CEILING"}},
    {"FLOOR.PRECISE(number, [significance])",
     "Rounds down to a multiple, whatever the signs.",
     {"FLOOR.PRECISE(-7, -3)", "-9"},
     [](double number, Opt<double> step) { return to_multiple(number, std::abs(step.value_or(1)), round_down); },
     {Trait::keeps_format}},
    {"CEILING.MATH(number, [significance], [mode])",
     "Rounds up to a multiple, or away from zero if the mode is not 0.",
     {"CEILING.MATH(-7, 3, 1)", "-9"},
     [](double number, Defaulted<double> step, Opt<double> mode) {
       return to_multiple(number, std::abs(step.value_or(1)), mode.value_or(0) == 0 ? round_up : round_out);
     },
     {Trait::keeps_format}},
    {"FLOOR.MATH(number, [significance], [mode])",
     "Rounds down to a multiple, or toward zero if the mode is not 0.",
     {"FLOOR.MATH(-7, 3, 1)", "-6"},
     [](double number, Defaulted<double> step, Opt<double> mode) {
       return to_multiple(number, std::abs(step.value_or(1)), mode.value_or(0) == 0 ? round_down : round_in);
     },
     {Trait::keeps_format}},

    {"QUOTIENT(dividend, divisor)",
     "Divides, and drops the fraction.",
     {"QUOTIENT(-17, 5)", "-3"},
     [](double dividend, double divisor) { return divisor == 0 ? div0_error() : Value(round_in(dividend / divisor)); }},
    {"MOD(dividend, divisor)",
     "The remainder of a division, with the sign of the divisor.",
     {"MOD(-17, 5)", "3"},
     [](double dividend, double divisor) { return modulo(dividend, divisor); },
     {.traits = Trait::keeps_format, .primitive = Primitive::modulo}},
};

}  // namespace

Family rounding_functions() { return {"math", kFunctions}; }

}  // namespace sheaf
