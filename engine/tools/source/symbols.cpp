#include "engine/tools/source/symbols.h"

#include <fmt/format.h>

#include <map>

#include "engine/edit/file_text.h"
#include "engine/edit/rewrite/rename.h"
#include "engine/formats/scan.h"
#include "engine/grid/reach.h"
#include "engine/syntax/parser.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

using Kind = StatementKind;
using std::string_view;

Occurrence of_sheet(string_view text, int sheet, bool is_definition = false) {
  return {.kind = SymbolKind::sheet, .text = text, .is_definition = is_definition, .cells = Range::of({sheet})};
}

Occurrence of_cells(string_view text, const Range& cells, bool is_definition) {
  return {.text = text, .is_definition = is_definition, .cells = cells, .covered = cells};
}

Occurrence of_meaning(string_view text, const Meaning& meaning, bool is_definition = false) {
  const auto kind = meaning.function ? SymbolKind::function : meaning.range ? SymbolKind::range : SymbolKind::builtin;
  return {kind, text, is_definition, meaning};
}

void add_head(const Workbook& workbook, const PlacedStatement& statement, std::vector<Occurrence>& found) {
  const Kind kind = statement.kind;
  if (kind == Kind::section) {
    if (const auto sheet = workbook.find_sheet(unquoted_body(statement)))
      found.push_back(of_sheet(statement.body, *sheet, true));
    return;
  }
  const string_view name = statement.name();
  if (!statement.sheet.empty()) {
    if (!workbook.find_sheet(statement.sheet)) return;
    found.push_back(
        of_sheet(statement.subject.substr(0, statement.subject.size() - name.size() - 1), statement.cells.sheet));
  }
  if (kind == Kind::function) {
    if (const NamedFunction* function = workbook.find_function(name))
      found.push_back(of_meaning(name, {.function = function}, true));
    for (const string_view parameter : statement.parameters)
      found.push_back(
          {.kind = SymbolKind::parameter, .text = parameter, .is_definition = true, .declaration = parameter});
  } else if (kind == Kind::name) {
    const int scope = statement.sheet.empty() ? kNoSheet : statement.cells.sheet;
    if (const NamedRange* range = workbook.find_name(name, scope))
      found.push_back(of_meaning(name, {.range = range}, true));
  } else if (kind == Kind::input || kind == Kind::formula || kind == Kind::table_from) {
    found.push_back(of_cells(name, statement.cells, true));
  } else if (kind == Kind::table || kind == Kind::format || kind == Kind::stored) {
    found.push_back(of_cells(name, statement.cells, false));
  }
}

Occurrence of_variable(const ParsedPassage& parsed, const SyntaxNode& node) {
  const int index = parsed.bound().meaning(node).binding;
  const Binding& binding = parsed.bound().bindings()[index];
  return {.kind = binding.value ? SymbolKind::variable : SymbolKind::parameter,
          .text = parsed.in_file(node.name),
          .is_definition = binding.declaration == &node,
          .declaration = parsed.declaration_of(index),
          .value = binding.value ? parsed.in_file(binding.value->span) : string_view()};
}

void add_formula(const Workbook& workbook, const ParsedPassage& parsed, const Passage& passage,
                 std::vector<Occurrence>& found) {
  const BoundFormula& bound = parsed.bound();
  for (const SyntaxNode& node : parsed.formula().nodes) {
    const std::optional<int> sheet = bound.sheet_of(node);
    if (!sheet) continue;
    if (has_sheet(node)) found.push_back(of_sheet(parsed.in_file(node.sheet), *sheet));
    const Meaning& meaning = bound.meaning(node);
    if (meaning.is_known())
      found.push_back(meaning.is_variable() ? of_variable(parsed, node)
                                            : of_meaning(parsed.in_file(node.name), meaning));
    if (const auto cells = node.kind == SyntaxKind::reference ? range_of(workbook, bound, node) : std::nullopt) {
      const Span address{has_sheet(node) ? node.sheet.end + 1 : node.span.begin, node.span.end};
      found.push_back(of_cells(parsed.in_file(address), *cells, false));
      found.back().covered = range_of(workbook, bound, node, passage.cells).value_or(*cells);
    }
  }
}

// The occurrences in the statement that holds an offset.
std::vector<Occurrence> occurrences_around(const Workbook& workbook, const Source& source, size_t offset) {
  std::vector<Occurrence> found;
  for_each_statement(workbook, source, [&](const PlacedStatement& statement) {
    if (touches(statement.text, source.text.data() + offset)) found = occurrences_in(workbook, statement);
  });
  return found;
}

// What each occurrence means, in a form that does not depend on how variables are spelt.
auto meanings_of(const std::vector<Occurrence>& occurrences) {
  std::map<const char*, size_t> numbers;
  std::vector<std::tuple<size_t, const NamedFunction*, const NamedRange*, const Builtin*>> meanings;
  for (const Occurrence& occurrence : occurrences) {
    const size_t number = numbers.try_emplace(occurrence.declaration.data(), numbers.size()).first->second;
    meanings.emplace_back(number, occurrence.meaning.function, occurrence.meaning.range, occurrence.meaning.builtin);
  }
  return meanings;
}

// The name on a line `# name: text` in the help above a function.
std::optional<string_view> described_in(string_view comment, string_view parameter) {
  while (!comment.empty()) {
    const string_view line = scan::trim(scan::trim(scan::take_line(comment)).substr(1));
    const string_view name = line.substr(0, line.find(':'));
    if (name.size() < line.size() && equal_ignoring_case(name, parameter)) return name;
  }
  return std::nullopt;
}

std::vector<TextEdit> rename_variable(const Workbook& workbook, const Source& source, const Occurrence& variable,
                                      string_view name) {
  const FormulaPtr parsed = parse_or_spoil(name);
  if (parsed->root().kind != SyntaxKind::name || parsed->text(parsed->root().name) != name)
    throw FileError("", fmt::format("\"{}\" cannot be the name of a variable", name));
  Rewriter rewriter(source.text);
  std::vector<Occurrence> before;
  size_t start = 0;  // of the statement, once it is rewritten
  for_each_statement(workbook, source, [&](const PlacedStatement& statement) {
    if (!touches(statement.text, variable.declaration.data())) return;
    before = occurrences_in(workbook, statement);
    start = rewriter.offset_of(statement.text);
    const bool is_own_parameter =
        variable.declaration.data() < statement.body.data() && statement.kind == Kind::function;
    if (const auto described =
            is_own_parameter ? described_in(statement.comment, variable.declaration) : std::nullopt) {
      rewriter.replace(*described, std::string(name));
      start += name.size() - described->size();
    }
  });
  for (const Occurrence& occurrence : before) {
    if (occurrence.is_of(variable)) rewriter.replace(occurrence.text, std::string(name));
    // The loader refuses two parameters of one name even if neither is used.
    if (occurrence.kind == SymbolKind::parameter && variable.kind == SymbolKind::parameter &&
        occurrence.is_definition && !occurrence.is_of(variable) && equal_ignoring_case(occurrence.text, name)) {
      throw FileError("", fmt::format("there is a parameter named {} already", occurrence.text));
    }
  }
  const std::string text = rewriter.result();
  if (meanings_of(occurrences_around(workbook, {source.path, text}, start)) != meanings_of(before))
    throw FileError("", fmt::format("{} already means something else in this formula", name));
  return rewriter.edits();
}

}  // namespace

bool Occurrence::is_of(const Occurrence& symbol) const {
  if (kind != symbol.kind) return false;
  if (kind == SymbolKind::cells) return covered.overlaps(symbol.cells);
  return declaration.data() == symbol.declaration.data() && cells.sheet == symbol.cells.sheet &&
         meaning.function == symbol.meaning.function && meaning.range == symbol.meaning.range &&
         meaning.builtin == symbol.meaning.builtin;
}

std::vector<Occurrence> occurrences_in(const Workbook& workbook, const PlacedStatement& statement) {
  std::vector<Occurrence> found;
  add_head(workbook, statement, found);
  for (const Passage& passage : statement.passages()) {
    // A field defines its cell. Of a formula, only the `=` stands for that.
    if (passage.is_field)
      found.push_back(
          of_cells(passage.is_formula ? string_view(passage.text.data() - 1, 1) : passage.text, *passage.cells, true));
    if (passage.is_formula) add_formula(workbook, {workbook, statement, passage}, passage, found);
  }
  return found;
}

std::optional<Occurrence> occurrence_at(const Workbook& workbook, const Source& source, size_t offset) {
  const char* const at = source.text.data() + offset;
  std::optional<Occurrence> found;
  for (const Occurrence& occurrence : occurrences_around(workbook, source, offset)) {
    // Between two, the one that starts there is meant.
    if (touches(occurrence.text, at) && (!found || occurrence.text.data() == at)) found = occurrence;
  }
  return found;
}

std::vector<Occurrence> occurrences_of(const Workbook& workbook, const Source& source, const Occurrence& symbol) {
  std::vector<Occurrence> found;
  for_each_statement(workbook, source, [&](const PlacedStatement& statement) {
    if (!symbol.declaration.empty() && !touches(statement.text, symbol.declaration.data())) return;
    for (const Occurrence& occurrence : occurrences_in(workbook, statement)) {
      if (occurrence.is_of(symbol)) found.push_back(occurrence);
    }
  });
  return found;
}

Definition definition_of(const Workbook& workbook, const Source& source, const Occurrence& symbol) {
  Occurrence first = symbol;
  first.cells = Range::of(symbol.cells.corner());
  Definition definition;
  for (const Occurrence& occurrence : occurrences_of(workbook, source, first)) {
    // A statement for one cell overrides a fill or a table.
    const bool overrides = symbol.kind == SymbolKind::cells && occurrence.cells.is_cell();
    if (occurrence.is_definition && (!definition.here || overrides)) definition.here = occurrence.text;
  }
  const Meaning& meaning = symbol.meaning;
  const FormulaPtr formula = meaning.function ? meaning.function->body
                             : meaning.range  ? meaning.range->target
                                              : nullptr;
  if (!definition.here && formula && formula->place.line > 0 && !formula->place.file.starts_with('<'))
    definition.elsewhere = formula->place;
  return definition;
}

std::vector<TextEdit> rename_symbol(const Workbook& workbook, const Source& source, const Occurrence& symbol,
                                    string_view name) {
  if (!symbol.declaration.empty()) return rename_variable(workbook, source, symbol, name);
  const auto sheet = symbol.kind == SymbolKind::sheet ? std::optional(symbol.cells.sheet) : std::nullopt;
  return rename_edits(source, workbook, {sheet, symbol.meaning.range, symbol.meaning.function}, name);
}

std::vector<Heading> headings_of(const Workbook& workbook, const Source& source) {
  std::vector<Heading> headings;
  for_each_statement(workbook, source, [&](const PlacedStatement& statement) {
    const Kind kind = statement.kind;
    if (kind == Kind::section) return headings.push_back({SymbolKind::sheet, statement.body, statement.text});
    Heading* sheet = !headings.empty() && headings.back().kind == SymbolKind::sheet ? &headings.back() : nullptr;
    if (sheet) sheet->whole = scan::spanning(sheet->whole, statement.text);
    std::vector<Heading>& list = sheet ? sheet->headings : headings;
    if (kind == Kind::function) list.push_back({SymbolKind::function, statement.subject, statement.text});
    if (kind == Kind::name) list.push_back({SymbolKind::range, statement.subject, statement.text});
    if (kind == Kind::formula || kind == Kind::table || kind == Kind::table_from)
      list.push_back({SymbolKind::cells, statement.subject, statement.text});
  });
  return headings;
}

Workbook definitions_of(const Workbook& workbook) {
  Workbook definitions(workbook.builtins());
  if (const std::string& locale = workbook.conventions().locale().name; locale != Locale().name)
    definitions.set_locale(locale);
  for (int sheet = 0; sheet < workbook.sheet_count(); ++sheet)
    definitions.declare_size(definitions.add_sheet(workbook.sheet_name(sheet)), workbook.sheet_size(sheet));
  for (const NamedFunction* function : workbook.functions()) definitions.define(*function);
  for (const NamedRange* range : workbook.names()) definitions.define(*range);
  return definitions;
}

}  // namespace sheaf
