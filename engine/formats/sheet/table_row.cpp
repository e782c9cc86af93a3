#include "engine/formats/sheet/table_row.h"

#include "engine/formats/scan.h"

namespace sheaf {
namespace {

using namespace scan;
using std::string_view;

constexpr string_view kNoBreakSpace = "\u00a0";

string_view take_field(string_view& row) {
  while (!take_while(row, is_blank).empty() || skip(row, kNoBreakSpace)) continue;
  size_t end = 0;
  bool quotes_close = true;
  while (end < row.size() && row[end] != '|') {
    size_t step = row[end] == '\\' && row.substr(end).starts_with("\\|") ? 2 : 1;
    const auto is_inch_mark = [&] { return end > 0 && is_ascii_digit(row[end - 1]); };
    if (row[end] == '"' && quotes_close && !is_inch_mark()) {
      step = std::max<size_t>(quoted_length(row.substr(end), end == 0), 1);
      quotes_close = step > 1;
    }
    end += step;
  }
  return trim_field(take(row, end));
}

bool is_rule_field(string_view field) {
  skip(field, ":");
  return take_while(field, [](char c) { return c == '-'; }).size() >= 3 && (field.empty() || field == ":");
}

}  // namespace

string_view trim_field(string_view text) {
  for (text = trim(text); text.ends_with(kNoBreakSpace) || text.starts_with(kNoBreakSpace); text = trim(text)) {
    if (!skip(text, kNoBreakSpace)) text.remove_suffix(kNoBreakSpace.size());
  }
  return text;
}

TableRow read_row(int line, string_view text, bool may_be_rule) {
  TableRow row{line, text};
  row.fields.reserve(std::ranges::count(text, '|'));
  while (skip(text, "|") && !text.empty()) row.fields.push_back(take_field(text));
  row.is_rule = may_be_rule && !row.fields.empty() && std::all_of(row.fields.begin(), row.fields.end(), is_rule_field);
  return row;
}

std::string field_input(string_view field) {
  if (field.find('\\') == string_view::npos) return std::string(field);
  std::string input;
  const bool is_formula = field.starts_with('=');
  const bool is_exact = field.starts_with('"');
  bool in_formula_text = false;  // where a backslash belongs to a regular expression
  while (!field.empty()) {
    if (is_formula && field[0] == '"') in_formula_text = !in_formula_text;
    if (!in_formula_text && field.starts_with("\\|")) field.remove_prefix(1);
    input += take(field, is_exact && field[0] == '\\' ? 2 : 1);
  }
  return input;
}

}  // namespace sheaf
