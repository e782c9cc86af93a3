// The help for functions, made from their declarations.
#pragma once

#include <string>

#include "engine/grid/workbook.h"

namespace sheaf::cli {

// For a built-in, a named function or range, a function of a bundled library, or a family. Throws UsageError.
std::string help_for(std::string_view name, const Workbook& workbook);

// The families of built-ins, on one line.
std::string family_names(const BuiltinRegistry& functions);

// docs/functions.md
std::string function_reference(const BuiltinRegistry& functions);

}  // namespace sheaf::cli
