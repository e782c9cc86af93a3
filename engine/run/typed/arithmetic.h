// What the operations on doubles give. Blocks run these very functions, and the specialiser folds constants with them.
#pragma once

#include <cfloat>
#include <cmath>

#include "engine/run/typed/program.h"
#include "engine/value/decimal.h"

namespace sheaf::typed {

constexpr bool is_arithmetic(Op op) { return op <= Op::is_finite; }
constexpr bool is_condition(Op op) { return op >= Op::less && op <= Op::is_finite; }

// An operation with one operand ignores `b`.
template <Op kOp>
[[gnu::always_inline]] inline double compute(double a, double b) {
  if constexpr (kOp == Op::add) return a + b;
  if constexpr (kOp == Op::subtract) return a - b;
  if constexpr (kOp == Op::multiply || kOp == Op::both) return a * b;
  if constexpr (kOp == Op::divide) return a / b;
  if constexpr (kOp == Op::minimum) return a < b ? a : b;
  if constexpr (kOp == Op::maximum || kOp == Op::either) return a > b ? a : b;
  if constexpr (kOp == Op::negate) return -a;
  if constexpr (kOp == Op::absolute) return std::abs(a);
  if constexpr (kOp == Op::square_root) return std::sqrt(a);
  if constexpr (kOp == Op::floor) return std::floor(a);
  if constexpr (kOp == Op::truncate) return std::trunc(a);
  if constexpr (kOp == Op::snap)
    return a != b && std::isfinite(a) && std::isfinite(b) && compare_numbers(a, b) == 0 ? b : a;
  if constexpr (kOp == Op::less) return a < b ? 1 : 0;
  if constexpr (kOp == Op::less_equal) return a <= b ? 1 : 0;
  if constexpr (kOp == Op::equal) return a == b ? 1 : 0;
  if constexpr (kOp == Op::negation) return 1 - a;
  if constexpr (kOp == Op::is_finite) return std::abs(a) <= DBL_MAX ? 1 : 0;
}

// Calls visit.operator()<op>() for an arithmetic operation, and gives what it returns.
template <Op kFirst = Op::add, class Visit>
[[gnu::always_inline]] inline auto with_operation(Op op, Visit&& visit) {
  if constexpr (kFirst != Op::is_finite) {
    if (op != kFirst) return with_operation<static_cast<Op>(static_cast<int>(kFirst) + 1)>(op, visit);
  }
  return visit.template operator()<kFirst>();
}

}  // namespace sheaf::typed
