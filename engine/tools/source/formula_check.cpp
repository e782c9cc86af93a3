#include "engine/tools/source/formula_check.h"

#include <fmt/format.h>

#include <set>

#include "engine/builtin/builtin.h"
#include "engine/builtin/registry.h"
#include "engine/compile/compiler.h"
#include "engine/tools/debug/preview.h"
#include "engine/tools/source/excel_functions.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

using std::string_view;

std::string counted(size_t count, string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

// Whether a built-in could hand on a lambda that it is given, as IF and INDEX can.
bool may_give_lambda(const Builtin& builtin) {
  return std::any_of(builtin.parameters.begin(), builtin.parameters.end(), [](const Parameter& parameter) {
    return parameter.passing == Passing::lazy || parameter.passing == Passing::raw;
  });
}

class FormulaChecker {
 public:
  FormulaChecker(const Workbook& workbook, const BoundFormula& bound, int& advice_left, const FormulaReport& report)
      : workbook_(workbook), bound_(bound), formula_(bound.formula()), advice_left_(advice_left), report_(report) {}

  void run() {
    if (!formula_.fault.empty()) return;
    for (const SyntaxNode& node : formula_.nodes) note_values_and_misread_forms(node);
    for (const SyntaxNode& node : formula_.nodes) {
      if (has_sheet(node) && !bound_.sheet_of(node)) {
        report_(rules::kUnknownName, node.sheet, fmt::format("there is no sheet {}", formula_.text(node.sheet)));
      } else if (node.name.end > 0 && !bound_.meaning(node).is_known()) {
        if (node.kind != SyntaxKind::name || !is_misread(node)) report_(rules::kUnknownName, node.name, unknown(node));
      } else if (node.kind == SyntaxKind::call || node.kind == SyntaxKind::apply) {
        check_call(node);
      }
    }
    for (const Binding& binding : bound_.bindings()) {
      if (!binding.value || binding.is_used || is_misread(*binding.declaration)) continue;
      report_(rules::kUnusedName, binding.declaration->span,
              fmt::format("{} is never used, so nothing that it computes or checks has any effect", binding.name));
    }
  }

 private:
  const SyntaxNode& child(const SyntaxNode& node, size_t index) const { return formula_.child(node, index); }
  bool is_uneven_let(const SyntaxNode& node) const { return bound_.is_let(node) && node.child_count % 2 == 0; }

  void note_values_and_misread_forms(const SyntaxNode& node) {
    if (is_uneven_let(node) || bound_.invalid_name(node)) misread_.push_back(node.span);
    const Builtin* builtin = bound_.meaning(node).builtin;
    for (size_t i = 0; i < node.child_count; ++i) {
      const bool takes_value = builtin ? builtin->accepts(node.child_count) && builtin->passing_of(i) == Passing::scalar
                                       : node.kind == SyntaxKind::unary || node.kind == SyntaxKind::binary;
      const SyntaxNode& operand = child(node, i);
      if (takes_value && operand.kind == SyntaxKind::name && bound_.meaning(operand).is_variable())
        taken_as_values_.push_back(bound_.meaning(operand).binding);
    }
  }

  // In a LET or LAMBDA whose names are out of step, it is not known which were meant. That is then the one finding.
  bool is_misread(const SyntaxNode& node) const {
    return std::any_of(misread_.begin(), misread_.end(),
                       [&](Span span) { return span.begin < node.span.begin && node.span.end < span.end; });
  }

  std::string unknown(const SyntaxNode& node) {
    const string_view name = formula_.text(node.name);
    const bool is_call = node.kind == SyntaxKind::call;
    if (const Builtin* builtin = workbook_.builtins().find(name); builtin && node.kind == SyntaxKind::name) {
      return fmt::format("{} is a built-in function: call it as {}", name, builtin->usage);
    }
    if (const string_view spelling = is_call ? sheets_spelling(name) : ""; !spelling.empty()) {
      return fmt::format("{} is Excel's; in Sheets, write {}", to_upper(name), spelling);
    }
    const std::string advice = advice_left_-- > 0 ? advice_on(node) : "";
    const char* what = is_call ? "function" : node.kind == SyntaxKind::column ? "table" : "name";
    return fmt::format("unknown {} {}{}{}", what, name, advice.empty() ? "" : "; ", advice);
  }

  std::string advice_on(const SyntaxNode& node) const {
    const string_view name = formula_.text(node.name);
    for (const Binding& binding : bound_.bindings()) {
      if (equal_ignoring_case(binding.name, name)) return "its LET or LAMBDA binds it only for what follows, inside";
    }
    std::vector<string_view> variables;
    for (const Binding* binding : bound_.in_view_at(node.span.begin)) variables.push_back(binding->name);
    return workbook_.scope().advise_on(name, std::move(variables));
  }

  // How many parameters the function has that an expression stands for, if that is known.
  std::optional<size_t> parameter_count(const SyntaxNode& written) const {
    const SyntaxNode& node = without_parentheses(formula_, written);
    if (bound_.is_lambda(node) && node.child_count > 0) return node.child_count - 1;
    return node.kind == SyntaxKind::name ? parameter_count(bound_.meaning(node)) : std::nullopt;
  }
  std::optional<size_t> parameter_count(const Meaning& meaning) const {
    // A broken definition may not have been read to the end of its parameters.
    if (meaning.function && meaning.function->body->fault.empty()) return meaning.function->parameters.size();
    const SyntaxNode* value = meaning.is_variable() ? bound_.bindings()[meaning.binding].value : nullptr;
    return value && bound_.is_lambda(*value) ? parameter_count(*value) : std::nullopt;
  }

  void check_call(const SyntaxNode& node) {
    const Meaning& meaning = bound_.meaning(node);
    if (meaning.builtin) return check_builtin(*meaning.builtin, node);
    const bool is_named = node.kind == SyntaxKind::call;
    const auto wanted = is_named ? parameter_count(meaning) : parameter_count(child(node, 0));
    const size_t given = node.child_count - !is_named;
    if (!wanted && meaning.is_variable()) return check_called_variable(node, meaning.binding);
    if (!wanted || wanted == given) return;
    report_(rules::kArgumentCount, node.span,
            fmt::format("{} takes {}, but got {}", is_named ? formula_.text(node.name) : "the lambda",
                        counted(*wanted, "argument"), given));
  }

  // In LET(date, TODAY(), DATE(1, 2, 3)) the call goes to the variable.
  void check_called_variable(const SyntaxNode& call, int index) {
    const Binding& binding = bound_.bindings()[index];
    const string_view name = formula_.text(call.name);
    const SyntaxNode* value = binding.value ? &without_parentheses(formula_, *binding.value) : nullptr;
    if (value && value->kind == SyntaxKind::name && !bound_.meaning(*value).is_known()) return;  // which is reported
    const Builtin* source = value ? bound_.meaning(*value).builtin : nullptr;
    const bool is_no_lambda = !binding.may_be_lambda || (source && !may_give_lambda(*source));
    if (!workbook_.find_function(name) && !workbook_.builtins().find(name)) {
      if (is_no_lambda)
        report_(rules::kNotALambda, call.name,
                fmt::format("the variable {} is no lambda, so it cannot be called", binding.name));
    } else if (is_no_lambda || name != binding.name || std::ranges::count(taken_as_values_, index) > 0) {
      report_(rules::kHiddenFunction, call.name,
              fmt::format("this calls the variable {}, which hides the function {}; give the variable another name",
                          binding.name, to_upper(name)));
    }
  }

  void check_builtin(const Builtin& builtin, const SyntaxNode& node) {
    if (!builtin.accepts(node.child_count))
      return report_(rules::kArgumentCount, node.span, wrong_count_message(builtin, node.child_count));
    if (builtin.has(Trait::special_form)) return check_bound_names(node);
    if (builtin.lambda_parameters == 0) return;
    const size_t given =
        builtin.lambda_parameters == kOneForEachArray ? node.child_count - 1 : builtin.lambda_parameters;
    const SyntaxNode& lambda = child(node, node.child_count - 1);
    if (const auto wanted = parameter_count(lambda); wanted && wanted != given) {
      report_(
          rules::kArgumentCount, lambda.span,
          fmt::format("{} passes {}, but this function takes {}", builtin.name(), counted(given, "argument"), *wanted));
    }
  }

  void check_bound_names(const SyntaxNode& call) {
    const SyntaxNode& last = child(call, call.child_count - 1);
    // One separator too many at the end makes the expression look like a name.
    if (last.kind == SyntaxKind::omitted &&
        (is_uneven_let(call) || bound_.invalid_name(call) == call.child_count - 2)) {
      return report_(rules::kArgumentCount, {child(call, call.child_count - 2).span.end, call.span.end},
                     fmt::format("{} ends with its expression, so no separator may follow that",
                                 to_upper(formula_.text(call.name))));
    }
    if (is_uneven_let(call))
      return report_(rules::kArgumentCount, call.span, "LET takes names and values in pairs, then an expression");
    std::set<std::string> seen;
    const bool may_repeat = bound_.is_lambda(call) && call.child_count > 2;
    for (size_t i = 0; i < call.child_count; ++i) {
      if (!bound_.wants_name(call, i)) continue;
      const SyntaxNode& name = child(call, i);
      if (!bound_.meaning(name).is_variable() || name.kind != SyntaxKind::name) {
        const char* cause = name.kind == SyntaxKind::reference ? ": it looks like a cell's address" : "";
        report_(rules::kInvalidName, name.span, fmt::format("\"{}\" cannot be a name{}", brief(formula_, name), cause));
      } else if (may_repeat && !seen.insert(fold_case(formula_.text(name.name))).second) {
        report_(rules::kRefusedName, name.span,
                fmt::format("there are two parameters named {}", formula_.text(name.name)));
      }
    }
  }

  const Workbook& workbook_;
  const BoundFormula& bound_;
  const Formula& formula_;
  int& advice_left_;
  const FormulaReport& report_;
  std::vector<Span> misread_;
  std::vector<int> taken_as_values_;  // the bindings that an operator or a function takes as single values
};

}  // namespace

void check_formula(const Workbook& workbook, const BoundFormula& bound, int& advice_left, const FormulaReport& report) {
  FormulaChecker(workbook, bound, advice_left, report).run();
}

}  // namespace sheaf
