// Number and date patterns such as #,##0.00 and yyyy-mm-dd, for TEXT, cell formats and QUERY alike.
// A pattern is spelt as in en-US, and shown with a locale's marks and names. Any text is a pattern: what has no
// meaning in it stands for itself.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "engine/value/format.h"

namespace sheaf {

struct Locale;

// What stands between two semicolons of a pattern.
struct PatternSection {
  enum class Role : uint8_t {
    // Digit placeholders, by the part of the number that they show.
    whole,
    decimal,
    exponent,
    numerator,
    denominator,
    // The other tokens of a number.
    literal,
    point,
    comma,
    percent,
    exponent_mark,
    slash,
    general,
    text,
    // Those of a date.
    year,
    month,
    day,
    hour,
    minute,
    second,
    subsecond,
    meridiem,
    elapsed,
  };
  struct Token {
    Role role;
    std::string text;
  };

  const std::string& placeholders(Role role) const { return all_placeholders[size_t(role)]; }

  std::vector<Token> tokens;
  FormatKind kind = FormatKind::number;
  std::string comparison;  // of a condition such as [>=100]; empty if there is none
  double threshold = 0;

  std::array<std::string, size_t(Role::literal)> all_placeholders;  // the 0, # and ? of each part
  bool grouped = false;
  int scale = 0;                  // the power of ten that percent signs and trailing commas multiply by
  int64_t fixed_denominator = 0;  // as in ?/8
};

class Pattern {
 public:
  Pattern() = default;  // shows everything as empty text
  explicit Pattern(std::string_view text);

  FormatKind kind() const { return sections_.empty() ? FormatKind::number : sections_[0].kind; }

  std::string show(double number, const Locale& locale) const;
  // Text is unchanged unless the pattern has a section for it.
  std::string show(std::string_view text) const;

 private:
  std::vector<PatternSection> sections_;
};

// The automatic format, which a pattern calls General.
std::string automatic_number(double number, char decimal_mark);

// The pattern `digits` with a currency symbol before or after it.
std::string currency_pattern(std::string_view digits, std::string_view symbol, bool symbol_first, bool spaced);

}  // namespace sheaf
