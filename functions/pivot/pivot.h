// Pivot tables. To the grid, one is an ordinary formula that spills.
#pragma once

#include "engine/builtin/parameters.h"
#include "functions/pivot/definition.h"

namespace sheaf::pivot {

inline constexpr std::string_view kFunctionName = "PIVOTTABLE";

// Defined in table.cpp. The source's first row holds its headers. Throws Refusal.
Value lay_out(Context& context, const Table& source, const Definition& definition);

// Defined in lookup.cpp. The value that the table over `cell` shows for pairs of a field and a key.
Value look_up(Context& context, std::string_view value_name, Cell cell,
              std::span<const std::pair<std::string_view, Value>> keys);

}  // namespace sheaf::pivot
