#include "engine/grid/calculation.h"

#include "engine/grid/schedule.h"
#include "engine/run/registers.h"
#include "engine/run/workers.h"

namespace sheaf {
namespace {

constexpr int kLeastForKernel = 4;
constexpr float kCostlyCellNanoseconds = 2'000;
constexpr int64_t kCostlyRunNanoseconds = 200'000;
constexpr int kMostSharedAtOnce = 4096;

struct Task {
  Run* run;
  int row;
};

class Calculation {
 public:
  Calculation(WorkbookState& state, CellEvaluator& cell_evaluator)
      : state_(state),
        grid_(state.grid),
        cells_(cell_evaluator),
        evaluator_(cell_evaluator.evaluator()),
        workers_(evaluator_.workers()) {}

  void run(const Reading* reading) {
    state_.invalidation.after_spills();
    while (select_pending(reading)) {
      const std::vector<Run*> order = schedule(grid_, state_.spills);
      int64_t time = workers_ ? clock_nanoseconds() : 0;
      for (size_t next = 0; next < order.size();) {
        calculate_run(*order[next++]);
        if (!workers_) continue;
        const int64_t start = std::exchange(time, clock_nanoseconds());
        if (time - start < kCostlyRunNanoseconds) continue;
        share_single_cells(std::span(order).subspan(next), time - start);
        time = clock_nanoseconds();
      }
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
      if (shared.generation != state_.generation) {
        evaluator_.poll();
        shared.program = state_.compiler.compile(shared.formula, run->cells.sheet,
                                                 run->cells.is_cell() ? Compiler::Use::cell : Compiler::Use::fill);
        shared.generation = state_.generation;
      }
      if (std::exchange(run->generation, state_.generation) != state_.generation) grid_.enlist(*run);
    }
  }

  void count_done(int cells) { state_.options.control->cells_done.store(done_ += cells, std::memory_order_relaxed); }

  void calculate_run(Run& run) {
    if (!run.cells.is_cell()) {
      calculate_fill(run);
    } else if (run.pending->contains(run.cells.top)) {
      calculate_cell(run, run.cells.top, false);
      count_done(1);
    }
    if (!run.pending->first_in(run.rows())) grid_.pending.remove(run);
  }

  void calculate_fill(Run& run) {
    const RowSet& pending = *run.pending;
    const Code& code = run.program().code;
    may_share_ = workers_ != nullptr;
    may_turn_round_ = true;
    last_cost_ = 0;
    Batches batches(run.cells.rows(), false);
    for (int next = run.cells.top; const std::optional<int> first = pending.first_in({next, run.cells.bottom});) {
      const auto stretch = [&](int most) {
        return pending.stretch({*first, std::min(run.cells.bottom, *first + most - 1)});
      };
      const float cost = code.nanoseconds.load(std::memory_order_relaxed);
      const bool is_costly = may_share_ && batches.is_cost_trusted() && cost >= kCostlyCellNanoseconds;
      Rows rows = is_costly ? stretch(kMostSharedAtOnce) : Rows{};
      if (!is_costly || !share_rows(run, rows, cost)) {
        rows = stretch(code.kernel || !may_share_ ? kBlockSize : int(std::min<int64_t>(batches.next(), kBlockSize)));
        if (code.kernel && rows.count() >= kLeastForKernel) run_kernel(run, rows);
        calculate_rows(run, rows);
      }
      count_done(rows.count());
      next = rows.last + 1;
    }
  }

  // Those that are still pending, by the tree.
  void calculate_rows(Run& run, Rows rows) {
    const RowSet& pending = *run.pending;
    if (!pending.first_in(rows)) return;
    const int64_t start = may_share_ ? clock_nanoseconds() : 0;
    for (int row = rows.first; row <= rows.last; ++row) {
      if (!pending.contains(row) || calculate_cell(run, row, may_turn_round_)) continue;
      // Each cell seems to wait for the one below, so the other end is the place to start.
      may_turn_round_ = false;
      for (int upward = run.cells.bottom; upward >= row; --upward) {
        if (pending.contains(upward)) calculate_cell(run, upward, false);
      }
    }
    std::atomic<float>& cost = run.program().code.nanoseconds;
    if (may_share_ && cost.load(std::memory_order_relaxed) >= 0) {
      // One cold cell, or one interruption, must not make a light formula look costly.
      const int64_t elapsed = clock_nanoseconds() - start;
      const float each = elapsed < kCostlyRunNanoseconds ? 0 : float(elapsed) / float(rows.count());
      cost.store(std::min(each, std::exchange(last_cost_, each)), std::memory_order_relaxed);
    }
  }

  bool calculate_cell(Run& run, int row, bool may_give_up) {
    const bool is_done = cells_.calculate(run, row, may_give_up);
    settle();
    return is_done;
  }

  // Between cells, when nothing is borrowed or in progress.
  void settle() {
    grid_.release_replaced();
    state_.invalidation.after_spills();
  }

  std::optional<Range> source_of(const Kernel::Input& input, const Run& run, const Range& cells) const {
    if (input.kind == Kernel::Input::Kind::cell) return covered_by(input.cell, cells);
    // After iteration, the total above may be a round behind its cells.
    const int first_row = std::max(run.cells.top + 1, run.program().code.kernel->first_row);
    if (cells.top < first_row || state_.iteration.count > 0) return std::nullopt;
    return Range::of(cells.at(-1, 0), cells.size());
  }

  // Finishes the rows whose inputs are finished numbers.
  void run_kernel(Run& run, Rows rows) {
    evaluator_.poll();
    const Kernel& kernel = *run.program().code.kernel;
    const Range cells{run.cells.sheet, rows.first, run.cells.left, rows.last, run.cells.left};
    const Slots values(kernel.inputs.size());
    Feed feeds[kMaxInputs];
    int carried_count = 0;
    for (size_t i = 0; i < values.size(); ++i) {
      const Kernel::Input& input = kernel.inputs[i];
      feeds[i] = {Feed::Kind::uniform, &input.constant, nullptr};
      if (input.kind == Kernel::Input::Kind::constant) continue;
      std::optional<Range> source = source_of(input, run, cells);
      if (!source) return;
      const bool moves = input.kind == Kernel::Input::Kind::result_above || input.cell.reference.row1.is_relative();
      if (source->size() != Size{moves ? rows.count() : 1, 1}) return;
      const bool is_carried = moves && source->at(1, 0) == cells.corner();
      if (is_carried) {
        source->bottom = source->top;
        // A format on the cells changes what is carried from one to the next.
        if (++carried_count > 1 || grid_.column(cells.sheet, cells.left).format_at(source->top).second < cells.bottom)
          return;
      }
      if (!cells_.is_finished(*source)) return;
      feeds[i] = {is_carried ? Feed::Kind::carried
                  : moves    ? Feed::Kind::elements
                             : Feed::Kind::uniform,
                  &values[i], nullptr};
      values[i] = feeds[i].kind == Feed::Kind::elements ? Value(*source) : grid_.peek(source->corner());
    }

    double out[kBlockSize];
    const Format format = run_block(kernel.program, feeds, {0, rows.count(), out}, evaluator_);
    if (state_.spills.empty() && all_finite(out, rows.count())) {
      grid_.write_numbers(cells.corner(), {out, size_t(rows.count())}, format);
      run.pending->erase(rows);
      return;
    }
    for (int i = 0; i < rows.count(); ++i) {
      if (std::isfinite(out[i])) cells_.finish(run, rows.first + i, {Value(out[i], format)});
    }
    settle();
  }

  bool share_rows(Run& run, Rows rows, float cost) {
    if (rows.count() == 1 || !workers_->worth_sharing(double(cost) * rows.count())) return false;
    std::vector<Task> tasks;
    for (int row = rows.first; row <= rows.last; ++row) tasks.push_back({&run, row});
    const int64_t start = clock_nanoseconds();
    may_share_ = share(tasks);
    const float each = 2.0F * float(clock_nanoseconds() - start) / float(rows.count());
    run.program().code.nanoseconds.store(std::min(cost, each), std::memory_order_relaxed);
    return may_share_;
  }

  // After one costly run, the single cells that come next and wait for nothing may be costly too.
  void share_single_cells(std::span<Run* const> runs, int64_t nanoseconds) {
    constexpr size_t kLookAhead = 64;
    std::vector<Task> tasks;
    for (Run* run : runs.first(std::min(runs.size(), kLookAhead))) {
      const Uses& uses = run->program().uses;
      const auto is_finished = [&](const SheetReference& target) {
        const std::optional<Range> range = covered_by(target, run->cells);
        return !range || cells_.is_finished(*range);
      };
      if (run->cells.is_cell() && run->program().may_be_costly() && !uses.is_volatile &&
          run->pending->contains(run->cells.top) &&
          std::all_of(uses.references.begin(), uses.references.end(), is_finished)) {
        tasks.push_back({run, run->cells.top});
      }
    }
    if (tasks.size() > 1 && workers_->worth_sharing(double(nanoseconds) * double(tasks.size()))) share(tasks);
  }

  bool share(const std::vector<Task>& tasks) {
    std::vector<Evaluator::Outcome> outcomes(tasks.size());
    HeldResults held;
    const auto work = [&](Evaluator& worker, int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const Run& run = *tasks[i].run;
        outcomes[i] = worker.evaluate(run.program().code, {{run.cells.sheet, tasks[i].row, run.cells.left}});
        held.add(outcomes[i].value);
      }
    };
    if (workers_->run(int64_t(tasks.size()), work) != Workers::Result::done) return false;
    for (size_t i = 0; i < tasks.size(); ++i) cells_.finish(*tasks[i].run, tasks[i].row, std::move(outcomes[i]));
    settle();
    return true;
  }

  WorkbookState& state_;
  Grid& grid_;
  CellEvaluator& cells_;
  Evaluator& evaluator_;
  Workers* workers_;
  int64_t done_ = 0;
  // Of the run in hand.
  bool may_share_ = false;
  bool may_turn_round_ = false;
  float last_cost_ = 0;
};

}  // namespace

void calculate_pending(WorkbookState& state, CellEvaluator& cell_evaluator, const Reading* reading) {
  try {
    Calculation(state, cell_evaluator).run(reading);
  } catch (...) {
    cell_evaluator.abandon();
    state.invalidation.after_spills();
    throw;
  }
}

}  // namespace sheaf
