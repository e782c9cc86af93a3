// The part of typed input that reads dates, times of day and durations.
#pragma once

#include <optional>
#include <string_view>

#include "engine/value/value.h"

namespace sheaf {

class Conventions;

// The serial number, with the format that it was written in.
std::optional<Value> parse_date_or_time(std::string_view text, const Conventions& conventions);

}  // namespace sheaf
