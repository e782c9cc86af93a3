// The words that follow `as table` in a .sheet file, such as `without headers with totals columns "Item" "Cost"`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/run/definitions.h"

namespace sheaf {

// Empty for a table with headers and no totals.
std::string layout_text(const TableLayout& layout);
// The text may start with `as table`. Nothing if it is malformed.
std::optional<TableLayout> parse_layout(std::string_view text);

}  // namespace sheaf
