#include "engine/formats/sheet/hidden_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "engine/formats/scan.h"
#include "engine/value/unicode.h"

namespace sheaf {

std::optional<std::vector<HiddenRows>> parse_hidden_rows(std::string_view text, bool are_filtered) {
  std::vector<HiddenRows> rows;
  if (equal_ignoring_case(text, "none")) return rows;
  const auto take_row = [&] {
    const std::string_view digits = scan::take_while(text, is_ascii_digit);
    int number = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), number);
    return number - 1;
  };
  while (!text.empty()) {
    const int first = take_row();
    const int last = scan::skip(text, ":") ? take_row() : first;
    if (std::min(first, last) < 0 || std::max(first, last) >= kMaxRows) return {};
    rows.push_back({std::min(first, last), std::max(first, last), are_filtered});
    scan::take_while(text, [](char c) { return c == ',' || scan::is_space(c); });
  }
  return rows;
}

std::string hidden_rows_text(std::span<const HiddenRows> rows, bool are_filtered) {
  std::string text;
  for (const auto& [first, last, is_filtered] : rows) {
    if (is_filtered != are_filtered) continue;
    text += fmt::format("{}{}", text.empty() ? "" : " ", first + 1);
    if (last > first) text += fmt::format(":{}", last + 1);
  }
  return text;
}

}  // namespace sheaf
