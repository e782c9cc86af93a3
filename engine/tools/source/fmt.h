// Formats a .sheet file: lays out its formulas and aligns its tables. Comments, inputs and the order stay as they are.
#pragma once

#include <string>
#include <string_view>

#include "engine/formats/load.h"
#include "engine/formats/sheet/statement.h"

namespace sheaf {

// The file's new bytes, with the line ends that it had. Throws FileError if it does not parse.
std::string format_sheet(std::string_view bytes, const std::string& path, size_t width,
                         const BuiltinRegistry& functions, const LoadOptions& options);

// The same for text that may be broken: a statement with a fault stays as it is. The workbook gives the locale.
std::string format_what_parses(const Source& source, const Workbook& workbook, size_t width);

}  // namespace sheaf
