// Makes the typed program for one step of a loop, by walking the resolved tree with symbols in the place of values.
//
// Named functions and closures whose code is known are inlined, and a call that recurses becomes a function of the
// program. Each largest part that reads only invariants goes to the setup, where the tree evaluates it once. What is
// not lowered is a call of its built-in, or of its own part of the tree.
#pragma once

#include "engine/run/typed/versions.h"

namespace sheaf::typed {

// Null if no program would be of use.
std::unique_ptr<TypedProgram> specialize(const Request& request);

}  // namespace sheaf::typed
