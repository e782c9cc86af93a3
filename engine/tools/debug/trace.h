// An evaluation as a tree: each expression, LET binding and call, with its value. What will not be shown is dropped as
// the evaluation runs, so a trace of millions of steps takes little memory.
#pragma once

#include <optional>
#include <string>

#include "engine/tools/debug/target.h"

namespace sheaf {

struct TraceOptions {
  std::optional<int> depth;                 // by default, as deep as a few screens hold
  int64_t calls = 3;                        // shown from the start of a loop, besides its first error and its last
  const NamedFunction* function = nullptr;  // show only its calls
};

// As lines.
std::string trace(Workbook& workbook, const Target& target, const TraceOptions& options = {});

}  // namespace sheaf
