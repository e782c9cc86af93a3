// What can be said of the elements of a deferred array without working them out, supposing that some comparisons in its
// recipe fail. Where `C:C = C2` fails, `(C:C = C2) * F:F` is some zero, but for the few rows in which column F
// holds an error or a heading. Those rows are listed as irregular, and the outline speaks of the others.
#pragma once

#include <boost/container/small_vector.hpp>

#include "engine/run/select/deferred.h"

namespace sheaf {

struct Outline {
  // Each kind takes in those before it.
  enum class Kind : uint8_t {
    none,      // there are only errors, and the reader passes over those
    constant,  // with its very bits
    number,
    numeric,  // also a boolean, a blank or ""
    value,    // anything but an error
    unknown,
  };

  static Outline of(Value constant);
  bool is_numeric() const;
  bool is_number() const { return kind == Kind::number || (kind == Kind::constant && constant.is_number()); }
  bool is_zero() const { return bound == 0 && is_numeric(); }

  Kind kind = Kind::unknown;
  double bound = INFINITY;  // on the magnitude of the numbers
  Value constant;
};

// A comparison of a column with a single value. EXACT counts as `=`, although it holds in only some of those rows.
struct ColumnTest {
  const DeferredCall* call;
  Table cells;
  const Value* operand;
  Operator op;  // with the cell on its left, and `=` in place of `<>`
};

class Outliner {
 public:
  static constexpr size_t kMostComparisons = 12;
  // How much the caller must know of a plain column. Finding that out takes a pass over it, once.
  enum class Need : uint8_t { nothing, no_error, numeric, text };

  // If the reader `skips_errors`, every outline also allows for errors.
  Outliner(Context& context, bool skips_errors) : context_(context), skips_errors_(skips_errors) {}

  void find_comparisons(const Value& operand);
  std::span<const ColumnTest> comparisons() const { return {comparisons_.data(), comparisons_.size()}; }

  // Wherever the comparisons fail whose bits are set.
  Outline outline(const Value& operand, unsigned failing, Need need);

  // Of all outlines so far. They are in no order, and may repeat.
  size_t irregular_count() const;
  void add_irregular_rows(std::vector<int>& rows) const;

 private:
  struct Profile;
  struct Column {
    // Those of the profile's rows that lie in the column.
    std::span<const int> own(const std::vector<int>& rows) const;
    // Whether a list that may have been cut short has all of them.
    bool is_covered_by(const std::vector<int>& rows) const;

    const Value* cells;
    std::shared_ptr<Profile> profile;
    int first;  // of the profile's rows
    int length;
    bool needs_numbers = false;
    bool needs_texts = false;
  };

  Outline outline_with(bool skips_errors, const Value& operand, unsigned failing, Need need);
  Outline outline_column(const Value& cells, Need need);
  Outline outline_branch(const DeferredCall& call, unsigned failing, Need need);
  Outline outline_catch(const DeferredCall& call, unsigned failing, Need need);
  Outline outline_call(const DeferredCall& call, unsigned failing);
  // Calls visit(rows, first) with lists of a profile's rows, and the one of those at which the column starts.
  template <class Visit>
  void for_each_irregular(const Visit& visit) const;

  Context& context_;
  bool skips_errors_;
  boost::container::small_vector<ColumnTest, 4> comparisons_;
  boost::container::small_vector<Column, 4> columns_;
};

}  // namespace sheaf
