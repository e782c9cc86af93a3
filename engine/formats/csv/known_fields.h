// The values of the fields that one column has held, so that a name or a date which repeats is read and stored once.
// It gives up on a column whose fields seldom repeat.
#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <vector>

#include "engine/value/value.h"

namespace sheaf {

class KnownFields {
 public:
  // read() gives the value of a field that is not known. The field is not empty.
  template <class Read>
  Value find(std::string_view field, const Read& read) {
    if (is_given_up_) return read();
    if (8 * count_ >= 5 * slots_.size() && !make_room()) return read();
    const Key key(field);
    for (size_t at = key.hash();; ++at) {
      Slot& slot = slots_[at & (slots_.size() - 1)];
      if (slot.key == key && (key.is_whole() || slot.value.text() == field)) {
        ++hits_;
        return slot.hand_out();
      }
      if (slot.key.size != 0 && at < key.hash() + kMostProbes) continue;
      Value value = read();
      count_ += size_t{slot.key.size == 0};
      if (key.is_whole() || (value.is_text() && value.text() == field)) slot.keep(key, value);
      return value;
    }
  }

  bool is_large() const { return slots_.size() > kSlotsInCache; }

  // Says that the field will soon be sought. GCC drops the call of a function that only prefetches, unless it is
  // inlined.
  [[gnu::always_inline]] void prefetch(std::string_view field) const {
    if (!is_large() || field.empty()) return;
    const Slot* slot = &slots_[Key(field).hash() & (slots_.size() - 1)];
    __builtin_prefetch(slot);
    __builtin_prefetch(slot + 1);
  }

  // A wide table keeps little for each column.
  void limit_to_few() { most_slots_ = 64; }
  void clear() {
    slots_.clear();
    count_ = hits_ = 0;
  }

 private:
  static constexpr size_t kSlotsInCache = 512;
  static constexpr size_t kMostProbes = 16;

  // A field's start, middle and end, which for a short one is all of it.
  struct Key {
    Key() = default;
    explicit Key(std::string_view field) : size(uint32_t(field.size())) {
      const char* bytes = field.data();
      if (size >= 8) {
        words = {load<uint64_t>(bytes), load<uint64_t>(bytes + (size - 8) / 2), load<uint64_t>(bytes + size - 8)};
      } else if (size >= 4) {
        words = {load<uint32_t>(bytes), 0, load<uint32_t>(bytes + size - 4)};
      } else {
        words = {uint8_t(bytes[0]), uint8_t(bytes[size / 2]), uint8_t(bytes[size - 1])};
      }
    }

    template <class Word>
    static uint64_t load(const char* bytes) {
      Word word = 0;
      std::memcpy(&word, bytes, sizeof word);
      return word;
    }

    bool is_whole() const { return size <= sizeof words; }
    size_t hash() const {
      const auto product = static_cast<unsigned __int128>(words[0] ^ std::rotl(words[1], 19) ^ 0x2d35'8dcc'aa6c'78a5) *
                           (words[2] ^ size ^ 0x9e37'79b9'7f4a'7c15);
      return uint32_t((uint64_t(product) ^ uint64_t(product >> 64)) * 0x9e37'79b9'7f4a'7c15 >> 32);
    }
    bool operator==(const Key& other) const {
      return ((size ^ other.size) | (words[0] ^ other.words[0]) | (words[1] ^ other.words[1]) |
              (words[2] ^ other.words[2])) == 0;
    }

    std::array<uint64_t, 3> words{};
    uint32_t size = 0;   // 0 in a free slot
    uint32_t spare = 0;  // the slot's references, which stand here to keep it small
  };

  // Raising a text's count of references is a locked instruction, and often a wait for memory. So a slot takes many
  // references at once, and gives back those that it has not handed out.
  struct Slot {
    static constexpr uint32_t kReferencesTaken = 64;

    Slot() = default;
    Slot(const Slot& other) : key(other.key), value(other.value) { key.spare = 0; }
    Slot& operator=(Slot&& other) noexcept {
      std::swap(key, other.key);
      std::swap(value, other.value);
      return *this;
    }
    ~Slot() {
      if (key.spare > 0) value.shared_text().references.fetch_sub(key.spare, std::memory_order_relaxed);
    }

    void keep(const Key& new_key, const Value& new_value) {
      Slot old;
      old = std::move(*this);
      key = new_key;
      value = new_value;
    }
    Value hand_out() {
      if (!value.is_text()) return value;
      if (key.spare == 0)
        value.shared_text().references.fetch_add(key.spare = kReferencesTaken, std::memory_order_relaxed);
      --key.spare;
      return Value::adopt(Type::text, &value.shared_text());
    }

    Key key;
    Value value;
  };

  // False if it gives up.
  bool make_room();

  std::vector<Slot> slots_;  // a power of two
  size_t count_ = 0;
  size_t hits_ = 0;
  size_t most_slots_ = 1 << 16;
  bool is_given_up_ = false;
};

}  // namespace sheaf
