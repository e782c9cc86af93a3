// Calculates all that is pending, run by run.
#pragma once

#include "engine/grid/cell_evaluator.h"

namespace sheaf {

// The evaluator must have been started. If this throws, what was finished is kept and the rest stays pending.
// With a `reading`, it may leave what that does not depend on.
void calculate_pending(WorkbookState& state, CellEvaluator& cell_evaluator, const Reading* reading);

}  // namespace sheaf
