// The cells that meet some criteria, for COUNTIF and its like. The first questions about a table scan it, and later
// ones test only what a Selection leaves. Every way visits the matches in row order, so sums agree.
#pragma once

#include <functional>

#include "engine/builtin/context.h"
#include "functions/criteria/criterion.h"
#include "functions/criteria/tally.h"

namespace sheaf {

struct Condition {
  Condition(const Table& cells, Criterion criterion) : cells(cells), criterion(std::move(criterion)) {}
  Condition(const Table& cells, const Value& criterion, const Conventions& conventions)
      : cells(cells), criterion(criterion, conventions) {}

  Table cells;
  Criterion criterion;
};

// There is at least one condition, and all tables are of one size.
int64_t count_matches(Context& context, std::span<const Condition> conditions);
Tally tally_matches(Context& context, std::span<const Condition> conditions, const Table& values, Fold fold);
// Gives each match's value and, for a column, its row. It leaves out the matches at which all tables have ended.
void for_each_match(Context& context, std::span<const Condition> conditions, const Table& values,
                    const std::function<void(const Value& value, int row)>& visit);

}  // namespace sheaf
