// Array results that cover their neighbours. A spill has one owner, its *anchor*, and its size comes from evaluating
// that. Where two compete the anchor that comes first, row by row, wins.
//
// Say B1 = SUM(A2:A9) happens to be calculated before A1 = SEQUENCE(C1), and C1 is 3. B1 sees blanks, and is 0. Then
// A1's array lands on A1:A3, which makes B1 pending again, and a second pass gives 5. Typing into A3 makes A1 pending
// and takes its spill away. A1 then finds the area blocked and is #REF!, but it remembers the area, so clearing A3
// wakes it.
#pragma once

#include <map>
#include <set>
#include <tuple>

#include "engine/grid/grid.h"

namespace sheaf {

struct Spill {
  enum class State : uint8_t {
    placed,
    stale,    // still in place, but its anchor is pending
    blocked,  // the area is what it wants
    lapsed,   // the area is what it had
  };

  bool is_in_place() const { return state == State::placed || state == State::stale; }
  Cell anchor() const { return area.corner(); }

  Range area;
  State state = State::lapsed;
  bool holds_sheet_open = false;  // whether the sheet must stay large enough for it
  RectangleIndex<Spill*>::Entry entry;
  // Counted in one calculation, to end feedback that never settles.
  uint64_t calculation = 0;
  int landings = 0;
  int growths = 0;
};

class Spills {
 public:
  explicit Spills(Grid& grid) : grid_(grid) {}

  bool empty() const { return by_anchor_.empty(); }
  bool any_stale() const { return stale_count_ > 0; }
  bool any_circular() const { return !circular_.empty(); }
  template <class Visit>
  void for_each_overlapping(const Range& range, Visit&& visit) const {
    areas_.for_each_overlapping(range, [&](Spill* spill) { visit(*spill); });
  }

  void start_calculation(int64_t max_cells);

  // Writes all of an array but its first element. Gives what the anchor is to hold: that element, or #REF!.
  // `sees_own_size` says that its formula has an open range on its own sheet.
  Value place(Cell anchor, const Array& array, bool sees_own_size);
  // The anchor now holds one value. In a cycle it keeps the memory of its area, as the cycle may run through that.
  void end(Cell anchor, bool is_circular);

  // Anchors in these cells of one column have become pending. After an edit their spills go at once, so that the
  // outcome is that of a fresh calculation. During one they stay, so that a formula that reads its own spill meets a
  // cycle.
  void anchors_pending(const Range& cells, bool after_edit);
  // These cells are about to get new contents.
  void make_way(const Range& range);
  // Removes all spills, and all memory of them. Their anchors and readers must be made pending.
  void clear();
  // Lets sheets shrink to the spills that are left.
  void fit_sheets();

  // What the calls above have changed, for the caller to act on and empty.
  std::vector<Range> changed_areas;
  std::vector<Cell> woken_anchors;
  std::vector<int> resized_sheets;

 private:
  using Key = std::tuple<int, int, int>;
  static Key key(Cell cell) { return {cell.sheet, cell.column, cell.row}; }

  void set_state(Spill& spill, Spill::State state);
  void set_area(Spill& spill, const Range& area);
  void withdraw(Spill& spill);
  void clear_outside(const Spill& spill, const Range& kept);
  Value refusal_for(Spill& spill, const Range& area, bool sees_own_size);
  std::optional<Cell> obstacle(const Spill& spill, const Range& area) const;
  void write(const Range& area, const Array& array);

  Grid& grid_;
  RectangleIndex<Spill*> areas_;
  std::map<Key, Spill> by_anchor_;
  std::set<Cell> circular_;  // the anchors that were last found in a cycle
  int stale_count_ = 0;
  uint64_t calculation_ = 0;
  int64_t max_cells_ = 0;
  bool may_shrink_ = false;
};

}  // namespace sheaf
