// Groups the rows of some columns by their values, for every function that asks which rows equal given operands.
//
// Tables that start in the same place share one index, which grows with the longest, so that COUNTIF(A$1:A1, A1) filled
// down builds just one. After an edit it moves the rows that changed from group to group.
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

// Calls visit(row, borrowed cell) for some rows. They may lie far apart, so a few are found at a time, and their waits
// for memory overlap.
template <class Visit>
void gather(const Table& table, std::span<const int> rows, const Visit& visit) {
  constexpr size_t kAtOnce = 32;
  if (rows.size() == 1) return visit(rows[0], cell_at(table, rows[0]));
  CellBlock block;
  int start = 0;
  for (size_t done = 0; done < rows.size(); done += kAtOnce) {
    const std::span<const int> batch = rows.subspan(done, std::min(kAtOnce, rows.size() - done));
    boost::container::static_vector<CellBlock, kAtOnce> cells;
    for (const int row : batch) {
      if (row < start || row >= start + block.count) {
        block = table.block(row);
        start = row;
      }
      CellBlock& cell = cells.emplace_back(block);
      if (cell.numbers) cell.numbers += row - start;
      if (cell.values) cell.values += row - start;
      __builtin_prefetch(cell.numbers ? static_cast<const void*>(cell.numbers) : cell.values);
    }
    for (size_t i = 0; i < batch.size(); ++i) visit(batch[i], cells[i].borrow(0));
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
  bool take(std::span<const Table> tables, std::vector<int>& rows);

 private:
  std::array<uint64_t, kMostEqualities> stamps_{};
  bool has_started_ = false;
};

class RowIndex {
 public:
  static constexpr int kNoGroup = KeySet::kAbsent;

  // The index of the first `length` rows. Null while a scan is the cheaper way, and if there is no equality.
  static std::shared_ptr<RowIndex> of(Context& context, const Equalities& equalities, int length);

  int find(const Equalities& equalities, const Context& context) const;
  int group_count() const { return keys_.size(); }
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

  void start_again();
  void extend(Context& context, const Equalities& equalities, int length);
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
