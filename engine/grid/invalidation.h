// Makes pending whatever a change may affect, through references, spills and the sizes of sheets.
#pragma once

#include "engine/grid/dependencies.h"
#include "engine/grid/spills.h"

namespace sheaf {

class Conventions;

class Invalidation {
 public:
  Invalidation(Grid& grid, Dependencies& dependencies, Spills& spills, const Scope& scope,
               const Conventions& conventions)
      : grid_(grid), dependencies_(dependencies), spills_(spills), scope_(scope), conventions_(conventions) {}

  // Each of these follows the change to its end.
  void before_edit(const Range& range);
  void before_input(Cell cell);  // for an input that takes the place of another, or of a blank
  void after_resize(int sheet);
  void of_runs(const std::vector<Run*>& runs);
  // Acts on what spills have changed during a calculation.
  void after_spills() {
    if (!spills_.changed_areas.empty() || !spills_.woken_anchors.empty() || !spills_.resized_sheets.empty())
      spread(false);
  }

 private:
  void spread(bool after_edit);
  void mark(Run& run, Rows rows, bool after_edit);
  Rows widened(Run& run, Rows rows) const;

  Grid& grid_;
  Dependencies& dependencies_;
  Spills& spills_;
  const Scope& scope_;
  const Conventions& conventions_;
  uint64_t wave_ = 1;
};

}  // namespace sheaf
