// What was made of the start of a range, kept so that a filled formula whose range grows reads only the new cells.
#pragma once

#include <limits>

#include "engine/builtin/index_demand.h"
#include "engine/builtin/parameters.h"

namespace sheaf {

template <class State>
class Prefix {
 public:
  // Calls add(state, part) on what the range has gained along the axis. A shorter range starts afresh.
  template <class Add>
  const State& extend_to(const Table& range, int Size::*axis, const Add& add) {
    Size added = range.size();
    if (length_ > added.*axis) *this = {};
    added.*axis -= std::exchange(length_, std::numeric_limits<int>::max());  // in case `add` is interrupted
    add(state_, range.part(range.rows() - added.rows, range.columns() - added.columns, added));
    length_ = range.size().*axis;
    return state_;
  }

 private:
  int length_ = 0;
  State state_;
};

// Gives answer(state), once add(state, table) has seen each table. For a state that is as large as its cells: it is
// kept only where ranges start at one place again and again.
template <class State, class Tables, class Add, class Answer>
Value accumulate_down(Context& context, const Tables& tables, const Add& add, const Answer& answer) {
  struct Kept {
    IndexDemand<8> demand;
    Prefix<State> prefix;
  };
  if (tables.size() == 1 && tables[0].is_range() && tables[0].rows() >= kFewestCellsToIndex) {
    const auto kept = context.cached<Kept>(tables[0].row(0));
    if (kept->demand.is_due()) return answer(kept->prefix.extend_to(tables[0], &Size::rows, add));
  }
  State state;
  for (const Table& table : tables) add(state, table);
  return answer(state);
}

}  // namespace sheaf
