// Evaluates cells as they are read. Only meeting a cell that is in progress is a cycle, so a reference in a branch that
// is not taken never makes one. Cycles are found whole, as Tarjan finds components, so that their cells get the same
// values wherever the calculation enters them.
//
// Say A1 = B1 + 1, B1 = IF(C1, A1, 5), C1 = 2 < 1, and the calculation starts at A1. It reads B1, which is pending, so
// B1 is evaluated while A1 waits, and C1 while both wait. C1 is FALSE, so B1 never reads A1 and is 5, and A1 is 6. Were
// C1 TRUE, B1 would meet A1 in progress. B1 would then stay open until A1 ends, and both would become #REF! together.
#pragma once

#include "engine/grid/range_summaries.h"
#include "engine/grid/workbook_state.h"
#include "engine/run/evaluator.h"

namespace sheaf {

class CellEvaluator final : public CellSource {
 public:
  explicit CellEvaluator(WorkbookState& state)
      : state_(state), grid_(state.grid), evaluator_(*this, state.conventions) {}

  Evaluator& evaluator() { return evaluator_; }

  // Calculates a pending cell, and whatever it reads. If `may_give_up`, gives false with the cell still pending when it
  // starts a very long chain.
  bool calculate(Run& run, int row, bool may_give_up);
  // Finishes a pending cell with what a worker has found.
  void finish(Run& run, int row, Evaluator::Outcome&& outcome);
  // After an exception: the cells in progress are just pending again.
  void abandon();

  Value read(Cell cell, Context& context) override;
  Value prepare(const Range& range, Context& context) override;
  Value peek(Cell cell) const override {
    SHEAF_ASSERT(is_prepared(cell));
    const SheetColumn* column = grid_.find_column(cell.sheet, cell.column);
    return column ? column->values.peek_onward(cell.row) : Value();
  }
  CellBlock block(Cell first, int most) const override;
  void gather(Cell top, std::span<const int> rows, Value* values) const override;
  Size filled_size(const Range& range) const override;
  bool is_finished(const Range& range) const override;
  uint64_t stamp(const Range& range) const override;
  bool add_changed_rows(Cell top, uint64_t stamp, std::vector<int>& rows) const override;
  void depend_on(const Range& range, Context& context) override;
  Value find_range(std::string_view text, Context& context) override;
  std::optional<std::string> formula_text(Cell cell) const override;
  bool is_subtotal(Cell cell) const override;
  int sheet_count() const override {
    state_.sheet_list_was_read = true;
    return int(grid_.sheets.size());
  }
  std::string_view sheet_name(int sheet) const override { return grid_.sheets[sheet].name; }
  std::optional<int> find_sheet(std::string_view name) const override {
    state_.sheet_list_was_read = true;
    return state_.names.find_sheet(name);
  }
  Size sheet_size(int sheet) const override { return grid_.sheets[sheet].size(); }
  std::span<const HiddenRows> hidden_rows(int sheet) const override;
  std::optional<Range> spill_at(Cell cell) const override;

 private:
  static constexpr int64_t kNoCycle = INT64_MAX;

  struct Started {
    Cell cell;
    int64_t order;
  };
  struct InProgress : Started {
    Run* run;
    int64_t reaches = kNoCycle;  // the earliest cell in progress that it is known to read, by order
    size_t first_in_cycle = 0;   // in cycle_
    std::vector<Range> read_dynamically;
  };
  struct TooDeep {};

  bool is_prepared(Cell cell) const;
  bool is_plainly_finished(const Range& range) const;
  [[gnu::noinline]] bool has_none_pending(const Range& range) const;
  [[gnu::noinline]] Value calculate_range(const Range& range, Context& context);
  // False if the cell is part of a cycle that is still open.
  bool require(Cell cell, Context& context);
  bool require_stale_spills(const Range& range, Context& context);
  Started first_started_in(const Range& range);
  bool meet_in_progress(const Range& range);
  void push(Run& run, Cell cell);
  void pop();
  Evaluator::Outcome evaluate(const Run& run, Cell cell);
  void evaluate_top();
  void close_cycle();
  void iterate(std::vector<Cell> cells);
  Value cycle_error(Cell met) const;
  void store(const Run& run, Cell cell, Evaluator::Outcome&& outcome);
  bool keep_stored_solution(const std::vector<Cell>& cells);

  WorkbookState& state_;
  Grid& grid_;
  Evaluator evaluator_;
  RangeSummaries summaries_{grid_};
  std::vector<InProgress> stack_;
  int native_depth_ = 0;  // how many of those are on the C++ stack
  int64_t next_order_ = 0;
  std::vector<Cell> cycle_;         // evaluated, but in a cycle whose first cell is not
  std::map<Cell, int64_t> orders_;  // of those, and of the first `ordered_` on the stack, added when a cycle is met
  size_t ordered_ = 0;
  Value cycle_error_;
};

}  // namespace sheaf
