// Sets aside the pending runs that what is being read does not depend on, so that one result costs only its own inputs.
//
// A walk back along references marks the runs that are needed. A formula that nothing refers to can still matter by
// spilling, so the walk also notes how far down and across each sheet it has met a blank or spilled cell. If B5 is read
// and is blank, then a formula in A1:B5 that may give an array is needed too, and one in C1 is not. The marks hold
// until formulas come or go, so a fit or a sweep walks only once.
#pragma once

#include <map>

#include "engine/grid/dependencies.h"
#include "engine/grid/spills.h"

namespace sheaf {

// What is about to be read.
struct Reading {
  std::span<const Range> ranges;
  std::span<const int> sized_sheets;  // whose size matters
};

// Thrown if a formula outside the grid reads more than its text shows, while some runs are set aside.
struct NeedsFullCalculation {};

class Demand {
 public:
  Demand(Grid& grid, const Dependencies& dependencies, const Spills& spills, const Scope& scope)
      : grid_(grid), dependencies_(dependencies), spills_(spills), scope_(scope) {}

  // Leaves just the needed runs in the pending list, all of which must be compiled. If finding them would cost more
  // than it can save, it puts every run back and gives false.
  bool select(const Reading& reading);
  // Puts every run back in the pending list.
  void select_all();

  // Lasts while a formula outside the grid is evaluated.
  class OutsideFormula {
   public:
    explicit OutsideFormula(Demand& demand) : demand_(demand) {
      demand.is_guarded_ = !demand.grid_.set_aside.runs().empty();
    }
    OutsideFormula(const OutsideFormula&) = delete;
    ~OutsideFormula() { demand_.is_guarded_ = false; }

   private:
    Demand& demand_;
  };
  // For a read that the formula's text does not show.
  void note_hidden_read() const {
    if (is_guarded_) throw NeedsFullCalculation{};
  }

 private:
  void start_again();
  bool walk();
  void need(Run& run);
  bool has_gap(const Range& range) const;
  void expose(int sheet, Size reach);
  bool may_spill_into_needed(const Run& run) const;

  Grid& grid_;
  const Dependencies& dependencies_;
  const Spills& spills_;
  const Scope& scope_;
  uint64_t layout_ = 0;  // of the grid, when the walk began
  uint64_t walk_ = 0;
  int64_t credit_ = 1 << 16;  // steps that it may still take
  std::vector<Range> unvisited_;
  std::map<int, Size> exposed_;  // by sheet; a spill matters only from an anchor within this
  bool has_exposed_more_ = false;
  uint64_t dynamic_version_ = 0;
  bool is_guarded_ = false;
};

}  // namespace sheaf
