#include "apps/cli/repl/entries.h"

#include <deque>

#include "engine/formats/scan.h"
#include "engine/formats/sheet/nesting.h"
#include "engine/formats/sheet/statement.h"
#include "engine/value/error.h"

namespace sheaf::cli {
namespace {

constexpr std::string_view kPrompt = "sheaf> ";
constexpr std::string_view kContinuation = "  ...> ";

// What the lines so far say about the next one.
enum class Sequel { none, if_indented, if_table_row, if_not_empty, any };

// After a line of a formula. As in a file, an indented line continues a statement, but someone who types cannot be kept
// waiting to see whether one follows.
Sequel sequel_in_formula(std::string_view entry, const Nesting& nesting, bool takes_indented) {
  if (nesting.is_open()) return Sequel::any;
  if (std::string_view("=+-*/^&<>").find(scan::trim(entry).back()) != std::string_view::npos)
    return Sequel::if_not_empty;
  return takes_indented ? Sequel::if_indented : Sequel::none;
}

bool starts_table(const std::string& line) { return is_unfinished(line) && !is_unfinished(line + "\n\n"); }

bool ends_with_formula(const std::string& line) {
  if (line.starts_with(":load") || line.starts_with(":save") || line.starts_with(":help")) return false;
  return is_unfinished(line + "(");
}

bool belongs(Sequel sequel, std::string_view line) {
  const std::string_view content = scan::trim(line);
  if (sequel == Sequel::any) return true;
  if (content.empty()) return false;
  const bool indented = scan::is_space(line[0]);
  if (sequel == Sequel::if_table_row) return content.starts_with('|') || (indented && is_comment(line));
  return indented || sequel == Sequel::if_not_empty;
}

}  // namespace

bool is_comment(std::string_view line) {
  line = scan::trim(line);
  return line.starts_with('#') && !parse_error_code(line.substr(0, line.find_first_of(" \t+-*&^=<>")));
}

bool continues_formula(std::string_view line) {
  const std::string_view content = scan::trim(line);
  return !content.empty() && scan::is_blank(line[0]) &&
         std::string_view("+-*/^&<>").find(content[0]) != std::string_view::npos;
}

std::optional<std::string> read_entry(Editor& editor) {
  std::optional<std::string> first = editor.read(kPrompt);
  if (!first || scan::trim(*first).empty() || is_comment(*first)) return first;
  // Its indent stays, so that the caller can tell that it may belong to the statement before.
  std::string entry((continues_formula(*first) ? "  " : "") + std::string(scan::trim(*first)));
  const bool is_statement = starts_statement(entry);
  std::deque<std::string> lines;  // which the nesting points into
  Nesting nesting;
  const auto sequel_after = [&](std::string line) {
    nesting.read(lines.emplace_back(std::move(line)));
    return sequel_in_formula(entry, nesting, is_statement && editor.has_more());
  };
  Sequel sequel = starts_table(entry)        ? Sequel::if_table_row
                  : ends_with_formula(entry) ? sequel_after(entry)
                                             : Sequel::none;
  while (sequel != Sequel::none) {
    std::optional<std::string> line = editor.read(kContinuation);
    if (!line) break;
    // Some terminals paste an empty line after each line of a Windows file.
    if (sequel == Sequel::if_indented && line->empty() && editor.is_interactive() && editor.has_more()) continue;
    if (!belongs(sequel, *line)) {
      if (!scan::trim(*line).empty()) editor.put_back(std::move(*line));
      break;
    }
    entry += (sequel != Sequel::any && !scan::is_space((*line)[0]) ? "\n  " : "\n") + *line;
    if (sequel != Sequel::if_table_row) sequel = sequel_after(std::move(*line));
  }
  editor.remember(entry);
  return entry;
}

}  // namespace sheaf::cli
