// Roots, logarithms, trigonometry and sums of powers. A result that is not finite becomes #NUM! in the caller.
#include <cmath>
#include <numbers>

#include "engine/builtin/builtin.h"
#include "engine/builtin/primitive.h"
#include "engine/value/coerce.h"

namespace sheaf {
namespace {

using std::numbers::pi;

Value not_positive() { return num_error("the value must be above 0"); }
Value outside_unit_interval() { return num_error("the value must be from -1 to 1"); }

// Sheets refuses the reciprocal functions from 2^27 on.
Value reciprocal(double argument, double denominator) {
  if (std::abs(argument) >= 0x1p27) return num_error("the value must be between -134217728 and 134217728");
  return denominator == 0 ? div0_error() : Value(1 / denominator);
}

// Sheets' SINH and COSH overflow where EXP does, a little before their results would.
double overflowing_with_exp(double argument, double result) {
  constexpr double kLargestExponent = 709.782712893384;
  return std::abs(argument) > kLargestExponent ? INFINITY : result;
}

Value logarithm(double value, double base) {
  if (value <= 0) return not_positive();
  if (base == 10) return std::log10(value);
  if (base == 2) return std::log2(value);
  if (base <= 0) return num_error("the base must be above 0");
  if (base == 1) return div0_error("the base must not be 1");
  return std::log(value) / std::log(base);
}

// A blank among the coefficients keeps its place, as a 0.
Value power_series(Context& context, double x, double first_power, double step, const Table& coefficients) {
  const Size filled = coefficients.filled_size();
  double total = 0;
  for (int row = 0; row < filled.rows; ++row) {
    for (int column = 0; column < filled.columns; ++column) {
      Value coefficient = coefficients.at(row, column);
      if (coefficients.is_single_value()) coefficient = to_number(coefficient, context.conventions());
      if (coefficient.is_error()) return coefficient;
      if (coefficient.is_blank()) continue;
      if (!coefficient.is_number()) return value_error("the coefficient " + describe(coefficient) + " is not a number");
      const double index = double(row) * coefficients.columns() + column;
      total += coefficient.number() * std::pow(x, first_power + index * step);
    }
  }
  return total;
}

constexpr Builtin kFunctions[] = {
    {"ABS(value)",
     "The absolute value.",
     {"ABS(-2.5)", "2.5"},
     [](double value) { return std::abs(value); },
     {.traits = Trait::keeps_format, .primitive = Primitive::absolute}},
    {"SIGN(value)",
     "-1 for a negative number, 1 for a positive one, and 0 for 0.",
     {"SIGN(-42)", "-1"},
     [](double value) { return double(int{value > 0} - int{value < 0}); }},
    {"SQRT(value)",
     "The square root of a number that is not negative.",
     {"SQRT(81)", "9"},
     [](double value) { return std::sqrt(value); },
     {.primitive = Primitive::square_root}},
    {"SQRTPI(value)",
     "The square root of a number times pi.",
     {"SQRTPI(3)", "3.069980124"},
     [](double value) { return std::sqrt(value * pi); }},
    {"EXP(exponent)",
     "Euler's number, e, raised to a power.",
     {"EXP(3)", "20.08553692"},
     [](double exponent) { return std::exp(exponent); }},
    {"LN(value)",
     "The natural logarithm.",
     {"LN(2)", "0.6931471806"},
     [](double value) { return value > 0 ? Value(std::log(value)) : not_positive(); }},
    {"LOG(value, [base])",
     "The logarithm to a base, by default 10.",
     {"LOG(32, 2)", "5"},
     [](double value, Opt<double> base) { return logarithm(value, base.value_or(10)); }},
    {"LOG10(value)",
     "The logarithm to base 10.",
     {"LOG10(10000)", "4"},
     [](double value) { return logarithm(value, 10); }},

    {"PI()", "The number pi.", {"PI()", "3.141592654"}, [] { return pi; }},
    {"DEGREES(angle)",
     "Converts radians to degrees.",
     {"DEGREES(PI() / 3)", "60"},
     [](double angle) { return angle * 180 / pi; }},
    {"RADIANS(angle)",
     "Converts degrees to radians.",
     {"RADIANS(360)", "6.283185307"},
     [](double angle) { return angle / 180 * pi; }},

    {"SIN(angle)",
     "The sine of an angle in radians.",
     {"SIN(2)", "0.9092974268"},
     [](double angle) { return std::sin(angle); }},
    {"COS(angle)",
     "The cosine of an angle in radians.",
     {"COS(2)", "-0.4161468365"},
     [](double angle) { return std::cos(angle); }},
    {"TAN(angle)",
     "The tangent of an angle in radians.",
     {"TAN(2)", "-2.185039863"},
     [](double angle) { return std::tan(angle); }},
    {"CSC(angle)",
     "The cosecant of an angle in radians.",
     {"CSC(PI() / 6)", "2"},
     [](double angle) { return reciprocal(angle, std::sin(angle)); },
     {Trait::xlsx_prefixed}},
    {"SEC(angle)",
     "The secant of an angle in radians.",
     {"SEC(2)", "-2.402997962"},
     [](double angle) { return reciprocal(angle, std::cos(angle)); },
     {Trait::xlsx_prefixed}},
    {"COT(angle)",
     "The cotangent of an angle in radians.",
     {"COT(2)", "-0.4576575544"},
     [](double angle) { return reciprocal(angle, std::tan(angle)); },
     {Trait::xlsx_prefixed}},

    {"ASIN(value)",
     "The inverse sine, in radians.",
     {"ASIN(0.6)", "0.6435011088"},
     [](double value) { return std::abs(value) <= 1 ? Value(std::asin(value)) : outside_unit_interval(); }},
    {"ACOS(value)",
     "The inverse cosine, in radians.",
     {"ACOS(0.6)", "0.927295218"},
     [](double value) { return std::abs(value) <= 1 ? Value(std::acos(value)) : outside_unit_interval(); }},
    {"ATAN(value)",
     "The inverse tangent, in radians.",
     {"ATAN(2)", "1.107148718"},
     [](double value) { return std::atan(value); }},
    {"ACOT(value)",
     "The inverse cotangent, in radians from -pi/2 to pi/2.",
     {"ACOT(2)", "0.463647609"},
     [](double value) { return value == 0 ? pi / 2 : std::atan(1 / value); },
     {Trait::xlsx_prefixed}},
    {"ATAN2(x, y)",
     "The angle from the x-axis to a point, in radians.",
     {"ATAN2(-2, -2)", "-2.35619449"},
     [](double x, double y) {
       // Adding 0 turns -0 into 0: formulas have only one zero.
       return x == 0 && y == 0 ? div0_error("x and y are both 0") : Value(std::atan2(y + 0.0, x));
     }},

    {"SINH(value)",
     "The hyperbolic sine.",
     {"SINH(LN(2))", "0.75"},
     [](double value) { return overflowing_with_exp(value, std::sinh(value)); }},
    {"COSH(value)",
     "The hyperbolic cosine.",
     {"COSH(LN(2))", "1.25"},
     [](double value) { return overflowing_with_exp(value, std::cosh(value)); }},
    {"TANH(value)", "The hyperbolic tangent.", {"TANH(LN(2))", "0.6"}, [](double value) { return std::tanh(value); }},
    {"CSCH(value)",
     "The hyperbolic cosecant.",
     {"CSCH(LN(3))", "0.75"},
     [](double value) { return reciprocal(value, overflowing_with_exp(value, std::sinh(value))); },
     {Trait::xlsx_prefixed}},
    {"SECH(value)",
     "The hyperbolic secant.",
     {"SECH(LN(2))", "0.8"},
     [](double value) { return reciprocal(value, overflowing_with_exp(value, std::cosh(value))); },
     {Trait::xlsx_prefixed}},
    {"COTH(value)",
     "The hyperbolic cotangent.",
     {"COTH(LN(3))", "1.25"},
     [](double value) { return reciprocal(value, std::tanh(value)); },
     {Trait::xlsx_prefixed}},

    {"ASINH(value)",
     "The inverse hyperbolic sine.",
     {"ASINH(0.75)", "0.6931471806"},
     [](double value) { return std::asinh(value); }},
    {"ACOSH(value)",
     "The inverse hyperbolic cosine.",
     {"ACOSH(1.25)", "0.6931471806"},
     [](double value) -> Value {
       if (value < 1) return num_error("the value must be at least 1");
       return value < 2 ? std::log(value + std::sqrt(value * value - 1))
                        : std::acosh(value);  // with Sheets' digits near 1
     }},
    {"ATANH(value)",
     "The inverse hyperbolic tangent.",
     {"ATANH(0.6)", "0.6931471806"},
     [](double value) {
       return std::abs(value) < 1 ? Value(std::atanh(value)) : num_error("the value must be above -1 and below 1");
     }},
    {"ACOTH(value)",
     "The inverse hyperbolic cotangent.",
     {"ACOTH(1.25)", "1.098612289"},
     [](double value) -> Value {
       if (std::abs(value) <= 1) return num_error("the value must be below -1 or above 1");
       return std::log((value + 1) / (value - 1)) / 2;  // loses digits for large values, just as Sheets does
     },
     {Trait::xlsx_prefixed}},

    {"SUMSQ(values...)",
     "The sum of the squares.",
     {"SUMSQ(2, 3, 6)", "49"},
     [](Numbers values) {
       double total = 0;
       for (const double value : values) total += value * value;
       return total;
     },
     {.primitive = Primitive::sum_of_squares}},
    {"SERIESSUM(x, n, m, a)",
     "The power series a1 * x^n + a2 * x^(n + m) + a3 * x^(n + 2m) and so on.",
     {"SERIESSUM(10, 0, 1, {3, 2, 1})", "123"},
     [](Context& context, double x, double n, double m, const Table& a) { return power_series(context, x, n, m, a); }},
};

}  // namespace

Family elementary_functions() { return {"math", kFunctions}; }

}  // namespace sheaf
