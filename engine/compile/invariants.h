// Finds what each part of a formula depends on, and which parts are worth remembering.
//
// A part is an invariant if it depends on fewer things than what surrounds it: on only some of a function's parameters,
// on a lambda's captures alone, or not on the row of a fill. In `A1 / NORM(A:A)` filled down, the call is one.
#pragma once

#include "engine/compile/expression.h"

namespace sheaf {

// Sets the analysis of the expression and of all in it.
void analyze(Expression& e);

// Wraps each largest invariant of an analysed body in a memo, in its lambdas too.
void mark_invariants(Expression& body, const Code& code, bool is_fill);

// Remembers a definition's whole result as well, since formulas that are not one fill may call it with the same ranges.
void remember_result(Expression& body);

// A recursion that ends has its calls in a branch.
bool calls_in_branch(const Expression& e, bool is_in_branch = false);

// Whether a call does more than turn its arguments into a result: it is volatile, needs the network, or asks where it
// is.
bool has_effects(const Builtin& builtin, size_t argument_count);

}  // namespace sheaf
