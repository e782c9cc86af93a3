// The values of the fields that one column has held, so that a name or a date which repeats is read and stored once.
// It gives up on a column whose fields seldom repeat.
#pragma once

#include <array>
#include <bit>
#include <vector>

#include "engine/value/bytes.h"
#include "engine/value/value.h"

namespace sheaf {

class KnownFields {
 public:
  // read() gives the value of a field that is not known. The field is not empty.
  template <class Read>
  [[gnu::always_inline]] Value find(std::string_view field, const Read& read) {
    if (slots_.empty()) return is_given_up_ ? read() : add(field, read());
    const Key key(field);
    size_t at = key.hash();
    for (size_t probes = 0; probes < kMostProbes && slots_[at &= mask_] != 0; ++probes, ++at) {
      Entry& entry = entries_[slots_[at] - 1];
      if (entry.key != key || !(key.is_whole() || entry.value.text() == field)) continue;
      ++hits_;
      return entry.hand_out();
    }
    return add(field, read());
  }

  bool is_large() const { return entries_.size() > kEntriesInCache; }
  // Says that some fields will soon be sought. They stand `stride` apart.
  void prefetch(const std::string_view* fields, size_t stride, size_t count) const;

  // A wide table keeps little for each column.
  void limit_to_few() { most_entries_ = 32; }
  void clear();

 private:
  static constexpr size_t kEntriesInCache = 4096;
  static constexpr size_t kMostProbes = 16;

  // A field's start, middle and end, which for a short one is all of it.
  struct Key {
    explicit Key(std::string_view field) : size(uint32_t(field.size())) {
      const char* bytes = field.data();
      if (size >= 8) {
        words = {load_word<uint64_t>(bytes), load_word<uint64_t>(bytes + (size - 8) / 2),
                 load_word<uint64_t>(bytes + size - 8)};
      } else if (size >= 4) {
        words = {load_word<uint32_t>(bytes), 0, load_word<uint32_t>(bytes + size - 4)};
      } else {
        words = {uint8_t(bytes[0]), uint8_t(bytes[size / 2]), uint8_t(bytes[size - 1])};
      }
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
    uint32_t size;
    uint32_t spare = 0;  // the entry's references, which stand here to keep it small
  };

  // Raising a text's count of references is a locked instruction, and often a wait for memory. So an entry takes many
  // references at once, and gives back those that it has not handed out.
  struct Entry {
    static constexpr uint32_t kReferencesTaken = 4096;

    Entry(const Key& key, Value value) : key(key), value(std::move(value)) {}
    Entry(const Entry& other) : key(other.key), value(other.value) { key.spare = 0; }
    Entry(Entry&& other) noexcept : key(other.key), value(std::move(other.value)) { other.key.spare = 0; }
    ~Entry() {
      if (key.spare > 0) value.shared_text().references.fetch_sub(key.spare, std::memory_order_relaxed);
    }

    [[gnu::always_inline]] Value hand_out() {
      if (!value.is_text()) return value;
      if (key.spare == 0)
        value.shared_text().references.fetch_add(key.spare = kReferencesTaken, std::memory_order_relaxed);
      --key.spare;
      return Value::adopt(Type::text, &value.shared_text());
    }

    Key key;
    Value value;
  };

  // Gives the value back.
  Value add(std::string_view field, Value value);
  // False if it gives up.
  bool make_room();
  void place(size_t entry);

  std::vector<Entry> entries_;
  // Each holds the number of an entry from 1, or 0. Most are free, which spares a search the wrong guess of a branch.
  std::vector<uint32_t> slots_;
  size_t mask_ = 0;
  size_t room_ = 0;  // for entries
  size_t hits_ = 0;
  size_t most_entries_ = 1 << 19;
  bool is_given_up_ = false;
};

}  // namespace sheaf
