// All the state of a workbook, which the parts of the calculation share.
#pragma once

#include <map>

#include "engine/builtin/cell_source.h"
#include "engine/grid/demand.h"
#include "engine/grid/invalidation.h"
#include "engine/grid/names.h"
#include "engine/grid/stored_results.h"
#include "engine/grid/workbook.h"
#include "engine/value/locale/conventions.h"

namespace sheaf {

struct WorkbookState {
  explicit WorkbookState(const BuiltinRegistry& builtins) : names(builtins) {}

  // With the sheet only if it is not `from_sheet`.
  std::string address(const Range& range, int from_sheet = kNoSheet) const {
    return (range.sheet == from_sheet ? "" : quote_sheet(grid.sheets[range.sheet].name) + "!") + range_name(range);
  }
  // What a cell's formula may read, in the order of its references, and then what it was seen to read beyond those.
  std::vector<Range> ranges_read(const Run& run, Cell cell);

  CalculationOptions options;
  Iteration iteration;
  Conventions conventions;
  Names names;
  Compiler compiler{names};
  uint64_t generation = 1;  // of programs; it ends when a name or an option changes
  // Set once a formula has counted the sheets or sought one by a text, so that any may depend on which there are.
  std::atomic<bool> sheet_list_was_read{false};

  Grid grid;
  Dependencies dependencies{grid};
  Spills spills{grid};
  Invalidation invalidation{grid, dependencies, spills, names, conventions};
  Demand demand{grid, dependencies, spills, names};

  StoredResults stored;
  std::map<int, std::vector<HiddenRows>> hidden_rows;  // by sheet
};

}  // namespace sheaf
