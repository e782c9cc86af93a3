// Evenly spaced numbers, which can feed a register program without being stored.
#pragma once

#include "engine/value/array.h"

namespace sheaf {

struct Sequence {
  Size size{1, 1};
  double start = 1;
  double step = 1;
  Format format;

  double at(int index) const { return start + index * step; }
  Value to_array() const;
};

}  // namespace sheaf
