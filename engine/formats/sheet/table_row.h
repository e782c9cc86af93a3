// A row of a table in a .sheet file: inputs between bars.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sheaf {

struct TableRow {
  int line = 0;
  std::string_view text;
  std::vector<std::string_view> fields;  // trimmed, and still escaped: see field_input
  bool is_rule = false;                  // a Markdown rule, which takes no row of the sheet
};

// Without the white space around it, no-break spaces included, as in a table copied from a web page.
std::string_view trim_field(std::string_view text);

// `text` is trimmed, and starts with a bar.
TableRow read_row(int line, std::string_view text, bool may_be_rule);

// The input that a field stands for: \| is a bar.
std::string field_input(std::string_view field);

}  // namespace sheaf
