// Calculates a query's expressions, each for all rows at once.
#pragma once

#include <map>

#include "functions/query/source.h"
#include "functions/query/syntax.h"

namespace sheaf::query {

// The rows over which an expression is calculated.
struct Frame {
  Rows rows;                             // of the source; after grouping, one that stands for each group
  std::map<int, DataColumn> aggregates;  // by expression
};

// Thrown if a pattern backtracks without end, which is the one failure that `check` cannot foresee.
struct Abandoned {
  Value error;
};

class Evaluator {
 public:
  Evaluator(const Query& query, const Source& source, Context& context)
      : query_(query), source_(source), context_(context) {}

  // Finds unknown columns, operands of the wrong type and bad patterns.
  std::optional<Fault> check() const;

  // A condition gives a boolean column without nulls.
  DataColumn evaluate(int expression, const Frame& frame) const;
  // One cell for each of `count` groups. `groups` has the group of each of the frame's rows.
  DataColumn aggregate(int expression, const Frame& frame, const Rows& groups, size_t count) const;

  // The header that an expression has unless `label` gives another.
  std::string label(int expression) const;

 private:
  DataColumn combine(const Expression& expression, const Frame& frame) const;

  const Query& query_;
  const Source& source_;
  Context& context_;
};

// A cell as text, for `contains` and its like and for the headers of a pivot. Only the former pad a month or day.
std::string cell_text(const DataColumn& column, double cell, bool padded);

}  // namespace sheaf::query
