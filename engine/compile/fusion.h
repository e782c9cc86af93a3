// Gathers arithmetic that may meet arrays into Elementwise loops.
#pragma once

#include "engine/compile/compiler.h"
#include "engine/compile/expression.h"

namespace sheaf {

// The body must have been analysed. `in_any_mode` says that its caller may already be in array mode.
void fuse(Expression& body, Program& program, bool in_any_mode);

}  // namespace sheaf
