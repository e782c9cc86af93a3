// The command's heap. Running out of it is std::bad_alloc, and so a message: never an abort, or a kill by the system.
#pragma once

namespace sheaf::cli {

// For all but the heap's first 4 MB. Large workbooks then take a tenth to a fifth less time.
void use_huge_pages();

// To three quarters of the machine's memory or the container's, unless `ulimit -d` has set a limit.
void limit_memory();

}  // namespace sheaf::cli
