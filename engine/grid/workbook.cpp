#include "engine/grid/workbook.h"

#include <fmt/format.h>

#include "engine/grid/workbook_parts.h"
#include "engine/value/assert.h"
#include "engine/value/dates.h"

namespace sheaf {
namespace {

constexpr int64_t kMaxFormatChanges = 12'000'000;  // above one for each cell that Sheets allows

// Row by row over the cells that are not blank.
void visit_rows(const Grid& grid, int sheet, const std::function<void(Cell, const Value&)>& visit) {
  for (int top = 0;; top += kChunkRows) {
    std::vector<std::pair<int, Rows>> stored;  // by column
    Rows rows{kMaxRows, -1};
    bool goes_on = false;
    grid.for_each_column(grid.whole_sheet(sheet), [&](int index, const SheetColumn& column) {
      goes_on |= column.values.end() > top;
      const std::optional<Rows> own = column.values.stored_rows(top);
      if (!own) return;
      stored.emplace_back(index, *own);
      rows = {std::min(rows.first, own->first), std::max(rows.last, own->last)};
    });
    if (!goes_on) return;
    for (int row = rows.first; row <= rows.last; ++row) {
      for (const auto& [column, own] : stored) {
        if (row < own.first || row > own.last) continue;
        const Cell cell{sheet, row, column};
        if (const Value value = grid.peek(cell); !value.is_blank()) visit(cell, value);
      }
    }
  }
}

}  // namespace

Workbook::Workbook(const BuiltinRegistry& functions) : parts_(std::make_unique<Parts>(functions)) {}
Workbook::Workbook(Workbook&& other) noexcept = default;
Workbook& Workbook::operator=(Workbook&& other) noexcept = default;
Workbook::~Workbook() = default;

Workbook::Workbook(const Workbook& other) : Workbook(other.builtins()) {
  parts_->conventions = other.conventions();
  parts_->names = other.parts_->names;
  parts_->iteration = other.iteration();
  parts_->hidden_rows = other.parts_->hidden_rows;
  set_options(other.options());
  for (const Sheet& sheet : other.parts_->grid.sheets) {
    const int index = sheet_count();
    parts_->grid.sheets.push_back({sheet.name, sheet.declared, sheet.entered});
    for (const auto& [cells, format] : other.formats(index)) set_format(cells, format);
    other.for_each_input(index, [&](Cell cell, const Value& value) { parts_->grid.write(cell, value); });
    for (const auto& [cells, formula] : other.formula_runs(index)) set_formula(cells, formula);
  }
  parts_->stored = other.parts_->stored.fresh_copy();
}

const Scope& Workbook::scope() const { return parts_->names; }
const BuiltinRegistry& Workbook::builtins() const { return parts_->names.builtins(); }
const CalculationOptions& Workbook::options() const { return parts_->options; }
const Conventions& Workbook::conventions() const { return parts_->conventions; }
Iteration Workbook::iteration() const { return parts_->iteration; }

void Workbook::set_builtins(const BuiltinRegistry& functions) {
  parts_->names.set_builtins(functions);
  parts_->invalidate_all();
}

void Workbook::set_options(CalculationOptions options) {
  parts_->options = std::move(options);
  parts_->grid.keeps_trees = parts_->options.keeps_trees;
  parts_->names.set_hint(parts_->options.hint_for_unknown_name);
  if (const std::optional<double> now = parts_->options.now) {
    parts_->conventions.set_current_year(civil_date(int64_t(std::floor(*now))).year);
  } else {
    parts_->conventions.set_current_year(0);
  }
  reseed(parts_->options.seed.value_or(parts_->seed + parts_->draws_started));
  parts_->invalidate_all();
}

void Workbook::set_clock(std::optional<double> now) {
  parts_->options.now = now;
  parts_->is_edited = true;
  parts_->keeps_settings = false;
}

void Workbook::reseed(uint64_t seed) {
  parts_->seed = seed;
  parts_->draws_started = 0;
  parts_->is_edited = true;
}

bool Workbook::set_locale(std::string_view name) {
  if (!parts_->conventions.set_locale(name)) return false;
  parts_->invalidate_all();
  return true;
}

bool Workbook::set_timezone(std::string_view name) {
  parts_->is_edited = true;
  return parts_->conventions.set_timezone(name);
}

void Workbook::set_iteration(Iteration iteration) {
  parts_->iteration = iteration;
  parts_->invalidate_all();
  // A cycle would otherwise go on from the errors that it had.
  for (int sheet = 0; sheet < sheet_count() && parts_->has_calculated; ++sheet)
    for (const FormulaRun& run : formula_runs(sheet)) parts_->grid.clear_values(run.cells);
}

int Workbook::add_sheet(std::string_view name) {
  if (const std::optional<int> sheet = find_sheet(name)) return *sheet;
  if (sheet_count() == kMaxSheets) throw LimitError(fmt::format("a workbook has at most {} sheets", kMaxSheets));
  parts_->names.add_sheet(name);
  parts_->grid.sheets.push_back({std::string(name), kDefaultSheetSize});
  parts_->redefine_sheet(name);
  // What was kept about a removed sheet of this index must not pass for current.
  parts_->grid.sheets.back().stamp = parts_->generation << 32;
  return sheet_count() - 1;
}

void Workbook::remove_last_sheet() {
  const std::string name = parts_->grid.sheets.back().name;
  SHEAF_ASSERT(formula_runs(sheet_count() - 1).empty());
  parts_->redefine_sheet(name);
  parts_->cell_evaluator.evaluator().forget();
  parts_->names.remove_sheet(name);
  parts_->grid.sheets.pop_back();
}

std::optional<int> Workbook::find_sheet(std::string_view name) const { return parts_->names.find_sheet(name); }
int Workbook::sheet_count() const { return int(parts_->grid.sheets.size()); }
const std::string& Workbook::sheet_name(int sheet) const { return parts_->grid.sheets[sheet].name; }
Size Workbook::declared_size(int sheet) const { return parts_->grid.sheets[sheet].declared; }
Size Workbook::sheet_size(int sheet) const { return parts_->grid.sheets[sheet].size(); }

Size Workbook::entered_size(int sheet) const { return parts_->grid.sheets[sheet].entered; }

void Workbook::set_entered_size(int sheet, Size size) {
  const Size before = sheet_size(sheet);
  parts_->grid.sheets[sheet].entered = size;
  if (parts_->has_calculated && sheet_size(sheet) != before) parts_->invalidation.after_resize(sheet);
}

void Workbook::declare_size(int sheet, Size size) {
  parts_->check_room(Range::of({sheet, 0, 0}, size), 0);
  parts_->grid.sheets[sheet].declared = size;
  parts_->is_edited = true;
  // Whether a spill may grow its sheet depends on the size that it first met.
  if (!parts_->spills.empty()) parts_->invalidate(parts_->grid.whole_sheet(sheet));
  if (parts_->has_calculated) parts_->invalidation.after_resize(sheet);
}

void Workbook::set_hidden_rows(int sheet, std::vector<HiddenRows> rows) {
  // How many stretches of each kind begin at a row, less those that have ended.
  std::map<int, std::array<int, 2>> steps;
  for (const auto& [first, last, is_filtered] : rows) {
    ++steps[first][is_filtered];
    --steps[last + 1][is_filtered];
  }
  rows.clear();
  int by_hand = 0, filtered = 0;
  for (auto step = steps.begin(); step != steps.end(); ++step) {
    by_hand += step->second[0];
    filtered += step->second[1];
    if (by_hand + filtered == 0) continue;
    const HiddenRows next{step->first, std::next(step)->first - 1, filtered > 0};
    if (!rows.empty() && rows.back().last + 1 == next.first && rows.back().is_filtered == next.is_filtered) {
      rows.back().last = next.last;
    } else {
      rows.push_back(next);
    }
  }
  parts_->seal_stored();
  parts_->hidden_rows[sheet] = std::move(rows);
  parts_->invalidate_all();
}

std::span<const HiddenRows> Workbook::hidden_rows(int sheet) const { return parts_->cell_evaluator.hidden_rows(sheet); }

void Workbook::set_value(Cell cell, const Value& value) { fill(Range::of(cell), value); }

void Workbook::fill(const Range& range, const Value& value) {
  parts_->replace(range, value.is_blank() ? 0 : range.size().count());
  if (value.is_blank()) return parts_->grid.clear_values(range);
  for (int column = 0; column < range.columns(); ++column) {
    for (int row = 0; row < range.rows(); ++row) {
      const Cell cell = range.at(row, column);
      parts_->grid.write(cell, value.is_error() ? located(value, cell) : value);
    }
  }
}

void Workbook::set_values(Cell top, std::span<Value> column) {
  if (column.empty()) return;
  parts_->replace(Range::of(top, {int(column.size()), 1}), int64_t(column.size()));
  for (size_t i = 0; i < column.size(); ++i) {
    if (column[i].is_error()) column[i] = located(column[i], {top.sheet, top.row + int(i), top.column});
  }
  ++parts_->grid.layout;  // some may be blank
  parts_->grid.write_values(top, column);
}

void Workbook::set_numbers(Cell top, std::span<const double> column, Format format) {
  if (column.empty()) return;
  parts_->replace(Range::of(top, {int(column.size()), 1}), int64_t(column.size()));
  if (column.size() > 1 || std::isnan(column[0])) ++parts_->grid.layout;
  parts_->grid.write_numbers(top, column, format);
}

void Workbook::set_formula(const Range& range, const FormulaPtr& formula) {
  parts_->replace(range, range.size().count(), false);
  parts_->grid.clear_values(range);
  parts_->grid.add_formulas(range, formula);
}

void Workbook::set_format(const Range& range, std::optional<Format> format) {
  parts_->check_room(range, 0);
  if (parts_->grid.format_count() + 2 * int64_t{range.columns()} > kMaxFormatChanges) {
    throw LimitError(
        fmt::format("the format would change over {} times down the workbook's columns", kMaxFormatChanges));
  }
  parts_->change(range);
  parts_->invalidate(range);
  parts_->grid.set_format(range, format);
}

void Workbook::set_stored(Cell cell, const Value& value) {
  parts_->stored.set(cell, value);
  if (!parts_->grid.find_run(cell)) {
    parts_->invalidate(Range{cell.sheet, 0, 0, cell.row, cell.column});  // any of these may have it in its spill
  } else if (parts_->has_calculated) {
    parts_->recalculate({cell});
  }
}

void Workbook::accept_stored_values() { parts_->recalculate(parts_->stored.unseal()); }

void Workbook::define(NamedFunction function) {
  parts_->redefine(function.name);
  parts_->names.define(std::move(function));
}

void Workbook::define(NamedRange range) {
  parts_->redefine(range.name);
  parts_->names.define(std::move(range));
}

// Programs point at definitions, which move when one is removed.
void Workbook::remove_function(std::string_view name) {
  parts_->redefine(name);
  parts_->drop_programs();
  parts_->names.remove_function(name);
}

void Workbook::remove_name(std::string_view name, int scope) {
  parts_->redefine(name);
  parts_->drop_programs();
  parts_->names.remove_range(name, scope);
}

const NamedFunction* Workbook::find_function(std::string_view name) const { return parts_->names.find_function(name); }

const NamedRange* Workbook::find_name(std::string_view name, int from_sheet) const {
  return parts_->names.find_name(name, from_sheet);
}

std::vector<const NamedFunction*> Workbook::functions() const {
  std::vector<const NamedFunction*> all;
  for (const NamedFunction& function : parts_->names.functions()) all.push_back(&function);
  return all;
}

std::vector<const NamedRange*> Workbook::names() const {
  std::vector<const NamedRange*> all;
  for (const NamedRange& range : parts_->names.ranges()) all.push_back(&range);
  return all;
}

void Workbook::calculate() { parts_->calculate(); }
const Counters& Workbook::counters() const { return parts_->cell_evaluator.evaluator().counters(); }

void Workbook::invalidate() { parts_->invalidate_all(); }

Value Workbook::value(Cell cell) {
  parts_->calculate_range(Range::of(cell));
  Value value = parts_->grid.peek(cell);
  value.own();
  return value;
}

std::optional<Value> Workbook::finished_value(Cell cell) const {
  if (!parts_->cell_evaluator.is_finished(Range::of(cell))) return std::nullopt;
  Value value = parts_->grid.peek(cell);
  value.own();
  return value;
}

Value Workbook::values(const Range& range) {
  parts_->calculate_range(range);
  return Table(range, parts_->cell_evaluator).to_array();
}

const CellSource& Workbook::cells() {
  calculate();
  return parts_->cell_evaluator;
}

Value Workbook::evaluate(const FormulaPtr& formula, const Placement& placement) {
  return parts_->evaluate(formula, placement, Evaluator::Want::values);
}

std::optional<Range> Workbook::evaluate_range(const FormulaPtr& formula, int sheet) {
  const Value value = parts_->evaluate(formula, {sheet}, Evaluator::Want::reference);
  return value.is_range() ? std::optional(value.range()) : std::nullopt;
}

Size Workbook::used_size(int sheet) {
  calculate();
  Size size;
  parts_->grid.for_each_column(parts_->grid.whole_sheet(sheet), [&](int index, const SheetColumn& column) {
    const int end =
        std::max(column.values.end(), column.runs.empty() ? 0 : column.runs.rbegin()->second.cells.bottom + 1);
    if (end > 0) size = {std::max(size.rows, end), index + 1};
  });
  return size;
}

void Workbook::for_each_value(int sheet, const std::function<void(Cell, const Value&)>& visit) {
  calculate();
  visit_rows(parts_->grid, sheet, visit);
}

std::optional<Range> Workbook::spill_at(Cell cell) {
  calculate();
  return parts_->spill_at(cell);
}

std::vector<Cell> Workbook::cells_using_stored_values() {
  calculate();
  return parts_->stored.cells_in_use(parts_->grid);
}

std::vector<Cell> Workbook::cells_with_outdated_values() {
  if (!parts_->stored.empty()) calculate();
  return parts_->stored.outdated_cells(parts_->grid);
}

std::vector<Range> Workbook::precedents(Cell cell) {
  calculate();
  const Run* run = parts_->grid.find_run(cell);
  if (!run) return {};
  std::vector<Range> ranges = parts_->ranges_read(*run, cell);
  std::sort(ranges.begin(), ranges.end());
  ranges.erase(std::unique(ranges.begin(), ranges.end()), ranges.end());
  return ranges;
}

std::vector<Range> Workbook::dependents(const Range& range) {
  calculate();
  std::set<Range> ranges;
  parts_->dependencies.add_missing_edges();
  parts_->dependencies.for_each_reader(range, [&](const Run& run, Rows rows) {
    ranges.insert({run.cells.sheet, rows.first, run.cells.left, rows.last, run.cells.left});
  });
  return {ranges.begin(), ranges.end()};
}

FormulaPtr Workbook::formula(Cell cell) const {
  const Run* run = parts_->grid.find_run(cell);
  return run ? run->shared->formula() : nullptr;
}

Value Workbook::input(Cell cell) const {
  Value value = parts_->is_input(cell) ? parts_->grid.peek(cell) : Value();
  value.own();
  return value;
}

void Workbook::for_each_input(int sheet, const std::function<void(Cell, const Value&)>& visit) const {
  visit_rows(parts_->grid, sheet, [&](Cell cell, const Value& value) {
    if (parts_->is_input(cell)) visit(cell, value);
  });
}

void Workbook::for_each_input(const Range& range, const std::function<void(Cell, const Value&)>& visit) const {
  const Grid& grid = parts_->grid;
  grid.for_each_column(range, [&](int index, const SheetColumn& /*column*/) {
    int top = range.top;
    const auto visit_down_to = [&](int bottom) {
      if (top > bottom) return;
      grid.for_each_value({range.sheet, top, index, bottom, index}, [&](Cell cell, const Value& value) {
        if (parts_->spills.empty() || !parts_->spill_at(cell)) visit(cell, value);
        return true;
      });
    };
    grid.for_each_run({range.sheet, range.top, index, range.bottom, index}, [&](const Run& run) {
      visit_down_to(run.cells.top - 1);
      top = run.cells.bottom + 1;
    });
    visit_down_to(range.bottom);
  });
}

std::vector<FormulaRun> Workbook::formula_runs(int sheet) const {
  return formula_runs(parts_->grid.whole_sheet(sheet));
}

std::vector<FormulaRun> Workbook::formula_runs(const Range& range) const {
  std::vector<FormulaRun> runs;
  parts_->grid.for_each_run(range, [&](const Run& run) {
    Range& cells = runs.emplace_back(FormulaRun{run.cells, run.shared->formula()}).cells;
    cells.top = std::max(cells.top, range.top);
    cells.bottom = std::min(cells.bottom, range.bottom);
  });
  return runs;
}

std::vector<FormattedRange> Workbook::formats(int sheet) const { return formats(parts_->grid.whole_sheet(sheet)); }

std::vector<FormattedRange> Workbook::formats(const Range& range) const {
  std::vector<FormattedRange> ranges;
  parts_->grid.for_each_column(range, [&](int index, const SheetColumn& column) {
    for (int row = range.top; row <= range.bottom;) {
      const auto [format, last] = column.format_at(row);
      if (format) ranges.push_back({{range.sheet, row, index, std::min(last, range.bottom), index}, *format});
      row = last + 1;
    }
  });
  return ranges;
}

std::vector<std::pair<Cell, Value>> Workbook::stored_values() const {
  if (!parts_->stored.empty() && parts_->has_calculated) parts_->calculate();
  return parts_->stored.values(parts_->grid);
}

bool Workbook::is_volatile(Cell cell) {
  calculate();
  const Run* run = parts_->grid.find_run(cell);
  return run && run->uses().is_volatile;
}

std::string Workbook::address(const Range& range) const { return parts_->address(range); }

}  // namespace sheaf
