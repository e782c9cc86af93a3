#include "engine/builtin/parameters.h"

#include <fmt/core.h>

#include "engine/value/coerce.h"

namespace sheaf {

Value coerce_to_number(const Value& argument, Context& context) { return to_number(argument, context.conventions()); }
Value coerce_to_boolean(const Value& argument, Context& /*context*/) { return to_boolean(argument); }
Value coerce_to_text(const Value& argument, Context& context) { return to_text(argument, context.conventions()); }

Value coerce_by_rule(const Value& argument, Context& context, const NumberRule& rule, bool whole) {
  constexpr double kLargestWhole = 0x1p53;
  Value given = to_number(argument, context.conventions());
  if (given.is_error()) return given;
  const double number = whole ? std::clamp(std::trunc(given.number()), -kLargestWhole, kLargestWhole) : given.number();
  const auto refuse = [&](std::string_view relation, double bound) {
    return make_error(rule.error, fmt::format("must be {} {}, but is {}", relation, describe(bound), describe(given)));
  };
  if (rule.excludes_low ? number <= rule.low : number < rule.low) {
    return refuse(rule.excludes_low ? "above" : "at least", rule.low);
  }
  if (rule.excludes_high ? number >= rule.high : number > rule.high) {
    return refuse(rule.excludes_high ? "below" : "at most", rule.high);
  }
  return {number, given.format()};
}

}  // namespace sheaf
