#include "apps/cli/repl/answer.h"

#include <fmt/core.h>

#include "apps/cli/command.h"
#include "engine/formats/input.h"
#include "engine/formats/literal.h"
#include "engine/formats/sheet/statement.h"
#include "engine/value/array.h"
#include "engine/value/error.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/unicode.h"

namespace sheaf::cli {
namespace {

constexpr size_t kMostSpeltOut = 1000;

bool is_answer(const Formula& formula, const SyntaxNode& node) {
  return node.kind == SyntaxKind::name && equal_ignoring_case(formula.text(node.span), "ans");
}

bool mentions_answer(const Formula& formula, const Workbook& workbook) {
  if (workbook.find_name("ans", 0)) return false;
  // A LET or a LAMBDA may have a variable of that name.
  for (const SyntaxNode& node : formula.nodes) {
    const bool is_let = node.kind == SyntaxKind::call && equal_ignoring_case(formula.text(node.name), "LET");
    const bool is_lambda = node.kind == SyntaxKind::call && equal_ignoring_case(formula.text(node.name), "LAMBDA");
    for (size_t i = 0; (is_let || is_lambda) && i + 1 < node.child_count; i += is_let ? 2 : 1) {
      if (is_answer(formula, formula.child(node, i))) return false;
    }
  }
  return std::ranges::any_of(formula.nodes, [&](const SyntaxNode& node) { return is_answer(formula, node); });
}

std::string spelling(const Value& answer, bool decimal_comma) {
  if (answer.is_array() && answer.array().count() > kMostSpeltOut) {
    throw UsageError(fmt::format("ans has more than {} values, too many to write into a statement", kMostSpeltOut));
  }
  const std::string literal = as_literal(answer, {.decimal_comma = decimal_comma});
  // A text with control characters is spelt in pieces.
  return answer.is_text() && literal.find("\"&CHAR(") != std::string::npos ? "(" + literal + ")" : literal;
}

}  // namespace

FormulaPtr with_answer(const FormulaPtr& formula, const Value& answer, const Workbook& workbook) {
  if (!mentions_answer(*formula, workbook)) return formula;
  auto bound = std::make_shared<Formula>(*formula);
  for (SyntaxNode& node : bound->nodes) {
    if (is_answer(*formula, node))
      node = {.kind = SyntaxKind::literal, .span = node.span, .payload = uint32_t(bound->literals.size())};
  }
  bound->literals.push_back(answer);
  return bound;
}

std::string with_answer_spelt_out(std::string statements, const Value& answer, const Workbook& workbook) {
  const Source source{"", statements};
  std::vector<Diagnostic> faults;  // they are reported when the statement is entered
  const std::optional<Statement> statement = StatementReader(source, faults).next();
  if (!statement) return statements;
  const StatementKind kind = statement->kind;
  const auto is_parameter = [](std::string_view name) { return equal_ignoring_case(name, "ans"); };
  if (kind != StatementKind::formula && kind != StatementKind::name && kind != StatementKind::expect &&
      (kind != StatementKind::function || std::ranges::any_of(statement->parameters, is_parameter))) {
    return statements;
  }

  // From the end, so that earlier offsets stay good.
  std::string result = statements;
  for (const std::string_view part : {statement->body, kind == StatementKind::expect ? statement->subject : ""}) {
    const auto parsed = read_formula(part, workbook.conventions());
    const FormulaPtr* formula = std::get_if<FormulaPtr>(&parsed);
    if (!formula || !mentions_answer(**formula, workbook)) continue;
    for (auto node = (*formula)->nodes.rbegin(); node != (*formula)->nodes.rend(); ++node) {
      if (!is_answer(**formula, *node)) continue;
      result.replace(size_t(part.data() - statements.data()) + node->span.begin, node->span.end - node->span.begin,
                     spelling(answer, (*formula)->decimal_comma));
    }
  }
  return result;
}

Value carried_over(const Value& answer, const Workbook& from, const Workbook& to) {
  if (answer.is_error()) return attributed(make_error(answer.error().kind, answer.error().message()));
  if (answer.is_number() && answer.format().index() >= Format::kFirstCustomIndex) {
    return {answer.number(), to.conventions().format_for(from.conventions().pattern_text(answer.format()))};
  }
  if (!answer.is_array()) return answer;
  const Array& array = answer.array();
  return make_array(array.rows(), array.columns(),
                    [&](int row, int column) { return carried_over(array.at(row, column), from, to); });
}

}  // namespace sheaf::cli
