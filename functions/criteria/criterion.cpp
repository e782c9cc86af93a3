#include "functions/criteria/criterion.h"

#include "engine/value/coerce.h"
#include "engine/value/error.h"
#include "engine/value/locale/typed_input.h"
#include "engine/value/unicode.h"

namespace sheaf {

Criterion::Criterion(const Value& criterion, const Conventions& conventions) : conventions_(&conventions) {
  if (!criterion.is_text()) {
    operand_ = criterion.is_blank() ? Value("") : criterion;
    return;
  }
  std::string_view text = criterion.text();
  const auto skip = [&](char symbol, uint8_t order) {
    const bool is_there = text.starts_with(symbol);
    text.remove_prefix(size_t{is_there});
    return is_there ? order : 0;
  };
  // The operators are <>, <=, >=, <, > and =.
  int orders = skip('<', kBelow);
  orders |= skip('>', kAbove);
  if (orders != (kBelow | kAbove)) orders |= skip('=', kAt);
  orders_ = orders == 0 ? kAt : uint8_t(orders);
  takes_blank_ = text.empty();
  if (text.empty()) {
    // "=" and "<>" alone ask whether the cell is empty, and take no empty text for that.
    operand_ = is_ordering() || criterion.text().empty() ? Value("") : Value();
    return;
  }
  const std::optional<ErrorKind> error = text[0] == '#' && !is_ordering() ? parse_error_code(text) : std::nullopt;
  if (error) {
    operand_ = make_error(*error, "");
  } else if (std::optional<Value> spelt = spelt_value(text, conventions)) {
    operand_ = std::move(*spelt);
  } else {
    operand_ = text.size() < criterion.text().size() ? Value(text) : criterion;
  }
  if (operand_.is_text() && !is_ordering() && has_wildcards(text)) pattern_.emplace(text);
  is_plain_text_ = is_key() && operand_.is_text();
}

bool Criterion::matches_other(const Value& cell) const {
  if (is_ordering()) {
    if (cell.type() != operand_.type()) return false;
    return accepts(std::clamp(compare(cell, operand_), -1, 1));
  }
  const bool same = pattern_ ? cell.is_text() && pattern_->matches(cell.text())
                             : same_key(key_of(cell, key_rule(), *conventions_), operand_);
  return same == accepts(0);
}

}  // namespace sheaf
