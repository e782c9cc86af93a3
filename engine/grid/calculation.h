// Calculates all that is pending, run by run: as a column kernel where the formula is plain arithmetic, on several
// threads where it is costly, and otherwise a cell at a time.
#pragma once

#include "engine/grid/cell_evaluator.h"

namespace sheaf {

// The evaluator must have been started. If this throws, what was finished is kept and the rest stays pending.
// With a `reading`, it may leave what that does not depend on.
void calculate_pending(WorkbookState& state, CellEvaluator& cell_evaluator, const Reading* reading);

}  // namespace sheaf
