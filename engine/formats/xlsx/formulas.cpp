#include "engine/formats/xlsx/formulas.h"

#include <fmt/format.h>

#include "engine/builtin/builtin.h"
#include "engine/builtin/primitive.h"
#include "engine/compile/binder.h"
#include "engine/formats/literal.h"
#include "engine/formats/scan.h"
#include "engine/formats/xlsx/xml.h"
#include "engine/syntax/parser.h"
#include "engine/syntax/rewriter.h"
#include "engine/syntax/scan.h"
#include "engine/syntax/tokens.h"
#include "engine/value/unicode.h"

namespace sheaf::xlsx {
namespace {

using std::string_view;
constexpr size_t kNone = string_view::npos;
constexpr string_view kWrapperStart = "IFERROR(__xludf.DUMMYFUNCTION(";
constexpr size_t kLongestString = 255;

// Excel takes no longer string, so it is cut and joined with &.
std::string string_literals(string_view text) {
  std::string literals = "\"";
  size_t length = 0;
  for (const char c : text) {
    const size_t width = c == '"' || uint8_t(c) >= 0xF0 ? 2 : (c & 0xC0) == 0x80 ? 0 : 1;
    length += width;
    if (length > kLongestString) {
      literals += "\"&\"";
      length = width;
    }
    literals.append(c == '"' ? 2 : 1, c);
  }
  return literals + '"';
}

// Whether array mode could change the node's value: something that may be an array meets an operator or a parameter
// that takes one value. `is_wanted_single` is whether the node itself stands in such a place.
bool feels_mode(const BoundFormula& bound, const SyntaxNode& node, bool is_wanted_single) {
  const Formula& formula = bound.formula();
  const auto any_child = [&](auto wants_single) {
    for (size_t i = 0; i < node.child_count; ++i)
      if (feels_mode(bound, formula.child(node, i), wants_single(i))) return true;
    return false;
  };
  switch (node.kind) {
    case SyntaxKind::literal:
    case SyntaxKind::omitted:
      return false;
    case SyntaxKind::reference:
      return is_wanted_single && !formula.references[node.payload].is_cell;
    case SyntaxKind::name:
      return is_wanted_single || bound.meaning(node).function;
    case SyntaxKind::column:
      return is_wanted_single;
    case SyntaxKind::array:
    case SyntaxKind::array_row:
      return (is_wanted_single && &node != &formula.root()) || any_child([](size_t) { return false; });
    case SyntaxKind::group:
      return any_child([&](size_t) { return is_wanted_single; });
    case SyntaxKind::unary:
    case SyntaxKind::binary:
      return node.op == Operator::span || any_child([](size_t) { return true; });
    default:
      break;
  }
  const Builtin* builtin = bound.meaning(node).builtin;
  if (!builtin || !builtin->accepts(node.child_count) || builtin->has(Trait::special_form)) return true;
  const auto passing = [&](size_t i) { return builtin->parameters[builtin->parameter_index(i)].passing; };
  // ROW and COLUMN number a whole range only in array mode.
  if (builtin->required == 0 && node.child_count == 1 && passing(0) == Passing::place)
    return feels_mode(bound, formula.child(node, 0), true);
  // Only a function of single values, or a fold of numbers, is sure to give a single value.
  bool gives_single = !builtin->has(Trait::spills);
  for (size_t i = 0; i < node.child_count; ++i)
    gives_single = gives_single && (passing(i) == Passing::scalar || passing(i) == Passing::numbers);
  if (is_wanted_single && !gives_single && &node != &formula.root()) return true;
  if (builtin->has(Trait::array_arguments) || builtin->primitive == Primitive::array_mode) return false;
  return any_child([&](size_t i) { return passing(i) == Passing::scalar || passing(i) == Passing::lazy; });
}

}  // namespace

std::optional<Unwrapped> unwrap(string_view text) {
  text = scan::trim(text);
  const auto skip = [&](string_view start) {
    return equal_ignoring_case(text.substr(0, start.size()), start) && !scan::take(text, start.size()).empty();
  };
  // The body of a named function has lost its prefixes by now.
  if (!skip(kWrapperStart) && !skip("IFERROR(DUMMYFUNCTION(")) return {};
  Unwrapped unwrapped;
  do {
    text = scan::trim(text);
    const size_t closing = text.starts_with('"') ? scan_to_closing_quote(text.substr(1), '"') : 0;
    if (closing == 0) return {};
    unwrapped.formula += unquote(scan::take(text, closing + 1), '"');
    text = scan::trim(text);
  } while (scan::skip(text, "&"));
  if (!scan::skip(text, ")") || !text.ends_with(')')) return {};
  text = scan::trim(text.substr(0, text.size() - 1));
  if (scan::skip(text, ",")) unwrapped.number = to_number(text);
  return unwrapped;
}

std::string wrap(string_view formula, const Value& result) {
  const std::string fallback = result.is_blank()   ? "\"\""
                               : result.is_text()  ? string_literals(result.text())
                               : result.is_error() ? string_literals(as_literal(result))
                                                   : as_literal(result);
  return fmt::format("{}{}),{})", kWrapperStart, string_literals(formula), fallback);
}

std::string without_prefixes(string_view text) {
  if (text.find("_xl") == kNone) return std::string(text);
  Rewriter rewriter(text);
  Tokenizer tokenizer(text);
  while (const std::optional<Token> token = tokenizer.next()) {
    if (token->kind != TokenKind::name) continue;
    string_view name = token->text;
    for (const string_view prefix : {"_xlfn.", "_xlws.", "_xlpm.", "_xleta.", "_xludf.", "__xludf."})
      scan::skip(name, prefix);
    // Excel's CONCAT joins any number of ranges, and that of Sheets, which has no prefix, two values.
    if (token->text == "_xlfn.CONCAT") name = "CONCATENATE";
    if (name != token->text) rewriter.replace(token->text, std::string(name));
  }
  return rewriter.result();
}

bool feels_array_mode(const BoundFormula& bound, const SyntaxNode& node, bool is_whole_cell) {
  return feels_mode(bound, node, is_whole_cell);
}

}  // namespace sheaf::xlsx
