#include "engine/tools/info.h"

#include <algorithm>
#include <map>

#include "engine/formats/loading.h"
#include "engine/formats/spelling.h"

namespace sheaf {
namespace {

// The cells that formulas read.
class ReadCells {
 public:
  ReadCells(Workbook& workbook, const std::vector<SheetInfo>& sheets) : columns_(sheets.size()) {
    std::vector<Range> ranges;
    for (int sheet = 0; sheet < workbook.sheet_count(); ++sheet) {
      for (const FormulaRun& run : workbook.formula_runs(sheet)) add_reads(workbook, run.cells, ranges);
      columns_[sheet].resize(sheets[sheet].used.columns);
    }
    std::ranges::sort(ranges);
    ranges.erase(std::unique(ranges.begin(), ranges.end()), ranges.end());
    for (const Range& range : ranges) {
      auto& columns = columns_[range.sheet];
      for (int column = range.left; column <= range.right && column < std::ssize(columns); ++column) {
        std::vector<Rows>& rows = columns[column];
        if (rows.empty() || rows.back().bottom + 1 < range.top) rows.push_back({range.top, range.bottom});
        rows.back().bottom = std::max(rows.back().bottom, range.bottom);
      }
    }
  }

  bool overlaps(const Range& cells) const {
    const auto& columns = columns_[cells.sheet];
    for (int column = cells.left; column <= cells.right && column < std::ssize(columns); ++column) {
      const auto rows = std::ranges::lower_bound(columns[column], cells.top, {}, &Rows::bottom);
      if (rows != columns[column].end() && rows->top <= cells.bottom) return true;
    }
    return false;
  }

 private:
  struct Rows {
    int top;
    int bottom;
  };

  // Each cell is asked, as INDIRECT and OFFSET may lead anywhere. Most only carry on the ranges of the cell above.
  static void add_reads(Workbook& workbook, const Range& run, std::vector<Range>& ranges) {
    poll_loading(workbook);
    std::vector<size_t> latest;  // the place in `ranges` of each range that the cell above read
    for (Cell cell = run.corner(); cell.row <= run.bottom; ++cell.row) {
      const std::vector<Range> reads = workbook.precedents(cell);
      for (size_t i = 0; i < reads.size(); ++i) {
        const Range& read = reads[i];
        Range* above = i < latest.size() ? &ranges[latest[i]] : nullptr;
        if (above && above->sheet == read.sheet && above->left == read.left && above->right == read.right &&
            read.top <= above->bottom + 1 && above->top <= read.bottom + 1) {
          *above = above->joined(read);
          continue;
        }
        (above ? latest[i] : latest.emplace_back()) = ranges.size();
        ranges.push_back(read);
      }
    }
  }

  std::vector<std::vector<std::vector<Rows>>> columns_;  // by sheet and column: rows in order, with gaps between them
};

std::map<Cell, Value> names_of_cells(Workbook& workbook) {
  std::map<Cell, Value> names;
  for (const NamedRange* name : workbook.names()) {
    if (name->target->root().kind != SyntaxKind::reference) continue;
    const std::optional<Range> cells = workbook.evaluate_range(name->target, name->sheet);
    if (cells && cells->is_cell()) names.emplace(cells->corner(), name->name);
  }
  return names;
}

// Finds the labels of one sheet's cells, which must be asked for row by row. Each search stops where the last began, so
// that no cell is looked at twice.
class Labels {
 public:
  Labels(Workbook& workbook, const std::map<Cell, Value>& names, int columns)
      : workbook_(workbook), names_(names), headings_(columns) {}

  LabelledCell label(Cell cell) {
    LabelledCell labelled{cell, workbook_.value(cell), {}, heading(cell)};
    const Found& in_row = last_text_in_row(cell);
    const bool is_beside = in_row.text.is_text() && !has_number_between_;
    labelled.label = is_beside || labelled.heading.is_blank() ? in_row.text : labelled.heading;
    if (const auto name = names_.find(cell); labelled.label.is_blank() && name != names_.end())
      labelled.label = name->second;
    return labelled;
  }

 private:
  struct Found {
    Position asked{-1, -1};
    Value text;
  };

  Value constant_text(Cell cell) const {
    Value input = workbook_.input(cell);
    return input.is_text() ? input : Value();
  }

  Value heading(Cell cell) {
    Found& last = headings_[cell.column];
    Cell top = cell;
    while (top.row > 0 && top.row > last.asked.row && !workbook_.value({top.sheet, top.row - 1, top.column}).is_blank())
      --top.row;
    if (top.row > last.asked.row) last.text = constant_text(top);
    const bool is_top = top.row > last.asked.row && top == cell;
    last.asked = {cell.row, cell.column};
    return is_top ? Value() : last.text;
  }

  const Found& last_text_in_row(Cell cell) {
    const int first = in_row_.asked.row == cell.row ? in_row_.asked.column : 0;
    if (in_row_.asked.row != cell.row) in_row_.text = {};
    for (Cell other{cell.sheet, cell.row, first}; other.column < cell.column; ++other.column) {
      if (Value text = constant_text(other); text.is_text()) {
        in_row_.text = std::move(text);
        has_number_between_ = false;
      } else {
        has_number_between_ = has_number_between_ || !workbook_.value(other).is_blank();
      }
    }
    in_row_.asked = {cell.row, cell.column};
    return in_row_;
  }

  Workbook& workbook_;
  const std::map<Cell, Value>& names_;
  std::vector<Found> headings_;  // by column
  Found in_row_;
  bool has_number_between_ = false;  // or any other value, between that text and the cell
};

std::vector<Cell> unread_formulas(Workbook& workbook, int sheet, const ReadCells& read, SheetInfo& counts) {
  std::vector<Cell> cells;
  for (const FormulaRun& run : workbook.formula_runs(sheet)) {
    counts.formulas += run.cells.rows();
    for (Cell cell = run.cells.corner(); cell.row <= run.cells.bottom; ++cell.row) {
      if (read.overlaps(Range::of(cell))) continue;
      if (const auto spill = workbook.spill_at(cell); !spill || !read.overlaps(*spill)) cells.push_back(cell);
    }
  }
  std::ranges::stable_sort(cells, {}, &Cell::row);
  return cells;
}

}  // namespace

WorkbookInfo info(Workbook& workbook) {
  WorkbookInfo found{.functions = functions_in_use(workbook)};
  for (int sheet = 0; sheet < workbook.sheet_count(); ++sheet) found.sheets.push_back({workbook.used_size(sheet)});
  const ReadCells read(workbook, found.sheets);
  const std::map<Cell, Value> names = names_of_cells(workbook);
  for (int sheet = 0; sheet < workbook.sheet_count(); ++sheet) {
    SheetInfo& counts = found.sheets[sheet];
    const auto add = [&](const std::vector<Cell>& cells, std::vector<LabelledCell>& list) {
      Labels labels(workbook, names, counts.used.columns);
      for (const Cell cell : cells) list.push_back(labels.label(cell));
    };
    std::vector<Cell> inputs;
    workbook.for_each_input(sheet, [&](Cell cell, const Value& /*value*/) {
      ++counts.constants;
      if (read.overlaps(Range::of(cell))) inputs.push_back(cell);
    });
    add(inputs, found.inputs);
    add(unread_formulas(workbook, sheet, read, counts), found.outputs);
  }
  return found;
}

std::vector<LabelledRange> in_blocks(const std::vector<LabelledCell>& cells) {
  std::vector<LabelledRange> blocks;
  std::map<std::pair<int, int>, std::vector<const LabelledCell*>> open;  // the latest adjacent cells of each column
  const auto close = [&](std::vector<const LabelledCell*>& column) {
    // Cells that have a label each may be a form to fill in.
    const bool is_form = !identical(column.back()->label, column.back()->heading);
    if (column.size() > (is_form ? 40 : 5)) {
      blocks.push_back({Range::of(column[0]->cell, {int(column.size()), 1}), column[0]});
    } else {
      for (const LabelledCell* one : column) blocks.push_back({Range::of(one->cell), one});
    }
    column.clear();
  };
  for (const LabelledCell& one : cells) {
    std::vector<const LabelledCell*>& column = open[{one.cell.sheet, one.cell.column}];
    if (!column.empty() && column.back()->cell.row + 1 != one.cell.row) close(column);
    column.push_back(&one);
  }
  for (auto& [place, column] : open) close(column);
  std::ranges::sort(blocks, {}, &LabelledRange::cells);
  return blocks;
}

}  // namespace sheaf
