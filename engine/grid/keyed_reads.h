// Narrows an edit to the rows of a fill that can see it. VLOOKUP(C1, $A:$B, 2, FALSE) refers to all of column B, but
// a new input in B7 matters only to the rows whose cell in column C may equal A7. The same holds for the values of
// XLOOKUP, SUMIF and their like. If a key changes too, that edit reaches its readers in the usual way.
#pragma once

#include "engine/grid/grid.h"

namespace sheaf {

class Conventions;

// Of `rows`, those that can see a change from one input to another in that cell. Nothing if any may.
std::optional<std::vector<Rows>> rows_that_see(Cell changed, const Run& run, Rows rows, const Grid& grid,
                                               const Scope& scope, const Conventions& conventions);

}  // namespace sheaf
