// The parameter type of the date functions.
#pragma once

#include <cmath>

#include "engine/builtin/parameters.h"
#include "engine/value/dates.h"

namespace sheaf {

// As typed input is read, but a month's name may also touch the numbers, as in the idiom MONTH(name & 1).
std::optional<Value> read_date_or_time(std::string_view text, const Context& context);

// A date as its whole serial number. A negative number is refused unless it was written as a date before 1900.
struct Day {
  static Value coerce(const Value& argument, Context& context) {
    Value serial = argument.is_number() ? argument : coerce_to_number(argument, context);
    if (serial.is_error() && argument.is_text()) serial = read_date_or_time(argument.text(), context).value_or(serial);
    if (serial.is_error()) return serial;
    if (serial.number() < 0 && !serial.format().has_date()) return num_error("a date or time cannot be negative");
    return std::abs(serial.number()) < kFarthestSerial ? serial : num_error("the date is out of range");
  }
  static constexpr Parameter kParameter{Passing::scalar, coerce};
  static Day from(const Value& value, Context& /*context*/) {
    const double serial = std::floor(value.number());
    return {int64_t(serial), value.number() - serial};
  }

  CivilDate civil() const { return civil_date(serial); }

  int64_t serial;
  double time;  // the fraction of the day
};

inline Value date_value(int64_t serial) {
  if (std::abs(double(serial)) >= kFarthestSerial) return num_error("the resulting date is out of range");
  return {double(serial), kDateFormat};
}

}  // namespace sheaf
