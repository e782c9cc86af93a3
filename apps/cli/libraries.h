// The functions of the bundled libraries, outside any workbook. The libraries are read at the first call.
#pragma once

#include <string_view>

#include "engine/grid/workbook.h"

namespace sheaf::cli {

// Null if no library defines it.
const NamedFunction* find_library_function(std::string_view name);

// Defines all of them in a workbook that has no file to say which it uses. Its own functions stay.
void lend_libraries(Workbook& workbook);

}  // namespace sheaf::cli
