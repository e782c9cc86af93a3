// Sixteen bytes of text at a time, as the compiler's own vectors, for the loops that search long texts.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace sheaf {

// A comparison with another, or with one char, gives all ones in each place where it holds.
using Bytes [[gnu::vector_size(16)]] = signed char;

inline Bytes load_bytes(const char* text) {
  Bytes bytes;
  std::memcpy(&bytes, text, sizeof bytes);
  return bytes;
}

// The first byte is the lowest.
template <class Word>
Word load_word(const char* text) {
  static_assert(std::endian::native == std::endian::little);
  Word word = 0;
  std::memcpy(&word, text, sizeof word);
  return word;
}

// The result of a comparison, with bit i for place i.
inline unsigned bits_of(Bytes compared) {
#ifdef __SSE2__
  return unsigned(_mm_movemask_epi8(__m128i(compared)));
#else
  unsigned bits = 0;
  for (unsigned i = 0; i < sizeof compared; ++i) bits |= unsigned{compared[i] < 0} << i;
  return bits;
#endif
}

// Changes A to Z, and leaves all other bytes as they are.
inline void lower_ascii(std::string& text) {
  size_t at = 0;
  for (; at + sizeof(Bytes) <= text.size(); at += sizeof(Bytes)) {
    Bytes bytes = load_bytes(&text[at]);
    bytes |= (bytes >= 'A') & (bytes <= 'Z') & ('a' - 'A');
    std::memcpy(&text[at], &bytes, sizeof bytes);
  }
  for (; at < text.size(); ++at) text[at] = char(text[at] | (text[at] >= 'A' && text[at] <= 'Z' ? 'a' - 'A' : 0));
}

}  // namespace sheaf
