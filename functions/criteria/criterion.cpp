#include "functions/criteria/criterion.h"

#include "engine/value/coerce.h"
#include "engine/value/error.h"
#include "engine/value/locale/typed_input.h"
#include "engine/value/unicode.h"

namespace sheaf {

Criterion::Criterion(const Value& criterion, const Conventions& conventions)
    : conventions_(&conventions), operand_(criterion.is_blank() ? Value("") : criterion) {
  if (!criterion.is_text()) return;

  constexpr std::pair<std::string_view, uint8_t> kOperators[] = {
      {"<>", kBelow | kAbove}, {"<=", kBelow | kAt}, {">=", kAbove | kAt}, {"<", kBelow}, {">", kAbove}, {"=", kAt}};
  std::string_view text = criterion.text();
  for (const auto& [symbol, orders] : kOperators) {
    if (!text.starts_with(symbol)) continue;
    text.remove_prefix(symbol.size());
    orders_ = orders;
    break;
  }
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
  } else if (text.size() < criterion.text().size()) {
    operand_ = text;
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
