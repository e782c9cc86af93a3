#include "engine/syntax/scan.h"

#include <algorithm>

namespace sheaf {
namespace {

char at(std::string_view text, size_t index) { return index < text.size() ? text[index] : '\0'; }
bool is_ascii_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
bool is_wide(char c) { return uint8_t(c) >= 0x80; }

size_t wide_space(std::string_view text) {
  for (std::string_view space :
       {"\u00a0", "\u2002", "\u2003", "\u2007", "\u2009", "\u200a", "\u200b", "\u2028", "\u202f", "\u3000", "\ufeff"}) {
    if (text.starts_with(space)) return space.size();
  }
  return 0;
}

// Curly quotes, dashes and mathematical signs, which a word processor puts for the plain ones, belong to no name.
bool is_wide_punctuation(std::string_view text) {
  return wide_space(text) || text.starts_with("\xe2\x80") || text.starts_with("\xe2\x88") ||
         text.starts_with("\xe2\x89") || text.starts_with("×") || text.starts_with("÷");
}

struct Corner {
  Coordinate row, column;
  size_t length = 0;

  bool is_cell() const { return !row.is_open() && !column.is_open(); }
};

// Reads one coordinate at `end`, with its `$`, and leaves it open if there is none on the grid.
template <bool kIsColumn>
Coordinate scan_coordinate(std::string_view text, size_t& end, int own) {
  const bool absolute = at(text, end) == '$';
  size_t next = end + absolute;
  int number = 0;
  for (; kIsColumn ? is_ascii_letter(at(text, next)) : is_ascii_digit(at(text, next)); ++next) {
    number = kIsColumn ? number * 26 + (text[next] & 31) : number * 10 + (text[next] - '0');
    if (number > (kIsColumn ? kMaxColumns : kMaxRows)) return {};
  }
  if (number == 0) return {};
  end = next;
  if (absolute) return {Coordinate::Kind::absolute, number - 1};
  return {Coordinate::Kind::relative, number - 1 - own};
}

// A cell, a column or a row that is not just the start of a name, a call, a sheet or a table. Else its length is 0.
Corner scan_corner(std::string_view text, Position origin) {
  Corner corner;
  corner.column = scan_coordinate<true>(text, corner.length, origin.column);
  corner.row = scan_coordinate<false>(text, corner.length, origin.row);
  if (corner.length == 0) return {};
  const std::string_view rest = text.substr(corner.length);
  if (scan_word(rest) || at(rest, 0) == '!' || at(rest, 0) == '[' || at(rest, scan_spaces(rest)) == '(') return {};
  return corner;
}

// Ignores the case of ASCII letters.
bool equal_in_ascii(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char x, char y) { return x == y || (is_ascii_letter(x) && (x ^ y) == 32); });
}

}  // namespace

size_t scan_any_spaces(std::string_view text) {
  size_t end = 0;
  while (end < text.size()) {
    const size_t length = is_wide(text[end]) ? wide_space(text.substr(end)) : is_ascii_space(text[end]);
    if (length == 0) break;
    end += length;
  }
  return end;
}

size_t scan_comment(std::string_view text) {
  const bool is_comment = text.starts_with('#') && (text.size() == 1 || is_ascii_space(text[1]));
  return is_comment ? std::min(text.find_first_of("\r\n"), text.size()) : 0;
}

size_t scan_stray_comment(std::string_view text) {
  if (!text.starts_with("//") && !text.starts_with("/*")) return scan_comment(text);
  const size_t end = text[1] == '*' ? text.find("*/", 2) : std::string_view::npos;
  const std::string_view comment = end == std::string_view::npos ? text : text.substr(0, end + 2);
  return std::min(comment.find_first_of("\r\n"), comment.size());
}

size_t scan_blank(std::string_view text) {
  for (size_t end = 0;;) {
    const std::string_view spaces = text.substr(end, scan_spaces(text.substr(end)));
    end += spaces.size();
    if (at(text, end) != '#') return end;
    const size_t comment = scan_comment(text.substr(end));
    if (comment == 0 || spaces.find_first_of("\r\n") == std::string_view::npos) return end;
    end += comment;
  }
}

size_t scan_any_word(std::string_view text) {
  size_t end = 0;
  for (; end < text.size(); ++end) {
    const char c = text[end];
    if (is_wide(c) ? is_wide_punctuation(text.substr(end)) : !kAsciiWordBytes[uint8_t(c)]) break;
  }
  return end;
}

size_t scan_number(std::string_view text, bool decimal_comma) {
  const auto after_digits = [&](size_t end) {
    while (is_ascii_digit(at(text, end))) ++end;
    return end;
  };
  size_t end = after_digits(0);
  if (at(text, end) == (decimal_comma ? ',' : '.')) {
    // 5. is a number but 5, is none, or F(5,-1) would be misread where the decimal mark is a comma.
    if (const size_t fraction = after_digits(end + 1); fraction > end + 1 || (end > 0 && !decimal_comma))
      end = fraction;
  }
  if (end == 0 || (at(text, end) | 32) != 'e') return end;
  const size_t exponent = end + 1 + (at(text, end + 1) == '-' || at(text, end + 1) == '+');
  return is_ascii_digit(at(text, exponent)) ? after_digits(exponent) : end;
}

size_t scan_infix(std::string_view text) {
  const char first = at(text, 0);
  if (first == '<' || first == '>') return 1 + (at(text, 1) == '=' || (first == '<' && at(text, 1) == '>'));
  return first == '+' || first == '-' || first == '*' || first == '/' || first == '^' || first == '&' || first == '=' ||
         first == ':';
}

size_t scan_to_closing_quote(std::string_view text, char quote) {
  size_t found = text.find(quote);
  while (found != std::string_view::npos && at(text, found + 1) == quote) found = text.find(quote, found + 2);
  return found == std::string_view::npos ? 0 : found + 1;
}

size_t scan_sheet(std::string_view text) {
  const size_t end = at(text, 0) == '\'' ? 1 + scan_to_closing_quote(text.substr(1), '\'') : scan_word(text);
  return at(text, end) == '!' && text.substr(0, end) != "''" && text.substr(0, end) != "'" ? end : 0;
}

std::string unquote(std::string_view text, char quote) {
  if (at(text, 0) != quote) return std::string(text);
  std::string content;
  for (size_t i = 1; i + 1 < text.size(); i += text[i] == quote ? 2 : 1) content += text[i];
  return content;
}

std::optional<ScannedError> scan_error(std::string_view text) {
  if (!text.starts_with('#')) return std::nullopt;
  for (int number = int(ErrorKind::null); number <= int(ErrorKind::error); ++number) {
    const std::string_view code = error_code(ErrorKind(number));
    if (!equal_in_ascii(text.substr(0, code.size()), code)) continue;
    ScannedError error{ErrorKind(number), code.size()};
    if (error.kind == ErrorKind::ref) {  // Excel writes a reference to a deleted sheet as #REF!A1 or #REF!#REF!
      if (const auto lost = scan_reference(text.substr(error.length), {})) error.length += lost->length;
      if (text.substr(error.length).starts_with(code)) error.length += code.size();
    }
    return error;
  }
  return std::nullopt;
}

std::optional<ScannedReference> scan_reference(std::string_view text, Position origin, std::string_view sheet) {
  const Corner first = scan_corner(text, origin);
  if (first.length == 0) return std::nullopt;

  size_t next = first.length + scan_spaces(text.substr(first.length));
  if (at(text, next) == ':') {
    next += 1 + scan_spaces(text.substr(next + 1));
    const std::string_view repeated = text.substr(next, scan_sheet(text.substr(next)));
    if (!repeated.empty() && equal_in_ascii(unquote(sheet, '\''), unquote(repeated, '\''))) next += repeated.size() + 1;
    const Corner second = scan_corner(text.substr(next), origin);
    const bool both_have_rows = !first.row.is_open() && !second.row.is_open();
    const bool both_have_columns = !first.column.is_open() && !second.column.is_open();
    if (both_have_rows || both_have_columns) {
      return ScannedReference{{first.row, first.column, second.row, second.column}, next, next + second.length};
    }
  }
  if (!first.is_cell()) return std::nullopt;
  return ScannedReference{{first.row, first.column, first.row, first.column, true}, 0, first.length};
}

}  // namespace sheaf
