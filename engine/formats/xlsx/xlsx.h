// xlsx files, in and out, as Google Sheets writes them.
//
// Those conventions lose things: comments, ARRAYFORMULA, open ranges, the locale. A written file keeps them in
// attributes of a namespace that other programs ignore and drop when they save, so they can never go stale.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/formats/loading.h"

namespace sheaf::xlsx {

// Adds the file's sheets and names to the document. Throws FileError and LimitError.
void read(Loading& loading, std::string_view bytes, const std::string& path);

// Both calculate the workbook, and give the bytes of a file to be named `path`. They add to `notices` what it lacks,
// and what other programs will see differently.
std::string write(Document& document, const std::string& path, std::vector<std::string>& notices);
// The file is Document::original, with the edits made since and their results. Throws FileError.
std::string patch(Document& document, const std::string& path, std::vector<std::string>& notices);

}  // namespace sheaf::xlsx
