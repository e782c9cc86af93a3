#include "engine/value/digits.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdint>

namespace sheaf {
namespace {

constexpr auto kPowersOfFive = [] {
  std::array<uint64_t, 28> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = 5 * powers[i - 1];
  return powers;
}();

// A magnitude times ten to the power of `places`, exactly, in halves and rounded down.
uint64_t halves_of(double magnitude, int places) {
  constexpr uint64_t kHiddenBit = uint64_t{1} << 52;
  const auto bits = std::bit_cast<uint64_t>(magnitude);
  const auto scaled = __uint128_t{(bits & (kHiddenBit - 1)) | kHiddenBit} * kPowersOfFive[places];
  return uint64_t(scaled >> (1074 - int(bits >> 52) - places));
}

}  // namespace

Digits Digits::shortest(double number) {
  Digits digits;
  if (!std::isfinite(number)) return digits;
  char text[32];
  digits.read(text, std::to_chars(text, std::end(text), std::abs(number), std::chars_format::scientific).ptr);
  return digits;
}

Digits::Digits(double number) {
  // At the usual magnitudes, 128 bits hold the number as a whole multiple of its fifteenth digit.
  if (const double magnitude = std::abs(number); magnitude >= 1e-11 && magnitude < 1e14) {
    const int exponent = int(std::bit_cast<uint64_t>(magnitude) >> 52) - 1023;
    int places = kSignificantDigits - 1 - (exponent * 1233 >> 12);  // 1233 / 4096 is log10(2); it may be one too many
    uint64_t halves = halves_of(magnitude, places);
    if (halves >= uint64_t(2e15)) halves = halves_of(magnitude, --places);
    count_ = int(std::to_chars(digits_.begin(), digits_.end(), (halves + 1) / 2).ptr - digits_.data());
    point_ = count_ - places;
    trim();
    return;
  }
  *this = shortest(number);
  if (count_ == kSignificantDigits + 1 && digits_[kSignificantDigits] == '5') {  // more digits settle the tie
    char text[40];
    read(text, std::to_chars(text, std::end(text), std::abs(number), std::chars_format::scientific, 28).ptr);
  }
  keep(kSignificantDigits);
}

void Digits::read(const char* scientific, const char* end) {
  count_ = 0;
  for (; *scientific != 'e'; ++scientific) {
    if (*scientific != '.') digits_[count_++] = *scientific;
  }
  std::from_chars(scientific + 2, end, point_);
  point_ = (scientific[1] == '-' ? -point_ : point_) + 1;
  trim();
}

void Digits::trim() {
  while (count_ > 0 && digits_[count_ - 1] == '0') --count_;
  if (count_ == 0) point_ = 0;
}

void Digits::keep(int count, Rounding rounding) {
  if (count >= count_ || is_zero()) return;
  const bool up = rounding == Rounding::away_from_zero ||
                  (rounding == Rounding::half_away_from_zero && count >= 0 && digits_[count] >= '5');
  count_ = std::max(count, 0);
  if (!up) return trim();
  while (count_ > 0 && digits_[count_ - 1] == '9') --count_;
  if (count_ > 0) {
    ++digits_[count_ - 1];
  } else {
    digits_[count_++] = '1';
    point_ += 1 - std::min(count, 0);
  }
}

std::string Digits::whole() const {
  std::string whole(text());
  whole.resize(std::max(point_, 0), '0');
  return whole;
}

std::string Digits::fraction() const {
  return std::string(std::max(-point_, 0), '0').append(text().substr(std::clamp(point_, 0, count_)));
}

std::string Digits::fixed(char decimal_mark) const {
  const int before = std::max(point_, 1);
  const int after = std::max(count_ - point_, 0);
  std::string out(before + (after > 0 ? 1 + after : 0), '0');
  if (after > 0) out[before] = decimal_mark;
  const int whole = std::clamp(point_, 0, count_);
  std::copy_n(digits_.begin(), whole, out.begin());
  std::copy(digits_.begin() + whole, digits_.begin() + count_, out.end() - (count_ - whole));
  return out;
}

std::string Digits::scientific(char decimal_mark) const {
  std::string out(text());
  if (count_ > 1) out.insert(1, 1, decimal_mark);
  const int exponent = std::abs(point_ - 1);
  return out + (point_ > 0 ? "E+" : "E-") + (exponent < 10 ? "0" : "") + std::to_string(exponent);
}

double Digits::value() const {
  char text[48];
  char* end = std::copy_n(digits_.data(), count_, text);
  *end++ = 'e';
  end = std::to_chars(end, std::end(text), point_ - count_).ptr;
  double number = point_ > 0 ? HUGE_VAL : 0;  // what stays if the digits are out of range
  std::from_chars(text, end, number);
  return number;
}

}  // namespace sheaf
