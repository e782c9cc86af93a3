#include "engine/edit/file_text.h"

#include "engine/formats/input.h"
#include "engine/formats/json.h"
#include "engine/formats/scan.h"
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

std::string header_for(std::string_view sheet) {
  const auto is_special = [](char c) { return uint8_t(c) < ' ' || c == '"' || c == '[' || c == ']'; };
  const bool is_plain = scan::trim(sheet) == sheet && std::ranges::none_of(sheet, is_special);
  return '[' + (is_plain ? std::string(sheet) : json_string(sheet)) + "]\n";
}

bool is_setting(const Statement& statement, std::string_view key) {
  return statement.kind == StatementKind::set && equal_ignoring_case(statement.subject, key);
}

bool is_sheet_setting(const Statement& statement) {
  return std::ranges::any_of(std::array{"rows", "columns", "hidden", "filtered"},
                             [&](std::string_view key) { return is_setting(statement, key); });
}

bool names_a_file(const Statement& statement) {
  return statement.kind == StatementKind::include || statement.kind == StatementKind::table_from ||
         (statement.kind == StatementKind::use && statement.body.starts_with('"'));
}

std::vector<std::string_view> formulas_in(const Statement& statement) {
  std::vector<std::string_view> parts;
  const StatementKind kind = statement.kind;
  if (kind == StatementKind::expect) parts.push_back(statement.subject);
  if (kind == StatementKind::expect || kind == StatementKind::formula || kind == StatementKind::function ||
      kind == StatementKind::name) {
    parts.push_back(statement.body);
  }
  for (const TableRow& row : statement.rows) {
    for (const std::string_view field : row.fields) {
      if (is_formula_input(field)) parts.push_back(field.substr(1));
    }
  }
  return parts;
}

std::optional<Locale> stated_locale(const Source& source) {
  std::vector<Diagnostic> faults;  // they are for the loader to report
  StatementReader reader(source, faults);
  while (const std::optional<Statement> statement = reader.next()) {
    if (!is_setting(*statement, "locale")) continue;
    Conventions conventions;
    if (conventions.set_locale(unquoted_body(*statement))) return conventions.locale();
  }
  return std::nullopt;
}

}  // namespace sheaf
