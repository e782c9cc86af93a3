#include "functions/array/row_order.h"

#include <algorithm>
#include <numeric>

#include "engine/builtin/cell_reader.h"
#include "engine/run/select/keyed_sort.h"
#include "engine/run/select/numbering.h"
#include "engine/value/decimal.h"
#include "engine/value/key_set.h"

namespace sheaf {
namespace {

// The keys of all but numbers lie above that of infinity.
constexpr uint64_t kFirstText = 0xfff1'0000'0000'0000;
constexpr uint64_t kFalse = 0xfff2'0000'0000'0000;
constexpr uint64_t kError = kFalse + 2;
constexpr uint64_t kBlank = UINT64_MAX;

// Collates each distinct text once.
std::vector<uint32_t> ranks_of(const Context& context, const KeySet& texts) {
  std::string keys;
  std::vector<size_t> starts{0};
  std::vector<Keyed> order(texts.size());
  for (uint32_t number = 0; number < order.size(); ++number) {
    context.poll();
    starts.push_back((keys += collation_key(texts.key(int(number))[0].text())).size());
    order[number].index = number;
  }
  sort_by_texts(order, [&](uint32_t number) {
    return std::string_view(keys).substr(starts[number], starts[number + 1] - starts[number]);
  });
  std::vector<uint32_t> ranks(order.size());
  for (uint32_t rank = 0; rank < order.size(); ++rank) ranks[order[rank].index] = rank;
  return ranks;
}

// By row. Only those of the rows that are `wanted` mean anything.
std::vector<uint64_t> keys_of(const Context& context, const Table& column, const std::vector<bool>& wanted,
                              bool ascending) {
  CellReader cells(column);
  KeySet texts;
  KeyNumbers<1> numbers(wanted.size());
  std::vector<uint64_t> keys(wanted.size(), kBlank);
  for (size_t row = 0; row < keys.size(); ++row) {
    if (!wanted[row]) continue;
    const Value value = cells[int64_t(row)];
    if (value.is_number()) {
      keys[row] = key_of_number(value.number());
    } else if (value.is_text()) {
      keys[row] = kFirstText + numbers.find(&value, [&] {
        context.poll();
        return texts.add(value);
      });
    } else if (!value.is_blank()) {
      keys[row] = value.is_boolean() ? kFalse + uint64_t{value.boolean()} : kError;
    }
  }
  const std::vector<uint32_t> ranks = texts.size() > 0 ? ranks_of(context, texts) : std::vector<uint32_t>();
  for (uint64_t& key : keys) {
    if (key >= kFirstText && key < kFalse) key = kFirstText + ranks[key - kFirstText];
    if (!ascending && key != kBlank) key = ~key;
  }
  return keys;
}

// Numbers that agree to 15 digits tie, though their keys differ in the last few bits.
bool are_tied(const Table& column, const Keyed& before, const Keyed& after) {
  constexpr uint64_t kWidestTie = 1024;
  if (after.key - before.key > kWidestTie) return false;
  if (after.key == before.key) return true;
  if (std::min(before.key, ~before.key) <= ~kFirstText) return false;
  return compare_numbers(column.borrow(int(before.index), 0).number(), column.borrow(int(after.index), 0).number()) ==
         0;
}

}  // namespace

RowOrder::RowOrder(int rows) : rows_(rows), tied_(rows, true) {
  std::iota(rows_.begin(), rows_.end(), 0);
  if (rows > 0) tied_[0] = false;
}

void RowOrder::refine(const Context& context, const Table& key_column, bool ascending) {
  context.poll();
  const size_t count = rows_.size();
  if (std::find(tied_.begin(), tied_.end(), true) == tied_.end()) return;
  std::vector<bool> wanted(count);
  for (size_t place = 1; place < count; ++place) {
    if (tied_[place]) wanted[rows_[place - 1]] = wanted[rows_[place]] = true;
  }
  const std::vector<uint64_t> keys = keys_of(context, key_column, wanted, ascending);
  std::vector<Keyed> items;
  for (size_t start = 0, end = 0; start < count; start = end) {
    for (end = start + 1; end < count && tied_[end];) ++end;
    if (end - start == 1) continue;
    items.resize(end - start);
    for (size_t i = 0; i < items.size(); ++i) items[i] = {keys[rows_[start + i]], uint32_t(rows_[start + i])};
    sort_by_keys(items);
    for (size_t first = 0, i = 1; i <= items.size(); ++i) {
      rows_[start + i - 1] = int(items[i - 1].index);
      if (i < items.size()) tied_[start + i] = are_tied(key_column, items[i - 1], items[i]);
      if (i < items.size() && tied_[start + i]) continue;
      if (items[first].key != items[i - 1].key) std::sort(&rows_[start + first], &rows_[start + first] + (i - first));
      first = i;
    }
  }
}

}  // namespace sheaf
