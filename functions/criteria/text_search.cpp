#include "functions/criteria/text_search.h"

#include <algorithm>
#include <cstring>

#include "engine/builtin/index_demand.h"
#include "engine/run/select/keyed_sort.h"
#include "engine/run/select/selection.h"
#include "engine/value/bytes.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

constexpr size_t kMostBytes = size_t{1} << 29;

// The distinct texts of a table, which are the keys of its index. An edit only adds to them.
struct FoldedTexts {
  // False if they are too long.
  bool follow(const Context& context, const std::shared_ptr<RowIndex>& current) {
    if (index != current || generation != current->generation())
      *this = {.demand = demand, .index = current, .generation = current->generation()};
    if (groups_read == index->group_count()) return true;
    size_t size = starts.back();
    for (int group = groups_read; group < index->group_count(); ++group) {
      if (const Value& key = index->key(group)[0]; key.is_text()) size += key.text().size();
    }
    if (size > kMostBytes) return false;
    const auto held = std::exchange(index, nullptr);  // so that it starts again after an exception
    bytes.resize(starts.back());
    std::string added;
    added.reserve(size - bytes.size() + sizeof(Bytes));
    for (; groups_read < held->group_count(); ++groups_read) {
      const Value& key = held->key(groups_read)[0];
      if (!key.is_text()) continue;
      context.poll();
      key.shared_text().is_ascii() ? added += key.text() : added += fold_case(key.text());
      starts.push_back(uint32_t(bytes.size() + added.size()));
      groups.push_back(groups_read);
    }
    lower_ascii(added.append(sizeof(Bytes), '\0'));
    bytes.empty() ? bytes = std::move(added) : bytes += added;
    index = held;
    return true;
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

  // Calls visit(number) in no order for the texts that start so, and perhaps for a few others.
  template <class Visit>
  void for_each_starting_with(std::string_view prefix, const Visit& visit) {
    constexpr size_t kMostUnsorted = 64;
    if (groups.size() > sorted.size() + kMostUnsorted) {
      std::vector<Keyed> numbers(groups.size());
      for (uint32_t number = 0; number < numbers.size(); ++number) numbers[number].index = number;
      sort_by_texts(numbers, [this](uint32_t number) { return text(number); });
      sorted = std::move(numbers);
    }
    const auto start_of = [&](Keyed one) { return text(one.index).substr(0, prefix.size()); };
    for (const Keyed& one : std::ranges::equal_range(sorted, prefix, {}, start_of)) visit(one.index);
    for (size_t number = sorted.size(); number < groups.size(); ++number) visit(number);
  }

  IndexDemand<1> demand;
  std::shared_ptr<RowIndex> index;
  uint64_t generation = 0;
  int groups_read = 0;
  IndexDemand<16> demand_to_sort;
  std::vector<Keyed> sorted;
  std::string bytes;
  std::vector<uint32_t> starts{0};  // of each text, and then the end of the last
  std::vector<int> groups;          // of each text
};

}  // namespace

std::optional<std::vector<int>> cells_matching(Context& context, const Table& table, const Wildcard& pattern,
                                               size_t most) {
  const std::string_view literal = pattern.longest_literal();
  if (literal.empty() || table.count() < kFewestCellsToIndex || table.count() > kMaxArraySize) return std::nullopt;
  const Equalities equalities{{&table, nullptr}};
  const IndexKey key(equalities);
  const auto texts = context.cached<FoldedTexts>(key.tables(), key.variant);
  if (!texts->demand.is_due()) return std::nullopt;
  const auto length = int(table.count());
  const auto index = RowIndex::of(context, equalities, length, true);
  if (!texts->follow(context, index)) return std::nullopt;

  std::vector<int> found;
  const auto test = [&](size_t number) {
    context.poll();
    if (!pattern.matches_folded(texts->text(number))) return;
    const std::span<const int> rows = index->rows(texts->groups[number], length);
    found.insert(found.end(), rows.begin(), rows.begin() + ptrdiff_t(std::min(rows.size(), most)));
  };
  if (!pattern.literal_prefix().empty() && texts->demand_to_sort.is_due()) {
    texts->for_each_starting_with(pattern.literal_prefix(), test);
  } else {
    const std::vector<uint32_t>& starts = texts->starts;
    const bool stops_at_first = most == 1 && !index->is_mended();
    for (auto next = starts.begin(); found.empty() || !stops_at_first;) {
      const size_t place = texts->find(literal, *next);
      if (place == starts.back()) break;
      next = std::upper_bound(next, starts.end(), place);
      test(next - starts.begin() - 1);
    }
  }
  sort_rows(found, length);
  found.resize(std::min(found.size(), most));
  return found;
}

}  // namespace sheaf
