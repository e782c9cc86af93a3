// Google's export closes an open range such as Data!$A$2:$B at the last row of the formula's own sheet, and does not
// store how many rows that sheet has. The only signs are that the added row has no $, and is the same all over the
// sheet.
#include <fmt/core.h>

#include "engine/formats/scan.h"
#include "engine/formats/xlsx/book.h"
#include "engine/syntax/parser.h"
#include "engine/syntax/rewriter.h"

namespace sheaf::xlsx {
namespace {

constexpr int kFewestRowsOfLongSheet = 100;  // below this, a range and a sheet often end together by chance
constexpr int kNearDefault = 100;            // rows added to or removed from a new sheet

// A range that ends on a relative row, at or past the last row that the file lists.
struct Suspect {
  Cell cell;
  uint32_t end = 0;         // in the source, as it reads in that cell
  int last_row = 0;         // from 1
  int target = 0;           // sheet
  bool is_telling = false;  // as in $A$2:$B200, which nobody types
};

std::vector<Suspect> find_suspects(const Workbook& workbook, int sheet, const Extent& extent) {
  std::vector<Suspect> suspects;
  for (const FormulaRun& run : workbook.formula_runs(sheet)) {
    if (run.cells.rows() > 1) continue;  // the ends of its ranges move with it
    const Cell cell = run.cells.corner();
    const Position position{cell.row, cell.column};
    const auto is_suspect = [&](const Reference& reference) {
      const int last = reference.row2.from(cell.row);
      return reference.row2.is_relative() && !reference.is_open() && last + 1 >= extent.last_row &&
             reference.row1.from(cell.row) < last;
    };
    if (std::none_of(run.formula->references.begin(), run.formula->references.end(), is_suspect)) continue;
    const FormulaPtr formula = parse_or_spoil(source_at(*run.formula, position), {position});
    for (const SyntaxNode& node : formula->nodes) {
      if (node.kind != SyntaxKind::reference || !is_suspect(formula->references[node.payload])) continue;
      const Reference& reference = formula->references[node.payload];
      const std::string name = formula->sheet_name(node);
      const int last_row = reference.row2.from(cell.row) + 1;
      const bool is_running_total = last_row == cell.row + 1;
      suspects.push_back({cell, node.span.end, last_row,
                          name.empty() ? sheet : workbook.find_sheet(name).value_or(sheet),
                          !reference.row1.is_relative() && !is_running_total});
    }
  }
  return suspects;
}

bool ends_in_empty_rows(const Extent& extent) { return extent.last_row > extent.last_filled_row; }

// The row at which ranges were closed, or 0 if there is no good sign that any was.
int closing_row(const std::vector<Suspect>& suspects, const Extent& extent) {
  std::map<int, int> strength;  // by row
  for (const Suspect& suspect : suspects) {
    const bool ends_with_rows = suspect.last_row == extent.last_row && suspect.last_row != suspect.cell.row + 1;
    const bool looks_past_sheet = suspect.target != suspect.cell.sheet && extent.last_row >= kFewestRowsOfLongSheet;
    const int sign = suspect.is_telling                                                   ? 3
                     : suspect.last_row == kDefaultSheetSize.rows                         ? 2
                     : ends_with_rows && (ends_in_empty_rows(extent) || looks_past_sheet) ? 1
                                                                                          : 0;
    strength[suspect.last_row] = std::max(strength[suspect.last_row], sign);
  }
  const auto best =
      std::max_element(strength.begin(), strength.end(), [](auto a, auto b) { return a.second < b.second; });
  return best != strength.end() && best->second > 0 ? best->first : 0;
}

// The suspects are those of one cell, in the source's order.
void reopen(Workbook& workbook, std::span<const Suspect> suspects) {
  const Cell cell = suspects[0].cell;
  const Position position{cell.row, cell.column};
  const std::string source = source_at(*workbook.formula(cell), position);
  Rewriter rewriter(source);
  for (const Suspect& suspect : suspects)
    rewriter.replace(source.find_last_not_of("0123456789", suspect.end - 1) + 1, suspect.end, "");
  workbook.set_formula(Range::of(cell), parse_or_spoil(rewriter.result(), {position}));
}

}  // namespace

void restore_open_ranges(Book& book, const std::map<int, Extent>& extents) {
  Workbook& workbook = book.workbook();
  std::vector<Cell> taken_as_open, taken_as_closed;  // where the signs are weak and the choice matters
  for (const auto& [sheet, extent] : extents) {
    if (extent.is_declared) continue;
    std::vector<Suspect> suspects = find_suspects(workbook, sheet, extent);
    const int closing = closing_row(suspects, extent);
    for (const Suspect& suspect : suspects) {
      const auto target = extents.find(suspect.target);
      const bool matters = target != extents.end() && target->second.last_filled_row > suspect.last_row;
      const bool may_be_last =
          suspect.last_row == extent.last_row || std::abs(suspect.last_row - kDefaultSheetSize.rows) <= kNearDefault;
      std::vector<Cell>& doubtful = suspect.last_row == closing ? taken_as_open : taken_as_closed;
      const bool is_possible = suspect.last_row == closing || (closing == 0 && may_be_last);
      if (matters && is_possible && !suspect.is_telling && (doubtful.empty() || doubtful.back() != suspect.cell))
        doubtful.push_back(suspect.cell);
    }
    std::erase_if(suspects, [&](const Suspect& suspect) { return suspect.last_row != closing; });
    for (auto first = suspects.begin(); first != suspects.end();) {
      const auto last =
          std::find_if(first, suspects.end(), [&](const Suspect& other) { return other.cell != first->cell; });
      reopen(workbook, {first, last});
      first = last;
    }

    // Google may list every row and column of a sheet, if only for their sizes.
    Size size = kDefaultSheetSize;
    if (ends_in_empty_rows(extent) && extent.last_row >= kFewestRowsOfLongSheet) size.rows = extent.last_row;
    if (closing > 0) size.rows = closing;
    constexpr int kAllColumnsOfExcel = 16'384;
    if (extent.last_column < kAllColumnsOfExcel) size.columns = std::max(size.columns, extent.last_column);
    if (size != kDefaultSheetSize) workbook.declare_size(sheet, size);
  }
  constexpr std::string_view kDoubt =
      "an export closes open ranges at the last row of the formula's sheet; ranges that may end there";
  if (!taken_as_open.empty()) book.notice(fmt::format("{} are read as open in {}", kDoubt, book.list(taken_as_open)));
  if (!taken_as_closed.empty())
    book.notice(fmt::format("{} are read as written in {}", kDoubt, book.list(taken_as_closed)));
}

}  // namespace sheaf::xlsx
