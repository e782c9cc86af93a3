#include "functions/query/column.h"

#include <algorithm>
#include <bit>
#include <boost/unordered/unordered_flat_map.hpp>
#include <numeric>

#include "engine/run/select/keyed_sort.h"
#include "engine/value/unicode.h"

namespace sheaf::query {
namespace {

// The distinct cells of a column in the order first met, and each row's index among them.
struct Distinct {
  explicit Distinct(const DataColumn& column) {
    constexpr uint32_t kUnseen = UINT32_MAX;
    // A few rows of a long column are not worth a place for each of its texts.
    Rows by_text(column.texts && column.texts->size() / 8 < column.cells.size() ? column.texts->size() : 0, kUnseen);
    boost::unordered_flat_map<uint64_t, uint32_t> by_bits;
    indexes.reserve(column.cells.size());
    for (const double cell : column.cells) {
      const auto bits = std::bit_cast<uint64_t>(is_null(cell) ? kNull : cell + 0.0);
      uint32_t& index =
          !by_text.empty() && !is_null(cell) ? by_text[size_t(cell)] : by_bits.try_emplace(bits, kUnseen).first->second;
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

Ranking rank(const DataColumn& column, bool descending) {
  const Distinct distinct(column);
  const size_t count = distinct.cells.size();
  std::vector<Keyed> order(count);
  for (size_t i = 0; i < count; ++i)
    order[i] = {is_null(distinct.cells[i]) ? 0 : key_of_number(distinct.cells[i]), uint32_t(i)};
  if (column.texts) {
    sort_by_texts(order, [&](uint32_t index) { return column.text(distinct.cells[index]); });
  } else {
    sort_by_keys(order);
  }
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

DataColumn alphabetical_places(const DataColumn& texts) {
  const Distinct distinct(texts);
  std::vector<std::string> keys;
  std::vector<Keyed> order;
  keys.reserve(distinct.cells.size());
  order.reserve(distinct.cells.size());
  for (const double cell : distinct.cells) {
    order.push_back({0, uint32_t(keys.size())});
    keys.push_back(collation_key(texts.text(cell)));
  }
  sort_by_texts(order, [&](uint32_t index) { return std::string_view(keys[index]); });
  for (auto first = order.begin(); first != order.end();) {
    const auto end =
        std::find_if(first + 1, order.end(), [&](Keyed item) { return keys[item.index] != keys[first->index]; });
    std::sort(std::exchange(first, end), end, [&](Keyed a, Keyed b) {
      return texts.text(distinct.cells[a.index]) > texts.text(distinct.cells[b.index]);
    });
  }
  DataColumn places{.cells = std::vector<double>(order.size())};
  for (size_t place = 0; place < order.size(); ++place) places.cells[order[place].index] = double(place);
  return places.gather(distinct.indexes);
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
