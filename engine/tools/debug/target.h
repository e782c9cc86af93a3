// What a tool is asked about. `sheaf trace FILE B7` means the formula in B7, not the reference to it.
#pragma once

#include <optional>

#include "engine/grid/workbook.h"
#include "engine/run/observer.h"

namespace sheaf {

struct Target {
  FormulaPtr formula;  // as it reads in its cell
  FormulaPtr written;  // the same nodes, as the file has them for the first cell of a fill
  Placement placement;
  std::optional<Range> cells;  // what was asked for, if that was a reference or the name of one

  std::optional<Cell> cell() const;  // the one that holds the formula, if any
  // Where the file has a node of any formula. References change in length along a fill, so this may be in `written`.
  SourcePlace place_of(const Formula& owner, const SyntaxNode& node) const;
};

// The formula of the cell that `formula` names, or of the spill that covers that cell. Otherwise `formula` itself.
Target find_target(Workbook& workbook, const FormulaPtr& formula, int sheet);
// The cell must hold a formula.
Target target_in(const Workbook& workbook, Cell cell);

// Evaluates the target, and nothing else, under the observer.
Value observe(Workbook& workbook, const Target& target, Observer& observer);

}  // namespace sheaf
