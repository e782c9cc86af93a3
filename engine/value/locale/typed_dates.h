// The part of typed input that reads dates, times of day and durations.
#pragma once

#include <optional>
#include <string_view>

#include "engine/value/value.h"

namespace sheaf {

class Conventions;

// The serial number, with the format that it was written in.
std::optional<Value> parse_date_or_time(std::string_view text, const Conventions& conventions);
// Two numbers around a full stop, such as 3.7 or 7.2026, in a locale with such dates and a decimal comma.
std::optional<Value> parse_dotted_date(std::string_view text, const Conventions& conventions);

}  // namespace sheaf
