// Deferred arrays as sparse ones: a few rows that must be read, and a rest that makes no difference to the reader.
//
// The reader says what it passes over. A comparison is necessary if, wherever it fails, only such elements are left
// (outline.h). The rows to read are those that meet all necessary comparisons, and an index finds them (selection.h).
#pragma once

#include <optional>

#include "engine/run/select/outline.h"
#include "engine/run/select/selection.h"

namespace sheaf {

enum class Skipped : uint8_t {
  non_numbers,    // but not errors; as MEDIAN
  zeros,          // or else non-numbers; as SUM
  repeats,        // any one value, or zeros; as MAX and OR
  empty_texts,    // and blanks; as TEXTJOIN
  zero_products,  // as SUMPRODUCT, over all the columns
  falsehoods,     // in any of the columns, and errors; as FILTER
  other_values,   // than the key; as an exact MATCH
  other_types,    // than the key's; as a search by halving
};

class SparseRows {
 public:
  // The columns are of one length, and must outlive this.
  SparseRows(Context& context, std::span<const Value> columns, Skipped skipped, const Value& key = {});

  // False if the columns are better read in full. Nothing else may be asked then.
  explicit operator bool() const { return is_sparse_; }

  size_t size() const { return selection_ ? selection_->size() : rows_.size(); }
  std::span<const int> rows();                                                           // in order
  bool is_in_row_order() const { return !selection_ || selection_->is_in_row_order(); }  // as they lie, before rows()
  int first_row() const { return selection_ ? selection_->first_row() : rows_.front(); }
  int last_row() const { return selection_ ? selection_->last_row() : rows_.back(); }

  // The element that a column has in all those rows, if that is known without reading them.
  std::optional<Value> constant(size_t column);
  // Calls visit(place, element) for some of rows(), until it returns false.
  template <class Visit>
  void for_each(size_t column, std::span<const int> rows, const Visit& visit) const {
    for_each_element(columns_[column], rows, {holding_.data(), holding_.size()}, context_, visit);
  }
  Value element(size_t column, int row) const;  // of any row
  bool skips_numbers() const { return rest_ && rest_->is_number(); }
  // Whether reading those rows one by one costs less than working out all of them together.
  bool is_worth_reading() const;

 private:
  bool is_skipped_without(unsigned failing);
  bool is_skipped(const Outline& outline);
  bool select(unsigned all_of, unsigned any_of);
  void add_conditions(unsigned comparisons, Conditions& conditions) const;

  Context& context_;
  std::span<const Value> columns_;
  Skipped skipped_;
  Value key_;
  int length_;
  Outliner outliner_;
  std::optional<Outline> rest_;  // of a reader to which it matters which of the skipped values the other rows hold
  bool is_sparse_ = false;
  bool has_equality_ = false;
  boost::container::static_vector<const DeferredCall*, Outliner::kMostComparisons> holding_;  // in all the rows
  std::optional<Selection> selection_;
  std::vector<int> rows_;  // in place of a selection
};

// A shorter array in place of a deferred one, for a function that skips such elements and ignores where the others
// stand. It keeps the first element that is skipped, where that can matter. Any other value comes back as it is.
Value compacted(Context& context, const Value& value, Skipped skipped);

}  // namespace sheaf
