// Broadcasting over large operands of one size, a block of stored cells at a time. Operators, IF and IFS take their
// plain cases on the spot. Any other function is called for each element, unless the same operands have come up before.
#pragma once

#include <functional>
#include <optional>

#include "engine/builtin/builtin.h"
#include "engine/builtin/operators.h"
#include "engine/value/decimal.h"
#include "engine/value/key_set.h"

namespace sheaf {

inline std::optional<Operator> operator_of(const Builtin& builtin) {
  const std::span<const Builtin> all = operator_builtins();
  if (std::less()(&builtin, all.data()) || !std::less()(&builtin, all.data() + all.size())) return std::nullopt;
  const auto index = int(&builtin - all.data());
  return Operator(index < int(Operator::span) ? index : index + 1);
}

// What an operator gives for two single values, or blank if only its built-in can say. A unary one takes its operand
// twice.
template <Operator kOp>
[[gnu::always_inline]] inline Value quick_result(const Value& a, const Value& b) {
  if constexpr (is_comparison(kOp)) {
    if (a.is_number() && b.is_number()) return holds<kOp>(compare_numbers(a.number(), b.number()), 0);
    if (a.is_text() && b.is_text() && !(a.text().empty() && b.text().empty()) &&
        (kOp == Operator::equal || kOp == Operator::not_equal)) {
      return same_text(a.shared_text(), b.shared_text()) == (kOp == Operator::equal);
    }
    return a.type() <= Type::text && b.type() <= Type::text ? holds_between(kOp, a, b) : Value();
  } else {
    if (a.type() > Type::boolean || b.type() > Type::boolean) return {};
    const double result = arithmetic<kOp>(a.is_blank() ? 0 : a.number(), b.is_blank() ? 0 : b.number());
    if (!std::isfinite(result)) return {};
    const bool is_plain = a.format().is_automatic() && b.format().is_automatic();
    return {result, is_plain ? kAutomatic : result_format(kOp, a.format(), b.format())};
  }
}

inline Value quick_result(Operator op, const Value& a, const Value& b) {
  if (!is_numeric_operator(op)) return {};
  return with_numeric_operator(op, [&]<Operator kOp>() { return quick_result<kOp>(a, b); });
}

// An argument that varies from element to element.
struct VaryingArgument {
  size_t index;
  Value holder;
  Table table;
};

// call() gives one element of the result, once the elements of the varying arguments stand in their places.
Value broadcast_in_blocks(Context& context, const Builtin& builtin, std::span<Value> arguments,
                          std::span<const VaryingArgument> varying, const std::function<Value()>& call);

}  // namespace sheaf
