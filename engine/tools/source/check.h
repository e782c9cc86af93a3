// The linter: what loads, but is likely a mistake or would be refused by Google Sheets. It calculates nothing.
#pragma once

#include <string>
#include <vector>

#include "engine/formats/document.h"
#include "engine/formats/sheet/statement.h"

namespace sheaf {

// In the order of their places. `source` is the document's own file; its text is empty unless that is a .sheet file.
// What comes from other files is left to their own checks.
std::vector<Diagnostic> check(const Document& document, const Source& source);

}  // namespace sheaf
