#include "engine/tools/grid/typing.h"

#include "engine/formats/input.h"
#include "engine/formats/spelling.h"
#include "engine/tools/source/completion.h"
#include "engine/value/locale/typed_input.h"

namespace sheaf {

// An apostrophe keeps Sheets from taking a text for a number or a formula, or its quotes for those of a pasted field.
std::string as_typed(const Value& input, const Conventions& conventions) {
  if (!input.is_text()) return write_input(input, conventions);
  const std::string_view text = input.text();
  const bool is_plain = text.find_first_of("=+-@'\" #") != 0 && identical(parse_input(text, conventions), input);
  return (is_plain ? "" : "'") + std::string(text);
}

std::string typed_in(const Workbook& workbook, Cell cell) {
  const FormulaPtr formula = workbook.formula(cell);
  if (!formula) return as_typed(workbook.input(cell), workbook.conventions());
  if (!formula->fault.empty()) return '=' + formula->source;
  return '=' + spell(*formula, {cell.row, cell.column}, spelling_of(workbook.conventions()));
}

void type_as_in_sheets(Session& session, const Range& cells, Position active, std::string_view text) {
  if (text.empty()) return clear_cells(session, cells);
  const Workbook& workbook = session.workbook();
  if (!is_formula_input(text)) {
    const Value typed = parse_input(text, workbook.conventions());
    const Cell cell{cells.sheet, active.row, active.column};
    // A `format` line holds for the new input by itself.
    const bool inherits =
        typed.is_number() && typed.format().is_automatic() && workbook.formats(Range::of(cell)).empty();
    return session.set(cells, inherits ? Value(typed.number(), workbook.input(cell).format()) : typed);
  }
  const FormulaPtr formula = formula_from(with_brackets_closed(text), workbook, active);
  session.type(cells, '=' + source_at(*formula, {cells.top, cells.left}));
}

void clear_cells(Session& session, const Range& cells) {
  const Workbook& workbook = session.workbook();
  std::optional<Range> filled;
  const auto add = [&](const Range& more) { filled = filled ? filled->joined(more) : more; };
  workbook.for_each_input(cells, [&](Cell cell, const Value&) { add(Range::of(cell)); });
  for (const FormulaRun& run : workbook.formula_runs(cells)) add(run.cells);
  if (filled) session.set(*filled, Value());
}

}  // namespace sheaf
