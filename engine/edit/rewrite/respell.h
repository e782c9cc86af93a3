// Rewrites a source for another locale, so that it holds the same values and formulas there.
#pragma once

#include <string>

#include "engine/formats/sheet/statement.h"

namespace sheaf {

// The workbook is what the source loads as. The line `set locale` is left to the caller.
std::string respelt(const Source& source, const Workbook& workbook, std::string_view locale);

}  // namespace sheaf
