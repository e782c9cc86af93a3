#include "engine/grid/range_summaries.h"

namespace sheaf {
namespace {

constexpr int kLeastColumnsKept = 64;
constexpr size_t kMostKept = 1 << 16;

}  // namespace

const RangeSummaries::Kept* RangeSummaries::find(const Range& range) const {
  if (range.columns() < kLeastColumnsKept) return nullptr;
  const auto found = kept_.find(range.corner());
  if (found == kept_.end()) return nullptr;
  const Kept& kept = found->second;
  return kept.sheet_stamp == grid_.sheets[range.sheet].stamp && kept.size.rows >= range.rows() ? &kept : nullptr;
}

RangeSummary RangeSummaries::of(const Range& range) const {
  RangeSummary summary;
  Range rest = range;
  if (const Kept* kept = find(range); kept && kept->size.columns <= range.columns()) {
    summary = kept->summary;
    rest.left += kept->size.columns;
  }
  grid_.for_each_column(rest, [&](int index, const SheetColumn& column) {
    summary.stamp += column.stamp;
    const int rows = column.values.end() - range.top;
    if (rows > 0) summary.filled = {std::max(summary.filled.rows, rows), index - range.left + 1};
  });
  summary.filled.rows = std::min(summary.filled.rows, range.rows());
  return summary;
}

Range RangeSummaries::unsummarized_part(const Range& range) const {
  Range rest = range;
  if (const Kept* kept = find(range)) rest.left += kept->size.columns;
  return rest;
}

void RangeSummaries::keep(const Range& range) {
  if (range.columns() < kLeastColumnsKept || unsummarized_part(range).columns() <= 0) return;
  const Kept kept{range.size(), grid_.sheets[range.sheet].stamp, of(range)};
  if (kept_.size() == kMostKept) kept_.clear();
  kept_[range.corner()] = kept;
}

}  // namespace sheaf
