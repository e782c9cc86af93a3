// Sheets ends every range at the sheet's edge, so A1:A9000 and B1:B9040 are of one size on a sheet of 1,000 rows.
// A file seldom says how large its sheets are, and cutting A1:A9000 and B2:B9001 at a guessed edge would give them two
// sizes. So a range is cut only where the formula disagrees with itself as it is written.
#pragma once

#include "engine/compile/expression.h"
#include "engine/syntax/formula.h"

namespace sheaf {

// Whether another of the formula's ranges starts in the same row and ends elsewhere, both far down the sheet.
bool ends_at_edge(const Formula& formula, const Reference& reference);

// The reference without its rows past the sheet's edge.
Expression cut_at_edge(Expression reference);

}  // namespace sheaf
