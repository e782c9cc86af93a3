// Writes the cells of one worksheet as Google's export does.
#include <fmt/format.h>

#include <charconv>
#include <queue>

#include "engine/builtin/cell_source.h"
#include "engine/formats/xlsx/formulas.h"
#include "engine/formats/xlsx/write/export.h"
#include "engine/formats/xlsx/write/package.h"
#include "engine/formats/xlsx/xml.h"

namespace sheaf::xlsx {
namespace {

using std::string_view;

void append_integer(std::string& text, size_t number) {
  char digits[20];
  text.append(digits, std::to_chars(digits, std::end(digits), number).ptr - digits);
}

class CellsWriter {
 public:
  CellsWriter(Package& package, Workbook& workbook, int sheet, const FileSpelling& file)
      : package_(package), workbook_(workbook), sheet_(sheet), file_(file), hidden_(workbook.hidden_rows(sheet)) {}

  // Row by row, over the cells with a value and those whose formula gives a blank.
  void write() {
    for (FormulaRun& run : workbook_.formula_runs(sheet_)) {
      upcoming_.emplace(run.cells.corner(), runs_.size());
      runs_.push_back({std::move(run)});
    }
    workbook_.for_each_value(sheet_, [&](Cell cell, const Value& value) {
      while (!upcoming_.empty() && upcoming_.top().first < cell) write_next_formula({});
      if (!upcoming_.empty() && upcoming_.top().first == cell) return write_next_formula(value);
      const Column& column = column_at(cell.column);
      if (column.spill_bottom < cell.row) return write_cell(cell, value, "", "", false);
      write_cell(cell, value, "", column.is_spill_wrapped ? element("", wrap(kSpilledCell, value)) : "", true);
    });
    while (!upcoming_.empty()) write_next_formula({});
    // A last row at the sheet's edge is the sign by which a reader knows that ranges were open.
    const int last = std::max(has_closed_range_ ? workbook_.sheet_size(sheet_).rows - 1 : -1,
                              hidden_.empty() ? -1 : hidden_.back().last);
    if (last > row_) start_row(last);
    if (row_ >= 0) package_.tail() += "</row>";
  }

 private:
  struct Run : FormulaRun {
    std::string shared;  // the <f> of all cells but the first, if they share its text
  };
  struct Column {
    std::string cell_start;  // such as `<c r="AB`
    int spill_bottom = -1;   // of the latest spill here
    bool is_spill_wrapped = false;
  };

  static std::string element(string_view attributes, string_view formula) {
    return fmt::format("<f{}>{}</f>", attributes, escape(formula));
  }

  Column& column_at(int index) {
    while (int(columns_.size()) <= index) columns_.push_back({"<c r=\"" + column_name(int(columns_.size()))});
    return columns_[index];
  }

  void write_next_formula(const Value& result) {
    const auto [cell, index] = upcoming_.top();
    upcoming_.pop();
    Run& run = runs_[index];
    if (cell.row < run.cells.bottom) upcoming_.emplace(Cell{sheet_, cell.row + 1, cell.column}, index);
    if (!run.shared.empty()) return write_cell(cell, result, "", run.shared, true);

    const Range area = workbook_.spill_at(cell).value_or(Range::of(cell));
    CellFormula written = cell_formula(*run.formula, area, result, workbook_, file_);
    has_closed_range_ = has_closed_range_ || written.is_closed;
    for (int column = area.left; column <= area.right && !area.is_cell(); ++column) {
      column_at(column).spill_bottom = area.bottom;
      column_at(column).is_spill_wrapped = written.is_wrapped;
    }
    if (written.attributes.empty() && !written.is_wrapped && !written.is_closed && is_sharable(run, cell)) {
      written.attributes = fmt::format(R"( t="shared" ref="{}" si="{}")", range_name(run.cells), shared_count_);
      run.shared = fmt::format(R"(<f t="shared" si="{}"/>)", shared_count_++);
    }
    write_cell(cell, result, written.reads_back ? "" : attribute("sheaf:source", written.source),
               element(written.attributes, written.text), true);
  }

  bool is_sharable(const FormulaRun& run, Cell first) {
    if (run.cells.is_cell() || first != run.cells.corner()) return false;
    for (int row = 0; row < run.cells.rows(); ++row)
      if (const auto spill = workbook_.spill_at(run.cells.at(row, 0)); spill && !spill->is_cell()) return false;
    return true;
  }

  // Hidden rows on the way are listed too.
  void start_row(int row) {
    while (row_ < row) {
      while (next_hidden_ < hidden_.size() && hidden_[next_hidden_].last <= row_) ++next_hidden_;
      const HiddenRows* hidden =
          next_hidden_ < hidden_.size() && hidden_[next_hidden_].first <= row ? &hidden_[next_hidden_] : nullptr;
      std::string& xml = package_.tail();
      xml += row_ >= 0 ? "</row><row r=\"" : "<row r=\"";
      row_ = hidden ? std::max(hidden->first, row_ + 1) : row;
      row_name_.clear();
      append_integer(row_name_, row_ + 1);
      row_name_ += '"';
      xml += row_name_;
      if (hidden) xml += hidden->is_filtered ? R"( hidden="1" sheaf:filtered="1")" : R"( hidden="1")";
      xml += '>';
    }
  }

  void write_cell(Cell cell, const Value& value, string_view own_attributes, string_view formula, bool is_calculated) {
    start_row(cell.row);
    std::string& xml = package_.tail();
    xml.append(column_at(cell.column).cell_start).append(row_name_);
    if (!value.format().is_automatic()) {
      append_integer(xml += " s=\"", package_.style_of(value.format()));
      xml += '"';
    }
    if (value.is_text() && !is_calculated) {
      append_integer(xml += R"( t="s"><v>)", package_.index_of(value));
    } else {
      if (!value.is_number()) xml.append(" t=\"").append(stored_type(value, is_calculated)) += '"';
      if (formula.empty())
        xml += "><v>";
      else
        xml.append(own_attributes).append(">").append(formula).append("<v>");
      append_stored(xml, value);
    }
    xml += "</v></c>";
  }

  using NextCell = std::pair<Cell, size_t>;  // of a run, and that run's index

  Package& package_;
  Workbook& workbook_;
  const int sheet_;
  const FileSpelling& file_;
  const std::span<const HiddenRows> hidden_;
  size_t next_hidden_ = 0;
  std::vector<Run> runs_;
  std::priority_queue<NextCell, std::vector<NextCell>, std::greater<>> upcoming_;
  std::vector<Column> columns_;
  int row_ = -1;
  std::string row_name_;  // its number and a closing quote
  int shared_count_ = 0;
  bool has_closed_range_ = false;
};

}  // namespace

void write_cells(Package& package, Workbook& workbook, int sheet, const FileSpelling& file) {
  CellsWriter(package, workbook, sheet, file).write();
}

}  // namespace sheaf::xlsx
