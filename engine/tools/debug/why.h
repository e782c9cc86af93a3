// Explains a value. An error is followed from cell to cell and from call to call, to the expression that made it.
// Any other value is shown with the cells that it reads and the cells that read it.
#pragma once

#include <string>

#include "engine/tools/debug/target.h"

namespace sheaf {

// As lines.
std::string why(Workbook& workbook, const Target& target);

}  // namespace sheaf
