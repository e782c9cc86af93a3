#include "engine/grid/reach.h"

#include <set>

namespace sheaf {

void for_each_reached(const Workbook& workbook, std::vector<BoundFormula> formulas,
                      const std::function<void(const BoundFormula&)>& visit) {
  std::set<const void*> reached;
  while (!formulas.empty()) {
    const BoundFormula bound = std::move(formulas.back());
    formulas.pop_back();
    visit(bound);
    for (const SyntaxNode& node : bound.formula().nodes) {
      const Meaning& meaning = bound.meaning(node);
      if (meaning.range && reached.insert(meaning.range).second)
        formulas.emplace_back(workbook.scope(), *meaning.range);
      if (meaning.function && reached.insert(meaning.function).second)
        formulas.emplace_back(workbook.scope(), *meaning.function);
    }
  }
}

std::optional<Range> range_of(const Workbook& workbook, const BoundFormula& bound, const SyntaxNode& reference,
                              std::optional<Range> cells) {
  const std::optional<int> sheet = bound.sheet_of(reference);
  if (!sheet) return std::nullopt;
  const Reference& written = bound.formula().references[reference.payload];
  const Size size = workbook.sheet_size(*sheet);
  if (!cells) return written.resolve(*sheet, bound.formula().origin, size);
  const auto first = written.resolve(*sheet, {cells->top, cells->left}, size);
  const auto last = written.resolve(*sheet, {cells->bottom, cells->right}, size);
  return first && last ? first->joined(*last) : first ? first : last;
}

std::vector<Range> ranges_read(const Workbook& workbook, const Formula& formula, int sheet,
                               std::optional<Range> cells) {
  std::vector<Range> ranges;
  std::set<Range> listed;
  for_each_reached(workbook, {BoundFormula(workbook.scope(), formula, sheet)}, [&](const BoundFormula& bound) {
    for (const SyntaxNode& node : bound.formula().nodes) {
      const auto range = node.kind == SyntaxKind::reference ? range_of(workbook, bound, node, cells) : std::nullopt;
      if (range && listed.insert(*range).second) ranges.push_back(*range);
    }
    cells.reset();  // references in definitions do not move
  });
  return ranges;
}

}  // namespace sheaf
