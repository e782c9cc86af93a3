#include "functions/criteria/matches.h"

#include <algorithm>
#include <unordered_map>

#include "engine/builtin/cell_reader.h"
#include "engine/run/select/question.h"
#include "engine/run/select/selection.h"
#include "functions/criteria/text_search.h"

namespace sheaf {
namespace {

// The tallies of the first rows of each large group, as far as they have been asked for: what SUMIF by a key reads, and
// a running total by key or by date. An edit drops only those of its own group.
class RunningTallies {
 public:
  static constexpr size_t kRowsPerStep = 16;

  Tally tally(Selection& selection, const Table& values, Fold fold) {
    follow_edits(selection.index(), values);
    if (is_due_for_all(selection, values)) tally_all(values, fold);
    Group& group = groups_[selection.place().group];
    if (group.steps.empty() || group.place != selection.place() || group.sorter != selection.sorter()) {
      group = {selection.place(), selection.sorter(), {Tally()}};
    }
    const std::span<const int> rows = selection.rows();
    size_t done = std::min(rows.size() / kRowsPerStep, group.steps.size() - 1) * kRowsPerStep;
    const bool goes_on = group.last_count >= done && group.last_count <= rows.size();
    Tally tally = goes_on ? group.last : group.steps[done / kRowsPerStep];
    if (goes_on) done = group.last_count;
    gather(values, rows.subspan(done), [&](int /*row*/, const Value& cell) {
      tally.add(cell, fold);
      if (++done == group.steps.size() * kRowsPerStep) group.steps.push_back(tally);
    });
    group.last_count = done;
    return group.last = tally;
  }

 private:
  struct Group {
    Selection::Place place;
    std::shared_ptr<void> sorter;
    std::vector<Tally> steps;  // of 0 rows, of kRowsPerStep, and so on
    Tally last;
    size_t last_count = 0;
  };

  // A report asks for one group after another, and each lies all over the table. Once it has asked for a fair share of
  // the rows, one pass in their order is the quicker way to the rest.
  bool is_due_for_all(const Selection& selection, const Table& values) {
    constexpr size_t kRowsPerRowAsked = 32;
    constexpr size_t kFewestGroups = 8;
    if (has_tallied_all_ || !index_ || selection.sorter()) return false;
    if (std::exchange(length_, values.count()) != values.count()) rows_asked_ = 0;
    rows_asked_ += selection.size();
    return has_tallied_all_ = groups_.size() >= kFewestGroups && rows_asked_ * kRowsPerRowAsked > size_t(length_) &&
                              rows_asked_ > kFewestGroups * selection.size();
  }

  void tally_all(const Table& values, Fold fold) {
    std::vector<Tally> tallies(index_->group_count());
    for (int row = 0; row < length_;) {
      const CellBlock block = values.block(row);
      for (int i = 0; i < block.count; ++i) tallies[index_->group_of(row++)].add(block.borrow(i), fold);
    }
    for (int number = 0; number < index_->group_count(); ++number) {
      const size_t count = index_->rows(number, int(length_)).size();
      if (count > kRowsPerStep)
        groups_.try_emplace(number,
                            Group{{number, index_->version(number)}, nullptr, {Tally()}, tallies[number], count});
    }
  }

  void follow_edits(const std::shared_ptr<RowIndex>& index, const Table& values) {
    std::vector<int> rows;
    if (!changes_.take({&values, 1}, rows) || index_ != index) groups_.clear();
    if (index_ != index) index_ = index;
    for (const int row : rows) groups_.erase(index ? index->group_of(row) : 0);
  }

  std::shared_ptr<RowIndex> index_;
  Changes changes_;
  std::unordered_map<int, Group> groups_;
  int64_t length_ = 0;  // of the last question
  size_t rows_asked_ = 0;
  bool has_tallied_all_ = false;
};

// One question: the conditions, cut down to the cells that are filled.
class Matches {
 public:
  Matches(Context& context, std::span<const Condition> conditions, const Table* values)
      : context_(context), given_(conditions) {
    Size widest = values ? values->filled_size() : Size{};
    Size limit = conditions[0].cells.size();
    bool takes_blanks = true;
    for (const auto& [cells, criterion] : conditions) {
      const Size filled = cells.filled_size();
      widest = {std::max(widest.rows, filled.rows), std::max(widest.columns, filled.columns)};
      if (criterion.matches_blank()) continue;
      takes_blanks = false;
      limit = {std::min(limit.rows, filled.rows), std::min(limit.columns, filled.columns)};
    }
    const Size size = takes_blanks ? widest : limit;
    count_ = size.count();
    blank_matches_ = takes_blanks ? limit.count() - count_ : 0;
    if (values) values_.emplace(values->part(0, 0, size));
    for (const Condition& condition : conditions) tables_.emplace_back(condition.cells.part(0, 0, size));
    select();
  }

  Tally tally(Fold fold) {
    const size_t candidates = selection_ ? selection_->size() : count_;
    if (tests_.empty() && fold == Fold::count) return {.count = int64_t(candidates) + blank_matches_};
    if (tests_.empty() && candidates > RunningTallies::kRowsPerStep && selection_->is_in_row_order() &&
        selection_->place().start == 0) {
      IndexKey key(conditions_.equalities);
      key.first_rows.push_back(values_->row(0));
      const uint64_t variant = key.variant | uint64_t(fold) << 1 | uint64_t{selection_->sorter() != nullptr};
      return context_.cached<RunningTallies>(key.tables(), variant)->tally(*selection_, *values_, fold);
    }
    if (candidates < kFewestRowsToRemember) return add_up(fold);
    const Value both = question(fold).answer([&] {
      const Tally found = add_up(fold);
      return array_of({1, 2}, std::array{found.result, Value(found.count)});
    });
    return {both.array().at(0), int64_t(both.array().at(1).number())};
  }

  // Calls visit(position, value) on the matches.
  template <class Visit>
  void for_each(const Visit& visit) {
    std::optional<std::vector<int>> found = shortlist();
    if (!found && !selection_) return scan(visit);
    const std::span<const int> rows = found ? *found : selection_->sort_rows();
    if (tests_.empty() && values_) return gather(*values_, rows, visit);
    if (tests_.empty()) {
      for (const int row : rows) visit(row, Value());
      return;
    }
    const Criterion& first = given_[tests_[0]].criterion;
    gather(tables_[tests_[0]], rows, [&](int row, const Value& cell) {
      if (polls_each_) context_.poll();
      if (first.matches(cell) && passes_others(row)) visit(row, value_at(row));
    });
  }

 private:
  Value value_at(int64_t position) const { return values_ ? cell_at(*values_, int(position)) : Value(); }

  void select() {
    const bool may_index = count_ >= kFewestCellsToIndex && count_ <= kMaxArraySize;
    for (size_t i = 0; i < tables_.size() && may_index; ++i) {
      const Criterion& criterion = given_[i].criterion;
      const Value* operand = &criterion.operand();
      if (criterion.is_key()) {
        conditions_.add(Equality{&tables_[i], operand, criterion.key_rule()});
      } else if (criterion.is_ordering()) {
        conditions_.add(Inequality{&tables_[i], operand, criterion.ordering()});
      }
    }
    if (!selection_.emplace(context_, conditions_, int(count_))) selection_.reset();
    // The conditions that went to the selection are in the order of the tables.
    size_t equality = 0;
    size_t inequality = 0;
    const auto takes = [&](const auto& all, size_t& next, size_t i) {
      return next < all.size() && all[next].cells == &tables_[i] && ++next > 0;
    };
    for (size_t i = 0; i < tables_.size(); ++i) {
      if (selection_ && (takes(conditions_.equalities, equality, i) ||
                         (takes(conditions_.inequalities, inequality, i) && selection_->settles(inequality - 1)))) {
        continue;
      }
      const Criterion& criterion = given_[i].criterion;
      tests_.insert(criterion.is_key() ? tests_.begin() : tests_.end(), i);
      polls_each_ |= criterion.operand().is_text() && !criterion.is_key();
    }
  }

  Question question(Fold fold) const {
    static constexpr char kAsker = 0;
    Question question(context_, &kAsker);
    question.add_bits(uint64_t(fold));
    question.add_bits(blank_matches_);
    for (size_t i = 0; i < tables_.size(); ++i) {
      question.add(tables_[i]);
      question.add(given_[i].criterion.operand());
      question.add_bits(given_[i].criterion.kind());
    }
    if (values_) question.add(*values_);
    return question;
  }

  Tally add_up(Fold fold) {
    if (fold == Fold::count && tests_.size() == 1 && given_[tests_[0]].criterion.excludes_key() &&
        count_ >= kFewestCellsToIndex) {
      return {.count = count_all_but(tests_[0])};
    }
    Tally tally;
    for_each([&](int64_t /*position*/, const Value& value) { tally.add(value, fold); });
    if (fold == Fold::count) tally.count += blank_matches_;
    return tally;
  }

  // What meets the other conditions, less what also has the key that this one excludes.
  int64_t count_all_but(size_t excluding) const {
    std::vector<Condition> conditions(given_.begin(), given_.end());
    conditions[excluding].criterion.negate();
    const int64_t excluded = count_matches(context_, conditions);
    conditions.erase(conditions.begin() + ptrdiff_t(excluding));
    return (conditions.empty() ? given_[0].cells.count() : count_matches(context_, conditions)) - excluded;
  }

  // The cells that may match a pattern, where no index has left fewer. The pattern is then no longer tested if that
  // settles it.
  std::optional<std::vector<int>> shortlist() {
    constexpr size_t kCellsSearchedPerTest = 8;
    if (tests_.empty()) return std::nullopt;
    if (selection_ && selection_->size() * kCellsSearchedPerTest < size_t(count_)) return std::nullopt;
    for (const size_t test : tests_) {
      const Wildcard* pattern = given_[test].criterion.pattern();
      std::optional<std::vector<int>> found =
          pattern ? cells_matching(context_, tables_[test], *pattern) : std::nullopt;
      if (!found) continue;
      tests_.clear();
      for (size_t i = 0; i < tables_.size(); ++i) {
        if (i != test) tests_.push_back(i);
      }
      return found;
    }
    return std::nullopt;
  }

  // Whether a position that has passed the first test passes them all.
  bool passes_others(int64_t position) const {
    for (size_t i = 1; i < tests_.size(); ++i) {
      if (!given_[tests_[i]].criterion.matches(cell_at(tables_[tests_[i]], int(position)))) return false;
    }
    return true;
  }

  template <class Visit>
  void scan(const Visit& visit) const {
    const Criterion& first = given_[tests_[0]].criterion;
    for (int64_t start = 0; start < count_;) {
      context_.poll();
      const CellBlock block = tables_[tests_[0]].block(start);
      for (int i = 0; i < block.count; ++i) {
        if (polls_each_) context_.poll();
        if (first.matches(block.borrow(i)) && passes_others(start + i)) visit(start + i, value_at(start + i));
      }
      start += block.count;
    }
  }

  Context& context_;
  std::span<const Condition> given_;
  boost::container::small_vector<Table, 4> tables_;  // the part of each that can hold a match
  std::optional<Table> values_;
  int64_t count_ = 0;
  int64_t blank_matches_ = 0;  // beyond what is filled
  Conditions conditions_;
  std::optional<Selection> selection_;
  boost::container::small_vector<size_t, 4> tests_;  // the conditions that it leaves open, keys first
  bool polls_each_ = false;                          // matching a pattern against one long text can take a while
};

}  // namespace

int64_t count_matches(Context& context, std::span<const Condition> conditions) {
  return Matches(context, conditions, nullptr).tally(Fold::count).count;
}

Tally tally_matches(Context& context, std::span<const Condition> conditions, const Table& values, Fold fold) {
  return Matches(context, conditions, &values).tally(fold);
}

void for_each_match(Context& context, std::span<const Condition> conditions, const Table& values,
                    const std::function<void(const Value&, int)>& visit) {
  Matches matches(context, conditions, &values);
  matches.for_each([&](int64_t position, const Value& value) { visit(value, int(position)); });
}

}  // namespace sheaf
