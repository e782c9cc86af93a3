// Words to option values. CLI11 stays behind this header.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "apps/cli/command.h"

namespace sheaf::cli {

struct Argument {
  std::string_view option;  // its name
  std::string value;        // empty for a flag
};

// Not -A1 or --A1, which are formulas.
bool looks_like_option(std::string_view name);

// `words` follow the command's name. Keeps their order. Throws UsageError.
std::vector<Argument> parse_arguments(std::span<const Option> options, std::span<const std::string> words);

}  // namespace sheaf::cli
