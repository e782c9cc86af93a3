// An xlsx file as it was opened, kept so that saving can patch it instead of writing a new one.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/builtin/cell_source.h"
#include "engine/grid/column.h"
#include "engine/grid/workbook.h"

namespace sheaf::xlsx {

// All that was entered in a workbook. Comparing it with the workbook later shows the edits, whoever made them.
struct Snapshot {
  struct Sheet {
    std::string name;
    Size size;
    std::vector<Column> inputs;
    std::vector<FormulaRun> runs;
    std::vector<FormattedRange> formats;
    std::vector<HiddenRows> hidden_rows;
  };

  explicit Snapshot(const Workbook& workbook);

  std::vector<Sheet> sheets;
  std::vector<NamedRange> names;
  std::vector<NamedFunction> functions;
  std::string locale;
  std::string timezone;
  Iteration iteration;
};

// A pivot table that the file defines in a part of its own, and whose cells it leaves empty.
struct PivotPlace {
  std::string part;
  Cell anchor;  // the cell with its formula
  Size size;    // as it was calculated on opening
};

struct Original {
  std::string bytes;
  Snapshot snapshot;
  std::string main_part;
  std::map<int, std::string> sheet_parts;
  std::vector<Format> formats;  // by style
  std::vector<PivotPlace> pivots;
  std::vector<Cell> failures;  // that gave an error on opening, where the file stores another result
  bool is_from_google = true;
  bool counts_from_1904 = false;
  bool has_decimal_commas = false;  // in the formulas that sheaf keeps in its own attributes
};

}  // namespace sheaf::xlsx
