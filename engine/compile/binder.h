// The scope rules: what each name in a formula means. The evaluator and every tool take their answers from here.
//
// A bare name is a variable, else a named range, else a named function. A call goes to a variable unless that is known
// to be no lambda, else to a named function, else to a built-in, else to a named range. So in LET(sum, 3, SUM(sum, 1))
// the call is the built-in's. A LET name comes into view after its value, and a LAMBDA's parameter at once.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/run/definitions.h"

namespace sheaf {

struct Builtin;
class Scope;

// A variable: a name that LET, LAMBDA or a named function's parameter list binds.
struct Binding {
  std::string_view name;
  const SyntaxNode* declaration = nullptr;  // null for a named function's parameter
  const SyntaxNode* value = nullptr;        // for a LET name
  Span scope;                               // the part of the source in which it is in view
  bool may_be_lambda = true;
  bool is_used = false;
  bool is_passed_over = false;  // by a call of a function that has its name
};

// At most one of these is set, and none for an unknown name.
struct Meaning {
  int binding = -1;  // in BoundFormula::bindings()
  const NamedRange* range = nullptr;
  const NamedFunction* function = nullptr;
  const Builtin* builtin = nullptr;

  bool is_variable() const { return binding >= 0; }
  bool is_known() const { return is_variable() || range || function || builtin; }
};

// A formula with the meaning of each of its names. It points into the formula, the parameters and the scope, and is
// good until one of them changes. A tool gets the scope from Workbook::scope().
class BoundFormula {
 public:
  // `sheet` is what a reference without a sheet means. The parameters become the first bindings.
  BoundFormula(const Scope& scope, const Formula& formula, int sheet, std::span<const std::string> parameters = {});
  BoundFormula(const Scope& scope, const NamedFunction& function)
      : BoundFormula(scope, *function.body, function.sheet, function.parameters) {}
  BoundFormula(const Scope& scope, const NamedRange& range) : BoundFormula(scope, *range.target, range.sheet) {}

  const Formula& formula() const { return *formula_; }
  int sheet() const { return sheet_; }
  // The sheet that a reference or a name is on, unless there is no such sheet.
  std::optional<int> sheet_of(const SyntaxNode& node) const;

  // Of a name, also where it is bound, of a call, or of a structured reference. Other nodes mean nothing.
  const Meaning& meaning(const SyntaxNode& node) const { return meanings_[&node - formula_->nodes.data()]; }
  const std::vector<Binding>& bindings() const { return bindings_; }
  // The variables in view at an offset of the source, the innermost last.
  std::vector<const Binding*> in_view_at(uint32_t offset) const;

  bool is_let(const SyntaxNode& node) const;
  bool is_lambda(const SyntaxNode& node) const;
  // Whether LET or LAMBDA wants a name for that argument of the call.
  bool wants_name(const SyntaxNode& call, size_t argument) const;
  // For a LET or a LAMBDA, the first such argument that is no name, if there is one.
  std::optional<size_t> invalid_name(const SyntaxNode& call) const;

 private:
  class Binder;

  const Scope* scope_;
  const Formula* formula_;
  int sheet_;
  std::vector<Meaning> meanings_;
  std::vector<Binding> bindings_;
};

inline bool has_sheet(const SyntaxNode& node) { return node.sheet.end > node.sheet.begin; }
const SyntaxNode& without_parentheses(const Formula& formula, const SyntaxNode& node);

}  // namespace sheaf
