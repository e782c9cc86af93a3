// A parsed query. Its expressions are one flat list in which operands come first, and an expression written twice is
// stored once, so that two clauses name the same thing exactly when they hold the same index.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "functions/query/column.h"

namespace sheaf::query {

enum class Op : uint8_t {
  column,
  literal,
  // Aggregates.
  sum,
  avg,
  count,
  min,
  max,
  // Scalar functions.
  year,
  month,
  day,
  quarter,
  day_of_week,
  hour,
  minute,
  second,
  millisecond,
  now,
  date_diff,
  to_date,
  upper,
  lower,
  // Arithmetic.
  add,
  subtract,
  multiply,
  divide,
  modulo,
  // Conditions.
  equal,
  unequal,
  less,
  at_most,
  greater,
  at_least,
  contains,
  starts_with,
  ends_with,
  matches,
  like,
  is_null,
  negation,
  all,
  any,
};

constexpr bool is_aggregate(Op op) { return op >= Op::sum && op <= Op::max; }
constexpr bool is_arithmetic(Op op) { return op >= Op::add && op <= Op::modulo; }
constexpr bool is_condition(Op op) { return op >= Op::equal; }

// Of the operations from sum to modulo, as headers spell them.
inline constexpr std::string_view kFunctionNames[] = {
    "sum",     "avg",       "count", "min",    "max",        "year",        "month",    "day",
    "quarter", "dayofweek", "hour",  "minute", "second",     "millisecond", "now",      "datediff",
    "todate",  "upper",     "lower", "sum",    "difference", "product",     "quotient", "modulo"};
constexpr std::string_view name_of(Op op) { return kFunctionNames[int(op) - int(Op::sum)]; }

struct Expression {
  Op op = Op::literal;
  std::vector<int> operands;
  std::string text;                // a column's name, or a literal as it was written
  int column = -1;                 // the index that the name stands for, which the data may lack
  DataType type = DataType::text;  // of a literal
  double number = 0;               // of a literal that is not text
  bool has_aggregate = false;
  int height = 1;
  size_t offset = 0;  // where it first stands in the query
};

// An expression as one clause mentions it.
struct Item {
  int expression = 0;
  size_t offset = 0;
  bool descending = false;  // in `order by`
  std::string text;         // in `label` and `format`
};

struct Fault {
  size_t offset = 0;
  std::string cause;
};

// Where a literal stands in the text, without its quotes.
struct Literal {
  size_t offset = 0;
  size_t size = 0;
  int expression = 0;
};

struct Query {
  std::vector<Expression> expressions;
  std::vector<Item> select;  // empty for all columns
  std::vector<Item> where;   // at most one
  std::vector<Item> group_by;
  std::vector<Item> pivot;
  std::vector<Item> order_by;
  std::vector<Item> labels;
  std::vector<Item> formats;
  std::vector<Literal> parameters;  // the literals that only `where` uses, which `refill` may replace
  size_t skipping = 1;
  size_t limit = SIZE_MAX;
  size_t offset = 0;
  bool no_format = false;
  std::optional<Fault> fault;  // if set, the rest is not to be used

  const Expression& operator[](const Item& item) const { return expressions[item.expression]; }
  size_t aggregate_count() const;  // of what is selected
  void fail(size_t at, std::string cause) {
    if (!fault) fault = Fault{at, std::move(cause)};
  }
};

const Item* find_item(const std::vector<Item>& clause, int expression);

// `left` is the sheet's column at which the data starts, if it is a range. Only then do letters name columns.
Query parse(std::string_view text, std::optional<int> left);

// A query that is built for each row differs from the last only in its parameters. If `text` is such a variant of
// `original`, from which the query was parsed, this gives the query its literals. The offsets stay those of the
// original. False, with the literals in any state, if it is not.
bool refill(Query& query, std::string_view original, std::string_view text);

// Finds the faults that need no data: a column that is neither grouped nor aggregated, and the like.
void check_clauses(Query& query);

}  // namespace sheaf::query
