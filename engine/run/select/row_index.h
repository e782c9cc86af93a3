// Groups the rows of some columns by their values, for every function that asks which rows equal given operands.
//
// Tables that start in the same place share one index, which grows with the longest, so that COUNTIF(A$1:A1, A1) filled
// down builds just one. So does a range that moves (moving_range.h). After an edit it moves the rows that changed from
// group to group.
#pragma once

#include <boost/container/static_vector.hpp>
#include <memory>
#include <span>
#include <vector>

#include "engine/builtin/context.h"
#include "engine/builtin/index_demand.h"
#include "engine/value/key_set.h"

namespace sheaf {

// What a cell counts as. It equals an operand exactly when that is the same key.
enum class KeyRule : uint8_t {
  exact,
  reads_text,  // a text that spells a number or a boolean is one
  blank_is_empty_text,
  blank_is_only_empty_text,  // and a sparkline is not
  blank_is_zero,
  blank_is_false,
  zeros_are_blank,  // 0, "" and FALSE
};

// The number or boolean that a text spells, if it spells one.
std::optional<Value> spelt_value(std::string_view text, const Conventions& conventions);

Value inexact_key_of(const Value& cell, KeyRule rule, const Conventions& conventions);

// The result may borrow from the cell.
inline Value key_of(const Value& cell, KeyRule rule, const Conventions& conventions) {
  return rule == KeyRule::exact ? cell.borrow() : inexact_key_of(cell, rule, conventions);
}

// A table's cells are numbered row by row, so that for a column "row" means what it says. The result is borrowed.
inline Value cell_at(const Table& table, int row) {
  return table.columns() == 1 ? table.borrow(row, 0) : table.borrow(row / table.columns(), row % table.columns());
}

// The cells of a few rows, which may lie far apart. They are all fetched first, so that their waits for memory overlap.
class FetchedCells {
 public:
  static constexpr size_t kMostRows = 64;

  FetchedCells(const Table& table, std::span<const int> rows) {
    SHEAF_ASSERT(rows.size() <= kMostRows);
    if (table.is_range() && table.columns() == 1) {
      table.cells().gather(table.range().corner(), rows, cells_);
    } else {
      for (size_t i = 0; i < rows.size(); ++i) new (&cells_[i]) Value(cell_at(table, rows[i]));
    }
  }
  ~FetchedCells() {}  // NOLINT(modernize-use-equals-default): all the cells are borrowed

  const Value& operator[](size_t place) const { return cells_[place]; }

 private:
  union {
    Value cells_[kMostRows];
  };
};

// Calls visit(row, borrowed cell) for any number of rows.
template <class Visit>
void gather(const Table& table, std::span<const int> rows, const Visit& visit) {
  for (size_t done = 0; done < rows.size(); done += FetchedCells::kMostRows) {
    const std::span<const int> batch = rows.subspan(done, std::min(FetchedCells::kMostRows, rows.size() - done));
    const FetchedCells cells(table, batch);
    for (size_t i = 0; i < batch.size(); ++i) visit(batch[i], cells[i]);
  }
}

struct Equality {
  const Table* cells;
  const Value* operand;
  KeyRule rule = KeyRule::exact;
};

inline constexpr size_t kMostEqualities = 8;
using Equalities = boost::container::static_vector<Equality, kMostEqualities>;

// The part of a cache key that tells one RowIndex from another, with room for one more table.
struct IndexKey {
  explicit IndexKey(const Equalities& equalities);

  std::span<const Table> tables() const { return {first_rows.data(), first_rows.size()}; }

  boost::container::static_vector<Table, kMostEqualities + 1> first_rows;
  uint64_t variant = 0;  // its lowest byte is free
};

// Follows the edits to some tables.
class Changes {
 public:
  // Adds the rows that may have changed since the last call. False if they are not known, as on the first call.
  bool take(std::span<const Table> tables, std::vector<int>& rows) {
    bool is_unchanged = has_started_;
    for (size_t i = 0; i < tables.size(); ++i)
      is_unchanged &= !tables[i].is_range() || tables[i].cells().stamp(tables[i].range()) == stamps_[i];
    return is_unchanged || take_rows(tables, rows);
  }

 private:
  bool take_rows(std::span<const Table> tables, std::vector<int>& rows);

  std::array<uint64_t, kMostEqualities> stamps_{};
  bool has_started_ = false;
};

class RowIndex {
 public:
  static constexpr int kNoGroup = KeySet::kAbsent;

  // The index of the first `length` rows. Null if there is no equality, and while a scan is the cheaper way, unless the
  // caller knows that it `is_due`.
  static std::shared_ptr<RowIndex> of(Context& context, const Equalities& equalities, int length, bool is_due = false);

  // The same for tables that may move, which then start at a later row of the index.
  struct Window {
    // Those of the group that are in the window, as rows of the index.
    std::span<const int> rows(int group) const;

    std::shared_ptr<RowIndex> index;
    int first = 0;
    int length = 0;
  };
  static Window window(Context& context, const Equalities& equalities, int length, bool is_due = false);

  // The group of the operands, for tables that start at row `first`.
  int find(const Equalities& equalities, const Context& context, int first) const;
  int group_count() const { return keys_.size(); }
  std::span<const Value> key(int group) const { return keys_.key(group); }
  // Groups keep their numbers and their keys for as long as this stays the same.
  uint64_t generation() const { return first_version_; }
  // Until an edit moves a row, the groups are in the order of their first rows.
  bool is_mended() const { return !versions_.empty(); }
  int group_of(int row) const { return size_t(row) < group_of_.size() ? group_of_[row] : kNoGroup; }
  // In order, up to but not including `length`. They are good until the index is next asked for.
  std::span<const int> rows(int group, int length) const;
  // Changes whenever the group's rows do, other than by growing at their end.
  uint64_t version(int group) const { return size_t(group) < versions_.size() ? versions_[group] : first_version_; }

 private:
  // A group's rows lie together in the pool. One that outgrows its room moves to the end.
  struct Group {
    int first = 0;  // a copy of its first row, which spares a lookup a cache miss
    int size = 0;
    uint32_t start = 0;
    int room = 0;
  };

  bool catch_up(Context& context, const IndexKey& key, const Equalities& equalities, int length, bool is_due);
  [[gnu::noinline]] void look_ahead(const Value& operand, const Context& context) const;
  void start_again();
  void extend(Context& context, const Equalities& equalities, int length);
  bool extend_ahead(Context& context, Equalities equalities, int length);
  int add_key_of(const Context& context, const Equalities& equalities, int row);
  void lay_out();
  void mend(Context& context, const Equalities& equalities, int length);
  void insert(int row, int number);
  void erase(int row, int number);
  void note_change(int number);

  IndexDemand<> demand_;
  Changes changes_;
  std::vector<int> changed_;  // descending; those past the length asked for wait, as they may not be calculated yet
  bool is_whole_ = true;      // false if an exception has left it half changed
  KeySet keys_;
  std::vector<int> group_of_;
  std::vector<Group> groups_;  // by the key's number
  std::vector<int> pool_;
  std::vector<uint64_t> versions_;  // empty until the first edit
  uint64_t first_version_ = 0;
  uint64_t last_version_ = 0;
};

}  // namespace sheaf
