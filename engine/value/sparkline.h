// A sparkline is a value of its own, as in Sheets. It is stored as an empty text that carries a drawing, because
// empty text is what files and the functions of text see. Comparisons, `&`, the totals and TYPE tell it apart.
#pragma once

#include <string_view>

#include "engine/value/value.h"

namespace sheaf {

// The drawing is a line of block characters.
Value make_sparkline(std::string_view drawing);

inline bool is_sparkline(const Value& value) { return value.is_text() && value.shared_text().is_sparkline(); }
std::string_view drawing_of(const Value& sparkline);

}  // namespace sheaf
