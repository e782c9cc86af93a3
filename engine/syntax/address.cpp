#include "engine/syntax/address.h"

#include <algorithm>

#include "engine/syntax/scan.h"

namespace sheaf {
namespace {

struct Interval {
  int first = 0;
  int last = 0;
};

[[gnu::always_inline]] inline std::optional<Interval> resolve_axis(Coordinate a, Coordinate b, int own, int extent,
                                                                   int limit) {
  if (a.is_open()) std::swap(a, b);
  const int first = a.is_open() ? 0 : a.from(own);
  const int last = b.is_open() ? std::max(first, extent - 1) : b.from(own);
  const Interval interval{std::min(first, last), std::max(first, last)};
  if (interval.first < 0 || interval.last >= limit) return std::nullopt;
  return interval;
}

// R, C, RC, R1C1 and the like, which other spreadsheets take for addresses.
bool looks_like_r1c1(std::string_view name) {
  for (const char letter : {'r', 'c'}) {
    if (name.empty() || (name[0] | 32) != letter) continue;
    name.remove_prefix(std::min(name.find_first_not_of("0123456789", 1), name.size()));
  }
  return name.empty();
}

}  // namespace

std::optional<Range> Reference::resolve(int sheet, Position own, Size sheet_size) const {
  const auto rows = resolve_axis(row1, row2, own.row, sheet_size.rows, kMaxRows);
  const auto columns = resolve_axis(column1, column2, own.column, sheet_size.columns, kMaxColumns);
  if (!rows || !columns) return std::nullopt;
  return Range{sheet, rows->first, columns->first, rows->last, columns->last};
}

std::optional<Address> parse_address(std::string_view text) {
  const std::string_view sheet = text.substr(0, scan_sheet(text));
  if (!sheet.empty()) text.remove_prefix(sheet.size() + 1);
  const auto scanned = scan_reference(text, {}, sheet);
  if (!scanned || scanned->length != text.size()) return std::nullopt;
  return Address{unquote(sheet, '\''), scanned->reference};
}

std::string column_name(int column) {
  std::string name;
  for (; column >= 0; column = column / 26 - 1) name.insert(name.begin(), char('A' + column % 26));
  return name;
}

std::optional<int> parse_column(std::string_view letters) {
  if (letters.empty() || letters.size() > 3) return std::nullopt;
  int number = 0;
  for (const char letter : letters) {
    if (!is_ascii_letter(letter)) return std::nullopt;
    number = number * 26 + (letter & 31);
  }
  return number - 1;
}

std::string cell_name(int row, int column) { return column_name(column) + std::to_string(row + 1); }

std::string range_name(const Range& range) {
  std::string name = cell_name(range.top, range.left);
  if (!range.is_cell()) name.append(":").append(cell_name(range.bottom, range.right));
  return name;
}

std::string quote_sheet(std::string_view name) {
  const bool is_word =
      std::all_of(name.begin(), name.end(), [](char c) { return is_ascii_letter(c) || is_ascii_digit(c) || c == '_'; });
  if (is_word && !looks_like_r1c1(name) && !is_ascii_digit(name[0]) && !parse_address(name)) return std::string(name);
  std::string quoted = "'";
  for (const char c : name) quoted.append(c == '\'' ? 2 : 1, c);
  return quoted + "'";
}

}  // namespace sheaf
