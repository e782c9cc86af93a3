// The functions of the bundled libraries, outside any workbook. The libraries are read at the first call.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "engine/formats/document.h"

namespace sheaf {

// Null if no library defines it.
const NamedFunction* find_library_function(std::string_view name);

// For CalculationOptions::hint_for_unknown_name.
std::string use_line_for(std::string_view name);

// Defines all of them in a workbook that has no file to say which it uses. Its own functions stay.
void lend_libraries(Workbook& workbook);

// The bundled libraries whose functions the document's own formulas name.
std::set<std::string> libraries_in_use(const Document& document);

}  // namespace sheaf
