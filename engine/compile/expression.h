// A formula with its names resolved: the tree that the optimiser's passes rewrite and that nodes are made from.
#pragma once

#include <vector>

#include "engine/run/registers.h"

namespace sheaf {

struct Program;
struct TableLayout;

struct Expression {
  enum class Kind : uint8_t {
    constant,
    variable,
    reference,
    operation,  // `op` on the children
    array,      // of rows
    row,
    select,  // `selector` from the table children[0]
    builtin,
    call,      // of `callee`, a named function or a named formula
    function,  // `callee` as a value
    apply,     // children[0], a lambda, to the others
    let,       // each child but the last goes to a slot, from `index` on
    lambda,    // `code`, whose body is children[0]
    unknown,   // a function that only Sheets may know: `constant` is the error, and the children its arguments
    // The optimiser adds these.
    memo,    // children[0], remembered as the closure's memo `index`
    fused,   // children[0] is arithmetic on inputs, which the other children give; `program` does the same
    input,   // number `index`
    steady,  // children[0], remembered from row to row as number `index`
  };

  Kind kind = Kind::constant;
  Operator op = Operator::add;
  int index = 0;
  const SyntaxNode* syntax = nullptr;
  Value constant;
  Variable variable;
  SheetReference reference;
  const Builtin* builtin = nullptr;
  const Program* callee = nullptr;
  const TableSelector* selector = nullptr;
  const TableLayout* layout = nullptr;
  Code* code = nullptr;
  std::vector<Variable> captures;
  RegisterProgram program;
  std::vector<Expression> children;
};

}  // namespace sheaf
