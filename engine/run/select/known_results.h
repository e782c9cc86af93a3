// The results of one calculation, by the few single values that it was given. Columns of names and dates repeat
// themselves, and a text that a file repeats is stored once, so keys are told apart by their bits alone.
#pragma once

#include <span>
#include <vector>

#include "engine/value/value.h"

namespace sheaf {

class KnownResults {
 public:
  static constexpr size_t kKeysOnTrial = 4096;

  explicit KnownResults(size_t width) : width_(width) {}

  // Null if the key is new. A caller that knows the width may say so.
  template <size_t kWidth = 0>
  [[gnu::always_inline]] const Value* find(const Value* key) {
    const size_t width = kWidth != 0 ? kWidth : width_;
    for (size_t at = hash({key, width}); slots_[at &= mask_] != 0; ++at) {
      const Value* known = &values_[(slots_[at] - 1) * (width + 1)];
      bool is_same = true;
#pragma GCC unroll 3
      for (size_t i = 0; i < width; ++i) is_same &= known[i].is_same_as(key[i]);
      if (!is_same) continue;
      ++hits_;
      return known + width;
    }
    return nullptr;
  }

  // Whether it has outgrown the processor's cache, so that prefetching pays.
  bool is_large() const { return count_ > 1024; }
  // Says that some keys will soon be sought. They lie one after another.
  void prefetch(std::span<const Value> keys) const;

  // Of a new key. False if keys have repeated too seldom to go on.
  bool add(const Value* key, const Value& result);
  size_t value_count() const { return values_.size(); }

 private:
  [[gnu::always_inline]] static size_t hash(std::span<const Value> key) {
    uint64_t hash = 0;
#pragma GCC unroll 3
    for (const Value& value : key) {
      const auto product = static_cast<unsigned __int128>(hash ^ value.payload()) * 0x9e37'79b9'7f4a'7c15;
      hash = (uint64_t(product) ^ uint64_t(product >> 64)) + 1;
    }
    return hash * 0x2d35'8dcc'aa6c'78a5 >> 40;
  }
  void place(size_t entry);

  size_t width_;
  std::vector<Value> values_;  // each key, and then its result
  // Each holds the number of an entry from 1, or 0. Most are free, so that a search seldom takes a second step.
  std::vector<uint32_t> slots_{0};
  size_t mask_ = 0;
  size_t count_ = 0;
  size_t room_ = 0;
  size_t hits_ = 0;
};

}  // namespace sheaf
