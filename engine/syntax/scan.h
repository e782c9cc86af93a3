// The scanners under the grammar, the tokeniser and addresses. Each looks at the start of a text and says how much of
// it matches, which is 0 if nothing does.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "engine/syntax/address.h"
#include "engine/value/ascii.h"
#include "engine/value/error.h"

namespace sheaf {

inline constexpr auto kAsciiWordBytes = [] {
  std::array<bool, 256> bytes{};
  for (char c = ' '; c <= 'z'; ++c) bytes[c] = is_ascii_letter(c) || is_ascii_digit(c) || c == '_' || c == '.';
  return bytes;
}();

// These two are the scanners below for any text. Those settle the usual cases inline, as each token is tried by both.
size_t scan_any_spaces(std::string_view text);
size_t scan_any_word(std::string_view text);

// White space, with the no-break and zero-width kinds that come with a formula pasted from a web page.
inline size_t scan_spaces(std::string_view text) {
  size_t end = 0;
  while (end < text.size() && text[end] == ' ') ++end;
  return end == text.size() || int8_t(text[end]) > ' ' ? end : scan_any_spaces(text);
}
// A comment up to the end of its line, for a text that starts a line.
size_t scan_comment(std::string_view text);
// A comment as other languages write one: `// so`, `/* so */`, or `# so` in the middle of a line. It ends with its
// line.
size_t scan_stray_comment(std::string_view text);
inline constexpr std::string_view kStrayComment = "a comment needs a line of its own that starts with # and a space";
// White space and comment lines.
size_t scan_blank(std::string_view text);
// Letters of any script, digits, `_` and `.`.
inline size_t scan_word(std::string_view text) {
  size_t end = 0;
  while (end < text.size() && kAsciiWordBytes[uint8_t(text[end])]) ++end;
  return end == text.size() || int8_t(text[end]) >= 0 ? end : scan_any_word(text);
}
// A word that does not start as a number does.
inline size_t scan_name(std::string_view text) {
  return text.empty() || is_ascii_digit(text[0]) || text[0] == '.' ? 0 : scan_word(text);
}
// Digits with a decimal mark and an exponent, and no sign.
size_t scan_number(std::string_view text, bool decimal_comma);
// An operator that stands between two operands.
size_t scan_infix(std::string_view text);
// For a text that starts inside quotes: up to and with the quote that closes them. A doubled one does not.
size_t scan_to_closing_quote(std::string_view text, char quote);
// A sheet's name, bare or in quotes, if a `!` follows. The `!` is not counted.
size_t scan_sheet(std::string_view text);
// What stands between a pair of quotes, with doubled ones made single. A text that opens with no quote is unchanged.
std::string unquote(std::string_view text, char quote);

struct ScannedError {
  ErrorKind kind;
  size_t length = 0;
};

// #N/A and its like, in any case.
std::optional<ScannedError> scan_error(std::string_view text);

struct ScannedReference {
  Reference reference;
  size_t second_corner = 0;  // where it begins; 0 for a single cell
  size_t length = 0;
};

// A1, A1:B2, A:A and so on. `sheet` is the name that stood before it, which the second corner may repeat.
std::optional<ScannedReference> scan_reference(std::string_view text, Position origin, std::string_view sheet = {});

}  // namespace sheaf
