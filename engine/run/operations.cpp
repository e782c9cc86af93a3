#include "engine/run/operations.h"

#include <fmt/format.h>

#include "engine/builtin/stacking.h"
#include "engine/run/call.h"
#include "engine/run/evaluator.h"
#include "engine/value/decimal.h"

namespace sheaf {
namespace {

constexpr int64_t kSmallArray = 256;

// A plain number, or a small array of them.
struct PlainNumbers {
  static std::optional<PlainNumbers> of(const Value& value, const double& room) {
    if (value.is_plain_number()) return PlainNumbers{&room, {1, 1}};
    if (!value.is_array()) return std::nullopt;
    const Array& array = value.array();
    const bool is_plain = !array.is_deferred() && array.is_numeric() && array.format().is_automatic();
    return is_plain && array.count() > 0 && array.count() <= kSmallArray
               ? std::optional(PlainNumbers{array.numbers().data(), array.size()})
               : std::nullopt;
  }

  const double* first;
  Size size;
};

// Gives blank unless every result is a number.
template <Operator kOp>
Value on_small_arrays(PlainNumbers a, PlainNumbers b) {
  const Size size{std::max(a.size.rows, b.size.rows), std::max(a.size.columns, b.size.columns)};
  const auto stretches = [&](Size own) {
    return (own.rows == 1 || own.rows == size.rows) && (own.columns == 1 || own.columns == size.columns);
  };
  if (size.count() < 2 || !stretches(a.size) || !stretches(b.size)) return {};
  NumericArray result = new_numeric_array(size);
  double* out = result.numbers;
  double poison = 0;  // becomes NaN with any result that is not finite
  const int a_step = a.size.columns > 1;
  const int b_step = b.size.columns > 1;
  for (int row = 0; row < size.rows; ++row) {
    const double* x = a.first + (a.size.rows > 1 ? row * a.size.columns : 0);
    const double* y = b.first + (b.size.rows > 1 ? row * b.size.columns : 0);
    for (int column = 0; column < size.columns; ++column, ++out) {
      *out = arithmetic<kOp>(x[column * a_step], y[column * b_step]);
      poison += *out * 0;
    }
  }
  return poison == 0 ? std::move(result.value) : Value();
}

// Gives blank for whatever is left to the operator's built-in.
template <Operator kOp>
Value on_numbers(const Value& a, const Value& b, const Evaluator& evaluator) {
  if constexpr (is_comparison(kOp)) {
    return a.is_number() && b.is_number() ? Value(holds<kOp>(compare_numbers(a.number(), b.number()), 0)) : Value();
  } else {
    const double x = a.is_number() ? a.number() : 0;
    const double y = b.is_number() ? b.number() : 0;
    if (a.is_number() && b.is_number()) {
      const double result = arithmetic<kOp>(x, y);
      return std::isfinite(result) ? Value(result, result_format(kOp, a.format(), b.format())) : Value();
    }
    if (!evaluator.in_array_mode() || !evaluator.settings().optimize) return {};
    const std::optional<PlainNumbers> left = PlainNumbers::of(a, x);
    const std::optional<PlainNumbers> right = left ? PlainNumbers::of(b, y) : std::nullopt;
    return right ? on_small_arrays<kOp>(*left, *right) : Value();
  }
}

}  // namespace

Value operate(Operator op, Value& a, Value& b, Frame& frame) {
  const bool is_unary = op > Operator::span;
  Evaluator& evaluator = frame.evaluator;
  if (a.is_range() && a.range().is_cell() && !has_many(b)) a = evaluator.cells().read(a.range().corner(), evaluator);
  if (b.is_range() && b.range().is_cell() && !a.is_range() && !a.is_array())
    b = evaluator.cells().read(b.range().corner(), evaluator);
  if (is_numeric_operator(op)) {
    Value result =
        with_numeric_operator(op, [&]<Operator kOp>() { return on_numbers<kOp>(a, is_unary ? a : b, evaluator); });
    if (!result.is_blank()) return result;
  }
  const auto is_simple = [](const Value& value) { return value.type() <= Type::text && !value.is_range(); };
  const bool are_simple = is_simple(a) && is_simple(b);
  if (are_simple && is_comparison(op)) return holds_between(op, a, b);
  Value operands[] = {std::move(a), std::move(b)};
  const std::span arguments(operands, is_unary ? 1U : 2U);
  return are_simple && op == Operator::concat ? call_ready(operator_builtin(op), arguments, frame)
                                              : call_builtin(operator_builtin(op), arguments, frame);
}

Value join_literal(std::span<const Value> parts, bool side_by_side, Evaluator& evaluator) {
  if (!parts.empty() &&
      std::ranges::all_of(parts, [](const Value& part) { return part.type() <= Type::error && !part.is_range(); })) {
    const int count = int(parts.size());
    return array_of(side_by_side ? Size{1, count} : Size{count, 1}, parts);
  }
  std::vector<Table> tables;
  tables.reserve(parts.size());
  for (const Value& part : parts) {
    if (part.is_range()) {
      if (Value cycle = evaluator.cells().prepare(part.range(), evaluator); cycle.is_error()) return cycle;
    }
    tables.emplace_back(part, evaluator.cells());
  }
  Value joined = side_by_side ? join_side_by_side(tables) : stack_blocks(tables);
  return joined.is_error() ? attributed(joined) : joined;
}

Value refusal_to_apply(const Value& callee, size_t argument_count, std::string_view variable) {
  if (callee.is_error()) return callee;
  if (!callee.is_lambda() && !variable.empty()) {
    const std::string_view type = type_name(callee.type());
    return failure(ErrorKind::value, fmt::format("the variable {} is {} {}, and only a lambda can be called", variable,
                                                 callee.is_array() ? "an" : "a", type));
  }
  if (!callee.is_lambda()) {
    return failure(ErrorKind::value, fmt::format("only a lambda can be called, not this {}", type_name(callee.type())));
  }
  const size_t wanted = Closure::of(callee).code.parameters.size();
  return failure(ErrorKind::na, fmt::format("the lambda takes {} argument{}, but got {}", wanted,
                                            wanted == 1 ? "" : "s", argument_count));
}

}  // namespace sheaf
