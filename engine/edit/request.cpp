#include "engine/edit/request.h"

#include <fmt/format.h>

#include "engine/formats/encoding.h"
#include "engine/formats/input.h"
#include "engine/formats/scan.h"
#include "engine/formats/sheet/statement.h"
#include "engine/formats/spelling.h"
#include "engine/syntax/scan.h"
#include "engine/syntax/tokens.h"
#include "engine/value/locale/conventions.h"

namespace sheaf {
namespace {

std::string_view trimmed_text(std::string_view text) {
  if (!is_utf8(text)) throw FileError("", fmt::format("{} is not UTF-8 text", text));
  return scan::trim(text);
}

std::optional<Range> referred_range(const Formula& formula, const Workbook& workbook, int sheet, bool follow_name) {
  const SyntaxNode& root = formula.root();
  if (root.kind != SyntaxKind::reference && root.kind != SyntaxKind::name) return std::nullopt;
  if (const std::string name = formula.sheet_name(root); !name.empty()) {
    const std::optional<int> found = workbook.find_sheet(name);
    if (!found) return std::nullopt;
    sheet = *found;
  }
  if (root.kind == SyntaxKind::reference) {
    const Reference& reference = formula.references[root.payload];
    if (reference.is_open()) return std::nullopt;
    return reference.resolve(sheet, formula.origin, {kMaxRows, kMaxColumns});
  }
  const NamedRange* name = follow_name ? workbook.find_name(formula.text(root.name), sheet) : nullptr;
  return name && !name->is_table ? referred_range(*name->target, workbook, name->sheet, false) : std::nullopt;
}

}  // namespace

void require_own_spelling(std::string_view formula, const Workbook& workbook) {
  const bool has_comma = workbook.conventions().locale().decimal_mark == ',';
  if (!has_comma || std::holds_alternative<FormulaPtr>(parse_formula(formula, {.decimal_comma = true}))) return;
  const FormulaPtr other = parse_or_spoil(formula);
  if (!other->fault.empty()) return;
  throw FileError("", fmt::format("{} has a decimal comma, and `;` between arguments; did you mean {}?",
                                  workbook.conventions().locale().name, spell(*other, {}, Spelling::decimal_comma)));
}

FormulaPtr formula_from(std::string_view text, const Workbook& workbook, Position origin) {
  std::string_view body = trimmed_text(text);
  if (body.empty()) throw FileError("", "the formula is empty");
  scan::skip(body, "=");
  auto parsed = read_formula(body, workbook.conventions(), {origin});
  if (const auto* error = std::get_if<SyntaxError>(&parsed)) {
    throw FileError({Source{"", text}.fault(0, body.substr(error->offset), error->message)});
  }
  if (!std::get<FormulaPtr>(parsed)->decimal_comma) require_own_spelling(body, workbook);
  return std::get<FormulaPtr>(std::move(parsed));
}

Value value_from(std::string_view input, const Workbook& workbook) {
  return read_input(trimmed_text(input), workbook.conventions());
}

std::optional<Range> written_range(const Formula& formula, const Workbook& workbook, int sheet) {
  return referred_range(formula, workbook, sheet, true);
}

// What is written is not calculated, or else that could happen with an input that is about to change.
Range cells_from(std::string_view text, Workbook& workbook, int sheet) {
  // A shell takes the quotes off 'Assets & Debts'!S4, and what stands here is no formula for the & to be part of.
  const size_t mark = text.rfind('!');
  const std::string_view name = mark == std::string_view::npos ? "" : trimmed_text(text.substr(0, mark));
  const bool is_bare_sheet = !name.empty() && workbook.find_sheet(name);
  const FormulaPtr formula =
      formula_from(is_bare_sheet ? quote_sheet(name) + std::string(text.substr(mark)) : std::string(text), workbook);
  if (const std::string named = formula->sheet_name(formula->root()); !named.empty() && !workbook.find_sheet(named)) {
    throw FileError("", fmt::format("there is no sheet named {}", named));
  }
  std::optional<Range> range = written_range(*formula, workbook, sheet);
  if (!range) range = workbook.evaluate_range(formula, sheet);
  if (range) return *range;
  const bool may_be_sheet = name.find_first_of("'(!") == std::string_view::npos && !name.empty() && !is_bare_sheet;
  throw FileError("", may_be_sheet ? fmt::format("there is no sheet named {}", name)
                                   : fmt::format("{} is not a cell, a range or a named range", text));
}

int sheet_from(std::string_view name, const Workbook& workbook) {
  for (const std::string& meant : {std::string(trimmed_text(name)), unquote(trimmed_text(name), '\'')}) {
    if (const std::optional<int> sheet = workbook.find_sheet(meant)) return *sheet;
  }
  throw FileError("", fmt::format("there is no sheet named {}", name));
}

std::pair<Range, std::string_view> setting_from(std::string_view text, Workbook& workbook, int sheet) {
  trimmed_text(text);
  // The name of a sheet may hold an `=` or a quote too.
  size_t start = 0;
  for (size_t mark = text.find('!'); mark != std::string_view::npos && start == 0; mark = text.find('!', mark + 1)) {
    if (workbook.find_sheet(text.substr(0, mark))) start = mark + 1;
  }
  const std::string_view equals = find_outside_brackets(text.substr(start), "=");
  if (equals.empty()) throw FileError("", fmt::format("expected CELL=input, not \"{}\"", text));
  const auto length = size_t(equals.data() - text.data());
  return {cells_from(text.substr(0, length), workbook, sheet), text.substr(length + 1)};
}

void type_into(Workbook& workbook, const Range& cells, std::string_view input) {
  input = trimmed_text(input);
  if (!is_formula_input(input)) return workbook.fill(cells, value_from(input, workbook));
  workbook.set_formula(cells, formula_from(input, workbook, {cells.top, cells.left}));
}

}  // namespace sheaf
