// Writes the cells of one worksheet as Google's export does.
#include <fmt/core.h>

#include "engine/formats/spelling.h"
#include "engine/formats/xlsx/formulas.h"
#include "engine/formats/xlsx/package.h"
#include "engine/formats/xlsx/xml.h"
#include "engine/value/error.h"
#include "engine/value/locale/number_text.h"

namespace sheaf::xlsx {
namespace {

using std::string_view;

class CellsWriter {
 public:
  CellsWriter(Package& package, Workbook& workbook, const std::vector<std::string>& sheet_names)
      : package_(package), workbook_(workbook), names_(sheet_names), spelling_(spelling_of(workbook.conventions())) {}

  // Row by row, over the cells with a value and those whose formula gives a blank.
  void write(int sheet) {
    std::map<Cell, Run> upcoming;  // by each run's next cell
    for (FormulaRun& run : workbook_.formula_runs(sheet)) upcoming.emplace(run.cells.corner(), Run{run});
    const auto write_formula = [&](const Value& result) {
      auto next = upcoming.extract(upcoming.begin());
      formula_cell(next.key(), next.mapped(), result);
      if (next.key().row++ < next.mapped().cells.bottom) upcoming.insert(std::move(next));
    };
    workbook_.for_each_value(sheet, [&](Cell cell, const Value& value) {
      while (!upcoming.empty() && upcoming.begin()->first < cell) write_formula({});
      if (!upcoming.empty() && upcoming.begin()->first == cell) return write_formula(value);
      const auto spill = spills_.find(cell.column);
      if (spill == spills_.end() || spill->second.bottom < cell.row) return write_cell(cell, value, "", "", true);
      write_cell(cell, value, "", spill->second.is_wrapped ? element("", wrap(kSpilledCell, value)) : "", false);
    });
    while (!upcoming.empty()) write_formula({});
    if (row_ >= 0) package_.append("</row>");
    // The sign by which a reader knows that ranges were open.
    const int rows = workbook_.sheet_size(sheet).rows;
    if (has_closed_range_ && rows > row_ + 1) package_.append(fmt::format(R"(<row r="{}"/>)", rows));
  }

 private:
  // A formula and its place in the file.
  struct Run : FormulaRun {
    int shared_index = -1;
  };
  struct Spill {
    int bottom = 0;
    bool is_wrapped = false;
  };

  static std::string element(string_view attributes, string_view formula) {
    return fmt::format("<f{}>{}</f>", attributes, escape(formula));
  }

  void formula_cell(Cell cell, Run& run, const Value& result) {
    if (run.shared_index >= 0)
      return write_cell(cell, result, "", fmt::format(R"(<f t="shared" si="{}"/>)", run.shared_index), false);
    const Formula& formula = *run.formula;
    const Exported exported = export_formula(formula, cell, Role::cell, workbook_, names_);
    has_closed_range_ = has_closed_range_ || exported.is_closed;
    const Range area = workbook_.spill_at(cell).value_or(Range::of(cell));
    for (int column = area.left; column <= area.right && !area.is_cell(); ++column)
      spills_[column] = {area.bottom, exported.needs_wrapper};

    const bool is_array = !exported.needs_wrapper && (exported.is_array || !area.is_cell());
    std::string kind;
    if (is_array) {
      kind = fmt::format(R"( t="array" ref="{}")", range_name(area));
    } else if (!exported.needs_wrapper && !exported.is_closed && is_sharable(run, cell)) {
      run.shared_index = shared_count_++;
      kind = fmt::format(R"( t="shared" ref="{}" si="{}")", range_name(run.cells), run.shared_index);
    }
    const std::string source = spell(formula, {cell.row, cell.column}, spelling_);
    const bool reads_back =
        !is_array && source == without_prefixes(exported.text) && spelling_ == Spelling::decimal_point;
    write_cell(cell, result, reads_back ? "" : attribute("sheaf:source", source),
               element(kind, exported.needs_wrapper ? wrap(exported.text, result) : exported.text), false);
  }

  bool is_sharable(const FormulaRun& run, Cell first) {
    if (run.cells.is_cell() || first != run.cells.corner()) return false;
    for (int row = 0; row < run.cells.rows(); ++row)
      if (const auto spill = workbook_.spill_at(run.cells.at(row, 0)); spill && !spill->is_cell()) return false;
    return true;
  }

  // As Google does, a calculated error is written as text, and a blank as empty text.
  void write_cell(Cell cell, const Value& value, string_view own_attributes, string_view formula, bool is_constant) {
    if (cell.row != row_) package_.append(fmt::format(R"({}<row r="{}">)", row_ >= 0 ? "</row>" : "", cell.row + 1));
    row_ = cell.row;
    string_view type = R"( t="str")";
    std::string text;
    if (value.is_number()) {
      type = "";
      text = exact_number(value.number());
    } else if (value.is_boolean()) {
      type = R"( t="b")";
      text = value.boolean() ? "1" : "0";
    } else if (value.is_error()) {
      type = is_constant ? R"( t="e")" : type;
      text = error_code(value.error().kind);
    } else if (value.is_text() && is_constant) {
      type = R"( t="s")";
      text = std::to_string(package_.index_of(value));
    } else if (value.is_text()) {
      text = escape(value.text());
    }
    const std::string style =
        value.format().is_automatic() ? "" : fmt::format(R"( s="{}")", package_.style_of(value.format()));
    package_.append(fmt::format(R"(<c r="{}"{}{}{}>{}<v>{}</v></c>)", cell_name(cell.row, cell.column), style, type,
                                own_attributes, formula, text));
  }

  Package& package_;
  Workbook& workbook_;
  const std::vector<std::string>& names_;
  const Spelling spelling_;
  int row_ = -1;
  int shared_count_ = 0;
  bool has_closed_range_ = false;
  std::map<int, Spill> spills_;  // the latest in each column
};

}  // namespace

void write_cells(Package& package, Workbook& workbook, int sheet, const std::vector<std::string>& sheet_names) {
  CellsWriter(package, workbook, sheet_names).write(sheet);
}

}  // namespace sheaf::xlsx
