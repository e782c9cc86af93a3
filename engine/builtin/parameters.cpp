#include "engine/builtin/parameters.h"

#include <fmt/format.h>

#include "engine/value/coerce.h"

namespace sheaf {

Value coerce_to_number(const Value& argument, Context& context) { return to_number(argument, context.conventions()); }
Value coerce_to_boolean(const Value& argument, Context& /*context*/) { return to_boolean(argument); }
Value coerce_to_text(const Value& argument, Context& context) { return to_text(argument, context.conventions()); }

Value coerce_by_rule(const Value& argument, Context& context, const NumberRule& rule, bool whole) {
  Value given = to_number(argument, context.conventions());
  if (given.is_error()) return given;
  const double number = whole ? to_whole(given.number()) : given.number();
  const auto refuse = [&](std::string_view relation, double bound) {
    return make_error(rule.error, fmt::format("must be {} {}, but is {}", relation, describe(bound), describe(given)));
  };
  if (rule.is_too_low(number)) {
    return refuse(rule.excludes_low ? "above" : "at least", rule.low);
  }
  if (rule.is_too_high(number)) {
    return refuse(rule.excludes_high ? "below" : "at most", rule.high);
  }
  return {number, given.format()};
}

}  // namespace sheaf
