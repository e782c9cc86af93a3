// ICU reads nearly all of Java's syntax. RE2 takes the patterns and texts on which the two agree, since it tries a
// thousand alternatives in one pass.
#include "functions/query/matches.h"

#include <unicode/regex.h>

#include <memory>

#include "engine/value/coerce.h"
#include "engine/value/error.h"
#include "functions/text/regex.h"

namespace sheaf::query {
namespace {

// In ICU's units of 10,000 steps, so that the outcome does not depend on the machine.
constexpr int kMostWork = 5'000;

// ICU's \d, \s and \w take in all of Unicode, and Java's only ASCII.
std::string with_ascii_classes(std::string_view pattern) {
  constexpr std::string_view kLetters = "dDsSwW";
  constexpr std::string_view kClasses[] = {"[0-9]",           "[^0-9]",       R"([\x20\t-\r])",
                                           R"([^\x20\t-\r])", "[_0-9a-zA-Z]", "[^_0-9a-zA-Z]"};
  std::string result;
  while (!pattern.empty()) {
    const bool is_escape = pattern.size() > 1 && pattern[0] == '\\';
    const size_t letter = is_escape ? kLetters.find(pattern[1]) : std::string_view::npos;
    const std::string_view token = pattern.substr(0, pattern.starts_with("\\Q") ? pattern.find("\\E")
                                                     : is_escape                ? 2
                                                                                : 1);
    result += letter == std::string_view::npos ? token : kClasses[letter];
    pattern.remove_prefix(token.size());
  }
  return result;
}

// Java has unions and intersections of classes, as in [a-z&&[^x]], which RE2 would read as plain characters.
bool combines_classes(std::string_view pattern) {
  bool in_class = false;
  for (size_t at = 0; at < pattern.size(); at += pattern[at] == '\\' ? 2 : 1) {
    if (in_class && (pattern[at] == '[' || pattern.substr(at, 2) == "&&")) return true;
    in_class = pattern[at] == '[' || (in_class && pattern[at] != ']');
  }
  return false;
}

struct JavaRegex {
  std::optional<bool> suits_re2;
  std::unique_ptr<icu::RegexMatcher> matcher;
  UErrorCode status = U_ZERO_ERROR;
};

}  // namespace

Value matches_java_regex(Context& context, std::string_view text, std::string_view pattern) {
  const auto regex = context.cached<JavaRegex>(pattern);
  if (!regex->suits_re2) {
    regex->suits_re2 = !combines_classes(pattern) && !matches_whole_regex(context, "", pattern).is_error();
  }
  // The two differ on which characters end a line.
  if (*regex->suits_re2 && text.find_first_of("\n\r") == std::string_view::npos) {
    return matches_whole_regex(context, text, pattern);
  }
  if (!regex->matcher) {
    regex->matcher = std::make_unique<icu::RegexMatcher>(icu::UnicodeString::fromUTF8(with_ascii_classes(pattern)), 0,
                                                         regex->status);
    regex->matcher->setTimeLimit(kMostWork, regex->status);
  }
  if (U_FAILURE(regex->status)) return ref_error(describe(pattern) + " is not a valid regular expression");
  context.poll();
  UErrorCode status = U_ZERO_ERROR;
  const icu::UnicodeString input = icu::UnicodeString::fromUTF8(text);
  const bool matches = regex->matcher->reset(input).matches(status) != 0;
  if (U_SUCCESS(status)) return matches;
  return make_error(ErrorKind::error, describe(pattern) + " takes too many steps to match " + describe(text));
}

}  // namespace sheaf::query
