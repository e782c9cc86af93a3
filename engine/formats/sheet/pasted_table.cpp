#include "engine/formats/sheet/pasted_table.h"

#include "engine/formats/input.h"
#include "engine/formats/json.h"
#include "engine/formats/scan.h"
#include "engine/formats/sheet/nesting.h"
#include "engine/syntax/printer.h"
#include "engine/syntax/rewriter.h"

namespace sheaf {
namespace {

using namespace scan;
using std::string_view;
constexpr size_t kNone = string_view::npos;

// Where the quote closes that opens the text.
size_t closing_quote(string_view text) {
  size_t end = text.find('"', 1);
  while (end != kNone && text.substr(end + 1).starts_with('"')) end = text.find('"', end + 2);
  return end;
}

// Quotes that do not enclose all of a field, as in `"Big" Jim`, are part of it.
string_view take_field(string_view& text, bool& has_open_quote) {
  take_while(text, [](char c) { return c == ' '; });
  if (text.starts_with('"')) {
    const size_t end = closing_quote(text);
    has_open_quote = has_open_quote || end == kNone;
    if (end != kNone && (end + 1 == text.size() || string_view("\t\r\n").find(text[end + 1]) != kNone))
      return take(text, end + 1);
  }
  return trim_field(take_while(text, [](char c) { return c != '\t' && c != '\n'; }));
}

// Leaves the row's line end.
std::vector<string_view> take_fields(string_view& text, bool& has_open_quote) {
  std::vector<string_view> fields;
  do fields.push_back(take_field(text, has_open_quote));
  while (skip(text, "\t"));
  return fields;
}

// A line with a tab after its first word is a row, whatever it starts with.
bool is_row(string_view line) {
  const bool has_tab = line.find('\t') != kNone;
  take_while(line, is_space);
  return line.empty() ? has_tab : line.find('\t') != kNone || !starts_statement(line);
}

// Nothing for a formula with a line break in a text, which no row between bars can hold.
std::optional<std::string> barred_field(std::string input) {
  if (!is_formula_input(input)) {
    const bool is_plain =
        input.find_first_of("|\"\t\r\n") == kNone && trim_field(input) == input && input.find("---") > 1;
    return is_plain || input.starts_with('"') ? input : json_string(string_view(input).substr(input.starts_with('\'')));
  }
  if (input.find('\n') != kNone) {
    const FormulaPtr plain = parse_or_spoil(input.substr(1));
    const FormulaPtr formula = plain->fault.empty() ? plain : parse_or_spoil(input.substr(1), {.decimal_comma = true});
    if (formula->fault.empty()) input = '=' + print_flat(*formula, formula->root());
    if (input.find('\n') != kNone) return std::nullopt;
  }
  std::string field;
  bool is_in_text = false;
  for (const char c : input) {
    is_in_text ^= c == '"';
    field.append(c == '|' && !is_in_text ? "\\" : "") += c;
  }
  return field;
}

}  // namespace

PastedRows read_pasted_rows(string_view text, int line) {
  PastedRows pasted;
  for (; !text.empty(); ++line) {
    string_view rest = text;
    const string_view first_line = take_line(rest);
    if (!is_row(first_line)) {
      if (!pasted.rows.empty() || (!trim(first_line).empty() && trim(first_line)[0] != '#')) break;
      text = rest;
      continue;
    }
    // This is more likely a row between bars that lacks its first.
    if (pasted.rows.empty() && first_line.find('|') != kNone && first_line.find('\t') == kNone) break;
    TableRow& row = pasted.rows.emplace_back(TableRow{line, text});
    row.fields = take_fields(text, pasted.has_open_quote);
    row.text.remove_suffix(text.size());
    line = line_of(text, row.text, line);
    take_line(text);
  }
  return pasted;
}

std::vector<std::vector<string_view>> pasted_fields(string_view text) {
  std::vector<std::vector<string_view>> rows;
  bool has_open_quote = false;
  do {
    rows.push_back(take_fields(text, has_open_quote));
    take_line(text);
  } while (!text.empty());
  return rows;
}

std::string pasted_input(string_view field) {
  if (!field.starts_with('"')) return std::string(field);
  if (closing_quote(field) != field.size() - 1) return json_string(field);
  std::string input;
  for (size_t i = 1; i + 1 < field.size(); i += field[i] == '"' ? 2 : 1) input += field[i];
  return input.starts_with('"') ? json_string(input) : input;
}

std::string with_bars(string_view text) {
  const Source source{"", text};
  Rewriter rewriter(text);
  std::vector<Diagnostic> faults;  // they are for the loader to report
  StatementReader reader(source, faults);
  while (const std::optional<Statement> table = reader.next()) {
    if (!is_pasted(*table)) continue;
    std::string below;  // the statements for what no field can hold
    Cell cell = table->cells.corner();
    for (const TableRow& row : table->rows) {
      std::string line = "  |";
      cell.column = table->cells.left;
      for (const string_view pasted : row.fields) {
        const std::string input = pasted_input(pasted);
        const std::optional<std::string> field = barred_field(input);
        line.append(" ").append(field.value_or("")) += " |";
        const std::string sheet = table->sheet.empty() ? "" : quote_sheet(table->sheet) + '!';
        if (!field)
          below += '\n' + sheet + cell_name(cell.row, cell.column) + " = " + indent_continuations(input.substr(1));
        ++cell.column;
      }
      rewriter.replace(row.text, &row == &table->rows.back() ? line + below : line);
      ++cell.row;
    }
  }
  return rewriter.result();
}

}  // namespace sheaf
