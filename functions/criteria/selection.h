// The cells that meet some conditions, for COUNTIF and its like. The first questions about a table scan it. Later ones
// share an index: one that groups its cells by key and keeps each group's tally, or for < and > one that sorts them.
// Every way visits the matches in row order, so sums agree.
#pragma once

#include <functional>
#include <vector>

#include "engine/builtin/context.h"
#include "functions/criteria/criterion.h"
#include "functions/criteria/tally.h"

namespace sheaf {

struct Condition {
  Table cells;
  Criterion criterion;
};

// There is at least one condition, and all tables are of one size.
int64_t count_matches(Context& context, std::span<const Condition> conditions);
Tally tally_matches(Context& context, std::span<const Condition> conditions, const Table& values, Fold fold);
// May leave out blank values.
void for_each_match(Context& context, std::span<const Condition> conditions, const Table& values,
                    const std::function<void(const Value&)>& visit);

}  // namespace sheaf
