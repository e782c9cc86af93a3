// The rows of `set hidden` and `set filtered`, such as `3:5 9`, or `none`.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/builtin/cell_source.h"

namespace sheaf {

// Nothing if the text is malformed.
std::optional<std::vector<HiddenRows>> parse_hidden_rows(std::string_view text, bool are_filtered);
// Of those that are of that kind; empty if none is.
std::string hidden_rows_text(std::span<const HiddenRows> rows, bool are_filtered);

}  // namespace sheaf
