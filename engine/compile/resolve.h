// Turns a formula, with the meanings that the binder gives its names, into an Expression: variables become slots,
// closures capture only what they use, and functions become pointers. What has no meaning becomes the error that it
// gives.
#pragma once

#include "engine/compile/compiler.h"
#include "engine/compile/expression.h"

namespace sheaf {

// Fills in the program's uses, callees, lambdas and count of slots. References in a definition are absolute.
Expression resolve(Program& program, int sheet, bool is_definition, Compiler& compiler);

}  // namespace sheaf
