#include "functions/array/row_order.h"

#include <numeric>

#include "engine/builtin/cell_reader.h"
#include "engine/value/decimal.h"
#include "engine/value/key_set.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

// A row's key, boiled down to what orders it.
struct Entry {
  double order;  // among the values of its type
  int type_order;
  int row;
};

int compare_entries(const Entry& a, const Entry& b) {
  return a.type_order != b.type_order ? a.type_order - b.type_order : compare_numbers(a.order, b.order);
}

constexpr int kTextOrder = 1;
constexpr int kBlankOrder = 4;

// Collates each distinct text once.
std::vector<int> ranks_of(const Context& context, const KeySet& texts) {
  std::vector<std::pair<std::string, int>> keys;
  keys.reserve(texts.size());
  for (int number = 0; number < texts.size(); ++number) {
    context.poll();
    keys.emplace_back(collation_key(texts.key(number)[0].text()), number);
  }
  std::sort(keys.begin(), keys.end());
  std::vector<int> ranks(keys.size());
  for (size_t rank = 0; rank < keys.size(); ++rank) ranks[keys[rank].second] = int(rank);
  return ranks;
}

std::vector<Entry> entries_of(const Context& context, const Table& column, const std::vector<int>& rows,
                              bool ascending) {
  CellReader cells(column);
  KeySet texts;
  std::vector<Entry> entries;
  entries.reserve(rows.size());
  for (const int row : rows) {
    const Value value = cells[row];
    if (value.is_text()) {
      context.poll();
      entries.push_back({double(texts.add(value)), kTextOrder, row});
    } else if (value.is_number() || value.is_boolean()) {
      entries.push_back({value.number(), value.is_number() ? 0 : 2, row});
    } else {
      entries.push_back({0, value.is_blank() ? kBlankOrder : 3, row});
    }
  }
  const std::vector<int> ranks = ranks_of(context, texts);
  for (Entry& entry : entries) {
    if (entry.type_order == kTextOrder) entry.order = ranks[size_t(entry.order)];
    if (!ascending && entry.type_order != kBlankOrder) entry = {-entry.order, -entry.type_order, entry.row};
  }
  return entries;
}

}  // namespace

RowOrder::RowOrder(int rows) : rows_(rows), tied_(rows, true) {
  std::iota(rows_.begin(), rows_.end(), 0);
  if (rows > 0) tied_[0] = false;
}

void RowOrder::refine(const Context& context, const Table& key_column, bool ascending) {
  context.poll();
  if (std::find(tied_.begin(), tied_.end(), true) == tied_.end()) return;
  std::vector<Entry> entries = entries_of(context, key_column, rows_, ascending);
  for (int start = 0, end = 0, count = int(entries.size()); start < count; start = end) {
    for (end = start + 1; end < count && tied_[end];) ++end;
    if (end - start == 1) continue;
    std::stable_sort(entries.begin() + start, entries.begin() + end,
                     [](const Entry& a, const Entry& b) { return compare_entries(a, b) < 0; });
    for (int place = start; place < end; ++place) {
      rows_[place] = entries[place].row;
      tied_[place] = place > start && compare_entries(entries[place - 1], entries[place]) == 0;
    }
  }
}

}  // namespace sheaf
