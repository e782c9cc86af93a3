#include "engine/run/select/keyed_sort.h"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

namespace sheaf {
namespace {

constexpr size_t kMostForInsertion = 32;
constexpr int kDigitBits = 8;

void sort_by_insertion(std::span<Keyed> items) {
  for (size_t next = 1; next < items.size(); ++next) {
    const Keyed item = items[next];
    size_t place = next;
    for (; place > 0 && items[place - 1].key > item.key; --place) items[place] = items[place - 1];
    items[place] = item;
  }
}

// Deals the items out by the highest bits in which their keys differ, and sorts each heap in turn.
void sort_by_digits(std::span<Keyed> items, Keyed* room) {
  if (items.size() <= kMostForInsertion) return sort_by_insertion(items);
  uint64_t least = UINT64_MAX;
  uint64_t most = 0;
  bool is_sorted = true;
  for (const Keyed& item : items) {
    is_sorted &= item.key >= most;
    least = std::min(least, item.key);
    most = std::max(most, item.key);
  }
  if (is_sorted) return;
  const int shift = std::max(int(std::bit_width(most - least)) - kDigitBits, 0);
  std::array<uint32_t, 1 << kDigitBits> ends{};
  for (const Keyed& item : items) ++ends[(item.key - least) >> shift];
  for (uint32_t start = 0; uint32_t & end : ends) start += std::exchange(end, start);
  for (const Keyed& item : items) room[ends[(item.key - least) >> shift]++] = item;
  std::copy_n(room, items.size(), items.begin());
  for (uint32_t start = 0; const uint32_t end : ends) {
    if (end - start > 1 && shift > 0) sort_by_digits(items.subspan(start, end - start), room);
    start = end;
  }
}

// The first `skipped` bytes of all the texts are the same.
void sort_by_later_bytes(std::span<Keyed> items, const std::function<std::string_view(uint32_t)>& text_of,
                         size_t skipped) {
  constexpr size_t kMostSkipped = 64;
  size_t longest = 0;
  for (Keyed& item : items) {
    const std::string_view text = text_of(item.index);
    longest = std::max(longest, text.size());
    for (size_t i = skipped; i < skipped + sizeof item.key; ++i) {
      item.key = item.key << 8 | (i < text.size() ? uint8_t(text[i]) : 0);
    }
  }
  if (skipped >= std::min(longest, kMostSkipped)) {
    return std::stable_sort(items.begin(), items.end(),
                            [&](Keyed a, Keyed b) { return text_of(a.index) < text_of(b.index); });
  }
  sort_by_keys(items);
  for (auto first = items.begin(); first != items.end();) {
    const auto end = std::find_if(first, items.end(), [&](Keyed item) { return item.key != first->key; });
    if (end - first > 1) sort_by_later_bytes({first, end}, text_of, skipped + sizeof first->key);
    first = end;
  }
}

}  // namespace

void sort_by_keys(std::span<Keyed> items) {
  if (items.size() <= kMostForInsertion) return sort_by_insertion(items);
  sort_by_digits(items, std::make_unique_for_overwrite<Keyed[]>(items.size()).get());
}

void sort_by_texts(std::span<Keyed> items, const std::function<std::string_view(uint32_t)>& text_of) {
  sort_by_later_bytes(items, text_of, 0);
}

}  // namespace sheaf
