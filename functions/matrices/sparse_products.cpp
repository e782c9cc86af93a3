#include "functions/matrices/sparse_products.h"

#include <algorithm>
#include <numeric>

#include "engine/run/select/question.h"
#include "engine/run/select/sparse.h"

namespace sheaf {

std::optional<Value> sparse_sum_of_products(Context& context, const Rest<Table>& tables, FactorOf factor_of) {
  boost::container::small_vector<Value, 4> columns;
  for (const Table& table : tables) columns.push_back(table.source().borrow());
  if (std::none_of(columns.begin(), columns.end(), is_deferred)) return std::nullopt;
  SparseRows sparse(context, {columns.data(), columns.size()}, Skipped::zero_products);
  if (!sparse) return std::nullopt;
  boost::container::small_vector<size_t, 4> open;  // the columns that are not all 1 in those rows
  for (size_t i = 0; i < columns.size(); ++i) {
    const std::optional<Value> each = sparse.constant(i);
    if (!each || each->is_error() || factor_of(*each, context.conventions()) != 1) open.push_back(i);
  }
  if (open.empty()) return sparse.size();
  if (!sparse.is_worth_reading()) return std::nullopt;

  const auto answer = [&]() -> Value {
    const std::span<const int> rows = sparse.rows();
    boost::container::small_vector<double, 32> products(rows.size(), 1);
    Value error;
    for (const size_t column : open) {
      sparse.for_each(column, rows, [&](size_t place, const Value& element) {
        if (element.is_error()) error = element;
        products[place] *= element.is_number() ? element.number() : factor_of(element, context.conventions());
        return !element.is_error();
      });
      if (error.is_error()) return error;
    }
    return std::accumulate(products.begin(), products.end(), 0.0);
  };
  if (sparse.size() < kFewestRowsToRemember) return answer();
  static constexpr char kAsker = 0;
  Question question(context, &kAsker);
  for (const Value& column : columns) question.add(column);
  return question.answer(answer);
}

}  // namespace sheaf
