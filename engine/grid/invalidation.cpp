#include "engine/grid/invalidation.h"

#include "engine/grid/keyed_reads.h"

namespace sheaf {
namespace {

// The last range, with those before it that lie right above or below.
Range take_joined(std::vector<Range>& ranges) {
  Range range = ranges.back();
  for (ranges.pop_back(); !ranges.empty(); ranges.pop_back()) {
    const Range& next = ranges.back();
    if (next.sheet != range.sheet || next.left != range.left || next.right != range.right ||
        next.top > range.bottom + 1 || range.top > next.bottom + 1) {
      break;
    }
    range = range.joined(next);
  }
  return range;
}

}  // namespace

void Invalidation::before_edit(const Range& range) {
  spills_.make_way(range);
  spills_.changed_areas.push_back(range);
  grid_.touch(range);
  spread(true);
}

void Invalidation::before_input(Cell cell) {
  const Range range = Range::of(cell);
  spills_.make_way(range);
  grid_.touch(range);
  dependencies_.add_missing_edges();
  const auto mark_reader = [this, &cell](Run& run, Rows rows) {
    const auto seeing = rows_that_see(cell, run, rows, grid_, scope_, conventions_);
    if (!seeing) return mark(run, rows, true);
    for (const Rows some : *seeing) {
      run.hits = 0;  // they are not a change that creeps along
      mark(run, some, true);
    }
  };
  dependencies_.for_each_reader(range, mark_reader);
  spread(true);
}

void Invalidation::after_resize(int sheet) {
  spills_.resized_sheets.push_back(sheet);
  spread(true);
}

void Invalidation::of_runs(const std::vector<Run*>& runs) {
  for (Run* run : runs) mark(*run, run->rows(), true);
  spread(true);
}

// A change that creeps along a chain a row at a time takes ever longer steps. Marking too much is harmless.
Rows Invalidation::widened(Run& run, Rows rows) const {
  constexpr int kExactHits = 32;
  if (std::exchange(run.wave, wave_) != wave_) run.hits = 0;
  const bool moves_down = rows.first >= std::exchange(run.last_hit, rows.first);
  if (++run.hits <= kExactHits) return rows;
  const int step = 1 << std::min(run.hits - kExactHits, 24);
  return moves_down ? Rows{rows.first, std::min(rows.last + step, run.cells.bottom)}
                    : Rows{std::max(rows.first - step, run.cells.top), rows.last};
}

void Invalidation::mark(Run& run, Rows rows, bool after_edit) {
  std::optional<Rows> marked = grid_.mark_pending(run, rows);
  if (!marked) return;
  if (const Rows wider = widened(run, *marked); wider.count() > marked->count()) {
    grid_.mark_pending(run, wider);
    marked = wider;
  }
  const Range cells{run.cells.sheet, marked->first, run.cells.left, marked->last, run.cells.left};
  spills_.changed_areas.push_back(cells);
  if (!spills_.empty()) spills_.anchors_pending(cells, after_edit);
}

void Invalidation::spread(bool after_edit) {
  const auto take = [](auto& list) {
    const auto last = list.back();
    list.pop_back();
    return last;
  };
  const std::function<void(Run&, Rows)> mark_reader = [this, after_edit](Run& run, Rows rows) {
    mark(run, rows, after_edit);
  };
  if (!spills_.changed_areas.empty() || !spills_.woken_anchors.empty() || !spills_.resized_sheets.empty()) {
    dependencies_.add_missing_edges();
  }
  while (true) {
    if (!spills_.changed_areas.empty()) {
      dependencies_.for_each_reader(take_joined(spills_.changed_areas), mark_reader);
    } else if (!spills_.woken_anchors.empty()) {
      const Cell anchor = take(spills_.woken_anchors);
      if (Run* run = grid_.find_run(anchor)) mark(*run, {anchor.row, anchor.row}, after_edit);
    } else if (!spills_.resized_sheets.empty()) {
      const int sheet = take(spills_.resized_sheets);
      for (Run* run : grid_.layout_watchers.runs()) {
        if (run->sees_size_of(sheet)) mark(*run, run->rows(), after_edit);
      }
    } else {
      break;
    }
  }
  ++wave_;
}

}  // namespace sheaf
