#include "engine/formats/spelling.h"

#include <set>

#include "engine/formats/scan.h"
#include "engine/grid/reach.h"
#include "engine/syntax/rewriter.h"
#include "engine/syntax/tokens.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

std::string respelt_number(std::string_view written, bool to_comma) {
  std::string number(written);
  const size_t mark = number.find_first_of(".,");
  if (mark == std::string::npos) return number;
  number[mark] = to_comma ? ',' : '.';
  if (to_comma && !is_ascii_digit(number[mark + 1])) number.erase(mark, 1);  // 5. is a number, and 5, is none
  return number;
}

}  // namespace

std::string spell(const Formula& formula, Position cell, Spelling spelling) {
  std::string source = source_at(formula, cell);
  const bool to_comma = spelling == Spelling::decimal_comma;
  if (!formula.fault.empty() || (spelling != Spelling::strict && to_comma == formula.decimal_comma)) return source;

  Rewriter rewriter(source);
  Tokenizer tokenizer(source, {formula.decimal_comma});
  while (const std::optional<Token> token = tokenizer.next()) {
    if (token->kind == TokenKind::number && to_comma != formula.decimal_comma) {
      rewriter.replace(token->text, respelt_number(token->text, to_comma));
    } else if (token->kind == TokenKind::separator) {
      const bool in_array = *tokenizer.unclosed().back() == '{';
      if (!in_array || token->text != ";") rewriter.replace(token->text, !to_comma ? "," : in_array ? "\\" : ";");
    } else if (token->is_blank() && spelling == Spelling::strict) {
      if (!std::all_of(token->text.begin(), token->text.end(), scan::is_space))
        rewriter.replace(token->text, token->kind == TokenKind::space ? " " : "");
    }
  }
  return rewriter.result();
}

Spelling spelling_of(const Conventions& conventions) {
  return conventions.locale().decimal_mark == ',' ? Spelling::decimal_comma : Spelling::decimal_point;
}

std::vector<const NamedFunction*> functions_in_use(const Workbook& workbook, std::span<const FormulaPtr> others) {
  std::vector<const NamedFunction*> functions = workbook.functions();
  const auto is_own = [](const NamedFunction* function) { return function->library.empty(); };
  if (std::all_of(functions.begin(), functions.end(), is_own)) return functions;

  std::set<const NamedFunction*> called;
  const auto note_calls = [&](const BoundFormula& bound) {
    for (const SyntaxNode& node : bound.formula().nodes) called.insert(bound.meaning(node).function);
  };
  const Scope& scope = workbook.scope();
  for (const FormulaPtr& formula : others) note_calls({scope, *formula, 0});
  for (const NamedRange* name : workbook.names()) note_calls({scope, *name});
  for (int sheet = 0; sheet < workbook.sheet_count(); ++sheet)
    for (const FormulaRun& run : workbook.formula_runs(sheet)) note_calls({scope, *run.formula, sheet});
  std::vector<BoundFormula> bodies;
  for (const NamedFunction* function : functions)
    if (is_own(function) || called.contains(function)) bodies.emplace_back(scope, *function);
  for_each_reached(workbook, std::move(bodies), note_calls);
  std::erase_if(functions,
                [&](const NamedFunction* function) { return !is_own(function) && !called.contains(function); });
  return functions;
}

std::string help_text(const NamedFunction& function) {
  std::string text = function.help;
  for (size_t i = 0; i < function.parameter_help.size(); ++i)
    if (!function.parameter_help[i].empty())
      text.append(text.empty() ? "" : "\n")
          .append(function.parameters[i])
          .append(": ")
          .append(function.parameter_help[i]);
  return text;
}

void read_help(std::string_view text, NamedFunction& function) {
  while (!text.empty()) {
    std::string_view line = scan::trim(scan::take_line(text));
    if (scan::skip(line, "#")) line = scan::trim(line);
    if (line.starts_with(kSilencer)) continue;
    const size_t colon = line.find(':');
    const auto& parameters = function.parameters;
    const auto described = std::find_if(parameters.begin(), parameters.end(), [&](const std::string& parameter) {
      return colon != std::string_view::npos && equal_ignoring_case(parameter, line.substr(0, colon));
    });
    if (described == parameters.end()) {
      function.help.append(line) += '\n';
      continue;
    }
    function.parameter_help.resize(parameters.size());
    function.parameter_help[described - parameters.begin()] = scan::trim(line.substr(colon + 1));
  }
  function.help = std::string(scan::trim(function.help));
}

}  // namespace sheaf
