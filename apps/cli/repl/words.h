// The text after a :command, as the words that a shell would have passed. Formulas need no quotes: a value runs up to
// the next option.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "apps/cli/command.h"

namespace sheaf::cli {

std::vector<std::string> split_words(std::string_view text, std::span<const Option> options);

}  // namespace sheaf::cli
