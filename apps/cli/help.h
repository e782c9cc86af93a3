// The texts that describe the commands, all made from their declarations.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "apps/cli/command.h"

namespace sheaf::cli {

// "sheaf run FILE [options]"
std::string synopsis(const Command& command);
std::string general_help();
std::string command_help(const Command& command);

std::string indented(std::string_view lines);
// On a terminal, a line that starts at that column is broken between words, and goes on at the same column.
std::string wrapped(std::string_view line, size_t indent);
// Indented lines of a term and its meaning, with the meanings aligned.
std::string two_columns(const std::vector<std::pair<std::string, std::string>>& rows);

}  // namespace sheaf::cli
