// Calculates the pending rows of a filled formula: as a typed loop where its inputs are finished, on several threads
// where it is costly, and otherwise a cell at a time.
#pragma once

#include <functional>

#include "engine/grid/cell_evaluator.h"

namespace sheaf {

// The run must be compiled. `count_done` hears of the progress, in cells.
void calculate_fill(WorkbookState& state, CellEvaluator& cells, Run& run, const std::function<void(int)>& count_done);

}  // namespace sheaf
