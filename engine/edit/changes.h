// Finds the cells whose values have changed. It keeps a copy of the values that it last saw, and compares only the
// columns whose stamps have moved. So calculating pays nothing for it, and it works across a new load too.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/grid/column.h"
#include "engine/grid/workbook.h"

namespace sheaf {

class ChangeTracker {
 public:
  // Calculates, and gives the stretches of columns that differ from the last call: by sheet, then column, then row.
  std::vector<Range> update(Workbook& workbook);
  // Call this when the workbook is a new one or has lost a sheet, as equal stamps then prove nothing.
  void forget_stamps() { trusts_stamps_ = false; }

 private:
  struct SeenColumn {
    Column values;
    std::optional<uint64_t> stamp;
  };

  std::map<std::string, std::vector<SeenColumn>> sheets_;  // by name
  bool trusts_stamps_ = false;
};

}  // namespace sheaf
