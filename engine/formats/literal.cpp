#include "engine/formats/literal.h"

#include "engine/value/array.h"
#include "engine/value/error.h"
#include "engine/value/locale/number_text.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

constexpr size_t kLongestText = 300;
constexpr int kMostShown = 8;  // rows, and columns

std::string text_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    if (uint8_t(c) < ' ')
      literal += (c == '\t' || c == '\n' || c == '\r' ? "\"&CHAR(" : "\"&UNICHAR(") + std::to_string(c) + ")&\"";
    else
      literal.append(c == '"' ? 2 : 1, c);
  }
  return literal + '"';
}

}  // namespace

std::string shortened(std::string_view text, size_t length) {
  const size_t end = byte_offset(text, length);
  return std::string(text.substr(0, end)) + (end < text.size() ? "…" : "");
}

std::string array_literal(Size shown, Size whole, bool decimal_comma,
                          const std::function<std::string(int row, int column)>& element) {
  const std::string beside = decimal_comma ? "\\ " : ", ";
  std::string text = "{";
  for (int row = 0; row < shown.rows; ++row) {
    for (int column = 0; column < shown.columns; ++column)
      text += (column > 0 ? beside : row > 0 ? "; " : "") + element(row, column);
    if (shown.columns < whole.columns) text += beside + "…";
  }
  return text + (shown.rows < whole.rows ? "; …}" : "}");
}

std::string as_literal(const Value& value, LiteralStyle style) {
  if (value.is_array()) {
    const Array& array = value.array();
    const Size corner{std::min(array.rows(), kMostShown), std::min(array.columns(), kMostShown)};
    return array_literal(style.abridged ? corner : array.size(), array.size(), style.decimal_comma,
                         [&](int row, int column) { return as_literal(array.at(row, column), style); });
  }
  if (value.is_blank()) return style.abridged ? "blank" : style.decimal_comma ? "IF(;;)" : "IF(,,)";
  if (value.is_boolean()) return value.boolean() ? "TRUE" : "FALSE";
  if (value.is_error()) return std::string(error_code(value.error().kind));
  if (value.is_text()) return text_literal(style.abridged ? shortened(value.text(), kLongestText) : value.text());
  std::string text = exact_number(value.number());
  if (style.decimal_comma) std::replace(text.begin(), text.end(), '.', ',');
  return text;
}

}  // namespace sheaf
