#include "engine/formats/csv/known_fields.h"

#include <algorithm>

namespace sheaf {

void KnownFields::prefetch(const std::string_view* fields, size_t stride, size_t count) const {
  for (size_t i = 0; i < count; ++i) {
    const std::string_view field = fields[i * stride];
    const size_t number = field.empty() ? 0 : slots_[Key(field).hash() & mask_];
    const Entry& entry = entries_[number - size_t{number != 0}];
    __builtin_prefetch(&entry.key);
    __builtin_prefetch(&entry.value);
  }
}

void KnownFields::clear() {
  entries_ = std::vector<Entry>();
  slots_ = std::vector<uint32_t>();
  room_ = hits_ = 0;
}

Value KnownFields::add(std::string_view field, Value value) {
  const Key key(field);
  if (!key.is_whole() && !(value.is_text() && value.text() == field)) return value;
  if (entries_.size() == room_ && !make_room()) return value;
  entries_.emplace_back(key, std::move(value));
  place(entries_.size() - 1);
  return entries_.back().hand_out();
}

bool KnownFields::make_room() {
  constexpr size_t kEntriesOnTrial = 4096;
  const bool is_full = room_ == most_entries_;
  // Among n names drawn at random, repeats grow as the square of the number seen, so they are few at first.
  is_given_up_ = (is_full || room_ >= kEntriesOnTrial) && hits_ * most_entries_ < room_ * room_;
  if (is_given_up_ || is_full) clear();
  if (is_given_up_) return false;
  room_ = std::clamp<size_t>(4 * room_, 16, most_entries_);
  entries_.reserve(room_);
  slots_.assign(std::bit_ceil((room_ <= kEntriesOnTrial ? 8 : 3) * room_), 0);
  mask_ = slots_.size() - 1;
  for (size_t i = 0; i < entries_.size(); ++i) place(i);
  return true;
}

// Long fields that differ only where their keys do not look would pile up, so those past a few are left out.
void KnownFields::place(size_t entry) {
  size_t at = entries_[entry].key.hash();
  for (size_t probes = 0; probes < kMostProbes; ++probes, ++at) {
    at &= mask_;
    if (slots_[at] != 0) continue;
    slots_[at] = uint32_t(entry + 1);
    return;
  }
}

}  // namespace sheaf
