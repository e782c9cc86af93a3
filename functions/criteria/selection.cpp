#include "functions/criteria/selection.h"

#include "engine/builtin/cell_reader.h"
#include "engine/builtin/index_demand.h"
#include "engine/value/key_set.h"
#include "functions/array/row_order.h"

namespace sheaf {
namespace {

constexpr int kEnd = std::numeric_limits<int>::max();
constexpr size_t kMostKeys = 8;  // further criteria are tested cell by cell

// A condition on the part of its table that can hold a match.
struct Test {
  bool passes(int64_t position) { return criterion->matches(cells[position]); }

  CellReader cells;
  const Criterion* criterion;
};

// The positions of each distinct key, chained in order. It grows as longer tables with the same first row come.
class Groups {
 public:
  IndexDemand<> demand;

  // Tallies the values too, if there are any.
  void extend(std::span<Test> tests, CellReader* values, Fold fold) {
    const auto count = int(tests[0].cells.table().count());
    if (next_.empty()) keys_ = KeySet(tests.size());
    int position = int(next_.size());
    if (position >= count) return;
    next_.resize(count, kEnd);
    std::vector<Value> key(tests.size());
    for (; position < count; ++position) {
      for (size_t i = 0; i < tests.size(); ++i) key[i] = tests[i].criterion->key_of(tests[i].cells[position]);
      const size_t number = keys_.add(key);
      if (number == groups_.size()) {
        groups_.push_back({position, position});
      } else {
        next_[std::exchange(groups_[number].last, position)] = position;
      }
      groups_[number].tally.add(values ? (*values)[position] : Value(), fold);
    }
  }

  int find(std::span<const Test> tests) const {
    if (tests.size() == 1) return keys_.find(tests[0].criterion->operand());
    std::vector<Value> key(tests.size());
    for (size_t i = 0; i < tests.size(); ++i) key[i] = tests[i].criterion->operand().borrow();
    return keys_.find(key);
  }

  int first(int group) const { return groups_[group].first; }
  int64_t size(int group) const { return groups_[group].tally.count; }  // if the fold is a count
  int next(int position) const { return next_[position]; }

  // Of the positions before `end`. A table shorter than the index goes on from where the last such one stopped.
  Tally tally(int group, int end, CellReader* values, Fold fold) {
    if (groups_[group].last < end) return groups_[group].tally;
    prefixes_.resize(groups_.size());
    Prefix& prefix = prefixes_[group];
    if (prefix.last >= end) prefix = {};
    for (int at = prefix.last < 0 ? first(group) : next(prefix.last); at < end; at = next(at)) {
      prefix.tally.add(values ? (*values)[at] : Value(), fold);
      prefix.last = at;
    }
    return prefix.tally;
  }

 private:
  struct Group {
    int first;
    int last;
    Tally tally;
  };
  struct Prefix {
    int last = -1;
    Tally tally;
  };

  KeySet keys_;
  std::vector<Group> groups_;  // by the key's number
  std::vector<Prefix> prefixes_;
  std::vector<int> next_;  // by position
};

// The positions of the cells of one type, from the least value to the greatest.
struct SortedCells {
  void build(const Context& context, CellReader& cells, Type type) {
    if (is_built) return;
    RowOrder order(int(cells.table().count()));
    order.refine(context, cells.table(), true);
    for (const int position : order.rows()) {
      if (cells[position].type() == type) positions.push_back(position);
    }
    in_row_order = std::is_sorted(positions.begin(), positions.end());
    is_built = true;
  }

  IndexDemand<16> demand;
  bool is_built = false;
  bool in_row_order = false;
  std::vector<int> positions;
};

// The part of a SortedCells that the criteria with <, <=, > or >= on its table leave.
struct Interval {
  void narrow(Test& test) {
    const bool keeps_front = test.criterion->accepts(-1);
    const auto edge = std::partition_point(positions.begin(), positions.end(),
                                           [&](int position) { return test.passes(position) == keeps_front; });
    positions = keeps_front ? std::span(positions.begin(), edge) : std::span(edge, positions.end());
    ++tests;
  }

  std::shared_ptr<const SortedCells> cells;
  std::span<const int> positions;
  size_t tests = 0;  // how many have narrowed it
};

// One question: the conditions, cut down to the cells that are filled.
class Selection {
 public:
  Selection(Context& context, std::span<const Condition> conditions, const Table* values) : context_(context) {
    Size widest = values ? values->filled_size() : Size{};
    Size limit = conditions[0].cells.size();
    bool takes_blanks = true;
    for (const auto& [cells, criterion] : conditions) {
      const Size filled = cells.filled_size();
      widest = {std::max(widest.rows, filled.rows), std::max(widest.columns, filled.columns)};
      if (criterion.matches({})) continue;
      takes_blanks = false;
      limit = {std::min(limit.rows, filled.rows), std::min(limit.columns, filled.columns)};
    }
    const Size size = takes_blanks ? widest : limit;
    count_ = size.count();
    blank_matches_ = takes_blanks ? limit.count() - count_ : 0;
    if (values) values_.emplace(values->part(0, 0, size));

    tests_.reserve(conditions.size());
    for (const bool keys : {true, false}) {
      for (const auto& [cells, criterion] : conditions) {
        if (criterion.is_key() == keys) tests_.push_back({CellReader(cells.part(0, 0, size)), &criterion});
      }
      if (keys) key_count_ = std::min(tests_.size(), kMostKeys);
    }
    for (const Test& test : std::span(tests_).subspan(key_count_)) polls_each_ |= test.criterion->operand().is_text();
  }

  Tally tally(Fold fold) {
    if (const auto within = key_count_ == 0 ? interval() : std::nullopt; within && within->tests == tests_.size()) {
      if (fold == Fold::count) return {.count = std::ssize(within->positions)};
      if (within->cells->in_row_order) return running_tally(*within, fold);
    }
    Tally tally;
    const auto add = [&](const Value& value) { tally.add(value, fold); };
    if (key_count_ < tests_.size()) {
      for_each(add);
    } else if (const auto groups = index(values(), fold)) {
      const int group = groups->find(tests_);
      if (group != KeySet::kAbsent) tally = groups->tally(group, int(count_), values(), fold);
    } else {
      scan(add);
    }
    if (fold == Fold::count) tally.count += blank_matches_;
    return tally;
  }

  template <class Visit>
  void for_each(const Visit& visit) {
    const auto groups = index(nullptr, Fold::count);
    const int group = groups ? groups->find(keys()) : KeySet::kAbsent;
    if (groups && group == KeySet::kAbsent) return;
    if (const auto positions = shortlist(groups ? groups->size(group) : count_)) {
      for (const int position : *positions) {
        if (all_pass(tests_, position)) visit(value_at(position));
      }
    } else if (groups) {
      for (int position = groups->first(group); position < count_; position = groups->next(position)) {
        if (all_pass(std::span(tests_).subspan(key_count_), position)) visit(value_at(position));
      }
    } else {
      scan(visit);
    }
  }

 private:
  std::span<Test> keys() { return std::span(tests_).first(key_count_); }
  CellReader* values() { return values_ ? &*values_ : nullptr; }
  Value value_at(int64_t position) { return values_ ? (*values_)[position] : Value(); }

  bool all_pass(std::span<Test> tests, int64_t position) {
    if (polls_each_) context_.poll();
    size_t passed = 0;
    while (passed < tests.size() && tests[passed].passes(position)) ++passed;
    return passed == tests.size();
  }

  template <class Visit>
  void scan(const Visit& visit) {
    const Criterion& first = *tests_[0].criterion;
    for (int64_t start = 0, polled = 0; start < count_;) {
      const CellBlock block = tests_[0].cells.table().block(start);
      for (int i = 0; i < block.count; ++i) {
        if (polls_each_) context_.poll();
        if (!first.matches(block.borrow(i))) continue;
        if (all_pass(std::span(tests_).subspan(1), start + i)) visit(value_at(start + i));
      }
      start += block.count;
      if (start - polled >= 65'536) {
        context_.poll();
        polled = start;
      }
    }
  }

  // Null while a scan is the cheaper way.
  std::shared_ptr<Groups> index(CellReader* values, Fold fold) {
    if (key_count_ == 0 || count_ < kFewestCellsToIndex || count_ > kMaxArraySize) return nullptr;
    std::vector<Table> first_rows;
    first_rows.reserve(key_count_ + 1);
    uint64_t variant = 0;
    for (const Test& test : keys()) {
      first_rows.push_back(test.cells.table().row(0));
      variant = variant << 2 | test.criterion->key_kind();
    }
    if (values) first_rows.push_back(values->table().row(0));
    auto groups = context_.cached<Groups>(first_rows, variant << 8 | uint64_t(fold));
    if (!groups->demand.is_due()) return nullptr;
    groups->extend(keys(), values, fold);
    return groups;
  }

  // In the table of the first criterion that orders. Nothing while a scan is the cheaper way.
  std::optional<Interval> interval() {
    if (count_ < kFewestCellsToIndex || count_ > kMaxArraySize) return std::nullopt;
    std::optional<Interval> interval;
    for (Test& test : tests_) {
      if (!test.criterion->is_ordering()) continue;
      const Type type = test.criterion->operand().type();
      const auto sorted = context_.cached<SortedCells>(test.cells.table(), uint64_t(type));
      if (!interval) {
        if (!sorted->demand.is_due()) break;
        sorted->build(context_, test.cells, type);
        interval = {sorted, sorted->positions};
      }
      if (sorted == interval->cells) interval->narrow(test);
    }
    return interval;
  }

  // Positions that include every match, in row order, if listing them costs less than testing `candidates` cells.
  std::optional<std::vector<int>> shortlist(int64_t candidates) {
    constexpr int64_t kTestsPerSortedPosition = 8;
    const auto within = candidates >= kFewestCellsToIndex ? interval() : std::nullopt;
    if (!within || std::ssize(within->positions) * kTestsPerSortedPosition > candidates) return std::nullopt;
    std::vector<int> positions(within->positions.begin(), within->positions.end());
    if (!within->cells->in_row_order) std::sort(positions.begin(), positions.end());
    return positions;
  }

  // For SUMIF(dates, "<=" & date, amounts): an interval that has only grown at its end goes on from the last tally.
  Tally running_tally(const Interval& interval, Fold fold) {
    struct Last {
      ptrdiff_t start = 0;
      size_t size = 0;
      Tally tally;
    };
    const Table tables[] = {tests_[0].cells.table(), values()->table()};
    const auto last =
        context_.cached<Last>(tables, uint64_t(tests_[0].criterion->operand().type()) << 8 | uint64_t(fold));
    const ptrdiff_t start = interval.positions.data() - interval.cells->positions.data();
    if (last->start != start || last->size > interval.positions.size()) *last = {start};
    for (const int position : interval.positions.subspan(last->size)) last->tally.add(value_at(position), fold);
    last->size = interval.positions.size();
    return last->tally;
  }

  Context& context_;
  std::vector<Test> tests_;  // those that are keys come first
  size_t key_count_ = 0;
  bool polls_each_ = false;  // matching a pattern against one long text can take a while
  std::optional<CellReader> values_;
  int64_t count_ = 0;
  int64_t blank_matches_ = 0;  // beyond what is filled
};

}  // namespace

int64_t count_matches(Context& context, std::span<const Condition> conditions) {
  return Selection(context, conditions, nullptr).tally(Fold::count).count;
}

Tally tally_matches(Context& context, std::span<const Condition> conditions, const Table& values, Fold fold) {
  return Selection(context, conditions, &values).tally(fold);
}

void for_each_match(Context& context, std::span<const Condition> conditions, const Table& values,
                    const std::function<void(const Value&)>& visit) {
  Selection(context, conditions, &values).for_each(visit);
}

}  // namespace sheaf
