#include "apps/cli/repl/completion.h"

#include <glob.h>

#include "engine/tools/source/completion.h"
#include "engine/value/unicode.h"

namespace sheaf::cli {
namespace {

std::vector<std::string> paths_starting(std::string_view stem) {
  glob_t found{};
  glob((std::string(stem) + "*").c_str(), GLOB_MARK | GLOB_TILDE, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

}  // namespace

Completions complete(std::string_view line, const Workbook& workbook, std::span<const std::string_view> commands) {
  if (line.starts_with(":load ") || line.starts_with(":save ")) {
    const size_t start = std::min(line.find_first_not_of(' ', line.find(' ')), line.size());
    return {start, paths_starting(line.substr(start))};
  }
  Completions completions;
  if (line.starts_with(':') && line.find(' ') == std::string_view::npos) {
    for (const std::string_view command : commands) {
      if (command.starts_with(fold_case(line))) completions.words.push_back(std::string(command) + ' ');
    }
  } else {
    // What follows a command is completed as a formula is.
    const size_t skipped = line.starts_with(':') ? line.find(' ') + 1 : 0;
    const auto [start, items] = completions_at(workbook, line.substr(skipped), Typing::entry);
    completions.start = skipped + start;
    if (completions.start == line.size()) return completions;
    for (const Completion& item : items) {
      const bool is_call =
          (item.kind == SymbolKind::function || item.kind == SymbolKind::builtin) && !line.starts_with(":help ");
      completions.words.push_back(item.text + (is_call ? "(" : ""));
    }
  }
  std::vector<std::string>& words = completions.words;
  std::ranges::sort(words);
  words.erase(std::unique(words.begin(), words.end()), words.end());
  return completions;
}

}  // namespace sheaf::cli
