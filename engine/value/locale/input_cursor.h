// A place in typed text, for the readers of numbers and of dates.
#pragma once

#include <string_view>

#include "engine/value/digits.h"

namespace sheaf {

struct InputCursor {
  static constexpr std::string_view kNoBreakSpace = "\u00a0";
  static constexpr std::string_view kNarrowSpace = "\u202f";

  bool at_end() const { return rest.empty(); }
  char peek() const { return rest.empty() ? '\0' : rest[0]; }

  std::string_view take(size_t size) {
    const std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(taken.size());
    return taken;
  }
  std::string_view take_digits() {
    size_t size = 0;
    while (size < rest.size() && is_ascii_digit(rest[size])) ++size;
    return take(size);
  }

  // Each of these says whether there was anything to skip.
  bool skip(char c) { return rest.starts_with(c) && !take(1).empty(); }
  bool skip(std::string_view word) { return rest.starts_with(word) && !take(word.size()).empty(); }
  bool skip_space() { return skip(' ') || skip(kNoBreakSpace) || skip(kNarrowSpace); }
  bool skip_spaces() {
    const size_t before = rest.size();
    while (skip_space() || skip('\t')) continue;
    return rest.size() < before;
  }

  std::string_view rest;
};

}  // namespace sheaf
