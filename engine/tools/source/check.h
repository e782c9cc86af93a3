// The linter: what does not load, and what does but is likely a mistake or would be refused by Google Sheets. It
// calculates nothing.
#pragma once

#include <vector>

#include "engine/formats/sheet/statement.h"
#include "engine/tools/source/finding.h"

namespace sheaf {

// The document's faults, if it was loaded with LoadOptions::recovers, and all other findings, in the order of their
// places. `source` is the document's own file; its text is empty unless that is a .sheet file. What comes from other
// files is left to their own checks, unless it keeps this one from loading.
std::vector<Finding> check(const Document& document, const Source& source);

}  // namespace sheaf
