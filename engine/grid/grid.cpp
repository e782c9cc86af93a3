#include "engine/grid/grid.h"

namespace sheaf {
namespace {

constexpr size_t kChangesKept = 256;
constexpr size_t kMostChangedRows = 4096;

}  // namespace

std::pair<std::optional<Format>, int> SheetColumn::format_at(int row) const {
  const auto next = formats.upper_bound(row);
  return {next == formats.begin() ? std::nullopt : std::prev(next)->second,
          next == formats.end() ? kMaxRows - 1 : next->first - 1};
}

bool SheetColumn::add_changed_rows(int top, uint64_t since, std::vector<int>& rows) const {
  if (stamp - since > changes.size()) return false;
  for (; since < stamp; ++since) {
    const Rows changed = changes[since % kChangesKept];
    if (rows.size() + changed.count() > kMostChangedRows) return false;
    for (int row = std::max(top, changed.first); row <= changed.last; ++row) rows.push_back(row - top);
  }
  return true;
}

SheetColumn& Grid::add_column(int sheet, int index) {
  auto& columns = sheets[sheet].columns;
  if (size_t(index) >= columns.size()) columns.resize(index + 1);
  return *(columns[index] = std::make_unique<SheetColumn>());
}

Grid::RunIterator Grid::first_run_from(SheetColumn& column, int row) {
  const auto next = column.runs.upper_bound(row);
  return next != column.runs.begin() && std::prev(next)->second.cells.bottom >= row ? std::prev(next) : next;
}

Run* Grid::find_run(Cell cell) const {
  Run* found = nullptr;
  for_each_run(Range::of(cell), [&](Run& run) { found = &run; });
  return found;
}

void Grid::write(Cell cell, Value value) {
  SheetColumn& target = column(cell.sheet, cell.column);
  if (value.is_number() && !target.formats.empty()) {
    value = Value(value.number(), target.format_at(cell.row).first.value_or(value.format()));
  }
  if (value.is_number() && target.values.replace_number(cell.row, value.number(), value.format())) return;
  value_count_ += int(!value.is_blank());
  Value old = target.values.exchange(cell.row, std::move(value));
  value_count_ -= int(!old.is_blank());
  if (old.type() >= Type::text) replaced_.push_back(std::move(old));
}

void Grid::write_values(Cell top, std::span<Value> values) {
  SheetColumn& target = column(top.sheet, top.column);
  if (top.row < target.values.end() || !target.formats.empty()) {
    for (Value& value : values) write({top.sheet, top.row++, top.column}, std::move(value));
    return;
  }
  value_count_ -= target.values.count();
  target.values.append(top.row, values);
  value_count_ += target.values.count();
}

void Grid::write_numbers(Cell top, std::span<const double> numbers, Format format) {
  SheetColumn& target = column(top.sheet, top.column);
  value_count_ -= target.values.count();
  while (!numbers.empty()) {
    const auto [set, last] = target.format_at(top.row);
    const size_t count = std::min<size_t>(numbers.size(), last - top.row + 1);
    target.values.set_numbers(top.row, numbers.first(count), set.value_or(format));
    numbers = numbers.subspan(count);
    top.row += int(count);
  }
  value_count_ += target.values.count();
}

void Grid::clear_values(const Range& range) {
  for_each_value(range, [&](Cell cell, const Value& /*value*/) {
    write(cell, {});
    return true;
  });
}

void Grid::touch(const Range& range) {
  for (int index = range.left; index <= range.right; ++index) {
    SheetColumn& target = column(range.sheet, index);
    if (target.changes.size() < kChangesKept) target.changes.emplace_back();
    target.changes[target.stamp++ % kChangesKept] = {range.top, range.bottom};
  }
  sheets[range.sheet].stamp += range.columns();
}

void Grid::copy_lists(const Run& from, Run& to) {
  if (pending.contains(from) || set_aside.contains(from)) pending.add(to);
  to.looks_up_text |= from.looks_up_text;
  enlist(to);
}

void Grid::enlist(Run& run) {
  ++layout;
  run.edges.clear();
  if (!run.is_compiled()) return;
  const Uses& uses = run.uses();
  unindexed.add(run);
  uses.is_volatile ? volatiles.add(run) : volatiles.remove(run);
  uses.sized_sheets.empty() && !run.looks_up_text ? layout_watchers.remove(run) : layout_watchers.add(run);
}

// Makes `row` the first of its run.
void Grid::split(SheetColumn& column, int row) {
  const auto found = first_run_from(column, row);
  if (found == column.runs.end() || found->first >= row) return;
  Run& upper = found->second;
  Run& lower = column.runs[row] = {upper.cells, upper.shared, upper.pending, upper.generation};
  upper.cells.bottom = row - 1;
  lower.cells.top = row;
  copy_lists(upper, lower);
  enlist(upper);
}

Grid::RunIterator Grid::erase(SheetColumn& column, RunIterator run) {
  ++layout;
  for (RunList* list : {&pending, &set_aside, &unindexed, &volatiles, &layout_watchers}) list->remove(run->second);
  return column.runs.erase(run);
}

void Grid::remove_formulas(const Range& range) {
  for_each_column(range, [&](int /*index*/, SheetColumn& column) {
    if (column.runs.empty() || column.runs.rbegin()->second.cells.bottom < range.top) return;
    split(column, range.top);
    split(column, range.bottom + 1);
    for (auto run = column.runs.lower_bound(range.top); run != column.runs.end() && run->first <= range.bottom;) {
      formula_count_ -= run->second.cells.rows();
      run = erase(column, run);
    }
    column.pending.erase({range.top, range.bottom});
  });
}

std::shared_ptr<SharedFormula> Grid::new_shared_formula(const FormulaPtr& formula, size_t hash, bool is_for_one_cell) {
  constexpr size_t kMostPendingKeptWhole = 8192;
  constexpr size_t kMostNodesShelved = 256;  // it may be compiled while other cells wait on the stack
  constexpr size_t kMostNodesKeptWhole = 4 * kMostPendingKeptWhole;  // if the others are as long as this one
  const size_t others = pending.runs().size();
  const bool has_room = others < kMostPendingKeptWhole && others * formula->nodes.size() < kMostNodesKeptWhole;
  if (!is_for_one_cell || has_room || formula->nodes.size() > kMostNodesShelved || !formula->fault.empty()) {
    return std::make_shared<SharedFormula>(formula, hash);
  }
  if (!last_file_ || *last_file_ != formula->place.file)
    last_file_ = std::make_shared<std::string>(formula->place.file);
  return std::make_shared<SharedFormula>(formula, hash, last_file_, keeps_trees);
}

void Grid::add_formulas(const Range& range, const FormulaPtr& formula) {
  std::shared_ptr<SharedFormula> shared;
  const size_t hash = fill_hash(*formula);
  const auto is_same = [&](const Run& run) { return run.shared->is_same_when_filled(formula, hash); };
  for (int index = range.left; index <= range.right; ++index) {
    SheetColumn& target = column(range.sheet, index);
    const auto below = target.runs.upper_bound(range.top);
    Run* run = below == target.runs.begin() ? nullptr : &std::prev(below)->second;
    if (!run || run->cells.bottom + 1 != range.top || !is_same(*run)) {
      if (!shared) shared = new_shared_formula(formula, hash, range.is_cell());
      run =
          &target.runs
               .emplace_hint(below, range.top, Run{{range.sheet, range.top, index, 0, index}, shared, &target.pending})
               ->second;
    }
    run->cells.bottom = range.bottom;
    if (below != target.runs.end() && below->first == range.bottom + 1 && is_same(below->second)) {
      run->cells.bottom = below->second.cells.bottom;
      if (!run->is_compiled()) run->shared = below->second.shared;
      copy_lists(below->second, *run);
      erase(target, below);
    }
    enlist(*run);
    mark_pending(*run, {range.top, range.bottom});
  }
  formula_count_ += range.size().count();
}

void Grid::set_format(const Range& range, std::optional<Format> format) {
  for (int index = range.left; index <= range.right; ++index) {
    SheetColumn& target = column(range.sheet, index);
    const std::optional<Format> after = target.format_at(range.bottom + 1).first;
    format_count_ -= std::ssize(target.formats);
    target.formats.erase(target.formats.lower_bound(range.top), target.formats.upper_bound(range.bottom + 1));
    if (target.format_at(range.top).first != format) target.formats.emplace(range.top, format);
    if (after != format) target.formats.emplace(range.bottom + 1, after);
    format_count_ += std::ssize(target.formats);
  }
  if (!format) return;
  // Whole stretches of numbers keep their compact form.
  std::vector<double> numbers;
  for_each_column(range, [&](int index, SheetColumn& column) {
    for (int row = range.top; row <= range.bottom && row < column.values.end();) {
      const CellBlock cells = column.values.block(row, range.bottom - row + 1);
      if (cells.numbers) {
        numbers.assign(cells.numbers, cells.numbers + cells.count);
        clear_values(Range::of({range.sheet, row, index}, {cells.count, 1}));
        write_numbers({range.sheet, row, index}, numbers, *format);
      }
      for (int i = 0; cells.values && i < cells.count; ++i) {
        if (cells.values[i].is_number()) write({range.sheet, row + i, index}, cells.values[i]);
      }
      row += cells.count;
    }
  });
}

std::optional<Rows> Grid::mark_pending(Run& run, Rows rows) {
  const std::optional<Rows> marked = run.pending->insert(rows);
  if (marked) {
    touch({run.cells.sheet, marked->first, run.cells.left, marked->last, run.cells.left});
    pending.add(run);
  }
  return marked;
}

}  // namespace sheaf
