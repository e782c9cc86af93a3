#include "engine/formats/xlsx/excel/excel.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/compile/binder.h"
#include "engine/syntax/builder.h"
#include "engine/syntax/rewriter.h"
#include "engine/value/coerce.h"

namespace sheaf::xlsx {
namespace {

std::string array_name(Cell anchor) {
  return fmt::format("array_{}_{}", anchor.sheet + 1, cell_name(anchor.row, anchor.column));
}

}  // namespace

FormulaPtr refusal(std::string_view source, Position origin, std::string_view cause) {
  return FormulaBuilder(source, {origin}).spoil(std::string(cause));
}

std::string with_children(const Formula& formula, const SyntaxNode& node, const std::vector<std::string>& children) {
  Rewriter rewriter(formula.text(node.span));
  for (size_t i = 0; i < children.size(); ++i) rewriter.replace(formula.text(formula.child(node, i).span), children[i]);
  return rewriter.result();
}

std::string rewrite_nodes(const Formula& formula, const NodeRewriter& rewrite) {
  std::vector<std::string> texts;
  for (const SyntaxNode& node : formula.nodes) {
    std::vector<std::string> children;
    for (size_t i = 0; i < node.child_count; ++i)
      children.push_back(std::move(texts[formula.child_ids[node.first_child + i]]));
    std::optional<std::string> text = rewrite(node, children);
    texts.push_back(text ? std::move(*text) : with_children(formula, node, children));
    check_length(texts.back());
  }
  return std::move(texts.back());
}

Translated Translator::translate(std::string_view text, Position written_for, Cell cell, Evaluation evaluation) {
  const Position at{cell.row, cell.column};
  Translated result;
  FormulaPtr& formula = result.formula;
  const auto go_on_with = [&](const std::string& source) {
    if (!formula || source != formula->source) formula = parse_or_spoil(source, {at});
    return formula->fault.empty();
  };
  const auto name_of_spill = [&](const SyntaxNode& anchor) {
    const BoundFormula bound(workbook_.scope(), *formula, cell.sheet);
    const NamedRange* name = anchor.kind == SyntaxKind::name ? bound.meaning(anchor).range : nullptr;
    const BoundFormula target = name ? BoundFormula(workbook_.scope(), *name) : bound;
    const SyntaxNode& node = name ? name->target->root() : anchor;
    const std::optional<int> sheet = target.sheet_of(node);
    const auto range = node.kind == SyntaxKind::reference && sheet
                           ? target.formula().references[node.payload].resolve(*sheet, target.formula().origin, {1, 1})
                           : std::nullopt;
    if (!range) throw Untranslatable{"the spill operator # after anything but a cell"};
    result.can_be_filled = false;
    return spill_name(range->corner());
  };
  try {
    if (go_on_with(names.respell(text, written_for, cell, result.can_be_filled)) &&
        go_on_with(translate_functions(*formula, workbook_, name_of_spill)))
      go_on_with(translate_arrays(*formula, workbook_, cell.sheet, evaluation));
  } catch (const Untranslatable& failure) {
    formula = refusal(text, at, std::string(kNoSpelling) + failure.construct);
  }
  return result;
}

// Sheets cannot ask how far a formula has spilled, but it can calculate how large its array is. So that the two cannot
// part, the array gets a name, the cell holds just that, and the reference fails if the cell is given another formula.
std::string Translator::spill_name(Cell anchor) {
  const std::string address = cell_name(anchor.row, anchor.column);
  std::string name = fmt::format("spill_{}_{}", anchor.sheet + 1, address);
  if (!spills_.insert(anchor).second) return name;
  const std::string target = fmt::format(
      R"(IF(FORMULATEXT({0}) = "={1}", LET(array, {1}, OFFSET({0}, 0, 0, ROWS(array), COLUMNS(array))), #REF!))",
      address, array_name(anchor));
  workbook_.define(NamedRange{name, parse_or_spoil(target), anchor.sheet});
  return name;
}

void Translator::name_spills() {
  for (const Cell anchor : spills_) {
    const Position at{anchor.row, anchor.column};
    const FormulaPtr formula = workbook_.formula(anchor);
    workbook_.define(
        NamedRange{array_name(anchor), parse_or_spoil(formula ? source_at(*formula, at) : "#REF!"), anchor.sheet});
    if (formula && formula->fault.empty())
      workbook_.set_formula(Range::of(anchor), parse_or_spoil(array_name(anchor), {at}));
  }
}

void round_as_shown(Workbook& workbook, int sheet) {
  for (const auto& [cells, format] : workbook.formats(sheet)) {
    if (format.is_automatic() || format.is_temporal() || format.kind() == FormatKind::text) continue;
    // A ninth shows a 1 in each place that the format has.
    const std::string ninth = display_text(Value(1.0 / 9, format), workbook.conventions());
    if (ninth.find("E-") != std::string::npos || ninth.find('/') != std::string::npos) continue;
    for (const auto& [run, formula] : workbook.formula_runs(cells)) {
      if (!formula->fault.empty()) continue;
      const std::string source =
          fmt::format("LET(result_, {}, ARRAYFORMULA(IF(ISNUMBER(result_), ROUND(result_, {}), result_)))",
                      formula->source, std::ranges::count(ninth, '1'));
      workbook.set_formula(run, parse_or_spoil(source, {formula->origin}));
    }
  }
}

}  // namespace sheaf::xlsx
