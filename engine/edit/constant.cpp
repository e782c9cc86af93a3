#include "engine/edit/constant.h"

#include <fmt/format.h>

#include "engine/compile/binder.h"
#include "engine/edit/file_text.h"
#include "engine/formats/input.h"
#include "engine/formats/literal.h"
#include "engine/syntax/rewriter.h"
#include "engine/syntax/tokens.h"
#include "engine/value/array.h"
#include "engine/value/error.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

constexpr size_t kMostSpeltOut = 1000;

// Another workbook has other ids for its formats, and may lack the sheet where an error began.
Value carried_over(const Value& value, const Conventions& from, const Workbook& to) {
  if (value.is_error() && value.error().origin.sheet >= to.sheet_count()) {
    return attributed(make_error(value.error().kind, value.error().message()));
  }
  if (value.is_number() && value.format().index() >= Format::kFirstCustomIndex) {
    return {value.number(), to.conventions().format_for(from.pattern_text(value.format()))};
  }
  if (!value.is_array()) return value;
  const Array& array = value.array();
  if (array.is_numeric() && array.format().index() < Format::kFirstCustomIndex) return value;
  return make_array(array.rows(), array.columns(),
                    [&](int row, int column) { return carried_over(array.at(row, column), from, to); });
}

}  // namespace

std::vector<const SyntaxNode*> Constant::uses_in(const Formula& formula, const Workbook& workbook, int sheet,
                                                 std::span<const std::string> parameters) const {
  std::vector<const SyntaxNode*> uses;
  for (const SyntaxNode& node : formula.nodes) {
    if (node.kind == SyntaxKind::name && equal_ignoring_case(formula.text(node.span), name_)) uses.push_back(&node);
  }
  if (uses.empty()) return uses;
  const BoundFormula bound(workbook.scope(), formula, sheet, parameters);
  std::erase_if(uses, [&](const SyntaxNode* node) { return bound.meaning(*node).is_known(); });
  return uses;
}

FormulaPtr Constant::bind(const FormulaPtr& formula, const Workbook& workbook, int sheet) const {
  const std::vector<const SyntaxNode*> uses = uses_in(*formula, workbook, sheet);
  if (uses.empty()) return formula;
  auto bound = std::make_shared<Formula>(*formula);
  for (const SyntaxNode* use : uses) {
    bound->nodes[use - formula->nodes.data()] = {
        .kind = SyntaxKind::literal, .span = use->span, .payload = uint32_t(bound->literals.size())};
  }
  bound->literals.push_back(carried_over(value_, conventions_, workbook));
  return bound;
}

std::string Constant::spell_out(std::string_view statements, const Workbook& workbook, int sheet) const {
  const auto spelling = [&](bool decimal_comma) {
    if (value_.is_array() && value_.array().count() > kMostSpeltOut) {
      throw FileError(
          "", fmt::format("{} has more than {} values, too many to write into a statement", name_, kMostSpeltOut));
    }
    const std::string literal = as_literal(value_, {.decimal_comma = decimal_comma});
    // A text with control characters is spelt in pieces.
    return find_outside_brackets(literal, "&").empty() ? literal : "(" + literal + ")";
  };
  Rewriter rewriter(statements);
  const Source source{"", statements};
  std::vector<Diagnostic> faults;  // they are reported when the statements are entered
  StatementReader reader(source, faults);
  while (const std::optional<Statement> statement = reader.next()) {
    const std::vector<std::string> parameters(statement->parameters.begin(), statement->parameters.end());
    for (const std::string_view part : formulas_in(*statement)) {
      const auto parsed = read_formula(part, workbook.conventions());
      const FormulaPtr* formula = std::get_if<FormulaPtr>(&parsed);
      if (!formula) continue;
      for (const SyntaxNode* use : uses_in(**formula, workbook, sheet, parameters)) {
        rewriter.replace(part.substr(use->span.begin, use->span.end - use->span.begin),
                         spelling((*formula)->decimal_comma));
      }
    }
  }
  return rewriter.result();
}

}  // namespace sheaf
