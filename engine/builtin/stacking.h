// Array literals: `,` joins blocks side by side and `;` stacks them. Both ignore empty arrays.
#pragma once

#include <span>

#include "engine/builtin/table.h"

namespace sheaf {

Value join_side_by_side(std::span<const Table> blocks);
Value stack_blocks(std::span<const Table> blocks);

}  // namespace sheaf
