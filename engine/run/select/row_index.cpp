#include "engine/run/select/row_index.h"

#include <algorithm>

#include "engine/run/evaluator.h"
#include "engine/run/select/look_ahead.h"
#include "engine/run/select/moving_range.h"
#include "engine/run/select/numbering.h"
#include "engine/run/table_cache.h"
#include "engine/value/locale/typed_input.h"
#include "engine/value/sparkline.h"

namespace sheaf {
namespace {

using Key = boost::container::static_vector<Value, kMostEqualities>;

std::span<const Value> values_of(const Key& key) { return {key.data(), key.size()}; }

bool is_zero(const Value& value) {
  return value.is_text() ? value.text().empty() && !is_sparkline(value)
                         : (value.is_number() || value.is_boolean()) && value.number() == 0;
}

}  // namespace

std::optional<Value> spelt_value(std::string_view text, const Conventions& conventions) {
  if (std::optional<Value> number = text_to_number(text, conventions)) return number;
  const char initial = text.empty() ? '\0' : char(text[0] | 0x20);
  if (initial == 't' && equal_ignoring_case(text, "true")) return true;
  if (initial == 'f' && equal_ignoring_case(text, "false")) return false;
  return std::nullopt;
}

Value inexact_key_of(const Value& cell, KeyRule rule, const Conventions& conventions) {
  if (rule == KeyRule::zeros_are_blank) return is_zero(cell) ? Value() : cell.borrow();
  if (rule == KeyRule::reads_text) {
    std::optional<Value> spelt = cell.is_text() ? spelt_value(cell.text(), conventions) : std::nullopt;
    return spelt ? std::move(*spelt) : cell.borrow();
  }
  if (rule == KeyRule::blank_is_only_empty_text && is_sparkline(cell)) return true;
  if (!cell.is_blank()) return cell.borrow();
  return rule == KeyRule::blank_is_zero ? Value(0) : rule == KeyRule::blank_is_false ? Value(false) : Value("");
}

IndexKey::IndexKey(const Equalities& equalities) {
  for (const Equality& equality : equalities) {
    first_rows.push_back(equality.cells->row(0));
    variant = variant << 4 | uint64_t(equality.rule);
  }
  variant = variant << 8 | kOutlastsEdits;
}

bool Changes::take_rows(std::span<const Table> tables, std::vector<int>& rows) {
  bool is_known = std::exchange(has_started_, false);
  for (size_t i = 0; i < tables.size(); ++i) {
    if (!tables[i].is_range()) continue;
    const Range range = tables[i].range();
    const uint64_t before = std::exchange(stamps_[i], tables[i].cells().stamp(range));
    if (before == stamps_[i]) continue;
    is_known = is_known && range.columns() == 1 && tables[i].cells().add_changed_rows(range.corner(), before, rows);
  }
  has_started_ = true;
  return is_known;
}

std::shared_ptr<RowIndex> RowIndex::of(Context& context, const Equalities& equalities, int length, bool is_due) {
  if (equalities.empty() || length < kFewestCellsToIndex) return nullptr;
  const IndexKey key(equalities);
  auto index = context.cached<RowIndex>(key.tables(), key.variant);
  return index->catch_up(context, key, equalities, length, is_due) ? index : nullptr;
}

RowIndex::Window RowIndex::window(Context& context, const Equalities& equalities, int length, bool is_due) {
  if (equalities.empty() || length < kFewestCellsToIndex) return {};
  const IndexKey key(equalities);
  auto index = context.cached<RowIndex>(key.tables(), key.variant);
  const auto moves = [&](const Equality& one) { return is_moving(context, *one.cells); };
  // Each is asked, since each counts the question.
  if (!index->group_of_.empty() || std::ranges::count_if(equalities, moves) < std::ssize(equalities))
    return {index->catch_up(context, key, equalities, length, is_due) ? std::move(index) : nullptr, 0, length};

  int first = kMaxRows;
  for (const Equality& one : equalities) first = std::min(first, one.cells->range().top);
  boost::container::static_vector<Table, kMostEqualities> columns;
  Equalities whole = equalities;
  for (Equality& one : whole) one.cells = &columns.emplace_back(with_rows_above(*one.cells, first, length));
  return {of(context, whole, first + length, is_due), first, length};
}

std::span<const int> RowIndex::Window::rows(int group) const {
  const std::span<const int> all = index->rows(group, first + length);
  return first == 0 ? all : std::span(std::ranges::lower_bound(all, first), all.end());
}

// False while a scan is the cheaper way.
bool RowIndex::catch_up(Context& context, const IndexKey& key, const Equalities& equalities, int length, bool is_due) {
  const size_t waiting = changed_.size();
  // Keys that no row has any more stay behind, so it also starts again after very many edits.
  if (!changes_.take(key.tables(), changed_) || !is_whole_ || groups_.size() > 2 * group_of_.size()) {
    start_again();
  } else if (changed_.size() > waiting) {
    std::erase_if(changed_, [&](int row) { return group_of(row) == kNoGroup; });
    std::sort(changed_.begin(), changed_.end(), std::greater());
  }
  if (is_due || Evaluator::of(context).starts_fill) demand_.make_due();
  if (!demand_.is_due()) return false;
  is_whole_ = false;
  if (!changed_.empty() && changed_.back() < length) mend(context, equalities, length);
  if (size_t(length) > group_of_.size()) extend(context, equalities, length);
  is_whole_ = true;
  context.counters().add(Counter::index_lookups);
  return true;
}

int RowIndex::find(const Equalities& equalities, const Context& context, int first) const {
  // A formula filled down beside its table most often asks for the key of its own row, and will ask for the next.
  const Table& table = *equalities.back().cells;
  const size_t own = table.is_range() && table.columns() == 1 && table.range().sheet == context.here().sheet
                         ? size_t(context.here().row - table.range().top)
                         : SIZE_MAX;
  const auto is_own = [&](const Equality& one) { return one.cells->borrow(int(own), 0).is_same_as(*one.operand); };
  if (own < size_t(table.rows()) && std::all_of(equalities.begin(), equalities.end(), is_own)) {
    const size_t row = first + own;
    if (row + 2 < group_of_.size()) {
      __builtin_prefetch(&groups_[group_of_[row + 2]]);
      __builtin_prefetch(&pool_[groups_[group_of_[row + 1]].start]);
    }
    return group_of_[row];
  }
  if (equalities.size() == 1) {
    if (keys_.is_large() && context.here().row % kRowsAhead == 0) look_ahead(*equalities[0].operand, context);
    return keys_.find(*equalities[0].operand);
  }
  Key key;
  for (const Equality& equality : equalities) key.push_back(equality.operand->borrow());
  return keys_.find(values_of(key));
}

// If a cell to the left of the formula holds the operand, those below it are likely to be the next.
void RowIndex::look_ahead(const Value& operand, const Context& context) const {
  constexpr int kMostColumnsTried = 24;
  const CellSource& cells = context.cells();
  const Cell here = context.here();
  Value next[kRowsAhead];
  for (Cell cell = here; context.in_cell() && cell.column > std::max(0, here.column - kMostColumnsTried);) {
    --cell.column;
    if (!cells.is_finished(Range::of(cell)) || !cells.peek(cell).is_same_as(operand)) continue;
    if (!peek_ahead(cells, cell, next)) return;
    for (const Value& key : next) {
      if (key.is_text()) __builtin_prefetch(&key.shared_text());
    }
    for (const Value& key : next) keys_.prefetch(key);
    for (const Value& key : next) __builtin_prefetch(&groups_[std::max(keys_.find(key), 0)]);
    return;
  }
}

std::span<const int> RowIndex::rows(int number, int length) const {
  if (number == kNoGroup) return {};
  const Group& group = groups_[number];
  const std::span<const int> all(group.size == 1 ? &group.first : pool_.data() + group.start, group.size);
  if (size_t(length) >= group_of_.size() || all.empty() || all.back() < length) return all;
  size_t count = 0;
  for (size_t size = all.size(); size > 1; size -= size / 2)
    count += size / 2 & -size_t{all[count + size / 2 - 1] < length};
  return all.first(count);
}

void RowIndex::start_again() {
  RowIndex fresh;
  fresh.changes_ = changes_;
  fresh.first_version_ = fresh.last_version_ = last_version_ + 1;
  *this = std::move(fresh);
}

int RowIndex::add_key_of(const Context& context, const Equalities& equalities, int row) {
  Key key;
  for (const Equality& one : equalities)
    key.push_back(key_of(cell_at(*one.cells, row), one.rule, context.conventions()));
  return keys_.add(values_of(key));
}

// A range that grows down a fill will come to the rows below it, and those are indexed much faster together. False if
// they are not calculated yet, or are mostly blank.
bool RowIndex::extend_ahead(Context& context, Equalities equalities, int length) {
  boost::container::static_vector<Table, kMostEqualities> columns;
  for (Equality& equality : equalities) {
    if (!equality.cells->is_range() || equality.cells->columns() != 1) return false;
    const Range longer = Range::of(equality.cells->range().corner(), {length, 1});
    const CellSource& cells = context.cells();
    if (longer.bottom >= kMaxRows || cells.filled_size(longer).rows < length * 5 / 8 || !cells.is_finished(longer))
      return false;
    equality.cells = &columns.emplace_back(longer, cells);
  }
  extend(context, equalities, length);
  return true;
}

void RowIndex::extend(Context& context, const Equalities& equalities, int length) {
  const auto covered = int(group_of_.size());
  if (length - covered <= covered) {
    if (extend_ahead(context, equalities, 2 * covered + 1)) return;
    for (int row = covered; row < length; ++row) {
      context.poll();
      insert(row, group_of_.emplace_back(add_key_of(context, equalities, row)));
    }
    return;
  }
  if (covered == 0) {
    keys_ = KeySet(equalities.size());
    context.counters().add(Counter::indexes_built);
  }
  group_of_.resize(length);
  boost::container::static_vector<KeyColumn, kMostEqualities> columns;
  for (const Equality& equality : equalities) columns.push_back({*equality.cells, equality.rule});
  number_rows(context, {columns.data(), columns.size()}, covered, std::span(group_of_).subspan(covered), keys_);
  lay_out();
}

void RowIndex::lay_out() {
  groups_.assign(keys_.size(), {});
  for (const int number : group_of_) ++groups_[number].room;
  uint32_t start = 0;
  for (Group& group : groups_) group.start = std::exchange(start, start + group.room);
  pool_.resize(start);
  for (int row = 0; const int number : group_of_) {
    Group& group = groups_[number];
    if (group.size == 0) group.first = row;
    pool_[group.start + group.size++] = row++;
  }
}

void RowIndex::mend(Context& context, const Equalities& equalities, int length) {
  context.counters().add(Counter::indexes_mended);
  for (; !changed_.empty() && changed_.back() < length; changed_.pop_back()) {
    const int row = changed_.back();
    const int number = add_key_of(context, equalities, row);
    const int old = std::exchange(group_of_[row], number);
    if (number == old) continue;
    erase(row, old);
    insert(row, number);
    note_change(old);
    note_change(number);
  }
}

void RowIndex::insert(int row, int number) {
  if (size_t(number) == groups_.size()) groups_.emplace_back();
  Group& group = groups_[number];
  if (group.size == group.room) {
    const auto start = uint32_t(pool_.size());
    group.room = 2 * group.size + 1;
    pool_.resize(start + group.room);
    std::copy_n(pool_.begin() + std::exchange(group.start, start), group.size, pool_.begin() + start);
  }
  int* const first = &pool_[group.start];
  int* const end = first + group.size++;
  int* const place = first == end || end[-1] < row ? end : std::lower_bound(first, end, row);
  std::copy_backward(place, end, end + 1);
  *place = row;
  group.first = *first;
}

void RowIndex::erase(int row, int number) {
  Group& group = groups_[number];
  int* const first = &pool_[group.start];
  int* const end = first + group.size--;
  int* const place = std::lower_bound(first, end, row);
  SHEAF_ASSERT(place != end && *place == row);
  std::copy(place + 1, end, place);
  group.first = *first;
}

void RowIndex::note_change(int number) {
  if (size_t(number) >= versions_.size()) versions_.resize(groups_.size(), first_version_);
  versions_[number] = ++last_version_;
}

}  // namespace sheaf
