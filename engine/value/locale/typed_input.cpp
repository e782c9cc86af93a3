#include "engine/value/locale/typed_input.h"

#include <algorithm>
#include <charconv>

#include "engine/value/dates.h"
#include "engine/value/error.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/locale/input_cursor.h"
#include "engine/value/locale/number_text.h"
#include "engine/value/locale/pattern.h"
#include "engine/value/locale/typed_dates.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

// Digits with at most a minus and a decimal mark. Up to 15 digits and their power of ten are both exact doubles, so
// one division rounds correctly.
std::optional<double> read_plain_decimal(std::string_view text, char decimal_mark) {
  const bool negative = text[0] == '-';
  uint64_t digits = 0;
  size_t count = 0;
  size_t mark = std::string_view::npos;  // how many digits come before it
  for (const char c : text.substr(negative ? 1 : 0)) {
    if (is_ascii_digit(c)) {
      digits = digits * 10 + uint64_t(c - '0');
      ++count;
    } else if (c == decimal_mark && mark == std::string_view::npos) {
      mark = count;
    } else {
      return std::nullopt;
    }
  }
  if (count == 0) return std::nullopt;
  if (count > kSignificantDigits) {
    double number = 0;
    const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), number);
    const bool whole_text = fault == std::errc() && end == text.data() + text.size();
    return whole_text ? std::optional(number + 0.0) : std::nullopt;
  }
  const double magnitude = mark >= count ? double(digits) : double(digits) / kPowersOfTen[count - mark];
  return negative ? 0 - magnitude : magnitude;
}

// Most text has no digit, or is a code such as key123, which only a currency's symbol could make a number.
bool is_surely_text(std::string_view text, const Locale& locale) {
  const std::string_view head(text.begin(), std::find_if(text.begin(), text.end(), is_ascii_digit));
  if (head.size() == text.size()) return true;
  return !head.empty() && is_ascii_letter(head.back()) && !head.ends_with(locale.currency);
}

// A number with any of grouping, an exponent, a percent sign, a currency symbol and an accountant's brackets.
class AmountReader {
 public:
  AmountReader(std::string_view text, const Conventions& conventions)
      : in_{text}, conventions_(conventions), locale_(conventions.locale()) {}

  std::optional<Value> read() {
    in_.skip_spaces();
    bool bracketed = in_.skip('(');
    const bool has_sign = !bracketed && read_sign();
    currency_first_ = read_currency();
    if (currency_first_) {
      spaced_ = in_.skip_spaces();
      if (!bracketed && !has_sign && !read_sign()) bracketed = in_.skip('(');
    }
    if (!read_mantissa() || !read_exponent()) return std::nullopt;
    const bool space_follows = in_.skip_spaces();
    if (!currency_first_) {
      spaced_ = space_follows;
      percent_ = !read_currency() && in_.skip('%');
    }
    if (bracketed && !in_.skip(')')) return std::nullopt;
    in_.skip_spaces();
    if (!in_.at_end()) return std::nullopt;

    // Moving the point, unlike dividing by 100, gives the double nearest to what was typed.
    (digits_ += 'e') += std::to_string(exponent_ - (percent_ ? 2 : 0));
    double number = 0;
    if (std::from_chars(digits_.data(), digits_.data() + digits_.size(), number).ec != std::errc()) return std::nullopt;
    return Value(negative_ || bracketed ? 0 - number : number, format());
  }

 private:
  bool read_sign() {
    negative_ = in_.skip('-') || in_.skip("\u2212");
    return negative_ || in_.skip('+');
  }

  bool read_currency() {
    for (const std::string_view symbol : std::array<std::string_view, 5>{locale_.currency, "$", "€", "£", "¥"}) {
      if (!in_.skip(symbol)) continue;
      currency_ = symbol;
      return true;
    }
    return false;
  }

  // People type a plain space or apostrophe for the typographic one.
  bool skip_group_mark(InputCursor& in) const {
    if (InputCursor{locale_.group_mark}.skip_space())
      return in.skip_space() || (locale_.groups_by_stops_too && in.skip('.'));
    return in.skip(locale_.group_mark) || (locale_.group_mark == "’" && in.skip('\''));
  }

  bool read_mantissa() {
    if (!is_ascii_digit(in_.peek()) && in_.peek() != locale_.decimal_mark) return false;
    digits_ = in_.take_digits();
    // Only a comma may have more than three digits beside it. With any other mark, 1.2345 is a mistake.
    const bool lenient = locale_.group_mark == ",";
    size_t group = 3;
    for (InputCursor after = in_; skip_group_mark(after) && is_ascii_digit(after.peek()); in_ = after) {
      if (!grouped_ && (digits_[0] == '0' || (digits_.size() > 3 && !lenient))) return false;
      const std::string_view digits = after.take_digits();
      group = digits.size();
      if (group < size_t(locale_.upper_group_size) || (group > 3 && !lenient)) return false;
      digits_ += digits;
      grouped_ = true;
    }
    if (in_.skip(locale_.decimal_mark)) {
      const std::string_view decimals = in_.take_digits();
      has_decimals_ = !decimals.empty();
      digits_ += decimals;
      exponent_ = -int64_t(decimals.size());
    }
    return !digits_.empty() && group >= 3;
  }

  bool read_exponent() {
    InputCursor after = in_;
    if (!after.skip('e') && !after.skip('E')) return true;
    const bool negative = !after.skip('+') && after.skip('-');
    const std::string_view digits = after.take_digits();
    if (digits.empty()) return true;  // the letter may start a currency's symbol
    int exponent = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), exponent).ec != std::errc()) return false;
    exponent_ += negative ? -exponent : exponent;
    scientific_ = true;
    in_ = after;
    return true;
  }

  Format format() const {
    if (percent_) return has_decimals_ ? kPercentDecimalFormat : kPercentFormat;
    if (currency_ == locale_.currency) return has_decimals_ ? kCurrencyFormat : kWholeCurrencyFormat;
    if (!currency_.empty()) {
      return conventions_.format_for(
          currency_pattern(has_decimals_ ? "#,##0.00" : "#,##0", currency_, currency_first_, spaced_));
    }
    if (scientific_) return kScientificFormat;
    if (grouped_) return has_decimals_ ? kGroupedDecimalFormat : kGroupedFormat;
    return kAutomatic;
  }

  InputCursor in_;
  const Conventions& conventions_;
  const Locale& locale_;
  std::string digits_;
  int64_t exponent_ = 0;
  std::string_view currency_;
  bool currency_first_ = false;
  bool spaced_ = false;
  bool negative_ = false;
  bool percent_ = false;
  bool grouped_ = false;
  bool has_decimals_ = false;
  bool scientific_ = false;
};

std::string_view without_spaces(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

// Every digit of the number, dressed as an amount of that format is.
std::string exact_amount(double number, Format format, const Locale& locale) {
  Digits digits = Digits::shortest(number);
  const std::string sign = number < 0 ? "-" : "";
  if (format == kScientificFormat && number != 0) return sign + digits.scientific(locale.decimal_mark);
  if (std::abs(digits.point()) > kSignificantDigits) return "";
  if (format.kind() == FormatKind::percent) {
    digits.shift(2);
    return sign + digits.fixed(locale.decimal_mark) + '%';
  }
  if (format != kCurrencyFormat && format != kWholeCurrencyFormat) return "";
  const std::string amount = digits.fixed(locale.decimal_mark);
  return sign + (locale.currency_first ? locale.currency + amount : amount + ' ' + locale.currency);
}

}  // namespace

bool starts_with_plain_word(std::string_view text, const Locale& locale) {
  constexpr size_t kLetters = 3;
  static constexpr auto code_of = [](std::string_view word) {
    return uint8_t(word[0]) << 16 | uint8_t(word[1]) << 8 | uint8_t(word[2]) | 0x202020;
  };
  // No two of the names share a place.
  static constexpr auto place_of = [](int code) { return uint32_t(code) * 0x414c343dU >> 26; };
  static constexpr auto kNames = [] {
    constexpr std::string_view kStarts = "janfebmaraprmayjunjulaugsepoctnovdecmontuewedthufrisatsun";
    std::array<int, 64> codes{};
    for (size_t at = 0; at < kStarts.size(); at += kLetters)
      codes[place_of(code_of(kStarts.substr(at)))] = code_of(kStarts.substr(at));
    return codes;
  }();
  static_assert(std::ranges::count(kNames, 0) == 64 - 12 - 7);
  if (text.size() < kLetters || !is_ascii_letter(text[0]) || locale.names || text[0] == locale.currency[0])
    return false;
  return kNames[place_of(code_of(text))] != code_of(text);
}

std::optional<Value> parse_number(std::string_view text, const Conventions& conventions) {
  if (text.empty() || starts_with_plain_word(text, conventions.locale())) return std::nullopt;
  if (const auto plain = read_plain_decimal(text, conventions.locale().decimal_mark)) return Value(*plain);
  if (is_surely_text(text, conventions.locale())) return std::nullopt;
  // No amount has a hyphen after four digits.
  if (text.size() > 4 && text[4] == '-' && std::all_of(text.begin(), text.begin() + 4, is_ascii_digit))
    return parse_date_or_time(text, conventions);
  if (auto amount = AmountReader(text, conventions).read()) return amount;
  return parse_date_or_time(text, conventions);
}

Value parse_input(std::string_view text, const Conventions& conventions) {
  if (text.empty()) return {};
  if (text[0] == '\'') return text.substr(1);
  if (auto number = parse_number(text, conventions)) return std::move(*number);
  const std::string_view word = without_spaces(text);
  if (word.size() == 4 && equal_ignoring_case(word, "TRUE")) return true;
  if (word.size() == 5 && equal_ignoring_case(word, "FALSE")) return false;
  if (const auto kind = word.starts_with('#') ? parse_error_code(word) : std::nullopt) {
    return attributed(make_error(*kind, "this error was typed in"));
  }
  return text;
}

std::optional<Value> text_to_number(std::string_view text, const Conventions& conventions) {
  std::optional<Value> number = parse_number(text, conventions);
  return number ? number : parse_dotted_date(text, conventions);
}

Value text_to_value(std::string_view text, const Conventions& conventions) {
  Value value = parse_input(text, conventions);
  return value.is_text() ? parse_dotted_date(text, conventions).value_or(std::move(value)) : std::move(value);
}

std::string number_as_input(double number, Format format, const Conventions& conventions) {
  const Locale& locale = conventions.locale();
  if (!format.is_automatic()) {
    const auto reads_back = [&](const std::string& text, bool same_format) {
      const std::optional<Value> read = parse_number(text, conventions);
      return read && read->number() == number && (!same_format || read->format() == format);
    };
    std::string text = display_number(number, format, conventions);
    // A date without its year would mean another day next year.
    const bool dated = !format.has_date() || conventions.pattern_text(format).find("yyyy") != std::string::npos;
    if (dated && reads_back(text, true)) return text;

    if (format.is_temporal()) {
      const bool whole_day = format.kind() == FormatKind::date && number == std::floor(number);
      const Format date = whole_day ? kIsoDateFormat : kIsoDateTimeFormat;
      const Format time = format.kind() == FormatKind::time ? kTimeFormat : kDurationFormat;
      text = display_number(number, format.has_date() ? date : time, conventions);
    } else {
      text = exact_amount(number, format, locale);
    }
    if (reads_back(text, false)) return text;
  }
  std::string text = exact_number(number);
  // An exponent would bring the scientific format with it.
  if (text.find('e') != std::string::npos && std::abs(number) < 1e21 && std::abs(number) > 1e-21) {
    text = (number < 0 ? "-" : "") + Digits::shortest(number).fixed('.');
  }
  std::replace(text.begin(), text.end(), '.', locale.decimal_mark);
  return text;
}

}  // namespace sheaf
