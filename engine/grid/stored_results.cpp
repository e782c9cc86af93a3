#include "engine/grid/stored_results.h"

#include <fmt/format.h>

#include <set>

#include "engine/grid/workbook_state.h"
#include "engine/value/array.h"
#include "engine/value/error.h"

namespace sheaf {
namespace {

constexpr std::string_view kFormula = "the formula";

uint64_t mixed(uint64_t hash, uint64_t bits) {
  hash = (hash ^ bits) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 29;
}

uint64_t hash_of(std::string_view text) { return std::hash<std::string_view>()(text); }

// With the named functions and formulas that it calls.
uint64_t hash_of(const Run& run, Cell cell) {
  uint64_t hash = hash_of(source_at(*run.shared->passing_formula(), {cell.row, cell.column}));
  std::set<const Program*> seen;
  const Program* program = run.shared->program();  // one that is shelved calls nothing
  for (auto waiting = program ? program->callees : std::vector<const Program*>(); !waiting.empty();) {
    const Program* callee = waiting.back();
    waiting.pop_back();
    if (!seen.insert(callee).second) continue;
    hash = mixed(hash, hash_of(callee->formula->source));
    waiting.insert(waiting.end(), callee->callees.begin(), callee->callees.end());
  }
  return hash;
}

uint64_t hash_of(const Range& range, const Grid& grid) {
  uint64_t hash = 0;
  grid.for_each_value(range, [&](Cell cell, const Value& value) {
    hash = mixed(hash, uint64_t(cell.row) << 32 | uint64_t(cell.column) << 8 | uint64_t(value.type()));
    if (value.is_number()) hash = mixed(hash, std::bit_cast<uint64_t>(value.number() + 0.0));
    if (value.is_boolean()) hash = mixed(hash, uint64_t(value.boolean()));
    if (value.is_text()) hash = mixed(hash, hash_of(value.text()));
    if (value.is_error()) hash = mixed(hash, uint64_t(value.error().kind));
    return true;
  });
  return hash;
}

// A new formula that fails by itself, as with a misspelt function, keeps its own error.
Value outdated(std::string_view change, const Value& calculated) {
  if (change == kFormula && calculated.is_error()) {
    return attributed(make_error(calculated.error().kind,
                                 calculated.error().message() + " (the stored result was that of another formula)"));
  }
  const std::string why =
      calculated.is_error() ? calculated.error().message() : "the formula needs the network or a script";
  return attributed(na_error(fmt::format(
      "the stored result no longer holds, as {} has changed, and it cannot be calculated here: {}", change, why)));
}

}  // namespace

void StoredResults::set(Cell cell, const Value& value) {
  entries_[cell] = {value};
  awaits_edit_ = true;
}

StoredResults StoredResults::fresh_copy() const {
  StoredResults copy;
  copy.awaits_edit_ = awaits_edit_;
  for (const auto& [cell, entry] : entries_)
    copy.entries_[cell] = {entry.value, entry.fingerprint, Use::none, entry.is_sealed};
  return copy;
}

void StoredResults::seal() {
  for (auto& [cell, entry] : entries_) entry.is_sealed = true;
  awaits_edit_ = false;
}

std::vector<Cell> StoredResults::unseal() {
  std::vector<Cell> cells;
  for (auto& [cell, entry] : entries_) {
    entry.is_sealed = false;
    if (entry.use == Use::outdated) cells.push_back(cell);
  }
  awaits_edit_ = !entries_.empty();
  return cells;
}

void StoredResults::stand_in(Cell cell, bool is_offline, Value& result, const Grid& grid) {
  const auto found = entries_.find(cell);
  if (found == entries_.end()) return;
  Entry& entry = found->second;
  if (!is_offline) {
    entry.use = Use::none;
  } else if (const auto change = changes_.find(cell); change != changes_.end()) {
    entry.use = Use::outdated;
    result = outdated(change->second, result);
  } else {
    entry.use = Use::trusted;
    unchecked_.push_back(cell);
    result = entry.value.is_array() ? entry.value : spill_of(cell, grid);
  }
}

// A single value spills those that are stored beside and below it, in cells without a formula.
Value StoredResults::spill_of(Cell cell, const Grid& grid) const {
  const auto stored_at = [&](int row, int column) -> const Value* {
    const Cell next{cell.sheet, cell.row + row, cell.column + column};
    const auto found = entries_.find(next);
    if (found == entries_.end() || found->second.value.is_array()) return nullptr;
    const bool is_of_formula = grid.find_run(next) || !found->second.fingerprint.empty();
    return next != cell && is_of_formula ? nullptr : &found->second.value;
  };
  Size size{1, 1};
  while (stored_at(0, size.columns)) ++size.columns;
  const auto has_row = [&](int row) {
    for (int column = 0; column < size.columns; ++column) {
      if (grid.find_run({cell.sheet, cell.row + row, cell.column + column})) return false;
      if (stored_at(row, column)) return true;
    }
    return false;
  };
  while (has_row(size.rows)) ++size.rows;
  if (size.count() == 1) return *stored_at(0, 0);
  return make_array(size.rows, size.columns,
                    [&](int row, int column) { return stored_at(row, column) ? *stored_at(row, column) : Value(); });
}

std::vector<Cell> StoredResults::check(WorkbookState& state) {
  std::vector<Cell> wrongly_trusted;
  std::map<Range, uint64_t> hashes;  // a fill often reads one range from every row
  for (const Cell cell : unchecked_) {
    const Run* run = state.grid.find_run(cell);
    Entry& entry = entries_.at(cell);
    if (!run || entry.use != Use::trusted) continue;
    const std::vector<Range> ranges = state.ranges_read(*run, cell);
    std::vector fingerprint{hash_of(*run, cell)};
    for (const Range& range : ranges) {
      const auto [known, is_new] = hashes.try_emplace(range);
      if (is_new) known->second = hash_of(range, state.grid);
      fingerprint.push_back(known->second);
    }
    if (!entry.is_sealed) entry.fingerprint = fingerprint;
    if (fingerprint == entry.fingerprint) continue;
    const auto first = size_t(std::ranges::mismatch(fingerprint, entry.fingerprint).in1 - fingerprint.begin());
    changes_[cell] = entry.fingerprint.empty() || first > ranges.size() ? "the formula or what it reads"
                     : first == 0                                       ? std::string(kFormula)
                                                                        : state.address(ranges[first - 1], cell.sheet);
    wrongly_trusted.push_back(cell);
  }
  unchecked_.clear();
  if (wrongly_trusted.empty()) changes_.clear();
  return wrongly_trusted;
}

const Value* StoredResults::take_start(Cell cell) {
  const auto found = entries_.find(cell);
  if (found == entries_.end() || found->second.value.is_array()) return nullptr;
  Entry& entry = found->second;
  return std::exchange(entry.has_started, true) && entry.is_sealed ? nullptr : &entry.value;
}

const Value* StoredResults::unedited_value(Cell cell) const {
  const auto found = entries_.find(cell);
  if (found == entries_.end() || found->second.is_sealed || found->second.value.is_array()) return nullptr;
  return &found->second.value;
}

std::vector<Cell> StoredResults::cells_where(Use use, const Grid& grid) const {
  std::vector<Cell> cells;
  for (const auto& [cell, entry] : entries_)
    if (entry.use == use && grid.find_run(cell)) cells.push_back(cell);
  return cells;
}

std::vector<std::pair<Cell, Value>> StoredResults::values(const Grid& grid) const {
  std::vector<std::pair<Cell, Value>> values;
  for (const auto& [cell, entry] : entries_) {
    const bool was_used = entry.is_sealed && !entry.fingerprint.empty();
    if (was_used && (entry.use == Use::none || !grid.find_run(cell))) continue;
    values.emplace_back(cell, entry.use == Use::outdated ? grid.peek(cell) : entry.value);
    values.back().second.own();
  }
  return values;
}

}  // namespace sheaf
