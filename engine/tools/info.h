// What a workbook holds, for someone who has not seen it: above all, where values go in and where they come out.
#pragma once

#include <string>
#include <vector>

#include "engine/grid/workbook.h"

namespace sheaf {

struct SheetInfo {
  Size used;
  int64_t constants = 0;
  int64_t formulas = 0;
};

// The labels are texts, or blank if there is none.
struct LabelledCell {
  Cell cell;
  Value value;
  Value label;    // the text just to its left, or else its heading, or else the last text in its row, or else its name
  Value heading;  // the text at the top of the cells above it
};

// The lists of cells run row by row.
struct WorkbookInfo {
  std::vector<SheetInfo> sheets;
  std::vector<const NamedFunction*> functions;  // its own, and those of libraries that it calls
  std::vector<LabelledCell> inputs;             // the constants that formulas read
  std::vector<LabelledCell> outputs;            // the formulas that no formula reads, nor any cell of their spills
};

WorkbookInfo info(Workbook& workbook);

// One listed cell, or a column of them, such as data or a fill.
struct LabelledRange {
  Range cells;
  const LabelledCell* first;
};

// Joins the cells of a column that are many and adjacent, so that a list of them is short enough to read.
std::vector<LabelledRange> in_blocks(const std::vector<LabelledCell>& cells);

}  // namespace sheaf
