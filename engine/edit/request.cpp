#include "engine/edit/request.h"

#include <fmt/core.h>

#include "engine/formats/encoding.h"
#include "engine/formats/input.h"
#include "engine/formats/scan.h"
#include "engine/formats/sheet/statement.h"

namespace sheaf {
namespace {

std::string_view trimmed_text(std::string_view text) {
  if (!is_utf8(text)) throw FileError("", fmt::format("{} is not UTF-8 text", text));
  return scan::trim(text);
}

// Follows references and names without calculating, so that nothing is calculated with an input that is about to
// change.
std::optional<Range> written_range(const Workbook& workbook, const Formula& formula, int sheet, bool follow_name) {
  const SyntaxNode& root = formula.root();
  if (root.kind != SyntaxKind::reference && root.kind != SyntaxKind::name) return std::nullopt;
  if (const std::string name = formula.sheet_name(root); !name.empty()) {
    const std::optional<int> found = workbook.find_sheet(name);
    if (!found) throw FileError("", fmt::format("there is no sheet named {}", name));
    sheet = *found;
  }
  if (root.kind == SyntaxKind::reference) {
    const Reference& reference = formula.references[root.payload];
    if (reference.is_open()) return std::nullopt;
    return reference.resolve(sheet, formula.origin, {kMaxRows, kMaxColumns});
  }
  const NamedRange* name = follow_name ? workbook.find_name(formula.text(root.name), sheet) : nullptr;
  return name && !name->is_table ? written_range(workbook, *name->target, name->sheet, false) : std::nullopt;
}

}  // namespace

FormulaPtr formula_from(std::string_view text, const Workbook& workbook, Position origin) {
  std::string_view body = trimmed_text(text);
  if (body.empty()) throw FileError("", "the formula is empty");
  scan::skip(body, "=");
  auto parsed = read_formula(body, workbook.conventions(), {origin});
  if (const auto* error = std::get_if<SyntaxError>(&parsed)) {
    throw FileError({Source{"", text}.fault(0, body.substr(error->offset), error->message)});
  }
  return std::get<FormulaPtr>(std::move(parsed));
}

Range cells_from(std::string_view text, Workbook& workbook, int sheet) {
  const FormulaPtr formula = formula_from(text, workbook);
  std::optional<Range> range = written_range(workbook, *formula, sheet, true);
  if (!range) range = workbook.evaluate_range(formula, sheet);
  if (!range) throw FileError("", fmt::format("{} is not a cell, a range or a named range", text));
  return *range;
}

void type_into(Workbook& workbook, const Range& cells, std::string_view input) {
  input = trimmed_text(input);
  if (!is_formula_input(input)) return workbook.fill(cells, read_input(input, workbook.conventions()));
  workbook.set_formula(cells, formula_from(input, workbook, {cells.top, cells.left}));
}

}  // namespace sheaf
