#include "engine/tools/source/highlight.h"

#include "engine/formats/input.h"
#include "engine/formats/scan.h"
#include "engine/syntax/tokens.h"
#include "engine/tools/source/symbols.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

using Kind = StatementKind;
using std::string_view;
static_assert(int(Role::cells) == int(SymbolKind::cells));

std::optional<Role> role_of(const Token& token) {
  switch (token.kind) {
    case TokenKind::comment:
      return Role::comment;
    case TokenKind::number:
    case TokenKind::error:
      return Role::number;
    case TokenKind::text:
    case TokenKind::selector:
      return Role::text;
    case TokenKind::sheet:
      return Role::sheet;
    case TokenKind::reference:
      return Role::cells;
    case TokenKind::symbol:
      return Role::symbol;
    case TokenKind::name:
      if (equal_ignoring_case(token.text, "TRUE") || equal_ignoring_case(token.text, "FALSE")) return Role::number;
      return std::nullopt;
    default:
      return std::nullopt;
  }
}

class Highlighter {
 public:
  Highlighter(const Workbook& workbook, string_view text) : workbook_(workbook), unread_(text) {}

  // What is added first wins where two parts overlap.
  void add_statement(const PlacedStatement& statement) {
    add_comments(scan::take(unread_, statement.text.data() - unread_.data()));
    scan::take(unread_, statement.text.size());
    const std::vector<Passage> passages = statement.passages();
    for (const Occurrence& occurrence : occurrences_in(workbook_, statement)) {
      const bool is_field =
          statement.kind == Kind::table && occurrence.kind == SymbolKind::cells && occurrence.is_definition;
      if (!is_field) add(occurrence.text, Role(occurrence.kind), occurrence.is_definition);
    }
    string_view rest = statement.text;
    if (passages.empty() && !statement.body.empty() && statement.kind != Kind::section) add(statement.body, Role::text);
    for (const Passage& passage : passages) {
      add_keywords(scan::take(rest, passage.text.data() - rest.data()));
      scan::take(rest, passage.text.size());
      passage.is_formula ? add_formula(passage.text) : add_input(passage.text);
    }
    if (statement.kind != Kind::section) add_keywords(rest);
  }

  std::vector<Highlight> finish() {
    add_comments(unread_);
    std::ranges::stable_sort(parts_, {}, [](const Highlight& part) { return part.text.data(); });
    std::vector<Highlight> lines;
    const char* end = nullptr;
    for (Highlight part : parts_) {
      if (end && part.text.data() < end) continue;
      end = part.text.data() + part.text.size();
      while (!part.text.empty()) {
        if (const string_view line = scan::take_line(part.text); !line.empty())
          lines.push_back({line, part.role, part.is_definition});
      }
    }
    return lines;
  }

 private:
  void add(string_view text, Role role, bool is_definition = false) { parts_.push_back({text, role, is_definition}); }

  void add_comments(string_view between_statements) {
    while (!between_statements.empty()) {
      if (const string_view line = scan::trim(scan::take_line(between_statements)); line.starts_with('#'))
        add(line, Role::comment);
    }
  }

  // Any word of a statement that is no part of a formula, an input or a name is a keyword.
  void add_keywords(string_view text) {
    if (const size_t line_end = text.find('\n'); line_end != string_view::npos) add_comments(text.substr(line_end));
    Tokenizer tokenizer(text);
    while (const std::optional<Token> token = tokenizer.next()) {
      if (token->kind == TokenKind::name) add(token->text, Role::keyword);
    }
  }

  void add_formula(string_view text) {
    Tokenizer tokenizer(text, {workbook_.conventions().locale().decimal_mark == ','});
    while (const std::optional<Token> token = tokenizer.next()) {
      if (const std::optional<Role> role = role_of(*token)) add(token->text, *role);
    }
  }

  void add_input(string_view text) {
    add(text, read_input(text, workbook_.conventions()).is_text() ? Role::text : Role::number);
  }

  const Workbook& workbook_;
  string_view unread_;
  std::vector<Highlight> parts_;
};

}  // namespace

std::vector<Highlight> highlight(const Workbook& workbook, const Source& source) {
  Highlighter highlighter(workbook, source.text);
  for_each_statement(workbook, source, [&](const PlacedStatement& statement) { highlighter.add_statement(statement); });
  return highlighter.finish();
}

}  // namespace sheaf
