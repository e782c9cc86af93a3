#include "engine/formats/cell_set.h"

#include <algorithm>

namespace sheaf {
namespace {

constexpr size_t kFewestRangesJoined = 64;
constexpr int64_t kMostReadersSeen = 1'000'000;

// Asking for the readers of neighbours together finds each reader once, and not once for each cell that it reads.
std::vector<Range> joined_down(std::vector<Range> ranges, bool fills_gaps) {
  std::ranges::sort(ranges, {}, [](const Range& range) { return std::tuple(range.sheet, range.left, range.top); });
  std::vector<Range> joined;
  for (const Range& range : ranges) {
    Range* last = joined.empty() ? nullptr : &joined.back();
    if (last &&
        Range{last->sheet, fills_gaps ? range.top : last->bottom + 1, last->left, range.bottom, last->right} == range)
      last->bottom = std::max(last->bottom, range.bottom);
    else
      joined.push_back(range);
  }
  return joined;
}

bool is_in_column(const std::array<int, 3>& key, int sheet, int column) { return key[0] == sheet && key[1] == column; }

}  // namespace

bool CellSet::overlaps(const Range& range) const {
  for (int column = range.left; column <= range.right; ++column) {
    const auto span = tops_.lower_bound({range.sheet, column, range.top});
    if (span != tops_.end() && is_in_column(span->first, range.sheet, column) && span->second <= range.bottom)
      return true;
  }
  return false;
}

std::vector<Range> CellSet::add(const Range& range) {
  std::vector<Range> added;
  for (int column = range.left; column <= range.right; ++column) {
    int top = range.top, bottom = range.bottom, unseen = range.top;
    auto span = tops_.lower_bound({range.sheet, column, top - 1});
    for (; span != tops_.end() && is_in_column(span->first, range.sheet, column) && span->second <= range.bottom + 1;
         span = tops_.erase(span)) {
      if (span->second > unseen) added.push_back({range.sheet, unseen, column, span->second - 1, column});
      unseen = span->first[2] + 1;
      top = std::min(top, span->second);
      bottom = std::max(bottom, span->first[2]);
    }
    if (unseen <= range.bottom) added.push_back({range.sheet, unseen, column, range.bottom, column});
    tops_[{range.sheet, column, bottom}] = top;
  }
  return added;
}

CellSet downstream(Workbook& workbook, std::vector<Range> to_follow, bool includes_them) {
  CellSet reached;
  const auto reach = [&](const Range& range) {
    for (const Range& part : reached.add(range)) {
      to_follow.push_back(part);
      for (int row = 0; row < part.rows(); ++row) {
        const auto spill = workbook.spill_at(part.at(row, 0));
        if (!spill || spill->corner() != part.at(row, 0)) continue;
        for (const Range& spilled : reached.add(*spill)) to_follow.push_back(spilled);
      }
    }
  };
  if (includes_them)
    for (const Range& range : std::exchange(to_follow, {})) reach(range);
  int64_t readers_seen = 0;
  while (!to_follow.empty()) {
    std::vector<Range> wave = joined_down(std::exchange(to_follow, {}), false);
    for (bool is_coarse = false; !wave.empty();) {
      // Many scattered cells with many common readers would cost their product.
      if (readers_seen > kMostReadersSeen && wave.size() >= kFewestRangesJoined && !std::exchange(is_coarse, true))
        wave = joined_down(std::move(wave), true);
      const std::vector<Range> dependents = workbook.dependents(wave.back());
      wave.pop_back();
      readers_seen += std::ssize(dependents);
      for (const Range& dependent : dependents) reach(dependent);
    }
  }
  return reached;
}

std::vector<FormulaRun> volatile_runs(Workbook& workbook) {
  std::vector<FormulaRun> runs;
  for (int sheet = 0; sheet < workbook.sheet_count(); ++sheet)
    for (FormulaRun& run : workbook.formula_runs(sheet))
      if (workbook.is_volatile(run.cells.corner())) runs.push_back(std::move(run));
  return runs;
}

}  // namespace sheaf
