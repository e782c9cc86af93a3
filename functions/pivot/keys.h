// The keys that a pivot table makes of a column: its distinct cells, or the groups that they fall in.
#pragma once

#include <vector>

#include "engine/builtin/context.h"
#include "functions/pivot/definition.h"

namespace sheaf::pivot {

struct Keys {
  // Texts that differ only in case are one key, spelt as it is first met. Empty text is blank.
  Keys(const Table& cells, const Field& field, Context& context);

  // For each key, whether it is in the list.
  std::vector<bool> among(const std::vector<Value>& list) const;

  std::vector<Value> labels;     // in ascending order
  std::vector<uint32_t> of_row;  // in `labels`
  bool are_date_parts;
};

// Blank, numbers, text without regard to case, booleans and then errors.
bool comes_before(const Value& a, const Value& b);

}  // namespace sheaf::pivot
