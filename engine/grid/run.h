// A run is the neighbouring cells of one column that hold one relative formula: one program, and one node of the
// dependency graph.
#pragma once

#include <array>

#include "engine/grid/rectangle_index.h"
#include "engine/grid/row_set.h"
#include "engine/grid/shared_formula.h"

namespace sheaf {

struct Run;

// Who reads a rectangle: a run through one of its references, or one cell through INDIRECT and its like.
struct Reader {
  Run* run = nullptr;
  Reference reference;
  Cell cell;
};

enum class RunListId : uint8_t { pending, set_aside, unindexed, is_volatile, watches_layout };

struct Run {
  Rows rows() const { return {cells.top, cells.bottom}; }
  const Uses& uses() const { return shared->uses(); }
  bool is_compiled() const { return shared->generation() != 0; }
  bool sees_size_of(int sheet) const {
    const std::vector<int>& sheets = uses().sized_sheets;
    return looks_up_text || std::find(sheets.begin(), sheets.end(), sheet) != sheets.end();
  }

  Range cells;
  std::shared_ptr<SharedFormula> shared;
  RowSet* pending = nullptr;   // of its column
  uint64_t generation = 0;     // of the program that its lists and edges were made from
  bool looks_up_text = false;  // INDIRECT has given it an open range, a name, or nothing
  std::vector<RectangleIndex<Reader>::Entry> edges;
  std::array<int, 5> places{-1, -1, -1, -1, -1};  // in each RunList
  uint64_t needed_in = 0;                         // the last walk of Demand that reached it

  // How one invalidation has reached it so far.
  uint64_t wave = 0;
  int hits = 0;
  int last_hit = 0;
};

// A set of runs with constant-time changes.
class RunList {
 public:
  explicit RunList(RunListId id) : id_(size_t(id)) {}

  bool contains(const Run& run) const { return run.places[id_] >= 0; }
  void add(Run& run) {
    if (contains(run)) return;
    run.places[id_] = int(runs_.size());
    runs_.push_back(&run);
  }
  void remove(Run& run) {
    if (!contains(run)) return;
    runs_.back()->places[id_] = run.places[id_];
    runs_[std::exchange(run.places[id_], -1)] = runs_.back();
    runs_.pop_back();
  }
  const std::vector<Run*>& runs() const { return runs_; }

 private:
  size_t id_;
  std::vector<Run*> runs_;
};

}  // namespace sheaf
