#include "engine/tools/source/completion.h"

#include <set>

#include "engine/builtin/builtin.h"
#include "engine/builtin/registry.h"
#include "engine/formats/load.h"
#include "engine/formats/scan.h"
#include "engine/syntax/tokens.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

using std::string_view;

// The statement and the formula that the cursor is in. A `_` stands for what is about to be typed, so that neither a
// formula nor an argument is ever empty.
class Cursor {
 public:
  Cursor(const Workbook& workbook, string_view before, Typing typing) : text_(std::string(before) + '_') {
    const char* const end = text_.data() + text_.size();
    if (typing == Typing::entry && !starts_statement(string_view(text_).substr(0, text_.find('\n')))) {
      statement_.emplace();
      string_view formula = text_;
      scan::skip(formula, "=");
      formula_ = formula;
    } else {
      for_each_statement(workbook, {"", text_}, [&](const PlacedStatement& statement) {
        if (touches(statement.text, end)) statement_ = statement;
      });
      const std::vector<Passage> passages = statement_ ? statement_->passages() : std::vector<Passage>();
      if (passages.empty() || !passages.back().is_formula || !touches(passages.back().text, end)) return;
      formula_ = passages.back().text;
    }
    // Where the `_` makes no sense, as after a number, do without it, and then without the last token too.
    const string_view typed = formula_.substr(0, formula_.size() - 1);
    tokens_ = tokenize(formula_, {.finds_stray_comments = true});
    const string_view earlier =
        formula_.substr(0, tokens_[tokens_.size() - 1 - (tokens_.size() > 1)].text.data() - formula_.data());
    for (const string_view attempt : {formula_, typed, earlier}) {
      repaired_ = with_brackets_closed(attempt);
      length_ = uint32_t(attempt.size());
      if (parsed_.emplace(workbook, *statement_, Passage{repaired_}).formula().fault.empty()) break;
    }
  }

  const PlacedStatement* statement() const { return statement_ ? &*statement_ : nullptr; }
  const std::vector<Token>& tokens() const { return tokens_; }  // of the formula, with the `_`; none outside one
  size_t offset_of(const Token& token) const { return token.text.data() - text_.data(); }
  const BoundFormula& bound() const { return parsed_->bound(); }
  uint32_t end() const { return length_; }  // in the bound formula, where the added brackets begin

 private:
  std::string text_;
  std::optional<PlacedStatement> statement_;
  string_view formula_;
  std::vector<Token> tokens_;
  std::string repaired_;
  uint32_t length_ = 0;
  std::optional<ParsedPassage> parsed_;
};

// Of a variable that is bound to a LAMBDA.
std::optional<Description> description_of_lambda(const BoundFormula& bound, const Binding& binding) {
  if (!binding.value || !bound.is_lambda(*binding.value)) return std::nullopt;
  std::vector<std::string> parameters;
  for (size_t i = 0; i + 1 < binding.value->child_count; ++i)
    parameters.emplace_back(bound.formula().text(bound.formula().child(*binding.value, i).span));
  return description_of(binding.name, parameters);
}

class Completer {
 public:
  Completer(const Workbook& workbook, string_view before, size_t start)
      : workbook_(workbook), stem_(fold_case(before.substr(start))), result_{start} {}

  void add_words(const std::vector<string_view>& words) {
    for (const string_view word : words) add(std::nullopt, word, [] { return Description(); });
  }

  void add_variables(const Cursor& cursor) {
    const std::vector<const Binding*> in_view = cursor.bound().in_view_at(std::max(cursor.end(), 1U) - 1);
    for (auto binding = in_view.rbegin(); binding != in_view.rend(); ++binding) {
      add((*binding)->value ? SymbolKind::variable : SymbolKind::parameter, (*binding)->name,
          [&] { return description_of_lambda(cursor.bound(), **binding).value_or(Description()); });
    }
  }

  void add_ranges(int sheet) {
    for (const NamedRange* range : workbook_.names()) {
      if (range->scope == sheet || (range->scope == kNoSheet && workbook_.find_name(range->name, sheet) == range))
        add(SymbolKind::range, range->name, [&] { return description_of(*range); });
    }
  }

  void add_sheets() {
    for (int sheet = 0; sheet < workbook_.sheet_count(); ++sheet) {
      const std::string& name = workbook_.sheet_name(sheet);
      const std::string written = quote_sheet(name) + '!';
      if (matches(name) || matches("'" + name)) result_.items.push_back({SymbolKind::sheet, written});
    }
  }

  void add_functions() {
    for (const NamedFunction* function : workbook_.functions())
      add(SymbolKind::function, function->name, [&] { return description_of(*function); });
    for (const BuiltinRegistry::Entry& entry : workbook_.builtins().entries()) {
      if (matches(entry.name) && !workbook_.find_function(entry.name))
        add(SymbolKind::builtin, entry.name, [&] { return description_of(*entry.builtin); });
    }
  }

  Completions result() { return std::move(result_); }

 private:
  bool matches(string_view word) const { return stem_.empty() || fold_case(word).starts_with(stem_); }

  void add(std::optional<SymbolKind> kind, string_view word, const auto& describe) {
    const bool is_function = kind == SymbolKind::function || kind == SymbolKind::builtin;
    if (matches(word) && (is_function || seen_.insert(fold_case(word)).second))
      result_.items.push_back({kind, std::string(word), describe()});
  }

  const Workbook& workbook_;
  std::string stem_;
  Completions result_;
  std::set<std::string> seen_;  // an inner variable hides an outer one, and both hide a named range
};

Completions outside_formulas(const Workbook& workbook, string_view before, const PlacedStatement* statement) {
  const auto start = size_t(std::find_if_not(before.rbegin(), before.rend(), scan::is_word).base() - before.begin());
  Completer completer(workbook, before, start);
  if (statement && statement->kind == StatementKind::use && !statement->body.starts_with('"')) {
    for (const Library& library : bundled_libraries()) completer.add_words({library.name});
  } else if (start == 0 || before[start - 1] == '\n') {
    completer.add_words(statement_keywords());
    completer.add_sheets();
  }
  return completer.result();
}

}  // namespace

std::string with_brackets_closed(string_view formula) {
  Tokenizer tokenizer(formula);
  while (tokenizer.next()) continue;
  std::string closed(formula);
  for (auto open = tokenizer.unclosed().rbegin(); open != tokenizer.unclosed().rend(); ++open)
    closed += **open == '(' ? ')' : **open == '{' ? '}' : **open == '[' ? ']' : **open;
  return closed;
}

Completions completions_at(const Workbook& workbook, string_view before_cursor, Typing typing) {
  const Cursor cursor(workbook, before_cursor, typing);
  const std::vector<Token>& tokens = cursor.tokens();
  if (tokens.empty()) return outside_formulas(workbook, before_cursor, cursor.statement());
  const Token& word = tokens.back();
  const Token* before = tokens.size() > 1 ? &tokens[tokens.size() - 2] : nullptr;
  Completer completer(workbook, before_cursor, cursor.offset_of(word));
  if (word.kind == TokenKind::sheet) completer.add_sheets();  // its quote is still open
  if (word.kind != TokenKind::name ||
      (before && (before->kind == TokenKind::number || before->kind == TokenKind::unknown)))
    return completer.result();
  if (before && before->kind == TokenKind::sheet) {
    const auto address = parse_address(std::string(before->text) + "A1");
    if (const auto sheet = address ? workbook.find_sheet(address->sheet) : std::nullopt) completer.add_ranges(*sheet);
    return completer.result();
  }
  completer.add_variables(cursor);
  completer.add_ranges(cursor.bound().sheet());
  completer.add_sheets();
  completer.add_functions();
  return completer.result();
}

std::optional<OpenCall> open_call_at(const Workbook& workbook, string_view before_cursor, Typing typing) {
  const Cursor cursor(workbook, before_cursor, typing);
  if (cursor.tokens().empty()) return std::nullopt;
  const BoundFormula& bound = cursor.bound();
  for (const SyntaxNode& node : bound.formula().nodes) {  // the innermost comes first
    if (node.kind != SyntaxKind::call || node.span.end <= cursor.end()) continue;
    const Meaning& meaning = bound.meaning(node);
    const size_t argument = std::max(node.child_count, 1U) - 1;
    if (const Builtin* builtin = meaning.builtin)
      return OpenCall{description_of(*builtin), builtin->group > 0 ? builtin->parameter_index(argument) : argument};
    if (meaning.function) return OpenCall{description_of(*meaning.function), argument};
    if (!meaning.is_variable()) continue;
    if (auto lambda = description_of_lambda(bound, bound.bindings()[meaning.binding]))
      return OpenCall{std::move(*lambda), argument};
  }
  return std::nullopt;
}

}  // namespace sheaf
