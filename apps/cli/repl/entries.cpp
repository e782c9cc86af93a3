#include "apps/cli/repl/entries.h"

#include <deque>

#include "engine/formats/scan.h"
#include "engine/formats/sheet/nesting.h"
#include "engine/formats/sheet/pasted_table.h"
#include "engine/value/error.h"

namespace sheaf::cli {
namespace {

constexpr std::string_view kPrompt = "sheaf> ";
constexpr std::string_view kContinuation = "  ...> ";

// What the lines so far say about the next one.
enum class Sequel { none, if_indented, if_not_empty, any };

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
  return indented || sequel == Sequel::if_not_empty;
}

// Rows between bars end at the first other line. Pasted rows end as in a file, or at a :command.
void read_rows(Editor& editor, std::string& entry) {
  bool has_bars = false;
  bool is_pasted = false;
  std::string open_row;  // a pasted row in which a quoted field goes on
  while (std::optional<std::string> line = editor.read(kContinuation)) {
    const std::string_view content = scan::trim(*line);
    const bool is_remark = !is_pasted && is_comment(*line) && scan::is_space((*line)[0]);
    const bool is_command = content.starts_with(':') && line->find('\t') == std::string::npos;
    has_bars = has_bars || (!is_pasted && content.starts_with('|'));
    const PastedRows pasted = has_bars || is_remark ? PastedRows() : read_pasted_rows(open_row += *line + '\n', 1);
    if (!is_remark &&
        (has_bars ? !content.starts_with('|') : pasted.rows.empty() || (is_command && !pasted.has_open_quote))) {
      if (!content.empty()) editor.put_back(std::move(*line));
      return;
    }
    is_pasted = is_pasted || !pasted.rows.empty();
    if (!pasted.has_open_quote) open_row.clear();
    entry += '\n' + *line;
  }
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
  const bool is_table = starts_table(entry);
  Sequel sequel = !is_table && ends_with_formula(entry) ? sequel_after(entry) : Sequel::none;
  if (is_table) read_rows(editor, entry);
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
    sequel = sequel_after(std::move(*line));
  }
  editor.remember(entry);
  return entry;
}

}  // namespace sheaf::cli
