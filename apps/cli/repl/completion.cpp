#include "apps/cli/repl/completion.h"

#include <glob.h>

#include "engine/builtin/registry.h"
#include "engine/formats/scan.h"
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

// `bracket` follows each function.
std::vector<std::string> all_names(const Workbook& workbook, const char* bracket) {
  std::vector<std::string> names;
  for (const auto& entry : workbook.builtins().entries()) names.push_back(std::string(entry.name) + bracket);
  for (const NamedFunction* function : workbook.functions()) names.push_back(function->name + bracket);
  for (const NamedRange* range : workbook.names()) names.push_back(range->name);
  for (int sheet = 0; sheet < workbook.sheet_count(); ++sheet) {
    const std::string& name = workbook.sheet_name(sheet);
    if (quote_sheet(name) == name) names.push_back(name + "!");
  }
  return names;
}

}  // namespace

Completions complete(std::string_view line, const Workbook& workbook, std::span<const std::string_view> commands) {
  if (line.starts_with(":load ") || line.starts_with(":save ")) {
    const size_t start = std::min(line.find_first_not_of(' ', line.find(' ')), line.size());
    return {start, paths_starting(line.substr(start))};
  }
  Completions completions;
  if (line.starts_with(':') && line.find(' ') == std::string_view::npos) {
    for (const std::string_view command : commands) completions.words.push_back(std::string(command) + ' ');
  } else {
    completions.start = size_t(std::find_if_not(line.rbegin(), line.rend(), scan::is_word).base() - line.begin());
    if (completions.start == line.size()) return completions;
    completions.words = all_names(workbook, line.starts_with(":help ") ? "" : "(");
  }
  const std::string stem = fold_case(line.substr(completions.start));
  std::vector<std::string>& words = completions.words;
  std::erase_if(words, [&](const std::string& word) { return !fold_case(word).starts_with(stem); });
  std::ranges::sort(words);
  words.erase(std::unique(words.begin(), words.end()), words.end());
  return completions;
}

}  // namespace sheaf::cli
