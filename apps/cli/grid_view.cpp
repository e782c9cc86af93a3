#include "apps/cli/grid_view.h"

#include <fmt/format.h>

#include "apps/cli/activity.h"
#include "apps/cli/terminal.h"
#include "engine/tools/test/test.h"
#include "engine/value/coerce.h"
#include "engine/value/error.h"
#include "engine/value/sparkline.h"
#include "engine/value/unicode.h"

namespace sheaf::cli {
namespace {

constexpr int kElided = -1;  // stands for the rows or columns that are left out
constexpr size_t kGap = 2;
constexpr size_t kFewestRows = 40;  // a terminal shows this many, even if they scroll
constexpr size_t kLastRows = 5;
constexpr size_t kWidestText = 48;  // on a terminal, in a column that has others to its right
constexpr size_t kMostErrors = 10;

// Lists each cause once, however many cells it has reached.
class ErrorList {
 public:
  ErrorList(const Workbook& workbook, int sheet) : workbook_(workbook), sheet_(sheet) {}

  void add(const Value& value, int row, int column) {
    const Error& error = value.error();
    for (Entry& entry : entries_) {
      if (entry.error.error().kind == error.kind && entry.error.error().message() == error.message()) {
        ++entry.others;
        return;
      }
    }
    if (entries_.size() < kMostErrors) {
      entries_.push_back({value, {sheet_, row, column}});
    } else {
      ++unlisted_;
    }
  }

  void print_all() const {
    for (const auto& [error, cell, others] : entries_) {
      std::string place = sheet_ == kNoSheet ? fmt::format("row {}, column {}", cell.row + 1, cell.column + 1)
                                             : cell_name(cell.row, cell.column);
      if (others > 0) place += fmt::format(" and {} more", others);
      print_line(visible(fmt::format("{}: {}", place, explain_error(workbook_, error, cell))), Style::red);
    }
    if (unlisted_ > 0) print_line(fmt::format("and {} more errors", unlisted_), Style::red);
  }

 private:
  struct Entry {
    Value error;
    Cell cell;
    int64_t others = 0;
  };

  const Workbook& workbook_;
  int sheet_;
  std::vector<Entry> entries_;
  int64_t unlisted_ = 0;
};

class Layout {
 public:
  Layout(const Workbook& workbook, const GridView& grid)
      : workbook_(workbook), grid_(grid), rows_(grid.rows), columns_(grid.columns) {
    if (labelled()) label_width_ = std::to_string(rows_.back() + 1).size();
    if (terminal_) elide_rows();
    measure();
    if (terminal_) elide_columns();
  }

  void print_all() const {
    if (labelled()) print_header();
    for (const int row : rows_) {
      poll_stop();
      if (row == kElided) {
        print_line(fmt::format("… {} more rows", grid_.rows.size() + 1 - rows_.size()), Style::dim);
      } else {
        print_row(row);
      }
    }
    if (columns_.size() < grid_.columns.size()) {
      print_line(fmt::format("… {} more columns, from {}", grid_.columns.size() - columns_.size(),
                             labelled() ? column_name(grid_.columns[columns_.size()])
                                        : fmt::format("column {}", columns_.size() + 1)),
                 Style::dim);
    }
  }

 private:
  bool labelled() const { return grid_.sheet != kNoSheet; }
  size_t margin() const { return labelled() ? label_width_ + kGap : 0; }
  std::string text_of(const Value& value) const { return visible(drawn_text(workbook_, value)); }

  // Without the blanks at its end.
  std::vector<Value> fetch(int row) const {
    std::vector<Value> values;
    values.reserve(columns_.size());
    for (const int column : columns_) values.push_back(grid_.value_at(row, column));
    while (!values.empty() && values.back().is_blank()) values.pop_back();
    return values;
  }

  void elide_rows() {
    const size_t room = std::max(kFewestRows, size_t(terminal_->rows));
    if (rows_.size() <= room) return;
    const auto gap = rows_.erase(rows_.begin() + ptrdiff_t(room - kLastRows - 1), rows_.end() - kLastRows);
    rows_.insert(gap, kElided);
  }

  // Text that ends its row runs on over the empty cells, as in a spreadsheet, so a title widens no column.
  void measure() {
    for (const int column : columns_) widths_.push_back(labelled() ? column_name(column).size() : 0);
    numeric_.resize(columns_.size());
    for (const int row : rows_) {
      poll_stop();
      if (row == kElided) continue;
      const std::vector<Value> values = fetch(row);
      for (size_t i = 0; i < values.size(); ++i) {
        size_t width = display_width(text_of(values[i]));
        if (values[i].is_text() && (terminal_ || i + 1 == values.size())) {
          width = i + 1 == values.size() && width > kWidestText / 2 ? 0 : std::min(width, kWidestText);
        }
        widths_[i] = std::max(widths_[i], width);
        if (values[i].is_number()) numeric_[i] = true;
      }
    }
  }

  void elide_columns() {
    size_t used = margin() + widths_[0];
    size_t fitting = 1;
    while (fitting < columns_.size() && (used += kGap + widths_[fitting]) <= size_t(terminal_->columns)) ++fitting;
    columns_.resize(fitting);
  }

  void print_header() const {
    std::string line(margin(), ' ');
    for (size_t i = 0; i < columns_.size(); ++i) {
      const std::string name = column_name(columns_[i]);
      line += numeric_[i] ? fmt::format("{:>{}}  ", name, widths_[i]) : fmt::format("{:<{}}  ", name, widths_[i]);
    }
    line.erase(line.find_last_not_of(' ') + 1);
    print_line(line, Style::dim);
  }

  // A column that holds a number is aligned right, headings and all, but bars start at the left.
  void print_row(int row) const {
    if (labelled()) print(fmt::format("{:>{}}", row + 1, label_width_), Style::dim);
    const std::vector<Value> values = fetch(row);
    std::string line;
    size_t written = label_width_;
    size_t start = margin();
    for (size_t i = 0; i < values.size(); start += widths_[i++] + kGap) {
      std::string text = text_of(values[i]);
      if (text.empty()) continue;
      if (terminal_ && values[i].is_text()) {
        const size_t rest = size_t(terminal_->columns) - std::min(start, size_t(terminal_->columns));
        text = cut_to_width(text, i + 1 == values.size() ? std::max(rest, widths_[i]) : widths_[i]);
      }
      const size_t width = display_width(text);
      const bool is_right = numeric_[i] && !is_sparkline(values[i]);
      const size_t left = start + (is_right && width < widths_[i] ? widths_[i] - width : 0);
      line.append(left - std::min(left, written), ' ');
      written = left + width;
      if (values[i].is_error()) {
        print(std::exchange(line, ""));
        print(text, Style::red);
      } else {
        line += text;
      }
    }
    print_line(line);
  }

  const Workbook& workbook_;
  const GridView& grid_;
  const std::optional<Size> terminal_ = terminal_size();
  std::vector<int> rows_;
  std::vector<int> columns_;
  std::vector<size_t> widths_;
  std::vector<bool> numeric_;
  size_t label_width_ = 0;
};

}  // namespace

std::string drawn_text(const Workbook& workbook, const Value& value) {
  return is_sparkline(value) ? std::string(drawing_of(value)) : display_text(value, workbook.conventions());
}

std::string markdown_text(const Workbook& workbook, const Value& value) {
  std::string escaped;
  for (const char character : visible(drawn_text(workbook, value))) {
    if (value.is_text() && std::string_view("\\|`*_<[&~").find(character) != std::string_view::npos) escaped += '\\';
    escaped += character;
  }
  return escaped;
}

void print_table(const Workbook& workbook, const GridView& grid) {
  if (grid.rows.empty() || grid.columns.empty()) return;
  Layout(workbook, grid).print_all();
  ErrorList errors(workbook, grid.sheet);
  for (const int row : grid.rows) {
    poll_stop();
    for (const int column : grid.columns) {
      if (const Value value = grid.value_at(row, column); value.is_error()) errors.add(value, row, column);
    }
  }
  errors.print_all();
}

void print_markdown(const Workbook& workbook, const GridView& grid) {
  for (const int row : grid.rows) {
    poll_stop();
    std::string line = "|";
    for (const int column : grid.columns)
      line += fmt::format(" {} |", markdown_text(workbook, grid.value_at(row, column)));
    print_line(line);
    if (row != grid.rows.front()) continue;
    line = "|";
    for (const int column : grid.columns)
      line += grid.value_at(grid.rows.back(), column).is_number() ? " ---: |" : " --- |";
    print_line(line);
  }
}

}  // namespace sheaf::cli
