#include "apps/cli/help.h"

#include <fmt/format.h>

#include "apps/cli/terminal.h"
#include "engine/formats/scan.h"
#include "engine/value/unicode.h"

namespace sheaf::cli {
namespace {

std::string term(const Option& option) {
  const bool takes_many = option.arity == Arity::list || (option.arity == Arity::repeated && option.is_positional());
  return fmt::format("{}{}", option.usage, takes_many ? "..." : "");
}

}  // namespace

std::string indented(std::string_view lines) {
  std::string text = "  ";
  for (const char character : lines) text += character == '\n' ? std::string("\n  ") : std::string(1, character);
  return text;
}

std::string wrapped(std::string_view line, size_t indent) {
  constexpr size_t kLeastRoom = 20;
  const std::optional<Size> terminal = terminal_size();
  if (!terminal || size_t(terminal->columns) < indent + kLeastRoom) return std::string(line);
  std::string text;
  size_t column = indent;
  while (!line.empty()) {
    const std::string_view word = scan::take(line, line.find(' ', 1));  // with the space before it
    const size_t width = display_width(word);
    const bool breaks = column > indent && column + width > size_t(terminal->columns);
    text += breaks ? fmt::format("\n{:{}}{}", "", indent, word.substr(1)) : std::string(word);
    column = breaks ? indent + width - 1 : column + width;
  }
  return text;
}

std::string two_columns(const std::vector<std::pair<std::string, std::string>>& rows) {
  constexpr size_t kWidest = 24;
  size_t width = 0;
  for (const auto& row : rows) width = std::max(width, row.first.size() > kWidest ? 0 : row.first.size());
  std::string text;
  for (const auto& [name, meaning] : rows) {
    const bool has_own_line = name.size() > width;
    if (has_own_line) text += fmt::format("  {}\n", name);
    text += fmt::format("  {:{}}  {}\n", has_own_line ? "" : name, width, wrapped(meaning, width + 4));
  }
  return text;
}

std::string synopsis(const Command& command) {
  std::string text = fmt::format("sheaf {}", command.name);
  bool has_more = false;
  for (const Option& option : options_of(command)) {
    if (option.need == Need::required) {
      text += fmt::format(" {}", term(option));
    } else if (option.is_positional()) {
      text += fmt::format(" [{}]", term(option));
    } else {
      has_more = true;
    }
  }
  return has_more ? text + " [options]" : text;
}

std::string general_help() {
  std::vector<std::pair<std::string, std::string>> rows;
  for (const Command& command : commands()) rows.emplace_back(command.name, command.help);
  return fmt::format(
      "Google Sheets' formula language as a fast, offline engine.\n\n"
      "Usage: sheaf [COMMAND] [options]\n\n"
      "Commands:\n{}\n"
      "{}\n\n"
      "Example:\n  sheaf eval 'SUM(MAP(SEQUENCE(10), LAMBDA(n, n^2)))'\n",
      two_columns(rows),
      wrapped("With no command, sheaf starts the REPL. `sheaf COMMAND --help` says more, and `sheaf --version` gives "
              "the version. The examples there use the samples in sheets/, which are installed under share/sheaf.",
              0));
}

std::string command_help(const Command& command) {
  std::vector<std::pair<std::string, std::string>> rows;
  for (const Option& option : options_of(command)) {
    const bool repeats = option.arity == Arity::repeated && !option.is_positional();
    rows.emplace_back(term(option), fmt::format("{}{}", option.help, repeats ? " (repeatable)" : ""));
  }
  return fmt::format("{}.\n\nUsage: {}\n\n{}\nExample:\n{}\n", command.help, synopsis(command), two_columns(rows),
                     indented(command.example));
}

}  // namespace sheaf::cli
