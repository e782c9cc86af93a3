// Resolves a formula's names, once: LET and LAMBDA variables become slots, closures capture only what they use, and
// functions become pointers. What cannot be resolved becomes the error that it gives when evaluated.
#pragma once

#include "engine/compile/compiler.h"
#include "engine/compile/expression.h"

namespace sheaf {

// Fills in the program's uses, callees, lambdas and count of slots. References in a definition are absolute.
Expression resolve(Program& program, int sheet, bool is_definition, Compiler& compiler);

}  // namespace sheaf
