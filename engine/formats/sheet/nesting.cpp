#include "engine/formats/sheet/nesting.h"

#include "engine/formats/scan.h"
#include "engine/syntax/scan.h"
#include "engine/value/unicode.h"

namespace sheaf {

using namespace scan;
using std::string_view;

string_view Nesting::read(string_view text, string_view keyword) {
  const char* const start = text.data();
  string_view found;
  while (!text.empty()) {
    string_view line = take_line(text);
    if (!in_text() && is_comment_in_formula(line)) continue;
    while (!line.empty()) {
      if (is_open() || !is_word(line[0])) {
        take_mark(line);
        continue;
      }
      const string_view word = take_while(line, [](char c) { return is_word(c) || c == '!'; });
      if (found.empty() && word.data() != start && word.size() == keyword.size() && equal_ignoring_case(word, keyword))
        found = word;
    }
  }
  return found;
}

inline void Nesting::take_mark(string_view& line) {
  const char* const at = take(line, 1).data();
  const char inside = is_open() ? *open_.back() : ' ';
  if (inside == '"' || inside == '\'') {
    if (*at == inside) open_.pop_back();
  } else if (inside == '[') {
    if (*at == '\'') take(line, 1);  // it escapes a bracket in a column's heading
    if (*at == '[') open_.push_back(at);
    if (*at == ']') open_.pop_back();
  } else if (*at == '"' || *at == '\'' || *at == '[' || *at == '(' || *at == '{') {
    open_.push_back(at);
  } else if (is_open() && (*at == ')' || *at == '}')) {
    open_.pop_back();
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
