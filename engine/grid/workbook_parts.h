// What stands behind a Workbook's interface: which formulas an edit makes pending, and when and how much is calculated.
#pragma once

#include "engine/grid/cell_evaluator.h"

namespace sheaf {

struct Workbook::Parts : WorkbookState {
  using WorkbookState::WorkbookState;

  void check_room(const Range& range, int64_t cells) const;
  // Before an edit, stored results must have seen what they hold for.
  void seal_stored();
  void recalculate(const std::vector<Cell>& cells);
  // Before cells get new contents, of which `cells` are not blank.
  void replace(const Range& range, int64_t cells, bool are_inputs = true);
  // With the formulas in the range, and what reads it.
  void change(const Range& range);
  // Of the runs that overlap the range, or of all. Those that have no program yet are pending already.
  void invalidate_if(const std::optional<Range>& range, const std::function<bool(const Run&)>& is_affected);
  void invalidate(const std::optional<Range>& range);
  void drop_programs();
  void redefine(std::string_view name);
  // For a sheet that comes or goes.
  void redefine_sheet(std::string_view name);
  void invalidate_all();
  // With the clock not yet read, and new random numbers.
  EvaluationSettings fresh_settings();
  // With a `reading`, what that does not depend on may stay pending.
  void calculate(const Reading* reading = nullptr);
  void calculate_trusting_stored(const Reading* reading);
  // False if nothing was pending.
  bool calculate_once(const Reading* reading);
  void calculate_range(const Range& range);
  // What a formula outside the grid may read, as far as its text shows.
  void calculate_inputs(const Uses& uses, Cell at);
  Value evaluate(const FormulaPtr& formula, const Placement& placement, Evaluator::Want want);
  static uint64_t fresh_seed();

  std::optional<Range> spill_at(Cell cell) const { return cell_evaluator.spill_at(cell); }

  bool is_input(Cell cell) const { return !grid.find_run(cell) && !spill_at(cell); }

  CellEvaluator cell_evaluator{*this};
  std::map<std::tuple<const Formula*, int, bool>, std::unique_ptr<Program>> programs;  // of formulas outside the grid
  std::vector<Range> ranges_to_read;                                                   // kept for its room
  bool has_calculated = false;  // until then every formula is pending, and an edit has nothing to mark
  bool is_edited = true;
  // Nobody asked for the last calculation, so the next has its clock and its random numbers.
  bool keeps_settings = false;
  EvaluationSettings settings;  // of the last calculation
  uint64_t seed = fresh_seed();
  uint64_t draws_started = 0;
};

}  // namespace sheaf
