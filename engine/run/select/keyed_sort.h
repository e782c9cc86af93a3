// Sorts by 64-bit keys that stand for numbers or for parts of texts. Keys are sorted by their bytes, with no
// comparison to mispredict and no pointer to follow.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

namespace sheaf {

struct Keyed {
  uint64_t key;
  uint32_t index;
};

// Orders as the number does, and is above 0.
inline uint64_t key_of_number(double number) {
  return number < 0 ? ~std::bit_cast<uint64_t>(number) : std::bit_cast<uint64_t>(number) | uint64_t{1} << 63;
}

// Items with equal keys keep their order.
void sort_by_keys(std::span<Keyed> items);

// By the bytes of text_of(index). Items with equal texts keep their order.
void sort_by_texts(std::span<Keyed> items, const std::function<std::string_view(uint32_t index)>& text_of);

}  // namespace sheaf
