#include "engine/edit/rewrite/formulas.h"

#include "engine/edit/cell_text.h"
#include "engine/edit/file_text.h"
#include "engine/formats/input.h"
#include "engine/formats/sheet/pasted_table.h"
#include "engine/value/ascii.h"

namespace sheaf {
namespace {

std::vector<TextEdit> edits_of(std::string_view text, const Conventions& conventions, const FormulaChange& change) {
  const auto parsed = read_formula(text, conventions);
  const FormulaPtr* formula = std::get_if<FormulaPtr>(&parsed);
  if (!formula) return {};
  Rewriter rewriter((*formula)->source);
  change(**formula, rewriter);
  return rewriter.edits();
}

std::string in_quotes(std::string_view field) {
  std::string text = "\"";
  for (const char character : field) text.append(character == '"' ? 2 : 1, character);
  return text + '"';
}

}  // namespace

void change_formulas(const Statement& statement, const Conventions& conventions, const FormulaChange& change,
                     Rewriter& rewriter) {
  for (const TableRow& row : statement.rows) {
    for (const std::string_view field : row.fields) change_field(row, field, conventions, change, rewriter);
  }
  if (!statement.rows.empty()) return;
  for (const std::string_view part : formulas_in(statement)) {
    for (TextEdit& edit : edits_of(part, conventions, change)) {
      rewriter.replace(part.substr(edit.begin, edit.end - edit.begin), std::move(edit.text));
    }
  }
}

void change_field(const TableRow& row, std::string_view field, const Conventions& conventions,
                  const FormulaChange& change, Rewriter& rewriter) {
  const bool has_bars = row.text.starts_with('|');
  if (!is_formula_input(field) && (has_bars || !field.starts_with("\"="))) return;
  const std::string input = has_bars ? field_input(field) : pasted_input(field);
  if (!is_formula_input(input)) return;
  Rewriter changed(input);
  for (TextEdit& edit : edits_of(std::string_view(input).substr(1), conventions, change)) {
    changed.replace(edit.begin + 1, edit.end + 1, std::move(edit.text));
  }
  if (changed.empty()) return;
  if (!has_bars) return rewriter.replace(field, field[0] == '"' ? in_quotes(changed.result()) : changed.result());
  const std::optional<std::string> text = as_field(changed.result());
  if (!text) throw FileError("", "a table cannot hold the formula " + changed.result() + "; give it a line of its own");
  replace_field(rewriter, row.text, field, *text);
}

std::string reference_text(const Reference& reference, std::string_view like) {
  std::string text;
  const auto add_corner = [&](Coordinate row, Coordinate column) {
    if (!column.is_open()) text.append(column.is_relative() ? "" : "$").append(column_name(column.value));
    if (!row.is_open()) text.append(row.is_relative() ? "" : "$").append(std::to_string(row.value + 1));
  };
  add_corner(reference.row1, reference.column1);
  if (!reference.is_cell) {
    text += ':';
    add_corner(reference.row2, reference.column2);
  }
  if (const auto* letter = std::ranges::find_if(like, is_ascii_letter); letter != like.end() && *letter >= 'a') {
    for (char& character : text) character = is_ascii_letter(character) ? char(character | 32) : character;
  }
  return text;
}

std::string_view whole_lines(std::string_view text, std::string_view part) {
  const auto start = size_t(part.data() - text.data());
  const size_t begin = text.substr(0, start).rfind('\n') + 1;
  const size_t end = std::min(text.find('\n', start + part.size()), text.size() - 1) + 1;
  return text.substr(begin, end - begin);
}

}  // namespace sheaf
