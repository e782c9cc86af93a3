// A criterion as COUNTIF and its like read it: a value to equal, or a text such as ">=5", "<>done" or "a*".
#pragma once

#include <optional>

#include "engine/value/decimal.h"
#include "engine/value/key_set.h"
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

  const Value& operand() const { return operand_; }
  // Whether a value below (-1), at (0) or above (1) the operand matches.
  bool accepts(int order) const { return (orders_ >> (order + 1) & 1) != 0; }
  // Whether it asks for <, <=, > or >=.
  bool is_ordering() const { return accepts(-1) != accepts(1); }

  // Whether a cell matches exactly when its key_of is the same key as the operand, so that an index can find it.
  bool is_key() const { return orders_ == kAt && !pattern_; }
  Value key_of(const Value& cell) const {
    if (cell.is_text() && reads_text()) return read(cell);
    return cell.is_blank() && takes_blank_ ? operand_.borrow() : cell.borrow();
  }
  // Two bits, the same for criteria whose key_of is the same.
  unsigned key_kind() const { return reads_text() ? 1 : takes_blank_ && operand_.is_text() ? 2 : 0; }

 private:
  static constexpr uint8_t kBelow = 1;
  static constexpr uint8_t kAt = 2;
  static constexpr uint8_t kAbove = 4;

  // Whether a text that spells a number or a boolean counts as one.
  bool reads_text() const { return operand_.is_number() || operand_.is_boolean(); }
  bool matches_other(const Value& cell) const;
  Value read(const Value& text) const;

  const Conventions* conventions_;
  Value operand_;
  uint8_t orders_ = kAt;
  bool takes_blank_ = false;    // a blank cell counts as equal
  bool is_plain_text_ = false;  // it is a key, and its operand is a text
  std::optional<Wildcard> pattern_;
};

}  // namespace sheaf
