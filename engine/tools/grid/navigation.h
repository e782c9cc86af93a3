// Where the keys of a grid lead.
#pragma once

#include "engine/grid/workbook.h"

namespace sheaf {

// The sheet as a grid shows it: with room below and beside what has been entered. Calculates nothing.
Size shown_size(const Workbook& workbook, int sheet);

// As Ctrl and an arrow key: to the end of the data that the cell is in, or else to the next data or the sheet's edge.
// `step` is one row or one column, in either direction.
Cell data_edge(Workbook& workbook, Cell from, Position step);

}  // namespace sheaf
