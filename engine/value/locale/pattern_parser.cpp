// Cuts a pattern into tokens, then settles what each means from its neighbours.
#include <algorithm>
#include <charconv>
#include <utility>

#include "engine/value/digits.h"
#include "engine/value/locale/pattern.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

using Role = PatternSection::Role;
using Token = PatternSection::Token;

constexpr size_t kMostSections = 4;
constexpr int kLargestScale = 400;  // past either end of the doubles

bool is_placeholder(const Token& token) { return token.role < Role::literal; }
bool is_date_part(const Token& token) { return token.role >= Role::year; }
char letter_of(const Token& token) { return char(token.text[0] | 0x20); }  // in lower case

bool has_currency_symbol(std::string_view text) {
  constexpr std::string_view kSymbols[] = {"$", "€", "£", "¥", "₹", "₩", "₽"};
  return std::any_of(std::begin(kSymbols), std::end(kSymbols),
                     [&](std::string_view symbol) { return text.find(symbol) != std::string_view::npos; });
}

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  // False after the last section.
  bool read_section(PatternSection& section) {
    while (!rest_.empty() && rest_[0] != ';') read_token(section);
    return !take(1).empty();
  }

 private:
  std::string_view take(size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::string_view take_character() { return take(byte_offset(rest_, 1)); }
  std::string_view take_enclosed(char closer) {
    take(1);
    const std::string_view inside = take(rest_.find(closer));
    take(1);
    return inside;
  }
  bool starts_with(std::string_view word) const { return equal_ignoring_case(rest_.substr(0, word.size()), word); }

  void read_token(PatternSection& section) {
    const auto add = [&](Role role, std::string_view text) { section.tokens.push_back({role, std::string(text)}); };
    const auto add_literal = [&](std::string_view text) {
      if (has_currency_symbol(text)) section.kind = FormatKind::currency;
      add(Role::literal, text);
    };
    if (starts_with("General")) return add(Role::general, take(7));
    if (starts_with("AM/PM")) return add(Role::meridiem, take(5));
    if (starts_with("A/P")) return add(Role::meridiem, take(3));
    if (starts_with("E+") || starts_with("E-")) return add(Role::exponent_mark, take(2));

    constexpr std::string_view kDateLetters = "yYmMdDhHsS";
    if (const size_t found = kDateLetters.find(rest_[0]); found != std::string_view::npos) {
      constexpr Role kRoles[] = {Role::year, Role::month, Role::day, Role::hour, Role::second};
      return add(kRoles[found / 2], take(rest_.find_first_not_of(kDateLetters.substr(found / 2 * 2, 2))));
    }
    constexpr std::string_view kSigns = "0#?.,%/@";
    if (const size_t found = kSigns.find(rest_[0]); found != std::string_view::npos) {
      constexpr Role kRoles[] = {Role::whole, Role::whole,   Role::whole, Role::point,
                                 Role::comma, Role::percent, Role::slash, Role::text};
      return add(kRoles[found], take(1));
    }
    switch (rest_[0]) {
      case '"':
        return add_literal(take_enclosed('"'));
      case '[':
        return read_bracket(take_enclosed(']'), section);
      case '\\':
        take(1);
        return add_literal(take_character());
      case '_':  // a space as wide as the next character
        take(1);
        take_character();
        return add(Role::literal, " ");
      case '*':  // the next character, which fills a cell in Sheets and stands once in text
        take(1);
        return add(Role::literal, take_character());
      default:
        return add_literal(take_character());
    }
  }

  // Anything else in brackets, such as a colour, does not change the text.
  static void read_bracket(std::string_view inside, PatternSection& section) {
    const std::string lower = to_lower(inside);
    if (lower.empty()) return;
    if (lower[0] == '$') {
      const std::string_view symbol = inside.substr(1, inside.find('-') - 1);
      if (!symbol.empty()) section.kind = FormatKind::currency;
      section.tokens.push_back({Role::literal, std::string(symbol)});
    } else if (lower.find_first_of("hms") == 0 && lower.find_first_not_of(lower[0]) == std::string::npos) {
      section.tokens.push_back({Role::elapsed, lower});
    } else if (const size_t size = inside.find_first_not_of("<=>"); size == 1 || size == 2) {
      section.comparison = inside.substr(0, size);
      inside.remove_prefix(std::min(inside.find_first_not_of(" +", size), inside.size()));
      std::from_chars(inside.data(), inside.data() + inside.size(), section.threshold);
    }
  }

  std::string_view rest_;
};

// An m is the minute after an hour or before a second. A capital M is so only across a colon or among capitals.
void find_minutes(std::vector<Token>& tokens) {
  const auto settle = [](auto begin, auto end, char neighbour) {
    auto previous = end;
    for (auto token = begin; token != end; ++token) {
      if (!is_date_part(*token)) continue;
      if (token->role == Role::month && token->text.size() <= 2 && previous != end &&
          letter_of(*previous) == neighbour &&
          (token->text[0] == 'm' || (token - 1)->text == ":" || previous->text[0] != neighbour ||
           previous->role == Role::elapsed)) {
        token->role = Role::minute;
      }
      previous = token;
    }
  };
  settle(tokens.begin(), tokens.end(), 'h');
  settle(tokens.rbegin(), tokens.rend(), 's');
}

void settle_date(PatternSection& section) {
  std::vector<Token>& tokens = section.tokens;
  find_minutes(tokens);
  bool has_date = false;
  bool has_time = false;
  bool has_elapsed = false;
  for (size_t i = 0; i < tokens.size(); ++i) {
    Token& token = tokens[i];
    const bool follows_seconds = i > 0 && is_date_part(tokens[i - 1]) && letter_of(tokens[i - 1]) == 's';
    if (token.role == Role::point && follows_seconds) {
      for (; i + 1 < tokens.size() && tokens[i + 1].text == "0"; ++i) {
        token.role = Role::subsecond;
        token.text += '0';
        tokens[i + 1] = {Role::literal, ""};
      }
    }
    if (!is_date_part(token)) token.role = Role::literal;
    has_date |= is_date_part(token) && token.role <= Role::day;
    has_time |= token.role > Role::day;
    has_elapsed |= token.role == Role::elapsed;
  }
  section.kind = has_elapsed ? FormatKind::duration
                 : !has_date ? FormatKind::time
                 : has_time  ? FormatKind::date_time
                             : FormatKind::date;
}

// A slash makes a fraction if placeholders come before it, and placeholders or a number after it.
bool settle_fraction(PatternSection& section, size_t slash) {
  std::vector<Token>& tokens = section.tokens;
  size_t first = slash;
  while (first > 0 && tokens[first - 1].role == Role::whole) --first;
  std::string below;
  const auto is_numeral = [](const Token& token) { return token.text.size() == 1 && is_ascii_digit(token.text[0]); };
  for (size_t i = slash + 1; i < tokens.size() && (is_placeholder(tokens[i]) || is_numeral(tokens[i])); ++i) {
    below += tokens[i].text;
  }
  const size_t end = slash + 1 + below.size();
  if (first == slash || below.empty() || (end < tokens.size() && tokens[end].role == Role::slash)) return false;

  if (below[0] != '0') std::from_chars(below.data(), below.data() + below.size(), section.fixed_denominator);
  for (size_t i = first; i < slash; ++i) tokens[i].role = Role::numerator;
  for (size_t i = slash + 1; i < tokens.size(); ++i) {
    const bool shows_denominator = i < end && section.fixed_denominator == 0 && is_placeholder(tokens[i]);
    tokens[i].role = shows_denominator ? Role::denominator : Role::literal;
  }
  return true;
}

// After a placeholder, a comma groups if more of the whole part follows, and otherwise divides by a thousand.
void settle_commas(PatternSection& section) {
  std::vector<Token>& tokens = section.tokens;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].role != Role::comma) continue;
    size_t end = i;
    while (end < tokens.size() && tokens[end].role == Role::comma) ++end;
    const bool follows_digits = i > 0 && (is_placeholder(tokens[i - 1]) || tokens[i - 1].role == Role::point);
    const Role next = end < tokens.size() ? tokens[end].role : Role::literal;
    section.grouped |= follows_digits && next == Role::whole;
    for (size_t j = i; j < end; ++j) {
      if (follows_digits && next >= Role::literal) section.scale = std::max(section.scale - 3, -kLargestScale);
      tokens[j] = {Role::literal, follows_digits ? "" : ","};
    }
  }
}

void settle_number(PatternSection& section) {
  Role part = Role::whole;
  bool has_digits = false;
  bool slashed = false;
  for (size_t i = 0; i < section.tokens.size(); ++i) {
    Token& token = section.tokens[i];
    if (token.role == Role::whole) {
      token.role = part;
      has_digits = true;
    } else if (token.role == Role::point && part == Role::whole) {
      part = Role::decimal;
    } else if (token.role == Role::exponent_mark && has_digits && part != Role::exponent) {
      part = Role::exponent;
    } else if (token.role == Role::percent) {
      section.scale = std::min(section.scale + 2, kLargestScale);
      section.kind = FormatKind::percent;
      token.role = Role::literal;
    } else if (token.role == Role::slash) {
      if (std::exchange(slashed, true) || !settle_fraction(section, i)) token.role = Role::literal;
    } else if (token.role == Role::point || token.role == Role::exponent_mark || is_date_part(token)) {
      token.role = Role::literal;
    }
  }
  settle_commas(section);
  for (Token& token : section.tokens) {
    if (is_placeholder(token)) section.all_placeholders[size_t(token.role)] += token.text;
    if (token.role == Role::point && !has_digits) token.role = Role::literal;
    if (token.role == Role::text && !has_digits) section.kind = FormatKind::text;
  }
}

// The first token with a meaning decides between number and date, so "0 days" and "yyyy-mm-01" both work.
bool shows_date(const PatternSection& section) {
  for (const Token& token : section.tokens) {
    if (is_placeholder(token) || token.role == Role::general || token.role == Role::text) return false;
    if (is_date_part(token)) return true;
  }
  return false;
}

}  // namespace

Pattern::Pattern(std::string_view text) {
  Scanner scanner(text);
  for (bool more = true; more && sections_.size() < kMostSections;) {
    PatternSection& section = sections_.emplace_back();
    more = scanner.read_section(section);
    shows_date(section) ? settle_date(section) : settle_number(section);
  }
}

std::string currency_pattern(std::string_view digits, std::string_view symbol, bool symbol_first, bool spaced) {
  const std::string quoted = symbol == "$" ? "$" : "[$" + std::string(symbol) + "]";
  const char* space = spaced ? " " : "";
  return symbol_first ? quoted + space + std::string(digits) : std::string(digits) + space + quoted;
}

}  // namespace sheaf
