// Complex numbers, which Sheets holds as text such as "3+4i". The text shows 15 digits, rounding errors and all, so
// powers and quotients are calculated by the formulas that give Sheets' digits.
#include <charconv>
#include <complex>
#include <functional>
#include <numbers>

#include "engine/builtin/builtin.h"
#include "engine/value/coerce.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/locale/number_text.h"

namespace sheaf {
namespace {

using Number = std::complex<double>;

struct Complex {
  static Value coerce(const Value& argument, Context& context);
  static constexpr Parameter kParameter{Passing::scalar, coerce, Type::number};
  static Complex from(const Value& value, Context& context);

  Number number;
  char unit = 0;  // 'i' or 'j', if one was written
};

// Removes a number from the front of the text. A sign alone, or nothing, is a coefficient of 1 before the unit.
std::optional<double> take_coefficient(std::string_view& text) {
  const double sign = text.starts_with('-') ? -1 : 1;
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  if (text == "i" || text == "j") return sign;
  double size = 0;
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), size);
  if (fault != std::errc() || text.starts_with('-') || !std::isfinite(size)) return std::nullopt;
  text.remove_prefix(end - text.data());
  return sign * size + 0.0;  // never -0, which would put the number on the other side of a branch cut
}

std::optional<Complex> parse_complex(const Value& value, const Conventions& conventions) {
  if (value.is_number()) return Complex{value.number() + 0.0};
  if (value.is_blank() || (value.is_text() && value.text().empty())) return Complex{};
  if (!value.is_text()) return std::nullopt;

  std::string text(value.text());
  std::replace(text.begin(), text.end(), conventions.locale().decimal_mark, '.');
  std::string_view rest = text;
  const auto at_unit = [&] { return rest == "i" || rest == "j"; };
  const std::optional<double> first = take_coefficient(rest);
  if (!first) return std::nullopt;
  if (rest.empty()) return Complex{*first};
  if (at_unit()) return Complex{{0, *first}, rest[0]};

  if (rest[0] != '+' && rest[0] != '-') return std::nullopt;
  if (rest[0] == '+') rest.remove_prefix(1);  // the coefficient may have a sign of its own
  const std::optional<double> second = take_coefficient(rest);
  if (!second || !at_unit()) return std::nullopt;
  return Complex{{*first, *second}, rest[0]};
}

Value not_complex(const Value& value) { return num_error(describe(value) + " is not a complex number"); }

Value Complex::coerce(const Value& argument, Context& context) {
  return parse_complex(argument, context.conventions()) ? argument : not_complex(argument);
}

Complex Complex::from(const Value& value, Context& context) { return *parse_complex(value, context.conventions()); }

Value complex_text(Number number, char unit, const Context& context) {
  if (!std::isfinite(number.real()) || !std::isfinite(number.imag())) return num_error("the result is not finite");
  const char mark = context.conventions().locale().decimal_mark;
  if (number.imag() == 0) return plain_number(number.real() + 0.0, mark);

  std::string text = number.real() == 0 ? "" : plain_number(number.real(), mark);
  if (number.imag() < 0 || !text.empty()) text += number.imag() < 0 ? '-' : '+';
  const std::string size = plain_number(std::abs(number.imag()), mark);
  return text + (size == "1" ? "" : size) + (unit == 0 ? 'i' : unit);
}

// The unit that the operands of one call share.
class CommonUnit {
 public:
  void add(const Complex& operand) {
    mixed_ |= unit_ != 0 && operand.unit != 0 && operand.unit != unit_;
    if (unit_ == 0) unit_ = operand.unit;
  }
  Value text(Number result, const Context& context) const {
    return mixed_ ? num_error("the numbers must all use i, or all j") : complex_text(result, unit_, context);
  }

 private:
  char unit_ = 0;
  bool mixed_ = false;
};

Value text_of_pair(Number result, const Complex& a, const Complex& b, const Context& context) {
  CommonUnit unit;
  unit.add(a);
  unit.add(b);
  return unit.text(result, context);
}

// Blank cells are skipped.
template <class Operation>
constexpr auto kFold = [](Context& context, Rest<Table> operands) {
  std::optional<Number> result;
  CommonUnit unit;
  Value failure;
  const auto add = [&](const Value& value) {
    const std::optional<Complex> operand = parse_complex(value, context.conventions());
    if (!operand) {
      failure = value.is_error() ? value : not_complex(value);
      return false;
    }
    result = result ? Operation{}(*result, operand->number) : operand->number;
    unit.add(*operand);
    return true;
  };
  for (const Table table : operands) {
    if (!table.for_each(add)) return failure;
  }
  return unit.text(result.value_or(0), context);
};

Number times_i(Number z) { return {-z.imag(), z.real()}; }
Number over_i(Number z) { return {z.imag(), -z.real()}; }

// tan z if `sign` is 1, and cot z if it is -1.
Number double_angle_ratio(Number z, double sign) {
  const double cosh = std::cosh(2 * z.imag());
  if (std::isinf(cosh)) return {0, sign * std::copysign(1, z.imag())};
  return Number(std::sin(2 * z.real()), sign * std::sinh(2 * z.imag())) / (cosh + sign * std::cos(2 * z.real()));
}

// The plain formula, as a high power magnifies the last bit in which std::abs differs from it.
double magnitude(Number z) {
  const double square = z.real() * z.real() + z.imag() * z.imag();
  return std::isnormal(square) ? std::sqrt(square) : std::abs(z);
}

Number power(Number z, double exponent) {
  const double size = std::pow(magnitude(z), exponent);
  const double angle = std::arg(z) * exponent;
  return {size * std::cos(angle), size * std::sin(angle)};
}

Number logarithm(Number z) { return {std::log(magnitude(z)), std::arg(z)}; }

using Function = Number (*)(Number z);

template <Function kFunction>
constexpr auto kOfComplex =
    [](Context& context, Complex z) { return complex_text(kFunction(z.number), z.unit, context); };

Value undefined_at_zero() { return div0_error("the number must not be 0"); }

template <Function kFunction>
constexpr auto kOfNonZero = [](Context& context, Complex z) {
  return z.number == 0.0 ? undefined_at_zero() : kOfComplex<kFunction>(context, z);
};

Number conjugate(Number z) { return std::conj(z); }
Number square_root(Number z) { return power(z, 0.5); }
Number exponential(Number z) { return std::exp(z); }
Number logarithm_2(Number z) { return logarithm(z) / std::numbers::ln2; }
Number logarithm_10(Number z) { return logarithm(z) / std::numbers::ln10; }
Number sine(Number z) { return std::sin(z); }
Number cosine(Number z) { return std::cos(z); }
Number tangent(Number z) { return double_angle_ratio(z, 1); }
Number cotangent(Number z) { return double_angle_ratio(z, -1); }
Number cosecant(Number z) {
  const double divisor = std::cosh(2 * z.imag()) - std::cos(2 * z.real());
  // Near a pole the difference loses its digits.
  return divisor < 0.01 || std::isinf(divisor) ? 1.0 / sine(z) : 2.0 * std::conj(sine(z)) / divisor;
}
Number hyperbolic_cosecant(Number z) { return times_i(cosecant(times_i(z))); }
Number hyperbolic_sine(Number z) { return std::sinh(z); }
Number hyperbolic_cosine(Number z) { return std::cosh(z); }
Number hyperbolic_tangent(Number z) { return over_i(tangent(times_i(z))); }
Number hyperbolic_cotangent(Number z) { return times_i(cotangent(times_i(z))); }

template <Function kFunction>
Number reciprocal(Number z) {
  return 1.0 / kFunction(z);
}

constexpr Builtin kFunctions[] = {
    {"COMPLEX(real, imaginary, [unit])",
     "A complex number as text. The unit is \"i\" or \"j\".",
     {"COMPLEX(2, -5)", "2-5i"},
     [](Context& context, double real, double imaginary, Defaulted<std::string_view> given) {
       const std::string_view unit = given.value_or("i");
       if (unit != "i" && unit != "j") return value_error(R"(the unit must be "i" or "j")");
       return complex_text({real, imaginary}, unit[0], context);
     }},
    {"IMREAL(complex)",
     "The real part of a complex number.",
     {R"(IMREAL("2-5i"))", "2"},
     [](Complex z) { return z.number.real(); }},
    {"IMAGINARY(complex)",
     "The imaginary part of a complex number.",
     {R"(IMAGINARY("2-5i"))", "-5"},
     [](Complex z) { return z.number.imag(); }},
    {"IMABS(complex)",
     "The absolute value of a complex number.",
     {R"(IMABS("5+12i"))", "13"},
     [](Complex z) { return magnitude(z.number); }},
    {"IMARGUMENT(complex)",
     "The angle of a complex number, in radians.",
     {R"(IMARGUMENT("2i"))", "1.570796327"},
     [](Complex z) { return z.number == 0.0 ? undefined_at_zero() : Value(std::arg(z.number)); }},
    {"IMCONJUGATE(complex)", "The complex conjugate.", {R"(IMCONJUGATE("2-5i"))", "2+5i"}, kOfComplex<conjugate>},
    {"IMSUM(values...)", "The sum of complex numbers.", {R"(IMSUM("2-5i", {1, "i"}))", "3-4i"}, kFold<std::plus<>>},
    {"IMPRODUCT(values...)",
     "The product of complex numbers.",
     {R"(IMPRODUCT("2-5i", "i"))", "5+2i"},
     kFold<std::multiplies<>>},
    {"IMSUB(a, b)",
     "The difference of two complex numbers.",
     {R"(IMSUB("2-5i", "1+i"))", "1-6i"},
     [](Context& context, Complex a, Complex b) { return text_of_pair(a.number - b.number, a, b, context); }},
    {"IMDIV(dividend, divisor)",
     "The quotient of two complex numbers.",
     {R"(IMDIV("5+2i", "i"))", "2-5i"},
     [](Context& context, Complex a, Complex b) {
       return b.number == 0.0 ? div0_error() : text_of_pair(a.number / b.number, a, b, context);
     }},
    {"IMEXP(complex)", "e to a complex power.", {"IMEXP(2)", "7.38905609893065"}, kOfComplex<exponential>},
    {"IMLOG(complex, base)",
     "The logarithm of a complex number to a real base.",
     {"IMLOG(81, 3)", "4"},
     [](Context& context, Complex z, Positive base) {
       if (z.number == 0.0) return undefined_at_zero();
       if (base == 1) return div0_error("the base must not be 1");
       return complex_text(logarithm(z.number) / std::log(base.value), z.unit, context);
     },
     {Trait::only_in_sheets}},
    {"IMLOG2(complex)", "The logarithm of a complex number to base 2.", {"IMLOG2(32)", "5"}, kOfNonZero<logarithm_2>},
    {"IMLOG10(complex)",
     "The logarithm of a complex number to base 10.",
     {"IMLOG10(0.01)", "-2"},
     kOfNonZero<logarithm_10>},
    {"IMSIN(complex)", "The sine of a complex number.", {R"(IMSIN("2i"))", "3.62686040784702i"}, kOfComplex<sine>},
    {"IMCOS(complex)", "The cosine of a complex number.", {R"(IMCOS("3i"))", "10.0676619957778"}, kOfComplex<cosine>},
    {"IMTAN(complex)",
     "The tangent of a complex number.",
     {R"(IMTAN("2i"))", "0.964027580075817i"},
     kOfComplex<tangent>},
    {"IMCOT(complex)",
     "The cotangent of a complex number.",
     {R"(IMCOT("3i"))", "-1.00496982331369i"},
     kOfNonZero<cotangent>},
    {"IMSEC(complex)",
     "The secant of a complex number.",
     {R"(IMSEC("2i"))", "0.26580222883408"},
     kOfComplex<reciprocal<cosine>>},
    {"IMCSC(complex)",
     "The cosecant of a complex number.",
     {R"(IMCSC("i"))", "-0.850918128239322i"},
     kOfComplex<cosecant>},
    {"IMSINH(complex)",
     "The hyperbolic sine of a complex number.",
     {R"(IMSINH("2i"))", "0.909297426825682i"},
     kOfComplex<hyperbolic_sine>},
    {"IMCOSH(complex)",
     "The hyperbolic cosine of a complex number.",
     {R"(IMCOSH("2i"))", "-0.416146836547142"},
     kOfComplex<hyperbolic_cosine>},
    {"IMTANH(complex)",
     "The hyperbolic tangent of a complex number.",
     {R"(IMTANH("2i"))", "-2.18503986326152i"},
     kOfComplex<hyperbolic_tangent>,
     {Trait::only_in_sheets}},
    {"IMCOTH(complex)",
     "The hyperbolic cotangent of a complex number.",
     {"IMCOTH(2)", "1.03731472072755"},
     kOfNonZero<hyperbolic_cotangent>,
     {Trait::only_in_sheets}},
    {"IMSECH(complex)",
     "The hyperbolic secant of a complex number.",
     {"IMSECH(2)", "0.26580222883408"},
     kOfComplex<reciprocal<hyperbolic_cosine>>},
    {"IMCSCH(complex)",
     "The hyperbolic cosecant of a complex number.",
     {"IMCSCH(2)", "0.275720564771783"},
     kOfNonZero<hyperbolic_cosecant>},
};

// Sheets lists these with the mathematical functions.
constexpr Builtin kMathFunctions[] = {
    {"IMLN(complex)",
     "The natural logarithm of a complex number, always written with i.",
     {R"(IMLN("-i"))", "-1.5707963267949i"},
     [](Context& context, Complex z) {
       return kOfNonZero<logarithm>(context, {z.number, 'i'});
     }},
    {"IMSQRT(complex)",
     "The principal square root of a complex number.",
     {R"(IMSQRT("5+12i"))", "3+2i"},
     kOfComplex<square_root>},
    {"IMPOWER(complex, exponent)",
     "A complex number to a real power.",
     {R"(IMPOWER("2+i", 2))", "3+4i"},
     [](Context& context, Complex z, double exponent) {
       return complex_text(power(z.number, exponent), z.unit, context);
     }},
};

}  // namespace

Family complex_functions() { return {"engineering", kFunctions}; }
Family complex_math_functions() { return {"math", kMathFunctions}; }

}  // namespace sheaf
