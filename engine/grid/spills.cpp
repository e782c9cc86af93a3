#include "engine/grid/spills.h"

#include <fmt/format.h>

#include "engine/run/evaluator.h"

namespace sheaf {
namespace {

using State = Spill::State;

constexpr int kMostLandings = 200;
// A spill that grows its sheet, and then again each time it sees the new size, takes its size from that.
constexpr int kMostGrowthsSeeingSize = 2;
constexpr int kMostGrowths = 12;

bool fits(const Range& area, Size size) { return area.bottom < size.rows && area.right < size.columns; }

void extend(Size& size, const Range& area) {
  size = {std::max(size.rows, area.bottom + 1), std::max(size.columns, area.right + 1)};
}

}  // namespace

void Spills::start_calculation(int64_t max_cells) {
  ++calculation_;
  max_cells_ = max_cells;
}

void Spills::set_state(Spill& spill, State state) {
  stale_count_ += int(state == State::stale) - int(spill.state == State::stale);
  spill.state = state;
}

void Spills::set_area(Spill& spill, const Range& area) {
  if (area == spill.area) return;
  spill.entry = areas_.insert(area, &spill);
  spill.area = area;
}

void Spills::withdraw(Spill& spill) {
  if (!spill.is_in_place()) return;
  clear_outside(spill, Range::of(spill.anchor()));
  set_state(spill, State::lapsed);
}

// `kept` starts at the anchor too. The spill stays in place meanwhile, or its values would pass for inputs if memory
// ran out.
void Spills::clear_outside(const Spill& spill, const Range& kept) {
  const Range area = spill.area;
  if (kept.contains(area)) return;
  grid_.clear_values({area.sheet, kept.bottom + 1, area.left, area.bottom, area.right});
  grid_.clear_values({area.sheet, area.top, kept.right + 1, area.bottom, area.right});
  grid_.touch(area);
  may_shrink_ |= !fits(area, grid_.sheets[area.sheet].declared);
  for_each_overlapping(area, [&](const Spill& other) {
    if (other.state == State::blocked) woken_anchors.push_back(other.anchor());
  });
}

std::optional<Cell> Spills::obstacle(const Spill& spill, const Range& area) const {
  std::optional<Cell> found;
  const auto note = [&](const Range& other) {
    const Cell cell{area.sheet, std::max(area.top, other.top), std::max(area.left, other.left)};
    if (!found || cell < *found) found = cell;
  };
  grid_.for_each_run(area, [&](const Run& run) {
    Range cells = run.cells;
    if (cells.contains(area.corner())) cells.top = area.top + 1;
    if (cells.top <= cells.bottom && cells.overlaps(area)) note(cells);
  });
  if (found) return found;

  std::vector<Range> yielding;  // its own, and those of later anchors
  for_each_overlapping(area, [&](const Spill& other) {
    if (!other.is_in_place()) return;
    other.anchor() < spill.anchor() ? note(other.area) : yielding.push_back(other.area);
  });
  if (found) return found;
  grid_.for_each_value(area, [&](Cell cell, const Value& /*value*/) {
    const auto holds = [&](const Range& other) { return other.contains(cell); };
    if (cell != area.corner() && std::none_of(yielding.begin(), yielding.end(), holds)) found = cell;
    return !found;
  });
  return found;
}

Value Spills::refusal_for(Spill& spill, const Range& area, bool sees_own_size) {
  const auto refuse = [&](std::string_view cause) {
    return failure(ErrorKind::ref, fmt::format("the array of {} by {} {}", area.rows(), area.columns(), cause));
  };
  if (!fits(area, {kMaxRows, kMaxColumns})) return refuse("runs off the largest possible sheet");
  if (std::exchange(spill.calculation, calculation_) != calculation_) spill.landings = spill.growths = 0;
  if (const std::optional<Cell> cell = obstacle(spill, area)) {
    return refuse(fmt::format("cannot spill, because it would overwrite {}", cell_name(cell->row, cell->column)));
  }
  const bool stays = spill.is_in_place() && spill.area.contains(area);
  if (!stays && ++spill.landings > kMostLandings) {
    circular_.insert(spill.anchor());
    return refuse("changes its own size: a circular dependency");
  }
  if (!stays && grid_.cell_count() + area.size().count() > max_cells_) {
    return refuse(fmt::format("would take the workbook over its limit of {} cells", max_cells_));
  }
  if (!fits(area, grid_.sheets[area.sheet].size()) && !grid_.layout_watchers.runs().empty() &&
      ++spill.growths > (sees_own_size ? kMostGrowthsSeeingSize : kMostGrowths)) {
    return refuse("takes its size from an open range of its own sheet, and so does not fit below this cell");
  }
  return {};
}

Value Spills::place(Cell anchor, const Array& array, bool sees_own_size) {
  const Range area = Range::of(anchor, array.size());
  const auto [entry, is_new] = by_anchor_.try_emplace(key(anchor));
  Spill& spill = entry->second;
  if (is_new) set_area(spill, Range::of(anchor));
  grid_.layout += uint64_t{is_new};
  circular_.erase(anchor);
  int& anchor_rows = grid_.sheets[anchor.sheet].anchor_rows;
  anchor_rows = std::max(anchor_rows, anchor.row + 1);
  if (Value refusal = refusal_for(spill, area, sees_own_size); refusal.is_error()) {
    withdraw(spill);
    set_area(spill, fits(area, {kMaxRows, kMaxColumns}) ? area : Range::of(anchor));
    set_state(spill, State::blocked);
    return refusal;
  }

  std::vector<Spill*> evicted;
  for_each_overlapping(area, [&](Spill& other) {
    if (&other != &spill && other.is_in_place()) evicted.push_back(&other);
  });
  for (Spill* other : evicted) {
    withdraw(*other);
    woken_anchors.push_back(other->anchor());
    --other->landings;  // if this feeds back for ever, the one that evicts is to blame
  }
  // Those who read the old area have waited for the anchor already.
  if (!spill.is_in_place() || !spill.area.contains(area)) {
    if (area.rows() > 1) changed_areas.push_back({area.sheet, area.top + 1, area.left, area.bottom, area.left});
    if (area.columns() > 1) changed_areas.push_back({area.sheet, area.top, area.left + 1, area.bottom, area.right});
  }
  const bool held_open = spill.is_in_place() && spill.holds_sheet_open && spill.area == area;
  if (spill.is_in_place()) clear_outside(spill, area);
  set_area(spill, area);
  set_state(spill, State::placed);

  Sheet& sheet = grid_.sheets[area.sheet];
  const bool grows = !fits(area, sheet.size());
  if (grows) resized_sheets.push_back(area.sheet);
  spill.holds_sheet_open = grows || held_open || !sees_own_size;
  if (spill.holds_sheet_open) extend(sheet.spilled, area);
  write(area, array);
  return array.at(0);
}

// It goes down a block of rows at a time, column by column, which is how the grid stores them.
void Spills::write(const Range& area, const Array& array) {
  constexpr int kRowsPerBlock = 1024;
  grid_.touch(area);
  std::vector<Value> values;
  std::vector<double> numbers;
  for (int top = 0; top < area.rows(); top += kRowsPerBlock) {
    for (int column = 0; column < area.columns(); ++column) {
      const int first = top == 0 && column == 0 ? 1 : top;
      values.clear();
      numbers.clear();
      for (int row = first; row < std::min(area.rows(), top + kRowsPerBlock); ++row) {
        Value& value = values.emplace_back(array.borrow(size_t(row) * area.columns() + column));
        if (value.is_number() && value.format() == values[0].format()) numbers.push_back(value.number());
        if (value.is_text()) __builtin_prefetch(&value.shared_text());
        if (value.is_error()) value = located(value, area.corner());
      }
      const Cell cell = area.at(first, column);
      // Numbers would drop what the cells held, which may still be borrowed.
      if (!numbers.empty() && numbers.size() == values.size() &&
          cell.row >= grid_.column(cell.sheet, cell.column).values.end()) {
        grid_.write_numbers(cell, numbers, values[0].format());
      } else {
        grid_.write_values(cell, values);
      }
    }
  }
}

void Spills::end(Cell anchor, bool is_circular) {
  const auto found = by_anchor_.find(key(anchor));
  if (found == by_anchor_.end()) return;
  Spill& spill = found->second;
  withdraw(spill);
  set_state(spill, State::lapsed);
  if (is_circular) return void(circular_.insert(anchor));
  circular_.erase(anchor);
  // It keeps its counts, in case it comes and goes for ever.
  spill.calculation == calculation_ ? set_area(spill, Range::of(anchor)) : void(by_anchor_.erase(found));
}

void Spills::anchors_pending(const Range& cells, bool after_edit) {
  const Key last = key(cells.at(cells.rows() - 1, 0));
  for (auto next = by_anchor_.lower_bound(key(cells.corner())); next != by_anchor_.end() && next->first <= last;
       ++next) {
    Spill& spill = next->second;
    if (spill.state == State::blocked) continue;
    changed_areas.push_back(spill.area);
    if (after_edit) withdraw(spill);
    if (spill.state == State::placed) set_state(spill, State::stale);
  }
}

void Spills::make_way(const Range& range) {
  std::vector<Spill*> touched;
  for_each_overlapping(range, [&](Spill& spill) { touched.push_back(&spill); });
  for (Spill* spill : touched) {
    const Cell anchor = spill->anchor();
    if (spill->state != State::blocked) changed_areas.push_back(spill->area);
    withdraw(*spill);
    range.contains(anchor) ? void(by_anchor_.erase(key(anchor))) : woken_anchors.push_back(anchor);
  }
}

void Spills::clear() {
  for (auto& [anchor, spill] : by_anchor_) withdraw(spill);
  by_anchor_.clear();
  circular_.clear();
}

void Spills::fit_sheets() {
  if (!std::exchange(may_shrink_, false)) return;
  std::vector<Size> before;
  before.reserve(grid_.sheets.size());
  for (Sheet& sheet : grid_.sheets) {
    before.push_back(sheet.size());
    sheet.spilled = {};
  }
  for (const auto& [anchor, spill] : by_anchor_) {
    if (spill.is_in_place() && spill.holds_sheet_open) extend(grid_.sheets[spill.area.sheet].spilled, spill.area);
  }
  for (size_t sheet = 0; sheet < before.size(); ++sheet) {
    if (grid_.sheets[sheet].size() != before[sheet]) resized_sheets.push_back(int(sheet));
  }
}

}  // namespace sheaf
