// Cuts a formula's text into tokens without parsing it, for whatever must work on text that is unfinished or wrong:
// finding where a statement ends, respelling, completing, highlighting. It stands on the same scanners as the grammar
// (scan.h), so the two agree on every token. Every byte belongs to exactly one token, and nothing is an error.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace sheaf {

enum class TokenKind : uint8_t {
  space,          // line ends too
  comment,        // a line that starts with `# `
  stray_comment,  // `// so`, `/* so */`, or `# so` after something else, none of which the language has
  number,
  text,       // with its quotes
  error,      // #N/A
  sheet,      // Data! or 'Q1 [draft]'!, with the `!`
  reference,  // A1, $A$1:B or 2:2, without its sheet
  name,       // of a variable, a range or a function; also TRUE and FALSE
  selector,   // the square brackets of a structured reference, and all between them
  symbol,     // an operator
  open,       // ( or {
  close,      // ) or }
  separator,  // , ; or \ between arguments, columns or rows
  unknown,
};

struct Token {
  TokenKind kind = TokenKind::unknown;
  std::string_view text;  // a view into what is being read
  int depth = 0;          // how many brackets are open around it; a bracket is outside itself

  bool is_blank() const { return kind <= TokenKind::stray_comment; }
};

struct TokenOptions {
  bool decimal_comma = false;
  bool finds_stray_comments = false;  // leave this off where the text may hold a path or a URL
};

class Tokenizer {
 public:
  explicit Tokenizer(std::string_view text = {}, TokenOptions options = {}) : rest_(text), options_(options) {}

  std::optional<Token> next();
  // Passes quickly over words, operators, brackets and texts, for a caller that only wants comments and what is open.
  void skip_plain();
  // Goes on with more whole lines, once next() has given all tokens. An open quote or selector goes on in them.
  void feed(std::string_view lines);

  // The brackets, and last perhaps the quote, that are open after the tokens so far. Each points into its text.
  const std::vector<const char*>& unclosed() const { return unclosed_; }
  // Whether that is a text, a sheet's name or a selector, any of which may hold brackets and line breaks.
  bool in_text() const { return !unclosed_.empty() && *unclosed_.back() != '(' && *unclosed_.back() != '{'; }

 private:
  void enter(const char* opener);
  Token scan();
  Token take(TokenKind kind, size_t length);
  Token take_enclosed(size_t from);
  Token take_punctuation();

  std::string_view rest_;
  TokenOptions options_;
  std::vector<const char*> unclosed_;
  bool starts_line_ = true;
  bool follows_word_ = false;
};

std::vector<Token> tokenize(std::string_view text, TokenOptions options = {});

// The first keyword or operator that is `wanted`, in any case, and stands outside all brackets and quotes. One that
// starts the text or follows a sheet does not count, as it can only be a name. Empty if there is none.
std::string_view find_outside_brackets(std::string_view text, std::string_view wanted);

}  // namespace sheaf
