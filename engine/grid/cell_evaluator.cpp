#include "engine/grid/cell_evaluator.h"

#include <fmt/format.h>

#include "engine/value/coerce.h"

namespace sheaf {
namespace {

// Past this many cells that wait for each other, the C++ stack is unwound and they wait on stack_ alone.
constexpr int kMostNested = 256;

double change_between(const Value& before, const Value& after) {
  if (after.is_number() && (before.is_number() || before.is_blank())) {
    return std::abs(after.number() - (before.is_blank() ? 0 : before.number()));
  }
  return identical(before, after) ? 0 : INFINITY;
}

}  // namespace

bool CellEvaluator::calculate(Run& run, int row, bool may_give_up) {
  push(run, {run.cells.sheet, row, run.cells.left});
  while (!stack_.empty()) {
    try {
      evaluate_top();
    } catch (const TooDeep&) {
      native_depth_ = 0;
      if (!may_give_up) continue;
      abandon();
      return false;
    }
  }
  return true;
}

void CellEvaluator::abandon() {
  for (const Cell cell : std::exchange(cycle_, {})) grid_.column(cell.sheet, cell.column).in_progress.erase(cell.row);
  while (!stack_.empty()) pop();
  native_depth_ = 0;
  orders_.clear();
  cycle_error_ = {};
}

void CellEvaluator::pop() {
  const Cell cell = stack_.back().cell;
  const bool stays_in_cycle = !cycle_.empty() && cycle_.back() == cell;
  if (stack_.size() > 1 && !stays_in_cycle) grid_.column(cell.sheet, cell.column).in_progress.erase(cell.row);
  if (ordered_ == stack_.size()) {
    --ordered_;
    if (!stays_in_cycle) orders_.erase(cell);
  }
  stack_.pop_back();
}

void CellEvaluator::push(Run& run, Cell cell) {
  if (!stack_.empty()) grid_.column(cell.sheet, cell.column).in_progress.insert({cell.row, cell.row});
  stack_.push_back({{cell, next_order_++}, &run, kNoCycle, cycle_.size()});
}

Evaluator::Outcome CellEvaluator::evaluate(const Run& run, Cell cell) {
  std::unique_ptr<Program> passing;
  Evaluator::Outcome outcome =
      evaluator_.evaluate(run.shared->program_to_run(state_.compiler, cell.sheet, passing).code, {cell});
  if (passing) run.shared->note_run();
  return outcome;
}

void CellEvaluator::evaluate_top() {
  Run& run = *stack_.back().run;
  const Cell cell = stack_.back().cell;
  if (const Value* start = state_.iteration.count > 0 ? state_.stored.take_start(cell) : nullptr) {
    grid_.write(cell, *start);
    grid_.touch(Range::of(cell));
  }
  ++native_depth_;
  Evaluator::Outcome outcome = evaluate(run, cell);
  --native_depth_;
  state_.dependencies.set_dynamic(cell, stack_.back().read_dynamically);

  const int64_t reaches = stack_.back().reaches;
  if (reaches == kNoCycle) {
    finish(run, cell.row, std::move(outcome));
  } else {
    if (state_.iteration.count > 0) {
      store(run, cell, std::move(outcome));
      grid_.touch(Range::of(cell));
    }
    cycle_.push_back(cell);
    orders_.emplace(cell, stack_.back().order);
    if (reaches >= stack_.back().order) {
      close_cycle();
    } else {
      InProgress& waiting = stack_[stack_.size() - 2];
      waiting.reaches = std::min(waiting.reaches, reaches);
    }
  }
  pop();
}

void CellEvaluator::finish(Run& run, int row, Evaluator::Outcome&& outcome) {
  store(run, {run.cells.sheet, row, run.cells.left}, std::move(outcome));
  run.pending->erase(row);
}

void CellEvaluator::store(const Run& run, Cell cell, Evaluator::Outcome&& outcome) {
  Value& value = outcome.value;
  if (!state_.stored.empty()) state_.stored.stand_in(cell, outcome.offline, value, grid_);
  if (value.is_array()) {
    value = state_.spills.place(cell, value.array(), run.sees_size_of(cell.sheet));
  } else if (!state_.spills.empty()) {
    state_.spills.end(cell, false);
  }
  grid_.write(cell, value.is_error() ? located(value, cell) : std::move(value));
}

void CellEvaluator::close_cycle() {
  const auto first = cycle_.begin() + ptrdiff_t(stack_.back().first_in_cycle);
  std::vector<Cell> cells(first, cycle_.end());
  cycle_.erase(first, cycle_.end());
  const Value error = std::exchange(cycle_error_, {});
  for (const Cell cell : cells) {
    orders_.erase(cell);
    grid_.column(cell.sheet, cell.column).in_progress.erase(cell.row);
    grid_.column(cell.sheet, cell.column).pending.erase(cell.row);
    if (state_.iteration.count > 0) continue;
    state_.spills.end(cell, true);
    grid_.write(cell, located(error.is_error() ? error : cycle_error(cell), cell));
  }
  if (state_.iteration.count > 0 && !keep_stored_solution(cells)) iterate(std::move(cells));
}

// Iteration stops short of the exact solution, so each new start would move on a little. Until the first edit, stored
// values stay if a round changes them by less than the threshold.
bool CellEvaluator::keep_stored_solution(const std::vector<Cell>& cells) {
  const auto is_settled = [&](Cell cell) {
    const Value* stored = state_.stored.unedited_value(cell);
    return stored && change_between(*stored, grid_.peek(cell)) < state_.iteration.threshold;
  };
  if (!std::ranges::all_of(cells, is_settled)) return false;
  for (const Cell cell : cells) {
    grid_.write(cell, *state_.stored.unedited_value(cell));
    grid_.touch(Range::of(cell));
  }
  return true;
}

// The evaluation that found the cycle was the first round.
void CellEvaluator::iterate(std::vector<Cell> cells) {
  std::sort(cells.begin(), cells.end());
  for (int round = 1; round < state_.iteration.count; ++round) {
    double change = 0;
    for (const Cell cell : cells) {
      const Run& run = *grid_.find_run(cell);
      const Value before = grid_.peek(cell);
      store(run, cell, evaluate(run, cell));
      grid_.touch(Range::of(cell));
      change = std::max(change, change_between(before, grid_.peek(cell)));
    }
    if (change < state_.iteration.threshold || change == 0) break;
  }
}

Value CellEvaluator::cycle_error(Cell met) const {
  constexpr ptrdiff_t kShown = 8;
  const auto name = [&](Cell cell) { return state_.address(Range::of(cell), met.sheet); };
  const auto start =
      std::find_if(stack_.begin(), stack_.end(), [&](const InProgress& entry) { return entry.cell == met; });
  std::string path;
  for (auto entry = start; entry != stack_.end() && entry - start < kShown; ++entry) path += name(entry->cell) + " -> ";
  if (stack_.end() - start > kShown) path += fmt::format("({} more) -> ", stack_.end() - start - kShown);
  return failure(ErrorKind::ref, fmt::format("circular dependency: {}{}", path, name(met)));
}

// Of the range's cells that are in progress, or in a cycle that is still open. It looks in the order of starting
// while that costs less than looking by place.
CellEvaluator::Started CellEvaluator::first_started_in(const Range& range) {
  for (; ordered_ < stack_.size(); ++ordered_) orders_.emplace(stack_[ordered_].cell, stack_[ordered_].order);
  Started first{{}, kNoCycle};
  const auto consider = [&](Cell cell, int64_t order) {
    if (order < first.order && range.contains(cell)) first = {cell, order};
  };
  // A cycle's cells all started after its first, so only those of cycles opened before an entry can come before it.
  for (size_t i = 0; i < stack_.size() && int64_t(i + stack_[i].first_in_cycle) < range.size().count(); ++i) {
    if (!range.contains(stack_[i].cell)) continue;
    first = stack_[i];
    for (const Cell cell : std::span(cycle_).first(stack_[i].first_in_cycle)) consider(cell, orders_[cell]);
    return first;
  }
  const auto end = orders_.upper_bound({range.sheet, range.bottom, range.right});
  for (auto next = orders_.lower_bound(range.corner()); next != end; ++next) consider(next->first, next->second);
  return first;
}

bool CellEvaluator::meet_in_progress(const Range& range) {
  const Started met = first_started_in(range);
  stack_.back().reaches = std::min(stack_.back().reaches, met.order);
  if (state_.iteration.count == 0 && !cycle_error_.is_error()) cycle_error_ = cycle_error(met.cell);
  return state_.iteration.count > 0;
}

bool CellEvaluator::require(Cell cell, Context& context) {
  if (Evaluator::of(context).is_worker()) throw NeedsMainThread{};
  state_.demand.note_hidden_read();
  if (stack_.front().cell == cell || grid_.column(cell.sheet, cell.column).in_progress.contains(cell.row)) {
    return meet_in_progress(Range::of(cell));
  }
  push(*grid_.find_run(cell), cell);
  // An observer's calls must come in pairs.
  if (native_depth_ >= kMostNested && !state_.options.observer) throw TooDeep{};
  evaluate_top();
  if (state_.iteration.count > 0 || !orders_.contains(cell)) return true;
  if (!cycle_error_.is_error()) cycle_error_ = cycle_error(cell);
  return false;
}

bool CellEvaluator::require_stale_spills(const Range& range, Context& context) {
  std::vector<Cell> anchors;
  state_.spills.for_each_overlapping(range, [&](const Spill& spill) {
    if (spill.state == Spill::State::stale) anchors.push_back(spill.anchor());
  });
  bool is_ready = true;
  for (const Cell anchor : anchors) {
    if (grid_.column(anchor.sheet, anchor.column).pending.contains(anchor.row)) is_ready &= require(anchor, context);
  }
  return is_ready;
}

Value CellEvaluator::read(Cell cell, Context& context) {
  if (state_.spills.any_stale() && !require_stale_spills(Range::of(cell), context)) return cycle_error_;
  const SheetColumn* column = grid_.find_column(cell.sheet, cell.column);
  if (!column) return {};
  if (column->pending.contains(cell.row) && !require(cell, context)) return cycle_error_;
  Value value = column->values.peek_onward(cell.row);
  // Fills read down a column, but its texts lie all over memory.
  constexpr int kLookAhead = 3;
  if (const Value later = value.is_text() ? column->values.peek(cell.row + kLookAhead) : Value(); later.is_text()) {
    __builtin_prefetch(&later.shared_text());
  }
  return value;
}

// Most ranges are a few columns in which nothing waits.
inline bool CellEvaluator::is_plainly_finished(const Range& range) const {
  constexpr int kFewColumns = Evaluator::kMaxRangeCells / kMaxRows;
  if (range.right - range.left >= kFewColumns || state_.spills.any_stale()) return false;
  const auto& columns = grid_.sheets[range.sheet].columns;
  for (size_t index = range.left; index <= size_t(range.right) && index < columns.size(); ++index) {
    if (columns[index] && !columns[index]->pending.empty()) return false;
  }
  return true;
}

Value CellEvaluator::prepare(const Range& range, Context& context) {
  return is_plainly_finished(range) ? Value() : calculate_range(range, context);
}

// It goes on past a cycle, so that the whole of that is found.
Value CellEvaluator::calculate_range(const Range& range, Context& context) {
  bool is_ready = !state_.spills.any_stale() || require_stale_spills(range, context);
  bool meets_cycle = false;
  grid_.for_each_column(summaries_.unsummarized_part(range), [&](int index, const SheetColumn& column) {
    for (int next = range.top; const std::optional<int> row = column.pending.first_in({next, range.bottom});) {
      if (column.in_progress.contains(*row) && !Evaluator::of(context).is_worker()) {
        next = column.in_progress.stretch({*row, range.bottom}).last + 1;
        meets_cycle = true;
      } else {
        next = *row + 1;
        is_ready &= require({range.sheet, *row, index}, context);
      }
    }
  });
  if (meets_cycle) is_ready &= meet_in_progress(range);
  // A cell in a cycle may have read cells that stay pending.
  if (!Evaluator::of(context).is_worker() && (stack_.empty() || stack_.back().reaches == kNoCycle)) {
    summaries_.keep(range);
  }
  if (range.size().count() > Evaluator::kMaxRangeCells && filled_size(range).count() > Evaluator::kMaxRangeCells) {
    return Evaluator::of(context).pass_limit(Evaluator::Limit::range);
  }
  if (is_ready) return {};
  return cycle_error_.is_error() ? cycle_error_ : cycle_error(context.here());
}

// Only iterative calculation looks at a cell that is still pending.
bool CellEvaluator::is_prepared(Cell cell) const {
  const SheetColumn* column = grid_.find_column(cell.sheet, cell.column);
  return !column || !column->pending.contains(cell.row) || state_.iteration.count > 0;
}

CellBlock CellEvaluator::block(Cell first, int most) const {
  SHEAF_ASSERT(is_prepared(first));
  const SheetColumn* column = grid_.find_column(first.sheet, first.column);
  return column ? column->values.block(first.row, most) : CellBlock{.count = most};
}

void CellEvaluator::gather(Cell top, std::span<const int> rows, Value* values) const {
  const SheetColumn* column = grid_.find_column(top.sheet, top.column);
  for (const int row : rows) {
    SHEAF_ASSERT(is_prepared({top.sheet, top.row + row, top.column}));
    new (values++) Value(column ? column->values.peek(top.row + row) : Value());
  }
}

bool CellEvaluator::is_finished(const Range& range) const {
  return is_plainly_finished(range) || has_none_pending(range);
}

bool CellEvaluator::has_none_pending(const Range& range) const {
  bool is_finished = true;
  if (state_.spills.any_stale()) {
    state_.spills.for_each_overlapping(range,
                                       [&](const Spill& spill) { is_finished &= spill.state != Spill::State::stale; });
  }
  grid_.for_each_column(summaries_.unsummarized_part(range), [&](int /*index*/, const SheetColumn& column) {
    is_finished = is_finished && !column.pending.first_in({range.top, range.bottom});
  });
  return is_finished;
}

Size CellEvaluator::filled_size(const Range& range) const {
  if (range.left != range.right) return summaries_.of(range).filled;
  const SheetColumn* column = grid_.find_column(range.sheet, range.left);
  const int rows = column ? column->values.end() - range.top : 0;
  return rows > 0 ? Size{std::min(rows, range.rows()), 1} : Size{};
}

uint64_t CellEvaluator::stamp(const Range& range) const {
  if (range.left == range.right) {
    const SheetColumn* column = grid_.find_column(range.sheet, range.left);
    return column ? column->stamp : 0;
  }
  return range.columns() == kMaxColumns ? grid_.sheets[range.sheet].stamp : summaries_.of(range).stamp;
}

bool CellEvaluator::add_changed_rows(Cell top, uint64_t stamp, std::vector<int>& rows) const {
  const SheetColumn* column = grid_.find_column(top.sheet, top.column);
  return !column || column->add_changed_rows(top.row, stamp, rows);
}

void CellEvaluator::depend_on(const Range& range, Context& context) {
  constexpr size_t kKeptApart = 8;
  Evaluator::of(context).note_use_of_own_cell();
  state_.demand.note_hidden_read();
  if (!context.in_cell()) return;
  if (Evaluator::of(context).is_worker()) throw NeedsMainThread{.always = true};
  if (stack_.empty()) return;
  std::vector<Range>& ranges = stack_.back().read_dynamically;
  for (Range& old : ranges) {
    if (old.contains(range) || (ranges.size() >= kKeptApart && old.sheet == range.sheet)) {
      old = old.joined(range);
      return;
    }
  }
  ranges.push_back(range);
}

Value CellEvaluator::find_range(std::string_view text, Context& context) {
  if (Evaluator::of(context).is_worker()) throw NeedsMainThread{.always = true};
  evaluator_.note_use_of_own_cell();
  std::optional<Address> address = parse_address(text);
  std::optional<int> sheet = context.here().sheet;
  Position origin;
  const NamedRange* name = address ? nullptr : state_.names.find_name(text, *sheet);
  if (name && name->target->root().kind == SyntaxKind::reference) {
    const Formula& target = *name->target;
    address = {target.sheet_name(target.root()), target.references[target.root().payload]};
    sheet = name->sheet;
    origin = target.origin;
  }
  if (address && !address->sheet.empty()) sheet = find_sheet(address->sheet);
  if ((!address || !sheet || name || address->reference.is_open()) && !stack_.empty()) {
    Run& run = *stack_.back().run;
    if (!std::exchange(run.looks_up_text, true)) grid_.layout_watchers.add(run);
  }
  std::optional<Range> range =
      address && sheet ? address->reference.resolve(*sheet, origin, sheet_size(*sheet)) : std::nullopt;
  if (range && name && name->is_table) {
    range->top += int{name->layout.has_headers};
    range->bottom -= int{name->layout.has_totals};
    if (range->top > range->bottom) range.reset();
  }
  if (!range) return ref_error(fmt::format("{} is not a valid cell or range", describe(text)));
  depend_on(*range, context);
  return *range;
}

bool CellEvaluator::is_subtotal(Cell cell) const {
  const Run* run = grid_.find_run(cell);
  return run && run->uses().calls_subtotal;
}

std::span<const HiddenRows> CellEvaluator::hidden_rows(int sheet) const {
  const auto found = state_.hidden_rows.find(sheet);
  return found == state_.hidden_rows.end() ? std::span<const HiddenRows>() : found->second;
}

std::optional<Range> CellEvaluator::spill_at(Cell cell) const {
  std::optional<Range> area;
  state_.spills.for_each_overlapping(Range::of(cell), [&](const Spill& spill) {
    if (spill.is_in_place()) area = spill.area;
  });
  return area;
}

std::optional<std::string> CellEvaluator::formula_text(Cell cell) const {
  const Run* run = grid_.find_run(cell);
  if (!run) return std::nullopt;
  return "=" + source_at(*run->shared->passing_formula(), {cell.row, cell.column});
}

}  // namespace sheaf
