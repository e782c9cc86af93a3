#include "engine/edit/rewrite/respell.h"

#include "engine/edit/cell_text.h"
#include "engine/edit/rewrite/formulas.h"
#include "engine/formats/input.h"
#include "engine/formats/spelling.h"
#include "engine/value/locale/conventions.h"

namespace sheaf {

std::string respelt(const Source& source, const Workbook& workbook, std::string_view locale) {
  const Conventions& from = workbook.conventions();
  Conventions to = from;
  to.set_locale(locale);
  const auto new_input = [&](std::string_view input) -> std::optional<std::string> {
    const Value value = read_input(input, from);
    return identical(read_input(input, to), value) ? std::nullopt : std::optional(write_input(value, to));
  };
  const auto respell = [&](const Formula& formula, Rewriter& rewriter) {
    std::string text = spell(formula, formula.origin, spelling_of(to));
    if (text != formula.source) rewriter.replace(0, formula.source.size(), std::move(text));
  };

  Rewriter rewriter(source.text);
  for_each_statement(workbook, source, [&](const PlacedStatement& statement) {
    change_formulas(statement, from, respell, rewriter);
    if (statement.kind == StatementKind::input || statement.kind == StatementKind::stored) {
      if (auto input = new_input(statement.body)) rewriter.replace(statement.body, std::move(*input));
    }
    for (const TableRow& row : statement.rows) {
      for (const std::string_view field : row.fields) {
        const auto input = is_formula_input(field) ? std::nullopt : new_input(field_input(field));
        if (input) replace_field(rewriter, row.text, field, *input);
      }
    }
  });
  return rewriter.result();
}

}  // namespace sheaf
