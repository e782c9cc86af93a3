#include "engine/syntax/builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "engine/syntax/precedence.h"
#include "engine/syntax/scan.h"
#include "engine/value/error.h"

namespace sheaf {
namespace {

constexpr size_t kNone = std::string_view::npos;

bool spells(std::string_view text, std::string_view upper_case) {
  return std::equal(text.begin(), text.end(), upper_case.begin(), upper_case.end(),
                    [](char a, char b) { return (is_ascii_letter(a) ? a & ~32 : a) == b; });
}

Value error_literal(ErrorKind kind, std::string_view message) { return attributed(make_error(kind, message)); }

// Of a number that no double holds: whether it is too large rather than too small.
bool overflows(std::string_view number) {
  const std::string_view digits = number.substr(0, number.find_first_of("eE"));
  int64_t exponent = 0;
  for (const char c : number.substr(digits.size())) {
    if (is_ascii_digit(c)) exponent = std::min<int64_t>(exponent * 10 + (c - '0'), INT32_MAX);
  }
  if (number.find('-') != kNone) exponent = -exponent;
  return exponent + int64_t(std::min(digits.find('.'), digits.size())) > int64_t(digits.find_first_not_of("0."));
}

Operator infix_operator(std::string_view token) {
  using enum Operator;
  switch (token[0]) {
    case '+':
      return add;
    case '-':
      return subtract;
    case '*':
      return multiply;
    case '/':
      return divide;
    case '^':
      return power;
    case '&':
      return concat;
    case ':':
      return span;
    case '=':
      return equal;
    case '>':
      return token == ">" ? greater : greater_equal;
    default:
      return token == "<" ? less : token == "<>" ? not_equal : less_equal;
  }
}

// What the writer probably meant by a token that has no place in a formula.
std::string_view advice(std::string_view rest, bool decimal_comma) {
  static constexpr std::pair<std::string_view, std::string_view> kAdvice[] = {
      {"“", "text goes in straight double quotes"},
      {"”", "text goes in straight double quotes"},
      {"‘", "a sheet's name goes in straight single quotes"},
      {"'", "text goes in double quotes, and a sheet's name is followed by !"},
      {"−", "a minus is written -"},
      {"–", "a minus is written -"},
      {"×", "multiplication is written *"},
      {"÷", "division is written /"},
      {"!=", "\"not equal\" is written <>"},
      {"@", "Sheets has no @ operator; see SINGLE"},
      {"#", "the errors are #NULL!, #DIV/0!, #VALUE!, #REF!, #NAME?, #NUM!, #N/A and #ERROR!"},
      {"[", "a table's name goes right before the bracket, as in Sales[Cost]"},
  };
  for (const auto& [start, text] : kAdvice) {
    if (rest.starts_with(start)) return text;
  }
  if (decimal_comma && (rest[0] == ',' || rest[0] == '.')) {
    return "this locale writes 1,5 for a number, ; between arguments and \\ between columns";
  }
  return !decimal_comma && rest[0] == '\\' ? "\\ separates columns only in a locale with a decimal comma" : "";
}

std::string describe(std::string_view rest) {
  if (rest[0] == '"') return "a text";
  if (uint8_t(rest[0]) < ' ' || rest[0] == '\x7f') return fmt::format("the control character U+{:04X}", int(rest[0]));
  size_t length = std::clamp<size_t>(scan_word(rest), 1, 40);
  while (length < rest.size() && (rest[length] & 0xc0) == 0x80) ++length;
  return fmt::format("\"{}\"", rest.substr(0, length));
}

}  // namespace

FormulaBuilder::FormulaBuilder(std::string_view text, ParseOptions options)
    : formula_(std::make_shared<Formula>(std::string(text), options.origin, options.decimal_comma,
                                         std::move(options.place))) {}

Span FormulaBuilder::span_of(Token token) const {
  const auto begin = uint32_t(token.data() - source().data());
  return {begin, begin + uint32_t(token.size())};
}

SyntaxNode FormulaBuilder::leaf(SyntaxKind kind, Token token, size_t payload) {
  SyntaxNode node{
      .kind = kind, .span = span_of(token), .sheet = std::exchange(sheet_, {}), .payload = uint32_t(payload)};
  if (node.sheet.end > 0) node.span.begin = node.sheet.begin;
  return node;
}

void FormulaBuilder::push(const SyntaxNode& node, size_t child_count) {
  SyntaxNode& added = nodes_.emplace_back(node);
  added.first_child = uint32_t(child_ids_.size());
  added.child_count = uint32_t(child_count);
  int height = 0;
  for (const Operand& child : std::span(operands_.data(), operands_.size()).last(child_count)) {
    child_ids_.push_back(child.id);
    height = std::max(height, child.height);
  }
  if (height >= kMaxTreeHeight) {
    throw SyntaxError{fmt::format("more than {} operations depend on one another", kMaxTreeHeight), node.span.begin};
  }
  for (; child_count > 0; --child_count) operands_.pop_back();
  operands_.push_back({uint32_t(nodes_.size() - 1), height + 1});
}

void FormulaBuilder::literal(Token token, Value value) {
  push(leaf(SyntaxKind::literal, token, literals_.size()));
  literals_.push_back(std::move(value));
}

void FormulaBuilder::number(Token token) {
  std::string with_point;
  std::string_view digits = token;
  if (decimal_comma()) {
    with_point = token;
    std::replace(with_point.begin(), with_point.end(), ',', '.');
    digits = with_point;
  }
  double value = 0;
  const bool fits = std::from_chars(digits.data(), digits.data() + digits.size(), value).ec == std::errc();
  literal(token,
          fits || !overflows(digits) ? value : error_literal(ErrorKind::num, "the number is above 1.79769E+308"));
}

void FormulaBuilder::text(Token token) { literal(token, unquote(token, '"')); }

void FormulaBuilder::name(Token token) {
  if (sheet_.end == 0 && (spells(token, "TRUE") || spells(token, "FALSE"))) return literal(token, token.size() == 4);
  SyntaxNode node = leaf(SyntaxKind::name, token);
  node.name = span_of(token);
  push(node);
}

void FormulaBuilder::omitted(Token token) { push(leaf(SyntaxKind::omitted, token)); }

size_t FormulaBuilder::error(Token rest) {
  const std::optional<ScannedError> error = scan_error(rest);
  if (!error) return 0;
  literal(rest.substr(0, error->length),
          error_literal(error->kind, fmt::format("the formula holds {}", error_code(error->kind))));
  return error->length;
}

// Assumed: in MAP(A2:A9, LAMBDA(r, SUM(A2:r))) the range ends at the variable, not at the foot of column R. Sheets
// writes references in capitals, so small letters after a corner in capitals are a name, if the formula has that name.
bool FormulaBuilder::ends_in_variable(Token range, size_t second_corner) {
  const auto is_small = [](char c) { return c >= 'a' && c <= 'z'; };
  const Token first = range.substr(0, second_corner);
  const Token second = range.substr(second_corner);
  if (std::any_of(first.begin(), first.end(), is_small) || !std::all_of(second.begin(), second.end(), is_ascii_letter))
    return false;
  if (std::none_of(second.begin(), second.end(), is_small)) return false;
  for (; nodes_searched_ < nodes_.size(); ++nodes_searched_) {
    const SyntaxNode& node = nodes_[nodes_searched_];
    if (node.kind == SyntaxKind::name && node.name.end - node.name.begin <= 3)
      short_names_.insert(formula_->text(node.name));
  }
  return short_names_.contains(second);
}

size_t FormulaBuilder::reference(Token rest) {
  auto scanned = scan_reference(rest, formula_->origin, formula_->text(sheet_));
  if (scanned && !scanned->reference.is_cell && !scanned->reference.row1.is_open() &&
      ends_in_variable(rest.substr(0, scanned->length), scanned->second_corner)) {
    scanned = scan_reference(rest.substr(0, rest.find(':')), formula_->origin);
  }
  if (!scanned) return 0;
  push(leaf(SyntaxKind::reference, rest.substr(0, scanned->length), references_.size()));
  references_.push_back(scanned->reference);
  return scanned->length;
}

void FormulaBuilder::open_table(Token name) {
  table_ = span_of(name);
  selector_ = {};
  wants_headers_ = wants_data_ = wants_totals_ = false;
}

void FormulaBuilder::table_rows(Token keyword) {
  if (keyword == "@" || spells(keyword, "#THIS ROW")) {
    selector_.rows = TableSelector::Rows::this_row;
  } else if (spells(keyword, "#ALL")) {
    wants_headers_ = wants_data_ = wants_totals_ = true;
  } else if (spells(keyword, "#HEADERS")) {
    wants_headers_ = true;
  } else if (spells(keyword, "#DATA")) {
    wants_data_ = true;
  } else if (spells(keyword, "#TOTALS")) {
    wants_totals_ = true;
  } else {
    throw SyntaxError{"expected #ALL, #DATA, #HEADERS, #TOTALS or #THIS ROW", span_of(keyword).begin};
  }
}

void FormulaBuilder::table_column(Token name) {
  selector_.last_column.clear();
  for (size_t i = 0; i < name.size(); ++i) {
    if (name[i] == '\'' && i + 1 < name.size() && std::string_view("[]#'@").find(name[i + 1]) != kNone) ++i;
    selector_.last_column += name[i];
  }
  if (selector_.first_column.empty()) selector_.first_column = selector_.last_column;
}

void FormulaBuilder::close_table(Token bracket) {
  const Token whole = formula_->text({table_.begin, span_of(bracket).end});
  using enum TableSelector::Rows;
  if (wants_headers_ && wants_totals_ && !wants_data_)
    throw SyntaxError{"#HEADERS and #TOTALS need #DATA between them", table_.begin};
  if (wants_totals_) selector_.rows = wants_headers_ ? all : wants_data_ ? data_and_totals : totals;
  if (wants_headers_ && !wants_totals_) selector_.rows = wants_data_ ? headers_and_data : headers;
  SyntaxNode node = leaf(SyntaxKind::column, whole, formula_->selectors.size());
  node.name = table_;
  push(node);
  formula_->selectors.push_back(std::move(selector_));
}

// Applies the pending operators of this bracket that bind at least so tightly.
void FormulaBuilder::reduce(int weakest) {
  const size_t outside = brackets_.empty() ? 0 : brackets_.back().pending;
  while (pending_.size() > outside && precedence(pending_.back().op) >= weakest) {
    const auto [op, offset] = pending_.back();
    pending_.pop_back();
    const uint32_t end = nodes_.back().span.end;
    if (op == Operator::negate || op == Operator::plus) {
      push({SyntaxKind::unary, op, {offset, end}}, 1);
    } else {
      const Span left = nodes_[operands_[operands_.size() - 2].id].span;
      // Without its comment, as inline and xlsx write it, this could turn into one reference.
      if (op == Operator::span && nodes_.back().child_count == 0 &&
          formula_->text({left.end, nodes_.back().span.begin}).find('#') != kNone) {
        throw SyntaxError{"a comment cannot stand inside a range", offset};
      }
      push({SyntaxKind::binary, op, {left.begin, end}}, 2);
    }
  }
}

void FormulaBuilder::prefix(Token token) {
  pending_.push_back({token == "-" ? Operator::negate : Operator::plus, span_of(token).begin});
}

void FormulaBuilder::infix(Token token) {
  const Operator op = infix_operator(token);
  reduce(precedence(op) + groups_from_right(op));
  pending_.push_back({op, span_of(token).begin});
}

void FormulaBuilder::percent(Token token) {
  reduce(precedence(Operator::percent));
  push({SyntaxKind::unary, Operator::percent, {nodes_.back().span.begin, span_of(token).end}}, 1);
}

void FormulaBuilder::end_expression() { reduce(0); }

void FormulaBuilder::open(SyntaxKind kind, Token token) {
  const Span span = span_of(token);
  const bool is_row = kind == SyntaxKind::array_row;
  const uint32_t offset = is_row ? brackets_.back().offset : span.end - 1;
  if (!is_row && ++nesting_ > kMaxNesting) {
    throw SyntaxError{fmt::format("brackets are nested more than {} deep", kMaxNesting), offset};
  }
  brackets_.push_back({{.kind = kind, .span = span}, offset, operands_.size(), pending_.size()});
}

void FormulaBuilder::open_call(Token token) {
  open(SyntaxKind::call, token);
  brackets_.back().node.name = span_of(token.substr(0, scan_word(token)));
}

void FormulaBuilder::open_apply(Token bracket) {
  open(SyntaxKind::apply, bracket);
  brackets_.back().node.span.begin = nodes_.back().span.begin;
  --brackets_.back().operands;  // what is called becomes the first child
}

void FormulaBuilder::close(Token bracket) {
  Bracket closed = brackets_.back();
  brackets_.pop_back();
  const bool is_row = closed.node.kind == SyntaxKind::array_row;
  closed.node.span.end = is_row ? nodes_.back().span.end : span_of(bracket).end;
  nesting_ -= !is_row;
  push(closed.node, operands_.size() - closed.operands);
}

void FormulaBuilder::unexpected(Token rest, std::string_view expected) const {
  const size_t offset = span_of(rest).begin;
  // The first stroke of // or /* has been taken for a division.
  for (const size_t start : {offset - (offset > 0), offset}) {
    if (scan_stray_comment(source().substr(start)) > 0) throw SyntaxError{std::string(kStrayComment), start};
  }
  if (rest.empty() && !brackets_.empty()) {
    const uint32_t opened = brackets_.back().offset;
    throw SyntaxError{fmt::format("this {} is never closed", source()[opened]), opened};
  }
  if (rest.empty() && operands_.empty() && pending_.empty() && sheet_.end == 0)
    throw SyntaxError{"the formula is empty"};
  if (rest.empty()) throw SyntaxError{fmt::format("expected {}, but the formula ends", expected), offset};
  if (brackets_.empty() && !operands_.empty() && pending_.empty() && (rest[0] == ')' || rest[0] == '}')) {
    throw SyntaxError{fmt::format("this {} closes nothing", rest[0]), offset};
  }
  const std::string_view hint = advice(rest, decimal_comma());
  throw SyntaxError{
      fmt::format("expected {}, but found {}{}{}", expected, describe(rest), hint.empty() ? "" : ": ", hint), offset};
}

FormulaPtr FormulaBuilder::finish() {
  const auto hand_over = [](auto& from, auto& to) {
    to.assign(std::move_iterator(from.data()), std::move_iterator(from.data() + from.size()));
  };
  hand_over(nodes_, formula_->nodes);
  hand_over(child_ids_, formula_->child_ids);
  hand_over(literals_, formula_->literals);
  hand_over(references_, formula_->references);
  return std::move(formula_);
}

FormulaPtr FormulaBuilder::spoil(std::string fault) {
  literal(source(), error_literal(ErrorKind::error, fault));
  formula_->fault = std::move(fault);
  return finish();
}

}  // namespace sheaf
