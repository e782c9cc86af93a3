#include "engine/value/locale/pattern.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "engine/value/dates.h"
#include "engine/value/digits.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/locale/locales.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

using Role = PatternSection::Role;
using Token = PatternSection::Token;

bool has(const PatternSection& section, Role role) {
  return std::any_of(section.tokens.begin(), section.tokens.end(),
                     [&](const Token& token) { return token.role == role; });
}

// The denominator, up to `largest`, of the fraction nearest to a number below 1: from its continued fraction.
double best_denominator(double number, double largest) {
  const auto error = [&](double below) { return std::abs(number - std::round(number * below) / below); };
  double previous = 0;
  double current = 1;
  for (double rest = number; rest > 1e-12;) {
    const double term = std::floor(1 / rest);
    rest = 1 / rest - term;
    if (previous + term * current > largest) {
      const double last = previous + std::floor((largest - previous) / current) * current;
      return last > 0 && error(last) < error(current) ? last : current;
    }
    previous = std::exchange(current, previous + term * current);
  }
  return current;
}

// Works out the digits of each part of a number, then deals them to the placeholders.
class NumberWriter {
 public:
  NumberWriter(const PatternSection& section, double magnitude, const Locale& locale)
      : section_(section), locale_(locale), magnitude_(magnitude) {
    Digits digits(magnitude);
    digits.shift(section.scale);
    if (!section.placeholders(Role::numerator).empty()) {
      split_fraction(std::min(digits.value(), 1e280));
      return;
    }
    const int places = int(section.placeholders(Role::decimal).size());
    if (has(section, Role::exponent_mark)) take_exponent(digits, places);
    digits.round_to_places(places);
    part(Role::whole) = digits.whole();
    part(Role::decimal) = digits.fraction();
  }

  std::string write() {
    for (const Token& token : section_.tokens) write(token);
    return std::move(out_);
  }

 private:
  std::string& part(Role role) { return parts_[size_t(role)]; }

  // With several placeholders that may be empty, as in ##0.0E+0, the exponent is a multiple of their number.
  void take_exponent(Digits& digits, int places) {
    const std::string& whole = section_.placeholders(Role::whole);
    const int width = int(whole.size());
    const auto exponent_of = [&] {
      if (digits.is_zero()) return 0;
      if (width < 2 || whole[0] == '0') return digits.point() - width;
      return int(std::floor(double(digits.point() - 1) / width)) * width;
    };
    digits.keep(digits.point() - exponent_of() + places);
    exponent_ = exponent_of();
    digits.shift(-exponent_);
    part(Role::exponent) = std::to_string(std::abs(exponent_));
  }

  void split_fraction(double number) {
    const size_t width = std::min<size_t>(section_.placeholders(Role::denominator).size(), 7);
    double whole = std::floor(number);
    const double below = section_.fixed_denominator > 0 ? double(section_.fixed_denominator)
                                                        : best_denominator(number - whole, kPowersOfTen[width] - 1);
    double above = round_decimal((number - whole) * below, 0);
    if (section_.placeholders(Role::whole).empty()) {
      above += whole * below;
    } else {
      if (above == below) ++whole;
      hides_fraction_ = above == 0 || above == below;
      part(Role::whole) = whole == 0 && hides_fraction_ ? "0" : Digits(whole).whole();
    }
    part(Role::numerator) = Digits(above).fixed('.');
    part(Role::denominator) = Digits(below).whole();
  }

  void write(const Token& token) {
    past_slash_ |= token.role == Role::slash;
    const bool in_fraction = token.role == Role::numerator || token.role == Role::denominator ||
                             token.role == Role::slash || (past_slash_ && is_ascii_digit(token.text[0]));
    if (hides_fraction_ && in_fraction) {
      out_ += ' ';
      return;
    }
    switch (token.role) {
      case Role::whole:
      case Role::exponent:
      case Role::numerator:
        return write_aligned_right(token.role);
      case Role::decimal:
      case Role::denominator:
        return write_aligned_left(token.role);
      case Role::point:
        if (section_.placeholders(Role::whole).empty()) out_ += part(Role::whole);
        out_ += locale_.decimal_mark;
        return;
      case Role::exponent_mark:
        out_ += token.text[0];
        if (exponent_ < 0 || token.text[1] == '+') out_ += exponent_ < 0 ? '-' : '+';
        return;
      case Role::general:
      case Role::text:
        out_ += automatic_number(magnitude_, locale_.decimal_mark);
        return;
      default:
        out_ += token.text;
    }
  }

  // The first placeholder also takes the digits for which there is none.
  void write_aligned_right(Role role) {
    const std::string& placeholders = section_.placeholders(role);
    const std::string& digits = part(role);
    const size_t index = written_[size_t(role)]++;
    const size_t place = placeholders.size() - 1 - index;
    const auto write_digit = [&](char digit, size_t at) {
      out_ += digit;
      const bool ends_group = at >= 3 && (at - 3) % size_t(locale_.upper_group_size) == 0;
      if (role == Role::whole && section_.grouped && ends_group) out_ += locale_.group_mark;
    };
    for (size_t at = digits.size(); index == 0 && at > placeholders.size(); --at) {
      write_digit(digits[digits.size() - at], at - 1);
    }
    if (place < digits.size()) {
      write_digit(digits[digits.size() - 1 - place], place);
    } else if (placeholders.find('0') <= index) {
      write_digit('0', place);
    } else if (placeholders[index] == '?') {
      out_ += ' ';
    }
  }

  void write_aligned_left(Role role) {
    const std::string& placeholders = section_.placeholders(role);
    std::string& digits = part(role);
    const size_t index = written_[size_t(role)]++;
    if (index == 0) {
      const size_t shortest = placeholders.rfind('0') + 1;
      const size_t zeros = shortest - std::min(shortest, digits.size());
      digits.insert(role == Role::decimal ? digits.size() : 0, zeros, '0');
    }
    if (index < digits.size()) {
      out_ += digits[index];
    } else if (placeholders[index] == '?') {
      out_ += ' ';
    }
  }

  const PatternSection& section_;
  const Locale& locale_;
  double magnitude_;
  std::array<std::string, size_t(Role::literal)> parts_;
  std::array<size_t, size_t(Role::literal)> written_{};
  int exponent_ = 0;
  bool hides_fraction_ = false;
  bool past_slash_ = false;
  std::string out_;
};

void append_padded(std::string& out, int64_t number, size_t width) {
  char digits[24];
  const char* end = std::to_chars(digits, std::end(digits), std::abs(number)).ptr;
  if (number < 0) out += '-';
  for (auto size = size_t(end - digits); size < width; ++size) out += '0';
  for (const char* digit = digits; digit != end; ++digit) out += *digit;
}

class DateWriter {
 public:
  DateWriter(const PatternSection& section, double serial, const Locale& locale) : section_(section), locale_(locale) {
    // The time is rounded to the last digit of the seconds. Larger units are cut, as on a clock.
    size_t places = has(section, Role::second) ? 0 : 3;
    for (const Token& token : section.tokens) {
      if (token.role == Role::elapsed && token.text[0] == 's') places = 0;
      if (token.role == Role::subsecond) places = std::min<size_t>(token.text.size() - 1, 3);
    }
    const double step = kPowersOfTen[3 - places];
    const double day = std::floor(serial);
    const auto time = int64_t(std::round(std::round((serial - day) * kMillisecondsPerDay) / step) * step);
    day_ = int64_t(day) + time / kMillisecondsPerDay;
    milliseconds_ = time % kMillisecondsPerDay;
    date_ = civil_date(day_);
  }

  std::string write() const {
    std::string out;
    for (const Token& token : section_.tokens)
      token.role == Role::literal ? void(out += token.text) : append_field(out, token);
    return out;
  }

 private:
  static constexpr int64_t kMillisecondsPerDay = 86'400'000;

  void append_field(std::string& out, const Token& token) const {
    const size_t size = token.text.size();
    const size_t width = std::min<size_t>(size, 2);
    const int64_t seconds = milliseconds_ / 1000;
    const int64_t hour = seconds / 3600;
    switch (token.role) {
      case Role::year:
        return size <= 2 ? append_padded(out, date_.year % 100, 2) : append_padded(out, date_.year, 4);
      case Role::month: {
        if (size <= 2) return append_padded(out, date_.month, size);
        const CalendarNames& names = calendar_names(locale_);
        const std::string& name = (size == 3 ? names.short_months : names.months)[date_.month - 1];
        out.append(name, 0, size == 5 ? byte_offset(name, 1) : name.size());
        return;
      }
      case Role::day:
        if (size <= 2) return append_padded(out, date_.day, size);
        out += (size == 3 ? calendar_names(locale_).short_days : calendar_names(locale_).days)[weekday_of(day_)];
        return;
      case Role::hour:
        return append_padded(out, has(section_, Role::meridiem) ? (hour + 11) % 12 + 1 : hour, width);
      case Role::minute:
        return append_padded(out, seconds / 60 % 60, width);
      case Role::second:
        return append_padded(out, seconds % 60, width);
      case Role::subsecond: {
        const size_t end = out.size() + size;
        append_padded(out += locale_.decimal_mark, milliseconds_ % 1000, 3);
        return out.resize(end, '0');
      }
      case Role::meridiem:
        size == 3 ? out += token.text[hour < 12 ? 0 : 2] : out += hour < 12 ? "AM" : "PM";
        return;
      default: {
        const int64_t unit = token.text[0] == 'h' ? 3600 : token.text[0] == 'm' ? 60 : 1;
        return append_padded(out, (day_ * int64_t(kSecondsPerDay) + seconds) / unit, size);
      }
    }
  }

  const PatternSection& section_;
  const Locale& locale_;
  int64_t day_;
  int64_t milliseconds_;
  CivilDate date_;
};

std::string write_section(const PatternSection& section, double number, const Locale& locale) {
  const std::string sign = number < 0 && !section.tokens.empty() ? "-" : "";
  if (!Format(section.kind, 0).is_temporal()) return sign + NumberWriter(section, std::abs(number), locale).write();
  if (!(std::abs(number) < kFarthestSerial)) return automatic_number(number, locale.decimal_mark);
  if (section.kind == FormatKind::duration) return sign + DateWriter(section, std::abs(number), locale).write();
  return DateWriter(section, number, locale).write();
}

bool meets_condition(const PatternSection& section, double number) {
  const int order = compare_numbers(number, section.threshold);
  return section.comparison.find(order < 0 ? '<' : order > 0 ? '>' : '=') != std::string::npos;
}

bool is_for_text(const std::vector<PatternSection>& sections) {
  return sections.size() == 4 || (!sections.empty() && sections.back().kind == FormatKind::text);
}

}  // namespace

// Without conditions the sections are for positive numbers, negative ones and zero. One that only negative numbers
// reach writes its own sign.
std::string Pattern::show(double number, const Locale& locale) const {
  if (sections_.empty()) return "";
  const size_t count = sections_.size() - (is_for_text(sections_) ? 1 : 0);
  for (size_t i = 0; i < count; ++i) {
    const PatternSection& section = sections_[i];
    bool applies = true;
    bool only_negative = false;
    if (!section.comparison.empty()) {
      applies = meets_condition(section, number);
      only_negative =
          section.comparison.find('>') == std::string::npos && !meets_condition(section, 0) && section.threshold <= 0;
    } else if (i == 0) {
      applies = count == 1 || number > 0 || (number == 0 && count == 2);
    } else if (i == 1) {
      applies = count == 2 || number < 0;
      only_negative = count == 3 || sections_[0].comparison.empty();
    }
    if (applies) return write_section(section, only_negative ? std::abs(number) : number, locale);
  }
  if (sections_.size() == 1 && count == 0) return write_section(sections_[0], number, locale);
  return automatic_number(number, locale.decimal_mark);
}

std::string Pattern::show(std::string_view text) const {
  if (!is_for_text(sections_)) return std::string(text);
  constexpr size_t kLongest = 1 << 20;  // far past the longest text that a formula may build
  std::string out;
  for (const Token& token : sections_.back().tokens) {
    if (out.size() < kLongest) out += token.role == Role::text ? text : token.text;
  }
  return out;
}

}  // namespace sheaf
