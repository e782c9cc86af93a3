// Follows the brackets and quotes of a formula without parsing it, which is enough to tell where a statement ends.
#pragma once

#include <string>
#include <string_view>

#include "engine/syntax/tokens.h"

namespace sheaf {

class Nesting {
 public:
  // Takes whole lines, which must outlive it.
  void read(std::string_view lines);

  bool is_open() const { return !tokenizer_.unclosed().empty(); }
  bool in_text() const { return tokenizer_.in_text(); }
  std::string_view innermost() const { return {tokenizer_.unclosed().back(), 1}; }
  // The first comment that is not written as the language has them, if any. It may have hidden a closing bracket.
  std::string_view stray_comment() const { return stray_comment_; }

 private:
  Tokenizer tokenizer_{{}, {.finds_stray_comments = true}};
  std::string_view stray_comment_;
};

bool is_comment_in_formula(std::string_view line);

// The formula, with an indent on each line that would otherwise start a statement of its own.
std::string indent_continuations(std::string_view formula);

}  // namespace sheaf
