// Measuring, cutting and searching text, by characters or, in the functions that end in B, by double-byte widths.
#include <fmt/format.h>

#include "engine/builtin/builtin.h"
#include "engine/builtin/primitive.h"
#include "engine/value/characters.h"
#include "engine/value/unicode.h"
#include "functions/arguments.h"
#include "functions/text/growth.h"
#include "functions/text/wildcard.h"

namespace sheaf {
namespace {

struct InCharacters {
  static size_t length(std::string_view text) { return text_length(text); }
  static std::string_view left(std::string_view text, size_t count) { return text.substr(0, byte_offset(text, count)); }
  static std::string_view right(std::string_view text, size_t count) {
    const size_t all = length(text);
    return text.substr(byte_offset(text, all - std::min(all, count)));
  }
};

// As in the old Asian encodings, all beyond Latin-1 is two bytes wide. Half a character counts as the whole of it.
struct InBytes {
  static size_t width(const Character& character) {
    return character.code <= 0xff ? 1 : 2 * text_length(character.bytes);
  }
  static size_t length(std::string_view text) {
    size_t total = 0;
    while (!text.empty()) total += width(take_first(text));
    return total;
  }
  static size_t size_left_after(std::string_view text, size_t count, Character (*take)(std::string_view&)) {
    for (size_t taken = 0; taken < count && !text.empty();) taken += width(take(text));
    return text.size();
  }
  static std::string_view left(std::string_view text, size_t count) {
    return text.substr(0, text.size() - size_left_after(text, count, take_first));
  }
  static std::string_view right(std::string_view text, size_t count) {
    return text.substr(size_left_after(text, count, take_last));
  }
};

// In ASCII text either unit is a byte, so a position needs no scan.
template <class Unit>
constexpr auto kLength =
    [](SharedText text) { return text->shared_text().is_ascii() ? text->text().size() : Unit::length(text->text()); };

template <class Unit>
constexpr auto kLeft = [](SharedText text, Opt<Count> count) {
  return text->shared_text().is_ascii() ? text->text().substr(0, count.value_or(1))
                                        : Unit::left(text->text(), count.value_or(1));
};

template <class Unit>
constexpr auto kRight = [](SharedText text, Opt<Count> count) {
  const std::string_view all = text->text();
  const size_t wanted = count.value_or(1);
  return text->shared_text().is_ascii() ? all.substr(all.size() - std::min(all.size(), wanted))
                                        : Unit::right(all, wanted);
};

// A starting position counts characters, even in the functions that count bytes.
template <class Unit>
constexpr auto kMid = [](SharedText text, Natural start, Count count) {
  const std::string_view all = text->text();
  if (text->shared_text().is_ascii()) return all.substr(std::min<size_t>(start - 1, all.size()), count);
  return Unit::left(all.substr(byte_offset(all, start - 1)), count);
};

template <class Unit>
constexpr auto kReplace = [](std::string_view text, Ordinal start, Count count, std::string_view replacement) {
  const size_t offset = byte_offset(text, start - 1);
  std::string result(text);
  result.replace(offset, Unit::left(text.substr(offset), count).size(), replacement);
  return edited_text(result, text);
};

using Finder = size_t (*)(Context& context, std::string_view wanted, std::string_view text);

size_t find_exactly(Context& /*context*/, std::string_view wanted, std::string_view text) { return text.find(wanted); }

size_t find_pattern(Context& context, std::string_view pattern, std::string_view text) {
  const auto wildcard = context.cached<std::optional<Wildcard>>(pattern);
  if (!*wildcard) wildcard->emplace(pattern);
  return (*wildcard)->find(text).value_or(std::string_view::npos);
}

template <class Unit, Finder kFinder>
constexpr auto kFind =
    [](Context& context, std::string_view wanted, std::string_view text, Opt<Ordinal> start) -> Value {
  const size_t skipped = start.value_or(1) - 1;
  if (skipped > 0 && skipped > text_length(text)) return value_error("the start lies beyond the end of the text");
  const size_t offset = byte_offset(text, skipped);
  const size_t found = kFinder(context, wanted, text.substr(offset));
  if (found == std::string_view::npos) {
    return value_error(fmt::format("{} was not found in {}", describe(wanted), describe(text)));
  }
  return Unit::length(text.substr(0, offset + found)) + 1;
};

constexpr Builtin kFunctions[] = {
    {"LEN(text)",
     "The number of characters in a text.",
     {R"(LEN("sheaf"))", "5"},
     kLength<InCharacters>,
     {.primitive = Primitive::length}},
    {"LENB(text)",
     "The length of a text, with each character beyond Latin-1 counted as two bytes.",
     {R"(LENB("a東京"))", "5"},
     kLength<InBytes>},
    {"LEFT(text, [count])",
     "The first characters of a text: one, unless a count is given.",
     {R"(LEFT("sheaf", 3))", "she"},
     kLeft<InCharacters>,
     {.primitive = Primitive::left}},
    {"LEFTB(text, [bytes])",
     "The start of a text, measured as by LENB.",
     {R"(LEFTB("東京都", 4))", "東京"},
     kLeft<InBytes>},
    {"RIGHT(text, [count])",
     "The last characters of a text: one, unless a count is given.",
     {R"(RIGHT("sheaf", 2))", "af"},
     kRight<InCharacters>,
     {.primitive = Primitive::right}},
    {"RIGHTB(text, [bytes])",
     "The end of a text, measured as by LENB.",
     {R"(RIGHTB("東京都", 2))", "都"},
     kRight<InBytes>},
    {"MID(text, start, count)",
     "A number of characters from a position on, which counts from 1.",
     {R"(MID("sheaf", 2, 2))", "he"},
     kMid<InCharacters>,
     {.primitive = Primitive::middle}},
    {"MIDB(text, start, bytes)",
     "The part of a text that starts at a character and is as long as LENB measures.",
     {R"(MIDB("東京都", 2, 2))", "京"},
     kMid<InBytes>},
    {"REPLACE(text, start, count, replacement)",
     "Puts a text in the place of a number of characters.",
     {R"(REPLACE("sheaf", 4, 2, "et"))", "sheet"},
     kReplace<InCharacters>},
    {"REPLACEB(text, start, bytes, replacement)",
     "As REPLACE, with the part to replace measured as by LENB.",
     {R"(REPLACEB("東京都", 1, 2, "南"))", "南京都"},
     kReplace<InBytes>},
    {"FIND(wanted, text, [start])",
     "The position at which one text first stands in another. Case matters.",
     {R"(FIND("a", "Alpaca"))", "4"},
     kFind<InCharacters, find_exactly>},
    {"FINDB(wanted, text, [start])",
     "As FIND, with the result measured as by LENB.",
     {R"(FINDB("都", "東京都"))", "5"},
     kFind<InBytes, find_exactly>},
    {"SEARCH(pattern, text, [start])",
     "The position of the first match, ignoring case. ? is any character, * is any text, and ~ escapes them.",
     {R"(SEARCH("P?C", "Alpaca"))", "3"},
     kFind<InCharacters, find_pattern>},
    {"SEARCHB(pattern, text, [start])",
     "As SEARCH, with the result measured as by LENB.",
     {R"(SEARCHB("京?", "東京都"))", "3"},
     kFind<InBytes, find_pattern>},
};

}  // namespace

Family text_position_functions() { return {"text", kFunctions}; }

}  // namespace sheaf
