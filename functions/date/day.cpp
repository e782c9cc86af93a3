#include "functions/date/day.h"

#include "engine/value/digits.h"
#include "engine/value/locale/input_cursor.h"
#include "engine/value/locale/typed_dates.h"

namespace sheaf {

std::optional<Value> read_date_or_time(std::string_view text, const Context& context) {
  if (std::optional<Value> read = parse_date_or_time(text, context.conventions())) return read;
  const auto touch = [](char digit, char letter) { return is_ascii_digit(digit) && is_ascii_letter(letter); };
  std::string spaced;
  for (const char c : text) {
    if (!spaced.empty() && (touch(spaced.back(), c) || touch(c, spaced.back()))) spaced += ' ';
    spaced += c;
  }
  return parse_date_or_time(spaced, context.conventions());
}

}  // namespace sheaf
