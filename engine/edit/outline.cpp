#include "engine/edit/outline.h"

#include "engine/edit/cell_text.h"
#include "engine/edit/file_text.h"
#include "engine/formats/input.h"
#include "engine/formats/loading.h"
#include "engine/formats/sheet/pasted_table.h"

namespace sheaf {
namespace {

using Kind = StatementKind;
using Escapes = Passage::Escapes;

// The formula that the workbook has for a statement, which need not be this statement's.
FormulaPtr loaded_formula(const Workbook& workbook, const Statement& statement, const Passage& passage) {
  if (passage.cells) return workbook.formula(passage.cells->corner());
  const NamedFunction* function =
      statement.kind == Kind::function ? workbook.find_function(statement.subject) : nullptr;
  return function && function->library.empty() ? function->body : nullptr;
}

FormulaPtr parse(const Passage& passage, const Conventions& conventions, FormulaPtr loaded) {
  const Position origin = passage.cells ? Position{passage.cells->top, passage.cells->left} : Position();
  if (loaded && loaded->source == passage.text && loaded->origin == origin && passage.escapes == Escapes::none)
    return loaded;
  std::string text(passage.text);
  if (passage.escapes == Escapes::bars) text = field_input('=' + text).substr(1);
  if (passage.escapes == Escapes::quotes) text = pasted_input("\"=" + text + '"').substr(1);
  auto parsed = read_formula(text, conventions, {origin});
  if (auto* formula = std::get_if<FormulaPtr>(&parsed)) return std::move(*formula);
  return parse_or_spoil(text, {origin, conventions.locale().decimal_mark == ','});
}

std::vector<Passage> fields_of(const Statement& table) {
  std::vector<Passage> passages;
  Cell cell = table.cells.corner();
  for (const TableRow& row : table.rows) {
    if (row.is_rule) continue;
    cell.column = table.cells.left;
    for (const std::string_view field : row.fields) {
      if (is_pasted(table) && field.starts_with("\"=") && is_formula_input(pasted_input(field))) {
        passages.push_back({field.substr(2, field.size() - 3), true, Range::of(cell), true, Escapes::quotes});
      } else if (!field.empty()) {
        const bool is_formula = is_formula_input(field);
        passages.push_back({field.substr(is_formula), is_formula, Range::of(cell), true,
                            is_pasted(table) ? Escapes::none : Escapes::bars});
      }
      ++cell.column;
    }
    ++cell.row;
  }
  return passages;
}

}  // namespace

bool PlacedStatement::opens_first_sheet() const {
  return is_above_headers && ((fills_cells(kind) && sheet.empty()) || is_sheet_setting(*this));
}

std::vector<Passage> PlacedStatement::passages() const {
  if (kind == Kind::table) return fields_of(*this);
  std::vector<Passage> passages;
  if (kind == Kind::expect && !subject.empty()) passages.push_back({subject});
  if (body.empty()) return passages;
  if (kind == Kind::input || kind == Kind::formula) passages.push_back({body, kind == Kind::formula, cells});
  if (kind == Kind::function || kind == Kind::name || kind == Kind::expect) passages.push_back({body});
  return passages;
}

ParsedPassage::ParsedPassage(const Workbook& workbook, const PlacedStatement& statement, const Passage& passage,
                             const Conventions* conventions)
    : passage_(passage),
      written_parameters_(statement.parameters),
      parameters_(statement.parameters.begin(), statement.parameters.end()),
      formula_(parse(passage, conventions ? *conventions : workbook.conventions(),
                     loaded_formula(workbook, statement, passage))),
      bound_(workbook.scope(), *formula_, passage.cells ? passage.cells->sheet : statement.section, parameters_) {}

std::string_view ParsedPassage::in_file(Span span) const {
  const std::string_view source = formula_->source;
  // The formula is the text without its escapes, each of which is one character.
  const auto offset_in_file = [&](size_t offset) {
    if (source.size() == passage_.text.size()) return offset;
    size_t in_file = 0;
    for (size_t i = 0; i < offset; ++i) in_file += passage_.text[in_file] == source[i] ? 1 : 2;
    return in_file;
  };
  const size_t begin = offset_in_file(span.begin);
  return passage_.text.substr(begin, offset_in_file(span.end) - begin);
}

std::string_view ParsedPassage::declaration_of(int binding) const {
  const SyntaxNode* declaration = bound_.bindings()[binding].declaration;
  return declaration ? in_file(declaration->name) : written_parameters_[binding];
}

void for_each_statement(const Workbook& workbook, const Source& source,
                        const std::function<void(const PlacedStatement&)>& visit) {
  std::vector<Diagnostic> faults;  // they are for the loader to report
  StatementReader reader(source, faults, /*keeps_broken=*/true);
  int section = workbook.find_sheet("Sheet1").value_or(0);
  bool has_header = false;
  while (std::optional<Statement> statement = reader.next()) {
    poll_loading(workbook);
    if (statement->kind == Kind::section) {
      section = workbook.find_sheet(unquoted_body(*statement)).value_or(section);
      has_header = true;
    }
    PlacedStatement placed{std::move(*statement), section, !has_header};
    placed.cells.sheet = placed.sheet.empty() ? section : workbook.find_sheet(placed.sheet).value_or(section);
    // Above the first header, the formula of a sheet's own name is on that sheet.
    if (placed.kind == Kind::name && !has_header) placed.section = placed.cells.sheet;
    visit(placed);
  }
}

}  // namespace sheaf
