// Most patterns that clean text are one class of characters, perhaps repeated, in a group or after a literal: \s+,
// [^a-z] or No-(\d+). Starting RE2 costs more than finding such a match in a short ASCII text does.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace sheaf {

struct ClassRun {
  // Nothing for a pattern of another form. The caller says which characters are members.
  static std::optional<ClassRun> of(std::string_view pattern);

  // The first run from `start` on, which follows the literal. It is empty if there is none.
  std::string_view find(std::string_view ascii, size_t start) const;

  std::string literal;
  bool repeats = false;
  std::array<bool, 128> members{};
};

}  // namespace sheaf
