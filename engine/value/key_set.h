// Numbers the distinct keys that it is given, in the order in which they first come. A key is a fixed number of values.
// The hash table behind lookups, conditional aggregates and UNIQUE: open addressing, and no copy of any text.
#pragma once

#include <span>
#include <vector>

#include "engine/value/unicode.h"
#include "engine/value/value.h"

namespace sheaf {

enum class LetterCase : uint8_t { ignored, matters };

// Whether two bytes are ASCII characters that differ in more than case.
inline bool surely_differ(char x, char y) { return ((x | y) & 0x80) == 0 && (x | 0x20) != (y | 0x20); }

inline bool same_text(const Text& first, const Text& second, LetterCase letter_case = LetterCase::ignored) {
  if (&first == &second) return true;
  const std::string_view a = first.view();
  const std::string_view b = second.view();
  if (a.empty() || b.empty()) return a.size() == b.size();
  // Most texts that differ show it at one end.
  if (surely_differ(a.back(), b.back()) || surely_differ(a.front(), b.front())) return false;
  return a == b || (letter_case == LetterCase::ignored && equal_ignoring_case(a, b));
}

// Values of different types differ, and so does a blank from all else. Numbers agree to 15 digits, texts but for case,
// and errors by kind.
bool same_key(const Value& a, const Value& b);

class KeySet {
 public:
  static constexpr int kAbsent = -1;

  explicit KeySet(size_t width = 1, LetterCase letter_case = LetterCase::ignored)
      : width_(width), letter_case_(letter_case) {}

  int size() const { return size_; }
  std::span<const Value> key(int number) const { return std::span(keys_).subspan(number * width_, width_); }

  // The key's number, which for a new key is the size before the call.
  int add(std::span<const Value> key);
  int add(const Value& key) { return add({&key, 1}); }
  int find(std::span<const Value> key) const;
  int find(const Value& key) const { return find({&key, 1}); }
  // Whether it has outgrown the processor's cache, so that prefetching pays.
  bool is_large() const { return slots_.size() > kSlotsInCache; }
  // Says that the key will soon be added or sought.
  void prefetch(const Value& key) const;

 private:
  static constexpr size_t kSlotsInCache = 16'384;

  struct Slot {
    uint32_t hash = 0;
    int number = kAbsent;
    const Text* text = nullptr;  // of a key that is one text, which spares a search the cache miss of keys_
  };

  // The slot that holds the key, or else the free one where it belongs.
  size_t probe(std::span<const Value> key, uint32_t hash) const;
  void grow();

  size_t width_;
  LetterCase letter_case_;
  int size_ = 0;
  std::vector<Slot> slots_;  // a power of two, at most half full
  std::vector<Value> keys_;
};

}  // namespace sheaf
