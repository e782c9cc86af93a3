#include "engine/syntax/tokens.h"

#include <algorithm>

#include "engine/syntax/scan.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

// The bytes that open and close nothing, and start no comment.
constexpr auto kPlainBytes = [] {
  auto bytes = kAsciiWordBytes;
  for (const char c : std::string_view(" !$%&*+,-:;<=>^")) bytes[c] = true;
  return bytes;
}();

}  // namespace

void Tokenizer::feed(std::string_view lines) {
  rest_ = lines;
  starts_line_ = true;
  follows_word_ = false;
}

std::optional<Token> Tokenizer::next() {
  if (rest_.empty()) return std::nullopt;
  const Token token = in_text() ? take_enclosed(0) : scan();
  starts_line_ =
      token.kind == TokenKind::space && (starts_line_ || token.text.find_first_of("\r\n") != std::string_view::npos);
  follows_word_ =
      token.kind == TokenKind::name || token.kind == TokenKind::reference || token.kind == TokenKind::number;
  return token;
}

void Tokenizer::skip_plain() {
  if (in_text()) return;
  const char* next = rest_.data();
  for (const char* const end = next + rest_.size();; ++next) {
    next = std::find_if_not(next, end, [](char c) { return kPlainBytes[uint8_t(c)]; });
    if (next == end) break;
    if (*next == '(' || *next == '{') {
      enter(next);
    } else if (*next == ')' || *next == '}') {
      if (!unclosed_.empty()) unclosed_.pop_back();
    } else if (const size_t length = *next == '"' ? scan_to_closing_quote({next + 1, end}, '"') : 0) {
      next += length;
    } else {
      break;
    }
  }
  const std::string_view passed(rest_.data(), next);
  if (passed.empty()) return;
  starts_line_ = starts_line_ && passed.find_first_not_of(' ') == std::string_view::npos;
  follows_word_ = kAsciiWordBytes[uint8_t(passed.back())];
  rest_.remove_prefix(passed.size());
}

void Tokenizer::enter(const char* opener) {
  constexpr size_t kUsualDepth = 8;
  if (unclosed_.capacity() == 0) unclosed_.reserve(kUsualDepth);
  unclosed_.push_back(opener);
}

Token Tokenizer::take(TokenKind kind, size_t length) {
  const Token token{kind, rest_.substr(0, length), int(unclosed_.size())};
  rest_.remove_prefix(token.text.size());
  return token;
}

// The choices come in the grammar's order.
Token Tokenizer::scan() {
  using enum TokenKind;
  const char first = rest_[0];
  if (const size_t length = first > ' ' && first <= '~' ? 0 : scan_spaces(rest_)) return take(space, length);
  if (first == '#' || first == '/') {
    if (const size_t length = starts_line_ ? scan_comment(rest_) : 0) return take(comment, length);
    if (const size_t length = options_.finds_stray_comments ? scan_stray_comment(rest_) : 0)
      return take(stray_comment, length);
    if (const auto found = scan_error(rest_)) return take(error, found->length);
  }
  if (first == '(' || first == ')') return take_punctuation();
  // The apostrophe of "don't" opens nothing.
  if (first == '"' || first == '[' || (first == '\'' && (!follows_word_ || scan_sheet(rest_) > 0))) {
    enter(rest_.data());
    return take_enclosed(1);
  }
  const size_t word = scan_word(rest_);
  if (word > 0 && rest_.substr(word).starts_with('!')) return take(sheet, word + 1);
  if (const auto found = word > 0 || first == '$' ? scan_reference(rest_, {}) : std::nullopt)
    return take(reference, found->length);
  if (const size_t length = scan_number(rest_, options_.decimal_comma)) return take(number, length);
  if (word > 0 && first != '.') return take(name, word);
  return take_punctuation();
}

Token Tokenizer::take_punctuation() {
  using enum TokenKind;
  const char first = rest_[0];
  if (first == '(' || first == '{') {
    const Token bracket = take(open, 1);
    enter(bracket.text.data());
    return bracket;
  }
  if (first == ')' || first == '}') {
    if (!unclosed_.empty()) unclosed_.pop_back();
    return take(close, 1);
  }
  if (first == ',' || first == ';' || first == '\\') return take(separator, 1);
  if (const size_t length = first == '%' ? 1 : scan_infix(rest_)) return take(symbol, length);
  size_t length = 1;
  while (length < rest_.size() && (rest_[length] & 0xc0) == 0x80) ++length;
  return take(unknown, length);
}

// Up to where the quote or the selector closes, or else all that is left.
Token Tokenizer::take_enclosed(size_t from) {
  const char opener = *unclosed_.back();
  const TokenKind kind = opener == '"' ? TokenKind::text : opener == '[' ? TokenKind::selector : TokenKind::sheet;
  if (opener != '[') {
    const size_t closing = scan_to_closing_quote(rest_.substr(from), opener);
    if (closing == 0) return take(kind, rest_.size());
    unclosed_.pop_back();
    return take(kind, from + closing + (opener == '\'' && rest_.substr(from + closing).starts_with('!')));
  }
  for (; from < rest_.size() && in_text(); ++from) {
    if (rest_[from] == '[') unclosed_.push_back(&rest_[from]);
    if (rest_[from] == ']') unclosed_.pop_back();
    if (rest_[from] == '\'') ++from;  // it escapes a bracket in a column's heading
  }
  return take(kind, from);
}

std::vector<Token> tokenize(std::string_view text, TokenOptions options) {
  std::vector<Token> tokens;
  Tokenizer tokenizer(text, options);
  while (const std::optional<Token> token = tokenizer.next()) tokens.push_back(*token);
  return tokens;
}

std::string_view find_outside_brackets(std::string_view text, std::string_view wanted) {
  Tokenizer tokenizer(text, {.finds_stray_comments = true});
  for (bool is_name = true; const std::optional<Token> token = tokenizer.next();) {
    if (!is_name && token->depth == 0 && token->text.size() == wanted.size() &&
        equal_ignoring_case(token->text, wanted)) {
      return token->text;
    }
    is_name = token->kind == TokenKind::sheet;
  }
  return {};
}

}  // namespace sheaf
