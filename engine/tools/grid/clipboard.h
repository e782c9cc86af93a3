// Cells as Google Sheets takes them from the clipboard: what one would type into each, between tabs. Pasted under
// `table` they give the same cells here, which table_row.h sees to.
#pragma once

#include "engine/formats/json.h"

namespace sheaf {

// Formulas are spelt for the workbook's locale, on one line and without comments. The cells of a spill are left empty,
// as their formula fills them again. With `inlines`, no formula needs a named function. Gives whether any still does.
bool write_for_pasting(const Workbook& workbook, const Range& cells, bool inlines, const TextSink& sink);

// The values as their cells show them, which is what Sheets itself copies. A text stays one.
void write_values_for_pasting(Workbook& workbook, const Range& cells, const TextSink& sink);

}  // namespace sheaf
