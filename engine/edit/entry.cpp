#include "engine/edit/entry.h"

#include <deque>

#include "engine/formats/scan.h"
#include "engine/formats/sheet/nesting.h"
#include "engine/formats/sheet/pasted_table.h"
#include "engine/value/error.h"

namespace sheaf {
namespace {

// #N/A is no comment, but a formula.
bool is_comment(std::string_view line) {
  line = scan::trim(line);
  return line.starts_with('#') && !parse_error_code(line.substr(0, line.find_first_of(" \t+-*&^=<>")));
}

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
void read_rows(LineSource& source, std::string& entry) {
  bool has_bars = false;
  bool is_pasted = false;
  std::string open_row;  // a pasted row in which a quoted field goes on
  while (std::optional<std::string> line = source.read_more()) {
    const std::string_view content = scan::trim(*line);
    const bool is_remark = !is_pasted && is_comment(*line) && scan::is_space((*line)[0]);
    const bool is_command = content.starts_with(':') && line->find('\t') == std::string::npos;
    has_bars = has_bars || (!is_pasted && content.starts_with('|'));
    const PastedRows pasted = has_bars || is_remark ? PastedRows() : read_pasted_rows(open_row += *line + '\n', 1);
    if (!is_remark &&
        (has_bars ? !content.starts_with('|') : pasted.rows.empty() || (is_command && !pasted.has_open_quote))) {
      if (!content.empty()) source.put_back(std::move(*line));
      return;
    }
    is_pasted = is_pasted || !pasted.rows.empty();
    if (!pasted.has_open_quote) open_row.clear();
    entry += '\n' + *line;
  }
}

}  // namespace

bool continues_formula(std::string_view line) {
  const std::string_view content = scan::trim(line);
  return !content.empty() && scan::is_blank(line[0]) &&
         std::string_view("+-*/^&<>").find(content[0]) != std::string_view::npos;
}

std::string read_entry(std::string_view first_line, LineSource& source) {
  if (scan::trim(first_line).empty() || is_comment(first_line)) return std::string(first_line);
  // Its indent stays, so that the caller can tell that it may belong to the statement before.
  std::string entry((continues_formula(first_line) ? "  " : "") + std::string(scan::trim(first_line)));
  const bool is_statement = starts_statement(entry);
  std::deque<std::string> lines;  // which the nesting points into
  Nesting nesting;
  const auto sequel_after = [&](std::string line) {
    nesting.read(lines.emplace_back(std::move(line)));
    return sequel_in_formula(entry, nesting, is_statement && source.has_more());
  };
  const bool is_table = starts_table(entry);
  Sequel sequel = !is_table && ends_with_formula(entry) ? sequel_after(entry) : Sequel::none;
  if (is_table) read_rows(source, entry);
  while (sequel != Sequel::none) {
    std::optional<std::string> line = source.read_more();
    if (!line) break;
    // Some terminals paste an empty line after each line of a Windows file.
    if (sequel == Sequel::if_indented && line->empty() && source.is_interactive() && source.has_more()) continue;
    if (!belongs(sequel, *line)) {
      if (!scan::trim(*line).empty()) source.put_back(std::move(*line));
      break;
    }
    entry += (sequel != Sequel::any && !scan::is_space((*line)[0]) ? "\n  " : "\n") + *line;
    sequel = sequel_after(std::move(*line));
  }
  return entry;
}

EntryKind entry_kind(std::string_view entry) {
  entry = scan::trim(entry);
  if (entry.empty()) return EntryKind::empty;
  if (is_comment(entry)) return EntryKind::comment;
  if (entry.starts_with(':')) return EntryKind::command;
  return starts_statement(entry) ? EntryKind::statement : EntryKind::formula;
}

std::optional<EnteredFormula> entered_formula(std::string_view entry, const Workbook& workbook, int sheet) {
  const Source source{"", entry};
  std::vector<Diagnostic> faults;  // there are none, as it was entered
  const std::optional<Statement> statement = StatementReader(source, faults).next();
  const StatementKind kind = statement ? statement->kind : StatementKind::input;
  if (kind == StatementKind::function || kind == StatementKind::name) return EnteredFormula{statement->text};
  if (kind != StatementKind::formula) return std::nullopt;
  Range cells = statement->cells;
  cells.sheet = workbook.find_sheet(statement->sheet).value_or(sheet);
  return EnteredFormula{statement->text, cells};
}

std::string_view take_argument(std::string_view& text) {
  Tokenizer tokenizer(text);
  while (const std::optional<Token> token = tokenizer.next()) {
    if (token->kind == TokenKind::space && token->depth == 0 && scan::is_space(token->text[0])) {
      return scan::take(text, size_t(token->text.data() - text.data()));
    }
  }
  return scan::take(text, text.size());
}

}  // namespace sheaf
