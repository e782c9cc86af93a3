// Joins lines into entries: a formula, a statement, a :command or a comment line.
#pragma once

#include "apps/cli/repl/editor.h"

namespace sheaf::cli {

// Nothing at the end of the input. Throws Interrupted at Ctrl-C.
std::optional<std::string> read_entry(Editor& editor);

// Whether a line is indented and starts with an operator, as the last lines of a long formula often are.
bool continues_formula(std::string_view line);

// Not #N/A, which is a formula.
bool is_comment(std::string_view line);

}  // namespace sheaf::cli
