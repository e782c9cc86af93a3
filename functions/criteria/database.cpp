// Functions of a table with a header row, whose records are chosen by a second table of criteria.
#include <fmt/format.h>

#include <numeric>

#include "engine/builtin/builtin.h"
#include "engine/value/coerce.h"
#include "engine/value/key_set.h"
#include "functions/arguments.h"
#include "functions/criteria/matches.h"
#include "functions/criteria/statistic.h"

namespace sheaf {
namespace {

std::optional<int> column_headed(const Table& database, const Value& header) {
  for (int column = 0; column < database.columns() && !header.is_blank(); ++column) {
    if (same_key(database.borrow(0, column), header)) return column;
  }
  return std::nullopt;
}

std::optional<int> field_column(const Table& database, const Value& field) {
  if (!field.is_number()) return column_headed(database, field);
  if (field.number() < 1 || field.number() >= database.columns() + 1) return std::nullopt;
  return int(field.number()) - 1;
}

Value no_such_field(const Value& field) {
  return value_error(fmt::format("the database has no field {}", describe(field)));
}

// Unlike COUNTIF's criteria, a text with no operator matches whatever starts with it.
Criterion database_criterion(const Value& cell, const Conventions& conventions) {
  Criterion criterion(cell, conventions);
  if (!criterion.operand().is_text() || criterion.operand().text() != cell.text()) return criterion;
  return {std::string(cell.text()) + '*', conventions};
}

// A record is chosen if it meets all the criteria of any one row. None meets one whose header is not a field's.
class Choice {
 public:
  Choice(const Table& database, const Table& criteria, const Conventions& conventions) {
    const Size records{std::max(database.filled_size().rows - 1, 0), 1};
    const Size filled = criteria.filled_size();
    takes_all_ = std::max(filled.rows, 1) < criteria.rows();
    for (int row = 1; row < filled.rows && !takes_all_; ++row) {
      std::vector<Condition> tests;
      bool can_be_met = true;
      for (int column = 0; column < filled.columns && can_be_met; ++column) {
        const Value criterion = criteria.borrow(row, column);
        if (is_empty(criterion)) continue;
        const std::optional<int> field = column_headed(database, criteria.borrow(0, column));
        can_be_met = field.has_value();
        if (field) tests.push_back({database.part(1, *field, records), database_criterion(criterion, conventions)});
      }
      takes_all_ = can_be_met && tests.empty();
      if (can_be_met) rows_.push_back(std::move(tests));
    }
  }

  // In order, counted from the first after the header.
  std::vector<int> records(Context& context, const Table& database) const {
    const int count = std::max(database.filled_size().rows - 1, 0);
    std::vector<int> chosen(takes_all_ ? count : 0);
    std::iota(chosen.begin(), chosen.end(), 0);
    if (takes_all_ || count == 0) return chosen;
    // With the longest column as the values, no record is left out for being blank in the others.
    int longest = 0;
    while (database.column(longest).filled_size().rows <= count) ++longest;
    for (const std::vector<Condition>& conditions : rows_) {
      for_each_match(context, conditions, database.part(1, longest, {count, 1}),
                     [&](const Value& /*value*/, int record) { chosen.push_back(record); });
    }
    if (rows_.size() > 1) std::sort(chosen.begin(), chosen.end());
    chosen.erase(std::unique(chosen.begin(), chosen.end()), chosen.end());
    return chosen;
  }

 private:
  std::vector<std::vector<Condition>> rows_;
  bool takes_all_ = false;
};

// Visits the field of each chosen record. Gives blank, or the error of a bad argument.
template <class Visit>
Value for_each_chosen(Context& context, const Table& database, const Value& field, const Table& criteria, Visit visit) {
  if (database.rows() < 2 || criteria.rows() < 2)
    return value_error("database and criteria each need a header row and one more");
  const std::optional<int> column = field_column(database, field);
  if (!column) return no_such_field(field);
  const Choice choice(database, criteria, context.conventions());
  gather(database.part(1, *column, {database.rows() - 1, 1}), choice.records(context, database),
         [&](int /*record*/, const Value& cell) { visit(cell); });
  return {};
}

Value summarize(Context& context, const Table& database, const Value& field, const Table& criteria, Statistic kind) {
  StatisticOfCells statistic;
  Value refusal = for_each_chosen(context, database, field, criteria, [&](const Value& cell) { statistic.add(cell); });
  return refusal.is_error() ? refusal : statistic.result(kind);
}

template <Statistic kStatistic>
struct Summarize {
  Value operator()(Context& context, const Table& database, const Value& field, const Table& criteria) const {
    return summarize(context, database, field, criteria, kStatistic);
  }
};

Value only_value(Context& context, const Table& database, const Value& field, const Table& criteria) {
  Value found;
  int count = 0;
  Value refusal = for_each_chosen(context, database, field, criteria, [&](const Value& cell) {
    if (count++ == 0) found = cell;
  });
  if (refusal.is_error()) return refusal;
  if (count == 0) return value_error("no record meets the criteria");
  return count == 1 ? found : num_error(fmt::format("{} records meet the criteria", count));
}

constexpr Builtin kFunctions[] = {
    {"DAVERAGE(database, field, criteria)",
     "The mean of a field, over the records that meet the criteria.",
     {R"(DAVERAGE({"n"; 1; 2; 4}, "n", {"n"; ">1"}))", "3"},
     Summarize<Statistic::average>{}},

    {"DCOUNT(database, field, criteria)",
     "How many numbers there are in a field, over the records that meet the criteria.",
     {R"(DCOUNT({"n"; 1; 2; 4}, "n", {"n"; ">1"}))", "2"},
     Summarize<Statistic::count>{}},

    {"DCOUNTA(database, field, criteria)",
     "How many values there are in a field, over the records that meet the criteria.",
     {R"(DCOUNTA({"n"; 1; 2; 4}, "n", {"n"; ">1"}))", "2"},
     Summarize<Statistic::counta>{}},

    {"DMAX(database, field, criteria)",
     "The largest number in a field, over the records that meet the criteria.",
     {R"(DMAX({"n"; 1; 2; 4}, "n", {"n"; ">1"}))", "4"},
     Summarize<Statistic::max>{}},

    {"DMIN(database, field, criteria)",
     "The smallest number in a field, over the records that meet the criteria.",
     {R"(DMIN({"n"; 1; 2; 4}, "n", {"n"; ">1"}))", "2"},
     Summarize<Statistic::min>{}},

    {"DPRODUCT(database, field, criteria)",
     "The product of a field, over the records that meet the criteria.",
     {R"(DPRODUCT({"n"; 1; 2; 4}, "n", {"n"; ">1"}))", "8"},
     Summarize<Statistic::product>{}},

    {"DSTDEV(database, field, criteria)",
     "The sample standard deviation of a field, over the records that meet the criteria.",
     {R"(DSTDEV({"n"; 1; 2; 4}, "n", {"n"; ">1"}))", "1.414213562"},
     Summarize<Statistic::stdev>{}},

    {"DSTDEVP(database, field, criteria)",
     "The population standard deviation of a field, over the records that meet the criteria.",
     {R"(DSTDEVP({"n"; 1; 2; 4}, "n", {"n"; ">1"}))", "1"},
     Summarize<Statistic::stdevp>{}},

    {"DSUM(database, field, criteria)",
     "The sum of a field, over the records that meet the criteria.",
     {R"(DSUM({"n"; 1; 2; 4}, "n", {"n"; ">1"}))", "6"},
     Summarize<Statistic::sum>{}},

    {"DVAR(database, field, criteria)",
     "The sample variance of a field, over the records that meet the criteria.",
     {R"(DVAR({"n"; 1; 2; 4}, "n", {"n"; ">1"}))", "2"},
     Summarize<Statistic::var>{}},

    {"DVARP(database, field, criteria)",
     "The population variance of a field, over the records that meet the criteria.",
     {R"(DVARP({"n"; 1; 2; 4}, "n", {"n"; ">1"}))", "1"},
     Summarize<Statistic::varp>{}},

    {"DGET(database, field, criteria)",
     "A field of the one record that meets the criteria.",
     {R"(DGET({"id", "n"; "a", 1; "b", 2}, "n", {"id"; "b"}))", "2"},
     [](Context& context, const Table& database, const Value& field, const Table& criteria) {
       return only_value(context, database, field, criteria);
     }},
};

}  // namespace

Family database_functions() { return {"database", kFunctions}; }

}  // namespace sheaf
