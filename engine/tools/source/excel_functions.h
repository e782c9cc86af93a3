// The functions that Excel has and Google Sheets lacks.
#pragma once

#include <string_view>

namespace sheaf {

// How to do in Sheets what that function does, or "" if it is none of them. Ignores case.
std::string_view sheets_spelling(std::string_view excel_function);

}  // namespace sheaf
