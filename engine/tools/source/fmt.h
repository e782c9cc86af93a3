// Formats a .sheet file: lays out its formulas and aligns its tables. Comments, inputs and the order stay as they are.
#pragma once

#include <string>
#include <string_view>

#include "engine/formats/load.h"

namespace sheaf {

// The file's new bytes, with the line ends that it had. Throws FileError if it does not parse.
std::string format_sheet(std::string_view bytes, const std::string& path, size_t width,
                         const BuiltinRegistry& functions, const LoadOptions& options);

}  // namespace sheaf
