#include "engine/formats/sheet/nesting.h"

#include "engine/formats/scan.h"
#include "engine/syntax/scan.h"

namespace sheaf {

using namespace scan;
using std::string_view;

void Nesting::read(string_view lines) {
  tokenizer_.feed(lines);
  for (tokenizer_.skip_plain(); const std::optional<Token> token = tokenizer_.next(); tokenizer_.skip_plain()) {
    if (token->kind == TokenKind::stray_comment && stray_comment_.empty()) stray_comment_ = token->text;
  }
}

bool is_comment_in_formula(string_view line) { return scan_comment(line.substr(scan_spaces(line))) > 0; }

std::string indent_continuations(string_view formula) {
  std::string text;
  Nesting nesting;
  for (formula = trim(formula); !formula.empty();) {
    const string_view line = take_line(formula);
    if (!text.empty()) text += nesting.is_open() || line.empty() || is_blank(line[0]) ? "\n" : "\n  ";
    text += line;
    nesting.read(line);
  }
  return text;
}

}  // namespace sheaf
