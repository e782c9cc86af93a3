#include "engine/run/select/known_results.h"

#include <algorithm>
#include <bit>

namespace sheaf {

bool KnownResults::add(const Value* key, const Value& result) {
  constexpr size_t kMostKeys = 1 << 19;
  if (count_ == room_) {
    // Among keys drawn at random, repeats grow as the square of the number seen, so they are few at first.
    if (count_ >= kKeysOnTrial && hits_ * kMostKeys < count_ * count_) return false;
    if (count_ == kMostKeys) {
      values_.clear();
      count_ = hits_ = 0;
    }
    room_ = std::clamp<size_t>(4 * room_, 16, kMostKeys);
    values_.reserve(room_ * (width_ + 1));
    slots_.assign(std::bit_ceil((room_ <= kKeysOnTrial ? 8 : 3) * room_), 0);
    mask_ = slots_.size() - 1;
    for (size_t entry = 0; entry < count_; ++entry) place(entry);
  }
  values_.insert(values_.end(), key, key + width_);
  values_.push_back(result);
  place(count_++);
  return true;
}

void KnownResults::prefetch(std::span<const Value> keys) const {
  const auto entry_for = [&](size_t first) {
    const size_t number = slots_[hash(keys.subspan(first, width_)) & mask_];
    return &values_[(number - size_t{number != 0}) * (width_ + 1)];
  };
  for (size_t first = 0; first < keys.size(); first += width_) __builtin_prefetch(entry_for(first));
  for (size_t first = 0; first < keys.size(); first += width_) {
    // Handing out a text or an error raises its count of references.
    const Value& result = entry_for(first)[width_];
    __builtin_prefetch(result.type() >= Type::text ? std::bit_cast<const void*>(result.payload()) : &result);
  }
}

void KnownResults::place(size_t entry) {
  size_t at = hash({&values_[entry * (width_ + 1)], width_});
  while (slots_[at &= mask_] != 0) ++at;
  slots_[at] = uint32_t(entry + 1);
}

}  // namespace sheaf
