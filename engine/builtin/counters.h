// Counts how often each fast path has run. A fast path gives the same results as the plain one, so only a counter lets
// a test require that it was taken.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace sheaf {

enum class Counter : uint8_t {
  block_elements,   // calculated by the SIMD executor
  native_elements,  // calculated by native code: steps of a loop, or outermost calls of a recursion
  specializations,  // typed programs that were made
  guard_failures,   // steps that a typed program handed back to the tree
  memo_hits,        // invariant parts that were remembered instead of evaluated
  shared_items,     // cells and calls that were done by a pool of threads
  indexes_built,
  indexes_mended,
  index_lookups,
  sparse_arrays,
  cells_calculated,
  count,
};

class Counters {
 public:
  int64_t operator[](Counter counter) const { return counts_[size_t(counter)]; }
  void add(Counter counter, int64_t amount = 1) { counts_[size_t(counter)] += amount; }
  // Moves the other's counts into these.
  void take(Counters& other) {
    for (size_t i = 0; i < counts_.size(); ++i) counts_[i] += other.counts_[i];
    other = {};
  }

 private:
  std::array<int64_t, size_t(Counter::count)> counts_{};
};

}  // namespace sheaf
