// A criterion as COUNTIF and its like read it: a value to equal, or a text such as ">=5", "<>done" or "a*".
#pragma once

#include <optional>

#include "engine/run/select/row_index.h"
#include "engine/syntax/formula.h"
#include "engine/value/decimal.h"
#include "engine/value/value.h"
#include "functions/text/wildcard.h"

namespace sheaf {

class Conventions;

class Criterion {
 public:
  Criterion(const Value& criterion, const Conventions& conventions);

  [[gnu::always_inline]] bool matches(const Value& cell) const {
    if (cell.is_number() && operand_.is_number()) return accepts(compare_numbers(cell.number(), operand_.number()));
    if (cell.is_text() && is_plain_text_) return same_text(cell.shared_text(), operand_.shared_text());
    return matches_other(cell);
  }

  bool matches_blank() const {
    return !is_ordering() && (operand_.is_blank() || (takes_blank_ && operand_.is_text())) == accepts(0);
  }

  const Value& operand() const { return operand_; }
  // Whether a value below (-1), at (0) or above (1) the operand matches.
  bool accepts(int order) const { return (orders_ >> (order + 1) & 1) != 0; }
  // Whether it asks for <, <=, > or >=.
  bool is_ordering() const { return accepts(-1) != accepts(1); }

  Operator ordering() const {
    return accepts(-1) ? (accepts(0) ? Operator::less_equal : Operator::less)
                       : (accepts(0) ? Operator::greater_equal : Operator::greater);
  }
  // Whether a cell matches exactly when, by key_rule, it is the same key as the operand.
  bool is_key() const { return orders_ == kAt && !pattern_; }
  // Whether it matches exactly when it is not.
  bool excludes_key() const { return orders_ == (kBelow | kAbove) && !pattern_; }
  // Turns one that excludes a key into that key.
  void negate() {
    orders_ = kAt;
    is_plain_text_ = operand_.is_text();
  }
  KeyRule key_rule() const {
    if (operand_.is_number() || operand_.is_boolean()) return KeyRule::reads_text;
    return takes_blank_ && operand_.is_text() ? KeyRule::blank_is_empty_text : KeyRule::exact;
  }
  // The pattern that a cell must match, if there is one.
  const Wildcard* pattern() const { return pattern_ && orders_ == kAt ? &*pattern_ : nullptr; }
  // With the operand, this tells one criterion from another.
  unsigned kind() const { return orders_ << 2 | unsigned{takes_blank_} << 1 | unsigned{pattern_.has_value()}; }

 private:
  static constexpr uint8_t kBelow = 1;
  static constexpr uint8_t kAt = 2;
  static constexpr uint8_t kAbove = 4;

  bool matches_other(const Value& cell) const;

  const Conventions* conventions_;
  Value operand_;
  uint8_t orders_ = kAt;
  bool takes_blank_ = false;    // a blank cell counts as equal
  bool is_plain_text_ = false;  // it is a key, and its operand is a text
  std::optional<Wildcard> pattern_;
};

}  // namespace sheaf
