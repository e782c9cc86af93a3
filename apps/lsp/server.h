// A language server for .sheet files, on standard input and output.
//
// One thread reads messages and each open file has an analyst, but all of them only post tasks to the one thread that
// holds the state and writes. A request whose file is not yet loaded or calculated waits in a list, and holds up
// nothing.
#pragma once

#include "engine/edit/supervisor.h"
#include "engine/formats/load.h"

namespace sheaf::lsp {

// Returns at `exit` or at the end of the input, and says whether the client had asked it to shut down.
bool serve(const LoadOptions& options, const WorkLimits& limits);

}  // namespace sheaf::lsp
