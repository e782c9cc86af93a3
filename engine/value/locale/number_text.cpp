#include "engine/value/locale/number_text.h"

#include <algorithm>
#include <charconv>
#include <cstdint>

#include "engine/value/digits.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/locale/pattern.h"

namespace sheaf {
namespace {

// From 1e-10 up to 1e15, no exponent is written.
constexpr int kLowestFixedPoint = -9;

bool is_short_integer(double number) { return std::abs(number) < 1e15 && number == double(int64_t(number)); }

std::string integer_text(double number) {
  char text[24];
  return {text, std::to_chars(text, std::end(text), int64_t(number)).ptr};
}

std::string with_sign(double number, std::string magnitude) {
  if (number < 0) magnitude.insert(0, 1, '-');
  return magnitude;
}

}  // namespace

std::string automatic_number(double number, char decimal_mark) {
  if (is_short_integer(number)) return integer_text(number);
  Digits digits(number);
  if (digits.point() > kSignificantDigits) {
    digits.keep(6);
    return with_sign(number, digits.scientific(decimal_mark));
  }
  digits.keep(std::max(10, digits.point()));
  return digits.point() < kLowestFixedPoint ? "0" : with_sign(number, digits.fixed(decimal_mark));
}

std::string display_number(double number, Format format, const Conventions& conventions) {
  if (format.is_automatic()) return automatic_number(number, conventions.locale().decimal_mark);
  return conventions.pattern(format).show(number, conventions.locale());
}

std::string plain_number(double number, char decimal_mark) {
  if (is_short_integer(number)) return integer_text(number);
  const Digits digits(number);
  const bool fixed = digits.point() >= kLowestFixedPoint && digits.point() <= kSignificantDigits;
  return with_sign(number, fixed ? digits.fixed(decimal_mark) : digits.scientific(decimal_mark));
}

std::string exact_number(double number) {
  if (is_short_integer(number)) return integer_text(number);
  const bool fixed = std::abs(number) >= 1e-7 && std::abs(number) < 1e15;
  const auto style = fixed ? std::chars_format::fixed : std::chars_format::scientific;
  char text[40];
  return {text, std::to_chars(text, std::end(text), number, style).ptr};
}

}  // namespace sheaf
