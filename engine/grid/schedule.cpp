#include "engine/grid/schedule.h"

#include <numeric>

#include "engine/grid/dependencies.h"

namespace sheaf {
namespace {

// With only this many cells, evaluating each as it is read costs less than ordering them.
constexpr int kFewCells = 256;

uint64_t column_key(int sheet, int column, int row) {
  return uint64_t(sheet) << 48 | uint64_t(column) << 32 | uint64_t(row);
}
uint64_t column_key(const Run& run) { return column_key(run.cells.sheet, run.cells.left, run.cells.bottom); }
bool may_spill(const Run* run) { return run->uses().may_spill; }

std::vector<Run*> row_by_row(std::vector<Run*> runs) {
  std::sort(runs.begin(), runs.end(), [](const Run* a, const Run* b) { return a->cells.corner() < b->cells.corner(); });
  return runs;
}

// A depth-first walk that visits each run once, however many ranges cover it.
class Walk {
 public:
  Walk(const Grid& grid, const Spills& spills)
      : grid_(grid), spills_(spills), runs_(grid.pending.runs()), next_unvisited_(runs_.size() + 1) {
    std::sort(runs_.begin(), runs_.end(), [](const Run* a, const Run* b) { return column_key(*a) < column_key(*b); });
    keys_.reserve(runs_.size());
    for (const Run* run : runs_) keys_.push_back(column_key(*run));
    std::iota(next_unvisited_.begin(), next_unvisited_.end(), 0);
  }

  // `minds_spills` also puts first the formulas that may spill into what is read.
  void visit_from(const Run& root, bool minds_spills) {
    push(first_from(column_key(root)), root.cells, minds_spills);
    while (!stack_.empty()) {
      Step& step = stack_.back();
      if (ranges_.size() == step.first_range) {
        order.push_back(step.run);
        stack_.pop_back();
        continue;
      }
      const Range range = ranges_.back();
      if (!push(first_unvisited_in(range), range, minds_spills)) ranges_.pop_back();
    }
  }

  std::vector<Run*> order;

 private:
  struct Step {
    Run* run;
    size_t first_range;  // those from here on in ranges_ are still to be looked at
  };

  size_t first_from(uint64_t key) {
    size_t index = std::lower_bound(keys_.begin(), keys_.end(), key) - keys_.begin();
    while (next_unvisited_[index] != index) index = next_unvisited_[index] = next_unvisited_[next_unvisited_[index]];
    return index;
  }

  // Or one that does not overlap, if there is none.
  size_t first_unvisited_in(const Range& range) {
    constexpr int kFewColumns = 64;
    int left = range.left;
    int& column = range.columns() < kFewColumns
                      ? left
                      : next_columns_.try_emplace({range.corner(), range.bottom}, left).first->second;
    while (true) {
      const size_t index = first_from(column_key(range.sheet, column, range.top));
      if (index == runs_.size()) return index;
      const Range& cells = runs_[index]->cells;
      if (cells.overlaps(range) || cells.sheet != range.sheet || cells.left > range.right) return index;
      column = cells.top > range.bottom ? cells.left + 1 : cells.left;
    }
  }

  bool push(size_t index, const Range& wanted, bool minds_spills) {
    if (index == runs_.size() || !runs_[index]->cells.overlaps(wanted)) return false;
    next_unvisited_[index] = index + 1;
    Run* run = runs_[index];
    stack_.push_back({run, ranges_.size()});
    for (const SheetReference& target : run->uses().references) {
      const std::optional<Range> range = covered_by(target, run->cells);
      if (!range) continue;
      ranges_.push_back(*range);
      if (minds_spills) add_likely_anchors(*range);
    }
    return true;
  }

  // Those that spilled there last time, and for an empty corner the nearest formulas above it and to its left.
  void add_likely_anchors(const Range& range) {
    constexpr int kColumnsSearched = 32;
    spills_.for_each_overlapping(range, [&](const Spill& spill) { ranges_.push_back(Range::of(spill.anchor())); });
    if (!grid_.peek(range.corner()).is_blank() || grid_.find_run(range.corner())) return;
    for (int index = range.left; index >= std::max(0, range.left - kColumnsSearched); --index) {
      const SheetColumn* column = grid_.find_column(range.sheet, index);
      if (!column || column->runs.empty() || column->runs.begin()->first > range.top) continue;
      const Run& nearest = std::prev(column->runs.upper_bound(range.top))->second;
      if (grid_.pending.contains(nearest) && may_spill(&nearest)) return ranges_.push_back(nearest.cells);
    }
  }

  const Grid& grid_;
  const Spills& spills_;
  std::vector<Run*> runs_;  // by column, then row
  std::vector<uint64_t> keys_;
  std::vector<size_t> next_unvisited_;
  std::map<std::pair<Cell, int>, int> next_columns_;  // how far wide ranges are searched, by corner and last row
  std::vector<Step> stack_;
  std::vector<Range> ranges_;
};

}  // namespace

std::vector<Run*> schedule(const Grid& grid, const Spills& spills) {
  std::vector<Run*> roots = row_by_row(grid.pending.runs());
  const auto others = std::stable_partition(roots.begin(), roots.end(), may_spill);
  const auto is_one_cell = [](const Run* run) { return run->cells.is_cell(); };
  if (others == roots.begin() && roots.size() <= kFewCells && std::all_of(roots.begin(), roots.end(), is_one_cell)) {
    return roots;
  }
  Walk walk(grid, spills);
  for (auto root = roots.begin(); root != roots.end(); ++root) walk.visit_from(**root, root < others);
  return std::move(walk.order);
}

}  // namespace sheaf
