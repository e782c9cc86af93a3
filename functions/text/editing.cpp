// Functions that make one text out of another, and those between characters and their codes.
#include <fmt/format.h>

#include "engine/builtin/builtin.h"
#include "engine/builtin/primitive.h"
#include "engine/value/characters.h"
#include "engine/value/sparkline.h"
#include "engine/value/unicode.h"
#include "functions/text/growth.h"

namespace sheaf {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr size_t kMaxRepeatedLength = 32'000;

Value repeat(std::string_view text, size_t times) {
  if (text.empty()) return text;
  if (times > kMaxRepeatedLength / text_length(text)) {
    return value_error(fmt::format("the result would be longer than {} characters", kMaxRepeatedLength));
  }
  std::string result;
  for (size_t i = 0; i < times; ++i) result += text;
  return result;
}

Value substitute_all(std::string_view text, std::string_view old, std::string_view replacement) {
  std::string result;
  size_t done = 0;
  for (size_t at = text.find(old); at != kNowhere && !has_outgrown(result, text); at = text.find(old, done)) {
    result.append(text, done, at - done).append(replacement);
    done = at + old.size();
  }
  return edited_text(result.append(text, done), text);
}

// Occurrences that overlap are all counted.
Value substitute_one(std::string_view text, std::string_view old, std::string_view replacement, int64_t occurrence) {
  size_t at = text.find(old);
  for (; occurrence > 1 && at != kNowhere; --occurrence) at = text.find(old, at + 1);
  if (at == kNowhere) return text;
  return edited_text(std::string(text).replace(at, old.size(), replacement), text);
}

std::string trim(std::string_view text) {
  constexpr std::string_view kWhiteSpace = " \t\n\v\f\r";
  text = text.substr(0, text.find_last_not_of(kWhiteSpace) + 1);
  std::string result(text.substr(std::min(text.size(), text.find_first_not_of(kWhiteSpace))));
  result.erase(std::unique(result.begin(), result.end(), [](char a, char b) { return a == ' ' && b == ' '; }),
               result.end());
  return result;
}

std::string without_controls(std::string_view text) {
  std::string result(text);
  std::erase_if(result, [](unsigned char byte) { return byte < ' '; });
  return result;
}

std::string capitalise_words(std::string_view text) {
  const std::string lower = to_lower(text);
  std::string result;
  bool in_word = false;
  for (std::string_view rest = lower; !rest.empty();) {
    const Character character = take_first(rest);
    const bool was_in_word = std::exchange(in_word, is_letter(character.code));
    result += in_word && !was_in_word ? to_upper(character.bytes) : std::string(character.bytes);
  }
  return result;
}

Value character(int64_t code, ErrorKind refusal) {
  if (code == 0 || !is_character_code(double(code))) {
    return make_error(refusal, fmt::format("no character has the code {}", code));
  }
  return character_text(char32_t(code));
}

bool is_unprintable(int64_t code) { return code > 0 && code < ' ' && code != '\t' && code != '\n' && code != '\r'; }

constexpr Builtin kFunctions[] = {
    {"UPPER(text)",
     "A text in capitals.",
     {R"(UPPER("café"))", "CAFÉ"},
     [](std::string_view text) { return to_upper(text); }},
    {"LOWER(text)",
     "A text in small letters.",
     {R"(LOWER("CAFÉ"))", "café"},
     [](std::string_view text) { return to_lower(text); }},
    {"PROPER(text)",
     "A text in which just the first letter of each word is a capital.",
     {R"(PROPER("jean-luc ÉTIENNE"))", "Jean-Luc Étienne"},
     [](std::string_view text) { return capitalise_words(text); }},
    {"TRIM(text)",
     "Removes white space from both ends of a text, and leaves single spaces between words.",
     {R"(TRIM("  a   b "))", "a b"},
     [](std::string_view text) { return trim(text); },
     {Trait::passes_text}},
    {"CLEAN(text)",
     "Removes the control characters, those with codes below 32.",
     {R"(CLEAN("a" & CHAR(9) & "b"))", "ab"},
     [](std::string_view text) { return without_controls(text); }},
    {"ASC(text)",
     "Turns full-width Latin letters, symbols and katakana into their half-width forms.",
     {R"(ASC("Ｎｏ１"))", "No1"},
     [](std::string_view text) { return to_half_width(text); }},
    {"REPT(text, times)",
     "Repeats a text, up to 32,000 characters.",
     {R"(REPT("na", 3))", "nanana"},
     [](std::string_view text, Count times) { return repeat(text, times); }},
    {"SUBSTITUTE(text, old, new, [occurrence])",
     "Replaces every occurrence of one text with another, or only the one with that number. Case matters.",
     {R"(SUBSTITUTE("a-b-c", "-", "+", 2))", "a-b+c"},
     [](std::string_view text, std::string_view old, std::string_view replacement, Opt<Count> occurrence) -> Value {
       if (old.empty()) return text;
       if (occurrence.value_or(0) == 0) return substitute_all(text, old, replacement);
       return substitute_one(text, old, replacement, *occurrence);
     },
     {Trait::passes_text}},
    {"EXACT(text1, text2)",
     "Whether two texts are the same, case included.",
     {R"(EXACT("Tea", "tea"))", "FALSE"},
     [](std::string_view a, std::string_view b) { return a == b; },
     {.primitive = Primitive::exact}},
    {"T(value)",
     "The value if it is text, and otherwise empty text.",
     {R"(T("a") & T(1))", "a"},
     [](const Value& value) { return value.is_text() && !is_sparkline(value) ? value : Value(""); }},
    {"CHAR(code)",
     "The character with a Unicode code. Below 32, all but a tab and the line breaks are empty text.",
     {"CHAR(233)", "é"},
     [](Integer code) { return is_unprintable(code) ? Value("") : character(code, ErrorKind::num); },
     {.primitive = Primitive::character}},
    {"UNICHAR(code)",
     "The character with a Unicode code.",
     {"UNICHAR(8364)", "€"},
     [](Integer code) { return character(code, ErrorKind::value); },
     {.traits = Trait::xlsx_prefixed, .primitive = Primitive::character}},
    {"CODE(text)",
     "The Unicode code of a text's first character.",
     {R"(CODE("€5"))", "8364"},
     [](std::string_view text) -> Value {
       if (text.empty()) return value_error("the text is empty");
       return uint32_t(take_first(text).code);
     },
     {.aliases = "UNICODE", .primitive = Primitive::character_code}},
};

}  // namespace

Family text_editing_functions() { return {"text", kFunctions}; }

}  // namespace sheaf
