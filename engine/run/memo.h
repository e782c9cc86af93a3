// The one node that remembers an invariant. It keeps a few results of a part of a formula, each with the values of the
// variables that the part reads. So it need not know which loop it stands in, or through which named functions and
// lambdas that loop reaches it: NORM(A:A) is found again for as long as its argument is the same range.
//
// A result serves other cells too, while the cells that it was made from are unchanged. One that drew a random number
// is never kept, and one that depends on its own cell serves only that. A memo that keeps missing steps aside for a
// while.
//
// A memo with *keys* keeps many results in place of each, by the values of a few cells of the row, or of variables that
// are only read. So VLOOKUP(D2, ...) filled down is calculated once for each distinct value in column D.
#pragma once

#include <memory>

#include "engine/run/code.h"

namespace sheaf {

struct MemoNode final : Node {
  static constexpr size_t kMostKeys = 4;

  Value eval(Frame& frame) const override;
  size_t key_count() const { return key_cells.size() + key_variables.size(); }

  const Node* inner = nullptr;
  uint64_t id = 0;
  std::vector<Variable> inputs;
  // These are not among the references and the inputs.
  std::vector<SheetReference> key_cells;
  std::vector<Variable> key_variables;
  bool is_light = false;     // worth remembering only if it gives an array
  bool needs_range = false;  // worth it only if a range of several cells is among its inputs
  // All that it may read, through the functions that it calls too. Without `has_references` they are too many to check.
  std::vector<SheetReference> references;
  std::vector<int> sized_sheets;
  bool has_references = false;
  mutable std::atomic<bool> is_useful{false};  // whether it mostly hits
};

// One evaluator's results.
class MemoStore {
 public:
  MemoStore();
  ~MemoStore();

  // `shared` belongs to the thread that this one assists, and is only read.
  Value eval(const MemoNode& node, Frame& frame, const MemoStore* shared);
  void clear();
  // Drops the arrays that served only the formula which has just ended.
  void end_formula() {
    if (!transient_.empty()) drop_transient();
  }

 private:
  struct Entry;
  struct Set;

  Set& set_for(const MemoNode& node);
  Value eval_by_keys(const MemoNode& node, Frame& frame, Set& set);
  void step_aside(const MemoNode& node, Set& set, int calls);
  void keep(Set& set, Entry entry);
  void clear(Set& set);
  void drop_transient();

  std::vector<std::unique_ptr<Set>> sets_;
  std::vector<Set*> transient_;
  int64_t elements_ = 0;
};

}  // namespace sheaf
