// What each name in a formula means, for the tools that read formulas without running them. The rules are the
// evaluator's. A bare name is a variable, else a named range, else a named function. A call goes to a variable unless
// that is known to be no lambda, else to a named function, else to a built-in.
#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/grid/workbook.h"

namespace sheaf {

struct Builtin;

// A name that LET, LAMBDA or a named function's parameter list binds.
struct Binding {
  std::string_view name;
  const SyntaxNode* declaration = nullptr;  // null for a named function's parameter
  const SyntaxNode* value = nullptr;        // for a LET name
  bool is_used = false;
};

// At most one of these is set, and none for an unknown name.
struct Meaning {
  int binding = -1;
  const NamedRange* range = nullptr;
  const NamedFunction* function = nullptr;
  const Builtin* builtin = nullptr;

  bool is_variable() const { return binding >= 0; }
  bool is_known() const { return is_variable() || range || function || builtin; }
};

class Scopes {
 public:
  // The parameters are the first bindings. Nothing is copied.
  Scopes(const Workbook& workbook, const Formula& formula, int sheet, std::span<const std::string> parameters = {});

  const Formula& formula() const { return formula_; }
  int sheet() const { return sheet_; }
  // The sheet that a reference or a name is on, unless there is no such sheet.
  std::optional<int> sheet_of(const SyntaxNode& node) const;

  // What a reference covers in a formula that fills `cells`, or else where it was written.
  std::optional<Range> range_of(const SyntaxNode& node, std::optional<Range> cells = {}) const;

  // Of a name, where it is bound too, of a call or of a table's column.
  const Meaning& meaning(const SyntaxNode& node) const { return meanings_[&node - formula_.nodes.data()]; }
  const std::vector<Binding>& bindings() const { return bindings_; }
  bool calls(const SyntaxNode& node, std::string_view builtin) const;
  // Whether LET or LAMBDA wants a name for that argument of the call.
  bool wants_name(const SyntaxNode& call, size_t argument) const;

 private:
  void visit(const SyntaxNode& node);
  void visit_binder(const SyntaxNode& node);
  int bind(Binding binding);
  Meaning look_up(const SyntaxNode& node) const;

  const Workbook& workbook_;
  const Formula& formula_;
  int sheet_;
  std::vector<Meaning> meanings_;
  std::vector<Binding> bindings_;
  std::unordered_map<std::string, std::vector<int>> visible_;  // by folded name, the innermost last
};

// What the references cover, in the order that they are written, and then those of the names and functions in use.
std::vector<Range> ranges_read(const Workbook& workbook, const Formula& formula, int sheet,
                               std::optional<Range> cells = {});

const SyntaxNode& without_parentheses(const Formula& formula, const SyntaxNode& node);

inline bool has_sheet(const SyntaxNode& node) { return node.sheet.end > node.sheet.begin; }

}  // namespace sheaf
