#include "engine/formats/sheet/statement_layout.h"

#include "engine/formats/scan.h"
#include "engine/formats/sheet/formula_layout.h"
#include "engine/syntax/printer.h"
#include "engine/value/unicode.h"

namespace sheaf {

void add_keyword(std::string& text, std::string_view word, size_t following, size_t width) {
  const size_t needed = word.size() + following + 2;
  const size_t line_start = text.rfind('\n') + 1;
  const bool after_comment = scan::trim(std::string_view(text).substr(line_start)).starts_with('#');
  const bool better_below = last_line_width(text) + needed > width && needed + 1 <= width;
  text.append(after_comment || better_below ? "\n  " : " ").append(word);
}

std::string lay_out_expectation(const Formula& actual, const Formula* expected, std::string_view tolerance,
                                const BuiltinRegistry& builtins, size_t width) {
  std::string text = "expect ";
  lay_out(actual, builtins, width, text);
  if (expected == nullptr) return text;
  const size_t trailing = tolerance.empty() ? 0 : tolerance.size() + std::string_view(" within ").size();
  add_keyword(text, "is", display_width(print_flat(*expected, expected->root())) + trailing, width);
  lay_out(*expected, builtins, width, text += ' ', trailing);
  if (tolerance.empty()) return text;
  add_keyword(text, "within", tolerance.size(), width);
  return text.append(" ").append(tolerance);
}

}  // namespace sheaf
