// Time zones come from the system's tzdata, which is kept current. ICU's own copy is as old as ICU is.
#pragma once

#include <optional>
#include <string_view>

namespace sheaf {

// How many seconds the zone's clocks are ahead of UTC at that instant. Nothing if there is no such zone.
std::optional<double> zone_offset(std::string_view zone, double unix_seconds);

}  // namespace sheaf
