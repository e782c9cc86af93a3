// What is known of a range as a whole. Finding that out visits each of its columns, which formulas filled across would
// do again and again, so the summaries of wide ranges with nothing pending are kept until their sheet changes.
#pragma once

#include <map>

#include "engine/grid/grid.h"

namespace sheaf {

struct RangeSummary {
  Size filled;         // counted from the range's corner; all beyond is blank
  uint64_t stamp = 0;  // the sum of its columns' stamps
};

class RangeSummaries {
 public:
  explicit RangeSummaries(const Grid& grid) : grid_(grid) {}

  RangeSummary of(const Range& range) const;
  // The range less the columns on its left that are known to have nothing pending. That may leave none.
  Range unsummarized_part(const Range& range) const;
  // Of a range with nothing pending. Workers read what is kept, so only the main thread may call this.
  void keep(const Range& range);

 private:
  struct Kept {
    Size size;
    uint64_t sheet_stamp = 0;
    RangeSummary summary;
  };

  // Of a range with the same corner, if the sheet has not changed since.
  const Kept* find(const Range& range) const;

  const Grid& grid_;
  std::map<Cell, Kept> kept_;
};

}  // namespace sheaf
