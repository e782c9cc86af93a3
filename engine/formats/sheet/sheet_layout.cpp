#include "engine/formats/sheet/sheet_layout.h"

#include <fmt/format.h>

#include <map>

#include "engine/formats/input.h"
#include "engine/formats/sheet/statement_layout.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

constexpr size_t kFewestInTable = 4;
constexpr int64_t kSparsestTable = 4;  // fields for each input

struct Input {
  int row;
  std::string text;
};
using Columns = std::map<int, std::vector<Input>>;
using ColumnIterator = Columns::const_iterator;

// Gathers neighbouring rows into a band, and cuts that into tables at empty columns and at fills.
class Layout {
 public:
  explicit Layout(const std::vector<FormulaRun>& formulas) {
    for (const auto& [cells, formula] : formulas) {
      if (cells.is_cell()) continue;
      for (int column = cells.left; column <= cells.right; ++column) fills_[{column, cells.bottom}] = cells.top;
      fill_starts_.emplace(cells.top, cells);
    }
  }

  void add(Cell cell, std::string text) {
    if (cell.row != bottom_ && (cell.row > bottom_ + 1 || starts_totals(cell.row))) finish_band();
    if (band_.empty()) top_ = cell.row;
    bottom_ = cell.row;
    band_[cell.column].push_back({cell.row, std::move(text)});
  }

  std::vector<Paragraph> finish() {
    finish_band();
    return std::move(paragraphs_);
  }

 private:
  // Whether a fill starts in this row, under a column of data.
  bool starts_totals(int row) const {
    const auto [first, last] = fill_starts_.equal_range(row);
    return std::any_of(first, last, [&](const auto& fill) {
      const auto column = band_.find(fill.second.left);
      return column != band_.end() && column->second.size() > 1;
    });
  }

  bool has_fill(int column) const {
    const auto fill = fills_.lower_bound({column, top_});
    return fill != fills_.end() && fill->first.first == column && fill->second <= bottom_;
  }

  void finish_band() {
    for (ColumnIterator first = band_.begin(), last = first; first != band_.end(); first = last) {
      const bool is_alone = has_fill(first->first);
      do ++last;
      while (!is_alone && last != band_.end() && last->first == std::prev(last)->first + 1 && !has_fill(last->first));
      if (!is_alone && add_table(first, last)) continue;
      for (auto column = first; column != last; ++column) add_strips(column->first, column->second);
    }
    band_.clear();
  }

  void add_strips(int column, const std::vector<Input>& inputs) {
    for (auto first = inputs.begin(), last = first; first != inputs.end(); first = last) {
      do ++last;
      while (last != inputs.end() && last->row == std::prev(last)->row + 1);
      if (const Columns strip{{column, {first, last}}}; add_table(strip.begin(), strip.end())) continue;
      for (auto input = first; input != last; ++input)
        paragraphs_.push_back(
            {{input->row, column}, fmt::format("{}: {}\n", cell_name(input->row, column), input->text)});
    }
  }

  // False if the inputs are too few or too scattered.
  bool add_table(ColumnIterator first, ColumnIterator last) {
    Range cells{0, kMaxRows, first->first, 0, std::prev(last)->first};
    const std::string& sample = first->second.front().text;
    size_t count = 0;
    bool is_uniform = true;
    for (auto column = first; column != last; ++column) {
      cells.top = std::min(cells.top, column->second.front().row);
      cells.bottom = std::max(cells.bottom, column->second.back().row);
      count += column->second.size();
      for (const Input& input : column->second) is_uniform = is_uniform && input.text == sample;
    }
    if (count < kFewestInTable || cells.size().count() > kSparsestTable * int64_t(count)) return false;
    const bool is_fill = is_uniform && cells.size().count() == int64_t(count);
    paragraphs_.push_back(
        {{cells.top, cells.left},
         is_fill ? fmt::format("{}: {}\n", range_name(cells), sample) : table_text(cells, first, last)});
    return true;
  }

  static std::string table_text(const Range& cells, ColumnIterator first, ColumnIterator last) {
    struct Cursor {
      std::span<const Input> rest;
      size_t width = 0;
    };
    std::vector<Cursor> cursors;
    for (auto column = first; column != last; ++column) {
      Cursor& cursor = cursors.emplace_back(Cursor{column->second});
      for (const Input& input : cursor.rest)
        if (const size_t width = display_width(input.text); width <= kWidestPadding)
          cursor.width = std::max(cursor.width, width);
    }
    std::string text = fmt::format("table {}\n", cell_name(cells.top, cells.left));
    for (int row = cells.top; row <= cells.bottom; ++row) {
      text += "  |";
      for (auto& [rest, width] : cursors) {
        const bool is_filled = !rest.empty() && rest.front().row == row;
        const std::string_view field = is_filled ? std::string_view(rest.front().text) : "";
        text.append(" ").append(field).append(width - std::min(width, display_width(field)), ' ').append(" |");
        rest = rest.subspan(is_filled ? 1 : 0);
      }
      text += '\n';
    }
    return text;
  }

  std::map<std::pair<int, int>, int> fills_;  // the top row, by column and bottom row
  std::multimap<int, Range> fill_starts_;
  Columns band_;
  int top_ = 0;
  int bottom_ = -1;
  std::vector<Paragraph> paragraphs_;
};

}  // namespace

std::vector<Paragraph> lay_out_inputs(const Workbook& workbook, int sheet, const std::vector<FormulaRun>& formulas) {
  Layout layout(formulas);
  workbook.for_each_input(
      sheet, [&](Cell cell, const Value& value) { layout.add(cell, write_input(value, workbook.conventions())); });
  return layout.finish();
}

}  // namespace sheaf
