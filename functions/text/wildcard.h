// Patterns in which `*` is any text, `?` is any one character, and `~` takes the meaning from `*`, `?` or `~`.
// Case is ignored. Each stretch between stars is placed as early as it fits, so matching never backtracks.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sheaf {

// False if the pattern matches just itself, but for case.
bool has_wildcards(std::string_view pattern);

class Wildcard {
 public:
  explicit Wildcard(std::string_view pattern = {});

  // Whether the whole text matches.
  bool matches(std::string_view text) const;
  bool matches_folded(std::string_view folded) const;  // for a text whose case is folded already
  // Every match holds it, once its case is folded. It may be empty.
  std::string_view longest_literal() const;
  std::string_view literal_prefix() const;  // the same for what every match starts with
  // The byte at which the first match within the text starts.
  std::optional<size_t> find(std::string_view text) const;

 private:
  std::vector<std::string> stretches_;  // between the stars, with case folded; never empty
};

}  // namespace sheaf
