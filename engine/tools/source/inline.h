// Takes formulas back to Google Sheets: as one formula that needs no named function, or as definitions to type in.
//
// Inlining binds each function once, as a LAMBDA in one outer LET, so the result grows with the library and not with
// the calls. A LET name cannot see itself, so functions that recur are handed to one another as first arguments.
#pragma once

#include <string>

#include "engine/tools/debug/target.h"

namespace sheaf {

inline constexpr size_t kSheetsFormulaLength = 50'000;

// Without its `=`, in the workbook's locale, and on one line. It means the same when it stands on `sheet`.
// Throws LimitError for a result of many megabytes.
std::string inline_functions(const Workbook& workbook, const Target& target, int sheet);

// The fields of Sheets' dialog for a named function, as lines.
std::string describe_for_sheets(const Workbook& workbook, const NamedFunction& function);

}  // namespace sheaf
