#include "engine/run/memo.h"

#include <algorithm>
#include <array>

#include "engine/run/evaluator.h"
#include "engine/run/reference_nodes.h"
#include "engine/run/select/known_results.h"
#include "engine/run/select/look_ahead.h"

namespace sheaf {
namespace {

constexpr size_t kSets = 2048;
constexpr size_t kWays = 4;
constexpr int64_t kMostElements = 3 * kMaxArraySize;
constexpr int64_t kLargeArray = 1024;
constexpr int kMissesTolerated = 8;
constexpr int kMissesForEachHit = 4;
constexpr int kMostCredit = 64;

const Value& value_of(Variable variable, const Frame& frame) {
  return variable.is_capture ? frame.closure->captures[variable.index] : frame.slots[variable.index];
}

int64_t elements_of(const Value& value) { return value.is_array() ? value.array().size().count() : 0; }

bool is_same(const Value& a, const Value& b) {
  return a.is_same_as(b) || (a.is_text() && b.is_text() && identical(a, b));
}

// Holding on to such a value takes little memory.
bool is_small(const Value& value) {
  constexpr size_t kLongestText = 256;
  return value.is_text() ? value.text().size() <= kLongestText : value.type() <= Type::error;
}

// The values of a memo's keys. It calculates no cell, as the formula may never come to read it.
class Keys {
 public:
  [[gnu::always_inline]] bool read(const MemoNode& node, const Frame& frame) {
    const Cell here = frame.evaluator.here();
    for (const auto& [sheet, reference] : node.key_cells) {
      const Cell cell{sheet, reference.row1.from(here.row), reference.column1.from(here.column)};
      if (unsigned(cell.row) >= kMaxRows || unsigned(cell.column) >= kMaxColumns || !add(cell, frame)) return false;
    }
    for (const Variable variable : node.key_variables) {
      const Value& value = value_of(variable, frame);
      if (value.is_range() ? !value.range().is_cell() || !add(value.range().corner(), frame)
                           : value.type() > Type::error)
        return false;
      if (value.is_range()) continue;
      cells_[count_] = {};
      new (&values_[count_++]) Value(value.borrow());
    }
    return true;
  }

  const Value* values() const { return values_; }
  // A reference to a key's cell stands for another cell in another row.
  bool can_keep(const Value& result) const {
    if (result.is_range() &&
        std::any_of(cells_, cells_ + count_, [&](Cell cell) { return result.range().contains(cell); }))
      return false;
    return is_small(result) && std::all_of(values_, values_ + count_, is_small);
  }

  Keys() {}   // NOLINT(modernize-use-equals-default): the union starts empty
  ~Keys() {}  // NOLINT(modernize-use-equals-default): all its values are borrowed

 private:
  [[gnu::always_inline]] bool add(Cell cell, const Frame& frame) {
    const CellSource& source = frame.evaluator.cells();
    if (!source.is_finished(Range::of(cell))) return false;
    cells_[count_] = cell;
    new (&values_[count_++]) Value(source.peek(cell));
    return true;
  }

  union {
    Value values_[MemoNode::kMostKeys];
  };
  union {
    Cell cells_[MemoNode::kMostKeys];
  };
  size_t count_ = 0;
};

// The keys of kRowsAhead rows from one on, for a memo whose keys are all cells. False if some cannot be read yet.
bool peek_keys(const MemoNode& node, const Evaluator& evaluator, int row, Value* keys) {
  return std::ranges::all_of(node.key_cells, [&](const SheetReference& key) {
    const Cell top{key.sheet, key.reference.row1.from(row), key.reference.column1.from(evaluator.here().column)};
    return peek_ahead(evaluator.cells(), top, keys++, node.key_cells.size());
  });
}

[[gnu::noinline]] void look_ahead(const MemoNode& node, const Evaluator& evaluator, const KnownResults& results) {
  Value keys[kRowsAhead * MemoNode::kMostKeys];
  if (peek_keys(node, evaluator, evaluator.here().row, keys)) results.prefetch({keys, kRowsAhead * node.key_count()});
}

// The first row of a very long fill can hold the trial at once, so that a typed program need not keep a useless memo.
[[gnu::noinline]] bool will_fail_trial(const MemoNode& node, const Evaluator& evaluator) {
  constexpr int kRowsTried = KnownResults::kKeysOnTrial * 9 / 8;
  const Cell here = evaluator.here();
  const Cell far{here.sheet, std::min(here.row + kRowsTried, kMaxRows - 1), here.column};
  if (!evaluator.in_cell() || evaluator.cells().is_finished(Range::of(far))) return false;
  KnownResults trial(node.key_count());
  Value keys[kRowsAhead * MemoNode::kMostKeys];
  for (int row = here.row; row < far.row && peek_keys(node, evaluator, row, keys); row += kRowsAhead) {
    for (const Value* key = keys; key < keys + kRowsAhead * node.key_count(); key += node.key_count()) {
      if (!trial.find(key) && !trial.add(key, {})) return true;
    }
  }
  return false;
}

}  // namespace

struct MemoStore::Entry {
  // For a result that has just been calculated, with the effects that the evaluator had counted before it.
  static Entry of(const MemoNode& node, const Frame& frame, const Effects& before) {
    Evaluator& evaluator = frame.evaluator;
    Entry entry{.array_mode = evaluator.in_array_mode(),
                .uses_own_cell = evaluator.effects().own_cell != before.own_cell,
                .evaluation = evaluator.evaluation(),
                .cell = evaluator.here()};
    if (evaluator.effects().clock_reads != before.clock_reads) entry.now = evaluator.settings().now;
    entry.key.reserve(node.inputs.size());
    for (const Variable variable : node.inputs)
      entry.elements += elements_of(entry.key.emplace_back(value_of(variable, frame)));
    entry.is_transient = entry.uses_own_cell || !entry.take_stamp(node, evaluator);
    entry.serves_any_row =
        !entry.is_transient && std::ranges::none_of(node.references, [](const SheetReference& target) {
          return target.reference.row1.is_relative() || target.reference.row2.is_relative();
        });
    return entry;
  }

  bool has_key(const MemoNode& node, const Frame& frame) const {
    if (evaluation == 0 || array_mode != frame.evaluator.in_array_mode()) return false;
    for (size_t i = 0; i < key.size(); ++i) {
      if (!is_same(key[i], value_of(node.inputs[i], frame))) return false;
    }
    return true;
  }

  // Calls visit(range) for all that the result may have read. False if the visitor or a reference says so.
  template <class Visit>
  bool for_each_range(const MemoNode& node, Evaluator& evaluator, const Visit& visit) const {
    for (const SheetReference& target : node.references) {
      const Value range = range_of(target, evaluator);
      if (!range.is_range() || !visit(range.range(), true)) return false;
    }
    for (const int sheet : node.sized_sheets) {
      if (!visit(Range::of({sheet, 0, 0}, evaluator.cells().sheet_size(sheet)), false)) return false;
    }
    return std::all_of(key.begin(), key.end(), [&](const Value& one) {
      return !one.is_lambda() && (!one.is_range() || visit(one.range(), true));
    });
  }

  // Notes the state of the cells, so that other formulas can use the result.
  bool take_stamp(const MemoNode& node, Evaluator& evaluator) {
    return node.has_references && for_each_range(node, evaluator, [&](const Range& range, bool is_read) {
             ranges.push_back(range);
             if (is_read) stamp += evaluator.cells().stamp(range);
             return !is_read || evaluator.cells().is_finished(range);
           });
  }

  bool holds_now(const MemoNode& node, Evaluator& evaluator) const {
    return (evaluation == evaluator.evaluation() && (serves_any_row || cell == evaluator.here())) ||
           holds_elsewhere(node, evaluator);
  }

  [[gnu::noinline]] bool holds_elsewhere(const MemoNode& node, Evaluator& evaluator) const {
    if (is_transient || (now && now != evaluator.settings().now)) return false;
    size_t next = 0;
    uint64_t current = 0;
    const bool is_same_place = for_each_range(node, evaluator, [&](const Range& range, bool is_read) {
      // No cell changes within one evaluation, which in a typed fill spans many rows.
      if (range != ranges[next++]) return false;
      if (!is_read || evaluation == evaluator.evaluation()) return true;
      current += evaluator.cells().stamp(range);
      return evaluator.cells().is_finished(range);
    });
    return is_same_place && (evaluation == evaluator.evaluation() || current == stamp);
  }

  // Has the effects that evaluating would have had.
  Value use(Evaluator& evaluator) const {
    if (uses_own_cell) evaluator.note_use_of_own_cell();
    if (now) evaluator.now();
    if (value.is_array() && !value.array().is_remembered()) value.array().mark_remembered();
    evaluator.counters().add(Counter::memo_hits);
    return value;
  }

  std::vector<Value> key;
  Value value;
  std::unique_ptr<KnownResults> results;  // in place of the value, for a memo with keys
  bool array_mode = false;
  bool uses_own_cell = false;
  bool is_transient = false;  // it serves just one evaluation of one cell
  bool serves_any_row = false;
  std::optional<double> now;  // if it has read the clock
  uint64_t evaluation = 0;    // where it was last known to hold; 0 for an empty entry
  Cell cell;
  std::vector<Range> ranges;
  uint64_t stamp = 0;
  int64_t elements = 0;
};

struct MemoStore::Set {
  uint64_t id = 0;
  int calls_to_skip = 0;
  int credit = kMissesTolerated;
  size_t next = 0;
  int looked_at = 0;  // the row from which it last looked ahead
  bool was_tried = false;
  uint64_t changes = 0;    // to which entries it has
  bool is_listed = false;  // in transient_
  std::array<Entry, kWays> entries;
};

MemoStore::MemoStore() = default;
MemoStore::~MemoStore() = default;

Value MemoNode::eval(Frame& frame) const {
  const auto is_range = [&](Variable input) {
    return value_of(input, frame).is_range() && !value_of(input, frame).range().is_cell();
  };
  if (needs_range && std::ranges::none_of(inputs, is_range)) return inner->eval(frame);
  return frame.evaluator.remembered(*this, frame);
}

MemoStore::Set& MemoStore::set_for(const MemoNode& node) {
  const size_t index = node.id % kSets;
  if (index >= sets_.size()) sets_.resize(index + 1);
  if (!sets_[index]) sets_[index] = std::make_unique<Set>();
  Set& set = *sets_[index];
  if (set.id != node.id) {
    clear(set);
    set.id = node.id;
    set.calls_to_skip = 0;
    set.was_tried = false;
  }
  return set;
}

Value MemoStore::eval(const MemoNode& node, Frame& frame, const MemoStore* shared) {
  Evaluator& evaluator = frame.evaluator;
  Set& set = set_for(node);
  if (set.calls_to_skip > 0) {
    --set.calls_to_skip;
    return node.inner->eval(frame);
  }
  if (node.key_count() > 0) return eval_by_keys(node, frame, set);
  for (Entry& entry : set.entries) {
    if (!entry.has_key(node, frame) || !entry.holds_now(node, evaluator)) continue;
    entry.evaluation = evaluator.evaluation();
    entry.cell = evaluator.here();
    if (set.credit < kMostCredit) {
      set.credit += kMissesForEachHit;
      if (set.credit > 2 * kMissesTolerated) node.is_useful.store(true, std::memory_order_relaxed);
    }
    return entry.use(evaluator);
  }
  if (const size_t index = node.id % kSets;
      shared && index < shared->sets_.size() && shared->sets_[index] && shared->sets_[index]->id == node.id) {
    for (const Entry& entry : shared->sets_[index]->entries) {
      if (entry.has_key(node, frame) && entry.holds_now(node, evaluator)) return entry.use(evaluator);
    }
  }

  const Effects before = evaluator.effects();
  Value value = node.inner->eval(frame);
  const Effects after = evaluator.effects();
  if (set.id != node.id || evaluator.exhausted()) return value;  // another memo has taken the set meanwhile
  const bool is_worth_keeping = after.volatile_calls == before.volatile_calls && (!node.is_light || value.is_array());
  if (!is_worth_keeping || --set.credit < 0) {
    step_aside(node, set, elements_of(value) > kLargeArray ? 16 : 255);
    return value;
  }
  Entry entry = Entry::of(node, frame, before);
  entry.value = value;
  entry.elements += elements_of(value);
  keep(set, std::move(entry));
  return value;
}

Value MemoStore::eval_by_keys(const MemoNode& node, Frame& frame, Set& set) {
  constexpr int kCallsAfterTrial = 1 << 20;
  Evaluator& evaluator = frame.evaluator;
  Keys keys;
  const bool has_keys = keys.read(node, frame);
  if (evaluator.starts_fill && has_keys && node.key_variables.empty() && !std::exchange(set.was_tried, true) &&
      will_fail_trial(node, evaluator)) {
    step_aside(node, set, kCallsAfterTrial);
    return node.inner->eval(frame);
  }
  Entry* entry = nullptr;
  for (size_t way = 0; has_keys && !entry && way < kWays; ++way) {
    if (set.entries[way].has_key(node, frame) && set.entries[way].holds_now(node, evaluator)) entry = &set.entries[way];
  }
  if (entry) {
    entry->evaluation = evaluator.evaluation();
    entry->cell = evaluator.here();
    if (entry->results->is_large() && node.key_variables.empty() &&
        unsigned(entry->cell.row - set.looked_at) >= kRowsAhead) {
      set.looked_at = entry->cell.row;
      look_ahead(node, evaluator, *entry->results);
    }
    if (const Value* known = entry->results->find(keys.values())) {
      set.credit = kMostCredit;
      if (entry->now) evaluator.now();
      evaluator.counters().add(Counter::memo_hits);
      return *known;
    }
  }

  const uint64_t changes = set.changes;
  const Effects before = evaluator.effects();
  Value value = node.inner->eval(frame);
  const Effects after = evaluator.effects();
  if (set.changes != changes || evaluator.exhausted()) return value;  // a recursion or another memo has used the set
  const bool can_keep = has_keys && keys.can_keep(value) && after.volatile_calls == before.volatile_calls &&
                        after.own_cell == before.own_cell;
  if (!can_keep || !entry) {
    if (--set.credit < 0) {
      step_aside(node, set, 1023);
    } else if (can_keep) {
      Entry first = Entry::of(node, frame, before);
      (first.results = std::make_unique<KnownResults>(node.key_count()))->add(keys.values(), value);
      keep(set, std::move(first));
    }
    return value;
  }
  if (after.clock_reads != before.clock_reads) entry->now = evaluator.settings().now;
  // A value stands for a few elements, as it may hold a text.
  const auto weight = [&] { return 4 * int64_t(entry->results->value_count()); };
  const int64_t old_weight = weight();
  if (!entry->results->add(keys.values(), value)) {
    step_aside(node, set, kCallsAfterTrial);
    return value;
  }
  set.credit = std::max(set.credit, kMissesTolerated);
  entry->elements += weight() - old_weight;
  elements_ += weight() - old_weight;
  if (elements_ > kMostElements) clear();
  return value;
}

void MemoStore::step_aside(const MemoNode& node, Set& set, int calls) {
  clear(set);
  set.calls_to_skip = calls;
  node.is_useful.store(false, std::memory_order_relaxed);
}

void MemoStore::keep(Set& set, Entry entry) {
  if (elements_ + entry.elements > kMostElements) clear();
  if (entry.is_transient && entry.elements > kLargeArray && !std::exchange(set.is_listed, true))
    transient_.push_back(&set);
  // A result whose cells have changed gives way to the new one for the same key.
  const auto is_outdated = [&](const Entry& old) {
    return old.evaluation != 0 && old.ranges == entry.ranges &&
           std::equal(old.key.begin(), old.key.end(), entry.key.begin(), is_same) && old.array_mode == entry.array_mode;
  };
  const auto outdated = std::find_if(set.entries.begin(), set.entries.end(), is_outdated);
  Entry& place = outdated != set.entries.end() ? *outdated : set.entries[set.next++ % kWays];
  elements_ += entry.elements - place.elements;
  place = std::move(entry);
  ++set.changes;
}

void MemoStore::clear() {
  for (const auto& set : sets_) {
    if (set) clear(*set);
  }
}

void MemoStore::clear(Set& set) {
  for (Entry& entry : set.entries) elements_ -= std::exchange(entry, {}).elements;
  set.credit = kMissesTolerated;
  set.next = 0;
  ++set.changes;
}

void MemoStore::drop_transient() {
  for (Set* set : std::exchange(transient_, {})) {
    set->is_listed = false;
    ++set->changes;
    for (Entry& entry : set->entries) {
      if (entry.is_transient) elements_ -= std::exchange(entry, {}).elements;
    }
  }
}

}  // namespace sheaf
