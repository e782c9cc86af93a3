#include "engine/tools/grid/clip.h"

#include <fmt/format.h>

#include "engine/formats/input.h"
#include "engine/formats/loading.h"
#include "engine/formats/sheet/pasted_table.h"
#include "engine/formats/sheet/sheet_layout.h"
#include "engine/formats/spelling.h"
#include "engine/tools/debug/preview.h"
#include "engine/tools/grid/typing.h"

namespace sheaf {
namespace {

constexpr int64_t kMostCells = 10'000'000;

void require_room(const Range& cells) {
  if (cells.bottom >= kMaxRows || cells.right >= kMaxColumns) throw LimitError("the cells would run off the sheet");
  if (cells.size().count() > kMostCells)
    throw LimitError(fmt::format("at most {} cells can be copied or pasted at once", grouped(kMostCells)));
}

bool are_one_fill(const FormulaRun& a, const FormulaRun& b) {
  return a.formula == b.formula || same_when_filled(*a.formula, *b.formula);
}

}  // namespace

Clip::Clip(const Range& source) : source_(source) {
  require_room(source);
  inputs_.resize(size_t(source.size().count()));
}

std::string& Clip::input_at(Cell cell) {
  return inputs_[size_t(cell.row - source_.top) * source_.columns() + (cell.column - source_.left)];
}

Clip Clip::copy(Workbook& workbook, const Range& cells) {
  Clip clip(cells);
  const auto take = [&](Cell cell, const Value& value) {
    clip.input_at(cell) = write_input(value, workbook.conventions());
  };
  workbook.for_each_input(cells, take);
  clip.formulas_ = workbook.formula_runs(cells);
  // A spill from outside comes in over the top or the left edge.
  for (int i = 1 - cells.rows(); i < cells.columns(); ++i) {
    const Cell edge = cells.at(std::max(-i, 0), std::max(i, 0));
    const std::optional<Range> spill = clip.input_at(edge).empty() ? workbook.spill_at(edge) : std::nullopt;
    if (!spill || cells.contains(spill->corner())) continue;
    for (Cell cell = edge; cell.row <= std::min(spill->bottom, cells.bottom); ++cell.row) {
      for (cell.column = edge.column; cell.column <= std::min(spill->right, cells.right); ++cell.column)
        take(cell, workbook.value(cell));
    }
  }
  return clip;
}

Clip Clip::cut(Session& session, const Range& cells) {
  Workbook& workbook = session.workbook();
  if (const std::vector<Range> readers = workbook.dependents(cells); !readers.empty()) {
    throw FileError("",
                    fmt::format("{} reads these cells and would not follow them; copy, paste and clear them instead",
                                workbook.address(readers[0])));
  }
  Clip clip = copy(workbook, cells);
  clip.keeps_references_ = true;
  clear_cells(session, cells);
  return clip;
}

Clip Clip::read(std::string_view text, const Workbook& workbook, Cell corner) {
  const std::vector<std::vector<std::string_view>> rows = pasted_fields(text);
  size_t width = 0;
  for (const auto& fields : rows) width = std::max(width, fields.size());
  Clip clip(Range::of(corner, {int(rows.size()), int(width)}));
  for (size_t column = 0; column < width; ++column) {
    poll_loading(workbook);
    for (size_t row = 0; row < rows.size(); ++row) {
      const Cell cell = clip.source_.at(int(row), int(column));
      std::string input = column < rows[row].size() ? pasted_input(rows[row][column]) : "";
      if (!is_formula_input(input)) {
        clip.input_at(cell) = std::move(input);
        continue;
      }
      FormulaRun run{Range::of(cell)};
      try {
        run.formula = formula_from(input, workbook, {cell.row, cell.column});
      } catch (const FileError& error) {
        throw FileError("", fmt::format("the formula for {}: {}", cell_name(cell.row, cell.column), error.what()));
      }
      FormulaRun* above = clip.formulas_.empty() ? nullptr : &clip.formulas_.back();
      if (above && above->cells.at(above->cells.rows(), 0) == cell && are_one_fill(*above, run)) {
        ++above->cells.bottom;
      } else {
        clip.formulas_.push_back(std::move(run));
      }
    }
  }
  return clip;
}

Range Clip::paste(Session& session, Range target) const {
  const auto fitted = [&](int room, int length) {
    return keeps_references_ ? length : std::max(room / length, 1) * length;
  };
  target =
      Range::of(target.corner(), {fitted(target.rows(), source_.rows()), fitted(target.columns(), source_.columns())});
  require_room(target);
  session.as_one_edit([&] {
    paste_inputs(session, target);
    paste_formulas(session, target);
  });
  return target;
}

// Neighbouring columns go in together, which the source keeps as one table. A column of formulas is left out of it.
void Clip::paste_inputs(Session& session, const Range& target) const {
  const int width = source_.columns();
  std::vector<int> formula_rows(width);
  for (const FormulaRun& run : formulas_) formula_rows[run.cells.left - source_.left] += run.cells.rows();
  const auto has_inputs = [&](int column) { return formula_rows[column % width] < source_.rows(); };
  const auto value_at = [&](int row, int column) {
    return read_input(inputs_[size_t(row % source_.rows()) * width + column % width], session.workbook().conventions());
  };
  const bool is_fill = source_.rows() == 1 && (target.rows() > 1 || width == 1);
  for (int left = 0, right = 1; left < target.columns(); left = right++) {
    if (!has_inputs(left)) continue;
    while (right < target.columns() && has_inputs(right) && (!is_fill || width == 1)) ++right;
    const Range cells = Range::of(target.at(0, left), {target.rows(), right - left});
    std::vector<Value> values;
    for (int row = 0; row < (is_fill ? 1 : cells.rows()); ++row) {
      for (int column = left; column < right; ++column) values.push_back(value_at(row, column));
    }
    if (std::ranges::all_of(values, &Value::is_blank)) {
      clear_cells(session, cells);
    } else {
      is_fill ? session.set(cells, values[0]) : session.set(cells, values);
    }
  }
}

void Clip::paste_formulas(Session& session, const Range& target) const {
  std::vector<FormulaRun> runs;
  for (const auto& [cells, formula] : formulas_) {
    // A run as high as the block goes on through its repeats.
    const int period = cells.rows() == source_.rows() ? target.rows() : source_.rows();
    const int height = cells.rows() == source_.rows() ? target.rows() : cells.rows();
    for (int column = cells.left - source_.left; column < target.columns(); column += source_.columns()) {
      for (int row = cells.top - source_.top; row < target.rows(); row += period)
        runs.push_back({Range::of(target.at(row, column), {height, 1}), formula});
    }
  }
  const Position moved =
      keeps_references_ ? Position{target.top - source_.top, target.left - source_.left} : Position();
  for (const auto& [cells, formula] : join_across(std::move(runs), are_one_fill)) {
    poll_loading(session.workbook());
    const Position written{cells.top - moved.row, cells.left - moved.column};
    session.type(cells, '=' + spell(*formula, written, spelling_of(session.workbook().conventions())));
  }
}

void fill_cells(Session& session, const Range& cells, FillDirection direction) {
  const bool is_down = direction == FillDirection::down;
  int Range::*const first = is_down ? &Range::top : &Range::left;
  int Range::*const last = is_down ? &Range::bottom : &Range::right;
  Range source = cells;
  Range target = cells;
  source.*first -= int{cells.*first == cells.*last};
  if (source.*first < 0) return;
  source.*last = source.*first;
  target.*first = source.*first + 1;
  Clip::copy(session.workbook(), source).paste(session, target);
}

}  // namespace sheaf
