// The optimiser's passes, which rewrite an Expression without changing its value. steady.h has one more, for fills.
#pragma once

#include "engine/compile/expression.h"

namespace sheaf {

// In a LAMBDA written directly in a loop's call, remembers each largest part that does not depend on its parameters.
void hoist(Expression& expression);

// Gives `code` and each lambda in it a kernel if its body is plain arithmetic, and fuses the arithmetic that may meet
// arrays. `in_any_mode` says that the caller may already be in array mode.
void compile_arithmetic(Expression& body, Code& code, bool in_any_mode);

// For SUM(A$1:A5) filled down: the result above plus one more cell, which is how SUM adds. Null for any other formula.
std::shared_ptr<const Kernel> running_total_kernel(const Expression& body);

}  // namespace sheaf
