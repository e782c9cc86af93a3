// The one way to select rows, under the *IF(S) family, lookups, FILTER, sparse arrays and QUERY.
//
// Equalities choose a group of a RowIndex. Within a large group, the inequalities on one column choose an interval of
// its rows as sorted by that column. Where few rows are left, they are tested against the other inequalities with
// numbers. The caller tests whatever else it asks for.
#pragma once

#include "engine/run/select/row_index.h"
#include "engine/syntax/formula.h"

namespace sheaf {

struct Inequality {
  // Whether an index can answer one with this operand.
  static bool takes(const Value& operand) {
    return operand.is_number() || (operand.is_text() && !operand.shared_text().is_sparkline());
  }

  const Table* cells;
  const Value* operand;
  Operator op;  // with the cell on its left
  // As for the operators: numbers come before text and booleans after it, and a blank is 0 or "". Otherwise only cells
  // of the operand's type can match.
  bool spans_types = false;
};

// All the tables have the same shape.
struct Conditions {
  // Both give false if there is no room, which leaves the condition to the caller.
  bool add(const Equality& equality) {
    if (equalities.size() == kMostEqualities) return false;
    equalities.push_back(equality);
    return true;
  }
  bool add(const Inequality& inequality) {
    if (inequalities.size() == kMostEqualities || !Inequality::takes(*inequality.operand)) return false;
    inequalities.push_back(inequality);
    return true;
  }

  Equalities equalities;
  boost::container::static_vector<Inequality, kMostEqualities> inequalities;
};

// Puts distinct rows in order. All are below `length`.
void sort_rows(std::span<int> rows, int length);

class Selection {
 public:
  // Each table has `length` cells. `is_due` says that they have been asked about before.
  Selection(Context& context, const Conditions& conditions, int length, bool is_due = false);
  Selection(const Selection&) = delete;

  // False while a scan is the cheaper way. Nothing else may be asked then.
  explicit operator bool() const { return index_ || sorted_; }

  // They meet every equality, and the inequalities that are settled.
  std::span<const int> rows() { return shift_ == 0 ? rows_ : copy_rows(); }
  size_t size() const { return rows_.size(); }
  bool is_in_row_order() const { return is_in_row_order_; }
  bool settles(size_t inequality) const { return (settled_ >> inequality & 1) != 0; }
  // Not of an empty selection.
  int first_row() const;
  int last_row() const;
  // Puts rows() in order, for which it may need a copy of them.
  std::span<const int> sort_rows();

  // Where rows() lie. Two selections with the same place start with the same rows, as far as the shorter goes.
  struct Place {
    int group = 0;
    uint64_t version = 0;
    uint64_t sorting = 0;  // 0 for the group's own order
    ptrdiff_t start = 0;   // -1 for a window, and for rows that were picked one by one

    bool operator==(const Place&) const = default;
  };
  const Place& place() const { return place_; }
  const std::shared_ptr<RowIndex>& index() const { return index_; }  // null without an equality
  // What holds the sorted rows, which `sorting` numbers. Null for the group's own order.
  const std::shared_ptr<void>& sorter() const { return sorted_; }

 private:
  std::span<int> copy_rows();
  void narrow(Context& context, const Conditions& conditions, size_t first, std::span<const int> group);
  void test_each(const Conditions& conditions, size_t first);

  int length_;
  std::shared_ptr<RowIndex> index_;
  std::shared_ptr<void> sorted_;
  std::span<const int> rows_;
  int shift_ = 0;  // what to take off each of those, while they are a window's
  std::vector<int> copy_;
  int few_[FetchedCells::kMostRows];
  Place place_;
  bool is_in_row_order_ = true;
  unsigned settled_ = 0;
};

}  // namespace sheaf
