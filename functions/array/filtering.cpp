#include "functions/array/filtering.h"

#include <fmt/format.h>

#include "engine/run/select/question.h"
#include "engine/run/select/sparse.h"
#include "engine/value/coerce.h"
#include "functions/array/lines.h"

namespace sheaf {
namespace {

// An error, or a text that is no boolean, leaves its row out.
bool holds(const Value& condition) {
  if (condition.is_boolean() || condition.is_number()) return condition.boolean();
  const Value truth = to_boolean(condition);
  return truth.is_boolean() && truth.boolean();
}

Value pick(const Table& table, std::span<const int> lines, Axis axis) {
  if (!lines.empty()) return pick_lines(table, lines, axis);
  return make_error(ErrorKind::na, [](const Value& /*subject*/) { return std::string("nothing meets the conditions"); },
                    {});
}

// A deferred table is worked out in those rows alone.
Value pick_rows(Context& context, const Table& table, std::span<const int> rows) {
  if (rows.empty() || !is_deferred(table.source())) return pick(table, rows, Axis::rows);
  ArrayBuilder builder({int(rows.size()), 1});
  for_each_element(table.source(), rows, {}, context, [&](size_t /*place*/, const Value& element) {
    builder.push(element);
    return true;
  });
  return builder.finish();
}

std::vector<int> lines_that_hold(const Table& condition) {
  const Table filled = condition.part(0, 0, condition.filled_size());
  std::vector<int> lines(filled.count() + 1);
  // Each line is written down, and kept only if it holds, so that there is no branch to mispredict.
  int* next = lines.data();
  for (int line = 0; line < filled.count();) {
    const CellBlock cells = filled.block(line);
    for (int i = 0; cells.numbers && i < cells.count; ++i) {
      *next = line + i;
      next += std::abs(cells.numbers[i]) > 0;
    }
    for (int i = 0; cells.values && i < cells.count; ++i) {
      *next = line + i;
      next += holds(cells.values[i]);
    }
    line += cells.count;
  }
  lines.resize(next - lines.data());
  return lines;
}

// Nothing if the conditions are better read in full.
std::optional<Value> filter_sparse(Context& context, const Table& table, Rest<Table> conditions) {
  boost::container::small_vector<Value, 4> columns;
  for (const Table& condition : conditions) columns.push_back(condition.source().borrow());
  if (std::none_of(columns.begin(), columns.end(), is_deferred)) return std::nullopt;
  SparseRows sparse(context, {columns.data(), columns.size()}, Skipped::falsehoods);
  if (!sparse) return std::nullopt;
  boost::container::small_vector<size_t, 4> open;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (const std::optional<Value> each = sparse.constant(i); !each || !holds(*each)) open.push_back(i);
  }
  if (!open.empty() && !sparse.is_worth_reading()) return std::nullopt;
  const auto answer = [&] {
    const std::span<const int> rows = sparse.rows();
    if (open.empty()) return pick_rows(context, table, rows);
    boost::container::small_vector<int, kRowsPerBatch> kept(rows.begin(), rows.end());
    for (const size_t column : open) {
      size_t count = 0;
      sparse.for_each(column, {kept.data(), kept.size()}, [&](size_t place, const Value& condition) {
        kept[count] = kept[place];
        count += size_t{holds(condition)};
        return true;
      });
      kept.resize(count);
    }
    return pick_rows(context, table, {kept.data(), kept.size()});
  };
  if (sparse.size() < kFewestRowsToRemember) return answer();
  static constexpr char kAsker = 0;
  Question question(context, &kAsker);
  question.add(table);
  for (const Value& column : columns) question.add(column);
  return question.answer(answer);
}

}  // namespace

Value filter(Context& context, const Table& table, Rest<Table> conditions) {
  const Axis axis = conditions[0].size() == Size{table.rows(), 1} ? Axis::rows : Axis::columns;
  const Size wanted = axis == Axis::rows ? Size{table.rows(), 1} : Size{1, table.columns()};
  for (size_t i = 0; i < conditions.size(); ++i) {
    const Table condition = conditions[i];
    if (!condition.is_vector()) return value_error("each condition must be a single row or column");
    if (condition.size() != wanted) {
      return na_error(fmt::format("the range is {} by {}, but condition {} is {} by {}", table.rows(), table.columns(),
                                  i + 1, condition.rows(), condition.columns()));
    }
  }
  if (std::optional<Value> result = filter_sparse(context, table, conditions)) return std::move(*result);
  std::vector<int> kept = lines_that_hold(conditions[0]);
  for (size_t i = 1; i < conditions.size(); ++i) {
    const Table condition = conditions[i];
    std::erase_if(kept, [&](int line) { return !holds(cell_at(condition, line)); });
  }
  return pick(table, kept, axis);
}

}  // namespace sheaf
