#include "engine/formats/csv/known_fields.h"

#include <algorithm>

namespace sheaf {

bool KnownFields::make_room() {
  constexpr size_t kFewestSlots = 16;
  constexpr size_t kSlotsOnTrial = 8192;
  const bool is_full = slots_.size() >= most_slots_;
  // Among n names drawn at random, repeats grow as the square of the number seen, so they are few at first.
  is_given_up_ = (is_full || slots_.size() >= kSlotsOnTrial) && hits_ * (is_full ? 1 : 8) < count_;
  if (is_given_up_ || is_full) {
    slots_ = std::vector<Slot>(is_given_up_ ? 0 : slots_.size());
    count_ = hits_ = 0;
    return !is_given_up_;
  }
  std::vector<Slot> larger(std::max(kFewestSlots, 2 * slots_.size()));
  for (Slot& slot : slots_) {
    if (slot.key.size == 0) continue;
    size_t at = slot.key.hash();
    while (larger[at &= larger.size() - 1].key.size != 0) ++at;
    larger[at] = std::move(slot);
  }
  slots_ = std::move(larger);
  return true;
}

}  // namespace sheaf
