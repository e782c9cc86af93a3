// What Tab offers: :commands, the files that some of them take, and functions, names and sheets.
#pragma once

#include <span>

#include "apps/cli/repl/editor.h"
#include "engine/grid/workbook.h"

namespace sheaf::cli {

// `commands` have their colons.
Completions complete(std::string_view line, const Workbook& workbook, std::span<const std::string_view> commands);

}  // namespace sheaf::cli
