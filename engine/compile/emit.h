// Makes the nodes of a resolved formula.
#pragma once

#include "engine/compile/compiler.h"
#include "engine/compile/expression.h"

namespace sheaf {

struct EmitOptions {
  bool watch;
  bool specializes;  // hot code may become a typed program
  bool repeats;      // the formula's own body may run many times
  bool intersects;   // a formula that is only a range gives one cell of it
  const NamedFunction* function;
  uint64_t& last_id;
  std::vector<EmittedMemo>& memos;  // gains those that are made
};

// Sets the bodies of the program's code and lambdas, and the node of each expression.
void emit(Expression& body, Program& program, const EmitOptions& options);

}  // namespace sheaf
