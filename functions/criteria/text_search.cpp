#include "functions/criteria/text_search.h"

#include <algorithm>
#include <cstring>

#include "engine/builtin/cell_reader.h"
#include "engine/builtin/index_demand.h"
#include "engine/value/bytes.h"
#include "engine/value/unicode.h"
#include "functions/array/keyed_sort.h"

namespace sheaf {
namespace {

constexpr size_t kMostBytes = size_t{1} << 29;  // cells may share one long text, which the buffer would repeat

struct FoldedTexts {
  void read(const Context& context, const Table& table) {
    CellReader cells(table);
    size_t size = 0;
    for (int position = 0; position < table.count(); ++position) {
      if (const Value cell = cells[position]; cell.is_text()) size += cell.text().size();
    }
    is_too_long = size > kMostBytes;
    if (is_too_long) return;
    FoldedTexts found;
    found.bytes.reserve(size + sizeof(Bytes));
    for (int position = 0; position < table.count(); ++position) {
      const Value cell = cells[position];
      if (!cell.is_text()) continue;
      context.poll();
      found.starts.push_back(uint32_t(found.bytes.size()));
      found.positions.push_back(position);
      cell.shared_text().is_ascii() ? found.bytes += cell.text() : found.bytes += fold_case(cell.text());
    }
    found.starts.push_back(uint32_t(found.bytes.size()));
    found.bytes.append(sizeof(Bytes), '\0');
    lower_ascii(found.bytes);
    found.demand = demand;
    *this = std::move(found);
  }

  // The first place from `start` on that holds the literal, or else the end of the texts.
  size_t find(std::string_view literal, size_t start) const {
    const size_t end = starts.back();
    for (const char* const text = bytes.data(); start + literal.size() <= end; start += sizeof(Bytes)) {
      const unsigned places = bits_of((load_bytes(text + start) == int8_t(literal.front())) &
                                      (load_bytes(text + start + literal.size() - 1) == int8_t(literal.back())));
      for (unsigned left = places; left != 0; left &= left - 1) {
        const size_t place = start + std::countr_zero(left);
        if (place + literal.size() <= end && std::memcmp(text + place, literal.data(), literal.size()) == 0)
          return place;
      }
    }
    return end;
  }

  std::string_view text(size_t number) const {
    return std::string_view(bytes).substr(starts[number], starts[number + 1] - starts[number]);
  }

  // The numbers of the texts that start so, in no order.
  std::span<const Keyed> starting_with(std::string_view prefix) {
    if (sorted.empty()) {
      std::vector<Keyed> numbers(positions.size());
      for (uint32_t number = 0; number < numbers.size(); ++number) numbers[number].index = number;
      sort_by_texts(numbers, [this](uint32_t number) { return text(number); });
      sorted = std::move(numbers);
    }
    return std::ranges::equal_range(sorted, prefix, {},
                                    [&](Keyed one) { return text(one.index).substr(0, prefix.size()); });
  }

  IndexDemand<1> demand;
  IndexDemand<16> demand_to_sort;
  std::vector<Keyed> sorted;
  bool is_too_long = false;
  std::string bytes;
  std::vector<uint32_t> starts;  // of each text, and then the end of the last
  std::vector<int> positions;    // of each text
};

}  // namespace

std::optional<std::vector<int>> cells_matching(Context& context, const Table& table, const Wildcard& pattern,
                                               size_t most) {
  const std::string_view literal = pattern.longest_literal();
  if (literal.empty() || table.count() < kFewestCellsToIndex || table.count() > kMaxArraySize) return std::nullopt;
  const auto texts = context.cached<FoldedTexts>(table);
  if (!texts->demand.is_due()) return std::nullopt;
  if (texts->starts.empty() && !texts->is_too_long) {
    texts->read(context, table);
    context.counters().add(Counter::indexes_built);
  }
  if (texts->is_too_long) return std::nullopt;
  context.counters().add(Counter::index_lookups);
  std::vector<int> found;
  if (!pattern.literal_prefix().empty() && texts->demand_to_sort.is_due()) {
    for (const Keyed& one : texts->starting_with(pattern.literal_prefix())) {
      context.poll();
      if (pattern.matches_folded(texts->text(one.index))) found.push_back(texts->positions[one.index]);
    }
    std::sort(found.begin(), found.end());
    found.resize(std::min(found.size(), most));
    return found;
  }
  const std::vector<uint32_t>& starts = texts->starts;
  for (auto next = starts.begin(); found.size() < most;) {
    context.poll();
    const size_t place = texts->find(literal, *next);
    if (place == starts.back()) break;
    next = std::upper_bound(next, starts.end(), place);
    if (pattern.matches_folded(texts->text(next - starts.begin() - 1))) {
      found.push_back(texts->positions[next - starts.begin() - 1]);
    }
  }
  return found;
}

}  // namespace sheaf
