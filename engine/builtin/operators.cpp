#include "engine/builtin/operators.h"

#include "engine/builtin/builtin.h"
#include "engine/value/coerce.h"
#include "engine/value/decimal.h"
#include "engine/value/sparkline.h"

namespace sheaf {
namespace {

template <Operator kOp>
constexpr auto kBinary = [](Formatted a, Formatted b) -> Value {
  if (kOp == Operator::divide && b->number() == 0) return div0_error();
  return {arithmetic<kOp>(a->number(), b->number()), result_format(kOp, a->format(), b->format())};
};

template <Operator kOp>
constexpr auto kUnary =
    [](Formatted a) { return Value(arithmetic<kOp>(a->number(), 0), result_format(kOp, a->format(), a->format())); };

template <Operator kOp>
constexpr auto kComparison = [](const Value& a, const Value& b) { return holds_between(kOp, a, b); };

Value joined(const Value& a, const Value& b, const Conventions& conventions) {
  const std::string spelt_a = a.is_text() ? std::string() : plain_text(a, conventions);
  const std::string spelt_b = b.is_text() ? std::string() : plain_text(b, conventions);
  const std::string_view first = a.is_text() ? a.text() : spelt_a;
  const std::string_view second = b.is_text() ? b.text() : spelt_b;
  char room[256];
  if (first.size() + second.size() > sizeof room) return checked_text(std::string(first).append(second));
  return std::string_view(room, std::copy(second.begin(), second.end(), std::copy(first.begin(), first.end(), room)));
}

// In the order of Operator.
constexpr Builtin kOperators[] = {
    {"ADD(value1, value2)", "The sum of two numbers, as `+`.", {"ADD(2, 3)", "5"}, kBinary<Operator::add>},
    {"MINUS(value1, value2)",
     "The difference of two numbers, as `-`.",
     {"MINUS(5, 3)", "2"},
     kBinary<Operator::subtract>},
    {"MULTIPLY(factor1, factor2)",
     "The product of two numbers, as `*`.",
     {"MULTIPLY(2, 3)", "6"},
     kBinary<Operator::multiply>},
    {"DIVIDE(dividend, divisor)",
     "One number divided by another, as `/`.",
     {"DIVIDE(3, 2)", "1.5"},
     kBinary<Operator::divide>},
    {"POW(base, exponent)",
     "A number raised to a power, as `^`.",
     {"POW(2, 5)", "32"},
     kBinary<Operator::power>,
     {.aliases = "POWER"}},
    {"CONCAT(value1, value2)",
     "Two values joined as text, as `&`.",
     {R"(CONCAT("No. ", 5))", "No. 5"},
     [](Context& context, const Value& a, const Value& b) {
       if (is_sparkline(a) || is_sparkline(b)) return value_error("a sparkline cannot be joined to text");
       return joined(a, b, context.conventions());
     }},
    {"EQ(value1, value2)",
     "Whether two values are equal, as `=`.",
     {R"(EQ("a", "A"))", "TRUE"},
     kComparison<Operator::equal>},
    {"NE(value1, value2)",
     "Whether two values differ, as `<>`.",
     {R"(NE(1, "1"))", "TRUE"},
     kComparison<Operator::not_equal>},
    {"LT(value1, value2)",
     "Whether the first value is less, as `<`.",
     {"LT(1, 2)", "TRUE"},
     kComparison<Operator::less>},
    {"LTE(value1, value2)",
     "Whether the first value is less or equal, as `<=`.",
     {"LTE(2, 2)", "TRUE"},
     kComparison<Operator::less_equal>},
    {"GT(value1, value2)",
     "Whether the first value is greater, as `>`.",
     {"GT(1, 2)", "FALSE"},
     kComparison<Operator::greater>},
    {"GTE(value1, value2)",
     "Whether the first value is greater or equal, as `>=`.",
     {"GTE(2, 2)", "TRUE"},
     kComparison<Operator::greater_equal>},
    {"UMINUS(value)", "A number with its sign reversed.", {"UMINUS(4)", "-4"}, kUnary<Operator::negate>},
    {"UPLUS(value)", "A value unchanged.", {"UPLUS(4)", "4"}, [](const Value& value) { return value; }},
    {"UNARY_PERCENT(percentage)",
     "A number divided by 100, as `%`.",
     {"UNARY_PERCENT(25)", "0.25"},
     kUnary<Operator::percent>},
};

}  // namespace

double power(double base, double exponent) {
  // An odd root of a negative number is real.
  if (base < 0 && std::abs(exponent) < 1 && exponent != 0) {
    const double root = std::round(1 / exponent);
    if (std::fmod(root, 2) != 0 && compare_numbers(root, 1 / exponent) == 0) return -std::pow(-base, exponent);
  }
  return std::pow(base, exponent);
}

bool holds_between(Operator comparison, const Value& a, const Value& b) {
  if (comparison == Operator::equal || comparison == Operator::not_equal) {
    return equal(a, b) == (comparison == Operator::equal);
  }
  const int order = compare(a, b);
  return with_numeric_operator(comparison, [&]<Operator kOp>() {
    if constexpr (is_comparison(kOp)) return holds<kOp>(order, 0);
    return false;
  });
}

// Assumed: the first formatted operand wins, but for the cases below.
Format result_format(Operator op, Format a, Format b) {
  if (op == Operator::add && a.has_date() != b.has_date()) {
    const auto [date, other] = a.has_date() ? std::pair(a, b) : std::pair(b, a);
    if (date.kind() == FormatKind::date_time || !other.is_temporal()) return date;
    return date == kIsoDateFormat ? kIsoDateTimeFormat : kDateTimeFormat;
  }
  if (op == Operator::subtract && a.has_date() && b.has_date()) return kAutomatic;
  if (op == Operator::multiply || op == Operator::divide || op == Operator::power) {
    // (end - start) * 24 is a number of hours, and price * (1 + rate) is a price.
    const auto is_moment = [](Format format) { return format.has_date() || format.kind() == FormatKind::time; };
    if (is_moment(a)) a = kAutomatic;
    if (is_moment(b) || b.kind() == FormatKind::percent) b = kAutomatic;
  }
  return a.is_automatic() ? b : a;
}

std::span<const Builtin> operator_builtins() { return kOperators; }

const Builtin& operator_builtin(Operator op) { return kOperators[size_t(op) - (op > Operator::span ? 1 : 0)]; }

}  // namespace sheaf
