// A formula with its names resolved: the tree that the optimiser's passes rewrite and that nodes are made from.
#pragma once

#include <vector>

#include "engine/run/code.h"
#include "engine/syntax/formula.h"

namespace sheaf {

struct Builtin;
struct Elementwise;
struct Program;
struct TableLayout;

// What an expression depends on and what it may do, with all that is in it. The functions that it calls are not looked
// into.
struct Analysis {
  std::vector<Variable> inputs;  // those that are bound outside it
  bool has_many_inputs = false;  // too many to list
  bool is_light = false;         // it is only arithmetic and IF
  bool has_calls = false;        // of built-ins
  bool is_volatile = false;      // within one calculation
  bool reads_cells = false;
  bool reads_ranges = false;
  bool reads_row = false;  // it means something else in another row
  bool reads_column = false;
};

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
    memo,         // children[0], remembered; if `index` is 1, only when a range is among its inputs
    elementwise,  // children[0] is arithmetic whose variables stand for the other children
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
  Analysis analysis;
  Elementwise* elementwise = nullptr;
  const Node* node = nullptr;  // once it has been emitted
  std::vector<Expression> children;
};

}  // namespace sheaf
