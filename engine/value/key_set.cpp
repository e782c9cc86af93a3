#include "engine/value/key_set.h"

#include <cstring>

#include "engine/value/decimal.h"
#include "engine/value/error.h"

namespace sheaf {
namespace {

constexpr uint64_t kEachByte = 0x0101'0101'0101'0101;

uint64_t mix(uint64_t hash, uint64_t word) {
  const auto product = static_cast<unsigned __int128>(hash ^ word ^ 0x2d35'8dcc'aa6c'78a5) * 0x9e37'79b9'7f4a'7c15;
  return uint64_t(product) ^ uint64_t(product >> 64);
}

template <class Word>
uint64_t load(const char* bytes) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// Calls take(word) on words that together cover the text. The last may overlap the one before.
template <class Take>
[[gnu::always_inline]] inline void for_each_word(std::string_view text, Take take) {
  const char* bytes = text.data();
  const size_t size = text.size();
  if (size >= 8) {
    for (size_t i = 0; i + 8 < size; i += 8) take(load<uint64_t>(bytes + i));
    take(load<uint64_t>(bytes + size - 8));
  } else if (size >= 4) {
    take(load<uint32_t>(bytes) | load<uint32_t>(bytes + size - 4) << 32);
  } else if (size > 0) {
    take(load<uint8_t>(bytes) | load<uint8_t>(bytes + size / 2) << 8 | load<uint8_t>(bytes + size - 1) << 16);
  }
}

[[gnu::always_inline]] inline uint64_t hash_bytes(std::string_view text, uint64_t case_bits, uint64_t& all_bits) {
  uint64_t hash = text.size() << 56;
  for_each_word(text, [&](uint64_t word) {
    all_bits |= word;
    hash = mix(hash, word | case_bits);
  });
  return hash;
}

// Setting one bit in each byte folds the case of ASCII letters. Only other text needs a folded copy.
[[gnu::always_inline]] inline uint64_t hash_text(std::string_view text, LetterCase letter_case) {
  const uint64_t case_bits = letter_case == LetterCase::ignored ? 0x20 * kEachByte : 0;
  uint64_t all_bits = 0;
  const uint64_t hash = hash_bytes(text, case_bits, all_bits);
  return case_bits != 0 && (all_bits & 0x80 * kEachByte) != 0 ? hash_bytes(fold_case(text), case_bits, all_bits) : hash;
}

uint64_t hash_number(double number) {
  // Most numbers show at once that they have no more than 15 digits.
  const double scale = std::abs(number) < 1e9 ? 1e6 : 1;
  const bool is_short =
      std::abs(number) < 1e15 && number == double(int64_t(number * scale + std::copysign(0.5, number))) / scale;
  return std::bit_cast<uint64_t>((is_short ? number : to_15_digits(number)) + 0.0);  // -0 becomes 0
}

[[gnu::always_inline]] inline uint32_t hash_key(std::span<const Value> key, LetterCase letter_case) {
  uint64_t hash = 0;
  for (const Value& value : key) {
    if (value.is_text()) {
      hash = mix(hash, hash_text(value.text(), letter_case));
    } else if (value.is_number() || value.is_boolean()) {
      hash = mix(hash, hash_number(value.number()));
    } else {
      hash = mix(hash, uint64_t(value.type()) + 1);
    }
  }
  return uint32_t(hash);
}

}  // namespace

bool same_key(const Value& a, const Value& b) {
  if (a.type() != b.type()) return false;
  if (a.is_text()) return same_text(a.shared_text(), b.shared_text());
  if (a.is_number() || a.is_boolean()) return compare_numbers(a.number(), b.number()) == 0;
  return !a.is_error() || a.error().kind == b.error().kind;
}

[[gnu::always_inline]] inline size_t KeySet::probe(std::span<const Value> key, uint32_t hash) const {
  const auto same = [&](const Value& a, const Value& b) {
    return a.is_text() && b.is_text() ? same_text(a.shared_text(), b.shared_text(), letter_case_) : same_key(a, b);
  };
  const auto holds_key = [&](const Slot& slot) {
    if (slot.text) return key[0].is_text() && same_text(*slot.text, key[0].shared_text(), letter_case_);
    const std::span<const Value> held = this->key(slot.number);
    size_t agreeing = 0;
    while (agreeing < width_ && same(key[agreeing], held[agreeing])) ++agreeing;
    return agreeing == width_;
  };
  for (size_t at = hash;; ++at) {
    at &= slots_.size() - 1;
    const Slot& slot = slots_[at];
    if (slot.number == kAbsent || (slot.hash == hash && holds_key(slot))) return at;
  }
}

void KeySet::grow() {
  std::vector<Slot> larger(std::max<size_t>(16, slots_.size() * 2));
  for (const Slot& slot : slots_) {
    if (slot.number == kAbsent) continue;
    size_t at = slot.hash;
    while (larger[at &= larger.size() - 1].number != kAbsent) ++at;
    larger[at] = slot;
  }
  slots_ = std::move(larger);
}

int KeySet::add(std::span<const Value> key) {
  // While it fits the cache, a sparse table costs little and saves collisions.
  if (size_t(size_) * (slots_.size() < kSlotsInCache / 4 ? 8 : 2) >= slots_.size()) grow();
  const uint32_t hash = hash_key(key, letter_case_);
  Slot& slot = slots_[probe(key, hash)];
  if (slot.number == kAbsent) {
    for (const Value& value : key) keys_.push_back(value);
    slot = {hash, size_++, width_ == 1 && key[0].is_text() ? &key[0].shared_text() : nullptr};
  }
  return slot.number;
}

void KeySet::prefetch(const Value& key) const {
  __builtin_prefetch(&slots_[hash_key({&key, 1}, letter_case_) & (slots_.size() - 1)]);
}

int KeySet::find(std::span<const Value> key) const {
  return slots_.empty() ? kAbsent : slots_[probe(key, hash_key(key, letter_case_))].number;
}

}  // namespace sheaf
