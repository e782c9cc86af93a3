#include "engine/edit/file_text.h"

#include "engine/formats/input.h"
#include "engine/value/unicode.h"

namespace sheaf {

std::string_view line_end_of(std::string_view bytes) {
  const size_t end = bytes.find('\n');
  if (end == std::string_view::npos) return bytes.find('\r') == std::string_view::npos ? "\n" : "\r";
  return bytes.substr(0, end).ends_with('\r') ? "\r\n" : "\n";
}

std::string in_style_of(std::string_view old_bytes, std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const std::string_view line_end = line_end_of(old_bytes);
  std::string bytes(old_bytes.starts_with(kByteOrderMark) ? kByteOrderMark : "");
  for (const char& character : text) bytes += character == '\n' ? line_end : std::string_view(&character, 1);
  return bytes;
}

std::string unquoted_body(const Statement& statement) {
  return unquote(statement.body).value_or(std::string(statement.body));
}

std::optional<Locale> stated_locale(const Source& source) {
  std::vector<Diagnostic> faults;  // they are for the loader to report
  StatementReader reader(source, faults);
  while (const std::optional<Statement> statement = reader.next()) {
    if (statement->kind != StatementKind::set || !equal_ignoring_case(statement->subject, "locale")) continue;
    Conventions conventions;
    if (conventions.set_locale(unquoted_body(*statement))) return conventions.locale();
  }
  return std::nullopt;
}

}  // namespace sheaf
