// Follows the brackets and quotes of a formula without parsing it, which is enough to tell where a statement ends.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sheaf {

class Nesting {
 public:
  // Takes whole lines. Gives the first `keyword` that stands outside all brackets and quotes, but not at the start,
  // where it can only be a name.
  std::string_view read(std::string_view text, std::string_view keyword = {});

  bool is_open() const { return !open_.empty(); }
  // A text, a sheet's name or a column's heading, any of which may hold brackets and line breaks.
  bool in_text() const { return is_open() && *open_.back() != '(' && *open_.back() != '{'; }
  std::string_view innermost() const { return {open_.back(), 1}; }

 private:
  void take_mark(std::string_view& line);

  std::vector<const char*> open_;
};

bool is_comment_in_formula(std::string_view line);

// The formula, with an indent on each line that would otherwise start a statement of its own.
std::string indent_continuations(std::string_view formula);

}  // namespace sheaf
