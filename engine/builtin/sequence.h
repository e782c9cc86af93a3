// Evenly spaced numbers. A long sequence is a deferred array, so a loop over it need never store it.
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

// Null unless the value is a sequence that has not been stored. All its numbers are finite.
const Sequence* sequence_of(const Value& value);

}  // namespace sheaf
