#include "engine/tools/debug/target.h"

#include "engine/syntax/parser.h"

namespace sheaf {

std::optional<Cell> Target::cell() const {
  if (!placement.cell) return std::nullopt;
  return Cell{placement.sheet, placement.cell->row, placement.cell->column};
}

SourcePlace Target::place_of(const Formula& owner, const SyntaxNode& node) const {
  const size_t index = &node - owner.nodes.data();
  const Formula& in_file = &owner == formula.get() && written->nodes.size() == owner.nodes.size() ? *written : owner;
  return in_file.place_of(in_file.nodes[index].span.begin);
}

Target target_in(const Workbook& workbook, Cell cell) {
  const FormulaPtr written = workbook.formula(cell);
  const Position position{cell.row, cell.column};
  return {parse_or_spoil(source_at(*written, position), {position, written->decimal_comma, written->place}),
          written,
          {.sheet = cell.sheet, .cell = position},
          Range::of(cell)};
}

Target find_target(Workbook& workbook, const FormulaPtr& formula, int sheet) {
  Target target{formula, formula, {.sheet = sheet}};
  const SyntaxKind kind = formula->root().kind;
  if (kind != SyntaxKind::reference && kind != SyntaxKind::name) return target;
  const std::optional<Range> cells = workbook.evaluate_range(formula, sheet);
  if (cells && cells->is_cell()) {
    Cell cell = cells->corner();
    if (!workbook.formula(cell)) cell = workbook.spill_at(cell).value_or(*cells).corner();
    if (workbook.formula(cell)) target = target_in(workbook, cell);
  }
  target.cells = cells;
  return target;
}

Value observe(Workbook& workbook, const Target& target, Observer& observer) {
  Placement placement = target.placement;
  placement.observer = &observer;
  return workbook.evaluate(target.formula, placement);
}

}  // namespace sheaf
