#include "engine/formats/table_layout.h"

#include "engine/formats/input.h"
#include "engine/formats/json.h"
#include "engine/formats/scan.h"
#include "engine/value/unicode.h"

namespace sheaf {

std::string layout_text(const TableLayout& layout) {
  std::string text;
  if (!layout.has_headers) text += " without headers";
  if (layout.has_totals) text += " with totals";
  if (!layout.columns.empty()) text += " columns";
  for (const std::string& column : layout.columns) text += ' ' + json_string(column);
  return std::string(scan::trim(text));
}

std::optional<TableLayout> parse_layout(std::string_view text) {
  const auto accept = [&](std::string_view word) {
    std::string_view rest = scan::trim(text);
    if (!equal_ignoring_case(scan::take_while(rest, is_ascii_letter), word)) return false;
    text = scan::trim(rest);
    return true;
  };
  TableLayout layout;
  if (accept("as") && !accept("table")) return {};
  while (!scan::trim(text).empty()) {
    if (accept("without")) {
      if (!accept("headers")) return {};
      layout.has_headers = false;
    } else if (accept("with")) {
      if (!accept("totals")) return {};
      layout.has_totals = true;
    } else if (!accept("columns") || !text.starts_with('"')) {
      return {};
    }
    while (text.starts_with('"')) {
      auto column = unquote(scan::take(text, scan::quoted_length(text, true)));
      if (!column) return {};
      layout.columns.push_back(std::move(*column));
      scan::skip(text, ",");
      text = scan::trim(text);
    }
  }
  return layout;
}

}  // namespace sheaf
