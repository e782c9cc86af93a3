#include "apps/cli/results.h"

#include <fmt/format.h>

#include <numeric>

#include "apps/cli/activity.h"
#include "apps/cli/grid_view.h"
#include "apps/cli/invocation.h"
#include "apps/cli/terminal.h"
#include "engine/formats/csv/csv.h"
#include "engine/formats/json.h"
#include "engine/tools/grid/text_format.h"
#include "engine/value/array.h"
#include "engine/value/coerce.h"
#include "engine/value/locale/conventions.h"

namespace sheaf::cli {
namespace {

std::vector<int> first_indexes(int count) {
  std::vector<int> indexes(count);
  std::iota(indexes.begin(), indexes.end(), 0);
  return indexes;
}

// Without the blank rows at the end, of which an open range has hundreds.
GridView grid_of(const Value& value) {
  if (!value.is_array()) return {{0}, {0}, [&](int, int) { return value; }};
  const Array& array = value.array();
  size_t used = array.count();
  while (used > 1 && array.borrow(used - 1).is_blank()) --used;
  const int rows = used == 0 ? 0 : int((used - 1) / array.columns()) + 1;
  return {first_indexes(rows), first_indexes(array.columns()),
          [&](int row, int column) { return array.at(row, column); }};
}

// Only the rows and columns that hold something.
GridView grid_of(Workbook& workbook, int sheet) {
  GridView grid{.sheet = sheet};
  grid.value_at = [&workbook, sheet](int row, int column) {
    return with_text_format(workbook, {sheet, row, column}, workbook.value({sheet, row, column}));
  };
  std::vector<bool> used(kMaxColumns);
  workbook.for_each_value(sheet, [&](Cell cell, const Value&) {
    if (grid.rows.empty() || grid.rows.back() != cell.row) grid.rows.push_back(cell.row);
    used[cell.column] = true;
  });
  for (int column = 0; column < kMaxColumns; ++column) {
    if (used[column]) grid.columns.push_back(column);
  }
  return grid;
}

void print_piece(std::string_view text) {
  poll_stop();
  print(text);
}

// Alone on its lines, a text needs no escapes for its line breaks.
void print_single(const Workbook& workbook, const Value& value) {
  if (value.is_error()) return print_line(visible(explain_error(workbook, value)), Style::red);
  print_line(drawn_text(workbook, value));
}

}  // namespace

OutputFormat output_format(const Invocation& invocation, OutputFormat by_default) {
  const std::optional<std::string> name = invocation.text("--format");
  if (name == "table") return OutputFormat::table;
  if (name == "csv") return OutputFormat::csv;
  if (name == "tsv") return OutputFormat::tsv;
  if (name == "json") return OutputFormat::json;
  if (name == "markdown") return OutputFormat::markdown;
  return by_default;
}

void print_value(const Workbook& workbook, const Value& value, OutputFormat format) {
  switch (format) {
    case OutputFormat::json:
      return write_json(value, print_piece);
    case OutputFormat::csv:
    case OutputFormat::tsv:
      return write_csv(value, workbook.conventions(), print_piece, format == OutputFormat::tsv ? '\t' : ',');
    case OutputFormat::markdown:
      return print_markdown(workbook, grid_of(value));
    case OutputFormat::table:
      if (value.is_array() && value.array().count() != 1) return print_table(workbook, grid_of(value));
      return print_single(workbook, value.is_array() ? value.array().at(0) : value);
  }
}

void print_result(Workbook& workbook, const FormulaPtr& formula, OutputFormat format) {
  const Value value = workbook.evaluate(formula);
  const SyntaxKind kind = formula->root().kind;
  const bool may_have_labels =
      format == OutputFormat::table && terminal_size() && value.is_array() &&
      (kind == SyntaxKind::reference || kind == SyntaxKind::name || kind == SyntaxKind::column);
  const std::optional<Range> range = may_have_labels ? workbook.evaluate_range(formula) : std::nullopt;
  if (!range) return print_value(workbook, value, format);
  GridView grid = grid_of(value);
  for (int& row : grid.rows) row += range->top;
  for (int& column : grid.columns) column += range->left;
  grid.value_at = [&](int row, int column) { return value.array().at(row - range->top, column - range->left); };
  grid.sheet = range->sheet;
  print_table(workbook, grid);
}

void print_sheet(Workbook& workbook, int sheet, OutputFormat format) {
  switch (format) {
    case OutputFormat::json:
      return write_json(workbook.values(Range::of({sheet}, workbook.used_size(sheet))), print_piece);
    case OutputFormat::csv:
    case OutputFormat::tsv:
      return write_csv(workbook, sheet, print_piece, format == OutputFormat::tsv ? '\t' : ',');
    case OutputFormat::markdown:
      return print_markdown(workbook, grid_of(workbook, sheet));
    case OutputFormat::table:
      return print_table(workbook, grid_of(workbook, sheet));
  }
}

void print_workbook(Workbook& workbook, OutputFormat format) {
  workbook.calculate();
  if (format == OutputFormat::json) return write_json(workbook, print_piece);
  if (workbook.sheet_count() == 1) return print_sheet(workbook, 0, format);
  if (format == OutputFormat::csv || format == OutputFormat::tsv) {
    print_note(
        fmt::format("CSV holds one sheet, so only {} is printed; --show SHEET picks another", workbook.sheet_name(0)));
    return print_sheet(workbook, 0, format);
  }
  for (int sheet = 0; sheet < workbook.sheet_count(); ++sheet) {
    const std::string& name = workbook.sheet_name(sheet);
    if (sheet > 0) print_line();
    if (format == OutputFormat::markdown) {
      print(fmt::format("## {}\n\n", markdown_text(workbook, name)));
    } else {
      print_line(fmt::format("[{}]", visible(name)), Style::bold);
    }
    print_sheet(workbook, sheet, format);
  }
}

void note_stored_values(Workbook& workbook) {
  const auto list = [&](const std::vector<Cell>& cells) {
    constexpr size_t kMostListed = 20;
    std::string text;
    for (size_t i = 0; i < std::min(cells.size(), kMostListed); ++i) {
      text += (i > 0 ? ", " : "") + workbook.address(Range::of(cells[i]));
    }
    return cells.size() > kMostListed ? fmt::format("{} and {} more", text, cells.size() - kMostListed) : text;
  };
  if (const std::vector<Cell> cells = workbook.cells_using_stored_values(); !cells.empty())
    print_note("These cells cannot be calculated offline, so their stored results are used: " + list(cells));
  // An IFERROR further on could hide their errors.
  if (const std::vector<Cell> cells = workbook.cells_with_outdated_values(); !cells.empty()) {
    print_note("These cells cannot be calculated offline, and after the edits their stored results no longer hold: " +
               list(cells));
  }
}

void print_unpassed(const TestSuite& suite) {
  for (const TestResult& result : suite.results) {
    if (result.outcome == Outcome::passed) continue;
    print(visible(location(result)) + ": ", Style::bold);
    print_line(visible(result.name), result.outcome == Outcome::failed ? Style::red : Style::plain);
    print_report(result.detail);
  }
}

Status print_summary(std::span<const TestSuite> suites) {
  const TestCounts total = tally(suites);
  if (total.passed + total.failed == 0) print_note("sheaf: found nothing to test");
  const bool passed = total.passed > 0 && total.failed == 0;
  print_line(summary(total), passed ? Style::green : Style::red);
  return passed ? Status::success : Status::failure;
}

}  // namespace sheaf::cli
