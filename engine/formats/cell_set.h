// Sets of cells, and the set of all that follows from some cells.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "engine/grid/workbook.h"

namespace sheaf {

// It is kept as spans of columns.
class CellSet {
 public:
  bool contains(Cell cell) const { return overlaps(Range::of(cell)); }
  bool overlaps(const Range& range) const;
  // Gives the parts that are new.
  std::vector<Range> add(const Range& range);

 private:
  using Key = std::array<int, 3>;  // sheet, column and last row
  std::map<Key, int> tops_;
};

// All that depends on these cells, with its spills. After a million readers it may take in those of the cells
// between them too.
CellSet downstream(Workbook& workbook, std::vector<Range> to_follow, bool includes_them);

// The formulas that are volatile themselves, or through a function that they call.
std::vector<FormulaRun> volatile_runs(Workbook& workbook);

}  // namespace sheaf
