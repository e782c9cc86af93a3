// What the sheets hold: values, runs of formulas, formats, and which cells are pending. It calculates nothing.
#pragma once

#include <map>
#include <string>

#include "engine/grid/column.h"
#include "engine/grid/run.h"

namespace sheaf {

struct SheetColumn {
  // The format set on a row, and the last row that surely has the same.
  std::pair<std::optional<Format>, int> format_at(int row) const;
  // As CellSource::add_changed_rows.
  bool add_changed_rows(int top, uint64_t since, std::vector<int>& rows) const;

  Column values;
  RowSet pending;
  RowSet in_progress;       // of the pending, or in an open cycle; but not the cell that a calculation starts from
  std::map<int, Run> runs;  // by their first row
  std::map<int, std::optional<Format>> formats;  // each holds from its row to the next
  uint64_t stamp = 0;                            // counts changes to cells that were calculated
  std::vector<Rows> changes;                     // the latest of those, in a ring
};

struct Sheet {
  Size size() const {
    return {std::max({declared.rows, entered.rows, spilled.rows}),
            std::max({declared.columns, entered.columns, spilled.columns})};
  }

  std::string name;
  Size declared;
  Size entered;  // how far inputs and formulas have ever reached
  Size spilled;
  int anchor_rows = 0;  // how far down formulas have ever given arrays
  uint64_t stamp = 0;   // the sum of its columns' stamps
  std::vector<std::unique_ptr<SheetColumn>> columns;
};

class Grid {
 public:
  const SheetColumn* find_column(int sheet, int index) const {
    const auto& columns = sheets[sheet].columns;
    return size_t(index) < columns.size() ? columns[index].get() : nullptr;
  }
  SheetColumn& column(int sheet, int index) {
    const SheetColumn* found = find_column(sheet, index);
    return found ? const_cast<SheetColumn&>(*found) : add_column(sheet, index);
  }
  // Calls visit(index, column) for those of the range that exist.
  template <class Visit>
  void for_each_column(const Range& range, Visit&& visit) const {
    const auto& columns = sheets[range.sheet].columns;
    for (int index = range.left; index <= range.right && size_t(index) < columns.size(); ++index) {
      if (columns[index]) visit(index, *columns[index]);
    }
  }
  // Calls visit(run) for those that overlap the range.
  template <class Visit>
  void for_each_run(const Range& range, Visit&& visit) const {
    for_each_column(range, [&](int /*index*/, SheetColumn& column) {
      auto run = first_run_from(column, range.top);
      for (; run != column.runs.end() && run->first <= range.bottom; ++run) visit(run->second);
    });
  }
  // Calls visit(cell, value) for those that are not blank, column by column, until it returns false.
  template <class Visit>
  void for_each_value(const Range& range, Visit&& visit) const;

  Range whole_sheet(int sheet) const { return Range::of({sheet, 0, 0}, {kMaxRows, kMaxColumns}); }
  Value peek(Cell cell) const {
    const SheetColumn* column = find_column(cell.sheet, cell.column);
    return column ? column->values.peek(cell.row) : Value();
  }
  Run* find_run(Cell cell) const;
  int64_t format_count() const { return format_count_; }  // of the entries in the columns' formats
  int64_t cell_count() const { return std::max(value_count_, formula_count_); }

  // These give numbers the cells' formats. What a cell held lives on until release_replaced, as it may be borrowed.
  void write(Cell cell, Value value);
  void write_values(Cell top, std::span<Value> values);  // moves from them
  void write_numbers(Cell top, std::span<const double> numbers, Format format);
  void clear_values(const Range& range);
  void release_replaced() { replaced_.clear(); }
  // Says that calculated cells of the range have changed.
  void touch(const Range& range);

  void remove_formulas(const Range& range);
  // To cells that have none. They become pending.
  void add_formulas(const Range& range, const FormulaPtr& formula);
  void set_format(const Range& range, std::optional<Format> format);

  // Gives the span of the run's rows that were not pending before.
  std::optional<Rows> mark_pending(Run& run, Rows rows);
  // Puts a run in the lists that its program calls for, and drops its edges.
  void enlist(Run& run);

  RectangleIndex<Reader> readers;  // before the runs, whose edges are in it
  std::vector<Sheet> sheets;
  uint64_t layout = 1;       // counts changes to the formulas, and to which cells hold an input
  bool keeps_trees = false;  // of shelved formulas
  RunList pending{RunListId::pending};
  RunList set_aside{RunListId::set_aside};  // pending too, but nothing that was read needs them
  RunList unindexed{RunListId::unindexed};
  RunList volatiles{RunListId::is_volatile};
  RunList layout_watchers{RunListId::watches_layout};  // they depend on a sheet's size, or look names up as they run

 private:
  using RunIterator = std::map<int, Run>::iterator;

  static RunIterator first_run_from(SheetColumn& column, int row);
  SheetColumn& add_column(int sheet, int index);
  std::shared_ptr<SharedFormula> new_shared_formula(const FormulaPtr& formula, size_t hash, bool is_for_one_cell);
  void split(SheetColumn& column, int row);
  void copy_lists(const Run& from, Run& to);
  RunIterator erase(SheetColumn& column, RunIterator run);

  std::vector<Value> replaced_;
  std::shared_ptr<const std::string> last_file_;  // of a shelved formula
  int64_t value_count_ = 0;
  int64_t formula_count_ = 0;
  int64_t format_count_ = 0;
};

template <class Visit>
void Grid::for_each_value(const Range& range, Visit&& visit) const {
  bool goes_on = true;
  for_each_column(range, [&](int index, const SheetColumn& column) {
    for (int row = range.top; goes_on && row <= range.bottom && row < column.values.end();) {
      const CellBlock cells = column.values.block(row, range.bottom - row + 1);
      for (int i = 0; goes_on && (cells.numbers || cells.values) && i < cells.count; ++i) {
        const Value value = column.values.peek(row + i);
        goes_on = value.is_blank() || visit(Cell{range.sheet, row + i, index}, value);
      }
      row += cells.count;
    }
  });
}

}  // namespace sheaf
