// When to build an index: it pays only for a table of some size that is asked about again and again.
#pragma once

namespace sheaf {

inline constexpr int kFewestCellsToIndex = 24;

// `kScans` is about what the index costs, in passes over the table.
template <int kScans = 2>
class IndexDemand {
 public:
  // Counts one more question, and says whether the index should answer it.
  bool is_due() {
    if (scans_left_ == 0) return true;
    --scans_left_;
    return false;
  }
  void make_due() { scans_left_ = 0; }

 private:
  int scans_left_ = kScans;
};

}  // namespace sheaf
