// Drops what nothing reads from a typed program. The specialiser may thus try a lowering and then think better of it.
#pragma once

#include "engine/run/typed/program.h"

namespace sheaf::typed {

// Also numbers the locals and streams that are left without gaps.
void remove_dead_code(TypedProgram& program);

}  // namespace sheaf::typed
