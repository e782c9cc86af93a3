#include "functions/query/column.h"

#include <algorithm>
#include <bit>
#include <boost/unordered/unordered_flat_map.hpp>
#include <numeric>

namespace sheaf::query {
namespace {

// The distinct cells of a column in the order first met, and each row's index among them.
struct Distinct {
  explicit Distinct(const DataColumn& column) {
    constexpr uint32_t kUnseen = UINT32_MAX;
    Rows by_text(column.texts ? column.texts->size() : 0, kUnseen);
    boost::unordered_flat_map<uint64_t, uint32_t> by_bits;
    indexes.reserve(column.cells.size());
    for (const double cell : column.cells) {
      const auto bits = std::bit_cast<uint64_t>(is_null(cell) ? kNull : cell + 0.0);
      uint32_t& index =
          column.texts && !is_null(cell) ? by_text[size_t(cell)] : by_bits.try_emplace(bits, kUnseen).first->second;
      if (index == kUnseen) {
        index = uint32_t(cells.size());
        cells.push_back(cell);
      }
      indexes.push_back(index);
    }
  }

  std::vector<double> cells;
  Rows indexes;
};

// Orders as the cell does. For a text it holds only eight bytes, from `skipped` on.
uint64_t sort_key(const DataColumn& column, double cell, size_t skipped) {
  if (is_null(cell)) return 0;
  if (!column.texts) return cell < 0 ? ~std::bit_cast<uint64_t>(cell) : std::bit_cast<uint64_t>(cell) | 1ULL << 63;
  const std::string_view text = column.text(cell);
  uint64_t key = 0;
  for (size_t i = skipped; i < skipped + sizeof key; ++i) key = key << 8 | (i < text.size() ? uint8_t(text[i]) : 0);
  return key;
}

struct Keyed {
  uint64_t key;
  uint32_t index;  // among the distinct cells
};

// Sorts by keys, and ties by further keys, because following two pointers in each comparison would be far slower.
void sort_cells(std::span<Keyed> items, const DataColumn& column, const std::vector<double>& cells, size_t skipped) {
  constexpr size_t kMostSkipped = 64;
  if (skipped >= kMostSkipped) {
    return std::sort(items.begin(), items.end(),
                     [&](Keyed a, Keyed b) { return column.less(cells[a.index], cells[b.index]); });
  }
  for (Keyed& item : items) item.key = sort_key(column, cells[item.index], skipped);
  std::sort(items.begin(), items.end(), [](Keyed a, Keyed b) { return a.key < b.key; });
  for (auto first = items.begin(); first != items.end();) {
    const auto end = std::find_if(first, items.end(), [&](Keyed item) { return item.key != first->key; });
    if (end - first > 1) sort_cells({first, end}, column, cells, skipped + sizeof first->key);
    first = end;
  }
}

// How many bytes all the texts start with, as codes such as "order-1234" do. Keys need not hold them.
size_t shared_prefix(const DataColumn& column, const std::vector<double>& cells) {
  std::optional<std::string_view> prefix;
  for (const double cell : cells) {
    if (!column.texts || is_null(cell)) continue;
    const std::string_view text = column.text(cell);
    if (!prefix) prefix = text;
    prefix = {prefix->begin(), std::mismatch(prefix->begin(), prefix->end(), text.begin(), text.end()).first};
    if (prefix->empty()) break;
  }
  return prefix.value_or("").size();
}

Ranking rank(const DataColumn& column, bool descending) {
  const Distinct distinct(column);
  const size_t count = distinct.cells.size();
  std::vector<Keyed> order(count);
  for (size_t i = 0; i < count; ++i) order[i].index = uint32_t(i);
  sort_cells(order, column, distinct.cells, shared_prefix(column, distinct.cells));
  Rows places(count);
  for (size_t i = 0; i < count; ++i) places[order[i].index] = uint32_t(descending ? count - 1 - i : i);

  Ranking ranking(column.cells.size());
  ranking.count = count;
  for (size_t row = 0; row < column.cells.size(); ++row) ranking.ranks[row] = places[distinct.indexes[row]];
  return ranking;
}

}  // namespace

Format default_format(DataType type) {
  if (has_date(type)) return has_time(type) ? kDateTimeFormat : kDateFormat;
  return has_time(type) ? kTimeFormat : kAutomatic;
}

Value DataColumn::value(double cell) const {
  if (is_null(cell)) return {};
  if (texts) return (*texts)[size_t(cell)];
  return type == DataType::boolean ? Value(cell != 0) : Value(cell, format);
}

bool DataColumn::less(double a, double b) const {
  if (is_null(a) || is_null(b)) return !is_null(b);
  return texts ? text(a) < text(b) : a < b;
}

DataColumn DataColumn::gather(const Rows& rows) const {
  std::vector<double> chosen(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) chosen[i] = cells[rows[i]];
  return with_cells(std::move(chosen));
}

double TextColumnBuilder::cell_for(const Value& text) { return text.text().empty() ? kNull : texts_.add(text); }

DataColumn TextColumnBuilder::finish(std::vector<double> cells) {
  auto texts = std::make_shared<std::vector<Value>>();
  texts->reserve(texts_.size());
  for (int number = 0; number < texts_.size(); ++number) texts->push_back(texts_.key(number)[0]);
  return {DataType::text, kAutomatic, std::move(cells), std::move(texts)};
}

DataColumn map_to_text(const DataColumn& column, Value (*text)(const DataColumn& column, double cell)) {
  Distinct distinct(column);
  TextColumnBuilder builder;
  for (double& cell : distinct.cells) cell = is_null(cell) ? kNull : builder.cell_for(text(column, cell));
  return builder.finish(std::move(distinct.cells)).gather(distinct.indexes);
}

void Ranking::refine(const DataColumn& key, bool descending) {
  if (count == ranks.size()) return;
  Ranking finer = rank(key, descending);
  if (count > 1) {
    DataColumn pairs;
    pairs.cells.resize(ranks.size());
    for (size_t row = 0; row < ranks.size(); ++row) {
      pairs.cells[row] = double(ranks[row] * finer.count + finer.ranks[row]);
    }
    finer = rank(pairs, false);
  }
  *this = std::move(finer);
}

Rows Ranking::first_rows() const {
  Rows rows(count);
  for (size_t row = ranks.size(); row-- > 0;) rows[ranks[row]] = uint32_t(row);
  return rows;
}

Rows Ranking::sorted_rows() const {
  Rows starts(count + 1);
  for (const uint32_t rank : ranks) ++starts[rank + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Rows rows(ranks.size());
  for (size_t row = 0; row < ranks.size(); ++row) rows[starts[ranks[row]]++] = uint32_t(row);
  return rows;
}

}  // namespace sheaf::query
