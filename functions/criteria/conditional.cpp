// Counts and aggregates of the cells that meet criteria.
#include <boost/container/small_vector.hpp>

#include "engine/builtin/builtin.h"
#include "engine/builtin/primitive.h"
#include "engine/run/evaluator.h"
#include "engine/value/key_set.h"
#include "functions/arguments.h"
#include "functions/criteria/matches.h"
#include "functions/prefix.h"

namespace sheaf {
namespace {

// Sheets broadcasts only COUNTIF, COUNTIFS and SUMIF over their criteria. The others take one value of each as scalar
// mode does, even in array mode: the first of an array, or the cell of a range that is in line with the formula.
using OneCriterion = Raw;
using Criteria = Rest<Table, OneCriterion>;
using CountedCriteria = Rest<AnyTable, Any>;

const Value& criterion_of(Context& /*context*/, Any criterion) { return *criterion; }

Value criterion_of(Context& context, OneCriterion criterion) {
  if (!criterion->is_range() && !criterion->is_array()) return criterion->borrow();
  Evaluator& evaluator = Evaluator::of(context);
  const bool array_mode = evaluator.set_array_mode(false);
  Value value = evaluator.to_scalar(*criterion);
  evaluator.set_array_mode(array_mode);
  return value;
}

template <class Given>
Condition condition_of(Context& context, const Table& cells, Given criterion) {
  return {cells, criterion_of(context, criterion), context.conventions()};
}

// Gives answer(conditions), if all their tables are of that size.
template <class Pairs, class Answer>
Value with_conditions(Context& context, Pairs criteria, Size size, const Answer& answer) {
  boost::container::small_vector<Condition, 4> conditions;
  for (size_t i = 0; i < criteria.size(); ++i) {
    conditions.emplace_back(criteria.template get<0>(i), criterion_of(context, criteria.template get<1>(i)),
                            context.conventions());
    if (conditions.back().cells.size() != size) return value_error("the ranges differ in size");
  }
  return answer(std::span<const Condition>(conditions.data(), conditions.size()));
}

int64_t count_if(Context& context, const Table& cells, Any criterion) {
  const Condition condition = condition_of(context, cells, criterion);
  return count_matches(context, {&condition, 1});
}

// What to make of the values that match.
struct Summary {
  Fold fold;
  bool averages = false;

  Value operator()(Context& context, std::span<const Condition> conditions, const Table& values) const {
    return of(tally_matches(context, conditions, values, fold));
  }
  Value of(const Tally& tally) const {
    if (!averages || tally.result.is_error()) return tally.result;
    if (tally.count == 0) return div0_error("no number meets the criteria");
    return {tally.result.number() / double(tally.count), tally.result.format()};
  }
};

constexpr Summary kSum{Fold::sum};
constexpr Summary kAverage{Fold::sum, true};

Value not_a_range() { return na_error("the values must be a range of cells, not an array"); }

// Calculates only the values that match, so that a formula may stand among the others without making a cycle.
Tally tally_on_demand(Context& context, const Condition& condition, const Range& values, Fold fold) {
  Tally tally;
  const auto add = [&](int row, int column) { tally.add(context.cells().read(values.at(row, column), context), fold); };
  if (values.columns() == 1 && !condition.criterion.matches_blank()) {
    std::vector<int> rows;  // all found first, since calculating a value may change the index
    for_each_match(context, {&condition, 1}, condition.cells,
                   [&](const Value& /*cell*/, int row) { rows.push_back(row); });
    for (const int row : rows) add(row, 0);
    return tally;
  }
  const Size size = condition.criterion.matches_blank() ? condition.cells.size() : condition.cells.filled_size();
  for (int row = 0; row < size.rows; ++row) {
    context.poll();
    for (int column = 0; column < size.columns; ++column) {
      if (condition.criterion.matches(condition.cells.borrow(row, column))) add(row, column);
    }
  }
  return tally;
}

// Only the corner of the values' range counts: it takes the size of the range that is tested.
Value summarize_if(Context& context, const Condition& condition, const Opt<Raw>& values, Summary summary) {
  const Table& cells = condition.cells;
  if (!values || (*values)->is_blank()) return summary(context, {&condition, 1}, cells);
  if ((*values)->is_error()) return **values;
  if (!(*values)->is_range()) return not_a_range();

  const Range given = (*values)->range();
  const Range range = Range::of(given.corner(), cells.size());
  if (cells.count() == 0 || range.bottom >= kMaxRows || range.right >= kMaxColumns) {
    return ref_error("the values' range lies outside the grid");
  }
  if (!given.contains(range)) context.cells().depend_on(range, context);
  if (!context.cells().is_finished(range)) return summary.of(tally_on_demand(context, condition, range, summary.fold));
  if (Value cycle = context.cells().prepare(range, context); cycle.is_error()) return cycle;
  return summary(context, {&condition, 1}, Table(range, context.cells()));
}

Value summarize_ifs(Context& context, const Table& values, Criteria criteria, Summary summary) {
  if (!values.is_range()) return not_a_range();
  return with_conditions(context, criteria, values.size(),
                         [&](const auto& conditions) { return summary(context, conditions, values); });
}

// Counts the distinct values that it is shown, but for empty ones.
struct DistinctValues {
  void add(const Context& context, const Value& value) {
    if (value.is_text()) context.poll();  // it may be long
    if (!is_empty(value)) seen.add(value);
  }

  KeySet seen{1, LetterCase::matters};
};

Value count_unique(Context& context, Rest<AnyTable> tables) {
  const auto add = [&](DistinctValues& distinct, const Table& table) {
    table.for_each([&](const Value& value) {
      distinct.add(context, value);
      return true;
    });
  };
  return accumulate_down<DistinctValues>(context, tables, add,
                                         [](const DistinctValues& distinct) { return distinct.seen.size(); });
}

Value count_unique_ifs(Context& context, const Table& values, Criteria criteria) {
  return with_conditions(context, criteria, values.size(), [&](const auto& conditions) {
    DistinctValues distinct;
    for_each_match(context, conditions, values, [&](const Value& value, int /*row*/) { distinct.add(context, value); });
    return distinct.seen.size();
  });
}

int64_t count_blank(Rest<AnyTable> tables) {
  int64_t count = 0;
  for (const Table& table : tables) {
    count += table.count();
    table.for_each([&](const Value& value) {
      if (!is_empty(value)) --count;
      return true;
    });
  }
  return count;
}

constexpr Builtin kMathFunctions[] = {
    {"COUNTBLANK(values...)",
     "How many cells are blank or hold empty text.",
     {R"(COUNTBLANK({"", 0, "a"}))", "1"},
     [](Rest<AnyTable> tables) { return count_blank(tables); }},

    {"COUNTIF(range, criterion)",
     R"(How many cells meet a criterion, such as 5, ">=5", "<>done" or "a*".)",
     {R"(COUNTIF({1, 2, 3}, ">1"))", "2"},
     [](Context& context, const AnyTable& cells, Any criterion) { return count_if(context, cells, criterion); }},

    {"COUNTIFS(criteria_range, criterion...)",
     "How many positions meet every criterion.",
     {R"(COUNTIFS({1, 2, 3}, ">1", {"a", "a", "b"}, "a"))", "1"},
     [](Context& context, CountedCriteria criteria) {
       return with_conditions(context, criteria, criteria[0].size(),
                              [&](const auto& conditions) { return count_matches(context, conditions); });
     }},

    {"COUNTUNIQUE(values...)",
     "How many distinct values there are. Case matters, and empty ones do not count.",
     {"COUNTUNIQUE(1, 1, {2, 3})", "3"},
     [](Context& context, Rest<AnyTable> tables) { return count_unique(context, tables); },
     {Trait::only_in_sheets}},

    {"COUNTUNIQUEIFS(range, criteria_range, criterion...)",
     "How many distinct values meet every criterion.",
     {R"(COUNTUNIQUEIFS({"a", "a", "b"}, {1, 2, 3}, "<3"))", "1"},
     [](Context& context, const Table& values, Criteria criteria) {
       return count_unique_ifs(context, values, criteria);
     },
     {Trait::only_in_sheets}},

    {"SUMIF(range, criterion, [sum_range])",
     "The sum of the cells that meet a criterion, or of those in their places in sum_range.",
     {R"(SUMIF({1, 2, 3}, ">1"))", "5"},
     [](Context& context, const Table& cells, Any criterion, const Opt<Raw>& values) {
       return summarize_if(context, condition_of(context, cells, criterion), values, kSum);
     },
     {.primitive = Primitive::fold_if}},

    {"SUMIFS(sum_range, criteria_range, criterion...)",
     "The sum of the cells whose positions meet every criterion.",
     {R"(SUMIFS(Z1:Z9, Y1:Y9, "paid"))", "0"},
     [](Context& context, const Table& values, Criteria criteria) {
       return summarize_ifs(context, values, criteria, kSum);
     },
     {.primitive = Primitive::fold_ifs}},
};

constexpr Builtin kStatisticalFunctions[] = {
    {"AVERAGEIF(criteria_range, criterion, [average_range])",
     "The mean of the cells that meet a criterion, or of those in their places in average_range.",
     {R"(AVERAGEIF({1, 2, 3}, ">1"))", "2.5"},
     [](Context& context, const Table& cells, OneCriterion criterion, const Opt<Raw>& values) {
       return summarize_if(context, condition_of(context, cells, criterion), values, kAverage);
     },
     {.primitive = Primitive::fold_if}},

    {"AVERAGEIFS(average_range, criteria_range, criterion...)",
     "The mean of the cells whose positions meet every criterion.",
     {R"(AVERAGEIFS(Z1:Z9, Y1:Y9, "paid"))", "#DIV/0!"},
     [](Context& context, const Table& values, Criteria criteria) {
       return summarize_ifs(context, values, criteria, kAverage);
     },
     {.primitive = Primitive::fold_ifs}},

    {"MAXIFS(range, criteria_range, criterion...)",
     "The largest of the cells whose positions meet every criterion, or 0.",
     {R"(MAXIFS(Z1:Z9, Y1:Y9, "paid"))", "0"},
     [](Context& context, const Table& values, Criteria criteria) {
       return summarize_ifs(context, values, criteria, {Fold::maximum});
     },
     {.traits = Trait::xlsx_prefixed, .primitive = Primitive::fold_ifs}},

    {"MINIFS(range, criteria_range, criterion...)",
     "The smallest of the cells whose positions meet every criterion, or 0.",
     {R"(MINIFS(Z1:Z9, Y1:Y9, "paid"))", "0"},
     [](Context& context, const Table& values, Criteria criteria) {
       return summarize_ifs(context, values, criteria, {Fold::minimum});
     },
     {.traits = Trait::xlsx_prefixed, .primitive = Primitive::fold_ifs}},

    {"PERCENTIF(range, criterion)",
     "The share that meets a criterion, of the cells that are not blank.",
     {R"(PERCENTIF({1, 2, 3, 4}, ">1"))", "75.00%"},
     [](Context& context, const Table& cells, Any criterion) -> Value {
       const Condition conditions[] = {condition_of(context, cells, Any{"<>"}),
                                       condition_of(context, cells, criterion)};
       const int64_t filled = count_matches(context, std::span(conditions).first(1));
       if (filled == 0) return div0_error("the range is empty");
       return {double(count_matches(context, conditions)) / double(filled), kPercentDecimalFormat};
     },
     {Trait::only_in_sheets}},
};

}  // namespace

Family conditional_math_functions() { return {"math", kMathFunctions}; }
Family conditional_statistical_functions() { return {"statistical", kStatisticalFunctions}; }

}  // namespace sheaf
