#include "engine/value/coerce.h"

#include <fmt/format.h>

#include "engine/value/array.h"
#include "engine/value/decimal.h"
#include "engine/value/error.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/locale/number_text.h"
#include "engine/value/locale/typed_input.h"
#include "engine/value/sparkline.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

template <Type kWanted>
Value mismatch(const Value& value) {
  return make_error(
      ErrorKind::value,
      [](const Value& given) { return fmt::format("{} is not a {}", describe(given), type_name(kWanted)); }, value);
}

// The text of all but a number.
std::string fixed_text(const Value& value) {
  if (value.is_text()) return std::string(value.text());
  if (value.is_boolean()) return value.boolean() ? "TRUE" : "FALSE";
  if (value.is_error()) return std::string(error_code(value.error().kind));
  return value.is_blank() ? "" : fmt::format("({})", type_name(value.type()));
}

int rank(const Value& value) { return value.is_number() ? 0 : !value.is_text() ? 2 : is_sparkline(value) ? 3 : 1; }

// Against the blank that stands for 0, "" or FALSE.
int compare_with_blank(const Value& value) {
  if (value.is_text()) return value.text().empty() && !is_sparkline(value) ? 0 : 1;
  return value.is_blank() ? 0 : compare_numbers(value.number(), 0);
}

}  // namespace

Value to_number(const Value& value, const Conventions& conventions) {
  if (value.is_number() || value.is_error()) return value;
  if (value.is_boolean()) return value.number();
  if (value.is_blank() || (value.is_text() && value.text().empty() && !is_sparkline(value))) return 0.0;
  if (value.is_text()) {
    if (std::optional<Value> number = text_to_number(value.text(), conventions)) return *number;
  }
  return mismatch<Type::number>(value);
}

Value to_boolean(const Value& value) {
  if (value.is_boolean() || value.is_error()) return value;
  if (value.is_number()) return value.number() != 0;
  if (value.is_blank()) return false;
  if (value.is_text()) {
    if (equal_ignoring_case(value.text(), "TRUE")) return true;
    if (value.text().empty() || equal_ignoring_case(value.text(), "FALSE")) return false;
  }
  return mismatch<Type::boolean>(value);
}

Value to_text(const Value& value, const Conventions& conventions) {
  if ((value.is_text() && !is_sparkline(value)) || value.is_error()) return value;
  return value.is_lambda() ? mismatch<Type::text>(value) : Value(display_text(value, conventions));
}

std::string display_text(const Value& value, const Conventions& conventions) {
  return value.is_number() ? display_number(value.number(), value.format(), conventions) : fixed_text(value);
}

std::string plain_text(const Value& value, const Conventions& conventions) {
  return value.is_number() ? plain_number(value.number(), conventions.locale().decimal_mark) : fixed_text(value);
}

Value checked_text(std::string_view text) {
  if (text.size() <= kMaxTextLength || text_length(text) <= kMaxTextLength) return text;
  return value_error(fmt::format("the text would be over the limit of {} characters", kMaxTextLength));
}

int compare(const Value& a, const Value& b) {
  if (b.is_blank()) return compare_with_blank(a);
  if (a.is_blank()) return -compare_with_blank(b);
  if (rank(a) != rank(b) || a.type() != b.type()) return rank(a) - rank(b);
  return a.is_text() ? collate(a.text(), b.text()) : compare_numbers(a.number(), b.number());
}

bool equal(const Value& a, const Value& b) {
  if (!a.is_text() || !b.is_text()) return compare(a, b) == 0;
  return equal_ignoring_case(a.text(), b.text()) && is_sparkline(a) == is_sparkline(b);
}

std::string describe(const Value& value) {
  constexpr size_t kShown = 40;
  if (value.is_number()) return plain_number(value.number());
  if (value.is_blank()) return "a blank";
  if (value.is_lambda()) return "a lambda";
  if (is_sparkline(value)) return "a sparkline";
  if (!value.is_text()) return fixed_text(value);
  const size_t cut = byte_offset(value.text(), kShown);
  return fmt::format("\"{}{}\"", value.text().substr(0, cut), cut < value.text().size() ? "..." : "");
}

}  // namespace sheaf
