// Who reads what. A run's reference is one edge, which maps changed rows to the rows that read them, and a range is one
// rectangle in an index. Edges are made when a change first needs them, so a workbook that is calculated once has none.
#pragma once

#include <functional>
#include <map>
#include <unordered_map>

#include "engine/grid/grid.h"

namespace sheaf {

// All that a reference covers as its formula is filled over some cells of one column. Open ranges have no edge.
std::optional<Range> covered_by(const SheetReference& target, const Range& cells);

class Dependencies {
 public:
  explicit Dependencies(Grid& grid) : grid_(grid) {}

  // What a cell was seen to read, beyond what its text shows, when it was last evaluated.
  void set_dynamic(Cell cell, const std::vector<Range>& ranges);
  std::vector<Range> dynamic(Cell cell);
  // For each sheet, a range that holds all that cells have ever read there in that way, and a count of its changes.
  const std::map<int, Range>& dynamic_bounds() const { return dynamic_bounds_; }
  uint64_t dynamic_version() const { return dynamic_version_; }

  // Must come before for_each_reader, once formulas have changed or been calculated.
  void add_missing_edges();

  // Calls visit(run, rows) for the cells that may read a cell of the range, but it may leave out those that are
  // pending.
  void for_each_reader(const Range& range, const std::function<void(Run&, Rows)>& visit);

 private:
  struct RangeHash {
    size_t operator()(const Range& range) const { return size_t(range.top) * 8191 + size_t(range.left); }
  };

  void add_edges(Run& run);
  const std::vector<const Reader*>& readers_of(const Range& range);

  Grid& grid_;
  std::map<Cell, std::vector<RectangleIndex<Reader>::Entry>> dynamic_;
  std::vector<std::pair<Cell, Range>> dynamic_unindexed_;  // an empty range comes before each cell's own
  std::map<int, Range> dynamic_bounds_;
  uint64_t dynamic_version_ = 0;
  // A sweep or a fit asks the same questions again and again.
  std::unordered_map<Range, std::vector<const Reader*>, RangeHash> answers_;
  uint64_t answers_version_ = 0;
  size_t answers_size_ = 0;
};

}  // namespace sheaf
