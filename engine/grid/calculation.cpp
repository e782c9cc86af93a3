#include "engine/grid/calculation.h"

#include "engine/grid/fill.h"
#include "engine/grid/schedule.h"
#include "engine/run/workers.h"

namespace sheaf {
namespace {

// The runs in their order. Workers may take on the single cells among them that wait for nothing.
class Calculation final : Job {
 public:
  Calculation(WorkbookState& state, CellEvaluator& cell_evaluator)
      : state_(state), grid_(state.grid), cells_(cell_evaluator), evaluator_(cell_evaluator.evaluator()) {
    least_cost = 50'000;
    most_timed_at_once = 4;
    most_shared_at_once = 64;
    is_ordered = false;
  }

  void run_all(const Reading* reading) {
    state_.invalidation.after_spills();
    while (select_pending(reading)) {
      order_ = schedule(grid_, state_.spills);
      count = std::ssize(order_);
      std::atomic<float> cost{0};
      run_job(evaluator_, *this, cost);
      state_.invalidation.after_spills();
      if (grid_.pending.runs().empty()) state_.spills.fit_sheets();
      state_.invalidation.after_spills();
    }
  }

 private:
  // False if nothing is left to do.
  bool select_pending(const Reading*& reading) {
    compile_pending();
    const bool has_choice = !grid_.pending.runs().empty() || !grid_.set_aside.runs().empty();
    if (reading && has_choice && !state_.demand.select(*reading)) reading = nullptr;
    int64_t cells = 0;
    for (const Run* run : grid_.pending.runs()) cells += std::min<int64_t>(run->cells.rows(), run->pending->count());
    done_ = 0;
    if (cells > 0) state_.options.control->cells_to_do.store(cells, std::memory_order_relaxed);
    return !grid_.pending.runs().empty();
  }

  void compile_pending() {
    for (Run* run : grid_.pending.runs()) {
      SharedFormula& shared = *run->shared;
      // A cell may have become part of a fill since it was compiled.
      const bool is_fill = !run->cells.is_cell() || run->shared.use_count() > 1;
      if (shared.generation() != state_.generation ||
          (is_fill && (!shared.program() || !shared.program()->is_for_fill))) {
        evaluator_.poll();
        shared.compile(state_.compiler, run->cells.sheet, is_fill ? Compiler::Use::fill : Compiler::Use::cell,
                       state_.generation);
      }
      if (std::exchange(run->generation, state_.generation) != state_.generation) grid_.enlist(*run);
    }
  }

  void count_done(int cells) { state_.options.control->cells_done.store(done_ += cells, std::memory_order_relaxed); }

  void run(int64_t begin, int64_t end) override {
    for (Run* run : std::span(order_).subspan(begin, end - begin)) {
      settle();
      if (!run->cells.is_cell()) {
        calculate_fill(state_, cells_, *run, [this](int cells) { count_done(cells); });
      } else if (run->pending->contains(run->cells.top)) {
        cells_.calculate(*run, run->cells.top, false);
        settle();
        count_done(1);
      }
      if (!run->pending->first_in(run->rows())) grid_.pending.remove(*run);
    }
  }

  void run_apart(Evaluator& worker, int64_t begin, std::span<Evaluator::Outcome> results) override {
    for (Evaluator::Outcome& result : results) {
      const Run& run = *order_[begin++];
      const auto is_finished = [&](const SheetReference& target) {
        const std::optional<Range> range = covered_by(target, run.cells);
        return !range || cells_.is_finished(*range);
      };
      const Program* program = run.shared->program();
      if (!run.cells.is_cell() || !program || !program->may_be_costly() || !run.pending->contains(run.cells.top) ||
          !std::ranges::all_of(run.uses().references, is_finished)) {
        continue;
      }
      try {
        result = worker.evaluate(program->code, {run.cells.corner()});
      } catch (const NeedsMainThread&) {
        continue;  // that says nothing of the other formulas
      }
    }
  }

  void keep(int64_t item, Evaluator::Outcome&& result) override {
    Run& run = *order_[item];
    cells_.finish(run, run.cells.top, std::move(result));
    grid_.pending.remove(run);
    count_done(1);
  }

  // Between cells, when nothing is borrowed or in progress.
  void settle() {
    grid_.release_replaced();
    state_.invalidation.after_spills();
  }

  WorkbookState& state_;
  Grid& grid_;
  CellEvaluator& cells_;
  Evaluator& evaluator_;
  std::vector<Run*> order_;
  int64_t done_ = 0;
};

}  // namespace

void calculate_pending(WorkbookState& state, CellEvaluator& cell_evaluator, const Reading* reading) {
  try {
    Calculation(state, cell_evaluator).run_all(reading);
  } catch (...) {
    cell_evaluator.abandon();
    state.invalidation.after_spills();
    throw;
  }
}

}  // namespace sheaf
