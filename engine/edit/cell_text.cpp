#include "engine/edit/cell_text.h"

#include <fmt/format.h>

#include "engine/formats/input.h"
#include "engine/formats/scan.h"
#include "engine/formats/sheet/nesting.h"
#include "engine/formats/sheet/pasted_table.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

using std::string_view;

std::vector<const TableRow*> rows_of_cells(const Statement& table) {
  std::vector<const TableRow*> rows;
  for (const TableRow& row : table.rows) {
    if (!row.is_rule) rows.push_back(&row);
  }
  return rows;
}

}  // namespace

std::optional<Range> covered(const Statement& statement, int sheet) {
  if (!fills_cells(statement.kind)) return std::nullopt;
  Size size = statement.kind == StatementKind::table ? Size{0, 0} : statement.cells.size();
  for (const TableRow& row : statement.rows) {
    if (!row.is_rule) size = {size.rows + 1, std::max(size.columns, int(row.fields.size()))};
  }
  if (size.columns == 0) return std::nullopt;
  return Range::of({sheet, statement.cells.top, statement.cells.left}, size);
}

std::vector<Range> without(const Range& cells, const Range& hole) {
  if (!cells.overlaps(hole)) return {cells};
  const int top = std::max(cells.top, hole.top);
  const int bottom = std::min(cells.bottom, hole.bottom);
  std::vector<Range> pieces{{cells.sheet, cells.top, cells.left, top - 1, cells.right},
                            {cells.sheet, top, cells.left, bottom, hole.left - 1},
                            {cells.sheet, top, hole.right + 1, bottom, cells.right},
                            {cells.sheet, bottom + 1, cells.left, cells.bottom, cells.right}};
  std::erase_if(pieces, [](const Range& piece) { return piece.rows() < 1 || piece.columns() < 1; });
  return pieces;
}

std::string fill_statement(string_view address, string_view input) {
  if (!is_formula_input(input)) return fmt::format("{}:{}{}\n", address, input.empty() ? "" : " ", input);
  return fmt::format("{} = {}\n", address, indent_continuations(scan::trim(input.substr(1))));
}

CellText::CellText(const Statement& statement, const Conventions& conventions)
    : statement_(statement), rows_(rows_of_cells(statement)) {
  if (statement.kind != StatementKind::formula) return;
  auto parsed = read_formula(statement.body, conventions, {{statement.cells.top, statement.cells.left}});
  if (const auto* error = std::get_if<SyntaxError>(&parsed)) throw FileError("", error->message);
  formula_ = std::get<FormulaPtr>(std::move(parsed));
}

string_view CellText::field_at(int row, int column) const {
  const std::vector<string_view>& fields = rows_[row - statement_.cells.top]->fields;
  const auto index = size_t(column - statement_.cells.left);
  return index < fields.size() ? fields[index] : "";
}

std::string CellText::input_at(int row, int column) const {
  if (formula_) return '=' + source_at(*formula_, {row, column});
  return rows_.empty() ? std::string(statement_.body) : field_input(field_at(row, column));
}

std::string CellText::part(const Range& cells, string_view prefix) const {
  if (rows_.empty()) return fill_statement(std::string(prefix) + range_name(cells), input_at(cells.top, cells.left));
  std::string text = fmt::format("table {}{}\n", prefix, cell_name(cells.top, cells.left));
  for (int row = cells.top; row <= cells.bottom; ++row) {
    text += "  |";
    for (int column = cells.left; column <= cells.right; ++column) {
      text.append(" ").append(field_at(row, column)).append(" |");
    }
    text += '\n';
  }
  return text;
}

std::optional<std::string> as_field(string_view input) {
  if (input.find_first_of("\r\n") != string_view::npos) return std::nullopt;
  // A quote that is left open would take in the bars of later fields.
  const auto reads_back = [&](const std::string& field) {
    const std::string row = fmt::format("| {} | \"\" |", field);
    const std::vector<string_view> fields = read_row(0, row, false).fields;
    return fields.size() == 2 && field_input(fields[0]) == input && field.find("---") > 1;
  };
  std::string field(input);
  if (reads_back(field)) return field;
  for (size_t bar = field.find('|'); bar != std::string::npos; bar = field.find('|', bar + 2)) field.insert(bar, "\\");
  return reads_back(field) ? std::optional(field) : std::nullopt;
}

string_view between_bars(string_view row, string_view field) {
  const auto start = size_t(field.data() - row.data());
  const size_t begin = row.rfind('|', start - 1) + 1;
  return row.substr(begin, row.find('|', start + field.size()) - begin);
}

void replace_field(Rewriter& rewriter, string_view row, string_view field, const std::string& text) {
  const string_view old = between_bars(row, field);
  const size_t margin = !field.empty() && old.size() == field.size() ? 0 : 1;
  const size_t spaces = std::max(display_width(old), display_width(text) + 2 * margin) - display_width(text);
  const bool is_flush_right = !field.empty() && field.begin() - old.begin() > 1 && old.end() - field.end() == 1;
  const size_t before = is_flush_right ? spaces - margin : margin;
  if (old.end() == row.end()) return rewriter.replace(old, std::string(before, ' ') + (text.empty() ? "|" : text));
  rewriter.replace(old, std::string(before, ' ') + text + std::string(spaces - before, ' '));
}

std::string with_fields(string_view lines, std::span<const Field> fields) {
  const std::vector<Statement> statements = parse_statements({"", lines});
  if (is_pasted(statements[0])) return with_fields(with_bars(lines), fields);
  const Range& corner = statements[0].cells;
  const std::vector<const TableRow*> rows = rows_of_cells(statements[0]);
  Rewriter rewriter(lines);
  const TableRow* lengthened = nullptr;
  size_t length = 0;
  for (const auto& [cell, text] : fields) {
    const TableRow& row = *rows[cell.row - corner.top];
    const auto index = size_t(cell.column - corner.left);
    if (index < row.fields.size()) {
      replace_field(rewriter, row.text, row.fields[index], text);
      continue;
    }
    if (text.empty()) continue;
    std::string added;
    if (std::exchange(lengthened, &row) != &row) {
      length = row.fields.size();
      if (length > 0 && row.fields.back().end() == row.text.end()) added = " |";
    }
    for (; length <= index; ++length) added += length < index ? " |" : fmt::format(" {} |", text);
    rewriter.insert(rewriter.offset_of(row.text) + row.text.size(), std::move(added));
  }
  return rewriter.result();
}

}  // namespace sheaf
