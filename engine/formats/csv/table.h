// A CSV or TSV file as the values of cells.
#pragma once

#include <string>
#include <string_view>

#include "engine/formats/document.h"

namespace sheaf {

// Puts the text's first field at `corner`, and gives the size that it covers. Throws FileError and LimitError.
Size read_csv_table(std::string_view text, const std::string& path, Cell corner, Document& document);

}  // namespace sheaf
