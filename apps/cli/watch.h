// --watch: runs a command again whenever a file that it read changes, also while it is still running.
#pragma once

#include <optional>
#include <vector>

#include "apps/cli/arguments.h"

namespace sheaf::cli {

inline constexpr Option kWatch{"--watch", "Run again whenever one of the files changes, until Ctrl-C"};

// Returns when Ctrl-C stops a run.
void watch(const Command& command, const std::vector<Argument>& arguments, std::optional<double> timeout);

}  // namespace sheaf::cli
