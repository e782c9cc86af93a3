#include "functions/text/class_run.h"

#include <algorithm>

#include "engine/value/ascii.h"

namespace sheaf {
namespace {

constexpr size_t kNone = std::string_view::npos;

bool stands_for_itself(char c) {
  return is_ascii_letter(c) || is_ascii_digit(c) || std::string_view(" !\"#%&',-/:;<=>@_").find(c) != kNone;
}

bool is_one_class(std::string_view pattern) {
  if (pattern.size() == 2 && pattern[0] == '\\') return std::string_view("sSdDwW").find(pattern[1]) != kNone;
  return pattern.starts_with('[') && pattern.find_first_of("[]", 1) == pattern.size() - 1;
}

}  // namespace

std::optional<ClassRun> ClassRun::of(std::string_view pattern) {
  ClassRun run{std::string(pattern.begin(), std::ranges::find_if_not(pattern, stands_for_itself))};
  pattern.remove_prefix(run.literal.size());
  if (pattern.starts_with('(') && pattern.ends_with(')')) pattern = pattern.substr(1, pattern.size() - 2);
  run.repeats = pattern.ends_with('+');
  pattern.remove_suffix(size_t{run.repeats});
  return is_one_class(pattern) ? std::optional(run) : std::nullopt;
}

std::string_view ClassRun::find(std::string_view ascii, size_t start) const {
  const auto is_member = [&](size_t at) { return at < ascii.size() && members[uint8_t(ascii[at])]; };
  for (; start < ascii.size(); ++start) {
    if (!literal.empty()) start = ascii.find(literal, start);
    if (start == kNone) break;
    const size_t first = start + literal.size();
    if (!is_member(first)) continue;
    size_t end = first + 1;
    while (repeats && is_member(end)) ++end;
    return ascii.substr(first, end - first);
  }
  return {};
}

}  // namespace sheaf
