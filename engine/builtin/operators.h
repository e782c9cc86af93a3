// What the operators mean. The evaluator's nodes and the register programs both compute with these, and so agree to
// the bit. For all but plain numbers, an operator is a call of the built-in that Sheets names it after.
#pragma once

#include <span>

#include "engine/syntax/formula.h"

namespace sheaf {

struct Builtin;

double power(double base, double exponent);

constexpr bool is_comparison(Operator op) { return op >= Operator::equal && op <= Operator::greater_equal; }

// May give a number that is not finite. A unary operator ignores `b`.
template <Operator kOp>
double arithmetic(double a, double b) {
  if constexpr (kOp == Operator::add) return a + b;
  if constexpr (kOp == Operator::subtract) return a - b;
  if constexpr (kOp == Operator::multiply) return a * b;
  if constexpr (kOp == Operator::divide) return a / b;
  if constexpr (kOp == Operator::power) return b == 2 ? a * a : power(a, b);
  if constexpr (kOp == Operator::negate) return -a;
  if constexpr (kOp == Operator::percent) return a / 100;
}

template <Operator kOp, class T>
bool holds(T a, T b) {
  if constexpr (kOp == Operator::equal) return a == b;
  if constexpr (kOp == Operator::not_equal) return a != b;
  if constexpr (kOp == Operator::less) return a < b;
  if constexpr (kOp == Operator::less_equal) return a <= b;
  if constexpr (kOp == Operator::greater) return a > b;
  if constexpr (kOp == Operator::greater_equal) return a >= b;
}

// For any two single values but errors.
bool holds_between(Operator comparison, const Value& a, const Value& b);

// Calls visit.operator()<op>() for an operator on numbers, and gives what it returns.
template <class Visit>
[[gnu::always_inline]] inline auto with_numeric_operator(Operator op, Visit&& visit) {
  // clang-format off
  switch (op) {
    case Operator::add: return visit.template operator()<Operator::add>();
    case Operator::subtract: return visit.template operator()<Operator::subtract>();
    case Operator::multiply: return visit.template operator()<Operator::multiply>();
    case Operator::divide: return visit.template operator()<Operator::divide>();
    case Operator::power: return visit.template operator()<Operator::power>();
    case Operator::equal: return visit.template operator()<Operator::equal>();
    case Operator::not_equal: return visit.template operator()<Operator::not_equal>();
    case Operator::less: return visit.template operator()<Operator::less>();
    case Operator::less_equal: return visit.template operator()<Operator::less_equal>();
    case Operator::greater: return visit.template operator()<Operator::greater>();
    case Operator::greater_equal: return visit.template operator()<Operator::greater_equal>();
    case Operator::negate: return visit.template operator()<Operator::negate>();
    default: return visit.template operator()<Operator::percent>();
  }
  // clang-format on
}

constexpr bool is_numeric_operator(Operator op) {
  return op != Operator::concat && op != Operator::span && op != Operator::plus;
}

// The format of an arithmetic result. A unary operator has its operand's format as both.
Format result_format(Operator op, Format a, Format b);

// ADD, MINUS and so on; `:` has none.
std::span<const Builtin> operator_builtins();
const Builtin& operator_builtin(Operator op);

}  // namespace sheaf
