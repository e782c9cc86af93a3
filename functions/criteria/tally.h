// A running count, sum, minimum or maximum of cells.
#pragma once

#include "engine/value/value.h"

namespace sheaf {

enum class Fold : uint8_t { count, sum, minimum, maximum };

struct Tally {
  // A count takes any cell. The others pass over all but numbers, and stop at the first error.
  [[gnu::always_inline]] void add(const Value& cell, Fold fold) {
    if (fold == Fold::sum && count > 0 && cell.is_number() && result.is_number()) {
      ++count;
      new (&result) Value(result.number() + cell.number(), result.format());
    } else if (fold == Fold::count) {
      ++count;
    } else if (result.is_error()) {
      return;
    } else if (cell.is_error()) {
      result = cell;
    } else if (cell.is_number()) {
      const double number = cell.number();
      if (count++ == 0 || (fold == Fold::minimum && number < result.number()) ||
          (fold == Fold::maximum && number > result.number())) {
        result = cell;
      }
    }
  }

  Value result = 0;  // in the format of the first number, or of the least or greatest
  int64_t count = 0;
};

}  // namespace sheaf
