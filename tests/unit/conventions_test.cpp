// Digits, dates, typed input, patterns and collation, each against an independent source.
#include "engine/value/locale/conventions.h"

#include <doctest/doctest.h>

#include <bit>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <random>
#include <vector>

#include "engine/value/dates.h"
#include "engine/value/decimal.h"
#include "engine/value/locale/number_text.h"
#include "engine/value/locale/pattern.h"
#include "engine/value/locale/typed_input.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

double read(const std::string& text) { return std::strtod(text.c_str(), nullptr); }
int sign(int order) { return (order > 0) - (order < 0); }

double any_finite(std::mt19937_64& random) {
  const auto number = std::bit_cast<double>(random());
  return std::isfinite(number) ? number : 0;
}

std::string random_text(std::mt19937_64& random, const std::vector<std::string>& pieces, size_t most) {
  std::string text;
  for (size_t count = random() % (most + 1); count > 0; --count) text += pieces[random() % pieces.size()];
  return text;
}

Conventions in_locale(std::string_view name) {
  Conventions conventions;
  REQUIRE(conventions.set_locale(name));
  return conventions;
}

TEST_CASE("decimal: rounding agrees with integer arithmetic on the typed digits") {
  std::mt19937_64 random(1);
  for (int i = 0; i < 100'000; ++i) {
    uint64_t unit = 1;
    const int dropped = 1 + int(random() % 4);
    for (int j = 0; j < dropped; ++j) unit *= 10;
    const uint64_t kept = random() % 100'000'000'000 >> random() % 37;
    const uint64_t rests[] = {0, 1, unit / 2 - 1, unit / 2, unit - 1};
    const uint64_t rest = rests[random() % 5];
    const int places = int(random() % 60) - 30;
    const auto scaled = [](uint64_t digits, int by) {
      return read(std::to_string(digits) + 'e' + std::to_string(-by));
    };
    const double number = scaled(kept * unit + rest, places + dropped);
    CAPTURE(exact_number(number));
    CAPTURE(places);
    REQUIRE(round_decimal(-number, places) == -scaled(kept + (rest >= unit / 2), places));
    REQUIRE(round_decimal(number, places, Rounding::toward_zero) == scaled(kept, places));
    REQUIRE(round_decimal(number, places, Rounding::away_from_zero) == scaled(kept + (rest > 0), places));
  }
  CHECK(round_decimal(0.1 + 0.2, 1, Rounding::away_from_zero) == 0.3);
  CHECK(round_decimal(1234567890123456, 0) == 1234567890123456);
  CHECK(round_decimal(1e15 + 0.875, 0) == 1e15 + 1);
  CHECK(round_decimal(1e15 + 0.875, 0, Rounding::toward_zero) == 1e15);
  CHECK(round_decimal(-1e15 - 0.125, 0, Rounding::away_from_zero) == -1e15 - 1);
}

TEST_CASE("decimal: numbers as text agree with the C library") {
  std::mt19937_64 random(2);
  for (int i = 0; i < 50'000; ++i) {
    const double number = any_finite(random);
    REQUIRE(read(exact_number(number)) == number);
    if (std::abs(number) > 1e12 && std::abs(number) < 1e18) continue;  // exact ties, which printf rounds to even
    char digits[32];
    std::snprintf(digits, sizeof digits, "%.15g", number);
    REQUIRE(read(plain_number(number)) == read(digits));
    REQUIRE(to_15_digits(number) == read(digits));
  }
}

TEST_CASE("dates: the calendar agrees with the C library") {
  for (int64_t serial = -700'000; serial < 3'000'000; serial += 97) {
    const std::time_t instant = (serial - 25'569) * 86'400;
    const std::tm parts = *std::gmtime(&instant);
    const CivilDate date{parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday};
    REQUIRE(civil_date(serial) == date);
    REQUIRE(serial_of(date) == serial);
    REQUIRE(weekday_of(serial) == parts.tm_wday);
  }
}

TEST_CASE("dates: a time zone follows summer time") {
  Conventions conventions;
  CHECK_FALSE(conventions.set_timezone("Mars/Olympus"));
  REQUIRE(conventions.set_timezone("Europe/Berlin"));
  CHECK(conventions.local_serial(1'767'265'200) == 46'023.5);  // 2026-01-01 11:00 UTC
  CHECK(conventions.local_serial(1'782'900'000) == 46'204.5);  // 2026-07-01 10:00 UTC
}

TEST_CASE("typed input: decimals are read to the nearest double") {
  std::mt19937_64 random(3);
  const Conventions conventions;
  for (int i = 0; i < 50'000; ++i) {
    std::string text = std::to_string(random() >> random() % 64);
    text.insert(random() % (text.size() + 1), ".");
    REQUIRE(parse_input(text, conventions).number() == read(text));
  }
}

TEST_CASE("typed input: every number reads back, in every format and locale") {
  std::mt19937_64 random(4);
  for (const std::string name : {"en-US", "de", "fr_FR", "de-CH", "en-IN", "ja", "sv", "ar-EG", "hu", "pt-BR"}) {
    const Conventions conventions = in_locale(name);
    for (const Format format : {kAutomatic, kGroupedDecimalFormat, kScientificFormat, kPercentDecimalFormat,
                                kCurrencyFormat, kDateFormat, kDateTimeFormat, kTimeFormat, kDurationFormat}) {
      CAPTURE(name);
      for (int i = 0; i < 200; ++i) {
        const double number = i % 2 == 0 ? any_finite(random) : double(random() % 400'000) / 8 - 100;
        const std::string text = number_as_input(number, format, conventions);
        CAPTURE(text);
        REQUIRE(parse_input(text, conventions).number() == number);
      }
      if (format == kTimeFormat) continue;  // a time is read with a pattern of its own
      const std::string text = number_as_input(46'089, format, conventions);
      CAPTURE(text);
      CHECK(conventions.pattern_text(parse_input(text, conventions).format()) == conventions.pattern_text(format));
    }
  }
}

TEST_CASE("typed input: a date without a year is in the current one") {
  Conventions conventions;
  conventions.set_current_year(2024);
  const Value date = parse_input("Feb 29", conventions);
  CHECK(date.number() == 45'351);
  CHECK(number_as_input(date.number(), date.format(), conventions) == "2024-02-29");
}

TEST_CASE("locales: marks, order and currency") {
  for (const char* name : {"", "xx", "de-XY", "German", "de DE", "\xff"}) CHECK_FALSE(Conventions().set_locale(name));
  CHECK(in_locale("de").locale_key() == in_locale("de_DE").locale_key());
  CHECK(in_locale("de").locale_key() != Conventions().locale_key());
  CHECK(display_number(46'089, kDateFormat, in_locale("en-GB")) == "08/03/2026");
  CHECK(display_number(46'089, kDateFormat, in_locale("sv")) == "2026-03-08");
  CHECK(display_number(1234.5, kCurrencyFormat, in_locale("pt-BR")) == "R$ 1.234,50");
  CHECK(display_number(12'345'678, kGroupedFormat, in_locale("en-IN")) == "1,23,45,678");
  CHECK(parse_input("1 234,5", in_locale("fr")).number() == 1234.5);
  CHECK(parse_input("8 févr. 2026", in_locale("fr")).number() == 46'061);
  CHECK(parse_input("1'234.5", in_locale("de-CH")).number() == 1234.5);
}

TEST_CASE("patterns: ids survive a copy, and run out safely") {
  const Conventions conventions;
  const Format weekday = conventions.format_for("dddd");
  CHECK(conventions.format_for("0.00%") == kPercentDecimalFormat);
  CHECK(display_number(46'089, weekday, Conventions(conventions)) == "Sunday");
  for (int i = 0; i < 9000; ++i) conventions.format_for("0 \"" + std::to_string(i) + '"');
  CHECK(conventions.format_for("dddd") == weekday);
  CHECK(conventions.format_for("d mmm").has_date());
}

TEST_CASE("patterns: any text is a pattern, and shows any number in bounded space") {
  const std::vector<std::string> pieces = {"0",  "#", "?", ".", ",", "%", "/", "E+",  "@",    ";",    "\"",     "\\",
                                           "_",  "*", "[", "]", "8", "y", "m", "d",   "h",    "s",    "AM/PM",  "[h]",
                                           "[$", " ", ":", "é", "<", "-", "M", "[s]", "\xf0", "[<1]", "General"};
  std::mt19937_64 random(5);
  for (int i = 0; i < 30'000; ++i) {
    const std::string text = random_text(random, pieces, 10);
    CAPTURE(text);
    const double number = i % 2 == 0 ? any_finite(random) : double(random() % 1000) / 7 - 20;
    REQUIRE(Pattern(text).show(number, Locale()).size() < 1000);
  }
}

TEST_CASE("unicode: lengths count UTF-16 units, and cuts keep characters whole") {
  CHECK(text_length("aé€😀") == 5);
  CHECK(byte_offset("aé€😀b", 3) == 6);
  CHECK(byte_offset("aé€😀b", 4) == 10);
  CHECK(byte_offset("aé", 9) == 3);
  CHECK(display_width("a日本e\u0301😀") == 8);
  CHECK(to_upper("straße\xff") == "STRASSE\xff");
  CHECK(equal_ignoring_case("ΣΟΦΌΣ", "σοφός"));
}

TEST_CASE("unicode: collation") {
  const std::vector<std::string> ordered = {"",  " ",  "_",  "-",  "(",    "$",    "€",    "1", "10", "2", "a",
                                            "Ä", "ab", "äb", "Ac", "cote", "coté", "côte", "z", "α",  "я", "中"};
  for (size_t i = 1; i < ordered.size(); ++i) CHECK_MESSAGE(collate(ordered[i - 1], ordered[i]) < 0, ordered[i]);

  // A last letter beyond ASCII sends a text through ICU, whose order must be the same.
  for (char a = ' '; a <= '~'; ++a) {
    for (char b = ' '; b <= '~'; ++b) {
      const int through_icu = collation_key(a + std::string("é")).compare(collation_key(b + std::string("é")));
      REQUIRE(sign(through_icu) == sign(collate({&a, 1}, {&b, 1})));
    }
  }

  const std::vector<std::string> pieces = {"a", "A", "e", "é", "É",  "\u0301", "k",    "\u212a", "s",   "ß",
                                           " ", "=", "l", "·", "中", "😀",      "\x01", "\xff",   "\xc3"};
  std::mt19937_64 random(6);
  for (int i = 0; i < 30'000; ++i) {
    const std::string a = random_text(random, pieces, 3);
    const std::string b = random_text(random, pieces, 3);
    REQUIRE(sign(collate(a, b)) == sign(collation_key(a).compare(collation_key(b))));
    REQUIRE((collate(a, b) == 0) == equal_ignoring_case(a, b));
  }
}

}  // namespace
}  // namespace sheaf
