// Makes the nodes of a resolved formula.
#pragma once

#include "engine/compile/compiler.h"
#include "engine/compile/expression.h"

namespace sheaf {

struct EmitOptions {
  bool watch = false;
  bool intersects = false;  // a formula that is only a range gives one cell of it
  const NamedFunction* function = nullptr;
};

// Sets the bodies of the program's code and lambdas.
void emit(const Expression& body, Program& program, const EmitOptions& options);

}  // namespace sheaf
