#include "engine/grid/fill.h"

#include "engine/run/scoped.h"
#include "engine/run/typed/driver.h"
#include "engine/run/workers.h"

namespace sheaf {
namespace {

constexpr int kLongFill = 12;

struct WorkerSink {
  void numbers(int64_t step, std::span<const double> numbers, Format format) {
    for (const double number : numbers) value(step++, {number, format});
  }
  void value(int64_t step, Value&& value) { results[step - first].value = std::move(value); }
  void by_tree(int64_t step) {
    results[step - first] = worker.evaluate(loop.code, {Range::of(loop.first_cell).at(int(step), 0)});
  }

  Evaluator& worker;
  const Loop& loop;
  int64_t first;
  std::span<Evaluator::Outcome> results;
};

// Neighbouring rows that were pending, and that give numbers one format. It is also its own driver's sink.
class FillJob final : public Job {
 public:
  FillJob(WorkbookState& state, CellEvaluator& cells, Run& run, const Loop& loop,
          const std::function<void(int)>& count_done)
      : state_(state),
        cells_(cells),
        run_(run),
        loop_(loop),
        driver_(cells.evaluator(), loop),
        count_done_(count_done) {
    count = loop.size.count();
    least_cost = 500;
    is_ordered = false;
  }

  void run(int64_t begin, int64_t end) override {
    // Reading one cell may calculate others further down, which are then passed over.
    for (int next = row_of(begin); next < row_of(end);) {
      const std::optional<int> first = run_.pending->first_in({next, row_of(end) - 1});
      if (!first) break;
      const Scoped starting(cells_.evaluator().starts_fill, *first == row_of(0) && count >= kLongFill);
      const int most = cells_.evaluator().starts_fill ? 1 : 4 * typed::kBlockSize;
      const Rows rows = run_.pending->stretch({*first, std::min(row_of(end), *first + most) - 1});
      driver_.run(rows.first - row_of(0), rows.last + 1 - row_of(0), *this);
      count_done_(rows.count());
      next = rows.last + 1;
    }
  }

  void run_apart(Evaluator& worker, int64_t begin, std::span<Evaluator::Outcome> results) override {
    WorkerSink sink{worker, loop_, begin, results};
    typed::Driver(worker, loop_).run(begin, begin + std::ssize(results), sink);
  }

  void keep(int64_t step, Evaluator::Outcome&& result) override {
    finish(step, std::move(result));
    count_done_(1);
  }

  void numbers(int64_t step, std::span<const double> numbers, Format format) {
    const Rows rows{row_of(step), row_of(step) + int(numbers.size()) - 1};
    if (!is_plain(rows)) {
      for (const double number : numbers) value(step++, {number, format});
      return;
    }
    state_.grid.write_numbers({run_.cells.sheet, rows.first, run_.cells.left}, numbers, format);
    run_.pending->erase(rows);
  }

  void value(int64_t step, Value&& value) { finish(step, {std::move(value)}); }

  void by_tree(int64_t step) {
    const int row = row_of(step);
    settle();
    if (!run_.pending->contains(row) || calculate(row, may_turn_round_)) return;
    // Each cell seems to wait for the one below, so the other end is the place to start.
    may_turn_round_ = false;
    for (int upward = run_.cells.bottom; upward >= row; --upward) {
      if (run_.pending->contains(upward)) calculate(upward, false);
    }
  }

  // A spill that lands makes its readers pending again, so results that were found before it must be finished first.
  void settle() {
    state_.grid.release_replaced();
    state_.invalidation.after_spills();
  }

 private:
  int row_of(int64_t step) const { return loop_.first_cell.row + int(step); }

  // Whether writing numbers there is all that there is to do.
  bool is_plain(Rows rows) const {
    bool has_spill = false;
    const Range cells{run_.cells.sheet, rows.first, run_.cells.left, rows.last, run_.cells.left};
    if (!state_.spills.empty()) state_.spills.for_each_overlapping(cells, [&](const Spill&) { has_spill = true; });
    return !has_spill && state_.stored.empty() && run_.pending->contains(rows.first) &&
           run_.pending->stretch(rows).last == rows.last;
  }

  void finish(int64_t step, Evaluator::Outcome&& result) {
    if (run_.pending->contains(row_of(step))) cells_.finish(run_, row_of(step), std::move(result));
  }

  bool calculate(int row, bool may_give_up) {
    const bool is_done = cells_.calculate(run_, row, may_give_up);
    settle();
    return is_done;
  }

  WorkbookState& state_;
  CellEvaluator& cells_;
  Run& run_;
  const Loop& loop_;
  typed::Driver driver_;
  const std::function<void(int)>& count_done_;
  bool may_turn_round_ = true;
};

}  // namespace

void calculate_fill(WorkbookState& state, CellEvaluator& cells, Run& run, const std::function<void(int)>& count_done) {
  const Code& code = run.shared->program()->code;
  const SheetColumn& column = state.grid.column(run.cells.sheet, run.cells.left);
  for (int next = run.cells.top; const std::optional<int> first = run.pending->first_in({next, run.cells.bottom});) {
    const auto [format, last] = column.format_at(*first);
    const Rows rows = run.pending->stretch({*first, std::min(run.cells.bottom, last)});
    const Loop loop{.kind = Loop::Kind::fill,
                    .code = code,
                    .size = {rows.count(), 1},
                    .first_cell = {run.cells.sheet, rows.first, run.cells.left},
                    .format = format};
    FillJob job(state, cells, run, loop, count_done);
    run_job(cells.evaluator(), job, code.nanoseconds);
    job.settle();
    next = rows.last + 1;
  }
}

}  // namespace sheaf
