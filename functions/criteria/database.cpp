// Functions of a table with a header row, whose records are chosen by a second table of criteria.
#include <fmt/core.h>

#include "engine/builtin/builtin.h"
#include "engine/value/coerce.h"
#include "engine/value/key_set.h"
#include "functions/arguments.h"
#include "functions/criteria/criterion.h"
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

// A record is chosen if it meets all the criteria of any one row.
class Choice {
 public:
  // Gives blank, or what is wrong with the criteria.
  Value read(const Table& database, const Table& criteria, const Conventions& conventions) {
    const Size filled = criteria.filled_size();
    takes_all_ = std::max(filled.rows, 1) < criteria.rows();
    for (int row = 1; row < filled.rows && !takes_all_; ++row) {
      auto& tests = rows_.emplace_back();
      for (int column = 0; column < filled.columns; ++column) {
        const Value criterion = criteria.borrow(row, column);
        if (is_empty(criterion)) continue;
        const std::optional<int> field = column_headed(database, criteria.borrow(0, column));
        if (!field) return no_such_field(criteria.borrow(0, column));
        tests.emplace_back(*field, Criterion(criterion, conventions));
      }
      takes_all_ = tests.empty();
    }
    return {};
  }

  bool takes(const Table& database, int record) const {
    const auto passes = [&](const auto& test) { return test.second.matches(database.borrow(record, test.first)); };
    return takes_all_ || std::any_of(rows_.begin(), rows_.end(), [&](const auto& tests) {
             return std::all_of(tests.begin(), tests.end(), passes);
           });
  }

 private:
  std::vector<std::vector<std::pair<int, Criterion>>> rows_;  // each criterion with its column in the database
  bool takes_all_ = false;
};

// Visits the field of each chosen record. Gives blank, or the error of a bad argument.
template <class Visit>
Value for_each_chosen(Context& context, const Table& database, const Value& field, const Table& criteria, Visit visit) {
  if (database.rows() < 2 || criteria.rows() < 2)
    return value_error("database and criteria each need a header row and one more");
  const std::optional<int> column = field_column(database, field);
  if (!column) return no_such_field(field);
  Choice choice;
  if (Value refusal = choice.read(database, criteria, context.conventions()); refusal.is_error()) return refusal;
  for (int record = 1, end = database.filled_size().rows; record < end; ++record) {
    if (choice.takes(database, record)) visit(database.borrow(record, *column));
    if (record % 1024 == 0) context.poll();
  }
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
