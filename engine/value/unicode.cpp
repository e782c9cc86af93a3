// Sheets counts UTF-16 code units, so an emoji has length 2. Bytes that are not UTF-8 pass through unchanged.
#include "engine/value/unicode.h"

#include <unicode/casemap.h>
#include <unicode/coleitr.h>
#include <unicode/tblcoll.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <stdexcept>

#include "engine/value/bytes.h"

namespace sheaf {
namespace {

constexpr char ascii_lower(char c) { return c >= 'A' && c <= 'Z' ? char(c + ('a' - 'A')) : c; }
constexpr char ascii_upper(char c) { return c >= 'a' && c <= 'z' ? char(c - ('a' - 'A')) : c; }

template <char (*kMap)(char)>
std::string map_ascii(std::string_view text) {
  std::string mapped(text);
  for (char& c : mapped) c = kMap(c);
  return mapped;
}

// Negative for bytes that are not UTF-8.
UChar32 next_character(std::string_view text, size_t& index) {
  UChar32 character = 0;
  U8_NEXT(text.data(), index, text.size(), character);
  return character;
}

// How many UTF-16 units the character has that starts with this byte, and 0 if none does.
size_t units_at(char byte) { return size_t(!U8_IS_TRAIL(byte)) + size_t(uint8_t(byte) >= 0xf0); }

template <class Map>
std::string map_case(std::string_view text, Map map) {
  std::string mapped;
  icu::StringByteSink<std::string> sink(&mapped);
  UErrorCode status = U_ZERO_ERROR;
  map(sink, status);
  return U_SUCCESS(status) ? mapped : std::string(text);
}

// ICU's order of ASCII. It ignores the other control characters.
constexpr std::string_view kAsciiOrder =
    "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz";
constexpr char kLevelSeparator = 1;

// The byte that stands for a character in a key. The even bytes are left for what sorts between two ASCII characters.
constexpr uint8_t key_byte(size_t rank) { return uint8_t(2 * rank + 3); }

// 0 for a byte that is not in kAsciiOrder.
constexpr auto kKeyBytes = [] {
  std::array<uint8_t, 256> bytes{};
  for (size_t rank = 0; rank < kAsciiOrder.size(); ++rank) {
    bytes[uint8_t(kAsciiOrder[rank])] = bytes[uint8_t(ascii_upper(kAsciiOrder[rank]))] = key_byte(rank);
  }
  return bytes;
}();

// ICU's weights, recoded so that the key of an ASCII text can be made without ICU and still be compared with these.
class Weights {
 public:
  Weights() {
    UErrorCode status = U_ZERO_ERROR;
    collator_.reset(dynamic_cast<icu::RuleBasedCollator*>(icu::Collator::createInstance(icu::Locale(""), status)));
    if (!collator_) throw std::runtime_error("ICU's collation data is missing");
    size_t rank = 0;
    for_each(kAsciiOrder, [&](int letter, int /*accent*/) { ascii_letters_.at(rank++) = letter; });
  }

  void append(std::string_view text, std::string& letters, std::string& accents) const {
    for_each(text, [&](int letter, int accent) {
      if (accent != 0) accents += char(accent);
      if (letter == 0) return;
      const auto* next = std::lower_bound(ascii_letters_.begin(), ascii_letters_.end(), letter);
      const uint8_t byte = key_byte(size_t(next - ascii_letters_.begin()));
      if (next != ascii_letters_.end() && *next == letter) {
        letters += char(byte);
      } else {
        letters += {char(byte - 1), char(letter >> 8), char(letter)};
      }
    });
    constexpr char kNoAccent = 5;
    accents.erase(accents.find_last_not_of(kNoAccent) + 1);
  }

 private:
  template <class Visit>
  void for_each(std::string_view text, Visit visit) const {
    using Elements = icu::CollationElementIterator;
    const std::unique_ptr<Elements> elements(
        collator_->createCollationElementIterator(icu::UnicodeString::fromUTF8(text)));
    UErrorCode status = U_ZERO_ERROR;
    for (int32_t element = 0; (element = elements->next(status)) != Elements::NULLORDER;) {
      visit(Elements::primaryOrder(element), Elements::secondaryOrder(element));
    }
  }

  std::unique_ptr<icu::RuleBasedCollator> collator_;
  std::array<int, kAsciiOrder.size()> ascii_letters_{};
};

// The key of the characters that kAsciiOrder holds.
std::string ascii_key(std::string_view text) {
  std::string key(text);
  for (char& c : key) c = char(kKeyBytes[uint8_t(c)]);
  std::erase(key, '\0');
  return key;
}

size_t character_width(UChar32 character) {
  if (character < 0) return 1;
  if ((U_GET_GC_MASK(character) & (U_GC_MN_MASK | U_GC_ME_MASK | U_GC_CF_MASK)) != 0) return 0;
  if (u_hasBinaryProperty(character, UCHAR_EMOJI_MODIFIER)) return 0;
  const int32_t width = u_getIntPropertyValue(character, UCHAR_EAST_ASIAN_WIDTH);
  return width == U_EA_WIDE || width == U_EA_FULLWIDTH ? 2 : 1;
}

}  // namespace

bool is_ascii(std::string_view text) {
  const char* const bytes = text.data();
  const size_t size = text.size();
  // The last word may overlap the one before.
  if (size >= sizeof(Bytes)) {
    Bytes bits = load_bytes(bytes + size - sizeof(Bytes));
    for (size_t at = 0; at + sizeof(Bytes) < size; at += sizeof(Bytes)) bits |= load_bytes(bytes + at);
    return bits_of(bits < 0) == 0;
  }
  const uint64_t bits = size >= 8   ? load_word<uint64_t>(bytes) | load_word<uint64_t>(bytes + size - 8)
                        : size >= 4 ? load_word<uint32_t>(bytes) | load_word<uint32_t>(bytes + size - 4)
                        : size > 0  ? uint8_t(bytes[0] | bytes[size / 2] | bytes[size - 1])
                                    : 0;
  return (bits & 0x8080'8080'8080'8080) == 0;
}

size_t text_length(std::string_view text) {
  if (is_ascii(text)) return text.size();
  size_t length = 0;
  for (const char byte : text) length += units_at(byte);
  return length;
}

// A position inside an emoji gives the byte after it, so that no cut splits a character.
size_t byte_offset(std::string_view text, size_t position) {
  size_t offset = is_ascii(text.substr(0, position)) ? std::min(position, text.size()) : 0;
  for (size_t units = offset; offset < text.size() && (units < position || U8_IS_TRAIL(text[offset])); ++offset) {
    units += units_at(text[offset]);
  }
  return offset;
}

std::string to_upper(std::string_view text) {
  if (is_ascii(text)) return map_ascii<ascii_upper>(text);
  return map_case(text, [&](auto& sink, auto& status) { icu::CaseMap::utf8ToUpper("", 0, text, sink, {}, status); });
}

std::string to_lower(std::string_view text) {
  if (is_ascii(text)) return map_ascii<ascii_lower>(text);
  return map_case(text, [&](auto& sink, auto& status) { icu::CaseMap::utf8ToLower("", 0, text, sink, {}, status); });
}

// One character for one, so that positions in the folded text are those of the text.
std::string fold_case(std::string_view text) {
  if (is_ascii(text)) return map_ascii<ascii_lower>(text);
  std::string folded;
  for (size_t index = 0; index < text.size();) {
    const size_t start = index;
    const UChar32 character = next_character(text, index);
    if (character < 0) {
      folded += text.substr(start, index - start);
      continue;
    }
    char bytes[U8_MAX_LENGTH];
    size_t size = 0;
    U8_APPEND_UNSAFE(bytes, size, u_foldCase(character, U_FOLD_CASE_DEFAULT));
    folded.append(bytes, size);
  }
  return folded;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    if (!U8_IS_SINGLE(a[i] | b[i])) return a == b || fold_case(a.substr(i)) == fold_case(b.substr(i));
    if (ascii_lower(a[i]) != ascii_lower(b[i])) return false;
  }
  return a.size() == b.size();
}

int collate(std::string_view a, std::string_view b) {
  const auto byte_at = [](std::string_view text, size_t i) {
    return i < text.size() ? kKeyBytes[uint8_t(text[i])] : uint8_t(kLevelSeparator);
  };
  for (size_t i = 0; i < std::max(a.size(), b.size()); ++i) {
    const int first = byte_at(a, i);
    const int second = byte_at(b, i);
    if (first == 0 || second == 0) return a == b ? 0 : collation_key(a).compare(collation_key(b));
    if (first != second) return first - second;
  }
  return 0;
}

// Letters decide first, then accents, then whatever else keeps two texts from being equal.
std::string collation_key(std::string_view text) {
  std::string key = ascii_key(text);
  if (key.size() == text.size()) return key;
  const std::string folded = fold_case(text);
  std::string accents;
  if (is_ascii(folded)) {
    key = ascii_key(folded);
    if (key.size() == folded.size()) return key;
  } else {
    static const Weights weights;
    key.clear();
    weights.append(folded, key, accents);
  }
  return key + kLevelSeparator + accents + kLevelSeparator + folded;
}

size_t display_width(std::string_view text) {
  if (is_ascii(text)) return text.size();
  constexpr UChar32 kJoiner = 0x200d;
  size_t width = 0;
  UChar32 previous = 0;
  for (size_t index = 0; index < text.size();) {
    const UChar32 character = next_character(text, index);
    const bool joined = previous == kJoiner && u_hasBinaryProperty(character, UCHAR_EXTENDED_PICTOGRAPHIC);
    if (!joined) width += character_width(character);
    previous = character;
  }
  return width;
}

}  // namespace sheaf
