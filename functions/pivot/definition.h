// What the clauses of a PIVOTTABLE call say. Each is a short text, such as "rows Taken by month descending".
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/value/value.h"
#include "functions/criteria/statistic.h"

namespace sheaf::pivot {

// Why there is no table.
struct Refusal {
  Value error;
};

// A way to group dates. A label is the date under the pattern, or else the number of the part.
struct DatePart {
  std::string_view name;
  std::string_view pattern;
  int64_t (*number)(int64_t day, int64_t second);  // which orders the groups
  std::string (*label)(int64_t number) = nullptr;
};

struct Buckets {
  double width = 1;
  std::optional<double> first;
  std::optional<double> last;
};

struct NamedGroup {
  std::string name;
  std::vector<Value> members;
};

// A column of the source, and how its cells become keys.
struct Field {
  std::string header;
  int position = -1;  // if it is named as Col3 is, and not by its header
  const DatePart* date_part = nullptr;
  std::optional<Buckets> buckets;
  std::vector<NamedGroup> groups;
};

struct AxisField : Field {
  std::optional<std::string> label;
  bool is_descending = false;
  int order_value = -1;  // the summary whose totals order the keys
  bool has_subtotals = true;
  std::string before_subtotal;  // the text around the key in a subtotal's label
  std::string after_subtotal = " Total";
  std::vector<Value> collapsed;
};

struct Axis {
  std::vector<AxisField> fields;  // the outermost first
  bool has_total = true;
};

struct Summary {
  enum class Method : uint8_t { statistic, median, count_unique, lambda };
  enum class Share : uint8_t { none, of_total, of_row, of_column };

  std::string_view name;  // such as "SUM"
  Method method = Method::statistic;
  Statistic statistic = Statistic::sum;
  std::vector<Field> fields;  // one, or one for each parameter of the lambda
  Value lambda;
  Share share = Share::none;
  std::optional<std::string> label;
  std::optional<std::string> pattern;
};

// It leaves out the rows with a hidden key, or else those for whose key the lambda is not true.
struct Filter : Field {
  std::vector<Value> hidden;
  Value lambda;
};

struct Definition {
  // Adds a clause. If a lambda must follow it, gives the place for that. Throws Refusal.
  Value* add(std::string_view clause);

  // The rows above the first key, and the columns to the left of the first value.
  int header_rows() const { return 1 + int(columns.fields.size()) + (!columns.fields.empty() && summaries.size() > 1); }
  int key_columns() const { return std::max<int>(int(rows.fields.size()), !columns.fields.empty()); }

  Axis rows, columns;
  std::vector<Summary> summaries;
  std::vector<Filter> filters;
  std::string total_label = "Grand Total";
  std::string values_label = "Values";
  std::optional<Size> unknown_size;  // of a table that came from a file, and could not be reproduced
  std::string unknown_cause;
};

}  // namespace sheaf::pivot
