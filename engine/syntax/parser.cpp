// The grammar. It only recognises: each token (scan.h) goes to a FormulaBuilder, which makes the nodes. Every choice is
// settled by its first token, and what must follow is demanded with `| fail(...)`, so nothing is parsed twice.
#include "engine/syntax/parser.h"

#include <boost/spirit/home/x3.hpp>

#include "engine/syntax/builder.h"
#include "engine/syntax/scan.h"

namespace sheaf {
namespace grammar {
namespace {

namespace x3 = boost::spirit::x3;
using x3::char_;
using x3::eps;
using x3::lit;
using Build = FormulaBuilder;
using Iterator = const char*;

Build& builder(const auto& context) { return x3::get<Build>(context); }

// A parser made of a function that says how much of the rest it takes, or nothing if it does not match.
template <typename Take>
struct Scanner : x3::parser<Scanner<Take>> {
  using attribute_type = x3::unused_type;
  static constexpr bool has_attribute = false;

  constexpr explicit Scanner(Take take) : take(take) {}
  bool parse(Iterator& first, Iterator last, const auto& context, x3::unused_type, x3::unused_type) const {
    const std::optional<size_t> length = take(builder(context), std::string_view(first, last));
    first += length.value_or(0);
    return length.has_value();
  }

  Take take;
};

std::optional<size_t> if_any(size_t length) { return length > 0 ? std::optional(length) : std::nullopt; }

template <size_t (*kScan)(std::string_view)>
constexpr Scanner scanned{[](Build&, std::string_view rest) { return if_any(kScan(rest)); }};

template <size_t (Build::*kTake)(std::string_view)>
constexpr Scanner taken{[](Build& build, std::string_view rest) { return if_any((build.*kTake)(rest)); }};

constexpr auto fail(const char* expected) {
  return Scanner(
      [=](Build& build, std::string_view rest) -> std::optional<size_t> { build.unexpected(rest, expected); });
}

// Hands what `token` matches to the builder.
template <void (Build::*kAccept)(std::string_view)>
constexpr auto give(const auto& token) {
  return x3::omit[x3::raw[token][([](const auto& context) {
    (builder(context).*kAccept)({x3::_attr(context).begin(), x3::_attr(context).end()});
  })]];
}

// One of two characters, by the locale.
constexpr auto mark(char usual, char with_decimal_comma) {
  return Scanner([=](Build& build, std::string_view rest) {
    return if_any(rest.starts_with(build.decimal_comma() ? with_decimal_comma : usual));
  });
}

// Fails where a quote or a bracket opened that the rest of the text does not close.
constexpr auto unclosed(char opener, const char* message) {
  return Scanner([=](Build& build, std::string_view rest) -> std::optional<size_t> {
    if (!rest.starts_with(opener)) return std::nullopt;
    throw SyntaxError{message, size_t(rest.data() - build.source().data())};
  });
}

// White space and comment lines. Most tokens have none before them.
constexpr Scanner blank{[](Build&, std::string_view rest) {
  return std::optional(rest.empty() || int8_t(rest[0]) > ' ' ? 0 : scan_blank(rest));
}};

constexpr Scanner number{
    [](Build& build, std::string_view rest) { return if_any(scan_number(rest, build.decimal_comma())); }};
constexpr Scanner text{[](Build&, std::string_view rest) {
  const size_t closing = rest.starts_with('"') ? scan_to_closing_quote(rest.substr(1), '"') : 0;
  return if_any(closing > 0 ? closing + 1 : 0);
}};
constexpr auto name = scanned<scan_name>;
constexpr auto sign = lit('-') | '+';
constexpr auto infix = scanned<scan_infix>;

constexpr x3::rule<struct ExpressionRule> expression = "expression";
constexpr x3::rule<struct ArgumentsRule> arguments = "arguments";
constexpr x3::rule<struct ArrayRule> array = "array";
constexpr x3::rule<struct TableRule> table = "table";
constexpr x3::rule<struct AtomRule> atom = "atom";

// Sales[Cost], Sales[#ALL], Sales[@Cost], Sales[[#HEADERS],[Cost]:[Tax]] and so on. A `'` escapes a bracket.
constexpr auto heading = +(('\'' >> (lit('[') | ']' | '\'')) | (!(lit('[') | ']') >> x3::omit[char_]));
constexpr auto end_of_part = ']' | fail("]");
constexpr auto gap = -scanned<scan_spaces>;  // no comment, as one could not be told from a heading
constexpr auto column_part = '[' >> (give<&Build::table_column>(heading) | fail("a column")) >> end_of_part >> gap;
constexpr auto rows = give<&Build::table_rows>('#' >> heading);
constexpr auto rows_part = '[' >> rows >> end_of_part >> gap >> -((lit(',') | ';') >> gap);
constexpr auto parts = gap >> &lit('[') >> *rows_part >> -(column_part >> -(':' >> gap >> (column_part | fail("["))));
constexpr auto selector =
    rows | (-give<&Build::table_rows>(lit('@')) >> -(parts | give<&Build::table_column>(heading)));
constexpr auto table_def =
    give<&Build::open_table>(name >> &lit('[')) >>
    ((&('[' >> *~char_(']') >> ']') >> '[') | unclosed('[', "this [ is never closed")) >> selector >>
    (give<&Build::close_table>(lit(']')) | fail("]"));

constexpr auto error_or_reference = taken<&Build::error> | taken<&Build::reference>;
constexpr auto on_sheet = give<&Build::sheet>(scanned<scan_sheet>) >> '!' >>
                          (error_or_reference | give<&Build::name>(name) | fail("a cell, a range or a name"));
constexpr auto atom_def = error_or_reference | on_sheet | give<&Build::number>(number) | table |
                          give<&Build::name>(name) | give<&Build::text>(text) |
                          unclosed('"', "this quote is never closed") | fail("a value");

constexpr auto separator = mark(',', ';') | ';';
constexpr auto argument = blank >> ((&(separator | ')') >> give<&Build::omitted>(eps)) | expression);
constexpr auto close_parenthesis = give<&Build::close>(lit(')'));
constexpr auto arguments_def = blank >> (close_parenthesis |
                                         ((argument % separator) >>
                                          (close_parenthesis | fail("an operator, the next argument or )"))));

constexpr auto row = blank >> give<&Build::open_row>(eps) >> (expression % mark(',', '\\')) >> give<&Build::close>(eps);
constexpr auto close_brace = give<&Build::close>(lit('}'));
constexpr auto array_def = give<&Build::open_array>(lit('{')) >> blank >>
                           (close_brace | ((row % ';') >> (close_brace | fail("an operator, the next element or }"))));

constexpr auto call = give<&Build::open_call>(name >> blank >> '(') >> arguments;
constexpr auto group = give<&Build::open_group>(lit('(')) >> expression >>
                       (close_parenthesis | fail("an operator or )"));
constexpr auto applied = (call | group) >> *(blank >> give<&Build::open_apply>(lit('(')) >> arguments);
constexpr auto operand = blank >> *(give<&Build::prefix>(sign) >> blank) >> (applied | array | atom) >> blank >>
                         *(give<&Build::percent>(lit('%')) >> blank);
constexpr auto expression_def =
    (operand % give<&Build::infix>(infix)) >> eps[([](const auto& context) { builder(context).end_expression(); })];

BOOST_SPIRIT_DEFINE(expression, arguments, array, table, atom)

void parse(Build& build) {
  Iterator first = build.source().data();
  const Iterator last = first + build.source().size();
  first += scan_comment(build.source());
  x3::parse(first, last, x3::with<Build>(build)[expression >> (x3::eoi | fail("an operator"))]);
}

}  // namespace
}  // namespace grammar

std::variant<FormulaPtr, SyntaxError> parse_formula(std::string_view text, ParseOptions options) {
  if (text.size() > kMaxFormulaBytes) {
    return SyntaxError{"the formula is longer than " + std::to_string(kMaxFormulaBytes) + " bytes"};
  }
  try {
    FormulaBuilder builder(text, std::move(options));
    grammar::parse(builder);
    return builder.finish();
  } catch (SyntaxError& error) {
    return std::move(error);
  }
}

FormulaPtr parse_or_spoil(std::string_view text, const ParseOptions& options) {
  auto parsed = parse_formula(text, options);
  if (auto* formula = std::get_if<FormulaPtr>(&parsed)) return std::move(*formula);
  return FormulaBuilder(text, options).spoil("the formula does not parse: " + std::get<SyntaxError>(parsed).message);
}

}  // namespace sheaf
