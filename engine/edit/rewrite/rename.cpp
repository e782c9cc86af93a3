#include "engine/edit/rewrite/rename.h"

#include <fmt/format.h>

#include "engine/builtin/registry.h"
#include "engine/compile/binder.h"
#include "engine/edit/file_text.h"
#include "engine/edit/request.h"
#include "engine/edit/rewrite/formulas.h"
#include "engine/formats/encoding.h"
#include "engine/formats/scan.h"
#include "engine/syntax/parser.h"
#include "engine/syntax/scan.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

using Kind = StatementKind;
using std::string_view;

const std::string& name_of(const Symbol& symbol, const Workbook& workbook) {
  return symbol.sheet ? workbook.sheet_name(*symbol.sheet) : symbol.range ? symbol.range->name : symbol.function->name;
}

[[noreturn]] void refuse(const std::string& why) { throw FileError("", why); }

class Renamer {
 public:
  Renamer(const Source& source, const Workbook& workbook, const Symbol& symbol, string_view name)
      : source_(source), workbook_(workbook), symbol_(symbol), name_(name), rewriter_(source.text) {}

  void run() {
    if (symbol_.sheet) find_first_cells();
    // Most statements need not be parsed. Within quotes a quote is doubled, so only what precedes one is sought.
    const std::string old = fold_case(name_of(symbol_, workbook_));
    const string_view sought = string_view(old).substr(0, old.find_first_of("'|"));
    for_each_statement(workbook_, source_, [&](const PlacedStatement& statement) {
      const bool changes_home = symbol_.sheet && statement.is_above_headers && statement.home() != new_home(statement);
      rename_subject(statement, changes_home);
      const auto may_name_it = [&](string_view part) { return fold_case(part).find(sought) != std::string::npos; };
      if (!changes_home && (statement.kind == Kind::input || !may_name_it(statement.text))) return;
      const std::vector<std::string> parameters(statement.parameters.begin(), statement.parameters.end());
      const auto change = [&](const Formula& formula, Rewriter& rewriter) {
        const BoundFormula bound(workbook_.scope(), formula, statement.home(), parameters);
        if (changes_home) name_home(bound, rewriter);
        rename_in(bound, &statement, rewriter);
      };
      change_formulas(statement, workbook_.conventions(), change, rewriter_);
    });
    if (symbol_.sheet && renames_first_sheet() && !is_defined_ && !has_header_ && !has_include_) {
      rewriter_.insert(source_.text.size(), header_for(name_));
      is_defined_ = true;
    }
  }

  bool is_in(const NamedFunction& function) {
    Rewriter rewriter(function.body->source);
    rename_in(BoundFormula(workbook_.scope(), function), nullptr, rewriter);
    return !rewriter.empty();
  }

  bool is_defined() const { return is_defined_; }
  const std::vector<TextEdit>& edits() { return rewriter_.edits(); }

 private:
  bool renames_first_sheet() const { return symbol_.sheet == workbook_.find_sheet("Sheet1"); }

  // Cells above all headers are on Sheet1, and so need a header once that has another name.
  void find_first_cells() {
    for_each_statement(workbook_, source_, [&](const PlacedStatement& statement) {
      has_header_ |= statement.kind == Kind::section;
      has_include_ |= statement.kind == Kind::include;
      if (new_header_ || !statement.opens_first_sheet() || !renames_first_sheet()) return;
      new_header_ = whole_lines(source_.text, statement.comment.empty() ? statement.text : statement.comment).data();
      // A comment that starts the file is its title.
      if (new_header_ == source_.text.data()) new_header_ = whole_lines(source_.text, statement.text).data();
      rewriter_.insert(size_t(new_header_ - source_.text.data()), header_for(name_));
      is_defined_ = true;
    });
  }

  // Above all headers, references mean Sheet1 or else the first sheet, and a new name can change which that is.
  int new_home(const PlacedStatement& statement) const {
    const bool is_below_header = new_header_ && statement.text.data() >= new_header_;
    if (!statement.sheet.empty() && !(is_below_header && statement.kind == Kind::name)) return statement.home();
    if (is_below_header || equal_ignoring_case(name_, "Sheet1")) return *symbol_.sheet;
    return renames_first_sheet() ? 0 : statement.home();
  }

  std::string prefix_for(int sheet) const {
    return quote_sheet(sheet == symbol_.sheet ? name_ : workbook_.sheet_name(sheet)) + '!';
  }

  void rename_subject(const PlacedStatement& statement, bool changes_home) {
    const string_view prefix =
        statement.sheet.empty() ? statement.subject.substr(0, 0) : sheet_prefix(statement.subject);
    if (statement.kind == Kind::section) {
      if (!symbol_.sheet || workbook_.find_sheet(unquoted_body(statement)) != symbol_.sheet) return;
      const std::string header = header_for(name_);
      rewriter_.replace(statement.text, header.substr(0, header.size() - 1));
      is_defined_ = true;
    } else if (prefix.empty() ? changes_home && formulas_in(statement).empty() && parse_address(statement.subject)
                              : symbol_.sheet && workbook_.find_sheet(statement.sheet) == symbol_.sheet) {
      rewriter_.replace(prefix, prefix_for(statement.cells.sheet));
    }
    const string_view name = statement.subject.substr(prefix.size());
    const bool defines_range = statement.kind == Kind::name && symbol_.range &&
                               symbol_.range->scope == (prefix.empty() ? kNoSheet : statement.cells.sheet);
    if ((defines_range || (statement.kind == Kind::function && symbol_.function)) &&
        equal_ignoring_case(name, name_of(symbol_, workbook_))) {
      rewriter_.replace(name, name_);
      is_defined_ = true;
    }
  }

  // Writes the sheet before what has so far gone without.
  void name_home(const BoundFormula& bound, Rewriter& rewriter) const {
    for (const SyntaxNode& node : bound.formula().nodes) {
      const NamedRange* range = node.kind == SyntaxKind::name ? bound.meaning(node).range : nullptr;
      if (has_sheet(node) || (node.kind != SyntaxKind::reference && !(range && range->scope != kNoSheet))) continue;
      rewriter.insert(node.span.begin, prefix_for(bound.sheet()));
    }
  }

  void rename_in(const BoundFormula& bound, const Statement* statement, Rewriter& rewriter) const {
    const Formula& formula = bound.formula();
    for (const SyntaxNode& node : formula.nodes) {
      if (symbol_.sheet && has_sheet(node) && bound.sheet_of(node) == symbol_.sheet) {
        const Span rest{node.sheet.end + 1, node.span.end};
        const bool repeats_sheet =
            node.kind == SyntaxKind::reference && formula.text(rest).find('!') != string_view::npos;
        rewriter.replace(node.sheet, quote_sheet(name_));
        if (repeats_sheet) rewriter.replace(rest, reference_text(formula.references[node.payload]));
      }
      const Meaning& meaning = bound.meaning(node);
      if (symbol_.sheet || meaning.range != symbol_.range || meaning.function != symbol_.function) continue;
      rewriter.replace(node.name, name_);
      if (!statement || has_sheet(node)) continue;
      const auto hides_it = [&](const Binding* variable) { return equal_ignoring_case(variable->name, name_); };
      const bool is_hidden = std::ranges::any_of(bound.in_view_at(node.name.begin), hides_it);
      if (is_hidden || (symbol_.range && node.kind == SyntaxKind::call && workbook_.builtins().find(name_))) {
        throw FileError({source_.fault(*statement, statement->text,
                                       fmt::format("here {} would mean {}; choose another name", name_,
                                                   is_hidden ? "the variable" : "the built-in function"))});
      }
    }
  }

  const Source& source_;
  const Workbook& workbook_;
  const Symbol& symbol_;
  std::string name_;
  Rewriter rewriter_;
  const char* new_header_ = nullptr;  // where one is added
  bool has_header_ = false;
  bool has_include_ = false;
  bool is_defined_ = false;
};

void require_free(const Symbol& symbol, string_view name, const Workbook& workbook) {
  if (!is_utf8(name)) refuse("the new name is not UTF-8 text");
  if (symbol.sheet) {
    if (name.empty() || std::ranges::any_of(name, [](char c) { return uint8_t(c) < ' '; })) {
      refuse("a sheet needs a name, on one line");
    }
    if (workbook.find_sheet(name).value_or(*symbol.sheet) != symbol.sheet)
      refuse(fmt::format("there is a sheet named {} already", name));
    return;
  }
  // A function can be passed by its bare name too, so neither kind may look like a cell.
  const FormulaPtr parsed = parse_or_spoil(name);
  if (parsed->root().kind != SyntaxKind::name || parsed->text(parsed->root().name) != name) {
    refuse(fmt::format("\"{}\" cannot be a name, as it reads as a cell, a value or several words", name));
  }
  if (equal_ignoring_case(name, name_of(symbol, workbook))) return;
  const auto clashes = [&](const NamedRange* other) {
    const bool are_apart = symbol.range && symbol.range->scope != kNoSheet && other->scope != kNoSheet &&
                           other->scope != symbol.range->scope;
    return !are_apart && equal_ignoring_case(other->name, name);
  };
  if (std::ranges::any_of(workbook.names(), clashes)) refuse(fmt::format("there is a named range {} already", name));
  if (workbook.find_function(name) || (symbol.function && workbook.builtins().find(name))) {
    refuse(fmt::format("there is a function {} already", name));
  }
}

}  // namespace

Symbol symbol_from(string_view text, const Workbook& workbook) {
  if (!is_utf8(text)) refuse("the name is not UTF-8 text");
  const string_view written = text = scan::trim(text);
  string_view kind;
  for (const string_view word : {"sheet ", "name ", "function "}) {
    if (kind.empty() && !workbook.find_sheet(written) && scan::skip(text, word)) kind = word;
  }
  std::vector<std::pair<std::string, Symbol>> found;  // each with a text that means only it
  std::optional<int> sheet = workbook.find_sheet(text);
  if (!sheet) sheet = workbook.find_sheet(unquote(text, '\''));
  if (sheet && (kind.empty() || kind == "sheet ")) found.push_back({"sheet " + std::string(text), {.sheet = sheet}});
  const NamedFunction* function = kind.empty() || kind == "function " ? workbook.find_function(text) : nullptr;
  if (function) found.push_back({"function " + function->name, {.function = function}});

  const string_view prefix = sheet ? "" : sheet_prefix(text);
  const int scope = prefix.empty() ? kNoSheet : sheet_from(prefix.substr(0, prefix.size() - 1), workbook);
  const string_view name = text.substr(prefix.size());
  const NamedRange* exact = workbook.find_name(name, scope);
  for (const NamedRange* range : workbook.names()) {
    const bool fits = exact ? range == exact : prefix.empty() && equal_ignoring_case(range->name, name);
    if (!fits || !(kind.empty() || kind == "name ")) continue;
    const std::string own = range->scope == kNoSheet ? "" : quote_sheet(workbook.sheet_name(range->scope)) + '!';
    found.push_back({"name " + own + range->name, {.range = range}});
  }
  if (found.empty()) refuse(fmt::format("there is no sheet, named range or named function {}", text));
  if (found.size() > 1)
    refuse(fmt::format("{} could mean `{}` or `{}`; write one of those", written, found[0].first, found[1].first));
  return found[0].second;
}

std::string new_name_from(string_view text, const Symbol& symbol, const Workbook& workbook) {
  if (!is_utf8(text)) refuse("the new name is not UTF-8 text");
  text = scan::trim(text);
  if (symbol.sheet) return text.size() > 1 && text.ends_with('\'') ? unquote(text, '\'') : std::string(text);
  const string_view prefix = sheet_prefix(text);
  const bool repeats_scope = symbol.range && !prefix.empty() &&
                             sheet_from(prefix.substr(0, prefix.size() - 1), workbook) == symbol.range->scope;
  return std::string(text.substr(repeats_scope ? prefix.size() : 0));
}

std::vector<TextEdit> rename_edits(const Source& source, const Workbook& workbook, const Symbol& symbol,
                                   string_view new_name) {
  require_free(symbol, new_name, workbook);
  Renamer renamer(source, workbook, symbol, new_name);
  renamer.run();
  const std::string& old = name_of(symbol, workbook);
  if (!renamer.is_defined()) {
    refuse(symbol.function && !symbol.function->library.empty()
               ? fmt::format("{} is defined in {}; define a function of your own that calls it, or rename it there",
                             old, symbol.function->library)
               : fmt::format(
                     "{} comes from an included file; rename it there, or make one file of both with `sheaf convert`",
                     old));
  }
  for (const NamedFunction* function : workbook.functions()) {
    if (function->library.empty() || !renamer.is_in(*function)) continue;
    refuse(
        fmt::format("{} of {} names {}, and that is another file; `sheaf functions` prints it, to copy into this one",
                    function->name, function->library, old));
  }
  return renamer.edits();
}

bool mentions(const Source& source, const Workbook& workbook, const Symbol& symbol) {
  Renamer renamer(source, workbook, symbol, "?");
  renamer.run();
  return !renamer.edits().empty();
}

}  // namespace sheaf
